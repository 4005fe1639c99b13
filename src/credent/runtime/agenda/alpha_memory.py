"""What the matcher remembers of the facts that fit one pattern."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from credent.compiler.schemas import picker

#: `(id, element, *values)`.
Row = tuple[Any, ...]


class Memory:
    """The rows that fit one alpha, oldest first, with the indexes that joins have asked for."""

    __slots__ = ("_by_columns", "arrivals", "departures", "indexes", "rows", "seeds")

    def __init__(self) -> None:
        self.rows: dict[int, Row] = {}
        self.indexes: list[tuple[Callable[[Row], Any], dict[Any, dict[int, Row]]]] = []
        self._by_columns: dict[tuple[int, ...], dict[Any, Any]] = {(): self.rows}
        #: The joins that start from a new row, and those that its coming or going may wake.
        self.seeds: list[Any] = []
        self.arrivals: list[Any] = []
        self.departures: list[Any] = []

    def index(self, columns: tuple[int, ...]) -> dict[Any, Any]:
        if columns not in self._by_columns:
            key_of, index = picker(columns), self._by_columns.setdefault(columns, {})
            self.indexes.append((key_of, index))
            for row in self.rows.values():
                index.setdefault(key_of(row), {})[row[0]] = row
        return self._by_columns[columns]
