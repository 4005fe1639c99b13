"""A proof as a tree of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import isclose

from credent.errors import Place
from credent.explanation.proofs import Contribution, Evaluation, Miss, Obstacle, Step
from credent.files import is_table_name
from credent.values.terms import term_for

#: A statement deeper than this starts a tree of its own, so that indentation stays bounded.
MAX_DEPTH = 8

_QUANTIFIERS = {"some": "EXISTS", "none": "NOT EXISTS", "every": "FORALL"}


def verdict(statement: str, cf: float) -> str:
    return f"{statement}: {term_for(cf)} ({short_figure(cf)})"


def short_figure(cf: float, sign: str = "") -> str:
    """Two places, or more where two would make it look certain or unknown."""
    places = next((n for n in range(2, 7) if abs(round(cf, n)) not in (0.0, 1.0)), 2)
    return f"{round(cf, places) or 0.0:{sign}.{places}f}"


def lines(goal: Step, steps: Mapping[str, Step]) -> Iterator[str]:
    roots = [goal]
    # Where each statement that has been met is explained.
    shown: dict[str, str] = {}

    def subtree(step: Step, branch: str, indent: str, depth: int) -> Iterator[str]:
        shown[step.statement] = "above"
        yield branch + _heading(step)
        rows = list(_rows(step))
        for (row, conditions), (to_row, under_row) in zip(rows, _branches(indent, len(rows))):
            yield to_row + row
            named = (each.text for part in conditions for each in part.statements())
            below = [steps[text] for text in dict.fromkeys(named) if text in steps]
            for each, (to_step, under_step) in zip(below, _branches(under_row, len(below))):
                if each.statement not in shown and depth >= MAX_DEPTH:
                    shown[each.statement] = "below"
                    roots.append(each)
                if each.statement in shown:
                    yield f"{to_step}{_heading(each)}, see {shown[each.statement]}"
                else:
                    yield from subtree(each, to_step, under_step, depth + 1)

    for root in roots:
        yield from [] if root is goal else [""]
        yield from subtree(root, "", "", 1)


def _branches(indent: str, count: int) -> list[tuple[str, str]]:
    return [(f"{indent}├─ ", f"{indent}│  ")] * (count - 1) + [(f"{indent}└─ ", f"{indent}   ")]


def _heading(step: Step) -> str:
    if step.contradicted:
        return f"{step.statement}: contradicted (+1 meets -1, so it counts as 0)"
    return verdict(step.statement, step.cf)


def _rows(step: Step) -> Iterator[tuple[str, list[Evaluation]]]:
    """The text of each row, and the conditions whose statements are explained under it."""
    for each in step.contributions:
        yield _contribution(each), [each.premise] if each.premise else []
    if step.shares:
        shares = (f"{source or 'the rest'} {short_figure(cf, '+')}" for source, cf in step.shares)
        yield f"by source: {', '.join(shares)}", []
    if step.retracted_by:
        yield f"retracted by the action {step.retracted_by}", []
    for miss in step.did_not_fire:
        yield _miss(miss), [obstacle.condition for obstacle in miss.obstacles]
    if not (step.contributions or step.did_not_fire or step.retracted_by):
        yield "it was not told, and no inference rule concludes it", []


def _contribution(each: Contribution) -> str:
    amount = short_figure(each.contribution, "+")
    weight = "" if each.weight == 1.0 else f" × {each.weight:g}"
    if each.premise is None:
        tellers = filter(None, (each.source, each.action and f"the action {each.action}"))
        told = " by ".join(filter(None, ("told", " through ".join(tellers))))
        return f"{amount}  {told}" + (f"  {each.cf:g}{weight}" if weight else "")
    premise = _condition(each.premise)
    if each.premise.kind != "statement":
        premise += f" → {short_figure(each.premise.strength)}"
    source = "" if each.source is None else f" (source {each.source})"
    return f"{amount}  {each.rule}  {premise} × {each.cf:g}{weight}{source}{_row_of(each.place)}"


def _row_of(place: Place | None) -> str:
    """A rule from a table is shown with its row, since its name may not be in the table."""
    return f"  [{place}]" if place and is_table_name(place.file) else ""


def _condition(condition: Evaluation) -> str:
    if condition.kind == "statement":
        return f"{condition.text} ({_standing(condition)})"
    if condition.kind == "test":
        return condition.text if condition.strength > 0 else f"{condition.text} (false)"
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


def _standing(statement: Evaluation) -> str:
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
    if reason == "false":
        text = condition.text if condition.kind == "test" else _condition(condition)
        return f"{text} does not hold"
    statement = next(condition.statements())
    named, standing = f'"{statement.text}"', _standing(statement)
    negation = "NOT " if condition.kind == "not" else ""
    if reason == "unknown":
        return f"nothing is known about {named}" + (f" ({standing})" if statement.action else "")
    if reason == "against":
        return f"the evidence is against {negation}{named} ({standing})"
    if reason == "threshold":
        relation = "only equals" if isclose(condition.strength, threshold) else "is below"
        return f"{negation}{named} ({standing}) {relation} the threshold {threshold:g}"
    if reason == "known":
        return f"{named} is not unknown ({standing})"
    return f"{named} is contradicted"
