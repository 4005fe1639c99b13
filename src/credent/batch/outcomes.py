"""One row at a time: as one line where `consult` runs it so, and else in a session."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from credent.batch.heading_typos import with_way_out
from credent.compiler.decisions import Alternative
from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.errors import InvalidInput
from credent.runtime import (
    FactChange,
    Inspector,
    LineStatements,
    Options,
    Session,
    line_runner,
    run_case,
)

RowFacts = list[tuple[Location, float]]

_IF_EMPTY = "this row gives nothing: if it is empty, delete it"


class RowOutcome(NamedTuple):
    certainty: Callable[[Location], float]
    conclusions: Iterable[tuple[Location, float]]
    contradicted: list[str]
    outputs: dict[str, Any]
    given: Given
    #: The value of each input and LET, with all its digits.
    named: Mapping[str, Any]
    #: The rule that gave a LET its value.
    winner: Callable[[str], Alternative | None]

    def as_recorded(self) -> dict[str, Any]:
        """The trail takes `named` only to see how conditions on private values come out."""
        rules = {name: found.rule.name for name in self.outputs if (found := self.winner(name))}
        given = {name: value for name, value in self.given.items() if value is not None}
        return {"inputs": given, "outputs": self.outputs, "decided_by": rules, "named": self.named}


def outcome_of(program: Program, facts: RowFacts, record: Given, options: Options) -> RowOutcome:
    if outcome := _in_one_line(program, facts, record, options):
        return outcome
    try:
        found = Inspector(session_for(program, facts, record, options))
    except InvalidInput as error:
        raise error if facts or record else with_way_out(error, _IF_EMPTY) from None
    contradicted = sorted(str(each.statement) for each in found.contradictions())
    values = found.outputs(), found.given(), found.named()
    return RowOutcome(found.certainty, found.conclusions(), contradicted, *values, found.winner)


def session_for(program: Program, facts: RowFacts, record: Given, options: Options) -> Session:
    changes = [FactChange(*location, cf) for location, cf in facts]
    return run_case(Session(program, options), changes, data=record or None)


def _in_one_line(
    program: Program, facts: RowFacts, record: Given, options: Options
) -> RowOutcome | None:
    if (line := line_runner(program.ruleset)) is None:
        return None
    case = line.run_located(facts, record or None, options.threshold)
    if case is None or line.is_contradicted(case):
        return None
    _, _, given, named, _ = case
    return RowOutcome(
        LineStatements(line, case).certainty,
        line.conclusions(case),
        [],
        line.outputs(case),
        given or {},
        named,
        lambda name: line.winner(case, name, options.threshold),
    )
