"""What if: the same rules on changed facts, with no effect on the engine or its trail."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from credent import runtime
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.told import own_changes
from credent.consultation import Result
from credent.explanation.subjects import Subject, session_in
from credent.runtime import FactChange, Facts, Inspector, Session
from credent.values.thresholds import NOISE


class FactKey(NamedTuple):
    """A statement, and one source that may tell it."""

    location: Location
    source: str | None = None

    def change(self, cf: float | None) -> FactChange:
        return FactChange(*self.location, cf, self.source)


class Scenario(NamedTuple):
    """Everything that a run depends on."""

    program: Program
    options: runtime.Options
    #: What was told, oldest first, since the most recent facts fire their actions first.
    told: Mapping[FactKey, float]
    #: Whether action rules fire.
    acts: bool

    @classmethod
    def of(cls, subject: Subject) -> Scenario:
        """A result's inputs, or an engine's present facts, on which no action is run again."""
        if isinstance(subject, Supposition):
            return subject.scenario
        session = session_in(subject)
        if isinstance(subject, Result) and subject.given is not None:
            return cls.opening(session, subject.given)
        told = _by_key(Inspector(session).all_told())
        return cls(session.program, session.options, told, acts=False)

    @classmethod
    def opening(cls, session: Session, facts: Facts) -> Scenario:
        """What `consult` runs for these facts."""
        program = session.program
        told = _by_key([*own_changes(program, session.options.strict), *session.changes(facts)])
        return cls(program, session.options, told, bool(program.branches))

    def changed(self, changes: Iterable[FactChange]) -> Scenario:
        """A fact that changes keeps its place in the order of telling."""
        told = dict(self.told)
        for change in changes:
            if change.cf is None:
                told.pop(FactKey(change.location, change.source), None)
            else:
                told[FactKey(change.location, change.source)] = change.cf
        return self._replace(told=told)

    def changes(self) -> list[FactChange]:
        return [origin.change(cf) for origin, cf in self.told.items()]

    def run(self, watch: runtime.Watch | None = None) -> Session:
        session = Session(self.program, self.options._replace(functions=runtime.no_calls()))
        if watch is not None:
            session.watch(watch)
        if self.acts:
            return runtime.run_case(session, self.changes(), own_facts=False)
        session.actions = []
        session.apply(self.changes())
        session.settle()
        return session


def _by_key(changes: Iterable[FactChange]) -> dict[FactKey, float]:
    """In the order in which each was last told."""
    told: dict[FactKey, float] = {}
    for change in changes:
        told.pop(origin := FactKey(change.location, change.source), None)
        told[origin] = change.cf or 0.0
    return told


class Move(NamedTuple):
    statement: str
    before: float
    after: float


class Supposition(Result):
    """The result that changed facts would give."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.run())
        self.scenario = scenario
        #: What rules conclude or tell differently, the largest move first.
        self.changes: tuple[Move, ...] = ()


def what_if(subject: Subject, facts: Facts, /) -> Supposition:
    """The result if these facts were so. A certainty of None withdraws a fact.

    A fact replaces what every source told of its statement, unless it names one source.
    """
    session, scenario = session_in(subject), Scenario.of(subject)
    if isinstance(facts, Mapping):
        changes = [_supposed(session, what, cf) for what, cf in facts.items()]
    else:
        changes = session.changes(facts)
    replaced = {change.location for change in changes if change.source is None}
    silenced = [
        o.change(None) for o in scenario.told if o.source is not None and o.location in replaced
    ]
    supposed = Supposition(scenario.changed([*silenced, *changes]))
    supposed.changes = tuple(_moves(session, scenario, supposed))
    return supposed


def _supposed(session: Session, what: Any, cf: Any) -> FactChange:
    if cf is None:
        return FactChange(*session.locate(what), None)
    return session.change(what, cf)


def _moves(session: Session, scenario: Scenario, supposed: Supposition) -> list[Move]:
    before, after = Inspector(session), Inspector(supposed.session)
    ruled: dict[Location, None] = {}
    for facts, inputs in ((before, scenario.told), (after, supposed.scenario.told)):
        ruled.update((location, None) for location, _ in facts.conclusions())
        if scenario.acts:
            left = _by_key(facts.all_told())
            ruled.update((origin.location, None) for origin, _ in left.items() ^ inputs.items())
    pairs = ((at, before.certainty(at), after.certainty(at)) for at in ruled)
    statement = session.program.vocabulary.statement
    moves = [Move(str(statement(*at)), a, b) for at, a, b in pairs if abs(a - b) > NOISE]
    return sorted(moves, key=lambda each: (-distance(each.before, each.after), each.statement))


def distance(before: float, after: float) -> float:
    """How far a certainty moves, rounded so that float errors do not change an order."""
    return round(abs(after - before), 12)
