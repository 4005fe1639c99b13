"""Runs cases, and reports which fail, why, and which rules none of them reached."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from attrs import frozen

from credent.compiler.program import compiled
from credent.consultation import Result, consult
from credent.core.options import Options
from credent.errors import CredentError, Place
from credent.events import ActionFired, Event, Firing
from credent.explanation.cases.expectations import CONTRADICTED, Case, Expectation
from credent.explanation.cases.reading import load_cases
from credent.explanation.proofs import Proof
from credent.explanation.proving import explain
from credent.explanation.scenarios import no_calls
from credent.model.rules import Action, Inference, Ruleset
from credent.terms import term_for


class Failure(NamedTuple):
    message: str
    place: Place | None
    #: How the statement came by its certainty. A case that stopped with an error has no proof.
    proof: Proof | None = None
    #: What was expected of it, unless it is contradicted and the case did not speak of it.
    expected: str | None = None

    def as_data(self) -> dict[str, Any]:
        return {
            "message": self.message,
            "line": self.place and self.place.line,
            "statement": self.proof and self.proof.statement,
            "expected": self.expected,
            "cf": self.proof and self.proof.cf,
            "proof": self.proof and self.proof.as_data(),
        }


class Outcome(NamedTuple):
    case: Case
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
class Report:
    """It is true if every case passed."""

    outcomes: tuple[Outcome, ...]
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


def run_cases(
    rules: Ruleset,
    cases: str | os.PathLike[str] | Iterable[Case],
    *,
    threshold: float | None = None,
) -> Report:
    """How the rules fare on some cases, or on a file of them. No CALL is made.

    A case's own THRESHOLD comes before `threshold`.
    """
    compiled(rules)
    threshold = Options(threshold).checked().threshold
    if isinstance(cases, (str, os.PathLike)):
        cases = load_cases(cases, rules)
    coverage = _Coverage()
    outcomes = [Outcome(case, tuple(_run(rules, case, threshold, coverage))) for case in cases]
    unfired = (rule.name for rule in rules.rules if _identity(rule) not in coverage.fired)
    return Report(tuple(outcomes), tuple(dict.fromkeys(unfired)))


class _Coverage:
    """A listener, so that a rule counts though an action withdraws its firing later."""

    def __init__(self) -> None:
        self.fired: set[tuple[str, Place | None]] = set()

    def record(self, events: Sequence[Event]) -> None:
        self.fired.update(_identity(e.rule) for e in events if isinstance(e, (Firing, ActionFired)))


def _identity(rule: Inference | Action) -> tuple[str, Place | None]:
    return rule.name, rule.place


def _run(
    rules: Ruleset, case: Case, threshold: float | None, coverage: _Coverage
) -> Iterator[Failure]:
    threshold = threshold if case.threshold is None else case.threshold
    try:
        result = consult(
            rules, case.facts, threshold=threshold, functions=no_calls(), listener=coverage
        )
    except CredentError as error:
        yield Failure(f"the run stopped: {error}", case.place)
        return
    locate = result.session.program.vocabulary.locate
    contradictions = {locate(each.statement): each for each in result.contradictions}
    unmentioned = dict(contradictions)
    for expectation in case.expectations:
        location = result.session.read(expectation.statement)[:2]
        unmentioned.pop(location, None)
        if found := _surprise(expectation, result, location in contradictions):
            statement, expected = expectation.statement, expectation.expected
            message = f'"{statement}" is {found}, and {expected} was expected'
            yield Failure(message, expectation.place, explain(result, statement), expected)
    for contradiction in unmentioned.values():
        yield Failure(str(contradiction), case.place, explain(result, str(contradiction.statement)))


def _surprise(expectation: Expectation, result: Result, contradicted: bool) -> str | None:
    """What was found, if it is not what was expected."""
    if contradicted:
        return None if expectation.expected == CONTRADICTED else CONTRADICTED
    cf, program = result[expectation.statement], result.session.program
    if expectation.expected != CONTRADICTED and expectation.is_met_by(cf, program):
        return None
    return f"{cf:.9g} ({term_for(cf)})"
