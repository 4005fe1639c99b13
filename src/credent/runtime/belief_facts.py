"""The beliefs as objects in `engine.facts`. They are made only when someone looks."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any

from credent.experta_compat.fact_list import FactList
from credent.experta_compat.facts import belief_of
from credent.model.statements import Statement
from credent.runtime.beliefs.watch import Watch
from credent.runtime.telling import Telling


class BeliefFacts:
    def __init__(self, session: Telling, facts: FactList) -> None:
        self._session, self._facts = session, facts
        self._ids: dict[Statement, int] = {}
        self._watch: Watch | None = None

    def numbered(self, statement: Statement, belief: Any) -> Any:
        dict.__setitem__(belief, "__factid__", self.id_of(statement))
        return belief

    def id_of(self, statement: Statement) -> int:
        """A statement gets its id when this is first asked, and keeps it while it stands."""
        if statement not in self._ids:
            self._observe()
            self._ids[statement] = self._facts.take_id()
        return self._ids[statement]

    def rank(self, statement: Statement) -> float:
        """Sorts beliefs by their ids, and last those that have none yet."""
        return self._ids.get(statement, inf)

    def copy_ids(self, other: BeliefFacts, copy: Callable[[Any], Any]) -> None:
        self._ids = copy(other._ids)
        self._observe()

    def start_over(self) -> None:
        """The rules have changed, so the next look starts from nothing."""
        self._watch = None
        self._observe()
        for id in self._ids.values():
            self._facts.pop(id, None)

    def refresh(self) -> None:
        beliefs = self._session.beliefs
        if self._watch is None:
            if not (beliefs.program.derivations or beliefs.program.inputs.chosen) and not any(
                beliefs.all_told()
            ):
                return
            self._watch = Watch(self._matters)
            self._observe()
            for change in beliefs.all_told():
                self._watch.note(change.table, (change.key,))
            beliefs.watch(self._watch)
        beliefs.settle()
        changed = {}
        for table, key in self._watch.take():
            schema = beliefs.program.vocabulary.schemas[table]
            if not (schema.is_crisp or schema.is_hidden):
                changed[schema.statement(key)] = table, key
        for statement in sorted(changed, key=self.rank):
            if beliefs.stands(*changed[statement]):
                belief = belief_of(statement, beliefs.certainty(*changed[statement]))
                self._facts[self.numbered(statement, belief).__factid__] = belief
            else:
                self._facts.pop(self._ids.pop(statement, None), None)

    def _observe(self) -> None:
        if self._note_told not in self._session.observers:
            self._session.observers.append(self._note_told)

    def _note_told(self, table: int, key: Any, stands: bool) -> None:
        """A told 0 is listed, though it is no evidence and so changes nothing in the network."""
        if self._watch:
            self._watch.note(table, (key,))
        if not stands and self._ids:
            statement = self._session.program.vocabulary.statement(table, key)
            if self._ids.get(statement) not in self._facts:
                self._ids.pop(statement, None)

    def _matters(self, table: int, key: Any) -> bool:
        statement = self._session.program.vocabulary.statement(table, key)
        return statement in self._ids or self._session.beliefs.stands(table, key)
