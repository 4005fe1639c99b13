"""One session's records, written to several trails and loggers."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, Protocol

from credent.errors import CredentError
from credent.files import FilePath
from credent.trail.chain import Record, header
from credent.trail.writer import Chunks, HostLog, Trail

_RULES = frozenset({"text", "rules", "places", "language"})


def destination(audit: Any, **options: Any) -> Trail | HostLog:
    if isinstance(audit, Trail):
        return audit
    if isinstance(audit, (str, os.PathLike)):
        return Trail(audit, **options)
    if hasattr(audit, "bind") and hasattr(audit, "info"):
        return HostLog(audit)
    raise CredentError(f"audit takes a path, a Trail, a structlog logger or a list, not {audit!r}")


class StructuredLogger(Protocol):
    def info(self, *arguments: Any, **fields: Any) -> object: ...


_Destination = FilePath | Trail | StructuredLogger

#: What `audit=` takes.
Audit = _Destination | Sequence[_Destination] | None


def first_file(audit: Any) -> Any:
    """Of a list, the one that has every record: its first `Trail`, or else its first path."""
    if not isinstance(audit, (list, tuple)):
        return audit
    files = (
        each for kind in (Trail, (str, os.PathLike)) for each in audit if isinstance(each, kind)
    )
    return next(files, audit[0] if audit else None)


class Copies:
    """The first file decides what is hidden, so that no copy shows more than it does.

    It also decides what has happened. What it has taken is owed to the others, and nothing more is
    recorded until they have it.
    """

    def __init__(self, audits: Sequence[Any]) -> None:
        _check(audits)
        first = first_file(audits)
        self._outs: list[Trail | HostLog] = []
        with ExitStack() as opened:
            options: dict[str, Any] = {}
            for audit in (first, *(each for each in audits if each is not first)):
                self._outs.append(out := destination(audit, **options))
                if out is not audit:
                    opened.callback(out.close)
                options = options or _options_of(out)
            self._opened = opened.pop_all()
        main, *others = self._outs
        self.detail, self.key, self.pseudonyms = main.detail, main.key, main.pseudonyms
        self.private_pseudonyms, self.is_idle = main.private_pseudonyms, False
        self._owed = {each: deque[tuple[list[Record], str]]() for each in others}

    def write(self, records: Chunks, session: str) -> None:
        self._deliver()
        batch = [record for chunk in records for record in chunk]
        _write(self._outs[0], batch, session)
        for owed in self._owed.values():
            owed.append((batch, session))
        with suppress(Exception):  # It is raised when the next record is due, or at the end.
            self._deliver()

    def holds_ruleset(self, digest: str) -> bool:
        return all(each.holds_ruleset(digest) for each in self._outs)

    def sync(self) -> None:
        for each in self._outs:
            each.sync()
        self._deliver()

    def close(self) -> None:
        """Close those that were given as paths."""
        with self._opened:
            self.sync_soon()
            self._deliver()

    def sync_soon(self) -> None:
        for each in self._outs:
            each.sync_soon()

    def _deliver(self) -> None:
        failures = []
        for out, owed in self._owed.items():
            try:
                while owed:
                    _write(out, *owed[0])
                    owed.popleft()
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _write(out: Trail | HostLog, batch: list[Record], session: str) -> None:
    """Each has a chain of its own, and needs each ruleset only once."""

    def own(record: Record) -> Record:
        if "ruleset" in record and out.holds_ruleset(record["ruleset"]):
            record = {name: each for name, each in record.items() if name not in _RULES}
        return record | header(out.key is not None) if "chain" in record else record

    out.is_idle = False
    out.write([[*map(own, batch)]], session)


def _options_of(out: Trail | HostLog) -> dict[str, Any]:
    mask = out.pseudonyms.names if out.pseudonyms else frozenset()
    return {"detail": out.detail, "mask": mask, "key": out.key}


def _check(audits: Sequence[Any]) -> None:
    if not audits:
        raise CredentError("audit is an empty list", hint="give None for no trail")
    trails = [each for each in audits if isinstance(each, Trail)]
    if any(_options_of(each) != _options_of(trails[0]) for each in trails):
        cause = "the trails in a list get the same records, and need the same key, mask and detail"
        raise CredentError(cause)
    named = (each.path if isinstance(each, Trail) else each for each in audits)
    places = [os.path.realpath(e) if isinstance(e, (str, os.PathLike)) else id(e) for e in named]
    if len(set(places)) < len(places):
        raise CredentError("audit names one file or logger twice")
