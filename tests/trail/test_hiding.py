"""Private inputs, and masks over inputs, outputs and what is computed from them."""

import random
import re
from contextlib import suppress

import pandas
import pytest
import structlog
from random_cases import random_case
from random_data import as_record
from structlog.testing import capture_logs
from trails import consult, records_in, rewrite

import credent
from credent import CredentError, KnowledgeEngine, Trail
from credent.review import replay, report, show

LOAN = """
INPUT person.name: text {private}
INPUT person.salary: number {private}
INPUT person.born: date {optional, private}
INPUT debts: list {default []}
INPUT debts.owed: number {private}
INPUT debts.years: number
INPUT amount: number
LET free = person.salary - sum(debts.owed)
LET longest = max(d.years for d in debts)
poor: IF free < amount THEN the loan is risky {cf 0.6}
IF NOT startswith(person.name, "Z") AND count(debts) > 1 THEN the loan is risky {cf 0.5}
IF NOT year(person.born) > 2000 THEN the loan is risky {cf -0.2}
no: IF the loan is risky {threshold 0.7} THEN LET verdict = "no"
IF amount / person.salary > 9 THEN LET verdict = "ask"
LET verdict = "yes"
IF verdict = "no" THEN CALL write(person.name, debts.owed)
"""
ANN = {
    "person": {"name": "Annabel", "salary": 87654.5},
    "debts": [{"owed": 31415.25, "years": 2}, {"owed": 27182.5, "years": 5}],
    "amount": 50000,
}
#: The last is `free`, by hand.
SECRETS = re.compile(r"Annabel|87654\.5|31415\.25|27182\.5|29056\.75")
CALLS = {"write": lambda *values: None}


@pytest.fixture(params=[{}, {"key": "k"}, {"detail": "decisions"}])
def options(request):
    return request.param


def apply(audit, rules=LOAN, data=ANN, functions=CALLS, facts=()):
    return consult(audit, dict(facts), rules, data=data, functions=functions)


def checked(log, **options):
    found = replay(log, key=options.get("key"))
    assert found.differences == ()
    return not found.unchecked


def test_private_values_are_pseudonyms_and_all_that_follows_is_checked(log, options):
    with Trail(log, **options) as trail:
        assert apply(trail).outputs == {"free": 29056.75, "longest": 5, "verdict": "no"}
    assert not SECRETS.search(log.read_text() + report(log, key=options.get("key")).html)
    [decided] = records_in(log, "outputs.decided")
    assert decided["outputs"] | {"free": 0} == {"free": 0, "longest": 5, "verdict": "no"}
    assert "free < amount: holds" in str(list(show(log))[2])
    assert checked(log, **options)


def test_one_key_gives_a_private_value_one_pseudonym_in_every_file(tmp_path):
    names = []
    for file, key in enumerate(["k", "k", None, None]):
        with Trail(log := tmp_path / str(file), key=key) as trail:
            apply(trail)
        names.append(records_in(log, "inputs.set")[0]["inputs"]["person.name"])
    assert (names[0] == names[1], len(set(names))) == (True, 3)


@pytest.mark.parametrize("event", ["conditions.tested", "outputs.decided"])
def test_what_does_not_follow_from_the_recorded_outcomes_is_caught(log, event):
    apply(log)
    records = records_in(log)
    record = next(each for each in records if each["event"] == event)
    record.get("conditions", [{}])[0]["outcome"] = False
    record.get("outputs", {})["verdict"] = "yes"
    rewrite(log, records)
    assert replay(log).differences


def test_an_engine_replays_as_private_inputs_come_change_and_go(log, options):
    rules = credent.parse(LOAN)
    with (
        Trail(log, **options) as trail,
        KnowledgeEngine(rules, audit=trail, functions=CALLS) as engine,
    ):
        engine.reset()
        steps = [{"amount": 1}, ANN, {"person.salary": 0}, {"debts": []}, {"person.salary": None}]
        for given in [*steps, {"person.salary": 9e6, "person.born": "1990-01-01"}]:
            engine.set_inputs(given)
            with suppress(CredentError):
                engine.run()
        engine.add_rules("IF free > 7 THEN LET rich = yes")
        assert engine.outputs["rich"]
    assert checked(log, **options)
    assert records_in(log, "session.failed")


def fail(name, owed):
    raise CredentError(f"cannot write to {name} about {owed}")


@pytest.mark.parametrize(
    ("rules", "data"),
    [
        (LOAN, ANN),
        (LOAN, ANN | {"person": {"name": 87654.5, "salary": "Annabel"}}),
        (LOAN + "LET x = number(person.name)", ANN),
        (LOAN + "IF sqrt(0 - free) > 1 THEN odd", ANN),
    ],
)
def test_no_error_holds_a_private_value_in_a_file_or_in_the_hosts_logger(log, rules, data):
    with capture_logs() as logged:
        for audit in (log, structlog.get_logger()):
            with pytest.raises(CredentError):
                apply(audit, rules, data, {"write": fail})
    assert "failed" in logged[-2]["event"]
    assert not SECRETS.search(log.read_text() + str(logged))
    assert checked(log)


def test_a_private_value_beside_the_rules_is_left_out_of_their_text(log):
    apply(log, 'INPUT name: text {private}\nname = "Annabel"\nIF length(name) > 3 THEN long', {})
    assert (SECRETS.search(log.read_text()), checked(log)) == (None, True)


def test_a_session_that_holds_a_private_value_is_not_resumed(log):
    apply(log)
    with pytest.raises(CredentError, match=r"cannot be resumed.*private inputs: debts.owed"):
        credent.resume(log, functions=CALLS)
    apply(log, "INPUT a: text {optional, private}\nIF known(a) THEN LET x = 1\nLET x = 2", {})
    with credent.resume(log) as engine:
        engine.set_inputs({"a": "Annabel"})
        assert engine.outputs == {"x": 1}
    assert (SECRETS.search(log.read_text()), checked(log)) == (None, True)


@pytest.mark.parametrize(
    ("old", "new", "changed", "undecided"),
    [
        ("", "", [], 0),
        ("threshold 0.7", "threshold 0.9", [("verdict", "no", "yes")], 0),
        ("free < amount", "free < amount / 2", [], 1),
        ("person.salary - sum", "person.salary + sum", [], 1),
    ],
)
def test_new_rules_are_decided_as_far_as_the_outcomes_reach(log, old, new, changed, undecided):
    apply(log)
    found = replay(log, rules=credent.parse(LOAN.replace(old, new)))
    assert ([each[1:] for each in found.changes], found.undecided) == (changed, undecided)


OPEN = LOAN.replace(" {private}", "").replace(", private", "")
MIXED = """
INPUT person.name: text
INPUT salary: number {default 87654.5}
INPUT illness: one of scurvy, gout {default gout}
INPUT kin: list of one of Annabel, Bob {optional}
INPUT note: text {optional}
IF ramp(salary, 31415.25, 1e6) AND illness = scurvy THEN it is grave
IF ?who paid ?a AND ?t = ?a * 2 THEN ?who owes ?t
IF ?who is here AND ?s = sum(?a for [?who paid ?a]) THEN ?who spent ?s
IF ?who is here AND ?who = person.name THEN ?who is known
IF ?who is here AND ?x = salary + 1 THEN ?who earns ?x
IF ?who is known AND ?who != "Bob" THEN LET friend = ?who
IF ?who paid ?a AND ?a > 27182.5 THEN LET big = 1 / 3
LET total = sum(?a for [?who paid ?a])
LET n = count([?who is known])
LET letters = length(note)
LET greeting = "Dear " + person.name
IF big * 3 = 1 THEN it is whole
IF "Annabel" in kin THEN it is family
"""
HERE = {"Annabel is here": 1, "Annabel paid 29056.75": 1}
GIVEN = {"person.name": "Annabel", "illness": "scurvy", "kin": ["Annabel"], "note": "ask Annabel"}


@pytest.mark.parametrize("mask", [["person", "owed"], ["person.name", "SALARY", "debts"]])
def test_a_mask_hides_inputs_fields_and_what_is_computed_from_them(log, options, mask):
    with Trail(log, mask=mask, **options) as trail:
        apply(trail, OPEN)
    assert not SECRETS.search(log.read_text())
    assert checked(log, **options)


@pytest.mark.parametrize(
    ("mask", "secrets"),
    [
        ("who", "Annabel"),
        ("name", "Annabel"),
        ("friend", "Annabel"),
        ("salary", r"87654\.5|87655\.5|31415\.25"),
        ("illness", "scurvy|gout"),
        ("a", r"29056\.75|58113\.5|27182\.5"),
        ("greeting", "Dear"),
        ("big", r"0\.33333"),
        ("kin", r'"kin":\['),
    ],
)
def test_a_mask_follows_a_value_among_inputs_variables_and_outputs(log, options, mask, secrets):
    with Trail(log, mask=mask, **options) as trail:
        apply(trail, MIXED, GIVEN, facts=HERE)
    assert not re.search(secrets, log.read_text())
    checked(log, **options)
    assert "INPUT salary" in report(log, key=options.get("key")).html
    assert not replay(log, key=options.get("key"), rules=credent.parse(MIXED)).changes


@pytest.mark.parametrize("mask", ["person.nmae", "person.amount", "salry"])
def test_a_mask_that_misses_an_input_is_refused(log, mask):
    with Trail(log, mask=mask) as trail, pytest.raises(CredentError, match="mask names"):
        apply(trail, OPEN)


def test_a_masked_variable_hides_the_items_that_it_is_compared_with(log):
    rules = "INPUT kin: list\nIF ?who is here AND any(k.name = ?who for k in kin) THEN ?who is kin"
    with Trail(log, mask="who") as trail:
        apply(trail, rules, {"kin": [{"name": "Annabel"}]}, facts={"Bob is here": 1})
    assert not SECRETS.search(log.read_text())
    checked(log)


@pytest.mark.parametrize("mask", [(), "amount"])
def test_a_scored_table_keeps_private_values_out_and_replays(log, mask):
    rules = """
    INPUT salary: number {private}
    INPUT amount: number
    LET third = salary / 3
    IF third * 3 = salary AND amount > 1 THEN LET verdict = "whole"
    """
    table = pandas.DataFrame({"salary": [87654.5, 1], "amount": [27182.5, 2]})
    with Trail(log, mask=mask) as trail:
        credent.score(credent.parse(rules), table, audit=trail)
    assert [row["outputs"]["verdict"] for row in records_in(log, "case.scored")] == ["whole"] * 2
    assert set(SECRETS.findall(log.read_text())) == (set() if mask else {"27182.5"})
    assert checked(log) == (not mask)


def test_an_input_that_an_added_rule_brings_under_the_mask_stays_given(log):
    rules = credent.parse(
        'INPUT name: text\nIF ?who is here THEN seen\nIF name != "" THEN LET x = 1'
    )
    with Trail(log, mask="who") as trail, KnowledgeEngine(rules, audit=trail) as engine:
        engine.reset()
        engine.set_inputs({"name": "Bob"})
        engine.run()
        engine.add_rules("IF ?who is here AND ?who = name THEN ?who is known")
        assert engine.outputs == {"x": 1}
    assert checked(log)


@pytest.mark.parametrize("mask", ["salary", "verdict"])
def test_with_the_key_new_rules_meet_masked_conditions_and_outputs(log, mask):
    with Trail(log, mask=mask, key="k") as trail:
        apply(trail, OPEN)
    found = replay(
        log, key="k", rules=credent.parse(OPEN.replace("threshold 0.7", "threshold 0.9"))
    )
    assert ([each[1:] for each in found.changes], found.undecided) == (
        [("verdict", "no", "yes")],
        0,
    )


def test_a_masked_truth_has_no_recorded_outcome(log, options):
    rules = "INPUT ill: yes/no\nIF ill AND it rains THEN stay\nIF stay THEN LET x = 1\nLET x = 2"
    with Trail(log, mask="ill", **options) as trail:
        for rain in (0, 1):
            apply(trail, rules, {"ill": True}, facts={"it rains": rain})
    assert (records_in(log, "conditions.tested"), checked(log, **options)) == ([], False)


@pytest.mark.parametrize("seed", range(16))
def test_random_rules_replay_under_any_mask(log, seed):
    rng = random.Random(seed)
    case = random_case(rng.choice(["data", "counting"]), seed)
    names = [each.name for each in case.inputs] + [each.output for each in case.lets]
    facts = {told: cf for told, cf in case.facts.items() if isinstance(told, str)}
    with Trail(log, mask=rng.sample(names, 2), detail=rng.choice(["full", "decisions"])) as trail:
        apply(trail, case.text(), as_record(case.data), facts=facts)
    checked(log)
