"""`credent score` on rules about data, and on JSON Lines."""

import json
from datetime import date, datetime
from pathlib import Path

import pytest
import xlsxwriter
from click.testing import CliRunner
from pyarrow import parquet
from random_tables import sheet_of

from credent.cli import main
from credent.tabular import delimited
from credent.tabular.arrow import json_lines


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score(rules, content, *options, cases="in.csv", output="out.jsonl"):
    Path("r.rules").write_text(rules, "utf-8")
    if content is not None:
        Path(cases).write_bytes(content.encode())
    arguments = ["score", "r.rules", cases, "-o", output, *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def rows(rules, content, *options, **files):
    done = score(rules, content, *options, **files)
    assert done.exit_code == 0, done.stderr
    return [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()]


def refusal(rules, content, **files):
    done = score(rules, content, **files)
    assert done.exit_code == 2 and not list(Path().glob("*out*"))
    return done.stderr


def echo(kind):
    return f"INPUT x: {kind}\nLET y = x"


def table(cells):
    return "id;x\n" + "".join(f"c{at};{cell}\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("text {optional}", ["007", "NA", "null", "-", ""], ["007", "NA", "null", "-", None]),
        ('one of NA, EU, "-" {optional}', ["NA", "eu", "-", ""], ["NA", "EU", "-", None]),
        ("one of 1, 2", ["1", "2.0"], [1, 2]),
        ("number {optional}", ["1,5", "1.234,50", "NA", "5%"], [1.5, 1234.5, None, 0.05]),
        ("number", ["1,500", "1,234.50"], [1500, 1234.5]),
        ("number", ["12.000", "1.500.000"], [12000, 1500000]),
        ("yes/no", ["Yes", "FALSE", "1", "n"], [True, False, True, False]),
        ("date", ["2026-01-31", "2026-01-31 00:00:00"], ["2026-01-31"] * 2),
        ("list of number", ["[1, 2.5]", "1, 2", "1,2,3", "[]"], [[1, 2.5], [1, 2], [1, 2, 3], []]),
        ("list of text", ["a, NA", "007"], [["a", "NA"], ["007"]]),
    ],
)
def test_a_cell_is_read_by_the_type_of_its_input(kind, cells, values):
    assert [row["y"] for row in rows(echo(kind), table(cells))] == values


@pytest.mark.parametrize(
    ("kind", "cell", "cause"),
    [
        ("one of a, b {default a}", "NA", 'x must be one of a, b; got "NA"'),
        ("number {default 1}", "#N/A", "x must be a number"),
        ("number", "1,500", "could mark decimals or thousands"),
        ("number", "", "x is missing"),
        ("date", "01/02/2026", "x must be a date, such as 2026-01-31"),
        ("list of number", "1,5", "could be part of a number"),
    ],
)
def test_a_cell_that_does_not_fit_is_refused_with_its_line(kind, cell, cause):
    message = refusal(echo(kind), table([cell]))
    assert message.startswith("in.csv:2: ") and cause in message


def test_a_required_input_without_a_column_is_refused_though_there_is_no_row():
    message = refusal("INPUT age: number\nINPUT town: text\nLET y = age", "id,agee\n")
    assert (
        message == 'in.csv:1: there is no column for age, town\n  did you mean "age" for "agee"?\n'
    )


def test_an_empty_row_is_refused_only_where_cases_are_known_by_their_position():
    rules = "INPUT x: number\nINPUT z: number\nLET y = x"
    assert "if it is empty, delete it" in refusal(rules, "x,z\n1,2\n,\n")
    assert rows(rules, "id,x,z\na,1,2\n,,\n") == [{"id": "a", "y": 1}]


def test_a_valid_case_is_not_taken_for_units_or_a_footer():
    rules = "INPUT x: text\nINPUT n: number {optional}\nLET y = x"
    found = rows(rules, "x,n,id\nNA,,\na,1,c1\nTotal,2,\n")
    assert [row["y"] for row in found] == ["NA", "a", "Total"]
    assert rows(echo("number"), "id,x\n-,(kg)\na,1\nTotal,1\n") == [{"id": "a", "y": 1}]


def test_the_dates_times_and_numbers_of_a_workbook_are_what_they_were():
    with xlsxwriter.Workbook("in.xlsx", {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["d", "t", "n", "ok"])
        for at, number in enumerate([1.125, 2.375, 3.625, 950], 1):
            sheet.write_row(at, 0, [date(2026, 2, 1), datetime(2026, 2, 1, at - 1), number, True])
    kinds = {"d": "date", "t": "time", "n": "number", "ok": "yes/no"}
    rules = "".join(f"INPUT {name}: {kind}\nLET {name}2 = {name}\n" for name, kind in kinds.items())
    first, second, *_ = rows(rules, None, cases="in.xlsx")
    assert first == {"d2": "2026-02-01", "t2": "2026-02-01T00:00:00", "n2": 1.125, "ok2": True}
    assert second["t2"] == "2026-02-01T01:00:00"


OUTPUTS = """
    INPUT t: text
    INPUT n: number {optional}
    INPUT xs: list of text {default []}
    LET word = t
    LET fee = n * 1000
    LET big = n > 5
    LET due = 2026-01-31 + if(big, 1, 0)
    LET all = xs
"""
CASES = 't,n,xs\n=1+1,15000000,"a, b"\n123,-0.0025,\n007,,\n'


def test_outputs_in_csv_are_whole_and_text_stays_text():
    score(OUTPUTS, CASES, output="out.csv")
    assert Path("out.csv").read_text().replace('"', "").splitlines() == [
        "word,fee,big,due,all",
        "'=1+1,15000000000,true,2026-02-01,[a, b]",
        "123,-2.5,false,2026-01-31,[]",
        "007,,,,[]",
    ]


def test_a_lone_missing_output_keeps_its_row_in_csv():
    score(echo("number {optional}"), "x\n1\nNA\n", output="out.csv")
    assert Path("out.csv").read_text().splitlines() == ["y", '"1"', '""']


def test_a_decision_table_scores_a_file():
    Path("t.csv").write_text("IF age,LET fee\n< 18,0\n-,age * 2\n")
    Path("in.csv").write_text("id,Age\na,17\nb,20\n")
    CliRunner().invoke(main, ["score", "t.csv", "in.csv", "-o", "out.csv"], catch_exceptions=False)
    assert Path("out.csv").read_text() == "id,fee\na,0\nb,40\n"


def test_outputs_in_a_workbook_have_their_types():
    score(OUTPUTS, CASES, output="out.xlsx")
    assert sheet_of("out.xlsx")[1:3] == [
        ["=1+1", 15e9, True, date(2026, 2, 1), '["a", "b"]'],
        ["123", -2.5, False, date(2026, 1, 31), "[]"],
    ]


def test_outputs_in_parquet_have_their_types():
    score(OUTPUTS, CASES, output="out.parquet")
    first = parquet.read_table("out.parquet").to_pylist()[0]
    assert list(first.values()) == ["=1+1", 15e9, True, date(2026, 2, 1), ["a", "b"]]


NESTED = "INPUT a.n: number\nINPUT a.t: text {optional}\nLET y = a.n * 2\nLET z = a.t"


def test_json_lines_may_be_nested_or_dotted_and_differ_in_their_keys(monkeypatch):
    monkeypatch.setattr(json_lines, "_BLOCK_CHARACTERS", 1)
    lines = '\ufeff{"a": {"n": 1, "t": "007"}}\r\n\r\n{"a": {"N": "2.5"}, "id": 7}'
    assert rows(NESTED, lines, cases="in.jsonl") == [
        {"id": None, "y": 2, "z": "007"},
        {"id": 7, "y": 5, "z": None},
    ]
    assert rows(NESTED, '{"a.n": 3}', cases="in.ndjson") == [{"y": 6, "z": None}]


def test_what_passes_through_json_lines_stays_as_it_was():
    cases = [
        {"id": 1, "more": {"k": [1, "é"]}},
        {"id": "1", "more": 2**70},
        {"id": "", "more": 0.5},
    ]
    lines = "".join(json.dumps(each | {"x": 1}) + "\n" for each in cases)
    assert rows(echo("number"), lines, cases="in.jsonl") == [each | {"y": 1} for each in cases]
    score(echo("number"), lines, cases="in.jsonl", output="out.parquet")
    assert parquet.read_table("out.parquet")["id"].to_pylist() == ["1", "1", ""]


def test_json_lines_may_tell_sentences():
    lines = '{"it rains": 0.8}\n{"it rains": "no"}\n{"it rains": true}\n{}\n'
    found = rows("IF it rains THEN wet {cf 0.5}", lines, cases="in.jsonl")
    assert [row["wet"] for row in found] == [0.4, 0, 0.5, 0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"x": 1', "this is not JSON"),
        ('{"x": 1} {"x": 2}', "this is not JSON: Extra data"),
        ('[{"x": 1}]', "this line holds no JSON object"),
        ('{"x": 1, "x": 2}', 'gives "x" two values'),
        ('{"x": true}', "x must be a number"),
        ('{"x": Infinity}', "x must be a number"),
        ('{"x": NaN}', "x is missing"),
        ('{"x": 1, "t": "\\ud800"}', "half of a character"),
        ('{"x": 1, "t": ' + "[" * 100 + "]" * 100 + "}", "nested more than 100 deep"),
        ('{"x": 1, "t": ' + "[" * 9000 + "]" * 9000 + "}", "nested"),
        ('{"x": 1, "t": "' + "a" * 20_000 + '"}', "which is the limit"),
    ],
    ids=lambda each: each[:24],
)
def test_a_bad_line_of_json_is_refused_with_its_number(line, cause, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_LINE", 20_000)
    message = refusal(echo("number"), f'{{"x": 1}}\n\n{line}\n', cases="in.jsonl")
    assert message.startswith("in.jsonl:3: ") and cause in message


@pytest.mark.parametrize("kind", ["text", "list of text", "number {default 0}"])
@pytest.mark.parametrize("error", ["#REF!", "#N/A"])
def test_an_error_in_a_workbook_is_no_input(kind, error):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1])
        sheet.write_formula(2, 0, "=B9", None, error)
        sheet.write_column(0, 1, ["id", "a", "b"])
    message = refusal(echo(kind), None, cases="in.xlsx")
    assert ":3:" in message and f"x is {error}, a spreadsheet's error" in message
