"""The one pass over a trail's file, which yields its records and checks their chain."""

from __future__ import annotations

import mmap
import os
import stat
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader, BytesIO, FileIO
from itertools import accumulate, compress, count, repeat
from operator import itemgetter, not_
from typing import BinaryIO, NamedTuple

import orjson

from credent.errors import CredentError, Place
from credent.files import FilePath, reading
from credent.trail import chain
from credent.trail.chain import MALFORMED, Record, TrailKey
from credent.trail.file import locked, mapped

#: Is called with the fraction of the work that is done.
Progress = Callable[[float], object]

#: A record, after the number of its line and that line's offset in the file.
Located = tuple[int, int, Record]

#: About so many bytes of lines are checked at once.
_BLOCK = 2**15
_BLOCKS_A_REPORT = 64

_NOTED = "session.", "trail."

_texts = itemgetter("event", "session", "timestamp", "hash")
_seq = itemgetter("seq")

#: A torn write leaves at most this many lines. A file that starts with more is not a trail.
_STRAY_LINES = 16


class Finding(NamedTuple):
    """Something that a reviewer should know, and the line that it is about."""

    place: Place
    text: str

    def __str__(self) -> str:
        return f"{self.place}: {self.text}"


class TrailReader:
    """Continues after a fault, so that a damaged trail can still be read."""

    def __init__(
        self,
        path: FilePath,
        key: TrailKey | None = None,
        progress: Progress | None = None,
        head: str | None = None,
    ) -> None:
        self.path, self.key, self._progress = os.fsdecode(path), chain.read_key(key), progress
        #: A hash to look for, and the line of the record that has it.
        self.expected_head, self.head_line = head, 0
        #: The first thing that is wrong.
        self.fault: Finding | None = None
        #: The fault is only that the last line is torn, or only that the key was not given.
        self.ends_torn = self.lacks_key = False
        #: The session of the first record from that fault on.
        self.broken_session: str | None = None
        self.notices: list[Finding] = []
        self.records = self.sessions = self.lines = 0
        self.head = ""
        self._unended: dict[str, int] = {}
        self._stray: list[bytes] = []
        self._stray_line = self._seq = 0
        self._hash_of = chain.hasher(self.key)

    def __iter__(self) -> Iterator[Located]:
        return self.read()

    def read(
        self,
        skipped: tuple[bytes, ...] = (),
        is_wanted: Callable[[bytes], bool] | None = None,
        since: int = 0,
    ) -> Iterator[Located]:
        """Each record. What has the right hashes may be only counted, and then gives no notice.

        That is a line that starts with one of `skipped`, a block of lines that ends before the
        offset `since`, and any other unless `is_wanted`.
        """
        for number, (offset, block, done) in enumerate(blocks_in(self.path), 1):
            if self._progress and not number % _BLOCKS_A_REPORT:
                self._progress(done)
            lines = BytesIO(block).readlines()
            numbers = count(self.lines + 1)
            offsets = accumulate(map(len, lines), initial=offset)
            found = None
            if self.records and not self._stray and self._are_sound(block, lines):
                is_read = offset + len(block) > since and (is_wanted is None or is_wanted(block))
                unread = skipped if is_read else (b"",)
                found = self._all_at_once(lines, numbers, offsets, unread)
            yield from self._one_by_one(lines, offset) if found is None else found
        self._finish()

    def place(self, line: int) -> Place:
        return Place(self.path, line)

    def _are_sound(self, block: bytes, lines: list[bytes]) -> bool:
        if self.expected_head and self.expected_head.encode() in block:
            return False  # Its line is to be noted.
        return chain.are_chained(lines, self.head.encode(), self._hash_of)

    def _all_at_once(
        self,
        lines: list[bytes],
        numbers: Iterable[int],
        offsets: Iterable[int],
        skipped: tuple[bytes, ...],
    ) -> Iterable[Located] | None:
        """For lines that have the right hashes. None if anything else is amiss."""
        is_read: Iterable[bool] = repeat(True)
        if skipped:
            is_read = [*map(not_, map(bytes.startswith, lines, repeat(skipped)))]
        due = [*compress(range(self._seq + 1, self._seq + 1 + len(lines)), is_read)]
        try:
            records = [*map(orjson.loads, compress(lines, is_read))]
            seqs = [*map(_seq, records)]
            texts = [*map("\0".join, map(_texts, records))]  # It raises unless all are text.
        except (orjson.JSONDecodeError, KeyError, TypeError):
            return None
        if seqs != due or not {int}.issuperset(map(type, seqs)):
            return None
        found = [*zip(compress(numbers, is_read), compress(offsets, is_read), records)]
        for line, _, record in compress(found, map(str.startswith, texts, repeat(_NOTED))):
            self._note(record, line)
        self.records, self.lines = self.records + len(lines), self.lines + len(lines)
        self._seq, self.head = self._seq + len(lines), chain.hash_on(lines[-1]).decode()
        return found

    def _one_by_one(self, lines: list[bytes], end: int) -> Iterator[Located]:
        for raw in lines:
            self.lines = number = self.lines + 1
            offset, end = end, end + len(raw)
            line = raw.rstrip(b"\r\n") if offset else self._opening_line(raw)
            record = chain.parse(line)
            if record is None:
                self._note_stray(line, number)
                continue
            previous = self.head.encode() if self.records else chain.start_of(record)
            if self._stray:
                self._account_for_stray(record)
            if record["event"].startswith(_NOTED):
                self._note(record, number)
            is_sound = chain.are_chained([line + b"\n"], previous, self._hash_of)
            if record["seq"] != self._seq + 1 or not is_sound:
                self._note_break(record, line, number, self._seq + 1)
            if self.fault and self.broken_session is None:
                self.broken_session = record["session"]
            self._seq, self.head = record["seq"], record["hash"]
            self.records += 1
            if self.head == self.expected_head:
                self.head_line = number
            yield number, offset, record

    def _opening_line(self, raw: bytes) -> bytes:
        if raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            hint = "a trail is UTF-8: copy the file itself, not its text"
            raise CredentError("this file is UTF-16, and so not a trail", Place(self.path), hint)
        return raw.removeprefix(BOM_UTF8).rstrip(b"\r\n")

    def _note(self, record: Record, line: int) -> None:
        if record.get("format", chain.FORMAT) != chain.FORMAT:
            chain.check_format(record, self.place(line))
        event = record["event"]
        if event == "session.started":
            self.sessions += 1
            self._unended[record["session"]] = line
        elif event == "session.ended":
            self._unended.pop(record["session"], None)
        elif event == "session.failed":
            text = f"session {record['session']} failed: {record.get('error')}"
            self.notices.append(Finding(self.place(line), text.partition("\n")[0]))
        elif event == "trail.continued":
            text = f"the chain goes on from {record.get('file')}, at {record.get('previous')}"
            self.notices.append(Finding(self.place(line), text))

    def _note_stray(self, line: bytes, number: int) -> None:
        if not line.strip():
            return
        if not self._stray:
            self._stray_line = number
        if len(self._stray) < _STRAY_LINES:
            self._stray.append(line)
        elif not self.records:
            raise chain.not_a_trail(self.path)

    def _account_for_stray(self, record: Record) -> None:
        """Lines that are not records are allowed only if the next writer recorded them as torn."""
        if record["event"] == "trail.continued" and not self.records:
            return
        torn = chain.describe_torn(self._stray).items()
        if record["event"] == "trail.recovered" and all(record.get(k) == v for k, v in torn):
            text = "a torn line, left by a writer that was stopped; the next one recovered it"
            self.notices.append(Finding(self.place(self._stray_line), text))
        else:
            self._fail(self._stray_line, "this line is not a record: it was changed or inserted")
        self._stray.clear()

    def _note_break(self, record: Record, text: bytes, line: int, due: int) -> None:
        seq = record["seq"]
        if seq > due:
            self._fail(line, f"record {seq} stands where {due} is due: one was removed or moved")
        elif seq < due:
            self._fail(line, f"record {seq} stands where {due} is due: it was inserted or moved")
        elif _is_reformatted(record, text):
            self._fail(line, "the hash is wrong: this record was changed, or only reformatted")
        elif not self.records and (mismatch := chain.key_mismatch(record, self.key)):
            self.lacks_key = self.key is None and self.fault is None
            self._fail(line, mismatch)
        else:
            self._fail(line, "the hash is wrong: this record, or the one before it, was changed")

    def _finish(self) -> None:
        if not self.records and not all(map(chain.could_open_a_trail, self._stray)):
            raise chain.not_a_trail(self.path)
        if self._stray and all(map(chain.is_torn, self._stray)):
            self.ends_torn = self.fault is None
            text = "the last line is torn: a write was cut short, and no writer has come since"
            self._fail(self._stray_line, text)
        elif self._stray:
            self._fail(self._stray_line, "this line is not a record: it was changed or added")
        for session, line in self._unended.items():
            self.notices.append(Finding(self.place(line), f"session {session} never ended"))

    def _fail(self, line: int, text: str) -> None:
        self.fault = self.fault or Finding(self.place(line), text)

    def require_records(self) -> None:
        if not self.records and self.fault is None:
            raise CredentError("this file is empty, and so not a trail yet", Place(self.path))

    def require_intact(self, hint: str) -> None:
        """A torn last line is allowed, because the next writer recovers it."""
        if self.fault and not self.ends_torn:
            raise CredentError(self.fault.text, self.fault.place, hint)


def blocks_in(path: str, start: int = 0) -> Iterator[tuple[int, bytes, float]]:
    """Whole lines, the first one alone: their offset and bytes, and the fraction read so far."""
    with reading(path), open(path, "rb") as file:
        size, offset = _settled_size(file), start and file.seek(start)
        while offset < size:
            block = file.read(int(min(_BLOCK, size - offset))) if offset else b""
            if not block.endswith(b"\n"):
                block += file.readline(chain.LINE_LIMIT)
            if not block:
                return
            yield offset, block, (offset + len(block)) / size
            offset += len(block)


@contextmanager
def searching(path: str) -> Iterator[mmap.mmap]:
    """The bytes of a file, for a search that checks no hash. It must not be empty."""
    with reading(path), FileIO(path) as file, mapped(file) as content:
        yield content


def refuse_to_overwrite(path: FilePath) -> None:
    """Arguments given in the wrong order must not destroy a trail."""
    first = None
    with suppress(CredentError):
        first = os.path.isfile(path) and next(iter(TrailReader(path)), None)
    if first:
        raise CredentError("this is a trail, which would be overwritten", Place(os.fsdecode(path)))


def share(progress: Progress | None, start: float, end: float) -> Progress | None:
    """The progress of one part of a longer job."""
    return progress and (lambda fraction: progress(start + fraction * (end - start)))


def _is_reformatted(record: Record, line: bytes) -> bool:
    try:
        return chain.render(record) != line or list(record)[-1] != "hash"
    except MALFORMED:
        return True


@contextmanager
def between_writes(file: BinaryIO) -> Iterator[None]:
    """Read a file's first byte only inside this, because on Windows a writer locks that byte."""
    with ExitStack() as stack:
        with suppress(OSError):  # Some file systems lock only for writers.
            stack.enter_context(locked(file.fileno()))
        yield


def _settled_size(file: BufferedReader) -> float:
    """Where the last finished write ends, so that a write in progress does not look torn."""
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        return float("inf")
    with between_writes(file):
        file.peek()
        return os.fstat(file.fileno()).st_size
