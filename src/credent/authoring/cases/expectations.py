"""A case, and the values that it expects."""

from __future__ import annotations

from typing import NamedTuple

from credent.errors import Place
from credent.model.rules import Told
from credent.values.thresholds import TOLERANCE

CONTRADICTED = "contradicted"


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
