"""The sheets of a workbook, as grids."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import IO, Any

import python_calamine as calamine
from attrs import evolve

from credent.errors import CredentError, Place
from credent.files import FilePath, reading
from credent.tabular.cells import is_footer
from credent.tabular.grid import Grid, Row, check_cell_count, column_letters, find_header, trimmed
from credent.tabular.sheet_xml import Markup
from credent.tabular.workbook_parts import is_binary, read_markup, vetted
from credent.values.near_misses import did_you_mean

# The last calamine for Python 3.10 has neither option, and reads an error as an empty cell.
_IS_CURRENT = sys.version_info >= (3, 11)
_WITH_ERRORS: dict[str, Any] = {"preserve_errors": True} if _IS_CURRENT else {}
_WITH_MERGES: dict[str, Any] = {"load_merged_cells": True} if _IS_CURRENT else {}


class Workbook:
    """An open workbook. A fault in one sheet matters only if that sheet is read."""

    def __init__(self, book: calamine.CalamineWorkbook, file: IO[bytes], name: str) -> None:
        self._book, self._file, self._name = book, file, name
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        self.visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
        self.hidden = [s.name for s in sheets if s.name not in self.visible]

    def find(self, sheet: str) -> str:
        """The sheet that a user names, hidden or not."""
        names = self.visible + self.hidden
        for each in names:
            if each.strip().casefold() == sheet.strip().casefold():
                return each
        hint = did_you_mean(sheet, names) or f"its sheets are {', '.join(names)}"
        raise CredentError(f'there is no sheet "{sheet}"', Place(self._name), hint)

    def grids(self, sheets: Iterable[str]) -> list[Grid]:
        """These sheets, except the empty ones."""
        names = {sheet: f"{self._name}[{sheet}]" for sheet in sheets}
        markup = read_markup(self._file, names)
        grids = (self._grid(each, names[each], markup.get(each, Markup())) for each in names)
        return list(filter(None, grids))

    def _grid(self, sheet: str, name: str, markup: Markup) -> Grid | None:
        try:
            loaded = self._book.get_sheet_by_name(sheet, **_WITH_MERGES)
            ranges = loaded.merged_cell_ranges or ()
        except getattr(calamine, "MergedCellsNotSupported", ()):
            loaded, ranges = self._book.get_sheet_by_name(sheet, load_merged_cells=False), ()
        merged = markup.merged or [(left, top, bottom) for (top, left), (bottom, _) in ranges]
        grid = _as_grid(loaded, merged, name)
        if fault := _uncalculated(grid, markup, name):
            # A sheet of nothing but such formulas only seems to be empty.
            return evolve(grid or Grid(name, sheet, Row(1, ("=",))), fault=fault)
        return grid


@contextmanager
def open_workbook(path: FilePath) -> Iterator[Workbook]:
    name = str(path)
    with reading(path), open(path, "rb") as file, _refusing_damage(name):
        content = vetted(file, name)
        try:
            book = calamine.CalamineWorkbook.from_filelike(content)
        except calamine.CalamineError:
            # Only when it knows the format from the name does calamine say why, as for a password.
            calamine.CalamineWorkbook.from_path(name).close()
            raise
        with book:
            if not _IS_CURRENT and is_binary(file):
                cause = "an .xls or .xlsb workbook needs Python 3.11 or later"
                raise CredentError(cause, Place(name), "or save it as .xlsx")
            yield Workbook(book, file, name)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (CredentError, KeyboardInterrupt, SystemExit):
        raise
    except calamine.PasswordError:
        hint = "save a copy without one"
        raise CredentError("the workbook has a password", Place(name), hint) from None
    # A panic in calamine is not an Exception, and zipfile raises a dozen kinds.
    except BaseException as error:
        hint = "open it in a spreadsheet program, and save it as .xlsx or .csv"
        raise CredentError(f"cannot read it as a workbook: {error}", Place(name), hint) from None


def _uncalculated(grid: Grid | None, markup: Markup, name: str) -> CredentError | None:
    """Nothing is read from a title or a closing total, so their formulas need no value."""
    titles, rows = (grid.titles, grid.rows) if grid else ((), ())
    unread = [*(row for row in titles if row.filled == 1), *takewhile(is_footer, reversed(rows))]
    spared = {row.number - 1 for row in unread}
    for row, column in markup.uncalculated.items():
        if row not in spared:
            cell = f"{column_letters(column)}{row + 1}"
            return CredentError(
                f"the formula in cell {cell} was saved without its value",
                Place(name, row + 1),
                "open the workbook in a spreadsheet program, recalculate all (in LibreOffice, "
                "Ctrl+Shift+F9) and save it. If the sheet is not needed, hide it",
            )
    return None


def _as_grid(
    sheet: calamine.CalamineSheet, merged: list[tuple[int, int, int]], name: str
) -> Grid | None:
    check_cell_count((sheet.total_height + 1) * (sheet.total_width + 1), name)
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, **_WITH_ERRORS)
    check_cell_count(sum(min(last, len(values)) - first for _, first, last in merged), name)
    for column, first, last in merged:
        # A cell that is merged downward is repeated in each of its rows that is not empty.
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
    # An error such as #DIV/0! keeps its text, so that it is not taken for an empty cell.
    return str(getattr(value, "value", value))
