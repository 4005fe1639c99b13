"""Matches action rules lazily: the agenda wants one activation, so most are never built.

A new fact leaves a cursor for each pattern that it fits. The cursor stands for the matches in
which that fact is the newest, and is joined, a few matches at a time, once it reaches the top.
When many facts come before a match is asked for, one cursor stands for them all.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from heapq import heappop
from itertools import islice, takewhile
from math import inf
from typing import Any

from credent.compiler.emit.actions import Hook, IndexOf, Join, Level, is_sole_blocker
from credent.compiler.ir import Atom
from credent.compiler.plan import FEW_FACTS, mean_fanout
from credent.compiler.productions import Branch
from credent.compiler.program import Program, Uses
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function, Template
from credent.model.statements import Variable
from credent.runtime.agenda.alpha_memory import ID, AlphaMemory, AlphaRow, Rows
from credent.runtime.agenda.order import FLOOR, Agenda, AgendaEntry, branch_of

#: How many matches a cursor yields before it first pauses. Each time it then yields more.
_BATCH = 8

#: How many facts are joined as they come. Any more wait in the backlog until a match is asked for.
_PROMPT = 32

#: How many facts come, at least, before the entries of those that went are swept from the agenda.
_SWEEP_AFTER = 1024


class _JoinFrom:
    """One engine's join from one atom of a branch. It is planned when it is first needed."""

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
        self.release: Callable[[AlphaRow], None] = self._first_release

    def defer(self, row: AlphaRow) -> None:
        if all(self.partners):
            self.leave_cursor(row[ID], self, row)

    def leave_cursor(self, newest: int, owner: Any, payload: Any) -> None:
        branch = self.branch
        cursor = [newest, inf], branch.rank, (branch.atoms.index(self._atom),), owner, payload
        self._matcher.agenda.push(branch.salience, cursor)

    def is_alive(self, newest: int) -> bool:
        return newest in self.rows

    def advance(self, newest: int, cursor: Any) -> None:
        """Offer a cursor's next matches. It is a row at first, and then a paused join."""
        if newest not in self.rows:
            return
        is_new = type(cursor) is tuple
        matches, join, batch = (self.matches(cursor), self.join, _BATCH) if is_new else cursor
        found = [*islice(matches, batch)]
        if len(found) == batch:
            _, rank, ids, _, _ = last = found[-1]
            found.append((self._bound(join, last), rank, ids, self, [matches, join, 2 * batch]))
        self._matcher.agenda.push_all(self.branch.salience, found)

    def _bound(self, join: Join, last: AgendaEntry) -> list[Any]:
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

    def _first_release(self, row: AlphaRow) -> None:
        if all(self.partners):
            self.release = self._matcher.bind(self._matcher.plan(self, self._atom).release)
            self.release(row)

    def _first_matches(self, row: AlphaRow) -> Any:
        self.join = self._matcher.plan(self, self._atom)
        self.matches = self._matcher.bind(self.join.matches)
        return self.matches(row)


class _Backlog:
    """The ids of the rows from which a join has yet to start, oldest first."""

    def __init__(self, seed: _JoinFrom, ids: list[int]) -> None:
        self._seed, self._ids = seed, ids

    def is_alive(self, newest: int = 0) -> bool:
        ids, rows = self._ids, self._seed.rows
        while ids and ids[-1] not in rows:
            ids.pop()
        return bool(ids)

    def offer(self) -> None:
        if self.is_alive():
            self._seed.leave_cursor(self._ids[-1], self, None)

    def advance(self, newest: int, cursor: None) -> None:
        some, self._ids[-_PROMPT:] = self._ids[-_PROMPT:], ()
        self.offer()
        for row in filter(None, map(self._seed.rows.get, some)):
            self._seed.start(row)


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
        #: How many more facts are joined as they come, unless a match is asked for.
        self.prompt = _PROMPT
        #: For some memories, the id from which on no join has started from their rows.
        self.backlog: dict[AlphaMemory, int] = {}
        self._wakes_on_arrival = False
        #: No fact has gone since the one with this id came.
        self.intact_from = 0
        self._swept_at, self._sweep_at = 0, _SWEEP_AFTER
        self.tidy_at = FEW_FACTS
        self._replan_at = FEW_FACTS
        self._provisional: dict[_JoinFrom, None] = {}
        #: Where a list is put here, the ids of the facts that go are added to it.
        self.departed: list[int] | None = None

    def add(self, rows: Rows, id: int) -> None:
        """One fact, newer than all before it, enters each of these memories."""
        if id >= self.tidy_at:
            self.tidy(id)
        self.prompt -= 1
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
            for seed in memory.prompt_seeds:
                seed.start(row)
            if self.prompt < 0:
                self.backlog.setdefault(memory, id)
            else:
                for seed in memory.seeds:
                    seed.start(row)
        if blocked:
            self.wake(blocked)

    def remove(self, rows: Rows, next_id: int) -> None:
        """One fact leaves each of these memories. The next to come will have at least this id."""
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
        for memory, row in rows:
            for search in memory.releases:
                search.release(row)
        if blocked:
            self.wake(blocked)
        if self.departed is not None:
            self.departed += [row[ID] for _, row in rows]
        self.intact_from = next_id

    def wake(self, blocked: list[AgendaEntry]) -> None:
        """Of the matches that were blocked before a change, those that hold now wait to fire."""
        blocked.sort()
        for entry in blocked:
            _, _, ids, branch, values = entry
            if self._admits[branch](ids, values):
                self.agenda.push(branch.salience, entry)

    def tidy(self, id: int) -> None:
        if id >= self._replan_at:
            self.replan(id)
        if id >= self._sweep_at:
            if self.intact_from > self._swept_at:
                self._sweep()
            self._swept_at = id
            self._sweep_at = id + _SWEEP_AFTER + len(self.agenda) + len(self.urgent)
        self.tidy_at = min(self._replan_at, self._sweep_at)

    def catch_up(self) -> None:
        """Join now the rules that cannot be matched lazily."""
        urgent, self.urgent = self.urgent, []
        for seed, row in urgent:
            if row[ID] in seed.rows:
                self.agenda.push_all(seed.branch.salience, [*seed.matches(row)])

    def next(self) -> AgendaEntry | None:
        """Take the match that is to fire next."""
        if self.urgent:
            self.catch_up()
        if self.backlog:
            self._offer_backlog()
        self.prompt = _PROMPT
        saliences = self.agenda.saliences
        while saliences and not self.errors:
            recency, _, ids, owner, payload = entry = saliences[0][1].pop()
            if type(owner) is Branch:
                if owner.positive and recency[0] >= self.intact_from:
                    return entry
                if self.holds[owner](ids, payload):
                    return entry
            elif entry is FLOOR:
                heappop(saliences)
            else:
                owner.advance(recency[0], payload)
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

    def clear(self) -> None:
        """Drop every match, without building those that are not yet built."""
        self.agenda.keep(lambda entry: False)
        self.urgent.clear()
        self.backlog.clear()
        self.errors.clear()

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
            if type(constant) is Level:
                return self.agenda.levels[constant.salience]
            return hooks[constant] if type(constant) is Hook else constant

        hooks = {
            Hook.FAIL: self.errors.append,
            Hook.PUSH: self.agenda.push,
            Hook.PUSH_ALL: self.agenda.push_all,
            Hook.DEFER: defer,
        }
        return template.make(*map(filled, template.constants))

    def replan(self, id: int) -> None:
        """Each time that the facts have grown fourfold, the joins may choose another order."""
        self._replan_at = 4 * id if id >= FEW_FACTS else FEW_FACTS
        while self._provisional:
            self._provisional.popitem()[0].forget_plan()

    def _offer_backlog(self) -> None:
        for memory, first in self.backlog.items():
            ids = [*takewhile(first.__le__, reversed(memory.rows))]
            for seed in memory.seeds:
                _Backlog(seed, ids[::-1]).offer()
        self.backlog.clear()

    def _wired(self, alpha: Alpha) -> AlphaMemory:
        memory, uses = self._bare[alpha], self.program.uses.get(alpha) or Uses()
        for branch, atom in uses.seeds:
            seeds = memory.prompt_seeds if branch.can_raise else memory.seeds
            seeds.append(_JoinFrom(self, branch, atom))
        for branch, atom in uses.departures:
            searches = memory.releases if is_sole_blocker(branch, atom) else memory.departures
            searches.append(_JoinFrom(self, branch, atom))
        memory.arrivals = [_JoinFrom(self, *use) for use in uses.arrivals]
        self._wakes_on_arrival |= bool(memory.arrivals)
        return memory

    def _sweep(self) -> None:
        def alive(entry: AgendaEntry) -> bool:
            recency, _, ids, owner, _ = entry
            if type(owner) is Branch:
                return all(map(dict.__contains__, self.partners[owner], ids))
            return owner.is_alive(recency[0])  # type: ignore[no-any-return]

        self.agenda.keep(alive)
        self.urgent = [(seed, row) for seed, row in self.urgent if row[ID] in seed.rows]
