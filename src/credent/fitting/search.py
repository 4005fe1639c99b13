"""The cfs that minimise the objective on some of the cases, by SciPy's L-BFGS-B."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from credent.evaluation.figures import merits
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
#: It also ends when it has visited this many cases, within these bounds on its passes over them.
_CASES_VISITED, _FEWEST_PASSES, _MOST_PASSES = 1_000_000, 20, 250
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
        """The parameters. Most of the way is gone on the first sample, where steps are cheap."""
        first, shifts = samples[:1], isinstance(self._target, YesOrNo)
        found = [self._minimum(self._objective.prior, first, shifts, moves_rules=False)]
        for softness in _SOFTNESS if self._network.has_thresholds else ():
            found.append(self._minimum(found[-1], first, shifts, softness, effort=0.3))
        best = self._minimum(self._least_bad(found, first), first, shifts)
        if shifts:
            # The cutoff does not move with the shift, so answers may be better without it.
            tied = self._minimum(np.append(best[:-1], 0.0), first, shifts=False)
            own, share = self._merits(tied, first), first[0].labels.mean()
            accuracy, auc = own - self._merits(best, first)
            is_better = accuracy > max(-auc, 0.0) and own[0] > max(share, 1.0 - share)
            best = tied if is_better else best
        return self._on_all(best, samples, effort=1.0) if samples[1:] else best

    def refined(self, found: Sequence[Floats], samples: Sequence[Sample]) -> Floats:
        """From the best of what was found on parts of these samples."""
        start = max(found, key=lambda each: self._merits(each, samples).sum())
        return self._on_all(start, samples, effort=3.0)

    def sizes(self, parameters: Floats) -> Floats:
        """Those that would be written. One that has hardly moved keeps the expert's own digits."""
        exact, own = certainty_of(parameters[:-2]), self._network.sizes
        rounded = np.clip(exact.round(PLACES), _LEAST, 1.0 - _LEAST)
        return np.where(np.abs(exact - own) < _LEAST / 2, own, rounded)

    def contradicted(self, parameters: Floats, samples: Sequence[Sample]) -> list[int]:
        """The rules whose weight a step of Newton's, without the prior, would take well below 0."""
        objective, samples = self._objective, samples[:2]
        # Without the shift, a rule may be pushed down only because one class is rare.
        parameters = self._minimum(parameters, samples, isinstance(self._target, YesOrNo))
        weights, slope = parameters[:-2], objective.of_cases(parameters, samples).gradient[:-2]
        curvature = self._curvature(parameters, samples)[:-2]
        is_below = weights * curvature - slope < -_CONTRADICTING * np.sqrt(curvature)
        has_fallen = weights <= np.maximum(objective.prior[:-2] / 2, self._low)
        return np.flatnonzero(is_below & has_fallen).tolist()

    def certainties(self, parameters: Floats, samples: Sequence[Sample]) -> Floats:
        """Those of the goals, under the cfs that would be written."""
        written = np.append(weight_of(self.sizes(parameters)), parameters[-2:])
        return np.hstack(self._objective.of_cases(written, samples).certainties)

    def _curvature(self, at: Floats, samples: Sequence[Sample], softness: float = 0.0) -> Floats:
        of_cases = self._objective.of_cases(at, samples, softness, squared=True).gradient
        return of_cases + np.square(1.0 / self._objective.spread)  # type: ignore[no-any-return]

    def _on_all(self, start: Floats, samples: Sequence[Sample], effort: float) -> Floats:
        """Among many cases, some lie at a threshold, and would end an exact search at once."""
        shifts = bool(start[-1])
        if self._network.has_thresholds:
            softer = self._minimum(start, samples, shifts, _SOFTNESS[-1], effort=effort / 2)
            start = self._least_bad([start, softer], samples)
            if samples[1:]:
                return start
        return self._minimum(start, samples, shifts, effort=effort)

    def _least_bad(self, found: Sequence[Floats], samples: Sequence[Sample]) -> Floats:
        return min(found, key=lambda each: self._objective.at(each, samples).loss)

    def _minimum(
        self,
        start: Floats,
        samples: Sequence[Sample],
        shifts: bool,
        softness: float = 0.0,
        moves_rules: bool = True,
        effort: float = 1.0,
    ) -> Floats:
        objective, losses = self._objective, []
        cases = sum(len(each.labels) for each in samples)
        passes = effort * min(max(_CASES_VISITED / cases, _FEWEST_PASSES), _MOST_PASSES)
        # In units of its own standard error, each parameter is about as hard to find as another.
        unit = self._curvature(start, samples, softness) ** -0.5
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
            options={"maxfun": int(passes), "maxcor": 30, "maxls": 8},
        )
        return found.x * unit  # type: ignore[no-any-return]

    def _merits(self, parameters: Floats, samples: Sequence[Sample]) -> Floats:
        """The accuracy and the AUC of the cfs that would be written."""
        certainties = self.certainties(parameters, samples)
        labels = np.concatenate([each.labels for each in samples])
        return np.nan_to_num(merits(certainties, self._target.answers(certainties, {}), labels))
