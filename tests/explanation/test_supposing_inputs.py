"""What-if, influence and reach on rules about data, held to fresh consultations."""

import pytest
from explained import claims
from pytest import approx
from random_policies import random_policy

import credent
from credent import CredentError, KnowledgeEngine, what_if

SIZES = "INPUT n: number\nINPUT k: one of a, b\nIF n > 1 THEN big\nIF big THEN LET size = 2\n"


@pytest.mark.parametrize("data", [{"claim": {"amount": 900}}, {"claim.amount": 900}])
def test_another_input_changes_the_outputs_and_leaves_the_result_alone(data):
    result = claims()
    supposed = what_if(result, data=data)
    assert supposed.output_changes == (("route", "investigate", "review"), ("payout", 11750, 650))
    assert supposed.changes == (("the claim is suspicious", approx(0.775), approx(0.7)),)
    assert credent.explain(result, "payout").goal.value == 11750


def test_a_withdrawn_input_takes_its_default_and_a_required_one_is_refused():
    dearer = what_if(claims(), data={"policy.excess": 1000})
    assert dearer.outputs["payout"] == 11000
    assert what_if(dearer, data={"policy.excess": None}).outputs["payout"] == 11750
    with pytest.raises(CredentError, match=r"claim\.amount is missing"):
        what_if(dearer, data={"claim.amount": None})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"claim": {"amuont": 1}, "policy.limit": 5}, r'did you mean "claim\.amount"'),
        ({"colour": "red"}, 'no input is named "colour"'),
        ({"claim.amount": "much"}, "must be a number"),
        (None, "nothing to suppose"),
    ],
)
def test_data_that_would_change_nothing_is_refused(data, message):
    with pytest.raises(CredentError, match=message):
        what_if(claims(), data=data)


def test_an_engine_may_lack_inputs_and_keeps_its_own():
    engine = KnowledgeEngine(credent.parse(SIZES + "LET size = 1"))
    engine.reset()
    engine.set_inputs({"n": 0})
    assert what_if(engine, data={"n": 5}).outputs == {"size": 2}
    assert what_if(engine, data={"n": None}).outputs == {"size": None}
    assert engine.outputs == {"size": 1}


def test_a_choice_replaces_what_its_sentences_were_told():
    result = credent.consult(credent.parse(SIZES), {"k is a": 0.6}, data={"n": 1})
    assert what_if(result, data={"k": "b"})["k is a"] == -1


@pytest.mark.parametrize("seed", range(30))
def test_supposing_gives_what_a_fresh_consultation_does(seed):
    (text, record, facts), (_, other, _) = random_policy(seed), random_policy(seed + 1)
    rules, data = credent.parse(text), {name: other[name] for name in ("a", "b", "kind", "size")}
    supposed = what_if(credent.consult(rules, facts, data=record), {"p": 0.4}, data=data)
    fresh = credent.consult(rules, facts | {"p": 0.4}, data=record | data)
    assert (supposed.outputs, dict(supposed)) == (fresh.outputs, approx(dict(fresh)))


@pytest.mark.parametrize("seed", range(30))
def test_influence_finds_every_fact_that_moves_the_goal_through_values_and_aggregates(seed):
    text, record, facts = random_policy(seed)
    rules = credent.parse(text)
    result = credent.consult(rules, facts, data=record)
    after = {lever.statement: lever.after for lever in credent.influence(result, "s2")}
    for fact in facts:
        others = {each: cf for each, cf in facts.items() if each != fact}
        expected = credent.consult(rules, others, data=record)["s2"]
        assert after.get(fact, result["s2"]) == approx(expected)


def test_reach_goes_through_a_value_and_leaves_the_inputs_as_they_are():
    text = "INPUT k: one of a, b\nIF p {threshold 0.5} THEN LET x = 1\nIF x = 1 OR k = a THEN g"
    result = credent.consult(credent.parse(text), data={"k": "b"})
    assert [(e.statement, e.instead) for e in credent.reach(result, "g", 1)] == [("p", 0.51)]


def test_influence_passes_over_a_fact_without_which_the_rules_fail():
    text = "LET each = 6 / count([?w came])\nIF each > 1 AND p THEN g"
    result = credent.consult(credent.parse(text), {"Al came": 1, "p": 1})
    assert [lever.statement for lever in credent.influence(result, "g")] == ["p"]


def test_a_value_has_no_certainty_to_move():
    with pytest.raises(CredentError, match="route is a LET"):
        credent.influence(claims(), "route")
