"""Which paths hold tables, and the grids in them."""

from __future__ import annotations

import os
import re
from os import PathLike
from pathlib import Path

from credent.errors import CredentError, Place
from credent.readers.files import reading
from credent.readers.tables.grid import Grid

CSV_SUFFIXES = frozenset({".csv", ".tsv", ".tab"})
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})

_SHEET = re.compile(r"\[[^\[\]]*\]$")
_NOTES = re.compile(
    r"read ?me|notes?|about|info|instructions?|legend|catatan|keterangan|petunjuk", re.IGNORECASE
)


def is_workbook(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() in WORKBOOK_SUFFIXES


def is_table(path: str | PathLike[str]) -> bool:
    """Whether a path names a CSV file, a workbook or a folder of them."""
    return _has_table_suffix(Path(path)) or os.path.isdir(path)


def is_in_table(place: Place) -> bool:
    """Whether a place is a row of `plants.csv` or of `plants.xlsx[rules]`."""
    return _has_table_suffix(Path(_SHEET.sub("", place.file)))


def read_grids(
    path: str | PathLike[str], *, encoding: str | None = None, sheet: str | None = None
) -> list[Grid]:
    """Every table in a file, a workbook or a folder. There is at least one."""
    files = _tables_in(Path(path)) if os.path.isdir(path) else [path]
    grids = [grid for file in files for grid in _read_file(file, encoding, sheet)]
    if not grids:
        cause = "it is empty" if files == [path] else "the folder holds no CSV file or workbook"
        raise CredentError(cause, Place(str(path)))
    return grids


def read_grid(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    how_to_choose: str = "choose one with --sheet (sheet=)",
) -> Grid:
    """The one table in a file or a workbook, beside which a sheet of notes may stand."""
    grids = read_grids(path, encoding=encoding, sheet=sheet)
    grid, *others = [each for each in grids if not _NOTES.fullmatch(each.label.strip())] or grids
    if others:
        labels = ", ".join(each.label for each in (grid, *others))
        hint = how_to_choose if is_workbook(path) else "name one of them"
        raise CredentError(f"it holds several tables: {labels}", Place(str(path)), hint)
    return grid


def _has_table_suffix(path: Path) -> bool:
    return path.suffix.lower() in CSV_SUFFIXES or is_workbook(path)


def _tables_in(folder: Path) -> list[str | PathLike[str]]:
    with reading(folder):
        paths = sorted(filter(Path.is_file, folder.iterdir()))
    # Excel and macOS leave lock and resource files beside the real ones.
    return [p for p in paths if _has_table_suffix(p) and not p.name.startswith((".", "~$"))]


def _read_file(path: str | PathLike[str], encoding: str | None, sheet: str | None) -> list[Grid]:
    if is_workbook(path):
        from credent.readers.tables.workbooks import read_workbook

        return read_workbook(path, sheet=sheet)
    from credent.readers.tables.delimited import read_csv

    grid = read_csv(path, encoding=encoding)
    if grid is None:
        raise CredentError("it is empty", Place(str(path)))
    return [grid]
