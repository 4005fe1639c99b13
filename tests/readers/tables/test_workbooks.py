import struct
import sys
import zipfile

import pytest
import xlsxwriter

from credent import CredentError
from credent.readers.tables import workbook_parts
from credent.readers.tables.files import read_grid


def save_ods(path, *rows):
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="s">'
            f"{table}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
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
