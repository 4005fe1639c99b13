"""`resume`: rebuilds an engine from a recorded session, for example after a restart."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from credent.engine.knowledge_engine import KnowledgeEngine
from credent.engine.rulebook import Rulebook
from credent.errors import CredentError
from credent.events import Listener
from credent.files import FilePath
from credent.model.conditions import comparisons_in
from credent.model.expressions import Comparison, StepwiseComparison
from credent.model.rules import Call, Ruleset
from credent.review.playback import stand_ins
from credent.review.playback.checker import DerivedEvents, RecordChecker
from credent.review.playback.concealed import pseudonyms_in
from credent.review.playback.findings import Findings
from credent.review.playback.one_session import options_of
from credent.review.reader import TrailReader
from credent.review.recovery.host_facts import HostFactDecoder
from credent.review.recovery.starting_point import session_to_resume
from credent.review.session_index import RecordedSession, SessionIndex
from credent.runtime import Recorder, Stepper
from credent.trail import Trail
from credent.trail.chain import MALFORMED, Record, TrailKey
from credent.trail.codec import as_data
from credent.trail.concealment import Concealment, is_within
from credent.trail.rulesets import own_facts, with_arithmetic
from credent.trail.values import decode
from credent.values.signatures import signature_of


def resume(
    log: FilePath | Trail,
    session: str | None = None,
    key: TrailKey | None = None,
    functions: Mapping[str, Callable[..., object]] | None = None,
    engine_class: Callable[..., KnowledgeEngine] | None = None,
    listener: Listener | None = None,
) -> KnowledgeEngine:
    """An engine where a session (by default the last) stopped. It writes to the same trail.

    No action runs again. `engine_class` brings the rules that were written in Python: it is the
    class, or any function that makes an engine of it. The `listener` hears only of what is new.
    """
    path, key = (log.path, log.key) if isinstance(log, Trail) else (os.fsdecode(log), key)
    index, recorded = session_to_resume(path, key, session)
    reader = index.reader
    place = reader.place(recorded.first_line)
    try:
        resumption = _Resumption(index, recorded, _new_engine(engine_class), functions)
        resumption.catch_up()
    except CredentError as error:
        raise error.at(place) from None
    except MALFORMED as error:
        raise CredentError(f"this session cannot be resumed: {error!r}", place) from error
    audit = log if isinstance(log, Trail) else _reopened(reader, resumption.detail)
    resumption.start_next_session(audit, listener)
    return resumption.engine


class _Resumption:
    def __init__(
        self,
        index: SessionIndex,
        recorded: RecordedSession,
        engine: KnowledgeEngine,
        functions: Mapping[str, Callable[..., object]] | None,
    ) -> None:
        self._index, self._recorded, self.engine = index, recorded, engine
        self._opening = opening = index.opening(recorded).record
        if "masked" in opening:
            raise CredentError("this session is masked, so its facts cannot be had back")
        if opening["event"] != "session.started" or "resumes" in opening:
            raise CredentError("the start of this session is not in this file")
        self.detail = opening["detail"]
        state = self._state = engine._credent
        self._python = state.rulebook.python
        checkpoint = opening.get("checkpoint", {})
        self._ever_used = set(checkpoint.get("without", ()))
        #: How many records at the end belong to a change of rules that was cut short.
        self._dropped = 0
        self._facts = HostFactDecoder(state.rulebook.program.ruleset)
        self._findings = Findings(index.reader.path)
        given = options_of(opening)._replace(firing_limit=state.options.firing_limit)
        functions = state.options.functions if functions is None else functions
        state.options = given._replace(functions=functions).checked()
        state.rulebook = self._rulebook(opening, None, checkpoint.get("order", ()))
        self._listener, self._allows_duplicates = state.listener, state.session.facts.duplication
        state.audit, state.listener = None, (heard := DerivedEvents())
        state.renew()
        state.context = dict(decode(opening["context"]))
        state.was_reset = opening["options"].get("reset", True)
        self._checker = RecordChecker(state.session, heard, opening, self._facts, self._findings)
        if state.was_reset and not checkpoint:
            self._checker.own = own_facts(state.session.program)

    def catch_up(self) -> None:
        state, checker = self._state, self._checker
        checker.allow_for(concealment := Concealment.of(state.text), is_rerun=False)
        left = sum(count for _, count in self._recorded.lineage())
        for entry in self._index.history(self._recorded):
            (line, record), left = entry, left - 1
            if record["event"] == "rules.changed" and record.get("changes", 0) > left:
                self._dropped = left + 1
                break
            given = pseudonyms_in(record["inputs"]) if record["event"] == "inputs.set" else ()
            if private := {name for name in given if is_within(name, concealment.hidden)}:
                cause = "this session cannot be resumed: the trail has only pseudonyms for its"
                raise CredentError(f"{cause} private inputs: {_listed(private)}")
            if record["event"] == "outputs.left_open" or not checker.follow(entry):
                raise CredentError(f"this is no engine's session: it holds {record['event']}")
            if record["event"] == "rules.changed":
                kept = dict(record["kept"]) if "kept" in record else None
                state.rulebook = self._rulebook(record, state.rulebook if kept is None else None)
                checker.change_rules(line, state.rulebook.program, kept)
                checker.allow_for(concealment := Concealment.of(state.text), is_rerun=False)
        self._unwritten = checker.stop(self._recorded.last_line)
        self._check_needs()
        for difference in self._findings.differences:
            hint = "`credent audit replay` says whether the trail or the engine is at fault"
            raise CredentError(difference.text, difference.place, hint)

    def start_next_session(self, audit: FilePath | Trail, listener: Listener | None) -> None:
        """Start the session that continues this one, and finish any interrupted action."""
        if isinstance(audit, Trail) and (audit.pseudonyms or audit.detail != self.detail):
            raise CredentError(f'this session goes on with detail="{self.detail}" and no mask')
        state, session = self._state, self._state.session
        ruleset, options = session.program.ruleset, self._opening["options"]
        state.audit, state.listener = audit, self._listener if listener is None else listener
        resumes = {"session": self._recorded.id, "records": self._recorded.size - self._dropped}
        recorder = Recorder(audit, state.listener, ruleset, state.options, state.context)
        recorder.options = options
        recorder.begin(resumes)
        assert recorder.log is not None
        recorder.log.record(self._unwritten)
        state.recorder = recorder
        session.record_to(recorder)
        session.facts.duplication = self._allows_duplicates
        Stepper(session).expire()
        if self._checker.effects:
            self._checker.effects.finish()

    def _rulebook(
        self, naming: Record, previous: Rulebook | None, order: Sequence[str] = ()
    ) -> Rulebook:
        record = self._index.rules_of(naming)
        recorded = stand_ins.recorded_ruleset(record, naming, stand_ins.FactDecoder())
        text = _with_arithmetic_of(recorded, stand_ins.text_ruleset(record))
        names = {rule.name for rule in recorded.rules} - {rule.name for rule in text.rules}
        if lacking := names - self._python.keys():
            cause = f"this session has rules in Python that were not given: {_listed(lacking)}"
            raise CredentError(cause, hint="pass their class as engine_class=")
        self._ever_used |= names
        text = stand_ins.keeping_actions(text, previous.text) if previous else text
        rulebook = Rulebook(
            text, {n: r for n, r in self._python.items() if n in names}, previous, order
        )
        differing = _rule_texts(recorded) ^ _rule_texts(rulebook.program.ruleset)
        if changed := {name for name, _ in differing}:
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


def _new_engine(make: Callable[..., KnowledgeEngine] | None) -> KnowledgeEngine:
    if make is None:
        return KnowledgeEngine()
    try:
        signature_of(make).bind()
    except TypeError as error:
        hint = "give a function that makes one: engine_class=lambda: Court(...)"
        raise CredentError(f"engine_class cannot be called alone: {error}", hint=hint) from None
    engine = make()
    if not isinstance(engine, KnowledgeEngine):
        raise CredentError(f"engine_class makes no credent.KnowledgeEngine, but {engine!r}")
    return engine


def _reopened(reader: TrailReader, detail: Any) -> FilePath | Trail:
    if reader.key is None and detail == "full":
        return reader.path
    return Trail(reader.path, key=reader.key, detail=detail)


def _rule_texts(ruleset: Ruleset) -> set[tuple[str, str]]:
    """Each rule as text. A class is named without its module, which may be `__main__`."""
    rules = (with_arithmetic(rule, Comparison) for rule in ruleset.rules)
    return {(rule.name, repr(as_data(rule, lambda kind: kind.__name__))) for rule in rules}


def _with_arithmetic_of(recorded: Ruleset, text: Ruleset) -> Ruleset:
    """Rules that 0.1.0 recorded keep its arithmetic, so that their conclusions stand."""
    tests = ((rule.name, test) for rule in recorded.rules for test in comparisons_in(rule.premise))
    old = {name for name, test in tests if isinstance(test, StepwiseComparison)}
    return text.with_rules(
        with_arithmetic(rule, StepwiseComparison) if rule.name in old else rule
        for rule in text.rules
    )


def _listed(names: set[str]) -> str:
    return ", ".join(sorted(names))
