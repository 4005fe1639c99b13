"""The arithmetic of certainty factors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from math import expm1, log1p, nextafter
from numbers import Real

from credent.errors import CredentError

#: A premise must exceed its threshold by this much, so that rounding fires no rule.
TOLERANCE = 1e-9

#: The highest certainty that evidence short of +1 can reach.
ALMOST_ONE = nextafter(1.0, 0.0)

#: The pairwise formulas keep ten digits while this much doubt is left on either side.
SAFE_DOUBT = 1e-5

#: What +1 and -1 merge to. It counts as 0, and is told from other zeros by its identity.
CONTRADICTED = float("0")

_LOG_UNIT = 2.0**80


def merge(contributions: Sequence[float]) -> float:
    """The certainty that these contributions add up to, in any order."""
    belief = disbelief = 0.0
    for contribution in contributions:
        if contribution > 0.0:
            belief += contribution * (1.0 - belief)
        else:
            disbelief -= contribution * (1.0 - disbelief)
    doubt = 1.0 - (belief if belief > disbelief else disbelief)
    if doubt > SAFE_DOUBT:
        return (belief - disbelief) / (1.0 - (disbelief if belief > disbelief else belief))
    if 1.0 in contributions:
        return CONTRADICTED if -1.0 in contributions else 1.0
    if -1.0 in contributions:
        return -1.0
    return contributions[0] if len(contributions) == 1 else Tally(contributions).certainty()


def merge_apart(contributions: Sequence[float]) -> float:
    """MB less MD, each merged on its own: the convention that `MEASURES apart` names."""
    if 1.0 in contributions and -1.0 in contributions:
        return CONTRADICTED
    belief = merge([each for each in contributions if each > 0.0])
    return belief + merge([each for each in contributions if each < 0.0])


class Tally:
    """Many contributions, of which one can come or go at a constant cost.

    It sums logarithms, because a product of 2,000 doubts underflows to zero, and it sums them as
    integers, so that a withdrawal leaves no residue.
    """

    __slots__ = ("_certain", "_impossible", "_size", "_weight")

    def __init__(self, contributions: Iterable[float] = ()) -> None:
        self._size = self._certain = self._impossible = self._weight = 0
        for contribution in contributions:
            self.append(contribution)

    def __len__(self) -> int:
        return self._size

    def copy(self) -> Tally:
        return copy(self)

    def append(self, contribution: float) -> None:
        self._count(contribution, 1)

    def remove(self, contribution: float) -> None:
        self._count(contribution, -1)

    def certainty(self) -> float:
        if self._certain:
            return CONTRADICTED if self._impossible else 1.0
        if self._impossible:
            return -1.0
        strength = min(-expm1(-abs(self._weight) / _LOG_UNIT), ALMOST_ONE)
        return strength if self._weight >= 0 else -strength

    def _count(self, contribution: float, times: int) -> None:
        self._size += times
        if contribution == 1.0:
            self._certain += times
        elif contribution == -1.0:
            self._impossible += times
        else:
            weight = times * int(-log1p(-abs(contribution)) * _LOG_UNIT)
            self._weight += weight if contribution > 0.0 else -weight


def measure_of_belief(prior: float, posterior: float) -> float:
    """MB: how much of the doubt about a hypothesis the evidence removes."""
    _check_fractions("a probability", prior, posterior)
    return 1.0 if prior == 1.0 else (max(posterior, prior) - prior) / (1.0 - prior)


def measure_of_disbelief(prior: float, posterior: float) -> float:
    """MD: how much of the belief in a hypothesis the evidence removes."""
    _check_fractions("a probability", prior, posterior)
    return 1.0 if prior == 0.0 else (prior - min(posterior, prior)) / prior


def certainty_factor(mb: float, md: float) -> float:
    """(MB - MD) / (1 - min(MB, MD))."""
    _check_fractions("a measure", mb, md)
    if mb == md == 1.0:
        raise CredentError("MB and MD are both 1, which is a contradiction")
    return from_measures(mb, md)


def _check_fractions(kind: str, *numbers: float) -> None:
    for number in numbers:
        if not (isinstance(number, Real) and 0.0 <= number <= 1.0):
            raise CredentError(f"{kind} lies between 0 and 1, and {number!r} does not")


def from_measures(mb: float, md: float) -> float:
    """The certainty factor for a measure of belief and one of disbelief."""
    return merge((mb, -md)) or 0.0
