"""One session's part of a trail."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from credent.errors import CredentError
from credent.events import ActionFired, Event, FactAsserted, FactRetracted, RulesChanged
from credent.model.rules import Ruleset
from credent.trail.chain import FORMAT, Record, chain_name
from credent.trail.detail import decisions
from credent.trail.records import Scribe
from credent.trail.rulesets import describe, unchecked_rules
from credent.trail.values import encode
from credent.trail.writer import Chunks, HostLog, Trail

if TYPE_CHECKING:
    from credent.trail.masking import Masker

Context = Mapping[str, Any]

_RECORDS_A_CHUNK = 128


def begin(
    audit: Any,
    ruleset: Ruleset,
    options: Mapping[str, Any],
    context: Context | None = None,
    resumes: Record | None = None,
) -> SessionLog:
    """Start a session in a trail, given as a path, a `Trail` or a structlog logger."""
    if context is not None and not isinstance(context, Mapping):
        raise CredentError(f"a context is a mapping of names to values, and not {context!r}")
    out = _destination(audit)
    log = (SessionLog if out.pseudonyms is None else MaskedLog)(out, out is audit, resumes)
    try:
        log.start(ruleset, options, context or {})
    except BaseException:
        log.release()
        raise
    return log


class SessionLog:
    """The listener that writes a session's events to a trail."""

    def __init__(self, out: Trail | HostLog, is_shared: bool, resumes: Record | None) -> None:
        self.id = os.urandom(8).hex()
        self._out, self._is_shared, self._resumes = out, is_shared, resumes
        self._scribe = Scribe()
        self._counts: Counter[str] = Counter()
        self._unchecked: Container[str] = ()
        self._ended = self._agenda_updated = False

    def start(self, ruleset: Ruleset, options: Mapping[str, Any], context: Context) -> None:
        self._write([self._opening(options) | {"context": encode(context)} | self._rules(ruleset)])

    def record(self, events: Iterable[Event]) -> None:
        # Actions and changes of rules come alone, and never in a settling that is told lazily.
        first = events[0] if events and isinstance(events, Sequence) else None
        if events and not isinstance(first, ActionFired):  # An action implies the update.
            self._record_agenda_update()
        if isinstance(first, RulesChanged):
            self._change_rules(first.ruleset)
        elif events:
            self._write(self._records(events))
            self._agenda_updated = False

    def write(self, records: Iterable[Mapping[str, Any]]) -> None:
        """Add records of further kinds, all or none. Each names its kind under `event`."""
        if encoded := [encode(record) for record in records]:
            self._write(encoded)

    def note_agenda_update(self) -> None:
        """The agenda has learnt of changed beliefs, which decides what may fire again."""
        self._agenda_updated = True

    def sync(self) -> None:
        self._record_agenda_update()
        self._out.sync()

    def end(self) -> None:
        if self._ended:
            return
        try:
            self._record_agenda_update()
            self._write([{"event": "session.ended", "counts": dict(sorted(self._counts.items()))}])
        finally:
            self.release()

    def release(self) -> None:
        self._ended = True
        if self._is_shared:
            self._out.sync_soon()
        else:
            self._out.close()

    def _record_agenda_update(self) -> None:
        if self._agenda_updated:
            self._write([{"event": "agenda.updated"}])
            self._agenda_updated = False

    def _records(self, events: Iterable[Event]) -> Iterable[Record]:
        if self._out.detail == "full":
            return self._scribe.records(events)
        return decisions(events, self._scribe, self._unchecked)

    def _opening(self, options: Mapping[str, Any]) -> Record:
        return {
            "event": "session.started",
            "format": FORMAT,
            "chain": chain_name(self._out.key),
            "version": _version(),
            "detail": self._out.detail,
            "options": encode(options),
            **({"resumes": self._resumes} if self._resumes else {}),
        }

    def _change_rules(self, ruleset: Ruleset) -> None:
        self._write([{"event": "rules.changed", **self._rules(ruleset)}])

    def _rules(self, ruleset: Ruleset) -> Record:
        if self._out.detail == "decisions":
            self._unchecked = unchecked_rules(ruleset)
        digest, content = describe(ruleset)
        named = {"ruleset": digest, "name": ruleset.name}
        return named if self._out.holds_ruleset(digest) else named | content

    def _write(self, records: Iterable[Record]) -> None:
        if self._ended:
            raise CredentError("this session has ended", hint="reset the engine to start another")
        kinds: list[str] = []
        self._out.write(_chunks(iter(records), kinds), self.id)
        self._counts.update(kinds)


class MaskedLog(SessionLog):
    """Holds back the rules and the context until the opening facts have shown what to hide."""

    _masker: Masker
    _waiting: Context | None = None

    def start(self, ruleset: Ruleset, options: Mapping[str, Any], context: Context) -> None:
        from credent.trail.masking import Masker

        assert self._out.pseudonyms is not None
        self._masker = Masker(self._out.pseudonyms, ruleset)
        self._masker.learn_context(context)
        if "cases" not in options:  # A table's own columns come only with its first rows.
            self._masker.check_names()
        self._write([self._opening(options) | {"masked": sorted(self._out.pseudonyms.names)}])
        self._waiting = dict(context)

    def write(self, records: Iterable[Mapping[str, Any]]) -> None:
        masked = self._masker.records(list(records))
        if self._waiting is not None:
            self._masker.check_names()
        self._describe()
        super().write(masked)

    def end(self) -> None:
        try:
            self._describe()
        finally:
            super().end()

    def _records(self, events: Iterable[Event]) -> Iterable[Record]:
        masked = self._masker.events(events)
        if not all(isinstance(event, (FactAsserted, FactRetracted)) for event in events):
            self._describe()
        return super()._records(masked)

    def _change_rules(self, ruleset: Ruleset) -> None:
        self._describe()
        self._masker.follow(ruleset)
        super()._change_rules(self._masker.ruleset())

    def _describe(self) -> None:
        if self._waiting is not None and not self._ended:
            context = encode(self._masker.context(self._waiting))
            rules = self._rules(self._masker.ruleset())
            self._write([{"event": "session.described", "context": context, **rules}])
            self._waiting = None


def _chunks(records: Iterator[Record], kinds: list[str]) -> Chunks:
    while chunk := list(islice(records, _RECORDS_A_CHUNK)):
        kinds += map(itemgetter("event"), chunk)
        yield chunk


def _destination(audit: Any) -> Trail | HostLog:
    if isinstance(audit, Trail):
        return audit
    if isinstance(audit, (str, os.PathLike)):
        return Trail(audit)
    if hasattr(audit, "bind") and hasattr(audit, "info"):
        return HostLog(audit)
    raise CredentError(f"audit takes a path, a Trail or a structlog logger, and not {audit!r}")


@cache
def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("credent")
    except PackageNotFoundError:
        return "unknown"
