"""Cases as a table: a row for each, under a header of sentences."""

from __future__ import annotations

import re

from credent.authoring.cases.expectations import ExpertCase
from credent.authoring.cases.judges import Judge
from credent.errors import CredentError
from credent.files import FilePath
from credent.model.rules import Told
from credent.tabular.cells import is_unknown
from credent.tabular.files import read_grid
from credent.tabular.grid import Grid, Row
from credent.values.terms import read_certainty

_EXPECT = re.compile(r"(?ai:expect)[\s:]+")
_NAMES = ("case", "name", "id")
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "description")


def read_table_cases(path: FilePath, judge: Judge, encoding: str | None) -> list[ExpertCase]:
    grid = read_grid(path, encoding=encoding)
    if not (grid.rows and any(map(_EXPECT.match, grid.headings))):
        hint = "give each case a row, and head a column like: EXPECT the accused is guilty"
        raise CredentError("the table holds no expectations", grid.place(grid.header), hint)
    return [_case(grid, row, judge) for row in grid.rows]


def _case(grid: Grid, row: Row, judge: Judge) -> ExpertCase:
    """A blank cell tells nothing, and expects nothing."""
    place, names, facts, expectations = grid.place(row), [], [], []
    for column, (heading, cell) in enumerate(zip(grid.headings, row.cells)):
        if not cell or heading.casefold() in _NOTES:
            continue
        with grid.blaming(row, column):
            if heading.casefold() in _NAMES:
                names.append(cell)
            elif keyword := _EXPECT.match(heading):
                if not is_unknown(cell, judge.terms):
                    expectations.append(judge.expectation(heading[keyword.end() :], cell, place))
            elif not is_unknown(cell, judge.terms):
                # A column that is no sentence is refused for that, whatever its cells hold.
                judge.subjects([Told(heading)])
                facts.append(Told(heading, read_certainty(cell, judge.terms), None, place))
    judge.subjects(facts)
    if not expectations:
        hint = "fill one of its EXPECT cells"
        raise CredentError("this case expects nothing, so it could never fail", place, hint)
    name = " ".join(names) or f"row {row.number}"
    return ExpertCase(name, tuple(facts), tuple(expectations), None, place)
