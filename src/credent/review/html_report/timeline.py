"""The report's data for one session: the steps of each statement, and the other records."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any, NamedTuple

from attrs import Factory, define

from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.conditions import patterns_in
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.review.entries import Entry, spell_value
from credent.review.playback.checker import SETTLING
from credent.review.playback.stand_ins import FactDecoder
from credent.review.playback.values import Choices
from credent.trail.chain import Record
from credent.values.terms import figure, term_for
from credent.values.totals import Totals, close

_HEADINGS = {
    "session.failed": "failures",
    "contradiction.found": "contradictions",
    "conditions.tested": "conditions",
    "action.fired": "actions",
    "action.failed": "actions",
}
_NOT_LISTED = ("session.", "agenda.", "inputs.set", "outputs.decided")


class _ListItem(NamedTuple):
    line: int
    text: str
    consequences: list[str]


@define
class _ChartStep:
    """One change of a statement's certainty."""

    line: int
    what: str
    change: float
    after: float
    #: It has not been withdrawn, so it is part of the proof.
    stands: bool
    #: For a firing, the numbers of the statements in its premise.
    premises: tuple[int, ...] | None = None

    def as_data(self) -> list[Any]:
        """In the order that `readStep` in the page's script expects."""
        data = [self.line, self.what, self.change, self.after, int(self.stands)]
        return data if self.premises is None else [*data, self.premises]


@define
class _History:
    """The steps of one statement."""

    statement: Statement
    number: int
    text: str
    #: Inference rules read it, so it is not a final verdict.
    supports: bool
    cf: float = 0.0
    steps: list[_ChartStep] = Factory(list)
    concluded: bool = False
    #: The trail has its outcome, but not the steps that led there.
    unexplained: bool = False
    #: Its last recorded outcome, or None if a change came after that.
    outcome: float | None = 0.0

    def add(self, line: int, what: str, change: float, after: float, stands: bool) -> _ChartStep:
        self.steps.append(_ChartStep(line, what, _short(change), _short(after), stands))
        self.cf = after
        return self.steps[-1]

    def as_data(self) -> list[Any]:
        return [self.text, _short(self.cf), term_for(self.cf), [s.as_data() for s in self.steps]]


class Timeline:
    """With `rebuilt`, it also gets the steps that replay derived for the recorded outcomes."""

    def __init__(self, ruleset: Ruleset, facts: FactDecoder, rebuilt: bool = False) -> None:
        self._rebuilt, self._facts, self._program = rebuilt, facts, compiled(ruleset)
        self._totals = Totals(ruleset.sources, ruleset.measures)
        self._choices = Choices(self._totals)
        #: Each input and LET as it stands: its line, its recorded value, and the rule that gave it.
        self._inputs: dict[str, tuple[int, Any]] = {}
        self._outputs: dict[str, tuple[int, Any, str | None]] = {}
        self._histories: dict[Statement, _History] = {}
        self._told: dict[object, _ChartStep] = {}
        self._fired: defaultdict[object, dict[object, list[_ChartStep]]] = defaultdict(dict)
        #: For a statement that was just changed or lost support, the list of the cause's effects.
        self._consequences: dict[int, list[str]] = {}
        self._was_settling = False
        self._lists: dict[str, list[_ListItem]] = {
            name: [] for name in (*_HEADINGS.values(), "changes", "others", "facts")
        }

    def add(self, entry: Entry) -> None:
        event = entry.record["event"]
        is_step = event in ("rule.fired", "rule.withdrawn")
        if self._was_settling and not is_step:
            self._consequences.clear()
        self._was_settling = is_step
        if event == "inputs.set":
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
        concluded = (each for each in self._histories.values() if each.concluded)
        return all(each.outcome is None or close(each.outcome, each.cf) for each in concluded)

    def mention(self, entry: Entry, heading: str = "others") -> None:
        self._lists[heading].append(_ListItem(entry.line, str(entry), []))

    def change_rules(self, ruleset: Ruleset, line: int) -> None:
        self._totals.start_over(ruleset.sources, ruleset.measures)
        self._program = compiled(ruleset)
        for same in self._fired.values():
            for step in (step for steps in same.values() for step in steps):
                step.stands = False
        self._fired.clear()
        self._outputs.clear()
        for statement, history in self._histories.items():
            if history.concluded:
                history.outcome, history.unexplained = None, False
                after = self._totals.certainty(statement)
                history.add(line, "the rules changed", after - history.cf, after, stands=False)

    def as_data(self) -> Record:
        histories = self._histories.values()
        ranked = sorted((s for s in histories if s.concluded), key=lambda s: (-s.cf, s.text))
        verdicts = [history.number for history in ranked if not history.supports]
        grounds = [history.number for history in ranked if history.supports]
        return {
            "statements": [history.as_data() for history in histories],
            "verdicts": verdicts or grounds,
            "grounds": grounds if verdicts else [],
            "outputs": [self._output(name, *each) for name, each in self._outputs.items()],
            "inputs": [
                (line, f"{name} = {spell_value(value)}")
                for name, (line, value) in self._inputs.items()
                if value is not None
            ],
            **self._lists,
        }

    def _output(self, name: str, line: int, value: Any, by: str | None) -> list[Any]:
        """In the order that `output` in the page's script expects."""
        rules = self._program.decisions[name].rows if name in self._program.decisions else ()
        read = (p for row in rules if row.rule.name == by for p in patterns_in(row.rule.premise))
        histories = (self._histories.get(Statement(pattern.terms)) for pattern in read)
        return [name, spell_value(value), by, line, [each.number for each in histories if each]]

    def _give(self, entry: Entry) -> None:
        for name, value in entry.record["inputs"].items():
            self._note_change(entry.line, name, self._inputs.get(name), value)
            self._inputs[name] = entry.line, value

    def _decide(self, entry: Entry) -> None:
        line, record = entry
        for name, value in record["outputs"].items():
            _, _, rule = earlier = self._outputs.get(name) or (0, None, None)
            self._note_change(line, name, earlier, value)
            rule = record["decided_by"].get(name) if "decided_by" in record else rule
            self._outputs[name] = line, value, rule

    def _note_change(
        self, line: int, name: str, earlier: tuple[Any, ...] | None, value: Any
    ) -> None:
        if earlier and earlier[1] not in (None, value):
            text = f"{name}: {spell_value(earlier[1])} -> {spell_value(value)}"
            self._lists["changes"].append(_ListItem(line, text, []))

    def _imply(self, line: int) -> None:
        """What each `one of` tells its sentences, once the changes before a settling are in."""
        given = {
            name: self._inputs[name] for name in self._program.tables.choices & self._inputs.keys()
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
            self._lists["changes"].append(_ListItem(line, str(entry), followed))
        if "action" in record and self._lists["actions"]:
            self._lists["actions"][-1].consequences.append(str(entry))
        elif old is None:
            self.mention(entry, "facts")
        verb = "declared" if record["cf"] is None else "told"
        how = "".join(f" by {who}" for who in (source, record.get("action")) if who)
        if old is not None:
            self._tell(affected, line, f"{'replaced' if asserted else 'retracted'}{how}", None)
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

    def _history(self, record: Record, under: str = "statement") -> _History:
        statement = self._facts.statement(record, under)
        if statement not in self._histories:
            number, supports = len(self._histories), self._is_read_by_rules(statement)
            self._histories[statement] = _History(statement, number, str(record[under]), supports)
        return self._histories[statement]

    def _is_read_by_rules(self, statement: Statement) -> bool:
        table, _ = self._program.vocabulary.locate(statement)
        readers = () if statement.kind else self._program.wiring.readers.get(table, ())
        return any(not self._program.is_hidden(rule.target) for rule, _ in readers)


def _short(cf: float) -> float:
    return float(figure(cf))
