"""One case in order: the steps of each statement, and the other records."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from attrs import Factory, define

from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.events import EXPIRED
from credent.model.conditions import patterns_in
from credent.model.statements import Statement
from credent.review.cases.sentences import is_read_by_rules
from credent.review.entries import Entry, spell_value
from credent.review.playback.checker import SETTLING
from credent.review.playback.one_session import TrailRules
from credent.review.playback.values import Choices
from credent.trail.chain import Record
from credent.values.terms import RANKED_PLACES
from credent.values.totals import Totals, close

_HEADINGS = {
    "session.failed": "failures",
    "contradiction.found": "contradictions",
    "conditions.tested": "conditions",
    "evidence.observed": "observations",
    "case.weighed": "observations",
    "action.fired": "actions",
    "action.failed": "actions",
}
_NOT_LISTED = ("session.", "agenda.", "checkpoint.", "time.", "inputs.set", "outputs.decided")


class Happening(NamedTuple):
    line: int
    text: str
    consequences: list[str]


@define
class CertaintyStep:
    """One change of a statement's certainty."""

    line: int
    what: str
    change: float
    after: float
    #: It has not been withdrawn, so it is part of the proof.
    stands: bool
    #: For a firing, the numbers of the statements in its premise.
    premises: tuple[int, ...] | None = None


@define
class StatementHistory:
    """The steps of one statement."""

    statement: Statement
    number: int
    text: str
    #: Inference rules read it, so it is not a final verdict.
    supports: bool
    cf: float = 0.0
    steps: list[CertaintyStep] = Factory(list)
    concluded: bool = False
    #: The trail has its outcome, but not the steps that led there.
    unexplained: bool = False
    #: Its last recorded outcome, or None if a change came after that.
    outcome: float | None = 0.0

    def add(self, line: int, what: str, change: float, after: float, stands: bool) -> CertaintyStep:
        self.steps.append(CertaintyStep(line, what, change + 0.0, after + 0.0, stands))
        self.cf = self.steps[-1].after
        return self.steps[-1]


class Timeline:
    """With `rebuilt`, it also gets the steps that replay derived for the recorded outcomes."""

    def __init__(self, rules: TrailRules, opening: Record, rebuilt: bool = False) -> None:
        ruleset = rules.or_none(opening).runnable
        self._rebuilt, self._rules, self._program = rebuilt, rules, compiled(ruleset)
        #: The record that names the rules which are in force.
        self.naming = opening
        self._totals = Totals(ruleset.sources, ruleset.measures)
        self._choices = Choices(self._totals)
        #: Each input and LET as it stands: its line, its recorded value, and the rule that gave it.
        self.inputs: dict[str, tuple[int, Any]] = {}
        self.outputs: dict[str, tuple[int, Any, str | None]] = {}
        self.histories: dict[Statement, StatementHistory] = {}
        self._told: dict[object, CertaintyStep] = {}
        self._fired: defaultdict[object, dict[object, list[CertaintyStep]]] = defaultdict(dict)
        #: For a statement that was just changed or lost support, the list of the cause's effects.
        self._consequences: dict[int, list[str]] = {}
        self._was_settling = False
        self.lists: dict[str, list[Happening]] = {
            name: [] for name in (*_HEADINGS.values(), "changes", "others", "facts")
        }

    def add(self, entry: Entry) -> None:
        event = entry.record["event"]
        is_step = event in ("rule.fired", "rule.withdrawn")
        if self._was_settling and not is_step:
            self._consequences.clear()
        self._was_settling = is_step
        if event == "rules.changed":
            self._change_rules(entry)
        elif event == "inputs.set":
            self._give(entry)
        elif self._program.tables.choices and event in SETTLING:
            self._imply(entry.line)
        if event == "outputs.decided" or (event == "case.scored" and "outputs" in entry.record):
            self._decide(entry)
        if is_step:
            self._step(entry)
        elif event in ("fact.asserted", "fact.retracted"):
            self._change(entry)
        elif event in ("conclusions.reached", "case.scored"):
            for conclusion in entry.record["conclusions"]:
                self._outcome(entry.line, conclusion)
        elif event in _HEADINGS or not event.startswith(_NOT_LISTED):
            self.mention(entry, _HEADINGS.get(event, "others"))

    def agrees(self) -> bool:
        """Whether the steps lead to the outcomes that were recorded, and to no others."""
        concluded = (each for each in self.histories.values() if each.concluded)
        return all(each.outcome is None or close(each.outcome, each.cf) for each in concluded)

    def mention(self, entry: Entry, heading: str = "others") -> None:
        self.lists[heading].append(Happening(entry.line, str(entry), []))

    def _change_rules(self, entry: Entry) -> None:
        line, self.naming = entry
        ruleset = self._rules.or_none(self.naming).runnable
        self._totals.start_over(ruleset.sources, ruleset.measures)
        self._program = compiled(ruleset)
        for same in self._fired.values():
            for step in (step for steps in same.values() for step in steps):
                step.stands = False
        self._fired.clear()
        self.outputs.clear()
        for statement, history in self.histories.items():
            if history.concluded:
                history.outcome, history.unexplained = None, False
                after = self._totals.certainty(statement)
                history.add(line, "the rules changed", after - history.cf, after, stands=False)

    def certainties(self) -> dict[str, float]:
        """Of every statement that was told or concluded."""
        return {history.text: history.cf for history in self.histories.values()}

    def outcomes(self) -> list[StatementHistory]:
        """The conclusions, the most certain first."""
        concluded = (each for each in self.histories.values() if each.concluded)
        return sorted(concluded, key=lambda each: (-round(each.cf, RANKED_PLACES), each.text))

    def verdicts(self) -> list[StatementHistory]:
        """The conclusions that no others are built on, or else all."""
        outcomes = self.outcomes()
        return [each for each in outcomes if not each.supports] or outcomes

    def behind(self, output: str) -> list[StatementHistory]:
        """The statements that the rule which gave a value reads."""
        decisions, (_, _, by) = self._program.decisions, self.outputs[output]
        rules = decisions[output].rows if output in decisions else ()
        read = (p for row in rules if row.rule.name == by for p in patterns_in(row.rule.premise))
        return [*filter(None, (self.histories.get(Statement(pattern.terms)) for pattern in read))]

    def _give(self, entry: Entry) -> None:
        for name, value in entry.record["inputs"].items():
            self._note_change(entry.line, name, self.inputs.get(name), value)
            self.inputs[name] = entry.line, value

    def _decide(self, entry: Entry) -> None:
        line, record = entry
        for name, value in record["outputs"].items():
            _, _, rule = earlier = self.outputs.get(name) or (0, None, None)
            self._note_change(line, name, earlier, value)
            rule = record["decided_by"].get(name) if "decided_by" in record else rule
            self.outputs[name] = line, value, rule

    def _note_change(
        self, line: int, name: str, earlier: tuple[Any, ...] | None, value: Any
    ) -> None:
        if earlier and earlier[1] not in (None, value):
            text = f"{name}: {spell_value(earlier[1])} -> {spell_value(value)}"
            self.lists["changes"].append(Happening(line, text, []))

    def _imply(self, line: int) -> None:
        """What each `one of` tells its sentences, once the changes before a settling are in."""
        given = {
            name: self.inputs[name] for name in self._program.tables.choices & self.inputs.keys()
        }
        values = {name: value for name, (_, value) in given.items()}
        for statement, old, new in self._choices.update(self._program, values):
            history = self._history({"statement": str(statement)})
            if earlier := self._told.pop(statement, None):
                earlier.stands = False
            after = self._totals.certainty(statement)
            self._told[statement] = history.add(line, "from the input", new - old, after, bool(new))

    def _outcome(self, line: int, conclusion: Record) -> None:
        history, cf = self._history(conclusion), float(conclusion["cf"])
        history.outcome, history.concluded = cf, True
        if not self._rebuilt:
            history.unexplained = True
            history.add(line, "recorded without its steps", cf - history.cf, cf, stands=True)

    def _change(self, entry: Entry) -> None:
        line, record = entry
        asserted, source = record["event"] == "fact.asserted", record["source"]
        old = record.get("replaces") if asserted else record
        affected = old if isinstance(old, dict) else record
        if old is not None:
            followed = self._consequences[self._history(affected).number] = []
            self.lists["changes"].append(Happening(line, str(entry), followed))
        if "action" in record and self.lists["actions"]:
            self.lists["actions"][-1].consequences.append(str(entry))
        elif old is None:
            self.mention(entry, "facts")
        verb = "declared" if record["cf"] is None else "told"
        how = "".join(f" by {who}" for who in (source, record.get("action")) if who)
        if old is not None:
            end = EXPIRED if record.get("cause") == EXPIRED else "retracted"
            self._tell(affected, line, f"{'replaced' if asserted else end}{how}", None)
        if asserted:
            self._tell(record, line, verb + how, 1.0 if record["cf"] is None else record["cf"])

    def _tell(self, fact: Record, line: int, what: str, cf: float | None) -> None:
        history = self._history(fact)
        statement, source = history.statement, fact.get("source")
        old = self._totals.tell(statement, source, cf)
        if earlier := self._told.pop((statement, source), None):
            earlier.stands = False
        change = self._totals.weighed(-(old or 0.0) if cf is None else cf, source)
        after = self._totals.certainty(statement)
        if history.unexplained:
            what, after = f"{what}, with an outcome that is not recorded", history.cf
        if history.concluded:
            history.outcome = None
        step = history.add(line, what, change, after, bool(cf))
        if cf is not None:
            self._told[statement, source] = step

    def _step(self, entry: Entry) -> None:
        line, record = entry
        history = self._history(record, "conclusion")
        premises = [self._history(each) for each in record["premises"]]
        numbers = tuple(premise.number for premise in premises)
        rule, amount, after = str(record["rule"]), record["contribution"], record["after"]
        same, history.concluded = self._fired[history.number, rule, amount], True
        causes = (self._consequences[n] for n in numbers if n in self._consequences)
        if (followed := next(causes, None)) is not None:
            followed.append(str(entry).partition(", because ")[0])
            self._consequences.setdefault(history.number, followed)
        if record["event"] == "rule.fired":
            with suppress(CredentError):  # A contribution out of range is still shown.
                self._totals.add(history.statement, amount)
            step = history.add(line, rule, amount, after, stands=True)
            step.premises = numbers
            same.setdefault(numbers, []).append(step)
            for premise in premises:
                premise.supports = True
            return
        self._totals.remove(history.statement, amount)
        history.add(line, f"{rule} withdrawn", -amount, after, stands=False)
        if same:
            # A quantifier's premises are its matches now, which need not be those that it fired on.
            grounds = numbers if numbers in same else next(iter(same))
            same[grounds].pop().stands = False
            if not same[grounds]:
                del same[grounds]

    def _history(self, record: Record, under: str = "statement") -> StatementHistory:
        statement = self._rules.facts.statement(record, under)
        if statement not in self.histories:
            number, supports = len(self.histories), is_read_by_rules(self._program, statement)
            self.histories[statement] = StatementHistory(
                statement, number, str(record[under]), supports
            )
        return self.histories[statement]
