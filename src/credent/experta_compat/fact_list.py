"""`engine.facts`."""

from __future__ import annotations

from copy import copy
from typing import Any

from credent.experta_compat.bases import BaseFactList


class FactList(BaseFactList):
    """Experta's list, which also counts the ids. Its changes go through the session."""

    # Slots, since the last index is read and written for every fact.
    __slots__ = ("_session", "duplication", "last_index")

    last_index: int

    def __init__(self, session: Any) -> None:
        super().__init__()
        self._session = session

    def __reduce__(self) -> tuple[Any, ...]:
        return BaseFactList, (), {"last_index": self.last_index}, None, iter(self.items())

    def copy(self) -> Any:
        return copy(self)

    def declare(self, fact: Any) -> Any:
        return self._session.declare(fact)

    def retract(self, idx_or_fact: Any) -> Any:
        self._session.retract(idx_or_fact)
        return idx_or_fact if isinstance(idx_or_fact, int) else idx_or_fact.__factid__

    def take_id(self) -> int:
        self.last_index += 1
        return self.last_index - 1
