"""`credent.score` gives what `consult` gives, in the kind of frame that it was given."""

import json
import random
import subprocess
import sys

import narwhals
import numpy as np
import pandas
import polars
import pyarrow
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from random_rules import RULESETS, STATEMENTS
from random_tables import (
    CAUSES,
    KINDS,
    assert_scores,
    columns_of,
    consulted,
    random_cases,
    random_rules,
)

import credent
from credent import CredentError
from credent.batch.contradictions import ContradictionWarning

WET = credent.parse("IF it rains THEN the grass is wet {cf 0.5}")
CLASH = credent.parse("IF a THEN c\nIF b THEN c {cf -1}\nIF c THEN d\nIF UNKNOWN c THEN e")
THEFT = """
    IF ?who has a motive AND ?who had the chance THEN ?who is guilty {cf 0.6}
    IF ?who has an alibi THEN ?who is guilty {cf -0.8}
    IF the keys were left AND ?who is a suspect THEN ?who had the chance {cf 0.9}
"""

each_kind = pytest.mark.parametrize("frame", KINDS.values(), ids=KINDS)


def is_mentioned(rules, statement):
    return credent.consult(rules).get(statement) is not None


def scored(rules, columns, frame=pyarrow.table, **options):
    ruleset = credent.parse(rules) if isinstance(rules, str) else rules
    return columns_of(credent.score(ruleset, frame(columns), **options))


@each_kind
def test_each_row_is_what_consult_gives_for_random_rulesets(frame):
    contradicted = 0
    for seed in range(25):
        rng = random.Random(f"{seed} {type(frame({})).__module__}")
        rules, cases = credent.parse(random_rules(rng)), random_cases(rng, 30)
        threshold = rng.choice([None, None, 0, 0.2, 0.4])
        scores = scored(rules, cases, frame, threshold=threshold, contradictions=True)
        assert_scores(scores, consulted(rules, cases, threshold=threshold))
        assert scores["id"] == cases["id"]
        contradicted += sum(map(bool, scores["contradictions"]))
    assert contradicted > 10


def test_a_ruleset_that_goes_row_by_row_gives_the_same_answers():
    for seed in range(8):
        rng = random.Random(seed)
        text, cases = random_rules(rng), random_cases(rng, 20)
        scores = scored(f"{text}\nIF ?who sleeps THEN all is calm", cases, contradictions=True)
        assert_scores(scores, consulted(credent.parse(text), cases))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(RULESETS, st.randoms(use_true_random=False))
def test_rules_with_variables_have_a_column_for_all_that_consult_concludes(drawn, rng):
    rules = credent.parse(reference.as_text(drawn) + "IF ready THEN set")
    headings = ["ready", *(s for s in STATEMENTS if is_mentioned(rules, s) and rng.random() < 0.6)]
    cases = {heading: rng.choices([1.0, 0.7, -0.5, None], k=3) for heading in headings}
    scores = scored(rules, cases, contradictions=True)
    del scores["contradictions"]
    for row, result in enumerate(consulted(rules, cases)):
        assert set(result) <= set(scores)
        assert [cfs[row] for cfs in scores.values()] == approx(
            [result[s] for s in scores], abs=1e-9
        )


@each_kind
def test_top_ranks_as_a_result_does(frame):
    for seed in range(6):
        rng = random.Random(seed)
        rules, cases = credent.parse(random_rules(rng)), random_cases(rng, 20)
        scores = scored(rules, cases, frame, top=4, contradictions=True)
        assert not set(CAUSES) & set(scores)
        for row, result in enumerate(consulted(rules, cases)):
            expected = [*result.items(), *[(None, None)] * 4][:4]
            assert [scores[f"top {n}"][row] for n in (1, 2, 3, 4)] == [s for s, _ in expected]
            assert [scores[f"top {n} score"][row] for n in (1, 2, 3, 4)] == approx(
                [cf for _, cf in expected], abs=1e-9
            )


def test_rows_past_the_first_chunk_agree_with_the_exact_reference():
    rules = [
        reference.Rule("R1", ("and", "a", ("not", "b")), "c", 0.7),
        reference.Rule("R2", ("or", "a", "b"), "c", -0.4),
        reference.Rule("R3", ("or", "c", ("unknown", "a")), "d", 0.9),
    ]
    cases = np.random.default_rng(0).uniform(-1, 1, (20_000, 2)).round(1)
    scores = scored(reference.as_text(rules), dict(zip("ab", cases.T)), pandas.DataFrame)
    for row in (*range(0, 20_000, 211), 8191, 8192, 19_999):
        exact = reference.evaluate(rules, dict(zip("ab", cases[row].tolist())))
        assert [scores[s][row] for s in "cd"] == approx([exact.get(s, 0) for s in "cd"], abs=1e-9)


def test_thousands_of_contributions_to_one_conclusion_keep_their_digits():
    rules = "IF a THEN c {cf 0.5}\n" * 2000 + "IF b THEN c {cf -0.5}\n" * 2001
    both, only_for = scored(rules, {"a": [1, 1], "b": [1, None]})["c"]
    assert both == approx(-0.5, abs=1e-9)
    assert 1 - 1e-9 < only_for < 1


def test_near_certainty_contradicts_nothing():
    rules = "IF a THEN b {cf 0.9}\n" * 17 + "IF b THEN c\nIF a THEN c {cf -1}"
    scores = scored(rules, {"a": [1]}, contradictions=True)
    assert (scores["c"], scores["contradictions"]) == ([-1.0], [None])


def test_the_faintest_firing_is_still_evidence():
    rules = "IF a THEN b {cf 0.00000000001}\nIF UNKNOWN b THEN c"
    assert scored(rules, {"a": [1e-8, 0.0]})["c"] == [0.0, 1.0]


@each_kind
def test_a_contradiction_counts_as_zero_and_warns(frame):
    with pytest.warns(ContradictionWarning, match='1 case has(.|\n)*row 1: "c"') as caught:
        scores = scored(CLASH, {"a": [1.0, 1.0, None], "b": [0.5, 1.0, None]}, frame)
    assert scores == {"c": [1, 0, 0], "d": [1, 0, 0], "e": [0, 0, 1]}
    assert caught[0].filename == __file__


@each_kind
def test_the_frame_is_of_the_kind_given_even_without_rows(frame):
    table = frame({"id": [7], "it rains": [1.0]})
    for cases in (table, table[:0]):
        scores = credent.score(WET, cases)
        assert type(scores) is type(table)
        assert list(columns_of(scores)) == ["id", "the grass is wet"]
        assert len(scores) == len(cases) == len(credent.score(WET, cases, top=2))


def test_a_pandas_frame_keeps_its_index_and_types_and_is_left_alone():
    index = pandas.Index(["b", "a", "b"], name="case")
    table = pandas.DataFrame(
        {"it rains": [1, None, 0.5], 2024: pandas.Categorical(list("xyx"))}, index=index
    )
    before = table.copy()
    scores = credent.score(WET, table)
    expected = before[[2024]].assign(**{"the grass is wet": [0.5, 0, 0.25]})
    pandas.testing.assert_frame_equal(scores, expected, check_column_type=False)
    scores.iloc[0, 1] = 9.0
    pandas.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    "cells",
    [
        pandas.Series([True, -1.0, None, " Probably ", "0,5"], dtype=object),
        pandas.Series(["yes", "no", "", "60%", ".5"], dtype="category"),
        pandas.Series(["1", "-1", pandas.NA, "0.6", "0.5"], dtype="string"),
        pandas.Series([1, -1, None, 0.6, 0.5], dtype="Float64"),
        pandas.Series([1, -1, None, 0.6, 0.5], dtype="float64[pyarrow]"),
        pandas.Series([1, "−1", pandas.NA, 0.6, 0.5], dtype=object),
        polars.Series(["true", "false", "NA", "probably", "50 %"], dtype=polars.Categorical),
        polars.Series([1, -1, float("nan"), 0.6, 0.5], dtype=polars.Float64),
        polars.Series(["1", "-1", None, "0.6", "0.5"]).cast(polars.Decimal(4, 2)),
    ],
)
def test_a_cell_is_a_number_a_term_or_empty(cells):
    rules = "IF a THEN b\nIF NOT a THEN b {cf -1}\na {cf 0.1}"
    frame = pandas.DataFrame if isinstance(cells, pandas.Series) else polars.DataFrame
    assert scored(rules, {"a": cells}, frame)["b"] == approx([1, -1, 0.1, 0.6, 0.5])


@each_kind
def test_false_is_evidence_against_and_zero_is_none(frame):
    rules = "IF NOT a THEN b"
    assert scored(rules, {"a": [True, False, None]}, frame)["b"] == [0, 1, 0]
    assert scored(rules, {"a": [1, 0, -1]}, frame)["b"] == [0, 0, 1]
    assert scored(rules, {"a": [None, None]}, frame)["b"] == [0, 0]


def test_a_column_may_be_headed_by_a_code_or_by_a_denial():
    rules = "ALIAS 1 = it rains\nIF it rains AND NOT it is warm THEN stay in {cf 0.5}"
    scores = scored(rules, {1: [0.8, 0.8], "It is not warm": [0.6, -0.6]}, pandas.DataFrame)
    assert scores == {"stay in": approx([0.3, 0])}


@each_kind
def test_a_column_fills_the_variable_of_its_sentence(frame):
    rules = "IF the temperature is ?t AND ?t >= 38.5 THEN fever {cf 0.9}"
    assert scored(rules, {"Temperature": [39, 38.4, None]}, frame) == {"fever": approx([0.9, 0, 0])}
    assert scored(rules, {"temperature": ["38,5", "n/a"]}, frame) == {"fever": approx([0.9, 0])}


@each_kind
def test_a_column_may_hold_the_values_that_rules_spell_out(frame):
    rules = "IF age is middle aged THEN buys {cf 0.8}\nIF age is young THEN buys {cf -0.2}"
    scores = scored(rules, {"age": ["Ｙｏｕｎｇ", "Middle aged", None]}, frame)
    assert scores == {"buys": approx([-0.2, 0.8, 0])}


@pytest.mark.parametrize(
    "cell", ["dark red", "Dark  Red", "Green", "green.", "1e3", "+50", "007", "?x"]
)
def test_a_cell_is_read_as_consult_reads_its_sentence(cell):
    rules = credent.parse(
        "IF colour is dark red THEN ripe\nIF colour is green THEN raw\nIF colour is ?c THEN saw ?c"
    )
    result = credent.consult(rules, {"colour is " + cell.replace("?x", '"?x"'): 1})
    scores = scored(rules, {"colour": [cell]})
    assert {text: cfs[0] for text, cfs in scores.items() if cfs[0]} == dict(result) != {}


@each_kind
@pytest.mark.parametrize("cells", [["1e3", "+50", "2"], [1e300, 50.0, 1e-7]])
def test_a_comparison_takes_any_spelling_of_a_number(frame, cells):
    assert scored("IF heat is ?t AND ?t > 5 THEN hot", {"heat": cells}, frame) == {"hot": [1, 1, 0]}


@each_kind
@pytest.mark.parametrize("watched", ['"90210"', "90210"])
def test_a_text_postcode_is_the_one_that_the_rules_spell(frame, watched):
    rules = f"IF postcode is ?p AND ?p is watched THEN refer\n{watched} is watched"
    assert scored(rules, {"postcode": ["90210", "10001"]}, frame) == {"refer": [1, 0]}


@each_kind
def test_a_column_of_text_stays_text(frame):
    scores = scored("IF version is ?v THEN runs ?v", {"version": ["1.10", "1.1"]}, frame)
    assert scores == {'runs "1.1"': [0, 1], 'runs "1.10"': [1, 0]}


@each_kind
@pytest.mark.parametrize("width", [np.float32, np.float16])
def test_a_narrow_float_is_the_number_that_it_prints_as(frame, width):
    at_threshold = {"it rains": np.array([0.3, 0.5, np.nan], width)}
    assert scored(WET, at_threshold, frame, threshold=0.3) == {"the grass is wet": [0, 0.25, 0]}
    cells = np.random.default_rng(0).uniform(0.001, 1, 2000).astype(width)
    printed = [float(str(cell)) / 2 for cell in cells]
    assert scored(WET, {"it rains": cells}, frame)["the grass is wet"] == approx(printed, abs=1e-9)


CODES = "IF code is red THEN evacuate\nIF code is blue AND no pulse THEN resuscitate"
FEVER = "IF rash THEN fever is high\nIF fever is high THEN flu\nIF fever is low THEN cold"


@each_kind
def test_a_column_named_like_an_id_tells_the_values_that_the_rules_read(frame):
    assert scored(CODES, {"code": ["Red", "blue"]}, frame)["evacuate"] == [1, 0]
    scores = scored(CODES, {"code": ["A1", "A2"], "no pulse": [1, 1]}, frame)
    assert scores == {"code": ["A1", "A2"], "evacuate": [0, 0], "resuscitate": [0, 0]}


def test_a_column_tells_its_values_though_a_rule_concludes_one_of_them():
    scores = scored(FEVER, {"fever": ["high", "low", None], "rash": [0, 0, 0.5]})
    assert (scores["flu"], scores["cold"]) == ([1, 0, 0.5], [0, 1, 0])


@pytest.mark.parametrize(
    ("rules", "columns", "message"),
    [
        (CODES, {"code": ["red", "bleu"]}, 'row 1: .*\n  did you mean "code is blue"'),
        (CODES, {"code": ["rde", "Bleu"], "no pulse": [1, 1]}, 'row 0: .*"code is rde"'),
        (FEVER, {"fever": ["hihg"], "rash": [0]}, 'did you mean "fever is high"'),
        (
            CODES,
            {"code": ["A1", "blue"], "code is red": [1, 1]},
            "row 1: .*\n.*each value a column",
        ),
        (FEVER + "\nIF chill THEN fever is low", {"fever": ["low"]}, 'head it "fever is"'),
    ],
)
def test_a_value_that_the_rules_read_is_never_passed_over_in_silence(rules, columns, message):
    with pytest.raises(CredentError, match=message):
        scored(rules, columns)


def test_a_column_of_what_the_rules_conclude_and_read_is_told_or_passed_on_request():
    rules = "IF rash THEN fever is high\nIF fever is high THEN flu"
    assert scored(rules, {"fever is": ["high"]})["flu"] == [1]
    assert scored(rules, {"fever": ["high"], "rash": [0]}, ids="fever")["flu"] == [0]


def test_the_subject_of_sentences_and_a_known_outcome_are_ids():
    rules = "IF plant is wilted THEN diagnosis is thirst"
    table = {"plant": ["fern"], "diagnosis": ["thirst"], "plant is wilted": [0.5]}
    assert scored(rules, table) == {
        "plant": ["fern"],
        "diagnosis": ["thirst"],
        "diagnosis is thirst": [0.5],
    }


def test_a_known_outcome_of_yes_or_no_is_not_taken_for_certainties():
    scores = scored("IF a THEN buys_computer is yes", {"a": [1, 0], "buys_computer": ["yes", "no"]})
    assert scores == {"buys_computer": ["yes", "no"], "buys_computer is yes": [1, 0]}


def test_rules_with_variables_give_a_column_to_each_statement_that_they_could_conclude():
    table = {
        "Mike has a motive": [1, None],
        "Mike is a suspect": [1, 1],
        "the keys were left": [1, None],
        "John has an alibi": [None, None],
    }
    assert scored(THEFT, table) == {
        "Mike is guilty": approx([0.54, 0]),
        "John is guilty": [0, 0],
        "Mike had the chance": approx([0.9, 0]),
    }


def test_recursive_rules_get_all_their_columns():
    rules = """
        IF ?a begat ?b THEN ?a precedes ?b
        IF ?a begat ?b AND ?b precedes ?c THEN ?a precedes ?c {cf 0.5}
    """
    scores = scored(rules, {"a begat b": [1], "b begat c": [1], "c begat d": [1]})
    assert len(scores) == 6
    assert scores["a precedes d"] == [0.25]


def test_a_conclusion_may_repeat_a_cell():
    scores = scored("IF colour is ?c THEN buy ?c paint {cf 0.5}", {"colour": ["red", "sky blue"]})
    assert scores == {"buy red paint": [0.5, 0], 'buy "sky blue" paint': [0, 0.5]}


def test_actions_run_for_each_row():
    rules = "IF heat is ?h AND ?h > 30 THEN ASSERT fan runs {cf 0.5}; CALL note(?h)"
    calls = []
    scores = scored(rules, {"heat": [31, 20, 40]}, functions={"note": calls.append})
    assert (scores, calls) == ({"fan runs": [0.5, 0, 0.5]}, [31, 40])


@pytest.mark.parametrize(
    ("rules", "columns", "message"),
    [
        (WET, {"it rains": [0.5, 80.0]}, 'row 1: column "it rains": a certainty lies between'),
        (WET, {"it rains": [0.5, float("inf")]}, 'row 1: column "it rains"'),
        (WET, {"it rains": ["yes", "yes", "probly"]}, 'row 2: .*\n  did you mean "probably"'),
        (WET, {"it rains": [2**62 + 1]}, 'row 0: column "it rains"'),
        (WET, {"it rains": [[1], [2]]}, "row 0: .* is not a certainty"),
        (WET, {"it rainz": [1]}, 'column "it rainz": .*\n  did you mean "it rains"'),
        (WET, {"It_Rains": [1]}, 'did you mean "it rains"'),
        (WET, {"it rains": [1], "grass": ["maybe"]}, 'did you mean "the grass is wet"'),
        (WET, {"it rains": [1], "IT RAINS": [1]}, 'the same sentence as "it rains"'),
        (WET, {"id": [1]}, "no column is one that the rules read"),
        ("ALIAS G01 = a\nIF a THEN b", {"G01": [1], "G99": [1]}, 'column "G99"'),
        ("ALIAS G01 = a\nIF a THEN b", {"G01": [1], "X7": [0.5]}, 'column "X7"'),
        ("ALIAS 1 = a\nIF a THEN b", {"1": [1], "99": [1]}, 'column "99"'),
        ("IF a THEN fever is high", {"a": [1], "fever": [0.8]}, 'did you mean "fever is high"'),
        (THEFT, {"?who has an alibi": [1]}, "cannot hold this variable"),
        (THEFT, {"Mike has a alibi": [1]}, 'did you mean "Mike has an alibi"'),
        (THEFT, {"Bartholomew has a alibi": [1]}, 'did you mean "Bartholomew has an alibi"'),
        ("IF age is young THEN b", {"age": ["yung"]}, 'row 0: .*\n  did you mean "age is young"'),
        ("IF age is ?a AND ?a > 1 THEN b", {"age": ["2", "old"]}, "row 1: .*old"),
        ("IF pay is ?p AND ?p > 9 THEN b", {"pay": ["1,500"]}, "could be 1500 or 1.500"),
        ("IF pay is ?p AND ?p > 9 THEN b", {"pay is": [1], "pay": [2]}, "the same sentence"),
        ("IF heat is ?h AND ?h > 9 THEN b", {"heats": [1]}, 'did you mean "heat"'),
    ],
)
def test_bad_input_is_refused_with_its_place(rules, columns, message):
    with pytest.raises(CredentError, match=message):
        scored(rules, columns)


def test_a_column_that_looks_like_a_sentence_passes_through_on_request():
    table = {"it rained": ["x"], "it rains": [1]}
    expected = {"it rained": ["x"], "the grass is wet": [0.5]}
    assert scored(WET, table, ids="it rained") == scored(WET, table, strict=False) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"top": 0}, "top= takes"),
        ({"threshold": 1}, "a threshold is"),
        ({"ids": ["it rain"]}, 'no column "it rain"'),
        ({"ids": "the grass is wet"}, "a column of this name"),
        ({"frame": {"it rains": [1]}}, "not dict"),
        ({"frame": polars.LazyFrame({"it rains": [1]})}, "collect"),
        ({"frame": pandas.DataFrame([[1, 1]], columns=["a", "a"])}, '2 columns are headed "a"'),
        ({"rules": "wet.rules"}, "a ruleset is needed"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    frame = pyarrow.table({"it rains": [1], "the grass is wet": [1]})
    with pytest.raises(CredentError, match=message):
        credent.score(**{"rules": WET, "frame": frame, **arguments})


def test_the_trail_holds_each_rows_inputs_and_outcome(tmp_path):
    trail = tmp_path / "trail.jsonl"
    scored(WET, {"id": ["a", "b", "c"], "it rains": [0.8, 0.0, None]}, audit=trail)
    records = map(json.loads, trail.read_text().splitlines())
    cases = [record for record in records if record["event"] == "case.scored"]
    assert [(case["row"], case["context"]["id"]) for case in cases] == [*enumerate("abc")]
    assert [[fact["cf"] for fact in case["facts"]] for case in cases] == [[0.8], [0.0], []]
    assert [case["conclusions"] for case in cases] == [
        [{"statement": "the grass is wet", "cf": approx(0.4)}],
        [],
        [],
    ]


def test_a_missing_extra_gets_one_line_that_says_what_to_install():
    program = """
import sys; sys.modules["numpy"] = None
import credent
try: credent.score(None, None)
except credent.CredentError as error: print(error)
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert said.startswith(
        'credent.score needs the frames extra, for numpy: run pip install ".[frames]"'
    )
    assert said.count("\n") == 1


def test_a_frame_that_narwhals_wraps_comes_back_wrapped():
    frame = narwhals.from_native(pandas.DataFrame({"it rains": [0.8]}))
    scores = credent.score(credent.parse("IF it rains THEN wet {cf 0.5}"), frame)
    assert scores.to_native()["wet"].tolist() == [approx(0.4)]


@pytest.mark.parametrize(
    "rules",
    [
        'IF region is ?r AND ?r == "NA" THEN refer',
        "IF region is ?r AND ?r is watched THEN refer\nNA is watched",
        "IF region is NA THEN refer\nIF region is ?r THEN known",
    ],
)
def test_a_mark_for_no_value_is_a_value_where_the_rules_spell_it(rules):
    assert scored(rules, {"region": ["NA", "EU", None]})["refer"] == [1, 0, 0]


@pytest.mark.parametrize("columns", [{"Soil is Wet": [1]}, {"Soil": ["Wet"]}])
def test_a_value_is_read_in_the_letter_case_of_the_rule_that_spells_it(columns):
    rules = "IF soil is wet THEN rot\nIF soil is ?state THEN saw ?state"
    assert scored(rules, columns) == {"rot": [1], "saw wet": [1]}


@pytest.mark.parametrize("rule", ["IF ?x is old THEN a b", "IF it rings THEN ASSERT a b"])
def test_what_is_told_of_the_conclusion_of_a_rule_that_cannot_fire_is_not_lost(rule):
    rules = credent.parse(f"IF a b THEN c d {{cf 0.5}}\n{rule}")
    [row] = credent.score(rules, pandas.DataFrame({"a b": [0.8]})).to_dict("records")
    assert row in ({"c d": 0.4}, {"c d": 0.4, "a b": 0.8})
