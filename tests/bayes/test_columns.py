"""The columns of a table of cases, as evidence."""

import pytest
from trails import RULESETS

import credent
from credent.bayes import bayes_model
from credent.bayes.columns import column_reader
from credent.tabular.columns import cell_text

BUYERS = bayes_model(credent.load(RULESETS / "buys_computer.rules"))


@pytest.mark.parametrize(
    ("heading", "cell", "observed"),
    [
        ("Age", "<=30", "age is <=30"),
        ("age", 35.0, "age is 31..40"),
        ("age", "NA", "None"),
        ("age", float("nan"), "None"),
        ("income is high", False, "income is not high"),
        ("income is not high", "no", "income is high"),
    ],
)
def test_a_cell_is_a_value_a_number_or_an_answer(heading, cell, observed):
    assert str(column_reader(BUYERS, heading).read(cell_text(cell))) == observed


@pytest.mark.parametrize("heading", ["RID", "buys_computer", "buys_computer is yes", ""])
def test_ids_and_the_target_are_no_evidence(heading):
    assert column_reader(BUYERS, heading) is None


def test_a_near_miss_in_a_heading_or_a_cell_is_refused_with_the_match():
    with pytest.raises(credent.CredentError, match='did you mean "income"'):
        column_reader(BUYERS, "incme")
    with pytest.raises(credent.CredentError, match='did you mean "income is high"'):
        column_reader(BUYERS, "income").read("hihg")
