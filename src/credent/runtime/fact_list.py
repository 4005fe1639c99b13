"""`engine.facts`: the plain facts and, once someone looks, the beliefs as objects."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from credent.compiler.schemas import HIDDEN, PLAIN
from credent.experta_compat.facts import belief_of
from credent.experta_compat.stock import experta
from credent.model.statements import Statement
from credent.runtime.beliefs.watch import Watch

if TYPE_CHECKING:
    from credent.runtime.session import Session


class FactList(experta.factlist.FactList):
    """Experta's list. Its `declare` and `retract` go through the engine."""

    # Slots, since the last index is read and written for every fact.
    __slots__ = ("_belief_ids", "_session", "_watch", "duplication", "last_index")

    last_index: int

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._belief_ids: dict[Statement, int] = {}
        self._watch: Watch | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            experta.factlist.FactList,
            (),
            {"last_index": self.last_index},
            None,
            iter(self.items()),
        )

    def copy(self) -> Any:
        import copy

        return copy.copy(self)

    def declare(self, fact: Any) -> Any:
        return self._session.declare(fact)

    def retract(self, idx_or_fact: Any) -> Any:
        self._session.retract(idx_or_fact)
        return idx_or_fact if isinstance(idx_or_fact, int) else idx_or_fact.__factid__

    def become(self, other: Any) -> None:
        """Hold the facts of another list, which a program has assigned to `engine.facts`."""
        if other is not self:
            for id in list(self._session.memory.admitted):
                self._session.retract(id)
            self.duplication = other.duplication
            self._session.declare_all([fact.copy() for fact in other.values()])

    def copy_numbering(self, other: FactList, copy: Callable[[Any], Any]) -> None:
        self.last_index, self.duplication = other.last_index, other.duplication
        self._belief_ids = copy(other._belief_ids)
        if self._belief_ids:
            self._observe()

    def take_id(self) -> int:
        self.last_index += 1
        return self.last_index - 1

    def numbered(self, statement: Statement, belief: Any) -> Any:
        """Give a belief the id that its statement has while it stands."""
        if statement not in self._belief_ids:
            self._observe()
            self._belief_ids[statement] = self.take_id()
        dict.__setitem__(belief, "__factid__", self._belief_ids[statement])
        return belief

    def note_told(self, shape: int, key: Any, stands: bool) -> None:
        """A told 0 is listed, though it is no evidence and so no news to the network."""
        if self._watch:
            self._watch.note(shape, (key,))
        if not stands and self._belief_ids:
            statement = self._session.program.vocabulary.statement(shape, key)
            if self._belief_ids.get(statement) not in self:
                self._belief_ids.pop(statement, None)

    def _observe(self) -> None:
        if self.note_told not in self._session.observers:
            self._session.observers.append(self.note_told)

    def _matters(self, shape: int, key: Any) -> bool:
        statement = self._session.program.vocabulary.statement(shape, key)
        return statement in self._belief_ids or self._session.beliefs.stands(shape, key)

    def forget_beliefs(self) -> None:
        """The rules have changed, so the next look starts from nothing."""
        self._watch = None
        self._observe()
        for id in self._belief_ids.values():
            self.pop(id, None)

    def refresh(self) -> None:
        """Bring the beliefs up to date."""
        beliefs = self._session.beliefs
        if self._watch is None:
            if not beliefs.program.derivations and not any(beliefs.all_told()):
                return
            self._watch = Watch(self._matters)
            self._observe()
            for shape, key, _, _ in beliefs.all_told():
                self._watch.note(shape, (key,))
            beliefs.watch(self._watch)
        beliefs.settle()
        for shape, key in self._watch.take():
            if shape not in (PLAIN, HIDDEN):
                statement = beliefs.program.vocabulary.statement(shape, key)
                if beliefs.stands(shape, key):
                    belief = belief_of(statement, beliefs.certainty(shape, key))
                    self[self.numbered(statement, belief).__factid__] = belief
                else:
                    self.pop(self._belief_ids.pop(statement, None), None)
