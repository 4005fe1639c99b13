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
        #: For a statement, its certainty and where the views show it; and the way back.
        self._images: dict[Location, tuple[float, tuple[Location, ...]]] = {}
        self._origins: dict[Location, Location] = {}

    def images(self, statement: Location) -> tuple[Location, ...]:
        _, images = self._images.get(statement, (0.0, ()))
        return images

    def origin(self, location: Location) -> Location:
        """Where the statement is kept that a table shows under this key."""
        return self._origins.get(location, location)

    def drop_withdrawn(self, table: int) -> None:
        """Drop the origins of a table's withdrawn keys, which a recursion needed until now."""
        relation = self._tables[table]
        for key in relation.withdrawn if self._origins else ():
            if key not in relation.cf:
                self._origins.pop((table, key), None)

    def show(self, table: int, keys: Iterable[Any]) -> Iterable[int]:
        """Pass on the changes to these statements, and give the views that they touched."""
        certainties, program = self._tables[table].cf, self._program
        gone: defaultdict[int, dict[Any, float]] = defaultdict(dict)
        come: defaultdict[int, dict[Any, float]] = defaultdict(dict)

        def fail(error: Exception) -> None:
            self._faults[statement] = {None: error}

        for key in keys:
            statement = table, key
            if self._faults:
                self._faults.pop(statement, None)
            old_cf, old_images = self._images.pop(statement, (0.0, ()))
            for view, shown in old_images:
                gone[view][shown] = old_cf
            if (cf := certainties.get(key)) is not None:
                spelled = program.vocabulary.statement(table, key)
                if images := tuple(program.tables.images(spelled, cf, fail)):
                    self._images[statement] = cf, images
                for view, shown in images:
                    come[view][shown] = cf
                    self._origins[view, shown] = statement
        for view, batch in gone.items():
            self._tables[view].withdraw(batch, batch.values())
        for view, batch in come.items():
            self._tables[view].contribute(batch, batch.values())
        return gone | come
