"""Bayesian knowledge as a file states it."""

from __future__ import annotations

from attrs import frozen

from credent.errors import Place
from credent.model.conditions import Condition, Not
from credent.model.patterns import Pattern


@frozen
class Prior:
    """Makes a statement, or its denial, one of the hypotheses."""

    hypothesis: Pattern | Not
    probability: float
    place: Place | None = None


@frozen
class Conditional:
    """The probability of a conclusion, given a premise.

    From a hypothesis to evidence it is a likelihood. The other way round it is an expert's claim.
    """

    name: str
    premise: Condition
    conclusion: Pattern | Not
    probability: float
    place: Place | None = None


@frozen
class Attribute:
    """Says that the sentences `subject is ...` are the values of one thing, which has just one."""

    subject: Pattern
    place: Place | None = None
