"""The scores of some cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from credent.runtime.vectors import EvidenceCodes, Floats
from credent.tabular.arrow.batches import Cell

#: Gives the distinct cells under a heading, throughout the table.
Contents = Callable[[str], Iterable[Cell]]


class Scores(NamedTuple):
    """Its arrays have a row for each conclusion and a column for each case."""

    values: Floats
    evidence: EvidenceCodes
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
