"""LETs, their reasons, and rules that read them."""

import json
import random
from pathlib import Path

import pytest
import reference
from pytest import approx
from random_data import SIGNS, TIERS, as_record, random_data, random_inputs
from reference import Let

import credent
from credent import Belief, CredentError, Infer, KnowledgeEngine

RULESETS = Path(__file__).parents[2] / "rulesets"


def outputs(text, facts=None, **data):
    """From the straight line, if there is one, and from the network, which a listener needs."""
    rules, listener = credent.parse(text), type("Deaf", (), {"record": lambda *events: None})()
    found = [credent.consult(rules, facts, data=data, listener=each) for each in (None, listener)]
    assert found[0].outputs == found[1].outputs
    return found[0].outputs


def started(text, **options):
    engine = KnowledgeEngine(credent.parse(text), **options)
    engine.reset()
    return engine


def test_the_most_salient_rule_wins_then_the_first_and_the_default_comes_last():
    text = """
        INPUT n: number
        LET x = "default"
        IF n > 0 THEN LET x = "low" {salience -1}
        IF n > 1 THEN LET x = "first"
        IF n > 1 THEN LET x = "second"
        IF n > 2 {salience 1} THEN LET x = "salient"
    """
    assert [outputs(text, n=n)["x"] for n in range(4)] == ["default", "low", "first", "salient"]


def test_a_winning_rule_whose_value_is_missing_does_not_give_way():
    text = "INPUT n: number {optional}\nIF true THEN LET x = n\nLET x = 1\nIF n > 0 THEN LET y = 1"
    assert outputs(text) == {"x": None, "y": None}


@pytest.mark.parametrize(
    "rules",
    [
        "IF b = 0 THEN LET x = 0\nIF 1 / b > 2 THEN LET x = 1\nLET x = 1 / b",
        "IF b != 0 AND 1 / b > 2 THEN it is high\nLET x = 0",
        "IF 1 / b > 2 AND it rains THEN LET x = 1\nLET x = 0",
        "IF b != 0 AND ?r = 1 / b THEN ASSERT it is ?r\nLET x = 0",
    ],
)
def test_what_cannot_matter_is_not_worked_out(rules):
    assert outputs(f"INPUT b: number\n{rules}", b=0) == {"x": 0}


def test_a_failure_lasts_until_its_cause_goes():
    engine = started("INPUT b: number\nLET x = 1 / b\nIF 2 / b > 1 THEN it is high")
    engine.set_inputs({"b": 0})
    for _ in range(2):
        with pytest.raises(CredentError, match="division by zero"):
            engine.run()
    engine.set_inputs({"b": 1})
    assert (engine.outputs, engine.certainty("it is high")) == ({"x": 1}, 1)


def test_an_output_waits_for_each_required_input_under_it_and_no_other():
    engine = started(
        """
        INPUT amount: number
        INPUT other: number
        IF amount > 5 THEN it is large
        IF it is large THEN LET route = "review"
        LET route = "pay"
        IF route = "pay" THEN it is paid
        LET fee = 3
        """
    )
    assert (engine.outputs, engine.certainty("it is paid")) == ({"route": None, "fee": 3}, 0)
    engine.set_inputs({"amount": 1})
    assert (engine.outputs, engine.certainty("it is paid")) == ({"route": "pay", "fee": 3}, 1)


def test_missing_is_neither_true_nor_false_and_a_ramp_is_a_strength():
    rules = credent.parse(
        """
        INPUT n: number
        INPUT gap: number {optional}
        LET size = ramp(n, 0, 10)
        IF gap > 0 OR NOT gap > 0 THEN a
        IF UNKNOWN gap THEN b
        IF size AND it rains THEN c {cf 0.5}
        """
    )
    assert dict(credent.consult(rules, {"it rains": 0.9}, data={"n": 4})) == {"b": 1, "c": 0.2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LET a = 1\nLET b = c\nLET c = b + a", ":2: .* loop: b needs c, and c needs b"),
        ("LET a = 0\nIF x THEN LET a = 1\nIF a > 0 THEN x", ':2: .* a needs "x", and "x" needs a'),
        ("LET a = count([?x is big])\nIF ?x is ?n AND ?n > a THEN ?x is big", ":1: .* loop"),
        ("LET a = 1\nLET a = 2", ":2: a has a default already"),
        ('IF x THEN LET a = 1\nLET a = "one"', ":2: .* a text here, and a number at <rules>:1"),
        ("IF x THEN LET a = ?y", ":1: .* unbound"),
    ],
)
def test_values_that_cannot_be_settled_are_refused_when_they_load(text, message):
    with pytest.raises(CredentError, match=message):
        credent.parse(text)


def test_a_rule_with_variables_must_give_one_value():
    engine = started("IF ?who lives in ?town THEN LET town = ?town")
    engine.tell({"Ann lives in Rome": 1, "Bo lives in Rome": 0.5})
    assert engine.outputs == {"town": "Rome"}
    engine.tell("Cy lives in Oslo")
    with pytest.raises(CredentError, match='R1 gives town two values: "Oslo" and "Rome"'):
        engine.run()
    engine.forget("Cy lives in Oslo")
    assert engine.outputs == {"town": "Rome"}


def test_the_shipped_claim_is_investigated_for_its_reasons():
    rules = credent.load(RULESETS / "claims.rules")
    result = credent.consult(rules, data=json.loads((RULESETS / "claim.json").read_text()))
    # Half way up the ramp gives 0.25, and a new policy 0.7.
    assert result["the claim is suspicious"] == approx(1 - 0.75 * 0.3)
    assert result.outputs == {"recent": 1, "route": "investigate", "payout": 11750}
    assert result.reasons("route") == ["a new policy", "a large amount"]
    assert result.session_id is None


def test_reasons_are_those_on_the_side_of_the_certainty_the_strongest_first():
    rules = credent.parse(
        """
        IF a THEN x {cf 0.3, reason "first"}
        IF a THEN x {cf 0.6, reason "strong"}
        IF b THEN x {cf 0.6, reason "second", salience 9}
        IF c THEN x {cf -0.99, reason "against"}
        IF a THEN y {reason "unused"}
        IF x OR NOT y THEN LET v = 1 {reason "own"}
        LET v = 0 {reason "default"}
        IF v = 1 THEN LET w = 1 {reason "outer"}
        """
    )
    result = credent.consult(rules, {"a": 1, "b": 0.5})
    assert result.reasons("x") == ["strong", "first", "second"]
    assert result.reasons("w") == ["outer", "own", "strong", "first", "second"]
    result = credent.consult(rules, {"a": 1, "c": 1})
    assert (result.reasons("x"), result.reasons("v")) == (["against"], ["default"])
    with pytest.raises(KeyError):
        result.reasons("z")


def test_a_rule_in_python_has_a_reason_too():
    class Wet(KnowledgeEngine):
        rain = Infer("it rains", then="it is wet", reason="rain")

    engine = Wet()
    engine.reset()
    engine.declare(Belief("it", "rains"))
    assert engine.reasons("it is wet") == ["rain"]


def test_find_gives_the_bindings_the_most_certain_first():
    rules = credent.parse("IF ?who left ?what THEN ?who is guilty {cf 0.5}\nIF a THEN Cy is free")
    facts = {"Ann left prints": 0.4, "Bo left hair": 1, "Di is not guilty": 1, "a": 1}
    result = credent.consult(rules, facts)
    guilty = [({"who": "Bo"}, 0.5), ({"who": "Ann"}, 0.2), ({"who": "Di"}, -1)]
    assert result.find("?who IS guilty") == guilty
    assert result.find("?who is not guilty")[0] == ({"who": "Di"}, 1)
    assert result.find("?who is ?state")[0] == ({"who": "Cy", "state": "free"}, 1)
    assert result.find("?who left ?what", what="hair") == [({"who": "Bo"}, 1)]
    assert result.find("?x left ?x") == []
    with pytest.raises(KeyError, match="guilty"):
        result.find("?who is gilty")


def test_an_action_fires_when_its_test_comes_to_hold_and_gets_the_values():
    calls = []
    text = "INPUT limit: number\nIF ?i costs ?p AND ?p > limit THEN CALL note(?i, limit)"
    engine = started(text, functions={"note": lambda *given: calls.append(given)})
    engine.tell({"tea costs 5": 1, "oil costs 50": 1})
    for limit in (10, 20, 1, 60, 30):
        engine.set_inputs({"limit": limit})
        engine.run()
    assert calls == [("oil", 10), ("tea", 1), ("oil", 30)]


def test_a_programs_own_outputs_hide_the_engines():
    engine = started("LET x = 1")
    engine.outputs = []
    assert engine.outputs == []


def test_a_sentence_in_python_that_looks_like_a_test_of_an_input_is_refused():
    class Adults(KnowledgeEngine):
        adult = Infer("age >= 18", then="it is allowed")

    with pytest.raises(CredentError, match="tests no value"):
        Adults(credent.parse("INPUT age: number"))


def random_table(rng):
    """Rules for one LET, most of which only compare names with constants."""

    def test():
        number, sign = rng.choice([0, 0.3, 3, 65]), rng.choice(SIGNS)
        some = rng.sample(TIERS, 2)
        simple = [
            *(f"{name} {sign} {number}" for name in ("amount", "order.rate", "n1", "n1")),
            *(f"{number} {sign} amount", "n1 in (0.3, 3)", "order.rate not in (0, 3)", "member"),
            *(f'code {sign} "Ann"', 'code in ("007", "ann")', f"paid {sign} 2026-01-31", "true"),
            "amount > limit",
        ]
        choices = [("choice", "tier", "=", some[:1]), ("choice", "tier", "in", some), "it rains"]
        return rng.choice([*(("test", each) for each in simple), *choices * 2])

    def part():
        return rng.choice([test(), test(), test(), ("not", test()), ("or", test(), test())])

    rows = [Let(f"R{n}", ("and", part(), part(), part()), "row", str(n)) for n in range(30)]
    return [Let("", None, "n1", "order.rate + 0.1"), Let("", None, "row", "-1"), *rows]


@pytest.mark.parametrize("seed", range(12))
def test_among_many_rules_the_first_that_holds_is_found(seed):
    rng = random.Random(seed)
    inputs, lets = random_inputs(rng), random_table(rng)
    concluding = [reference.Rule("C", "it rains", "tier is tin", 1)] * (seed % 4 == 0)
    lines = [*map(str, inputs), reference.lets_as_text(lets), reference.as_text(concluding)]
    rules = credent.parse("\n".join(lines))
    engine = KnowledgeEngine(rules)
    for _ in range(60):
        data, facts = random_data(rng, inputs), {"it rains": rng.choice([0, 0.5, -1])}
        if rng.random() < 0.3:
            facts[f"tier is {rng.choice(TIERS)}"] = rng.choice([0.6, -0.6])
        meaning = reference.Meaning(concluding, facts, lets=lets, inputs=inputs, data=data)
        engine.reset()
        engine.set_inputs(data)
        engine.tell(facts)
        found = credent.consult(rules, facts, data=as_record(data)).outputs["row"]
        assert found == engine.outputs["row"] == meaning.outputs()["row"]
