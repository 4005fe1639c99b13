"""Loop detection: finds that a run will never end, long before it reaches the firing limit."""

from __future__ import annotations

from collections import Counter
from typing import Any

from credent.model.rules import Assert, Retract
from credent.runtime.agenda.alpha_memory import ELEMENT, ID
from credent.runtime.agenda.order import AgendaEntry
from credent.runtime.session import Session

#: One look follows this many firings, and compares the whole state this many times, at most.
_FIRINGS, _COMPARISONS = 2000, 8


class LoopDetector:
    """Actions that only assert and retract never end once the whole state has repeated."""

    #: How many firings a run may take before the first check.
    FIRST_LOOK = 4096

    def __init__(self, session: Session) -> None:
        self._session = session
        self._firings: Counter[tuple[Any, ...]] = Counter()
        self._states: list[Any] = []
        self._followed = 0
        self._marker: tuple[Any, ...] | None = None

    @property
    def is_looking(self) -> bool:
        return self._followed > 0

    def loop_at(self, match: AgendaEntry) -> Counter[str] | None:
        """The rules of the loop, if this check has already seen the state before this match."""
        _, _, _, branch, values = match
        firing, session = (branch, values), self._session
        pure = all(isinstance(effect, (Assert, Retract)) for effect in branch.action.effects)
        spent = self._followed > _FIRINGS or len(self._states) > _COMPARISONS
        if spent or not pure or session.belief_sync is None or session.detour is not None:
            self._firings, self._states, self._followed, self._marker = Counter(), [], 0, None
            return None
        self._followed += 1
        if self._marker is None and firing in self._firings:
            self._marker, self._firings = firing, Counter()
        self._firings[firing] += 1
        if firing == self._marker:
            if (state := self._state()) in self._states:
                return Counter(branch.action.name for branch, _ in self._firings.elements())
            self._states.append(state)
        return None

    def _state(self) -> Any:
        """What was told, the order of recency, and what waits to fire."""
        session = self._session
        assert session.belief_sync is not None
        rows = [
            (row[ID], alpha, row[ELEMENT:])
            for s in session.belief_sync.seen.values()
            for alpha, row in s.rows.items()
        ]
        ranks = {id: -rank for rank, id in enumerate(sorted({id for id, _, _ in rows}), 1)}
        matcher = session.memory.matcher
        waiting = matcher.drain()
        matcher.put_back(waiting)
        return (
            set(session.beliefs.all_told()),
            {(ranks[id], alpha, rest) for id, alpha, rest in rows},
            [(branch, [ranks.get(id, id) for id in ids]) for _, _, ids, branch, _ in waiting],
        )
