"""The kinds of value that expressions work on, and how a token of unknown kind is taken as one."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from credent.values.arithmetic import cut
from credent.values.dates import DAY, as_date, as_time
from credent.values.numbers import as_number, simplest

NUMBER, TEXT, YES_NO, DATE, TIME, LIST = "number", "text", "yes/no", "date", "time", "list"

#: The kind of a variable, and of an undeclared item. It is checked when it is used.
ANY = "any"

#: The words for the two truth values.
TRUTHS = {"yes": True, "true": True, "no": False, "false": False}

_OF_TYPE = {int: NUMBER, float: NUMBER, str: TEXT, bool: YES_NO, date: DATE, datetime: TIME}


def kind_of_value(value: Any) -> str:
    return TEXT if isinstance(value, str) else _OF_TYPE.get(type(value), ANY)


def shown(value: Any) -> Any:
    """A computed value as users get it."""
    if type(value) is float:
        return simplest(cut(value))
    if type(value) is list:
        return [*map(shown, value)]
    return {name: shown(each) for name, each in value.items()} if type(value) is dict else value


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value.isoformat() if isinstance(value, date) else str(shown(value))


def _as_number(value: Any) -> int | float | None:
    return value / DAY if isinstance(value, timedelta) else as_number(value)


def _as_truth(value: Any) -> bool | None:
    if isinstance(value, str):
        return TRUTHS.get(value.lower())
    return value if isinstance(value, bool) else None


#: For each kind: the value that a token is or spells, or else None.
TAKEN_AS: dict[str, Callable[[Any], Any]] = {
    NUMBER: _as_number,
    DATE: as_date,
    TIME: as_time,
    YES_NO: _as_truth,
    TEXT: lambda value: value if isinstance(value, str) else None,
}


def alike(left: Any, right: Any) -> bool:
    """Equality between tokens: a number equals its digits, and a date its ISO text."""
    if left == right:
        return True
    if isinstance(left, str) and isinstance(right, str) and as_number(left) is None:
        return False
    for kind in (NUMBER, DATE, TIME, YES_NO):
        one, other = TAKEN_AS[kind](left), TAKEN_AS[kind](right)
        if one is not None and other is not None:
            return bool(one == other)
    return False


def is_plain_word(value: Any) -> bool:
    """Whether it is text that spells no other value, and so is alike only to what equals it."""
    others = (take for kind, take in TAKEN_AS.items() if kind != TEXT)
    return isinstance(value, str) and all(take(value) is None for take in others)


def as_json_value(value: object) -> str:
    """For a value that JSON has no type for."""
    return value.isoformat() if isinstance(value, date) else str(value)
