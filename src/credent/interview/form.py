"""Every question at once, as a form asks them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.compiler.program import compiled
from credent.explanation.goals import AnyGoal, Goal, ValueGoal
from credent.explanation.scenarios import Scenario
from credent.interview.answers import read_answer
from credent.interview.goals import read_targets
from credent.interview.input_answers import read_input
from credent.interview.questions import Question, question_for
from credent.interview.state import InterviewState
from credent.model.rules import Ruleset, patterns_read_by
from credent.runtime import Options, Session


class Questionnaire:
    def __init__(self, rules: Ruleset) -> None:
        self._program = program = compiled(rules)
        blank, vocabulary = Session(program, Options(strict=False)), program.vocabulary
        #: The LETs, and the conclusions that no rule goes on from.
        self.goals = read_targets(blank, None) if rules.inferences or rules.assignments else []
        read = dict.fromkeys(
            Goal.of(each, {}, vocabulary) for rule in rules.rules for each in patterns_read_by(rule)
        )
        listed = (Goal.of(each, {}, vocabulary) for _, each in rules.aliases)
        # A table's own list of symptoms has the order that its users know.
        goals = dict.fromkeys([*(each for each in listed if each in read), *read])
        state = InterviewState(
            Scenario.opening(blank, [], program.inputs.own)._replace(acts=False), ()
        )
        inputs = (ValueGoal(name) for name in program.inputs.top if state.is_unasked(name))
        asked: list[AnyGoal] = [*inputs, *filter(state.lacks, goals)]
        #: By the sentence, or the name of the input.
        self.questions = {str(goal): question_for(goal, program, (goal, ())) for goal in asked}

    def read(self, question: Question, answer: Any) -> Mapping[str, Any]:
        """The value of the input, or the certainty of each statement that the answer tells."""
        if isinstance(goal := question._goal, ValueGoal):
            return {goal.name: read_input(self._program.inputs, goal.name, answer)}
        return {str(each): cf for each, cf in read_answer(goal, answer, self._program).items()}

    def is_goal(self, conclusion: str) -> bool:
        vocabulary = self._program.vocabulary
        statement = Goal.at(vocabulary.read(conclusion)[:2], vocabulary)
        return any(isinstance(goal, Goal) and goal.covers(statement) for goal in self.goals)
