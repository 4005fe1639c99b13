"""A question, and the chain of rules that needs its answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attrs import field, frozen

from credent.compiler.captions import questions_of
from credent.compiler.program import Program
from credent.explanation.goals import AnyGoal, Goal, as_written
from credent.interview.answers import variables_of
from credent.interview.backward_chaining import Subgoal
from credent.interview.input_answers import fields_of
from credent.language.writing import spell_rule
from credent.model.inputs import Input
from credent.model.rules import ModelRule


class WhyStep(NamedTuple):
    """One rule of the chain behind a question."""

    needed: str
    rule: ModelRule
    #: The statement or LET that the rule bears on.
    goal: str

    def __str__(self) -> str:
        return f'"{self.needed}" bears on "{self.goal}" through {spell_rule(self.rule)}'


@frozen
class Question:
    _goal: AnyGoal
    #: The target, and the subgoals from it to this question.
    _path: tuple[AnyGoal, Sequence[Subgoal]] = field(eq=False, repr=False)
    #: What a QUESTION line asks, if there is one.
    text: str | None = None
    #: The input that it asks for, or None if it asks about a sentence.
    input: Input | None = None
    #: For a list of records, the fields of an item.
    fields: tuple[Input, ...] = ()
    #: Whether the answer, or a part of it, must not be shown.
    is_private: bool = False

    @property
    def statement(self) -> str:
        """The sentence, or the name of the input."""
        return str(self._goal)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that want values. A sentence without any wants a certainty."""
        variables = variables_of(self._goal) if isinstance(self._goal, Goal) else ()
        return tuple(as_written(variable).name for variable in variables)

    def why(self) -> list[WhyStep]:
        """The chain of rules from this question up to the goal."""
        target, subgoals = self._path
        links = zip(subgoals, map(str, [target, *(goal for goal, _ in subgoals)]))
        return [WhyStep(str(goal), rule, user) for (goal, rule), user in links if rule][::-1]

    def __str__(self) -> str:
        return self.statement

    def __repr__(self) -> str:
        return f"Question({self.statement!r})"


def question_for(
    goal: AnyGoal, program: Program, path: tuple[AnyGoal, Sequence[Subgoal]]
) -> Question:
    text = questions_of(program).get(str(goal))
    if isinstance(goal, Goal):
        return Question(goal, path, text)
    wanted, fields = program.inputs.top[goal.name], fields_of(program.inputs, goal.name)
    return Question(goal, path, text, wanted, fields, program.formulas.is_private(goal.name))
