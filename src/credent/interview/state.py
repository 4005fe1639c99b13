"""What an interview has been told so far, and so which facts it has yet to ask for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from credent.compiler.derivations import Derivation
from credent.explanation.goals import Goal, StatementIndex
from credent.explanation.rule_index import RuleIndex
from credent.explanation.scenarios import Scenario
from credent.runtime import FactChange, Inspector, Watch


class InterviewState:
    def __init__(self, scenario: Scenario, goals: Collection[Goal]) -> None:
        #: What was given before the first question.
        self.scenario = scenario
        self._program, self._rules = scenario.program, RuleIndex.of(scenario.program)
        self._vocabulary, self._goals = scenario.program.vocabulary, set(goals)
        self._given = StatementIndex(
            Goal.at(origin.location, self._vocabulary) for origin in scenario.told
        )
        #: Whether it has asked what format 1 may not have asked: further values for a sentence
        #: that a rule concludes, or for one that a given fact fits and that opens with a word.
        self.departs_from_format_1 = False
        self._start()
        self.threshold = self._session.threshold

    def so_far(self) -> Scenario:
        return self.scenario.changed(change for _, changes in self.answers for change in changes)

    def add(self, goal: Goal, changes: Sequence[FactChange]) -> None:
        """Take the answer to a goal. If the rules fail on it, the caller must `take_back`."""
        self.answers.append((goal, changes))
        if not goal.is_ground:
            self._listed.setdefault(goal.table, []).append(goal)
        self._session.apply(changes)
        self._settle()

    def take_back(self) -> Goal:
        """Drop the last answer. The others are told again, to keep the order of the questions."""
        *kept, (goal, _) = self.answers
        self._start()
        for answer in kept:
            self.add(*answer)
        return goal

    def told(self, statement: Goal) -> Mapping[str | None, float]:
        return Inspector(self._session).told(statement.location(self._vocabulary))

    def contributions(self, goal: Goal) -> list[float]:
        told = self.told(goal) if goal.is_ground else {}
        return [cf * self._program.sources.weight(source) for source, cf in told.items()]

    def fitting(self, goal: Goal) -> Collection[Goal]:
        """The statements that fit a goal and have evidence, and perhaps some that have lost it."""
        return self._seen.fitting(goal)

    def lacks(self, goal: Goal) -> bool:
        """Whether the goal may hold facts, which rules cannot supply, and has not been answered."""
        rules = [rule for rule, _ in self._rules.concluding(goal) if not self._extends(rule)]
        if any(Goal.of(rule.rule.conclusion, {}, self._vocabulary).covers(goal) for rule in rules):
            return False
        if goal in self._goals and self._rules.changing(goal, only_asserting=True):
            return False
        if any(listed.covers(goal) for listed in self._listed.get(goal.table, ())):
            return False
        if goal.is_ground:
            return not self.told(goal)
        given = any(map(goal.covers, self._given.fitting(goal)))
        # One given temperature is the temperature, but one given suspect need not be the only one.
        if given and self._rules.is_quantity(goal):
            return False
        self.departs_from_format_1 |= bool(rules) or (given and 0 in goal.literals())
        return True

    def _extends(self, rule: Derivation) -> bool:
        """Whether the rule reads its own conclusion, and so needs some of it to be told."""
        return self._program.stages[rule.stage].recursive and any(
            each.table == rule.target and each.meet(rule.conclusion) is not None
            for each in self._rules.wanted(rule, {})
        )

    def _start(self) -> None:
        self.answers: list[tuple[Goal, Sequence[FactChange]]] = []
        #: The questions with variables that were answered, by table.
        self._listed: dict[int, list[Goal]] = {}
        #: Every statement that has had evidence, if only between two actions.
        self._seen, self._watch = StatementIndex(), Watch(lambda table, key: True)
        self._session = self.scenario._replace(acts=False).run(self._watch)
        self._settle()

    def _settle(self) -> None:
        self._session.settle()
        if self.scenario.acts:
            self.so_far().run(self._watch)
        for location in self._watch.take():
            self._seen.add(Goal.at(location, self._vocabulary))
