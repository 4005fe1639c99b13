"""What a session believes of each sentence in the picture, and which rules fired."""

from __future__ import annotations

from collections.abc import Collection
from heapq import nsmallest
from typing import Any

from credent.authoring.graphs.parts import Instance
from credent.compiler.schemas import picker
from credent.explanation.goals import Goal
from credent.explanation.subjects import readable
from credent.model.conditions import Pattern
from credent.model.rules import Action, Inference
from credent.model.statements import Statement, Variable, spell_token
from credent.runtime.session import Session

#: How many statements a sentence with variables shows.
MAX_INSTANCES = 5


class Evidence:
    def __init__(self, session: Session) -> None:
        self._vocabulary = session.program.vocabulary
        self._network = network = readable(session).network
        self._knows_actions = session.actions is not None
        self._fired = {id(each.rule) for each, firings in network.fired.items() if firings}
        self._fired.update(id(each.rule) for each in session.actions or ())

    def has_fired(self, rule: Inference | Action) -> bool | None:
        known = isinstance(rule, Inference) or self._knows_actions
        return id(rule) in self._fired if known else None

    def instances(self, goal: Goal) -> tuple[tuple[Instance, ...], int]:
        """The contradicted and the most certain statements that fit, and how many more do."""
        relation, keys = self._network.tables[goal.shape], self._keys(goal)

        def precedence(key: Any) -> tuple[bool, float, str]:
            return key not in relation.contradicted, -relation.cf[key], str(key)

        shown = []
        for key in nsmallest(MAX_INSTANCES, keys, key=precedence):
            statement = self._vocabulary.statement(goal.shape, key)
            cf, contradicted = relation.cf[key] or 0.0, key in relation.contradicted
            shown.append(Instance(str(statement), _values(goal, statement), cf, contradicted))
        return tuple(shown), len(keys) - len(shown)

    def _keys(self, goal: Goal) -> Collection[Any]:
        relation, literals = self._network.tables[goal.shape], goal.literals()
        shape = self._vocabulary.shapes.get(goal.shape)
        if shape is None:
            return [key for key in relation.cf if _has_fields(key, goal)]
        if goal.is_ground:
            return relation.cf.keys() & {shape.key(goal.terms)}
        columns = tuple(column for column, at in enumerate(shape.places) if at in literals)
        keys: Collection[Any] = relation.cf
        if columns:
            part = picker([shape.places[column] for column in columns])(literals)
            keys = relation.index(columns).get(part, ())
        variables = [term for term in goal.terms if isinstance(term, Variable)]
        if len(variables) == len(set(variables)):
            return keys
        return [k for k in keys if goal.covers(Goal.at((goal.shape, k), self._vocabulary))]


def _has_fields(statement: Statement, goal: Goal) -> bool:
    has_all = statement.kind is goal.kind and set(goal.fields) <= set(statement.fields)
    pattern = Pattern(statement.values, statement.kind, statement.fields)
    return has_all and goal.meet(pattern) is not None


def _values(goal: Goal, statement: Statement) -> str:
    literals = goal.literals()
    names = statement.fields or range(len(statement.values))
    data = (value for name, value in zip(names, statement.values) if name not in literals)
    return ", ".join(map(spell_token, data))
