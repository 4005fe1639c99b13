"""The operators and functions of expressions: the kinds that each takes, and what it does.

None of them ever gets a missing value. Those that must see one (`and`, `or`, `if` and `known`) are
written by the compiler.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from credent.values import arithmetic
from credent.values.arithmetic import cut
from credent.values.dates import DAY, as_date
from credent.values.kinds import ANY, DATE, NUMBER, TAKEN_AS, TEXT, TIME, YES_NO, as_text
from credent.values.regexes import regex

#: The most characters in a text, whether it is given or computed.
LONGEST_TEXT = 1_000_000

_LEADING_ZEROS = regex(r"^0+(?=[0-9])")


class Operation(NamedTuple):
    #: The kind of each operand. A list is `list of` the kind of its items.
    operands: tuple[str, ...]
    result: str
    function: Callable[..., Any]
    #: It gives None for an empty list.
    may_be_missing: bool = False
    #: Its result is never a float.
    is_exact: bool = False


def list_of(kind: str) -> str:
    return f"list of {kind}"


def _limited(function: Callable[..., str]) -> Callable[..., str]:
    def checked(*texts: str) -> str:
        if len(text := function(*texts)) > LONGEST_TEXT:
            raise ValueError(f"the text is longer than the limit of {LONGEST_TEXT:,} characters")
        return text

    return checked


def whole_days(later: date, earlier: date) -> int:
    return (later - earlier).days


def _days_between(later: Any, earlier: Any) -> float:
    if isinstance(later, datetime) and (later.tzinfo is None) != (earlier.tzinfo is None):
        raise ValueError("one time has a zone, and the other has none")
    span: timedelta = later - earlier
    return span / DAY if span.seconds or span.microseconds else span.days


def _days_later(start: date, days: float) -> date:
    if not isinstance(start, datetime):
        days = arithmetic.whole(days, "the days that are added to a date")
    try:
        return start + timedelta(days)
    except OverflowError:
        raise ValueError("the date lies outside the years 1 to 9999") from None


def _years(born: date, on: date) -> int:
    if _days_between(on, born) < 0:
        return -_years(on, born)
    return on.year - born.year - ((on.month, on.day) < (born.month, born.day))


def _in_time(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """Python's `==` would call a time with a zone and one without merely unequal."""
    return lambda left, right: compare(_days_between(left, right), 0)


def _read_as(kind: str) -> Callable[[Any], Any]:
    def read(text: str) -> Any:
        digits = _LEADING_ZEROS.sub("", text.strip()) if kind == NUMBER else text.strip()
        if (value := TAKEN_AS[kind](digits)) is None:
            raise ValueError(f'"{text}" is not a {kind}')
        return value

    return read


def _defined(function: Callable[[float], float], name: str) -> Callable[[float], float]:
    def checked(number: float) -> float:
        try:
            return function(number)
        except ValueError:
            raise ValueError(f"{cut(number)} has no {name}") from None

    return checked


def _mean(numbers: Sequence[float]) -> float | None:
    return arithmetic.total_of(numbers) / len(numbers) if numbers else None


def _extreme(pick: Callable[..., Any]) -> list[Operation]:
    def of_list(items: Sequence[Any]) -> Any:
        return pick(items, default=None)

    def of_times(times: Sequence[Any]) -> Any:
        return pick(times, key=lambda each: _days_between(each, times[0]), default=None)

    return [
        *(Operation((kind, kind), kind, pick) for kind in (NUMBER, DATE)),
        Operation((TIME, TIME), TIME, lambda *times: of_times(times)),
        *(Operation((list_of(kind),), kind, of_list, True) for kind in (NUMBER, DATE)),
        Operation((list_of(TIME),), TIME, of_times, True),
    ]


def _comparing(compare: Callable[[Any, Any], bool], *kinds: str) -> list[Operation]:
    plain = [Operation((kind, kind), YES_NO, compare) for kind in (NUMBER, DATE, TEXT, *kinds)]
    return [*plain, Operation((TIME, TIME), YES_NO, _in_time(compare))]


def _of_numbers(function: Callable[..., Any], *counts: int) -> list[Operation]:
    return [Operation((NUMBER,) * count, NUMBER, function) for count in counts]


def _of_days(function: Callable[..., Any], count: int = 1) -> list[Operation]:
    return [Operation((kind,) * count, NUMBER, function, is_exact=True) for kind in (DATE, TIME)]


#: Where operands are of unknown kind, the first operation that they can be taken for is used.
OPERATIONS: dict[str, list[Operation]] = {
    "+": [
        *_of_numbers(arithmetic.plus, 2),
        *(Operation((kind, NUMBER), kind, _days_later) for kind in (DATE, TIME)),
        *(
            Operation((NUMBER, k), k, lambda days, day: _days_later(day, days))
            for k in (DATE, TIME)
        ),
        Operation((TEXT, TEXT), TEXT, _limited(operator.add)),
    ],
    "-": [
        *_of_numbers(arithmetic.minus, 2),
        Operation((DATE, DATE), NUMBER, whole_days, is_exact=True),
        Operation((TIME, TIME), NUMBER, _days_between),
        *(
            Operation((k, NUMBER), k, lambda day, days: _days_later(day, -days))
            for k in (DATE, TIME)
        ),
    ],
    "*": _of_numbers(operator.mul, 2),
    "/": _of_numbers(operator.truediv, 2),
    "^": _of_numbers(arithmetic.power, 2),
    "<": _comparing(operator.lt),
    "<=": _comparing(operator.le),
    ">": _comparing(operator.gt),
    ">=": _comparing(operator.ge),
    "==": _comparing(operator.eq, YES_NO),
    "!=": _comparing(operator.ne, YES_NO),
    "not": [Operation((YES_NO,), YES_NO, operator.not_)],
    "abs": _of_numbers(abs, 1),
    "min": _extreme(min),
    "max": _extreme(max),
    "round": _of_numbers(arithmetic.rounded, 1, 2),
    "floor": _of_numbers(lambda number: math.floor(cut(number)), 1),
    "ceil": _of_numbers(lambda number: math.ceil(cut(number)), 1),
    "mod": _of_numbers(arithmetic.remainder, 2),
    "sqrt": _of_numbers(_defined(math.sqrt, "square root"), 1),
    "ln": _of_numbers(_defined(math.log, "logarithm"), 1),
    "exp": _of_numbers(math.exp, 1),
    "ramp": _of_numbers(arithmetic.ramp, 3),
    "number": [*_of_numbers(operator.pos, 1), Operation((TEXT,), NUMBER, _read_as(NUMBER))],
    "text": [Operation((kind,), TEXT, as_text) for kind in (TEXT, NUMBER, DATE, TIME, YES_NO)],
    "lower": [Operation((TEXT,), TEXT, _limited(str.lower))],
    "upper": [Operation((TEXT,), TEXT, _limited(str.upper))],
    "trim": [Operation((TEXT,), TEXT, str.strip)],
    "length": [Operation((TEXT,), NUMBER, len, is_exact=True)],
    "contains": [Operation((TEXT, TEXT), YES_NO, operator.contains)],
    "startswith": [Operation((TEXT, TEXT), YES_NO, str.startswith)],
    "endswith": [Operation((TEXT, TEXT), YES_NO, str.endswith)],
    "date": [
        Operation((DATE,), DATE, as_date),
        Operation((TIME,), DATE, datetime.date),
        Operation((TEXT,), DATE, _read_as(DATE)),
    ],
    "years": _of_days(_years, 2),
    "year": _of_days(operator.attrgetter("year")),
    "month": _of_days(operator.attrgetter("month")),
    "day": _of_days(operator.attrgetter("day")),
    "weekday": _of_days(date.isoweekday),
    "hour": [Operation((TIME,), NUMBER, operator.attrgetter("hour"))],
    "hours": _of_numbers(lambda hours: hours / 24, 1),
    "minutes": _of_numbers(lambda minutes: minutes / 1440, 1),
    "count": [Operation((list_of(ANY),), NUMBER, len, is_exact=True)],
    "sum": [Operation((list_of(NUMBER),), NUMBER, arithmetic.total_of)],
    "mean": [Operation((list_of(NUMBER),), NUMBER, _mean, True)],
    "any": [Operation((list_of(YES_NO),), YES_NO, any)],
    "all": [Operation((list_of(YES_NO),), YES_NO, all)],
}

#: The functions that range over a list, or over statements.
AGGREGATES = ("count", "sum", "mean", "min", "max", "any", "all")

FUNCTIONS = frozenset({"if", "known", *filter(str.isalpha, OPERATIONS)} - {"not"})
