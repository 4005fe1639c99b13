"""An index of patterns, which finds those that some statement could fit together with another."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

#: What a pattern fixes: a literal for some of its fields.
Literals = Mapping[Any, Any]

_Fields = tuple[Any, ...]


class OverlapIndex(Generic[Item]):
    """Patterns that fix the same fields are hashed together, so none are compared in pairs."""

    def __init__(self) -> None:
        #: By kind, by the fields that they fix, by some of those, and by their literals there.
        self._tables: dict[Hashable, dict[_Fields, dict[_Fields, Any]]] = {}

    def add(self, kind: Hashable, literals: Literals, item: Item) -> None:
        tables = self._tables.setdefault(kind, {}).setdefault(tuple(literals), {(): {}})
        for fields, table in tables.items():
            table.setdefault(_pick(literals, fields), []).append((literals, item))

    def find(self, kind: Hashable, literals: Literals) -> Iterator[Item]:
        """The items whose literals agree with these wherever both have one."""
        for fixed, tables in self._tables.get(kind, {}).items():
            shared = tuple([field for field in fixed if field in literals])
            if shared not in tables:
                tables[shared] = {}
                for theirs, item in tables[()][()]:
                    tables[shared].setdefault(_pick(theirs, shared), []).append((theirs, item))
            yield from (item for _, item in tables[shared].get(_pick(literals, shared), ()))


def _pick(literals: Literals, fields: _Fields) -> tuple[Any, ...]:
    return tuple([literals[field] for field in fields])
