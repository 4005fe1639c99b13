"""Bounds on the strength of a premise while some of its facts are yet to be asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from credent.explanation.goals import Goal


class Span(NamedTuple):
    """The least and the most that a condition can come to."""

    low: float
    high: float
    #: The goals that decide it, or the parts that do and how they are joined.
    goals: tuple[Goal, ...] = ()
    parts: Sequence[Span] = ()
    joint: Literal["and", "or", None] = None

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    def negated(self) -> Span:
        """Of a sentence or a quantifier, since NOT never stands over AND or OR."""
        return Span(-self.high, -self.low, self.goals)

    def deciding(self, floor: float, ceiling: float = 1.0) -> Iterator[Goal]:
        """The goals that can still move it, where only a value between these two matters."""
        if self.is_fixed or self.high <= floor or self.low >= ceiling:
            return
        yield from self.goals
        if self.joint == "and":
            ceiling = min(ceiling, self.high)
        elif self.joint == "or":
            floor = max(floor, self.low)
        for part in self.parts:
            yield from part.deciding(floor, ceiling)


def truth(holds: bool | None, *goals: Goal) -> Span:
    """+1 or -1, or either where None says that the goals have yet to decide."""
    return Span(1.0 if holds else -1.0, -1.0 if holds is False else 1.0, goals)


def weakest(parts: Sequence[Span]) -> Span:
    low = min((part.low for part in parts), default=1.0)
    return Span(low, min((part.high for part in parts), default=1.0), (), parts, "and")


def strongest(parts: Sequence[Span]) -> Span:
    low = max((part.low for part in parts), default=-1.0)
    return Span(low, max((part.high for part in parts), default=-1.0), (), parts, "or")
