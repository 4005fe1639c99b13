"""`credent evaluate` and `credent fit`."""

import json
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import credent
from credent.cli import main

RULES = "# Ours.\r\nR1: IF a THEN rot   {cf 0.2}  # a guess\r\nR2: IF b THEN mould {cf 0.9}\r\n"
#: Rot is right wherever a is the larger.
ROWS = [(a / 10, b / 10) for a in range(1, 10) for b in range(1, 10) if a != b]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.rules").write_bytes(RULES.encode())
    rows = (f"{a},{b},{'rot' if a > b else 'mould'}\n" for a, b in ROWS)
    Path("p.csv").write_text("a,b,truth\n" + "".join(rows))


def run(command, *more, rules="p.rules", status=0):
    done = CliRunner().invoke(main, [command, rules, "p.csv", "--label", "truth", *more])
    assert done.exit_code == status, done.output
    return done


def test_evaluate_prints_its_figures_and_draws_them():
    right = sum((a * 0.2 > b * 0.9 + 1e-9) == (a > b) for a, b in ROWS) / len(ROWS)
    output = run("evaluate", "-o", "page.html").stdout
    assert output.startswith(f"Accuracy {right:.1%} on 72 cases, where always saying")
    assert 'p.csv:73: the label is "rot", and the rules say "mould"' in output
    assert f"Accuracy {right:.1%}" in Path("page.html").read_text("utf-8")
    assert json.loads(run("evaluate", "--json").stdout)["accuracy"] == right


def test_fit_writes_a_file_that_differs_only_in_its_numbers():
    output = run("fit", "-o", "fitted.rules").stdout
    written = Path("fitted.rules").read_bytes().decode()
    assert written != RULES
    assert re.sub(r"0\.\d+", "", written) == re.sub(r"0\.\d+", "", RULES)
    assert float(re.search(r"after, cross-validated +(\S+)%", output)[1]) > 90
    assert run("fit").stdout.splitlines() == written.splitlines()
    assert json.loads(run("fit", "--json").stdout)["text"] == written


def test_a_table_comes_back_as_rules():
    Path("table.csv").write_text("symptom,disease,cf\na,rot,0.2\nb,mould,0.9\n")
    run("fit", "-o", "fitted.rules", rules="table.csv")
    first, second = credent.load("fitted.rules").inferences
    assert first.cf == pytest.approx(second.cf, abs=0.1)
    assert "# table.csv:2" in Path("fitted.rules").read_text()


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [("fit", "p.rules", "is an input"), ("fit", "p.csv", "table"), ("evaluate", "p.csv", "a page")],
)
def test_no_input_is_overwritten(command, output, cause):
    before = Path(output).read_bytes()
    assert cause in run(command, "-o", output, status=2).stderr
    assert Path(output).read_bytes() == before


def test_a_bad_label_is_given_its_row():
    Path("p.csv").write_text("a,b,truth\n1,0,rot\n1,0,blight\n")
    expected = 'p.csv:3: column C ("truth"): the label "blight" names no conclusion'
    assert run("fit", status=2).stderr.startswith(expected)


def test_a_file_without_cases_is_refused():
    Path("p.csv").write_text("a,b,truth\n")
    assert "no case" in run("evaluate", status=2).stderr


def test_only_fit_needs_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    run("evaluate")
    assert "credent fit needs the fit extra" in run("fit", status=2).stderr
