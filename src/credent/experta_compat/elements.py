"""Experta's conditional elements and field constraints, with operators that work.

In Experta, `&` between two conjunctions and `|` between two disjunctions raise NameError.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from credent.experta_compat.stock import experta

_operator = experta.operator


def _joined(kind: Any, *sides: Any) -> Any:
    stock = kind.__bases__[-1]
    return kind(*(part for side in sides for part in (side if isinstance(side, stock) else [side])))


class Operable:
    """`&`, `|` and `~` between conditions."""

    def __and__(self, other: Any) -> Any:
        return _joined(AND, self, other)

    def __or__(self, other: Any) -> Any:
        return _joined(OR, self, other)

    def __invert__(self) -> Any:
        return NOT(self)


class AND(Operable, experta.AND): ...


class OR(Operable, experta.OR): ...


class NOT(Operable, experta.NOT): ...


class TEST(Operable, experta.TEST): ...


class EXISTS(Operable, experta.EXISTS): ...


class FORALL(Operable, experta.FORALL): ...


class UNKNOWN(Operable, experta.conditionalelement.ConditionalElement):
    """Holds while a belief has no evidence. NOT needs evidence against it."""


class Aggregation(Operable, experta.conditionalelement.ConditionalElement):
    """Binds the name `into` to a figure for all the facts or beliefs that fit a pattern.

    The variables that the rule's other patterns bind make the group, and the others range.
    """

    function: str

    def __new__(cls, pattern: Any, *, of: str | None = None, into: str) -> Aggregation:
        return tuple.__new__(cls, (pattern, of, into))

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        pattern, of, into = self
        return (pattern,), {"of": of, "into": into}


class COUNT(Aggregation):
    """How many fit. It is 0 if none does."""

    function = "count"


class SUM(Aggregation):
    """The sum of the variable `of`. It is 0 if none fits."""

    function = "sum"


class MEAN(Aggregation):
    """The mean of the variable `of`. It does not hold if none fits."""

    function = "mean"


class MIN(Aggregation):
    """The least value of the variable `of`. It does not hold if none fits."""

    function = "min"


class MAX(Aggregation):
    """The greatest value of the variable `of`. It does not hold if none fits."""

    function = "max"


class _Constraint:
    """`&`, `|` and `~` between the constraints on one field."""

    def __and__(self, other: Any) -> Any:
        return _joined(ANDFC, self, other)

    def __or__(self, other: Any) -> Any:
        return _joined(ORFC, self, other)

    def __invert__(self) -> Any:
        return NOTFC(self)


class ANDFC(_Constraint, experta.fieldconstraint.ANDFC): ...


class ORFC(_Constraint, experta.fieldconstraint.ORFC): ...


class NOTFC(_Constraint, experta.fieldconstraint.NOTFC): ...


class L(_Constraint, experta.L): ...


class W(_Constraint, experta.W): ...


class P(_Constraint, experta.P): ...


def _ours(operator: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(operator)
    def constraint(*args: Any, **kwargs: Any) -> Any:
        return P(operator(*args, **kwargs).match)

    return constraint


def _comparing(operator: Callable[..., Any]) -> Callable[..., Any]:
    """A fact holds a list frozen, as a tuple, which no list equals."""

    @wraps(operator)
    def constraint(*operands: Any, **named: Any) -> Any:
        test = operator(*operands, **named).match
        if not any(isinstance(each, (list, dict)) for each in operands):
            return P(test)
        # Frozen at each test, since the program may still change its list.
        return P(lambda value: operator(*map(experta.utils.freeze, operands), **named).match(value))

    return constraint


class _Match:
    def __getattr__(self, name: str) -> Any:
        return W(name)


class _MethodCall:
    def __getattr__(self, name: str) -> Callable[..., Any]:
        return _ours(getattr(_operator.CALL, name))


AS, Field, MATCH, CALL, TRUTH = experta.AS, experta.Field, _Match(), _MethodCall(), P(bool)
LT, LE, GE, GT = map(_comparing, (_operator.LT, _operator.LE, _operator.GE, _operator.GT))
EQ, NE = map(_comparing, (_operator.EQ, _operator.NE))
BETWEEN, CONTAINS = map(_comparing, (_operator.BETWEEN, _operator.CONTAINS))
IS, IS_NOT = map(_ours, (_operator.IS, _operator.IS_NOT))
REGEX, LIKE, ILIKE = map(_ours, (_operator.REGEX, _operator.LIKE, _operator.ILIKE))
