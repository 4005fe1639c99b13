"""Follows a database's keys: which list a column refers to, and by which of its columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from credent.knowledge_tables.databases.names import is_key, stem_of
from credent.knowledge_tables.headings import words_of
from credent.tabular.cells import is_code, is_number, key_of
from credent.tabular.grid import Grid

KEY_BREAK = re.compile(r"\s*[,;]\s*")


class Reference(NamedTuple):
    column: int
    target: Grid
    #: The column of the target whose values it holds.
    key: int


class Keys:
    """The columns of a table that tell its rows apart."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.stem = grid, stem_of(grid.label)
        own = [at for at, each in enumerate(grid.headings) if self._is_own_key(at, each)]
        values = {at: _values(grid, at) for at in own}
        self.columns = {at: each for at, each in values.items() if len(each) == len(grid.rows)}
        #: Even those that repeat a value, and so cannot serve.
        self.own = own

    def code(self, otherwise: int) -> int:
        """A code such as G01 is what people know a row by. An id is only the database's."""
        coded = (at for at, values in self.columns.items() if not any(map(_is_id, values)))
        return next(coded, otherwise)

    def longest_text(self) -> int:
        lengths = [sum(map(len, cells)) for cells in zip(*(row.cells for row in self.grid.rows))]
        worded = [at for at, each in enumerate(self.grid.headings) if not words_of(each) & {"at"}]
        return max(set(worded) - set(self.own), key=lengths.__getitem__, default=0)

    def _is_own_key(self, at: int, heading: str) -> bool:
        if at == 0 and heading.casefold().startswith(("id", "kd", "kode")):
            return True
        return is_key(heading) and (stem_of(heading) <= self.stem or at == 0)


def references_of(own: Keys, tables: Sequence[Keys]) -> Iterator[Reference]:
    """Names say which keys could be meant, and the values choose among those."""
    for column, heading in enumerate(own.grid.headings):
        stem = stem_of(heading)
        if not stem or stem == own.stem:
            continue
        # A cell may list several keys.
        listed = (
            key for cell in _values(own.grid, column) for key in (cell, *KEY_BREAK.split(cell))
        )
        values, ranked = {each for each in listed if not KEY_BREAK.search(each)}, []
        are_codes = column not in own.columns and any(is_code(v) and not _is_id(v) for v in values)
        for target in (each for each in tables if each is not own):
            for key, keys in target.columns.items():
                theirs = target.grid.headings[key]
                is_same = theirs.casefold() == heading.casefold() and column not in own.columns
                is_part = is_key(heading) and stem < target.stem and stem_of(theirs) <= stem
                is_meant = (
                    stem == target.stem
                    or is_part
                    or is_same
                    or (are_codes and 5 * len(values & keys) >= 4 * len(values))
                )
                if is_meant and (found := len(values & keys)):
                    # Ids are small numbers, so many lists hold them all.
                    shared = len(words_of(theirs) & words_of(heading))
                    rank = stem == target.stem, found, is_same, shared
                    ranked.append((rank, Reference(column, target.grid, key)))
        if ranked:
            yield max(ranked, key=lambda each: each[0])[1]


def _values(grid: Grid, column: int) -> set[str]:
    return set(map(key_of, {row.cells[column] for row in grid.rows})) - {""}


def _is_id(value: str) -> bool:
    return is_number(value) or len(value) > 20
