"""Collects the statements that change, to be read later."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

from credent.compiler.schemas import Location

_FEWEST_TO_PRUNE = 256


class Watch:
    def __init__(
        self, matters: Callable[[int, Any], bool], tables: Collection[int] | None = None
    ) -> None:
        """Watch some tables, or all. A statement that came and went unseen does not matter."""
        self._matters, self.tables = matters, tables
        self.changed: dict[Location, None] = {}
        self._prune_at = _FEWEST_TO_PRUNE

    def note(self, table: int, keys: Iterable[Any]) -> None:
        if self.tables is None or table in self.tables:
            if len(self.changed) > self._prune_at:
                self.changed = {each: None for each in self.changed if self._matters(*each)}
                self._prune_at = _FEWEST_TO_PRUNE + 2 * len(self.changed)
            for key in keys:
                self.changed[table, key] = None

    def take(self) -> Collection[Location]:
        changed, self.changed = self.changed, {}
        return changed
