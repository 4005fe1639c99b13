"""The order of firing: salience, then the newest facts, then position in the source."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from heapq import heappush
from typing import Any

#: `(recency, rank, ids, owner, payload)`. A match is owned by its branch and carries its values. A
#: cursor stands for matches not yet found, and its recency is a bound on theirs. Generated code
#: makes these by the million, so they are plain tuples, which are read by unpacking.
AgendaEntry = tuple[list[Any], int, tuple[int, ...], Any, Any]


#: Lies under the entries of each level that is in the heap, so that one comparison decides a push.
FLOOR: AgendaEntry = [], 0, (), None, None


def branch_of(match: AgendaEntry) -> Any:
    _, _, _, branch, _ = match
    return branch


class Agenda:
    """One ascending list for each salience. A new entry nearly always goes at the end."""

    __slots__ = ("levels", "saliences")

    def __init__(self) -> None:
        self.levels: dict[Any, list[AgendaEntry]] = defaultdict(list)
        #: A heap of `(-salience, level)` for the levels that are not empty.
        self.saliences: list[tuple[Any, list[AgendaEntry]]] = []

    def __len__(self) -> int:
        return sum(len(level) - 1 for _, level in self.saliences)

    def push(self, salience: Any, entry: AgendaEntry) -> None:
        """A match is never there twice. That gives refraction without a record of firings."""
        level = self.levels[salience]
        if not level:
            heappush(self.saliences, (-salience, level))
            level += FLOOR, entry
        elif entry > level[-1]:
            level.append(entry)
        elif level[at := bisect_left(level, entry)] != entry:
            level.insert(at, entry)

    def push_all(self, salience: Any, entries: list[AgendaEntry]) -> None:
        """No two are the same. The list is used up."""
        entries.sort()
        level = self.levels[salience]
        while len(entries) > 1:
            # The last goes in alone, and then all that belong right under it.
            self.push(salience, last := entries.pop())
            at = len(level) - 1 if level[-1] is last else bisect_left(level, last)
            first = bisect_right(entries, level[at - 1])
            level[at:at] = entries[first:]
            del entries[first:]
        if entries:
            self.push(salience, entries[0])

    def keep(self, alive: Callable[[AgendaEntry], object]) -> None:
        for _, level in self.saliences:
            level[1:] = filter(alive, level[1:])
