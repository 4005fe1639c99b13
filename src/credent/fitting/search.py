"""The cfs that minimise the objective on some of the cases, by SciPy's L-BFGS-B."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from credent.evaluation.figures import mean_auc
from credent.evaluation.targets import Target, YesOrNo
from credent.fitting.network import SentenceNetwork
from credent.fitting.objective import Objective, Sample, certainty_of, weight_of
from credent.runtime.vectors import Floats

#: A fitted cf has these places, and stays clear of 0 and of 1 by the last of them.
PLACES = 2
_LEAST = 10.0**-PLACES

#: The rounds in which thresholds are ramps, before those in which they are exact.
_SOFTNESS = (1.0, 0.4, 0.15, 0.05)
#: A search ends when five steps have gained less than this, or than this share of the loss.
_LEAST_GAIN, _LEAST_SHARE = 0.01, 1e-3
_MOST_STEPS = 100
#: By how many standard errors the cases must want a weight below 0.
_CONTRADICTING = 2.0


class CfSearch:
    def __init__(self, network: SentenceNetwork, target: Target, tick: Callable[[], None]) -> None:
        """`tick` is called after each step."""
        self._network, self._target, self._tick = network, target, tick
        self._objective = Objective(network, target.sign, target.cutoff)
        ends = np.minimum(network.sizes, _LEAST), np.maximum(network.sizes, 1.0 - _LEAST)
        self._low, self._high = map(weight_of, ends)

    def best(self, samples: Sequence[Sample]) -> Floats:
        """The parameters. Between yes and no, the shift is used only if it does better."""
        if not isinstance(self._target, YesOrNo):
            return self._from_prior(samples, shifts=False)
        found = (self._from_prior(samples, shifts) for shifts in (False, True))
        return max(found, key=lambda each: self._merit(each, samples))

    def refined(self, found: Sequence[Floats], samples: Sequence[Sample]) -> Floats:
        """From the best of what was found on parts of these samples."""
        start = max(found, key=lambda each: self._merit(each, samples))
        return self._minimum(start, samples, shifts=bool(start[-1]))

    def sizes(self, parameters: Floats) -> Floats:
        """Those that would be written. One that has hardly moved keeps the expert's own digits."""
        exact, own = certainty_of(parameters[:-2]), self._network.sizes
        rounded = np.clip(exact.round(PLACES), _LEAST, 1.0 - _LEAST)
        return np.where(np.abs(exact - own) < _LEAST / 2, own, rounded)

    def contradicted(self, parameters: Floats, samples: Sequence[Sample]) -> list[int]:
        """The rules whose weight a step of Newton's, without the prior, would take well below 0."""
        slope = self._objective.of_cases(parameters, samples).gradient[:-2]
        curvature = self._objective.of_cases(parameters, samples, squared=True).gradient[:-2]
        is_below = parameters[:-2] * curvature - slope < -_CONTRADICTING * np.sqrt(curvature)
        return np.flatnonzero(is_below).tolist()

    def _from_prior(self, samples: Sequence[Sample], shifts: bool) -> Floats:
        """Most of the way is gone on a few of the samples, where a step costs little."""
        objective, few = self._objective, samples[: max(len(samples) // 8, 1)]
        found = [self._minimum(objective.prior, few, shifts, moves_rules=False)]
        for softness in _SOFTNESS if self._network.has_thresholds else ():
            found.append(self._minimum(found[-1], few, shifts, softness))
        start = min(found, key=lambda each: objective.at(each, few).loss)
        start = self._minimum(start, few, shifts)
        return start if len(few) == len(samples) else self._minimum(start, samples, shifts)

    def _minimum(
        self,
        start: Floats,
        samples: Sequence[Sample],
        shifts: bool,
        softness: float = 0.0,
        moves_rules: bool = True,
    ) -> Floats:
        objective, losses = self._objective, []
        # In units of its own standard error, each parameter is about as hard to find as another.
        curvature = objective.of_cases(start, samples, softness, squared=True).gradient
        unit = (curvature + objective.spread**-2) ** -0.5
        low, high = (self._low, self._high) if moves_rules else (start[:-2], start[:-2])
        low, high = np.append(low, [-8.0, -30.0 * shifts]), np.append(high, [8.0, 30.0 * shifts])

        def at(scaled: Floats) -> tuple[float, Floats]:
            loss, gradient, _ = objective.at(scaled * unit, samples, softness)
            return loss, gradient * unit

        def stop_if_level(intermediate_result: Any) -> None:
            self._tick()
            losses.append(loss := intermediate_result.fun)
            if losses[:-5] and losses[-6] - loss < max(_LEAST_GAIN, _LEAST_SHARE * loss):
                raise StopIteration

        found = minimize(
            at,
            start / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(low / unit, high / unit),
            callback=stop_if_level,
            options={"maxiter": _MOST_STEPS, "maxcor": 30, "maxls": 8},
        )
        return found.x * unit  # type: ignore[no-any-return]

    def _merit(self, parameters: Floats, samples: Sequence[Sample]) -> float:
        written = np.append(weight_of(self.sizes(parameters)), parameters[-2:])
        certainties = np.hstack(self._objective.of_cases(written, samples).certainties)
        labels = np.concatenate([each.labels for each in samples])
        accuracy = float(np.mean(self._target.answers(certainties, {}) == labels))
        return accuracy + (mean_auc(certainties, labels) or 0.0)
