"""What if, influence and reach, against the exact reference and against fresh runs."""

import random

import pytest
import reference
from explained import RULESETS, random_case, random_case_with_actions, random_facts, shipped
from overlapping import overlapping_case
from pytest import approx

import credent
from credent import CredentError
from credent.model.rules import Told

GOAL = "Ann shows z"
NOTE = {"note": lambda who: None}


def without(facts, *statements):
    return {statement: cf for statement, cf in facts.items() if statement not in statements}


@pytest.mark.parametrize("seed", range(60))
def test_a_what_if_equals_a_fresh_run_on_the_changed_facts(seed):
    rules, facts, threshold = random_case(seed)
    changed, gone = (
        dict(list(random_facts(random.Random(-seed), rules).items())[:3]),
        list(facts)[-1:],
    )
    result = credent.consult(credent.parse(reference.as_text(rules)), facts, threshold=threshold)
    supposed = credent.what_if(result, changed | dict.fromkeys(gone))
    before = reference.evaluate(rules, facts, threshold)
    after = reference.evaluate(rules, without(facts | changed, *gone), threshold)
    assert dict(supposed) == approx(after, abs=1e-9)
    moves = {each: after.get(each, 0) - before.get(each, 0) for each in before | after}
    assert {each.statement: each.after - each.before for each in supposed.changes} == approx(
        {statement: move for statement, move in moves.items() if abs(move) > 1e-12}, abs=1e-9
    )
    assert dict(result) == approx(before, abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_with_action_rules_it_starts_from_the_facts_as_they_were_given(seed):
    text, facts = random_case_with_actions(seed)
    rules, calls = credent.parse(text), []
    result = credent.consult(rules, facts, functions={"note": calls.append})
    calls.clear()
    changed = {statement: -cf for statement, cf in list(facts.items())[::2]}
    fresh = credent.consult(rules, facts | changed, functions=NOTE)
    supposed = credent.what_if(result, changed)
    assert (dict(supposed), supposed.actions) == (approx(dict(fresh)), fresh.actions)
    for lever in credent.influence(result, GOAL):
        rest = credent.consult(rules, without(facts, lever.statement), functions=NOTE)
        assert (lever.before, lever.after) == approx((result[GOAL], rest[GOAL]))
    assert calls == []


def test_an_alibi_that_an_action_retracted_stands_again():
    supposed = credent.what_if(shipped("alibi"), {"Otto was out of town": "no"})
    belief = 0.63 + 0.45 * (1 - 0.63)
    assert supposed["Vera is guilty"] == approx((belief - 0.72) / (1 - 0.72))
    assert ("Vera is charged", 1, 0) in supposed.changes
    back = credent.what_if(supposed, {"Otto was out of town": 0.8})
    assert back["Vera is guilty"] == approx(belief)


def test_the_host_may_change_its_facts_after_the_consultation():
    facts = {"Vera has an alibi": 0.5}
    result = credent.consult(credent.load(RULESETS / "alibi.rules"), facts)
    facts.clear()
    assert credent.what_if(result, {})["Vera is guilty"] == approx(-0.4)


def test_an_engine_and_its_trail_stay_untouched(tmp_path):
    trail, rules = (
        tmp_path / "trail.jsonl",
        credent.parse("IF a THEN b {cf 0.5}\nIF b THEN CALL f()"),
    )
    with credent.KnowledgeEngine(rules, audit=trail, functions={"f": pytest.fail}) as engine:
        engine.reset()
        engine.tell("a", 0.8)
        written = trail.read_bytes()
        assert credent.what_if(engine, {"a": 0.2}).changes == (("b", 0.4, 0.1),)
        assert credent.influence(engine, "b")[0].after == 0
        assert credent.reach(engine, "b", 0.5)[0].instead == 1
        assert trail.read_bytes() == written
        assert engine.certainty("b") == 0.4


def test_a_fact_replaces_every_source_unless_it_names_one():
    rules = credent.parse("IF a THEN b\na {cf 0.5, source Ann}\na {cf 0.6, source Bo}")
    result = credent.consult(rules)
    assert credent.what_if(result, {"a": 0.1})["b"] == approx(0.1)
    assert credent.what_if(result, [Told("a", 0.1, "Bo")])["b"] == approx(0.55)
    assert [(e.source, e.after) for e in credent.influence(result, "b")] == [
        ("Bo", 0.5),
        ("Ann", 0.6),
    ]


@pytest.mark.parametrize("facts", [{"Mike has a alibi": 1}, {"Mike has an alibi": 2}, "Mike", 3])
def test_a_bad_supposition_is_refused(facts):
    with pytest.raises(CredentError):
        credent.what_if(shipped("car_theft"), facts)


@pytest.mark.parametrize("seed", range(30))
def test_influence_ranks_every_fact_that_moves_the_goal(seed):
    rules, facts, threshold = random_case(seed)
    result = credent.consult(credent.parse(reference.as_text(rules)), facts, threshold=threshold)
    levers = credent.influence(result, GOAL)
    after = {lever.statement: lever.after for lever in levers}
    for statement in facts:
        expected = reference.evaluate(rules, without(facts, statement), threshold).get(GOAL, 0)
        assert after.get(statement, result[GOAL]) == approx(expected, abs=1e-9)
    moves = [round(abs(lever.after - lever.before), 9) for lever in levers]
    assert moves == sorted(moves, reverse=True)


def test_influence_leaves_out_the_facts_about_others():
    levers = credent.influence(shipped("car_theft"), "John is guilty")
    assert levers[0].statement == "John left prints on the key"
    assert not any("Mike" in lever.statement for lever in levers)


@pytest.mark.parametrize("seed", range(12))
def test_reach_names_each_fact_that_can_take_the_goal_there_and_no_other(seed):
    rules, facts, threshold = random_case(seed)
    result = credent.consult(credent.parse(reference.as_text(rules)), facts, threshold=threshold)
    direction = 1 if result[GOAL] < 0.26 else -1

    def works(statement, cf):
        reached = reference.evaluate(rules, facts | {statement: cf}, threshold).get(GOAL, 0)
        return (reached - 0.26) * direction >= -1e-9

    levers = {lever.statement: lever.instead for lever in credent.reach(result, GOAL, 0.26)}
    assert all(works(*lever) for lever in levers.items())
    assert not any(works(each, cf) for each in facts.keys() - levers for cf in (-1, 1))


def test_reach_gives_the_smallest_change_to_a_hundredth():
    # (0.724 - 0.8 x) / (1 - 0.8 x) is 0.6 at x = 0.3875.
    nearest = credent.reach(shipped("car_theft"), "Mike is guilty", "probably")[0]
    assert nearest[:4] == ("Mike has an alibi", None, 0.85, 0.38)


def test_a_goal_that_is_a_fact_is_reached_by_telling_it():
    (lever,) = credent.reach(credent.consult(credent.parse("IF a THEN b")), "a", 0.5)
    assert (lever.statement, lever.instead) == ("a", 0.5)


def test_reach_names_facts_that_nobody_told():
    rules = credent.parse("IF ?w saw ?who AND ?w is sober THEN ?who is guilty {cf 0.8}")
    (lever,) = credent.reach(credent.consult(rules, {"Bo is sober": 1}), "Al is guilty", 0.6)
    assert lever[:4] == ("Bo saw Al", None, None, 0.75)


def test_reach_finds_a_change_that_works_only_between_two_tenths():
    rules = credent.parse("IF a THEN b {threshold 0.42}\nIF a THEN b {cf -0.9, threshold 0.47}")
    (lever,) = credent.reach(credent.consult(rules), "b", 0.4)
    assert (lever.instead, lever.after) == (0.43, 0.43)


@pytest.mark.parametrize("seed", range(20))
def test_changed_facts_give_what_a_fresh_run_does_where_sentences_overlap(seed):
    case = overlapping_case(seed)
    rules, goal = case.rules, case.goals[0]
    result = credent.consult(rules, case.facts)
    without = {lever.statement: lever.after for lever in credent.influence(result, goal)}
    for fact in case.facts:
        fresh = credent.consult(rules, {s: cf for s, cf in case.facts.items() if s != fact})[goal]
        assert without.get(fact, result[goal]) == approx(fresh)
        assert credent.what_if(result, {fact: None})[goal] == approx(fresh)
    for lever in credent.reach(result, goal, 0.3) if seed < 6 else ():
        fresh = credent.consult(rules, case.facts | {lever.statement: lever.instead})[goal]
        assert lever.after == approx(fresh)
