"""The sheets of a workbook, as grids."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import IO, TYPE_CHECKING, Any

from credent.errors import CredentError, Place, did_you_mean
from credent.readers.files import reading
from credent.readers.tables.grid import Grid, Row, check_cell_count, find_header, trimmed

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

#: The most bytes that a workbook may unpack to.
MAX_UNPACKED = 512 * 2**20

_CHUNK = 2**22
_CELL_ADDRESS = re.compile(rb"""c\s(?:[^<>]{0,200}?\s)?r=["']([A-Z]{1,3})(\d{1,9})["']""")
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?: s="\d+")?(?: t="n")?><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(path: str | PathLike[str], *, sheet: str | None = None) -> list[Grid]:
    """The named sheet or else every visible one, leaving out those that hold nothing."""
    from python_calamine import CalamineWorkbook

    name = str(path)
    with reading(path), open(path, "rb") as file, _refusing_damage(name):
        _inspect(file, name)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = (_load(book, each) for each in _chosen(book, sheet, name))
            return [grid for each in sheets if (grid := _as_grid(*each, name))]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    from python_calamine import PasswordError

    try:
        yield
    except (CredentError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        hint = "save a copy without one"
        raise CredentError("the workbook has a password", Place(name), hint) from None
    # A panic in calamine is no Exception, and zipfile raises a dozen kinds.
    except BaseException as error:
        hint = "open it in a spreadsheet program, and save it as .xlsx or .csv"
        raise CredentError(f"cannot read it as a workbook: {error}", Place(name), hint) from None


def _inspect(file: IO[bytes], name: str) -> None:
    """Refuses what calamine would take gigabytes to read, or would read wrongly."""
    too_large = CredentError(
        f"the workbook unpacks to more than {MAX_UNPACKED // 2**20} MiB, which is the limit",
        Place(name),
        "save the table as CSV",
    )
    if file.seek(0, 2) > MAX_UNPACKED:
        raise too_large
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise too_large
        for part in archive.infolist():
            # Reading to the end checks the checksum, and with it the declared size.
            with archive.open(part) as content:
                _inspect_cells(content, name)


def _inspect_cells(content: IO[bytes], name: str) -> None:
    """calamine fills the rectangle around a sheet's cells, and reads a bare formula as empty."""
    height = width = 0
    tail = b""
    while chunk := content.read(_CHUNK):
        text, tail = tail + chunk, chunk[-4096:]
        if formula := _UNCALCULATED.search(text):
            raise CredentError(
                f"the formula in cell {formula[1].decode()} was saved without its value",
                Place(name),
                "open the workbook in a spreadsheet program, and save it again",
            )
        if addresses := _CELL_ADDRESS.findall(text):
            columns, rows = map(set, zip(*addresses))
            height = max(height, *map(int, rows))
            width = max(width, *map(_column_number, columns))
            check_cell_count(height * width, name)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _chosen(book: CalamineWorkbook, sheet: str | None, name: str) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    names = [each.name for each in sheets]
    found = [each for each in names if each.strip().casefold() == sheet.strip().casefold()]
    if not found:
        hint = did_you_mean(sheet, names) or f"its sheets are {', '.join(names)}"
        raise CredentError(f'there is no sheet "{sheet}"', Place(name), hint)
    return found[:1]


def _load(book: CalamineWorkbook, sheet: str) -> tuple[CalamineSheet, list[tuple[int, int, int]]]:
    """A sheet, with the column, first row and last row of each of its merged cells."""
    from python_calamine import MergedCellsNotSupported

    try:
        loaded = book.get_sheet_by_name(sheet, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(sheet, load_merged_cells=False), []
    return loaded, [(left, top, bottom) for (top, left), (bottom, _) in loaded.merged_cell_ranges]


def _as_grid(sheet: CalamineSheet, merged: list[tuple[int, int, int]], file: str) -> Grid | None:
    name = f"{file}[{sheet.name}]"
    check_cell_count((sheet.total_height + 1) * (sheet.total_width + 1), name)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    check_cell_count(sum(min(last, len(values)) - first for _, first, last in merged), name)
    for column, first, last in merged:
        # A cell that is merged downward speaks for each of its rows that holds anything else.
        for below in values[first + 1 : last + 1]:
            if column < len(below) and below.count("") < len(below):
                below[column] = values[first][column]
    used = ((at, cells) for at, cells in enumerate(values, 1) if cells.count("") < len(cells))
    every_row = (Row(at, trimmed(map(_as_text, cells))) for at, cells in used)
    rows = [row for row in every_row if any(row.cells)]
    if not rows:
        return None
    at = find_header(rows)
    return Grid(name, sheet.name, rows[at], rows[at + 1 :], rows[:at])


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        # Spreadsheets show 15 digits, so 0.8 - 0.2 is 0.6 to their users.
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"
    # An error such as #DIV/0! keeps its text, so that it cannot pass for an empty cell.
    return str(getattr(value, "value", value))
