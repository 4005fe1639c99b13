"""What generated code calls for a computed condition, a computed variable and a total."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.formulas.compiled import Formulas
from credent.compiler.formulas.failures import Unusable, Unworkable, usable
from credent.errors import CredentError
from credent.model.expressions import spell_formula
from credent.model.rules import ModelRule
from credent.model.statements import Variable
from credent.values.kinds import LIST, as_text, shown

Fail = Callable[[Exception], None]


class Total(NamedTuple):
    """The table that keeps a figure for each group. A hidden rule concludes the members."""

    table: int
    #: One of the aggregates, or `best` for the strongest match of an EXISTS.
    function: str
    #: What its results are passed through.
    finish: Callable[[Any], Any] | None = None
    #: The inputs and LETs without which every result is missing.
    needs: tuple[str, ...] = ()
    #: Its result is the least or greatest value as it was told, so that it joins with that.
    gives_tokens: bool = False


def as_bound(value: Any) -> Any:
    """A computed value as the token that a sentence would spell."""
    return as_text(value) if isinstance(value, (bool, date)) else shown(value)


def bound_value(bind: ir.Bind, value: Any) -> Any:
    """A copy stays as it is, and so does a hidden variable, which no sentence will hold."""
    is_kept = bind.variable.anonymous or isinstance(bind.expression, Variable)
    return value if is_kept else as_bound(value)


def check_computed(node: ir.Graded | ir.Bind, formulas: Formulas) -> None:
    """Compile its expression, which checks the types."""
    is_bind = isinstance(node, ir.Bind)
    formula = (formulas.value if is_bind else formulas.strength)(node.expression)
    if is_bind and formula.type.kind == LIST:
        text = spell_formula(node.expression)
        raise CredentError(f"a variable holds one value, and {text} is a list")
    if formula.type.is_private and (is_bind or formula.variables):
        text = spell_formula(node.expression)
        cause = f"{text} mixes a private input with statements, which the trail shows"
        raise CredentError(cause, hint="test the private input in a condition without variables")


def grader(node: ir.Graded, rule: ModelRule, formulas: Formulas) -> Callable[..., float]:
    """`grade(fail, named, *values)`. A condition that fails is false."""
    function, sign = formulas.strength(node.expression).function, -1.0 if node.negated else 1.0

    def grade(fail: Fail, *values: Any) -> float:
        try:
            return sign * function(*values)  # type: ignore[no-any-return]
        except Unworkable as failure:
            fail(failure.in_rule(rule))
            return -1.0

    return grade


class ComputedValue:
    """The value of a variable that an expression binds. `values` are those that it needs."""

    def __init__(self, bind: ir.Bind, formulas: Formulas, rule: ModelRule) -> None:
        self._bind, self._rule = bind, rule
        self._function = formulas.value(bind.expression).function

    def now(self, tables: Any, *values: Any) -> Any:
        return bound_value(self._bind, self._function(tables.named, *values))

    def candidates(self, tables: Any, *values: Any) -> Iterable[Any]:
        """A failure gives None, and is reported only if the rest of the premise holds."""
        try:
            return (self.now(tables, *values),)
        except Unworkable:
            return (None,)

    def holds(self, fail: Fail, tables: Any, value: Any, *values: Any) -> bool:
        try:
            return self.now(tables, *values) == value and value is not None
        except Unworkable as failure:
            if value is None:
                fail(failure.in_rule(self._rule))
            return False


class TotalledValue:
    """The value of a variable that an aggregate binds, for a group."""

    def __init__(self, bind: ir.Bind, total: Total, rule: ModelRule) -> None:
        self._bind, self._table, self._needs, self._rule = bind, total.table, total.needs, rule

    def now(self, tables: Any, *group: Any) -> Any:
        """A hidden variable may hold a failure, since the expression around it may not need it."""
        result = (
            None
            if self._lacks(tables)
            else self._described(tables[self._table].result(group), group)
        )
        return result if self._bind.variable.anonymous else usable(result)

    def candidates(self, tables: Any, *group: Any) -> Iterable[Any]:
        """With the one from before this settling, on which firings may still rest."""
        lacks = self._needs and self._lacks(tables)
        results = (None,) if lacks else tables[self._table].results(group)
        if type(results[0]) is not Unusable and type(results[-1]) is not Unusable:
            return results
        if self._bind.variable.anonymous:
            return [self._described(each, group) for each in results]
        return [None if type(each) is Unusable else each for each in results]

    def holds(self, fail: Fail, tables: Any, value: Any, *group: Any) -> bool:
        if not self._needs and type(result := tables[self._table].result(group)) is int:
            return result == value  # type: ignore[no-any-return]
        try:
            is_usable = value is not None or self._bind.variable.anonymous
            return self.now(tables, *group) == value and is_usable
        except Unworkable as failure:
            if value is None:
                fail(failure.in_rule(self._rule))
            return False

    def _described(self, result: Any, group: tuple[Any, ...]) -> Any:
        """A failure gets the aggregate and the group that it is about."""
        if type(result) is not Unusable:
            return result
        given = ", ".join(f"{v} = {as_text(x)}" for v, x in zip(self._bind.needs, group))
        text = spell_formula(self._bind.expression) + (f", with {given}" if given else "")
        return Unusable(f"{text}: {result.cause}", result.error)

    def _lacks(self, tables: Any) -> bool:
        return bool(self._needs) and any(tables.named[name] is None for name in self._needs)


def best_match(fail: Fail, strength: Any) -> float:
    """For an EXISTS, from its table of totals."""
    if type(strength) is not Unusable:
        return strength  # type: ignore[no-any-return]
    assert strength.error is not None
    fail(strength.error)
    return -1.0
