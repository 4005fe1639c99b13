"""Runs recorded sessions again, on the recorded rules and with none of the host's code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from credent.compiler.program import Program, compiled
from credent.consultation import Result
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.review.entries import Entry
from credent.review.playback import stand_ins
from credent.review.playback.cases import (
    CASE_EVENTS,
    CaseReplay,
    disagreements,
    recorded_answer,
    wrong_outputs,
)
from credent.review.playback.checker import DerivedEvents, RecordChecker
from credent.review.playback.findings import Findings
from credent.review.playback.firings import FiringStep
from credent.review.session_index import RecordedSession, SessionIndex
from credent.runtime import Inspector, Options, Recorder, Session
from credent.trail.chain import BAD_RECORD, Record
from credent.trail.concealment import Concealment


class ReplayRules(NamedTuple):
    recorded: Ruleset
    runnable: Ruleset

    @property
    def concealment(self) -> Concealment:
        return Concealment.of(self.recorded)


_NO_RULES = ReplayRules(Ruleset(), Ruleset())


class TrailRules:
    """The rulesets of a trail, each read once, and the classes that they share."""

    def __init__(self, index: SessionIndex) -> None:
        self.index, self.facts = index, stand_ins.FactDecoder()
        self._known: dict[tuple[str, bool], ReplayRules] = {}
        self._unreadable: set[str] = set()

    def rules_of(self, record: Record) -> ReplayRules:
        key = record["ruleset"], "arithmetic" in record
        if key not in self._known:
            recorded = stand_ins.recorded_ruleset(self.index.rules_of(record), record, self.facts)
            program = compiled(Ruleset() if recorded.is_bayesian else stand_ins.runnable(recorded))
            self._known[key] = ReplayRules(recorded, program.ruleset)
        return self._known[key]

    def or_none(self, record: Record) -> ReplayRules:
        """No rules at all, where those that the record names cannot be had."""
        if (digest := str(record.get("ruleset"))) not in self._unreadable:
            try:
                return self.rules_of(record)
            except BAD_RECORD:
                self._unreadable |= {digest} & self.index.rulesets.keys()
        return _NO_RULES


class SessionReplay:
    """Runs one session again, record by record."""

    def __init__(self, rulesets: TrailRules, session: RecordedSession, findings: Findings) -> None:
        self._rulesets, self._recorded, self.findings = rulesets, session, findings
        self.line, self.opening = rulesets.index.opening(session)
        if self.opening["event"] != "session.started":
            raise CredentError("its session has no start in this file")
        if "resumes" in self.opening:
            raise CredentError("the session that it resumes is not in this file")
        # A masked session may have been killed before its rules were written.
        self.rules = rulesets.rules_of(self.opening) if "ruleset" in self.opening else _NO_RULES
        self.options = options_of(self.opening)._replace(strict=False)
        recorded, self.facts = self.rules.recorded, rulesets.facts
        for_cases = recorded if recorded.is_bayesian else self.rules.runnable
        self.cases = CaseReplay(for_cases, self.options)
        self.facts.forget_opaque()
        heard = DerivedEvents()
        recorder = Recorder(None, heard, self.rules.runnable, self.options, None)
        self.session = Session(compiled(self.rules.runnable), self.options, recorder)
        self._checker = RecordChecker(self.session, heard, self.opening, self.facts, findings)
        self._checker.allow_for(self.rules.concealment)

    def entries(
        self, on_settled: Callable[[int, list[FiringStep]], object] | None = None
    ) -> Iterator[Entry]:
        """Each entry of the history, after it has been checked."""
        self._checker.on_settled = on_settled
        for entry in self._rulesets.index.history(self._recorded):
            self.line = entry.line
            if not self._checker.follow(entry):
                with self.findings.guarding(entry.line):
                    self._check_case(entry)
            elif entry.record["event"] == "rules.changed":
                with self.findings.guarding(entry.line):
                    self._change_rules(entry)
            yield entry
        with self.findings.guarding(self.line):
            if self._checker.stop(self.line):
                self.findings.notice(self.line, "this session breaks off before its last steps")

    def conclusions(self) -> list[Statement]:
        """What the rules have concluded, including the conclusions of unchecked rules."""
        statement_at = self.session.program.vocabulary.statement
        derived = [statement_at(*location) for location, _ in Inspector(self.session).conclusions()]
        return [*derived, *(each for (each, _), by in self._checker.trusted.items() if by)]

    def _check_case(self, entry: Entry) -> None:
        line, record = entry
        if record["event"] not in CASE_EVENTS:
            what = f"the kind {record['event']}, which this release cannot replay"
            self.findings.leave_unchecked(line, what)
        elif "masked" in self.opening:
            what = f"the kind {record['event']}, which needs the text that masking left out"
            self.findings.leave_unchecked(line, what)
        elif unchecked := self.rules.concealment.unchecked:
            self.findings.leave_unchecked(line, f"rows that may rest on {', '.join(unchecked)}")
        else:
            answer = self.cases.answer(record)
            if isinstance(answer, Result) and answer.outputs:
                for text in wrong_outputs(record, answer, self.rules.concealment.unknown):
                    self.findings.differ(line, text)
            for statement, found, said in disagreements(answer, recorded_answer(record)):
                self.findings.differ(line, f"{statement} is {found:.12g}, and not {said:.12g}")

    def _change_rules(self, entry: Entry) -> None:
        rules, old = self._rulesets.rules_of(entry.record), self.session.program
        kept = None
        if "kept" in entry.record:
            # A rule that lacks a test is not compiled as it was.
            before, after = self.rules.concealment.unchecked, rules.concealment.unchecked
            kept = {a: b for a, b in entry.record["kept"] if a not in before and b not in after}
            program = compiled(rules.runnable)
        else:
            program = Program(stand_ins.keeping_actions(rules.runnable, old.ruleset), old)
        self._checker.change_rules(entry.line, program, kept)
        self.rules = rules
        self._checker.allow_for(rules.concealment)


def options_of(opening: Record) -> Options:
    given = opening["options"]
    return Options(given.get("threshold"), given.get("strict", True)).checked()
