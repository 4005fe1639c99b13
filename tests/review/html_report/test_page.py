import re

import pandas
import pytest
from random_sessions import random_session, started
from trails import (
    audit,
    cases_on,
    consult,
    overview_on,
    records_in,
    rewrite,
    route_claims,
    run_ruleset,
)

import credent
from credent import Trail
from credent.review import report, verify
from credent.review.html_report import page as page_module


def statements_in(page):
    (case,) = cases_on(page)
    return [(text, cf, rows, [s[1:] for s in steps]) for text, rows, cf, _, steps in case["nodes"]]


def test_the_command_writes_one_file_that_refers_to_no_other(log, tmp_path):
    run_ruleset("car_theft", log)
    assert audit("report", log, "-o", tmp_path / "page.html").exit_code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"trail.jsonl", "page.html"}
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "The chain is intact" in page
    assert re.findall(r'(?:src|href)="([^"]*)"', page) == ["data:,"]


def test_a_broken_trail_gets_a_page_that_says_so(log, tmp_path):
    consult(log)
    log.write_bytes(log.read_bytes().replace(b'"cf":0.2', b'"cf":0.3'))
    assert audit("report", log, "-o", tmp_path / "page.html").exit_code == 1
    assert re.search(
        "Line 3, in .*: the hash is wrong", (tmp_path / "page.html").read_text("utf-8")
    )


def test_a_report_never_overwrites_a_trail(log):
    consult(log)
    before = log.read_bytes()
    assert (audit("report", log, "-o", log).exit_code, log.read_bytes()) == (2, before)


def test_an_unwritable_output_is_named(log, tmp_path):
    consult(log)
    done = audit("report", log, "-o", tmp_path / "missing" / "page.html")
    assert (done.exit_code, "cannot be written" in done.output) == (2, True)


def test_the_steps_that_decisions_leave_out_are_rebuilt(log, tmp_path):
    consult(tmp_path / "full.jsonl")
    with Trail(log, detail="decisions") as trail:
        consult(trail)
    assert statements_in(report(log)) == statements_in(report(tmp_path / "full.jsonl"))
    assert statements_in(report(log))[-1][:2] == ("John is guilty", 0.642857)


LOANS = """
IF the income is ?income AND ?income < 30000 THEN the loan is refused {cf 0.9}
IF the address is new THEN the loan is refused {cf 0.2}
"""


def verdicts_in(log):
    case = cases_on(report(log))[-1]
    return [case["nodes"][at][:3:2] for at in case.get("verdicts", ())], " ".join(case["about"])


def decide(log, kind, **options):
    with Trail(log, detail="decisions" if kind == "decisions" else "full", **options) as trail:
        if kind == "scored":
            cases = pandas.DataFrame({"income": [20000], "the address is new": [1]})
            credent.score(credent.parse(LOANS), cases, audit=trail)
        else:
            consult(trail, {"the income is 20000": 1, "the address is new": 1}, LOANS)


@pytest.mark.parametrize("mask", [(), "income"])
@pytest.mark.parametrize("kind", ["full", "decisions", "scored"])
def test_the_verdict_is_the_one_that_was_recorded(log, kind, mask):
    decide(log, kind, mask=mask)
    assert verdicts_in(log)[0] == [["the loan is refused", 0.92]]


@pytest.mark.parametrize("kind", ["full", "decisions", "scored"])
def test_a_forged_verdict_is_shown_as_recorded_and_gets_no_rebuilt_steps(log, kind):
    decide(log, kind)
    *earlier, last, end = records_in(log)
    if kind == "full":
        last |= {"contribution": 7, "after": 0.4}
    else:
        last["conclusions"][0]["cf"] = 0.4
    rewrite(log, [*earlier, last, end])
    verdicts, about = verdicts_in(log)
    assert verdicts == [["the loan is refused", 0.4]]
    assert ("replay does not reach" in about) == (kind != "full")


@pytest.mark.parametrize("kind", ["decisions", "scored"])
def test_a_verdict_that_was_not_recorded_is_not_shown(log, kind):
    decide(log, kind)
    *earlier, last, end = records_in(log)
    rewrite(log, [*earlier, last | {"conclusions": []}, end])
    assert verdicts_in(log)[0] == []


@pytest.mark.parametrize("seed", range(10))
def test_decisions_give_the_verdicts_of_a_full_trail_with_their_steps(log, tmp_path, seed):
    rules, deeds = random_session(seed)
    for path, detail in ((log, "decisions"), (tmp_path / "full", "full")):
        with Trail(path, detail=detail) as trail, started(rules, trail, []) as engine:
            for deed in deeds:
                deed(engine)
    verdicts, about = verdicts_in(log)
    assert sorted(verdicts) == sorted(verdicts_in(tmp_path / "full")[0])
    assert "steps rebuilt" in about


def marked(page):
    return [is_broken for _, _, is_broken, _ in overview_on(page)["rows"]]


def test_a_break_names_its_case_and_marks_all_from_there_on(log):
    route_claims(log)
    log.write_bytes(log.read_bytes().replace(b'"amount":2000', b'"amount":200'))
    assert marked(report(log)) == [False, False, True, True, True]
    assert "in <bdi>case C-3</bdi>" in report(log, where="desk=5").html


def test_a_missing_key_is_no_tampering(log):
    with Trail(log, key="k") as trail:
        route_claims(trail)
    page = report(log)
    assert ("was not checked" in page.html, "Verification failed" in page.html) == (True, False)
    assert not any(marked(page))
    assert audit("verify", log).output.startswith("not checked: ")
    assert all(marked(report(log, key="another")))


def test_an_extract_says_so_and_a_checked_head_is_named(log):
    route_claims(log)
    head = verify(log).head
    assert "an extract" not in report(log).html
    page = report(log, where="route=pay", head=head)
    assert ("This is an extract" in page.html, len(marked(page))) == (True, 2)
    assert f"checked against the head <code>{head}" in page.html
    assert all(marked(report(log, head="0" * 64)))


def test_past_its_room_a_page_has_outcomes_without_proofs(log, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_DETAIL", 1)
    monkeypatch.setattr(page_module, "MOST_CASES", 4)
    route_claims(log)
    page = report(log)
    assert (
        "first 4 cases are listed" in page.html and "first 1 cases have their proofs" in page.html
    )
    assert overview_on(page)["totals"]["cases"] == 5
    nodes = cases_on(page)[-1]["nodes"]
    assert [each[0] for each in nodes] == [
        "fee = 600",
        'route = "review"',
        "the claim is suspicious",
    ]
