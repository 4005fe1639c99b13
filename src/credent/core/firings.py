"""The contribution of each binding that fires, by rule."""

from __future__ import annotations

from collections.abc import ItemsView
from typing import Any

from credent.compiler.derivations import Derivation


class Firings(dict[Derivation, dict[Any, float]]):
    """Batches of new firings are put together only when someone asks for the rule's."""

    def __init__(self) -> None:
        self._loose: dict[Derivation, tuple[int, list[dict[Any, float]]]] = {}

    def __missing__(self, rule: Derivation) -> dict[Any, float]:
        first, *others = self._loose.pop(rule)[1] if rule in self._loose else [{}]
        for batch in others:
            first.update(batch)
        self[rule] = first
        return first

    def add(self, rule: Derivation, found: dict[Any, float]) -> int:
        """Take over a batch, and give the number of the rule's firings."""
        if rule in self:
            self[rule].update(found)
            return len(self[rule])
        size, batches = self._loose.get(rule) or (0, [])
        batches.append(found)
        self._loose[rule] = size + len(found), batches
        return size + len(found)

    def items(self) -> ItemsView[Derivation, dict[Any, float]]:  # type: ignore[override]
        for rule in list(self._loose):
            self.__missing__(rule)
        return super().items()
