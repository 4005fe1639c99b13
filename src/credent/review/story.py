"""`show`: the records that pass a reviewer's filters."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time, timezone
from typing import Any
from unicodedata import normalize

from credent.errors import CredentError
from credent.files import FilePath
from credent.review.entries import Entry, spell_value
from credent.review.reader import Finding, Progress, TrailReader
from credent.review.wordings import Wordings
from credent.trail.chain import BAD_RECORD, Record, TrailKey, timestamp

Moment = str | date
_Filter = Callable[[Record], object]


class Story:
    """Entries, read lazily. After the last one, `fault` is the first break in the chain."""

    def __init__(self, reader: Callable[[], TrailReader], tests: list[_Filter]) -> None:
        self._reader, self._tests = reader, tests
        self.fault: Finding | None = None

    def __iter__(self) -> Iterator[Entry]:
        reader = self._reader()
        wordings = Wordings()
        for line, _, record in reader:
            wordings.follow(record)
            if not self._tests or self._is_wanted(record):
                yield wordings.entry(line, record)
        reader.require_records()
        self.fault = reader.fault

    def _is_wanted(self, record: Record) -> bool:
        try:
            return all(test(record) for test in self._tests)
        except BAD_RECORD:
            return False


def show(
    path: FilePath,
    *,
    session: str | None = None,
    rule: str | None = None,
    statement: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    key: TrailKey | None = None,
    progress: Progress | None = None,
) -> Story:
    """The records that pass every filter given. A time without a zone is UTC, as the trail is."""
    tests: list[_Filter] = []
    if session is not None:
        tests.append(lambda record: record["session"].startswith(session))
    if rule is not None:
        tests.append(lambda record: rule in _rules_in(record))
    if since is not None:
        earliest = _read_moment(since, time.min)
        tests.append(lambda record: record["timestamp"] >= earliest)
    if until is not None:
        latest = _read_moment(until, time.max)
        tests.append(lambda record: record["timestamp"] <= latest)
    if statement is not None:
        mentions = _words_pattern(statement).search
        tests.append(lambda record: any(map(mentions, _statements_in(record))))
    return Story(lambda: TrailReader(path, key, progress), tests)


def _rules_in(record: Record) -> tuple[Any, ...]:
    sides = (*record.get("supporting", ()), *record.get("opposing", ()))
    return record.get("rule"), record.get("action"), *sides, *record.get("decided_by", {}).values()


def _statements_in(part: Mapping[str, Any]) -> Iterator[str]:
    for name, value in part.items():
        if name in ("statement", "conclusion", "condition", "$fact"):
            yield value
        elif name in ("inputs", "outputs"):
            yield from (f"{each} = {spell_value(given)}" for each, given in value.items())
        elif isinstance(value, (list, dict)) and name not in (
            "rules",
            "context",
            "fields",
            "decided_by",
        ):
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, dict):
                    yield from _statements_in(each)


def _words_pattern(wanted: str) -> re.Pattern[str]:
    """Whole words in any letter case, where a `?variable` stands for one token."""
    words = normalize("NFC", wanted).split()
    parts = [r'(?:"[^"]*"|\S+)' if re.fullmatch(r"\?\w+", w) else re.escape(w) for w in words]
    return re.compile(rf"(?<![a-z0-9]){' '.join(parts)}(?![a-z0-9])", re.IGNORECASE)


def _read_moment(given: Moment, time_of_day: time) -> str:
    try:
        moment = _parse_moment(given.strip()) if isinstance(given, str) else given
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time_of_day)
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc))
    except (ValueError, OverflowError):
        hint = "write it as 2025-03-31, 2025-03-31T14:05 (UTC) or 2025-03-31T14:05+07:00"
        raise CredentError(f'"{given}" is not a time', hint=hint) from None


def _parse_moment(text: str) -> date:
    if len(text) <= len("2025-03-31"):
        return date.fromisoformat(text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))
