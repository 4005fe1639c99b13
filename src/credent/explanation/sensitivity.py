"""Which facts matter to a goal: how far each moves it, and which could take it to a target."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.ir import all_of, conjuncts, free
from credent.compiler.schemas import PLAIN
from credent.errors import CredentError
from credent.experta_compat.facts import Belief
from credent.explanation.catalogue import Catalogue
from credent.explanation.findings import bindings
from credent.explanation.goals import Goal, Known
from credent.explanation.rule_index import Deed, Routes
from credent.explanation.scenarios import Scenario, Voice, distance
from credent.explanation.subjects import Subject, read_goal, session_in
from credent.values.merging import TOLERANCE
from credent.values.terms import read_certainty


class Lever(NamedTuple):
    """One change of one fact, and the goal's certainty on either side of it."""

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
    levers = [trials.lever(voice, None) for voice in trials.told]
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

    def works(voice: Voice, cf: float) -> bool:
        with suppress(CredentError):  # A change that makes the rules fail reaches nothing.
            return (trials.certainty(voice, cf) - wanted) * direction >= -TOLERANCE
        return False

    levers = []
    for voice in (*(each for each in trials.told if each[0] != PLAIN), *trials.untold()):
        cf = next(filter(partial(works, voice), _outwards(trials.told.get(voice, 0.0))), None)
        if cf is not None:
            levers.append(trials.lever(voice, cf))
    return sorted(levers, key=lambda e: (distance(e.told or 0.0, e.instead or 0.0), e.statement))


def _outwards(now: float) -> list[float]:
    """Every other hundredth, the closest first. A goal need not move one way with a fact."""
    return sorted(
        (n / 100 for n in range(100, -101, -1) if n / 100 != now), key=partial(distance, now)
    )


class _Trials:
    """The goal's certainty after one change at a time, on facts of its own."""

    def __init__(self, subject: Subject, goal: str | Belief, parameters: dict[str, Any]) -> None:
        shape, key, self._sign = read_goal(session_in(subject), goal, parameters)
        self._location, self.scenario = (shape, key), Scenario.of(subject)
        program = self.scenario.program
        self._vocabulary, self._routes = program.vocabulary, Routes.of(program)
        self._beliefs = self.scenario._replace(acts=False).run().beliefs
        self._grounds = self._walk(lambda rule, known: [known])
        self._acts = self.scenario.acts and any(map(self._routes.changing, self._grounds))
        self.told = self._told_among(self._grounds)
        self.before = self._outcome(self.scenario) if self._acts else self._read()

    def lever(self, voice: Voice, cf: float | None) -> Lever:
        statement, after = self._vocabulary.statement(*voice[:2]), self.certainty(voice, cf)
        return Lever(str(statement), voice[2], self.told.get(voice), cf, self.before, after)

    def certainty(self, voice: Voice, cf: float | None) -> float:
        shape, key, source = voice
        if self._acts:
            change = [(shape, key, cf, source)]
            # The facts that bear on the goal are enough, unless other rules fail without theirs.
            with suppress(CredentError):
                return self._outcome(self.scenario._replace(told=self.told).changed(change))
            return self._outcome(self.scenario.changed(change))
        self._beliefs.tell(shape, key, cf, source)
        try:
            return self._read()
        finally:
            self._beliefs.tell(shape, key, self.told.get(voice), source)

    def untold(self) -> Iterator[Voice]:
        """The facts that a rule under the goal reads, but that nobody told or concludes."""
        spoken = {voice[:2] for voice in self.told}
        for goal in self._walk(self._one_short):
            if goal.is_ground and goal.shape != PLAIN and not self._routes.concluding(goal):
                location = goal.location(self._vocabulary)
                if location not in spoken:
                    yield (*location, None)

    def _read(self) -> float:
        return self._beliefs.certainty(*self._location) * self._sign or 0.0

    def _outcome(self, scenario: Scenario) -> float:
        return scenario.run().beliefs.certainty(*self._location) * self._sign or 0.0

    def _walk(self, ways: Callable[[Derivation, Known], list[Known]]) -> list[Goal]:
        """The goal and all that can bear on it."""
        routes, goals = self._routes, [Goal.at(self._location, self._vocabulary)]
        met = set(goals)
        for goal in goals:
            uses: list[tuple[Derivation | Deed, Known]]
            uses = [(r, way) for r, known in routes.concluding(goal) for way in ways(r, known)]
            if self.scenario.acts and (deeds := routes.changing(goal)):
                uses += deeds + routes.halting()
            for rule, known in uses:
                fresh = dict.fromkeys(g for g in routes.wanted(rule, known) if g not in met)
                met.update(fresh)
                goals += fresh
        return goals

    def _one_short(self, rule: Derivation, known: Known) -> list[Known]:
        """The values that all conditions but one give, so that the missing fact can be named."""
        parts, ways = conjuncts(rule.premise), [known]
        for missing in (part for part in parts if not known.keys() >= set(free(part))):
            others = all_of(part for part in parts if part is not missing)
            ways += bindings(self._beliefs.network, rule, others, known)
        return ways

    def _told_among(self, goals: list[Goal]) -> dict[Voice, float]:
        shapes, told = {goal.shape for goal in goals}, self.scenario.told
        facts = {v: Goal.at(v[:2], self._vocabulary) for v in told if v[0] in shapes}
        catalogue = Catalogue(facts.values())
        bearing = {fact for goal in goals for fact in catalogue.fitting(goal)}
        return {voice: told[voice] for voice, fact in facts.items() if fact in bearing}
