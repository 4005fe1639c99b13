"""Learning from tables, against the textbook and scikit-learn."""

import csv
import random
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import CategoricalNB
from trails import RULESETS

import credent
from credent import CredentError, learn, posterior
from credent.bayes import bayes_model
from credent.learning import counting
from credent.tabular import columns

BUYERS = RULESETS / "buys_computer.csv"
CUSTOMER = ("age is <=30", "income is medium", "student is yes", "credit_rating is fair")
YES, NO = "buys_computer is yes", "buys_computer is no"


@pytest.fixture(params=["plain", "with the extra"])
def either_way(request, monkeypatch):
    """Takes the path for large tables, on which the extra is used if it is there."""
    monkeypatch.setattr(columns, "ARROW_BYTES", 0)
    monkeypatch.setattr(counting, "ARRAY_CELLS", 0)
    if request.param == "plain":
        monkeypatch.setitem(sys.modules, "credent.learning.array_passes", None)
        monkeypatch.setitem(sys.modules, "credent.tabular.arrow.csv_blocks", None)


@pytest.fixture
def table(tmp_path):
    def save(content):
        with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
            file.write(content) if isinstance(content, str) else csv.writer(file).writerows(content)
        return tmp_path / "t.csv"

    return save


def given(learned, *sentences):
    return posterior(learned.rules, dict.fromkeys(sentences, True))


def dealt_in_turn(classes, folds=5):
    return np.argsort(np.argsort(classes, kind="stable")) % folds


def test_without_smoothing_the_buyer_gets_the_textbooks_figures():
    learned = learn(BUYERS, "buys_computer", smoothing=0)
    model = bayes_model(learned.rules)
    joint = np.prod([model.priors, *(model.read(s).likelihoods for s in CUSTOMER)], axis=0)
    assert dict(zip(model.hypotheses, joint)) == approx({YES: 0.028219, NO: 0.006857}, abs=5e-7)
    assert given(learned, *CUSTOMER)[YES] == approx(0.804505, abs=5e-7)
    assert learned.notes == ['Left out column A ("RID"): it holds row ids.']
    assert learned.text == (RULESETS / "buys_computer.rules").read_text()


def test_by_default_one_unseen_value_rules_no_class_out():
    no, yes = 5 / 14 * 1 / 8, 9 / 14 * 5 / 12
    assert given(learn(BUYERS, "buys_computer"), "age is 35")[NO] == approx(no / (no + yes))


@pytest.mark.parametrize("seed", range(8))
def test_random_tables_give_scikit_learns_probabilities_and_accuracy(seed, either_way, table):
    rng, spell = np.random.default_rng(seed), str if seed % 2 else "v{}".format
    sizes, smoothing = rng.integers(2, 8, size=rng.integers(1, 7)), [1, 0.3][seed // 4]
    y = rng.integers(0, rng.integers(2, 5), size=311)
    x = (
        rng.integers(0, sizes, size=(311, len(sizes))) + y[:, None] * rng.integers(2, size=(311, 1))
    ) % sizes
    headings = [f"c{n}" for n in range(len(sizes))]
    rows = [[*map(spell, row), label] for row, label in zip(x, y)]
    learned = learn(table([[*headings, "y"], *rows]), "y", smoothing=smoothing)
    peer = CategoricalNB(alpha=smoothing, min_categories=sizes)
    for row, expected in zip(rows[:40], peer.fit(x, y).predict_proba(x)):
        result = given(learned, *map("{} is {}".format, headings, row))
        assert [result[f"y is {label}"] for label in peer.classes_] == approx(expected, abs=1e-9)
    predicted = cross_val_predict(peer, x, y, cv=PredefinedSplit(dealt_in_turn(y)))
    assert learned.accuracy == {"bayes": approx(np.mean(predicted == y))}


def test_certainty_factors_come_from_mb_and_md():
    rules = learn(BUYERS, "buys_computer", method="cf", smoothing=0).rules
    result = credent.consult(rules, {"student is yes": 1})
    assert dict(result) == approx({YES: (6 / 7 - 9 / 14) / (5 / 14), NO: 1 / 7 / (5 / 14) - 1})
    assert result.measures == "textbook"


@pytest.mark.parametrize("smoothing", [0, 1])
def test_both_accuracies_are_what_the_written_rules_reach(smoothing, either_way):
    # Without smoothing there are certain rules, and so contradictions and impossible cases.
    rng = random.Random(3)
    rows = [{c: rng.choice("ppqqrrs") for c in "abc"} | {"y": rng.choice("tuv")} for _ in range(45)]
    frame = pd.DataFrame(rows)
    hits, folds = {"bayes": 0, "cf": 0}, dealt_in_turn(frame.y, 3)
    for fold in range(3):
        for method in hits:
            rules = learn(frame[folds != fold], "y", method=method, smoothing=smoothing).rules
            for row in frame[folds == fold].to_dict("records"):
                hits[method] += best(rules, [f"{c} is {row[c]}" for c in "abc"]) == row["y"]
    accuracy = learn(frame, "y", method="cf", smoothing=smoothing, folds=3).accuracy
    assert accuracy == approx({method: count / 45 for method, count in hits.items()})


def best(rules, sentences):
    try:
        weigh = posterior if rules.is_bayesian else credent.consult
        result = weigh(rules, dict.fromkeys(sentences, True))
    except CredentError as error:
        assert "impossible" in error.cause
        return None
    return max("tuv", key=lambda label: round(result[f"y is {label}"], 9))


@pytest.mark.parametrize("data", [load_iris, load_wine])
def test_both_methods_learn_real_measurements_and_take_raw_numbers(data):
    frame = data(as_frame=True).frame
    case = {f"{name} is {number}": True for name, number in frame.iloc[0, :-1].items()}
    assert next(iter(posterior(learn(frame, "target").rules, case))) == "target is 0"
    learned = learn(frame, "target", method="cf")
    assert next(iter(credent.consult(learned.rules, case))) == "target is 0"
    assert min(learned.accuracy.values()) > 0.9


def test_numbers_are_cut_at_round_edges_into_bins_of_equal_counts(table):
    rows = [[f"{n * 1.37 - 30:.2f}", "ab"[n % 2]] for n in range(100)]
    learned = learn(table([["x", "y"], *rows, ["NA", "a"]]), "y", bins=4)
    assert learned.notes == ["Read NA as unknown in x.", "Binned x: <=3, 3..38, 38..72, >72."]


@pytest.mark.parametrize("marks", [",.", ".,", " ,"])
def test_marks_between_thousands_change_no_bin(marks, table):
    spelled = (f"{n * 100.5:,.1f}".translate(str.maketrans(",.", marks)) for n in range(40))
    rows = [[text, "ab"[n % 2]] for n, text in enumerate(spelled)]
    assert learn(table([["x", "y"], *rows]), "y", bins=2).notes == ["Binned x: <=2000, >2000."]


@pytest.mark.parametrize("mark", ",.")
def test_a_million_shows_what_the_mark_in_a_thousand_is(mark, table):
    spelled = (f"{n * 50_000:,}".replace(",", mark) for n in range(1, 41))
    rows = [[text, "ab"[n % 2]] for n, text in enumerate(spelled)]
    notes = learn(table([["x", "y"], *rows]), "y", bins=2).notes
    assert notes == ["Binned x: <=1000000, >1000000."]


def test_points_that_may_stand_between_thousands_are_refused(table):
    with pytest.raises(CredentError, match=r'"1.250" could mark decimals or thousands'):
        learn(table("x;y\n950;a\n1.250;b\n12.000;a\n3.500;b\n"), "y")


def test_a_code_with_an_underscore_is_no_number(table):
    assert "x is 1_2 " in learn(table("x,y\n1_2,a\n2_1,b\n1_2,a\n2_1,a\n"), "y").text


def test_amounts_with_a_unit_and_a_class_called_na_each_get_a_word(table):
    rows = [[f"${n}.50", "pq"[n % 2], ["a", "NA"][n % 2]] for n in range(10)]
    assert learn(table([["x", "z", "y"], *rows]), "y").notes == [
        'Took "NA" for a value of y. If it means unknown, empty its cells.',
        'Left out column A ("x"): its numbers have a unit, as in "$0.50"; save them bare.',
    ]


def test_a_column_that_is_nearly_all_one_number_still_gets_two_bins(table):
    rows = [[min(n, 20) + 0.5, "ab"[n % 2]] for n in range(200)]
    assert learn(table([["x", "y"], *rows]), "y").notes == ["Binned x: <=20, >20."]


def test_a_few_recurring_numbers_each_keep_a_rule_and_another_finds_the_nearest(table):
    learned = learn(table("doors,y\n" + "2,a\n4.0,b\n4,a\n5,b\n" * 3), "y")
    assert given(learned, "doors is 3.5").steps[0].statement == "doors is 4"


def test_empty_cells_are_unknown_and_rows_without_a_class_are_left_out(either_way, table):
    learned = learn(table("x,y\np,a\n,a\n,a\np,b\nq,b\nr,\n,\n"), "y", smoothing=0)
    assert given(learned, "x is p")["y is a"] == approx(0.6 / (0.6 + 0.4 * 0.5))
    assert learned.notes == ["Left out 1 of the rows: their y is empty."]
    assert "x is r" not in learned.text


@pytest.mark.parametrize("method", ["bayes", "cf"])
def test_any_text_in_a_cell_stays_text(method, table):
    values = [
        "not sure",
        "sure",
        "a AND b",
        "?x",
        "#1 {cf 1}",
        "[1, 2]",
        'a "b',
        "St.",
        ".",
        "x\ny",
    ]
    rows = [[value, "not spam" if n else "IF"] for n, value in enumerate(values)]
    rules = learn(table([["NOT a; b", "y"], *rows * 2]), "y", method=method, smoothing=0).rules
    weigh = posterior if method == "bayes" else credent.consult
    for value, label in rows:
        typed = f'"{value}"' if value in ("?x", ".") else value
        assert weigh(rules, {f"NOT a; b is {typed}": True})[f"y is {label}"] == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeffBuyers\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: text.replace(",", " , ").replace("\n", "\n\n"),
        lambda text: text.replace(",fair", ', "fair"'),
        lambda text: text.replace("no\n", "no,\n") + ",,,,,\n",
        lambda text: text.replace("4,>40,medium", "4,>40,MEDIUM", 2).replace("MEDIUM", "medium", 1),
    ],
)
def test_a_file_as_people_save_it_teaches_the_same(change, either_way, table):
    text = BUYERS.read_text()
    assert learn(table(text), "buys_computer") == learn(table(change(text)), "BUYS_computer")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_teaches_what_its_file_does(kind, table):
    columns = {"n": [1, None, 2, 2], "b": [True, False, None, True], "y": ["a", "b", "a", "b"]}
    from_file = learn(table("n,b,y\n1,true,a\n,false,b\n2,,a\n2,true,b\n"), "y")
    assert learn(kind(columns), "y").text == from_file.text.replace('"t"', '"frame"')


def test_ids_are_left_out_and_measurements_kept_in_a_long_table(either_way, table):
    rows = [[f"u{n}", n + 7, n * 0.5, "ab"[n >= 15_000]] for n in range(25_000)]
    learned = learn(table([["user", "n", "x", "y"], *rows]), "y")
    assert [note.split(":")[0] for note in learned.notes] == [
        'Left out column A ("user")',
        'Left out column B ("n")',
        "Binned x",
    ]
    assert learned.accuracy["bayes"] > 0.99


def test_columns_can_be_ignored_or_taken_as_they_are():
    text = learn(BUYERS, "buys_computer", ignore=["age"], categories="rid").text
    assert "RID is 14" in text and "age is" not in text


NUMBERS = "x;y\n" + "".join(f"{n * 3};{'ab'[n % 2]}\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,label\np,a\n", {"target": "lable"}, 't.csv:1: there is no column "lable"\n.*"label"'),
        ("x,y\np,a\nq,a\n", {}, "has only one value"),
        ("x,y\n", {}, "has no values"),
        ("", {}, "it is empty"),
        ("id,y\n1,a\n2,b\n", {}, "no column to learn from"),
        ("x,X,y\np,p,a\np,q,b\n", {}, "two columns are headed"),
        ("x,y\np,a\nq,b,c\nq,a\n", {}, "t.csv:3: this row has 3 cells"),
        ('x,y\np,a\nq,"b\nq,a\n', {}, "t.csv:3: a quote opens here and never closes"),
        (NUMBERS, {"target": "x"}, "has 30 values in 30 rows"),
        (NUMBERS + "12 kg;a\n", {}, r't.csv:32: column A \("x"\): "12 kg" is not a number'),
        (NUMBERS + "1,200;a\n", {}, "t.csv:32: .* could mark decimals or thousands"),
        (NUMBERS, {"smoothing": -1}, "smoothing is a number from 0"),
        (NUMBERS, {"bins": 1}, "bins is a whole number from 2"),
        (NUMBERS, {"method": "tree"}, '"bayes" or "cf"'),
    ],
)
def test_a_table_that_cannot_teach_is_refused(text, options, message, either_way, table):
    with pytest.raises(CredentError, match=message):
        learn(table(text), **{"target": "y", **options})


def test_what_is_no_table_is_refused():
    with pytest.raises(CredentError, match="cannot learn from this list"):
        learn([1, 2], "y")


def test_a_word_in_full_width_letters_is_the_same_value(table):
    wide = learn(table("x,y\nｒｅｄ,a\nred,ａ\nblue,b\nＢｌｕｅ,b\n"), "ｙ", folds=2)
    plain = learn(table("x,y\nred,a\nred,a\nblue,b\nblue,b\n"), "y", folds=2)
    assert wide.text == plain.text
    scores = credent.score(wide.rules, pd.DataFrame({"x": ["ｒｅｄ"]}))
    assert scores["y is a"][0] == approx(3 / 4)


def test_a_float32_is_learned_as_it_prints():
    frame = pd.DataFrame({"x": [0.1, 0.2] * 4, "y": list("ab") * 4})
    assert learn(frame.astype({"x": "float32"}), "y").text == learn(frame, "y").text
