"""How badly some cfs explain the labels, with the pull towards the expert's own.

A certainty c has the weight of evidence -log(1 - |c|), with the sign of c. Merging adds these. The
chance of each class is the softmax of its weight times a scale, which is learned too. The class
that stands for no conclusion has the weight of the cutoff, plus a shift where that is allowed.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from credent.fitting.network import SentenceNetwork
from credent.runtime.vectors import Floats

#: How far a rule's weight is expected to lie from the expert's. A cf of 0.5 weighs 0.69.
_SPREAD = 0.4
#: The same for the logarithm of the scale, around 0, and for the shift.
_SCALE_SPREAD = _SHIFT_SPREAD = 2.0
#: The share of labels that are taken to be random, so that no single case outweighs the others.
_NOISE = 1e-3
_LEAST_DOUBT = 1e-12


class Sample(NamedTuple):
    """Few enough cases to go through the network at once."""

    told: Floats
    labels: Any


class Badness(NamedTuple):
    loss: float
    #: By each parameter: the rules' weights, then the logarithm of the scale, then the shift.
    gradient: Floats
    #: The goals' certainties in each sample.
    certainties: list[Floats]


def weight_of(cf: Any) -> Any:
    return np.copysign(np.log(np.maximum(1.0 - np.abs(cf), _LEAST_DOUBT)), cf)


def certainty_of(weight: Any) -> Any:
    return np.copysign(np.expm1(-np.abs(weight)), weight)


class Objective:
    def __init__(self, network: SentenceNetwork, sign: float, cutoff: float) -> None:
        self._network, self._sign, self._cutoff = network, sign, weight_of(cutoff)
        #: The parameters that are likeliest before any case is seen.
        self.prior = np.append(weight_of(network.sizes), [0.0, 0.0])
        self.spread = np.append(
            np.full(len(network.sizes), _SPREAD), [_SCALE_SPREAD, _SHIFT_SPREAD]
        )

    def at(self, parameters: Floats, samples: Sequence[Sample], softness: float = 0.0) -> Badness:
        """The negative logarithm of the posterior, but for a constant."""
        loss, gradient, certainties = self.of_cases(parameters, samples, softness)
        distance = (parameters - self.prior) / self.spread
        return Badness(
            loss + distance @ distance / 2, gradient + distance / self.spread, certainties
        )

    def of_cases(
        self,
        parameters: Floats,
        samples: Sequence[Sample],
        softness: float = 0.0,
        squared: bool = False,
    ) -> Badness:
        """With `squared`, each case adds the square of its gradient, for the curvature."""
        sizes, power = certainty_of(parameters[:-2]), 1 + squared
        scale, shift = np.exp(parameters[-2]), parameters[-1]
        losses, gradient, seen = [], np.zeros(len(parameters)), []

        def slopes(certainties: Floats, labels: Any) -> Floats:
            seen.append(certainties := certainties * self._sign)
            floor = np.full(len(labels), self._cutoff + shift)
            logits = np.vstack([floor, weight_of(certainties)]) * scale
            loss, by_logit = _cross_entropy(logits, labels)
            losses.append(loss)
            gradient[-2] += ((by_logit * logits).sum(axis=0) ** power).sum()
            gradient[-1] += ((by_logit[0] * scale) ** power).sum()
            doubt = 1.0 - np.abs(certainties)
            steepness = (doubt > _LEAST_DOUBT) / np.maximum(doubt, _LEAST_DOUBT)
            return by_logit[1:] * steepness * (scale * self._sign)  # type: ignore[no-any-return]

        for told, labels in samples:
            by_size = self._network.gradient(
                sizes, told, partial(slopes, labels=labels), softness, squared
            )
            gradient[:-2] += by_size * (1.0 - sizes) ** power
        return Badness(sum(losses), gradient, seen)


def _cross_entropy(logits: Floats, labels: Any) -> tuple[float, Floats]:
    """With its derivative by each logit."""
    chances = np.exp(logits - logits.max(axis=0))
    chances /= chances.sum(axis=0)
    own = labels, np.arange(len(labels))
    explained = chances[own] * (1.0 - _NOISE)
    likelihood = explained + _NOISE / len(logits)
    chances[own] -= 1.0
    return -np.log(likelihood).sum(), chances * (explained / likelihood)
