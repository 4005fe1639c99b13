"""The examples of each class, split into folds and counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise, repeat
from math import inf
from operator import and_, ge, gt
from typing import TYPE_CHECKING, NamedTuple

from credent.learning.estimates import ClassScores, Counts
from credent.learning.features import Feature
from credent.tabular.columns import gatherer

if TYPE_CHECKING:
    from credent.learning.array_passes import ArrayPasses

#: With fewer cells than this, importing NumPy takes longer than it saves.
ARRAY_CELLS = 1_000_000

#: Up to here, a search of bytes for each value is quicker than one pass with a Counter.
_FEW_VALUES = 16


class Passes:
    """The loops over every row. They use `map` and `zip`, which run them in C."""

    def order(self, values: Sequence[int]) -> Sequence[int]:
        return sorted(range(len(values)), key=values.__getitem__)

    def take(self, items: Sequence[int], positions: Sequence[int]) -> Sequence[int]:
        return gatherer(positions)(items)

    def count(self, values: Sequence[int], size: int) -> list[int]:
        """How often each value below `size` occurs."""
        if size < _FEW_VALUES:
            return list(map(bytes(values).count, range(size)))
        return list(map(Counter(values).__getitem__, range(size)))

    def hits(self, scores: ClassScores, columns: Sequence[Sequence[int]], truth: int) -> int:
        """In how many rows `truth` is the first of the classes with the highest score."""
        totals = _totals(scores, columns)
        own = totals[truth]
        wins = map(gt, own, repeat(-inf))
        for rival, total in enumerate(totals):
            if rival != truth:
                wins = map(and_, wins, map(gt if rival < truth else ge, own, total))
        return sum(wins)


def _totals(scores: ClassScores, columns: Sequence[Sequence[int]]) -> list[list[float]]:
    """For each class, its score in each row."""
    gatherers, totals = list(map(gatherer, columns)), []
    for number, start in enumerate(scores.start):
        tables = [table[number] for table in scores.tables]
        rows = zip(*(gather(table) for gather, table in zip(gatherers, tables)))
        total: list[float] = list(map(sum, rows, repeat(start)))
        may_contradict = any(inf in table for table in tables)
        totals.append([t if t == t else 0.0 for t in total] if may_contradict else total)
    return totals


class FoldPart(NamedTuple):
    """The examples of one class in one fold."""

    size: int
    #: For each feature, the value in each row.
    columns: list[Sequence[int]]
    #: For each feature, how often each value occurs.
    counts: list[list[int]]


class Folds:
    """Stratified folds: the rows of each class go to the folds in turn."""

    def __init__(self, target: Feature, features: Sequence[Feature], folds: int) -> None:
        self.rows = len(target.codes)
        self.passes = passes = _passes_for(self.rows * len(features))
        classes = passes.take(target.positions, target.codes)
        order = passes.order(classes)
        columns = [passes.take(passes.take(f.positions, f.codes), order) for f in features]
        bounds = list(accumulate(passes.count(classes, len(target.values)), initial=0))
        folds = min(folds, self.rows)

        def part_of(start: int, end: int, fold: int) -> FoldPart:
            rows = slice(start + (fold - start) % folds, end, folds)
            split = [column[rows] for column in columns]
            counts = [passes.count(each, len(f.values)) for each, f in zip(split, features)]
            return FoldPart(len(split[0]), split, counts)

        #: For each fold, a part for each class.
        self.parts = [[part_of(*span, fold) for span in pairwise(bounds)] for fold in range(folds)]

    def counts(self, without: int | None = None) -> Counts:
        """Over all the folds, or all but one."""
        by_class = list(zip(*(each for fold, each in enumerate(self.parts) if fold != without)))
        return Counts(
            [sum(part.size for part in parts) for parts in by_class],
            [
                [list(map(sum, zip(*(part.counts[at] for part in parts)))) for parts in by_class]
                for at in range(len(self.parts[0][0].counts))
            ],
        )

    def accuracy(self, method: Callable[[Counts], ClassScores]) -> float:
        """The fraction of the examples that a model of the other folds classifies correctly."""
        hits = 0
        for fold, parts in enumerate(self.parts):
            scores = method(self.counts(without=fold))
            for truth, part in enumerate(parts):
                hits += self.passes.hits(scores, part.columns, truth)
        return hits / self.rows


def _passes_for(cells: int) -> Passes | ArrayPasses:
    if cells >= ARRAY_CELLS:
        with suppress(ImportError):
            from credent.learning.array_passes import ArrayPasses

            return ArrayPasses()
    return Passes()
