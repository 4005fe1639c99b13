"""The tables in tests/cases/tables, whose answers were worked out from the formulas."""

import csv
import shutil

import pytest
from pytest import approx
from tables import CASES, brief, rows_of, save_workbook

import credent
from credent import CredentError
from credent.errors import Place

FACTS = {"yellow leaves": 0.8, "soft stem": 0.5, "dry soil": 0.4}
USUAL = {"root rot": 0.61, "thirst": 0.5136}
ANSWERS = {
    "long.csv": USUAL,
    "long_from_excel.csv": USUAL,
    "matrix.csv": USUAL,
    "matrix_turned.csv": USUAL,
    "linked": USUAL,
    "experts": USUAL,
    "rule_per_row.csv": {"root rot": 0.45, "thirst": 0.4},
}


def answers(path, facts=FACTS, **options):
    result = credent.consult(credent.load(path, **options), facts)
    return {statement.lower(): cf for statement, cf in result.items()}


def files_of(case):
    path = CASES / case
    return sorted(path.iterdir()) if path.is_dir() else [path]


@pytest.mark.parametrize("case", ANSWERS)
def test_each_layout_gives_its_answers(case):
    assert answers(CASES / case) == approx(ANSWERS[case])


@pytest.mark.parametrize("case", ANSWERS)
def test_each_layout_gives_the_same_as_sheets_of_a_workbook(case, tmp_path):
    sheets = {file.stem: rows_of(file) for file in files_of(case)}
    assert answers(save_workbook(tmp_path / "book.xlsx", sheets)) == approx(ANSWERS[case])


def each_cell(change):
    return lambda rows: [[change(cell) for cell in row] for row in rows]


HABITS = {
    "a title": lambda rows: [["Plants, 2024"], ["Made by", "the nursery"], [], *rows],
    "empty rows": lambda rows: [each for row in rows for each in ([], row, [""] * len(row))],
    "stray spaces": each_cell(lambda cell: f" {cell.replace(' ', '  ')}\u00a0"),
    "capitals": each_cell(str.upper),
    "decimal commas": each_cell(lambda cell: cell.replace("0.", "0,")),
    "an empty first column": lambda rows: [["", *row] for row in rows],
    "trailing separators": lambda rows: [[*row, "", ""] for row in rows],
    "a remark below": lambda rows: [*rows, [], ["Source: the nursery"]],
}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("habit", HABITS)
def test_the_way_that_a_table_was_saved_changes_nothing(habit, separator, tmp_path):
    for case, expected in ANSWERS.items():
        folder = tmp_path / case
        folder.mkdir()
        for file in files_of(case):
            with (folder / file.name).open("w", encoding="utf-8-sig", newline="") as copy:
                csv.writer(copy, delimiter=separator).writerows(HABITS[habit](rows_of(file)))
        assert answers(folder) == approx(expected), case


@pytest.mark.parametrize("case", [*ANSWERS, "same_name"])
def test_the_text_of_a_table_reads_back_as_the_same_knowledge(case):
    table = credent.load(CASES / case)
    text = credent.parse(table.text)
    assert brief(text) == brief(table)
    assert [rule.name for rule in text.inferences] == [rule.name for rule in table.inferences]
    assert text.aliases == table.aliases


def test_facts_are_told_by_code_and_a_symptom_in_no_rule_may_be_told():
    facts = {"G01": 0.8, "g02": 0.5, "G03": 0.4, "pot > 30 cm (wide, or deep)": 1}
    assert answers(CASES / "linked", facts) == approx(USUAL)


def test_g_1_is_not_g_10():
    assert answers(CASES / "long_from_excel.csv", {"G.10": 1}) == approx({"root rot": 0.8})


@pytest.mark.parametrize("wilt", ["G1", "wilt"])
def test_a_symptom_and_a_disease_with_one_name_are_two_statements(wilt):
    result = credent.consult(credent.load(CASES / "same_name"), {wilt: 0.8, "G2": 0.4})
    assert dict(result) == approx({"wilt (P1)": 0.4})
    assert result["P1"] == approx(0.4)


def test_two_symptoms_with_one_name_must_be_told_by_code(tmp_path):
    folder = shutil.copytree(CASES / "same_name", tmp_path / "same")
    (folder / "symptoms.csv").write_text("kode_gejala,gejala\nG1,droop\nG2,Droop\n")
    assert answers(folder, {"G1": 0.8, "G2": 0.4}) == approx({"wilt": 0.4})
    with pytest.raises(CredentError, match=r"droop \(G1\).*Droop \(G2\)"):
        answers(folder, {"droop": 1})


def test_mb_and_md_alone_are_refused_with_the_option():
    with pytest.raises(CredentError, match="--measures"):
        credent.load(CASES / "mb_md_only.csv")


@pytest.mark.parametrize(
    ("measures", "cf"), [("textbook", 0.777778), ("difference", 0.688), ("apart", 0.6)]
)
def test_each_convention_for_mb_and_md_gives_its_own_answer(measures, cf):
    table = credent.load(CASES / "mb_md_only.csv", measures=measures)
    for ruleset in (table, credent.parse(table.text)):
        result = credent.consult(ruleset, {"yellow leaves": 0.8, "soft stem": 0.5})
        assert result["root rot"] == approx(cf, abs=1e-6)


def test_experts_are_averaged_by_their_source_weights(tmp_path):
    (tmp_path / "trust.rules").write_text("SOURCE A = 0.25\nSOURCE B = 0.75\n")
    for paths in (
        [CASES / "experts", tmp_path / "trust.rules"],
        [tmp_path / "trust.rules", CASES / "experts"],
    ):
        result = credent.consult(credent.load(*paths), {"G01": 1})
        assert result["root rot"] == approx(0.25 * 0.4 + 0.75 * 0.8)


def test_linked_files_may_be_named_one_by_one():
    assert dict(credent.consult(credent.load(*files_of("linked")), FACTS)) == approx(USUAL)


def test_rules_taken_from_beside_their_weights_do_not_get_a_cf_of_1():
    with pytest.raises(CredentError, match=r"daftar cf\.csv holds weights"):
        credent.load(CASES / "experts" / "daftar rule.csv")


def test_a_rule_points_at_its_sheet_and_row(tmp_path):
    book = save_workbook(
        tmp_path / "plants.xlsx", {"rules": rows_of(CASES / "long_from_excel.csv")}
    )
    ruleset = credent.load(book)
    assert ruleset.inferences[3].place == Place(f"{book}[rules]", 8)
    assert "THEN thirst {cf 0.3}  # plants.xlsx[rules]:8\n" in ruleset.text
