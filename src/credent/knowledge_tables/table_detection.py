"""Finds the tables in a sheet, and their headers, without titles and totals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import evolve

from credent.knowledge_tables.headings import Topic, read_heading
from credent.tabular.cells import is_degree, is_total_or_remark
from credent.tabular.grid import Grid, Row

_TITLE_ROWS = 5
_MOST_TABLES = 12
_SIDES = {Topic.QUESTION, Topic.SYMPTOM, Topic.DISEASE, Topic.IF, Topic.THEN, Topic.CONDITION}


def tidied(grid: Grid) -> Grid:
    """The table under one header, without totals, remarks and repeats of the header."""
    if grid.is_stored:
        return grid
    grid = _under_the_best_header(grid)
    rows = [row for row in grid.rows if row.cells != grid.headings and not is_total_or_remark(row)]
    header = grid.header
    if grid.titles and grid.titles[-1].filled > 1:
        header = _stacked(grid.titles[-1], header)
    elif rows and _continues(header, rows[0]):
        header = _stacked(header, rows.pop(0))
    return evolve(grid, header=header, rows=rows)


def tables_in(grid: Grid) -> list[Grid]:
    """The separate tables in one file or sheet. Each keeps its column letters."""
    return [tier for part in _side_by_side(tidied(grid)) for tier in _tiers(part)]


def rows_set_aside(grid: Grid, tidy: Grid) -> set[int]:
    """The numbers of the titles, totals and remarks that a grid lost when it was tidied."""
    kept, headings = {row.number for row in tidy.rows}, {"", *tidy.headings}
    rows = (*grid.titles, grid.header, *grid.rows)
    return {r.number for r in rows if r.number not in kept and not headings.issuperset(r.cells)}


def _side_by_side(grid: Grid) -> list[Grid]:
    """The tables that empty columns divide a sheet into."""
    blocks = list(_blocks(grid))
    if not 1 < len(blocks) <= _MOST_TABLES:
        return [grid]
    parts = [_only(grid, block) for block in blocks]
    sides = [{read_heading(text).topic for text in part.headings} & _SIDES for part in parts]
    named = [(part, topics) for part, topics in zip(parts, sides) if topics]
    uneven = len({len(part.rows) for part, _ in named}) > 1
    repeated = sum(map(len, sides)) > len(set().union(*sides))
    return parts if uneven or repeated else [grid]


def _under_the_best_header(grid: Grid) -> Grid:
    """A title may be as wide as the table, but its words are not those of headings."""

    def plain_headings(row: Row) -> int:
        headings = [read_heading(cell) for cell in row.cells if cell]
        known = sum(each.topic is not Topic.OTHER and not each.is_qualified for each in headings)
        return known if known > 1 and not any(map(is_degree, row.cells)) else 0

    top = [grid.header, *grid.rows[:_TITLE_ROWS]]
    best = max(top, key=plain_headings)
    if best is grid.header or best.filled < grid.header.filled or _continues(grid.header, best):
        return grid
    at = top.index(best)
    return evolve(grid, header=best, rows=grid.rows[at:], titles=[*grid.titles, *top[:at]])


def _continues(header: Row, row: Row) -> bool:
    """Whether a row is the lower half of a header, with names under a heading that spans them."""
    first = next(at for at, cell in enumerate(header.cells) if cell)
    adds = any(
        cell for heading, cell in zip(header.cells[first:], row.cells[first:]) if not heading
    )
    return (
        adds
        and row.cells[first] in ("", header.cells[first])
        and not any(map(is_degree, row.cells))
    )


def _stacked(upper: Row, lower: Row) -> Row:
    above = upper.fitted(len(lower.cells)).cells
    return Row(lower.number, tuple(own or other for own, other in zip(lower.cells, above)))


def _tiers(grid: Grid) -> list[Grid]:
    """Questions, symptoms and diseases in one table, with a cf for each step, are two tables."""
    headings = list(enumerate(map(read_heading, grid.headings)))

    def having(*topics: Topic) -> list[int]:
        return [at for at, heading in headings if heading.topic in topics]

    questions, symptoms, diseases, cfs = map(
        having, (Topic.QUESTION, Topic.SYMPTOM, Topic.DISEASE, Topic.CF)
    )
    if not (questions and symptoms and diseases and len(cfs) == 2):
        return [grid]
    for first, second in (cfs, cfs[::-1]):
        if (
            Topic.QUESTION in headings[first][1].topics
            or Topic.DISEASE in headings[second][1].topics
        ):
            tiers = ([*questions, *symptoms, first], [*symptoms, *diseases, second])
            rest = {at for at, _ in headings}.difference(*tiers)
            # Any other column could change a rule of the second tier, and is checked with it.
            others = [at for at in rest if not headings[at][1].topics & {Topic.CODE, Topic.NUMBER}]
            return [_only(grid, tiers[0]), _only(grid, [*tiers[1], *others])]
    return [grid]


def _blocks(grid: Grid) -> Iterator[Sequence[int]]:
    def is_used(column: int) -> bool:
        return bool(grid.headings[column]) or any(row.cells[column] for row in grid.rows)

    runs = groupby(range(len(grid.headings)), is_used)
    return (list(columns) for used, columns in runs if used)


def _only(grid: Grid, columns: Sequence[int]) -> Grid:
    kept = set(columns)

    def cut(row: Row) -> Row:
        return Row(row.number, tuple(c if at in kept else "" for at, c in enumerate(row.cells)))

    rows = [part for part in map(cut, grid.rows) if part.filled]
    return evolve(grid, header=cut(grid.header), rows=rows)
