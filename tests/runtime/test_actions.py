"""Action rules over beliefs: when they fire, in what order, and what they may do."""

import gc
import random
import tracemalloc

import pytest

from credent import (
    AS,
    MATCH,
    OR,
    Belief,
    CredentError,
    Fact,
    Infer,
    KnowledgeEngine,
    Rule,
    consult,
    parse,
)


class Noting:
    def __init__(self, text, **options):
        self.notes = []
        functions = {"note": lambda *words: self.notes.append(" ".join(map(str, words)))}
        self.engine = KnowledgeEngine(parse(text), functions=functions, **options)
        self.engine.reset()

    def after(self, facts=(), forget=()):
        """What one run notes after these changes."""
        self.notes.clear()
        self.engine.tell(dict(facts))
        for fact in forget:
            self.engine.forget(fact)
        self.engine.run()
        return self.notes


def test_salience_decides_then_recency_then_position():
    run = Noting(
        'IF ?x ran THEN CALL note("first", ?x)\n'
        'IF ?x ran OR ?x swam THEN CALL note("second", ?x)\n'
        'IF ?x ran THEN CALL note("third", ?x)\n'
        'IF a bell rang {salience 1} THEN CALL note("bell")'
    )
    assert run.after({"a bell rang": 1, "Zo ran": 1, "Al ran": 1}) == [
        "bell",
        *(f"{rule} {who}" for who in ("Al", "Zo") for rule in ("first", "second", "third")),
    ]


def test_an_action_sees_only_the_settled_certainty():
    run = Noting(
        "IF a THEN g {cf 0.9}\nIF b THEN g {cf -0.9}\nIF g {threshold 0.5} THEN CALL note(1)"
    )
    assert run.after({"a": 1, "b": 1}) == []
    assert run.after(forget=["b"]) == ["1"]


def test_an_action_fires_again_only_after_its_premise_has_failed():
    run = Noting("IF a OR b {threshold 0.5} THEN CALL note(1)")
    changes = [
        {"a": 0.6, "b": 0.7},
        {"a": 0.9},
        {"a": 0, "b": 0.6},
        {"a": 1, "b": 0},
        {"a": 0.5},
        {"b": 1},
    ]
    assert [len(run.after(change)) for change in changes] == [1, 0, 0, 0, 0, 1]


def test_a_rule_that_binds_the_certainty_fires_for_each_new_one():
    run = Noting("IF a {cf ?c} THEN CALL note(?c)")
    assert [list(run.after({"a": cf})) for cf in (0.5, 0.5, -0.25, 0)] == [
        ["0.5"],
        [],
        ["-0.25"],
        [],
    ]


def test_not_needs_evidence_against_and_unknown_needs_none():
    run = Noting('IF NOT a THEN CALL note("not")\nIF UNKNOWN a THEN CALL note("unknown")')
    assert run.after() == ["unknown"]
    assert run.after({"a": -0.5}) == ["not"]
    assert run.after(forget=["a"]) == ["unknown"]


def test_an_or_of_comparisons_fires_once():
    run = Noting("IF size is ?n AND (?n > 1 OR ?n > 2 OR UNKNOWN a) THEN CALL note(?n)")
    assert run.after({"size is 5": 1}) == ["5"]


@pytest.mark.parametrize("seed", range(20))
def test_a_read_never_changes_what_fires_or_when(seed):
    text = (
        "IF ?x ran THEN ?x is tired {cf 0.8}\nIF ?x slept THEN ?x is tired {cf -0.7}\n"
        'IF ?x is tired THEN CALL note("tired", ?x)\n'
        'IF ?x is tired OR ?x slept THEN CALL note("either", ?x)\n'
        'IF ?x ran AND UNKNOWN ?x slept THEN CALL note("awake", ?x)'
    )
    rng, quiet, curious = random.Random(seed), Noting(text), Noting(text)
    for _ in range(8):
        for _ in range(6):
            fact = {f"{rng.choice('abc')} {rng.choice(['ran', 'slept'])}": rng.choice([0, 0.5, 1])}
            quiet.engine.tell(fact)
            curious.engine.tell(fact)
            assert curious.engine.certainty("a is tired") < 1 and curious.engine.facts
        assert curious.after() == quiet.after()


def test_halt_stops_the_run_and_the_next_goes_on():
    run = Noting("IF a {salience 1} THEN HALT; CALL note(1)\nIF a THEN CALL note(2)")
    assert run.after({"a": 1}) == ["1"]
    assert run.after() == ["2"]


def test_retract_withdraws_what_was_told_and_leaves_a_conclusion():
    result = consult(parse("IF a THEN b {cf 0.5}\nIF a THEN RETRACT b"), {"a": 1, "b": 0.9})
    assert result["b"] == 0.5
    assert [fired.rule.name for fired in result.actions] == ["R2"]


def test_a_missing_function_is_an_error_that_leaves_the_action_undone():
    run = Noting("IF a THEN ASSERT b; CALL nite(1)\nIF a THEN CALL note(2)")
    with pytest.raises(CredentError, match=r'(?s):1: R1 calls "nite".*did you mean "note"'):
        run.after({"a": 1})
    assert run.engine.certainty("b") == 0
    assert run.after() == ["2"]


def test_a_comparison_that_cannot_be_made_spares_the_other_matches():
    run = Noting("IF size is ?n AND ?n > 1 THEN CALL note(?n)")
    with pytest.raises(CredentError, match='"size is big"'):
        run.after({"size is 2": 1, "size is big": 1})
    assert run.after() == ["2"]


def test_an_endless_run_stops_and_names_its_rules():
    rules = parse("ping: IF a THEN RETRACT a; ASSERT b\npong: IF b THEN RETRACT b; ASSERT a")
    with pytest.raises(CredentError, match=r"limit of 500 firings, in a loop of p.ng, p.ng"):
        consult(rules, {"a": 1}, firing_limit=500)


def test_a_method_gets_the_belief_with_its_certainty_and_may_read_and_change_it():
    class Alarm(Belief): ...

    class Watch(KnowledgeEngine):
        @Rule(AS.alarm << Alarm(room=MATCH.room), threshold=0.5)
        def calm(self, alarm, room):
            self.modify(alarm, cf=alarm.cf / 2)
            self.declare(Fact(room, self.certainty(alarm)))

    engine = Watch()
    engine.reset()
    engine.declare(Alarm(room="hall", cf=0.8), Alarm(room="loft", cf=0.5))
    engine.run()
    assert [fact.as_dict() for fact in engine.facts.values() if type(fact) is Fact] == [
        {0: "hall", 1: 0.4}
    ]


class Refusing:
    refusing = False

    def record(self, events):
        if self.refusing:
            raise OSError("the disk is full")


def test_what_cannot_be_recorded_is_not_done():
    listener = Refusing()
    run = Noting("IF a THEN CALL note(1)", listener=listener)
    run.engine.tell("a", 0.5)
    listener.refusing = True
    for deed in (lambda: run.engine.forget("a"), lambda: run.engine.declare(Fact(1)), run.after):
        with pytest.raises(OSError):
            deed()
    assert (run.notes, run.engine.certainty("a"), len(run.engine.facts)) == ([], 0.5, 2)
    listener.refusing = False
    assert run.after() == ["1"]


@pytest.mark.parametrize("read", ["certainty", "run", None])
def test_an_engine_that_tells_and_forgets_does_not_grow(read):
    run = Noting(
        "IF ?x ran AND ?x met ?y THEN ?y is tired\nIF ?x is tired AND UNKNOWN a THEN ASSERT b"
    )
    engine = run.engine
    assert engine.facts

    def churn(numbers):
        for n in numbers:
            facts = {f"p{n} ran": 1, f"p{n} met q{n}": 1}
            engine.tell(facts)
            plain = engine.declare(Fact(n))
            if read:
                engine.run() if read == "run" else engine.certainty("b")
            engine.retract(plain)
            for fact in facts:
                engine.forget(fact)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        warm, later = churn(range(1100)), churn(range(1100, 3300))
    finally:
        tracemalloc.stop()
    assert later - warm < 100_000


def test_a_run_whose_whole_state_recurs_stops_long_before_the_limit():
    heard = Heard()
    rules = parse("ping: IF a THEN RETRACT a; ASSERT b\npong: IF b THEN RETRACT b; ASSERT a")
    with pytest.raises(CredentError, match=r"in a loop of p.ng, p.ng"):
        consult(rules, {"a": 1}, listener=heard)
    assert heard.batches < 50_000


def test_a_long_run_that_repeats_its_firings_but_makes_progress_ends():
    rules = parse(
        "IF turn is mine AND ?x waits\n"
        "THEN RETRACT ?x waits; RETRACT turn is mine; ASSERT turn is yours\n"
        "IF turn is yours THEN RETRACT turn is yours; ASSERT turn is mine"
    )
    facts = {f"p{n} waits": 1 for n in range(2500)} | {"turn is mine": 1}
    assert len(consult(rules, facts).actions) == 5000


class Heard:
    batches = 0

    def record(self, events):
        self.batches += 1


def test_what_is_no_function_is_refused_before_anything_fires():
    with pytest.raises(CredentError, match='for "note"'):
        consult(parse("IF a THEN CALL note(1)"), {}, functions={"note": 1})


class Smoke(Belief): ...


class Fire(Belief): ...


class Danger(Belief): ...


def test_a_plain_fact_beside_an_or_of_beliefs_is_matched_once():
    fired = []

    class Alarm(KnowledgeEngine):
        @Rule(Fact(room=MATCH.room), OR(Smoke(), Fire(room=MATCH.room)), salience=1)
        def ring(self, room):
            fired.append(("ring", room))

        @Rule(Fact(room=MATCH.room))
        def visit(self, room):
            fired.append(("visit", room))

    engine = Alarm()
    engine.reset()
    engine.declare(Fact(room=1), Smoke())
    engine.run()
    assert fired == [("ring", 1), ("visit", 1)]


def test_concluded_beliefs_of_classes_are_ordered_by_text_whatever_their_depth():
    fired = []

    class Alarm(KnowledgeEngine):
        first = Infer(Smoke(), then=Fire())
        second = Infer(Fire(), then=Danger())

        @Rule(Danger())
        def leave(self):
            fired.append("danger")

        @Rule(Fire())
        def put_out(self):
            fired.append("fire")

    engine = Alarm()
    engine.reset()
    engine.declare(Smoke())
    engine.run()
    assert fired == ["fire", "danger"]


@pytest.mark.parametrize("source", [None, "Ann"])
def test_added_rules_meet_the_later_fact_first_beside_a_straight_line(source):
    run = Noting("IF ?x is big THEN ?x is seen\nIF it rains THEN it is wet")
    run.engine.tell("Al is big", source=source)
    run.after({"it rains": 1})
    run.engine.add_rules('IF ?x is big THEN CALL note("big")\nIF it rains THEN CALL note("rain")')
    assert run.after() == ["rain", "big"]


def test_declared_beliefs_of_several_classes_are_listed_in_the_order_of_their_ids():
    class Alarm(KnowledgeEngine):
        both = Infer(Smoke(), Fire(), then=Danger())

    engine = Alarm()
    engine.reset()
    engine.declare(Smoke(room=1), Fire(room=1), Smoke(room=2))
    assert list(engine.facts) == [0, 1, 2, 3, 4]


def test_rules_that_are_added_meet_beliefs_of_several_classes_newest_first():
    class Cough(Belief): ...

    class Rash(Belief): ...

    class Clinic(KnowledgeEngine):
        ill = Infer(Cough(n=0), Rash(n=0), then="someone is ill")

    engine, seen = Clinic(), []
    engine.reset()
    engine.declare(Cough(n=1), Rash(n=2), Cough(n=3), Rash(n=4))
    engine.run()
    engine.add_rules(
        cough=Rule(Cough(n=MATCH.n))(lambda self, n: seen.append(n)),
        rash=Rule(Rash(n=MATCH.n))(lambda self, n: seen.append(n)),
    )
    engine.run()
    assert seen == [4, 3, 2, 1]
