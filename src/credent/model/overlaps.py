"""An index of patterns, which finds those that some statement could fit together with another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

#: What a pattern fixes: a literal for some of its fields.
Literals = Mapping[Any, Any]


class OverlapIndex(Generic[Item]):
    """Patterns that fix the same fields are hashed together, so none are compared in pairs."""

    def __init__(self) -> None:
        #: By kind, by the fields that they fix, by some of those, and by their literals there.
        self._tables: dict[Hashable, dict[Any, dict[Any, Any]]] = {}

    def add(self, kind: Hashable, literals: Literals, item: Item) -> None:
        tables = self._tables.setdefault(kind, {}).setdefault(tuple(literals), {(): {}})
        for fields, table in tables.items():
            table.setdefault(_pick(literals, fields), []).append((literals, item))

    def find(self, kind: Hashable, literals: Literals) -> Iterator[Item]:
        """The items whose literals agree with these wherever both have one."""
        return (item for bucket in self.buckets(kind, literals) for _, item in bucket)

    def buckets(self, kind: Hashable, literals: Literals) -> Iterator[list[tuple[Literals, Item]]]:
        for fixed, tables in self._tables.get(kind, {}).items():
            shared = tuple([field for field in fixed if field in literals])
            if shared not in tables:
                tables[shared] = {}
                for theirs, item in tables[()][()]:
                    tables[shared].setdefault(_pick(theirs, shared), []).append((theirs, item))
            if bucket := tables[shared].get(_pick(literals, shared)):
                yield bucket


def overlaps(
    left: Sequence[Literals], right: Sequence[Literals]
) -> Iterable[tuple[list[int], list[int]]]:
    """Groups of positions, left and right, in which each on one side overlaps each on the other."""
    index, groups = OverlapIndex[int](), dict[int, tuple[list[int], list[int]]]()
    for position, literals in enumerate(right):
        index.add(None, literals, position)
    for position, literals in enumerate(left):
        for bucket in index.buckets(None, literals):
            if id(bucket) not in groups:
                groups[id(bucket)] = [], [at for _, at in bucket]
            lefts, _ = groups[id(bucket)]
            lefts.append(position)
    return groups.values()


def _pick(literals: Literals, fields: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple([literals[field] for field in fields])
