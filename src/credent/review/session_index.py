"""A trail sorted into its sessions, whose records are read from the file again when wanted."""

from __future__ import annotations

import os
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import nullcontext
from typing import BinaryIO

from credent.errors import CredentError, Place
from credent.files import reading
from credent.review.entries import Entry
from credent.review.reader import LINES_A_REPORT, Progress, TrailReader, between_writes
from credent.trail import chain
from credent.trail.chain import Record
from credent.values.near_misses import did_you_mean


class RecordedSession:
    """Where one session's records are in the file."""

    __slots__ = ("ended", "id", "inherited", "lines", "offsets", "parent")

    def __init__(self, id: str) -> None:
        self.id, self.ended = id, False
        self.lines, self.offsets = array("q"), array("q")
        #: The session that this one resumed, and how many of its records came before that.
        self.parent: RecordedSession | None = None
        self.inherited = 0


class SessionIndex:
    def __init__(self, reader: TrailReader, progress: Progress | None = None) -> None:
        if os.path.exists(reader.path) and not os.path.isfile(reader.path):
            raise CredentError("this is not a regular file", Place(reader.path))
        self.reader, self._progress, self._reread = reader, progress, 0
        self.sessions: dict[str, RecordedSession] = {}
        #: For each ruleset's hash, the record that holds its rules.
        self.rulesets: dict[str, Record] = {}
        for line, offset, record in reader:
            if not record["event"].startswith("trail."):
                self._add(line, offset, record)

    def __enter__(self) -> SessionIndex:
        with reading(self.reader.path):
            self._source: BinaryIO = open(self.reader.path, "rb")
        return self

    def __exit__(self, *exception: object) -> None:
        self._source.close()

    def find(self, wanted: str) -> RecordedSession:
        """The session with this id, or the only one whose id starts so."""
        found = [session for id, session in self.sessions.items() if id.startswith(wanted)]
        if len(found) == 1:
            return found[0]
        cause = f'{len(found) or "no"} sessions of this trail have an id that starts "{wanted}"'
        hint = did_you_mean(wanted, self.sessions) or "`credent audit show` lists them"
        raise CredentError(cause, Place(self.reader.path), hint)

    def chosen(self, wanted: str | None) -> list[RecordedSession]:
        """The wanted session or, for None, sessions whose histories together hold every record."""
        if wanted is not None:
            return [self.find(wanted)]
        covered = {
            session.parent.id
            for session in self.sessions.values()
            if session.parent and session.inherited == len(session.parent.lines)
        }
        return [session for id, session in self.sessions.items() if id not in covered]

    def history(self, session: RecordedSession) -> Iterator[Entry]:
        """A session's records, after those of the sessions that it resumed."""
        parts = [(session, len(session.lines))]
        while session.parent is not None:
            parts.append((session.parent, session.inherited))
            session = session.parent
        for part, count in reversed(parts):
            for line, offset in zip(part.lines[:count], part.offsets):
                yield Entry(line, self._read(line, offset))

    def opening(self, session: RecordedSession) -> Entry:
        """The start of a session's history, with what a masked trail gives only later."""
        entries = self.history(session)
        line, started = next(entries)
        if "masked" not in started:
            return Entry(line, started)
        later = (record for _, record in entries if record["event"] == "session.described")
        described = next(later, {})
        if session.ended and len(session.lines) > 2:
            last = self._read(session.lines[-2], session.offsets[-2])
            described |= last if last["event"] == "session.described" else {}
        return Entry(line, described | started)

    def rules_of(self, record: Record) -> Record:
        """The record that holds the rules which this one names."""
        if record["ruleset"] not in self.rulesets:
            raise CredentError(f"the rules {record['ruleset']} are not in this file")
        return self.rulesets[record["ruleset"]]

    def _read(self, line: int, offset: int) -> Record:
        self._reread += 1
        if self._progress and not self._reread % LINES_A_REPORT:
            self._progress(min(self._reread / self.reader.records, 1.0))
        self._source.seek(offset)
        with nullcontext() if offset else between_writes(self._source):
            record = chain.parse(self._source.readline(chain.LINE_LIMIT).removeprefix(BOM_UTF8))
        if record is None:
            raise CredentError("the trail was rewritten while being read", self.reader.place(line))
        return record

    def _add(self, line: int, offset: int, record: Record) -> None:
        session = self.sessions.get(record["session"])
        if session is None:
            session = RecordedSession(record["session"])
            resumes = record.get("resumes")
            if isinstance(resumes, dict) and type(resumes.get("records")) is int:
                session.parent = self.sessions.get(str(resumes.get("session")))
                session.inherited = max(resumes["records"], 0)
            self.sessions[session.id] = session
        session.lines.append(line)
        session.offsets.append(offset)
        session.ended = record["event"] == "session.ended"
        if isinstance(record.get("ruleset"), str) and ("text" in record or "rules" in record):
            self.rulesets.setdefault(record["ruleset"], record)
