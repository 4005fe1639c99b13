"""A ruleset as a trail holds it: its text or, where no text says it all, its model as data."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs

from credent.compiler.program import Program
from credent.compiler.told import own_entries
from credent.errors import CredentError
from credent.language import parse_text
from credent.model import conditions, probabilities, rules
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.trail import values
from credent.trail.chain import Record, render

#: The only classes that reading a trail ever builds.
_MODEL = {
    name: kind
    for module in (conditions, probabilities, rules)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and attrs.has(kind) and kind.__module__ == module.__name__
}

#: What has no bearing on a conclusion, or is in the trail already.
_LEFT_OUT = frozenset({"place", "text", "name", "facts", "labels", "derived"})


class Description(NamedTuple):
    digest: str
    #: `text`, `rules` or both, and `places` where the text was spelled from other files.
    content: Record


class HostCode:
    """Stands for a test or a function of which a trail has only the name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: object, **named: object) -> object:
        raise CredentError(f"{self.__name__} is Python code, which is not in the trail")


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


def as_data(node: Any, class_name: Callable[[type], str] = values.class_name) -> Any:
    kind = type(node)
    if isinstance(node, type):
        return {"$class": class_name(node)}
    if callable(node):  # First, because a `@Rule` is a tuple too.
        return {"$python": _name_of(node)}
    if isinstance(node, tuple):
        return [as_data(each, class_name) for each in node]
    if _MODEL.get(kind.__name__) is kind:
        stated = {name: as_data(value, class_name) for name, value in _stated_fields(node)}
        return {"$": kind.__name__, **stated}
    return values.encode(node)


def from_data(data: Any, class_named: Callable[[str, bool], type]) -> Any:
    """The model again. `class_named` gets a class's name, and whether its facts are plain."""
    if isinstance(data, list):
        return tuple(from_data(each, class_named) for each in data)
    if not isinstance(data, dict):
        return data
    if "$python" in data:
        return HostCode(data["$python"])
    if "$class" in data:
        return values.Opaque("builtins.type", data["$class"])
    if "$" not in data:
        return values.decode(data)
    fields = {name: from_data(each, class_named) for name, each in data.items() if name != "$"}
    if "kind" in fields:
        fields["kind"] = class_named(data["kind"]["$class"], fields.get("plain", False))
    return _MODEL[data["$"]](**fields)


def own_facts(program: Program) -> set[tuple[Statement, float | None, str | None]]:
    """The facts that stand beside the rules, each with its certainty and its source."""
    statement, entries = program.vocabulary.statement, own_entries(program, False)
    return {(statement(shape, key), cf, source) for shape, key, cf, source in entries}


def unchecked_rules(ruleset: Ruleset) -> dict[str, list[str]]:
    """The rules that cannot be matched from a trail, each with the tests that it lacks."""
    lacking = ((rule.name, [*host_code_in(rule.premise)]) for rule in ruleset.rules)
    return {name: tests for name, tests in lacking if tests}


def host_code_in(condition: conditions.Condition) -> Iterator[str]:
    if isinstance(condition, conditions.Predicate):
        yield _name_of(condition.function)
    elif isinstance(condition, conditions.Pattern):
        yield from (_name_of(check) for _, check in condition.checks)
    for part in conditions.parts_of(condition):
        yield from host_code_in(part)


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _stated_fields(node: Any) -> Iterator[tuple[str, Any]]:
    for field in attrs.fields(type(node)):
        value = getattr(node, field.name)
        left_out = field.name in _LEFT_OUT if type(node) is Ruleset else field.name == "place"
        if not left_out and (field.default is attrs.NOTHING or value != field.default):
            yield field.name, value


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
