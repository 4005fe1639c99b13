"""Backward chaining: the bounds of each goal's certainty, and the subgoals that decide them.

The bounds of a goal follow from those of the goals under it. What cannot move them is never asked.
The functions that need the bounds of a goal yield the goal, so a chain of any depth needs no stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from math import nextafter
from typing import NamedTuple

from credent.compiler.decisions import Decision
from credent.compiler.ir import AllOf, AnyOf, Atom, Bind, Graded, Guard, Node, computed
from credent.compiler.rule_plans import PlannedRule
from credent.explanation.conditions import is_hidden
from credent.explanation.goals import AnyGoal, Goal
from credent.explanation.rule_index import RuleIndex
from credent.interview.expressions import OpenExpressions
from credent.interview.state import InterviewState
from credent.model.expressions import variables_in
from credent.model.rules import Assignment, ModelRule
from credent.model.unify import Bindings
from credent.runtime import Interpreter, Search, Standing, Strength, binders
from credent.values.merging import ALMOST_ONE
from credent.values.thresholds import least_for


class Subgoal(NamedTuple):
    """A goal that a rule needs."""

    goal: AnyGoal
    #: None where the sentence of a choice needs its input.
    rule: ModelRule | None


class GoalBounds(NamedTuple):
    low: float = -1.0
    high: float = 1.0
    #: Whether it has any evidence, or None if that is not decided yet.
    evidence: bool | None = None
    #: No answer can change it any more.
    settled: bool = False
    #: It is a fact or an input that has yet to be asked.
    askable: bool = False
    #: What can still change it, under the stronger rule first.
    subgoals: Sequence[Subgoal] = ()


class _Attempt(NamedTuple):
    """The bounds of what a rule adds, for one binding or for all that are yet to be found."""

    low: float
    high: float
    subgoals: Sequence[Subgoal] = ()


#: A comparison that could not be made, with the values of its rule.
Fault = tuple[PlannedRule, Guard, Bindings]


class BackwardChainer:
    def __init__(self, state: InterviewState) -> None:
        self._state, self._program = state, state.scenario.program
        self._rules = RuleIndex.of(self._program)
        self._convention = self._program.convention
        self._known: dict[AnyGoal, GoalBounds] = {}
        #: For each goal, those whose bounds were worked out from its own.
        self._users: dict[AnyGoal, set[AnyGoal]] = {}
        #: Goals whose bounds hold only until the next answer. A goal with variables may get more
        #: statements, and the bounds of a recursive goal depend on where the search began.
        self._open: list[AnyGoal] = []
        self.faults: list[Fault] = []

    def of(self, goal: AnyGoal) -> GoalBounds:
        stack = [] if goal in self._known else [(goal, self._assess(goal))]
        under_way, reply = {goal}, None
        while stack:
            user, search = stack[-1]
            try:
                wanted = search.send(reply)
            except StopIteration as done:
                reply = self._known[user] = done.value
                stack.pop()
                under_way.remove(user)
                continue
            self._users.setdefault(wanted, set()).add(user)
            if wanted in under_way:
                # Nothing may be assumed about a goal that depends on itself.
                reply = GoalBounds()
                self._open.append(wanted)
            elif (reply := self._known.get(wanted)) is None:
                under_way.add(wanted)
                stack.append((wanted, self._assess(wanted)))
        return self._known[goal]

    def revise(self, *goals: AnyGoal) -> None:
        """They have been answered or given a value, or that was taken back."""
        if not all(goal.is_ground for goal in goals):
            self._known.clear()
        stale, self._open = [*goals, *self._open], []
        for each in stale:
            self._known.pop(each, None)
            stale += self._users.pop(each, ())

    def _assess(self, goal: AnyGoal) -> Search[GoalBounds]:
        if isinstance(goal, Goal):
            return self._assess_statement(goal)
        decision = self._program.decisions.get(goal.name)
        return self._assess_output(decision) if decision else self._assess_input(goal.name)

    def _assess_input(self, name: str) -> Search[GoalBounds]:
        changing = (use for each in self._rules.choices(name) for use in self._rules.changing(each))
        actions = yield from self._actions(changing)
        if actions:
            actions += yield from self._actions(self._rules.halting)
        askable = self._state.is_unasked(name)
        return GoalBounds(
            settled=not (askable or actions), askable=askable, subgoals=_subgoals(actions)
        )

    def _assess_output(self, decision: Decision) -> Search[GoalBounds]:
        """The rules after one that is sure to hold do not matter."""
        attempts: list[_Attempt] = []
        for row in decision.rows:
            own = yield from self._attempts(row, {}, set())
            sure = [each for each in own if each.low]
            attempts += sure[:1] if sure and not variables_in(row.rule.expression) else own
            if sure:
                break
        subgoals = _subgoals(attempts)
        is_open = decision.output in self._state.open_outputs or not all(e.low for e in attempts)
        return GoalBounds(settled=not (is_open or subgoals), subgoals=subgoals)

    def _assess_statement(self, goal: Goal) -> Search[GoalBounds]:
        if not goal.is_ground:
            self._open.append(goal)
        inputs: list[Subgoal] = []
        for chosen in self._rules.choosing(goal):
            inputs += [] if (yield chosen).settled else [Subgoal(chosen, None)]
        attempts = [_Attempt(told, told) for told in self._state.contributions(goal)]
        for rule, known in sorted(self._rules.concluding(goal), key=_strongest_first):
            if rule.factor:
                attempts += yield from self._attempts(rule, known, set())
        actions = yield from self._actions(self._rules.changing(goal))
        askable = self._state.lacks(goal)
        if actions:
            # While actions fire it may pass through any value, and each can fire others.
            actions += yield from self._actions(self._rules.halting)
        if askable or actions or inputs:
            return GoalBounds(askable=askable, subgoals=inputs + _subgoals(attempts + actions))
        if goal.is_ground:
            return self._merged(attempts)
        if not all(each.low == each.high for each in attempts):
            return GoalBounds(subgoals=_subgoals(attempts))
        if self._state.fitting(goal):
            return GoalBounds(settled=True)
        return GoalBounds(0.0, 0.0, evidence=False, settled=True)

    def _actions(self, actions: Iterable[tuple[PlannedRule, Bindings]]) -> Search[list[_Attempt]]:
        attempts = []
        for action, known in actions:
            attempts += yield from self._attempts(action, known, set())
        return attempts

    def _merged(self, attempts: Sequence[_Attempt]) -> GoalBounds:
        """Merging is monotone in each contribution, so the bounds merge to the bounds."""
        merged = self._convention.merge
        low = merged(sorted(each.low for each in attempts)) or 0.0
        high = merged(sorted(each.high for each in attempts)) or 0.0
        undecided = [each for each in attempts if each.low != each.high]
        for side in {each.low for each in attempts if each.low == each.high} & {1.0, -1.0}:
            least = 1.0 if self._convention.certainty_absorbs else 0.0
            opposed = ((each, max(-side * each.low, -side * each.high)) for each in undecided)
            undecided = [each for each, most in opposed if most > 0.0 and most >= least]
        sure = any(each.low > 0.0 or each.high < 0.0 for each in attempts)
        evidence = True if sure else None if undecided else False
        return GoalBounds(low, high, evidence, not undecided, subgoals=_subgoals(undecided))

    def _attempts(
        self, rule: PlannedRule, known: Bindings, tried: set[object]
    ) -> Search[list[_Attempt]]:
        """The firings that are possible. A rule's variables are bound one sentence at a time."""
        if (binding := frozenset(known.items())) in tried:
            return []
        tried.add(binding)
        factor = rule.factor
        interpreter = _OnBounds(rule, self._state, self.faults)
        least, premise = interpreter.least, (yield from interpreter.weigh(rule.premise, known))
        if premise.high <= least:
            return []
        # For a LET it matters only whether the premise holds, and not how strongly.
        enough = nextafter(least, 1.0) if isinstance(rule.rule, Assignment) else 1.0
        subgoals = [Subgoal(goal, rule.rule) for goal in _deciding(premise, least, enough)]
        unbound = binders(AllOf((rule.premise,)), known.keys())
        if not unbound and (binds := interpreter.next_binds(known)):
            return (yield from self._computed(interpreter, binds, known, tried, subgoals))
        if not unbound and isinstance(rule.rule, Assignment):
            goals = yield from interpreter.expressions.undecided(rule.rule.expression, known)
            subgoals += (Subgoal(goal, rule.rule) for goal in goals)
            return [_Attempt(float(premise.low > least), 1.0, subgoals)]
        if not unbound:
            ends = (premise.low if premise.low > least else 0.0) * factor, premise.high * factor
            return [_Attempt(min(ends), max(ends), subgoals)]
        attempts = []
        for atom in unbound:
            goal = Goal.of(atom.pattern, known, self._program.vocabulary)
            bounds = yield goal
            if not bounds.settled:
                attempts.append(_any_number(factor, Subgoal(goal, rule.rule), subgoals))
            for values in self._values(atom, goal, bounds):
                attempts += yield from self._attempts(rule, {**known, **values}, tried)
        return attempts

    def _computed(
        self,
        interpreter: _OnBounds,
        binds: Sequence[Bind],
        known: Bindings,
        tried: set[object],
        subgoals: Sequence[Subgoal],
    ) -> Search[list[_Attempt]]:
        """The attempts for each value that a variable can be computed to have."""
        rule, expressions, attempts = interpreter.rule, interpreter.expressions, []
        for bind in binds:
            if goals := (yield from expressions.undecided(bind.expression, known)):
                needed = [*subgoals, *(Subgoal(goal, rule.rule) for goal in goals)]
                attempts.append(_Attempt(min(rule.factor, 0.0), max(rule.factor, 0.0), needed))
            elif (value := expressions.value(bind, known)) is not None:
                attempts += yield from self._attempts(rule, {**known, bind.variable: value}, tried)
        return attempts

    def _values(self, atom: Atom, goal: Goal, bounds: GoalBounds) -> list[Bindings]:
        """What the statements that fit an atom so far bind its variables to."""
        pattern = self._program.vocabulary.respelled(atom.pattern)
        if not goal.is_ground:
            met = (statement.meet(pattern) for statement in self._state.fitting(goal))
            return [values for values in met if values is not None]
        assert pattern.certainty is not None
        return [{pattern.certainty: bounds.low}] if bounds.settled and bounds.evidence else []


class _OnBounds(Interpreter):
    """Asks for the bounds of each goal. The subject of a condition is the list of its goals."""

    is_lazy = True

    def __init__(self, rule: PlannedRule, state: InterviewState, faults: list[Fault]) -> None:
        super().__init__(rule, least_for(rule.rule.threshold, state.threshold))
        self._vocabulary, self._faults = state.scenario.program.vocabulary, faults
        self._state = state

    @cached_property
    def expressions(self) -> OpenExpressions:
        return OpenExpressions(self.rule, self._state.facts)

    def next_binds(self, bindings: Bindings) -> list[Bind]:
        """Those of the first variable that can be computed. An OR may have several."""
        binds = (each for each in computed(self.rule.premise) if isinstance(each, Bind))
        unbound = (each for each in binds if not (is_hidden(each) or each.variable in bindings))
        ready = [each for each in unbound if self.expressions.is_bound(each.expression, bindings)]
        return [each for each in ready if each.variable == ready[0].variable]

    def weigh(self, node: Node, bindings: Bindings) -> Search[Strength]:
        if not isinstance(node, (Graded, Bind)):
            return super().weigh(node, bindings)
        if is_hidden(node):
            # It always holds. The expression around it says whether its statements are needed.
            return super().weigh(AllOf(()), bindings)
        return self.expressions.weigh(node, bindings)

    def standing(self, atom: Atom, bindings: Bindings) -> Search[Standing]:
        goal = Goal.of(atom.pattern, bindings, self._vocabulary)
        bounds: GoalBounds = yield goal
        evidence, named = bounds.evidence, atom.pattern.certainty
        if evidence and named is not None:
            is_decided = bounds.settled and named in bindings
            evidence = bindings[named] == bounds.low if is_decided else None
        return Standing(bounds.low, bounds.high, evidence, [goal])

    def fail(self, guard: Guard, bindings: Bindings) -> None:
        self._faults.append((self.rule, guard, bindings))


def _deciding(strength: Strength, floor: float, ceiling: float) -> Iterator[AnyGoal]:
    """The goals that can still move a strength, where only a value between these two matters."""
    if strength.low == strength.high or strength.high <= floor or strength.low >= ceiling:
        return
    yield from strength.subject or ()
    if isinstance(strength.node, AllOf):
        ceiling = min(ceiling, strength.high)
    elif isinstance(strength.node, AnyOf):
        floor = max(floor, strength.low)
    for part in strength.parts:
        yield from _deciding(part, floor, ceiling)


def _any_number(factor: float, binder: Subgoal, subgoals: Sequence[Subgoal]) -> _Attempt:
    """The firings for values that are yet to be found, which can add up to near certainty."""
    most = factor if abs(factor) == 1.0 else ALMOST_ONE if factor > 0.0 else -ALMOST_ONE
    before = takewhile(lambda subgoal: subgoal.goal.is_ground and subgoal != binder, subgoals)
    # No list of statements gives the values of `{cf ?c}`, so the rest is pursued without them.
    after = subgoals if binder.goal.is_ground else ()
    return _Attempt(min(most, 0.0), max(most, 0.0), [*before, binder, *after])


def _subgoals(attempts: Iterable[_Attempt]) -> list[Subgoal]:
    return [subgoal for attempt in attempts for subgoal in attempt.subgoals]


def _strongest_first(use: tuple[PlannedRule, Bindings]) -> float:
    rule, _ = use
    return -abs(rule.factor)
