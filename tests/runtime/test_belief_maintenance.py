"""After any sequence of changes, every certainty is what the exact reference derives afresh."""

import contextlib
import random

import pytest
import reference
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from pytest import approx
from random_rules import CERTAINTIES, GROUND_RULESETS, RULESETS, STATEMENTS, THRESHOLDS

import credent
from credent import Belief, CredentError, KnowledgeEngine

SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def fits(ruleset, statement):
    with contextlib.suppress(CredentError):
        return credent.consult(ruleset, {})[statement] is not None
    return False


def expected(rules, facts, threshold):
    """The conclusions, and the told statements that are none."""
    concluded = reference.evaluate(rules, facts, threshold)
    return concluded, {**facts, **concluded}


class Ledger:
    """Adds up the trail's steps, which must end where the engine does."""

    def __init__(self):
        self.after = {}

    def record(self, events):
        self.after.update((str(e.conclusion), e.after) for e in events if hasattr(e, "after"))


class Revision(RuleBasedStateMachine):
    @initialize(rules=RULESETS, threshold=THRESHOLDS, listening=st.booleans())
    def start(self, rules, threshold, listening):
        self.rules, self.threshold, self.facts = rules, threshold, {}
        self.ruleset = credent.parse(reference.as_text(rules))
        self.statements = [each for each in STATEMENTS if fits(self.ruleset, each)]
        self.ledger, self.ever_told = Ledger(), set()
        options = {"threshold": threshold, "listener": self.ledger if listening else None}
        # One engine is read after every step, and the other only now and then.
        self.engines = [
            KnowledgeEngine(self.ruleset, **options),
            KnowledgeEngine(self.ruleset, threshold=threshold),
        ]
        for engine in self.engines:
            engine.reset()

    @rule(data=st.data())
    def tell(self, data):
        told = data.draw(st.dictionaries(st.sampled_from(self.statements), CERTAINTIES, max_size=8))
        self.facts.update(told)
        self.ever_told.update(told)
        for statement, cf in told.items():
            self.engines[0].tell(statement, cf)
        self.engines[1].tell(told)
        self.agrees(self.engines[0])

    @precondition(lambda self: self.facts)
    @rule(data=st.data(), cf=CERTAINTIES)
    def update(self, data, cf):
        statement = data.draw(st.sampled_from(sorted(self.facts)))
        self.facts[statement] = cf
        for engine in self.engines:
            engine.modify(Belief(*statement.split()), cf=cf)
        self.agrees(self.engines[0])

    @precondition(lambda self: self.facts)
    @rule(data=st.data())
    def forget(self, data):
        statement = data.draw(st.sampled_from(sorted(self.facts)))
        del self.facts[statement]
        for engine in self.engines:
            engine.forget(statement)
        self.agrees(self.engines[0])

    @rule()
    def read(self):
        self.agrees(self.engines[1])
        concluded, _ = expected(self.rules, self.facts, self.threshold)
        result = credent.consult(self.ruleset, self.facts, threshold=self.threshold)
        assert dict(result) == approx(concluded, abs=1e-9)
        assert len(result) == len(concluded)

    def agrees(self, engine):
        _, certainties = expected(self.rules, self.facts, self.threshold)
        for statement in self.statements:
            assert engine.certainty(statement) == approx(certainties.get(statement, 0), abs=1e-9)
        for statement in self.ledger.after.keys() - self.ever_told:
            assert self.ledger.after[statement] == approx(certainties.get(statement, 0), abs=1e-9)


TestRevision = Revision.TestCase
TestRevision.settings = settings(SEEDED, max_examples=150, stateful_step_count=15)


@settings(SEEDED, max_examples=200)
@given(GROUND_RULESETS, THRESHOLDS, st.data())
def test_the_straight_line_agrees_with_the_reference(rules, threshold, data):
    ruleset = credent.parse(reference.as_text(rules))
    known = [each for each in STATEMENTS[:8] if fits(ruleset, each)]
    facts = data.draw(st.dictionaries(st.sampled_from(known), CERTAINTIES))
    result = credent.consult(ruleset, facts, threshold=threshold)
    assert dict(result) == approx(reference.evaluate(rules, facts, threshold), abs=1e-9)


SPREADING = [
    "IF ?a is lit AND ?a touches ?b THEN ?b is lit {cf 0.9}",
    "IF ?a is lit AND ?a touches ?b THEN ?b is lit {cf 0.9}\n"
    "IF ?a is lit AND ?a douses ?b THEN ?b is lit {cf -1}",
    "IF ?a touches ?b THEN ?a reaches ?b\n"
    "IF ?a reaches ?b AND ?b reaches ?c THEN ?a reaches ?c {cf 0.5}",
]


def outcome(read):
    try:
        return read()
    except CredentError as error:
        assert "loop" in str(error)
        return "loop"


@pytest.mark.parametrize("text", SPREADING)
@pytest.mark.parametrize("seed", range(15))
def test_facts_with_cycles_give_what_a_fresh_run_gives_in_any_order(text, seed):
    rng, ruleset, facts = random.Random(seed), credent.parse(text), {}
    nodes = [f"n{i}" for i in range(5)]
    every = [f"{a} {v} {b}" for v in ("touches", "douses", "reaches") for a in nodes for b in nodes]
    known = [s for s in every + [f"{n} is lit" for n in nodes] * 4 if fits(ruleset, s)]
    engine = KnowledgeEngine(ruleset)
    engine.reset()
    for _ in range(40):
        if len(facts) > rng.randrange(3, 10):
            engine.forget(statement := rng.choice(list(facts)))
            del facts[statement]
        else:
            statement = rng.choice(known)
            facts[statement] = rng.choice([1, 0.8, 0.4, -0.6])
            engine.tell(statement, facts[statement])
        if rng.random() < 0.7:
            shuffled = dict(rng.sample(list(facts.items()), len(facts)))
            fresh = outcome(lambda: [*map(credent.consult(ruleset, shuffled).get, known)])  # noqa: B023
            revised = outcome(lambda: [*map(engine.certainty, known)])
            assert revised == (fresh if fresh == "loop" else approx(fresh, abs=1e-9))
