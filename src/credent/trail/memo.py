"""A function's results by its argument, at the cost of one lookup."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

MOST_KEPT = 50_000


class Memo(dict[Any, Any]):
    """It starts afresh when it is full, so that a long-lived trail does not grow."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __missing__(self, argument: Any) -> Any:
        if len(self) > MOST_KEPT:
            self.clear()
        result = self[argument] = self._function(argument)
        return result
