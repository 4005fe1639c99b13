"""An interview that goes on where a trail says that it was interrupted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from credent.errors import CredentError
from credent.interview.dialogue import FORMAT, Interview
from credent.model.rules import Ruleset
from credent.review.reader import MALFORMED, Reader
from credent.review.session_index import Archive, RecordedSession
from credent.runtime.telling import Facts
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
    last = _last_like(audit, rules, rehearsal, options.get("threshold"))
    is_resumed = last is not None and _is_unfinished(last, rehearsal)
    interview = Interview(rules, facts, audit=audit, **options)
    if is_resumed:
        interview.take_over(rehearsal.answers)
    return interview


class _Recorded(NamedTuple):
    #: The answers that stood at the end of the session.
    answers: dict[str, float]
    format: object


def _is_unfinished(last: _Recorded, rehearsal: Interview) -> bool:
    """Gives the rehearsal the answers. Where the trail leaves a doubt, it counts as finished."""
    try:
        rehearsal.take_over(last.answers)
    except CredentError:
        return False
    asks_alike = last.format == FORMAT or (last.format == 1 and rehearsal.asks_as_format_1)
    return asks_alike and rehearsal.question is not None


def _last_like(
    audit: Path | Trail, rules: Ruleset, like: Interview, threshold: float | None
) -> _Recorded | None:
    reader = Reader(audit.path, audit.key) if isinstance(audit, Trail) else Reader(audit)
    if not os.path.isfile(reader.path):
        return None
    wanted = describe(rules).digest, _split_format(encode(like.context))[0], threshold
    given = like.given
    with Archive(reader) as archive:
        for session in reversed(archive.sessions.values()):
            opening = archive.opening(session).record
            if "masked" in opening:
                # It may have finished an earlier one, and does not show which.
                return None
            context, format = _split_format(opening.get("context"))
            if (opening.get("ruleset"), context, _threshold(opening)) == wanted:
                _require_intact(reader)
                # The context counts the given facts, and they are told before any answer.
                told = list(_standing(archive, session).items())
                if dict(told[: len(given)]) == given:
                    return _Recorded({voice[0]: cf for voice, cf in told[len(given) :]}, format)
    return None


def _split_format(context: Any) -> tuple[Any, object]:
    """A recorded context without the format of its interview, and that format."""
    if not (isinstance(context, dict) and isinstance(context.get("interview"), dict)):
        return context, None
    about = dict(context["interview"])
    format = about.pop("format", 1)
    return context | {"interview": about}, format


def _threshold(opening: Mapping[str, Any]) -> Any:
    options = opening.get("options")
    return options.get("threshold") if isinstance(options, dict) else None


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
