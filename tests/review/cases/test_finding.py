"""Finding, listing and totalling cases."""

import copy
import csv
import json
import random
import tracemalloc
from datetime import date, datetime
from uuid import UUID

import pandas
import pytest
from python_calamine import CalamineWorkbook
from trails import (
    ROUTES,
    RULESETS,
    THEFT,
    audit,
    consult,
    records_in,
    rewrite,
    route_claims,
    run_ruleset,
)

import credent
from credent import CredentError, Trail
from credent.review import list_cases, report, show, summary
from credent.review.cases import summaries


@pytest.fixture(params=["full", "decisions"])
def claims(log, request):
    with Trail(log, detail=request.param) as trail:
        route_claims(trail)
    return log


def desks(log, **filters):
    return [case.context["desk"] for case in list_cases(log, **filters)]


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ("route=review", [3, 4]),
        (' route = "review" ', [3, 4]),
        ("route!=pay", [3, 4, 5]),
        ("the claim is suspicious>0.6", [5]),
        ("The claim is suspicious >= 0,5", [4, 5]),
        ("the claim is suspicious<maybe", [1, 3]),
        ("the claim is suspicious", [2, 4, 5]),
        ("the ?thing is suspicious=70%", [5]),
        ("fee>=200", [3, 4, 5]),
        ("fee=10.0", [1]),
        ("amount≤900", [1, 2]),
        ("filed>2026-03-03", [4, 5]),
        ("new", [2, 5]),
        ("office=north", [2, 4]),
        (["route=review", "office=north"], [4]),
        ("failure", []),
    ],
)
def test_a_condition_is_on_an_output_a_statement_an_input_or_the_context(claims, where, found):
    assert desks(claims, where=where) == found


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--where", "rout=review", 'did you mean "route"?'),
        ("--where", "the claim is suspicous>0.6", 'did you mean "the claim is suspicious"?'),
        ("--where", "the claim is suspicious>60", "did you mean 0.6"),
        ("--where", "route>pay", "only numbers, and dates"),
        ("--where", "fee>1,000", "two ways"),
        ("--where", "route=", "is not a condition"),
        ("--where", "=pay", "is not a condition"),
        ("--rule", "F11", 'no rule "F11"'),
        ("--context", "C-1", "NAME=VALUE"),
    ],
)
@pytest.mark.parametrize("command", ["list", "summary"])
def test_a_slip_in_a_filter_is_refused(claims, command, option, value, message):
    done = audit(command, claims, option, value)
    assert (done.exit_code, done.stdout, message in done.stderr) == (2, "", True)


def test_a_value_that_no_case_has_gets_the_nearest(claims):
    done = audit("list", claims, "--where", "route=Review")
    assert (done.stdout, 'did you mean "review"?' in done.stderr) == ("no case matches\n", True)


def test_a_rule_is_named_whole(claims):
    assert (desks(claims, rule="F1"), desks(claims, rule="F10")) == ([4, 5], [])


def test_a_told_fact_is_weighed_too(log):
    consult(log, context={"desk": 1})
    consult(log, {"Mike has an alibi": 0.9}, context={"desk": 2})
    assert desks(log, where="?who has an alibi>0.5") == [2]
    assert desks(log, where="John has an alibi=0.2") == [1]
    assert desks(log, where="John is guilty<0.1") == [2]


def test_a_case_is_shown_with_its_steps_and_reasons(claims):
    done = audit("show", claims, "--context", "case=C-5")
    assert done.stdout.startswith("case C-5\n")
    assert "F2 added 0.4 to the claim is suspicious: 0.5 -> 0.7 (IF new)" in done.stdout
    assert 'F1  amount > 5000 (amount = 7000) → 1.00 × 0.5  "a large amount"' in done.stdout
    assert "C-4" not in done.stdout
    lines = audit("show", claims, "--context", "case=C-5", "--json").stdout.splitlines()
    session = json.loads(lines[0])["session"]
    assert [*map(json.loads, lines)] == [r for r in records_in(claims) if r["session"] == session]


def test_a_scored_row_is_found_by_its_id_and_gets_its_reasons(log):
    rows = [{"id": f"C-{n}", "amount": n, "filed": "2026-03-01"} for n in range(4990, 5010)]
    credent.score(credent.parse(ROUTES), pandas.DataFrame(rows), audit=log)
    done = audit("show", log, "--context", "id=C-5001").stdout
    assert (done.count("row "), "F1  amount > 5000 (amount = 5001)" in done) == (1, True)
    totals = summary(log)
    assert (totals.sessions, totals.cases, totals.rules["F1"]) == (1, 20, 9)


@pytest.mark.parametrize(
    "value", ["C-7", 'a "b"', "é", 7, "007", 0.5, True, UUID(int=7), date(2026, 3, 7)]
)
def test_any_context_is_found_deep_in_a_long_trail(log, value):
    with Trail(log) as trail:
        engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=trail, context={"of": value})
        for number in range(120):
            consult(trail, context={"of": f"C-7{number}"}, rules=THEFT + "#" * (number // 20))
            if number == 50:
                engine.reset()
            elif number == 80:
                engine.tell("Bo left prints")
        engine.close()
    for wanted in (value, str(value)):
        [case] = list_cases(log, context={"of": wanted})
        assert (case.conclusions, case.failure) == ({"Bo is guilty": 0.7}, None)
    [case] = list_cases(log, context={"of": "C-7110"})
    assert "John is guilty: probably" in next(case.account.reasons())


def test_a_break_far_from_the_case_is_still_reported(log):
    with Trail(log) as trail:
        for number in range(100):
            consult(trail, context={"case": f"C-{number}"})
    lines = log.read_bytes().splitlines(keepends=True)
    lines[302] = lines[302].replace(b'"cf":0.2', b'"cf":0.3')
    log.write_bytes(b"".join(lines))
    for command in ("show", "list", "summary"):
        assert ":303: the hash is wrong" in audit(command, log, "--context", "case=C-1").stderr


def test_with_the_key_a_masked_value_is_found(log):
    with Trail(log, key="k", mask=["who", "case"]) as trail:
        for desk, who in enumerate(["John", '"Mary Ann"']):
            consult(trail, {f"{who} left prints": 1}, context={"case": f"C-{desk}", "desk": desk})
    assert desks(log, key="k", context={"case": "C-1"}) == [1]
    assert desks(log, key="k", where="John is guilty>0.6") == [0]
    assert desks(log, key="k", where='"Mary Ann" is guilty') == [1]
    for words in ("Mary Ann", '"Mary Ann" left', "John is guilty"):
        assert len({each.record["session"] for each in show(log, key="k", statement=words)}) == 1
    hidden = list_cases(log, context={"case": "C-1"})
    assert list(hidden) == []
    assert hidden.notices == ["case: 2 cases left out, since the trail hides the answer"]


def test_a_private_value_equals_but_has_no_order(log):
    with Trail(log, key="k") as trail:
        route_claims(trail, ROUTES.replace("amount: number", "amount: number {private}"))
    assert desks(log, key="k", where="amount=2000") == [3]
    assert "5 cases left out" in summary(log, key="k", where="amount>2000").notices[0]


def test_the_summary_counts_and_totals(claims):
    found = json.loads(audit("summary", claims, "--json").stdout)
    assert (found["sessions"], found["never_fired"]) == (5, ["F10"])
    assert found["outputs"]["route"] == {"pay": 2, "review": 2, "investigate": 1}
    assert found["amounts"]["fee"] == {
        "cases": 5,
        "total": 1600,
        "least": 10,
        "most": 700,
        "mean": 320,
    }
    assert found["certainties"] == {"the claim is suspicious": {"probably": 1, "maybe": 2}}
    assert found["rules"] == {"LET fee": 5, "D2": 2, "F1": 2, "F2": 2, "LET route": 2, "D1": 1}
    assert "  review       2   40.0%" in audit("summary", claims).stdout
    assert audit("summary", claims, "--until", "2020-01-01").stdout == "no case matches\n"


def test_the_rules_of_an_older_trail_of_decisions_are_rebuilt(log):
    with Trail(log, detail="decisions") as trail:
        consult(trail)
    rewrite(log, [{n: v for n, v in each.items() if n != "fired"} for each in records_in(log)])
    assert summary(log).rules == {"R2": 1, "R3": 1}


@pytest.mark.parametrize("fired", [["R3"], ["R1", "R2", "R3"]])
def test_replay_checks_which_rules_are_said_to_have_fired(log, fired):
    with Trail(log, detail="decisions") as trail:
        consult(trail)
    rewrite(log, [each | {"fired": fired} if "fired" in each else each for each in records_in(log)])
    assert audit("replay", log).exit_code == 1


def test_many_values_and_statements_are_counted_together(log, monkeypatch):
    monkeypatch.setattr(summaries, "MOST_VALUES", 10)
    rules = credent.parse(f"INPUT n: number\nLET half = n / 2\n{THEFT}")
    with Trail(log) as trail:
        for n in range(100):
            credent.consult(rules, {f"p{n} left prints": 1}, data={"n": n}, audit=trail)
    totals = summary(log)
    assert (totals.outputs["half"]["(other values)"], totals.amounts["half"]) == (
        90,
        (100, 2475, 0, 49.5),
    )
    assert totals.certainties == {"?who is guilty": {"probably": 100}}


def test_a_row_has_the_outcome_the_contradiction_and_the_failure(log):
    run_ruleset("alibi", log)
    consult(log, {"it rains": 1, "it is dry": 1}, "IF it rains THEN it is dry {cf -1}")
    with pytest.raises(CredentError):
        consult(log, {"it snows": 1})
    killed = credent.KnowledgeEngine(credent.parse(THEFT), audit=log)
    killed.reset()
    alibi, dry, failed, unended = map(json.loads, audit("list", log, "--json").stdout.splitlines())
    assert (alibi["conclusion"], alibi["certainty"]) == ("Vera is guilty", 0.7965)
    assert alibi["asserted"] == "Vera has a motive; Vera is charged"
    assert (dry["conclusion"], dry["contradiction"]) == (None, "it is dry")
    assert ("it snows" in failed["failure"], unended["failure"]) == (True, "it never ended")
    assert [summary(log, where=each).cases for each in ("contradiction", "failure")] == [1, 2]


def test_the_columns_are_the_context_the_outputs_and_then_the_trails_own(claims):
    heading, first, *_ = audit("list", claims).stdout.splitlines()
    assert heading.split()[:8] == [
        "case",
        "office",
        "desk",
        "fee",
        "route",
        "time",
        "conclusion",
        "certainty",
    ]
    assert first.split()[:5] == ["C-1", "south", "1", "10", "pay"]


TEXTS = {"=name": "=1+1", "plus": "+A1", "zip": "007", "debt": -5, "time": "a\nb", "long": 2**60}


def test_text_stays_text_in_csv(log, tmp_path):
    consult(log, context=TEXTS)
    out = tmp_path / "out.csv"
    assert audit("list", log, "-o", out).stdout.startswith("wrote 1 case")
    with open(out, newline="", encoding="utf-8") as file:
        heading, row = csv.reader(file)
    assert heading[:7] == ["'=name", "plus", "zip", "debt", "time", "long", "time (trail)"]
    assert row[:6] == ["'=1+1", "'+A1", "007", "-5", "a\nb", str(2**60)]


def test_text_stays_text_in_a_workbook_and_a_time_is_a_time(log, tmp_path):
    consult(log, context=TEXTS)
    list_cases(log).save(out := tmp_path / "out.xlsx")
    _, row = CalamineWorkbook.from_path(str(out)).get_sheet_by_index(0).to_python()
    assert row[:6] == ["=1+1", "+A1", "007", -5, "a\nb", str(2**60)]
    assert isinstance(row[6], datetime)


def test_a_list_is_written_whole_and_never_over_a_trail(claims, tmp_path):
    (out := tmp_path / "out.csv").write_text("old")
    assert audit("list", claims, "--where", "rout=pay", "-o", out).exit_code == 2
    assert out.read_text() == "old"
    consult(other := tmp_path / "trail.csv")
    assert "this is a trail" in audit("list", claims, "-o", other).stderr
    assert "end it in .csv or .xlsx" in audit("list", claims, "-o", tmp_path / "out.pdf").stderr


def test_memory_does_not_grow_with_the_trail(tmp_path):
    def peak(cases):
        with Trail(log := tmp_path / str(cases), detail="decisions") as trail:
            for number in range(cases):
                credent.consult(
                    rules, {"it rains": 1}, audit=trail, context={"case": f"C-{number}"}
                )
        tracemalloc.start()
        try:
            assert summary(log).cases == cases
            assert len(list(show(log, context={"case": "C-77"}))) == 5
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    rules = credent.parse("IF it rains THEN it is wet")
    assert 1.5 * peak(400) > peak(4000)


def test_records_with_any_fields_under_a_valid_chain_raise_nothing_unexpected(log, tmp_path):
    run_ruleset("alibi", log)
    with Trail(log, detail="decisions") as trail:
        route_claims(trail)
    row = {"id": 1, "amount": 6000, "filed": "2026-03-01"}
    credent.score(credent.parse(ROUTES), pandas.DataFrame([row]), audit=log)
    records, rng = records_in(log), random.Random(2)
    junk = [None, "", "?x", -1, 5, 1e308, [], [[]], {}, {"$": "os"}, {"$int": "z"}, True]
    for _ in range(80):
        forged = copy.deepcopy(records)
        record = rng.choice(forged)
        record[rng.choice([name for name in record if name not in ("hash", "format")])] = (
            rng.choice(junk)
        )
        rewrite(log, forged)
        for command in ("list", "summary", "show"):
            for filters in ((), ("--where", "?who is at large<1")):
                assert audit(command, log, *filters).exit_code in (0, 2)
        assert list_cases(log).save(tmp_path / "out.xlsx") >= 6
        assert "<main" in report(log).html


def test_an_extract_by_context_verifies_the_whole_trail(log):
    with Trail(log) as trail:
        for number in range(200):
            consult(trail, context={"case": f"C-{number}"})
    found = report(log, context={"case": "C-77"}).verification
    assert (found.sessions, found.notices) == (200, ())


@pytest.mark.parametrize("key", [None, "wrong"])
@pytest.mark.parametrize("where", ["John is guilty<0.1", "John is guilty>0.1", "case!=C-1"])
def test_without_the_right_key_a_masked_value_answers_nothing(log, key, where):
    with Trail(log, key="k", mask=["who", "case"]) as trail:
        consult(trail, context={"case": "C-1"})
    found = summary(log, key=key, where=where)
    assert (found.cases, "1 case left out" in found.notices[0]) == (0, True)
    assert summary(log, key=key, where="?who is guilty>0.6").cases == 1
    assert summary(log, key="k", where="john is guilty>0.6").cases == 1


def test_a_session_that_was_resumed_leads_to_its_whole_case(log):
    first = consult(log).session_id
    with credent.resume(log) as engine:
        engine.forget("John has an alibi")
    assert [case.leading for case in list_cases(log, session=first)] == [("John is guilty", 0.7)]


def test_digits_are_read_as_they_were_typed(log):
    for desk, id in enumerate([7, "007", 11750]):
        consult(log, context={"id": id, "desk": desk})
    assert [desks(log, context={"id": each}) for each in ("7", "007")] == [[0], [1]]
    with pytest.raises(CredentError, match="two ways"):
        desks(log, where="id=11,750")


def test_a_field_of_a_list_and_an_observation_can_be_asked_for(log):
    rules = credent.parse("INPUT items: list\nINPUT items.price: number\nLET n = count(items)")
    for desk, prices in enumerate([[1, 2], [3, 9]]):
        data = {"items": [{"price": each} for each in prices]}
        credent.consult(rules, data=data, audit=log, context={"desk": desk})
    assert [desks(log, where=f"items.price{each}") for each in ("=2", ">5")] == [[0], [1]]
    hypotheses = credent.load(RULESETS / "three_hypotheses.rules")
    for desk in (2, 3):
        credent.posterior(hypotheses, {"E1": desk == 2}, audit=log, context={"desk": desk})
    assert [desks(log, where=each) for each in ("E1", "E1=no")] == [[2], [3]]


@pytest.mark.parametrize("length", [10, 16, 19, 27])
def test_until_takes_in_a_case_at_the_time_that_is_printed(log, length):
    consult(log)
    assert summary(log, until=records_in(log)[0]["timestamp"][:length]).cases == 1
