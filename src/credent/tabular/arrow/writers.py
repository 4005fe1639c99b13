"""Files of scores, written a batch at a time: CSV, workbooks, Parquet and JSON Lines."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from credent.errors import CredentError, Place
from credent.files import suffix_of
from credent.tabular.arrow.batches import text_column
from credent.tabular.arrow.json_cells import spell_json, unquoted
from credent.tabular.arrow.json_lines import JSON_LINES_SUFFIXES
from credent.tabular.arrow.parquet import PARQUET_SUFFIXES
from credent.tabular.sheets import FORMULA, NEGATIVE, as_cell, sheet_writer
from credent.values.numbers import plain_number

Write = Callable[[pa.Table], None]


class ScoreLayout(NamedTuple):
    """The ids come first, then the outputs, and then the scores."""

    schema: pa.Schema
    outputs: range
    #: The ids that hold JSON as text.
    encoded: frozenset[str]

    def columns(self, table: pa.Table | pa.RecordBatch, *ways: Callable[[Any], Any]) -> list[Any]:
        """Each column, through one of the three functions for ids, outputs and scores."""
        start, stop = self.outputs.start, self.outputs.stop
        return [
            ways[(at >= start) + (at >= stop)](
                unquoted(column.to_pylist()) if name in self.encoded else column
            )
            for at, (name, column) in enumerate(zip(self.schema.names, table.columns))
        ]


OpenWriter = Callable[[BinaryIO, ScoreLayout], AbstractContextManager[Write]]

#: The decimal places of a score in CSV. Further digits are only rounding error.
_PLACES = 12

#: A number that a spreadsheet holds without changing a digit.
_NUMBER = re.compile(r"(?=.{1,15}$)-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?")

#: How many rows are held as Python's objects at once.
_ROWS_AT_ONCE = 1000


def writer_for(path: str) -> OpenWriter:
    writers: dict[str, OpenWriter] = {
        ".csv": partial(_delimited, ","),
        ".tsv": partial(_delimited, "\t"),
        ".xlsx": _workbook,
        **dict.fromkeys(PARQUET_SUFFIXES, _parquet),
        **dict.fromkeys(JSON_LINES_SUFFIXES, _json_lines),
    }
    if writer := writers.get(suffix_of(path)):
        return writer
    hint = "end its name in .csv, .tsv, .xlsx, .parquet or .jsonl"
    raise CredentError("scores cannot be written to a file of this kind", Place(path), hint)


@contextmanager
def _parquet(file: BinaryIO, layout: ScoreLayout) -> Iterator[Write]:
    # Scores seldom repeat, so a dictionary of them costs time and saves no space.
    with parquet.ParquetWriter(file, layout.schema, use_dictionary=False) as writer:

        def write(table: pa.Table) -> None:
            columns = layout.columns(table, _same, _same, _same)
            writer.write_table(pa.table(columns, schema=layout.schema))

        yield write


@contextmanager
def _json_lines(file: BinaryIO, layout: ScoreLayout) -> Iterator[Write]:
    def write(table: pa.Table) -> None:
        columns = layout._replace(encoded=frozenset()).columns(table, _same, _same, _rounded)
        for part in pa.table(columns, layout.schema.names).to_batches(_ROWS_AT_ONCE):
            for row in part.to_pylist():
                row |= {name: row[name] and json.loads(row[name]) for name in layout.encoded}
                file.write(spell_json(row).encode() + b"\n")

    yield write


def _same(column: Any) -> Any:
    return column


@contextmanager
def _delimited(separator: str, file: BinaryIO, layout: ScoreLayout) -> Iterator[Write]:
    header, schema = io.StringIO(), layout.schema
    csv.writer(header, delimiter=separator).writerow(_escaped(pa.array(schema.names)).to_pylist())
    file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")

    def write(table: pa.Table) -> None:
        columns = layout.columns(table, _for_csv, _output_for_csv, lambda c: _for_csv(_rounded(c)))
        file.write(_as_csv(pa.table(columns, schema.names), separator))

    yield write


def _as_csv(table: pa.Table, separator: str) -> pa.Buffer:
    def spelled(quoting: str) -> pa.Buffer:
        options = arrow_csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style=quoting
        )
        arrow_csv.write_csv(table, out := pa.BufferOutputStream(), options)
        return out.getvalue()

    if table.num_columns == 1 and table[0].null_count:
        # An empty line would be no row to whoever reads the file.
        table = pa.table([text_column(table[0]).fill_null("")], table.column_names)
        return spelled("needed")
    # PyArrow quotes all text or none, and refuses to quote none if any text needs quotes.
    with suppress(pa.ArrowInvalid):
        return spelled("none")
    return spelled("needed")


def _output_for_csv(column: pa.ChunkedArray) -> Any:
    """Times are in ISO 8601, and ten billion has its digits, where PyArrow writes 1e+10."""
    if pa.types.is_timestamp(column.type):
        return pa.array((cell and cell.isoformat() for cell in column.to_pylist()), pa.string())
    if pa.types.is_floating(column.type) and (pc.max(pc.abs(column)).as_py() or 0) >= 1e10:
        cells = (None if cell is None else str(plain_number(cell)) for cell in column.to_pylist())
        return pa.array(cells, pa.string())
    return _for_csv(column)


def _for_csv(column: pa.ChunkedArray) -> Any:
    is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if is_numeric else _escaped(text_column(column))


def _rounded(column: pa.ChunkedArray) -> pa.Array:
    """Only what is certain is written as 1, and no zero has a sign."""
    if not pa.types.is_floating(column.type):
        return column
    exact, most = column.to_numpy(), 1.0 - 10.0**-_PLACES
    rounded = np.where(np.abs(exact) == 1.0, exact, exact.clip(-most, most)).round(_PLACES) + 0.0
    return pa.array(rounded, from_pandas=bool(column.null_count))


def _escaped(text: pa.Array) -> pa.Array:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if not pc.any(pc.match_substring_regex(text, FORMULA)).as_py():
        return text
    escaped = pc.replace_substring_regex(text, FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(text, NEGATIVE), text, escaped)


@contextmanager
def _workbook(file: BinaryIO, layout: ScoreLayout) -> Iterator[Write]:
    dated = (at for at in layout.outputs if pa.types.is_temporal(layout.schema.types[at]))
    with sheet_writer(file, "scores", layout.schema.names, dated) as write_row:

        def write(table: pa.Table) -> None:
            for part in table.to_batches(_ROWS_AT_ONCE):
                for cells in zip(*layout.columns(part, _id_for_sheet, _for_sheet, _for_sheet)):
                    write_row(cells)

        yield write


def _for_sheet(column: pa.Array) -> list[Any]:
    cells: list[Any] = (
        text_column(column) if pa.types.is_nested(column.type) else column
    ).to_pylist()
    return [c and as_cell(c) for c in cells] if pa.types.is_temporal(column.type) else cells


def _id_for_sheet(column: pa.Array) -> list[Any]:
    """An id is a number only if it would still read the same, so `007` stays text."""
    cells = text_column(column).to_pylist()
    if pa.types.is_floating(column.type):
        return [c if c is None or c[-1].isalpha() else float(c) for c in cells]
    return [float(c) if c and _NUMBER.fullmatch(c) else c for c in cells]
