"""What would other rules have decided on the same facts?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from credent.compiler.program import compiled
from credent.compiler.schemas import LOOSE
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.model.statements import Statement, tokenize
from credent.review.playback.arithmetic import close
from credent.review.playback.cases import KINDS, Cases, disagreements, recorded_answer
from credent.review.playback.one_session import Rerun
from credent.review.playback.stand_ins import Facts
from credent.review.playback.unmasking import Unmasking, is_pseudonym
from credent.review.story import Entry
from credent.runtime.session import Session
from credent.trail.chain import Record
from credent.trail.rulesets import as_data, own_facts
from credent.values.terms import read_certainty


class Change(NamedTuple):
    #: The session, and the row if it scored many.
    case: str
    statement: str
    old: float
    new: float


class Revision:
    """Tells other rules what one session was told. Their file's own facts replace the old ones."""

    def __init__(
        self, rules: Ruleset, rerun: Rerun, facts: Facts, unmasking: Unmasking | None
    ) -> None:
        self._rules, self._rerun, self._facts, self._unmasking = rules, rerun, facts, unmasking
        self._own = own_facts(rerun.session.program)
        #: In a masked session, the records say which facts stood beside the rules.
        self._own_told: set[tuple[Statement, str | None]] = set()
        #: What each source last said of a statement, with the line. None stands for a retraction.
        self._told: dict[tuple[Statement, str | None], tuple[float | None, int]] = {}
        self._cases = Cases(rules, rerun.options)
        #: By row. Observations have none, so only the last of them counts.
        self._case_changes: dict[object, list[tuple[str, float, float]]] = {}
        #: The rows of which not all changes can be known. None stands for the session itself.
        self.undecided: set[object] = set()

    def follow(self, entry: Entry) -> None:
        line, record = entry
        if record["event"] in KINDS:
            self._case_changes[row := record.get("row")] = []
            try:
                self._case_changes[row] = self._revise_case(record)
            except CredentError as error:
                self._leave_undecided(row, f"the new rules fail here: {error.cause}")
        elif record["event"] in ("fact.asserted", "fact.retracted") and record["cf"] is not None:
            cf = read_certainty(record["cf"]) if record["event"] == "fact.asserted" else None
            statement, source = self._facts.statement(record), record["source"]
            if (statement, cf, source) in self._own:
                self._own.remove((statement, cf, source))
            elif record.get("own") and (statement, source) not in self._own_told:
                self._own_told.add((statement, source))
            else:
                self._told[statement, source] = cf, line

    def changes(self, session: str) -> Iterator[Change]:
        if not self._case_changes and "cases" not in self._rerun.opening["options"]:
            try:
                self._case_changes[None] = [] if self._rules.is_bayesian else self._revise_session()
            except CredentError as error:
                self._leave_undecided(None, f"the old or the new rules fail here: {error.cause}")
        for row, found in self._case_changes.items():
            case = session if row is None else f"{session}, row {row}"
            yield from (Change(case, *change) for change in found)

    def _revise_session(self) -> list[tuple[str, float, float]]:
        rerun, unmasking, told = self._rerun, self._unmasking, self._told
        if as_data(self._rules.actions) != as_data(rerun.rules.recorded.actions):
            self._notice("the action rules differ, but the recorded effects were applied")
        old = {each: _certainty(rerun.session, each) for each in rerun.conclusions()}
        rules, doubted = self._rules, frozenset[str]()
        recorded = {}
        if unmasking is not None:
            if "own_facts" not in rerun.opening:
                self._notice("any facts that stood beside the old rules are kept, as given ones")
            unmasking.learn(value for statement, _ in told for value in statement.values)
            recorded = {unmasking.statement(statement): statement for statement, _ in told}
            told = {(unmasking.statement(s), unmasking.value(by)): v for (s, by), v in told.items()}
            old = {unmasking.statement(statement): cf for statement, cf in old.items()}
            actions = {action.name for action in rules.actions}
            doubted = (
                unmasking.in_doubt([s for s, _ in told], old, [by for _, by in told]) - actions
            )
            rules = self._without(doubted, None)
        new = Session(compiled(rules), rerun.options)
        new.tell_own_facts()
        for (statement, source), (cf, line) in told.items():
            shape, key = new.program.vocabulary.locate(statement, typed=True)
            new.apply([(shape, key, cf, source)])
            if shape == LOOSE and not doubted:
                text = "the new rules do not mention every fact that was told, such as this"
                rerun.findings.notice_once(line, text)
        statement_at = new.program.vocabulary.statement
        concluded = {*old, *(statement_at(*at) for at, _ in new.beliefs.conclusions())}
        changes = []
        for each in sorted(concluded, key=str):
            before = old.get(each) or _certainty(rerun.session, recorded.get(each, each))
            if not (close(before, after := _certainty(new, each)) or self._hides(each, doubted)):
                changes.append((str(each), before, after))
        return changes

    def _revise_case(self, record: Record) -> list[tuple[str, float, float]]:
        unmasking = self._unmasking
        if unmasking is None:
            return disagreements(recorded_answer(record), self._cases.answer(record))
        record, row = self._unmasked(record), record.get("row")
        old = recorded_answer(record)
        if self._rules.is_bayesian:
            said = [*old, *(each["statement"] for each in record.get("evidence", [record]))]
            if any(is_pseudonym(token) for each in _read(said) for token in each.values):
                self._leave_undecided(row, "the new rules cannot read the masked words here")
                return []
            return disagreements(old, self._cases.answer(record))
        told = _read(fact["statement"] for fact in record["facts"])
        doubted = unmasking.in_doubt(told, _read(old), ())
        new = Cases(self._without(doubted, row), self._rerun.options).answer(record)
        found = disagreements(old, new)
        return [each for each in found if not self._hides(Statement(tokenize(each[0])), doubted)]

    def _unmasked(self, part: Any, name: str = "") -> Any:
        if name == "statement" and self._unmasking is not None:
            return str(self._unmasking.statement(Statement(tokenize(part))))
        if isinstance(part, dict):
            return {key: self._unmasked(each, key) for key, each in part.items()}
        return [self._unmasked(each) for each in part] if isinstance(part, list) else part

    def _without(self, doubted: frozenset[str], row: object) -> Ruleset:
        if not doubted or self._unmasking is None:
            return self._rules
        names = ", ".join(sorted(doubted))
        self._leave_undecided(
            row, f"it cannot be known what follows from {names}, {self._unmasking.reason}"
        )
        return self._unmasking.without(doubted)[0]

    def _hides(self, statement: Statement, doubted: frozenset[str]) -> bool:
        return bool(doubted and self._unmasking and self._unmasking.is_doubted(statement, doubted))

    def _leave_undecided(self, row: object, why: str) -> None:
        self.undecided.add(row)
        self._notice(why)

    def _notice(self, text: str) -> None:
        self._rerun.findings.notice_once(self._rerun.line, text)


def _read(sentences: Iterable[str]) -> list[Statement]:
    return [Statement(tokenize(sentence)) for sentence in sentences]


def _certainty(session: Session, statement: Statement) -> float:
    return session.beliefs.certainty(*session.program.vocabulary.locate(statement))
