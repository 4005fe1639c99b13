"""Statements, kept so that those which fit a goal are found without a search."""

from __future__ import annotations

from collections.abc import Iterable

from credent.explanation.goals import Goal
from credent.model.overlaps import OverlapIndex
from credent.model.statements import field_path


class StatementIndex:
    """Each statement is a goal without variables."""

    def __init__(self, statements: Iterable[Goal] = ()) -> None:
        self._known: set[Goal] = set()
        self._index = OverlapIndex[Goal]()
        for statement in statements:
            self.add(statement)

    def add(self, statement: Goal) -> None:
        if statement not in self._known:
            self._known.add(statement)
            self._index.add(statement.table, statement.literals(), statement)

    def fitting(self, goal: Goal) -> list[Goal]:
        """Those with the goal's fields and literals. Paths into a field's value are not tried."""
        needed = {field for field in goal.fields if len(field_path(field)) == 1}
        found = self._index.find(goal.table, goal.literals())
        return [statement for statement in found if needed.issubset(statement.fields)]
