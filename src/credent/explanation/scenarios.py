"""What if: the same rules on changed facts or inputs, with no effect on the engine or its trail."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from credent import runtime
from credent.compiler.inputs import Given, InputSchema
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.told import own_changes
from credent.consultation import Result
from credent.errors import CredentError
from credent.events import Listener
from credent.explanation.subjects import Subject, session_in
from credent.runtime import FactChange, Facts, Inspector, Session
from credent.values.near_misses import typo_of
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
    inputs: Given
    #: Whether it is a consultation, which may lack no required input.
    is_whole: bool = False
    #: For an interview: the LETs and inputs that its answers leave open.
    left_open: frozenset[str] | None = None

    @classmethod
    def of(cls, subject: Subject) -> Scenario:
        """A result's case, or an engine's present facts, on which no action is run again."""
        if isinstance(subject, Supposition):
            return subject.scenario
        session = session_in(subject)
        facts = Inspector(session)
        if isinstance(subject, Result) and subject.given is not None:
            scenario = cls.opening(session, subject.given, facts.given())
        else:
            told = _by_key(facts.all_told())
            scenario = cls(session.program, session.options, told, False, facts.given())
        return scenario._replace(is_whole=isinstance(subject, Result), left_open=facts.left_open)

    @classmethod
    def opening(cls, session: Session, facts: Facts, inputs: Given) -> Scenario:
        """What `consult` runs for these facts and checked inputs."""
        program = session.program
        own = _by_key(own_changes(program, session.options.strict))
        start = cls(program, session.options, own, bool(program.branches), {}).giving(inputs)
        return start._replace(told=_by_key([*start.changes(), *session.changes(facts)]))

    def giving(self, inputs: Given) -> Scenario:
        """As `set_inputs`: None withdraws one, and a `one of` replaces its sentences."""
        choices = self.program.tables.choices
        replaced = [FactChange(*at, None) for n in inputs for at in choices.get(n, {}).values()]
        standing = {n: value for n, value in (self.inputs | inputs).items() if value is not None}
        return self.changed(replaced)._replace(inputs=standing)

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

    def run(self, watch: runtime.Watch | None = None, listener: Listener | None = None) -> Session:
        options = self.options._replace(functions=runtime.no_calls())
        recorder = runtime.Recorder.wanted(None, listener, self.program.ruleset, options, None)
        session = Session(self.program, options, recorder)
        if watch is not None:
            session.watch(watch)
        session.set_inputs(self.inputs)
        if self.left_open is not None:
            session.leave_open(self.left_open)
        if self.acts:
            return runtime.run_case(session, self.changes(), own_facts=False, whole=False)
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


class OutputMove(NamedTuple):
    output: str
    before: Any
    after: Any


class Supposition(Result):
    """The result that changed facts or inputs would give."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.run())
        self.scenario = scenario
        #: What rules conclude or tell differently, the largest move first.
        self.changes: tuple[Move, ...] = ()
        #: The LETs that have another value.
        self.output_changes: tuple[OutputMove, ...] = ()


def what_if(subject: Subject, /, facts: Facts | None = None, *, data: Any = None) -> Supposition:
    """The result if these facts, and the inputs in `data`, were so. None withdraws either.

    A fact replaces what every source told of its statement, unless it names one source.
    """
    session, scenario = session_in(subject), Scenario.of(subject)
    if facts is None and data is None:
        raise CredentError("there is nothing to suppose", hint="give facts, or data=")
    facts = listed(facts)
    if isinstance(facts, Mapping):
        changes = [_supposed(session, what, cf) for what, cf in facts.items()]
    else:
        changes = session.changes(facts)
    inputs = session.inputs_of_case(data, facts, {}, whole=False)
    _refuse_slips(session.program.inputs, data, inputs)
    replaced = {change.location for change in changes if change.source is None}
    silenced = [
        o.change(None) for o in scenario.told if o.source is not None and o.location in replaced
    ]
    changed = scenario.giving(inputs).changed([*silenced, *changes])._replace(left_open=None)
    if changed.is_whole and session.program.inputs.required:
        blank = Session(changed.program, changed.options)
        blank.inputs_of_case(None, changed.changes(), changed.inputs, whole=True)
    supposed = Supposition(changed)
    supposed.changes = tuple(_moves(session, scenario, supposed))
    outputs = (
        (name, was, supposed.outputs[name]) for name, was in Inspector(session).outputs().items()
    )
    supposed.output_changes = tuple(OutputMove(n, a, b) for n, a, b in outputs if a != b)
    return supposed


def listed(facts: Facts | None) -> Facts:
    """Facts that can be read more than once."""
    if isinstance(facts, (Mapping, str, bytes)) or not isinstance(facts, Iterable):
        return {} if facts is None else facts
    return list(facts)


def _refuse_slips(schema: InputSchema, data: Any, given: Given) -> None:
    """A record may hold other fields, but a misspelt one would seem to make no difference."""
    waiting = [("", data)] if isinstance(data, Mapping) else []
    for path, record in waiting:
        for key, value in record.items():
            name = f"{path}{key}"
            if any(each.startswith(f"{name}.") for each in schema.top):
                waiting += [(f"{name}.", value)] if isinstance(value, Mapping) else []
            elif name not in schema.top:
                meant = typo_of(name, [each for each in schema.top if each not in given])
                if meant or not given or name in schema.declared:
                    raise schema.unknown(name)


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
