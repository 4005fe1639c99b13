"""What a session believes of each sentence in the picture, and which rules fired."""

from __future__ import annotations

from collections.abc import Collection
from heapq import nsmallest
from typing import Any

from credent.authoring.graphs.parts import Instance
from credent.explanation.goals import Goal
from credent.model.conditions import Pattern
from credent.model.rules import Action, Inference
from credent.model.statements import Statement, Variable, spell_token
from credent.model.unify import unify
from credent.runtime import Inspector, Session
from credent.values.merging import Contradicted

#: How many statements a sentence with variables shows.
MAX_INSTANCES = 5


class Evidence:
    def __init__(self, session: Session) -> None:
        self._vocabulary = session.program.vocabulary
        self._facts = facts = Inspector(session)
        self._knows_actions = facts.actions is not None
        self._fired = {*map(id, facts.fired()), *(id(each.rule) for each in facts.actions or ())}

    def has_fired(self, rule: Inference | Action) -> bool | None:
        known = isinstance(rule, Inference) or self._knows_actions
        return id(rule) in self._fired if known else None

    def instances(self, goal: Goal) -> tuple[tuple[Instance, ...], int]:
        """The contradicted and the most certain statements that fit, and how many more do."""
        keys = self._keys(goal)
        certainties = {key: self._facts.evidence((goal.table, key)) for key in keys}

        def precedence(key: Any) -> tuple[bool, float, str]:
            cf = certainties[key]
            return not isinstance(cf, Contradicted), -(cf or 0.0), str(key)

        shown = []
        for key in nsmallest(MAX_INSTANCES, keys, key=precedence):
            statement, cf = self._vocabulary.statement(goal.table, key), certainties[key]
            values = _values(goal, statement)
            shown.append(Instance(str(statement), values, cf or 0.0, isinstance(cf, Contradicted)))
        return tuple(shown), len(keys) - len(shown)

    def _keys(self, goal: Goal) -> Collection[Any]:
        schema, literals = self._vocabulary.sentences.get(goal.table), goal.literals()
        places = enumerate(schema.places if schema else ())
        keys = self._facts.keys(goal.table, {n: literals[at] for n, at in places if at in literals})
        variables = [term for term in goal.terms if isinstance(term, Variable)]
        if schema and len(variables) == len(set(variables)):
            return keys
        return [key for key in keys if _fits(self._vocabulary.statement(goal.table, key), goal)]


def _fits(statement: Statement, goal: Goal) -> bool:
    if goal.kind is None:
        return unify(zip(goal.terms, statement.values)) is not None
    pattern = Pattern(statement.values, statement.kind, statement.fields)
    return set(goal.fields) <= set(statement.fields) and goal.meet(pattern) is not None


def _values(goal: Goal, statement: Statement) -> str:
    literals = goal.literals()
    names = statement.fields or range(len(statement.values))
    data = (value for name, value in zip(names, statement.values) if name not in literals)
    return ", ".join(map(spell_token, data))
