"""The order of firing: salience, then the newest facts, then position in the source."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from heapq import heappush
from typing import Any

#: `(recency, rank, ids, owner, payload)`. A match is owned by its branch and carries its values. A
#: cursor stands for matches not yet found, and its recency is a bound on theirs. Generated code
#: makes these by the million, so they are plain tuples, which are read by unpacking.
AgendaEntry = tuple[list[Any], int, tuple[int, ...], Any, Any]


def branch_of(match: AgendaEntry) -> Any:
    _, _, _, branch, _ = match
    return branch


class Agenda:
    """One ascending list for each salience. A new entry nearly always goes at the end."""

    __slots__ = ("levels", "saliences")

    def __init__(self) -> None:
        self.levels: dict[Any, list[AgendaEntry]] = {}
        #: A heap of `(-salience, level)` for the levels that hold entries.
        self.saliences: list[tuple[Any, list[AgendaEntry]]] = []

    def __len__(self) -> int:
        return sum(len(level) for _, level in self.saliences)

    def push(self, salience: Any, entry: AgendaEntry) -> None:
        """A match is never there twice. That gives refraction without a record of firings."""
        level = self.levels.get(salience)
        if not level:
            if level is None:
                level = self.levels[salience] = []
            heappush(self.saliences, (-salience, level))
            level.append(entry)
        elif entry > level[-1]:
            level.append(entry)
        elif level[at := bisect_left(level, entry)] != entry:
            level.insert(at, entry)

    def push_all(self, salience: Any, entries: list[AgendaEntry]) -> None:
        """They are in ascending order, and no two are the same."""
        for at, entry in enumerate(entries, 1):
            self.push(salience, entry)
            level = self.levels[salience]
            if level[-1] is entry:
                level += entries[at:]
                return

    def keep(self, alive: Callable[[AgendaEntry], object]) -> None:
        for _, level in self.saliences:
            level[:] = filter(alive, level)
        self.saliences[:] = sorted((order, level) for order, level in self.saliences if level)
