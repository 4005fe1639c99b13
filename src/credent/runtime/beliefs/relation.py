"""The evidence for the statements of one table."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import Any

from credent.compiler.schemas import picker
from credent.values.merging import MOST_UNTALLIED, Contradicted, Convention, Tally

#: The statements that had no evidence, with their certainties; the others whose contributions were
#: touched; and those of these whose certainty moved.
Committed = tuple[Any, Collection[Any], Collection[Any]]


class NewKeys:
    """Statements that had no evidence, and their certainties, side by side."""

    __slots__ = ("_certainties", "_keys")

    def __init__(self, keys: Collection[Any], certainties: Collection[float]) -> None:
        self._keys, self._certainties = keys, certainties

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def items(self) -> Iterable[tuple[Any, float]]:
        return zip(self._keys, self._certainties)


class Relation:
    """Most statements have one contribution, which is their certainty and is all that is kept."""

    __slots__ = (
        "_indexes",
        "_new_keys",
        "_several",
        "_stale",
        "cf",
        "contests",
        "contradicted",
        "withdrawn",
    )

    def __init__(self) -> None:
        #: The certainty of each statement that has evidence.
        self.cf: dict[Any, float] = {}
        #: Those that lost it in this settling. Joins still find them, to withdraw what they fired.
        self.withdrawn: dict[Any, Any] = {}
        self.contradicted: dict[Any, None] = {}
        #: Those whose contradiction the last commit may have begun or ended.
        self.contests: list[Any] = []
        self._several: dict[Any, Any] = {}
        self._new_keys: Any = {}
        self._stale: dict[Any, Any] = {}
        self._indexes: dict[tuple[int, ...], dict[Any, dict[Any, float]]] = {}

    def contribute(self, keys: Collection[Any], contributions: Collection[float]) -> None:
        """`keys` may be a dictionary of the contributions themselves."""
        cf, several, stale, size = self.cf, self._several, self._stale, len(self.cf)
        if not self._new_keys:
            # Assume that all are new. If some were not, take back the entries just added.
            if not size and type(keys) is dict:
                cf.update(keys)
            else:
                deque(map(cf.setdefault, keys, contributions), maxlen=0)
            if len(cf) == size + len(keys):
                self._new_keys = NewKeys(keys, contributions)
                return
            for _ in range(len(cf) - size):
                cf.popitem()
        new_keys = self._new_keys = _as_dict(self._new_keys)
        for key, contribution in zip(keys, contributions):
            if key not in cf:
                cf[key] = new_keys[key] = contribution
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

    def commit(self, convention: Convention) -> Committed:
        """Merge again each statement whose contributions have changed."""
        cf, several, new_keys, stale = self.cf, self._several, self._new_keys, self._stale
        self._new_keys, self._stale, self.contests = {}, {}, []
        contradicted, moved = self.contradicted, []
        if stale:
            new_keys = _as_dict(new_keys)
        for key, evidence in stale.items():
            size = len(evidence)
            if size == 0:
                new = self.withdrawn[key] = None
                del several[key]
            elif type(evidence) is Tally:
                new = evidence.certainty()
            elif size == 1:
                new = several.pop(key)[0]
            elif size > MOST_UNTALLIED and convention.tallies:
                evidence = several[key] = Tally(evidence)
                new = evidence.certainty()
            else:
                # Sorted, so that not even the last digit depends on the order of events.
                evidence.sort()
                new = convention.merge(evidence)
            if type(new) is Contradicted:
                contradicted[key] = None
                self.contests += (key,)
            elif contradicted and key in contradicted:
                del contradicted[key]
                self.contests += (key,)
            if key in new_keys:
                new_keys[key] = new
            elif new != cf[key]:
                moved.append(key)
            if new is None:
                del cf[key]
            else:
                cf[key] = new
        if self._indexes:
            self.reindex(new_keys)
            self.reindex({key: cf.get(key, 0.0) for key in moved})
        revised = [*filterfalse(new_keys.__contains__, stale)] if new_keys and stale else stale
        return new_keys, revised, moved

    def reindex(self, certainties: Mapping[Any, float]) -> None:
        for columns, index in self._indexes.items():
            _extend(index, columns, certainties)

    def drop_withdrawn(self) -> None:
        """Drop the withdrawn keys from the indexes, now that no firing rests on them."""
        gone = [key for key in self.withdrawn if key not in self.cf]
        self.withdrawn = {}
        for columns, index in self._indexes.items():
            for key, part in zip(gone, map(picker(columns), gone)):
                del index[part][key]
                if not index[part]:
                    del index[part]

    def had(self, key: Any) -> bool:
        return key in self.cf or key in self.withdrawn

    def keys(self) -> Mapping[Any, float]:
        return dict.fromkeys(self.withdrawn, 0.0) | self.cf if self.withdrawn else self.cf

    def index(self, columns: tuple[int, ...]) -> dict[Any, dict[Any, float]]:
        """The certainties, by some columns of their keys. It is built when first wanted."""
        if columns not in self._indexes:
            self._indexes[columns] = _extend({}, columns, self.keys())
        return self._indexes[columns]

    def keys_with(self, columns: Mapping[int, Any], width: int) -> Collection[Any]:
        """The keys with evidence that have these values in these columns, which are in order."""
        if not columns:
            return self.cf
        part = picker(tuple(columns))(columns)
        if len(columns) == width:
            return [part] if part in self.cf else []
        return self.index(tuple(columns)).get(part, ())

    def evidence(self, key: Any) -> Any:
        """A copy of the statement's contributions, as a list or a tally."""
        if key in self._several:
            return self._several[key].copy()
        return [self.cf[key]] if key in self.cf else []


class Relations(dict[int, Relation]):
    """An engine's tables by number. Each is made when it is first touched."""

    def __init__(self) -> None:
        #: The code that was planned for the way in which these tables are filled.
        self.plans: dict[Any, Any] = {}
        #: The value of each input and LET.
        self.named: dict[str, Any] = {}
        #: By its table, what the hidden rule of a LET has failed with.
        self.failures: dict[int, Exception | None] = {}
        #: Each `one of` of which a sentence is told, so that its value does not say all.
        self.told_choices: set[str] = set()

    def __missing__(self, table: int) -> Relation:
        relation = self[table] = Relation()
        return relation


def _as_dict(new_keys: Any) -> Any:
    return new_keys if type(new_keys) is dict else dict(new_keys.items())


def _extend(
    index: dict[Any, dict[Any, float]], columns: tuple[int, ...], certainties: Mapping[Any, float]
) -> dict[Any, dict[Any, float]]:
    for (key, cf), part in zip(certainties.items(), map(picker(columns), certainties)):
        if part in index:
            index[part][key] = cf
        else:
            index[part] = {key: cf}
    return index
