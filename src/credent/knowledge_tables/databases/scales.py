"""Finds the scale of answers in a database by its words, since its table may have any name."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from credent.errors import CredentError
from credent.knowledge_tables.databases.names import is_key, kind_of
from credent.knowledge_tables.databases.privacy import could_be_scale
from credent.knowledge_tables.headings import Topic, words_of
from credent.knowledge_tables.mapping import Gloss
from credent.tabular.cells import is_in_range, is_number, key_of
from credent.tabular.databases.stored import StoredTable
from credent.tabular.grid import Grid

_MOST_TERMS, _MOST_COLUMNS = 15, 7
_DEGREES = words_of(
    """yes no not sure unsure certain uncertain certainly definitely probably maybe possibly likely
    unlikely unknown confident never rarely sometimes often always know
    ya iya tidak yakin pasti mungkin kemungkinan ragu tahu tau pernah jarang kadang sering selalu"""
)


class AnswerScale(NamedTuple):
    grid: Grid
    words: int
    numbers: int

    @property
    def gloss(self) -> Gloss:
        others = dict.fromkeys(range(len(self.grid.headings)))
        return Gloss(Topic.TERM.value, {**others, self.words: "term", self.numbers: "cf"})


def as_scale(table: StoredTable) -> AnswerScale | None:
    """A few rows, each with other words of degree and with a certainty."""
    is_about_statements = any(kind_of(each) for each in table.headings if is_key(each))
    if len(table.headings) > _MOST_COLUMNS or is_about_statements or not could_be_scale(table):
        return None
    with suppress(CredentError):
        grid = table.grid(most=_MOST_TERMS + 1)
        columns = dict(enumerate(zip(*(row.cells for row in grid.rows))))
        words = [at for at, cells in columns.items() if _are_terms(cells)]
        numbers = [at for at, cells in columns.items() if _are_certainties(cells)]
        if words and len(numbers) == 1 and 1 < len(grid.rows) <= _MOST_TERMS:
            return AnswerScale(grid, words[0], numbers[0])
    return None


def _are_terms(cells: tuple[str, ...]) -> bool:
    are_short = all(0 < len(cell.split()) <= 5 for cell in cells)
    degrees = sum(bool(words_of(cell) & _DEGREES) for cell in cells)
    return are_short and len(set(map(key_of, cells))) == len(cells) and 2 * degrees > len(cells)


def _are_certainties(cells: tuple[str, ...]) -> bool:
    return all(is_number(cell) and is_in_range(cell) for cell in cells) and len(set(cells)) > 1
