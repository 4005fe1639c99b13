"""What if: the same rules on changed facts, away from the engine, its trail and its host."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.told import Entry, entries_of, own_entries
from credent.consultation import Result
from credent.errors import CredentError
from credent.experta_compat.facts import InitialFact
from credent.explanation.subjects import Subject, read_goal, readable, session_in
from credent.runtime.beliefs.watch import Watch
from credent.runtime.options import Options, no_calls
from credent.runtime.running import run
from credent.runtime.session import Session
from credent.runtime.telling import Facts

#: Two certainties that are closer than this differ by rounding alone.
NOISE = 1e-12

#: A statement's shape and key, and the source that tells it.
Voice = tuple[int, Any, str | None]


class Scenario(NamedTuple):
    """All that decides a run."""

    program: Program
    options: Options
    #: What was told, oldest first, since the most recent facts fire their actions first.
    told: Mapping[Voice, float]
    #: Whether action rules fire.
    acts: bool

    @classmethod
    def of(cls, subject: Subject) -> Scenario:
        """A result's inputs, or the facts that stand in an engine, whose actions are the host's."""
        if isinstance(subject, Supposition):
            return subject.scenario
        session = session_in(subject)
        if isinstance(subject, Result) and subject.given is not None:
            return cls.opening(session, subject.given)
        told = {(shape, key, source): cf for shape, key, cf, source in session.beliefs.all_told()}
        return cls(session.program, session.options, told, False)

    @classmethod
    def opening(cls, session: Session, facts: Facts) -> Scenario:
        """What `consult` runs for these facts."""
        program, told = session.program, dict[Voice, float]()
        own = own_entries(program, session.options.strict)
        for shape, key, cf, source in (*own, *_entries(session, facts)):
            told.pop((shape, key, source), None)
            told[shape, key, source] = cf or 0.0
        return cls(program, session.options, told, bool(program.branches))

    def changed(self, entries: Iterable[Entry]) -> Scenario:
        """A fact that changes keeps its place in the order of telling."""
        told = dict(self.told)
        for shape, key, cf, source in entries:
            if cf is None:
                told.pop((shape, key, source), None)
            else:
                told[shape, key, source] = cf
        return self._replace(told=told)

    def entries(self) -> list[Entry]:
        return [(shape, key, cf, source) for (shape, key, source), cf in self.told.items()]

    def run(self, watch: Watch | None = None) -> Session:
        session = Session(self.program, self.options._replace(functions=no_calls()))
        session.actions = []
        if watch is not None:
            session.beliefs.watch(watch)
        if self.acts:
            session.declare(InitialFact())
        session.apply(self.entries())
        if self.acts:
            run(session, SimpleNamespace(running=True))
        session.beliefs.settle()
        return session


class Change(NamedTuple):
    statement: str
    before: float
    after: float


class Supposition(Result):
    """The result that changed facts would give."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.run())
        self.scenario = scenario
        #: What rules conclude or tell differently, the largest move first.
        self.changes: tuple[Change, ...] = ()


def what_if(subject: Subject, facts: Facts, /) -> Supposition:
    """The result if these facts were so. A certainty of None withdraws a fact.

    A fact replaces what every source told of its statement, unless it names one source.
    """
    session, scenario = session_in(subject), Scenario.of(subject)
    entries = _entries(session, facts, may_withdraw=True)
    replaced = {(shape, key) for shape, key, _, source in entries if source is None}
    silenced: list[Entry] = [
        (shape, key, None, source)
        for shape, key, source in scenario.told
        if source is not None and (shape, key) in replaced
    ]
    supposed = Supposition(scenario.changed([*silenced, *entries]))
    supposed.changes = _changes(session, scenario, supposed)
    return supposed


def _entries(session: Session, facts: Facts, may_withdraw: bool = False) -> list[Entry]:
    if isinstance(facts, (str, bytes)) or not isinstance(facts, Iterable):
        raise CredentError(f"facts are a mapping of sentences to certainties, not {facts!r}")
    if not isinstance(facts, Mapping):
        return entries_of(session.program, facts, session.options.strict)
    return [
        (*read_goal(session, what)[:2], None, None)
        if cf is None and may_withdraw
        else session.entry(what, cf)
        for what, cf in facts.items()
    ]


def _changes(session: Session, scenario: Scenario, supposed: Supposition) -> tuple[Change, ...]:
    before, after = readable(session), supposed.session.beliefs
    ruled: dict[Location, None] = {}
    for beliefs, inputs in ((before, scenario.told), (after, supposed.scenario.told)):
        ruled.update((location, None) for location, _ in beliefs.conclusions())
        if scenario.acts:
            left = {(shape, key, source): cf for shape, key, cf, source in beliefs.all_told()}
            ruled.update((voice[:2], None) for voice, _ in left.items() ^ inputs.items())
    moves = ((at, before.certainty(*at), after.certainty(*at)) for at in ruled)
    statement = session.program.vocabulary.statement
    changes = [Change(str(statement(*at)), a, b) for at, a, b in moves if abs(a - b) > NOISE]
    return tuple(sorted(changes, key=lambda c: (-distance(c.before, c.after), c.statement)))


def distance(before: float, after: float) -> float:
    """How far a certainty moves, in few enough places that rounding orders nothing."""
    return round(abs(after - before), 12)
