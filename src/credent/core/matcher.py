"""Matches action rules lazily: the agenda wants one activation, so most are never built.

A new fact leaves a cursor for each pattern that it fits. The cursor stands for the matches in
which that fact is the newest, and is joined, a few matches at a time, once it reaches the top.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop
from itertools import islice
from math import inf
from typing import Any

from credent.compiler.logic import Atom
from credent.compiler.production_code import FAIL, IndexOf, seed_order
from credent.compiler.productions import Alpha, Branch
from credent.compiler.program import Program, Uses
from credent.compiler.shapes import picker
from credent.compiler.source import Function, Template
from credent.core.agenda import Agenda, Entry

#: `(id, element, *values)`.
Row = tuple[Any, ...]

#: How many matches a cursor yields before it gives way.
_BATCH = 16

#: How many facts may go before the agenda is worth sweeping for the entries that they leave.
_LITTER = 1024


class Memory:
    """The rows that fit one alpha, oldest first, with the indexes that joins have asked for."""

    __slots__ = ("arrivals", "departures", "indexes", "rows", "seeds")

    def __init__(self) -> None:
        self.rows: dict[int, Row] = {}
        self.indexes: dict[tuple[int, ...], tuple[Callable[[Row], Any], dict[Any, Any]]] = {}
        self.seeds: list[_Search] = []
        self.arrivals: list[_Search] = []
        self.departures: list[_Search] = []

    def index(self, columns: tuple[int, ...]) -> dict[Any, Any]:
        if not columns:
            return self.rows
        if columns not in self.indexes:
            key_of, index = self.indexes[columns] = picker(columns), {}
            for row in self.rows.values():
                index.setdefault(key_of(row), {})[row[0]] = row
        return self.indexes[columns][1]


class _Search:
    """One engine's join from one atom of a branch. It is compiled when it is first needed."""

    __slots__ = ("atom", "branch", "matches", "order", "partners", "place", "rows")

    matches: Callable[[Row], Iterator[Entry]]

    def __init__(self, matcher: Matcher, branch: Branch, atom: Atom) -> None:
        self.branch, self.atom = branch, atom
        self.rows = matcher.rows_of(branch.alphas[atom])
        self.partners = matcher.partners[branch]
        self.place = (branch.atoms.index(atom),) if atom in branch.atoms else ()
        self.order: list[int] | None = None

        def first_time(row: Row) -> Any:
            self.matches = matcher.bind(branch.search(atom))
            return self.matches(row)

        self.matches = first_time

    def bound(self, last: Entry) -> list[Any]:
        """No match after this one can be more recent, since each loop runs from new to old."""
        if self.order is None:
            steps = seed_order(self.branch, self.atom)
            self.order = [
                self.branch.atoms.index(s.node) for s in steps if isinstance(s.node, Atom)
            ]
        newest, ids = last[0][0], [last[2][at] for at in self.order]
        tops = [min(next(reversed(self.partners[at]), -1), newest) for at in self.order]
        ways = ([*ids[:at], ids[at] - 1, *tops[at + 1 :]] for at in range(len(ids)))
        return [newest, *max(sorted(way, reverse=True) for way in ways), inf]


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
        self._bare: dict[Alpha, Memory] = _Lazily(lambda alpha: Memory())
        self.memories: dict[Alpha, Memory] = _Lazily(self._wired)
        self.partners: dict[Branch, list[dict[int, Row]]] = _Lazily(
            lambda branch: [self.rows_of(branch.alphas[atom]) for atom in branch.atoms]
        )
        self.holds: dict[Branch, Function] = _Lazily(lambda branch: self.bind(branch.holds))
        self._admits: dict[Branch, Function] = _Lazily(lambda branch: self.bind(branch.admits))
        self._urgent: list[tuple[_Search, Row]] = []
        self._litter = _LITTER
        #: Where a list is put here, the ids of the facts that go are added to it.
        self.departed: list[int] | None = None

    def add(self, rows: Sequence[tuple[Memory, Row]]) -> None:
        """One fact, newer than all before it, enters each of these memories."""
        blocked: list[Entry] = []
        for memory, row in rows:
            if memory.arrivals:
                blocked += self._blocked(memory.arrivals, row)
        for memory, row in rows:
            id = row[0]
            memory.rows[id] = row
            for key_of, index in memory.indexes.values():
                key = key_of(row)
                if key in index:
                    index[key][id] = row
                else:
                    index[key] = {id: row}
        for memory, row in rows:
            for seed in memory.seeds:
                if all(seed.partners):
                    branch = seed.branch
                    if branch.eager:
                        self._urgent.append((seed, row))
                    else:
                        cursor = [row[0], inf], branch.rank, seed.place, seed, row
                        self.agenda.push(branch.salience, cursor)
        if blocked:
            self._wake(blocked)

    def remove(self, rows: Sequence[tuple[Memory, Row]]) -> None:
        blocked: list[Entry] = []
        for memory, row in rows:
            if memory.departures:
                blocked += self._blocked(memory.departures, row)
        for memory, row in rows:
            id = row[0]
            del memory.rows[id]
            for key_of, index in memory.indexes.values():
                bucket = index[key := key_of(row)]
                del bucket[id]
                if not bucket:
                    del index[key]
        if blocked:
            self._wake(blocked)
        if self.departed is not None:
            self.departed += [row[0] for _, row in rows]
        self._litter -= 1
        if self._litter < 0:
            self._sweep()

    def catch_up(self) -> None:
        """Join the cursors that may not wait."""
        urgent, self._urgent = self._urgent, []
        for seed, row in urgent:
            if row[0] in seed.rows:
                self._offer(seed.branch, sorted(seed.matches(row)))

    def next(self) -> Entry | None:
        """Take the match that is to fire next."""
        if self._urgent:
            self.catch_up()
        saliences = self.agenda.saliences
        while saliences and not self.errors:
            level = saliences[0][1]
            entry = level.pop()
            if not level:
                heappop(saliences)
            recency, _, ids, owner, payload = entry
            if type(owner) is Branch:
                if self.holds[owner](ids, payload):
                    return entry
            elif recency[0] in owner.rows:
                matches = owner.matches(payload) if type(payload) is tuple else payload
                found = [*islice(matches, _BATCH)]
                if found:
                    branch = owner.branch
                    if len(found) == _BATCH:
                        last = found[-1]
                        found.append((owner.bound(last), branch.rank, last[2], owner, matches))
                    found.sort()
                    self._offer(branch, found)
        if self.errors:
            raise self.errors.pop(0)
        return None

    def drain(self) -> list[Entry]:
        """Take every match, the next to fire first. Errors wait for the run."""
        errors: list[Exception] = []
        matches: list[Entry] = []
        while True:
            try:
                matches.extend(iter(self.next, None))
            except Exception as error:
                errors.append(error)
            else:
                self.errors += errors
                return matches

    def rows_of(self, alpha: Alpha) -> dict[int, Row]:
        return self._bare[alpha].rows

    def bind(self, template: Template) -> Function:
        def filled(constant: Any) -> Any:
            if type(constant) is IndexOf:
                return self._bare[constant.alpha].index(constant.columns)
            return self.errors.append if constant is FAIL else constant

        return template.make(*map(filled, template.constants))

    def _wired(self, alpha: Alpha) -> Memory:
        memory, uses = self._bare[alpha], self.program.uses.get(alpha) or Uses()
        memory.seeds = [_Search(self, *use) for use in uses.seeds]
        memory.arrivals = [_Search(self, *use) for use in uses.arrivals]
        memory.departures = [_Search(self, *use) for use in uses.departures]
        return memory

    def _offer(self, branch: Branch, entries: Sequence[Entry]) -> None:
        push, salience = self.agenda.push, branch.salience
        for entry in entries:
            push(salience, entry)

    def _blocked(self, searches: Sequence[_Search], row: Row) -> list[Entry]:
        return [entry for each in searches if all(each.partners) for entry in each.matches(row)]

    def _wake(self, blocked: list[Entry]) -> None:
        blocked.sort()
        for entry in blocked:
            _, _, ids, branch, values = entry
            if self._admits[branch](ids, values):
                self.agenda.push(branch.salience, entry)

    def _sweep(self) -> None:
        def alive(entry: Entry) -> bool:
            recency, _, ids, owner, _ = entry
            if type(owner) is Branch:
                return all(map(dict.__contains__, self.partners[owner], ids))
            return recency[0] in owner.rows

        self.agenda.keep(alive)
        self._urgent = [(seed, row) for seed, row in self._urgent if row[0] in seed.rows]
        self._litter = _LITTER + len(self.agenda) + len(self._urgent)
