"""All that can be told of one case: its steps, rebuilt where the trail has none, and its proofs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from credent.events import Event
from credent.explanation import tree
from credent.explanation.proofs import Step, ValueStep
from credent.explanation.proving import steps_behind
from credent.review.cases.timeline import Timeline
from credent.review.entries import Entry
from credent.review.playback.cases import CaseReplay, disagreements, recorded_answer, wrong_outputs
from credent.review.playback.findings import Findings
from credent.review.playback.one_session import SessionReplay, TrailRules, options_of
from credent.review.session_index import RecordedSession
from credent.runtime import Session
from credent.trail.chain import BAD_RECORD, Record
from credent.trail.records import RecordMaker
from credent.values.totals import close

REBUILT = "steps rebuilt by replay"
NOT_REBUILT = "no steps are shown, because replay does not reach the recorded figures"

_maker = RecordMaker()


class Proofs(NamedTuple):
    steps: dict[str, Step]
    values: dict[str, ValueStep]


class _Replayed(NamedTuple):
    session: Session
    #: With the steps that the trail leaves out. Empty if it has them.
    entries: list[Entry]
    is_checked_whole: bool = True


class Account:
    """Its figures are always the recorded ones. Replay only adds to them, and only if it agrees."""

    def __init__(
        self, rules: TrailRules, session: RecordedSession, opening: Record, row: Entry | None
    ) -> None:
        self._rules, self._session, self._opening, self._row = rules, session, opening, row
        is_scored = row is not None and row.record["event"] == "case.scored"
        self._lacks_steps = is_scored or (
            opening.get("detail") == "decisions" and not rules.or_none(opening).recorded.is_bayesian
        )

    @property
    def is_rebuilt(self) -> bool:
        return self._rebuilt is not None

    @property
    def note(self) -> str | None:
        return None if not self._lacks_steps else REBUILT if self.is_rebuilt else NOT_REBUILT

    @cached_property
    def timeline(self) -> Timeline:
        return self._rebuilt or self._timeline_of(self._recorded(), rebuilt=False)

    def entries(self) -> Iterable[Entry]:
        """Its records, and any rebuilt steps. Those have no hash, and their outcome's line."""
        if self._rebuilt and self._replayed:
            return self._replayed.entries
        return [self._row] if self._row else self._rules.index.history(self._session)

    def steps_of_row(self) -> list[Entry] | None:
        return self._replayed and self._replayed.entries

    def reasons(self) -> Iterator[str]:
        """The lines of the proofs of its outputs and verdicts, if there are proofs."""
        if proofs := self.proofs:
            goals: list[Step | ValueStep] = [proofs.values[n] for n in self.timeline.outputs]
            goals += [proofs.steps[each.text] for each in self.timeline.verdicts()]
            yield from tree.lines(goals, *proofs)

    @cached_property
    def proofs(self) -> Proofs | None:
        """As `explain` gives them. None where replay lacks a value or a test, or disagrees."""
        timeline, rules = self.timeline, self._rules.or_none(self.timeline.naming)
        if rules.recorded.is_bayesian or rules.concealment.hidden or rules.concealment.unchecked:
            return None
        if not (self._replayed and self._replayed.is_checked_whole):
            return None
        session, outcomes = self._replayed.session, timeline.outcomes()
        with suppress(*BAD_RECORD):
            places = (session.program.vocabulary.locate(each.statement) for each in outcomes)
            proofs = Proofs(*steps_behind(session, [*timeline.outputs, *places]))
            if all(close(proofs.steps[each.text].cf, each.cf) for each in outcomes):
                return proofs
        return None

    @cached_property
    def _rebuilt(self) -> Timeline | None:
        if self._lacks_steps and self._replayed:
            timeline = self._timeline_of(self._replayed.entries, rebuilt=True)
            return timeline if timeline.agrees() else None
        return None

    @cached_property
    def _replayed(self) -> _Replayed | None:
        with suppress(*BAD_RECORD):
            return self._row_replayed(self._row) if self._row else self._session_replayed()
        return None

    def _session_replayed(self) -> _Replayed | None:
        findings, entries = Findings(self._rules.index.reader.path), list[Entry]()
        replay = SessionReplay(self._rules, self._session, findings)

        def add_steps(line: int, steps: Iterable[Any]) -> None:
            records = _maker.records(step.event for step in steps)
            entries.extend(Entry(line, record) for record in records)

        for entry in replay.entries(add_steps if self._lacks_steps else None):
            if self._lacks_steps:
                entries.append(entry)
        # The steps of a settling are known only after its outcomes, and are told before them.
        entries.sort(key=lambda each: (each.line, "hash" in each.record))
        replayed = _Replayed(replay.session, entries, not findings.unchecked)
        return None if findings.differences else replayed

    def _row_replayed(self, row: Entry) -> _Replayed | None:
        (line, case), rules, entries = row, self._rules.rules_of(self._opening), list[Entry]()

        def add_steps(events: Iterable[Event]) -> None:
            for record in _maker.records(events):
                if record["event"] == "inputs.set":
                    record["inputs"] = case["inputs"]
                elif record["event"] == "outputs.decided":
                    record["outputs"] = {name: case["outputs"][name] for name in record["outputs"]}
                entries.append(Entry(line, record))

        cases = CaseReplay(rules.runnable, options_of(self._opening))
        result = cases.score(case, SimpleNamespace(record=add_steps))
        is_wrong = result.outputs and any(wrong_outputs(case, result, rules.concealment.unknown))
        if is_wrong or disagreements(result, recorded_answer(case)):
            return None
        return _Replayed(result.session, [*entries, row])

    def _recorded(self) -> Iterator[Entry]:
        """A row is taken apart into the records that a session would have."""
        if self._row is None:
            yield from self._rules.index.history(self._session)
            return
        line, case = self._row
        yield Entry(line, {"event": "inputs.set", "inputs": case.get("inputs", {})})
        with suppress(*BAD_RECORD):
            for fact in case.get("facts", ()):
                yield Entry(line, {**fact, "event": "fact.asserted", "source": None})
        yield self._row

    def _timeline_of(self, entries: Iterable[Entry], rebuilt: bool) -> Timeline:
        timeline = Timeline(self._rules, self._opening, rebuilt)
        for entry in entries:
            try:
                timeline.add(entry)
            except BAD_RECORD:
                timeline.mention(entry)
        return timeline
