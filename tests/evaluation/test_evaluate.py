"""`credent.evaluate`, against figures worked out by hand and those of scikit-learn."""

import json

import dask.dataframe
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from planted import Planted
from sklearn import metrics

import credent
from credent.batch import scoring

GARDEN = credent.parse("""
R1: IF soil is wet THEN roots are wet {cf 1}
R2: IF roots are wet THEN the plant has root rot {cf 0.8}
R3: IF NOT soil is wet THEN the plant has thirst {cf 0.9}
R4: IF leaves are yellow THEN the plant has thirst {cf 0.5}
R5: IF stem is firm THEN the plant has root rot {cf -0.9}
""")
POTS = pd.DataFrame(
    [
        (1, None, None, "root rot"),  # root rot 0.8
        (0.5, 1, None, "root rot"),  # root rot 0.4, thirst 0.5
        (-1, None, None, "thirst"),  # thirst 0.9
        (1, None, None, "thirst"),  # root rot 0.8
        (None, None, 1, "thirst"),  # root rot -0.9
        (1, 1, 1, None),
    ],
    columns=["soil is wet", "leaves are yellow", "stem is firm", "truth"],
)
ROT = POTS.assign(truth=["yes", "Y", "no", "0", "False", ""])


@pytest.mark.parametrize("goal", ["the plant has ?what", "The Plant has ?x"])
def test_the_figures_of_a_goal_with_a_variable(goal):
    found = credent.evaluate(GARDEN, POTS, label="truth", goal=goal)
    assert (found.cases, found.unlabelled, found.accuracy) == (5, 1, 0.4)
    assert (found.baseline, found.commonest) == (0.6, "thirst")
    assert found.confusion == {
        "root rot": {"root rot": 1, "thirst": 1},
        "thirst": {"(nothing)": 1, "root rot": 1, "thirst": 1},
    }
    assert found.precision == {"(nothing)": 0, "root rot": 0.5, "thirst": 0.5}
    assert found.recall == {"(nothing)": None, "root rot": 0.5, "thirst": 1 / 3}
    assert found.terms == {"almost certainly": (3, 2), "maybe": (1, 0)}
    rates = [(each.rule, each.fired, each.right) for each in found.rules]
    assert rates == [("R1", 3, 1), ("R2", 3, 2), ("R3", 1, 1), ("R4", 1, 0), ("R5", 1, 1)]
    assert [str(miss.place) for miss in found.misses] == [f"the frame, row {n}" for n in (3, 1, 4)]
    said, right = found.misses[1].proofs
    assert (said.statement, said.cf) == ("the plant has thirst", 0.5)
    assert (right.statement, right.cf) == ("the plant has root rot", 0.4)


@pytest.mark.parametrize("spelled", ["the plant has {}", "{}", "The_Plant has {}.", " {} "])
def test_without_a_goal_a_label_names_the_leader_and_steps_do_not_compete(spelled):
    frame = POTS.dropna(subset="truth").assign(truth=lambda f: f.truth.map(spelled.format))
    assert credent.evaluate(GARDEN, frame, label="Truth").accuracy == 0.4


def test_a_step_competes_if_a_label_names_it():
    frame = POTS.head(1).assign(truth="roots are wet")
    assert credent.evaluate(GARDEN, frame, label="truth").accuracy == 1


def test_a_label_may_be_the_code_of_a_table():
    rules = credent.parse("ALIAS P1 = rot\nIF a THEN rot {0.5}\nIF b THEN mould {0.5}")
    frame = pd.DataFrame({"a": [1, 0], "b": [0, 1], "y": ["p1", "P1"]})
    assert credent.evaluate(rules, frame, label="y").confusion == {"rot": {"mould": 1, "rot": 1}}


@pytest.mark.parametrize(
    ("cutoff", "accuracy"), [(None, 0.8), (0.4, 0.6), (0.39, 0.8), (-0.5, 0.6)]
)
def test_only_a_certainty_above_the_cutoff_is_yes(cutoff, accuracy):
    goal = "the plant has root rot"
    found = credent.evaluate(GARDEN, ROT, label="truth", goal=goal, cutoff=cutoff)
    assert found.accuracy == accuracy
    assert found.terms == {
        "almost certainly": (2, 1),
        "maybe": (1, 1),
        "unknown": (1, int(cutoff != -0.5)),
        "almost certainly not": (1, 1),
    }


@pytest.mark.parametrize("classes", [1, 3])
def test_the_figures_agree_with_scikit_learn_in_batches_too(classes, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_NUMBERS", 5000)
    planted = Planted(2, classes=classes)
    rules, frame = planted.guessed(), planted.cases(500).round(0)
    scores = credent.score(rules, frame, strict=False)[planted.goals].round(12)
    goal = planted.goals[0] if classes == 1 else None
    found = credent.evaluate(rules, frame, label="label", goal=goal, strict=False)
    if goal:
        labels, said = (e.map({True: "yes", False: "no"}) for e in (frame.label, scores[goal] > 0))
        auc = metrics.roc_auc_score(frame.label, scores[goal])
    else:
        labels, said = frame.label, scores.idxmax(axis=1).where(scores.max(axis=1) > 0, "(nothing)")
        auc = metrics.roc_auc_score(pd.get_dummies(labels), scores[sorted(set(labels))])
    assert (found.accuracy, found.auc) == pytest.approx((metrics.accuracy_score(labels, said), auc))
    how = {"labels": sorted(set(labels)), "average": None, "zero_division": 0}
    for own, theirs in (
        (found.precision, metrics.precision_score),
        (found.recall, metrics.recall_score),
    ):
        assert [own[each] or 0 for each in how["labels"]] == pytest.approx(
            theirs(labels, said, **how)
        )


def test_the_rules_never_see_the_label():
    frame = ROT.rename(columns={"truth": (goal := "the plant has root rot")})
    assert credent.evaluate(GARDEN, frame, label=goal, goal=goal).accuracy == 0.8


def test_a_column_that_is_headed_by_an_answer_is_not_read():
    frame = POTS.assign(**{"the plant has thirst": POTS.truth == "thirst"})
    found = credent.evaluate(GARDEN, frame, label="truth")
    assert (found.accuracy, found.withheld) == (0.4, ("the plant has thirst",))


def test_a_step_does_not_compete_for_a_variable():
    rules = credent.parse("IF hot THEN he has fever {0.9}\nIF he has fever THEN he has flu {0.8}")
    frame = pd.DataFrame({"hot": [1, 0], "y": ["flu", "(nothing)"]})
    assert credent.evaluate(rules, frame, label="y", goal="he has ?what").accuracy == 1


def test_a_label_may_be_a_field_and_a_truth_value(tmp_path):
    rules = credent.parse("IF sun THEN play is yes {0.9}\nIF NOT sun THEN play is no {0.9}")
    rows = [{"sun": sun, "then": {"played": True}} for sun in (1, 1, -1)]
    (path := tmp_path / "days.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = credent.evaluate(rules, path, label="then.played", goal="play is ?x")
    assert found.confusion == {"yes": {"no": 1, "yes": 2}}


def test_a_private_output_cannot_be_the_goal():
    rules = credent.parse("INPUT pay: number {private}\nLET tax = pay / 10")
    with pytest.raises(credent.CredentError, match="private input"):
        credent.evaluate(rules, pd.DataFrame({"pay": [10], "y": [1]}), label="y")


FEES = credent.parse("""
INPUT total: number
Big: IF total > 100 THEN LET route = "review"
Some: IF total > 10 THEN LET route = "pay"
LET fee = total / 10
LET large = total > 100
""")
ORDERS = pd.DataFrame(
    {"total": [500, 50, 20, 5], "route": ["Review", "pay", "review", "pay"]}
    | {"fee": ["50,0", "5", "2.5", "0.5"], "large": [1, 0, 0, 1]}
)


@pytest.mark.parametrize(("goal", "accuracy"), [("route", 0.5), ("fee", 0.75), ("large", 0.75)])
def test_an_output_is_compared_with_the_label(goal, accuracy):
    found = credent.evaluate(FEES, ORDERS, label=goal, goal=goal)
    assert (found.accuracy, found.auc) == (accuracy, None)
    assert found.misses[0].proofs[0].statement == goal


def test_a_let_rule_fires_when_it_gives_the_value():
    found = credent.evaluate(FEES, ORDERS, label="route", goal="route")
    assert [(r.rule, r.fired, r.right) for r in found.rules[:2]] == [("Big", 1, 1), ("Some", 2, 1)]


def test_a_variable_may_be_the_subject_and_no_call_is_made():
    rules = credent.parse("""
    IF ?who left prints THEN ?who is guilty {0.7}
    IF ?who is guilty THEN CALL arrest(?who)
    """)
    frame = pd.DataFrame({"Al left prints": [1, 0.2], "Bo left prints": [0.5, 1], "y": "Al"})
    found = credent.evaluate(rules, frame, label="y", goal="?who is guilty")
    assert (found.confusion, found.rules[0][2:]) == ({"Al": {"Al": 1, "Bo": 1}}, (4, 2))
    one = credent.evaluate(rules, frame.assign(y="yes"), label="y", goal="Al is guilty")
    assert (one.accuracy, one.auc, one.rules[0][2:]) == (1, None, (2, 2))


def test_a_probability_is_yes_above_a_half():
    frame = pd.DataFrame({"Joko leaves the house": ["yes", "no"], "y": ["yes", "no"]})
    rules, how = credent.load("rulesets/joko.rules"), {"label": "y", "goal": "Joko is angry"}
    # The posteriors are 0.48 and 0.07.
    assert credent.evaluate(rules, frame, **how).accuracy == 0.5
    assert credent.evaluate(rules, frame, **how, cutoff=0.3).accuracy == 1


@pytest.mark.parametrize("kind", ["polars", "arrow", "dask", "csv", "parquet", "jsonl"])
def test_every_kind_of_table_gives_the_same(kind, tmp_path):
    path = tmp_path / f"pots.{kind}"
    cases = {
        "polars": lambda: pl.from_pandas(POTS),
        "arrow": lambda: pa.Table.from_pandas(POTS),
        "dask": lambda: dask.dataframe.from_pandas(POTS, npartitions=2),
        "csv": lambda: POTS.to_csv(path, sep=";", decimal=",", index=False) or path,
        "parquet": lambda: POTS.to_parquet(path) or path,
        "jsonl": lambda: POTS.to_json(path, orient="records", lines=True) or path,
    }[kind]()
    found = credent.evaluate(GARDEN, cases, label="truth")
    assert (found.accuracy, found.unlabelled, len(found.misses)) == (0.4, 1, 3)
    assert json.loads(json.dumps(found.as_data()))["cases"] == 5


@pytest.mark.parametrize(
    ("truth", "how", "cause"),
    [
        ("thirsty", {}, 'row 0: column "truth": the label "thirsty" names no conclusion\n.*thirst'),
        ("yes", {}, "names no conclusion\n.*name the goal"),
        ("thirst", {"goal": "the plant has thirst"}, '"thirst" is not yes or no'),
        ("yes", {"goal": "the plant has thurst"}, "cannot conclude.*\n.*the plant has thirst"),
        ("yes", {"goal": "soil is wet"}, "cannot conclude"),
        ("yes", {"goal": "?a has ?b"}, "several variables"),
        ("", {}, "no case has a label"),
        ("thirst", {"label": "truht"}, 'no column "truht"\n.*truth'),
        ("thirst", {"cutoff": 50}, "a cutoff is at least -1"),
    ],
)
def test_bad_input_is_named(truth, how, cause):
    with pytest.raises(credent.CredentError, match=cause):
        credent.evaluate(GARDEN, POTS.assign(truth=truth), **{"label": "truth", **how})


def test_a_label_that_could_name_two_conclusions_is_refused():
    rules = credent.parse("IF a THEN root rot {0.5}\nIF a THEN stem rot {0.5}")
    with pytest.raises(credent.CredentError, match='could name "root rot" or "stem rot"'):
        credent.evaluate(rules, pd.DataFrame({"a": [1], "y": ["rot"]}), label="y")


def test_a_label_that_no_rule_of_a_let_gives_is_refused():
    with pytest.raises(credent.CredentError, match='"decline" names no value of route'):
        credent.evaluate(FEES, ORDERS.assign(route="decline"), label="route", goal="route")


def test_markup_stays_text_on_the_page_and_in_a_notebook():
    rules = credent.parse('"<b>": IF a THEN [<img src=x>] {0.5}\nIF b THEN other {0.5}', "<i>")
    frame = pd.DataFrame({"a": [1, 1], "y": ["<img src=x>", "other"]})
    found = credent.evaluate(rules, frame, label="y")
    assert "&lt;img" in found.as_html()
    assert not any(tag in found.as_html() for tag in ("<img", "<b>", "<i>", "<script"))
    assert found._repr_html_().count("<") == 2
