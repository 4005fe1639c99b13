import json
import re

import pytest
from trails import audit, consult, run_ruleset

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
