"""What a caller may choose about scoring."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import NamedTuple

from credent.errors import CredentError
from credent.runtime import Options


class ScoreOptions(NamedTuple):
    threshold: float | None = None
    strict: bool = True
    #: How many conclusions to rank for each case. None gives each conclusion a column.
    top: int | None = None
    #: Headings that pass through, whatever they look like.
    ids: tuple[str, ...] = ()
    #: Whether a last column names the contradicted statements.
    contradictions: bool = False
    functions: Mapping[str, Callable[..., object]] | None = None
    skip_calls: bool = False

    @property
    def options(self) -> Options:
        return Options(self.threshold, self.strict, self.functions)

    def checked(self) -> ScoreOptions:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 1):
            raise CredentError(f"top= takes a whole number from 1 up, not {self.top!r}")
        threshold = self.options.checked().threshold
        return self._replace(threshold=threshold, ids=tuple(map(str, self.ids)))
