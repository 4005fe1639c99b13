"""The arithmetic of Credent 0.1.0, for the comparisons in the trails that it wrote."""

from __future__ import annotations

from functools import partial
from typing import Any

from credent.compiler.formulas.code import Code, ExpressionWriter
from credent.compiler.formulas.types import SIGNS, Type
from credent.model.expressions import Expression
from credent.model.statements import spell_token
from credent.values.arithmetic import cut
from credent.values.kinds import ANY
from credent.values.numbers import as_number


class StepwiseWriter(ExpressionWriter):
    """Each step is cut to 15 digits, and no text is a date."""

    def _operation(self, name: str, operands: list[Code], written: Expression) -> Code:
        step = self._handed(partial(_step, name), "function")
        return Code(f"{step}({', '.join(each.text for each in operands)})", Type(ANY))


def _step(sign: str, left: Any, right: Any) -> Any:
    if sign in ("==", "!="):
        is_equal = bool(left == right) or as_number(left) == as_number(right) is not None
        return is_equal == (sign == "==")
    return cut(SIGNS[sign](_operand(left), _operand(right)))


def _operand(value: Any) -> Any:
    number = as_number(value)
    if number is None and isinstance(value, str):
        raise TypeError(f"{spell_token(value)} is not a number")
    return value if number is None else number
