"""From counts to probabilities, and from those to measures of belief."""

from __future__ import annotations

from collections.abc import Sequence
from math import copysign, inf, log1p
from typing import NamedTuple

from credent.bayes.evidence import logarithms
from credent.values.merging import from_measures, measure_of_belief, measure_of_disbelief


class Counts(NamedTuple):
    #: The number of examples of each class.
    classes: list[int]
    #: By feature, class and value.
    values: list[list[list[int]]]

    @property
    def priors(self) -> list[float]:
        total = sum(self.classes)
        return [size / total for size in self.classes]


class ClassScores(NamedTuple):
    """What to add up for a row, so that the class that a method ranks first gets the most."""

    #: For each class.
    start: Sequence[float]
    #: By feature, class and value. An unknown value comes last, and adds nothing.
    tables: list[list[list[float]]]


def likelihoods(counts: list[int], smoothing: float) -> list[tuple[float, float]]:
    """The likelihood of each value in a class, as a fraction. Without examples, all are equal."""
    whole = sum(counts) + smoothing * len(counts)
    return [(n + smoothing, whole) if whole else (1, len(counts)) for n in counts]


def measures(
    priors: list[float], counts: list[list[int]], smoothing: float
) -> list[list[tuple[float, float]]]:
    """MB and MD, by class and value, for one feature's counts."""
    joint = [
        [p * (n / whole) for n, whole in likelihoods(row, smoothing)]
        for p, row in zip(priors, counts)
    ]
    totals = list(map(sum, zip(*joint)))
    return [
        [_measures(prior, part / total if total else prior) for part, total in zip(row, totals)]
        for prior, row in zip(priors, joint)
    ]


def bayes_scores(counts: Counts, smoothing: float) -> ClassScores:
    tables = [
        [
            [*logarithms(n / whole for n, whole in likelihoods(row, smoothing)), 0.0]
            for row in feature
        ]
        for feature in counts.values
    ]
    return ClassScores(logarithms(counts.priors), tables)


def certainty_scores(counts: Counts, smoothing: float) -> ClassScores:
    """A merged certainty rises with the sum of its contributions' weights.

    +1 and -1 have infinite weights, so a contradiction sums to NaN, which counts as 0.
    """
    tables = [
        [[*map(_weight, row), 0.0] for row in measures(counts.priors, feature, smoothing)]
        for feature in counts.values
    ]
    return ClassScores([0.0] * len(counts.classes), tables)


def _measures(prior: float, posterior: float) -> tuple[float, float]:
    # Rounding must not turn irrelevant evidence into a rule that fires.
    posterior = prior if abs(posterior - prior) < 1e-14 else posterior
    return measure_of_belief(prior, posterior), measure_of_disbelief(prior, posterior)


def _weight(measures: tuple[float, float]) -> float:
    cf = from_measures(*measures)
    return copysign(inf if abs(cf) == 1.0 else log1p(-abs(cf)), cf)
