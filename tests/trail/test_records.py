import asyncio
import enum
import json
import logging
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy
import pytest
import structlog
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from trails import JOHNS_GUILT, THEFT, consult, records_in, rewrite

import credent
from credent import Belief, CredentError, Fact, Infer, P, Trail
from credent.model.statements import Statement, as_token
from credent.review import replay, verify
from credent.review.playback.stand_ins import FactDecoder
from credent.trail import begin
from credent.trail.chain import render
from credent.trail.records import RecordMaker


def test_a_firing_is_recorded_with_its_arithmetic(log):
    consult(log)
    firing = records_in(log, "rule.fired")[-1]
    assert (firing["rule"], firing["conclusion"]) == ("R2", "John is guilty")
    assert firing["premises"] == [{"statement": "John has an alibi", "cf": 0.2}]
    steps = firing["contribution"], firing["before"], firing["after"]
    assert steps == approx((-0.16, 0.7, JOHNS_GUILT))


def test_a_session_opens_with_its_context_and_ends_with_its_counts(log):
    consult(log, threshold=0.1, context={"request": 7})
    first, *_, last = records_in(log)
    assert (first["event"], first["format"], first["text"]) == ("session.started", 1, THEFT)
    assert (first["options"]["threshold"], first["context"]) == (0.1, {"request": 7})
    assert last["counts"] == {"session.started": 1, "fact.asserted": 2, "rule.fired": 2}


@pytest.mark.parametrize("key", [None, b"secret"])
def test_the_chain_is_the_one_that_the_manual_describes(log, key):
    with Trail(log, key=key) as trail:
        consult(trail)
    written = log.read_bytes()
    rewrite(log, records_in(log), key)
    assert log.read_bytes() == written


def test_the_text_of_a_ruleset_is_in_a_file_once(log):
    other = THEFT + "R4: IF ?who ran THEN ?who is guilty"
    for rules in (THEFT, other, THEFT, other):
        consult(log, rules=rules)
    assert [r.get("text") for r in records_in(log, "session.started")] == [THEFT, other, None, None]


def test_a_context_cannot_pass_for_a_ruleset_that_is_already_there(log, tmp_path):
    consult(tmp_path / "elsewhere")
    digest = records_in(tmp_path / "elsewhere")[0]["ruleset"]
    consult(log, {}, "IF a THEN b", context={"ruleset": digest})
    consult(log)
    assert records_in(log, "session.started")[1]["text"] == THEFT


def test_the_hosts_settings_neither_drop_records_nor_are_changed(log):
    def drop(*_):
        raise structlog.DropEvent

    quiet = structlog.make_filtering_bound_logger(logging.CRITICAL)
    structlog.configure(processors=[drop], wrapper_class=quiet)
    try:
        before = structlog.get_config()
        consult(log)
        assert structlog.get_config() == before
    finally:
        structlog.reset_defaults()
    assert len(records_in(log)) == 6


def test_the_hosts_own_logger_gets_the_same_records(log):
    consult(log)
    with structlog.testing.capture_logs() as logged:
        consult(structlog.get_logger())
    assert [r.keys() - {"log_level"} for r in logged] == [r.keys() for r in records_in(log)]
    assert logged[-2]["after"] == approx(JOHNS_GUILT)


def test_a_logger_whose_level_would_drop_the_records_is_refused():
    quiet = structlog.make_filtering_bound_logger(logging.WARNING)
    with pytest.raises(CredentError, match="would drop every record"):
        consult(structlog.wrap_logger(None, wrapper_class=quiet))


@pytest.fixture
def host():
    """A logger of the standard library at INFO, whose handler keeps the records in `kept`."""
    logger, handler = logging.Logger("host", logging.INFO), logging.Handler()
    logger.kept = []
    handler.emit = logger.kept.append
    logger.addHandler(handler)
    return logger


@pytest.mark.parametrize("wrapper", [None, structlog.BoundLogger, structlog.stdlib.BoundLogger])
@pytest.mark.parametrize(
    "silence",
    [
        lambda host: host.setLevel(logging.WARNING),
        lambda host: host.handlers[0].setLevel(logging.WARNING),
        lambda host: setattr(host, "handlers", [logging.NullHandler()]),
        lambda host: setattr(host, "disabled", True),
    ],
)
def test_a_standard_logger_that_would_drop_the_records_is_refused(host, wrapper, silence):
    silence(host)
    with pytest.raises(CredentError, match="would drop every record"):
        consult(structlog.wrap_logger(host, wrapper_class=wrapper))


def test_a_logger_that_is_silenced_during_a_session_stops_it(host):
    engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=structlog.wrap_logger(host))
    engine.reset()
    host.disabled = True
    with pytest.raises(CredentError, match="would drop every record"):
        engine.tell("John left prints")


def test_a_capturing_logger_needs_no_handler(host):
    host.handlers, captured = [], structlog.testing.LogCapture()
    consult(structlog.wrap_logger(host, processors=[captured]))
    assert captured.entries[-1]["event"] == "session.ended"


def test_an_async_logger_is_refused(host):
    async def handle():
        consult(structlog.wrap_logger(host, wrapper_class=structlog.stdlib.AsyncBoundLogger))

    with pytest.raises(CredentError, match="async"):
        asyncio.run(handle())


def test_a_logger_that_renders_through_extra_gets_each_record_once(host, log):
    consult(log)
    consult(structlog.wrap_logger(host, [structlog.stdlib.render_to_log_kwargs]))
    assert [each.msg for each in host.kept] == [each["event"] for each in records_in(log)]
    assert (host.kept[0].name, host.kept[0].ruleset_name) == ("host", "<rules>")


def test_a_logger_without_levels_gets_the_records_and_nothing_else():
    kept = structlog.testing.CapturingLogger()
    consult(structlog.wrap_logger(kept, processors=[], wrapper_class=structlog.BoundLogger))
    assert [call.method_name for call in kept.calls] == ["info"] * 6


@pytest.mark.parametrize("audit", [3, b"trail.jsonl", logging.getLogger("host")])
def test_anything_else_is_refused_as_a_trail(audit):
    with pytest.raises(CredentError, match="audit takes a path"):
        consult(audit)


def test_line_breaks_and_escapes_stay_inside_their_line(log):
    name = 'a\nb\r\x1b[2J\x85\x9b\u2028\u202e"}'
    with credent.KnowledgeEngine(credent.parse(THEFT), audit=log) as engine:
        engine.reset()
        engine.tell("?who left prints", who=name)
        engine.run()
    assert all(line.isprintable() for line in log.read_text(encoding="utf-8").split("\n"))
    assert FactDecoder().statement(records_in(log, "fact.asserted")[0]).values[0] == name


def read_back(fact):
    return FactDecoder().statement(json.loads(render(RecordMaker().fact(fact))))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.text(st.characters(), max_size=4)
        | st.text("[]'\"“.,?\\ n1-e+", max_size=4)
        | st.integers()
        | st.floats(allow_nan=False)
        | st.sampled_from([None, True, "is", "not", "\ud800"]),
        min_size=1,
        max_size=4,
    )
)
def test_any_statement_reads_back_as_itself(tokens):
    statement = Statement(tuple(map(as_token, tokens)))
    read = read_back(statement)
    assert read == statement
    assert [type(t) is bool for t in read.values] == [type(t) is bool for t in tokens]


@pytest.mark.parametrize(
    "value",
    [
        *(2**64, -(2**63) - 1, float("inf"), 1.0, True, None, 1j, b"\xff", "\udc80"),
        *((1, (2,)), [1, [2]], {1, "a"}, {"a": {2: 3}}, {"$tuple": [1]}, {}, [], ()),
        *(Decimal("1.10"), Fraction(1, 3), UUID(int=5), timedelta(1, 2, 3)),
        *(date(2020, 1, 2), time(1, 2), datetime(2020, 1, 2, tzinfo=timezone.utc)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_in_a_fact_reads_back_with_its_type(value):
    fact = Fact(value, field=value)
    assert [(type(v), v) for v in read_back(fact).values] == [(type(fact[0]), fact[0])] * 2


def test_numbers_that_json_lacks_read_back():
    fact = Fact(float("nan"), 10**5000, numpy.float32(0.5), numpy.int64(3))
    nan, *others = read_back(fact).values
    assert nan != nan
    assert others == [10**5000, 0.5, 3]


def test_any_other_value_is_marked_as_opaque():
    class Unprintable:
        def __repr__(self):
            raise RuntimeError

    fields = RecordMaker().fact(Fact(a=enum.Enum("Suit", "CLUBS").CLUBS, b=Unprintable()))["fields"]
    assert fields["a"]["repr"] == "<Suit.CLUBS: 1>"
    assert fields["b"]["$opaque"].endswith("Unprintable")


def test_a_record_of_a_further_kind_joins_the_chain_and_is_named_as_unchecked(log):
    session = begin(log, credent.parse(THEFT), {})
    session.write([{"event": "weather.noted", "degrees": 3}])
    session.end()
    assert verify(log).records == 3
    assert replay(log).unchecked == {"the kind weather.noted, which this release cannot replay": 1}


def test_a_session_ends_once_and_then_takes_no_more(log):
    with Trail(log) as trail:
        session = begin(trail, credent.parse(THEFT), {})
        session.end()
        session.end()
        with pytest.raises(CredentError, match="has ended"):
            session.write([{"event": "weather.noted"}])
    assert [record["event"] for record in records_in(log)] == ["session.started", "session.ended"]


def test_an_update_of_the_agenda_is_recorded_once(log):
    session = begin(log, credent.parse(THEFT), {})
    session.note_agenda_update()
    session.sync()
    session.end()
    assert len(records_in(log, "agenda.updated")) == 1


def test_a_change_of_rules_is_recorded_with_the_new_text(log):
    with credent.KnowledgeEngine(credent.parse(THEFT), audit=log) as engine:
        engine.reset()
        engine.add_rules("R4: IF ?who ran THEN ?who is guilty")
    (changed,) = records_in(log, "rules.changed")
    assert "R4: IF ?who ran" in changed["text"]


def test_a_context_is_a_mapping(log):
    with pytest.raises(CredentError, match="a context is a mapping"):
        consult(log, context=["request", 7])


def test_decisions_keep_the_steps_that_replay_cannot_derive(log):
    class Ward(credent.KnowledgeEngine):
        hot = Infer(Fact(heat=P(lambda degrees: degrees > 38)), then=Belief("fever"), cf=0.9)
        rest = Infer(Belief("fever"), then=Belief("rest"), cf=0.5)

    with Trail(log, detail="decisions") as trail, Ward(audit=trail) as ward:
        ward.reset()
        ward.declare(Fact(heat=39))
    assert [record["rule"] for record in records_in(log, "rule.fired")] == ["hot"]


def test_decisions_keep_the_inputs_and_outcomes_but_no_steps(log):
    with Trail(log, detail="decisions") as trail:
        consult(trail)
    _, *told, reached, _ = records_in(log)
    assert [record["statement"] for record in told] == ["John left prints", "John has an alibi"]
    assert reached["conclusions"] == [{"statement": "John is guilty", "cf": approx(JOHNS_GUILT)}]


@pytest.mark.parametrize("options", [{"detail": "decision"}, {"key": ""}, {"mask": [1]}])
def test_a_bad_option_is_refused_before_the_file_is_made(log, options):
    with pytest.raises(CredentError):
        Trail(log, **options)
    assert not log.exists()
