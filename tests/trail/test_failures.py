"""A disk that fills, a listener that raises, and a session that fails."""

import os
from contextlib import contextmanager, suppress

import pandas
import pytest
from trails import consult, credent_command, disk_full_after, records_in

import credent
from credent import AS, MATCH, CredentError, Fact, KnowledgeEngine, Rule
from credent.review import replay, report, show, verify

PAYING = "IF ?order is open THEN RETRACT ?order is open; ASSERT ?order is paid"
COMPARING = "IF amount is ?a AND ?a > 5 THEN big"


class Listener:
    """Takes so many batches, and refuses the rest."""

    def __init__(self):
        self.room, self.heard = 1000, []

    def record(self, events):
        if self.room <= 0:
            raise OSError("the queue is full")
        self.room -= 1
        self.heard += (type(event).__name__ for event in events)


class Till(KnowledgeEngine):
    @Rule(AS.order << Fact(order=MATCH.id, paid=False))
    def pay(self, order, id):
        self.modify(order, paid=True)
        self.forget("?order is open", order=id)
        self.tell("?order is due", self.certainty("?order is open", order=id), order=id)
        self.calls.append(id)
        self.tell("?order is paid", order=id)


def till(action, **options):
    calls = []
    rules = credent.parse(
        f"IF ?order is open AND UNKNOWN ?order is due THEN ?order is late\n{action}"
    )
    engine = (KnowledgeEngine if action else Till)(
        rules, functions={"ship": calls.append}, **options
    )
    engine.calls = calls
    engine.add_rules("done: IF ?order is paid THEN ?order is done")
    engine.reset()
    engine.declare(Fact(order="A7", paid=False))
    engine.tell("A7 is open")
    return engine


def state_of(engine):
    return engine.certainty("A7 is open"), engine.certainty("A7 is paid"), len(engine.calls)


ACTIONS = [
    (PAYING, 0),
    ("IF ?order is open THEN RETRACT ?order is open; CALL ship(?order); ASSERT ?order is paid", 1),
    ("IF ?order is open THEN CALL ship(?order); RETRACT ?order is open; ASSERT ?order is paid", 1),
    ("", 1),
]


@pytest.mark.parametrize(("action", "calls"), ACTIONS)
@pytest.mark.parametrize("fault", ["disk", "listener"])
def test_an_action_is_done_whole_or_not_at_all_and_is_recorded_once(tmp_path, action, calls, fault):
    steady = till(action, audit=tmp_path / "steady", listener=(hearing := Listener()))
    steady.run()
    for room in range(10):
        log = tmp_path / str(room)
        with till(action, audit=log, listener=(listener := Listener())) as engine:
            listener.room = room if fault == "listener" else 1000
            with suppress(CredentError, OSError), disk_full_after(room if fault == "disk" else 99):
                engine.run()
            listener.room = 1000
            assert state_of(engine) in [(1, 0, 0), (0, 1, calls)]
            engine.run()
            assert state_of(engine) == (0, 1, calls)
        assert (replay(log).ok, replay(log).unchecked) == (True, {})
        assert len(records_in(log, "action.fired")) == 1
        assert fault == "disk" or listener.heard == hearing.heard
        resumed = credent.resume(
            log, functions={"ship": print}, engine_class=None if action else Till
        )
        assert resumed.certainty("A7 is done") == 1


def test_the_run_raises_once_the_action_is_over_and_no_other_begins(log):
    engine = till(ACTIONS[2][0], audit=log)
    engine.tell("B8 is open")
    engine.certainty("A7 is late")
    with pytest.raises(CredentError, match="No space left"), disk_full_after(1):
        engine.run()
    assert engine.calls == ["B8"]


def test_a_session_that_lacks_records_does_not_seem_to_have_ended(log):
    engine = till(ACTIONS[2][0], audit=log)
    engine.certainty("A7 is late")
    with disk_full_after(1):
        for deed in (engine.run, engine.close):
            with pytest.raises(CredentError, match="No space left"):
                deed()
    assert "never ended" in verify(log).notices[-1].text
    assert replay(log).ok


def test_changes_that_are_recorded_together_see_each_other(log):
    rules = "IF go THEN ASSERT x {source Ann}; RETRACT x; RETRACT x; ASSERT x {cf 0.5}\nIF x THEN y"
    assert consult(log, {"go": 1, "x": 0.9}, rules)["y"] == 0.5
    retracted = [(each["source"], each["cf"]) for each in records_in(log, "fact.retracted")]
    assert (retracted, replay(log).ok) == ([(None, 0.9), ("Ann", 1)], True)


def read_and_close(log):
    with KnowledgeEngine(credent.parse(COMPARING), audit=log) as engine:
        engine.reset()
        engine.tell("amount is ERR")
        engine.certainty("big")


def read_and_mend(log):
    engine = KnowledgeEngine(credent.parse(COMPARING), audit=log)
    engine.reset()
    engine.tell("amount is ERR")
    try:
        engine.certainty("big")
    finally:
        engine.forget("amount is ERR")
        engine.close()


def run_twice(log):
    engine = KnowledgeEngine(credent.parse(COMPARING), audit=log)
    engine.reset()
    engine.tell("amount is ERR")
    with suppress(CredentError):
        engine.run()
    engine.run()


def observe_the_unknown(log):
    rules = credent.parse(
        "flu {prior 0.1}\nIF flu THEN fever {probability 0.9}\n"
        "IF NOT flu THEN fever {probability 0.2}"
    )
    credent.posterior(rules, {"fever": True, "ERR": True}, audit=log)


@pytest.mark.parametrize(
    "deed",
    [
        lambda log: consult(log, {"amount is ERR": 1}, COMPARING),
        lambda log: consult(log, {"amount is 1": 1, "ERR": 1}, COMPARING),
        lambda log: credent.score(
            credent.parse(COMPARING), pandas.DataFrame({"amount": ["ERR"]}), audit=log
        ),
        read_and_close,
        read_and_mend,
        run_twice,
        observe_the_unknown,
    ],
)
def test_a_failure_shows_once_in_the_trail_and_in_each_review_of_it(log, deed):
    with pytest.raises(CredentError):
        deed(log)
    (failure,) = [str(entry) for entry in show(log) if str(entry).startswith("failed: ")]
    assert "ERR" in failure
    assert (verify(log).ok, "failed" in verify(log).notices[0].text) == (True, True)
    assert replay(log).ok
    assert '"failures":[[' in report(log).html


def test_a_command_that_fails_says_so_in_its_trail(log, tmp_path):
    (rules := tmp_path / "r.rules").write_text(COMPARING)
    pandas.DataFrame({"id": ["a"], "amount": ["ERR"]}).to_csv(tmp_path / "c.csv", index=False)
    credent_command("run", rules, "--fact", "amount is ERR", "--audit", log)
    credent_command("score", rules, tmp_path / "c.csv", "-o", tmp_path / "o.csv", "--audit", log)
    assert len(records_in(log, "session.failed")) == 2


def test_a_session_is_resumed_after_a_failure(log):
    with pytest.raises(CredentError):
        run_twice(log)
    with credent.resume(log) as engine:
        engine.forget("amount is ERR")
        engine.tell("amount is 9")
        assert engine.certainty("big") == 1
    assert replay(log).ok


def test_a_modification_through_overridden_methods_loses_no_fact(log):
    class Watched(KnowledgeEngine):
        def declare(self, *facts):
            return super().declare(*facts)

    with Watched(audit=log) as engine:
        engine.reset()
        fact = engine.declare(Fact(paid=False))
        with pytest.raises(CredentError), disk_full_after(1):
            engine.modify(fact, paid=True)
        assert engine.facts[2]["paid"] is True
    assert replay(log).ok


@contextmanager
def counted_writes():
    write, written = os.write, []
    with pytest.MonkeyPatch.context() as disk:
        disk.setattr(os, "write", lambda *given: written.append(given) or write(*given))
        yield written


@pytest.mark.parametrize("options", [{}, {"detail": "decisions"}, {"mask": "order"}])
def test_a_small_consultation_is_one_write(log, options):
    rules = f"INPUT a: number {{private}}\nIF a > 1 THEN LET b = 2\n{PAYING}"
    with credent.Trail(log, **options) as trail, counted_writes() as written:
        consult(trail, {"A7 is open": 1}, rules, data={"a": 5})
    assert (len(written), replay(log).ok) == (1, True)


def test_a_consultation_that_cannot_be_written_gives_no_result_and_calls_nothing(log):
    calls = []
    for rules in (PAYING, ACTIONS[1][0]):
        with pytest.raises(CredentError, match="No space left"), disk_full_after(0):
            consult(log, {"A7 is open": 1}, rules, functions={"ship": calls.append})
    assert (calls, log.read_text()) == ([], "")


def test_each_call_of_a_consultation_finds_all_that_led_to_it_in_the_file(log):
    last = []
    functions = {"look": lambda: last.append(records_in(log)[-1]["event"])}
    consult(log, {"a": 1}, "IF a THEN CALL look(); ASSERT b; CALL look()", functions=functions)
    assert last == ["action.fired", "fact.asserted"]


def test_a_large_consultation_is_written_in_order(log):
    consult(log, {f"P{n} left prints": 1 for n in range(200)})
    assert (replay(log).ok, replay(log).checked) == (True, 402)
