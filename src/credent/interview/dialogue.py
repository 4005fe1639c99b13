"""A consultation that asks for its facts and inputs, one question at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from credent.compiler.inputs import Given
from credent.compiler.ir import atoms
from credent.compiler.program import compiled
from credent.compiler.told import own_changes
from credent.consultation import Result
from credent.engine.knowledge_engine import KnowledgeEngine, session_of
from credent.errors import CredentError
from credent.explanation.goals import AnyGoal, Goal, ValueGoal
from credent.explanation.rule_index import RuleIndex
from credent.explanation.scenarios import Scenario, Supposition, listed
from credent.explanation.subjects import worded
from credent.interview.answers import read_answer, without_values
from credent.interview.backward_chaining import BackwardChainer, Subgoal
from credent.interview.goals import read_targets
from credent.interview.input_answers import read_input
from credent.interview.questions import Question, question_for
from credent.interview.state import Answer, InterviewState
from credent.model.rules import Ruleset
from credent.model.statements import Statement, Variable, tokenize
from credent.runtime import FactChange, Facts, Inspector, Options, Session, no_calls
from credent.values.terms import ranked, read_certainty

if TYPE_CHECKING:
    from credent.trail import Audit

#: Recorded in the trail. Increase it when the same answers can lead to other questions.
FORMAT = 2


class Interview(AbstractContextManager["Interview"]):
    """Works back from a goal, and asks only for facts and inputs that can still change it.

    `question` is the next one, or None at the end. Nothing here reads input or calls the host.
    """

    def __init__(
        self,
        rules: Ruleset,
        facts: Facts | None = None,
        *,
        data: Any = None,
        goal: str | None = None,
        threshold: float | None = None,
        strict: bool = True,
        audit: Audit = None,
        context: Mapping[str, Any] | None = None,
    ) -> None:
        blank = Session(compiled(rules), Options(threshold, strict).checked())
        self._goal, self._targets = goal, read_targets(blank, goal)
        self._program, self._rules = blank.program, RuleIndex.of(blank.program)
        facts, own = listed(facts), self._program.inputs.own
        scenario = Scenario.opening(
            blank, facts, blank.inputs_of_case(data, facts, own, whole=False)
        )
        self._state = InterviewState(scenario, self._targets)
        self._chainer = BackwardChainer(self._state)
        self.question = self._next_question()
        if not isinstance(context, (Mapping, type(None))):
            raise CredentError(f"a context is a mapping of names to values, and not {context!r}")
        goals = [str(target) for target in self._targets]
        about = {"goals": goals, "given": len(scenario.told), "format": FORMAT}
        if scenario.inputs:
            about["inputs"] = sorted(scenario.inputs)
        if context and "interview" in context:
            about["context"] = context["interview"]
        #: What identifies this interview in a trail.
        self.context = {**(context or {}), "interview": about}
        self._is_closed = False
        #: The id of its session in the trail, once it is closed.
        self.session_id: str | None = None
        #: The trail records an engine's session: an answer is told, and an undo retracts it.
        self._audited = None if audit is None else _audited_engine(scenario, audit, self.context)

    def answer(self, answer: Any) -> None:
        """Answer the question. One that is refused changes nothing.

        It takes a number, a term or a truth value. A question with variables takes a value, text
        such as `Mike=0.8; John`, or a mapping of values to certainties. None means unknown.
        One about an input takes its value or the text for that, and None skips it.
        """
        if self.question is None:
            raise CredentError("there is no question left to answer")
        goal = self.question._goal
        if isinstance(goal, ValueGoal):
            value = read_input(self._program.inputs, goal.name, answer)
            self._take(Answer(goal, (), {goal.name: value}))
            return
        given = read_answer(goal, answer, self._program)
        told = {s: cf for s, cf in given.items() if cf not in self._state.told(s).values()}
        # `take_over` would read a statement that fits the last question as part of its answer.
        asked = (each.goal for each in reversed(self._state.answers))
        last = next((each for each in asked if isinstance(each, Goal)), None)
        if not told or (last and last.covers(next(iter(told)))):
            told = {without_values(goal): 0.0, **told}
        self._tell(goal, told)

    def undo(self) -> None:
        """Take back the last answer, so that its question is asked again."""
        if not self._state.answers:
            raise CredentError("there is no answer to take back")
        goal, changes, inputs = self._state.answers[-1]
        self._record(
            Answer(goal, [each._replace(cf=None) for each in changes], dict.fromkeys(inputs))
        )
        self._chainer.revise(*self._state.take_back())
        self.question = self._next_question()

    def take_over(
        self, answers: Mapping[str, float], inputs: Mapping[str, Any] | None = None
    ) -> None:
        """Give again the `answers` and `inputs` of an earlier interview that began like this."""
        vocabulary, unused = self._program.vocabulary, dict(inputs or {})
        located = (vocabulary.locate(Statement(tokenize(sentence))) for sentence in answers)
        left = deque(Goal.at(location, vocabulary) for location in located)
        certainties = iter(answers.values())
        while left or unused:
            goal = self.question._goal if self.question else None
            if isinstance(goal, ValueGoal) and goal.name in unused:
                self.answer(unused.pop(goal.name))
                continue
            answer = {}
            while left and isinstance(goal, Goal) and goal.covers(left[0]):
                answer[left.popleft()] = read_certainty(next(certainties), self._program.terms)
            if not (answer and isinstance(goal, Goal)):
                stray = left[0] if left else next(iter(unused))
                raise CredentError(f'"{stray}" does not answer what this interview asks next')
            self._tell(goal, answer)

    @property
    def given_inputs(self) -> Given:
        """The inputs that were given before the first question."""
        return dict(self._state.scenario.inputs)

    @property
    def given(self) -> dict[tuple[str, str | None], float]:
        """What was told before the first question, by statement and source."""
        statement, told = self._program.vocabulary.statement, self._state.scenario.told
        return {(str(statement(*at)), source): cf for (at, source), cf in told.items()}

    @property
    def asks_as_format_1(self) -> bool:
        """Whether an interview of format 1 is sure to have had the same questions so far."""
        return not self._state.departs_from_format_1

    @property
    def answers(self) -> dict[str, float]:
        """The facts that the answers so far have told, in order."""
        statement = self._program.vocabulary.statement
        changes = (change for answer in self._state.answers for change in answer.changes)
        return {str(statement(table, key)): cf or 0.0 for table, key, cf, _ in changes}

    @property
    def inputs(self) -> Given:
        """The inputs that were answered, in order. One that was skipped has None."""
        return dict(self._state.inputs)

    @property
    def outputs(self) -> dict[str, Any]:
        """The LETs among the goals. One has None while an answer could still change it."""
        goals = {str(target) for target in self._targets if isinstance(target, ValueGoal)}
        outputs = self.result.outputs if goals else {}
        return {name: value for name, value in outputs.items() if name in goals}

    @property
    def result(self) -> Result:
        """What `consult` gives for all that is known so far. Only the goals were pursued."""
        return Supposition(self._state.so_far())

    @property
    def conclusions(self) -> dict[str, float]:
        """The goals and their certainties so far, the most certain first."""
        session = self.result.session
        targets = [target for target in self._targets if isinstance(target, Goal)]
        if targets and self._goal is not None and Variable not in map(type, tokenize(self._goal)):
            return {worded(session, session.read(self._goal)): session.certainty(self._goal)}
        found, facts = {}, Inspector(session)
        for target in targets:
            fitting = [target] if target.is_ground else self._state.fitting(target)
            for each in filter(target.covers, fitting):
                location = each.location(self._program.vocabulary)
                if target.is_ground or facts.evidence(location) is not None:
                    found[str(each)] = facts.certainty(location)
        return ranked(found)

    def close(self) -> None:
        """End the session in the trail, with what follows from the answers."""
        engine, self._audited, self._is_closed = self._audited, None, True
        if engine is not None:
            # Action rules fire only now, because an undo could not take them back.
            with engine:
                lacking, decisions = self._state.facts.lacking(), self._program.decisions
                waiting = {name for name, each in decisions.items() if each.required & lacking}
                if waiting != self._state.open_outputs.keys():
                    session_of(engine).leave_open(frozenset(self._state.open_outputs))
                engine.run()
                if recorder := session_of(engine).recorder:
                    recorder.begin()
                    self.session_id = recorder.log.id if recorder.log else None

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _tell(self, goal: Goal, told: Mapping[Goal, float]) -> None:
        for statement in filter(self._state.told, told):
            cause = f'"{statement}" is known already, with another certainty'
            raise CredentError(cause, hint="give others, or `none`")
        vocabulary = self._program.vocabulary
        changes = [FactChange(*each.location(vocabulary), cf) for each, cf in told.items()]
        self._take(Answer(goal, changes, {}), told)

    def _take(self, answer: Answer, told: Collection[Goal] = ()) -> None:
        try:
            self._state.add(answer)
            self._chainer.faults.clear()
            self._chainer.revise(answer.goal)
            question = self._next_question()
            self._check_values(answer.goal, told)
            self._record(answer)
        except BaseException:
            self._chainer.revise(*self._state.take_back())
            raise
        self.question = question

    def _record(self, answer: Answer) -> None:
        if self._is_closed:
            raise CredentError("this interview is closed")
        if self._audited is not None and answer.inputs:
            session_of(self._audited).set_inputs(answer.inputs)
        elif self._audited is not None:
            session_of(self._audited).apply(answer.changes)

    def _check_values(self, goal: AnyGoal, told: Collection[Goal]) -> None:
        """Refuse a word where a rule needs a number now, and not when that rule comes to fire."""
        for rule, guard, known in self._chainer.faults if not goal.is_ground else ():
            about = [a for a in atoms(rule.premise) if set(a.variables) & set(guard.variables)]
            named = [Goal.of(atom.pattern, known, self._program.vocabulary) for atom in about]
            # Another sentence about the same value may be there to keep it from the comparison.
            if any(each in told for each in named) and len(about) <= len(guard.variables):
                statement = next(each for each in named if each in told)
                cause = f'{rule.rule.name} cannot compare {guard.test} for "{statement}"'
                raise CredentError(cause, hint="give a number that it can, or `unknown`")

    def _next_question(self) -> Question | None:
        before = None
        # Through an action, a LET can rest on one that comes after it.
        while before != (before := len(self._state.open_outputs)):
            for output in map(ValueGoal, list(self._state.open_outputs)):
                if self._question_under([output]) is None:
                    self._state.release(output.name)
                    self._chainer.revise(output)
        return self._question_under(self._targets)

    def _question_under(self, targets: Sequence[AnyGoal]) -> Question | None:
        met: set[AnyGoal] = set()
        for target in targets:
            for goal, path, is_exhausted in self._descend(target, met):
                if not self._chainer.of(goal).askable:
                    continue
                # The rules that work out a quantity go first, since they may settle the target.
                if isinstance(goal, ValueGoal) or is_exhausted or not self._rules.is_quantity(goal):
                    return question_for(goal, self._program, (target, tuple(path)))
        return None

    def _descend(
        self, target: AnyGoal, met: set[AnyGoal]
    ) -> Iterator[tuple[AnyGoal, list[Subgoal], bool]]:
        """Depth first, each goal that can still change the target, and the subgoals down to it.

        Each comes before the goals under it, and again, marked True, after them.
        """
        path: list[Subgoal] = []
        yield target, path, False
        stack = [iter(self._chainer.of(target).subgoals)]
        while stack:
            subgoal = next((each for each in stack[-1] if each.goal not in met), None)
            if subgoal is None:
                yield path[-1].goal if path else target, path, True
                stack.pop()
                del path[-1:]
            else:
                met.add(subgoal.goal)
                path.append(subgoal)
                yield subgoal.goal, path, False
                stack.append(iter(self._chainer.of(subgoal.goal).subgoals))


def _audited_engine(scenario: Scenario, audit: Any, context: Mapping[str, Any]) -> KnowledgeEngine:
    """An engine that writes to the trail, and has the facts and inputs that were given."""
    program, options = scenario.program, scenario.options._replace(functions=no_calls())
    engine = KnowledgeEngine(program.ruleset, audit=audit, context=context, **options._asdict())
    engine.reset()
    own, own_inputs = (
        set(own_changes(program, options.strict)),
        program.inputs.own,
    )
    inputs = dict.fromkeys(own_inputs) | scenario.inputs
    session_of(engine).set_inputs({n: v for n, v in inputs.items() if v != own_inputs.get(n)})
    session_of(engine).apply([change for change in scenario.changes() if change not in own])
    return engine
