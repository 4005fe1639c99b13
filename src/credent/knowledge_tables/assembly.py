"""Joins the parts of each rule from several rows or tables, and gives the rule its weights."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.premises import joined
from credent.knowledge_tables.rows import RulePart, TableRow
from credent.knowledge_tables.weights import Rating
from credent.model.conditions import And, Condition, Or
from credent.model.patterns import Pattern
from credent.tabular.cells import is_number, key_of
from credent.values.near_misses import did_you_mean


class TableRule(NamedTuple):
    """A rule with both a premise and a conclusion, whose ratings are not yet averaged."""

    place: Place
    code: str
    premise: Condition
    conclusion: Pattern
    ratings: tuple[Rating, ...]
    weight_column: str | None
    #: Every row that gave a part of it.
    sources: tuple[TableRow, ...]

    @property
    def conditions(self) -> Sequence[Condition]:
        return self.premise.parts if isinstance(self.premise, And) else [self.premise]


class ListedWeights(NamedTuple):
    """The weights in tables that hold no rules."""

    #: For a symptom or a disease, from the table that lists it.
    by_statement: Mapping[Condition, Sequence[Rating]]
    #: A table that holds weights, if any does.
    table: str | None


def link(parts: Sequence[RulePart], options: TableOptions) -> list[TableRule]:
    """The rules, each with its conditions and with the weights of its rows and its code."""
    rules = list(_completed(parts))
    if options.conditions == "separate":
        rules = [rule._replace(premise=part) for rule in rules for part in rule.conditions]
    else:
        rules = list(_joined_by_code(rules, options))
    rules = _rated_by_code(rules, parts, options)
    return _joined_by_conclusion(rules) if options.conditions == "together" else rules


def _completed(parts: Sequence[RulePart]) -> Iterator[TableRule]:
    """The parts with a premise, each with the conclusions that its code has elsewhere."""
    heads: dict[str, list[tuple[Pattern, list[TableRow]]]] = defaultdict(list)
    for part in parts:
        if part.premise is None and part.conclusion is not None:
            heads[key_of(part.code)].append((part.conclusion, [part.source]))
    for source, code, premise, own, ratings, weight_column in parts:
        if premise is None:
            continue
        place, conclusions = source.place, [(own, [])] if own else heads[key_of(code)]
        if not conclusions:
            raise CredentError(f'no table gives the rule "{code}" a conclusion', place)
        for conclusion, others in conclusions:
            yield TableRule(
                place, code, premise, conclusion, ratings, weight_column, (source, *others)
            )


def _joined_by_code(rules: Sequence[TableRule], options: TableOptions) -> Iterator[TableRule]:
    """Rows that share a rule's code are its conditions, unless each has a weight of its own."""
    groups: dict[object, list[TableRule]] = defaultdict(list)
    for position, rule in enumerate(rules):
        shared = rule.code and (options.conditions or len(rule.conditions) == 1)
        key = (rule.place.file, key_of(rule.code), rule.conclusion) if shared else position
        groups[key].append(rule)
    separate = set() if options.conditions else _tables_weighted_by_row(groups.values())
    for first, *others in groups.values():
        if not others or first.place.file in separate:
            yield from (first, *others)
        else:
            yield _as_one([first, *others])


def _joined_by_conclusion(rules: Sequence[TableRule]) -> list[TableRule]:
    """Joins with AND the rules of one condition that share a conclusion.

    A table with weights is left as it is if those weights differ, or if it uses AND itself.
    """
    rated = {rule.place.file for rule in rules if rule.ratings}
    tables: dict[str | None, list[TableRule]] = defaultdict(list)
    for rule in rules:
        tables[rule.place.file if rule.place.file in rated else None].append(rule)
    gathered: list[TableRule] = []
    for table, own in tables.items():
        groups = _lone_conditions(own)
        if table in rated and (_any_joined(own) or any(map(_weights_differ, groups))):
            groups = []
        whole = {rows[0].conclusion: _as_one(rows) for rows in groups}
        parts = {id(rule) for rows in groups for rule in rows}
        for rule in own:
            if id(rule) not in parts:
                gathered.append(rule)
            elif rule.conclusion in whole:
                gathered.append(whole.pop(rule.conclusion))
    return gathered


def _lone_conditions(rules: Iterable[TableRule]) -> list[list[TableRule]]:
    """For each conclusion that has several, the rules of one condition."""
    groups: dict[Pattern, list[TableRule]] = defaultdict(list)
    for rule in rules:
        if len(rule.conditions) == 1:
            groups[rule.conclusion].append(rule)
    return [rows for rows in groups.values() if len({row.premise for row in rows}) > 1]


def _as_one(rows: Sequence[TableRule]) -> TableRule:
    return rows[0]._replace(
        premise=joined(And, [part for row in rows for part in row.conditions]),
        ratings=tuple(rating for row in rows for rating in row.ratings),
        sources=tuple(source for row in rows for source in row.sources),
    )


def _any_joined(rules: Iterable[TableRule]) -> bool:
    return any(len(rule.conditions) > 1 for rule in rules)


def _weights_differ(rows: Iterable[TableRule]) -> bool:
    weights = {(rating.expert, rating.cf) for row in rows for rating in row.ratings}
    return len(weights) > len(dict(weights))


def _tables_weighted_by_row(groups: Iterable[Sequence[TableRule]]) -> set[str]:
    separate: set[str] = set()
    doubtful: dict[str, TableRule] = {}
    for rows in groups:
        rated = [row for row in rows if row.ratings]
        if len({row.premise for row in rated}) > 1:
            if _weights_differ(rated):
                separate.add(rows[0].place.file)
            doubtful.setdefault(rows[0].place.file, rated[1])
    for table, rule in doubtful.items():
        if table not in separate:
            raise CredentError(
                f'several rows have the rule "{rule.code}" and one weight: '
                "their conditions may be needed together, or each may be evidence of its own",
                rule.place,
                f"choose with {option('conditions')}",
            )
    return separate


def _rated_by_code(
    rules: list[TableRule], parts: Sequence[RulePart], options: TableOptions
) -> list[TableRule]:
    """The rules, with the weights that other tables give to their codes."""
    codes = {key_of(rule.code): rule.code for rule in rules if rule.code}
    rated: dict[str, list[RulePart]] = defaultdict(list)
    for part in parts:
        if part.premise is None:
            if key_of(part.code) not in codes and not options.rule_table:
                cause = f'no table defines the conditions of the rule "{part.code}"'
                hint = did_you_mean(part.code, codes.values())
                raise CredentError(cause, part.source.place, hint)
            rated[key_of(part.code)].append(part)

    def with_ratings(rule: TableRule) -> TableRule:
        rows = rated.get(key_of(rule.code), ())
        return rule._replace(
            ratings=tuple(rating for row in rows for rating in row.ratings),
            sources=(*rule.sources, *(row.source for row in rows if row.ratings)),
        )

    return [rule if rule.ratings else with_ratings(rule) for rule in rules]


def weigh(
    rules: Sequence[TableRule], beside: ListedWeights, options: TableOptions
) -> list[TableRule]:
    """Each rule once, with all its ratings."""
    rules = list(_rated_by_statement(rules, beside))
    weighed = _merged(_rated_by_default(rules, beside, options.default_cf))
    if options.conditions == "together":
        _check_some_are_together(weighed)
    elif options.conditions is None and options.default_cf is None:
        _check_no_choice_is_left(rules)
    return weighed


def _check_no_choice_is_left(rules: Sequence[TableRule]) -> None:
    for first, *_ in _lone_conditions(rule for rule in rules if not rule.ratings):
        raise CredentError(
            "the conclusion here has several conditions and no weights: "
            "they may be needed together, or each may be evidence of its own",
            first.place,
            f"pass {option('conditions', 'together')}, or give each a weight with "
            f"{option('default_cf', 'CF')}. At 1, any one of them makes the conclusion certain",
        )


def _check_some_are_together(rules: Sequence[TableRule]) -> None:
    for rows in () if _any_joined(rules) else filter(_weights_differ, _lone_conditions(rules)):
        raise CredentError(
            "the conditions of the conclusion here have different weights, and a rule has one",
            rows[0].place,
            f"give them one weight, or leave out {option('conditions', 'together')}",
        )


def _rated_by_statement(rules: Sequence[TableRule], beside: ListedWeights) -> Iterator[TableRule]:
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


def _rated_by_default(
    rules: Sequence[TableRule], beside: ListedWeights, cf: float | None
) -> Iterator[TableRule]:
    """Gives a cf to each rule without one, or drops it if it only repeats another table."""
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


def _no_weight(rule: TableRule, beside: ListedWeights, table: str | None) -> CredentError:
    remedy = f"give it one, or pass {option('default_cf', '1')}"
    if rule.weight_column:
        return CredentError(f"{rule.weight_column}: the rule has no weight", rule.place, remedy)
    if all(part in beside.by_statement for part in rule.conditions):
        cause = f"the rule has no weight, but each of its conditions has one in {beside.table}"
        hint = f"make each a rule with {option('conditions', 'separate')}; or {remedy}"
        return CredentError(cause, rule.place, hint)
    cause = f"the rule has no weight, although {table} holds weights"
    hint = f"{remedy}, or choose tables with {option('rule_table')}"
    return CredentError(cause, rule.place, hint)


def _merged(rules: Iterable[TableRule]) -> list[TableRule]:
    """A rule that is given twice counts once, unless one table gives it under two codes."""
    merged: dict[tuple[object, ...], list[TableRule]] = {}
    for rule in rules:
        key: tuple[object, ...] = (frozenset(rule.conditions), rule.conclusion)
        first = merged.get(key, [rule])[0]
        recoded = first.place.file == rule.place.file and key_of(first.code) != key_of(rule.code)
        by_expert = any(rating.expert for rating in rule.ratings)
        # A database's own program goes through its rows, and so counts each.
        is_own_row = rule.sources[0].table.grid.is_stored and len(rule.conditions) == 1
        if (
            is_own_row
            and not by_expert
            and first.place.file == rule.place.file
            and first is not rule
        ):
            key = (*key, rule.place)
        elif recoded and not by_expert and not is_number(rule.code):
            key = (*key, key_of(rule.code))
        merged.setdefault(key, []).append(rule)
    return [rows[0] if len(rows) == 1 else _as_one(rows) for rows in merged.values()]
