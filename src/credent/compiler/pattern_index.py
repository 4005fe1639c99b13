"""An index of patterns. It finds those whose class, fields and literals a fact has."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar

from attrs import evolve

from credent.compiler.normalise import renamed
from credent.compiler.schemas import picker
from credent.experta_compat.facts import MOST_FORMS, defaulted_fields
from credent.model.patterns import Pattern
from credent.model.statements import FieldName, Statement, Variable, field_path

Target = TypeVar("Target")

#: What a pattern is matched against: a plain fact, or a belief's fields and its certainty.
Fields = Mapping[FieldName, Any]

#: A way to pick the fields that some patterns have literals for, and those patterns by literal.
Lookup = tuple[Callable[[Fields], Any], Mapping[Any, Sequence[Target]]]

CERTAINTY = "#cf"


class PatternIndex(Generic[Target]):
    def __init__(self) -> None:
        self._groups: dict[Hashable, dict[tuple[Any, ...], dict[Any, list[Target]]]] = {}
        #: Asked only after every pattern has been added.
        self.lookups = lru_cache(maxsize=MOST_FORMS)(self._lookups)

    def __contains__(self, kind: Hashable) -> bool:
        return kind in self._groups

    def add(self, pattern: Pattern, target: Target) -> None:
        optional = defaulted_fields(pattern.kind) if pattern.plain else {}
        needed = frozenset(field_path(field)[0] for field in pattern.places).difference(optional)
        hashed = literals_of(pattern, but=optional)
        groups = self._groups.setdefault(kind_of(pattern), {})
        group = groups.setdefault((needed, tuple(hashed)), {})
        group.setdefault(picker(tuple(hashed))(hashed), []).append(target)

    def _lookups(self, kind: Hashable, fields: tuple[FieldName, ...]) -> list[Lookup[Target]]:
        groups, given = self._groups.get(kind, {}), set(fields)
        return [
            (picker(hashed), each) for (needed, hashed), each in groups.items() if needed <= given
        ]

    def candidates(self, statement: Statement, item: Fields) -> list[Target]:
        kind = statement.kind or len(statement.values)
        lookups = self.lookups(kind, statement.fields or tuple(item))
        return [target for pick, targets in lookups for target in targets.get(pick(item), ())]


def kind_of(pattern: Pattern) -> Hashable:
    """What sets a pattern apart before any field is looked at: its class, or its length."""
    return pattern.kind or len(pattern.terms)


def item_of(statement: Statement, cf: float) -> Fields:
    item = dict(zip(statement.fields or range(len(statement.values)), statement.values))
    item[CERTAINTY] = cf
    return item


def literals_of(pattern: Pattern, but: Collection[FieldName] = ()) -> dict[FieldName, Any]:
    """The literals that can be looked up: those of fields that are not nested."""
    literals: dict[FieldName, Any] = {}
    for field, term in zip(pattern.places, pattern.terms):
        is_nested = type(field) is str and len(field_path(field)) > 1
        if not (isinstance(term, Variable) or is_nested or field in but):
            literals.setdefault(field, term)
    return literals


def canonical(pattern: Pattern) -> Pattern:
    """The same for all patterns that differ only in their names, so that they share a memory."""
    names = {variable: Variable(f"#{at}") for at, variable in enumerate(pattern.variables)}
    new = renamed(pattern, names)
    return evolve(new, alias=None) if new.alias else new


def is_projection(pattern: Pattern, given: Sequence[FieldName]) -> bool:
    """Whether any fact with these fields fits if the index finds it, and its row is only values."""
    indexed = literals_of(pattern, but=defaulted_fields(pattern.kind) if pattern.plain else ())
    is_untested = len(pattern.variables) + len(indexed) == len(pattern.terms)
    tested = pattern.checks or pattern.certainty or pattern.tokens
    return is_untested and not tested and set(given).issuperset(pattern.fields)


def variable_fields(pattern: Pattern) -> list[FieldName]:
    return [f for f, term in zip(pattern.fields, pattern.terms) if isinstance(term, Variable)]
