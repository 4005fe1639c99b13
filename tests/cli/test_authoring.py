"""`credent check`, `test`, `graph` and `examples`, as a person and a program use them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from credent.cli import main

ROOT = Path(__file__).parents[2]
RULESETS = ROOT / "rulesets"
COURTROOM = RULESETS / "courtroom.rules"
CAR_THEFT = (RULESETS / "car_theft.rules", RULESETS / "car_theft.facts")
TWO_WORDINGS = COURTROOM.read_text().replace("guilty {cf 0.6}", "guilty of the crime {cf 0.6}")
FAILING = "CASE a motive\nthe accused has a motive {0.5}\nEXPECT the accused is guilty {probably}"


def credent(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_is_silent_on_sound_rules():
    done = credent("check", *CAR_THEFT)
    assert (done.exit_code, done.output) == (0, "")


def test_check_exits_1_and_gives_the_line_of_a_near_miss():
    Path("court.rules").write_text(TWO_WORDINGS)
    done = credent("check", "court.rules")
    assert done.exit_code == 1
    assert done.stdout.startswith('court.rules:4: near-miss: "the accused is guilty of the crime"')
    assert credent("check", "court.rules", "--ignore", "near-miss").exit_code == 0


def test_check_prints_json_for_programs():
    [finding] = json.loads(credent("check", "-", "--json", stdin=TWO_WORDINGS).stdout)["findings"]
    assert (finding["kind"], finding["line"], finding["rules"]) == ("near-miss", 4, ["R2", "R1"])


def test_check_exits_2_on_rules_that_do_not_load():
    assert credent("check", "-", stdin="IF a THEN").exit_code == 2


def test_check_prints_control_characters_as_escapes():
    done = credent("check", "-", stdin="IF a\x1bc AND NOT a\x1bc THEN b")
    assert r"\x1b" in done.stdout and "\x1b" not in done.stdout


def test_passing_cases_print_only_the_summary():
    done = credent("test", COURTROOM, COURTROOM.with_suffix(".cases"))
    assert (done.exit_code, done.stdout) == (0, "3 of 3 cases passed.\nEvery rule fired.\n")


def test_a_failing_case_prints_its_proof_and_the_rules_that_never_fired():
    Path("my.cases").write_text(FAILING)
    done = credent("test", COURTROOM, "my.cases")
    assert done.exit_code == 1
    assert 'my.cases:3: "the accused is guilty" is 0.3 (maybe), and probably was' in done.stdout
    assert "+0.30  R2  the accused has a motive" in done.stdout
    assert done.stdout.endswith("0 of 1 case passed.\nNo case fired: R1, R3\n")


def test_cases_print_json_for_programs():
    Path("my.cases").write_text(FAILING)
    report = json.loads(credent("test", COURTROOM, "my.cases", "--json").stdout)
    [failure] = report["cases"][0]["failures"]
    assert (report["passed"], report["never_fired"], failure["found"]) == (False, ["R1", "R3"], 0.3)


def test_cases_may_use_a_scale_of_terms_that_is_loaded_beside_the_rules():
    Path("my.cases").write_text(
        "the accused has a motive {always}\nEXPECT the accused is guilty {often}"
    )
    assert credent("test", COURTROOM, RULESETS / "frequency_terms.rules", "my.cases").exit_code == 0


@pytest.mark.parametrize(
    "cases",
    ["missing.cases", CAR_THEFT[0].with_stem("frequency_terms"), COURTROOM.with_suffix(".facts")],
)
def test_a_file_that_holds_no_cases_exits_2(cases):
    assert credent("test", COURTROOM, cases).exit_code == 2


@pytest.mark.parametrize(
    ("name", "start"), [("g.SVG", "<svg"), ("g.dot", "digraph"), ("g.mmd", "flowchart")]
)
def test_graph_writes_the_format_that_the_suffix_names(name, start):
    assert credent("graph", *CAR_THEFT, "-o", name).exit_code == 0
    text = Path(name).read_text(encoding="utf-8")
    assert text.startswith(start) and "John is guilty" in text and "+0.64" in text


def test_graph_refuses_another_suffix_and_writes_nothing():
    done = credent("graph", COURTROOM, "-o", "g.png")
    assert (done.exit_code, os.listdir()) == (2, [])


def test_graph_never_writes_over_its_rules():
    Path("my.rules").write_text("IF a THEN b")
    assert credent("graph", "my.rules", "-o", "my.rules", "--format", "dot").exit_code == 2
    assert Path("my.rules").read_text() == "IF a THEN b"


def test_graph_makes_no_call():
    done = credent("graph", "-", "--fact", "a", "--format", "dot", stdin="IF a THEN CALL ring()")
    assert done.exit_code == 0 and "CALL ring" in done.stdout


def test_graph_prints_the_same_bytes_under_another_hash_seed_and_encoding():
    environment = {**os.environ, "PYTHONHASHSEED": "7", "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "credent", "graph", *CAR_THEFT]
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert printed.decode() == (ROOT / "docs/car_theft.svg").read_text(encoding="utf-8")


def test_examples_writes_every_shipped_file_into_a_new_folder():
    assert credent("examples", "new/folder").exit_code == 0
    written = {path.name: path.read_bytes() for path in Path("new/folder").iterdir()}
    assert written == {path.name: path.read_bytes() for path in RULESETS.iterdir()}


def test_examples_keeps_a_changed_file_and_restores_a_missing_one():
    credent("examples", ".")
    Path("courtroom.rules").write_text("mine")
    Path("football.rules").unlink()
    done = credent("examples", ".")
    assert Path("courtroom.rules").read_text() == "mine"
    assert "courtroom.rules, which differs" in done.stdout
    assert Path("football.rules").exists()


def test_examples_refuses_a_file_as_its_folder():
    Path("taken").write_text("mine")
    done = credent("examples", "taken")
    assert (done.exit_code, done.stderr) == (2, "taken: cannot be made a folder: it is a file\n")


def test_a_wrong_output_is_printed_with_its_proof_and_as_iso_text_in_json():
    Path("a.rules").write_text("INPUT sent: date\nLET due = sent + 30")
    Path("a.cases").write_text("sent = 2026-01-01\nEXPECT due = 2026-02-01")
    done = credent("test", "a.rules", "a.cases")
    assert done.exit_code == 1
    assert "a.cases:2: due is 2026-01-31, and 2026-02-01 was expected\n  due = " in done.stdout
    [case] = json.loads(credent("test", "a.rules", "a.cases", "--json").stdout)["cases"]
    assert case["failures"][0]["found"] == "2026-01-31"


def test_graph_takes_data_and_needs_none_beside_facts_of_the_rules():
    Path("a.rules").write_text("INPUT n: number\nIF it rains THEN LET m = n * 2\nit rains")
    Path("a.json").write_text('{"n": 4}')
    assert r"m\nnumber" in credent("graph", "a.rules", "--format", "dot").stdout
    drawn = ("graph", "a.rules", "--data", "a.json", "--format", "dot")
    assert r"m\n= 8" in credent(*drawn).stdout
    assert credent(*drawn, "-o", "a.json").exit_code == 2
