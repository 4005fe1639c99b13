"""What a listener hears as beliefs settle, also when a settling is cut short."""

import random
from collections import Counter

import pytest
from pytest import approx

from credent import MATCH, TEST, Belief, CredentError, Infer, KnowledgeEngine, consult, parse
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
    monkeypatch.setattr("credent.core.network.MAX_FIRINGS", 6)
    monkeypatch.setattr("credent.core.network._CHUNK", 2)
    facts = dict.fromkeys(["a is lit", "b is lit", "c is dry", "d is dry", "e is dry"], 1)
    engine = started(f"R: IF {premise} THEN it burns {{cf 0.5}}", facts)
    assert engine.certainty("it burns") == 1 - 0.5**6
    engine.tell("f is dry")
    for _ in range(2):
        with pytest.raises(CredentError, match="R fires more than 6 times"):
            engine.run()
    engine.forget("a is lit")
    assert engine.certainty("it burns") == 1 - 0.5**4


def test_a_long_loop_is_printed_in_part_from_its_first_statement():
    facts = {f"n{n:02} touches n{(n + 1) % 15:02}": 1 for n in range(15)}
    with pytest.raises(CredentError) as raised:
        consult(parse(SPREADING.replace("0.5", "1")), {**facts, "n07 is lit": 1})
    steps = raised.value.cause.removeprefix("these firings form a loop: ").split(", and ")
    shown = [f'spread concludes "n{n + 1:02} is lit" from "n{n:02} is lit"' for n in range(12)]
    assert steps == [*shown, "so on for 3 more steps"]


def test_facts_lists_what_had_settled_before_it_was_first_read():
    engine = started("IF ?a is lit THEN ?a smokes {cf 0.5}", {"hay is lit": 1})
    assert [fact.cf for fact in engine.facts.values() if isinstance(fact, Belief)] == [1, 0.5]
