"""Which grids are decision tables, and what their columns and rows are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve, frozen

from credent.errors import CredentError, Place
from credent.language.declarations import check_name
from credent.model.inputs import NAME
from credent.model.statements import tidy
from credent.tabular.cells import is_footer, is_formula_error
from credent.tabular.grid import Grid, Row
from credent.values.cells import usual_width

IF, LET, RULE, REASON, NOTE = "if", "let", "rule", "reason", "note"

_HEADING = re.compile(
    rf"(?P<role>{IF}|{LET})\b ?(?P<subject>.*)|(?P<other>{RULE}|{REASON}|{NOTE})s?", re.IGNORECASE
)
_LET_NAME = re.compile(rf"(?i:{LET})\s+{NAME}")
#: How many rows under the grid's own header may be the real one, under a title as wide as it.
_TITLE_ROWS = 5


class TableColumn(NamedTuple):
    at: int
    role: str
    #: What follows IF or LET in its heading.
    subject: str


@frozen(eq=False)
class DecisionTable:
    #: With only the rows that are rules.
    grid: Grid
    columns: tuple[TableColumn, ...]

    def having(self, *roles: str) -> list[TableColumn]:
        return [column for column in self.columns if column.role in roles]

    def distinct(self, column: TableColumn) -> dict[str, Row]:
        """Each text in a column, with the first row that has it."""
        first: dict[str, Row] = {}
        for row in self.grid.rows:
            first.setdefault(row.cells[column.at], row)
        for text in filter(is_formula_error, first):
            hint = "mend the formula, or put this in quotes if it is text"
            raise self.grid.error(first[text], column.at, f"{text} is a spreadsheet's error", hint)
        return first


def find_decision_header(grid: Grid) -> Row | None:
    """Under another header, `if it rains, let go` may be a rule, so there it takes capitals."""
    lower = (row for row in grid.rows[:_TITLE_ROWS] if _has_capital_let(row))
    return next(filter(_is_header, (*grid.titles, grid.header, *lower)), None)


def as_decision_table(grid: Grid) -> DecisionTable | None:
    if (header := find_decision_header(grid)) is None:
        return None
    if grid.fault:
        raise grid.fault
    rows = [row for row in (*grid.titles, grid.header, *grid.rows) if row.number > header.number]
    width = max(len(row.cells) for row in (header, *rows))
    counts = {row.number: len(row.cells) for row in rows} | grid.short_rows
    grid = evolve(grid, header=header.fitted(width), rows=[row.fitted(width) for row in rows])
    columns = tuple(_columns(grid))
    read = [column.at for column in columns if column.role in (IF, LET)]
    rows = [row for row in grid.rows if any(row.cells[at] for at in read) and _is_rule(row, grid)]
    if not rows:
        raise CredentError("there is no rule under this header", grid.place(header))
    for row in (row for row in rows if counts[row.number] < header.extent):
        cause = f"this row has {counts[row.number]} of the header's {header.extent} cells"
        hint = f"write - for any value, and keep the {grid.separator!r} before an empty last cell"
        raise CredentError(cause, grid.place(row), hint)
    _check_unheaded(grid := evolve(grid, rows=rows), columns)
    return DecisionTable(grid, columns)


def misheaded(grid: Grid) -> CredentError | None:
    """The error for a grid that was meant as a decision table, and is none."""
    for row in (*grid.titles, grid.header):
        found = {at: _read_heading(at, text) for at, text in enumerate(row.cells) if text}
        roles = {c.role for c in found.values() if c and (c.subject or c.role == IF)}
        has_output = any(map(_LET_NAME.fullmatch, row.cells)) and _has_capital_let(row)
        if has_output or roles >= {IF, LET}:
            headed = evolve(grid, header=row)
            for at in (at for at, column in found.items() if column is None):
                hint = "head it IF name or LET name, or else rule, reason or note"
                return headed.error(row, at, "a decision table has no such column", hint)
            at = next(at for at, column in found.items() if column and column.role == LET)
            return headed.error(row, at, "LET needs one name", "write it like LET monthly_fee")
    return None


def _read_heading(at: int, text: str) -> TableColumn | None:
    found = _HEADING.fullmatch(" ".join(usual_width(tidy(text)).split()))
    return found and TableColumn(
        at, (found["role"] or found["other"]).lower(), found["subject"] or ""
    )


def _has_capital_let(row: Row) -> bool:
    return any(cell.startswith("LET ") for cell in row.cells)


def _is_header(row: Row) -> bool:
    if not all(_read_heading(0, cell) for cell in row.cells if cell):
        return False
    return any(_LET_NAME.fullmatch(usual_width(tidy(cell))) for cell in row.cells)


def _columns(grid: Grid) -> Iterator[TableColumn]:
    seen = set()
    for column in filter(None, map(_read_heading, range(len(grid.headings)), grid.headings)):
        with grid.blaming(grid.header, column.at):
            if column.role == LET:
                check_name(column.subject, None)
            if column.role in (LET, RULE, REASON) and column[1:] in seen:
                raise CredentError("an earlier column has this heading too", hint="keep one")
        seen.add(column[1:])
        yield column


def _is_rule(row: Row, grid: Grid) -> bool:
    """A repeat of the header is none, and nor is a remark such as `Source: the tariff of 2026`."""
    at = row.extent - 1
    is_sentence = (
        row.filled == 1 and " " in row.cells[at] and not _LET_NAME.match(grid.headings[at])
    )
    if row.cells == grid.headings or (is_sentence and is_footer(row)):
        return False
    if _has_capital_let(row) and _is_header(row):
        raise _second_table(grid.place(row))
    return True


def _check_unheaded(grid: Grid, columns: tuple[TableColumn, ...]) -> None:
    """Only the rows' numbers may stand to the left of the table without a heading."""
    for at in (at for at, heading in enumerate(grid.headings) if not heading):
        for row in grid.rows:
            if row.cells[at] and not (at < columns[0].at and row.cells[at].isdigit()):
                hint = "head it IF name, LET name or note"
                raise grid.error(row, at, "this cell is under no heading", hint)
        before = {column.role for column in columns if column.at < at}
        if LET in before and any(each.role == IF and each.at > at for each in columns):
            raise _second_table(grid.place(grid.header))


def _second_table(place: Place) -> CredentError:
    hint = "give each decision table a sheet or a file of its own"
    return CredentError("a second table starts in this row", place, hint)
