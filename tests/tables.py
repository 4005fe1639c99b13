"""Tables for tests: the cases on disk, and small ones written on the spot."""

import csv
from pathlib import Path

import xlsxwriter

from credent.language.writing import spell_condition

CASES = Path(__file__).parent / "cases" / "tables"


def save(folder, **tables):
    """Saves each table, whose rows have ` / ` between them, as a CSV file. Gives the folder."""
    for name, rows in tables.items():
        text = "".join(f"{row}\n" for row in rows.split(" / "))
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


def save_workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def rows_of(path):
    text = path.read_text(encoding="utf-8-sig")
    return list(csv.reader(text.splitlines(), delimiter=";" if ";;" in text else ","))


def brief(ruleset):
    """Each rule as `premise -> conclusion cf`."""
    return [
        f"{spell_condition(rule.premise)} -> {rule.conclusion} {rule.cf:g}"
        for rule in ruleset.inferences
    ]
