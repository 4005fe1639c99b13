"""Records, and the inputs that are read from them."""

import copy
import dataclasses
import pickle
from collections import OrderedDict
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from types import SimpleNamespace
from typing import NamedTuple
from zoneinfo import ZoneInfo

import attrs
import numpy
import pandas
import pydantic
import pytest

import credent
from credent import CredentError
from credent.loading import parse_facts


class Peril(Enum):
    THEFT = "theft"


def read(declaration, value):
    rules = credent.parse(f"INPUT x: {declaration}\nLET y = x")
    return credent.consult(rules, data={"x": value}).outputs["y"]


def started(text):
    engine = credent.KnowledgeEngine(credent.parse(text))
    engine.reset()
    return engine


@pytest.mark.parametrize(
    ("declaration", "value", "expected"),
    [
        ("number", Decimal("19.99"), 19.99),
        ("number", "1000.10", 1000.1),
        ("number", numpy.float32(0.2), 0.2),
        ("number", numpy.int8(3), 3),
        ("number {from 0 to 120}", 120.0, 120),
        ("text", "007", "007"),
        ("text", "", ""),
        ("yes/no", numpy.True_, True),
        ("yes/no {default yes}", False, False),
        ("number {default 5}", 0, 0),
        ("date", "2026-01-31", date(2026, 1, 31)),
        ("date", pandas.Timestamp("2026-01-31"), date(2026, 1, 31)),
        ("date", numpy.datetime64("2026-01-31"), date(2026, 1, 31)),
        ("time", "2026-01-31 09:30:00.5", datetime(2026, 1, 31, 9, 30, 0, 500000)),
        ("time", numpy.datetime64("2026-01-31T09:30", "ns"), datetime(2026, 1, 31, 9, 30)),
        ("one of theft, fire", Peril.THEFT, "theft"),
        ("one of 1, 2", 2.0, 2),
        ("list of number", (1, None, "2.5"), [1, 2.5]),
        ("list of number", numpy.array([1, 2]), [1, 2]),
        ("list of one of a, b", ["b"], ["b"]),
        *(("number {optional}", each, None) for each in (None, numpy.nan, pandas.NA)),
        *(("number {default 0}", each, 0) for each in (None, Decimal("NaN"))),
        ("date {optional}", pandas.NaT, None),
    ],
)
def test_an_input_takes_each_form_of_its_type(declaration, value, expected):
    found = read(declaration, value)
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("declaration", "value", "message"),
    [
        *(("number {default 0}", each, "x must be a number") for each in (True, "", "abc", [1])),
        *(("number", each, "x must be a number") for each in (float("inf"), 10**5000, 1j)),
        *(("number", numpy.timedelta64(1, unit), "type timedelta64") for unit in ("D", "ns")),
        ("number {from 0}", -1, "x must be at least 0; got -1"),
        ("text", 7, "x must be text; got 7"),
        ("text", "a" * 1_000_001, "limit of 1,000,000 characters"),
        *(("yes/no", each, "must be yes or no") for each in (1, "no")),
        *(("date", each, "must be a date") for each in ("31/01/2026", "2026-02-30", 20260131)),
        ("date", datetime(2026, 1, 31, 9), "must be a date"),
        ("time", date(2026, 1, 31), "must be a time"),
        ("one of theft, fire", "Theft", 'one of theft, fire; got "Theft"\n.*"theft"'),
        *(("list", each, "must be a list") for each in ("abc", {"a": 1}, 5)),
        ("list of number", [1, "a"], r"x\[1\] must be a number"),
        ("list", range(1_000_001), "limit of 1,000,000"),
        ("number", None, "x is missing"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 40 else "",
)
def test_a_wrong_value_is_refused_and_gets_no_default(declaration, value, message):
    with pytest.raises(CredentError, match=message):
        read(declaration, value)


CLAIM = "INPUT claim.amount: number\nINPUT claim.items: list\nINPUT claim.items.price: number\n"


@pytest.mark.parametrize("kind", ["dataclass", "attrs", "pydantic", "tuple", "series", "dotted"])
def test_a_record_may_be_any_object_with_the_fields(kind):
    def record(**fields):
        names = dict.fromkeys(fields, object)
        if kind == "pydantic":
            return pydantic.create_model("Record", **dict.fromkeys(names, (object, ...)))(**fields)
        if kind == "tuple":
            return NamedTuple("Record", names.items())(**fields)
        if kind in ("series", "dotted"):
            return pandas.Series(fields, dtype=object)
        made = type("Record", (), {"__annotations__": names})
        return (dataclass if kind == "dataclass" else attrs.define)(made)(**fields)

    items = [record(price=2), record(price=3)]
    data = record(claim=record(amount=10, items=items))
    if kind == "dotted":
        data = {"claim.amount": 10, "claim": {"items": items}}
    rules = credent.parse(CLAIM + "LET rest = claim.amount - sum(claim.items.price)")
    assert credent.consult(rules, data=data).outputs == {"rest": 5}


def test_only_declared_fields_are_touched():
    class Claim:
        amount, items = 10, ()

        @property
        def secret(self):
            raise AssertionError

    circular = {"claim": Claim()}
    circular["again"] = circular
    assert credent.consult(credent.parse(CLAIM + "LET x = 1"), data=circular).outputs == {"x": 1}


def test_a_field_whose_own_code_fails_gets_no_default():
    class Claim:
        amount = property(lambda self: self.misspelt)

    with pytest.raises(AttributeError, match="misspelt"):
        credent.consult(credent.parse("INPUT amount: number {default 9}"), data=Claim())


@pytest.mark.parametrize(
    ("record", "key"),
    [({"creditScore": 1}, "creditScore"), ({"A": {}}, "A"), ({"a": {"l": [{"Net": 1}]}}, "Net")],
)
def test_a_key_in_another_spelling_gets_no_default(record, key):
    rules = credent.parse(
        "INPUT credit_score: number {default 5}\nINPUT a.l: list {optional}\n"
        "INPUT a.l.net: number {default 0}\nLET x = credit_score"
    )
    for kind in (dict, OrderedDict):
        with pytest.raises(CredentError, match=f'is spelled "{key}" in the record'):
            credent.consult(rules, data=kind(record))
    assert credent.consult(rules, data={"credit_scores": [], "_a": 1}).outputs == {"x": 5}


def test_all_the_faults_of_a_record_are_named_at_once():
    rules = credent.parse(CLAIM + "INPUT policy.limit: number\nINPUT day: date")
    with pytest.raises(CredentError) as refusal:
        credent.consult(rules, data={"claim": {"items": [{"price": "x"}, {}, 3]}, "policy": 5})
    assert str(refusal.value).split("\n  ")[1:] == [
        'claim.items[0].price must be a number; got "x"',
        "claim.items[1].price is missing",
        "claim.items[2] must be a record with fields; got a value of the type int",
        "policy must be a record with fields; got a value of the type int",
        "claim.amount is missing",
        "day is missing",
    ]


def test_undeclared_items_are_checked_when_they_are_used():
    rules = credent.parse("INPUT a: list\nINPUT b: list\nLET x = sum(a) + sum(i.price for i in b)")
    assert credent.consult(rules, data={"a": [1, "2"], "b": [{"price": 4}]}).outputs == {"x": 7}
    with pytest.raises(CredentError, match="two is not a number"):
        credent.consult(rules, data={"a": [1, "two"], "b": []})
    with pytest.raises(CredentError, match=r"b\[0\].price is missing"):
        credent.consult(rules, data={"a": [], "b": [{"prize": 4}]})


def test_a_change_to_summer_time_is_counted():
    rules = credent.parse("INPUT a: time\nINPUT b: time\nLET hours = (b - a) * 24")
    a, b = (datetime(2026, 3, 29, hour, tzinfo=ZoneInfo("Europe/Berlin")) for hour in (1, 4))
    assert credent.consult(rules, data={"a": a, "b": b}).outputs == {"hours": 2}


@pytest.mark.parametrize(
    "line",
    [
        "LET x = number(secret)",
        "LET y = secret + secret\nLET x = number(y)",
        "INPUT n: number {default 0}\nIF length(secret) / n > 1 THEN b",
    ],
)
def test_a_private_value_stands_in_no_error(line):
    rules = credent.parse(f"INPUT secret: text {{private}}\n{line}")
    for value in ("hunter2", 987654):
        with pytest.raises(CredentError) as refusal:
            credent.consult(rules, data={"secret": value})
        assert str(value) not in str(refusal.value)
        error = refusal.value
        while error := error.__cause__ or error.__context__:
            assert str(value) not in str(error)


def test_a_list_that_cannot_be_read_shows_none_of_its_private_fields():
    rules = credent.parse("INPUT people: list\nINPUT people.pin: text {private}")
    text = '[{"pin": "hunter2"}'
    for given in ({"data": {"people": text}}, {"facts": parse_facts(f"people = {text}", rules)}):
        with pytest.raises(CredentError, match="must be a list") as refusal:
            credent.consult(rules, **given)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "rule",
    [
        "IF ramp(pay, 0, 9) THEN b",
        "LET net = pay * 0.8\nIF ramp(net, 0, 9) THEN b",
        "IF a AND ?p = pay THEN b is ?p",
        "IF a is ?p AND ?p > pay THEN b",
        "IF count([a is ?p] if ?p > pay) > 1 THEN b",
    ],
)
def test_what_would_give_a_private_input_away_is_refused(rule):
    with pytest.raises(CredentError, match="private input"):
        credent.parse(f"INPUT pay: number {{private}}\n{rule}")


GRAM = "INPUT gram: one of neg, pos\nIF gram = neg THEN it is coli {cf 0.5}\nLET stain = gram\n"


def test_a_one_of_tells_its_sentences_and_concludes_none_of_them():
    result = credent.consult(credent.parse(GRAM), data={"gram": "neg"})
    assert (result["gram is neg"], result["gram is pos"]) == (1, -1)
    assert (dict(result), result.outputs) == ({"it is coli": 0.5}, {"stain": "neg"})


def test_an_unsure_value_is_told_as_a_sentence_and_counts_as_given():
    result = credent.consult(credent.parse(GRAM), {"gram is neg": 0.8})
    assert (result["it is coli"], result.outputs) == (0.4, {"stain": None})
    with pytest.raises(CredentError, match="gram is missing"):
        credent.consult(credent.parse(GRAM))


def test_an_engine_takes_inputs_a_few_at_a_time_and_refuses_a_record_whole():
    engine = started("INPUT a.x: number\nINPUT a.y: number {default 1}\nLET s = a.x + a.y")
    engine.set_inputs({"a": {"y": 5}})
    assert engine.outputs == {"s": None}
    engine.set_inputs({"a.x": 2})
    with pytest.raises(CredentError, match=r"a\.y must be a number"):
        engine.set_inputs({"a": {"x": 100, "y": "many"}})
    assert engine.outputs == {"s": 7}
    engine.set_inputs({"a": {"y": None}})
    assert engine.outputs == {"s": 3}
    engine.set_inputs({"a": None})
    assert engine.outputs == {"s": None}


def test_a_record_that_only_misspells_an_input_is_refused():
    with pytest.raises(CredentError, match='did you mean "amount"'):
        started("INPUT amount: number").set_inputs({"amuont": 1})


def test_neither_the_record_nor_an_output_is_shared_with_the_engine():
    engine, given = started("INPUT a: list of number\nLET b = a\nLET c = sum(a)"), [1]
    engine.set_inputs({"a": given})
    given.append(2)
    engine.outputs["b"].append(3)
    assert engine.outputs == {"b": [1], "c": 1}


def test_copies_and_pickles_keep_the_inputs():
    engine = started(GRAM)
    engine.set_inputs({"gram": "neg"})
    twin = copy.deepcopy(engine)
    engine.set_inputs({"gram": "pos"})
    result = pickle.loads(pickle.dumps(credent.consult(credent.parse(GRAM), data={"gram": "neg"})))
    assert twin.outputs == result.outputs == {"stain": "neg"}


def test_a_list_must_be_given_again_when_added_rules_read_more_of_it():
    engine = started("INPUT a: list\nLET n = count(a)")
    engine.set_inputs({"a": [{"price": 2}]})
    engine.add_rules("LET total = sum(a.price)")
    assert engine.outputs == {"n": None, "total": None}


def test_a_file_of_facts_may_give_inputs():
    rules = credent.parse(
        CLAIM + "INPUT who: text\nINPUT ok: yes/no\nLET s = claim.amount + sum(claim.items.price)\n"
        "IF ok AND it rains THEN LET w = who\nok = no"
    )
    text = 'claim.amount = 7000,5\nclaim.items = [{"price": 1}]\nwho = "007"\nok = Yes\nit rains'
    facts = parse_facts(text, rules)
    assert credent.consult(rules, facts).outputs == {"s": 7001.5, "w": "007"}
    assert credent.consult(rules, facts, data={"who": "Bo"}).outputs["w"] == "Bo"
    for line, message in [("ok = 7", "yes or no"), ("ok = no", "another value"), ("wh = a", "who")]:
        with pytest.raises(CredentError, match=f"(?s)<facts>:6: .*{message}"):
            credent.consult(rules, parse_facts(f"{text}\n{line}", rules))
    with pytest.raises(CredentError, match=r"(?s)<facts>:1: .*claim\.amount"):
        credent.consult(rules, parse_facts(text.replace("amount", "amont"), rules))


def test_an_object_whose_field_is_spelled_otherwise_does_not_get_the_default():
    rules = credent.parse("INPUT credit_score: number {default 700}\nLET score = credit_score")
    Applicant = dataclasses.make_dataclass("Applicant", ["creditScore", ("keys", int, 0)])
    for _ in range(12):
        with pytest.raises(credent.CredentError, match='spelled "creditScore"'):
            credent.consult(rules, data=Applicant(300))
    Applicant.credit_score = property(lambda self: self.creditScore)
    assert credent.consult(rules, data=Applicant(300)).outputs == {"score": 300}


@pytest.mark.parametrize(
    "value",
    [
        "if(x < 5, 1 / x, x) + m",
        "if(x < 5 and 1 / x > 0, 1, 2) + m",
        "(x < 5 and 1 / x > 0) = (m > 0)",
    ],
)
def test_a_failure_beside_a_missing_input_is_the_same_with_and_without_a_session(value):
    rules = credent.parse(f"INPUT x: number\nINPUT m: number {{optional}}\nLET o = {value}")

    def outcome(**how):
        try:
            return credent.consult(rules, data={"x": 0}, **how).outputs
        except credent.CredentError as error:
            return error.cause

    assert [outcome() for _ in range(12)] == [outcome(listener=SimpleNamespace(record=len))] * 12


def test_a_name_cannot_be_a_keyword_in_capitals():
    with pytest.raises(credent.CredentError, match="a word of the language"):
        credent.parse("INPUT UNKNOWN: number")
