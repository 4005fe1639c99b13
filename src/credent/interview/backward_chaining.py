"""Backward chaining: the bounds of each goal's certainty, and the subgoals that decide them.

The bounds of a goal follow from those of the goals under it. What cannot move them is never asked.
The functions that need the bounds of a goal yield the goal, so a chain of any depth needs no stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from credent.compiler.ir import AllOf, AnyOf, Atom, Guard
from credent.compiler.rule_plans import PlannedRule
from credent.explanation.goals import Goal
from credent.explanation.rule_index import RuleIndex
from credent.interview.state import InterviewState
from credent.model.rules import Action, Inference
from credent.model.unify import Bindings
from credent.runtime import Interpreter, Search, Standing, Strength, binders
from credent.values.merging import ALMOST_ONE
from credent.values.thresholds import least_for


class Subgoal(NamedTuple):
    """A goal that a rule needs."""

    goal: Goal
    rule: Inference | Action


class GoalBounds(NamedTuple):
    low: float = -1.0
    high: float = 1.0
    #: Whether it has any evidence, or None if that is not decided yet.
    evidence: bool | None = None
    #: No answer can change it any more.
    settled: bool = False
    #: It is a fact that has yet to be asked.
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
        self._known: dict[Goal, GoalBounds] = {}
        #: For each goal, those whose bounds were worked out from its own.
        self._users: dict[Goal, set[Goal]] = {}
        #: Goals whose bounds hold only until the next answer. A goal with variables may get more
        #: statements, and the bounds of a recursive goal depend on where the search began.
        self._open: list[Goal] = []
        self.faults: list[Fault] = []

    def of(self, goal: Goal) -> GoalBounds:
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

    def revise(self, goal: Goal) -> None:
        """The goal has been answered, or its answer taken back."""
        self.faults.clear()
        if not goal.is_ground:
            self._known.clear()
        stale, self._open = [goal, *self._open], []
        for each in stale:
            self._known.pop(each, None)
            stale += self._users.pop(each, ())

    def _assess(self, goal: Goal) -> Search[GoalBounds]:
        if not goal.is_ground:
            self._open.append(goal)
        attempts = [_Attempt(told, told) for told in self._state.contributions(goal)]
        for rule, known in sorted(self._rules.concluding(goal), key=_strongest_first):
            if rule.factor:
                attempts += yield from self._attempts(rule, known, set())
        actions = yield from self._actions(self._rules.changing(goal))
        askable = self._state.lacks(goal)
        if actions:
            # While actions fire it may pass through any value, and each can fire others.
            actions += yield from self._actions(self._rules.halting)
        if askable or actions:
            return GoalBounds(askable=askable, subgoals=_subgoals(attempts + actions))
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
        subgoals = [Subgoal(goal, rule.rule) for goal in _deciding(premise, least)]
        unbound = binders(AllOf((rule.premise,)), known.keys())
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

    def _values(self, atom: Atom, goal: Goal, bounds: GoalBounds) -> list[Bindings]:
        """What the statements that fit an atom so far bind its variables to."""
        pattern = self._program.vocabulary.respelled(atom.pattern)
        if not goal.is_ground:
            met = (statement.meet(pattern) for statement in self._state.fitting(goal))
            return [values for values in met if values is not None]
        assert pattern.certainty is not None
        return [{pattern.certainty: bounds.low}] if bounds.settled and bounds.evidence else []


class _OnBounds(Interpreter):
    """Asks for the bounds of each goal. The subject of an atom is its goal."""

    is_lazy = True

    def __init__(self, rule: PlannedRule, state: InterviewState, faults: list[Fault]) -> None:
        super().__init__(rule, least_for(rule.rule.threshold, state.threshold))
        self._vocabulary, self._faults = state.scenario.program.vocabulary, faults

    def standing(self, atom: Atom, bindings: Bindings) -> Search[Standing]:
        goal = Goal.of(atom.pattern, bindings, self._vocabulary)
        bounds: GoalBounds = yield goal
        evidence, named = bounds.evidence, atom.pattern.certainty
        if evidence and named is not None:
            is_decided = bounds.settled and named in bindings
            evidence = bindings[named] == bounds.low if is_decided else None
        return Standing(bounds.low, bounds.high, evidence, goal)

    def fail(self, guard: Guard, bindings: Bindings) -> None:
        self._faults.append((self.rule, guard, bindings))


def _deciding(strength: Strength, floor: float, ceiling: float = 1.0) -> Iterator[Goal]:
    """The goals that can still move a strength, where only a value between these two matters."""
    if strength.low == strength.high or strength.high <= floor or strength.low >= ceiling:
        return
    if strength.subject is not None:
        yield strength.subject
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
