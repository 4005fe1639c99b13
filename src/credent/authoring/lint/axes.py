"""Axes: the things that premises test, each cut into cells by the constants that it is tested with.

All values in a cell pass the same tests, so a set of values is a set of cells: the bits of an
integer. Bit 0 is the missing value. Then come the values below the first constant, that constant,
those between it and the next, and so on.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import count
from math import ceil, floor
from typing import Any

from credent.values.kinds import DATE, NUMBER, TEXT, TIME

MISSING = 1

ORDERED = NUMBER, DATE, TIME


class Axis:
    """All its constants are added before any cell is asked for."""

    def __init__(self, label: str, kind: str = NUMBER) -> None:
        self.label, self.kind = label, kind
        self.constants: set[Any] = set()
        #: All the values that it can have, where those are few, or else its least and its most.
        self.choices: Collection[Any] | None = None
        self.low: Any = None
        self.high: Any = None
        #: The input that it is, if it is one.
        self.input: str | None = None
        #: A case can set it at will, whatever the other axes are.
        self.is_free = False
        #: Whether it can be missing in a case that has all its required inputs.
        self.is_optional = True

    def cells(self, sign: str, constant: Any) -> int:
        """Those that pass a comparison. With None, `==` and `!=` test for a missing value."""
        own = MISSING if constant is None else 4 << 2 * self._positions[constant]
        if sign in ("==", "!="):
            return own if sign == "==" else self._present & ~own
        below = own - 2
        sides = {"<": below, "<=": below | own, ">": ~(below | own), ">=": ~below}
        return self._present & sides[sign]

    @cached_property
    def possible(self) -> int:
        if self.choices is not None:
            return MISSING | sum(self.cells("==", each) for each in set(self.choices))
        cells = self._present
        for sign, end in ((">=", self.low), ("<=", self.high)):
            cells &= -1 if end is None else self.cells(sign, end)
        for at, (one, other) in enumerate(zip(self._sorted, [*self._sorted[1:], None])):
            # Text has no order here, so its first cell stands for all other text.
            if self.kind == TEXT or (self.kind == DATE and other and (other - one).days == 1):
                cells &= ~(8 << 2 * at)
        return MISSING | cells

    @property
    def in_a_case(self) -> int:
        return self.possible if self.is_optional else self.possible & ~MISSING

    def sample(self, cell: int, reach: int = 1) -> Any:
        """A plain value in a cell. An open end gives one that lies `reach` past its constant."""
        if cell % 2 == 0:
            return self._sorted[cell // 2 - 1] if cell else None
        if self.kind not in ORDERED:
            others = ("other" + "s" * number for number in count())
            return next(t for t in others if t not in self.constants) if self.kind == TEXT else []
        low, high = [None, *self._sorted, None][cell // 2 : cell // 2 + 2]
        try:
            return _between(low, high, self.kind, reach)
        except (OverflowError, TypeError):
            return high if low is None else low

    @cached_property
    def _sorted(self) -> list[Any]:
        limits = {*self.constants, *(self.choices or ()), self.low, self.high} - {None}
        return sorted(limits, key=_order)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {constant: at for at, constant in enumerate(self._sorted)}

    @cached_property
    def _present(self) -> int:
        return (4 << 2 * len(self._sorted)) - 2


def members(bits: int) -> Iterator[int]:
    """The numbers of the bits that are set, the lowest first."""
    digits, at = f"{bits:b}"[::-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield at


def _order(constant: Any) -> tuple[bool, bool, Any]:
    """Words do not compare with numbers, nor times in a zone with those in none."""
    return isinstance(constant, str), getattr(constant, "tzinfo", None) is None, constant


def _between(low: Any, high: Any, kind: str, reach: int) -> Any:
    step: Any = reach if kind == NUMBER else timedelta(days=min(reach, 36_500))
    if low is None and high is None:
        return {NUMBER: -1, DATE: date(1999, 12, 31), TIME: datetime(1999, 12, 31)}[kind] + step
    if low is None:
        return (ceil(high) if kind == NUMBER else high) - step
    near = (floor(low) if kind == NUMBER else low) + step
    return near if high is None or near < high else low + (high - low) / 2
