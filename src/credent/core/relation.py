"""The evidence for the statements of one table."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

from credent.certainty import CONTRADICTED, Tally, merge
from credent.compiler.shapes import picker

Merge = Callable[[Sequence[float]], float]

#: More contributions than this are tallied, so that a change to one does not visit the others.
_FEW = 32


class Changes(NamedTuple):
    #: Statements that had no evidence, and have some now.
    born: Collection[Any]
    #: The others whose contributions were touched, and those of them whose certainty moved.
    revised: Collection[Any]
    moved: Collection[Any]


class Relation:
    """Most statements have one contribution, which is their certainty and is all that is kept."""

    __slots__ = ("_born", "_indexes", "_several", "_stale", "cf", "contradicted", "dead")

    def __init__(self) -> None:
        #: The certainty of each statement that has evidence.
        self.cf: dict[Any, float] = {}
        #: Those that lost it in this settling. Joins still find them, to withdraw what they fired.
        self.dead: dict[Any, None] = {}
        self.contradicted: dict[Any, None] = {}
        self._several: dict[Any, Any] = {}
        self._born: dict[Any, Any] = {}
        self._stale: dict[Any, Any] = {}
        self._indexes: dict[tuple[int, ...], dict[Any, dict[Any, None]]] = {}

    def contribute(self, keys: Collection[Any], contributions: Collection[float]) -> None:
        """`keys` may be a dictionary of the contributions themselves, which saves making one."""
        cf, several, stale, born = self.cf, self._several, self._stale, self._born
        batch = keys if isinstance(keys, dict) else dict(zip(keys, contributions))
        if len(batch) == len(contributions) and (not cf or cf.keys().isdisjoint(batch)):
            cf.update(batch)
            born.update(batch)
            return
        for key, contribution in zip(keys, contributions):
            if key not in cf:
                cf[key] = born[key] = contribution
            elif key in several:
                evidence = stale[key] = several[key]
                evidence.append(contribution)
            else:
                stale[key] = several[key] = [cf[key], contribution]

    def withdraw(self, keys: Iterable[Any], contributions: Iterable[float]) -> None:
        several, stale = self._several, self._stale
        for key, contribution in zip(keys, contributions):
            if key in several:
                evidence = stale[key] = several[key]
                evidence.remove(contribution)
            else:
                stale[key] = several[key] = []

    def commit(self, merged: Merge) -> Changes:
        """Merge what came and went."""
        cf, several, born, stale = self.cf, self._several, self._born, self._stale
        self._born, self._stale = {}, {}
        contradicted, moved = self.contradicted, []
        for key, evidence in stale.items():
            size = len(evidence)
            if size == 0:
                new = self.dead[key] = None
                del several[key]
            elif type(evidence) is Tally:
                new = evidence.certainty()
            elif size == 1:
                new = several.pop(key)[0]
            elif size > _FEW and merged is merge:
                evidence = several[key] = Tally(evidence)
                new = evidence.certainty()
            else:
                # Sorted, so that not even the last digit depends on the order of events.
                evidence.sort()
                new = merged(evidence)
            if new is CONTRADICTED:
                contradicted[key] = None
            elif contradicted:
                contradicted.pop(key, None)
            if key not in born and new != cf[key]:
                moved.append(key)
            if new is None:
                del cf[key]
            else:
                cf[key] = new
        for columns, index in self._indexes.items():
            _extend(index, columns, born)
        return Changes(born, [*filterfalse(born.__contains__, stale)] if born else stale, moved)

    def bury(self) -> None:
        """Forget the dead, now that nothing rests on them."""
        gone = [key for key in self.dead if key not in self.cf]
        self.dead = {}
        for columns, index in self._indexes.items():
            for key, part in zip(gone, map(picker(columns), gone)):
                del index[part][key]
                if not index[part]:
                    del index[part]

    def had(self, key: Any) -> bool:
        return key in self.cf or key in self.dead

    def keys(self) -> Iterable[Any]:
        return self.cf | self.dead if self.dead else self.cf

    def index(self, columns: tuple[int, ...]) -> dict[Any, dict[Any, None]]:
        """The keys, by some of their columns. It is built when a join first wants it."""
        if columns not in self._indexes:
            self._indexes[columns] = _extend({}, columns, self.keys())
        return self._indexes[columns]

    def evidence(self, key: Any) -> Any:
        """A copy of the statement's contributions, as a list or a tally."""
        if key in self._several:
            return self._several[key].copy()
        return [self.cf[key]] if key in self.cf else []


class Relations(dict[int, Relation]):
    """An engine's tables by number. Each is made when it is first touched."""

    def __missing__(self, table: int) -> Relation:
        relation = self[table] = Relation()
        return relation


def _extend(
    index: dict[Any, dict[Any, None]], columns: tuple[int, ...], keys: Iterable[Any]
) -> dict[Any, dict[Any, None]]:
    for key, part in zip(keys, map(picker(columns), keys)):
        if part in index:
            index[part][key] = None
        else:
            index[part] = {key: None}
    return index
