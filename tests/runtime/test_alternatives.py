"""An OR over beliefs, in an action rule or in a rule that recurs."""

from itertools import permutations

import pytest
from pytest import approx

from credent import AND, EXISTS, MATCH, OR, TEST, Belief, KnowledgeEngine, Rule, consult, parse


class Suspect(Belief):
    pass


class Seen(Belief):
    pass


class Heard(Belief):
    pass


def firings(conditions, *beliefs):
    fired = []

    class Inquiry(KnowledgeEngine):
        @Rule(*conditions)
        def note(self, who):
            fired.append(who)

    inquiry = Inquiry()
    inquiry.reset()
    inquiry.declare(*beliefs)
    inquiry.run()
    return fired


@pytest.mark.parametrize(
    ("premise", "facts"),
    [
        ("?x likes ?y AND (?x is rich OR ?y is rich)", ["Al is rich", "Al likes Bo"]),
        ("(?x is rich OR ?y is rich) AND ?x likes ?y", ["Bo is rich", "Al likes Bo"]),
        ("fever is ?t AND (?t > 38 OR it aches)", ["fever is 39"]),
        ("?x is rich AND (?x is kind OR UNKNOWN ?x is mean)", ["Al is rich"]),
        ("it rains AND (it rains OR it snows)", ["it rains"]),
        ("(it rains OR it snows) AND (it rains OR it hails)", ["it rains"]),
    ],
)
def test_an_action_fires_once_whichever_fact_made_its_or_hold(premise, facts):
    rules = parse(f"IF {premise} THEN ASSERT it fired")
    for order in permutations(facts):
        assert len(consult(rules, dict.fromkeys(order, 0.8)).actions) == 1


def test_a_quantifier_in_an_or_sees_the_variables_bound_before_it():
    conditions = Suspect(who=MATCH.who), OR(EXISTS(Seen(who=MATCH.who)), Heard())
    assert firings(conditions, Seen(who="Al"), Suspect(who="Al"), Suspect(who="Bo")) == ["Al"]


def test_a_test_in_an_or_sees_the_variables_bound_before_it():
    another = AND(Seen(by=MATCH.by), TEST(lambda who, by: who != by))
    conditions = Suspect(who=MATCH.who), OR(another, Heard(by=MATCH.by))
    assert firings(conditions, Seen(by="Al"), Suspect(who="Al"), Suspect(who="Bo")) == ["Bo"]


@pytest.mark.parametrize("pairs", [["Al Al"], ["Al Bo", "Bo Al"]])
@pytest.mark.parametrize(("cf", "threshold", "expected"), [(-1, 0, -0.8), (0.1, 0.2, 0.08)])
def test_a_branch_that_does_not_hold_closes_no_loop(pairs, cf, threshold, expected):
    rules = parse(f"IF ?x knows ?y OR ?y likes ?x THEN ?x likes ?y {{cf {cf}}}")
    facts = {pair.replace(" ", " knows "): 0.8 for pair in pairs}
    result = consult(rules, facts, threshold=threshold)
    assert dict(result) == approx({pair.replace(" ", " likes "): expected for pair in pairs})
