"""What a writer must know about an existing file, found without parsing all of it."""

from __future__ import annotations

import mmap
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.trail import chain
from credent.trail.chain import Record

_RULESET = b'"ruleset":"%b"'


class Tail(NamedTuple):
    """The last whole record, if there is one, and the torn lines after it."""

    last: Record | None
    torn: list[bytes]
    line_is_open: bool


def read_tail(content: mmap.mmap, path: str) -> Tail:
    torn: list[bytes] = []
    last = None
    for line in _lines_backward(content):
        if last := chain.parse(line):
            break
        if not chain.is_torn(line):
            hint = f"see `credent audit verify {path}`, and write to a new file"
            raise CredentError("this trail ends in a line that is no record", Place(path), hint)
        torn.append(line)
    return Tail(last, torn[::-1], content[-1:] != b"\n")


def check_opening(content: mmap.mmap, path: str, key: bytes | None) -> Record | None:
    """The first record. Refuses what is no trail, or has a newer format or another key."""
    content.seek(len(BOM_UTF8) if content[:3] == BOM_UTF8 else 0)
    while line := content.readline():
        line = line.rstrip(b"\r\n")
        if first := chain.parse(line):
            chain.check_format(first, Place(path))
            _check_key(first, line, path, key)
            return first
        if line.strip() and not chain.could_open_a_trail(line):
            raise chain.not_a_trail(path)
    return None


def check_mask(content: mmap.mmap, path: str, mask: Container[str]) -> list[str]:
    """The names that this file, or the one that it continues, masks. `mask` must have them all."""
    masked: set[str] = set()
    for start in (b'{"event":"', b'{"event":"session.started"'):
        content.seek(max(content.find(start, 0), 0))
        names = (chain.parse(content.readline()) or {}).get("masked")
        masked.update(map(str, names) if isinstance(names, list) else ())
    if any(name not in mask for name in masked):
        hint = f"write to it through credent.Trail(path, mask={sorted(masked)}), or use a new file"
        raise CredentError("this trail masks values that would now be written", Place(path), hint)
    return sorted(masked)


def holds_ruleset(content: mmap.mmap, digest: str) -> bool:
    """Whether a whole record names this ruleset. The first such record holds the rules."""
    mentions = records_backward(content, _RULESET % digest.encode())
    return any(record.get("ruleset") == digest for _, record in mentions)


def first_naming(content: mmap.mmap, digest: str) -> Record | None:
    """The record that holds these rules."""
    content.seek(0)
    while (found := content.find(_RULESET % digest.encode())) >= 0:
        _, record = _record_around(content, found)
        if record is not None and record.get("ruleset") == digest:
            return record
    return None


def records_backward(content: mmap.mmap, sign: bytes) -> Iterator[tuple[int, Record]]:
    """The whole records that hold these bytes, each with its offset, the last first."""
    end = len(content)
    while (found := content.rfind(sign, 0, end)) >= 0:
        end, record = _record_around(content, found)
        if record is not None:
            yield end, record


def _record_around(content: mmap.mmap, at: int) -> tuple[int, Record | None]:
    """With the offset of its line. The next `find` begins after that line."""
    content.seek(start := content.rfind(b"\n", 0, at) + 1)
    return start, chain.parse(content.readline().removeprefix(BOM_UTF8))


def _check_key(first: Record, line: bytes, path: str, key: bytes | None) -> None:
    hashed = chain.hasher(key)(chain.start_of(first), line[: -chain.SEAL_LENGTH])
    if hashed.decode() == first["hash"]:
        return
    cause = chain.key_mismatch(first, key) or "this trail's first record has been changed"
    hint = "open it as it was written, with credent.Trail(path, key=...), or use a new file"
    raise CredentError(cause, Place(path), hint)


def _lines_backward(content: mmap.mmap) -> Iterator[bytes]:
    end = len(content)
    while end > 0:
        start = content.rfind(b"\n", 0, end) + 1
        if (line := content[start:end].rstrip(b"\r")).strip():
            yield line.removeprefix(BOM_UTF8)
        end = start - 1
