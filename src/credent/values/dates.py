"""Dates and times as ISO 8601 spells them, and as programs pass them."""

from __future__ import annotations

from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from credent.values.regexes import regex

ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
ISO_TIME = (
    rf"({ISO_DATE}[T ][0-9]{{2}}:[0-9]{{2}}(?::[0-9]{{2}})?)(?:(?<=:..:..)\.([0-9]+))?"
    r"(Z|[-+][0-9]{2}(?::?[0-9]{2})?)?"
)

ISO_DATE_LENGTH = 10

DAY = timedelta(days=1)

_DATE, _TIME = regex(ISO_DATE), regex(ISO_TIME)


def as_date(value: Any) -> date | None:
    """None unless the value is a date or spells one. A time is not a date."""
    if isinstance(value, str):
        return read_date(value) if len(value) == ISO_DATE_LENGTH else None
    if isinstance(value, date) and not isinstance(value, datetime):
        return date(value.year, value.month, value.day)
    return None


@lru_cache(maxsize=2**15)
def read_date(text: str) -> date | None:
    """Remembered, since the records of a business share few days."""
    try:
        return date.fromisoformat(text) if _DATE.fullmatch(text) else None
    except ValueError:
        return None


def as_time(value: Any) -> datetime | None:
    """None unless the value is a time or spells one.

    A named zone becomes its offset, because Python subtracts two times of one zone by their wall
    clocks, even across a change to summer time.
    """
    if isinstance(value, str):
        return _read_time(value)
    if not isinstance(value, datetime) or value != value:
        return None
    offset = value.utcoffset()
    zone = None if offset is None else timezone(offset)
    return datetime.combine(value.date(), value.time().replace(fold=0), zone)


def _read_time(text: str) -> datetime | None:
    # Before 3.11, `fromisoformat` takes neither `Z` nor every length of fraction.
    if (found := _TIME.fullmatch(text)) is None:
        return None
    start, fraction, zone = found.groups("")
    offset = zone.replace("Z", "+00").replace(":", "").ljust(5, "0")
    try:
        return datetime.fromisoformat(
            start
            + (fraction and f".{fraction[:6].ljust(6, '0')}")
            + (zone and f"{offset[:3]}:{offset[3:]}")
        )
    except ValueError:
        return None
