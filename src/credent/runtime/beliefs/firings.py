"""The contribution of each binding that fires, by rule."""

from __future__ import annotations

from collections.abc import Collection, ItemsView
from typing import Any

from credent.compiler.derivations import Derivation

#: Firings side by side: their bindings, their contributions, and the keys of their conclusions.
#: The bindings may be a dictionary of the contributions.
Found = tuple[Collection[Any], Collection[float], Collection[Any]]


class Firings(dict[Derivation, dict[Any, float]]):
    """Batches of new firings are put together only when the rule's firings are read."""

    def __init__(self) -> None:
        self._loose: dict[Derivation, list[tuple[Collection[Any], Collection[float]]]] = {}
        self._sizes: dict[Derivation, int] = {}

    def __missing__(self, rule: Derivation) -> dict[Any, float]:
        fired: dict[Any, float] = {}
        for bindings, contributions in self._loose.pop(rule, ()):
            if not fired and type(bindings) is dict:
                fired = bindings
            else:
                fired.update(zip(bindings, contributions))
        self[rule] = fired
        return fired

    def add(
        self, rule: Derivation, bindings: Collection[Any], contributions: Collection[float]
    ) -> int:
        """Take over a batch, and give the number of the rule's firings."""
        if rule in self:
            self[rule].update(zip(bindings, contributions))
            return len(self[rule])
        self._loose.setdefault(rule, []).append((bindings, contributions))
        size = self._sizes[rule] = self._sizes.get(rule, 0) + len(bindings)
        return size

    def items(self) -> ItemsView[Derivation, dict[Any, float]]:  # type: ignore[override]
        for rule in list(self._loose):
            self.__missing__(rule)
        return super().items()
