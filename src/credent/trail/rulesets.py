"""A ruleset as a trail holds it: its text or, where no text says it all, its model as data."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

from attrs import evolve

from credent.compiler.program import Program, compiled
from credent.compiler.told import own_changes
from credent.errors import CredentError
from credent.language.combining import with_text
from credent.language.reader import parse_text
from credent.model.conditions import (
    comparisons_in,
    with_leaves,
)
from credent.model.expressions import Comparison
from credent.model.rules import Action, ModelRule, Ruleset, Told
from credent.model.statements import Statement
from credent.trail.chain import Record, render
from credent.trail.codec import as_data


class Description(NamedTuple):
    digest: str
    #: `text`, `rules` or both; `places` where the text was spelled from other files; and `language`
    #: where the first language would read the text otherwise.
    content: Record
    #: What each record that names these rules says of them.
    marks: Record


def describe(ruleset: Ruleset) -> Description:
    return ruleset.kept(Description, _described, ruleset)


def _described(ruleset: Ruleset) -> Description:
    text = _without_private_values(ruleset)
    content: Record = {"text": text} if text else {}
    data, (stated, is_first_language) = as_data(ruleset), _read_again(text, ruleset)
    if not is_first_language:
        content["language"] = 2
    if stated is None or data != as_data(stated):
        content["rules"] = data
    if stated is not None and (places := _places_elsewhere(ruleset, stated)):
        content["places"] = places
    compares = any(comparisons_in(rule.premise) for rule in ruleset.rules)
    marks = {"arithmetic": 2} if compares else {}
    return Description(digest_of(content), content, marks)


def naming_rules(ruleset: Ruleset, is_held: Callable[[str], bool]) -> Record:
    """The fields that name the rules, and give them too unless the trail holds their digest."""
    digest, content, marks = describe(ruleset)
    named = {"ruleset": digest, "name": ruleset.name, **marks}
    return named if is_held(digest) else named | content


def digest_of(content: Record) -> str:
    """The SHA-256 of the text, followed by each other part that is there, as JSON."""
    text = content.get("text", "").encode(errors="backslashreplace")
    parts = (part for part in ("rules", "places", "language") if part in content)
    return hashlib.sha256(text + b"".join(render(content[part]) for part in parts)).hexdigest()


def stated_rules(content: Record, name: str) -> Ruleset:
    """Recorded text, in the language that it was written in."""
    is_first = "language" not in content
    return parse_text(content.get("text", ""), name, recorded=True, first_language=is_first)


def with_arithmetic(rule: ModelRule, kind: type[Comparison]) -> ModelRule:
    """The rule, with each of its plain comparisons as one of this kind."""

    def recast(leaf: Any) -> Any:
        return kind(leaf.operator, leaf.left, leaf.right) if isinstance(leaf, Comparison) else leaf

    return evolve(rule, premise=with_leaves(rule.premise, recast))


def unchanged_actions(old: Ruleset, new: Ruleset) -> dict[str, str]:
    """The new name of each action rule that does the same on the same premise, by its old name.

    Names may differ, since a rule without a label is renumbered when another is put before it.
    """

    def meaning(action: Action) -> str:
        return repr(as_data(evolve(with_arithmetic(action, Comparison), name="", salience=0)))

    before, after = ({a.name: meaning(a) for a in each.actions} for each in (old, new))
    kept = {name: name for name in before if before[name] == after.get(name)}
    unpaired: dict[str, list[str]] = {}
    for name in reversed([each for each in after if each not in kept]):
        unpaired.setdefault(after[name], []).append(name)
    for name in [each for each in before if each not in kept]:
        if unpaired.get(before[name]):
            kept[name] = unpaired[before[name]].pop()
    return kept


def own_facts(program: Program) -> set[tuple[Statement, float | None, str | None]]:
    """The facts that stand beside the rules, each with its certainty and its source."""
    statement, changes = program.vocabulary.statement, own_changes(program, False)
    return {(statement(table, key), cf, source) for table, key, cf, source in changes}


def _without_private_values(ruleset: Ruleset) -> str:
    """Its text, which is spelled afresh if a line of it gives a private input."""
    if not (ruleset.facts and any(each.private for each in ruleset.inputs)):
        return ruleset.text
    inputs = compiled(ruleset).inputs

    def is_private(fact: Told) -> bool:
        line = inputs.given_by(fact)
        return line is not None and any(each.private for each in inputs.layout_of(line[0].name))

    facts = tuple(fact for fact in ruleset.facts if not is_private(fact))
    return ruleset.text if facts == ruleset.facts else with_text(evolve(ruleset, facts=facts)).text


def _read_again(text: str, ruleset: Ruleset) -> tuple[Ruleset | None, bool]:
    """What the text says, and whether the first language reads it so."""

    def read(**language: int) -> Ruleset | None:
        try:
            return stated_rules({"text": text, **language}, ruleset.name) if text else None
        except CredentError:
            return None

    def rules_in(part: Ruleset) -> set[str]:
        return {repr(as_data(with_arithmetic(rule, Comparison))) for rule in part.rules}

    first = None if ruleset.has_data or ruleset.captions else read()
    if first and (first.rules == ruleset.rules or rules_in(first) <= rules_in(ruleset)):
        return first, True
    second = read(language=2)
    return (first, True) if second is None or second == first else (second, False)


def _places_elsewhere(ruleset: Ruleset, stated: Ruleset) -> Record:
    """The rules of the text that were written at another place, such as a row of a sheet."""
    in_text = {rule.name: rule.place for rule in stated.rules}
    given = {rule.name: rule.place for rule in ruleset.rules if rule.name in in_text}
    return {name: [*place] for name, place in given.items() if place and place != in_text[name]}
