"""One session's part of a trail."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from os import getpid
from typing import TYPE_CHECKING, Any

from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.events import (
    ActionFailed,
    ActionFired,
    AgendaUpdated,
    Event,
    FactAsserted,
    FactRetracted,
    Failed,
    InputsSet,
    RulesChanged,
    Snapshot,
    TimeAdvanced,
    ValuesSettled,
)
from credent.model.rules import Assert, Effect, Halt, Retract, Ruleset
from credent.model.statements import Statement
from credent.trail.chain import Record, header, new_session_id
from credent.trail.concealment import Concealment
from credent.trail.copies import Copies, destination, first_file
from credent.trail.hiding import Hider, without_message
from credent.trail.records import RecordMaker, conditions_tested, session_ended
from credent.trail.rulesets import naming_rules, own_facts
from credent.trail.values import encode, encode_checked
from credent.trail.writer import Chunks, HostLog, Trail

if TYPE_CHECKING:
    from credent.trail.masking import Masker

Context = Mapping[str, Any]

_RECORDS_A_CHUNK = 128
_KIND = itemgetter("event")
_TELLING = frozenset({FactAsserted, FactRetracted, InputsSet})
_DESCRIBING = "event", "context", "ruleset", "name", "arithmetic"

#: The most records that are held back, to be written together.
_MOST_HELD = 250


def begin(
    audit: Any,
    ruleset: Ruleset,
    options: Mapping[str, Any],
    context: Context | None = None,
    resumes: Record | None = None,
    holds_back: bool = False,
) -> SessionLog:
    """Start a session in a trail, given as a path, a `Trail`, a structlog logger or a list.

    One that `holds_back` writes when it ends, unless it grows large or calls the host before that.
    """
    log = _opened(audit, context, {"resumes": resumes} if resumes else {}, holds_back)
    try:
        log.start(ruleset, options, context or {})
    except BaseException:
        log.release()
        raise
    return log


def begin_at_checkpoint(
    audit: Any,
    ruleset: Ruleset,
    options: Mapping[str, Any],
    context: Context | None,
    snapshot: Snapshot,
    earlier: SessionLog | None,
    without: list[str],
) -> SessionLog:
    """Start a session that holds all that an earlier one did. Its records are all or none."""
    from credent.trail import checkpoints

    if isinstance(earlier, MaskedLog) or getattr(first_file(audit), "pseudonyms", None):
        raise CredentError("a masked session cannot be resumed, and so has no checkpoints")
    checkpoints.refuse_private(ruleset, snapshot)
    about = {"after": earlier and earlier.id, "order": snapshot.order, "without": without}
    log = _opened(audit, context, {"checkpoint": about}, holds_back=True)
    if not checkpoints.starts_as_reset(snapshot):
        options = {**options, "reset": False}
    try:
        log.start(ruleset, options, context or {})
        log.write_made(checkpoints.records_of(snapshot, RecordMaker(encode_checked)))
    except BaseException:
        log.abandon()
        raise
    return log


def _opened(audit: Any, context: Context | None, origin: Record, holds_back: bool) -> SessionLog:
    if context is not None and not isinstance(context, Mapping):
        raise CredentError(f"a context is a mapping of names to values, and not {context!r}")
    out = Copies(audit) if isinstance(audit, (list, tuple)) else destination(audit)
    out.is_idle = False
    log = (SessionLog if out.pseudonyms is None else MaskedLog)(out, out is audit, origin)
    if holds_back and not isinstance(out, HostLog):
        log.hold_back()
    return log


class SessionLog:
    """The listener that writes a session's events to a trail."""

    _hider: Hider

    def __init__(self, out: Trail | HostLog | Copies, is_shared: bool, origin: Record) -> None:
        """`origin` has the fields that say what the session goes on from."""
        self.id, self._process = new_session_id(), getpid()
        self._out, self._is_shared, self._origin = out, is_shared, origin
        self._maker = RecordMaker(encode_checked)
        self._counts: Counter[str] = Counter()
        self._unchecked: Container[str] = ()
        self._ended = self._agenda_updated = False
        #: The records that wait to be written, or None if each batch is written at once.
        self._held: list[Record] | None = None

    @property
    def is_inherited(self) -> bool:
        """This process is a fork of the one that began the session."""
        return self._process != getpid()

    def hold_back(self) -> None:
        self._held = []

    def start(self, ruleset: Ruleset, options: Mapping[str, Any], context: Context) -> None:
        self._hider = self._hider_for(ruleset)
        self._write([self._opening(options) | {"context": encode(context)} | self._rules(ruleset)])

    def record(self, events: Iterable[Event]) -> None:
        # An action or a change of rules is always first in a list. Other batches may be lazy.
        first = events[0] if events and isinstance(events, Sequence) else None
        if isinstance(first, AgendaUpdated):
            self.note_agenda_update()
            return
        if isinstance(first, ValuesSettled):
            self._record_outcomes(first.values)
            return
        if events and not isinstance(first, ActionFired):  # An action implies the update.
            self._record_agenda_update()
        if isinstance(first, RulesChanged):
            self._change_rules(first)
        elif events:
            calls = isinstance(first, ActionFired) and not all(map(_is_own, first.rule.effects))
            if records := self._records(events):
                self._write(records, at_once=calls)
            self._agenda_updated = False

    def write(self, records: Iterable[Mapping[str, Any]]) -> None:
        """Add records of other kinds, all or none. Each names its kind under `event`."""
        if encoded := [encode(self._hider.case(record)) for record in records]:
            self._write(encoded)

    def write_made(self, records: Iterable[Record]) -> None:
        """Add records that are encoded already, all or none."""
        self._write(records, at_once=True)

    def note_agenda_update(self) -> None:
        """The agenda has taken in the changed beliefs, which decides what may fire again."""
        self._agenda_updated = True

    def sync(self) -> None:
        self._record_agenda_update()
        self._write_held()
        self._out.sync()

    def end(self) -> None:
        if self._ended:
            return
        try:
            self._record_agenda_update()
            self._write_end()
        finally:
            self.release()

    def __enter__(self) -> SessionLog:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """End the session. If its failure cannot be recorded, it must not seem to end well."""
        if error is not None:
            try:
                # It may quote a row of a table.
                self.record([Failed(without_message(error) if self._hider.is_needed else error)])
            except Exception:
                self.release()
        self.end()

    def abandon(self) -> None:
        """Release it without writing what is held back."""
        self._held = None
        with suppress(CredentError):  # The caller has an error to raise already.
            self.release()

    def release(self) -> None:
        with suppress(CredentError):  # The caller has an error to raise already.
            self._write_held()
        self._ended = True
        if self._is_shared:
            self._out.sync_soon()
        else:
            self._out.close()

    def _write_end(self) -> None:
        self._write([session_ended(self._counts)], at_once=True)

    def _write_held(self) -> None:
        if self._held and not self._ended:
            self._write([], at_once=True)

    def _record_outcomes(self, values: Mapping[str, Any]) -> None:
        if outcomes := self._hider.changed_outcomes(values):
            self._record_agenda_update()
            self._write([conditions_tested(self._hider.listed(outcomes))])
            self._hider.recorded |= outcomes

    def _hider_for(self, ruleset: Ruleset) -> Hider:
        return Hider(Concealment.of(ruleset), lambda v: self._out.private_pseudonyms.of(v))

    def _record_agenda_update(self) -> None:
        if self._agenda_updated:
            self._write([{"event": "agenda.updated"}])
            self._agenda_updated = False

    def _records(self, events: Iterable[Event]) -> Iterable[Record]:
        if self._hider.is_needed:
            events = map(self._hider.event, events)
        return self._made(events)

    def _made(self, events: Iterable[Event]) -> Iterable[Record]:
        if self._out.detail == "full":
            return self._maker.records(events)
        return self._maker.decisions(events, self._unchecked)

    def _opening(self, options: Mapping[str, Any]) -> Record:
        return opening(self._out.key is not None, self._out.detail, encode(options)) | self._origin

    def _change_rules(self, change: RulesChanged) -> None:
        ruleset, kept, changes = change
        record = {"event": "rules.changed", **self._rules(ruleset)}
        record |= {} if kept is None else {"kept": [*kept.items()]}
        self._write([record | {"changes": changes} if changes else record])
        self._hider = self._hider_for(ruleset).after(self._hider)

    def _rules(self, ruleset: Ruleset) -> Record:
        if self._out.detail == "decisions":
            self._unchecked = Concealment.of(ruleset).unchecked
        # A checkpoint repeats its rules, since the search for them would grow with the trail.
        is_repeated = "checkpoint" in self._origin and not self._counts
        return naming_rules(ruleset, (lambda _: False) if is_repeated else self._out.holds_ruleset)

    def _write(self, records: Iterable[Record], at_once: bool = False) -> None:
        """After one write, nothing more is held back: the host's code may be under way."""
        if self._ended:
            raise CredentError("this session has ended", hint="reset the engine to start another")
        if self._process != getpid():
            cause = "this session belongs to the process from which this one was forked"
            raise CredentError(cause, hint="call checkpoint or reset, to begin one of its own")
        held, rest = self._held or [], iter(records)
        if self._held is not None and not at_once:
            first = list(islice(rest, room := _MOST_HELD - len(held)))
            if len(first) < room:
                self._held += first
                self._counts.update(map(_KIND, first))
                return
            rest = chain(first, rest)
        kinds: list[str] = []
        self._out.write(chain([held], _chunks(rest, kinds)), self.id)
        self._held = None
        self._counts.update(kinds)


class MaskedLog(SessionLog):
    """Writes the rules only after the first facts, which show what values to hide.

    The context becomes readable only at the end, because any later fact may mask a part of it.
    """

    _masker: Masker
    _context: Context
    _has_failed = False
    #: The session's description, once that is written.
    _described: Record | None = None
    #: The facts in the rule file. The masked rules leave them out, so their records are marked.
    _own: set[tuple[Statement, float | None, str | None]]

    def start(self, ruleset: Ruleset, options: Mapping[str, Any], context: Context) -> None:
        from credent.trail.masked_records import MaskedRecordMaker
        from credent.trail.masking import Masker

        assert self._out.pseudonyms is not None
        self._masker = Masker(self._out.pseudonyms, ruleset)
        self._hider, self._maker = self._hider_for(ruleset), MaskedRecordMaker(self._masker)
        self._context = dict(context)
        self._masker.context(context)
        self._own = set() if ruleset.is_bayesian else own_facts(compiled(ruleset))
        if "cases" not in options:  # A table's own columns come only with its first rows.
            self._masker.check_names()
        masked = {"masked": sorted(self._out.pseudonyms.names), "own_facts": len(self._own)}
        self._write([self._opening(options) | masked])

    def write(self, records: Iterable[Mapping[str, Any]]) -> None:
        masked = self._masker.records(list(records))
        if self._described is None:
            self._masker.check_names()
        self._describe()
        if masked:
            self._write([encode(record) for record in masked])

    def _write_end(self) -> None:
        self._describe(at_the_end=True)
        super()._write_end()

    def _records(self, events: Iterable[Event]) -> Iterable[Record]:
        if isinstance(events, list) and not (events := _without_times(events)):
            return []
        self._masker.learn(events)
        listed = events if isinstance(events, Sequence) else [None]
        self._has_failed |= isinstance(listed[0], (Failed, ActionFailed))
        if not _TELLING.issuperset(map(type, listed)):
            self._describe()
        elif self._own:
            return list(map(self._marked, events, self._made(events)))
        return self._made(events)

    def _record_outcomes(self, values: Mapping[str, Any]) -> None:
        if self._hider.concealment.conditions:
            self._describe()
        super()._record_outcomes(values)

    def _hider_for(self, ruleset: Ruleset) -> Hider:
        return self._masker.hider

    def _marked(self, event: Any, record: Record) -> Record:
        is_told = isinstance(event, FactAsserted) and event.cf is not None
        is_own = is_told and (event.fact, event.cf, event.source) in self._own
        return record | {"own": True} if is_own else record

    def _change_rules(self, change: RulesChanged) -> None:
        self._describe()
        self._masker.follow(change.ruleset)
        super()._change_rules(change._replace(ruleset=self._masker.ruleset()))

    def _describe(self, at_the_end: bool = False) -> None:
        earlier = self._described
        if earlier is not None and not at_the_end:
            return
        context = self._masker.context(self._context)
        # After a failure, the context may name a value that only a refused fact would have masked.
        is_known = at_the_end and not self._has_failed
        rules = self._rules(self._masker.ruleset()) if earlier is None else {}
        record = {
            **(earlier or {"event": "session.described"}),
            "context": encode(context if is_known else self._masker.fully_masked(context)),
            **rules,
        }
        if record != earlier:
            self._write([record])
        self._described = {name: record[name] for name in _DESCRIBING if name in record}


def opening(is_keyed: bool, detail: str, encoded_options: Record) -> Record:
    return {
        "event": "session.started",
        **header(is_keyed),
        "version": _version(),
        "detail": detail,
        "options": encoded_options,
    }


def _without_times(events: list[Event]) -> list[Event]:
    """A time may equal a masked value, or follow from one. Only resuming would need it."""
    return [
        e._replace(expires=None) if type(e) is FactAsserted and e.expires is not None else e
        for e in events
        if type(e) is not TimeAdvanced
    ]


def _is_own(effect: Effect) -> bool:
    """Whether it runs none of the host's code."""
    return isinstance(effect, (Assert, Retract, Halt))


def _chunks(records: Iterator[Record], kinds: list[str]) -> Chunks:
    while chunk := list(islice(records, _RECORDS_A_CHUNK)):
        kinds += map(_KIND, chunk)
        yield chunk


@cache
def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("credent")
    except PackageNotFoundError:
        return "unknown"
