"""When a premise is strong enough for its rule to fire."""

from __future__ import annotations

#: Two certainties that are closer than this count as equal.
TOLERANCE = 1e-9

#: A certainty that moves by less than this has moved by rounding alone.
NOISE = 1e-12


def threshold_in_force(*thresholds: float | None) -> float:
    """The first that is given: the rule's own, the caller's, the file's. Else 0."""
    for threshold in thresholds:
        if threshold is not None:
            return threshold
    return 0.0


def least_for(*thresholds: float | None) -> float:
    """What a premise must exceed. It lies above the threshold, so that rounding fires no rule."""
    return threshold_in_force(*thresholds) + TOLERANCE
