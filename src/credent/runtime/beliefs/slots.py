"""Runs the straight lines of a program, and keeps them in step with the rest of the network."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any
from weakref import proxy

from credent.compiler.bulk import Certainties
from credent.compiler.program import StraightCode
from credent.compiler.schemas import Location
from credent.compiler.straight_lines import StraightLine
from credent.runtime.beliefs.network import Network
from credent.values.merging import Contradicted

#: Running the lines this many times over costs about as much as moving their rules to the network.
_MOST_RUNS = 32


class LinkedSlots:
    """The certainty of each sentence without variables, side by side in one list.

    A network runs the other stages, and says when a line's turn has come.
    """

    __slots__ = (
        *("_exported", "_network", "_runs"),
        *("certainties", "code", "evidence", "least", "owned", "told"),
    )

    def __init__(self, code: StraightCode, network: Network) -> None:
        self.code, self.least, self.told = code, network.least(), [0.0] * len(code.plan.slots)
        self.certainties = self.told.copy()
        #: For a conclusion, it is not 0 if a rule contributed to it.
        self.evidence = [0] * len(self.told)
        # The network holds the slots. With a circle, only the garbage collector could free them.
        self._network: Network = proxy(network)
        self.owned, self._runs = code.plan.owned, 0
        #: What was last copied into each table.
        self._exported: dict[int, float] = {}
        for stage in code.plan.lines:
            network.schedule(stage)

    @property
    def is_rerun_too_often(self) -> bool:
        """Whether the facts change so often that incremental work would cost less."""
        return self._runs > _MOST_RUNS * len(self.code.plan.lines)

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        for line in self.code.plan.lines.values():
            yield from line.conclusions(self.certainties, self.evidence)

    def is_contradicted(self) -> bool:
        return Contradicted in map(type, self.certainties)

    def take(self, pending: Certainties, settled: Certainties) -> Certainties:
        """Move what is pending for its own tables to the slots and to `settled`. Give the rest."""
        rest, owned, given, certainties = {}, self.owned, self.told, self.certainties
        for table, told in pending.items():
            if (slot := owned.get(table)) is None:
                rest[table] = told
                # It keeps its place, since new action rules meet the tables in this order.
                settled.setdefault(table, {})
            else:
                given[slot] = certainties[slot] = told[()]
                settled[table] = told
        for table in pending.keys() - rest.keys() if self._runs else ():
            self._schedule_users(table)
        return rest

    def clear(self, withdrawn: Certainties) -> Certainties:
        """Empty the slots of its own tables among these. Give the rest."""
        for table in withdrawn.keys() & self.owned.keys():
            self.told[self.owned[table]] = self.certainties[self.owned[table]] = 0.0
            self._schedule_users(table)
        return {table: told for table, told in withdrawn.items() if table not in self.owned}

    def note(self, table: int, keys: Iterable[Any]) -> None:
        """The network calls this, as it does a watch, when a table has changed."""
        if table not in self.owned and table in self.code.plan.users:
            slot, certainties = self.code.plan.slots[table], self._network.tables[table].cf
            self.certainties[slot], self.evidence[slot] = certainties.get((), 0.0), len(certainties)
            self._schedule_users(table)

    def run(self, line: StraightLine) -> None:
        if self._runs:
            self.certainties[line.concluded] = self.told[line.concluded]
            self.evidence[line.concluded] = [0] * len(line.runs)
        self.code.functions[line.stage](self.certainties, self.evidence, self.least)
        self._runs += 1
        for stage in line.dependants:
            self._network.schedule(stage)
        for table in line.exported:
            cf, evidence = self.certainties[self.owned[table]], self.evidence[self.owned[table]]
            self._export(table, (cf or 0.0) if cf or evidence else None)

    def hand_over(self) -> None:
        """From now on the network runs the rules of the lines too."""
        network = self._network
        network.wiring = network.program.wiring
        for table, slot in self.owned.items():
            self._export(table, self.told[slot] or None)
        for line in self.code.plan.lines.values():
            for rule in line.rules:
                network.wake(rule, None, ())  # type: ignore[arg-type]

    def _schedule_users(self, table: int) -> None:
        for line in self.code.plan.users.get(table, ()):
            self._network.schedule(line.stage)

    def _export(self, table: int, cf: float | None) -> None:
        """Make this the one contribution that the slots give to a table."""
        if (old := self._exported.get(table)) != cf:
            relation = self._network.tables[table]
            if old is not None:
                relation.withdraw([()], [self._exported.pop(table)])
            if cf is not None:
                relation.contribute([()], [self._exported.setdefault(table, cf)])
            self._network.publish(table)
