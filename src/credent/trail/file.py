"""A trail's file, to which any number of threads and processes append one chain."""

from __future__ import annotations

import mmap
import os
import stat
import threading
import weakref
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from io import FileIO
from typing import Any

from credent.errors import CredentError, Place
from credent.output import sync
from credent.trail import chain, ends
from credent.trail.chain import Chain, Record

_LINES_A_WRITE = 256
_LOCK_POLL_SECONDS = 0.001

_open_files: weakref.WeakSet[ChainedFile] = weakref.WeakSet()


@contextmanager
def locked(descriptor: int) -> Iterator[None]:
    """Keep other processes, and other openings of this file, from writing."""
    _filelock().lock_descriptor(descriptor, poll_interval=_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        _filelock().unlock_descriptor(descriptor)


@cache
def _filelock() -> Any:
    import filelock

    return filelock


class ChainedFile:
    """The logger that structlog wraps. It takes a batch of lines whole, or not at all."""

    def __init__(
        self, path: str, key: bytes | None, mask: Container[str], continues: str | None
    ) -> None:
        self.path, self._key, self._mask, self._continues = path, key, mask, continues
        self._absolute_path = os.path.abspath(path)
        self._mutex = threading.Lock()
        self._file: FileIO | None = None
        self._closed = self._unsynced = self._is_new = self._line_is_open = False
        #: The file's size when `_chain` was its end.
        self._size = 0
        self._chain = Chain(key)
        self._torn: list[bytes] = []
        self._rulesets: set[str] = set()
        _open_files.add(self)
        try:
            self._under_lock(self._note_if_new)
            if continues is not None:
                self.mark_start()
        except BaseException:
            self._release()
            raise

    def append(self, lines: Sequence[bytes], session: str) -> None:
        if max(map(len, lines)) > chain.LINE_LIMIT - 1024:
            cause = f"a record of a trail has at most {chain.LINE_LIMIT // 2**20} MiB"
            raise CredentError(cause, Place(self.path))
        self._under_lock(self._append_after_preface, lines, session)

    def mark_start(self) -> None:
        """Write a first record in an empty file, so that the next file can continue its chain."""
        if self._chain.seq == 0:
            self._under_lock(self._mark_start)
            self.sync()

    def holds_ruleset(self, digest: str) -> bool:
        if digest not in self._rulesets:
            self._under_lock(self._look_for_ruleset, digest)
        return digest in self._rulesets

    def sync(self) -> None:
        with self._mutex, _reporting(self.path):
            if self._unsynced and self._file is not None:
                sync(self._file.fileno())
                if self._is_new:
                    _sync_folder(os.path.dirname(self._absolute_path))
                self._unsynced = self._is_new = False

    def suspend(self) -> None:
        """Sync, and close the file. The next write opens it again."""
        try:
            self.sync()
        finally:
            with self._mutex:
                self._release()

    def close(self) -> None:
        self._closed = True
        self.suspend()

    def _under_lock(self, job: Callable[..., None], *arguments: Any) -> None:
        """Give a job the file, with whatever other writers have added taken into account."""
        # Each case comes here, and three context managers would cost more than its write.
        locks = _filelock()
        with self._mutex:
            if self._closed:
                raise CredentError("this trail has been closed", Place(self.path))
            try:
                file = self._file = self._file or FileIO(self._absolute_path, "a+")
                if not locks.lock_descriptor(descriptor := file.fileno(), blocking=False):
                    locks.lock_descriptor(descriptor, poll_interval=_LOCK_POLL_SECONDS)
                try:
                    status = os.fstat(descriptor)
                    if not (status.st_size == self._size != 0 and status.st_nlink):
                        self._catch_up(file, status)
                    job(file, *arguments)
                finally:
                    locks.unlock_descriptor(descriptor)
            except OSError as error:
                raise _failure(error, self.path, "write") from error

    def _note_if_new(self, file: FileIO) -> None:
        self._is_new = self._size == 0

    def _mark_start(self, file: FileIO) -> None:
        if self._chain.seq == 0:  # Another writer may have written one by now.
            records = self._preface() or [
                {"event": "trail.opened", **chain.header(bool(self._key))}
            ]
            self._append(file, chain.render_open(records), chain.new_session_id())

    def _look_for_ruleset(self, file: FileIO, digest: str) -> None:
        if self._size:
            with mapped(file) as content:
                if ends.holds_ruleset(content, digest):
                    self._rulesets.add(digest)

    def _append_after_preface(self, file: FileIO, lines: Sequence[bytes], session: str) -> None:
        if self._torn or self._chain.seq == 0:
            lines = [*chain.render_open(self._preface()), *lines]
        self._append(file, lines, session)

    def _append(self, file: FileIO, lines: Sequence[bytes], session: str) -> None:
        end = self._chain.seq, self._chain.head
        try:
            size = self._size + (_write(file, b"\n") if self._line_is_open else 0)
            for at in range(0, len(lines), _LINES_A_WRITE):
                size += _write(file, self._chain.seal(lines[at : at + _LINES_A_WRITE], session))
        except BaseException:
            self._chain = Chain(self._key, *end)
            with suppress(OSError):  # If this fails, the next write finds a torn line.
                file.truncate(self._size)
            raise
        self._size, self._torn, self._line_is_open, self._unsynced = size, [], False, True

    def _catch_up(self, file: FileIO, status: os.stat_result) -> None:
        if not stat.S_ISREG(status.st_mode):
            raise CredentError("a trail must be a regular file", Place(self.path))
        if status.st_nlink == 0 or status.st_size < self._size:
            hint = "to rotate, open credent.Trail(new, continues=old)"
            raise CredentError("this trail was deleted or cut while open", Place(self.path), hint)
        if status.st_size == self._size:
            return
        with mapped(file) as content:
            if self._chain.seq == 0:
                self._check_opening(content)
            last, self._torn, self._line_is_open = ends.read_tail(content, self.path)
        if last is not None:
            self._chain = Chain(self._key, last["seq"], last["hash"].encode())
        self._size = status.st_size

    def _check_opening(self, content: mmap.mmap) -> None:
        first = ends.check_opening(content, self.path, self._key)
        ends.check_mask(content, self.path, self._mask)
        if first and self._continues and first["event"] != "trail.continued":
            cause = f"this trail has begun already, and cannot continue {self._continues}"
            raise CredentError(cause, Place(self.path), "use a new file")

    def _preface(self) -> list[Record]:
        """The records about the file itself that must come before the next batch."""
        records = []
        if self._chain.seq == 0 and (continuation := self._continuation()):
            records.append(continuation)
            self._chain = Chain(self._key, 0, chain.start_of(continuation))
        if self._torn:
            records.append({"event": "trail.recovered", **chain.describe_torn(self._torn)})
        if records and self._chain.seq == 0:
            records[0].update(chain.header(bool(self._key)))
        return records

    def _continuation(self) -> Record | None:
        old = self._continues
        if old is None:
            return None
        last, masked = None, []
        with _reporting(old, "read"), FileIO(old) as file:
            if os.path.samefile(old, self._absolute_path):
                raise CredentError("a trail cannot continue itself", Place(self.path))
            with locked(file.fileno()):
                if os.fstat(file.fileno()).st_size:
                    with mapped(file) as content:
                        ends.check_opening(content, old, self._key)
                        masked = ends.check_mask(content, old, self._mask)
                        last = ends.read_tail(content, old).last
        if last is None:
            hint = "continue the last file that has records"
            raise CredentError("this trail has no record to continue from", Place(old), hint)
        link = {"event": "trail.continued", "file": os.path.basename(old), "previous": last["hash"]}
        return link | {"masked": masked} if masked else link

    def _release(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None
        self._size, self._chain, self._torn, self._line_is_open = 0, Chain(self._key), [], False
        self._rulesets.clear()

    def _reset_after_fork(self) -> None:
        # An inherited descriptor shares its lock with the parent, and so would exclude nobody.
        self._mutex = threading.Lock()
        self._release()


def _after_fork() -> None:
    for file in _open_files:
        file._reset_after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def _reporting(path: str, verb: str = "write") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _failure(error, path, verb) from error


def _failure(error: OSError, path: str, verb: str) -> CredentError:
    return CredentError(f"cannot {verb} the trail: {error.strerror or error}", Place(path))


def mapped(file: FileIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _write(file: FileIO, data: bytes) -> int:
    written = os.write(file.fileno(), data)
    while written < len(data):
        written += os.write(file.fileno(), data[written:])
    return written


def _sync_folder(path: str) -> None:
    """Sync the folder too, where the system allows it, so that a new file's name is saved."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            sync(folder)
        finally:
            os.close(folder)
