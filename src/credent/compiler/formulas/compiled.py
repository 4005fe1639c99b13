"""Expressions as functions. Each is compiled once, whichever rules and tools use it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from credent.compiler.formulas.code import ExpressionWriter
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.formulas.types import Type
from credent.compiler.inputs import InputSchema
from credent.compiler.source import Function, Source
from credent.errors import CredentError, shortened
from credent.model.expressions import (
    Expression,
    Name,
    names_in,
    spell_constant,
    spell_formula,
    variables_in,
)
from credent.values.arithmetic import TOO_LARGE
from credent.values.kinds import shown

#: The value of each input and LET. A missing one is None.
Named = Mapping[str, Any]

#: Python's parser takes 200 levels of brackets.
_DEEPEST = 150


class Formula:
    """`function(named, *values)` takes those of its `variables`, and may raise `Unworkable`."""

    def __init__(self, expression: Expression, formulas: Formulas, is_condition: bool) -> None:
        self.expression, self._formulas = expression, formulas
        self.variables = variables_in(expression)
        #: The LETs and the inputs of the record itself that it reads.
        self.names = tuple(dict.fromkeys(map(formulas.inputs.root_of, names_in(expression, False))))
        parameters = [f"v{at}" for at, _ in enumerate(self.variables)]
        source = self._source = Source("formula", ", ".join(["named", *parameters]))
        for variable in self.variables:
            source.name("v", variable)
        writer = ExpressionWriter(source, formulas.inputs, formulas.types)
        code = writer.condition(expression) if is_condition else writer.value(expression)
        self.type, text = code.type, code.strength if is_condition else code.whole
        if (
            len(text) > _DEEPEST
            and max(accumulate((c in "([") - (c in ")]") for c in text)) > _DEEPEST
        ):
            hint = "give its inner parts a LET of their own"
            raise CredentError("the expression is nested too deeply", hint=hint)
        source.given(failure=self._failure)
        source.line(f"try:\n    return {text}\nexcept Exception as error:")
        source.line(f"    problem = failure({', '.join(['error', 'named', *parameters])})")
        # Raised apart from its cause, whose message may hold a private value.
        source.line("raise problem")

    @cached_property
    def function(self) -> Function:
        return self._source.function()

    def _failure(self, error: Exception, named: Named, *values: Any) -> Unworkable:
        if isinstance(error, Unworkable):
            return error
        if isinstance(error, (ZeroDivisionError, OverflowError)):
            cause = "division by zero" if isinstance(error, ZeroDivisionError) else TOO_LARGE
        else:
            cause = (
                "the cause is not shown, as it is private" if self.type.is_private else str(error)
            )
        given = [self._formulas.describe(name, named[name]) for name in self.names]
        given += [f"{v} = {_brief(x)}" for v, x in zip(self.variables, values) if not v.anonymous]
        having = f", with {', '.join(given)}" if given else ""
        return Unworkable(f"{spell_formula(self.expression)}{having}: {cause}")


class Formulas:
    def __init__(self, inputs: InputSchema) -> None:
        self.inputs = inputs
        #: That of each LET. One is filled in before any expression that reads it is compiled.
        self.types: dict[str, Type] = {}
        self._known: dict[tuple[Expression, bool], Formula] = {}

    def value(self, expression: Expression) -> Formula:
        """Its function gives None for a missing value."""
        return self._formula(expression, False)

    def strength(self, condition: Expression) -> Formula:
        """Its function gives +1 for true, -1 for false and 0 for missing, or a ramp."""
        return self._formula(condition, True)

    def type_of(self, name: str) -> Type:
        return self.types.get(name) or self.value(Name(name)).type

    def is_private(self, name: str) -> bool:
        """Whether the whole of an input or a LET, or any part of it, must stay out of the trail."""
        kind = self.type_of(name)
        held = self.inputs.layout_of(kind.item.input) if kind.item and kind.item.input else ()
        return kind.is_private or any(each.private for each in held)

    def describe(self, name: str, value: Any) -> str:
        """For a message: `age = 17`, but no private value, and only the size of a list."""
        if value is None:
            return f"{name} missing"
        if isinstance(value, list):
            return f"{name} of {len(value):,} item{'s' * (len(value) != 1)}"
        return f"{name} private" if self.is_private(name) else f"{name} = {_brief(value)}"

    def _formula(self, expression: Expression, is_condition: bool) -> Formula:
        key = expression, is_condition
        return self._known.get(key) or self._known.setdefault(
            key, Formula(expression, self, key[1])
        )


def _brief(value: Any) -> str:
    text = spell_constant(shown(value))
    return shortened(text)
