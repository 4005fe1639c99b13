"""A case, and the values that it expects."""

from __future__ import annotations

import re
from typing import NamedTuple

from credent.errors import Place
from credent.model.rules import Told
from credent.values.merging import TOLERANCE

CONTRADICTED = "contradicted"

_DECIMALS = re.compile(r"[.,．٫](\d*)")
_POWER = re.compile(r"[eE]([-+−–]?)(\d+)")


class Expectation(NamedTuple):
    statement: str
    #: A number, a term or `contradicted`, as the case writes it.
    expected: str
    value: float
    #: How far off a number may be. A word has no margin.
    margin: float | None
    place: Place | None = None

    def is_near(self, found: float) -> bool:
        return abs(found - self.value) <= (self.margin or 0.0) + TOLERANCE


class ExpertCase(NamedTuple):
    name: str
    facts: tuple[Told, ...]
    expectations: tuple[Expectation, ...]
    threshold: float | None = None
    place: Place | None = None


def margin_of(number: str) -> float:
    """Half of the last digit. A bare 0, 1 or -1 is exact, or half of all certainties would pass."""
    places = 2 * any(sign in number for sign in "%％٪")
    if decimals := _DECIMALS.search(number):
        places += len(decimals[1])
    if power := _POWER.search(number):
        places += int(power[2]) * (-1 if power[1] in ("", "+") else 1)
    return 0.5 * 10.0**-places if places > 0 else 0.0
