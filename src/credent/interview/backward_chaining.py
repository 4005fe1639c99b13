"""Backward chaining: what each goal can still come to, and which goals under it decide that.

A goal's bounds follow from those of the goals under it. What cannot move them is never asked.
The functions that need a goal's prospect yield the goal, so a chain of any depth needs no stack.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from credent.compiler.derivations import Derivation
from credent.compiler.emit.guards import can_fail
from credent.compiler.ir import AllOf, AnyOf, Atom, Guard, Node, Quantifier, atoms, free
from credent.explanation.goals import Goal, Known, binders
from credent.explanation.probes import probe
from credent.explanation.rule_index import Deed, Routes
from credent.interview.bounds import Span, strongest, truth, weakest
from credent.interview.state import Testimony
from credent.model.rules import Action, Inference
from credent.values.merging import ALMOST_ONE, TOLERANCE, convention_for


class Lead(NamedTuple):
    """A goal that a rule needs."""

    goal: Goal
    rule: Inference | Action


class Prospect(NamedTuple):
    low: float = -1.0
    high: float = 1.0
    #: Whether it has any evidence, or None if that is not decided yet.
    evidence: bool | None = None
    #: No answer can change it any more.
    settled: bool = False
    #: It is a fact that has yet to be asked.
    askable: bool = False
    #: What can still change it, under the stronger rule first.
    leads: Sequence[Lead] = ()


class _Attempt(NamedTuple):
    """The bounds of what a rule adds, for one binding or for all that are yet to be found."""

    low: float
    high: float
    leads: Sequence[Lead] = ()


T = TypeVar("T")
_Search = Generator[Goal, Prospect, T]


class Prospects:
    def __init__(self, testimony: Testimony) -> None:
        self._testimony, self._program = testimony, testimony.scenario.program
        self._routes = Routes.of(self._program)
        self._convention = convention_for(self._program.ruleset.measures)
        self._known: dict[Goal, Prospect] = {}
        #: For each goal, those whose prospects were worked out from its own.
        self._users: dict[Goal, set[Goal]] = {}
        #: Those that hold only until the next answer: a goal with variables may get further
        #: statements, and what is found for one that recurs depends on where the search began.
        self._open: list[Goal] = []
        #: The comparisons that could not be made, each with the rule's values.
        self.faults: list[tuple[Derivation | Deed, Guard, Known]] = []

    def of(self, goal: Goal) -> Prospect:
        stack = [] if goal in self._known else [(goal, self._assess(goal))]
        under_way, reply = {goal}, None
        while stack:
            user, search = stack[-1]
            try:
                wanted = search.send(reply)  # type: ignore[arg-type]
            except StopIteration as done:
                reply = self._known[user] = done.value
                under_way.remove(stack.pop()[0])
                continue
            self._users.setdefault(wanted, set()).add(user)
            if wanted in under_way:
                # Of a goal that recurs under itself, nothing may be assumed.
                reply = Prospect()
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

    def _assess(self, goal: Goal) -> _Search[Prospect]:
        if not goal.is_ground:
            self._open.append(goal)
        attempts = [_Attempt(told, told) for told in self._testimony.contributions(goal)]
        for rule, known in sorted(self._routes.concluding(goal), key=lambda r: -abs(r[0].factor)):
            if rule.factor:
                attempts += yield from self._attempts(rule, rule.factor, known, set())
        deeds = yield from self._deeds(self._routes.changing(goal))
        askable = self._testimony.lacks(goal)
        if deeds:
            # While actions fire it may pass through any value, and each can fire others.
            deeds += yield from self._deeds(self._routes.halting())
        if askable or deeds:
            return Prospect(askable=askable, leads=_leads(attempts + deeds))
        if goal.is_ground:
            return self._merged(attempts)
        if not all(each.low == each.high for each in attempts):
            return Prospect(leads=_leads(attempts))
        if self._testimony.fitting(goal):
            return Prospect(settled=True)
        return Prospect(0.0, 0.0, evidence=False, settled=True)

    def _deeds(self, deeds: Iterable[tuple[Deed, Known]]) -> _Search[list[_Attempt]]:
        attempts = []
        for deed, known in deeds:
            attempts += yield from self._attempts(deed, 1.0, known, set())
        return attempts

    def _merged(self, attempts: Sequence[_Attempt]) -> Prospect:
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
        return Prospect(low, high, evidence, not undecided, leads=_leads(undecided))

    def _attempts(
        self, rule: Derivation | Deed, factor: float, known: Known, tried: set[object]
    ) -> _Search[list[_Attempt]]:
        """Those that may fire. A rule's variables are bound one sentence at a time."""
        if (binding := frozenset(known.items())) in tried:
            return []
        tried.add(binding)
        least = self._least(rule)
        premise = yield from self._weigh(rule, rule.premise, known)
        if premise.high <= least:
            return []
        leads = [Lead(goal, rule.rule) for goal in premise.deciding(least)]
        unbound = binders(AllOf((rule.premise,)), known.keys())
        if not unbound:
            ends = (premise.low if premise.low > least else 0.0) * factor, premise.high * factor
            return [_Attempt(min(ends), max(ends), leads)]
        attempts = []
        for atom in unbound:
            goal = Goal.of(atom.pattern, known, self._program.vocabulary)
            prospect = yield goal
            if not prospect.settled:
                attempts.append(_any_number(factor, Lead(goal, rule.rule), leads))
            for values in self._values(atom, goal, prospect):
                attempts += yield from self._attempts(rule, factor, {**known, **values}, tried)
        return attempts

    def _values(self, atom: Atom, goal: Goal, prospect: Prospect) -> list[Known]:
        """What the statements that fit an atom so far bind its variables to."""
        pattern = self._program.vocabulary.respelled(atom.pattern)
        if not goal.is_ground:
            met = (statement.meet(pattern) for statement in self._testimony.fitting(goal))
            return [values for values in met if values is not None]
        assert pattern.certainty is not None
        return [{pattern.certainty: prospect.low}] if prospect.settled and prospect.evidence else []

    def _weigh(self, rule: Derivation | Deed, node: Node, known: Known) -> _Search[Span]:
        if isinstance(node, Atom):
            goal = Goal.of(node.pattern, known, self._program.vocabulary)
            return _sentence(node, known, goal, (yield goal))
        if isinstance(node, Guard):
            return self._compare(rule, node, known)
        if isinstance(node, Quantifier):
            return (yield from self._quantify(rule, node, known))
        least, spans = self._least(rule), {}
        # As in the engine, what may raise sees only values from statements that can hold.
        for part in sorted(node.parts, key=can_fail):
            spans[part] = span = yield from self._weigh(rule, part, known)
            if isinstance(node, AllOf) and span.high <= least:
                return Span(-1.0, span.high)
        in_order = [spans[part] for part in node.parts]
        return strongest(in_order) if isinstance(node, AnyOf) else weakest(in_order)

    def _quantify(self, rule: Derivation | Deed, node: Quantifier, known: Known) -> _Search[Span]:
        first, *others = inside = atoms(node)
        if node.parts == (first,) and first.sign == 0 and not others:
            span = yield from self._weigh(rule, first, known)
            return span.negated() if node.kind == "none" else span
        goals = [Goal.of(atom.pattern, known, self._program.vocabulary) for atom in inside]
        return truth(None, *goals)

    def _compare(self, rule: Derivation | Deed, guard: Guard, known: Known) -> Span:
        if not known.keys() >= set(free(guard)):
            return truth(None)
        strength, fault = probe(self._program, rule, guard, known, {}, 0.0)
        if fault is not None:
            self.faults.append((rule, guard, known))
        return truth(strength is not None)

    def _least(self, rule: Derivation | Deed) -> float:
        own = rule.rule.threshold
        return (self._testimony.threshold if own is None else own) + TOLERANCE


def _sentence(atom: Atom, known: Known, goal: Goal, prospect: Prospect) -> Span:
    if atom.sign:
        span = Span(prospect.low, prospect.high, (goal,))
        return span if atom.sign > 0 else span.negated()
    named = atom.pattern.certainty
    if named is None or not prospect.evidence:
        return truth(prospect.evidence, goal)
    decided = prospect.settled and named in known
    return truth(known[named] == prospect.low if decided else None, goal)


def _any_number(factor: float, binder: Lead, leads: Sequence[Lead]) -> _Attempt:
    """The firings for values that are yet to be found, which can add up to near certainty."""
    most = factor if abs(factor) == 1.0 else ALMOST_ONE if factor > 0.0 else -ALMOST_ONE
    before = takewhile(lambda lead: lead.goal.is_ground and lead != binder, leads)
    # No list of statements gives the values of `{cf ?c}`, so the rest is pursued without them.
    after = leads if binder.goal.is_ground else ()
    return _Attempt(min(most, 0.0), max(most, 0.0), [*before, binder, *after])


def _leads(attempts: Iterable[_Attempt]) -> list[Lead]:
    return [lead for attempt in attempts for lead in attempt.leads]
