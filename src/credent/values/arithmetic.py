"""A spreadsheet's arithmetic: floats, of which only 15 digits count.

What cannot be worked out raises one of Python's own errors, and the caller names the rule.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from math import floor, fsum, log10, ulp
from typing import Any

#: No number may be as large as this.
LARGEST = 1e308

TOO_LARGE = f"the result is past the limit of {LARGEST:g}"

_MOST_PLACES = 308
_HALVES_AWAY = Context(prec=2 * _MOST_PLACES + 2, rounding=ROUND_HALF_UP)


def cut(number: Any) -> Any:
    """A float without the digits that are only binary rounding. Anything else stays."""
    if type(number) is not float:
        return number
    # Most are a hair from a short decimal, which is found several times as fast as by printing.
    short = (number * 1e6 + 0.5) // 1.0 / 1e6
    if -1e9 < number < 1e9 and abs(short - number) <= 3e-16 * abs(number):
        return short
    return float(f"{number:.15g}")


def excess(left: float, right: float) -> float:
    """Positive, 0 or negative, as two numbers compare when cut. Only near ones need cutting."""
    gap = left - right
    return gap if not gap or abs(gap) > 1e-13 * abs(left) else cut(left) - cut(right)


def within_limit(number: Any) -> Any:
    if (type(number) is float or type(number) is int) and not abs(number) < LARGEST:
        raise OverflowError
    return number


def plus(left: float, right: float) -> float:
    total = left + right
    if type(total) is float and abs(total + total) < abs(left):
        return _after_cancelling(total, abs(left))
    return total


def minus(left: float, right: float) -> float:
    return left - right if type(left) is type(right) is int else plus(left, -right)


def total_of(numbers: Sequence[float]) -> float:
    total = sum(numbers)
    if type(total) is not float:
        return total
    total, size = fsum(numbers), sum(map(abs, numbers))
    return _after_cancelling(total, size) if abs(total + total) < size else total


def _after_cancelling(total: float, size: float) -> float:
    """100.1 - 100 is 0.0999999999999943, whose error `cut` would keep: it lies in 14 digits.

    So take the decimal with as many places as the larger number has, if it is as near as that
    number's own rounding.
    """
    decimal = round(total, 14 - floor(log10(size)))
    return decimal if abs(decimal - total) <= 2 * ulp(size) else total


def power(base: float, exponent: float) -> float:
    if base < 0:
        exponent = whole(exponent, "the power of a negative number")
    # The float overflows at once, where the exact power of two integers could take for ever.
    rough: float = float(base) ** exponent
    return base**exponent if type(base) is type(exponent) is int and exponent >= 0 else rough


def rounded(number: float, places: float = 0) -> float:
    """Halves go away from zero."""
    is_usual = type(number) is float and type(places) is int and 0 < places <= 9
    scaled = number * (unit := 10**places) + 0.5 if is_usual else 0.0
    # Away from a half, the sixteenth digit cannot matter.
    if -1e11 < scaled < 1e11 and 0.001 < scaled % 1.0 < 0.999:
        return floor(scaled) / unit
    places = max(-_MOST_PLACES, min(whole(places, "a number of places"), _MOST_PLACES))
    if type(number) is int and places >= 0:
        return number
    exact = _HALVES_AWAY.quantize(Decimal(repr(cut(within_limit(number)))), Decimal(f"1e{-places}"))
    return float(exact) if places > 0 else int(exact)


def remainder(number: float, divisor: float) -> float:
    """It has the divisor's sign."""
    if type(number) is type(divisor) is int:
        return number % divisor
    return minus(number, divisor * floor(cut(number / divisor)))


def ramp(number: float, start: float, end: float) -> float:
    if type(number) is type(start) is type(end) is int:
        share = (number - start) / (end - start)
    else:
        share = minus(number, start) / minus(end, start)
    return 0.0 if share <= 0.0 else 1.0 if share > 1.0 - 1e-15 else share


def whole(number: float, what: str) -> int:
    if cut(number) % 1:
        raise ValueError(f"{what} must be whole, and {cut(number)} is not")
    return int(cut(number))
