"""Numbers, dates and words in a variable's place."""

from datetime import date
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy
import pytest
from pytest import approx

import credent
from credent import MATCH, Belief, CredentError, Fact, Infer, KnowledgeEngine, Rule
from credent.review import show


def engine(text, kind=KnowledgeEngine):
    made = kind(credent.parse(text))
    made.reset()
    return made


class Invoice(Belief): ...


class Books(KnowledgeEngine):
    booked = Infer(Invoice(total=MATCH.a), then="amount is ?a")


@pytest.mark.parametrize("kind", [Decimal, Fraction, numpy.float32, numpy.float64, str])
@pytest.mark.parametrize("outcome", ["hit", "ASSERT hit"])
@pytest.mark.parametrize(
    ("test", "amount", "right"),
    [
        (">= 1000.10", "1000.10", 1),
        ("> 19.99", "19.99", 0),
        ("= 19.99", "19.99", 1),
        ("!= 19.99", "19.99", 0),
        ("> 0.3", "0.30", 0),
        ("= 0.1 + 0.2", "0.3", 1),
        ("* 0.9 >= 855.45", "950.50", 1),
        ("!= 200", "200", 0),
        ("!= 200", "201", 1),
    ],
)
def test_a_number_equals_the_literal_with_the_same_digits(kind, outcome, test, amount, right):
    told, booked = (engine(f"IF amount is ?a AND ?a {test} THEN {outcome}", Books) for _ in "12")
    told.tell("amount is ?a", a=kind(amount))
    booked.declare(Invoice(total=kind(amount)))
    for each in told, booked:
        each.run()
        assert each.certainty("hit") == right


def test_a_decimal_is_the_token_with_the_same_digits():
    e = engine("IF price is 19.99 THEN cheap\nIF price is ?p AND paid ?p THEN settled")
    e.tell("price is ?p", p=Decimal("19.990"))
    e.tell("paid 19.99")
    assert (e.certainty("cheap"), e.certainty("settled")) == (1, 1)


def test_a_decimal_in_a_field_joins_with_one_in_a_sentence():
    class Ledger(Books):
        settled = Infer(Invoice(total=MATCH.a), "paid ?a", then="it is settled")

        @Rule(Fact(due=MATCH.a), "paid ?a")
        def thank(self, a):
            self.tell("thanks for ?a", a=a)

    e = engine("IF amount is 19.99 THEN cheap\nIF thanks for ?a THEN thanked", Ledger)
    e.declare(Invoice(total=Decimal("19.99")), Fact(due=Decimal("19.99")))
    e.tell("paid ?a", a=Decimal("19.99"))
    e.run()
    assert [e.certainty(each) for each in ("it is settled", "cheap", "thanked")] == [1, 1, 1]


def test_decimals_too_long_for_a_float_stay_apart_and_still_calculate():
    e = engine("IF got ?x AND ?x * 0.5 > 6 THEN kept ?x")
    one, other = Decimal("12345678901234567.88"), Decimal("12345678901234567.89")
    e.tell("got ?x", 0.5, x=one)
    e.tell("got ?x", 0.25, x=other)
    assert [e.certainty("kept ?x", x=each) for each in (one, other)] == [0.5, 0.25]


@pytest.mark.parametrize("number", ["1e3", "1E3", "+50", '"50"'])
def test_a_comparison_reads_a_word_that_spells_a_number(number):
    rules = credent.parse("IF heat is ?t AND ?t > 5 THEN it is hot")
    assert credent.consult(rules, {f"heat is {number}": 1})["it is hot"] == 1


def test_a_code_is_no_number_and_a_phone_number_keeps_its_plus():
    rules = credent.parse("IF agent is ?n AND ?n != 7 THEN call ?n")
    result = credent.consult(rules, {"agent is 007": 1, "agent is +6281": 1})
    assert list(result) == ["call +6281", "call 007"]


def test_the_fields_of_a_class_compare_as_in_python():
    class Pairs(KnowledgeEngine):
        @Rule(Fact(a=MATCH.x), Fact(b=~MATCH.x))
        def differ(self):
            self.declare(Fact("differ"))

    pairs = Pairs()
    pairs.reset()
    pairs.declare(Fact(a="200"), Fact(b=200))
    pairs.run()
    assert Fact("differ") in [fact.copy() for fact in pairs.facts.values()]


def test_a_float32_certainty_at_the_threshold_does_not_exceed_it():
    rules = credent.parse("IF a THEN b")
    assert credent.consult(rules, {"a": numpy.float32(0.2)}, threshold=0.2)["b"] == 0


VALUES = [Decimal("6000.10"), date(2026, 1, 1), True, None, numpy.int64(3), UUID(int=7), (1, "a")]


@pytest.mark.parametrize("value", VALUES, ids=repr)
@pytest.mark.parametrize("conclusion", ["kept ?x", "?x is kept", "?x is ?x"])
def test_a_result_answers_for_its_own_keys(value, conclusion):
    rules = credent.parse(f"IF got ?x THEN {conclusion} {{cf 0.5}}")
    result = credent.consult(rules, {Belief("got", value): 1})
    [key] = result
    assert key in result
    assert dict(result) == {key: 0.5}
    assert [each.rule for each in credent.explain(result, key).contributions] == ["R1"]
    assert credent.what_if(result, {Belief("got", value): 0.5})[key] == 0.25


def test_show_finds_a_decimal_amount(tmp_path):
    rules, log = credent.parse("IF amount is ?a THEN seen"), tmp_path / "t.jsonl"
    credent.consult(rules, {Belief("amount", "is", Decimal("1387.29")): 1}, audit=log)
    assert "told amount is 1387.29" in str([*map(str, show(log, statement="amount is 1387.29"))])


SOIL = "IF soil is wet THEN root rot {cf 0.8}\nIF soil is ?state THEN soil was checked"


@pytest.mark.parametrize(
    "tell",
    [
        lambda e: e.tell("Soil is Wet"),
        lambda e: e.tell({"SOIL IS WET": 1}),
        lambda e: e.tell("soil is not Wet", -1),
        lambda e: e.tell("soil is ?state", state="Wet"),
        lambda e: e.declare(Belief("Soil", "is", "Wet")),
        lambda e: e.add_rules("Soil is Wet"),
    ],
)
def test_a_sentences_own_words_match_in_any_case_beside_a_sentence_with_a_variable(tell):
    tell(e := engine(SOIL))
    assert [e.certainty(each) for each in ("root rot", "soil was checked", "soil is WET")] == [
        0.8,
        1,
        1,
    ]
    e.forget("soil is wet")
    assert e.certainty("root rot") == 0


AWAY = """
IF ?who is away AND ?who owns ?thing THEN ?who is missed
IF Mike is missed THEN raise the alarm
IF ?land is a country THEN ?land is on the map
"""


def test_a_name_that_a_rule_spells_out_still_joins_in_another_case():
    result = credent.consult(credent.parse(AWAY), {"mike is away": 1, "MIKE owns it": 0.5})
    assert dict(result) == {"Mike is missed": 0.5, "raise the alarm": 0.5}
    assert result["mike is missed"] == 0.5


def test_other_data_stays_as_it_is_typed():
    facts = {"MIKE is a country": 1, "ann is away": 1, "Ann owns it": 1}
    assert dict(credent.consult(credent.parse(AWAY), facts)) == {"MIKE is on the map": 1}


def test_quotes_keep_a_name_apart_from_the_one_that_a_rule_spells_out():
    facts = {'"mike" is away': 0.5, '"mike" owns it': 1, "Mike is away": 1, "Mike owns it": 1}
    result = credent.consult(credent.parse(AWAY), facts)
    assert dict(result) == {"Mike is missed": 1, "raise the alarm": 1, "mike is missed": 0.5}


def test_an_added_rule_meets_a_fact_that_was_told_in_another_case():
    e = engine("IF soil is ?state THEN soil was checked")
    e.tell("soil is Wet")
    e.add_rules("IF soil is wet THEN root rot {cf 0.8}")
    assert e.certainty("root rot") == approx(0.8)


@pytest.mark.parametrize("last", range(3))
def test_an_added_rule_may_not_spell_out_a_value_in_a_second_case(last):
    rules = ["IF soil is wet THEN rot", "IF soil is Wet THEN stay in", "IF soil is ?s THEN seen"]
    refused, e = rules.pop(last), engine("IF a THEN b")
    for rule in rules:
        e.add_rules(rule)
    with pytest.raises(CredentError, match="differs only in letter case"):
        e.add_rules(refused)
    e.tell("a")
    assert e.certainty("b") == 1


def test_two_files_may_not_spell_out_one_value_in_two_cases(tmp_path):
    (tmp_path / "a.rules").write_text(SOIL)
    (tmp_path / "b.rules").write_text("IF soil is Wet THEN stay in")
    with pytest.raises(CredentError, match="differs only in letter case"):
        credent.load(tmp_path / "a.rules", tmp_path / "b.rules")


@pytest.mark.parametrize(
    ("known", "typed"),
    [
        ("smoker is yes", "smoker is no"),
        ("the risk is high", "the risk is low"),
        ("the scan is normal", "the scan is abnormal"),
        ("it does rain here", "it does not rain here"),
    ],
)
def test_the_opposite_of_a_sentence_is_not_offered_as_what_was_meant(known, typed):
    with pytest.raises(CredentError) as refusal:
        credent.consult(credent.parse(f"IF {known} THEN act"), {typed: 1})
    assert refusal.value.hint.startswith(f'the nearest is "{known}"')
