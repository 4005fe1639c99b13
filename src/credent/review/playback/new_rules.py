"""`replay(rules=...)`: what other rules would have concluded from the same facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.model.statements import Statement, tokenize
from credent.review.entries import Entry
from credent.review.playback.cases import CASE_EVENTS, CaseReplay, disagreements, recorded_answer
from credent.review.playback.one_session import SessionReplay
from credent.review.playback.unmasking import Unmasking
from credent.review.reader import TrailReader
from credent.runtime import FactChange, Inspector, Session
from credent.trail.chain import Record
from credent.trail.codec import as_data
from credent.trail.pseudonyms import is_pseudonym
from credent.trail.records import rewritten
from credent.trail.rulesets import own_facts
from credent.values.terms import read_certainty
from credent.values.totals import close


class Change(NamedTuple):
    #: The session, and the row if it scored many.
    case: str
    statement: str
    old: float
    new: float


class NewRules:
    """The rules that are tried on each session of a trail."""

    def __init__(self, rules: Ruleset, reader: TrailReader) -> None:
        self._rules, self._reader = rules, reader

    def trial_for(self, replayed: SessionReplay) -> NewRulesTrial | None:
        if self._rules.is_bayesian != replayed.rules.recorded.is_bayesian:
            text = "the new rules do not apply here: probabilities and certainties do not mix"
            replayed.findings.notice_once(replayed.line, text)
            return None
        unmasking = self._unmasking if "masked" in replayed.opening else None
        return NewRulesTrial(self._rules, replayed, unmasking)

    @cached_property
    def _unmasking(self) -> Unmasking:
        key_is_right = self._reader.fault is None or self._reader.ends_torn
        return Unmasking(self._rules, self._reader.key if key_is_right else None)


class NewRulesTrial:
    """Tells other rules what one session was told. Their file's own facts replace the old ones."""

    def __init__(self, rules: Ruleset, replayed: SessionReplay, unmasking: Unmasking | None):
        self._rules, self._replayed, self._unmasking = rules, replayed, unmasking
        self._own = own_facts(replayed.session.program)
        #: In a masked session, the records say which facts came from the rule file.
        self._own_told: set[tuple[Statement, str | None]] = set()
        #: What each source last said of a statement, with the line. None stands for a retraction.
        self._told: dict[tuple[Statement, str | None], tuple[float | None, int]] = {}
        self._cases = CaseReplay(rules, replayed.options)
        #: By row. Observations have none, so only the last of them counts.
        self._case_changes: dict[object, list[tuple[str, float, float]]] = {}
        #: The rows of which not all changes can be known. None stands for the session itself.
        self.undecided: set[object] = set()

    def follow(self, entry: Entry) -> None:
        line, record = entry
        if record["event"] in CASE_EVENTS:
            self._case_changes[row := record.get("row")] = []
            try:
                self._case_changes[row] = self._revise_case(record)
            except CredentError as error:
                self._leave_undecided(row, f"the new rules fail here: {error.cause}")
        elif record["event"] in ("fact.asserted", "fact.retracted") and record["cf"] is not None:
            cf = read_certainty(record["cf"]) if record["event"] == "fact.asserted" else None
            statement, source = self._replayed.facts.statement(record), record["source"]
            if (statement, cf, source) in self._own:
                self._own.remove((statement, cf, source))
            elif record.get("own") and (statement, source) not in self._own_told:
                self._own_told.add((statement, source))
            else:
                self._told[statement, source] = cf, line

    def changes(self, session: str) -> Iterator[Change]:
        if not self._case_changes and "cases" not in self._replayed.opening["options"]:
            try:
                self._case_changes[None] = [] if self._rules.is_bayesian else self._revise_session()
            except CredentError as error:
                self._leave_undecided(None, f"the old or the new rules fail here: {error.cause}")
        for row, found in self._case_changes.items():
            case = session if row is None else f"{session}, row {row}"
            yield from (Change(case, *change) for change in found)

    def _revise_session(self) -> list[tuple[str, float, float]]:
        replayed, unmasking, told = self._replayed, self._unmasking, self._told
        if as_data(self._rules.actions) != as_data(replayed.rules.recorded.actions):
            self._notice("the action rules differ, but the recorded effects were applied")
        old = {each: _certainty(replayed.session, each) for each in replayed.conclusions()}
        rules, doubted = self._rules, frozenset[str]()
        recorded = {}
        if unmasking is not None:
            if "own_facts" not in replayed.opening:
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
        new = Session(compiled(rules), replayed.options)
        new.tell_own_facts()
        for (statement, source), (cf, line) in told.items():
            table, key = new.program.vocabulary.locate(statement, typed=True)
            new.apply([FactChange(table, key, cf, source)])
            if table == UNMENTIONED and not doubted:
                text = "the new rules do not mention every fact that was told, such as this"
                replayed.findings.notice_once(line, text)
        statement_at = new.program.vocabulary.statement
        concluded = {*old, *(statement_at(*at) for at, _ in Inspector(new).conclusions())}
        changes = []
        for each in sorted(concluded, key=str):
            before = old.get(each) or _certainty(replayed.session, recorded.get(each, each))
            if not (close(before, after := _certainty(new, each)) or self._hides(each, doubted)):
                changes.append((str(each), before, after))
        return changes

    def _revise_case(self, record: Record) -> list[tuple[str, float, float]]:
        unmasking = self._unmasking
        if unmasking is None:
            return disagreements(recorded_answer(record), self._cases.answer(record))
        record, row = rewritten(record, {"statement": unmasking.sentence}), record.get("row")
        old = recorded_answer(record)
        if self._rules.is_bayesian:
            said = [*old, *(each["statement"] for each in record.get("evidence", [record]))]
            if any(is_pseudonym(token) for each in _read(said) for token in each.values):
                self._leave_undecided(row, "the new rules cannot read the masked words here")
                return []
            return disagreements(old, self._cases.answer(record))
        told = _read(fact["statement"] for fact in record["facts"])
        doubted = unmasking.in_doubt(told, _read(old), ())
        new = CaseReplay(self._without(doubted, row), self._replayed.options).answer(record)
        return [
            (text, before, after)
            for text, before, after in disagreements(old, new)
            if not self._hides(Statement(tokenize(text)), doubted)
        ]

    def _without(self, doubted: frozenset[str], row: object) -> Ruleset:
        if not doubted or self._unmasking is None:
            return self._rules
        names = ", ".join(sorted(doubted))
        self._leave_undecided(
            row, f"it cannot be known what follows from {names}, {self._unmasking.reason}"
        )
        return self._unmasking.without(doubted).ruleset

    def _hides(self, statement: Statement, doubted: frozenset[str]) -> bool:
        return bool(doubted and self._unmasking and self._unmasking.is_doubted(statement, doubted))

    def _leave_undecided(self, row: object, why: str) -> None:
        self.undecided.add(row)
        self._notice(why)

    def _notice(self, text: str) -> None:
        self._replayed.findings.notice_once(self._replayed.line, text)


def _read(sentences: Iterable[str]) -> list[Statement]:
    return [Statement(tokenize(sentence)) for sentence in sentences]


def _certainty(session: Session, statement: Statement) -> float:
    return Inspector(session).certainty(session.program.vocabulary.locate(statement))
