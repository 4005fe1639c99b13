"""`credent.score` on rules about data: a column for each input, and one for each output."""

import json
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import dask.dataframe
import narwhals
import pandas
import polars
import pyarrow
import pytest
from click.testing import CliRunner
from pytest import approx
from random_tables import KINDS

import credent
from credent import CredentError
from credent.batch import certainties, outcomes
from credent.cli import main
from credent.errors import InvalidInput

CLAIMS = (Path(__file__).parents[2] / "rulesets" / "claims.rules").read_text("utf-8")

#: Each of these takes the ruleset off its one line.
EXTRAS = [
    "",
    "IF claim.peril is ?p AND the claim is suspicious THEN ask about ?p\nLET peril = claim.peril",
    "IF ?n = recent * 2 AND ?n > 0 THEN the claimant has ?n points",
    "LET doubts = count([?what is suspicious])\nLET due = claim.filed + 30",
    'IF route = "review" THEN ASSERT a person is needed',
]

each_kind = pytest.mark.parametrize("frame", KINDS.values(), ids=KINDS)


def rows_of(frame):
    return narwhals.from_native(frame).to_arrow().to_pylist()


def scored(rules, columns, frame=pyarrow.table, **options):
    return rows_of(credent.score(credent.parse(rules), frame(columns), **options))


def refusal(rules, columns, frame=pyarrow.table, **options):
    with pytest.raises(CredentError) as caught:
        scored(rules, columns, frame, **options)
    return str(caught.value)


def random_claim(rng):
    def day():
        return date(2026, 1, 1) + timedelta(rng.randrange(90))

    def perhaps(value):
        return rng.choice([value, value, None])

    prices = [rng.choice([10.5, 5000.0, 9999.99]) for _ in range(rng.randrange(3))]
    return {
        "claim": {
            "amount": rng.choice([sum(prices), 10000.0, round(rng.uniform(0, 30000), 2)]),
            "peril": rng.choice(["theft", "fire", "water damage"]),
            "happened": day(),
            "filed": day(),
            "items": perhaps([{"price": price} for price in prices]),
        },
        "policy": {"limit": 12000, "excess": perhaps(100), "started": day()},
        "claimant": {
            "email": perhaps(rng.choice(["A@Throwaway.test", "NA", ""])),
            "verified": perhaps(rng.random() < 0.5),
            "earlier": perhaps([{"filed": day()} for _ in range(rng.randrange(5))]),
        },
    }


def random_columns(rng, claims):
    """Each record is nested, JSON or dotted."""
    columns = {}
    for outer, record in claims[0].items():
        form, case = rng.randrange(3), rng.choice([str, str.upper, str.title])
        if form == 0:
            columns[case(outer)] = [{case(k): v for k, v in c[outer].items()} for c in claims]
        elif form == 1:
            columns[case(outer)] = [json.dumps(each[outer], default=str) for each in claims]
        else:
            columns |= {case(f"{outer}.{k}"): [c[outer][k] for c in claims] for k in record}
    return columns


@each_kind
@pytest.mark.parametrize("extra", EXTRAS, ids=range(len(EXTRAS)))
def test_each_row_is_what_consult_gives_for_random_records(frame, extra):
    rules, routes = credent.parse(f"{CLAIMS}\n{extra}"), set()
    for seed in range(6):
        rng = random.Random(f"{seed} {extra}")
        claims = [random_claim(rng) for _ in range(25)]
        told = [rng.choice([None, None, 0.5, -0.9]) for _ in claims]
        columns = random_columns(rng, claims) | {"the claim is suspicious": told}
        for row, claim, cf in zip(rows_of(credent.score(rules, frame(columns))), claims, told):
            result = credent.consult(rules, {"the claim is suspicious": cf or 0}, data=claim)
            assert {name: row.pop(name) for name in result.outputs} == result.outputs
            assert row == approx({text: result[text] for text in {*row, *result}})
            routes.add(result.outputs["route"])
    assert routes == {"pay", "review", "investigate", "decline"}


def test_a_ruleset_of_one_line_needs_no_session(monkeypatch):
    monkeypatch.setattr(outcomes, "Session", None)
    claims = [random_claim(random.Random(seed)) for seed in range(9)]
    assert len(credent.score(credent.parse(CLAIMS), pyarrow.Table.from_pylist(claims))) == 9


EVERY_TYPE = """
    INPUT n: number {optional}
    INPUT t: text {optional}
    INPUT d: date {optional}
    INPUT at: time {optional}
    INPUT xs: list of number {optional}
    LET twice = n * 2
    LET big = n > 1
    LET word = t + "!"
    LET next = d + 1
    LET later = at + hours(1)
    LET same = xs
"""
SPARSE = {
    "n": [None, 2],
    "t": [None, "007"],
    "d": [None, date(2026, 1, 31)],
    "at": [None, datetime(2026, 1, 31, 23, 30)],
    "xs": [None, [1.0, 2.5]],
}
FULL_ROW = {
    "twice": 4,
    "big": True,
    "word": "007!",
    "next": date(2026, 2, 1),
    "later": datetime(2026, 2, 1, 0, 30),
    "same": [1, 2.5],
}


@each_kind
def test_outputs_have_their_types_and_missing_is_missing(frame):
    assert scored(EVERY_TYPE, SPARSE, frame) == [dict.fromkeys(FULL_ROW), FULL_ROW]


def test_every_partition_has_the_types_that_the_lazy_frame_promised(tmp_path):
    with dask.config.set({"dataframe.convert-string": False}):
        cases = dask.dataframe.from_pandas(pandas.DataFrame(SPARSE), npartitions=2)
        lazy = credent.score(credent.parse(EVERY_TYPE), cases)
        assert all(part.compute().dtypes.equals(lazy.dtypes) for part in lazy.partitions)
        lazy.to_parquet(tmp_path, write_index=False)
    assert rows_of(polars.read_parquet(tmp_path))[1] == FULL_ROW


def test_a_value_that_comes_from_a_sentence_takes_the_type_of_all_its_rows():
    rules = "IF size is ?s THEN LET found = ?s"
    assert scored(rules, {"size is": [None, 2, 3]}) == [{"found": each} for each in (None, 2, 3)]
    lazy = dask.dataframe.from_dict({"size is": ["2", "large"]}, npartitions=2)
    assert credent.score(credent.parse(rules), lazy).compute()["found"].tolist() == ["2", "large"]


def test_times_with_a_zone_keep_their_moment_and_are_not_mixed_with_others():
    rules = "INPUT at: time\nLET same = at"
    [row] = scored(rules, {"at": ["2026-01-31T09:30+07:00"]})
    assert row["same"] == datetime(2026, 1, 31, 2, 30, tzinfo=timezone.utc)
    mixed = refusal(rules, {"at": ["2026-01-31T09:30Z", "2026-01-31T09:30"]})
    assert mixed.startswith("the frame, row 1: same would mix times with and without a zone")


@each_kind
def test_a_list_of_records_comes_out_as_it_was_declared(frame):
    rules = "INPUT xs: list\nINPUT xs.n: number\nINPUT xs.on: date {optional}\nLET ys = xs"
    rows = scored(rules, {"xs": ['[{"N": 1, "on": "2026-01-31", "other": 2}]', "[]"]}, frame)
    assert rows == [{"ys": [{"n": 1, "on": date(2026, 1, 31)}]}, {"ys": []}]


def test_a_number_is_what_it_prints_as():
    rules = "INPUT a: number\nINPUT b.c: list of number\nINPUT d: number\nLET x = a + sum(b.c) + d"
    narrow = pyarrow.struct([("c", pyarrow.list_(pyarrow.float32()))])
    columns = {
        "a": pyarrow.array([0.2], pyarrow.float32()),
        "b": pyarrow.array([{"c": [0.1]}], narrow),
        "d": [Decimal("19.99")],
    }
    assert scored(rules, columns) == [{"x": 20.29}]
    half = pandas.DataFrame({"a": [0.2]}, dtype="float16")
    assert scored("INPUT a: number\nLET x = a", half, pandas.DataFrame) == [{"x": 0.2}]


def test_a_number_that_its_column_would_change_is_refused():
    assert "more digits" in refusal("INPUT a: number\nLET b = a", {"a": [2**53 + 1]})


def test_a_heading_has_any_letter_case_and_a_space_for_an_underscore():
    rules = "INPUT loan.due_date: date\nLET day = day(loan.due_date)"
    assert scored(rules, {"id": [7], "Loan.Due Date": ["2026-01-31"]}) == [{"id": 7, "day": 31}]


def test_a_column_of_ids_may_have_the_name_of_a_record():
    rules = "INPUT claim.a: number\nINPUT claim.b: number {default 1}\nLET c = claim.a + claim.b"
    assert scored(rules, {"claim": ["C1"], "claim.a": [2]}) == [{"claim": "C1", "c": 3}]


def test_an_input_that_is_passed_through_is_still_read():
    rules = "INPUT a: number {default 1}\nLET b = a * 2"
    assert scored(rules, {"a": [5]}, ids="a") == [{"a": 5, "b": 10}]


def test_an_input_that_is_the_index_is_read():
    rules = credent.parse("INPUT a: number {default 1}\nLET b = a * 2")
    cases = pandas.DataFrame({"a": [5], "id": ["x"]}).set_index("a")
    lazy = credent.score(rules, dask.dataframe.from_pandas(cases, npartitions=1))
    for scores in (credent.score(rules, cases), lazy.compute()):
        assert scores.to_dict("index") == {5: {"id": "x", "b": 10}}


def test_an_input_with_a_default_or_a_line_in_the_rules_needs_no_column():
    assert scored("INPUT a: number {default 4}\nLET b = a", {"id": [1]}) == [{"id": 1, "b": 4}]
    assert scored("INPUT a: number\na = 4\nLET b = a", {"a": [None, 5]}) == [{"b": 4}, {"b": 5}]


def test_the_sentences_of_a_choice_may_stand_in_for_its_column():
    rules = "INPUT gram: one of neg, pos\nIF gram = neg THEN bad {cf 0.5}\nLET g = gram"
    assert scored(rules, {"gram is neg": [0.8, 1]}) == [
        {"g": None, "bad": 0.4},
        {"g": "neg", "bad": 0.5},
    ]
    assert "row 1: gram is missing" in refusal(rules, {"gram is neg": [0.8, None]})


def test_a_case_is_refused_with_its_row_and_all_its_faults():
    rules = "INPUT a: number {to 9}\nINPUT b: date\nINPUT c: text\nINPUT d: list\nLET e = a"
    columns = {"a": [1, 10], "b": ["2026-01-31", "soon"], "c": ["x", None], "d": ["[]", "[1,"]}
    with pytest.raises(InvalidInput) as caught:
        scored(rules, columns)
    assert str(caught.value).splitlines()[:5] == [
        "the frame, row 1: these inputs cannot be used:",
        "  a must be at most 9; got 10",
        '  b must be a date, such as 2026-01-31; got "soon"',
        "  d cannot be read: this is not JSON: Expecting value, at column 4",
        "  c is missing",
    ]


@pytest.mark.parametrize("slip", ["claim_amount", "claimAmount", "claim.amuont", "amount"])
@pytest.mark.parametrize("notes", ["", "{default 0}"])
def test_a_slip_in_a_heading_is_refused_and_gives_no_default(slip, notes):
    message = refusal(f"INPUT claim.amount: number {notes}\nLET a = claim.amount", {slip: [1]})
    assert 'did you mean "claim.amount"' in message and "row" not in message


def test_a_slip_in_a_nested_key_is_refused_unless_not_strict():
    rules, columns = "INPUT p.excess: number {default 9}\nLET a = p.excess", {"p": [{"exces": 1}]}
    assert 'did you mean "excess"?' in refusal(rules, columns)
    assert scored(rules, columns, strict=False) == [{"a": 9}]


def test_another_field_of_the_same_record_is_no_slip():
    rules = "INPUT claimant.email: text {optional}\nLET a = known(claimant.email)"
    assert scored(rules, {"claimant.name": ["Ann"]}) == [{"claimant.name": "Ann", "a": False}]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"r.a": [1], "R.A": [1]}, 'both "r.a" and "R.A" give r.a'),
        ({"r.a": [1], "r": [{"a": 2}]}, "r.a is given twice"),
        ({"r": ["C1"]}, "r must be a record"),
        ({"r": ["{'a': 1}"]}, "write a list or a record as JSON"),
        ({"r.a": [1], "xs.n": [1]}, "it is a field of the items of a list"),
        ({"r.a": [1], "b": [1]}, "the scores have a column of this name"),
    ],
)
def test_columns_that_leave_a_doubt_are_refused(columns, cause):
    rules = "INPUT r.a: number\nINPUT xs: list {optional}\nINPUT xs.n: number\nLET b = r.a"
    assert cause in refusal(rules, columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"pay": ["4,321"]},
        {"pay": ["4321 dollars"]},
        {"pay": [-4321]},
        {"pay": [4321]},
        {"pay": [1], "kin": ['[{"pin": "4321"']},
        {"pay": [1], "kin": ["4321"]},
        {"pay": [1], "kin": ['"4321"']},
        {"pay": [1], "kin": ['[{"pin": 4321}]']},
    ],
)
def test_a_private_value_stands_in_no_error(columns):
    rules = """
        INPUT pay: number {private, from 0}
        INPUT kin: list {optional}
        INPUT kin.pin: text {private}
        LET share = 1 / (pay - 4000 - 300 - 21)
    """
    assert "321" not in refusal(rules, columns)


def test_a_conclusion_with_a_computed_value_has_a_column_for_each_that_occurs():
    rules = "IF ?item costs ?p AND ?tax = round(?p * 0.2, 2) THEN ?item is taxed ?tax"
    rows = scored(rules, {"tea costs 19.99": [1, None], "jam costs 5": [None, 0.5]})
    assert rows == [
        {"jam is taxed 1": 0, "tea is taxed 4": 1},
        {"jam is taxed 1": 0.5, "tea is taxed 4": 0},
    ]


def test_rows_that_are_scored_to_find_the_columns_make_no_call():
    rules, calls = "INPUT a: number\nIF ?b = a + 1 THEN next is ?b\nIF a > 0 THEN CALL f(a)", []
    scored(rules, {"a": [1, 2]}, functions={"f": calls.append})
    assert calls == [1, 2]


def test_too_many_computed_conclusions_are_refused(monkeypatch):
    monkeypatch.setattr(certainties, "_MAX_COMPUTED", 2)
    rules = "INPUT a: number\nIF ?b = a + 1 THEN next is ?b"
    assert "too many different statements" in refusal(rules, {"a": [1, 2, 3]})


def test_a_column_of_values_reaches_an_aggregate_and_an_expression():
    assert scored("LET all = sum(?a for [paid is ?a])", {"paid": ["1.500.000"]}) == [{"all": 1.5e6}]
    rules = 'IF region is ?r AND ?r in ("NA", "EU") THEN near'
    assert scored(rules, {"region": ["NA", "AS"]}) == [{"near": 1}, {"near": 0}]


def test_outputs_stand_beside_ranks():
    rules = "INPUT a: number\nIF a > 1 THEN big\nLET b = a"
    assert scored(rules, {"a": [2]}, top=1) == [{"b": 2, "top 1": "big", "top 1 score": 1}]
    assert scored("INPUT a: number\nLET b = a", {"a": [2]}, top=1) == [{"b": 2}]


def test_an_output_cannot_take_the_column_of_a_conclusion():
    rules = "INPUT a: number\nIF a > 1 THEN [big]\nLET big = a"
    assert "would both be headed" in refusal(rules, {"a": [2]})


def audited(rules, columns, trail, **options):
    scored(rules, columns, audit=trail, **options)
    records = map(json.loads, Path(getattr(trail, "path", trail)).read_text("utf-8").splitlines())
    return [each for each in records if each["event"] == "case.scored"]


def replayed(path):
    return CliRunner().invoke(main, ["audit", "replay", str(path)], catch_exceptions=False)


@pytest.mark.parametrize("extra", EXTRAS, ids=range(len(EXTRAS)))
def test_scored_records_replay(tmp_path, extra):
    rng, path = random.Random(extra), str(tmp_path / "trail.jsonl")
    columns = random_columns(rng, [random_claim(rng) for _ in range(20)])
    assert len(audited(f"{CLAIMS}\n{extra}", columns, path)) == 20
    assert replayed(path).exit_code == 0


def test_the_trail_has_the_inputs_and_outputs_of_a_row_and_no_undeclared_field(tmp_path):
    rules = "INPUT a.n: number\nBIG: IF a.n > 1 THEN LET b = a.n * 2"
    columns = {"claim_id": [7], "ref": ["x"], "paid": [1], "a": [{"n": 2, "pin": 4}]}
    [row] = audited(rules, columns, str(tmp_path / "trail.jsonl"), ids=["ref", "a"])
    assert row["context"] == {"claim_id": 7, "ref": "x", "a": None}
    assert (row["inputs"], row["outputs"], row["decided_by"]) == (
        {"a.n": 2},
        {"b": 4},
        {"b": "BIG"},
    )


PRIVATE = """
    INPUT pay: number {private}
    INPUT who.name: text {private}
    LET third = pay / 3
    IF third * 3 = pay AND pay > 50000 THEN it is high {cf 0.5}
    IF it is high THEN LET band = "A"
"""


def test_private_inputs_stay_out_of_the_trail_which_still_replays(tmp_path):
    path = tmp_path / "trail.jsonl"
    columns = {"pay": [1000000, 1234.56], "who": [{"name": "Zebedee"}] * 2}
    rows = audited(PRIVATE, columns, str(path), ids=["pay", "who"])
    assert [row["outputs"]["band"] for row in rows] == ["A", None]
    assert not any(each in path.read_text("utf-8") for each in ("Zebedee", "1234.56", "411.52"))
    assert replayed(path).exit_code == 0


def test_masked_inputs_stay_out_of_the_trail(tmp_path):
    with credent.Trail(tmp_path / "trail.jsonl", mask="name") as trail:
        rules = 'INPUT name: text\nLET loud = name + "!"'
        assert "Zebedee" not in str(audited(rules, {"Name": ["Zebedee"]}, trail, ids="Name"))


def test_a_condition_that_fails_only_where_it_is_not_reached_stops_no_row():
    rules = credent.parse("INPUT x: number\nIF x != 0 AND 1 / x > 0.3 THEN small {cf 0.5}")
    assert credent.score(rules, pandas.DataFrame({"x": [0, 2, 4]}))["small"].tolist() == [0, 0.5, 0]
    with pytest.raises(credent.CredentError, match=r"row 1: .*division by zero"):
        credent.score(
            credent.parse(rules.text.replace("x != 0 AND", "")), pandas.DataFrame({"x": [1, 0]})
        )
