"""A proof as a tree of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import isclose
from typing import NamedTuple

from credent.errors import Place
from credent.explanation.proofs import (
    Contribution,
    Evaluation,
    Miss,
    Obstacle,
    Step,
    ValueRead,
    ValueStep,
)
from credent.files import is_table_name
from credent.values.terms import term_for

#: A statement deeper than this starts a tree of its own, so that indentation stays bounded.
MAX_DEPTH = 8

_QUANTIFIERS = {"some": "EXISTS", "none": "NOT EXISTS", "every": "FORALL"}


class ProofRow(NamedTuple):
    """One line under a statement or a LET."""

    text: str
    #: The rule that fired, if it tells of one.
    rule: str | None
    #: False for a rule that did not fire.
    is_evidence: bool
    below: list[Step | ValueStep]


#: A row with the conditions whose statements are explained under it.
_RowParts = tuple[str, str | None, bool, list[Evaluation]]


def verdict(statement: str, cf: float) -> str:
    return f"{statement}: {term_for(cf)} ({short_figure(cf)})"


def short_figure(cf: float, sign: str = "") -> str:
    """Two places, or more where two would make it look certain or unknown."""
    places = next((n for n in range(2, 7) if abs(round(cf, n)) not in (0.0, 1.0)), 2)
    return f"{round(cf, places) or 0.0:{sign}.{places}f}"


def lines(
    goals: Sequence[Step | ValueStep], steps: Mapping[str, Step], values: Mapping[str, ValueStep]
) -> Iterator[str]:
    roots = list(goals)
    # Where each step that has been met is explained.
    shown: dict[int, str] = {}

    def subtree(step: Step | ValueStep, branch: str, indent: str, depth: int) -> Iterator[str]:
        shown[id(step)] = "above"
        yield branch + _heading(step)
        own = rows(step, steps, values)
        for (row, _, _, below), (to_row, under_row) in zip(own, _branches(indent, len(own))):
            yield to_row + row
            for each, (to_step, under_step) in zip(below, _branches(under_row, len(below))):
                if id(each) not in shown and depth >= MAX_DEPTH:
                    shown[id(each)] = "below"
                    roots.append(each)
                if id(each) in shown:
                    yield f"{to_step}{_heading(each)}, see {shown[id(each)]}"
                else:
                    yield from subtree(each, to_step, under_step, depth + 1)

    for at, root in enumerate(roots):
        if shown.get(id(root)) != "above":
            yield from [""] if at else []
            yield from subtree(root, "", "", 1)


def rows(
    step: Step | ValueStep, steps: Mapping[str, Step], values: Mapping[str, ValueStep]
) -> list[ProofRow]:
    found = _rows(step) if isinstance(step, Step) else _value_rows(step)
    return [
        ProofRow(
            text, rule, rests, [*{id(e): e for e in _under(conditions, steps, values)}.values()]
        )
        for text, rule, rests, conditions in found
    ]


def _under(
    conditions: Sequence[Evaluation], steps: Mapping[str, Step], values: Mapping[str, ValueStep]
) -> Iterator[Step | ValueStep]:
    for each in (each for condition in conditions for each in condition.walk()):
        if each.kind == "statement" and each.text in steps:
            yield steps[each.text]
        yield from (values[read.name] for read in each.values if read.name in values)


def _branches(indent: str, count: int) -> list[tuple[str, str]]:
    return [(f"{indent}├─ ", f"{indent}│  ")] * (count - 1) + [(f"{indent}└─ ", f"{indent}   ")]


def _heading(step: Step | ValueStep) -> str:
    if isinstance(step, ValueStep):
        return _equation(step.output, step.value, step.text)
    if step.contradicted:
        return f"{step.statement}: contradicted (+1 meets -1, so it counts as 0)"
    return verdict(step.statement, step.cf)


def _rows(step: Step) -> Iterator[_RowParts]:
    for each in step.contributions:
        yield _contribution(each), each.rule, True, [each.premise] if each.premise else []
    if step.shares:
        shares = (f"{source or 'the rest'} {short_figure(cf, '+')}" for source, cf in step.shares)
        yield f"by source: {', '.join(shares)}", None, True, []
    if step.retracted_by:
        yield f"retracted by the action {step.retracted_by}", None, True, []
    yield from map(_miss_row, step.did_not_fire)
    if not (step.contributions or step.did_not_fire or step.retracted_by):
        yield "it was not told, and no inference rule concludes it", None, True, []


def _value_rows(step: ValueStep) -> Iterator[_RowParts]:
    if step.expression is not None:
        value = _condition(step.expression)
        how = f"{step.rule}  IF {_condition(step.premise)} THEN" if step.premise else "LET"
        text = f"{how} {step.output} = {value}{_because(step.reason)}{_row_of(step.place)}"
        yield text, step.rule, True, [*filter(None, [step.premise]), step.expression]
    elif step.waits_for:
        yield f"it waits for {', '.join(step.waits_for)}", None, True, []
    elif step.did_not_fire:
        yield "none of its rules holds, and it has no default", None, True, []
    else:
        yield "the answers so far do not decide it", None, True, []
    yield from map(_miss_row, step.did_not_fire)
    if step.unlisted:
        yield f"did not fire: {step.unlisted:,} more, which came no closer", None, False, []


def _miss_row(miss: Miss) -> _RowParts:
    return _miss(miss), None, False, [obstacle.condition for obstacle in miss.obstacles]


def _contribution(each: Contribution) -> str:
    amount = short_figure(each.contribution, "+")
    if each.input is not None:
        return f"{amount}  from the input {each.input}"
    weight = "" if each.weight == 1.0 else f" × {each.weight:g}"
    if each.premise is None:
        tellers = filter(None, (each.source, each.action and f"the action {each.action}"))
        told = " by ".join(filter(None, ("told", " through ".join(tellers))))
        return f"{amount}  {told}" + (f"  {each.cf:g}{weight}" if weight else "")
    premise = _condition(each.premise)
    if each.premise.kind != "statement":
        premise += f" → {short_figure(each.premise.strength)}"
    source = "" if each.source is None else f" (source {each.source})"
    notes = f"{source}{_because(each.reason)}{_row_of(each.place)}"
    return f"{amount}  {each.rule}  {premise} × {each.cf:g}{weight}{notes}"


def _because(reason: str | None) -> str:
    return f'  "{reason}"' if reason else ""


def _row_of(place: Place | None) -> str:
    """A rule from a table is shown with its row, since its name may not be in the table."""
    return f"  [{place}]" if place and is_table_name(place.file) else ""


def _condition(condition: Evaluation) -> str:
    if condition.kind == "statement":
        return f"{condition.text} ({_standing(condition)})"
    if condition.kind == "ramp":
        return condition.text + _with_values(condition, short_figure(condition.strength))
    if condition.kind == "test":
        outcome = "" if condition.strength > 0 else "false" if condition.strength else "unknown"
        return condition.text + _with_values(condition, outcome)
    if condition.kind in _QUANTIFIERS:
        decided = "".join(f": {_condition(part)}" for part in condition.parts)
        return f"{_QUANTIFIERS[condition.kind]}({condition.text}{decided})"
    parts = [
        f"({_condition(part)})" if part.kind in ("and", "or") else _condition(part)
        for part in condition.parts
    ]
    if condition.kind in ("and", "or"):
        return f" {condition.kind.upper()} ".join(parts) or "always"
    return f"{condition.kind.upper()} {parts[0]}"


def _with_values(condition: Evaluation, outcome: str = "") -> str:
    notes = ", ".join(filter(None, [outcome, *map(_read, condition.values)]))
    return f" ({notes})" if notes else ""


def _read(read: ValueRead) -> str:
    text = _equation(read.name, read.value, read.text) + " by default" * read.is_default
    counted = ", ".join(map(_condition, read.counted)) + " and more" * read.more
    return f"{text} from {counted}" if counted else text


def _equation(name: str, value: object, text: str) -> str:
    return f"{name} is {text}" if value is None else f"{name} = {text}"


def _standing(statement: Evaluation) -> str:
    if statement.basis == "input":
        return f"{short_figure(statement.strength)}, from the input {_read(*statement.values)}"
    if statement.basis == "nothing":
        return f"retracted by the action {statement.action}" if statement.action else "no evidence"
    if statement.basis == "concluded":
        return short_figure(statement.strength)
    if statement.basis == "told":
        by = f" by the action {statement.action}" if statement.action else ""
        return f"{short_figure(statement.strength)}, told{by}"
    return str(statement.basis)


def _miss(miss: Miss) -> str:
    rule = f"the action {miss.rule}" if miss.action else miss.rule
    if not miss.obstacles:
        return f"{rule} has not told it"
    reasons = dict.fromkeys(_obstacle(obstacle, miss.threshold) for obstacle in miss.obstacles)
    more = "; and so on for other values" if miss.more else ""
    return f"did not fire: {rule}, {'; '.join(reasons)}{more}{_row_of(miss.place)}"


def _obstacle(obstacle: Obstacle, threshold: float) -> str:
    reason, condition = obstacle
    if reason == "weightless":
        return "its cf or its source's weight is 0"
    relation = "only equals" if isclose(condition.strength, threshold) else "is below"
    if condition.kind == "ramp" and reason == "threshold":
        return f"{_condition(condition)} {relation} the threshold {threshold:g}"
    if condition.kind in ("test", "ramp"):
        outcome = "is unknown" if reason == "missing" else "does not hold"
        return f"{condition.text} {outcome}{_with_values(condition)}"
    if reason == "false":
        return f"{_condition(condition)} does not hold"
    statement = next(condition.statements())
    named, standing = f'"{statement.text}"', _standing(statement)
    negation = "NOT " if condition.kind == "not" else ""
    if reason == "unknown":
        return f"nothing is known about {named}" + (f" ({standing})" if statement.action else "")
    if reason == "against":
        return f"the evidence is against {negation}{named} ({standing})"
    if reason == "threshold":
        return f"{negation}{named} ({standing}) {relation} the threshold {threshold:g}"
    if reason == "known":
        return f"{named} is not unknown ({standing})"
    return f"{named} is contradicted"
