"""Weighing new rules: the totals, and their own actions."""

import json

import pandas
import pytest
from trails import ROUTES, RULESETS, audit, route_claims, run_ruleset

import credent
from credent import Trail
from credent.review import replay

ALIBI = (RULESETS / "alibi.rules").read_text()


def changes(log, rules, **options):
    found = replay(log, rules=credent.parse(rules), **options)
    assert not (found.differences or found.undecided)
    return {each.statement: (round(each.old, 6), round(each.new, 6)) for each in found.changes}


def test_the_totals_lead_and_cases_are_named_by_their_context(log, tmp_path):
    route_claims(log)
    (new := tmp_path / "new.rules").write_text(
        ROUTES.replace("> 1000", "> 50").replace("0.4", "0.6")
    )
    lines = audit("replay", log, "--rules", new).stdout.splitlines()
    assert lines[0] == "route: 2 cases move from pay to review"
    assert "the claim is suspicious: 1 case moves from maybe to probably" in lines[1:3]
    assert 'case C-1: route: "pay" -> "review"' in lines
    found = json.loads(audit("replay", log, "--rules", new, "--json").stdout)
    assert found["moves"] == [{"name": "route", "from": "pay", "to": "review", "count": 2}]


def test_amounts_that_move_in_many_ways_are_netted(log, tmp_path):
    route_claims(log)
    (new := tmp_path / "new.rules").write_text(ROUTES.replace("/ 10", "/ 20"))
    assert audit("replay", log, "--rules", new).stdout.startswith(
        "fee: 5 cases move in 5 ways, by -800 in all\n"
    )


@pytest.mark.parametrize("options", [{}, {"detail": "decisions"}, {"key": "k", "mask": "who"}])
def test_the_new_rules_own_actions_run_for_a_consultation(log, options):
    rules = credent.parse(ALIBI)
    with Trail(log, **options) as trail:
        credent.consult(rules, credent.load_facts(RULESETS / "alibi.facts", rules), audit=trail)
    assert changes(log, ALIBI, key=options.get("key")) == {}
    found = changes(
        log, ALIBI.replace("{threshold 0.5, sal", "{threshold 0.9, sal", 1), key=options.get("key")
    )
    # By hand: the alibi stands, and 0.7965 meets -0.72. So she is not charged, and stays at large.
    assert {text.split(" ", 1)[1]: figures for text, figures in found.items()} == {
        "is guilty": (0.7965, round(0.0765 / 0.28, 6)),
        "has an alibi": (0, 0.9),
        "is at large": (0, 1),
        "is charged": (1, 0),
    }


def test_a_new_action_runs_and_its_call_does_not(log):
    run_ruleset("alibi", log)
    more = "IF ?who is charged THEN CALL exit(); ASSERT ?who needs a lawyer {cf 0.9}"
    assert changes(log, ALIBI + more) == {"Vera needs a lawyer": (0, 0.9)}


def test_what_the_actions_of_a_scored_row_assert_is_compared(log):
    rules = "IF it rains THEN it is wet\nIF it is wet {threshold 0.5} THEN ASSERT we stay in"
    credent.score(credent.parse(rules), pandas.DataFrame({"it rains": [0.6]}), audit=log)
    assert changes(log, rules) == {}
    assert changes(log, rules.replace("0.5", "0.7")) == {"we stay in": (1, 0)}


@pytest.mark.parametrize("runs", [False, True])
def test_an_engine_that_was_revised_or_never_ran_keeps_its_recorded_effects(log, runs):
    rules = "IF it rains THEN ASSERT we stay in\nIF we stay in AND it is late THEN we sleep"
    with credent.KnowledgeEngine(credent.parse(rules), audit=log) as engine:
        engine.reset()
        engine.tell("it rains")
        if runs:
            engine.run()
            engine.forget("it rains")
        engine.tell("it is late")
    assert changes(log, rules) == {}
    found = replay(log, rules=credent.parse(rules.replace("stay in\n", "stay in {cf 0.5}\n")))
    assert (found.changes, "recorded effects" in found.notices[0].text) == ((), True)


def test_an_engine_that_was_stopped_has_not_halted(log):
    rules = "IF ?x is big THEN ASSERT ?x is seen\nIF the end is near THEN HALT"
    with credent.KnowledgeEngine(credent.parse(rules), audit=log) as engine:
        engine.reset()
        engine.tell({"Al is big": 1, "Bo is big": 1})
        engine.run(1)
    assert changes(log, rules) == {}


@pytest.mark.parametrize("key", "abcdef")
@pytest.mark.parametrize(("halt", "undecided"), [("; HALT", 1), ("", 0)])
def test_what_rests_on_the_order_of_masked_names_is_undecided(log, key, halt, undecided):
    rules = credent.parse(
        f"IF ?x is tall THEN ?x is big\nIF ?x is big THEN ASSERT ?x is seen{halt}"
    )
    with Trail(log, key=key, mask="x") as trail:
        credent.consult(rules, {"Al is tall": 1, "Bo is tall": 1}, audit=trail)
    found = replay(log, rules=rules, key=key)
    assert (found.changes, found.undecided) == ((), undecided)
