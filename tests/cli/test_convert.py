"""`credent convert`, and tables wherever a command takes rules."""

import json
import os
import subprocess
import sys

import attrs
import click
import pytest
from click.testing import CliRunner
from pytest import approx
from tables import CASES, save, save_workbook

from credent.cli import main
from credent.cli.group import COMMANDS
from credent.cli.options import TableOption
from credent.knowledge_tables.options import TableOptions

FACTS = CASES / "plant.facts"


def credent(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def conclusions(*arguments):
    done = credent("run", *arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return {each["statement"]: each["cf"] for each in json.loads(done.stdout)["conclusions"]}


def test_converted_rules_give_the_tables_answers_and_keep_its_codes(tmp_path):
    rules = tmp_path / "plants.rules"
    assert credent("convert", CASES / "linked", "-o", rules).stdout.startswith("Wrote 5 rules")
    assert conclusions(rules, FACTS) == approx({"root rot": 0.61, "thirst": 0.5136})
    assert conclusions(rules, "--fact", "G02=0.5") == approx({"root rot": 0.4})


def test_without_an_output_the_rules_are_printed_with_their_rows():
    printed = credent("convert", CASES / "mb_md_only.csv", "--measures", "difference").stdout
    assert "R2: IF soft stem THEN root rot {cf 0.8}  # mb_md_only.csv:3\n" in printed


@pytest.mark.parametrize("beside", [[], ["own.rules"]])
def test_convert_and_check_name_what_was_not_read(tmp_path, monkeypatch, beside):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.rules").write_text("IF wet THEN slippery")
    (tmp_path / "today.facts").write_text("a")
    (tmp_path / "kb").mkdir()
    save(tmp_path / "kb", rules="if,then,notes,p,q / a,x,new,5,7", users="login,role / ann,admin")
    given = ["kb", *beside, "--ignore-column", "p", "--ignore-column", "q"]
    runs = [
        credent("convert", *given),
        credent("convert", *given, "-o", "kb.rules"),
        credent("check", *given),
        credent("check", *given, "today.facts"),
    ]
    assert [done.exit_code for done in runs] == [0, 0, 0, 0]
    for said in (*(done.stdout for done in runs), (tmp_path / "kb.rules").read_text()):
        assert [said.count(part) for part in ('"notes"', '"p"', '"q"', "users.csv")] == [1] * 4
    assert credent("check", *given, "--ignore", "unread").stdout == ""


@pytest.mark.parametrize("text", ["", "CREATE TABLE t (a int);\nINSERT INTO t VALUES (1);\n"])
def test_a_file_without_rules_is_not_converted(tmp_path, text):
    (tmp_path / "clinic.sql").write_text(text)
    assert credent("convert", tmp_path / "clinic.sql", "-o", tmp_path / "a.rules").exit_code == 2
    assert not (tmp_path / "a.rules").exists()


@pytest.mark.parametrize(
    ("table", "arguments"),
    [
        ("disease,symptom / flu,fièvre 热", ["convert"]),
        ("disease,symptom / flu,fièvre 热", ["graph", "--format", "dot"]),
        ("sign,ill" + " / fièvre 热,yes / calm,no" * 5, ["learn", "--target", "ill"]),
    ],
)
def test_a_printed_file_is_utf_8_under_any_code_page(tmp_path, table, arguments):
    command = [sys.executable, "-m", "credent", *arguments, save(tmp_path, kb=table) / "kb.csv"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "fièvre 热" in done.stdout.decode()


def test_a_refused_table_leaves_the_output_as_it_was(tmp_path):
    rules = tmp_path / "old.rules"
    rules.write_text("old")
    done = credent("convert", CASES / "mb_md_only.csv", "-o", rules)
    assert (done.exit_code, rules.read_text()) == (2, "old")
    assert "--measures" in done.stderr


def test_a_table_is_never_overwritten_with_rules(tmp_path):
    table = save(tmp_path, kb="if,then / a,x") / "kb.csv"
    assert credent("convert", table, "-o", table).exit_code == 2
    assert table.read_text() == "if,then\na,x\n"


def test_run_takes_a_table_with_options_and_facts_from_tables_and_json(tmp_path):
    save(tmp_path, one="statement,cf / yellow leaves,0.8")
    (tmp_path / "two.json").write_text('{"soft stem": "50%"}')
    files = (CASES / "mb_md_only.csv", tmp_path / "one.csv", tmp_path / "two.json")
    assert conclusions(*files, "--measures", "apart") == approx({"root rot": 0.6})


def test_a_table_option_without_a_table_is_refused_and_not_ignored(tmp_path):
    (tmp_path / "a.rules").write_text("IF a THEN x {mb 0.8, md 0.2}")
    assert "MEASURES apart" in credent("run", tmp_path / "a.rules", "--measures", "apart").stderr


def test_each_option_of_the_reader_has_a_flag():
    command = main.get_command(click.Context(main), "convert")
    flags = {each.name for each in command.params if isinstance(each, TableOption)}
    assert flags == set(attrs.fields_dict(TableOptions))


def test_explanations_checks_and_the_trail_point_at_the_row(tmp_path):
    table, trail = CASES / "long_from_excel.csv", tmp_path / "trail.jsonl"
    assert "long_from_excel.csv:8" in credent("explain", table, FACTS, "--goal", "thirst").stdout
    credent("run", table, FACTS, "--audit", trail)
    assert "thirst {cf 0.3}  # long_from_excel.csv:8" in trail.read_text()
    assert credent("audit", "replay", trail).exit_code == 0
    twice = save(tmp_path, kb="rule,if,then,cf / R1,a,x,0.5 / R2,a,x,0.5") / "kb.csv"
    assert "kb.csv:3" in credent("check", twice).stdout


# A table holds no probabilities, so `bayes` has no use for one.
@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "bayes"])
def test_every_command_that_takes_rules_takes_the_table_options_once(name):
    command = main.get_command(click.Context(main), name)
    for each in getattr(command, "commands", {name: command}).values():
        flags = [flag for parameter in getattr(each, "params", ()) for flag in parameter.opts]
        assert len(flags) == len(set(flags))
        assert ("--cf-column" in flags) == bool({"rules", "--rules", "tables"} & set(flags))


def test_a_table_beside_a_rule_file_still_cites_its_rows(tmp_path):
    (tmp_path / "own.rules").write_text("IF wet THEN slippery")
    book = save_workbook(
        tmp_path / "kb.xlsx", {"rules": [["if", "then", "cf"], ["rain", "wet", 0.5]]}
    )
    assert credent("convert", tmp_path / "own.rules", book).stdout.splitlines() == [
        "R1: IF wet THEN slippery {cf 1}",
        "R2: IF rain THEN wet {cf 0.5}  # kb.xlsx[rules]:2",
    ]


@pytest.mark.parametrize("told", ["leaf is not green", "Leaf is NOT green", "leaf  is not green."])
def test_a_name_that_holds_is_not_is_told_as_it_stands(tmp_path, told):
    save(tmp_path, kb="disease,symptom,cf / rot,leaf is not green,0.8 / health,leaf is green,0.5")
    assert conclusions(tmp_path / "kb.csv", "--fact", told) == {"rot": 0.8}
