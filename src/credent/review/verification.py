"""Is the trail intact?"""

from __future__ import annotations

import os
import re

from attrs import evolve, frozen

from credent.errors import CredentError, Place
from credent.review.reader import Finding, Progress, Reader, share
from credent.review.wording import counted
from credent.trail.chain import Key
from credent.trail.writer import Path


@frozen
class Verification:
    """What was found, up to the first fault. It is true if there is none."""

    records: int
    sessions: int
    #: The last record's hash. Kept elsewhere, it shows a tail that is removed later.
    head: str
    keyed: bool
    fault: Finding | None
    notices: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        return self.fault is None

    @property
    def extent(self) -> str:
        return f"{counted(self.records, 'record')} in {counted(self.sessions, 'session')}"

    def __bool__(self) -> bool:
        return self.ok


def verify(
    path: Path,
    *later: Path,
    key: Key | None = None,
    head: str | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Check a trail's chain, and that it holds `head`. Each `later` file must continue the last."""
    # An empty file between two others hides nothing, since the chain must still join those.
    later = (*(each for each in later[:-1] if not _is_empty(each)), *later[-1:])
    paths, whole = (path, *later), None
    head = read_head(head)
    for done, each in enumerate(paths):
        reader = Reader(each, key, share(progress, done / len(paths), (done + 1) / len(paths)))
        link = _link_in(paths[done + 1], key) if done < len(later) else head
        part = _verify_file(reader, link)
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


def outcome(reader: Reader, head: str | None = None, head_line: int | None = None) -> Verification:
    """What a reader found, and whether it met the `head` that was expected, at `head_line`."""
    fault, notices = reader.fault, list(reader.notices)
    if head is None:
        reader.require_records()
    elif head_line is None and (fault is None or reader.ends_torn):
        text = f"no record has the hash {head}: the tail was removed, or the chain rewritten"
        fault = Finding(reader.place(reader.lines + 1), text)
    elif head_line is not None and reader.head != head:
        text = "this is the head that was expected, which does not vouch for the records after it"
        notices.append(Finding(reader.place(head_line), text))
    keyed = reader.key is not None
    return Verification(reader.records, reader.sessions, reader.head, keyed, fault, tuple(notices))


def _verify_file(reader: Reader, head: str | None) -> Verification:
    head_line = None
    for line, _, _ in reader.skim(head):
        if reader.fault:
            break
        if reader.head == head:
            head_line = line
    return outcome(reader, head, head_line)


def _is_empty(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.getsize(path)


def _link_in(path: Path, key: Key | None) -> str | None:
    reader = Reader(path, key)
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
