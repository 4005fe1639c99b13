"""`credent bayes` and `credent learn`, as a person and a program use them."""

import json
import subprocess
import sys

import pytest
from pytest import approx
from trails import RULESETS, credent_command

THREE, BUYERS = RULESETS / "three_hypotheses.rules", RULESETS / "buys_computer.csv"
LEARN = ("learn", BUYERS, "--target", "buys_computer")


def answer(*arguments):
    done = credent_command(*arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_each_observation_gets_a_ranked_table_with_bars():
    printed = credent_command("bayes", THREE, "--observe", "E3", "--observe", "E1").stdout
    assert "Observed: E1\n  H2  0.515112  ██████████\n  H3  0.295664  ██████\n" in printed
    assert 'It would tell the most to know whether "E2"' in printed


def test_steps_follow_the_order_typed_across_both_options():
    found = answer("bayes", THREE, "--observe", "E3", "--absent", "E2", "--observe=E1")
    steps = [(step["statement"], step["present"]) for step in found["steps"]]
    assert steps == [("E3", True), ("E2", False), ("E1", True)]
    assert found["posteriors"]["H2"] == approx(0.196 / (0.0072 + 0.196 + 0.03375))


def test_one_option_may_take_several_sentences():
    found = answer("bayes", THREE, "--observe", "E3", "E1", RULESETS / "frequency_terms.rules")
    assert found["posteriors"]["H2"] == approx(0.515112, abs=5e-7)
    assert answer("bayes", "--observe", "E3", THREE)["posteriors"]["H2"] == approx(0.345070, 1e-5)


def test_a_claim_that_disagrees_is_reported():
    starter = RULESETS / "starter.rules"
    assert (
        "claims 0.7; Bayes' rule gives 0.229730: disagrees"
        in credent_command("bayes", starter).stdout
    )
    [claim] = answer("bayes", starter)["claims"]
    assert (claim["claimed"], claim["posterior"]) == approx((0.7, 0.229730), abs=5e-7)


def test_learned_rules_answer_the_textbooks_question(tmp_path):
    report = credent_command(*LEARN, "--smoothing", "0", "-o", tmp_path / "a.rules").stdout
    assert "RID" in report and "cross-validated" in report
    customer = "age is <=30", "income is medium", "student is yes", "credit_rating is fair"
    found = answer("bayes", tmp_path / "a.rules", *(f"--observe={each}" for each in customer))
    assert found["posteriors"]["buys_computer is yes"] == approx(0.804505, abs=5e-7)


def test_printed_rules_are_apart_from_the_report_on_both_methods():
    done = credent_command(*LEARN, "--as", "cf")
    assert "{mb " in done.stdout and "Accuracy" not in done.stdout
    assert "naive Bayes" in done.stderr and "certainty factors" in done.stderr
    assert set(answer(*LEARN, "--as", "cf")["accuracy"]) == {"bayes", "cf"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", THREE), "credent bayes"),
        (("bayes", RULESETS / "courtroom.rules"), "credent run"),
        (("bayes", THREE, "--observe", "E11"), 'did you mean "E1"'),
        (("bayes", THREE, "E1"), "--observe"),
        (("learn", BUYERS, "--target", "buys"), "buys_computer.csv:1: there is no column"),
        ((*LEARN, "-o", "out.csv"), "taken for a table"),
    ],
)
def test_bad_input_exits_with_2_and_the_way_out(arguments, message):
    done = credent_command(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_the_table_is_never_overwritten(tmp_path):
    table = tmp_path / "table.txt"
    table.write_bytes(BUYERS.read_bytes())
    assert credent_command("learn", table, "--target", "age", "-o", table).exit_code == 2
    assert table.read_bytes() == BUYERS.read_bytes()


def test_learning_from_a_file_needs_no_extra():
    program = (
        "import sys; sys.modules.update(numpy=None, pyarrow=None, narwhals=None, pandas=None);"
        "from credent.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, *LEARN], capture_output=True, check=True)
    assert b"buys_computer is yes {prior 9/14}" in done.stdout
