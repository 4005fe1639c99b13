"""The sheets of a workbook, as grids."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import python_calamine
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from credent.errors import CredentError, Place, did_you_mean
from credent.readers.files import reading
from credent.readers.tables.grid import Grid, Row, check_cell_count, find_header, trimmed
from credent.readers.tables.workbook_parts import is_binary, vetted

#: The most bytes that a workbook may unpack to.
MAX_UNPACKED = 512 * 2**20

# The last calamine for Python 3.10 has neither option, and reads an error as an empty cell.
_IS_CURRENT = sys.version_info >= (3, 11)
_WITH_ERRORS: dict[str, Any] = {"preserve_errors": True} if _IS_CURRENT else {}
_WITH_MERGES: dict[str, Any] = {"load_merged_cells": True} if _IS_CURRENT else {}


def read_workbook(path: str | PathLike[str], *, sheet: str | None = None) -> list[Grid]:
    """The named sheet or else every visible one, leaving out those that hold nothing."""
    name = str(path)
    with reading(path), open(path, "rb") as file, _refusing_damage(name):
        content = vetted(file, name, MAX_UNPACKED)
        with CalamineWorkbook.from_filelike(content) as book:
            if not _IS_CURRENT and is_binary(file):
                cause = "an .xls or .xlsb workbook needs Python 3.11 or later"
                raise CredentError(cause, Place(name), "or save it as .xlsx")
            sheets = (_load(book, each) for each in _chosen(book, sheet, name))
            return [grid for each in sheets if (grid := _as_grid(*each, name))]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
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


def _chosen(book: CalamineWorkbook, sheet: str | None, name: str) -> list[str]:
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
    try:
        loaded = book.get_sheet_by_name(sheet, **_WITH_MERGES)
    except getattr(python_calamine, "MergedCellsNotSupported", ()):
        return book.get_sheet_by_name(sheet, load_merged_cells=False), []
    merged = loaded.merged_cell_ranges or ()
    return loaded, [(left, top, bottom) for (top, left), (bottom, _) in merged]


def _as_grid(sheet: CalamineSheet, merged: list[tuple[int, int, int]], file: str) -> Grid | None:
    name = f"{file}[{sheet.name}]"
    check_cell_count((sheet.total_height + 1) * (sheet.total_width + 1), name)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, **_WITH_ERRORS)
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
