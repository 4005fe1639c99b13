"""What a listener hears as beliefs settle, also when a settling is cut short."""

import random
from collections import Counter
from itertools import pairwise, permutations

import pytest
from pytest import approx

from credent import (
    MATCH,
    TEST,
    Belief,
    CredentError,
    Infer,
    KnowledgeEngine,
    consult,
    explain,
    parse,
)
from credent.events import Contradiction, Firing

SPREADING = "spread: IF ?a is lit AND ?a touches ?b THEN ?b is lit {cf 0.5}"


class Steps:
    def __init__(self):
        self.events = []

    def record(self, events):
        self.events += events

    def take(self):
        """Each step as its sign, rule and conclusion, and its contribution, before and after."""
        firings, self.events = [e for e in self.events if isinstance(e, Firing)], []
        return [
            (f"{'+-'[e.withdrawn]}{e.rule.name} {e.conclusion}", *(round(cf, 9) for cf in e[-3:]))
            for e in firings
        ]

    def standing(self):
        """The contributions that were made and not withdrawn."""
        net = Counter()
        for e in self.events:
            if isinstance(e, Firing):
                net[str(e.conclusion), round(e.contribution, 9)] += -1 if e.withdrawn else 1
        return {step: times for step, times in net.items() if times}


def started(text, facts=None, **options):
    engine = KnowledgeEngine(parse(text), **options)
    engine.reset()
    engine.tell(facts or {})
    engine.run()
    return engine


def test_an_update_withdraws_the_old_contribution_and_then_makes_the_new():
    steps = Steps()
    rules = "A: IF a THEN z {cf 0.5}\nB: IF b THEN z {cf 0.5}"
    engine = started(rules, {"a": 1, "b": 0.8, "z": 0.2}, listener=steps)
    assert steps.take() == [("+A z", 0.5, 0.2, 0.6), ("+B z", 0.4, 0.6, 0.76)]
    engine.tell("a", 0.4)
    engine.run()
    assert steps.take() == [("-A z", 0.5, 0.76, 0.52), ("+A z", 0.2, 0.52, 0.616)]
    for statement in "abz":
        engine.forget(statement)
    engine.run()
    assert steps.take() == [("-A z", 0.2, 0.52, 0.4), ("-B z", 0.4, 0.4, 0.0)]


def test_a_change_that_leaves_a_contribution_as_it_was_is_no_step():
    steps = Steps()
    engine = started("IF a AND b THEN z", {"a": 0.3, "b": 0.9}, listener=steps)
    steps.take()
    engine.tell("b", 0.5)
    engine.run()
    assert steps.take() == []


def test_the_steps_of_a_recursion_follow_its_chain():
    steps = Steps()
    facts = {"c touches d": 1, "b touches c": 1, "a touches b": 1, "a is lit": 1}
    engine = started(SPREADING, facts, listener=steps)
    assert [step[:2] for step in steps.take()] == [
        ("+spread b is lit", 0.5),
        ("+spread c is lit", 0.25),
        ("+spread d is lit", 0.125),
    ]
    engine.tell("b is lit", 0.6)
    engine.run()
    assert steps.take() == [
        ("-spread c is lit", 0.25, 0.25, 0.0),
        ("+spread c is lit", 0.4, 0.0, 0.4),
        ("-spread d is lit", 0.125, 0.125, 0.0),
        ("+spread d is lit", 0.2, 0.0, 0.2),
    ]


def test_the_steps_to_a_conclusion_with_many_grounds_add_up():
    steps = Steps()
    facts = {f"w{n} saw it": 1 for n in range(40)}
    engine = started("R: IF ?who saw it THEN z {cf 0.1}", facts, listener=steps)
    assert [step[-1] for step in steps.take()] == approx([1 - 0.9**n for n in range(1, 41)])
    engine.forget("w7 saw it")
    engine.run()
    assert steps.take() == [("-R z", 0.1, approx(1 - 0.9**40), approx(1 - 0.9**39))]
    assert engine.certainty("z") == approx(1 - 0.9**39)


def test_a_contradiction_is_reported_once_each_time_that_it_begins():
    steps = Steps()
    engine = started("R: IF a THEN z\nIF b THEN y", {"a": 1}, listener=steps)
    counts = []
    for statement, cf in [("z", -1), ("b", 1), ("z", -0.5), ("z", -1)]:
        engine.tell(statement, cf, source="Ann")
        engine.run()
        found = [event for event in steps.events if isinstance(event, Contradiction)]
        counts.append(len(found))
    assert counts == [1, 1, 1, 2]
    assert {event[1:] for event in found} == {(("R",), ("told by Ann",))}


def test_a_weak_source_is_no_side_of_a_contradiction():
    text = "SOURCE Ann = 0.5\nR: IF a THEN z\na\nz {cf -1}\nz {cf -1, source Ann}"
    assert [each[1:] for each in consult(parse(text)).contradictions] == [(("R",), ("told",))]


@pytest.mark.parametrize("seed", range(20))
def test_a_settling_that_is_interrupted_leaves_certainties_and_steps_right(seed):
    rng, steps, facts, alarm = random.Random(seed), Steps(), {}, []

    def interrupt():
        if alarm and alarm.pop():
            raise KeyboardInterrupt
        return True

    class Fire(KnowledgeEngine):
        smoke = Infer(Belief(MATCH.a, "is", "lit"), TEST(interrupt), then="?a smokes", cf=0.5)

    text = f"{SPREADING}\nIF ?a smokes THEN it stinks {{cf 0.5}}"
    plain = parse(f"{text}\nIF ?a is lit THEN ?a smokes {{cf 0.5}}")
    known = [f"n{a} is lit" for a in range(4)]
    known += [f"n{a} touches n{b}" for b in range(4) for a in range(b)]
    engine = Fire(parse(text), listener=steps)
    engine.reset()
    for statement in rng.choices(known, k=20):
        if facts.pop(statement, None):
            engine.forget(statement)
        else:
            facts[statement] = rng.choice([1, 0.8, 0.4])
            engine.tell(statement, facts[statement])
        alarm[:] = [rng.random() < 0.4 for _ in range(3)]
        try:
            engine.run()
        except KeyboardInterrupt:
            continue
        fresh = Steps()
        result = consult(plain, facts, listener=fresh)
        assert [*map(engine.certainty, result)] == approx([*result.values()])
        assert steps.standing() == fresh.standing()


@pytest.mark.parametrize(
    "premise", ["?a is lit AND ?b is dry", "?a is lit AND (?b is dry OR ?b x)"]
)
def test_a_rule_that_fires_too_often_is_an_error_until_facts_go(premise, monkeypatch):
    monkeypatch.setattr("credent.runtime.beliefs.network.MAX_FIRINGS", 6)
    monkeypatch.setattr("credent.runtime.beliefs.network._CHUNK", 2)
    facts = dict.fromkeys(["a is lit", "b is lit", "c is dry", "d is dry", "e is dry"], 1)
    engine = started(f"R: IF {premise} THEN it burns {{cf 0.5}}", facts)
    assert engine.certainty("it burns") == 1 - 0.5**6
    engine.tell("f is dry")
    for _ in range(2):
        with pytest.raises(CredentError, match="R fires more than 6 times"):
            engine.run()
    engine.forget("a is lit")
    assert engine.certainty("it burns") == 1 - 0.5**4


@pytest.mark.parametrize(("size", "rest"), [(12, []), (15, ["so on for 3 more steps"])])
def test_a_loop_is_printed_from_its_first_statement_for_a_dozen_steps(size, rest):
    names = [f"n{n % size:02}" for n in range(size + 1)]
    facts = {f"{a} touches {b}": 1 for a, b in pairwise(names)}
    with pytest.raises(CredentError) as raised:
        consult(parse(SPREADING.replace("0.5", "1")), {**facts, "n07 is lit": 1})
    steps = raised.value.cause.removeprefix("these firings form a loop: ").split(", and ")
    shown = [f'spread concludes "{b} is lit" from "{a} is lit"' for a, b in pairwise(names)]
    assert steps == [*shown[:12], *rest]


def test_facts_lists_what_had_settled_before_it_was_first_read():
    engine = started("IF ?a is lit THEN ?a smokes {cf 0.5}", {"hay is lit": 1})
    assert [fact.cf for fact in engine.facts.values() if isinstance(fact, Belief)] == [1, 0.5]


def test_facts_lists_what_the_straight_line_had_settled():
    engine = started("IF a THEN b {cf 0.5}", {"a": 1})
    assert [fact.cf for fact in engine.facts.values() if isinstance(fact, Belief)] == [1, 0.5]


def test_many_facts_that_are_told_after_a_read_are_settled_at_the_next():
    engine = started("IF ?a is lit THEN it smokes {cf 0.5}", {"hay is lit": 1})
    engine.tell({"oil is lit": 1, "tar is lit": 1})
    assert engine.certainty("it smokes") == 0.875


def test_a_source_of_no_weight_gives_no_evidence():
    text = "SOURCE Ann = 0\nIF UNKNOWN a THEN b\na {cf 0.8, source Ann}"
    assert dict(consult(parse(text))) == {"b": 1}


def test_one_certain_ground_among_many_makes_a_conclusion_certain():
    facts = {f"w{n} saw it": 0.1 for n in range(40)} | {"Ann saw it": 1}
    engine = started("IF ?who saw it THEN z", facts)
    assert engine.certainty("z") == 1
    engine.tell("z", -1)
    assert engine.certainty("z") == 0
    engine.forget("Ann saw it")
    assert engine.certainty("z") == -1


def test_a_step_that_leaves_much_evidence_balanced_ends_at_zero():
    steps = Steps()
    rules = "IF ?who saw it THEN z {cf 0.5}\nIF ?who denies it THEN z {cf -0.5}"
    facts = {f"w{n} {verb} it": 1 for n in range(20) for verb in ("saw", "denies")}
    started(rules, facts, listener=steps)
    assert steps.take()[-1][1:] == (-0.5, 0.5, 0)


def test_not_even_the_last_digit_depends_on_the_order_of_telling():
    facts = [(f"w{n} saw it", cf) for n, cf in enumerate([0.1, 0.7, 0.3, 0.23, -0.11])]
    rules = parse("IF ?who saw it THEN z {cf 0.9}")
    assert len({consult(rules, dict(order))["z"] for order in permutations(facts)}) == 1


def test_a_later_rule_counts_each_statement_of_a_recursion_once():
    text = (
        "IF ?a is lit AND ?a feeds ?a THEN ?a is hot\n"
        "IF ?a is hot AND ?a touches ?b THEN ?b is lit\n"
        "IF ?a is hot THEN it smokes {cf 0.5}"
    )
    engine = started(text, {f"{name} feeds {name}": 1 for name in "abcz"} | {"z is lit": 1})
    engine.tell({"a touches b": 1, "b touches c": 1, "a is lit": 1})
    assert engine.certainty("it smokes") == 1 - 0.5**4


def test_a_firing_goes_with_a_partner_that_was_looked_up_whole():
    text = "IF ?a is lit AND ?a is dry AND ?a touches ?b THEN ?b burns"
    engine = started(text, {"a is lit": 1, "a is dry": 1, "a touches b": 1})
    engine.forget("a is lit")
    assert engine.certainty("b burns") == 0
    engine.tell("a is lit", 0.5)
    engine.tell("a is dry", 0.4)
    assert engine.certainty("b burns") == 0.4


def test_a_revision_spreads_through_every_layer_that_rests_on_it():
    facts = {f"n{n} touches n{n + 1}": 1 for n in range(4)} | {"n0 is lit": 1}
    engine = started(SPREADING, facts)
    engine.tell("n0 is lit", 0.8)
    assert engine.certainty("n4 is lit") == approx(0.05)


@pytest.mark.parametrize(("told", "expected"), [(0.2, {}), (0.2 + 1e-10, {}), (0.21, {"b": 0.21})])
def test_a_premise_must_exceed_the_threshold_by_more_than_rounding(told, expected):
    assert dict(consult(parse("IF a THEN b"), {"a": told}, threshold=0.2)) == expected


def test_rules_that_recur_together_are_narrated_as_they_took_turns():
    steps = Steps()
    text = "A: IF ?a is lit THEN ?a is hot\nB: IF ?a is hot AND ?a touches ?b THEN ?b is lit"
    started(text, {"a is lit": 1, "a touches b": 1}, listener=steps)
    assert [step[0] for step in steps.take()] == ["+A a is hot", "+B b is lit", "+A b is hot"]


def test_no_step_of_a_loop_stands_in_the_trail():
    steps = Steps()
    engine = started(SPREADING, {"a is lit": 1, "a touches b": 1}, listener=steps)
    engine.tell("b touches a")
    with pytest.raises(CredentError, match="loop"):
        engine.run()
    assert steps.standing() == {}


def test_a_revision_is_weighed_once_however_many_paths_it_takes():
    links = (f"{a}{n} touches {b}{n + 1}" for n in range(40) for a in "pq" for b in "pq")
    engine = started(SPREADING, dict.fromkeys([*links, "p0 is lit", "q0 is lit"], 1))
    engine.tell({"p0 is lit": 0.5, "q0 is lit": 0.5})
    expected = 0.5
    for _ in range(40):
        expected = 1 - (1 - expected / 2) ** 2
    assert engine.certainty("p40 is lit") == approx(expected)


def test_an_explanation_settles_what_was_told_since_the_last_read():
    engine = started(SPREADING, {"a is lit": 1, "a touches b": 1})
    engine.tell("a is lit", 0.5)
    assert "0.25" in str(explain(engine, "b is lit"))
