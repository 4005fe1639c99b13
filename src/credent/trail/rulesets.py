"""A ruleset as a trail holds it: its text or, where no text says it all, its model as data."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from credent.compiler.program import Program
from credent.compiler.told import own_changes
from credent.errors import CredentError
from credent.language.reader import parse_text
from credent.model.conditions import Condition, Predicate, conditions_in
from credent.model.patterns import Pattern
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.trail.chain import Record, render
from credent.trail.codec import as_data, name_of


class Description(NamedTuple):
    digest: str
    #: `text`, `rules` or both, and `places` where the text was spelled from other files.
    content: Record


def describe(ruleset: Ruleset) -> Description:
    known: Description | None = ruleset.derived.get(Description)
    if known is None:
        content: Record = {"text": ruleset.text} if ruleset.text else {}
        data, stated = as_data(ruleset), _read_again(ruleset)
        if stated is None or data != as_data(stated):
            content["rules"] = data
        if stated is not None and (places := _places_elsewhere(ruleset, stated)):
            content["places"] = places
        known = ruleset.derived[Description] = Description(digest_of(content), content)
    return known


def digest_of(content: Record) -> str:
    """The SHA-256 of the text, followed by the rules and the places as JSON if they are there."""
    text = content.get("text", "").encode(errors="backslashreplace")
    data = b"".join(render(content[part]) for part in ("rules", "places") if part in content)
    return hashlib.sha256(text + data).hexdigest()


def own_facts(program: Program) -> set[tuple[Statement, float | None, str | None]]:
    """The facts that stand beside the rules, each with its certainty and its source."""
    statement, changes = program.vocabulary.statement, own_changes(program, False)
    return {(statement(table, key), cf, source) for table, key, cf, source in changes}


def unchecked_rules(ruleset: Ruleset) -> dict[str, list[str]]:
    """The rules that cannot be matched from a trail, each with the tests that it lacks."""
    lacking = ((rule.name, [*host_code_in(rule.premise)]) for rule in ruleset.rules)
    return {name: tests for name, tests in lacking if tests}


def host_code_in(premise: Condition) -> Iterator[str]:
    for condition in conditions_in(premise):
        if isinstance(condition, Predicate):
            yield name_of(condition.function)
        elif isinstance(condition, Pattern):
            yield from (name_of(check) for _, check in condition.checks)


def _read_again(ruleset: Ruleset) -> Ruleset | None:
    try:
        return parse_text(ruleset.text, ruleset.name, recorded=True) if ruleset.text else None
    except CredentError:
        return None


def _places_elsewhere(ruleset: Ruleset, stated: Ruleset) -> Record:
    """The rules of the text that were written at another place, such as a row of a sheet."""
    in_text = {rule.name: rule.place for rule in stated.rules}
    given = {rule.name: rule.place for rule in ruleset.rules if rule.name in in_text}
    return {name: [*place] for name, place in given.items() if place and place != in_text[name]}
