"""A trail sorted into its sessions. The records of a long one are read again when wanted."""

from __future__ import annotations

import os
import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain as joined
from itertools import islice

from credent.errors import CredentError, Place
from credent.files import reading
from credent.review.entries import Entry
from credent.review.reader import Located, TrailReader, between_writes, blocks_in, searching
from credent.trail import chain, ends
from credent.trail.chain import Record

#: The records that each hold a whole case.
ROWS = frozenset({"case.scored", "case.weighed"})

#: How many records of a session stay in memory.
_MOST_KEPT = 2000

_RESUMING = b'"resumes":{"session":"'
_RESUMES = re.compile(re.escape(_RESUMING) + b'([^"]*)')


class RecordedSession:
    """Where one session's records are in the file."""

    ended = has_rows = False
    #: The line and then the offset of each record before those that are `kept`.
    earlier: array[int] | tuple[()] = ()
    #: The session that this one resumed, and how many of its records came before that.
    parent: RecordedSession | None = None
    inherited = 0

    def __init__(self, id: str, line: int) -> None:
        self.id, self.first_line, self.last_line = id, line, line
        self.kept: list[Located] = []

    @property
    def size(self) -> int:
        return len(self.earlier) // 2 + len(self.kept)

    @property
    def is_short(self) -> bool:
        """Whether its whole history is `kept`."""
        return self.parent is None and not self.earlier and bool(self.kept)

    def put_away(self) -> None:
        self.earlier = self.earlier or array("q")
        self.earlier.extend(each for line, offset, _ in self.kept for each in (line, offset))
        self.kept = []

    def lineage(self) -> list[tuple[RecordedSession, int]]:
        """The sessions that it resumed and then itself, each with how many records count."""
        session, parts = self, [(self, self.size)]
        while session.parent is not None:
            parts.append((session.parent, min(session.inherited, session.parent.size)))
            session = session.parent
        return parts[::-1]


class SessionIndex:
    """It reads its trail once, for whichever of `all`, `chosen` and `stream` is called."""

    def __init__(self, reader: TrailReader) -> None:
        if os.path.exists(reader.path) and not os.path.isfile(reader.path):
            raise CredentError("this is not a regular file", Place(reader.path))
        self.reader, self.sessions, self._is_whole = reader, 0, True
        #: For each ruleset's hash, the record that holds its rules.
        self.rulesets: dict[str, Record] = {}
        #: Those that have not ended, and those that a later one may resume.
        self.pending: dict[str, RecordedSession] = {}

    def all(self, since: int = 0) -> list[RecordedSession]:
        """In the order in which they started. Only those from the offset `since` on are whole."""
        sessions, self._is_whole = [], not since
        for session, _ in self.stream(with_resumed=True, since=since):
            session.put_away()
            sessions.append(session)
        return sorted(sessions, key=lambda each: each.first_line)

    def chosen(self, wanted: str | None) -> Iterable[RecordedSession]:
        """The wanted session or, for None, sessions whose histories together hold every record."""
        sessions = (session for session, _ in self.stream(with_resumed=wanted is not None))
        return sessions if wanted is None else [self.find(wanted, sessions)]

    def find(self, wanted: str, sessions: Iterable[RecordedSession]) -> RecordedSession:
        """The session with this id, or the only one whose id starts so."""
        found = (session for session in sessions if session.id.startswith(wanted))
        first = next(found, None)
        others = sum(1 for _ in found)
        if first is not None and not others:
            return first
        self.reader.require_records()
        raise not_one_session(self.reader.path, wanted, others and others + 1)

    def stream(
        self,
        with_resumed: bool = False,
        rows_apart: bool = False,
        is_wanted: Callable[[bytes], bool] | None = None,
        since: int = 0,
    ) -> Iterator[tuple[RecordedSession, Entry | None]]:
        """Each session as it ends, and last those that never did. None is kept without need.

        One that another has resumed whole is part of that one's history, and comes only
        `with_resumed`. With `rows_apart`, each row comes at once, beside its session.
        """
        resumed, pending, apart = (
            self._resumed(since),
            self.pending,
            ROWS if rows_apart else (),
        )
        covered: set[tuple[RecordedSession | None, int]] = set()
        for located in self.reader.read(is_wanted=is_wanted, since=since):
            line, _, record = located
            event, id = record["event"], record["session"]
            if event[:6] == "trail.":
                continue
            if (session := pending.get(id)) is None:
                session = pending[id] = RecordedSession(id, line)
                self.sessions += 1
                if "resumes" in record:
                    self._link(session, record["resumes"])
                    covered.add((session.parent, session.inherited))
            if event in apart:
                session.has_rows = True
                yield session, Entry(line, record)
                continue
            if len(session.kept) == _MOST_KEPT:
                session.put_away()
            session.kept.append(located)
            session.last_line = line
            if "ruleset" in record:
                self._note_rules(record)
            if event == "session.ended":
                session.ended = True
                if id in resumed:
                    session.put_away()
                else:
                    yield pending.pop(id), None
        for session in pending.values():
            if with_resumed or (session, session.size) not in covered:
                yield session, None

    def located(self, session: RecordedSession) -> Iterable[Located]:
        """A session's records, after those of the sessions that it resumed."""
        if session.is_short:
            return session.kept
        return joined.from_iterable(
            islice(joined(self._read_again(part), part.kept), count)
            for part, count in session.lineage()
        )

    def history(self, session: RecordedSession) -> Iterator[Entry]:
        return (Entry(line, record) for line, _, record in self.located(session))

    def opening(self, session: RecordedSession) -> Entry:
        """The start of a session's history, with what a masked trail gives only later."""
        entries = self.history(session)
        line, started = next(entries, Entry(session.first_line, _NO_START))
        if "masked" not in started:
            return Entry(line, started)
        later = (record for _, record in entries if record["event"] == "session.described")
        described = next(later, {})
        for last in later if session.ended else ():
            described = described | last
        return Entry(line, described | started)

    def opening_record(self, session: RecordedSession) -> Record:
        if session.is_short and "masked" not in (first := session.kept[0][2]):
            return first
        return self.opening(session).record

    def rules_of(self, record: Record) -> Record:
        """The record that holds the rules which this one names."""
        if record["ruleset"] not in self.rulesets and not self._is_whole:
            with searching(self.reader.path) as content:
                self._note_rules(ends.first_naming(content, record["ruleset"]) or {})
        if record["ruleset"] not in self.rulesets:
            raise CredentError(f"the rules {record['ruleset']} are not in this file")
        return self.rulesets[record["ruleset"]]

    def _resumed(self, since: int) -> set[str]:
        """The ids of all the sessions that are resumed, and perhaps of some others."""
        blocks = (block for _, block, _ in blocks_in(self.reader.path, since) if _RESUMING in block)
        return {id.decode(errors="replace") for each in blocks for id in _RESUMES.findall(each)}

    def _link(self, session: RecordedSession, resumes: object) -> None:
        if isinstance(resumes, dict) and type(resumes.get("records")) is int:
            parent = self.pending.get(str(resumes.get("session")))
            session.parent = None if parent is session else parent
            session.inherited = max(resumes["records"], 0)

    def _note_rules(self, record: Record) -> None:
        if ("text" in record or "rules" in record) and isinstance(record["ruleset"], str):
            self.rulesets.setdefault(record["ruleset"], record)

    def _read_again(self, session: RecordedSession) -> Iterator[Located]:
        if not session.earlier:
            return
        with reading(self.reader.path), open(self.reader.path, "rb") as file:
            numbers = iter(session.earlier)
            for line, offset in zip(numbers, numbers):
                file.seek(offset)
                with nullcontext() if offset else between_writes(file):
                    record = chain.parse(file.readline(chain.LINE_LIMIT).removeprefix(BOM_UTF8))
                if record is None:
                    place = self.reader.place(line)
                    raise CredentError("the trail was rewritten while being read", place)
                yield line, offset, record


def scores_rows(opening: Record) -> bool:
    options = opening.get("options")
    return type(options) is dict and "cases" in options


def not_one_session(path: str, wanted: str, found: int = 0) -> CredentError:
    cause = f'{found or "no"} sessions of this trail have an id that starts "{wanted}"'
    return CredentError(cause, Place(path), "`credent audit list` names them")


#: It stands for the start of a session of which the file has only rows.
_NO_START: Record = {"event": "", "timestamp": ""}
