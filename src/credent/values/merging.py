"""The arithmetic of certainty factors: how contributions merge, and how MB and MD make a cf."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from math import expm1, log1p, nextafter
from numbers import Real
from typing import NamedTuple

from credent.errors import CredentError

#: The highest certainty that evidence short of +1 can reach.
ALMOST_ONE = nextafter(1.0, 0.0)

#: The pairwise formulas keep ten digits while this much doubt is left on either side.
SAFE_DOUBT = 1e-5

#: More contributions than this are tallied, so that a change to one does not visit the others.
MOST_UNTALLIED = 32

_LOG_UNIT = 2.0**80


class Contradicted(float):
    """What +1 and -1 merge to. It counts as 0."""


CONTRADICTED = Contradicted()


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
    belief, disbelief = _measures(contributions)
    return belief - disbelief


def _measures(contributions: Sequence[float]) -> tuple[float, float]:
    belief = merge([each for each in contributions if each > 0.0])
    return belief, merge([-each for each in contributions if each < 0.0])


class MergeStep(NamedTuple):
    """One contribution that joins the earlier ones, and the certainty on either side."""

    earlier: Iterable[float]
    before: float
    added: float
    after: float


_Figure = Callable[[float], str]


def _describe_textbook(step: MergeStep, figure: _Figure) -> str:
    _, before, added, after = step
    # Certain evidence on both sides is a contradiction, which no formula covers.
    if before == 0.0 or before * added == -1.0:
        return figure(after)
    total = f"{figure(before)} {'+' if added > 0 else '-'} {figure(abs(added))}"
    if before * added > 0.0:
        return f"{total} × (1 - {figure(abs(before))}) = {figure(after)}"
    return f"({total}) / (1 - {figure(min(abs(before), abs(added)))}) = {figure(after)}"


def _describe_apart(step: MergeStep, figure: _Figure) -> str:
    earlier, size = list(step.earlier), abs(step.added)
    (mb, md), (new_mb, new_md) = _measures(earlier), _measures([*earlier, step.added])
    name, old, new = ("MB", mb, new_mb) if step.added > 0.0 else ("MD", md, new_md)
    difference = f"MB {figure(new_mb)} - MD {figure(new_md)} = {figure(step.after)}"
    if not old:
        return difference
    return f"{name} {_describe_textbook(MergeStep((), old, size, new), figure)}; {difference}"


class Convention(NamedTuple):
    """A way to merge the contributions to a statement."""

    merge: Callable[[Sequence[float]], float]
    #: The formula of one step, with its figures filled in.
    describe: Callable[[MergeStep, _Figure], str]
    #: Whether a `Tally` gives the same certainty as `merge`.
    tallies: bool
    #: Whether only -1 can move a certainty of +1, and only +1 one of -1.
    certainty_absorbs: bool


TEXTBOOK = Convention(merge, _describe_textbook, tallies=True, certainty_absorbs=True)
APART = Convention(merge_apart, _describe_apart, tallies=False, certainty_absorbs=False)


def convention_for(measures: str | None) -> Convention:
    """`MEASURES difference` changes how a rule's cf is made, and not how contributions merge."""
    return APART if measures == "apart" else TEXTBOOK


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
