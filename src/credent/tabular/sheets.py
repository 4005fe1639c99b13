"""Writes rows for a spreadsheet, in which users' text must stay text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from credent.errors import CredentError, missing_extra

#: In CSV, an apostrophe keeps such text from being taken for a formula, unless it is a number.
FORMULA = r"^([=+@\t\r-])"
NEGATIVE = r"^-([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?%?$"

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_csv(file: BinaryIO, rows: Iterable[Sequence[str]], separator: str) -> None:
    is_formula = re.compile(f"(?!{NEGATIVE}){FORMULA}").match
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    escaped = ([f"'{cell}" if is_formula(cell) else cell for cell in row] for row in rows)
    csv.writer(text, delimiter=separator).writerows(escaped)
    text.detach()


def as_cell(moment: date) -> date | str:
    """A sheet has no zones, and no dates before 1900. It also takes that year for a leap year."""
    return moment.isoformat() if getattr(moment, "tzinfo", None) or moment.year <= 1900 else moment


@contextmanager
def sheet_writer(
    file: BinaryIO, name: str, headings: Sequence[str], dated: Iterable[int]
) -> Iterator[Callable[[Iterable[Any]], None]]:
    """A function that writes a row to a workbook of one sheet. The `dated` columns are wide."""
    with missing_extra("xlsx", "writing a workbook"):
        from xlsxwriter import Workbook
        from xlsxwriter.exceptions import FileCreateError

    _check_fits(len(headings), _SHEET_COLUMNS, "columns")
    with TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet, rows = book.add_worksheet(name), count()
        formats = [book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm:ss")]

        def write_row(cells: Any) -> None:
            _check_fits((row := next(rows)) + 1, _SHEET_ROWS, "rows")
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    _check_fits(len(cell), _CELL_CHARACTERS, "characters in a cell")
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, date):
                    sheet.write_datetime(row, column, cell, formats[isinstance(cell, datetime)])
                elif cell is not None:
                    sheet.write_number(row, column, cell)

        write_row(headings)
        for at in dated:
            # A date in too narrow a column is shown as ####.
            sheet.set_column(at, at, len("2026-01-31 09:30:00"))
        sheet.freeze_panes(1, 0)
        try:
            yield write_row
        except BaseException:
            sheet.row_data_fh.close()
            raise
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _check_fits(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CredentError(f"a sheet holds {limit:,} {what}", hint="write .csv")
