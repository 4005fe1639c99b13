"""The beliefs as objects in `engine.facts`. They are made only when someone looks."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any

from credent.compiler.schemas import UNMENTIONED, Location
from credent.experta_compat.fact_list import FactList
from credent.experta_compat.facts import belief_of
from credent.model.statements import Statement
from credent.runtime.beliefs.watch import Watch
from credent.runtime.telling import Telling

# The second takes half the time of the first.
_put, _put_if_absent = dict.__setitem__, dict.setdefault


class BeliefFacts:
    def __init__(self, session: Telling, facts: FactList) -> None:
        self._session, self._facts = session, facts
        #: By table and key.
        self._ids: dict[int, dict[Any, int]] = {}
        self._watch: Watch | None = None

    def numbered(self, table: int, key: Any, belief: Any) -> Any:
        """A statement gets its id when this is first asked, and keeps it while it stands."""
        if (ids := self._ids.get(table)) is None:
            self._observe()
            ids = self._ids[table] = {}
        unused = self._facts.last_index
        if (id := ids.setdefault(key, unused)) is unused:
            self._facts.last_index = id + 1
        if _put_if_absent(belief, "__factid__", id) is not id:
            _put(belief, "__factid__", id)
        return belief

    def rank(self, location: Location) -> float:
        """Sorts beliefs by their ids, and last those that have none yet."""
        table, key = location
        return self._ids.get(table, {}).get(key, inf)

    def ids(self) -> dict[Statement, int]:
        statement = self._session.program.vocabulary.statement
        return {statement(t, key): id for t, ids in self._ids.items() for key, id in ids.items()}

    def take_ids(self, ids: Mapping[Statement, int]) -> None:
        vocabulary = self._session.program.vocabulary
        self._observe()
        for statement, id in ids.items():
            table, key = vocabulary.locate(statement)
            if vocabulary.statement(table, key) != statement:
                # The rules now spell it otherwise, and so it is another statement.
                table, key = UNMENTIONED, statement
            self._ids.setdefault(table, {})[key] = id

    def start_over(self, ids: Mapping[Statement, int]) -> None:
        """The rules have changed, so the next look starts from nothing."""
        self._ids, self._watch = {}, None
        for id in ids.values():
            self._facts.pop(id, None)
        self.take_ids(ids)

    def refresh(self) -> None:
        beliefs = self._session.beliefs
        if self._watch is None:
            if not (beliefs.program.derivations or beliefs.program.inputs.chosen) and not any(
                beliefs.all_told()
            ):
                return
            self._watch = Watch(self._matters)
            self._session.observe(self._note_told, self._session.program.vocabulary.schemas)
            self._observe()
            for change in beliefs.all_told():
                self._watch.note(change.table, (change.key,))
            beliefs.watch(self._watch)
        beliefs.settle()
        for table, key in sorted(self._watch.take(), key=self.rank):
            schema = beliefs.program.vocabulary.schemas[table]
            if schema.is_crisp or schema.is_hidden:
                continue
            if beliefs.stands(table, key):
                belief = belief_of(schema.statement(key), beliefs.certainty(table, key))
                self._facts[self.numbered(table, key, belief).__factid__] = belief
            else:
                self._facts.pop(self._ids.get(table, {}).pop(key, None), None)

    def _observe(self) -> None:
        self._session.on_withdrawal = self._note_withdrawn

    def _note_told(self, table: int, key: Any, stands: bool) -> None:
        """A told 0 is listed, though it is no evidence and so changes nothing in the network."""
        if self._watch:
            self._watch.note(table, (key,))

    def _note_withdrawn(self, table: int, key: Any) -> None:
        if (ids := self._ids.get(table)) and ids.get(key) not in self._facts:
            ids.pop(key, None)

    def _matters(self, table: int, key: Any) -> bool:
        return key in self._ids.get(table, ()) or self._session.beliefs.stands(table, key)
