"""Files of cases, read a batch at a time: CSV, workbooks, Parquet and JSON Lines."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credent.errors import CredentError, Place
from credent.files import reading
from credent.tabular.arrow.batches import CaseBatch, Cell, TableOrigin
from credent.tabular.arrow.csv_blocks import TextBlock, blocks
from credent.tabular.arrow.json_lines import JsonLinesTable, is_json_lines
from credent.tabular.arrow.parquet import ParquetTable, is_parquet
from credent.tabular.cells import is_footer, is_units
from credent.tabular.delimited import CsvStart, read_csv_start
from credent.tabular.files import is_workbook, read_grid
from credent.tabular.grid import Grid, Row, column_letters
from credent.values.cells import is_blank

#: About how many cells are read at once.
_CELLS = 2**19
#: How many rows at the end may be footers.
_FOOTER_ROWS = 10


class RowChoice(NamedTuple):
    """Which rows of a CSV file or a sheet are cases, though they do not look it."""

    #: Whether a row of empty cells is one.
    keep_empty: bool = False
    #: For a row that looks like units or a footer, by its headings.
    is_case: Callable[[Mapping[str, str]], bool] = lambda row: False


class CaseFile(NamedTuple):
    origin: TableOrigin
    schema: pa.Schema
    #: Each batch, with the fraction of the file that is read.
    batches: Callable[[RowChoice], Iterator[tuple[CaseBatch, float]]]

    def contents(self, heading: str) -> Iterable[Cell]:
        batches = self.batches(RowChoice())
        return {cell: None for batch, _ in batches for cell in batch.distinct(heading)}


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
        return CaseFile(TableOrigin(path), table.schema, lambda _: table.batches(_CELLS))
    if not Path(path).is_file():
        cause = "the cases are read more than once, so they cannot come from a pipe"
        raise CredentError(cause, Place(path), "save them to a file")
    if is_json_lines(path):
        lines = JsonLinesTable(path, encoding)
        return CaseFile(lines.origin, lines.schema, lambda _: lines.batches(_CELLS))
    start = read_csv_start(path, encoding)
    return _text_table(start.grid, partial(_csv_blocks, start))


def _text_table(grid: Grid, read: Callable[[], Iterator[TextBlock]]) -> CaseFile:
    """A column without a heading is named by its letter or, if it starts empty, left out."""
    origin = TableOrigin(grid.name, Grid(grid.name, grid.label, grid.header))
    spare = [at for at, heading in enumerate(grid.headings) if not heading]
    for first in islice(read(), 1 if spare else 0):
        spare = [at for at in spare if first.table[at].null_count == len(first.table)]
    kept = [at for at in range(len(grid.headings)) if at not in spare]
    headings = [grid.headings[at] or f"column {column_letters(at)}" for at in kept]

    def batches(choice: RowChoice) -> Iterator[tuple[CaseBatch, float]]:
        def is_case(row: Row) -> bool:
            return choice.is_case({heading: row.cells[at] for at, heading in zip(kept, headings)})

        keep_empty = choice.keep_empty
        for table, numbers, done in _without_units_and_footers(read(), keep_empty, is_case):
            for at in (at for at in spare if table[at].null_count < len(table)):
                row = int(numbers[pc.index(table[at].is_valid(), True).as_py()])
                raise grid.error(row, at, "this cell has no heading")
            if not keep_empty and all(column.null_count for column in table.columns):
                filled = reduce(pc.or_, (column.is_valid() for column in table.columns))
                table, numbers = table.filter(filled), numbers[filled.to_numpy()]
            yield CaseBatch(table.select(kept).rename_columns(headings), origin, numbers), done

    return CaseFile(origin, pa.schema((heading, pa.string()) for heading in headings), batches)


def _csv_blocks(start: CsvStart) -> Iterator[TextBlock]:
    """PyArrow reads as far as it can, and `start.rows` reads the rest."""
    last = 0
    try:
        for block in blocks(start):
            last = int(block.numbers.max(initial=last))
            yield block
    except ValueError:
        with reading(start.path), start.path.open("rb") as file:
            lines = sum(part.count(b"\n") for part in iter(partial(file.read, 2**20), b""))
        rows = dropwhile(lambda row: row.number <= last, start.rows(keep_empty=True))
        yield from _blocks_of(rows, start.grid.headings, lines)


def _sheet_blocks(grid: Grid) -> Iterator[TextBlock]:
    """The empty rows between its cases are put back."""
    filled = {row.number: row for row in grid.rows}
    empty = ("",) * len(grid.headings)
    numbers = range(min(filled, default=1), max(filled, default=0) + 1)
    rows = (filled.get(number) or Row(number, empty) for number in numbers)
    return _blocks_of(rows, grid.headings, numbers.stop)


def _blocks_of(rows: Iterator[Row], headings: Sequence[str], last_row: int) -> Iterator[TextBlock]:
    for first in rows:
        numbers, cells = zip(*chain([first], islice(rows, _CELLS // 4 // len(headings))))
        columns = [pa.array([cell or None for cell in each], pa.string()) for each in zip(*cells)]
        done = numbers[-1] / max(last_row, numbers[-1])
        yield TextBlock(pa.table(columns, list(headings)), np.array(numbers), done)


def _without_units_and_footers(
    blocks: Iterable[TextBlock], keep_empty: bool, is_case: Callable[[Row], bool]
) -> Iterator[TextBlock]:
    """With `keep_empty`, a first row of nothing but dashes is a case of which nothing is known."""
    footers = None
    for block in (each for each in blocks if len(each.table)):
        if footers is None:
            first = _row(block, 0)
            is_unknown = keep_empty and all(map(is_blank, first.cells))
            if is_units(first) and not is_unknown and not is_case(first):
                block = block.part(slice(1, None))
        elif len(footers.table):
            # More rows follow, so these were not footers.
            block = _joined(footers, block)
        end = _end_of_cases(block, is_case)
        yield block.part(slice(end))
        footers = block.part(slice(end, None))


def _end_of_cases(block: TextBlock, is_case: Callable[[Row], bool]) -> int:
    end = len(block.table)
    for at in reversed(range(end)[-_FOOTER_ROWS:]):
        if (row := _row(block, at)).filled:
            if not is_footer(row) or is_case(row):
                break
            end = at
    return end


def _row(block: TextBlock, at: int) -> Row:
    cells = (column[at].as_py() or "" for column in block.table.columns)
    return Row(int(block.numbers[at]), tuple(cells))


def _joined(upper: TextBlock, lower: TextBlock) -> TextBlock:
    table = pa.concat_tables([upper.table.rename_columns(lower.table.column_names), lower.table])
    return TextBlock(table, np.concatenate([upper.numbers, lower.numbers]), lower.done)
