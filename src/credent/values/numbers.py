"""Numbers as rules and facts spell them, and as programs pass them."""

from __future__ import annotations

from math import isfinite
from numbers import Number
from typing import Any

from credent.values.regexes import regex

#: Without its sign. `007` is a code and no number.
UNSIGNED = r"(?:(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"

_LITERAL = regex(rf"[-+]?{UNSIGNED}")


def read_literal(text: str) -> int | float | None:
    """The number that some text spells, with a decimal point and no marks between thousands."""
    if not _LITERAL.fullmatch(text):
        return None
    if text.lstrip("+-").isdigit():
        return int(text)
    return simplest(float(text)) if isfinite(float(text)) else None


def plain_number(value: Any) -> Any:
    """The int or float with the same digits as a float, a Decimal or a NumPy number.

    Any other value stays as it is, and so does a Decimal with more digits than a float holds.
    """
    if isinstance(value, float):
        return simplest(float(value))
    module = type(value).__module__
    if module == "numpy" and isinstance(value, Number) and value.dtype.kind in "iuf":  # type: ignore[attr-defined]
        # By its text, since the float32 that prints as 0.2 is 0.20000000298 as a float.
        text = str(value)
        return int(text) if text.lstrip("-").isdigit() else simplest(float(text))
    if module == "decimal" and value.is_finite() and value.adjusted() < 100:
        if value == value.to_integral_value():
            return int(value)
        return float(value) if type(value)(repr(float(value))) == value else value
    return value


def as_number(value: Any) -> int | float | None:
    """What a comparison takes a value for. None if it neither is nor spells a real number."""
    if isinstance(value, str):
        return read_literal(value)
    if not isinstance(value, Number) or isinstance(value, complex):
        return None
    number = plain_number(value)
    return number if isinstance(number, (int, float)) else float(number)


def simplest(number: float) -> int | float:
    """`38.0` is `38`."""
    return int(number) if number.is_integer() and abs(number) < 1e16 else number
