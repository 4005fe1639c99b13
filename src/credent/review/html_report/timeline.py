"""A session as the report's page wants it: each statement's steps, and what else happened."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any

from attrs import Factory, define

from credent.compiler.program import compiled
from credent.compiler.schemas import HIDDEN
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.review.playback.arithmetic import Ledger, close
from credent.review.playback.stand_ins import Facts
from credent.review.story import Entry
from credent.trail.chain import Record
from credent.values.terms import figure, term_for

_HEADINGS = {
    "session.failed": "failures",
    "contradiction.found": "contradictions",
    "action.fired": "actions",
    "action.failed": "actions",
}
_UNTOLD = ("session.", "agenda.")

#: Where a step says whether it still stands. The page's script names the other columns.
_STANDS = 4


@define
class _Story:
    """One statement's part."""

    number: int
    text: str
    cf: float = 0.0
    steps: list[list[Any]] = Factory(list)
    concluded: bool = False
    #: Inference rules draw on it, so it is no last verdict.
    supports: bool = False
    #: The trail has its outcome, and the steps to that are not known.
    unexplained: bool = False


class Chronicle:
    """With `rebuilt`, it is given the steps that the trail leaves out, beside their outcomes."""

    def __init__(self, ruleset: Ruleset, facts: Facts, rebuilt: bool = False) -> None:
        self._rebuilt = rebuilt
        #: The last recorded outcome of each statement, or None where a change came after it.
        self._outcomes: dict[int, float | None] = {}
        self._facts, self._ledger, self._program = facts, Ledger(ruleset), compiled(ruleset)
        self._stories: dict[Statement, _Story] = {}
        self._told: dict[object, list[Any]] = {}
        self._fired: defaultdict[object, dict[object, list[list[Any]]]] = defaultdict(dict)
        #: For a statement that was just changed or lost support, what has followed from the cause.
        self._consequences: dict[int, list[str]] = {}
        self._was_settling = False
        self._lists: dict[str, list[Any]] = {
            name: [] for name in (*_HEADINGS.values(), "changes", "others", "facts")
        }

    def add(self, entry: Entry) -> None:
        event = entry.record["event"]
        is_step = event in ("rule.fired", "rule.withdrawn")
        if self._was_settling and not is_step:
            self._consequences.clear()
        self._was_settling = is_step
        if is_step:
            self._step(entry)
        elif event in ("fact.asserted", "fact.retracted"):
            self._change(entry)
        elif event in ("conclusions.reached", "case.scored"):
            for conclusion in entry.record["conclusions"]:
                self._outcome(entry.line, conclusion)
        elif event in _HEADINGS or not event.startswith(_UNTOLD):
            self.mention(entry, _HEADINGS.get(event, "others"))

    def agrees(self) -> bool:
        """Whether the steps lead to the outcomes that were recorded, and to no others."""
        concluded = (story for story in self._stories.values() if story.concluded)
        pairs = ((self._outcomes.get(story.number, 0.0), story.cf) for story in concluded)
        return all(recorded is None or close(recorded, cf) for recorded, cf in pairs)

    def mention(self, entry: Entry, heading: str = "others") -> None:
        self._lists[heading].append([entry.line, str(entry), []])

    def change_rules(self, ruleset: Ruleset, line: int) -> None:
        self._ledger.start_over(ruleset)
        self._program = compiled(ruleset)
        for same in self._fired.values():
            for step in (step for steps in same.values() for step in steps):
                step[_STANDS] = 0
        self._fired.clear()
        for statement, story in self._stories.items():
            if story.concluded:
                self._outcomes[story.number], story.unexplained = None, False
                after = self._ledger.certainty(statement)
                self._take(story, line, "the rules changed", after - story.cf, after, stands=False)

    def as_data(self) -> Record:
        stories = self._stories.values()
        ranked = sorted((s for s in stories if s.concluded), key=lambda s: (-s.cf, s.text))
        verdicts = [story.number for story in ranked if not story.supports]
        grounds = [story.number for story in ranked if story.supports]
        return {
            "statements": [[s.text, _short(s.cf), term_for(s.cf), s.steps] for s in stories],
            "verdicts": verdicts or grounds,
            "grounds": grounds if verdicts else [],
            **self._lists,
        }

    def _outcome(self, line: int, conclusion: Record) -> None:
        (_, story), cf = self._story(conclusion), float(conclusion["cf"])
        self._outcomes[story.number], story.concluded = cf, True
        if not self._rebuilt:
            story.unexplained = True
            self._take(story, line, "recorded without its steps", cf - story.cf, cf, stands=True)

    def _change(self, entry: Entry) -> None:
        line, record = entry
        asserted, source = record["event"] == "fact.asserted", record["source"]
        old = record.get("replaces") if asserted else record
        affected = old if isinstance(old, dict) else record
        if old is not None:
            followed = self._consequences[self._story(affected)[1].number] = []
            self._lists["changes"].append([line, str(entry), followed])
        if "action" in record and self._lists["actions"]:
            self._lists["actions"][-1][2].append(str(entry))
        elif old is None:
            self.mention(entry, "facts")
        verb = "declared" if record["cf"] is None else "told"
        how = "".join(f" by {who}" for who in (source, record.get("action")) if who)
        if old is not None:
            self._tell(affected, line, f"{'replaced' if asserted else 'retracted'}{how}", None)
        if asserted:
            self._tell(record, line, verb + how, 1.0 if record["cf"] is None else record["cf"])

    def _tell(self, fact: Record, line: int, what: str, cf: float | None) -> None:
        (statement, story), source = self._story(fact), fact.get("source")
        old = self._ledger.tell(statement, source, cf)
        if earlier := self._told.pop((statement, source), None):
            earlier[_STANDS] = 0
        change = self._ledger.weighed(-(old or 0.0) if cf is None else cf, source)
        after = self._ledger.certainty(statement)
        if story.unexplained:
            what, after = f"{what}, with an outcome that is not recorded", story.cf
        if story.concluded:
            self._outcomes[story.number] = None
        step = self._take(story, line, what, change, after, bool(cf))
        if cf is not None:
            self._told[statement, source] = step

    def _step(self, entry: Entry) -> None:
        line, record = entry
        statement, story = self._story(record, "conclusion")
        premises = [self._story(each)[1] for each in record["premises"]]
        numbers = tuple(premise.number for premise in premises)
        rule, amount, after = str(record["rule"]), record["contribution"], record["after"]
        same, story.concluded = self._fired[story.number, rule, amount], True
        causes = (self._consequences[n] for n in numbers if n in self._consequences)
        if (followed := next(causes, None)) is not None:
            followed.append(str(entry).partition(", because ")[0])
            self._consequences.setdefault(story.number, followed)
        if record["event"] == "rule.fired":
            with suppress(CredentError):  # A contribution that cannot be is still shown.
                self._ledger.add(statement, amount)
            same.setdefault(numbers, []).append(self._take(story, line, rule, amount, after, True))
            story.steps[-1].append(numbers)
            for premise in premises:
                premise.supports = True
            return
        self._ledger.remove(statement, amount)
        self._take(story, line, f"{rule} withdrawn", -amount, after, stands=False)
        if same:
            # A quantifier's premises are its matches now, which need not be those that it fired on.
            grounds = numbers if numbers in same else next(iter(same))
            same[grounds].pop()[_STANDS] = 0
            if not same[grounds]:
                del same[grounds]

    def _take(
        self, story: _Story, line: int, what: str, change: float, after: float, stands: bool
    ) -> list[Any]:
        story.steps.append([line, what, _short(change), _short(after), int(stands)])
        story.cf = after
        return story.steps[-1]

    def _story(self, record: Record, under: str = "statement") -> tuple[Statement, _Story]:
        statement = self._facts.statement(record, under)
        if statement not in self._stories:
            story = self._stories[statement] = _Story(len(self._stories), str(record[under]))
            story.supports = self._is_read_by_rules(statement)
        return statement, self._stories[statement]

    def _is_read_by_rules(self, statement: Statement) -> bool:
        shape, _ = self._program.vocabulary.locate(statement)
        readers = () if statement.kind else self._program.readers.get(shape, ())
        return any(rule.target != HIDDEN for rule, _ in readers)


def _short(cf: float) -> float:
    return float(figure(cf))
