"""`credent explain`, as a person and a program use it."""

import json

import pytest
from click.testing import CliRunner
from explained import RULESETS, paths
from pytest import approx

from credent.cli import main

MIKE = (*paths("car_theft"), "--goal", "Mike is guilty")
CLAIM = (str(RULESETS / "claims.rules"), "--data", str(RULESETS / "claim.json"))


def explain(*arguments, stdin=None, charset="utf-8"):
    runner = CliRunner(charset=charset)
    return runner.invoke(main, ["explain", *arguments], input=stdin, catch_exceptions=False)


def test_it_prints_the_proof():
    done = explain(*paths("car_theft"), "--goal", "John is guilty")
    assert done.exit_code == 0
    assert done.stdout.startswith("John is guilty: probably (0.64)\n├─ +0.70  R7  John left")


def test_json_holds_the_steps_and_their_contributions():
    proof = json.loads(explain(*MIKE, "--json").stdout)
    assert (proof["statement"], proof["cf"]) == ("Mike is guilty", approx(0.1375))
    contributions = {e["rule"]: e["contribution"] for e in proof["steps"][0]["contributions"]}
    assert contributions == approx({"R1": 0.54, "R3": 0.4, "R2": -0.68})
    assert proof["steps"][0]["did_not_fire"][0]["obstacles"][0]["reason"] == "against"


def test_a_what_if_shows_both_certainties_side_by_side_and_needs_no_goal():
    done = explain(*paths("car_theft"), "--what-if", "Mike has an alibi=unknown")
    assert done.stdout.splitlines()[1].split()[:5] == [
        "Mike",
        "is",
        "guilty",
        "0.137500",
        "0.724000",
    ]


def test_a_what_if_with_actions_equals_a_run_on_the_changed_facts():
    change = "Otto was out of town=no"
    arguments = (*paths("alibi"), "--json")
    supposed = json.loads(
        explain(*arguments, "--goal", "Vera is guilty", "--what-if", change).stdout
    )
    run = json.loads(CliRunner().invoke(main, ["run", *arguments, "--fact", change]).stdout)
    assert [supposed["cf"]] == [each["cf"] for each in run["conclusions"]]
    assert {"statement": "Vera is charged", "before": 1, "after": 0} in supposed["what_if"]


def test_influence_and_reach_follow_the_proof():
    rows = [
        line.split() for line in explain(*MIKE, "--influence", "--reach", "0.6").stdout.splitlines()
    ]
    assert ["Mike", "has", "an", "alibi", "0.85", "0.724000", "+0.586500"] in rows
    assert ["Mike", "has", "an", "alibi", "0.85", "0.38", "0.603448"] in rows


def test_a_target_out_of_reach_is_said_to_be():
    assert "No change of a single fact" in explain(*MIKE, "--reach", "definitely").stdout


def test_calls_are_never_made():
    done = explain("-", "--goal", "b", stdin="IF a THEN b\nIF b THEN CALL notify()\na")
    assert (done.exit_code, done.stdout.splitlines()[0]) == (0, "b: definitely (1.00)")


def test_a_contradiction_is_explained_and_exits_3():
    done = explain("-", "--goal", "b", stdin="IF a THEN b\nIF a THEN b {cf -1}\na")
    assert done.exit_code == 3
    assert done.stdout.startswith("b: contradicted")


def test_control_characters_are_shown_as_escapes():
    rules = 'IF ?x is here THEN b\n"\\u001b[2J" is here'
    shown = explain("-", "--goal", "b", "--influence", stdin=rules).stdout
    assert shown.count("\\x1b[2J") == 2


def test_the_tree_is_drawn_in_ascii_where_the_terminal_has_no_more():
    assert "|- +0.40  R3  Mike left prints on the car (1.00, told) x 0.4" in (
        explain(*MIKE, charset="ascii").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--goal", "Mike is gilty"], 'did you mean "Mike is guilty"'),
        (["--goal", "?who is guilty"], "needs a value for ?who"),
        (["--goal", ""], "needs a word"),
        ([], "name one: --goal"),
        (["--goal", "Mike is guilty", "--reach", "60"], "--reach: a certainty lies between"),
        (["--what-if", "Mike has a alibi=0.2"], 'did you mean "Mike has an alibi"'),
        (["--what-if", "Mike has an alibi=lots"], '"lots" is not a certainty'),
    ],
)
def test_bad_input_gets_a_message_and_exit_2(arguments, words):
    done = explain(*paths("car_theft"), *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr


@pytest.mark.parametrize(
    ("who", "hinted"), [("Jon", True), ("john", True), ("John", False), ("Zed", False)]
)
def test_a_name_that_no_fact_mentions_gets_the_nearest_match(who, hinted):
    done = explain(*paths("car_theft"), "--goal", f"{who} is guilty")
    assert (f'No fact mentions "{who}". Did you mean "John"?' in done.stdout) == hinted


def test_without_a_goal_it_explains_the_outputs():
    roots = [line for line in explain(*CLAIM).stdout.splitlines() if line[:1].isalpha()]
    assert roots == ["recent = 1", 'route = "investigate"', "payout = 11750"]


def test_a_supposed_input_shows_the_outputs_that_change():
    done = explain(*CLAIM, "--what-if", "policy.limit=1000", "--goal", "payout", "--json")
    data = json.loads(done.stdout)
    assert data["what_if_outputs"] == [{"output": "payout", "before": 11750, "after": 750}]
    assert data["outputs"] == {"payout": 750}


@pytest.mark.parametrize(
    ("supposed", "message"),
    [
        ("policy.limit=null", "policy.limit is missing"),
        ("policy.limit=much", "must be a number"),
        ("policy.limt=1000", 'did you mean "policy.limit"'),
    ],
)
def test_a_supposed_input_is_checked(supposed, message):
    done = explain(*CLAIM, "--what-if", supposed)
    assert (done.exit_code, message in done.stderr) == (2, True)
