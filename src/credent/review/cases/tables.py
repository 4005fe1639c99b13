"""Cases as a table: a row for each, and a column for each key of a context and each output."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from itertools import chain, islice
from math import isfinite
from tempfile import TemporaryFile
from typing import IO, Any

from credent.errors import CredentError, Place
from credent.files import FilePath, suffix_of
from credent.model.expressions import spell_value
from credent.output import written_whole
from credent.review.cases.recorded import RecordedCase
from credent.review.reader import refuse_to_overwrite
from credent.tabular.sheets import as_cell, sheet_writer, write_csv
from credent.values.kinds import as_text, shown

#: A column is of one of these kinds, in this order, and has a name.
CONTEXT, OUTPUT, OWN = range(3)
Column = tuple[int, str]

_OWN = (
    *("time", "conclusion", "certainty", "probability", "asserted"),
    *("contradiction", "failure", "session", "row"),
)
_ALWAYS = "time", "conclusion", "contradiction", "failure", "session"

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".xlsx": None}
_ROWS_AT_ONCE = 1000

#: A sheet changes the digits of a whole number from here on.
_TOO_LONG = 10**15


def cells_of(case: RecordedCase) -> dict[Column, Any]:
    """Each is text, a number, a truth value or a date. An empty one is left out, or None."""
    conclusion, figure = case.leading or (None, None)
    own = {
        "time": case.time,
        "conclusion": conclusion,
        "probability" if case.is_bayesian else "certainty": shown(figure),
        "asserted": "; ".join(case.asserted) or None,
        "contradiction": "; ".join(case.contradictions) or None,
        "failure": case.failure,
        "session": case.session,
        "row": case.row,
    }
    cells = {(CONTEXT, str(name)): _plain(value) for name, value in case.context.items()}
    cells |= {(OUTPUT, name): _plain(value) for name, value in case.outputs.items()}
    return cells | {(OWN, name): _plain(value) for name, value in own.items() if value is not None}


def in_order(columns: Iterable[Column]) -> dict[Column, str]:
    """Each with its heading, which differs from all the others."""
    every = dict.fromkeys([*columns, *((OWN, name) for name in _ALWAYS)])
    ordered = sorted(every, key=lambda c: (c[0], _OWN.index(c[1]) if c[0] == OWN else 0))
    headings: dict[str, Column] = {}
    for column in ordered:
        kind, heading = column
        while heading in headings:
            heading += " (output)" if kind == OUTPUT else " (trail)"
        headings[heading] = column
    return {column: heading for heading, column in headings.items()}


class CaseTable:
    """The columns are known only after the last case, so the rows wait in a file."""

    def __init__(self, cases: Iterable[RecordedCase], spool: IO[bytes]) -> None:
        self._spool, self._batches, self.size = spool, 0, 0
        rows, columns = map(cells_of, cases), dict[Column, Any]()
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            columns |= dict.fromkeys(chain.from_iterable(batch))
            pickle.dump(batch, spool)
            self._batches, self.size = self._batches + 1, self.size + len(batch)
        self._columns = in_order(columns)
        self.headings = [*self._columns.values()]

    def rows(self) -> Iterator[list[Any]]:
        self._spool.seek(0)
        for _ in range(self._batches):
            yield from ([*map(cells.get, self._columns)] for cells in pickle.load(self._spool))

    def texts(self) -> Iterator[list[str]]:
        return ([*map(cell_text, row)] for row in self.rows())

    def write_sheet(self, file: Any) -> None:
        time = [*self._columns].index((OWN, "time"))
        first = chain.from_iterable(map(enumerate, islice(self.rows(), _ROWS_AT_ONCE)))
        dated = {time, *(at for at, cell in first if isinstance(cell, date))}
        with sheet_writer(file, "cases", self.headings, dated) as write_row:
            for row in self.rows():
                row[time] = _as_time(row[time])
                write_row(map(_for_sheet, row))


@contextmanager
def table_of(cases: Iterable[RecordedCase]) -> Iterator[CaseTable]:
    with TemporaryFile() as spool:
        yield CaseTable(cases, spool)


def save(cases: Iterable[RecordedCase], path: FilePath, trail: FilePath) -> int:
    """Write them as CSV or a workbook, and give their number."""
    if (suffix := suffix_of(path)) not in _SEPARATORS:
        cause, hint = "cases cannot be written to a file of this kind", "end it in .csv or .xlsx"
        raise CredentError(cause, Place(str(path)), hint)
    refuse_to_overwrite(path)
    with (
        written_whole(path, [trail]) as scratch,
        table_of(cases) as table,
        open(scratch, "wb") as file,
    ):
        if separator := _SEPARATORS[suffix]:
            write_csv(file, chain([table.headings], table.texts()), separator)
        else:
            table.write_sheet(file)
    return table.size


def cell_text(cell: Any) -> str:
    return cell if type(cell) is str else "" if cell is None else as_text(cell)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float, date)):
        return value
    return spell_value(value) if isinstance(value, (list, dict)) else str(value)


def _as_time(stamp: str) -> datetime | str:
    try:
        return datetime.fromisoformat(stamp.removesuffix("Z"))
    except ValueError:
        return stamp


def _for_sheet(cell: Any) -> Any:
    if type(cell) in (int, float) and not (abs(cell) < _TOO_LONG and isfinite(cell)):
        return str(cell)
    return as_cell(cell) if isinstance(cell, date) else cell
