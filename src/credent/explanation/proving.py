"""How and why not: reads a proof out of a settled network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from credent.compiler.derivations import Derivation
from credent.compiler.ir import atoms
from credent.compiler.schemas import PLAIN, Location
from credent.experta_compat.facts import Belief
from credent.explanation.findings import Examiner, bindings
from credent.explanation.goals import Goal, Known
from credent.explanation.proofs import Basis, Contribution, Finding, Miss, Obstacle, Proof, Step
from credent.explanation.rule_index import Deed, Routes
from credent.explanation.subjects import Subject, read_goal, readable, session_in, worded
from credent.model.rules import Action, Inference
from credent.runtime.beliefs.provenance import Support, support
from credent.runtime.session import Session
from credent.values.merging import CONTRADICTED, convention_for

#: For how many values of its variables a rule that did not fire is examined, and reported.
_EXAMINED = 100
_REPORTED = 3


def explain(
    subject: Subject, statement: str | Belief, /, *, why_not: bool = False, **parameters: Any
) -> Proof:
    """How a statement got its certainty, and why the other rules for it did not fire.

    A rule that did not fire is followed further down where nothing else speaks of its conclusion
    or, with `why_not`, everywhere. `parameters` fill the sentence's variables.
    """
    session = session_in(subject)
    shape, key, sign = reading = read_goal(session, statement, parameters)
    steps = _Prover(session).steps((shape, key), why_not)
    cf = next(iter(steps.values())).cf * sign or 0.0
    return Proof(worded(session, reading), cf, steps)


class _Prover:
    def __init__(self, session: Session) -> None:
        self._program, self._beliefs = session.program, readable(session)
        self._network, self._authors = self._beliefs.network, session.authors
        self._routes = Routes.of(self._program)
        self._standings: dict[Location, Finding] = {}
        self._supports: dict[Location, list[Support]] = {}
        #: The statements that were met and have more to say than fits on their line.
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
        misses = [self._miss(*each) for each in self._rules_for(location) if each[0] not in fired]
        # What the evidence stopped comes before what only lacks evidence.
        misses.sort(key=lambda miss: all(each.reason == "unknown" for each in miss.obstacles))
        misses += dict.fromkeys(self._idle(*each) for each in self._tellers(location))
        return Step(
            standing.text,
            standing.strength,
            standing.basis == "contradicted",
            contributions,
            tuple(misses),
            self._shares(contributions),
            None if self._beliefs.told(*location) else standing.action,
        )

    def _standing(self, location: Location) -> Finding:
        if location not in self._standings:
            text = str(self._program.vocabulary.statement(*location))
            firings = self._supports[location] = support(self._network, *location)
            told = self._beliefs.told(*location)
            cf = self._network.tables[location[0]].cf.get(location[1])
            sourced = told.keys() - {None}
            if firings or sourced or self._rules_for(location) or self._tellers(location):
                self._explicable[text] = location
            basis = _basis(location, cf, bool(firings))
            # A told 0 is no evidence, but nobody retracted it.
            action = None if cf is None and told else self._authors.get((*location, None))
            self._standings[location] = Finding("statement", cf or 0.0, text, (), basis, action)
        return self._standings[location]

    def _rules_for(self, location: Location) -> list[tuple[Derivation, Known]]:
        goal = Goal.at(location, self._program.vocabulary)
        rules = self._routes.concluding(goal)
        return [each for each in rules if set(each[0].conclusion.fields) == set(goal.fields)]

    def _tellers(self, location: Location) -> list[tuple[Deed, Known]]:
        """The action rules that would tell it, unless it is told or an action has retracted it."""
        if self._beliefs.told(*location) or (*location, None) in self._authors:
            return []
        goal = Goal.at(location, self._program.vocabulary)
        return self._routes.changing(goal, only_asserting=True)

    def _told(self, location: Location) -> Iterator[Contribution]:
        for source, cf in self._beliefs.told(*location).items():
            weight = self._program.weights.get(source, 1.0)
            action = self._authors.get((*location, source))
            yield Contribution(cf * weight, cf, source, weight, action=action)

    def _fired(self, firing: Support) -> Contribution:
        examiner = Examiner(self._network, firing.rule, self._standing)
        premise = examiner.examine(firing.rule.premise, firing.rule.values(firing.binding))
        rule = firing.rule.rule
        weight = self._program.weights.get(rule.source, 1.0)
        return Contribution(
            firing.contribution, rule.cf, rule.source, weight, rule.name, rule.place, premise
        )

    def _miss(self, derivation: Derivation, known: Known) -> Miss:
        if derivation.factor:
            return self._stopped(derivation, known)
        weightless = Obstacle("weightless", Finding("test", -1.0, "its weight is above 0"))
        return self._named(derivation.rule)._replace(obstacles=(weightless,))

    def _idle(self, deed: Deed, known: Known) -> Miss:
        deed = self._routes.examinable(deed)
        legible = all(atom in deed.reads for atom in atoms(deed.premise))
        miss = (
            self._stopped(deed, {**known, **deed.literals}) if legible else self._named(deed.rule)
        )
        return miss._replace(action=True)

    def _stopped(self, rule: Derivation | Deed, known: Known) -> Miss:
        examiner = Examiner(self._network, rule, self._standing)
        ways = list(islice(bindings(self._network, rule, rule.premise, known), _EXAMINED))
        attempts = sorted((examiner.examine(rule.premise, way) for way in ways), key=_distance)
        # The premise of an action holds until the host lets it run.
        if isinstance(rule, Deed) and attempts[0].strength > examiner.least:
            return self._named(rule.rule)
        stops = list(dict.fromkeys(tuple(examiner.obstacles(each)) for each in attempts))
        obstacles = dict.fromkeys(obstacle for stop in stops[:_REPORTED] for obstacle in stop)
        more = len(stops) > _REPORTED or len(ways) == _EXAMINED
        return self._named(rule.rule)._replace(obstacles=tuple(obstacles), more=more)

    def _named(self, rule: Inference | Action) -> Miss:
        threshold = self._network.threshold if rule.threshold is None else rule.threshold
        return Miss(rule.name, rule.place, threshold, ())

    def _shares(self, evidence: Iterable[Contribution]) -> tuple[tuple[str | None, float], ...]:
        by_source: dict[str | None, list[float]] = {}
        for each in evidence:
            by_source.setdefault(each.source, []).append(each.contribution)
        if len(by_source) < 2:
            return ()
        merge = convention_for(self._program.ruleset.measures).merge
        return tuple((name, merge(own) or 0.0) for name, own in by_source.items())


def _basis(location: Location, cf: float | None, concluded: bool) -> Basis:
    if cf is None:
        return "nothing"
    if cf is CONTRADICTED:
        return "contradicted"
    return "present" if location[0] == PLAIN else "concluded" if concluded else "told"


def _distance(attempt: Finding) -> float:
    return -attempt.strength
