"""What one case came to, read from its records in a single pass."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from credent.model.rules import Ruleset
from credent.review.cases.accounts import Account
from credent.review.cases.sentences import RuleSentences
from credent.review.entries import Entry, case_name
from credent.review.playback.one_session import TrailRules
from credent.review.playback.values import context_of, plain_values
from credent.review.reader import Located
from credent.review.session_index import RecordedSession
from credent.trail.chain import BAD_RECORD, Record
from credent.values.terms import ranked


class RecordedCase:
    """A consultation, an engine's session with those that it resumed, or a scored row."""

    row: int | None = None
    #: Its conclusions have probabilities.
    is_bayesian = False
    #: The statements in which +1 met -1 at any time.
    contradictions: tuple[str, ...] = ()
    #: The last error, or that the session never ended or has a record which cannot be read.
    failure: str | None = None

    _lacks_rules = False

    def __init__(
        self, rules: TrailRules, session: RecordedSession, opening: Record, row: Entry | None
    ) -> None:
        self._trail, self._recorded, self._opening, self._row = rules, session, opening, row
        self._fired: set[str] = set()
        #: The record that names the rules with which it ended.
        self.naming = opening
        self.session = session.id
        #: The last value of each LET. None is missing.
        self.outputs: dict[str, Any] = {}
        #: The last certainty of each statement that a rule concluded: 0 if that was undone.
        self.conclusions: dict[str, float] = {}
        #: What actions asserted and nothing withdrew. A plain fact has None for its certainty.
        self.asserted: dict[str, float | None] = {}
        #: When it began, in UTC.
        self.time: str = (row.record if row else opening)["timestamp"]
        if row is not None:
            self._read_row(row)
        else:
            self._read(rules.index.located(session))
            if not session.ended and self.failure is None:
                self.failure = "it never ended"

    def __repr__(self) -> str:
        return f"<case {self.name}>"

    @cached_property
    def context(self) -> dict[str, Any]:
        return context_of(self._row.record if self._row else self._opening)

    @property
    def recorded_context(self) -> Record:
        context = (self._row.record if self._row else self._opening).get("context")
        return context if isinstance(context, dict) else {}

    @property
    def resumed(self) -> list[str]:
        """The sessions that it went on from, the oldest first."""
        return [session.id for session, _ in self._recorded.lineage()[:-1]]

    @property
    def name(self) -> str:
        return case_name(self.context, self.session, self.row)

    @property
    def last_line(self) -> int:
        return self._row.line if self._row else self._recorded.last_line

    @property
    def leading(self) -> tuple[str, float] | None:
        """The most certain conclusion. One that rules build on leads only if no other can."""
        found = {text: cf for text, cf in self.conclusions.items() if cf}
        if len(found) > 1 and not self.is_bayesian:
            is_read = self.sentences.is_read
            found = {text: cf for text, cf in found.items() if not is_read(text)} or found
        return next(iter(ranked(found).items() if len(found) > 1 else found.items()), None)

    @property
    def rules(self) -> set[str] | None:
        """The names of all that fired or gave a value. None if the trail cannot tell."""
        if self._lacks_rules:
            self._rebuild()
        return None if self._lacks_rules else self._fired

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """Those that were given, by their dotted names."""
        given: dict[str, Any] = {}
        for record in self.records():
            if isinstance(record.get("inputs"), dict):
                given |= record["inputs"]
        return plain_values(given)

    @property
    def digest(self) -> str:
        return str(self.naming.get("ruleset"))

    @property
    def ruleset(self) -> Ruleset:
        """The one that it ended with."""
        return self._trail.or_none(self.naming).recorded

    @property
    def recorded_rules(self) -> Record:
        return self._trail.index.rulesets.get(self.digest, {})

    @property
    def sentences(self) -> RuleSentences:
        return RuleSentences.of(self._trail.or_none(self.naming).runnable)

    @cached_property
    def account(self) -> Account:
        return Account(self._trail, self._recorded, self._opening, self._row)

    def records(self) -> Iterable[Record]:
        if self._row:
            return [self._row.record]
        return (record for _, _, record in self._trail.index.located(self._recorded))

    def _read(self, records: Iterable[Located]) -> None:
        """`+ ""` and `+ 0.0` refuse a field of the wrong type, at less cost than a call."""
        conclusions, fired = self.conclusions, self._fired
        #: The conclusions whose certainty changed after the last figure that is recorded for them.
        stale: set[str] = set()
        asserted: dict[tuple[str, str | None], float | None] = {}
        for line, _, record in records:
            event = record["event"]
            try:
                if event == "rule.fired" or event == "rule.withdrawn":
                    conclusions[text := record["conclusion"] + ""] = record["after"] + 0.0
                    fired.add(record["rule"] + "")
                    stale.discard(text)
                elif event == "fact.asserted" or event == "fact.retracted":
                    if record["statement"] in conclusions:
                        stale.add(record["statement"])
                    if asserted or "action" in record:
                        _follow_assertion(record, asserted)
                elif event == "conclusions.reached":
                    for each in record["conclusions"]:
                        conclusions[text := each["statement"] + ""] = each["cf"] + 0.0
                        stale.discard(text)
                    self._note_fired(record.get("fired"))
                elif event == "outputs.decided":
                    self.outputs |= plain_values(record["outputs"])
                    self._note_fired(record["decided_by"].values())
                elif event == "inputs.set":
                    for name in record["inputs"] if conclusions else ():
                        stale |= conclusions.keys() & self.sentences.choices.get(name, ())
                elif event != "session.started" and event != "session.ended":
                    self._read_rare(record, stale)
            except BAD_RECORD:
                self.failure = f"line {line} is malformed"
        if asserted:
            self.asserted = {text: cf for (text, _), cf in asserted.items()}
        if stale:
            figures = self.account.timeline.certainties()
            conclusions.update((text, figures[text]) for text in stale & figures.keys())

    def _read_rare(self, record: Record, stale: set[str]) -> None:
        event = record["event"]
        if event == "action.fired":
            self._note_fired([record["rule"]])
        elif event in ("session.failed", "action.failed"):
            self.failure = record["error"].partition("\n")[0]
        elif event == "contradiction.found" and record["statement"] not in self.contradictions:
            self.contradictions += (record["statement"] + "",)
        elif event == "rules.changed":
            self.naming, self.outputs = record, {}
            stale.update(self.conclusions)
        elif event in ("evidence.observed", "case.weighed"):
            self.is_bayesian = True
            self.conclusions |= {e["statement"] + "": e["p"] + 0.0 for e in record["posteriors"]}

    def _note_fired(self, names: Iterable[str] | None) -> None:
        if names is None:
            self._lacks_rules = True
        else:
            self._fired.update(map(str, names))

    def _read_row(self, row: Entry) -> None:
        line, record = row
        self.row = record.get("row")
        if record["event"] == "case.weighed":
            return self._read([(line, 0, record)])
        parts = [{"event": "conclusions.reached", "conclusions": record.get("conclusions")}]
        if "outputs" in record:
            parts.append({"decided_by": {}, **record, "event": "outputs.decided"})
        self._read((line, 0, part) for part in parts)
        # A row records neither actions nor contradictions, and a contradicted statement has 0.
        if self.ruleset.actions or 0.0 in self.conclusions.values():
            self._rebuild()

    def _rebuild(self) -> None:
        """Take what the trail leaves out from the steps that replay finds."""
        account = self.account
        steps = account.steps_of_row() if self._row else account.entries()
        if steps is not None and (self._row or account.is_rebuilt):
            recorded, self.conclusions = (self.conclusions, self.outputs.copy()), {}
            kinds = ("rule.", "action.", "contradiction.", "outputs.", *["fact."] * bool(self._row))
            self._read((line, 0, each) for line, each in steps if each["event"].startswith(kinds))
            (self.conclusions, self.outputs), self._lacks_rules = recorded, False


def _follow_assertion(record: Record, asserted: dict[tuple[str, str | None], Any]) -> None:
    asserted.pop(told := (record["statement"] + "", record["source"]), None)
    if isinstance(replaced := record.get("replaces"), dict):
        asserted.pop((replaced["statement"], None), None)
    if record["event"] == "fact.asserted" and "action" in record:
        asserted[told] = record["cf"] and record["cf"] + 0.0
