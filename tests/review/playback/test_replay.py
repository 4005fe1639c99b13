import copy
import json
import random
from pathlib import Path

import pytest
from pytest import approx
from random_sessions import random_session, started
from trails import (
    JOHNS_GUILT,
    RULESETS,
    THEFT,
    audit,
    consult,
    records_in,
    rewrite,
    run_ruleset,
)

import credent
from credent import AS, MATCH, NOT, TEST, Belief, Fact, Field, Infer, P, Rule, Trail
from credent.review import replay, report, show, verify
from credent.trail import begin

FORMAT_1 = Path(__file__).parents[2] / "cases" / "trail_format_1.jsonl"


@pytest.mark.parametrize(
    "options", [{}, {"detail": "decisions"}, {"mask": "x"}, {"mask": "y", "detail": "decisions"}]
)
def test_random_sessions_replay_without_a_difference(log, options):
    with Trail(log, **options) as trail:
        for seed in range(15):
            rules, deeds = random_session(seed)
            engines = [started(rules, trail, []) for _ in range(2)]
            for deed, other in zip(deeds, reversed(deeds)):
                deed(engines[0])
                other(engines[1])
            engines[0].close()
    found = replay(log)
    assert (found.differences, found.unchecked, found.sessions) == ((), {}, 30)
    assert {"action.fired", "contradiction.found"} <= {r["event"] for r in records_in(log)}


def places_of_figures(part):
    for name, value in part.items() if isinstance(part, dict) else enumerate(part):
        if isinstance(value, float):
            yield part, name
        elif isinstance(value, (dict, list)):
            yield from places_of_figures(value)


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_any_forged_certainty_is_caught_under_a_recomputed_chain(log, detail):
    rules = credent.load(RULESETS / "alibi.rules")
    with Trail(log, detail=detail) as trail:
        credent.consult(rules, credent.load_facts(RULESETS / "alibi.facts", rules), audit=trail)
    records, passed = records_in(log), []
    for record in records:
        for part, name in places_of_figures(record):
            true = part[name]
            part[name] = true - 0.3 if true > 0 else true + 0.3
            rewrite(log, records)
            part[name] = true
            assert verify(log).ok
            if replay(log).ok:
                passed.append(record)
    # These are inputs that bear on no figure: they only have to pass a threshold.
    assert [record["statement"] for record in passed] == ["Vera owes money"]


def test_a_forged_verdict_is_named_by_the_command(log):
    consult(log)
    records = records_in(log)
    records[4]["after"] = 0.1
    rewrite(log, records)
    done = audit("replay", log)
    assert done.exit_code == 1
    assert ":5: John is guilty goes from 0.7 to 0.642857142857, and not from" in done.output


def test_removing_a_step_or_an_action_is_caught_though_the_counts_are_mended(log):
    run_ruleset("alibi", log)
    records = records_in(log)
    for at, record in enumerate(records):
        if record["event"].startswith("rule.") or record.get("action") == "reassess":
            forged = copy.deepcopy(records[:at] + records[at + 1 :])
            forged[-1]["counts"][record["event"]] -= 1
            rewrite(log, forged)
            assert replay(log).differences, record


def test_an_action_whose_premise_did_not_hold_is_caught(log):
    consult(log, rules=THEFT + "charge: IF ?who is guilty {threshold 0.6} THEN HALT")
    records = records_in(log)
    records[-2]["bindings"]["who"] = "Mike"
    rewrite(log, records)
    assert "charge had no match" in replay(log).differences[0].text


def test_rules_that_were_edited_in_the_trail_are_caught(log):
    consult(log)
    first, *rest = records_in(log)
    rewrite(log, [first | {"text": THEFT.replace("0.6", "0.1")}, *rest])
    assert "not those that its hash names" in replay(log).differences[0].text


def test_a_broken_chain_fails_a_replay_and_a_missing_key_is_a_notice(log):
    with Trail(log, key="k") as trail:
        consult(trail)
    assert (replay(log).ok, "none was given" in replay(log).notices[0].text) == (True, True)
    log.write_bytes(log.read_bytes().replace(b"John", b"Joan"))
    assert not replay(log, key="k").ok


class Alibi(Belief):
    pass


class Guilty(Belief):
    pass


class Seen(Fact):
    hour = Field(int, default=23)


class Court(credent.KnowledgeEngine):
    deeds = 0
    excused = Infer(Alibi(who=MATCH.who), then=Guilty(who=MATCH.who), cf=-0.8)
    seen = Infer(Seen(who=MATCH.who, hour=23), then=Guilty(who=MATCH.who), cf=0.9)
    late = Infer(
        Seen(who=MATCH.who, hour=MATCH.hour), TEST(lambda hour: hour < 5), then="?who was out late"
    )
    wary = Infer("?who was out late", then=Guilty(who=MATCH.who), cf=0.5)

    @Rule(AS.guilt << Guilty(who=MATCH.who), NOT(Fact(charged=MATCH.who)), threshold=0.6)
    def charge(self, who, guilt):
        Court.deeds += 1
        self.declare(Fact(charged=who))

    @Rule(AS.seen << Seen(hour=P(lambda hour: hour > 23)))
    def correct(self, seen):
        Court.deeds += 1
        self.modify(seen, hour=seen["hour"] - 24)


def hold_court(audit):
    with Court(audit=audit) as court:
        court.reset()
        court.declare(Alibi(who="Mike", cf=0.85), Seen(who="John"), Seen(who="Mike", hour=26))
        court.run()
        court.retract(Alibi(who="Mike"))
        return court.certainty(Guilty(who="Mike"))


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_python_rules_replay_without_their_code_and_predicates_are_named(log, detail):
    with Trail(log, detail=detail) as trail:
        assert hold_court(trail) == 0.5
    deeds, done = Court.deeds, audit("replay", log)
    assert (done.exit_code, Court.deeds) == (0, deeds)
    assert "unchecked: 1 record of late, whose test is not in the trail: <lambda>" in done.output
    assert "unchecked: 1 record of correct" in done.output
    assert "0 differences, 2 unchecked" in done.output


@pytest.mark.parametrize("rule", ["excused", "seen", "wary"])
def test_a_forged_contribution_of_a_python_rule_is_caught(log, rule):
    hold_court(log)
    records = records_in(log)
    forged = next(record for record in records if record.get("rule") == rule)
    forged["premises"][0]["cf"] /= 2
    rewrite(log, records)
    assert replay(log).differences[0].place.line == forged["seq"]


def test_a_session_whose_rules_changed_replays(log):
    rules = credent.parse(THEFT + "warn: IF ?who is guilty THEN ASSERT ?who is warned")
    with credent.KnowledgeEngine(rules, audit=log) as engine:
        engine.reset()
        engine.tell("John left prints")
        engine.run()
        engine.add_rules("R9: IF ?who is warned THEN ?who is guilty {cf 0.5}")
        engine.run()
        engine.remove_rules("R3")
        assert engine.certainty("John is guilty") == 0.5
    assert (replay(log).ok, replay(log).unchecked) == (True, {})


def test_new_rules_list_the_conclusions_that_they_would_change(log, tmp_path):
    consult(log)
    consult(log, {"Mike left prints": 1})
    new = tmp_path / "new.rules"
    new.write_text(THEFT.replace("-0.8", "-0.5"))
    done = audit("replay", log, "--rules", new, "--json")
    (change,) = json.loads(done.output)["changes"]
    assert (done.exit_code, change["statement"]) == (1, "John is guilty")
    assert (change["old"], change["new"]) == approx((JOHNS_GUILT, 0.6 / 0.9))
    assert "John is guilty: 0.642857 -> 0.666667" in audit("replay", log, "--rules", new).output
    assert replay(log, rules=credent.parse(THEFT)).ok


def test_new_rules_bring_their_own_facts_and_threshold(log):
    consult(log, {"John has an alibi": 0.2}, THEFT + "\nJohn left prints")
    changes = replay(log, rules=credent.parse("THRESHOLD 0.3" + THEFT + "\nBo left prints")).changes
    assert {c.statement: c.new for c in changes} == {"Bo is guilty": 0.7, "John is guilty": 0}


def test_scored_rows_replay_and_meet_new_rules(log):
    session = begin(log, credent.parse(THEFT), {})
    told = {"event": "case.scored", "facts": [{"statement": "Bo left prints", "cf": 0.5}]}
    session.write(
        told | {"row": row, "conclusions": [{"statement": "Bo is guilty", "cf": cf}]}
        for row, cf in enumerate([0.35, 0.4])
    )
    session.end()
    found = replay(log, rules=credent.parse(THEFT.replace("0.7", "0.2")))
    assert [difference.place.line for difference in found.differences] == [3]
    assert [change.new for change in found.changes] == [0.1, 0.1]


ANGER = """
Joko is angry {prior 0.2}
IF Joko is angry THEN Joko leaves {probability 0.75}
IF NOT Joko is angry THEN Joko leaves {probability 0.2}
"""


def test_observations_replay_and_meet_new_rules(log):
    credent.posterior(credent.parse(ANGER), {"Joko leaves": True}, audit=log)
    assert (replay(log).ok, replay(log).unchecked) == (True, {})
    assert "observed Joko leaves: Joko is angry (0.483871)" in audit("show", log).output
    change = replay(log, rules=credent.parse(ANGER.replace("0.75", "0.8"))).changes[0]
    assert change[1:] == ("Joko is angry", approx(0.15 / 0.31), approx(0.5))
    records = records_in(log)
    records[1]["posteriors"][0]["p"] = 0.7
    rewrite(log, records)
    assert not replay(log).ok


def test_records_with_any_fields_under_a_valid_chain_raise_nothing_unexpected(log):
    hold_court(log)
    run_ruleset("alibi", log)
    records, rng = records_in(log), random.Random(1)
    junk = [None, "", "?x", -1, 5, 1e308, [], [[]], {}, {"$": "os"}, {"$int": "z"}, True]
    for _ in range(60):
        forged = copy.deepcopy(records)
        record = rng.choice(forged)
        record[rng.choice([name for name in record if name != "hash"])] = rng.choice(junk)
        rewrite(log, forged)
        assert replay(log).sessions >= 2
        assert "<main" in report(log).html
        assert all(map(str, show(log)))


def test_a_trail_of_format_1_still_opens(tmp_path):
    assert verify(FORMAT_1).extent == "64 records in 6 sessions"
    found = replay(FORMAT_1)
    assert (found.ok, sum(found.unchecked.values())) == (True, 2)
    assert "discredit retracted Vera has an alibi (0.9)" in map(str, show(FORMAT_1))
    assert "Vera is guilty" in report(FORMAT_1).html
    (tmp_path / "copy").write_bytes(FORMAT_1.read_bytes())
    assert credent.resume(tmp_path / "copy").certainty("John is guilty") == approx(0.7)


class Chart:
    def __getitem__(self, field):
        return "Bo"


class Ward(credent.KnowledgeEngine):
    ill = Infer(Fact(chart__name=MATCH.who), then=Belief(MATCH.who, "is", "ill"), cf=0.9)
    rest = Infer(Belief(MATCH.who, "is", "ill"), then=Belief(MATCH.who, "must", "rest"), cf=0.5)


def admit(audit, *facts):
    with Ward(audit=audit) as ward:
        ward.reset()
        ward.declare(*facts)
        assert ward.certainty("Bo must rest") == approx(0.45)


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_a_rule_that_reads_into_an_opaque_value_is_unchecked_and_no_difference(log, detail):
    with Trail(log, detail=detail) as trail:
        admit(trail, Fact(chart=Chart()))
    found = replay(log)
    assert found.differences == ()
    assert list(found.unchecked) == ["steps that may rest on an opaque value, which ill reads"]


def test_an_opaque_value_that_no_rule_reads_excuses_no_forgery(log):
    admit(log, Fact(chart={"name": "Bo"}, scan=Chart()))
    forged = {"contribution": 0.4, "after": 0.4}
    rewrite(log, [r | forged if r.get("rule") == "rest" else r for r in records_in(log)])
    assert "rest adds 0.4 to" in replay(log).differences[0].text


def test_a_rule_from_a_table_keeps_its_row(log, tmp_path):
    table = tmp_path / "plants.csv"
    table.write_text("disease,symptom,cf\nthirst,dry soil,0.9\n\nrot,soft stem,0.8\n")
    credent.consult(credent.load(table), {"dry soil": 1}, audit=log)
    with credent.resume(log) as engine:
        assert [rule.place.line for rule in engine._credent.rulebook.text.rules] == [2, 4]
    first, resumed = records_in(log, "session.started")
    assert [*first["places"].values()] == [[str(table), 2], [str(table), 4]]
    assert resumed["ruleset"] == first["ruleset"]


class Cloud(Belief): ...


class Rain(Belief): ...


def test_a_withdrawn_premise_has_only_the_fields_of_its_pattern_as_in_format_1(log):
    class Weather(credent.KnowledgeEngine):
        rain = Infer(Cloud(town=MATCH.town), then=Rain(town=MATCH.town))

    with Weather(audit=log) as engine:
        engine.reset()
        cloud = engine.declare(Cloud(town=1, height=2))
        engine.run()
        engine.retract(cloud)
        engine.run()
    [withdrawal] = records_in(log, "rule.withdrawn")
    assert [each["statement"] for each in withdrawal["premises"]] == ["Cloud(town=1)"]
