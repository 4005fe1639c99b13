"""`replay(rules=...)`: what other rules would have concluded from the same facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError
from credent.model.expressions import Comparison
from credent.model.rules import Ruleset
from credent.model.statements import Statement, tokenize
from credent.review.entries import Entry
from credent.review.playback.cases import CASE_EVENTS, CaseReplay, disagreements, recorded_answer
from credent.review.playback.new_values import Undecidable, ValueTrial
from credent.review.playback.one_session import SessionReplay
from credent.review.playback.unmasking import Unmasking
from credent.review.reader import TrailReader
from credent.runtime import FactChange, Inspector, Session
from credent.trail.chain import Record
from credent.trail.codec import as_data
from credent.trail.pseudonyms import is_pseudonym
from credent.trail.records import rewritten
from credent.trail.rulesets import own_facts, with_arithmetic
from credent.values.terms import read_certainty
from credent.values.totals import close


class Change(NamedTuple):
    #: The session, and the row if it scored many.
    case: str
    statement: str
    old: Any
    new: Any


class OutputChange(Change):
    """Its `statement` is the name of a LET, and `old` and `new` are values. None is missing."""


#: A change, before its case is known.
_Found = tuple[type[Change], str, Any, Any]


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
        #: The session's inputs and outputs as they stand, in the form of a scored row.
        self._values: Record = {"inputs": {}, "conditions": [], "outputs": {}, "decided_by": {}}
        self._has_failed = self._is_partial = False
        #: By row. Observations have none, so only the last of them counts.
        self._case_changes: dict[object, list[_Found]] = {}
        #: The rows of which not all changes can be known. None stands for the session itself.
        self.undecided: set[object] = set()

    def follow(self, entry: Entry) -> None:
        line, record = entry
        if record["event"] in CASE_EVENTS:
            self._case_changes[row := record.get("row")] = []
            try:
                self._case_changes[row] = self._revise_case(record)
            except Undecidable as error:
                self._leave_undecided(row, f"the new rules cannot be tried: {error.cause}")
            except CredentError as error:
                self._leave_undecided(row, f"the new rules fail here: {error.cause}")
        elif record["event"] in ("inputs.set", "conditions.tested", "outputs.decided"):
            self._note_values(record)
        elif record["event"] == "rules.changed":
            self._values |= {"conditions": [], "outputs": {}, "decided_by": {}}
        elif record["event"] == "outputs.left_open":
            self._is_partial = True
        elif record["event"] == "session.failed":
            self._has_failed = True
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
            except Undecidable as error:
                self._leave_undecided(None, f"the new rules cannot be tried: {error.cause}")
            except CredentError as error:
                self._leave_undecided(None, f"the old or the new rules fail here: {error.cause}")
        for row, found in self._case_changes.items():
            case = session if row is None else f"{session}, row {row}"
            yield from (kind(case, *change) for kind, *change in found)

    def _note_values(self, record: Record) -> None:
        values = self._values
        latest = {
            each["number"]: each for each in values["conditions"] + record.get("conditions", [])
        }
        values["conditions"] = [*latest.values()]
        values["inputs"] |= record.get("inputs", {})
        for name, value in record.get("outputs", {}).items():
            values["outputs"][name], values["decided_by"][name] = (
                value,
                record["decided_by"].get(name),
            )
            self._has_failed = False

    def _value_trial(self, rules: Ruleset, case: Record) -> ValueTrial:
        case = {"inputs": {}, "outputs": {}} | case
        trial = ValueTrial(self._replayed.rules.recorded, rules, case, self._unmasking)
        if names := ", ".join(trial.unrecorded()):
            self._notice(f"the old rules did not read {names}, so the trail has no value for that")
        return trial

    def _output_changes(self, trial: ValueTrial, new: Session, row: object) -> list[_Found]:
        found: list[_Found] = [(OutputChange, *each) for each in trial.changes(Inspector(new))]
        if names := ", ".join(trial.doubted):
            self._leave_undecided(row, f"it cannot be known if {names} changes: a value is hidden")
        return found

    def _revise_session(self) -> list[_Found]:
        replayed, unmasking, told = self._replayed, self._unmasking, self._told
        if self._has_failed and replayed.rules.recorded.has_data:
            raise Undecidable("this case failed, and so has no outputs")
        if self._is_partial:
            raise Undecidable("this interview did not ask for all that they may need")
        if _actions_of(self._rules) != _actions_of(replayed.rules.recorded):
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
        trial = self._value_trial(rules, self._values)
        new = Session(compiled(trial.ruleset), replayed.options)
        new.tell_own_facts()
        new.set_inputs(trial.inputs())
        for (statement, source), (cf, line) in told.items():
            table, key = new.program.vocabulary.locate(statement, typed=True)
            new.apply([FactChange(table, key, cf, source)])
            if table == UNMENTIONED and not doubted:
                text = "the new rules do not mention every fact that was told, such as this"
                replayed.findings.notice_once(line, text)
        statement_at = new.program.vocabulary.statement
        concluded = {*old, *(statement_at(*at) for at, _ in Inspector(new).conclusions())}
        changes = self._output_changes(trial, new, None)
        for each in sorted(concluded, key=str):
            before = old.get(each) or _certainty(replayed.session, recorded.get(each, each))
            if not (close(before, after := _certainty(new, each)) or self._hides(each, doubted)):
                changes.append((Change, str(each), before, after))
        return changes

    def _revise_case(self, record: Record) -> list[_Found]:
        unmasking, row, doubted = self._unmasking, record.get("row"), frozenset[str]()
        if unmasking is not None:
            record = rewritten(record, {"statement": unmasking.sentence})
        old = recorded_answer(record)
        if self._rules.is_bayesian:
            said = [*old, *(each["statement"] for each in record.get("evidence", [record]))]
            if unmasking and any(is_pseudonym(t) for each in _read(said) for t in each.values):
                self._leave_undecided(row, "the new rules cannot read the masked words here")
                return []
            return [(Change, *each) for each in disagreements(old, self._cases.answer(record))]
        if unmasking is not None:
            told = _read(fact["statement"] for fact in record["facts"])
            doubted = unmasking.in_doubt(told, _read(old), ())
        trial = self._value_trial(self._without(doubted, row), record)
        cases = CaseReplay(trial.ruleset, self._replayed.options)
        new = cases.score(record, given=trial.inputs())
        outputs = self._output_changes(trial, new.session, row) if self._has_data else []
        return outputs + [
            (Change, text, before, after)
            for text, before, after in disagreements(old, new)
            if not self._hides(Statement(tokenize(text)), doubted)
        ]

    @property
    def _has_data(self) -> bool:
        return self._rules.has_data or self._replayed.rules.recorded.has_data

    def _without(self, doubted: frozenset[str], row: object) -> Ruleset:
        if not doubted or self._unmasking is None:
            return self._rules
        names = ", ".join(sorted(doubted))
        why = f"it cannot be known what follows from {names}, {self._unmasking.reason}"
        if self._rules.assignments:
            raise Undecidable(why)
        self._leave_undecided(row, why)
        return self._unmasking.without(doubted).ruleset

    def _hides(self, statement: Statement, doubted: frozenset[str]) -> bool:
        return bool(doubted and self._unmasking and self._unmasking.is_doubted(statement, doubted))

    def _leave_undecided(self, row: object, why: str) -> None:
        self.undecided.add(row)
        self._notice(why)

    def _notice(self, text: str) -> None:
        self._replayed.findings.notice_once(self._replayed.line, text)


def _actions_of(ruleset: Ruleset) -> list[Any]:
    return [as_data(with_arithmetic(action, Comparison)) for action in ruleset.actions]


def _read(sentences: Iterable[str]) -> list[Statement]:
    return [Statement(tokenize(sentence)) for sentence in sentences]


def _certainty(session: Session, statement: Statement) -> float:
    return Inspector(session).certainty(session.program.vocabulary.locate(statement))
