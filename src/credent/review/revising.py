"""What would other rules have decided on the same facts?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from credent.compiler.program import compiled
from credent.compiler.shapes import LOOSE
from credent.compiler.told import own_entries
from credent.core.session import Session
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.review.cases import KINDS, Cases, disagreements, recorded_answer
from credent.review.ledger import close
from credent.review.rerunning import Rerun
from credent.review.restoring import Facts
from credent.review.story import Entry
from credent.terms import read_certainty
from credent.trail.rulesets import as_data


class Change(NamedTuple):
    #: The session, and the row if it scored many.
    case: str
    statement: str
    old: float
    new: float


class Revision:
    """Tells other rules what one session was told. Their file's own facts replace the old ones."""

    def __init__(self, rules: Ruleset, rerun: Rerun, facts: Facts) -> None:
        self._rules, self._rerun, self._facts = rules, rerun, facts
        self._session = Session(compiled(Ruleset() if rules.is_bayesian else rules), rerun.options)
        self._session.tell_own_facts()
        old = rerun.session.program
        self._own = {
            (old.vocabulary.statement(shape, key), cf, source)
            for shape, key, cf, source in own_entries(old, False)
        }
        self._cases = Cases(rules, rerun.options)
        #: By row. Observations have none, so only the last of them counts.
        self._case_changes: dict[object, list[tuple[str, float, float]]] = {}

    def follow(self, entry: Entry) -> None:
        record = entry.record
        if record["event"] in KINDS:
            answers = recorded_answer(record), self._cases.answer(record)
            self._case_changes[record.get("row")] = disagreements(*answers)
        elif record["event"] in ("fact.asserted", "fact.retracted") and record["cf"] is not None:
            cf = read_certainty(record["cf"]) if record["event"] == "fact.asserted" else None
            self._tell(self._facts.statement(record), cf, record["source"])

    def changes(self, session: str) -> Iterator[Change]:
        rerun = self._rerun
        if "masked" in rerun.opening:
            self._notice("a name in the new rules does not match its pseudonym in the trail")
        for row, found in self._case_changes.items():
            case = session if row is None else f"{session}, row {row}"
            yield from (Change(case, *change) for change in found)
        if not self._case_changes:
            if as_data(self._rules.actions) != as_data(rerun.rules.recorded.actions):
                self._notice("the action rules differ, but the recorded effects were applied")
            yield from _changes(session, rerun.session, self._session)

    def _tell(self, statement: Statement, cf: float | None, source: str | None) -> None:
        if (statement, cf, source) in self._own:
            self._own.remove((statement, cf, source))
            return
        shape, key = self._session.program.vocabulary.locate(statement)
        self._session.apply([(shape, key, cf, source)])
        if shape == LOOSE:
            self._notice("the new rules do not mention every fact that was told, such as this")

    def _notice(self, text: str) -> None:
        self._rerun.findings.notice_once(self._rerun.line, text)


def _changes(case: str, old: Session, new: Session) -> Iterator[Change]:
    concluded = {statement for session in (old, new) for statement in _conclusions(session)}
    for statement in sorted(concluded, key=str):
        before, after = _certainty(old, statement), _certainty(new, statement)
        if not close(before, after):
            yield Change(case, str(statement), before, after)


def _conclusions(session: Session) -> Iterator[Statement]:
    statement_at = session.program.vocabulary.statement
    return (statement_at(*location) for location, _ in session.beliefs.conclusions())


def _certainty(session: Session, statement: Statement) -> float:
    return session.beliefs.certainty(*session.program.vocabulary.locate(statement))
