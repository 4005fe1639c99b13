"""A pattern against a statement, or against another pattern."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from credent.model.statements import Variable

#: The values that some of a rule's variables have.
Bindings = Mapping[Variable, Any]

#: What a pattern fixes: a literal for some of its fields.
Literals = Mapping[Any, Any]

Item = TypeVar("Item")


def unify(pairs: Iterable[tuple[Any, Any]], bindings: Bindings | None = None) -> Bindings | None:
    """The bindings under which each term of a pattern equals the value that it is paired with.

    None if there are none. A value is taken as it is, even if it is a variable.
    """
    found = dict(bindings or {})
    for term, value in pairs:
        wanted = found.setdefault(term, value) if isinstance(term, Variable) else term
        if wanted is not value and wanted != value:
            return None
    return found


def filled(terms: Iterable[Any], bindings: Bindings) -> tuple[Any, ...]:
    """The terms, with a value in the place of each variable that has one."""
    return tuple([bindings.get(t, t) if isinstance(t, Variable) else t for t in terms])


class OverlapIndex(Generic[Item]):
    """Finds the patterns that one statement could fit together with another. It hashes them."""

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
                table: dict[Any, Any] = {}
                for theirs, item in tables[()][()]:
                    table.setdefault(_pick(theirs, shared), []).append((theirs, item))
                # Only when it is whole, since threads share the indexes of a ruleset.
                tables[shared] = table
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
