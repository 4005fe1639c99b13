import json
import re

import pandas
import pytest
from random_sessions import random_session, started
from trails import audit, consult, records_in, rewrite, run_ruleset

import credent
from credent import Trail
from credent.review import report


@pytest.fixture
def log(tmp_path):
    return tmp_path / "trail.jsonl"


def statements_in(page):
    (session,) = json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])["sessions"]
    return [
        (text, cf, [step[1:] for step in steps]) for text, cf, _, steps in session["statements"]
    ]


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
    assert "Line 3: the hash is wrong" in (tmp_path / "page.html").read_text(encoding="utf-8")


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
    section = json.loads(re.search(r'id="data">(.*?)</script>', report(log).html)[1])["sessions"][
        -1
    ]
    return [section["statements"][at][:2] for at in section["verdicts"]], section["about"]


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
