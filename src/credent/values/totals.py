"""The certainties that a session's steps add up to.

This shares the formulas with the runtime, but none of its tables, so replay can check its results.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from credent.values.merging import Tally, convention_for
from credent.values.sources import Sources
from credent.values.terms import read_certainty
from credent.values.thresholds import TOLERANCE

#: Up to this many contributions, merging them all is quicker than a tally.
_FEW = 16


def close(one: float, other: float) -> bool:
    return abs(one - other) <= TOLERANCE


class Totals:
    def __init__(self, sources: Iterable[tuple[str, float]], measures: str | None) -> None:
        self._told: dict[Hashable, dict[str | None, float]] = {}
        self.start_over(sources, measures)

    def start_over(self, sources: Iterable[tuple[str, float]], measures: str | None) -> None:
        """After a change of rules, only the told facts remain, and every rule fires again."""
        self._sources = Sources(dict(sources))
        self.convention = convention_for(measures)
        self._amounts: defaultdict[Hashable, Counter[float]] = defaultdict(Counter)
        self._tallies: dict[Hashable, Tally] = {}
        for statement, told in self._told.items():
            for source, cf in told.items():
                self.add(statement, self.weighed(cf, source))

    def told(self, statement: Hashable) -> dict[str | None, float]:
        """What each source says of it."""
        return self._told.get(statement, {})

    def weighed(self, cf: float, source: str | None) -> float:
        return cf * self._sources.weight(source)

    def tell(self, statement: Hashable, source: str | None, cf: float | None) -> float | None:
        """Replace what a source told, or with None withdraw it. Returns the earlier cf."""
        old = self.told(statement).pop(source, None)
        if old is not None:
            self.remove(statement, self.weighed(old, source))
        if cf is not None:
            self.add(statement, self.weighed(cf, source))
            self._told.setdefault(statement, {})[source] = cf
        elif not self.told(statement):
            self._told.pop(statement, None)
        return old

    def add(self, statement: Hashable, amount: float) -> None:
        amount, amounts = read_certainty(amount), self._amounts[statement]
        amounts[amount] += 1
        if statement in self._tallies:
            self._tallies[statement].append(amount)
        elif self.convention.tallies and amounts.total() > _FEW:
            self._tallies[statement] = Tally(amounts.elements())

    def remove(self, statement: Hashable, amount: float) -> bool:
        """False if there is no such contribution."""
        copies = self._amounts[statement].pop(amount, 0)
        if copies > 1:
            self._amounts[statement][amount] = copies - 1
        if copies and statement in self._tallies:
            self._tallies[statement].remove(amount)
        return copies > 0

    def contributions(self, statement: Hashable) -> Iterable[float]:
        return self._amounts[statement].elements()

    def certainty(self, statement: Hashable) -> float:
        if statement in self._tallies:
            return self._tallies[statement].certainty() or 0.0
        return self.convention.merge([*self.contributions(statement)]) or 0.0
