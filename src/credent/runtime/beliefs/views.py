"""Keeps each view in step with the statements that it shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.runtime.beliefs.relation import Relations


class Views:
    def __init__(
        self, program: Program, tables: Relations, faults: dict[Any, dict[Any, Exception]]
    ) -> None:
        self._program, self._tables, self._faults = program, tables, faults
        #: By table and key: a statement's certainty, and then where the views show it.
        self._images: defaultdict[int, dict[Any, tuple[Any, ...]]] = defaultdict(dict)
        #: The way back, by view and key.
        self._origins: defaultdict[int, dict[Any, Location]] = defaultdict(dict)

    def images(self, statement: Location) -> tuple[Location, ...]:
        table, key = statement
        return self._images[table].get(key, ())[1:]

    def origin(self, location: Location) -> Location:
        """Where the statement is kept that a table shows under this key."""
        view, key = location
        return self._origins[view].get(key, location)

    def drop_withdrawn(self, table: int) -> None:
        """Drop the origins of a table's withdrawn keys, which a recursion needed until now."""
        relation, origins = self._tables[table], self._origins.get(table, {})
        for key in relation.withdrawn if origins else ():
            if key not in relation.cf:
                origins.pop(key, None)

    def show(self, table: int, keys: Iterable[Any]) -> Iterable[int]:
        """Pass on the changes to these statements, and give the views that they touched."""
        certainties, known, origins = self._tables[table].cf, self._images[table], self._origins
        spell = self._program.vocabulary.schemas[table].statement
        images_of = self._program.tables.images
        gone: defaultdict[int, dict[Any, float]] = defaultdict(dict)
        come: defaultdict[int, dict[Any, float]] = defaultdict(dict)

        def fail(error: Exception) -> None:
            self._faults[statement] = {None: error}

        for key in keys:
            statement = table, key
            if self._faults:
                self._faults.pop(statement, None)
            if old := known.pop(key, None):
                for view, shown in old[1:]:
                    gone[view][shown] = old[0]
            cf = certainties.get(key)
            if cf is not None and (images := images_of(spell(key), cf, fail)):
                known[key] = cf, *images
                for view, shown in images:
                    come[view][shown] = cf
                    origins[view][shown] = statement
        for view, batch in gone.items():
            self._tables[view].withdraw(batch, batch.values())
        for view, batch in come.items():
            self._tables[view].contribute(batch, batch.values())
        return gone | come
