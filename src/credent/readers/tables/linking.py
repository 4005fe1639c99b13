"""Puts together each rule that is spread over several rows or tables."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from credent.errors import CredentError, Place, did_you_mean
from credent.model.conditions import And, Condition, Or, Pattern
from credent.readers.tables.cells import is_number, key_of
from credent.readers.tables.entries import Entry
from credent.readers.tables.options import TableOptions, option
from credent.readers.tables.premises import joined
from credent.readers.tables.weights import Rating


class Rule(NamedTuple):
    """An entry that has both a premise and a conclusion."""

    place: Place
    code: str
    premise: Condition
    conclusion: Pattern
    ratings: tuple[Rating, ...]
    weight_column: str | None


class Beside(NamedTuple):
    """The weights that stand in other tables than the rules."""

    #: For a symptom or a disease, from the table that lists it.
    by_statement: Mapping[Condition, Sequence[Rating]]
    #: A table that holds weights, if any does.
    table: str | None


def link(entries: Sequence[Entry], beside: Beside, options: TableOptions) -> list[Rule]:
    """Each rule once, with all its ratings."""
    rules = list(_completed(entries))
    if options.conditions == "separate":
        rules = [rule._replace(premise=part) for rule in rules for part in _conditions(rule)]
    else:
        rules = list(_conjoined(rules, options))
    rules = list(_rated_by_statement(_rated_by_code(rules, entries, options), beside))
    return _merged(_rated_by_default(rules, beside, options.default_cf))


def _completed(entries: Sequence[Entry]) -> Iterator[Rule]:
    """The entries with a premise, each with the conclusions that its code has elsewhere."""
    heads: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.premise is None and entry.conclusion is not None:
            heads[key_of(entry.code)].append(entry)
    for entry in entries:
        if entry.premise is not None:
            for head in [entry] if entry.conclusion else heads.get(key_of(entry.code)) or [entry]:
                if head.conclusion is None:
                    cause = f'no table gives the rule "{entry.code}" a conclusion'
                    raise CredentError(cause, entry.place)
                yield Rule(entry.place, entry.code, entry.premise, head.conclusion, *entry[4:])


def _conditions(rule: Rule) -> Sequence[Condition]:
    return rule.premise.parts if isinstance(rule.premise, And) else [rule.premise]


def _conjoined(rules: Sequence[Rule], options: TableOptions) -> Iterator[Rule]:
    """Rows that share a rule's code are its conditions, unless each has a weight of its own."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for position, rule in enumerate(rules):
        shared = rule.code and (options.conditions or len(_conditions(rule)) == 1)
        key = (rule.place.file, key_of(rule.code), rule.conclusion) if shared else position
        groups[key].append(rule)
    separate = set() if options.conditions else _tables_weighted_by_row(groups.values())
    for first, *others in groups.values():
        if not others or first.place.file in separate:
            yield from (first, *others)
        else:
            rows = (first, *others)
            premise = joined(And, [part for row in rows for part in _conditions(row)])
            ratings = tuple(rating for row in rows for rating in row.ratings)
            yield first._replace(premise=premise, ratings=ratings)


def _tables_weighted_by_row(groups: Iterable[Sequence[Rule]]) -> set[str]:
    separate: set[str] = set()
    doubtful: dict[str, Rule] = {}
    for rows in groups:
        rated = [row for row in rows if row.ratings]
        if len({row.premise for row in rated}) > 1:
            weights = {(rating.expert, rating.cf) for row in rated for rating in row.ratings}
            if len(weights) > len(dict(weights)):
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
    rules: list[Rule], entries: Sequence[Entry], options: TableOptions
) -> list[Rule]:
    """The rules, with the weights that other tables give to their codes."""
    codes = {key_of(rule.code): rule.code for rule in rules if rule.code}
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for entry in entries:
        if entry.premise is None:
            if key_of(entry.code) not in codes and not options.rule_table:
                cause = f'no table defines the conditions of the rule "{entry.code}"'
                raise CredentError(cause, entry.place, did_you_mean(entry.code, codes.values()))
            ratings[key_of(entry.code)] += entry.ratings
    return [
        rule._replace(ratings=rule.ratings or tuple(ratings.get(key_of(rule.code), ())))
        for rule in rules
    ]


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
    if all(part in beside.by_statement for part in _conditions(rule)):
        cause = f"the rule has no weight, but each of its conditions has one in {beside.table}"
        hint = f"make each a rule with {option('conditions', 'separate')}; or {remedy}"
        return CredentError(cause, rule.place, hint)
    cause = f"the rule has no weight, although {table} holds weights"
    return CredentError(
        cause, rule.place, f"{remedy}, or choose tables with {option('rule_table')}"
    )


def _merged(rules: Iterable[Rule]) -> list[Rule]:
    """A rule that is given twice counts once, unless one table gives it under two codes."""
    merged: dict[tuple[object, ...], Rule] = {}
    ratings: dict[tuple[object, ...], list[Rating]] = defaultdict(list)
    for rule in rules:
        key: tuple[object, ...] = (frozenset(_conditions(rule)), rule.conclusion)
        first = merged.get(key, rule)
        recoded = first.place.file == rule.place.file and key_of(first.code) != key_of(rule.code)
        by_expert = any(rating.expert for rating in rule.ratings)
        if recoded and not by_expert and not is_number(rule.code):
            key = (*key, key_of(rule.code))
        merged.setdefault(key, rule)
        ratings[key] += rule.ratings
    return [rule._replace(ratings=tuple(ratings[key])) for key, rule in merged.items()]
