"""`advance`, `expires=`, and `...` in `forget`."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy
import pandas
import pytest
from calls import counting
from pytest import approx
from trails import audit, disk_full_after, records_in, rewrite

import credent
from credent import MATCH, Belief, CredentError, Infer, KnowledgeEngine, Trail
from credent.review import replay, report

RULES = credent.parse("""
IF ?s reads ?v THEN ?s is alive {cf 0.5}
IF ?s is on AND ?n = count([?s reads ?v]) THEN ?s has ?n readings
stop: IF ?s is stopped THEN ASSERT ?s is on {cf 0.1}
""")
NOON = datetime(2026, 3, 2, 12)


def started(rules=RULES, kind=KnowledgeEngine, **options):
    engine = kind(rules, **options)
    engine.reset()
    return engine


def readings(engine):
    return sorted((found["s"], found["v"]) for found, _ in engine.find("?s reads ?v"))


@pytest.fixture
def engine():
    return started()


# Expiry


@pytest.mark.parametrize(
    ("before", "deadline"),
    [
        (9.999, 10),
        (-1, 0),
        (Decimal("0.1"), numpy.float32(0.2)),
        (NOON - timedelta(microseconds=1), pandas.Timestamp(NOON)),
        ("2026-03-02T13:59+02:00", NOON.replace(tzinfo=timezone.utc)),
    ],
)
def test_a_fact_stands_until_its_deadline_and_takes_its_conclusions_with_it(
    engine, before, deadline
):
    engine.tell("a reads 1", 0.8, expires=deadline)
    engine.advance(before)
    assert engine.certainty("a is alive") == approx(0.4)
    engine.advance(deadline)
    assert (engine.certainty("a is alive"), readings(engine)) == (0, [])


@pytest.mark.parametrize(("again", "gone_at"), [(20, 20), (5, 5), (10, 10), (None, None)])
def test_telling_it_again_replaces_the_deadline(engine, again, gone_at):
    engine.tell("a reads 1", expires=10)
    engine.tell("a reads 1", expires=again)
    for now in range(30):
        engine.advance(now)
        assert bool(readings(engine)) == (gone_at is None or now < gone_at)


@pytest.mark.parametrize(
    "tell_again",
    [
        lambda engine: engine.tell({"a is on": 0.1}),
        lambda engine: engine.declare(Belief("a", "is", "on", cf=0.1)),
        lambda engine: (engine.forget("a is on"), engine.tell("a is on", 0.1)),
        lambda engine: (engine.tell("a is stopped"), engine.run()),
    ],
)
def test_every_way_of_telling_it_again_ends_the_deadline(engine, tell_again):
    engine.tell("a is on", expires=10)
    tell_again(engine)
    engine.advance(10)
    assert engine.certainty("a is on") == 0.1


def test_a_modified_belief_keeps_its_deadline(engine):
    engine.tell(Belief("a", "reads", 1), expires=10)
    engine.modify(Belief("a", "reads", 1), _2=2)
    assert readings(engine) == [("a", 2)]
    engine.advance(10)
    assert readings(engine) == []


def test_each_source_has_its_own_deadline(engine):
    engine.tell({"a is on": 0.5, "b is on": 0.5}, source="Cy", expires=10)
    engine.tell("a is on", 0.5)
    assert engine.certainty("a is on") == 0.75
    engine.advance(10)
    assert (engine.certainty("a is on"), engine.certainty("b is on")) == (0.5, 0)


def test_a_fact_that_has_expired_already_fires_nothing_and_ends_the_earlier_word(engine):
    engine.tell("a is stopped", 0.5)
    engine.advance(10)
    engine.tell("a is stopped", expires=10)
    engine.run()
    assert engine.certainty("a is stopped") == engine.certainty("a is on") == 0


def test_a_count_is_a_sliding_window(engine):
    engine.tell("a is on")
    for now in range(20):
        engine.advance(now)
        engine.tell("a reads ?v", v=now, expires=now + 5)
        assert engine.find("a has ?n readings") == [({"n": min(now + 1, 5)}, 1.0)]


def test_deadlines_outlive_a_change_of_rules_and_not_a_reset(engine):
    engine.tell("a reads 1", expires=10)
    engine.advance(5)
    engine.add_rules("IF b reads 1 THEN it is odd")
    engine.advance(10)
    assert readings(engine) == []
    engine.reset()
    engine.advance(NOON)


def test_a_deadline_that_is_put_off_for_ever_takes_no_more_room(engine):
    for now in range(2000):
        engine.tell("a is on", expires=10**6 + now)
    assert len(engine._credent.session.clock._queue) < 100


def test_a_variable_named_expires_or_like_source_is_still_a_variable():
    engine = started(credent.parse("IF ?source_ip lasts until ?expires THEN ?expires is known"))
    engine.tell("?source_ip lasts until ?expires", source_ip="a", expires=3, source="Cy")
    engine.tell("b lasts until ?expires_at", expires_at=4, expires=7)
    engine.advance(7)
    assert engine.find("?when is known") == [({"when": 3}, 1.0)]


@pytest.mark.parametrize(
    "wrong",
    [None, True, "soon", float("nan"), float("inf"), date(2026, 3, 2), timedelta(1), pandas.NaT],
)
def test_what_is_no_time_is_refused(engine, wrong):
    engine.advance(1)
    with pytest.raises(CredentError, match="advance takes a number or a datetime"):
        engine.advance(wrong)
    if wrong is not None:
        with pytest.raises(CredentError, match="expires= takes a number or a datetime"):
            engine.tell("a reads 1", expires=wrong)
    assert readings(engine) == []


@pytest.mark.parametrize("other", [5, NOON.replace(tzinfo=timezone.utc)])
def test_two_kinds_of_time_are_never_mixed(engine, other):
    engine.tell("a reads 1", expires=NOON)
    for mix in (lambda: engine.advance(other), lambda: engine.tell("a reads 2", expires=other)):
        with pytest.raises(CredentError, match="this engine's time is a datetime without a zone"):
            mix()
    assert readings(engine) == [("a", 1)]


def test_time_may_stand_still_but_not_go_back(engine):
    engine.advance(5)
    engine.advance(5.0)
    with pytest.raises(CredentError, match=r"cannot go back from 5\.0 to 4"):
        engine.advance(4)


def test_an_input_cannot_expire(tmp_path):
    rules = credent.parse("INPUT n: number\nIF n > 1 THEN it is large")
    (facts := tmp_path / "case.facts").write_text("n = 2")
    with pytest.raises(CredentError, match="n is an input, and only facts expire"):
        started(rules).tell(credent.load_facts(facts, rules), expires=1)


# In the trail


def with_an_expiry(log):
    with started(audit=log) as engine:
        engine.tell("a reads 1", 0.8, expires=NOON)
        engine.run()
        engine.advance(NOON)


def test_an_expiry_is_a_retraction_with_its_cause(log):
    with_an_expiry(log)
    [gone] = records_in(log, "fact.retracted")
    assert (gone["statement"], gone["cf"], gone["cause"]) == ("a reads 1", 0.8, "expired")
    assert (replay(log).ok, replay(log).unchecked) == (True, {})
    shown = audit("show", log).output
    assert "told a reads 1 (+0.8, until 2026-03-02T12:00:00)" in shown.replace("(0.8", "(+0.8")
    assert "expired a reads 1" in shown
    assert "expired" in report(log).html


@pytest.mark.parametrize(
    ("event", "field", "message"),
    [
        ("fact.asserted", "expires", "had not reached a deadline"),
        ("fact.retracted", "cause", "an expiry is missing"),
    ],
)
def test_replay_finds_an_expiry_that_was_not_due_or_is_missing(log, event, field, message):
    with_an_expiry(log)
    records = records_in(log)
    del next(each for each in records if each["event"] == event)[field]
    rewrite(log, records)
    assert [message in each.text for each in replay(log).differences] == [True]


def test_the_time_and_the_deadlines_survive_resume(log):
    engine = started(audit=log)
    engine.advance(5)
    engine.tell({"a reads 1": 1, "a reads 2": 1}, expires=10)
    engine.tell("a reads 2", expires=20)
    engine = credent.resume(log)
    with pytest.raises(CredentError, match="cannot go back"):
        engine.advance(4)
    engine.advance(10)
    assert readings(engine) == [("a", 2)]


def test_a_full_disk_leaves_the_time_and_the_facts_as_they_were(log):
    engine = started(audit=log)
    engine.tell("a reads 1", expires=10)
    with disk_full_after(0), pytest.raises(CredentError, match="No space"):
        engine.advance(20)
    engine.advance(9)
    assert readings(engine) == [("a", 1)]
    engine.advance(10)
    assert readings(engine) == []


def test_a_masked_trail_has_no_time_from_which_a_masked_value_would_follow(log):
    with Trail(log, mask="v") as trail, started(audit=trail) as engine:
        engine.advance(77001.5)
        engine.tell("a reads ?v", v=77001.5, expires=77002.5)
        engine.run()
        engine.advance(77002.5)
    assert "001.5" not in log.read_text()
    assert "002.5" not in log.read_text()
    assert [each["cause"] for each in records_in(log, "fact.retracted")] == ["expired"]
    assert replay(log).ok


# Forgetting whatever fits


@pytest.mark.parametrize(
    ("sentence", "values", "left"),
    [
        ("?s reads ?v", {"s": "a", "v": ...}, [("b", 1), ("b", "b")]),
        ("a reads ?v", {"v": ...}, [("b", 1), ("b", "b")]),
        ("?s READS ?v", {"s": ..., "v": 1.0}, [("a", 2), ("b", "b")]),
        ("?s reads ?s", {"s": ...}, [("a", 1), ("a", 2), ("b", 1)]),
        ("?s ?verb ?v", {"s": "b", "verb": ..., "v": ...}, [("a", 1), ("a", 2)]),
        ("?s reads ?v", {"s": ..., "v": ...}, []),
        (Belief("b", "reads", ...), {}, [("a", 1), ("a", 2)]),
    ],
)
def test_an_ellipsis_stands_for_any_value(engine, sentence, values, left):
    engine.tell(dict.fromkeys(["a reads 1", "a reads 2", "b reads 1", "b reads b"], 1))
    engine.forget(sentence, **values)
    assert {(f["s"], f["v"]) for f, _ in engine.find("?s reads ?v")} == {*left}


def test_it_finds_a_zero_a_stray_and_each_source_and_leaves_conclusions(log):
    engine = started(audit=log, strict=False)
    engine.tell({"a reads 1": 0, "a sings 2": 1})
    engine.tell("a reads 3", 0.4, source="Cy")
    engine.tell("a reads 3", 0.6, source="Di")
    engine.forget("a reads ?v", v=..., source="Di")
    engine.forget("?s is alive", s=...)
    assert engine.certainty("a is alive") == approx(0.2)
    engine.forget("a ?verb ?v", verb=..., v=...)
    gone = [(each["statement"], each["source"]) for each in records_in(log, "fact.retracted")]
    assert gone == [
        ("a reads 3", "Di"),
        ("a reads 1", None),
        ("a reads 3", "Cy"),
        ("a sings 2", None),
    ]


class Reading(Belief): ...


class Plant(KnowledgeEngine):
    alive = Infer(Reading(sensor=MATCH.s), then="?s is wired", cf=0.5)


def test_a_field_of_a_belief_may_be_an_ellipsis():
    plant = started(kind=Plant)
    plant.declare(*(Reading(sensor=s, value=v) for s in "ab" for v in (1, 2)))
    plant.forget(Reading(sensor="a", value=...))
    assert plant.find("?s is wired") == [({"s": "b"}, 0.75)]


def test_it_sees_what_was_told_since_in_any_way_and_under_other_rules(engine):
    for tell in (
        lambda: engine.tell("a reads 1"),
        lambda: engine.tell({"a reads 2": 1.0}),
        lambda: engine.declare(Belief("a", "reads", 3)),
        lambda: (engine.tell("a reads 4"), engine.add_rules("IF ?s ?does 4 THEN ?s is odd")),
        lambda: engine.tell("a reads 5", 1.0),
    ):
        tell()
        assert len(readings(engine)) == 1
        engine.forget("a reads ?v", v=...)
        assert readings(engine) == []


def test_it_takes_as_many_calls_among_many_facts_as_among_few():
    totals = []
    for number in (10, 1000):
        engine = started()
        engine.tell({f"s{n} reads 1": 1.0 for n in range(number)})
        for sensor in ("s1", "s2"):
            with counting() as calls:
                engine.forget("?s reads ?v", s=sensor, v=...)
        totals.append(calls.total())
    assert totals[0] == totals[1]


@pytest.mark.parametrize(
    ("deed", "message"),
    [
        (lambda engine: engine.forget("?s raeds ?v", s="a", v=...), 'did you mean "a reads'),
        (lambda engine: engine.forget("?s reads ?v", v=...), r"needs a value for \?s"),
        (lambda engine: engine.forget("a reads ?v", v=..., w=...), r"has no variable \?w"),
        (lambda engine: engine.tell("a reads ?v", v=...), "only forget takes"),
        (lambda engine: engine.certainty("a reads ?v", v=...), "only forget takes"),
    ],
)
def test_a_slip_beside_an_ellipsis_is_refused(engine, deed, message):
    with pytest.raises(CredentError, match=message):
        deed(engine)
