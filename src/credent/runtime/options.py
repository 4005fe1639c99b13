"""What a caller may choose about a session."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from credent.errors import CredentError
from credent.values.terms import read_threshold

FIRING_LIMIT = 10_000_000


class Options(NamedTuple):
    #: None leaves it to the rule file.
    threshold: float | None = None
    strict: bool = True
    functions: Mapping[str, Callable[..., object]] | None = None
    firing_limit: int = FIRING_LIMIT

    def checked(self) -> Options:
        if self.functions is not None and not isinstance(self.functions, Mapping):
            raise CredentError("functions= takes a mapping of names to functions")
        for name, function in self.functions.items() if self.functions else ():
            if not callable(function):
                raise CredentError(f'functions= gives {function!r} for "{name}", and no function')
        if not isinstance(self.firing_limit, (int, float)) or not self.firing_limit >= 1:
            raise CredentError(f"firing_limit= takes a positive number, not {self.firing_limit!r}")
        if self.threshold is None:
            return self
        return self._replace(threshold=read_threshold(self.threshold))


def no_calls() -> Mapping[str, Callable[..., object]]:
    """Under any name, a function that does nothing."""
    return defaultdict(lambda: lambda *arguments: None)
