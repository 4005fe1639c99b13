"""Undoes what is done to a table for the eye: headers of two rows, footers, tables side by side."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import evolve

from credent.readers.tables.cells import is_number
from credent.readers.tables.grid import Grid, Row
from credent.readers.tables.headings import Role, read_heading

_TOTAL = re.compile(r"(?:grand |sub)?total:?|jumlah:?|sum:?|average:?|rata-rata:?", re.IGNORECASE)
_REMARK = re.compile(
    r"#|\*|(?:source|sumber|notes?|catatan|keterangan|ket|nb)\s*:|(?:generated|exported) ",
    re.IGNORECASE,
)
_MOST_TABLES = 12
_SUBJECTS = {Role.QUESTION, Role.SYMPTOM, Role.DISEASE, Role.IF, Role.THEN, Role.CONDITION}


def tidied(grid: Grid) -> Grid:
    """The table under one header, without totals, remarks and repeats of the header."""
    rows = [row for row in grid.rows if row.cells != grid.headings and not _is_aside(row)]
    return evolve(grid, header=_whole_header(grid), rows=rows)


def side_by_side(grid: Grid) -> list[Grid]:
    """The tables that empty columns divide a sheet into. Each keeps its column letters."""
    blocks = list(_blocks(grid))
    if not 1 < len(blocks) <= _MOST_TABLES:
        return [grid]
    parts = [_only(grid, block) for block in blocks]
    subjects = [{read_heading(text).role for text in part.headings} & _SUBJECTS for part in parts]
    named = [(part, roles) for part, roles in zip(parts, subjects) if roles]
    uneven = len({len(part.rows) for part, _ in named}) > 1
    repeated = sum(map(len, subjects)) > len(set().union(*subjects))
    return parts if uneven or repeated else [grid]


def _is_aside(row: Row) -> bool:
    first, *others = filter(None, row.cells)
    if _TOTAL.fullmatch(first):
        return all(map(is_number, others))
    return not others and _REMARK.match(first) is not None


def _whole_header(grid: Grid) -> Row:
    """A heading that is missing stands in the row above, where a header has two."""
    if not grid.titles or grid.titles[-1].filled < 2:
        return grid.header
    above = grid.titles[-1].fitted(len(grid.headings))
    cells = tuple(own or upper for own, upper in zip(grid.headings, above.cells))
    return Row(grid.header.number, cells)


def _blocks(grid: Grid) -> Iterator[Sequence[int]]:
    def is_used(column: int) -> bool:
        return bool(grid.headings[column]) or any(row.cells[column] for row in grid.rows)

    runs = groupby(range(len(grid.headings)), is_used)
    return (list(columns) for used, columns in runs if used)


def _only(grid: Grid, block: Sequence[int]) -> Grid:
    start, stop = block[0], block[-1] + 1

    def cut(row: Row) -> Row:
        return Row(row.number, ("",) * start + row.cells[start:stop])

    rows = [part for part in map(cut, grid.rows) if part.filled]
    return evolve(grid, header=cut(grid.header), rows=rows)
