"""What an interview has been told so far, and so which facts it has yet to ask for."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from credent.compiler.derivations import Derivation
from credent.compiler.told import Entry
from credent.core.watch import Watch
from credent.explanation.catalogue import Catalogue
from credent.explanation.goals import Goal
from credent.explanation.routes import Routes
from credent.explanation.scenarios import Scenario
from credent.model.conditions import Pattern
from credent.model.statements import Variable


class Testimony:
    def __init__(self, scenario: Scenario, goals: Collection[Goal]) -> None:
        #: What was given before the first question.
        self.scenario = scenario
        self.answers: list[tuple[Goal, Sequence[Entry]]] = []
        self._program, self._routes = scenario.program, Routes.of(scenario.program)
        self._vocabulary, self._goals = scenario.program.vocabulary, set(goals)
        self._given = Catalogue(Goal.at(voice[:2], self._vocabulary) for voice in scenario.told)
        #: The questions with variables that were answered, by shape.
        self._listed: dict[int, list[Goal]] = {}
        #: Every statement that has had evidence, if only between two actions.
        self._seen, self._watch = Catalogue(), Watch(lambda shape, key: True)
        self._beliefs = scenario._replace(acts=False).run(self._watch).beliefs
        self.threshold = self._beliefs.threshold
        self._settle()

    def so_far(self) -> Scenario:
        return self.scenario.changed(entry for _, entries in self.answers for entry in entries)

    def add(self, goal: Goal, entries: Sequence[Entry]) -> None:
        """Take the answer to a goal. If the rules fail on it, it is not taken."""
        self.answers.append((goal, entries))
        if not goal.is_ground:
            self._listed.setdefault(goal.shape, []).append(goal)
        for entry in entries:
            self._beliefs.tell(*entry)
        try:
            self._settle()
        except BaseException:
            self.take_back()
            raise

    def take_back(self) -> Goal:
        goal, entries = self.answers.pop()
        if not goal.is_ground:
            self._listed[goal.shape].pop()
        for shape, key, _, source in entries:
            self._beliefs.tell(shape, key, None, source)
        return goal

    def was_told(self, statement: Goal) -> bool:
        return bool(self._beliefs.told(*statement.location(self._vocabulary)))

    def contributions(self, goal: Goal) -> list[float]:
        told = self._beliefs.told(*goal.location(self._vocabulary)) if goal.is_ground else {}
        return [cf * self._program.weights.get(source, 1.0) for source, cf in told.items()]

    def fitting(self, goal: Goal) -> Collection[Goal]:
        """The statements that fit a goal and have evidence, and perhaps some that have lost it."""
        return self._seen.fitting(goal)

    def lacks(self, goal: Goal) -> bool:
        """Whether the goal is a fact, which rules cannot supply, and has not been answered."""
        if any(self._supplies(rule, goal) for rule, _ in self._routes.concluding(goal)):
            return False
        if goal in self._goals and self._routes.changing(goal, only_asserting=True):
            return False
        if any(listed.covers(goal) for listed in self._listed.get(goal.shape, ())):
            return False
        if goal.is_ground:
            return not self.was_told(goal)
        # One given temperature is the temperature, but one given suspect need not be the only one.
        return _is_about_anyone(goal) or not self._given.fitting(goal)

    def _supplies(self, rule: Derivation, goal: Goal) -> bool:
        """Not if it speaks of one subject among many, or only extends what is told."""
        if _is_about_anyone(goal) and not _is_about_anyone(rule.conclusion):
            return False
        return not self._program.stages[rule.stage].recursive or not any(
            each.shape == rule.target and each.meet(rule.conclusion) is not None
            for each in self._routes.wanted(rule, {})
        )

    def _settle(self) -> None:
        self._beliefs.settle()
        if self.scenario.acts:
            self.so_far().run(self._watch)
        for location in self._watch.take():
            self._seen.add(Goal.at(location, self._vocabulary))


def _is_about_anyone(sentence: Goal | Pattern) -> bool:
    return isinstance(sentence.terms[0], Variable)
