"""An interview that goes on where a trail says that it was interrupted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from credent.core.telling import Facts
from credent.errors import CredentError
from credent.explanation.interviews import Interview
from credent.model.rules import Ruleset
from credent.review.archive import Archive, RecordedSession
from credent.review.reading import MALFORMED, Reader
from credent.trail import Trail
from credent.trail.rulesets import describe
from credent.trail.values import encode
from credent.trail.writer import Path

_Told = dict[tuple[str, str | None], float]


def resume_interview(
    rules: Ruleset, facts: Facts | None = None, *, audit: Path | Trail, **options: Any
) -> Interview:
    """An `Interview` that has the answers of the last one like it, if that was left unfinished.

    Alike means the same rules, facts, goal, threshold and context. Otherwise it begins afresh.
    """
    if isinstance(facts, Iterable) and not isinstance(facts, (Mapping, str)):
        facts = list(facts)
    rehearsal = Interview(rules, facts, **options)
    answers, ended = _left_by_last(audit, rules, rehearsal, options.get("threshold"))
    rehearsal.take_over(answers)
    interview = Interview(rules, facts, audit=audit, **options)
    if rehearsal.question is not None or not ended:
        interview.take_over(answers)
    return interview


def _left_by_last(
    audit: Path | Trail, rules: Ruleset, like: Interview, threshold: float | None
) -> tuple[dict[str, float], bool]:
    """The answers that stood at the end of the last such session, and whether it was closed."""
    reader = Reader(audit.path, audit.key) if isinstance(audit, Trail) else Reader(audit)
    if not os.path.isfile(reader.path):
        return {}, True
    wanted, given = (describe(rules).digest, encode(like.context), threshold), like.given
    with Archive(reader) as archive:
        for session in reversed(archive.sessions.values()):
            opening = archive.opening(session).record
            if "masked" not in opening and _identity(opening) == wanted:
                _require_intact(reader)
                told = _standing(archive, session)
                if given.items() <= told.items():
                    return {v[0]: cf for v, cf in told.items() if v not in given}, session.ended
    return {}, True


def _identity(opening: Mapping[str, Any]) -> tuple[Any, ...]:
    options = opening.get("options")
    threshold = options.get("threshold") if isinstance(options, dict) else None
    return opening.get("ruleset"), opening.get("context"), threshold


def _require_intact(reader: Reader) -> None:
    if reader.fault and not reader.ends_torn:
        hint = "only an intact trail is resumed; --fresh starts over"
        raise CredentError(reader.fault.text, reader.fault.place, hint)


def _standing(archive: Archive, session: RecordedSession) -> _Told:
    told: _Told = {}
    for line, record in archive.history(session):
        if record["event"] in ("fact.asserted", "fact.retracted") and "action" not in record:
            try:
                told.pop(voice := (str(record["statement"]), record["source"]), None)
                if record["event"] == "fact.asserted":
                    told[voice] = record["cf"]
            except MALFORMED:
                raise CredentError("this record is malformed", archive.reader.place(line)) from None
    return told
