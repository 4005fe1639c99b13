"""Which facts matter to a goal: how far each moves it, and which could take it to a target."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from credent.compiler.ir import all_of, conjuncts, free
from credent.compiler.rule_plans import PlannedRule
from credent.errors import CredentError
from credent.experta_compat.facts import Belief
from credent.explanation.goals import AnyGoal, Goal, StatementIndex, ValueGoal
from credent.explanation.rule_index import RuleIndex
from credent.explanation.scenarios import FactKey, Scenario, distance
from credent.explanation.subjects import Subject, locate_goal, session_in
from credent.model.unify import Bindings
from credent.runtime import Inspector, Session
from credent.values.terms import read_certainty
from credent.values.thresholds import TOLERANCE


class Lever(NamedTuple):
    """One change of one fact, and the goal's certainty before and after it."""

    statement: str
    source: str | None
    #: What is told now and what would be. None where nothing is.
    told: float | None
    instead: float | None
    before: float
    after: float


def influence(subject: Subject, goal: str | Belief, /, **parameters: Any) -> list[Lever]:
    """The told facts that bear on a goal, ranked by how far it moves without each."""
    trials = _Trials(subject, goal, parameters)
    levers = []
    for origin in trials.told:
        with suppress(CredentError):  # The rules may fail without it, as a mean of nothing does.
            levers.append(trials.lever(origin, None))
    return sorted(levers, key=lambda each: (-distance(each.before, each.after), each.statement))


def reach(
    subject: Subject, goal: str | Belief, target: float | str, /, **parameters: Any
) -> list[Lever]:
    """The single changes of a fact that take a goal to the target or past it, smallest first."""
    trials = _Trials(subject, goal, parameters)
    wanted = read_certainty(target, trials.scenario.program.terms)
    if abs(wanted - trials.before) <= TOLERANCE:
        return []
    direction = 1.0 if wanted > trials.before else -1.0

    def works(origin: FactKey, cf: float) -> bool:
        with suppress(CredentError):  # A change that makes the rules fail is no answer.
            return (trials.certainty(origin, cf) - wanted) * direction >= -TOLERANCE
        return False

    levers = []
    for origin in (*filter(trials.is_graded, trials.told), *trials.untold()):
        cf = next(filter(partial(works, origin), _alternatives(trials.told.get(origin, 0.0))), None)
        if cf is not None:
            levers.append(trials.lever(origin, cf))
    return sorted(levers, key=lambda e: (distance(e.told or 0.0, e.instead or 0.0), e.statement))


def _alternatives(now: float) -> list[float]:
    """All the other hundredths, the closest first. A goal need not be monotone in a fact."""
    hundredths = (n / 100 for n in range(100, -101, -1))
    return sorted((cf for cf in hundredths if cf != now), key=partial(distance, now))


class _Trials:
    """The goal's certainty after one change at a time, worked out on a copy of the facts."""

    def __init__(self, subject: Subject, goal: str | Belief, parameters: dict[str, Any]) -> None:
        session, self.scenario = session_in(subject), Scenario.of(subject)
        self._location = locate_goal(session, goal, parameters)
        _, _, self._sign = session.read(goal, parameters)
        program = self.scenario.program
        self._vocabulary, self._rules = program.vocabulary, RuleIndex.of(program)
        self._session = self.scenario._replace(acts=False).run()
        grounds = self._walk(lambda rule, known: [known])
        self._acts = self.scenario.acts and any(map(self._rules.changing, grounds))
        self.told = self._told_among(grounds)
        self.before = self._read(self.scenario.run() if self._acts else self._session)

    def lever(self, origin: FactKey, cf: float | None) -> Lever:
        statement, after = self._vocabulary.statement(*origin.location), self.certainty(origin, cf)
        return Lever(str(statement), origin.source, self.told.get(origin), cf, self.before, after)

    def certainty(self, origin: FactKey, cf: float | None) -> float:
        change = [origin.change(cf)]
        if self._acts:
            # The facts that bear on the goal are enough, unless other rules fail without theirs.
            with suppress(CredentError):
                return self._read(self.scenario._replace(told=self.told).changed(change).run())
            return self._read(self.scenario.changed(change).run())
        self._session.apply(change)
        try:
            return self._read(self._session)
        finally:
            self._session.apply([origin.change(self.told.get(origin))])

    def is_graded(self, origin: FactKey) -> bool:
        table, _ = origin.location
        return not self._vocabulary.schemas[table].is_crisp

    def untold(self) -> Iterator[FactKey]:
        """The facts that a rule under the goal reads, but that nobody told or concludes."""
        told = {origin.location for origin in self.told}
        for goal in self._walk(self._all_but_one):
            if goal.is_ground and not self._rules.concluding(goal):
                origin = FactKey(goal.location(self._vocabulary))
                is_input = Inspector(self._session).input_behind(origin.location)
                if origin.location not in told and self.is_graded(origin) and not is_input:
                    yield origin

    def _read(self, session: Session) -> float:
        return Inspector(session).certainty(self._location) * self._sign or 0.0

    def _walk(self, ways: Callable[[PlannedRule, Bindings], list[Bindings]]) -> list[Goal]:
        """The goal, and all the statements that it depends on, also through LETs and inputs."""
        rules, decisions = self._rules, self.scenario.program.decisions
        goals: list[AnyGoal] = [Goal.at(self._location, self._vocabulary)]
        met = set(goals)
        for goal in goals:
            below: list[AnyGoal]
            uses: list[tuple[PlannedRule, Bindings]]
            if isinstance(goal, ValueGoal):
                rows = decisions[goal.name].rows if goal.name in decisions else ()
                below, uses = [*rules.choices(goal.name)], [(row, {}) for row in rows]
            else:
                # Telling one sentence of a `one of` ends its default, and so moves the others.
                top = self.scenario.program.inputs.top
                below = [
                    each for each in rules.choosing(goal) if top[each.name].default is not None
                ]
                uses = [*rules.concluding(goal)]
            uses = [(rule, way) for rule, known in uses for way in ways(rule, known)]
            if self.scenario.acts and isinstance(goal, Goal) and (actions := rules.changing(goal)):
                uses += actions + rules.halting
            below += (each for rule, known in uses for each in rules.read_by(rule, known))
            fresh = dict.fromkeys(each for each in below if each not in met)
            met.update(fresh)
            goals += fresh
        return [goal for goal in goals if isinstance(goal, Goal)]

    def _all_but_one(self, rule: PlannedRule, known: Bindings) -> list[Bindings]:
        """The values that all conditions but one give, so that the missing fact can be named."""
        parts, ways = conjuncts(rule.premise), [known]
        for missing in (part for part in parts if not known.keys() >= set(free(part))):
            others = all_of(part for part in parts if part is not missing)
            ways += Inspector(self._session).interpreter(rule).ways(others, known)
        return ways

    def _told_among(self, goals: list[Goal]) -> dict[FactKey, float]:
        tables, told = {goal.table for goal in goals}, self.scenario.told
        located = ((origin, origin.location) for origin in told)
        facts = {o: Goal.at((t, key), self._vocabulary) for o, (t, key) in located if t in tables}
        index = StatementIndex(facts.values())
        bearing = {fact for goal in goals for fact in index.fitting(goal)}
        return {origin: told[origin] for origin, fact in facts.items() if fact in bearing}
