"""Gives each rule its weights from the lists beside it, or refuses it for the lack of any."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from credent.errors import CredentError
from credent.knowledge_tables.linking import (
    Rule,
    any_joined,
    as_one,
    lone_conditions,
    weights_differ,
)
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.weights import Rating
from credent.model.conditions import And, Condition, Or
from credent.tabular.cells import is_number, key_of


class Beside(NamedTuple):
    """The weights that stand in other tables than the rules."""

    #: For a symptom or a disease, from the table that lists it.
    by_statement: Mapping[Condition, Sequence[Rating]]
    #: A table that holds weights, if any does.
    table: str | None


def weigh(rules: Sequence[Rule], beside: Beside, options: TableOptions) -> list[Rule]:
    """Each rule once, with all its ratings."""
    rules = list(_rated_by_statement(rules, beside))
    weighed = _merged(_rated_by_default(rules, beside, options.default_cf))
    if options.conditions == "together":
        _check_some_are_together(weighed)
    elif options.conditions is None and options.default_cf is None:
        _check_no_choice_is_left(rules)
    return weighed


def _check_no_choice_is_left(rules: Sequence[Rule]) -> None:
    for first, *_ in lone_conditions(rule for rule in rules if not rule.ratings):
        raise CredentError(
            "the conclusion here has several conditions and no weights: "
            "they may be needed together, or each may be evidence of its own",
            first.place,
            f"pass {option('conditions', 'together')}, or give each a weight with "
            f"{option('default_cf', 'CF')}. At 1, any one of them makes the conclusion certain",
        )


def _check_some_are_together(rules: Sequence[Rule]) -> None:
    for rows in () if any_joined(rules) else filter(weights_differ, lone_conditions(rules)):
        raise CredentError(
            "the conditions of the conclusion here have different weights, and a rule has one",
            rows[0].place,
            f"give them one weight, or leave out {option('conditions', 'together')}",
        )


def _rated_by_statement(rules: Sequence[Rule], beside: Beside) -> Iterator[Rule]:
    """The rules, with the weight of the symptom, or of a disease that has no other rule."""
    rated = {(rule.premise, rule.conclusion) for rule in rules if rule.ratings}
    rules_for = Counter(rule.conclusion for rule in rules)
    for rule in rules:
        if rule.ratings or rule.weight_column:
            yield rule
        elif (rule.premise, rule.conclusion) not in rated:
            ratings = beside.by_statement.get(rule.premise, ())
            if not ratings and rules_for[rule.conclusion] == 1:
                ratings = beside.by_statement.get(rule.conclusion, ())
            yield rule._replace(ratings=tuple(ratings))


def _rated_by_default(rules: Sequence[Rule], beside: Beside, cf: float | None) -> Iterator[Rule]:
    """Gives the rest a cf, and leaves out those that only restate another table's rules."""
    rated = {(rule.premise, rule.conclusion): rule.place.file for rule in rules if rule.ratings}
    table = next((rule.ratings[0].place.file for rule in rules if rule.ratings), beside.table)
    for rule in rules:
        if rule.ratings:
            yield rule
        elif cf is not None or not (table or rule.weight_column):
            yield rule._replace(ratings=(Rating(1.0 if cf is None else cf, rule.place),))
        else:
            parts = rule.premise.parts if isinstance(rule.premise, (And, Or)) else ()
            tables = {rated.get((part, rule.conclusion)) for part in parts}
            if rule.weight_column or not tables or tables & {None, rule.place.file}:
                raise _no_weight(rule, beside, table)


def _no_weight(rule: Rule, beside: Beside, table: str | None) -> CredentError:
    remedy = f"give it one, or pass {option('default_cf', '1')}"
    if rule.weight_column:
        return CredentError(f"{rule.weight_column}: the rule has no weight", rule.place, remedy)
    if all(part in beside.by_statement for part in rule.conditions):
        cause = f"the rule has no weight, but each of its conditions has one in {beside.table}"
        hint = f"make each a rule with {option('conditions', 'separate')}; or {remedy}"
        return CredentError(cause, rule.place, hint)
    cause = f"the rule has no weight, although {table} holds weights"
    return CredentError(
        cause, rule.place, f"{remedy}, or choose tables with {option('rule_table')}"
    )


def _merged(rules: Iterable[Rule]) -> list[Rule]:
    """A rule that is given twice counts once, unless one table gives it under two codes."""
    merged: dict[tuple[object, ...], list[Rule]] = {}
    for rule in rules:
        key: tuple[object, ...] = (frozenset(rule.conditions), rule.conclusion)
        first = merged.get(key, [rule])[0]
        recoded = first.place.file == rule.place.file and key_of(first.code) != key_of(rule.code)
        by_expert = any(rating.expert for rating in rule.ratings)
        if recoded and not by_expert and not is_number(rule.code):
            key = (*key, key_of(rule.code))
        merged.setdefault(key, []).append(rule)
    return [rows[0] if len(rows) == 1 else as_one(rows) for rows in merged.values()]
