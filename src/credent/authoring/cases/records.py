"""A case, the values that it expects, and the outcome of running it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import frozen

from credent.errors import Place
from credent.explanation.proving import Proof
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


class ExpectedOutput(NamedTuple):
    name: str
    #: None is missing.
    value: Any
    place: Place | None = None


class ExpertCase(NamedTuple):
    name: str
    #: With the lines that give inputs.
    facts: tuple[Told, ...]
    expectations: tuple[Expectation | ExpectedOutput, ...]
    threshold: float | None = None
    place: Place | None = None


class Failure(NamedTuple):
    message: str
    place: Place | None
    #: The statement or the LET, and what it came to, unless the run stopped with an error.
    statement: str | None = None
    found: Any = None
    #: What the case expected of it, if anything.
    expected: str | None = None
    #: How that was derived.
    proof: Proof | None = None

    def as_data(self) -> dict[str, Any]:
        return {
            "message": self.message,
            "line": self.place and self.place.line,
            "statement": self.statement,
            "found": self.found,
            "expected": self.expected,
            "proof": self.proof and self.proof.as_data(),
        }


class CaseOutcome(NamedTuple):
    case: ExpertCase
    failures: tuple[Failure, ...]

    @property
    def passed(self) -> bool:
        return not self.failures

    def as_data(self) -> dict[str, Any]:
        return {
            "name": self.case.name,
            "line": self.case.place and self.case.place.line,
            "passed": self.passed,
            "failures": [failure.as_data() for failure in self.failures],
        }


@frozen
class CasesReport:
    """It is true if every case passed."""

    outcomes: tuple[CaseOutcome, ...]
    #: The names of the rules that no case fired, in the order of the ruleset.
    never_fired: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.outcomes)

    def __bool__(self) -> bool:
        return self.passed

    def summary(self) -> Iterator[str]:
        total, passed = len(self.outcomes), sum(outcome.passed for outcome in self.outcomes)
        yield f"{passed:,} of {total:,} case{'s' * (total != 1)} passed."
        names = ", ".join(self.never_fired)
        yield f"No case fired: {names}" if names else "Every rule fired."

    def as_data(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "cases": [outcome.as_data() for outcome in self.outcomes],
            "never_fired": list(self.never_fired),
        }
