"""What an interview has been told so far, and so which facts and inputs it has yet to ask for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.inputs import Given
from credent.explanation.goals import AnyGoal, Goal, StatementIndex, ValueGoal
from credent.explanation.rule_index import RuleIndex
from credent.explanation.scenarios import Scenario
from credent.runtime import FactChange, Inspector, Watch


class Answer(NamedTuple):
    goal: AnyGoal
    changes: Sequence[FactChange]
    #: An input that was skipped has None.
    inputs: Given


class InterviewState:
    def __init__(self, scenario: Scenario, goals: Collection[AnyGoal]) -> None:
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

    @property
    def facts(self) -> Inspector:
        """Of the answers so far, on which no action has fired."""
        return Inspector(self._session)

    def so_far(self) -> Scenario:
        changes = (change for answer in self.answers for change in answer.changes)
        given = {name: value for name, value in self.inputs.items() if value is not None}
        left_open = frozenset(self.open_outputs) if self._program.decisions else None
        return self.scenario.giving(given).changed(changes)._replace(left_open=left_open)

    def add(self, answer: Answer) -> None:
        """If the rules fail on it, the caller must `take_back`."""
        self.answers.append(answer)
        self._released.append([])
        self.inputs.update(answer.inputs)
        if isinstance(answer.goal, Goal) and not answer.goal.is_ground:
            self._listed.setdefault(answer.goal.table, []).append(answer.goal)
        self._session.set_inputs(answer.inputs)
        self._session.apply(answer.changes)
        self._settle()

    def release(self, output: str) -> None:
        """Let a LET have its value, now that no question can change it."""
        del self.open_outputs[output]
        self._released[-1].append(output)
        self._settle()

    def take_back(self) -> list[AnyGoal]:
        """Drop the last answer. The others are told again, to keep the order of the questions.

        Gives the goals that are open again.
        """
        (*kept, last), (*released, reopened) = self.answers, self._released
        self._start()
        for answer, outputs in zip([None, *kept], released):
            if answer is not None:
                self.add(answer)
            for output in outputs:
                self.release(output)
        return [last.goal, *map(ValueGoal, reopened)]

    def is_unasked(self, name: str) -> bool:
        """Whether an input is neither given nor answered. A told sentence gives a `one of`."""
        if name in self.scenario.inputs or name in self.inputs:
            return False
        facts, sentences = self.facts, self._program.tables.choices.get(name, {}).values()
        return not any(facts.told(at) and not facts.input_behind(at) for at in sentences)

    def told(self, statement: Goal) -> Mapping[str | None, float]:
        return self.facts.told(statement.location(self._vocabulary))

    def contributions(self, goal: Goal) -> list[float]:
        told = self.told(goal) if goal.is_ground else {}
        return [cf * self._program.sources.weight(source) for source, cf in told.items()]

    def fitting(self, goal: Goal) -> Collection[Goal]:
        """The statements that fit a goal and have evidence, and perhaps some that have lost it."""
        return self._seen.fitting(goal)

    def lacks(self, goal: Goal) -> bool:
        """Whether the goal may hold facts, which rules cannot supply, and has not been answered."""
        if self._rules.is_about_a_choice(goal):
            return False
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
        self.answers: list[Answer] = []
        self.inputs: Given = {}
        #: The LETs that may not have a value yet, each after those that it reads.
        decisions = sorted(self._program.decisions.values(), key=lambda each: each.stage)
        self.open_outputs = dict.fromkeys(each.output for each in decisions)
        #: Those that were released at the start, and after each answer.
        self._released: list[list[str]] = [[]]
        #: The questions with variables that were answered, by table.
        self._listed: dict[int, list[Goal]] = {}
        #: Every statement that has had evidence, if only between two actions.
        self._seen, self._watch = StatementIndex(), Watch(lambda table, key: True)
        start = self.scenario._replace(acts=False, left_open=self._left_open())
        self._session = start.run(self._watch)
        self._settle()

    def _left_open(self) -> frozenset[str] | None:
        """No rule may fail on a default, or on a LET, that an answer will replace."""
        unasked = self._program.inputs.top.keys() - self.scenario.inputs.keys() - self.inputs.keys()
        return frozenset({*unasked, *self.open_outputs}) if self._program.ruleset.has_data else None

    def _settle(self) -> None:
        if (left_open := self._left_open()) is not None:
            self._session.leave_open(left_open)
        self._session.settle()
        if self.scenario.acts:
            self.so_far()._replace(left_open=left_open).run(self._watch)
        for location in self._watch.take():
            self._seen.add(Goal.at(location, self._vocabulary))
