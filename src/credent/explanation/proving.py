"""How and why not: builds a proof from what the runtime has settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import islice
from typing import Any

from attrs import field, frozen

from credent.compiler.derivations import Derivation
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location, Schema
from credent.errors import Place
from credent.experta_compat.facts import Belief
from credent.explanation import tree
from credent.explanation.conditions import Describer, obstacles
from credent.explanation.goals import Goal
from credent.explanation.proofs import Basis, Contribution, Evaluation, Miss, Obstacle, Step
from credent.explanation.rule_index import RuleIndex
from credent.explanation.subjects import Subject, session_in, worded
from credent.model.rules import Action
from credent.model.unify import Bindings
from credent.runtime import Inspector, Session, Support
from credent.values.merging import Contradicted
from credent.values.terms import term_for
from credent.values.thresholds import threshold_in_force

#: For how many values of its variables a rule that did not fire is examined, and reported.
_EXAMINED = 100
_REPORTED = 3

_WEIGHTLESS = Obstacle("weightless", Evaluation("test", -1.0, "its weight is above 0"))


@frozen
class Proof:
    """Why a statement has its certainty. Printing it gives the tree."""

    #: The statement as it was asked for. If it says `is not`, the first step is its opposite.
    statement: str
    cf: float
    #: The goal first, and then each concluded statement under it, once.
    steps: Mapping[str, Step] = field(repr=False)

    @property
    def goal(self) -> Step:
        return next(iter(self.steps.values()))

    @property
    def contributions(self) -> tuple[Contribution, ...]:
        return self.goal.contributions

    @property
    def did_not_fire(self) -> tuple[Miss, ...]:
        return self.goal.did_not_fire

    def lines(self) -> Iterator[str]:
        if self.statement != self.goal.statement:
            yield f"{tree.verdict(self.statement, self.cf)}, the opposite of"
        yield from tree.lines(self.goal, self.steps)

    def as_data(self) -> dict[str, Any]:
        """Lists, dictionaries, text and numbers, ready for `json.dumps`."""
        steps = [
            _as_data(step)
            | {"term": term_for(step.cf)}
            | {"shares": [{"source": source, "cf": cf} for source, cf in step.shares]}
            for step in self.steps.values()
        ]
        verdict = {"statement": self.statement, "cf": self.cf, "term": term_for(self.cf)}
        return {**verdict, "steps": steps}

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{escape(str(self))}</pre>'


def _as_data(value: Any) -> Any:
    """Named tuples as dictionaries, and places as text."""
    if isinstance(value, Place):
        return str(value)
    if hasattr(value, "_fields"):
        return {name: _as_data(each) for name, each in zip(value._fields, value)}
    return [_as_data(each) for each in value] if isinstance(value, (tuple, list)) else value


def explain(
    subject: Subject, statement: str | Belief, /, *, why_not: bool = False, **parameters: Any
) -> Proof:
    """How a statement got its certainty, and why the other rules for it did not fire.

    The conditions of a rule that did not fire are explained too, if no other rule fired for its
    conclusion or with `why_not`. `parameters` fill the sentence's variables.
    """
    session = session_in(subject)
    steps = _Prover(session).steps(session.locate(statement, parameters), why_not)
    _, _, sign = reading = session.read(statement, parameters)
    return Proof(worded(session, reading), next(iter(steps.values())).cf * sign or 0.0, steps)


class _Prover:
    def __init__(self, session: Session) -> None:
        self._program, self._facts = session.program, Inspector(session)
        self._rules = RuleIndex.of(self._program)
        self._standings: dict[Location, Evaluation] = {}
        self._supports: dict[Location, list[Support]] = {}
        #: The statements met so far that need a step of their own.
        self._explicable: dict[str, Location] = {}

    def steps(self, goal: Location, why_not: bool) -> dict[str, Step]:
        steps: dict[str, Step] = {}
        waiting, met = [goal], {goal}
        for location in waiting:
            step = self._step(location)
            steps[step.statement] = step
            conditions = [each.premise for each in step.contributions if each.premise]
            if why_not or not conditions:
                conditions += [o.condition for miss in step.did_not_fire for o in miss.obstacles]
            for statement in (each for part in conditions for each in part.statements()):
                below = self._explicable.get(statement.text)
                if below is not None and below not in met:
                    met.add(below)
                    waiting.append(below)
        return steps

    def _step(self, location: Location) -> Step:
        standing, firings = self._standing(location), self._supports[location]
        contributions = (*self._told(location), *map(self._fired, firings))
        fired = {firing.rule for firing in firings}
        misses = [self._miss(r, known) for r, known in self._rules_for(location) if r not in fired]
        # Rules that only lack evidence come last.
        misses.sort(key=lambda miss: all(each.reason == "unknown" for each in miss.obstacles))
        misses += dict.fromkeys(self._miss(*each) for each in self._tellers(location))
        return Step(
            standing.text,
            standing.strength,
            standing.basis == "contradicted",
            contributions,
            tuple(misses),
            self._shares(contributions),
            None if self._facts.told(location) else standing.action,
        )

    def _standing(self, location: Location) -> Evaluation:
        if location not in self._standings:
            text = str(self._program.vocabulary.statement(*location))
            firings = self._supports[location] = self._facts.support(location)
            told = self._facts.told(location)
            cf = self._facts.evidence(location)
            sourced = told.keys() - {None}
            if firings or sourced or self._rules_for(location) or self._tellers(location):
                self._explicable[text] = location
            table, _ = location
            basis = _basis(self._program.vocabulary.schemas[table], cf, bool(firings))
            # A told 0 is no evidence, but nobody retracted it.
            action = None if cf is None and told else self._facts.author(location)
            self._standings[location] = Evaluation("statement", cf or 0.0, text, (), basis, action)
        return self._standings[location]

    def _rules_for(self, location: Location) -> list[tuple[Derivation, Bindings]]:
        goal = Goal.at(location, self._program.vocabulary)
        rules = self._rules.concluding(goal)
        return [(r, known) for r, known in rules if set(r.conclusion.fields) == set(goal.fields)]

    def _tellers(self, location: Location) -> list[tuple[PlannedRule, Bindings]]:
        """The action rules that would tell it, unless it is told or an action has retracted it."""
        if self._facts.told(location) or self._facts.author(location):
            return []
        goal = Goal.at(location, self._program.vocabulary)
        return self._rules.changing(goal, only_asserting=True)

    def _told(self, location: Location) -> Iterator[Contribution]:
        for source, cf in self._facts.told(location).items():
            weight = self._program.sources.weight(source)
            action = self._facts.author(location, source)
            yield Contribution(cf * weight, cf, source, weight, action=action)

    def _fired(self, firing: Support) -> Contribution:
        [premise] = self._examine(firing.rule, [firing.rule.values(firing.binding)])
        rule = firing.rule.rule
        weight = self._program.sources.weight(rule.source)
        return Contribution(
            firing.contribution, rule.cf, rule.source, weight, rule.name, rule.place, premise
        )

    def _miss(self, planned: PlannedRule, known: Bindings) -> Miss:
        rule, interpreter = planned.rule, self._facts.interpreter(planned)
        threshold = threshold_in_force(rule.threshold, self._facts.threshold)
        miss = Miss(rule.name, rule.place, threshold, (), action=isinstance(rule, Action))
        if not planned.factor:
            return miss._replace(obstacles=(_WEIGHTLESS,))
        ways = list(islice(interpreter.ways(planned.premise, known), _EXAMINED))
        attempts = sorted(self._examine(planned, ways), key=lambda each: -each.strength)
        # An action's premise may hold, though the host has not run it yet.
        if miss.action and attempts[0].strength > interpreter.least:
            return miss
        stops = list(dict.fromkeys(tuple(obstacles(each)) for each in attempts))
        reported = dict.fromkeys(obstacle for stop in stops[:_REPORTED] for obstacle in stop)
        more = len(stops) > _REPORTED or len(ways) == _EXAMINED
        return miss._replace(obstacles=tuple(reported), more=more)

    def _examine(self, rule: PlannedRule, ways: Iterable[Bindings]) -> list[Evaluation]:
        interpreter = self._facts.interpreter(rule)
        describer = Describer(self._program.vocabulary, interpreter.least, self._standing)
        return [describer.evaluation(interpreter.strength(rule.premise, way)) for way in ways]

    def _shares(self, evidence: Iterable[Contribution]) -> tuple[tuple[str | None, float], ...]:
        by_source: dict[str | None, list[float]] = {}
        for each in evidence:
            by_source.setdefault(each.source, []).append(each.contribution)
        if len(by_source) < 2:
            return ()
        merge = self._program.convention.merge
        return tuple((name, merge(own) or 0.0) for name, own in by_source.items())


def _basis(schema: Schema, cf: float | None, concluded: bool) -> Basis:
    if cf is None:
        return "nothing"
    if isinstance(cf, Contradicted):
        return "contradicted"
    return "present" if schema.is_crisp else "concluded" if concluded else "told"
