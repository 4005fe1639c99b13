"""The steps of a proof. They refer to each other by statement, so a deep proof is not nested."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from credent.errors import Place

ConditionKind = Literal[
    "statement", "not", "unknown", "known", "test", "ramp", "and", "or", "some", "none", "every"
]

#: Where a statement's certainty comes from. A plain fact is present or absent. `untried` means
#: that it was not evaluated, because another condition had failed.
Basis = Literal[
    "told", "input", "concluded", "contradicted", "nothing", "present", "absent", "untried"
]

Reason = Literal[
    "unknown", "against", "threshold", "contradicted", "known", "false", "missing", "weightless"
]


class ValueRead(NamedTuple):
    """An input, a LET, a variable or an aggregate, with the value that a rule found for it."""

    name: str
    #: None if it is missing or private, a long list, or a list of records. `text` says which.
    value: Any
    text: str
    is_default: bool = False
    #: The first statements under an aggregate, and whether there are others.
    counted: tuple[Evaluation, ...] = ()
    more: bool = False


class Evaluation(NamedTuple):
    """A condition of a rule, and how strongly it holds."""

    kind: ConditionKind
    strength: float
    #: The statement, the comparison with its values, or what a quantifier ranges over.
    text: str = ""
    #: The conditions inside it. Those of a quantifier are the match that decided it.
    parts: tuple[Evaluation, ...] = ()
    basis: Basis | None = None
    #: The action rule that told the statement, or retracted it.
    action: str | None = None
    #: What an expression read, or the input that tells the sentence of a choice.
    values: tuple[ValueRead, ...] = ()

    def walk(self) -> Iterator[Evaluation]:
        """Itself, the conditions inside it, and the statements that it counted."""
        yield self
        for part in (*self.parts, *(each for read in self.values for each in read.counted)):
            yield from part.walk()

    def statements(self) -> Iterator[Evaluation]:
        return (each for each in self.walk() if each.kind == "statement")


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
    premise: Evaluation | None = None
    #: The action rule that told it.
    action: str | None = None
    #: The rule's `{reason}`.
    reason: str | None = None
    #: The `one of` whose value told it.
    input: str | None = None


class Obstacle(NamedTuple):
    reason: Reason
    condition: Evaluation


class Miss(NamedTuple):
    """A rule that could have contributed, and what stopped it: an obstacle for each binding."""

    rule: str
    place: Place | None
    threshold: float
    obstacles: tuple[Obstacle, ...]
    #: The rule failed for further values of its variables, which are not listed.
    more: bool = False
    #: It is an action rule that would tell the statement. With no obstacle, it has yet to run.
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


class ValueStep(NamedTuple):
    """One LET. The first of its rules that holds gives the value."""

    output: str
    #: As in `ValueRead`, but that a list is here whole.
    value: Any
    text: str
    #: None if no rule gave it a value.
    rule: str | None = None
    place: Place | None = None
    reason: str | None = None
    #: None for the default.
    premise: Evaluation | None = None
    #: What stands after the `=`, with the values that it read.
    expression: Evaluation | None = None
    #: The rules that were tried before, and how many more of them are not listed.
    did_not_fire: tuple[Miss, ...] = ()
    unlisted: int = 0
    #: The required inputs without which it has no value.
    waits_for: tuple[str, ...] = ()
