"""The options for scoring, and the scores of some cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from credent.errors import CredentError
from credent.runtime import Options, no_calls
from credent.runtime.vectors import EvidenceCodes, Floats
from credent.tabular.arrow.batches import Cell

#: Gives the distinct cells under a heading, throughout the table.
Contents = Callable[[str], Iterable[Cell]]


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
        functions = no_calls() if self.skip_calls else self.functions
        return Options(self.threshold, self.strict, functions)

    def checked(self) -> ScoreOptions:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 1):
            raise CredentError(f"top= takes a whole number from 1 up, not {self.top!r}")
        threshold = self.options.checked().threshold
        return self._replace(threshold=threshold)


def as_headings(ids: Any) -> tuple[str, ...]:
    named = (ids,) if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
    return tuple(map(str, named))


class Scores(NamedTuple):
    """Its arrays have a row for each conclusion and a column for each case."""

    values: Floats
    evidence: EvidenceCodes
    #: The contradicted statements of each case that has any.
    contradicted: dict[int, list[str]]
    #: An array for each LET.
    outputs: dict[str, Any]

    @classmethod
    def blank(cls, conclusions: int, cases: int) -> Scores:
        shape = conclusions, cases
        return cls(np.zeros(shape), np.zeros(shape, np.int8), {}, {})

    def rows(self, conclusions: Sequence[str]) -> Iterator[list[tuple[str, float]]]:
        """For each case, the conclusions that have evidence."""
        for values, evidence in zip(self.values.T, self.evidence.T):
            found = zip(conclusions, values.tolist(), evidence.tolist())
            yield [(text, value) for text, value, supported in found if supported]
