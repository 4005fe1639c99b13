"""Files of scores, written a batch at a time: CSV, workbooks and Parquet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from credent.errors import CredentError, Place
from credent.tabular.arrow.batches import as_text
from credent.tabular.arrow.parquet import PARQUET_SUFFIXES

Write = Callable[[pa.Table], None]

#: Opens a file for tables of this schema, of which the first so many columns are ids.
OpenWriter = Callable[[BinaryIO, pa.Schema, int], AbstractContextManager[Write]]

#: The decimal places of a score in CSV. Further digits are only rounding error.
_PLACES = 12

#: A number that a spreadsheet holds without changing a digit.
_NUMBER = re.compile(r"(?=.{1,15}$)-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")
_NEGATIVE = r"^-([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?%?$"
_FORMULA = r"^([=+@\t\r-])"

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def writer_for(path: str) -> OpenWriter:
    writers: dict[str, OpenWriter] = {
        ".csv": partial(_delimited, ","),
        ".tsv": partial(_delimited, "\t"),
        ".xlsx": _workbook,
        **dict.fromkeys(PARQUET_SUFFIXES, _parquet),
    }
    if writer := writers.get(Path(path).suffix.lower()):
        return writer
    hint = "end its name in .csv, .tsv, .xlsx or .parquet"
    raise CredentError("scores cannot be written to a file of this kind", Place(path), hint)


@contextmanager
def _parquet(file: BinaryIO, schema: pa.Schema, ids: int) -> Iterator[Write]:
    # Scores seldom repeat, so a dictionary of them costs time and saves no space.
    with parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        yield writer.write_table


@contextmanager
def _delimited(separator: str, file: BinaryIO, schema: pa.Schema, ids: int) -> Iterator[Write]:
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow(_escaped(pa.array(schema.names)).to_pylist())
    file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")

    def write(table: pa.Table) -> None:
        columns = [_for_csv(column, at >= ids) for at, column in enumerate(table.columns)]
        file.write(_as_csv(pa.table(columns, schema.names), separator))

    yield write


def _as_csv(table: pa.Table, separator: str) -> pa.Buffer:
    def spelled(quoting: str) -> pa.Buffer:
        options = arrow_csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style=quoting
        )
        arrow_csv.write_csv(table, out := pa.BufferOutputStream(), options)
        return out.getvalue()

    # PyArrow quotes all text or none, and refuses to quote none if any text needs quotes.
    with suppress(pa.ArrowInvalid):
        return spelled("none")
    return spelled("needed")


def _for_csv(column: pa.ChunkedArray, is_added: bool) -> Any:
    if is_added and pa.types.is_floating(column.type):
        return _rounded(column)
    is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if is_numeric else _escaped(as_text(column))


def _rounded(column: pa.ChunkedArray) -> pa.Array:
    """Only what is certain is written as 1, and no zero has a sign."""
    exact, most = column.to_numpy(), 1.0 - 10.0**-_PLACES
    rounded = np.where(np.abs(exact) == 1.0, exact, exact.clip(-most, most)).round(_PLACES) + 0.0
    return pa.array(rounded, from_pandas=bool(column.null_count))


def _escaped(text: pa.Array) -> pa.Array:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if not pc.any(pc.match_substring_regex(text, _FORMULA)).as_py():
        return text
    escaped = pc.replace_substring_regex(text, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(text, _NEGATIVE), text, escaped)


@contextmanager
def _workbook(file: BinaryIO, schema: pa.Schema, ids: int) -> Iterator[Write]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    _check_fits(len(schema), _SHEET_COLUMNS, "columns")
    with TemporaryDirectory() as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet, rows = book.add_worksheet("scores"), count()

        def write_row(cells: Any) -> None:
            _check_fits((row := next(rows)) + 1, _SHEET_ROWS, "rows")
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    _check_fits(len(cell), _CELL_CHARACTERS, "characters in a cell")
                    sheet.write_string(row, column, cell)
                elif cell is not None:
                    sheet.write_number(row, column, cell)

        def write(table: pa.Table) -> None:
            for part in table.to_batches(max_chunksize=1000):
                columns = (_for_sheet(each, at >= ids) for at, each in enumerate(part.columns))
                for cells in zip(*columns):
                    write_row(cells)

        write_row(schema.names)
        sheet.freeze_panes(1, 0)
        try:
            yield write
        except BaseException:
            sheet.row_data_fh.close()
            raise
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _for_sheet(column: pa.Array, is_added: bool) -> list[Any]:
    """An id is a number only if it would still read the same, so `007` stays text."""
    if is_added:
        return column.to_pylist()  # type: ignore[no-any-return]
    cells = as_text(column).to_pylist()
    if pa.types.is_floating(column.type):
        return [c if c is None or c[-1].isalpha() else float(c) for c in cells]
    return [float(c) if c and _NUMBER.fullmatch(c) else c for c in cells]


def _check_fits(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CredentError(f"a sheet holds {limit:,} {what}", hint="write .csv or .parquet")
