"""Matching one fact against many patterns: literals by hashing, the rest by generated code."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from attrs import evolve

from credent.compiler.emit.source import Function, Source, key_of, row_of
from credent.compiler.ir import renamed
from credent.compiler.schemas import picker
from credent.experta_compat.facts import (
    ATOMIC,
    MOST_FORMS,
    Form,
    check_fact,
    defaulted_fields,
    freeze,
)
from credent.model.conditions import Pattern
from credent.model.statements import FieldName, Statement, Variable, in_field_order
from credent.values.numbers import plain_number

Target = TypeVar("Target")

#: What a pattern is matched against: a plain fact, or a belief's fields and its certainty.
Item = Mapping[FieldName, Any]

#: A way to pick the fields that some patterns have literals for, and those patterns by literal.
Mesh = tuple[Callable[[Item], Any], Mapping[Any, Sequence[Target]]]

_CERTAINTY = "#cf"


class Sieve(Generic[Target]):
    """Finds the patterns whose class, fields and literals an item has."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, dict[tuple[Any, ...], dict[Any, list[Target]]]] = {}
        #: Asked only after every pattern has been added.
        self.meshes = lru_cache(maxsize=MOST_FORMS)(self._meshes)

    def __contains__(self, kind: Hashable) -> bool:
        return kind in self._groups

    def add(self, pattern: Pattern, target: Target) -> None:
        optional = defaulted_fields(pattern.kind) if pattern.plain else {}
        needed = frozenset(path(field)[0] for field in fields_of(pattern)).difference(optional)
        hashed = literals_of(pattern, but=optional)
        group = self._groups.setdefault(kind_of(pattern), {}).setdefault(
            (needed, tuple(hashed)), {}
        )
        group.setdefault(picker(tuple(hashed))(hashed), []).append(target)

    def _meshes(self, kind: Hashable, fields: tuple[FieldName, ...]) -> list[Mesh[Target]]:
        groups, given = self._groups.get(kind, {}), set(fields)
        return [
            (picker(hashed), each) for (needed, hashed), each in groups.items() if needed <= given
        ]

    def sift(self, statement: Statement, item: Item) -> list[Target]:
        kind = statement.kind or len(statement.values)
        meshes = self.meshes(kind, statement.fields or tuple(item))
        return [target for pick, targets in meshes for target in targets.get(pick(item), ())]


def kind_of(pattern: Pattern) -> Hashable:
    """What sets a pattern apart before any field is looked at: its class, or its length."""
    return pattern.kind or len(pattern.terms)


def item_of(statement: Statement, cf: float) -> Item:
    item = dict(zip(statement.fields or range(len(statement.values)), statement.values))
    item[_CERTAINTY] = cf
    return item


def fields_of(pattern: Pattern) -> Sequence[FieldName]:
    return pattern.fields if pattern.kind else range(len(pattern.terms))


def literals_of(pattern: Pattern, but: Mapping[FieldName, Any]) -> dict[FieldName, Any]:
    """The literals that can be looked up: those of fields that are not nested."""
    literals: dict[FieldName, Any] = {}
    for field, term in zip(fields_of(pattern), pattern.terms):
        if not isinstance(term, Variable) and len(path(field)) == 1 and field not in but:
            literals.setdefault(field, term)
    return literals


def path(field: FieldName) -> tuple[FieldName, ...]:
    """The steps into a nested value that `address__lines__0` stands for."""
    if isinstance(field, int) or "__" not in field or "__" in (field[:2], field[-2:]):
        return (field,)
    return tuple(int(step) if step.isdecimal() else step for step in field.split("__"))


def canonical(pattern: Pattern) -> Pattern:
    """The same for all patterns that differ only in their names, so that they share a memory."""
    names = {variable: Variable(f"#{at}") for at, variable in enumerate(pattern.variables)}
    new = renamed(pattern, names)
    return evolve(new, alias=None) if new.alias else new


def row_maker(pattern: Pattern) -> Function:
    """`row(id, element, item)`: `(id, element, *values)` if an item that was sifted matches."""
    source = Source("row", "id, element, item")
    optional = defaulted_fields(pattern.kind) if pattern.plain else {}
    sifted = literals_of(pattern, but=optional)
    pairs = list(zip(fields_of(pattern), pattern.terms))
    if pattern.certainty:
        pairs.append((_CERTAINTY, pattern.certainty))
    bound: set[Variable] = set()
    for field, term in pairs:
        if field in sifted and sifted[field] is term:
            continue
        value = _value(source, path(field), path(field)[0] in optional)
        if isinstance(term, Variable) and term not in bound:
            bound.add(term)
            source.line(f"{source.name('v', term)} = {value}")
        else:
            literal = not isinstance(term, Variable)
            wanted = source.constant("literal", term) if literal else source.name("v", term)
            source.line(f"if not {wanted} == {value}:\n    return None")
    for variable, check in pattern.checks:
        call = f"{source.constant('check', check)}({source.name('v', variable)})"
        source.line(f"if not {call}:\n    return None")
    for name in (source.name("v", variable) for variable in pattern.tokens):
        source.given(plain_number=plain_number)
        source.line(f"if type({name}) is not str:\n    {name} = plain_number({name})")
    values = [source.name("v", variable) for variable in pattern.variables]
    source.line(f"return {row_of(['id', 'element', *values])}")
    return source.function()


def is_projection(pattern: Pattern, given: Sequence[FieldName]) -> bool:
    """Whether any fact with these fields fits, so that its row is only some of its values."""
    all_variables = len(pattern.variables) == len(pattern.terms)
    tested = pattern.checks or pattern.certainty or pattern.tokens
    return all_variables and not tested and set(given).issuperset(pattern.fields)


def opener(
    form: Form, given: Sequence[FieldName], projections: Sequence[tuple[object, Pattern]]
) -> Function:
    """`open(fact, id)` checks a fact of this form, and gives its content and its plainest rows.

    Each row is paired with the object that its pattern was.
    """
    source = Source("open", "fact, id")
    source.given(check=check_fact, atomic=ATOMIC)

    def values(fields: Iterable[FieldName]) -> list[str]:
        return [source.name("v", field) for field in fields]

    source.line(f"{row_of(values(given))} = fact.values()")
    unusual = " or ".join(f"type({value}) not in atomic" for value in values(form.names))
    source.line(f"if {form.is_validated or unusual or False}:\n    check(fact)")
    rows = (
        f"({source.constant('memory', owner)}, {row_of(['id', 'fact', *values(pattern.fields)])})"
        for owner, pattern in projections
    )
    source.line(f"return {key_of(values(in_field_order(form.names)))}, [{', '.join(rows)}]")
    return source.function()


def _value(source: Source, steps: Sequence[FieldName], defaulted: bool) -> str:
    value = "item" + "".join(f"[{source.constant('field', step, (step,))}]" for step in steps)
    if len(steps) == 1 and not defaulted:
        return value
    source.given(freeze=freeze)
    source.line(f"try:\n    value = {value}\nexcept (LookupError, TypeError):\n    return None")
    return "freeze(value)"
