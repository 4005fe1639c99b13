"""The certainties that a session's records add up to, worked out from the records alone."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable

from credent.model.rules import Ruleset
from credent.values.merging import TOLERANCE, Tally, convention_for
from credent.values.terms import read_certainty

#: Up to this many contributions, merging them all is quicker than a tally.
_FEW = 16


def close(one: float, other: float) -> bool:
    return abs(one - other) <= TOLERANCE


class _Evidence:
    __slots__ = ("amounts", "size", "tally")

    def __init__(self) -> None:
        self.amounts: Counter[float] = Counter()
        self.size = 0
        self.tally: Tally | None = None


class Ledger:
    def __init__(self, ruleset: Ruleset) -> None:
        self._told: dict[tuple[Hashable, str | None], float] = {}
        self.start_over(ruleset)

    def start_over(self, ruleset: Ruleset) -> None:
        """After a change of rules, only what was told stands, and every rule fires anew."""
        self._weights: dict[str | None, float] = dict(ruleset.sources)
        self._convention = convention_for(ruleset.measures)
        self._evidence: defaultdict[Hashable, _Evidence] = defaultdict(_Evidence)
        for (statement, source), cf in self._told.items():
            self.add(statement, self.weighed(cf, source))

    def weighed(self, cf: float, source: str | None) -> float:
        return cf * self._weights.get(source, 1.0)

    def tell(self, statement: Hashable, source: str | None, cf: float | None) -> float | None:
        """Replace what a source told, or with None withdraw it. Gives what it had told."""
        old = self._told.pop((statement, source), None)
        if old is not None:
            self.remove(statement, self.weighed(old, source))
        if cf is not None:
            self.add(statement, self.weighed(cf, source))
            self._told[statement, source] = cf
        return old

    def add(self, statement: Hashable, amount: float) -> None:
        amount, evidence = read_certainty(amount), self._evidence[statement]
        evidence.amounts[amount] += 1
        evidence.size += 1
        if evidence.tally is not None:
            evidence.tally.append(amount)
        elif evidence.size > _FEW and self._convention.tallies:
            evidence.tally = Tally(evidence.amounts.elements())

    def remove(self, statement: Hashable, amount: float) -> bool:
        """False if there is no such contribution."""
        evidence = self._evidence[statement]
        copies = evidence.amounts.pop(amount, 0)
        if copies > 1:
            evidence.amounts[amount] = copies - 1
        if copies:
            evidence.size -= 1
            if evidence.tally is not None:
                evidence.tally.remove(amount)
        return copies > 0

    def certainty(self, statement: Hashable) -> float:
        evidence = self._evidence.get(statement)
        if evidence is None:
            return 0.0
        if evidence.tally is not None:
            return evidence.tally.certainty() or 0.0
        return self._convention.merge([*evidence.amounts.elements()]) or 0.0
