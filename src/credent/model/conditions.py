"""A premise as its author wrote it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from credent.errors import assert_never
from credent.model.expressions import Comparison, Expression, aggregates_in
from credent.model.patterns import Pattern
from credent.model.statements import Variable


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


@frozen
class Computed:
    """An expression as a condition: +1 if it is true, -1 if false, 0 if missing; or a ramp.

    A comparison that has only variables, constants and arithmetic stands as it is, without this.
    """

    expression: Expression


Condition = Pattern | And | Or | Not | Unknown | Exists | ForAll | Comparison | Predicate | Computed

#: The premise of a default, which always holds.
ALWAYS = And(())


def parts_of(condition: Condition) -> tuple[Condition, ...]:
    """The conditions directly inside one."""
    match condition:
        case And() | Or():
            return condition.parts
        case Computed():
            return tuple([each.pattern for each in aggregates_in(condition.expression)])
        case Pattern() | Comparison() | Predicate():
            return ()
        case Not() | Unknown() | Exists():
            return (condition.part,)
        case ForAll():
            return condition.each, condition.must
        case _:
            assert_never(condition)


def conditions_in(condition: Condition) -> list[Condition]:
    """The condition, and all that lie inside it."""
    found = [condition]
    for part in parts_of(condition):
        found += (part,) if type(part) is Pattern else conditions_in(part)
    return found


def patterns_in(condition: Condition) -> list[Pattern]:
    if type(condition) is Pattern:
        return [condition]
    found: list[Pattern] = []
    for part in parts_of(condition):
        found += (part,) if type(part) is Pattern else patterns_in(part)
    return found


def comparisons_in(condition: Condition) -> list[Comparison]:
    return [each for each in conditions_in(condition) if isinstance(each, Comparison)]


def expressions_in(condition: Condition) -> list[Expression]:
    return [each.expression for each in conditions_in(condition) if isinstance(each, Computed)]


def compared_by_size(condition: Condition) -> set[Variable]:
    tests = (each for each in comparisons_in(condition) if not each.is_equality)
    return {variable for test in tests for variable in test.variables}


def with_leaves(
    condition: Condition, replace: Callable[[Pattern | Comparison | Predicate | Computed], Any]
) -> Any:
    """The same tree, with each pattern, comparison, predicate and expression replaced."""
    match condition:
        case Pattern() | Comparison() | Predicate() | Computed():
            return replace(condition)
        case And() | Or():
            return evolve(condition, parts=tuple(with_leaves(p, replace) for p in condition.parts))
        case Not() | Unknown() | Exists():
            return evolve(condition, part=with_leaves(condition.part, replace))
        case ForAll():
            return ForAll(*(with_leaves(part, replace) for part in parts_of(condition)))
        case _:
            assert_never(condition)
