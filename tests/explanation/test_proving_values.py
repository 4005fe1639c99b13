"""Proofs for rules about data. The figures are worked out by hand."""

import json
import re

import pytest
from explained import claims
from pytest import approx
from random_policies import random_policy

import credent
from credent import MATCH, Belief, CredentError, Fact, Infer, KnowledgeEngine

ATTACK = """
IF ?u is active AND ?n = count([?u failed at ?t]) AND ?n >= 2 THEN ?u is attacked
IF ?u is active AND sum(?a for [?u paid ?a] if ?a > 10) > 30 THEN ?u is a spender
IF ?item costs ?price AND ?tax = round(?price * 0.2, 2) THEN ?item is taxed ?tax
IF ?u is attacked THEN LET victim = ?u {reason "many failures"}
LET failures = count([?u failed at ?t])
"""
SEEN = {"Al is active": 1, "Bo is active": 1, "tea costs 19.99": 1}
SEEN |= {f"Al failed at {n}": 1 for n in range(1, 6)}
SEEN |= {"Al paid 5": 1, "Al paid 20": 0.5, "Al paid 15": 1, "Al paid 90": -1}


def lines(text, goal, facts=None, **data):
    result = credent.consult(credent.parse(text), facts, data=data or None)
    return str(credent.explain(result, goal)).splitlines()


@pytest.mark.parametrize(
    ("condition", "data", "row"),
    [
        ("n > 10", {"n": 15}, "+1.00  R1  n > 10 (n = 15) → 1.00 × 1"),
        ("n > 10", {"n": 5}, "did not fire: R1, n > 10 does not hold (n = 5)"),
        ("n > 10", {}, "did not fire: R1, n > 10 is unknown (n is missing)"),
        ("NOT n > 10", {"n": 5}, "+1.00  R1  NOT n > 10 (n = 5) → 1.00 × 1"),
        ("d > 1", {}, "+1.00  R1  d > 1 (d = 2 by default) → 1.00 × 1"),
        ("ramp(n, 0, 20)", {"n": 5}, "+0.25  R1  ramp(n, 0, 20) (0.25, n = 5) → 0.25 × 1"),
        (
            "ramp(n, 0, 20) {threshold 0.5}",
            {"n": 5},
            "did not fire: R1, ramp(n, 0, 20) (0.25, n = 5) is below the threshold 0.5",
        ),
        (
            "sum(xs) > 5",
            {"xs": [1, 2]},
            "did not fire: R1, sum(xs) > 5 does not hold (sum(xs) = 3, xs = [1, 2])",
        ),
        ("k = a", {"k": "a"}, '+1.00  R1  k is a (1.00, from the input k = "a") × 1'),
        ("k = b", {}, '+1.00  R1  k is b (1.00, from the input k = "b" by default) × 1'),
    ],
)
def test_a_condition_shows_the_values_that_it_read(condition, data, row):
    text = "INPUT n: number {optional}\nINPUT d: number {default 2}\n"
    text += "INPUT xs: list of number {optional}\nINPUT k: one of a, b {default b}\n"
    assert lines(f"{text}IF {condition} THEN g", "g", **data)[1] == f"└─ {row}"


def test_the_sentence_of_a_choice_comes_from_its_input_unless_it_was_told():
    text = "INPUT k: one of a, b\nIF k = a THEN g"
    assert lines(text, "k is b", k="a")[1] == "└─ -1.00  from the input k"
    assert lines(text, "k is b", {"k is b": 0.8})[1] == "└─ +0.80  told"


def test_a_value_is_explained_by_its_rule_the_earlier_ones_and_what_lies_beneath():
    proof = credent.explain(claims(), "payout")
    assert (proof.goal.value, proof.goal.premise) == (12000 - 250, None)
    assert [miss.rule for miss in proof.did_not_fire] == ["P1"]
    assert (proof.values["route"].rule, proof.values["route"].value) == ("D2", "investigate")
    assert proof.steps["the claim is suspicious"].cf == approx(0.7 + 0.25 * 0.3)
    assert '× 0.7  "a new policy"' in str(proof)


def test_without_a_goal_every_value_is_explained():
    data = json.loads(json.dumps(credent.explain(claims()).as_data()))
    assert data["outputs"] == {"recent": 1, "route": "investigate", "payout": 11750}
    [read, _] = data["values"][1]["did_not_fire"][0]["obstacles"][0]["condition"]["values"]
    assert (read["name"], read["value"]) == ("claim.happened", "2026-03-10")


def test_a_long_table_lists_the_rows_that_came_closest():
    rows = (f"T{n}: IF zone = {n // 4} AND band = {n % 4} THEN LET fee = {n}" for n in range(400))
    rules = credent.parse("INPUT zone: number\nINPUT band: number\n" + "\n".join(rows))
    result = credent.consult(rules, data={"zone": 70, "band": 3})
    proof = credent.explain(result, "fee")
    assert {"T280", "T281", "T282"} < {miss.rule for miss in proof.did_not_fire}
    assert str(proof).splitlines()[7:] == ["└─ did not fire: 278 more, which came no closer"]
    assert len(credent.explain(result, "fee", why_not=True).did_not_fire) == 283


def test_a_value_without_a_rule_that_holds_is_missing():
    assert lines("INPUT n: number\nIF n > 1 THEN LET x = 1", "x", n=0) == [
        "x is missing",
        "├─ none of its rules holds, and it has no default",
        "└─ did not fire: R1, n > 1 does not hold (n = 0)",
    ]


def test_an_engine_names_the_inputs_that_a_value_waits_for():
    text = "INPUT a: number\nINPUT b: number\nINPUT c: date\nINPUT d: date\nIF c < d THEN late\n"
    engine = KnowledgeEngine(credent.parse(text + "IF late THEN LET x = a\nLET x = 0"))
    engine.reset()
    engine.set_inputs({"c": "2026-01-01"})
    assert str(credent.explain(engine, "x")) == "x is missing\n└─ it waits for a, d"


def test_an_aggregate_shows_its_result_and_some_of_the_statements_that_it_counted():
    counted = ", ".join(f"Al failed at {n} (1.00, told)" for n in (1, 2, 3))
    assert f"(?u = Al, ?n = 5 from {counted} and more)" in lines(ATTACK, "Al is attacked", SEEN)[1]
    assert f"= 5 from {counted} and more" in lines(ATTACK, "failures", SEEN)[1]
    assert (
        "= 35 from Al paid 20 (0.50, told), Al paid 15 (1.00, told))"
        in (lines(ATTACK, "Al is a spender", SEEN)[1])
    )
    assert "R1, 0 >= 2 does not hold" in lines(ATTACK, "Bo is attacked", SEEN)[1]


def test_a_computed_variable_shows_its_value():
    assert "(?price = 19.99, ?tax = 4)" in lines(ATTACK, "tea is taxed 4", SEEN)[1]
    assert lines(ATTACK, "tea is taxed 5", SEEN)[1].endswith(
        "5 = round(?price * 0.2, 2) does not hold (?price = 19.99, round(?price * 0.2, 2) = 4)"
    )


def test_a_value_from_a_variable_shows_its_match():
    assert lines(ATTACK, "victim", SEEN)[1] == (
        '└─ R4  IF Al is attacked (1.00) THEN victim = ?u (?u = Al)  "many failures"'
    )


def test_an_aggregate_in_python_is_explained_like_one_in_text():
    class Payment(Fact):
        pass

    class Spent(Belief):
        pass

    class Shop(KnowledgeEngine):
        total = credent.SUM(Payment(amount=MATCH.a), of="a", into="t")
        spending = Infer(total, then=Spent(total=MATCH.t))

    engine = Shop()
    engine.reset()
    engine.declare(Payment(amount=2, at=1), Payment(amount=2, at=2))
    proof = str(credent.explain(engine, Spent(total=4)))
    assert "?t = 4 from Payment(amount=2, at=1) (present), Payment(amount=2, at=2)" in proof


def test_a_private_value_is_in_no_proof():
    text = """
    INPUT pay: number {private}
    INPUT kin: list
    INPUT kin.age: number {private}
    LET twice = pay * 2
    LET ages = kin.age
    IF twice > 100 AND max(kin.age) > 1 AND count(ages) > 0 THEN LET band = "high"
    """
    result = credent.consult(credent.parse(text), data={"pay": 4321, "kin": [{"age": 7654}]})
    proof = credent.explain(result, why_not=True)
    assert "twice > 100 (twice is private)" in str(proof)
    assert not re.search("4321|8642|7654", str(proof) + json.dumps(proof.as_data()) + repr(proof))


@pytest.mark.parametrize(
    ("goal", "message"), [("rout", 'did you mean "route"'), ("claim.amount", "is an input")]
)
def test_a_name_that_is_no_value_is_refused(goal, message):
    with pytest.raises(CredentError, match=message):
        credent.explain(claims(), goal)


@pytest.mark.parametrize("seed", range(25))
def test_no_proof_shows_a_hidden_rule_or_variable(seed):
    text, record, facts = random_policy(seed)
    result = credent.consult(credent.parse(text), facts, data=record)
    for goal in (None, "s2", "Ann is risky", "Bo scores 3"):
        proof = credent.explain(result, goal, why_not=True)
        assert not re.search("#|Hidden|None", str(proof) + json.dumps(proof.as_data()))
