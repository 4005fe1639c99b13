"""Finds the columns and rows of a file or sheet from which nothing was taken."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from credent.errors import Place
from credent.knowledge_tables.layouts import Table
from credent.knowledge_tables.tidying import rows_set_aside, tidied
from credent.knowledge_tables.unread import Unread
from credent.tabular.grid import Grid


def leftovers(grid: Grid, tables: Sequence[Table]) -> Iterator[Unread]:
    """`tables` are those that the grid was divided into."""
    place = Place(grid.name)
    taken = {column.index for table in tables for column in table.taken}
    if not taken:
        yield Unread(place)
        return
    tidy = tidied(grid)
    for index in range(len(tidy.headings)):
        if index not in taken and any(row.cells[index] for row in tidy.rows):
            yield Unread(place, tidy.column_name(index))
    rows = rows_set_aside(grid, tidy).union(*(table.skipped for table in tables if table.taken))
    if rows:
        yield Unread(place, f"row{'s' if len(rows) > 1 else ''} {', '.join(_ranges(rows))}")


def _ranges(numbers: Collection[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *others = (number for _, number in run)
        yield f"{first}-{others[-1]}" if others else str(first)
