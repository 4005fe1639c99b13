"""A premise as its author wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from attrs import evolve, frozen

from credent.errors import assert_never
from credent.model.expressions import Comparison
from credent.model.statements import FieldName, Variable, spell, spell_call


@frozen(cache_hash=True)
class Pattern:
    """A sentence or, with a `kind`, a pattern over the fields of that class of facts."""

    #: Tokens and variables.
    terms: tuple[Any, ...]
    kind: type | None = None
    #: The field that each term stands for. A sentence has none: its terms are in order.
    fields: tuple[FieldName, ...] = ()
    #: `s {cf ?c}`: the pattern only tests that a statement has evidence, and binds its certainty.
    certainty: Variable | None = None
    #: Python predicates, each on the value of one of the pattern's variables.
    checks: tuple[tuple[Variable, Callable[[Any], object]], ...] = ()
    #: The name under which an action gets the matched fact.
    alias: str | None = None
    #: It matches plain facts, which are present or absent, and not beliefs.
    plain: bool = False
    #: Its variables that stand in a sentence too, where a Decimal is the float with its digits.
    tokens: tuple[Variable, ...] = ()

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """Its variables in order, each once."""
        terms = (*self.terms, self.certainty)
        return tuple(dict.fromkeys(term for term in terms if isinstance(term, Variable)))

    @property
    def places(self) -> Sequence[FieldName]:
        """The field of each term or, in a sentence, its position."""
        return self.fields if self.kind else range(len(self.terms))

    def __str__(self) -> str:
        if self.kind is None:
            return spell(self.terms)
        return spell_call(self.kind.__name__, zip(self.fields, self.terms))


@frozen
class And:
    parts: tuple[Condition, ...]


@frozen
class Or:
    parts: tuple[Condition, ...]


@frozen
class Not:
    part: Condition


@frozen
class Unknown:
    part: Pattern


@frozen
class Exists:
    part: Condition


@frozen
class ForAll:
    each: Condition
    must: Condition


@frozen
class Predicate:
    """Experta's TEST: a Python function of the variables that its parameters name."""

    function: Callable[..., object]

    def __str__(self) -> str:
        return f"TEST({getattr(self.function, '__name__', 'predicate')})"


Condition = Pattern | And | Or | Not | Unknown | Exists | ForAll | Comparison | Predicate


def parts_of(condition: Condition) -> tuple[Condition, ...]:
    """The conditions directly inside one."""
    match condition:
        case Pattern() | Comparison() | Predicate():
            return ()
        case And() | Or():
            return condition.parts
        case Not() | Unknown() | Exists():
            return (condition.part,)
        case ForAll():
            return condition.each, condition.must
        case _:
            assert_never(condition)


def conditions_in(condition: Condition) -> Iterator[Condition]:
    """The condition, and all that lie inside it."""
    yield condition
    for part in parts_of(condition):
        yield from conditions_in(part)


def patterns_in(condition: Condition) -> list[Pattern]:
    return [each for each in conditions_in(condition) if isinstance(each, Pattern)]


def comparisons_in(condition: Condition) -> list[Comparison]:
    return [each for each in conditions_in(condition) if isinstance(each, Comparison)]


def compared_by_size(condition: Condition) -> set[Variable]:
    tests = (each for each in comparisons_in(condition) if not each.is_equality)
    return {variable for test in tests for variable in test.variables}


def with_leaves(
    condition: Condition, replace: Callable[[Pattern | Comparison | Predicate], Any]
) -> Any:
    """The same tree, with each pattern, comparison and predicate replaced."""
    match condition:
        case Pattern() | Comparison() | Predicate():
            return replace(condition)
        case And() | Or():
            return evolve(condition, parts=tuple(with_leaves(p, replace) for p in condition.parts))
        case Not() | Unknown() | Exists():
            return evolve(condition, part=with_leaves(condition.part, replace))
        case ForAll():
            return ForAll(*(with_leaves(part, replace) for part in parts_of(condition)))
        case _:
            assert_never(condition)
