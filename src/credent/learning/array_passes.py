"""The loops over every row, with NumPy from the frames extra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from credent.learning.estimates import ClassScores


class ArrayPasses:
    """`counting.Passes` with NumPy."""

    def order(self, values: Sequence[int]) -> Any:
        return np.argsort(values, kind="stable")

    def take(self, items: Sequence[int], positions: Sequence[int]) -> Any:
        return np.asarray(items)[positions]

    def count(self, values: Sequence[int], size: int) -> list[int]:
        return list(map(int, np.bincount(values, minlength=size)[:size]))

    def hits(self, scores: ClassScores, columns: Sequence[Sequence[int]], truth: int) -> int:
        totals = np.repeat([scores.start], len(columns[0]), axis=0)
        with np.errstate(invalid="ignore"):
            for table, column in zip(scores.tables, columns):
                totals += np.transpose(table).take(column, axis=0)
        totals[np.isnan(totals)] = 0.0
        return int(np.sum((totals.argmax(axis=1) == truth) & (totals[:, truth] > -np.inf)))
