"""An engine in the state of a recorded session, which is how one survives a restart."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from credent.engine.knowledge_engine import KnowledgeEngine
from credent.engine.rulebook import Rulebook
from credent.engine.state import State
from credent.errors import CredentError, Place
from credent.model.rules import Call, Ruleset
from credent.review.playback.checker import Follower, Heard
from credent.review.playback.findings import Findings
from credent.review.playback.one_session import options_of
from credent.review.playback.stand_ins import Facts, keeping_actions, recorded_ruleset, text_ruleset
from credent.review.reader import MALFORMED, Reader
from credent.review.recovery.host_facts import HostFacts
from credent.review.session_index import Archive, RecordedSession
from credent.runtime.recording import Recorder
from credent.trail import Trail
from credent.trail.chain import Key, Record
from credent.trail.rulesets import as_data
from credent.trail.values import decode
from credent.trail.writer import Path


def resume(
    log: Path | Trail,
    session: str | None = None,
    key: Key | None = None,
    functions: Mapping[str, Callable[..., object]] | None = None,
    engine_class: Callable[..., KnowledgeEngine] | None = None,
) -> KnowledgeEngine:
    """An engine where a session (by default the last) left off, writing on in the same trail.

    No action runs again. `engine_class` brings the rules that were written in Python: it is the
    class, or any function that makes an engine of it.
    """
    reader = Reader(log.path, log.key) if isinstance(log, Trail) else Reader(log, key)
    with Archive(reader) as archive:
        recorded = _session_to_resume(archive, session)
        place = reader.place(recorded.lines[0])
        try:
            resumption = _Resumption(archive, recorded, _new_engine(engine_class), functions)
            resumption.catch_up()
        except CredentError as error:
            raise error.at(place) from None
        except MALFORMED as error:
            raise CredentError(f"this session cannot be resumed: {error!r}", place) from error
    resumption.go_on(log if isinstance(log, Trail) else _reopened(reader, resumption.detail))
    return resumption.engine


class _Resumption:
    def __init__(
        self,
        archive: Archive,
        recorded: RecordedSession,
        engine: KnowledgeEngine,
        functions: Mapping[str, Callable[..., object]] | None,
    ) -> None:
        self._archive, self._recorded, self.engine = archive, recorded, engine
        self._opening = opening = archive.opening(recorded).record
        if "masked" in opening:
            raise CredentError("this session is masked, so its facts cannot be had back")
        if opening["event"] != "session.started" or "resumes" in opening:
            raise CredentError("the start of this session is not in this file")
        self.detail = opening["detail"]
        self._state: State = engine._credent
        state = self._state
        self._python = state.rulebook.python
        self._ever_used: set[str] = set()
        self._facts = HostFacts(state.rulebook.program.ruleset)
        self._findings = Findings(archive.reader.path)
        given = options_of(opening)._replace(firing_limit=state.options.firing_limit)
        functions = state.options.functions if functions is None else functions
        state.options = given._replace(functions=functions).checked()
        state.rulebook = self._rulebook(opening, None)
        self._listener, self._allows_duplicates = state.listener, state.session.facts.duplication
        state.audit, state.listener = None, (heard := Heard())
        state.renew()
        state.context = dict(decode(opening["context"]))
        state.was_reset = opening["options"].get("reset", True)
        self._follower = Follower(state.session, heard, opening, self._facts, self._findings)

    def catch_up(self) -> None:
        state, follower = self._state, self._follower
        for entry in self._archive.history(self._recorded):
            line, record = entry
            if not follower.follow(entry):
                raise CredentError(f"this is no engine's session: it holds {record['event']}")
            if record["event"] == "rules.changed":
                rulebook = self._rulebook(record, state.rulebook)
                follower.change_rules(line, partial(state.change_rules, rulebook))
        self._owed = follower.stop(self._recorded.lines[-1])
        self._check_needs()
        for difference in self._findings.differences:
            hint = "`credent audit replay` says whether the trail or the engine is at fault"
            raise CredentError(difference.text, difference.place, hint)

    def go_on(self, audit: Path | Trail) -> None:
        """Start the session that continues this one, and finish what a kill cut off."""
        if isinstance(audit, Trail) and (audit.pseudonyms or audit.detail != self.detail):
            raise CredentError(f'this session goes on with detail="{self.detail}" and no mask')
        state, session = self._state, self._state.session
        ruleset, options = session.program.ruleset, self._opening["options"]
        state.audit, state.listener = audit, self._listener
        resumes = {"session": self._recorded.id, "records": len(self._recorded.lines)}
        recorder = Recorder(audit, state.listener, ruleset, state.options, state.context)
        recorder.options = options
        recorder.begin(resumes)
        assert recorder.log is not None
        recorder.log.record(self._owed)
        state.recorder = session.listener = session.beliefs.listener = recorder
        session.facts.duplication = self._allows_duplicates
        if self._follower.effects:
            self._follower.effects.finish()

    def _rulebook(self, naming: Record, previous: Rulebook | None) -> Rulebook:
        record = self._archive.rules_of(naming)
        recorded, text = recorded_ruleset(record, Facts()), text_ruleset(record)
        names = {rule.name for rule in recorded.rules} - {rule.name for rule in text.rules}
        if lacking := names - self._python.keys():
            cause = f"this session has rules in Python that were not given: {_listed(lacking)}"
            raise CredentError(cause, hint="pass their class as engine_class=")
        self._ever_used |= names
        text = keeping_actions(text, previous.text) if previous else text
        rulebook = Rulebook(text, {n: r for n, r in self._python.items() if n in names}, previous)
        if changed := {name for name, _ in _shapes(recorded) ^ _shapes(rulebook.program.ruleset)}:
            cause = f"these rules are not as they were in this session: {_listed(changed)}"
            raise CredentError(cause, hint="resume with the old ones, then change them")
        return rulebook

    def _check_needs(self) -> None:
        state = self._state
        actions = state.session.program.ruleset.actions
        calls = {e.function for a in actions for e in a.effects if isinstance(e, Call)}
        if lacking := calls - set(state.options.functions or ()):
            cause = f"the rules call functions that were not given: {_listed(lacking)}"
            raise CredentError(cause, hint="pass them in functions=")
        if extra := self._python.keys() - self._ever_used:
            cause = f"the engine has rules that this session had not: {_listed(extra)}"
            raise CredentError(cause, hint="resume without them, then use add_rules")
        self._facts.check_needs(state.session)


def _session_to_resume(archive: Archive, wanted: str | None) -> RecordedSession:
    reader = archive.reader
    reader.require_records()
    if reader.fault and not reader.ends_torn:
        hint = "pass it as key=" if reader.lacks_key else "only an intact trail is resumed"
        raise CredentError(reader.fault.text, reader.fault.place, hint)
    if not archive.sessions:
        raise CredentError("this trail holds no session to resume", Place(reader.path))
    return next(reversed(archive.sessions.values())) if wanted is None else archive.find(wanted)


def _new_engine(make: Callable[..., KnowledgeEngine] | None) -> KnowledgeEngine:
    if make is None:
        return KnowledgeEngine()
    try:
        inspect.signature(make).bind()
    except TypeError as error:
        hint = "give a function that makes one: engine_class=lambda: Court(...)"
        raise CredentError(f"engine_class cannot be called alone: {error}", hint=hint) from None
    engine = make()
    if not isinstance(engine, KnowledgeEngine):
        raise CredentError(f"engine_class makes no credent.KnowledgeEngine, but {engine!r}")
    return engine


def _reopened(reader: Reader, detail: Any) -> Path | Trail:
    if reader.key is None and detail == "full":
        return reader.path
    return Trail(reader.path, key=reader.key, detail=detail)


def _shapes(ruleset: Ruleset) -> set[tuple[str, str]]:
    """Each rule as text. A class is known by its own name: its module may be run or imported."""
    return {(rule.name, repr(as_data(rule, lambda kind: kind.__name__))) for rule in ruleset.rules}


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(names))
