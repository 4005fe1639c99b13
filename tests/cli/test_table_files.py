"""All commands read a file of facts or cases alike."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from tables import save_workbook

from credent.cli import main

FLU = "IF fièvre THEN flu {cf 0.6}\nIF toux THEN flu {cf 0.5}\n"

#: For each command, a table in which `toux` is certain, and how it is read.
TABLES = {
    "run": ("statement,cf\ntoux,1\nfièvre,{cell}\n", ()),
    "explain": ("toux,1\nfièvre,{cell}\n", ("--goal", "flu")),
    "score": ("id,toux,fièvre\na,1,{cell}\n", ("-o", "out.csv")),
    "test": ("case,toux,fièvre,EXPECT flu,EXPECT toux\na,1,{cell},{flu},{cell}\n", ()),
}

each_command = pytest.mark.parametrize("command", TABLES)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("flu.rules").write_text(FLU, encoding="utf-8")


def credent_command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def read(command, cell, flu, *options, encoding="utf-8"):
    table, arguments = TABLES[command]
    Path("t.csv").write_text(table.format(cell=cell, flu=flu), encoding=encoding)
    return credent_command(command, "flu.rules", "t.csv", *arguments, *options)


def assert_concludes(command, done, flu):
    assert done.exit_code == 0, done.output
    if command != "test":
        assert flu in (Path("out.csv").read_text() if command == "score" else done.stdout)


@each_command
@pytest.mark.parametrize("blank", ["NA", "nan", "NaN", "<NA>", "-", "—", "N/A", "NULL", "－"])
def test_a_blank_cell_is_blank_to_every_command(command, blank):
    assert_concludes(command, read(command, blank, "0.5"), "0.5")


@pytest.mark.parametrize("blank", ["null", '"NA"', '""'])
def test_a_blank_is_blank_in_json_too(blank):
    Path("f.json").write_text(f'{{"toux": 1, "fi\\u00e8vre": {blank}}}')
    assert_concludes("run", credent_command("run", "flu.rules", "f.json"), "0.5")


@each_command
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_of_a_table_does_not_garble_the_rules(command, encoding):
    done = read(command, "1", "0.8", "--encoding", encoding, encoding=encoding)
    assert_concludes(command, done, "0.8")


@each_command
def test_rules_beside_a_table_have_an_option_of_their_own(command):
    Path("flu.rules").write_text(FLU, encoding="cp1252")
    done = read(command, "1", "0.8", "--encoding", "cp1252", encoding="cp1252")
    assert "flu.rules:1: this is not UTF-8" in done.stderr
    assert "--rules-encoding cp1252" in done.stderr
    assert (
        " --encoding cp1252"
        in read(command, "1", "0.8", "--rules-encoding", "cp1252", encoding="cp1252").stderr
    )
    assert_concludes(command, read(command, "1", "0.8", "--rules-encoding", "cp1252"), "0.8")


@pytest.mark.parametrize("facts", ["f.facts", "f.xlsx"])
def test_without_a_csv_file_one_encoding_serves_for_all(facts):
    Path("flu.rules").write_text(FLU, encoding="cp1252")
    Path("f.facts").write_text("fièvre\n", encoding="cp1252")
    save_workbook("f.xlsx", {"facts": [["fièvre", 1]]})
    assert_concludes(
        "run", credent_command("run", "flu.rules", facts, "--encoding", "cp1252"), "0.6"
    )
