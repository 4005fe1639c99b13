"""`show`: the records that pass a reviewer's filters."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from unicodedata import normalize

from credent.files import FilePath
from credent.review.cases.conditions import WantedValue
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.selection import CaseList, list_cases
from credent.review.entries import Entry, spell_value
from credent.review.periods import Moment, Period
from credent.review.reader import Finding, Progress, TrailReader
from credent.review.wordings import Wordings, premises_in_words, worded
from credent.trail.chain import BAD_RECORD, Record, TrailKey, read_key
from credent.trail.pseudonyms import Pseudonyms

_Filter = Callable[[Record], object]


class Story:
    """Entries, read lazily. After the last one, `fault` is the first break in the chain."""

    def __init__(
        self, reader: Callable[[], TrailReader], tests: list[_Filter], cases: CaseList | None
    ) -> None:
        self._reader, self._tests = reader, tests
        #: The cases that it tells, if they were chosen by their context or outcome.
        self.cases = cases
        self.fault: Finding | None = None

    def __iter__(self) -> Iterator[Entry]:
        if self.cases is not None:
            for case in self.cases:
                yield from self.entries_of(case)
            self.fault = self.cases.fault
            return
        reader = self._reader()
        wordings = Wordings()
        for line, _, record in reader:
            wordings.follow(record)
            if not self._tests or self._is_wanted(record):
                yield wordings.entry(line, record)
        reader.require_records()
        self.fault = reader.fault

    def entries_of(self, case: RecordedCase) -> Iterator[Entry]:
        """With the steps that replay rebuilds, which have no `hash`."""
        premises = premises_in_words(case.ruleset)
        wanted = (each for each in case.account.entries() if self._is_wanted(each.record))
        return (worded(each, premises) for each in wanted)

    def _is_wanted(self, record: Record) -> bool:
        try:
            return all(test(record) for test in self._tests)
        except BAD_RECORD:
            return False


def show(
    path: FilePath,
    *,
    context: Mapping[str, Any] | None = None,
    where: str | Iterable[str] = (),
    session: str | None = None,
    rule: str | None = None,
    statement: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    key: TrailKey | None = None,
    progress: Progress | None = None,
) -> Story:
    """The records that pass every filter given. `context` and `where` choose whole cases."""
    tests: list[_Filter] = []
    cases, period = None, Period(since, until)
    if context or where:
        cases = list_cases(
            path,
            key=key,
            progress=progress,
            context=context,
            where=where,
            session=session,
            since=since,
            until=until,
        )
    elif session is not None or since is not None or until is not None:
        tests.append(lambda r: r["session"].startswith(session or "") and period.holds(r))
    if rule is not None:
        tests.append(lambda record: rule in _rules_in(record))
    if statement is not None:
        pseudonyms = None if key is None else Pseudonyms((), read_key(key))
        mentions = _words_pattern(statement, pseudonyms).search
        tests.append(lambda record: any(map(mentions, _statements_in(record))))
    return Story(lambda: TrailReader(path, key, progress), tests, cases)


def _rules_in(record: Record) -> tuple[Any, ...]:
    sides = (*record.get("supporting", ()), *record.get("opposing", ()), *record.get("fired", ()))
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


def _words_pattern(wanted: str, pseudonyms: Pseudonyms | None) -> re.Pattern[str]:
    """Whole words in any letter case, where a `?variable` stands for one token."""

    def or_masked(pattern: str, text: str) -> str:
        hidden = WantedValue(text.strip('"'), pseudonyms).pseudonyms
        return f"(?:{'|'.join([pattern, *hidden])})"

    words = [
        " ".join(w.split()) for w in re.findall(r'"[^"]*"(?!\S)|\S+', normalize("NFC", wanted))
    ]
    parts = [
        r'(?:"[^"]*"|\S+)' if re.fullmatch(r"\?\w+", w) else or_masked(re.escape(w), w)
        for w in words
    ]
    whole = or_masked(" ".join(parts), " ".join(words))
    return re.compile(rf"(?<![a-z0-9]){whole}(?![a-z0-9])", re.IGNORECASE)
