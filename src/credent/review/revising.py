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
from credent.review.ledger import close
from credent.review.rerunning import Rerun, consult_case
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
        self._session = Session(compiled(rules), rerun.options)
        self._session.tell_own_facts()
        old = rerun.session.program
        self._own = {
            (old.vocabulary.statement(shape, key), cf, source)
            for shape, key, cf, source in own_entries(old, False)
        }
        self._row_changes: list[Change] | None = None

    def follow(self, entry: Entry) -> None:
        record = entry.record
        if record["event"] == "case.scored":
            self._rescore(entry)
        elif record["event"] in ("fact.asserted", "fact.retracted") and record["cf"] is not None:
            cf = read_certainty(record["cf"]) if record["event"] == "fact.asserted" else None
            told = self._facts.statement(record), cf, record["source"]
            if told in self._own:
                self._own.remove(told)
            else:
                location = self._session.program.vocabulary.locate(told[0])
                self._session.apply([(*location, cf, record["source"])])
                if location[0] == LOOSE:
                    self._notice(
                        entry.line, "the new rules do not mention every fact that was told"
                    )

    def changes(self, case: str) -> list[Change]:
        rerun = self._rerun
        if self._row_changes is not None:
            return self._row_changes
        if as_data(self._rules.actions) != as_data(rerun.rules.recorded.actions):
            self._notice(1, "the action rules differ; the recorded actions' effects were applied")
        if "masked" in rerun.opening:
            self._notice(1, "a name in the new rules does not match its pseudonym in the trail")
        return list(_changes(case, rerun.session, self._session))

    def _rescore(self, entry: Entry) -> None:
        rerun, record = self._rerun, entry.record
        old = consult_case(rerun.rules.runnable, record, rerun.options).session
        new = consult_case(self._rules, record, rerun.options).session
        self._row_changes = self._row_changes or []
        self._row_changes += _changes(f"session {record['session']}, row {record['row']}", old, new)

    def _notice(self, line: int, text: str) -> None:
        if all(notice.text != text for notice in self._rerun.findings.notices):
            self._rerun.findings.notice(line, text)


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
