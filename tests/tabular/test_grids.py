import csv
import io
import re
import zipfile

import pytest
import xlsxwriter
from tables import save_workbook

from credent import CredentError
from credent.tabular import delimited, grid, workbook_parts
from credent.tabular.files import is_table, read_grid, read_grids


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return saved


def cells(table):
    return [list(row.cells) for row in (table.header, *table.rows)]


@pytest.mark.parametrize(
    "text",
    [
        'name,cf\na,"0,5"\n',
        "name;cf\ra;0,5\r",
        "Plants, 2024\n\nname;cf\na;0,5",
        "sep=;\r\nname;cf\r\na;0,5\r\n",
        "name\tcf\na\t0,5\n",
        'name , cf\n "a" , "0,5" \n,\n',
        "\ufeffname|cf\na|0,5|\n",
    ],
)
def test_the_separator_and_the_header_are_found(saved, text):
    assert cells(read_grid(saved(text))) == [["name", "cf"], ["a", "0,5"]]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("inside", ",;\t|")
@pytest.mark.parametrize("lines", [2, 300])
@pytest.mark.parametrize("at", [0, 1, 2])
def test_what_stands_in_quotes_does_not_change_the_separator(saved, separator, inside, lines, at):
    advice = "\n".join([inside.join(["water", 'a 5" pot', "wait", "see"])] * lines)
    rows = [["id", "name"], ["1", "rot"], ["2", "wilt"]]
    for row, cell in zip(rows, ["advice", advice, advice]):
        row.insert(at, cell)
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    assert cells(read_grid(saved(text.getvalue()))) == rows


def test_a_single_column_keeps_its_decimal_commas(saved):
    assert cells(read_grid(saved("fever\n0,5\n1\n"))) == [["fever"], ["0,5"], ["1"]]


def test_one_heading_beside_an_unheaded_index_is_the_header(saved):
    assert read_grid(saved(",it rains\n0,1\n1,0.5\n")).headings == ("", "it rains")


def test_a_row_has_the_number_of_its_line_and_the_width_of_the_header(saved):
    table = read_grid(saved('Title\n\na,b,c\n1,"two\nlines",3\n\n4,5\n'))
    assert table.rows == [(4, ("1", "two\nlines", "3")), (7, ("4", "5", ""))]


def test_the_start_of_a_file_is_read_without_the_rest(saved):
    path = saved("Cases\n\nid;fever\n" + "1;0,5\n" * 5000 + '2;"never closed')
    start = delimited.read_csv_start(path)
    assert (start.separator, start.skip_lines, start.grid.headings) == (";", 3, ("id", "fever"))
    assert next(start.rows()) == (4, ("1", "0,5"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,cf\na,0,5\nb,0,7\n", "t.csv:2: this row has 3 cells, and the header has 2"),
        ("name,cf,notes\na,0,5,\n", "t.csv:2: this row has 4 cells"),
        ("name,cf,notes\na,1,\nb,0,1,\n", "t.csv:3: this row has 4 cells"),
        ('name,cf\n"a,1\nb,1\n', "t.csv:2: a quote opens here and never closes"),
        ("name,cf\ncafé,1\n".encode("cp1252"), "--encoding"),
        ("name,cf\na,1\n".encode("utf-16"), "--encoding utf-16"),
        ("name,cf\na,1\n".encode("utf-16-le"), "--encoding utf-16"),
        ("\n,,\n", "it is empty"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(CredentError, match=re.escape(message)):
        read_grid(saved(content))


def test_a_stream_may_keep_the_rows_of_which_nothing_is_known(saved):
    start = delimited.read_csv_start(saved("a,b\n1,1\n\n,\n0,1\n"))
    assert [row.number for row in start.rows(keep_empty=True)] == [2, 4, 5]


def test_an_encoding_may_be_named(saved):
    table = read_grid(saved("name\tcf\ncafé\t1\n".encode("utf-16")), encoding="utf-16")
    assert cells(table)[1] == ["café", "1"]


def test_a_missing_file_gets_the_nearest_name(saved):
    with pytest.raises(CredentError, match=r"did you mean .*plants\.xlsx"):
        read_grid(saved("", "plants.xlsx").with_name("plant.xlsx"))


def test_a_folder_is_read_without_lock_files_and_other_files(saved, tmp_path):
    for name in ("a.CSV", "~$book.xlsx", "._a.csv", "notes.txt"):
        saved("x,y\n", name)
    assert [table.label for table in read_grids(tmp_path)] == ["a"]
    assert is_table(tmp_path) and not is_table(tmp_path / "notes.txt")


def test_a_sheet_keeps_its_rows_columns_errors_and_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet("rules")
        sheet.merge_range("B2:D2", "A title")
        sheet.write_row("B4", ["disease", "code", "cf"])
        sheet.merge_range("B5:B6", "x")
        sheet.write_row("C5", [7, 0.8 - 0.2])
        sheet.write("C6", True)
        sheet.write_formula("D6", "=1/0", None, "#DIV/0!")
        book.add_worksheet("empty")
        old = book.add_worksheet("old")
        old.write("A1", "hidden")
        old.hide()
    table = read_grid(tmp_path / "b.xlsx")
    assert table.rows == [(5, ("", "x", "7", "0.6")), (6, ("", "x", "true", "#DIV/0!"))]
    assert str(table.error(6, 3, "bad")).endswith('b.xlsx[rules]:6: column D ("cf"): bad')


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    book = save_workbook(tmp_path / "b.xlsx", {"one": [["a"]], "Two": [["b"]]})
    assert read_grid(book, sheet="two").headings == ("b",)
    with pytest.raises(CredentError, match="one, Two"):
        read_grid(book)


def test_a_formula_without_its_value_is_not_taken_for_an_empty_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        book.add_worksheet().write_formula("B2", "=1/2", None, "")
    with pytest.raises(CredentError, match="B2 was saved without its value"):
        read_grid(tmp_path / "b.xlsx")


def test_a_file_that_is_no_workbook_is_refused(saved):
    with pytest.raises(CredentError, match="as a workbook"):
        read_grid(saved("a,b\n", "b.xlsx"))


def test_a_stray_cell_far_away_is_refused_before_the_gap_is_filled(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write(999_999, 90, "b")
    with pytest.raises(CredentError, match=r"b\.xlsx\[Sheet1\]: the table spans more than"):
        read_grid(tmp_path / "b.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_parts, "MAX_UNPACKED", 2**20)
    book = save_workbook(tmp_path / "b.xlsx", {"one": [["a"]]})
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**20)
    with pytest.raises(CredentError, match="unpacks to more than 1 M"):
        read_grid(book)


def test_too_many_cells_and_too_long_a_line_are_refused(saved, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 10)
    with pytest.raises(CredentError, match="more than 10 cells"):
        read_grid(saved("a,b\n" * 7))
    with pytest.raises(CredentError, match=r"t\.csv:2: this line has more than"):
        read_grid(saved("a,b\n" + "," * delimited.MAX_LINE + "\n"))
