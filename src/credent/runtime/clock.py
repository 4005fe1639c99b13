"""The time that the host has given a session, and the deadlines in order."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timedelta
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf
from typing import Any

from credent.errors import CredentError
from credent.runtime.beliefs.told import OWN, ToldKey
from credent.values.dates import as_time
from credent.values.numbers import as_number

_NUMBER, _LOCAL, _ZONED = "a number", "a datetime without a zone", "a datetime with a zone"

#: The queue may hold this many entries of words that have gone, beyond one for each that stands.
_SLACK = 64


class Clock:
    """An entry of the queue counts only while `lifetimes` has the same deadline for its word."""

    def __init__(self) -> None:
        self.now: Any = None
        #: What kind of time it has met. Two kinds cannot be compared.
        self._kind: str | None = None
        self._queue: list[tuple[Any, int, ToldKey]] = []
        self._serials = count()

    def read(self, given: Any, name: str) -> Any:
        """A time that the host passed as `name`, checked."""
        if self._kind is _NUMBER and type(given) in (int, float) and -inf < given < inf:
            return given
        moment = as_time(given) if isinstance(given, (str, datetime)) else as_number(given)
        is_usable = isinstance(moment, datetime) or (moment is not None and -inf < moment < inf)
        if not is_usable or isinstance(given, bool):
            hint = "add it to the time: now + duration" if isinstance(given, timedelta) else None
            raise CredentError(f"{name} takes a number or a datetime; got {given!r}", hint=hint)
        if self._kind not in (None, kind := _kind_of(moment)):
            raise CredentError(
                f"{name} got {kind}, {given}, and this engine's time is {self._kind}"
            )
        return moment

    def read_next(self, given: Any) -> Any:
        now = self.read(given, "advance")
        if self.now is not None and now < self.now:
            hint = "for an event that comes late, only tell it"
            raise CredentError(f"time cannot go back from {self.now} to {now}", hint=hint)
        return now

    def set(self, now: Any) -> None:
        self.now, self._kind = now, self._kind or _kind_of(now)

    def has_passed(self, deadline: Any) -> bool:
        return self.now is not None and deadline <= self.now

    def schedule(self, word: ToldKey, deadline: Any, lifetimes: Mapping[ToldKey, Any]) -> None:
        self._kind = self._kind or _kind_of(deadline)
        heappush(self._queue, (deadline, next(self._serials), word))
        if len(self._queue) > 2 * len(lifetimes) + _SLACK:
            self.reschedule(lifetimes)

    def reschedule(self, lifetimes: Mapping[ToldKey, Any]) -> None:
        deadlines = ((word, each) for word, each in lifetimes.items() if each is not OWN)
        self._queue = [(each, next(self._serials), word) for word, each in deadlines]
        heapify(self._queue)
        if self._queue:
            self._kind = _kind_of(self._queue[0][0])

    def take_due(self, lifetimes: Mapping[ToldKey, Any], now: Any) -> dict[ToldKey, None]:
        """The earliest first. If they are not withdrawn after all, call `reschedule`."""
        due: dict[ToldKey, None] = {}
        queue = self._queue
        while queue and queue[0][0] <= now:
            deadline, _, word = heappop(queue)
            if lifetimes.get(word) == deadline:
                due[word] = None
        return due


def _kind_of(moment: Any) -> str:
    if not isinstance(moment, datetime):
        return _NUMBER
    return _LOCAL if moment.tzinfo is None else _ZONED
