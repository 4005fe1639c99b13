"""`replay(rules=...)`: what other rules would have concluded from the same facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError
from credent.model.expressions import Comparison
from credent.model.rules import Halt, Method, Ruleset
from credent.model.statements import Statement, tokenize
from credent.review.entries import Entry, case_name
from credent.review.playback.cases import CASE_EVENTS, CaseReplay, disagreements, recorded_answer
from credent.review.playback.changes import Change, OutputChange, ProbabilityChange
from credent.review.playback.new_values import Undecidable, ValueTrial
from credent.review.playback.one_session import SessionReplay
from credent.review.playback.unmasking import Unmasking
from credent.review.playback.values import context_of
from credent.review.reader import TrailReader
from credent.review.session_index import scores_rows
from credent.runtime import FactChange, Inspector, Session, Stepper, no_calls, run
from credent.trail.chain import Record
from credent.trail.codec import as_data
from credent.trail.pseudonyms import is_pseudonym
from credent.trail.records import rewritten
from credent.trail.rulesets import own_facts, with_arithmetic
from credent.values.terms import read_certainty
from credent.values.totals import close

_OPPOSITE = str.maketrans("0123456789abcdef", "fedcba9876543210")

#: A change, before its case is known.
_Found = tuple[type[Change], str, Any, Any]

#: What each source last said of a statement, with the line. None stands for a retraction.
_Told = dict[tuple[Statement, str | None], tuple[float | None, int]]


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
        self._told: _Told = {}
        self._cases = CaseReplay(rules, replayed.options)
        #: The session's inputs and outputs as they stand, in the form of a scored row.
        self._values: Record = {"inputs": {}, "conditions": [], "outputs": {}, "decided_by": {}}
        self._has_failed = self._is_partial = self._has_cases = False
        #: What was told before any action fired, and whether the host changed anything later.
        self._opening_facts: _Told | None = None
        self._is_revised, self._last_action = "checkpoint" in replayed.opening, None
        #: By row. Observations have none, so only the last of them counts.
        self._case_changes: dict[object, list[_Found]] = {}
        self._contexts: dict[object, Record] = {None: replayed.opening}
        #: The rows of which not all changes can be known. None stands for the session itself.
        self.undecided: set[object] = set()

    def follow(self, entry: Entry) -> None:
        line, record = entry
        self._note_actions(record)
        if record["event"] in CASE_EVENTS:
            self._has_cases, row = True, record.get("row")
            self._case_changes.pop(row, None)
            try:
                if found := self._revise_case(record):
                    self._case_changes[row] = found
                    self._contexts.setdefault(row, {"context": record.get("context")})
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
                self._told.pop((statement, source), None)  # The latest facts fire actions first.
                self._told[statement, source] = cf, line

    def changes(self, session: str) -> Iterator[Change]:
        if not self._has_cases and not scores_rows(self._replayed.opening):
            try:
                self._case_changes[None] = [] if self._rules.is_bayesian else self._revise_session()
            except Undecidable as error:
                self._leave_undecided(None, f"the new rules cannot be tried: {error.cause}")
            except CredentError as error:
                self._leave_undecided(None, f"the old or the new rules fail here: {error.cause}")
        for row, found in self._case_changes.items():
            case = case_name(context_of(self._contexts[row]), session, row)
            yield from (kind(case, *change) for kind, *change in found)

    def _note_actions(self, record: Record) -> None:
        if record["event"] == "action.fired":
            self._last_action = record["rule"]
            if self._opening_facts is None:
                self._opening_facts = self._told.copy()
        elif self._opening_facts is not None and record["event"].startswith(("fact.", "inputs.")):
            self._is_revised |= "action" not in record
        self._is_revised |= record["event"] in ("rules.changed", "action.failed")

    def _is_consultation(self) -> bool:
        """Whether it was told everything and then ran to its end, with no action in Python."""
        old = self._replayed.rules
        effects = [
            e for each in (*old.recorded.actions, *self._rules.actions) for e in each.effects
        ]
        if self._is_revised or self._has_failed or any(isinstance(e, Method) for e in effects):
            return False
        last = (e for a in old.recorded.actions if a.name == self._last_action for e in a.effects)
        has_halted = any(isinstance(each, Halt) for each in last)
        return has_halted or not Stepper(self._replayed.session).take_activation(bool)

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
        acts = bool(self._rules.actions or replayed.rules.recorded.actions)
        if acts := acts and self._is_consultation():
            told = told if self._opening_facts is None else self._opening_facts
        elif _actions_of(self._rules) != _actions_of(replayed.rules.recorded):
            self._notice("the action rules differ, but an engine's recorded effects were applied")
        outcomes = [*replayed.conclusions(), *(_acted_on(replayed.session) if acts else ())]
        old = {each: _certainty(replayed.session, each) for each in outcomes}
        rules, doubted = self._rules, frozenset[str]()
        recorded = {}
        if unmasking is not None:
            if "own_facts" not in replayed.opening:
                self._notice("any facts that stood beside the old rules are kept, as given ones")
            unmasking.learn(value for statement, _ in told for value in statement.values)
            recorded = {unmasking.statement(statement): statement for statement, _ in told}
            told = {(unmasking.statement(s), unmasking.value(by)): v for (s, by), v in told.items()}
            old = {unmasking.statement(statement): cf for statement, cf in old.items()}
            idle = set() if acts else {action.name for action in rules.actions}
            doubted = unmasking.in_doubt([s for s, _ in told], old, [by for _, by in told]) - idle
            rules = self._without(doubted, None)
        trial = self._value_trial(rules, self._values)
        new = self._session_for(trial, told, acts, notes_strays=not doubted)
        reached = _outcomes(new)
        if acts and unmasking is not None:
            # Actions fire in the order of their statements' text, which pseudonyms do not keep.
            turned = {(_turned(statement), by): each for (statement, by), each in told.items()}
            other = _outcomes(self._session_for(trial, turned, acts))
            own = {str(each): cf for each, cf in reached.items()}
            if disagreements(own, {str(_turned(each)): cf for each, cf in other.items()}):
                raise Undecidable("the outcome rests on the order of names that are masked")
        changes = self._output_changes(trial, new, None)
        for each in sorted({*old, *reached}, key=str):
            before = old.get(each) or _certainty(replayed.session, recorded.get(each, each))
            if not (close(before, after := _certainty(new, each)) or self._hides(each, doubted)):
                changes.append((Change, str(each), before, after))
        return changes

    def _session_for(
        self, trial: ValueTrial, told: _Told, acts: bool, notes_strays: bool = False
    ) -> Session:
        options = self._replayed.options._replace(functions=no_calls())
        new = Session(compiled(trial.ruleset), options)
        new.start()
        new.tell_own_facts()
        new.set_inputs(trial.inputs())
        for (statement, source), (cf, line) in told.items():
            table, key = new.program.vocabulary.locate(statement, typed=True)
            new.apply([FactChange(table, key, cf, source)])
            if table == UNMENTIONED and notes_strays:
                text = "the new rules do not mention every fact that was told, such as this"
                self._replayed.findings.notice_once(line, text)
        if acts:
            run(new, SimpleNamespace(running=True))
        return new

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
            found = disagreements(old, self._cases.answer(record))
            return [(ProbabilityChange, *each) for each in found]
        if unmasking is not None:
            told = _read(fact["statement"] for fact in record["facts"])
            doubted = unmasking.in_doubt(told, _read(old), ())
        trial = self._value_trial(self._without(doubted, row), record)
        cases = CaseReplay(trial.ruleset, self._replayed.options)
        new = cases.score(record, given=trial.inputs())
        outputs = self._output_changes(trial, new.session, row) if self._has_data else []
        figures = dict(new.items())
        if not unmasking and (trial.ruleset.actions or self._replayed.rules.recorded.actions):
            # A row does not record what its actions did.
            earlier, old = self._replayed.cases.score(record).session, dict(old)
            for each in (*_acted_on(earlier), *_acted_on(new.session)):
                old.setdefault(str(each), _certainty(earlier, each))
                figures[str(each)] = _certainty(new.session, each)
        return outputs + [
            (Change, text, before, after)
            for text, before, after in disagreements(old, figures)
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


def _acted_on(session: Session) -> list[Statement]:
    return [session.program.vocabulary.statement(*at) for at in Inspector(session).acted_on()]


def _outcomes(session: Session) -> dict[Statement, float]:
    statement_at = session.program.vocabulary.statement
    concluded = (statement_at(*at) for at, _ in Inspector(session).conclusions())
    return {each: _certainty(session, each) for each in (*concluded, *_acted_on(session))}


def _turned(statement: Statement) -> Statement:
    """With other pseudonyms, which sort the other way round. Turning it again gives it back."""
    values = (
        v[:5] + v[5:].translate(_OPPOSITE) if is_pseudonym(v) else v for v in statement.values
    )
    return statement._replace(values=tuple(values))


def _read(sentences: Iterable[str]) -> list[Statement]:
    return [Statement(tokenize(sentence)) for sentence in sentences]


def _certainty(session: Session, statement: Statement) -> float:
    return Inspector(session).certainty(session.program.vocabulary.locate(statement))
