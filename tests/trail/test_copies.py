"""`audit=` with a list."""

import pandas
import pytest
import structlog
from structlog.testing import CapturingLogger
from trails import THEFT, consult, records_in

import credent
from credent import CredentError, Trail
from credent.review import replay, verify


def logger_on(sink):
    return structlog.wrap_logger(sink, processors=[], wrapper_class=structlog.BoundLogger)


def told(records):
    return [(each["event"], each["session"], each.get("statement")) for each in records]


def test_one_session_goes_to_each_file_and_to_the_logger(tmp_path):
    sink, keyed, plain = CapturingLogger(), tmp_path / "keyed", tmp_path / "plain"
    with Trail(keyed, key="k") as trail:
        ids = [consult([logger_on(sink), plain, trail]).session_id for _ in range(2)]
    assert (
        told(call.kwargs for call in sink.calls)
        == told(records_in(keyed))
        == told(records_in(plain))
    )
    assert [each["session"] for each in records_in(plain, "session.started")] == ids
    assert replay(keyed, key="k").ok and replay(plain, key="k").ok
    assert ["text" in each for each in records_in(keyed, "session.started")] == [True, False]
    assert [sink.calls[0].kwargs["chain"], records_in(plain)[0]["chain"]] == [
        "sha256",
        "hmac-sha256",
    ]


def test_no_copy_shows_what_the_trail_masks(tmp_path):
    sink, plain = CapturingLogger(), tmp_path / "plain"
    with Trail(tmp_path / "masked", key="k", mask="who") as trail:
        for _ in range(2):
            consult([plain, logger_on(sink), trail])
    assert sink.calls and "John" not in f"{sink.calls}{plain.read_text()}"


def test_scores_and_engines_take_a_list_too(tmp_path):
    logs, rules = [tmp_path / "one", tmp_path / "two"], credent.parse(THEFT)
    credent.score(rules, pandas.DataFrame({"Bo left prints": [1]}), audit=logs)
    with credent.KnowledgeEngine(rules, audit=tuple(logs)) as engine:
        engine.reset()
        engine.tell("Bo left prints")
    assert [verify(each).sessions for each in logs] == [2, 2]
    assert told(records_in(logs[0])) == told(records_in(logs[1]))


class Faltering(CapturingLogger):
    is_down = False

    def info(self, **fields):
        if self.is_down:
            raise OSError("the collector is down")
        self.__getattr__("info")(**fields)


def test_nothing_more_is_done_until_a_copy_has_what_it_is_owed(tmp_path):
    sink, log = Faltering(), tmp_path / "log"
    with credent.KnowledgeEngine(credent.parse(THEFT), audit=[log, logger_on(sink)]) as engine:
        engine.reset()
        sink.is_down = True
        engine.tell("Ann left prints")
        with pytest.raises(OSError, match="is down"):
            engine.tell("Bo left prints")
        sink.is_down = False
        assert (engine.certainty("Ann is guilty"), engine.certainty("Bo is guilty")) == (0.7, 0)
    assert told(call.kwargs for call in sink.calls) == told(records_in(log))
    assert replay(log).ok


def test_a_consultation_whose_copy_fails_raises(tmp_path):
    (sink := Faltering()).is_down = True
    with pytest.raises(OSError, match="is down"):
        consult([tmp_path / "log", logger_on(sink)])


def test_a_list_that_cannot_be_honoured_is_refused(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    with Trail(one) as plain, Trail(two, mask="who") as masked:
        for audit, cause in [
            ([], "empty"),
            ([plain, one], "twice"),
            ([plain, masked], "the same key, mask"),
            ([plain, None], "not None"),
            ([plain, [two]], "takes a path"),
        ]:
            with pytest.raises(CredentError, match=cause):
                consult(audit)
    assert verify(one).sessions == 0
