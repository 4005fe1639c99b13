"""`verify`: checks that a trail's chain of hashes is intact."""

from __future__ import annotations

import os
import re

from attrs import evolve, frozen

from credent.errors import CredentError, Place
from credent.files import FilePath
from credent.review.entries import counted
from credent.review.reader import Finding, Progress, TrailReader, share
from credent.trail.chain import TrailKey

#: Most records start so. Checking their hashes is enough, so they are not parsed.
_SKIPPED = (b'{"event":"rule.', b'{"event":"fact.', b'{"event":"time.')


@frozen
class Verification:
    """What was found, up to the first fault. It is true if there is none."""

    records: int
    sessions: int
    #: The last record's hash. A copy kept elsewhere shows if the last records are removed.
    head: str
    keyed: bool
    fault: Finding | None
    notices: tuple[Finding, ...]
    #: The fault is only that the chain has a key, which was not given.
    lacks_key: bool = False

    @property
    def ok(self) -> bool:
        return self.fault is None

    @property
    def extent(self) -> str:
        return f"{counted(self.records, 'record')} in {counted(self.sessions, 'session')}"

    def __bool__(self) -> bool:
        return self.ok


def verify(
    path: FilePath,
    *later: FilePath,
    key: TrailKey | None = None,
    head: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Check a trail's chain, and that it holds `head`. Each `later` file must continue the last."""
    # An empty file between two others hides nothing, since the chain must still join those.
    later = (*(each for each in later[:-1] if not _is_empty(each)), *later[-1:])
    paths, whole = (path, *later), None
    head = read_head(head)
    for done, each in enumerate(paths):
        link = _link_in(paths[done + 1], key) if done < len(later) else head
        part_done = share(progress, done / len(paths), (done + 1) / len(paths))
        reader = TrailReader(each, key, part_done, link)
        for _ in reader.read(_SKIPPED):
            if reader.fault:
                break
        part = verification_of(reader)
        whole = part if whole is None else _joined(whole, part)
        if whole.ok and link is None and done < len(later):
            fault = Finding(Place(str(paths[done + 1]), 1), f"this does not continue {reader.path}")
            whole = evolve(whole, fault=fault)
        if not whole.ok:
            break
    assert whole is not None
    return whole


def read_head(head: str | None) -> str | None:
    if head is not None and not re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", head):
        raise CredentError(f'a head is the 64 digits that verify printed, and "{head}" is not')
    return head and head.strip().lower()


def verification_of(reader: TrailReader) -> Verification:
    """What a reader has found so far."""
    fault, notices, head = reader.fault, list(reader.notices), reader.expected_head
    if head is None:
        reader.require_records()
    elif not reader.head_line and (fault is None or reader.ends_torn):
        text = f"no record has the hash {head}: the tail was removed, or the chain rewritten"
        fault = Finding(reader.place(reader.lines + 1), text)
    elif reader.head_line and reader.head != head:
        text = "this is the head that was expected, which does not vouch for the records after it"
        notices.append(Finding(reader.place(reader.head_line), text))
    found = reader.records, reader.sessions, reader.head, reader.key is not None, fault
    return Verification(*found, tuple(notices), reader.lacks_key)


def _is_empty(path: FilePath) -> bool:
    return os.path.isfile(path) and not os.path.getsize(path)


def _link_in(path: FilePath, key: TrailKey | None) -> str | None:
    reader = TrailReader(path, key)
    for _, _, first in reader:
        return str(first.get("previous")) if first["event"] == "trail.continued" else None
    reader.require_records()
    return None


def _joined(earlier: Verification, later: Verification) -> Verification:
    return evolve(
        later,
        records=earlier.records + later.records,
        sessions=earlier.sessions + later.sessions,
        notices=earlier.notices + later.notices,
    )
