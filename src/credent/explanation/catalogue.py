"""Statements, kept so that those which fit a goal are found without a search."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from credent.explanation.goals import Goal
from credent.model.statements import FieldName

_Index = dict[tuple[Any, ...], list[Goal]]


class Catalogue:
    """Each statement is a goal without variables."""

    def __init__(self, statements: Iterable[Goal] = ()) -> None:
        self._statements: dict[int, dict[Goal, None]] = {}
        self._indexes: dict[int, dict[tuple[FieldName, ...], _Index]] = {}
        for statement in statements:
            self.add(statement)

    def add(self, statement: Goal) -> None:
        alike = self._statements.setdefault(statement.shape, {})
        if statement not in alike:
            alike[statement] = None
            for names, index in self._indexes.get(statement.shape, {}).items():
                _file(index, names, [statement])

    def fitting(self, goal: Goal) -> Collection[Goal]:
        """Those with the goal's class and literals. Paths into a field's value are not tried."""
        literals = {at: value for at, value in goal.literals().items() if "__" not in str(at)}
        indexes, names = self._indexes.setdefault(goal.shape, {}), tuple(literals)
        if names not in indexes:
            indexes[names] = _file({}, names, self._statements.get(goal.shape, ()))
        return indexes[names].get((goal.kind, *literals.values()), ())


def _file(index: _Index, names: tuple[FieldName, ...], statements: Iterable[Goal]) -> _Index:
    for statement in statements:
        values = statement.literals()
        index.setdefault((statement.kind, *map(values.get, names)), []).append(statement)
    return index
