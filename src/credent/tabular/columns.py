"""A whole table as dictionary-coded columns, in which each distinct text is held once."""

from __future__ import annotations

import csv
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, count, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from credent.errors import CredentError, Place, missing_extra
from credent.model.statements import as_token, tidy
from credent.tabular.delimited import CsvStart, read_csv_start
from credent.tabular.files import is_workbook, read_grid
from credent.tabular.grid import Grid, Row, trimmed

#: Below this size, importing PyArrow takes longer than it saves.
ARROW_BYTES = 4 * 2**20

#: The fraction of a column's cells that are distinct if it holds ids, with some gaps and typos.
NEARLY_ALL = 0.9

_SURELY_NO_CATEGORIES = 20_000

#: Few enough that their cells are still in the processor's cache when each column is coded.
_ROWS_AT_ONCE = 500

_BARE = re.compile("[!-~]*")


class CodedColumn(NamedTuple):
    heading: str
    #: In the order of their first rows. A text may occur twice, for example after trimming.
    texts: Sequence[str]
    #: For each row, the position of its text.
    codes: Sequence[int]

    def only(self, rows: Iterable[object]) -> CodedColumn:
        """Without the rows that are marked false, and the texts that only those hold."""
        coder = _Coder()
        coder.add(list(compress(self.codes, rows)))
        kept, codes = coder.finish()
        return CodedColumn(self.heading, gatherer(kept)(self.texts), codes)


class CodedTable(NamedTuple):
    #: The table's name and header.
    grid: Grid
    columns: list[CodedColumn]
    #: The rows again, as text, to find the line of an error. A frame has none.
    rows: Callable[[], Iterable[Row]] = tuple

    @property
    def place(self) -> Place:
        return Place(self.grid.name, self.grid.header.number or None)

    def error(self, column: int, text: str, cause: str, hint: str) -> CredentError:
        """An error that names the first cell of a column with this text."""
        for row in self.rows():
            if row.cells[column] == text:
                return self.grid.error(row, column, cause, hint)
        return CredentError(f"{self.grid.column_name(column)}: {cause}", self.place, hint)


def read_coded_table(table: Any, encoding: str | None, sheet: str | None) -> CodedTable:
    if not isinstance(table, (str, os.PathLike)):
        return _from_frame(table)
    if is_workbook(table) or os.path.isdir(table):
        grid = read_grid(table, encoding=encoding, sheet=sheet)
        return CodedTable(grid, _read_carefully(grid, grid.rows), lambda: grid.rows)
    start = read_csv_start(table, encoding)
    # The fast paths give up on an irregular file. `start.rows` then reads it or names the fault.
    columns = (
        _read_by_arrow(start) or _read_regular(start) or _read_carefully(start.grid, start.rows())
    )
    return CodedTable(start.grid, columns, start.rows)


def gatherer(keys: Sequence[Any]) -> Callable[[Any], Sequence[Any]]:
    """A function that looks up all these keys in one call, which is faster than a loop."""
    return itemgetter(*keys) if len(keys) > 1 else lambda items: [items[key] for key in keys]


class _Coder:
    """Numbers the distinct cells of a column, until it is clear that they rarely repeat."""

    def __init__(self) -> None:
        self._known: dict[Any, int] = defaultdict(count().__next__)
        self._codes: list[int] = []
        self._later: list[Any] = []

    def add(self, cells: Sequence[Any]) -> None:
        if len(self._known) > max(_SURELY_NO_CATEGORIES, NEARLY_ALL * len(self._codes)):
            self._later += cells
        else:
            self._codes += gatherer(cells)(self._known)

    def finish(self) -> tuple[list[Any], list[int]]:
        """The cells, and each row's position among them."""
        cells = [*self._known, *self._later]
        self._codes += range(len(self._known), len(cells))
        return cells, self._codes


def _coded(grid: Grid, batches: Iterable[list[str]]) -> list[CodedColumn]:
    """A batch is the cells of some rows, one row after another."""
    coders = [_Coder() for _ in grid.headings]
    for cells in batches:
        for at, coder in enumerate(coders):
            coder.add(cells[at :: len(coders)])
    return _columns(grid, [coder.finish() for coder in coders])


def _batches(rows: Iterator[Sequence[str]], width: int) -> Iterator[list[str]]:
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        if set(map(len, some)) != {width}:
            raise csv.Error("the rows differ in width")
        yield list(chain.from_iterable(some))


def _read_carefully(grid: Grid, rows: Iterable[Row]) -> list[CodedColumn]:
    return _coded(grid, _batches((row.cells for row in rows), len(grid.headings)))


def _read_regular(start: CsvStart) -> list[CodedColumn] | None:
    try:
        with start.open(newline=None) as file:
            lines = islice(file, start.skip_lines, None)
            columns = _coded(start.grid, _split(lines, start.separator, len(start.grid.headings)))
    except (csv.Error, UnicodeError, OSError):
        return None
    return None if any("\0" in "".join(column.texts) for column in columns) else columns


def _split(lines: Iterator[str], separator: str, width: int) -> Iterator[list[str]]:
    """Uses the faster `str.split`, until a line has a quote or another width."""
    while some := list(islice(lines, _ROWS_AT_ONCE)):
        text = "".join(some)
        if '"' in text or set(map(str.count, some, repeat(separator))) != {width - 1}:
            break
        yield text.removesuffix("\n").replace("\n", separator).split(separator)
    rows = csv.reader(chain(some, lines), delimiter=separator, skipinitialspace=True, strict=True)
    yield from _batches(filter(None, rows), width)


def _read_by_arrow(start: CsvStart) -> list[CodedColumn] | None:
    if start.path.stat().st_size < ARROW_BYTES:
        return None
    try:
        from credent.tabular.arrow.csv_blocks import coded_columns
    except ImportError:
        return None
    return _columns(start.grid, coded_columns(start))


def _columns(grid: Grid, coded: Iterable[tuple[list[str], Sequence[int]]]) -> list[CodedColumn]:
    # One search of the joined texts is faster than trimming a million ids one by one.
    return [
        CodedColumn(heading, texts if _BARE.fullmatch("".join(texts)) else trimmed(texts), codes)
        for heading, (texts, codes) in zip(grid.headings, coded)
    ]


def _from_frame(table: Any) -> CodedTable:
    try:
        with missing_extra("frames", "learning from a data frame"):
            import narwhals

            frame = narwhals.from_native(table, eager_only=True)
            columns = [_from_series(frame.get_column(name)) for name in frame.columns]
    except (TypeError, ValueError) as error:
        cause = f"cannot learn from this {type(table).__name__}: {str(error).splitlines()[0]}"
        hint = "give a path, or a pandas, Polars or PyArrow frame of numbers and text"
        raise CredentError(cause, hint=hint) from None
    header = Row(0, tuple(column.heading for column in columns))
    return CodedTable(Grid("<frame>", "frame", header), columns)


def _from_series(series: Any) -> CodedColumn:
    import narwhals
    import numpy

    cells, coder = series.to_list(), _Coder()
    if series.null_count():
        cells = [None if null else cell for cell, null in zip(cells, series.is_null().to_list())]
    coder.add(cells)
    distinct, codes = coder.finish()
    if series.dtype == narwhals.Float32:
        # By its digits, since the float32 that prints as 0.2 is 0.20000000298 in a list.
        distinct = [cell and float(str(numpy.float32(cell))) for cell in distinct]
    return CodedColumn(str(series.name).strip(), list(map(cell_text, distinct)), codes)


def cell_text(cell: object) -> str:
    """A frame's cell as a CSV file would hold it. A missing value is empty."""
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    return str(cell).lower() if isinstance(cell, bool) else tidy(str(as_token(cell))).strip()
