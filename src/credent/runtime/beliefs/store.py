"""What was told, and the certainties that follow. Reading one settles it first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import HIDDEN, LOOSE, Location
from credent.events import Contradiction, Event, Failed, Listener
from credent.runtime.beliefs.network import Network
from credent.runtime.beliefs.provenance import support
from credent.runtime.beliefs.step_events import Narration
from credent.runtime.beliefs.watch import Watch
from credent.values.merging import CONTRADICTED, TOLERANCE

#: Certainties by source, shape and key. None stands for one that is to be withdrawn.
Ledger = dict[str | None, dict[int, dict[Any, Any]]]


class Case:
    """What the straight-line function makes of one certainty for each sentence."""

    __slots__ = ("_program", "certainties", "evidence")

    def __init__(self, program: Program, told: list[float], threshold: float) -> None:
        self._program = program
        self.certainties, self.evidence = program.straight(told, threshold + TOLERANCE)  # type: ignore[misc]

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        for shape, evidence in zip(self._program.concluded, self.evidence):
            if evidence:
                yield (shape, ()), self.certainties[shape] or 0.0

    def is_contradicted(self) -> bool:
        return any(self.certainties[shape] is CONTRADICTED for shape in self._program.concluded)


class Beliefs:
    """The first settling takes the straight line, if there is one. A change builds the network."""

    def __init__(self, program: Program, threshold: float, listener: Listener | None) -> None:
        self.program, self.threshold, self.listener = program, threshold, listener
        self.unsettled = True
        self.watches: list[Watch] = []
        self._settled: Ledger = {}
        self._pending: Ledger = {}
        #: The named sources that now tell of each statement.
        self._sources: dict[Location, dict[str, None]] = {}
        self._case: Case | None = None
        self._network: Network | None = None
        self._reported: dict[Location, None] = {}
        self._unrecorded: Narration | None = None

    def tell(self, shape: int, key: Any, cf: float | None, source: str | None = None) -> None:
        """Replace what the source told, or with None withdraw it."""
        self.unsettled = True
        if source is not None:
            self._note_source((shape, key), source, cf is not None)
        shapes = self._pending.get(source)
        if shapes is None:
            shapes = self._pending[source] = {}
        if cf is None and key not in self._settled.get(source, {}).get(shape, ()):
            shapes.get(shape, {}).pop(key, None)
        elif shape in shapes:
            shapes[shape][key] = cf
        else:
            shapes[shape] = {key: cf}

    def tell_all(self, batch: dict[int, dict[Any, float]]) -> None:
        """Certainties without a source, by shape and key. The dictionaries are taken over."""
        self.unsettled = True
        pending = self._pending.setdefault(None, {})
        for shape, told in batch.items():
            if pending.setdefault(shape, told) is not told:
                pending[shape].update(told)

    def told(self, shape: int, key: Any) -> dict[str | None, float]:
        """What each source says of a statement."""
        sources = (None, *self._sources.get((shape, key), ()))
        return {s: cf for s in sources if (cf := self.told_by(shape, key, s)) is not None}

    def told_by(self, shape: int, key: Any, source: str | None) -> float | None:
        for ledger in (self._pending, self._settled):
            if source in ledger and key in (told := ledger[source].get(shape, ())):
                return told[key]  # type: ignore[no-any-return]
        return None

    def is_told(self, shape: int, key: Any) -> bool:
        return self.told_by(shape, key, None) is not None or (shape, key) in self._sources

    def holds_any(self) -> bool:
        """False only if nothing is told."""
        return bool(self._settled or self._pending)

    def stands(self, shape: int, key: Any) -> bool:
        """Whether a statement is told, or had evidence when beliefs last settled."""
        believed = self._network is not None and key in self._network.tables[shape].cf
        return believed or self.is_told(shape, key)

    def all_told(self) -> Iterator[tuple[int, Any, float, str | None]]:
        for source in dict.fromkeys((*self._settled, *self._pending)):
            settled, pending = self._settled.get(source, {}), self._pending.get(source, {})
            for shape in dict.fromkeys((*settled, *pending)):
                for key, cf in (settled.get(shape, {}) | pending.get(shape, {})).items():
                    if cf is not None:
                        yield shape, key, cf, source

    def certainty(self, shape: int, key: Any) -> float:
        if self.unsettled:
            self.settle()
        if self._case is not None:
            return self._case.certainties[shape] or 0.0
        return self._network.tables[shape].cf.get(key) or 0.0  # type: ignore[union-attr]

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        """The statements that a rule contributes to."""
        self.settle()
        if self._case is not None:
            yield from self._case.conclusions()
            return
        for shape, keys in self._concluded().items():
            certainties = self.network.tables[shape].cf
            yield from (((shape, key), certainties[key] or 0.0) for key in keys)

    def count_conclusions(self) -> int:
        self.settle()
        if self._case is not None:
            return sum(map(bool, self._case.evidence))
        return sum(map(len, self._concluded().values()))

    def contradictions(self) -> list[Contradiction]:
        self.settle()
        if self._case is not None and not self._case.is_contradicted():
            return []
        return self._sides(self.network, self._contradicted(self.network))

    @property
    def network(self) -> Network:
        """The settled network, for those who ask why."""
        if self._network is None or self.unsettled:
            self._settle_network()
        return self._network  # type: ignore[return-value]

    def watch(self, watch: Watch) -> None:
        """Report changes from now on, beginning with all that is believed already."""
        self.watches.append(watch)
        self.unsettled = True
        if self._network:
            self._network.report_all(watch)

    def settle(self) -> None:
        if not self.unsettled:
            return
        if self._takes_the_straight_line():
            told = [0.0] * self.program.tables.first_view
            for shape, certainties in self._pending.get(None, {}).items():
                told[shape] = certainties.get((), 0.0)
            self._case, self.unsettled = Case(self.program, told, self.threshold), False
        else:
            self._settle_network()

    def record(self, events: Sequence[Event]) -> None:
        """Tell the listener: first of any settling that it could not be told of at the time."""
        if self.listener is not None:
            steps, self._unrecorded = self._unrecorded, None
            try:
                if steps:
                    self.listener.record(steps)
            except BaseException:
                self._unrecorded = steps
                raise
            if events:
                self.listener.record(events)

    def _note_source(self, statement: Location, source: str, tells: bool) -> None:
        sources = self._sources.setdefault(statement, {})
        if tells:
            sources[source] = None
        else:
            sources.pop(source, None)
        if not sources:
            del self._sources[statement]

    def _takes_the_straight_line(self) -> bool:
        if self._network or self._case or self.listener is not None or self.watches:
            return False
        simple = self._pending.keys() <= {None} and LOOSE not in self._pending.get(None, ())
        return simple and self.program.straight is not None

    def _settle_network(self) -> None:
        for errors in self.propagate().faults.values():
            error = min(errors.values(), key=str).with_traceback(None)
            self.record([Failed(error)])
            raise error
        self.unsettled = False

    def propagate(self) -> Network:
        """Settle and record what can be, though a loop or a failed comparison may stand."""
        self._case, self.unsettled = None, True
        self.record(())
        if self._network is None:
            narrated = self.listener is not None
            self._network = Network(self.program, self.threshold, self.watches, narrated)
        network = self._network
        try:
            self._apply_pending(network)
            network.settle()
        except BaseException:
            self._start_over(network)
            raise
        if self.listener is not None:
            self._narrate(network)
        return network

    def _apply_pending(self, network: Network) -> None:
        touched = {}
        for source, shapes in self._pending.items():
            weight = self.program.weights.get(source, 1.0)
            for shape, pending in shapes.items():
                settled = self._settled.setdefault(source, {}).setdefault(shape, {})
                relation = touched[shape] = network.tables[shape]
                if settled:
                    old = _weighed(
                        {key: settled.pop(key) for key in pending if key in settled}, weight
                    )
                    relation.withdraw(old, old.values())
                new = _weighed(pending, weight)
                relation.contribute(new, new.values())
                if new is not pending:
                    pending = {key: cf for key, cf in pending.items() if cf is not None}
                if settled:
                    settled.update(pending)
                elif pending:
                    self._settled[source][shape] = pending
                else:
                    del self._settled[source][shape]
            if not self._settled.get(source, True):
                del self._settled[source]
        self._pending = {}
        for shape in touched:
            network.publish(shape)

    def _start_over(self, network: Network) -> None:
        """A settling was cut short, so the next one derives everything from what was told."""
        told = list(self.all_told())
        self._settled, self._pending = {}, {}
        self._network = Network(self.program, self.threshold, self.watches, False)
        if network.journal is not None:
            self._network.journal = [*network.journal, *network.fired.items()]
        for entry in told:
            self.tell(*entry)
        for watch in self.watches:
            network.report_all(watch)

    def _narrate(self, network: Network) -> None:
        fresh = []
        while network.contests:
            table, key = location = network.contests.pop()
            if key not in network.tables[table].contradicted:
                self._reported.pop(location, None)
            elif location not in self._reported:
                self._reported[location] = None
                fresh.append(location)
        self._unrecorded = Narration(network, self._sides(network, fresh))
        self.record(())

    def _concluded(self) -> dict[int, Any]:
        network = self.network
        concluded: dict[int, Any] = {}
        told = {shape for shapes in self._settled.values() for shape in shapes}
        for shape, rules in self.program.concluded.items():
            if shape != HIDDEN:
                concluded[shape] = network.tables[shape].cf
                if shape in told:
                    each = (rule.conclusions(network.fired[rule]) for rule in rules)
                    concluded[shape] = {key: None for keys in each for key in keys}
        return concluded

    def _contradicted(self, network: Network) -> list[Location]:
        return [(t, key) for t in network.contested for key in network.tables[t].contradicted]

    def _sides(self, network: Network, locations: Sequence[Location]) -> list[Contradiction]:
        found = []
        for shape, key in locations:
            voices = [
                (each.rule.rule.name, each.contribution) for each in support(network, shape, key)
            ]
            for source, cf in self.told(shape, key).items():
                name = "told" if source is None else f"told by {source}"
                voices.append((name, cf * self.program.weights.get(source, 1.0)))
            sides = (tuple(dict.fromkeys(n for n, cf in voices if cf == side)) for side in (1, -1))
            found.append(Contradiction(self.program.vocabulary.statement(shape, key), *sides))
        return sorted(found, key=str)


def _weighed(told: dict[Any, Any], weight: float) -> dict[Any, float]:
    """The contributions of told certainties. A 0 is no evidence."""
    if weight == 1.0 and all(told.values()):
        return told
    return {key: cf * weight for key, cf in told.items() if cf and weight}
