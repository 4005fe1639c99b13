"""Which paths hold tables, and the grids in them."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.files import (
    CSV_SUFFIXES,
    DATABASE_SUFFIXES,
    WORKBOOK_SUFFIXES,
    FilePath,
    reading,
    suffix_of,
)
from credent.tabular.grid import Grid

_TABLE_SUFFIXES = CSV_SUFFIXES | WORKBOOK_SUFFIXES

#: The name of a sheet of notes.
_NOTES = re.compile(
    r"(?i)\s*(?:read ?me|notes?|about|info|instructions?|legend|catatan|keterangan|petunjuk)\s*"
)


def is_workbook(path: FilePath) -> bool:
    return suffix_of(path) in WORKBOOK_SUFFIXES


def is_table(path: FilePath) -> bool:
    """Whether a path names a CSV file, a workbook or a folder of them."""
    return suffix_of(Path(path)) in _TABLE_SUFFIXES or os.path.isdir(path)


def databases_in(path: FilePath) -> list[FilePath]:
    """The dump, SQLite file or JSON file. A folder's count only if it has no other tables."""
    if not os.path.isdir(path):
        return [path] if suffix_of(path) in DATABASE_SUFFIXES else []
    return [] if _files_of(path) else _files_of(path, DATABASE_SUFFIXES)


def read_grids(
    path: FilePath,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    with_notes: bool = True,
) -> list[Grid]:
    """Every table in a file, a workbook or a folder. There is at least one.

    A hidden sheet is read only if `sheet` names it: see `hidden_sheets`. The caller raises the
    `fault` of any that it uses.
    """
    files = _files_of(path)
    grids = [grid for file in files for grid in _read_file(file, encoding, sheet, with_notes)]
    if not grids:
        cause = "it is empty" if files == [path] else "the folder holds no CSV file or workbook"
        if hidden := hidden_sheets(path):
            cause = f"only hidden sheets are left: {', '.join(each.label for each in hidden)}"
        raise CredentError(cause, Place(str(path)), "unhide what is needed" if hidden else None)
    return grids


class HiddenSheet(NamedTuple):
    workbook: str
    label: str

    @property
    def name(self) -> str:
        """As a grid has it: `plants.xlsx[draft]`."""
        return f"{self.workbook}[{self.label}]"


def hidden_sheets(path: FilePath) -> list[HiddenSheet]:
    """The sheets that `read_grids` leaves out of a workbook, or of those in a folder."""
    found = []
    for file in filter(is_workbook, _files_of(path)):
        from credent.tabular.workbooks import open_workbook

        with open_workbook(file) as book:
            found += [HiddenSheet(str(file), label) for label in book.hidden]
    return found


def read_grid(
    path: FilePath,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    how_to_choose: str = "choose one with --sheet (sheet=)",
) -> Grid:
    """The one table in a file or a workbook, beside which a sheet of notes may stand."""
    grids = read_grids(path, encoding=encoding, sheet=sheet, with_notes=False)
    grid, *others = [each for each in grids if not _NOTES.fullmatch(each.label)] or grids
    if others:
        labels = ", ".join(each.label for each in (grid, *others))
        hint = how_to_choose if is_workbook(path) else "name one of them"
        raise CredentError(f"it holds several tables: {labels}", Place(str(path)), hint)
    if grid.fault:
        raise grid.fault
    return grid


def _files_of(path: FilePath, suffixes: frozenset[str] = _TABLE_SUFFIXES) -> list[FilePath]:
    if not os.path.isdir(path):
        return [path]
    with reading(path):
        paths = sorted(filter(Path.is_file, Path(path).iterdir()))
    # Excel and macOS leave lock and resource files beside the real ones.
    return [p for p in paths if suffix_of(p) in suffixes and not p.name.startswith((".", "~$"))]


def _read_file(
    path: FilePath, encoding: str | None, sheet: str | None, with_notes: bool
) -> list[Grid]:
    if is_workbook(path):
        from credent.tabular.workbooks import open_workbook

        with open_workbook(path) as book:
            if sheet is not None:
                return book.grids([book.find(sheet)])
            notes = [] if with_notes else list(filter(_NOTES.fullmatch, book.visible))
            others = [each for each in book.visible if each not in notes]
            return book.grids(others) or book.grids(notes)
    from credent.tabular.delimited import read_csv

    return [read_csv(path, encoding)]
