"""The conditions that a premise is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from attrs import frozen

from credent.model.statements import FieldName, Variable, spell, spell_call, spell_token
from credent.values.numbers import read_literal


@frozen(cache_hash=True)
class Pattern:
    """A sentence or, with a `kind`, a pattern over the fields of that class of facts."""

    #: Tokens and variables.
    terms: tuple[Any, ...]
    kind: type | None = None
    #: The field that each term stands for. A sentence has none: its terms are in order.
    fields: tuple[FieldName, ...] = ()
    #: `s {cf ?c}`: the pattern is a plain test on a statement with evidence.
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
class Arithmetic:
    """`+`, `-`, `*` or `/` between tokens, variables or further arithmetic."""

    operator: str
    left: Any
    right: Any

    def __str__(self) -> str:
        return f"({_operand(self.left)} {self.operator} {_operand(self.right)})"


@frozen
class Comparison:
    """`<`, `<=`, `>`, `>=`, `==` or `!=` between tokens, variables or arithmetic."""

    operator: str
    left: Any
    right: Any

    @property
    def variables(self) -> tuple[Variable, ...]:
        operands = (*_leaves(self.left), *_leaves(self.right))
        return tuple(dict.fromkeys(each for each in operands if isinstance(each, Variable)))

    @property
    def misplaced_words(self) -> list[str]:
        """Its words that stand where only a number can, so that it can never be made."""
        sides = [self.left, self.right]
        if self.operator in ("==", "!="):
            sides = [side for side in sides if isinstance(side, Arithmetic)]
        operands = (operand for side in sides for operand in _leaves(side))
        return [each for each in operands if isinstance(each, str) and read_literal(each) is None]

    def __str__(self) -> str:
        return f"{_operand(self.left)} {self.operator} {_operand(self.right)}"


@frozen
class Predicate:
    """Experta's TEST: a Python function of the variables that its parameters name."""

    function: Callable[..., object]

    def __str__(self) -> str:
        return f"TEST({getattr(self.function, '__name__', 'predicate')})"


Condition = Pattern | And | Or | Not | Unknown | Exists | ForAll | Comparison | Predicate


def parts_of(condition: Condition) -> tuple[Condition, ...]:
    """The conditions directly inside one."""
    if isinstance(condition, (And, Or)):
        return condition.parts
    if isinstance(condition, (Not, Unknown, Exists)):
        return (condition.part,)
    return (condition.each, condition.must) if isinstance(condition, ForAll) else ()


def patterns_in(condition: Condition) -> Iterator[Pattern]:
    if isinstance(condition, Pattern):
        yield condition
    for part in parts_of(condition):
        yield from patterns_in(part)


def comparisons_in(condition: Condition) -> Iterator[Comparison]:
    if isinstance(condition, Comparison):
        yield condition
    for part in parts_of(condition):
        yield from comparisons_in(part)


def _leaves(operand: Any) -> Iterator[Any]:
    if isinstance(operand, Arithmetic):
        yield from _leaves(operand.left)
        yield from _leaves(operand.right)
    else:
        yield operand


def _operand(operand: Any) -> str:
    return str(operand) if isinstance(operand, Arithmetic) else spell_token(operand)
