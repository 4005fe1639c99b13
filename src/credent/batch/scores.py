"""What a scorer is, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from credent.compiler.emit.arrays import Evidence, Floats
from credent.tabular.arrow.batches import CaseBatch, Cell

#: Gives the distinct cells under a heading, throughout the table.
Contents = Callable[[str], Iterable[Cell]]


class Scores(NamedTuple):
    """Its arrays have a row for each conclusion and a column for each case."""

    values: Floats
    evidence: Evidence
    #: The contradicted statements of each case that has any.
    contradicted: dict[int, list[str]]

    @classmethod
    def blank(cls, conclusions: int, cases: int) -> Scores:
        return cls(np.empty((conclusions, cases)), np.zeros((conclusions, cases), np.int8), {})

    def rows(self, conclusions: Sequence[str]) -> Iterator[list[tuple[str, float]]]:
        """For each case, the conclusions that have evidence."""
        for values, evidence in zip(self.values.T, self.evidence.T):
            found = zip(conclusions, values.tolist(), evidence.tolist())
            yield [(text, value) for text, value, supported in found if supported]


class Scorer(Protocol):
    """One kind of knowledge, applied to the columns of one table."""

    conclusions: list[str]
    #: The headings of the columns that it reads, and of those that pass through.
    inputs: set[str]
    ids: list[str]
    is_vectorised: bool

    def score(self, batch: CaseBatch) -> Scores: ...

    def records(self, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
        """Each case's inputs and outcome, for the trail."""
