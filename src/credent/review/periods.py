"""The period that a reviewer asks about. A time without a zone is UTC, as the trail is."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timezone

from credent.errors import CredentError
from credent.trail.chain import Record, timestamp

Moment = str | date

#: Such a time, like a date, lasts until the next one.
_TO_MINUTE_OR_SECOND = re.compile(r".{11}\d\d:\d\d(:\d\d)?(?![:.,\d])")


class Period:
    def __init__(self, since: Moment | None, until: Moment | None) -> None:
        self._earliest = "" if since is None else _read_moment(since, time.min)
        self._latest = None if until is None else _read_moment(until, time.max)

    def holds(self, record: Record) -> bool:
        moment: str = record["timestamp"]
        return moment >= self._earliest and (self._latest is None or moment <= self._latest)


def _read_moment(given: Moment, time_of_day: time) -> str:
    try:
        moment = _parse_moment(given.strip()) if isinstance(given, str) else given
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time_of_day)
        elif isinstance(given, str) and (typed := _TO_MINUTE_OR_SECOND.match(given.strip())):
            second = moment.second if typed[1] else time_of_day.second
            moment = moment.replace(second=second, microsecond=time_of_day.microsecond)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc))
    except (ValueError, OverflowError):
        hint = "write it as 2025-03-31, 2025-03-31T14:05 (UTC) or 2025-03-31T14:05+07:00"
        raise CredentError(f'"{given}" is not a time', hint=hint) from None


def _parse_moment(text: str) -> date:
    if len(text) <= len("2025-03-31"):
        return date.fromisoformat(text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
