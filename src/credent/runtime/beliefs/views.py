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
        return self._images[statement][1] if statement in self._images else ()

    def origin(self, location: Location) -> Location:
        """Where the statement is kept that a table shows under this key."""
        return self._origins.get(location, location)

    def bury(self, table: int) -> None:
        """Forget the origins of a table's dead, which a recursion needed until now."""
        relation = self._tables[table]
        for key in relation.dead if self._origins else ():
            if key not in relation.cf:
                self._origins.pop((table, key), None)

    def show(self, shape: int, keys: Iterable[Any]) -> Iterable[int]:
        """Pass on the changes to these statements, and give the views that they touched."""
        certainties, program = self._tables[shape].cf, self._program
        gone: defaultdict[int, dict[Any, float]] = defaultdict(dict)
        come: defaultdict[int, dict[Any, float]] = defaultdict(dict)

        def fail(error: Exception) -> None:
            self._faults[statement] = {None: error}

        for key in keys:
            statement = shape, key
            if self._faults:
                self._faults.pop(statement, None)
            if old := self._images.pop(statement, None):
                for image in old[1]:
                    gone[image[0]][image[1]] = old[0]
            if (cf := certainties.get(key)) is not None:
                spelled = program.vocabulary.statement(shape, key)
                if images := tuple(program.tables.images(spelled, cf, fail)):
                    self._images[statement] = cf, images
                for image in images:
                    come[image[0]][image[1]] = cf
                    self._origins[image] = statement
        for view, batch in gone.items():
            self._tables[view].withdraw(batch, batch.values())
        for view, batch in come.items():
            self._tables[view].contribute(batch, batch.values())
        return gone | come
