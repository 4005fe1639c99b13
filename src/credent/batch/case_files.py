"""Files of cases, read a batch at a time: CSV, workbooks and Parquet."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credent.batch.asides import without_asides
from credent.batch.cells import Batch, Cell, Origin
from credent.batch.csv_blocks import Block, IrregularFrom, blocks
from credent.batch.parquet import ParquetTable, is_parquet
from credent.errors import CredentError, Place
from credent.files import reading
from credent.tabular.delimited import CsvStart, read_csv_start
from credent.tabular.files import is_workbook, read_grid
from credent.tabular.grid import Grid, Row, column_letters

#: About how many cells are read at once.
_CELLS = 2**19


class CaseFile(NamedTuple):
    origin: Origin
    schema: pa.Schema
    #: Each batch, with the fraction of the file that is read. Its argument says whether a row of
    #: empty cells is a case.
    batches: Callable[[bool], Iterator[tuple[Batch, float]]]

    def contents(self, heading: str) -> Iterable[Cell]:
        return {cell: None for batch, _ in self.batches(False) for cell in batch.distinct(heading)}


def is_text(path: str) -> bool:
    return not (is_workbook(path) or is_parquet(path))


def open_cases(path: str, encoding: str | None, sheet: str | None) -> CaseFile:
    with reading(path):
        os.stat(path)
    if is_workbook(path):
        grid = read_grid(path, encoding=encoding, sheet=sheet)
        return _text_table(grid, partial(_sheet_blocks, grid))
    if sheet is not None:
        raise CredentError("this is no workbook, so it has no sheets", Place(path))
    if is_parquet(path):
        table = ParquetTable(path)
        return CaseFile(Origin(path), table.schema, lambda _: table.batches(_CELLS))
    if not Path(path).is_file():
        cause = "the cases are read more than once, so they cannot come from a pipe"
        raise CredentError(cause, Place(path), "save them to a file")
    start = read_csv_start(path, encoding=encoding)
    if start is None:
        raise CredentError("it is empty", Place(path))
    return _text_table(start.grid, partial(_csv_blocks, start))


def _text_table(grid: Grid, read: Callable[[], Iterator[Block]]) -> CaseFile:
    """A column without a heading is named by its letter or, if it starts empty, left out."""
    origin = Origin(grid.name, Grid(grid.name, grid.label, grid.header))
    spare = [at for at, heading in enumerate(grid.headings) if not heading]
    for first in islice(read(), 1 if spare else 0):
        spare = [at for at in spare if first.table[at].null_count == len(first.table)]
    kept = [at for at in range(len(grid.headings)) if at not in spare]
    headings = [grid.headings[at] or f"column {column_letters(at)}" for at in kept]

    def batches(keep_empty: bool) -> Iterator[tuple[Batch, float]]:
        for table, numbers, done in without_asides(read(), keep_empty):
            for at in (at for at in spare if table[at].null_count < len(table)):
                row = int(numbers[pc.index(table[at].is_valid(), True).as_py()])
                raise grid.error(row, at, "this cell has no heading")
            if not keep_empty and all(column.null_count for column in table.columns):
                filled = reduce(pc.or_, (column.is_valid() for column in table.columns))
                table, numbers = table.filter(filled), numbers[filled.to_numpy()]
            yield Batch(table.select(kept).rename_columns(headings), origin, numbers), done

    return CaseFile(origin, pa.schema((heading, pa.string()) for heading in headings), batches)


def _csv_blocks(start: CsvStart) -> Iterator[Block]:
    try:
        yield from blocks(start)
    except IrregularFrom as irregular:
        line = irregular.line
        with reading(start.path), start.path.open("rb") as file:
            lines = sum(part.count(b"\n") for part in iter(partial(file.read, 2**20), b""))
        rows = dropwhile(lambda row: row.number < line, start.rows(keep_empty=True))
        yield from _blocks_of(rows, start.grid.headings, lines)


def _sheet_blocks(grid: Grid) -> Iterator[Block]:
    """The empty rows between its cases are put back."""
    filled = {row.number: row for row in grid.rows}
    empty = ("",) * len(grid.headings)
    numbers = range(min(filled, default=1), max(filled, default=0) + 1)
    rows = (filled.get(number) or Row(number, empty) for number in numbers)
    return _blocks_of(rows, grid.headings, numbers.stop)


def _blocks_of(rows: Iterator[Row], headings: Sequence[str], last_row: int) -> Iterator[Block]:
    for first in rows:
        numbers, cells = zip(*chain([first], islice(rows, _CELLS // 4 // len(headings))))
        columns = [pa.array([cell or None for cell in each], pa.string()) for each in zip(*cells)]
        done = numbers[-1] / max(last_row, numbers[-1])
        yield Block(pa.table(columns, list(headings)), np.array(numbers), done)
