"""Puts together each rule that is spread over several rows or tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.entries import Entry, Source
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.premises import joined
from credent.knowledge_tables.weights import Rating
from credent.model.conditions import And, Condition, Pattern
from credent.tabular.cells import key_of
from credent.values.near_misses import did_you_mean


class Rule(NamedTuple):
    """An entry that has both a premise and a conclusion."""

    place: Place
    code: str
    premise: Condition
    conclusion: Pattern
    ratings: tuple[Rating, ...]
    weight_column: str | None
    #: Every row that had a part in it.
    sources: tuple[Source, ...]

    @property
    def conditions(self) -> Sequence[Condition]:
        return self.premise.parts if isinstance(self.premise, And) else [self.premise]


def link(entries: Sequence[Entry], options: TableOptions) -> list[Rule]:
    """The rules, each with its conditions and with the weights of its rows and its code."""
    rules = list(_completed(entries))
    if options.conditions == "separate":
        rules = [rule._replace(premise=part) for rule in rules for part in rule.conditions]
    else:
        rules = list(_conjoined(rules, options))
    rules = _rated_by_code(rules, entries, options)
    return _gathered(rules) if options.conditions == "together" else rules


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
                    raise CredentError(cause, entry.source.place)
                sources = (entry.source,) if head is entry else (entry.source, head.source)
                yield Rule(
                    entry.source.place,
                    entry.code,
                    entry.premise,
                    head.conclusion,
                    entry.ratings,
                    entry.weight_column,
                    sources,
                )


def _conjoined(rules: Sequence[Rule], options: TableOptions) -> Iterator[Rule]:
    """Rows that share a rule's code are its conditions, unless each has a weight of its own."""
    groups: dict[object, list[Rule]] = defaultdict(list)
    for position, rule in enumerate(rules):
        shared = rule.code and (options.conditions or len(rule.conditions) == 1)
        key = (rule.place.file, key_of(rule.code), rule.conclusion) if shared else position
        groups[key].append(rule)
    separate = set() if options.conditions else _tables_weighted_by_row(groups.values())
    for first, *others in groups.values():
        if not others or first.place.file in separate:
            yield from (first, *others)
        else:
            yield as_one([first, *others])


def _gathered(rules: Sequence[Rule]) -> list[Rule]:
    """The lone conditions of each conclusion as one rule, where a table has no other use for them.

    A table with weights has another use if it gives them different weights, or joins others itself.
    """
    rated = {rule.place.file for rule in rules if rule.ratings}
    tables: dict[str | None, list[Rule]] = defaultdict(list)
    for rule in rules:
        tables[rule.place.file if rule.place.file in rated else None].append(rule)
    gathered: list[Rule] = []
    for table, own in tables.items():
        groups = lone_conditions(own)
        if table in rated and (any_joined(own) or any(map(weights_differ, groups))):
            groups = []
        whole = {rows[0].conclusion: as_one(rows) for rows in groups}
        parts = {id(rule) for rows in groups for rule in rows}
        for rule in own:
            if id(rule) not in parts:
                gathered.append(rule)
            elif rule.conclusion in whole:
                gathered.append(whole.pop(rule.conclusion))
    return gathered


def lone_conditions(rules: Iterable[Rule]) -> list[list[Rule]]:
    """For each conclusion that has several, the rules of one condition."""
    groups: dict[Pattern, list[Rule]] = defaultdict(list)
    for rule in rules:
        if len(rule.conditions) == 1:
            groups[rule.conclusion].append(rule)
    return [rows for rows in groups.values() if len({row.premise for row in rows}) > 1]


def as_one(rows: Sequence[Rule]) -> Rule:
    return rows[0]._replace(
        premise=joined(And, [part for row in rows for part in row.conditions]),
        ratings=tuple(rating for row in rows for rating in row.ratings),
        sources=tuple(source for row in rows for source in row.sources),
    )


def any_joined(rules: Iterable[Rule]) -> bool:
    return any(len(rule.conditions) > 1 for rule in rules)


def weights_differ(rows: Iterable[Rule]) -> bool:
    weights = {(rating.expert, rating.cf) for row in rows for rating in row.ratings}
    return len(weights) > len(dict(weights))


def _tables_weighted_by_row(groups: Iterable[Sequence[Rule]]) -> set[str]:
    separate: set[str] = set()
    doubtful: dict[str, Rule] = {}
    for rows in groups:
        rated = [row for row in rows if row.ratings]
        if len({row.premise for row in rated}) > 1:
            if weights_differ(rated):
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
    rated: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.premise is None:
            if key_of(entry.code) not in codes and not options.rule_table:
                cause = f'no table defines the conditions of the rule "{entry.code}"'
                hint = did_you_mean(entry.code, codes.values())
                raise CredentError(cause, entry.source.place, hint)
            rated[key_of(entry.code)].append(entry)

    def with_ratings(rule: Rule) -> Rule:
        rows = rated.get(key_of(rule.code), ())
        return rule._replace(
            ratings=tuple(rating for row in rows for rating in row.ratings),
            sources=(*rule.sources, *(row.source for row in rows if row.ratings)),
        )

    return [rule if rule.ratings else with_ratings(rule) for rule in rules]
