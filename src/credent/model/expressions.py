"""Expressions: the comparisons in a premise, and the arithmetic inside them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from attrs import evolve, field, frozen

from credent.errors import assert_never
from credent.model.statements import Variable, spell_token
from credent.values.numbers import read_literal

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}


@frozen
class Constant:
    value: Any


def _as_expression(operand: Any) -> Expression:
    return operand if isinstance(operand, Expression) else Constant(operand)


@frozen
class Arithmetic:
    """`+`, `-`, `*` or `/`."""

    operator: str
    left: Expression = field(converter=_as_expression)
    right: Expression = field(converter=_as_expression)


@frozen
class Comparison:
    """`<`, `<=`, `>`, `>=`, `==` or `!=`."""

    operator: str
    left: Expression = field(converter=_as_expression)
    right: Expression = field(converter=_as_expression)

    @property
    def is_equality(self) -> bool:
        """Whether it is `==` or `!=`. The others compare by size."""
        return self.operator in ("==", "!=")

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(each for each in leaves(self) if isinstance(each, Variable)))

    @property
    def misplaced_words(self) -> list[str]:
        """Its words that stand where only a number can, so that it can never be worked out."""
        sides = (each for each in operands_of(self) if not self.is_equality or operands_of(each))
        values = (each for side in sides for each in constants_in(side))
        return [each for each in values if isinstance(each, str) and read_literal(each) is None]

    def __str__(self) -> str:
        return spell_expression(self)


Leaf = Variable | Constant
Expression = Variable | Constant | Arithmetic | Comparison


def operands_of(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Variable() | Constant():
            return ()
        case Arithmetic() | Comparison():
            return expression.left, expression.right
        case _:
            assert_never(expression)


def leaves(expression: Expression) -> Iterator[Leaf]:
    if isinstance(expression, (Variable, Constant)):
        yield expression
    for operand in operands_of(expression):
        yield from leaves(operand)


def constants_in(expression: Expression) -> list[Any]:
    return [each.value for each in leaves(expression) if isinstance(each, Constant)]


def substituted(expression: Expression, replace: Callable[[Leaf], Expression]) -> Any:
    """The same kind of expression, with each variable and constant replaced."""
    match expression:
        case Variable() | Constant():
            return replace(expression)
        case Arithmetic() | Comparison():
            left, right = (substituted(each, replace) for each in operands_of(expression))
            return evolve(expression, left=left, right=right)
        case _:
            assert_never(expression)


def spell_expression(
    expression: Expression, constant: Callable[[Any], str] = spell_token, level: int | None = None
) -> str:
    """Arithmetic stands in parentheses: all of it, or else what binds less than `level`."""
    match expression:
        case Variable():
            return str(expression)
        case Constant():
            return constant(expression.value)
        case Arithmetic() | Comparison():
            own = _PRECEDENCE.get(expression.operator, 0)
            left = spell_expression(expression.left, constant, None if level is None else own)
            right = spell_expression(expression.right, constant, None if level is None else own + 1)
            text = f"{left} {expression.operator} {right}"
            return f"({text})" if own and (level is None or own < level) else text
        case _:
            assert_never(expression)
