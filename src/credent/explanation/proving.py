"""How and why not: builds a proof from what the runtime has settled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from heapq import nlargest
from html import escape
from itertools import islice, takewhile
from typing import Any

from attrs import field, frozen

from credent.compiler.decisions import Alternative
from credent.compiler.derivations import Derivation
from credent.compiler.ir import conjuncts
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location, Schema
from credent.errors import CredentError, Place
from credent.experta_compat.facts import Belief
from credent.explanation import tree
from credent.explanation.conditions import Describer, obstacles
from credent.explanation.goals import Goal
from credent.explanation.proofs import (
    Basis,
    Contribution,
    Evaluation,
    Miss,
    Obstacle,
    Step,
    ValueStep,
)
from credent.explanation.readings import ValueFinder, totals_of
from credent.explanation.rule_index import RuleIndex
from credent.explanation.subjects import Subject, is_output, locate_goal, session_in, worded
from credent.model.expressions import Aggregate, spell_formula
from credent.model.rules import Action
from credent.model.unify import Bindings
from credent.runtime import Inspector, Session, Support
from credent.values.kinds import shown
from credent.values.merging import Contradicted
from credent.values.terms import term_for
from credent.values.thresholds import threshold_in_force

#: For how many values of its variables a rule that did not fire is examined, and reported.
_EXAMINED = 100
_REPORTED = 3

#: How many of the earlier rules of a LET are listed, unless all are asked for.
_CLOSEST = 5

_WEIGHTLESS = Obstacle("weightless", Evaluation("test", -1.0, "its weight is above 0"))


@frozen
class Proof:
    """Why a statement has its certainty, or a LET its value. Printing it gives the tree."""

    #: The goal as it was asked for. If it says `is not`, the first step is its opposite.
    statement: str
    #: For a LET, the strength of the premise that gave its value.
    cf: float
    #: Each concluded statement once. If the goal is one, it is the first.
    steps: Mapping[str, Step] = field(repr=False)
    #: The same for the LETs.
    values: Mapping[str, ValueStep] = field(factory=dict, repr=False)
    #: The LETs that are its goals.
    outputs: tuple[str, ...] = field(default=(), repr=False)

    @property
    def goal(self) -> Step | ValueStep:
        return self.values[self.outputs[0]] if self.outputs else next(iter(self.steps.values()))

    @property
    def contributions(self) -> tuple[Contribution, ...]:
        return self.goal.contributions if isinstance(self.goal, Step) else ()

    @property
    def did_not_fire(self) -> tuple[Miss, ...]:
        return self.goal.did_not_fire

    def lines(self) -> Iterator[str]:
        if isinstance(self.goal, Step) and self.statement != self.goal.statement:
            yield f"{tree.verdict(self.statement, self.cf)}, the opposite of"
        goals: list[Step | ValueStep] = [self.values[name] for name in self.outputs]
        yield from tree.lines(goals or [self.goal], self.steps, self.values)

    def as_data(self) -> dict[str, Any]:
        """Lists, dictionaries, text and numbers, ready for `json.dumps`."""
        steps = [
            _as_data(step)
            | {"term": term_for(step.cf)}
            | {"shares": [{"source": source, "cf": cf} for source, cf in step.shares]}
            for step in self.steps.values()
        ]
        verdict = {"statement": self.statement, "cf": self.cf, "term": term_for(self.cf)}
        if self.outputs:
            verdict = {"outputs": {n: _as_data(self.values[n].value) for n in self.outputs}}
        return {**verdict, "steps": steps, "values": _as_data([*self.values.values()])}

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{escape(str(self))}</pre>'


def _as_data(value: Any) -> Any:
    """Named tuples as dictionaries, and places and dates as text."""
    if isinstance(value, (Place, date)):
        return value.isoformat() if isinstance(value, date) else str(value)
    if isinstance(value, dict):
        return {name: _as_data(each) for name, each in value.items()}
    if hasattr(value, "_fields"):
        return {name: _as_data(each) for name, each in zip(value._fields, value)}
    return [_as_data(each) for each in value] if isinstance(value, (tuple, list)) else value


def explain(
    subject: Subject,
    goal: str | Belief | None = None,
    /,
    *,
    why_not: bool = False,
    **parameters: Any,
) -> Proof:
    """How a statement got its certainty or a LET its value, and why other rules did not fire.

    The conditions of a rule that did not fire are explained too, if no other rule fired for its
    conclusion or with `why_not`. `parameters` fill the sentence's variables. Without a goal, it
    explains every LET.
    """
    session = session_in(subject)
    prover, decisions = _Prover(session, why_not), session.program.decisions
    if goal is None and not decisions:
        raise CredentError("there is no goal to explain", hint="name a statement")
    if goal is None or is_output(session, goal):
        outputs = tuple(decisions) if goal is None else (str(goal),)
        steps, values = prover.steps(outputs)
        first = values[outputs[0]]
        strength = first.premise.strength if first.premise else float(first.rule is not None)
        return Proof(", ".join(outputs), strength, steps, values, outputs)
    steps, values = prover.steps([locate_goal(session, goal, parameters)])
    _, _, sign = reading = session.read(goal, parameters)
    cf = next(iter(steps.values())).cf * sign or 0.0
    return Proof(worded(session, reading), cf, steps, values)


def steps_behind(
    session: Session, goals: Iterable[Location | str]
) -> tuple[dict[str, Step], dict[str, ValueStep]]:
    """The steps of the proofs of many statements and LETs, each step once."""
    return _Prover(session, why_not=False).steps(goals)


class _Prover:
    def __init__(self, session: Session, why_not: bool) -> None:
        self._program, self._facts, self._why_not = session.program, Inspector(session), why_not
        self._rules = RuleIndex.of(self._program)
        self._values = ValueFinder(self._facts, self._standing)
        self._standings: dict[Location, Evaluation] = {}
        self._supports: dict[Location, list[Support]] = {}
        #: The statements met so far that need a step of their own.
        self._explicable: dict[str, Location] = {}

    def steps(
        self, goals: Iterable[Location | str]
    ) -> tuple[dict[str, Step], dict[str, ValueStep]]:
        """A goal is where a statement is kept, or the name of a LET."""
        steps: dict[str, Step] = {}
        values: dict[str, ValueStep] = {}
        met = set(waiting := list(goals))
        step: Step | ValueStep
        for goal in waiting:
            if isinstance(goal, str):
                step = values[goal] = self._value_step(goal)
                conditions = [*filter(None, (step.premise, step.expression))]
            else:
                step = steps[self._standing(goal).text] = self._step(goal)
                conditions = [each.premise for each in step.contributions if each.premise]
            # A value rests as much on the rules that failed as on the one that held.
            if self._why_not or not conditions or isinstance(goal, str):
                conditions += [o.condition for miss in step.did_not_fire for o in miss.obstacles]
            for below in (each for condition in conditions for each in self._under(condition)):
                if below not in met:
                    met.add(below)
                    waiting.append(below)
        return steps, values

    def _under(self, condition: Evaluation) -> Iterator[Location | str]:
        for each in condition.walk():
            if each.kind == "statement" and each.text in self._explicable:
                yield self._explicable[each.text]
            yield from (read.name for read in each.values if read.name in self._program.decisions)

    def _value_step(self, output: str) -> ValueStep:
        decision, winner = self._program.decisions[output], self._facts.winner(output)
        _, value, text, *_ = self._values.named(output)
        if not self._program.formulas.is_private(output):
            value = shown(self._facts.named()[output])
        step = ValueStep(output, value, text)
        if winner is None and self._facts.is_waiting(output):
            lacking = decision.required & self._facts.lacking()
            return step._replace(
                waits_for=tuple(n for n in self._program.inputs.top if n in lacking)
            )
        earlier = [row.helper or row for row in takewhile(lambda r: r is not winner, decision.rows)]
        listed = earlier
        if len(earlier) > _CLOSEST and not self._why_not:
            closest = set(nlargest(_CLOSEST, earlier, key=self._closeness))
            listed = [each for each in earlier if each in closest]
        misses = tuple(self._miss(each, {}) for each in listed)
        step = step._replace(did_not_fire=misses, unlisted=len(earlier) - len(listed))
        return step if winner is None else self._with_winner(step, winner)

    def _with_winner(self, step: ValueStep, winner: Alternative) -> ValueStep:
        rule, helper = winner.rule, winner.helper
        way: Bindings = {}
        if helper is not None:
            firings = self._facts.firings(helper)
            way = helper.values(max(firings, key=firings.__getitem__))
        values = self._values.inside(helper or winner, rule.expression, way)
        if helper is not None and isinstance(rule.expression, Aggregate):
            values += (self._values.computed(helper, totals_of(helper)[rule.expression], way),)
        return step._replace(
            rule=rule.name,
            place=rule.place,
            reason=rule.reason,
            premise=None if rule.is_default else self._examine(helper or winner, [way])[0],
            expression=Evaluation("test", 1.0, spell_formula(rule.expression), values=values),
        )

    def _closeness(self, rule: PlannedRule) -> tuple[int, list[bool]]:
        """How many of a rule's conditions hold, and which: the first ones count for more."""
        interpreter = self._facts.interpreter(rule)
        way, parts = next(interpreter.ways(rule.premise, {})), conjuncts(rule.premise)
        holding = [interpreter.strength(part, way).low > interpreter.least for part in parts]
        return sum(holding), holding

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
            standing = Evaluation("statement", cf or 0.0, text, (), basis, action)
            if basis == "told" and not sourced and (name := self._facts.input_behind(location)):
                standing = standing._replace(basis="input", values=(self._values.named(name),))
            self._standings[location] = standing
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
            name = self._facts.input_behind(location) if source is None else None
            yield Contribution(cf * weight, cf, source, weight, action=action, input=name)

    def _fired(self, firing: Support) -> Contribution:
        [premise] = self._examine(firing.rule, [firing.rule.values(firing.binding)])
        rule = firing.rule.rule
        weight = self._program.sources.weight(rule.source)
        amount = firing.contribution, rule.cf, rule.source, weight
        return Contribution(*amount, rule.name, rule.place, premise, reason=rule.reason)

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
        describer = Describer(rule, self._facts, self._values, self._standing)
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
