"""Matches action rules lazily: the agenda wants one activation, so most are never built.

A new fact leaves a cursor for each pattern that it fits. The cursor stands for the matches in
which that fact is the newest, and is joined, a few matches at a time, once it reaches the top.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from heapq import heappop
from itertools import islice
from math import inf
from typing import Any

from credent.compiler.emit.actions import Hook, IndexOf, Join
from credent.compiler.ir import Atom
from credent.compiler.plan import FEW_FACTS, mean_fanout
from credent.compiler.productions import Branch
from credent.compiler.program import Program, Uses
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function, Template
from credent.model.statements import Variable
from credent.runtime.agenda.alpha_memory import ID, AlphaMemory, AlphaRow
from credent.runtime.agenda.order import Agenda, AgendaEntry, branch_of

#: How many matches a cursor yields before it pauses.
_BATCH = 8

#: How many facts may go before their entries are swept from the agenda.
_SWEEP_AFTER = 1024


class _JoinFrom:
    """One engine's join from one atom of a branch. It is planned when it is first needed."""

    __slots__ = ("_atom", "_matcher", "branch", "join", "matches", "partners", "rows", "start")

    join: Join

    def __init__(self, matcher: Matcher, branch: Branch, atom: Atom) -> None:
        self._matcher, self.branch, self._atom = matcher, branch, atom
        self.rows = matcher.rows_of(branch.alphas[atom])
        self.partners = matcher.partners[branch]
        self.forget_plan()

    def forget_plan(self) -> None:
        self.start: Callable[[AlphaRow], None] = (
            self._start_at_once if self.branch.eager else self._first_start
        )
        self.matches: Callable[[AlphaRow], Iterator[AgendaEntry]] = self._first_matches

    def defer(self, row: AlphaRow) -> None:
        if all(self.partners):
            branch = self.branch
            cursor = [row[ID], inf], branch.rank, (branch.atoms.index(self._atom),), self, row
            self._matcher.agenda.push(branch.salience, cursor)

    def bound(self, join: Join, last: AgendaEntry) -> list[Any]:
        """No match after this one can be more recent, since each loop runs from new to old."""
        order = [self.branch.atoms.index(atom) for atom in join.loops]
        (newest, *_), _, matched, _, _ = last
        ids = [matched[at] for at in order]
        tops = [min(next(reversed(self.partners[at]), -1), newest) for at in order]
        ways = ([*ids[:at], ids[at] - 1, *tops[at + 1 :]] for at in range(len(ids)))
        return [newest, *max(sorted(way, reverse=True) for way in ways), inf]

    def _start_at_once(self, row: AlphaRow) -> None:
        if all(self.partners):
            self._matcher.urgent.append((self, row))

    def _first_start(self, row: AlphaRow) -> None:
        if all(self.partners):
            self.start = self._matcher.bind(self._matcher.plan(self, self._atom).start, self.defer)
            self.start(row)

    def _first_matches(self, row: AlphaRow) -> Any:
        self.join = self._matcher.plan(self, self._atom)
        self.matches = self._matcher.bind(self.join.matches)
        return self.matches(row)


class _Lazily(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self._make(key)
        return value


class Matcher:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.agenda = Agenda()
        #: Errors from guards, which the next step of a run raises.
        self.errors: list[Exception] = []
        self._bare: dict[Alpha, AlphaMemory] = _Lazily(lambda alpha: AlphaMemory())
        self.memories: dict[Alpha, AlphaMemory] = _Lazily(self._wired)
        self.partners: dict[Branch, list[dict[int, AlphaRow]]] = _Lazily(
            lambda branch: [self.rows_of(branch.alphas[atom]) for atom in branch.atoms]
        )
        self.holds: dict[Branch, Function] = _Lazily(lambda branch: self.bind(branch.holds))
        self._admits: dict[Branch, Function] = _Lazily(lambda branch: self.bind(branch.admits))
        self.urgent: list[tuple[_JoinFrom, AlphaRow]] = []
        self._until_sweep = _SWEEP_AFTER
        self._wakes_on_arrival = False
        #: No fact has gone yet.
        self._intact = True
        self._replan_at = FEW_FACTS
        self._provisional: dict[_JoinFrom, None] = {}
        #: Where a list is put here, the ids of the facts that go are added to it.
        self.departed: list[int] | None = None

    def add(self, rows: Sequence[tuple[AlphaMemory, AlphaRow]], id: int) -> None:
        """One fact, newer than all before it, enters each of these memories."""
        if id >= self._replan_at:
            self._replan(id)
        blocked: list[AgendaEntry] | None = None
        if self._wakes_on_arrival:
            blocked = []
            for memory, row in rows:
                for search in memory.arrivals:
                    if all(search.partners):
                        blocked += search.matches(row)
        for memory, row in rows:
            memory.rows[id] = row
            for key_of, index in memory.indexes:
                key = key_of(row)
                if key in index:
                    index[key][id] = row
                else:
                    index[key] = {id: row}
        for memory, row in rows:
            for seed in memory.seeds:
                seed.start(row)
        if blocked:
            self._wake(blocked)

    def remove(self, rows: Sequence[tuple[AlphaMemory, AlphaRow]]) -> None:
        blocked: list[AgendaEntry] = []
        for memory, row in rows:
            for search in memory.departures:
                if all(search.partners):
                    blocked += search.matches(row)
        for memory, row in rows:
            id = row[ID]
            del memory.rows[id]
            for key_of, index in memory.indexes:
                bucket = index[key := key_of(row)]
                del bucket[id]
                if not bucket:
                    del index[key]
        if blocked:
            self._wake(blocked)
        if self.departed is not None:
            self.departed += [row[ID] for _, row in rows]
        self._intact = False
        self._until_sweep -= 1
        if self._until_sweep < 0:
            self._sweep()

    def catch_up(self) -> None:
        """Join now the rules that cannot be matched lazily."""
        urgent, self.urgent = self.urgent, []
        for seed, row in urgent:
            if row[ID] in seed.rows:
                self.agenda.push_all(seed.branch.salience, sorted(seed.matches(row)))

    def next(self) -> AgendaEntry | None:
        """Take the match that is to fire next."""
        if self.urgent:
            self.catch_up()
        saliences = self.agenda.saliences
        while saliences and not self.errors:
            _, level = saliences[0]
            entry = level.pop()
            if not level:
                heappop(saliences)
            recency, _, ids, owner, payload = entry
            if type(owner) is Branch:
                if (owner.positive and self._intact) or self.holds[owner](ids, payload):
                    return entry
            elif recency[0] in owner.rows:
                self._advance(owner, payload)
        if self.errors:
            raise self.errors.pop(0)
        return None

    def drain(self) -> list[AgendaEntry]:
        """Take every match, the next to fire first. Errors wait for the run."""
        errors: list[Exception] = []
        matches: list[AgendaEntry] = []
        while True:
            try:
                matches.extend(iter(self.next, None))
            except Exception as error:
                errors.append(error)
            else:
                self.errors += errors
                return matches

    def put_back(self, matches: Sequence[AgendaEntry]) -> None:
        for match in reversed(matches):
            self.agenda.push(branch_of(match).salience, match)

    def rows_of(self, alpha: Alpha) -> dict[int, AlphaRow]:
        return self._bare[alpha].rows

    def plan(self, search: _JoinFrom, atom: Atom) -> Join:
        def fanout(atom: Atom, known: Set[Variable]) -> float:
            columns = [at for at, variable in enumerate(atom.variables, 2) if variable in known]
            return mean_fanout(self.rows_of(search.branch.alphas[atom]).values(), columns)

        join, depends = search.branch.join(atom, fanout if self._replan_at > FEW_FACTS else None)
        if depends:
            self._provisional[search] = None
        return join

    def bind(self, template: Template, defer: Callable[[AlphaRow], None] | None = None) -> Function:
        def filled(constant: Any) -> Any:
            if type(constant) is IndexOf:
                return self._bare[constant.alpha].index(constant.columns)
            if type(constant) is not Hook:
                return constant
            return {Hook.FAIL: self.errors.append, Hook.PUSH: self.agenda.push}.get(constant, defer)

        return template.make(*map(filled, template.constants))

    def _replan(self, id: int) -> None:
        """Each time that the facts have grown fourfold, the joins may choose another order."""
        self._replan_at = 4 * id
        while self._provisional:
            self._provisional.popitem()[0].forget_plan()

    def _advance(self, search: _JoinFrom, cursor: Any) -> None:
        """Offer a cursor's next matches. It is a row at first, and then a paused join."""
        matches, join = (search.matches(cursor), search.join) if type(cursor) is tuple else cursor
        found = [*islice(matches, _BATCH)]
        if len(found) == _BATCH:
            _, rank, ids, _, _ = last = found[-1]
            found.append((search.bound(join, last), rank, ids, search, [matches, join]))
        found.sort()
        self.agenda.push_all(search.branch.salience, found)

    def _wired(self, alpha: Alpha) -> AlphaMemory:
        memory, uses = self._bare[alpha], self.program.uses.get(alpha) or Uses()
        memory.seeds = [_JoinFrom(self, *use) for use in uses.seeds]
        memory.arrivals = [_JoinFrom(self, *use) for use in uses.arrivals]
        memory.departures = [_JoinFrom(self, *use) for use in uses.departures]
        self._wakes_on_arrival |= bool(memory.arrivals)
        return memory

    def _wake(self, blocked: list[AgendaEntry]) -> None:
        blocked.sort()
        for entry in blocked:
            _, _, ids, branch, values = entry
            if self._admits[branch](ids, values):
                self.agenda.push(branch.salience, entry)

    def _sweep(self) -> None:
        def alive(entry: AgendaEntry) -> bool:
            recency, _, ids, owner, _ = entry
            if type(owner) is Branch:
                return all(map(dict.__contains__, self.partners[owner], ids))
            return recency[0] in owner.rows

        self.agenda.keep(alive)
        self.urgent = [(seed, row) for seed, row in self.urgent if row[ID] in seed.rows]
        self._until_sweep = _SWEEP_AFTER + len(self.agenda) + len(self.urgent)
