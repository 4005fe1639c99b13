"""Finds the session to resume. What lies before its last checkpoint is only verified."""

from __future__ import annotations

import os
from collections.abc import Iterator

from credent.errors import CredentError, Place
from credent.files import reading
from credent.review.reader import TrailReader, searching
from credent.review.session_index import RecordedSession, SessionIndex, not_one_session
from credent.trail import ends
from credent.trail.chain import Record, TrailKey
from credent.trail.checkpoints import MADE


def session_to_resume(
    path: str, key: TrailKey | None, wanted: str | None
) -> tuple[SessionIndex, RecordedSession]:
    """By default the last. For a checkpoint that was cut short, it is the one before that."""
    index = SessionIndex(reader := TrailReader(path, key))
    ids, offset = _lineage(path, wanted)
    sessions = {each.id: each for each in index.all(since=offset)}
    reader.require_records()
    hint = "pass it as key=" if reader.lacks_key else "only an intact trail is resumed"
    reader.require_intact(hint)
    if len(ids) != 1 or (session := sessions.get(ids[0])) is None:
        if wanted is not None:
            raise not_one_session(path, wanted, len(ids))
        raise CredentError("this trail holds no session to resume", Place(path))
    checkpoint = index.opening(session).record.get("checkpoint")
    if checkpoint is None or any(each["event"] == MADE for _, each in index.history(session)):
        return index, session
    earlier = checkpoint.get("after") if isinstance(checkpoint, dict) else None
    if any(at < offset and start["session"] == earlier for at, start in _starts(path)):
        return session_to_resume(path, key, earlier)
    hint = f"nothing is lost: resume session {earlier}, in the trail that came before this one"
    place = reader.place(session.first_line)
    raise CredentError("this checkpoint was cut short", place, hint if earlier else None)


def _lineage(path: str, wanted: str | None) -> tuple[list[str], int]:
    """The ids that are meant, and the offset from which the history of the last of them runs."""
    ids, first, parent = list[str](), 0, None
    for offset, start in _starts(path):
        id = start["session"]
        is_meant = not ids if wanted is None else id.startswith(wanted)
        if (is_meant and not ids) or id == parent:
            resumes = start.get("resumes")
            first, parent = offset, resumes.get("session") if isinstance(resumes, dict) else None
        ids += [id] * is_meant
        if parent is None and ids and wanted in (None, ids[0]):
            break
    return ids, first


def _starts(path: str) -> Iterator[tuple[int, Record]]:
    with reading(path):
        is_empty = not os.path.getsize(path)
    if not is_empty:
        with searching(path) as content:
            yield from ends.records_backward(content, b'{"event":"session.started"')
