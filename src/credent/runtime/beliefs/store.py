"""The certainties that follow from what was told. Reading one settles it first."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.events import Contradiction, Event, ValueDecided
from credent.runtime.beliefs import recursion
from credent.runtime.beliefs.given import GivenInputs
from credent.runtime.beliefs.network import Network
from credent.runtime.beliefs.provenance import support
from credent.runtime.beliefs.slots import LinkedSlots
from credent.runtime.beliefs.step_events import StepEvents
from credent.runtime.beliefs.told import ToldCertainties
from credent.runtime.beliefs.watch import Watch
from credent.runtime.recording import Recorder
from credent.values.kinds import shown


class Beliefs(ToldCertainties):
    """Stages without variables run as straight lines, until someone needs their single firings."""

    def __init__(self, program: Program, threshold: float, recorder: Recorder | None) -> None:
        super().__init__()
        self.program, self.threshold, self.recorder = program, threshold, recorder
        self._watches: list[Watch] = []
        self._inputs = GivenInputs(program) if program.inputs.top else None
        self.left_open: frozenset[str] | None = None
        self._network: Network | None = None
        self._slots: LinkedSlots | None = None
        self._needs_firings = recorder is not None
        #: The contradictions that have been recorded, and the steps that have not.
        self._reported: dict[Location, None] = {}
        self._unrecorded: StepEvents | None = None

    # Inputs

    def give(self, inputs: Given) -> None:
        """Replace the values of some inputs, or with None withdraw them."""
        if self._inputs is not None:
            self.unsettled = True
            self._inputs.give(inputs)

    def leave_open(self, names: frozenset[str] | None) -> None:
        self.left_open, self.unsettled = names, True

    def given(self) -> Given:
        """The inputs that are given, without any defaults."""
        return dict(self._inputs.values) if self._inputs else {}

    # What follows

    def certainty(self, table: int, key: Any) -> float:
        if self.unsettled:
            self.settle()
        if (slots := self._slots) is not None and table in slots.owned:
            return slots.certainties[slots.owned[table]] or 0.0
        return self._network.tables[table].cf.get(key) or 0.0  # type: ignore[union-attr]

    def stands(self, table: int, key: Any) -> bool:
        """Whether a statement of a watched table is told, or had evidence at the last settling."""
        believed = self._network is not None and key in self._network.tables[table].cf
        return believed or self.is_told(table, key)

    def outputs(self) -> dict[str, Any]:
        named = self.settled().tables.named
        return {name: shown(named[name]) for name in self.program.decisions}

    def said(self, table: int, key: Any) -> dict[str | None, float]:
        """As `told`, with what an input said of the sentence of a choice at the last settling."""
        implied = self._network.implied.get((table, key)) if self._network else None
        return (
            self.told(table, key) if implied is None else {None: implied, **self.told(table, key)}
        )

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        """The statements that a rule contributes to."""
        for table, keys in self._concluded().items():
            certainties = self.settled().tables[table].cf
            yield from (((table, key), certainties[key] or 0.0) for key in keys)
        yield from self._slots.conclusions() if self._slots else ()

    def count_conclusions(self) -> int:
        in_tables = sum(map(len, self._concluded().values()))
        return in_tables + (len([*self._slots.conclusions()]) if self._slots else 0)

    def contradictions(self) -> list[Contradiction]:
        network = self.settled()
        if self._slots and self._slots.is_contradicted():
            network = self.whole_network()
        found = [(t, key) for t in network.contested for key in network.tables[t].contradicted]
        return self._sides(network, found)

    def settled(self) -> Network:
        """The network. It may lack the tables and firings that only straight lines need."""
        self.settle()
        return self._network  # type: ignore[return-value]

    def whole_network(self) -> Network:
        """The settled network with every table and firing, as explanations need it."""
        self._needs_firings = True
        self.unsettled |= self._slots is not None
        return self.settled()

    def watch(self, watch: Watch) -> None:
        """Report changes from now on, beginning with all that is believed already."""
        self._watches.append(watch)
        self._needs_firings |= watch.tables is None
        self.unsettled = True
        if self._network:
            self._network.watches.append(watch)
            self._network.report_all(watch)

    # Settling

    def settle(self) -> None:
        if self.unsettled:
            for errors in self.propagate().faults.values():
                error = min(errors.values(), key=str).with_traceback(None)
                if self.recorder is not None:
                    self.recorder.fail(error)
                raise error
            self.unsettled = False

    def propagate(self) -> Network:
        """Settle and record what can be, though a loop or a failed comparison may stand."""
        self.unsettled = True
        if self._unrecorded is not None:
            self.record(())
        network = self._network or self._new_network()
        try:
            if self._slots:
                self._fill_slots(self._slots, network)
            self._apply_pending(network)
            self._run_stages(network)
        except BaseException:
            self._start_over(network)
            raise
        if self.recorder is not None:
            if self.program.ruleset.has_data:
                self.recorder.note_values(network.tables.named)
            self._record_steps(network)
        return network

    def record(self, events: Sequence[Event]) -> None:
        """Record events, after any steps of a settling that could not be recorded at the time."""
        if self.recorder is not None:
            steps, self._unrecorded = self._unrecorded, None
            try:
                if steps:
                    self.recorder.record(steps)
            except BaseException:
                self._unrecorded = steps
                raise
            if events:
                self.recorder.record(events)

    def record_afresh(self, recorder: Recorder) -> None:
        """Give another recorder every step on which the certainties now rest."""
        self.recorder, self._unrecorded, self._reported = recorder, None, {}
        self._start_over(self._network, is_recorded=False)
        self.propagate()

    def _new_network(self) -> Network:
        straight = None if self._needs_firings else self.program.straight
        wiring = straight.wiring if straight else self.program.wiring
        network = self._network = Network(self.program, wiring, self.threshold, [*self._watches])
        if self.recorder is not None:
            network.journal = []
        if straight:
            self._slots = LinkedSlots(straight, network)
            network.watches.append(self._slots)
        return network

    def _fill_slots(self, slots: LinkedSlots, network: Network) -> None:
        """Move to the slots what is pending for them, or give up the straight lines."""
        owned = slots.owned.keys()
        # A slot holds one told certainty, and so cannot tell sources apart.
        by_name = self._sources and any(owned & t for by, t in self._pending.items() if by)
        if self._needs_firings or slots.is_rerun_too_often or by_name:
            self._slots = None
            network.watches.remove(slots)
            slots.hand_over()
        else:
            if None in self._withdrawn:
                self._withdrawn[None] = slots.clear(self._withdrawn[None])
            if None in self._pending:
                for source in self._pending:
                    self._settled.setdefault(source, {})
                self._pending[None] = slots.take(self._pending[None], self._settled[None])

    def _apply_pending(self, network: Network) -> None:
        touched: dict[int, Any] = {}
        for source, tables in self._withdrawn.items():
            for table, old in tables.items():
                touched[table] = None
                old = _weighed(old, self.program.sources.weight(source))
                network.tables[table].withdraw(old, old.values())
        for source, tables in self._pending.items():
            weight, told = self.program.sources.weight(source), self._settled.setdefault(source, {})
            for table, pending in tables.items():
                relation = touched[table] = network.tables[table]
                if settled := told.get(table):
                    if not settled.keys().isdisjoint(pending):
                        old = {key: settled.pop(key) for key in pending if key in settled}
                        old = _weighed(old, weight)
                        relation.withdraw(old, old.values())
                    settled.update(pending)
                else:
                    told[table] = pending
                if new := _weighed(pending, weight):
                    relation.contribute(new, new.values())
        if self._inputs:
            for tables in (*self._withdrawn.values(), *self._pending.values()):
                for table in self.program.tables.chosen.keys() & tables.keys():
                    self._inputs.note_told(table, tables[table])
        self._pending, self._withdrawn = {}, {}
        if network.left_open is not self.left_open:
            network.leave_open(self.left_open)
            if self._inputs:
                self._inputs.start_over()
        if self._inputs:
            touched.update((t, network.tables[t]) for t in self._inputs.pass_on(network, self.told))
        for table in touched:
            network.publish(table)

    def _run_stages(self, network: Network) -> None:
        stages, slots = self.program.stages, self._slots
        for number in network.due_stages():
            if slots and stages[number].is_straight:
                slots.run(slots.code.plan.lines[number])
            elif stages[number].recursive:
                recursion.settle(network, number)
            elif (decision := stages[number].decision) is not None:
                network.decide(decision)
            else:
                network.fire(number)

    def _start_over(self, network: Network | None, is_recorded: bool = True) -> None:
        """Have the next settling derive everything. Its steps leave out what `is_recorded`."""
        self._unsettle_all()
        self.unsettled, self._slots, self._needs_firings = True, None, True
        fresh = self._new_network()
        if self._inputs:
            self._inputs.start_over()
        if network is not None:
            if is_recorded and network.journal is not None:
                fresh.journal = [*network.journal, *network.fired.items()]
            for watch in self._watches:
                network.report_all(watch)

    def _record_steps(self, network: Network) -> None:
        fresh = []
        while network.contests:
            table, key = location = network.contests.pop()
            if key not in network.tables[table].contradicted:
                self._reported.pop(location, None)
            elif location not in self._reported:
                self._reported[location] = None
                fresh.append(location)
        closing: list[Event] = [*self._sides(network, fresh)]
        decided, network.decided = network.decided, {}
        for name in decided:
            winner, value = network.winners[name], shown(network.tables.named[name])
            closing.append(ValueDecided(name, value, winner.rule if winner else None))
        self._unrecorded = StepEvents(network, closing)
        self.record(())

    def _concluded(self) -> dict[int, Collection[Any]]:
        """The keys that rules contribute to, by table, but for the conclusions of lines."""
        network, concluded = self.settled(), dict[int, Collection[Any]]()
        in_slots = self._slots.owned if self._slots else ()
        told = {table for tables in self._settled.values() for table in tables}
        told.update(self.program.tables.chosen)
        for table, rules in self.program.concluded.items():
            if table in in_slots or self.program.is_hidden(table):
                continue
            concluded[table] = network.tables[table].cf
            if table in told:
                each = (rule.conclusions(network.fired[rule]) for rule in rules)
                concluded[table] = {key: None for keys in each for key in keys}
        return concluded

    def _sides(self, network: Network, locations: Sequence[Location]) -> list[Contradiction]:
        found = []
        for table, key in locations:
            given = [(s.rule.rule.name, s.contribution) for s in support(network, table, key)]
            for source, cf in self.said(table, key).items():
                name = "told" if source is None else f"told by {source}"
                given.append((name, cf * self.program.sources.weight(source)))
            sides = (tuple(dict.fromkeys(n for n, cf in given if cf == side)) for side in (1, -1))
            found.append(Contradiction(self.program.vocabulary.statement(table, key), *sides))
        return sorted(found, key=str)


def _weighed(told: dict[Any, Any], weight: float) -> dict[Any, float]:
    """The contributions of told certainties. A 0 is no evidence."""
    if weight == 1.0 and all(told.values()):
        return told
    return {key: cf * weight for key, cf in told.items() if cf and weight}
