"""A proof as data. Steps name each other by their statements, so no depth makes it nest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any, Literal, NamedTuple

from attrs import field, frozen

from credent.errors import Place
from credent.explanation import tree
from credent.values.terms import term_for

Kind = Literal["statement", "not", "unknown", "known", "test", "and", "or", "some", "none", "every"]

#: Where a statement's certainty comes from. A plain fact is present or absent. What is `untried`
#: was never reached, because another condition had failed.
Basis = Literal["told", "concluded", "contradicted", "nothing", "present", "absent", "untried"]

Reason = Literal["unknown", "against", "threshold", "contradicted", "known", "false", "weightless"]


class Finding(NamedTuple):
    """A condition of a rule, and how strongly it holds."""

    kind: Kind
    strength: float
    #: The statement, the comparison with its values, or what a quantifier ranges over.
    text: str = ""
    #: The conditions inside it. Those of a quantifier are the match that decided it.
    parts: tuple[Finding, ...] = ()
    basis: Basis | None = None
    #: The action rule that told the statement, or retracted it.
    action: str | None = None

    def statements(self) -> Iterator[Finding]:
        if self.kind == "statement":
            yield self
        for part in self.parts:
            yield from part.statements()


class Contribution(NamedTuple):
    """One piece of evidence: the premise's strength × `cf` × `weight`, or what was told."""

    contribution: float
    #: The rule's certainty factor, or the certainty that was told.
    cf: float
    source: str | None = None
    weight: float = 1.0
    #: None for what was told.
    rule: str | None = None
    place: Place | None = None
    premise: Finding | None = None
    #: The action rule that told it.
    action: str | None = None


class Obstacle(NamedTuple):
    reason: Reason
    condition: Finding


class Miss(NamedTuple):
    """A rule that could have contributed, and what stopped it: one obstacle for each way."""

    rule: str
    place: Place | None
    threshold: float
    obstacles: tuple[Obstacle, ...]
    #: The rule failed for further values of its variables, which are not listed.
    more: bool = False
    #: It is an action rule that would tell the statement. It may have no obstacle and yet wait.
    action: bool = False


class Step(NamedTuple):
    """One statement. Its contributions merge to its certainty."""

    statement: str
    cf: float
    contradicted: bool
    contributions: tuple[Contribution, ...]
    did_not_fire: tuple[Miss, ...]
    #: What each source's contributions merge to, if any names a source. None stands for the rest.
    shares: tuple[tuple[str | None, float], ...] = ()
    #: The action rule that withdrew what was told.
    retracted_by: str | None = None


@frozen
class Proof:
    """Why a statement has its certainty. Printing it gives the tree."""

    #: The statement as it was asked for. If it says `is not`, the first step is its opposite.
    statement: str
    cf: float
    #: The goal first, and then each concluded statement under it, once.
    steps: Mapping[str, Step] = field(repr=False)

    @property
    def goal(self) -> Step:
        return next(iter(self.steps.values()))

    @property
    def contributions(self) -> tuple[Contribution, ...]:
        return self.goal.contributions

    @property
    def did_not_fire(self) -> tuple[Miss, ...]:
        return self.goal.did_not_fire

    def lines(self) -> Iterator[str]:
        return tree.lines(self)

    def as_data(self) -> dict[str, Any]:
        """Lists, dictionaries, text and numbers, ready for `json.dumps`."""
        steps = [
            plain(step)
            | {"term": term_for(step.cf)}
            | {"shares": [{"source": source, "cf": cf} for source, cf in step.shares]}
            for step in self.steps.values()
        ]
        return {
            "statement": self.statement,
            "cf": self.cf,
            "term": term_for(self.cf),
            "steps": steps,
        }

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{escape(str(self))}</pre>'


def plain(value: Any) -> Any:
    """Named tuples as dictionaries, and places as text."""
    if isinstance(value, Place):
        return str(value)
    if hasattr(value, "_fields"):
        return {name: plain(each) for name, each in zip(value._fields, value)}
    return [plain(each) for each in value] if isinstance(value, (tuple, list)) else value
