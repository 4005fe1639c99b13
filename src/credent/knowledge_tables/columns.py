"""The role of each column of a table, from its heading, its cells and the user's options."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import frozen

from credent.errors import CredentError
from credent.knowledge_tables.headings import Heading, Role, read_heading
from credent.knowledge_tables.options import TableOptions
from credent.tabular.cells import (
    is_code,
    is_degree,
    is_in_range,
    is_number,
    is_value,
    key_of,
)
from credent.tabular.grid import Grid, Row, column_letters
from credent.values.cells import is_blank

#: The role that each option gives to the column that it names.
NAMED_ROLES = {
    "if_column": Role.IF,
    "then_column": Role.THEN,
    "cf_column": Role.CF,
    "mb_column": Role.MB,
    "md_column": Role.MD,
    "rule_column": Role.RULE,
    "expert_column": Role.EXPERT,
}

WEIGHT_ROLES = (Role.CF, Role.VALUE, Role.MB, Role.MD)

_LETTER_CODE = re.compile("[A-Z]{2,4}")


@frozen(eq=False)
class Column:
    index: int
    title: str
    heading: Heading
    role: Role
    #: Its cells from the top down, without the blank ones.
    cells: tuple[str, ...]
    #: An option gave it its role.
    named: bool = False

    def mostly(self, test: Callable[[str], object]) -> bool:
        return _mostly(self.cells, test)

    def is_filled(self, row: Row) -> bool:
        return row.cells[self.index] in self._distinct

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.cells)

    @property
    def letters(self) -> str:
        return column_letters(self.index)

    @property
    def says_code(self) -> bool:
        return bool(self.heading.roles & {Role.CODE, Role.NUMBER})

    @property
    def holds_codes(self) -> bool:
        return bool(self.cells) and all(map(is_code, self.cells))

    @property
    def holds_degrees(self) -> bool:
        return self.mostly(is_value) and any(map(is_degree, set(self.cells)))

    @property
    def is_unique(self) -> bool:
        return len(set(map(key_of, self.cells))) == len(self.cells)


class HeadedGrid:
    """A grid, with the role of each of its columns."""

    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.grid = grid
        self.columns = read_columns(grid, options)
        #: What the words in the name of its file or sheet point to.
        self.label = read_heading(grid.label).roles
        #: The columns that something was taken from, and the numbers of the rows that gave nothing.
        self.taken: set[Column] = set()
        self.skipped: set[int] = set()

    def having(self, *roles: Role) -> list[Column]:
        """The columns of the first of these roles that has any, with the plainest heading first."""
        named = [column for column in self.columns if column.named and column.role in roles]
        found = ([column for column in self.columns if column.role is role] for role in roles)
        return named or sorted(next(filter(None, found), []), key=lambda c: c.heading.foreign)

    @property
    def has_weights(self) -> bool:
        """Even an empty column counts, since weights that were lost must not become 1."""
        return any(column.role in WEIGHT_ROLES for column in self.columns)

    def go_together(self, first: Column, second: Column) -> bool:
        """Whether two columns name the same things in two ways."""
        return self.follows(first, second) and self.follows(second, first)

    def follows(self, column: Column, key: Column) -> bool:
        """Whether the rows that agree in the key also agree in this column."""
        rows = self.grid.rows
        pairs = {(key_of(row.cells[key.index]), key_of(row.cells[column.index])) for row in rows}
        return len(pairs) == len(dict(pairs))

    def error(self, cause: str, hint: str | None = None) -> CredentError:
        return CredentError(cause, self.grid.place(self.grid.header), hint)


def read_columns(grid: Grid, options: TableOptions) -> list[Column]:
    """Every column that has a heading or holds anything, and that no option passes over."""
    named = {
        key_of(title): role
        for name, role in NAMED_ROLES.items()
        for title in titles_in(getattr(options, name), grid.headings, several=role is Role.IF)
    }
    ignored = {key_of(t) for each in options.ignore_column for t in titles_in(each, grid.headings)}
    columns = []
    for index, title in enumerate(grid.headings):
        cells = _filled([row.cells[index] for row in grid.rows])
        if (title or cells) and key_of(title or column_letters(index)) not in ignored:
            heading = read_heading(title)
            chosen = named.get(key_of(title))
            role = chosen or _role(title, heading, cells, len(grid.rows))
            columns.append(Column(index, title, heading, role, cells, chosen is not None))
    return columns


def _filled(cells: Sequence[str]) -> tuple[str, ...]:
    """Among codes such as EU and FE, NA is one more."""
    blanks = set(filter(is_blank, distinct := set(cells)))
    if "NA" in blanks and any(map(_LETTER_CODE.fullmatch, distinct - blanks)):
        blanks.remove("NA")
    return tuple([cell for cell in cells if cell not in blanks])


def titles_in(given: str | None, headings: Sequence[str], *, several: bool = True) -> list[str]:
    """The headings that an option names. Commas divide them, unless one heading holds those."""
    if not given:
        return []
    if not several or key_of(given) in map(key_of, headings):
        return [given]
    return [title.strip() for title in given.split(",") if title.strip()]


def _role(title: str, heading: Heading, cells: tuple[str, ...], rows: int) -> Role:
    """The heading's role, unless the cells show that its words mean something else."""
    role = heading.role
    if not title:
        return Role.NUMBER if counts_up(cells) else Role.OTHER
    is_key = Role.CODE in heading.roles or Role.NUMBER in heading.roles
    if role in WEIGHT_ROLES or (is_key and role is not Role.OTHER):
        return role
    # A column of ticks has gaps, and one of things called X and Y has none.
    letters = len(cells) == rows and all(len(cell) == 1 and cell.isalpha() for cell in cells)
    if not cells or (_mostly(cells, is_in_range) and not letters):
        if role is Role.EXPERT and any(map(is_degree, cells)):
            return Role.CF
        # In a matrix, `problem breathing`, `Gejala 2` and `damage` are names.
        if heading.foreign or (heading.numbered and cells and role is not Role.NUMBER):
            return Role.OTHER
        if role in (Role.SYMPTOM, Role.DISEASE, Role.CASE) and any(map(is_degree, cells)):
            return Role.OTHER
    return role


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    """Whether at least half of the cells pass, so that one bad cell changes no column's role."""
    passes = {cell: bool(test(cell)) for cell in set(cells)}
    return bool(cells) and 2 * sum(map(passes.__getitem__, cells)) >= len(cells)


def counts_up(cells: tuple[str, ...]) -> bool:
    if len(cells) < 2 or not all(map(is_number, cells)):
        return False
    return any(cells == tuple(map(str, range(first, first + len(cells)))) for first in (0, 1))
