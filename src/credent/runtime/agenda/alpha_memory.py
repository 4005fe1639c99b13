"""An alpha memory: the facts that fit one pattern."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from credent.compiler.schemas import picker

#: `(id, element, *values)`.
AlphaRow = tuple[Any, ...]

#: The places of the first two. A row is a plain tuple, since one is made for each fact.
ID, ELEMENT = 0, 1


class AlphaMemory:
    """The rows that fit one alpha, oldest first, with the indexes that joins have asked for."""

    def __init__(self) -> None:
        self.rows: dict[int, AlphaRow] = {}
        self.indexes: list[tuple[Callable[[AlphaRow], Any], dict[Any, dict[int, AlphaRow]]]] = []
        self._by_columns: dict[tuple[int, ...], dict[Any, Any]] = {(): self.rows}
        #: The joins that start from a new row. The prompt ones may raise, and so cannot wait.
        self.seeds: list[Any] = []
        self.prompt_seeds: list[Any] = []
        #: The joins that its coming or going may wake. A release needs no look before it goes.
        self.releases: list[Any] = []
        self.arrivals: list[Any] = []
        self.departures: list[Any] = []

    def index(self, columns: tuple[int, ...]) -> dict[Any, Any]:
        if columns not in self._by_columns:
            key_of, index = picker(columns), self._by_columns.setdefault(columns, {})
            self.indexes.append((key_of, index))
            for row in self.rows.values():
                index.setdefault(key_of(row), {})[row[ID]] = row
        return self._by_columns[columns]


#: The rows of one fact, each with its memory.
Rows = list[tuple[AlphaMemory, AlphaRow]]
