import struct
import sys
import zipfile

import pytest
import xlsxwriter
from tables import save_workbook

from credent import CredentError, load
from credent.tabular import workbook_parts
from credent.tabular.files import hidden_sheets, read_grid, read_grids

SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text", "manifest", "calcext")
)
KNOWLEDGE = [["disease", "symptom", "cf"], ["rot", "wilt", 0.6]]


def save_ods(path, *rows, manifest=""):
    table = "".join(
        row if row.startswith("<table:table-row") else f"<table:table-row>{row}</table:table-row>"
        for row in rows
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "META-INF/manifest.xml", f"<manifest:manifest {SPACES}>{manifest}</manifest:manifest>"
        )
        archive.writestr(
            "content.xml",
            f"<office:document-content {SPACES}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def respelled(path, *changes):
    """Replaces text throughout a workbook's parts, as another program would have written it."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            for old, new in changes:
                text = text.replace(old, new)
            archive.writestr(name, text)
    return path


def ods_cell(text, attributes='office:value-type="string"'):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def save_xlsb_with_an_error(path):
    """One sheet with "cf" above #DIV/0!, in the records of [MS-XLSB]."""

    def record(kind, body=b""):
        head = bytes([kind]) if kind < 128 else bytes([kind % 128 + 128, kind // 128])
        return head + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def row(number, kind, value):
        return record(0, struct.pack("<I", number) + bytes(21)) + record(kind, bytes(8) + value)

    rows = row(0, 6, text("cf")) + row(1, 3, b"\x07")
    sheet = record(148, struct.pack("<4I", 0, 1, 0, 0)) + record(145) + rows + record(146)
    book = record(156, struct.pack("<2I", 0, 1) + text("r1") + text("s")) + record(144)
    link = '<Relationship Id="r1" Target="worksheets/sheet1.bin"/>'
    root = (
        '<Relationship Id="r1" Target="xl/workbook.bin" Type="http://schemas.openxmlformats.org'
        '/officeDocument/2006/relationships/officeDocument"/>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        archive.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{link}</Relationships>")
        archive.writestr("xl/workbook.bin", book + record(132))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(130))
    return path


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#REF!", "#VALUE!"])
def test_an_error_in_an_xlsx_is_never_an_empty_cell(tmp_path, monkeypatch, error):
    monkeypatch.setattr(workbook_parts, "_CHUNK", 4096)
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", *['<c r="A1" t="e">'] * 500])
        sheet.write("B1", "cf")
        sheet.write_formula("B400", "=1/0", None, error)
    rows = read_grid(tmp_path / "b.xlsx").rows
    assert [row for row in rows if row.cells[1]] == [(400, ('<c r="A1" t="e">', error))]


@pytest.mark.parametrize("stored", ['"string" office:string-value=""', '"float" office:value="0"'])
def test_an_error_in_an_ods_is_neither_empty_nor_zero(tmp_path, stored):
    marks = f'table:formula="of:=1/0" office:value-type={stored} calcext:value-type="error"'
    rows = ods_cell("name") + ods_cell("cf"), ods_cell("a") + ods_cell("#DIV/0!", marks)
    assert read_grid(save_ods(tmp_path / "b.ods", *rows)).rows == [(2, ("a", "#DIV/0!"))]


def test_a_binary_workbook_keeps_its_errors_or_is_refused(tmp_path):
    book = save_xlsb_with_an_error(tmp_path / "b.xlsb")
    if sys.version_info >= (3, 11):
        assert read_grid(book).rows == [(2, ("#DIV/0!",))]
    else:
        with pytest.raises(CredentError, match=r"needs Python 3\.11"):
            read_grid(book)


FORMULA = '<c r="C3"><f>0.9-0.1</f><v>0</v></c>'
CALCULATED = (' fullCalcOnLoad="1"', "")


@pytest.fixture
def with_formula(tmp_path):
    return save_workbook(tmp_path / "b.xlsx", {"s": [*KNOWLEDGE, ["rot", "soft", "=0.9-0.1"]]})


def test_the_zero_that_stands_in_for_a_formula_is_not_its_value(with_formula):
    with pytest.raises(CredentError, match=r"b\.xlsx\[s\]:3: the formula in cell C3"):
        read_grid(with_formula)


@pytest.mark.parametrize(
    ("cell", "text"), [(FORMULA, "0"), ('<c r="C3" t="str"><f>""</f><v></v></c>', "")]
)
def test_a_formula_that_was_calculated_may_give_zero_or_nothing(with_formula, cell, text):
    book = respelled(with_formula, CALCULATED, (FORMULA, cell))
    assert read_grid(book).rows[-1].cells == ("rot", "soft", text)


@pytest.mark.parametrize(
    "cell",
    [
        "<c t='n' s='0' r='C3'>\n <f>1/2</f>\n <v/>\n</c>",
        '<c r="C3" t="str"><f>1/2</f></c>',
        '<c r="C3" cm="1"><f t="shared" si="0"/></c>',
        "<c><f>1/2</f></c>",
    ],
)
def test_a_formula_without_a_value_is_refused_however_it_is_spelled(with_formula, cell):
    with pytest.raises(CredentError, match="C3 was saved without its value"):
        read_grid(respelled(with_formula, CALCULATED, (FORMULA, cell)))


@pytest.mark.parametrize("marks", ["", 'office:value-type="float"'])
def test_a_formula_without_a_value_is_refused_in_an_ods(tmp_path, marks):
    bare = f'<table:table-cell table:formula="of:=4/5" {marks}/>'
    book = save_ods(tmp_path / "b.ods", ods_cell("id") + ods_cell("cf"), ods_cell("a") + bare)
    with pytest.raises(CredentError, match="B2 was saved without its value"):
        read_grid(book)


def test_a_formula_in_an_ods_may_give_empty_text(tmp_path):
    rows = ods_cell("id") + ods_cell("cf"), ods_cell("a") + ods_cell("", 'table:formula="of:=C1"')
    assert read_grid(save_ods(tmp_path / "b.ods", *rows)).rows == [(2, ("a", ""))]


def test_a_closing_total_needs_no_value(tmp_path):
    book = save_workbook(tmp_path / "b.xlsx", {"s": [*KNOWLEDGE, ["Total", "", "=SUM(C2:C2)"]]})
    assert read_grid(book).rows[0].cells == ("rot", "wilt", "0.6")


def test_a_cell_merged_downward_in_an_ods_speaks_for_each_row(tmp_path):
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    twice = 'office:value-type="string" table:number-columns-repeated="2"'
    merged = ods_cell("x", 'office:value-type="string" table:number-rows-spanned="2"')
    rows = [
        gap,
        ods_cell("id") + ods_cell("name") + ods_cell("cf"),
        ods_cell("a", twice) + merged,
        ods_cell("b", twice) + "<table:covered-table-cell/>",
        ods_cell("c", twice),
    ]
    grid = read_grid(save_ods(tmp_path / "b.ods", *rows))
    assert [(row.number, row.cells[2]) for row in grid.rows] == [(4, "x"), (5, "x"), (6, "")]


@pytest.mark.parametrize(("label", "sheet"), [("hidden", None), ("Notes", None), ("other", "data")])
def test_a_sheet_that_is_left_out_does_not_get_the_workbook_refused(tmp_path, label, sheet):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        book.add_worksheet("data").write("A1", "a")
        scratch = book.add_worksheet(label)
        scratch.write_formula("C2", "=1+1")
        scratch.write("ZZ1000000", "far")
        if label == "hidden":
            scratch.hide()
    assert read_grid(tmp_path / "b.xlsx", sheet=sheet).headings == ("a",)


def test_hidden_sheets_are_known_and_read_only_by_name(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "b.xlsx") as book:
        book.add_worksheet("cover")
        final = book.add_worksheet("final")
        final.write("A1", "a")
        final.hide()
    assert [each.name for each in hidden_sheets(tmp_path)] == [f"{path}[final]"]
    assert read_grid(path, sheet="final").headings == ("a",)
    with pytest.raises(CredentError, match="only hidden sheets are left: final"):
        read_grids(path)


def test_an_empty_cell_with_a_format_does_not_count_towards_the_size(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write_blank("Z1048576", None, book.add_format({"border": 1}))
    assert read_grid(tmp_path / "b.xlsx").headings == ("a",)


def test_a_workbook_with_a_password_is_said_to_have_one(tmp_path):
    entry = (
        '<manifest:file-entry manifest:full-path="content.xml">'
        "<manifest:encryption-data></manifest:encryption-data></manifest:file-entry>"
    )
    with pytest.raises(CredentError, match="has a password"):
        read_grid(save_ods(tmp_path / "b.ods", manifest=entry))


@pytest.fixture(params=["<v>0</v>", ""])
def beside_rules(request, tmp_path):
    """A workbook of rules with one more sheet, whose formulas have 0 or nothing for a value."""

    def save(rows):
        book = save_workbook(tmp_path / "b.xlsx", {"kb": KNOWLEDGE, "other": rows})
        return respelled(book, ("</f><v>0</v>", f"</f>{request.param}"))

    return save


@pytest.mark.parametrize(
    "rows", [[["=1+1"]], [["what", "how many"], ["rows", "=COUNT(kb!C:C)"], ["sheets", "=1+1"]]]
)
def test_formulas_need_no_values_in_a_sheet_that_gives_nothing(beside_rules, rows):
    book = beside_rules(rows)
    assert len(load(book).rules) == 1
    with pytest.raises(CredentError, match="without its value"):
        load(book, rule_table="other")


@pytest.mark.parametrize(
    "rows",
    [
        [KNOWLEDGE[0], ["rot", "soft", "=1/2"]],
        [KNOWLEDGE[0], ["=kb!A2", "=kb!B2", "=1/2"]],
        [["disease", "wilt", "soft"], ["blight", "=1/2", "=1/4"], ["rot", "=1/2", "=1/4"]],
    ],
)
def test_formulas_need_values_in_a_sheet_of_rules_unless_another_is_chosen(beside_rules, rows):
    with pytest.raises(CredentError, match="without its value"):
        load(book := beside_rules(rows))
    assert len(load(book, rule_table="kb").rules) == 1
