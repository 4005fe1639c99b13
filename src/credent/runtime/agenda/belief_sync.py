"""Tells the matcher the net changes among beliefs, just before an action is chosen."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from credent.compiler.pattern_index import item_of
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import Location
from credent.events import AgendaUpdated
from credent.experta_compat.fact_list import FactList
from credent.model.statements import Statement
from credent.runtime.agenda.alpha_memory import ELEMENT, ID, AlphaMemory, AlphaRow, Rows
from credent.runtime.agenda.fact_layout import blame_predicate
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.beliefs.provenance import premises, support
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.beliefs.watch import Watch
from credent.values.thresholds import NOISE, least_for

RowsById = list[tuple[int, Rows]]


class _Seen(NamedTuple):
    cf: float
    rows: dict[Alpha, AlphaRow]


#: Its place in the order, whether it stands for an OR in an action rule, the place that it would
#: have by itself, the statement, and its certainty.
_NetChange = tuple[tuple[Any, ...], bool, tuple[Any, ...], Statement, float | None]

_new = tuple.__new__


class BeliefSync:
    def __init__(self, beliefs: Beliefs, matcher: Matcher, facts: FactList) -> None:
        self._beliefs, self._matcher, self._facts = beliefs, matcher, facts
        self.watch = Watch(self._matters, beliefs.program.matched_tables)
        beliefs.watch(self.watch)
        self.seen: dict[Statement, _Seen] = {}
        self._told: dict[Location, None] = {}
        self._recheck = False

    def note_told(self, table: int, key: Any, stands: bool) -> None:
        if table in self._beliefs.program.matched_tables:
            self._told.pop((table, key), None)
            if stands:
                self._told[table, key] = None

    def copy_from(self, other: BeliefSync, copy: Callable[[Any], Any]) -> RowsById:
        """Know what another has seen and has yet to see, with a copy of each value."""
        seen = {
            copy(statement): _Seen(cf, {alpha: copy(row) for alpha, row in rows.items()})
            for statement, (cf, rows) in other.seen.items()
        }
        rows_by_id = self.inherit(seen)
        self._told, self._recheck = copy(other._told), other._recheck
        return rows_by_id

    def inherit(self, seen: Mapping[Statement, _Seen]) -> RowsById:
        """Keep the ids that beliefs had before the rules changed, and give their rows by id."""
        by_id: dict[int, Rows] = {}
        for statement, (cf, rows) in seen.items():
            kept = {a: row for a, row in rows.items() if a in self._beliefs.program.uses}
            if rows and not kept:
                continue
            self.seen[statement] = _Seen(cf, kept)
            for alpha, row in kept.items():
                by_id.setdefault(row[ID], []).append((self._matcher.memories[alpha], row))
            table, key = self._beliefs.program.vocabulary.locate(statement)
            self.watch.note(table, (key,))
        self._recheck = True
        return list(by_id.items())

    def sync(self) -> None:
        self._beliefs.settle()
        if not self.watch.changed:
            self._told.clear()
            return
        arriving: dict[int, dict[AlphaMemory, AlphaRow]] = {}
        leaving: list[Rows] = []
        memories, last_order, id = self._matcher.memories, None, -1
        changes = self._net_changes()
        if changes:
            self._beliefs.record([AgendaUpdated()])
        for order, is_helper, _, statement, cf in changes:
            coming, rows = {} if cf is None else self._fitting(statement, cf), {}
            if seen := self.seen.pop(statement, None):
                rows = {a: row for a, row in seen.rows.items() if coming.get(a) == row[ELEMENT:]}
                leaving.append(
                    [(memories[a], row) for a, row in seen.rows.items() if a not in rows]
                )
                coming = {alpha: coming[alpha] for alpha in coming if alpha not in rows}
            # An OR is as recent as the belief that made it hold.
            shares = is_helper and order == last_order
            if coming and not (
                shares and arriving[id].keys().isdisjoint(map(memories.get, coming))
            ):
                last_order, id = order, self._facts.take_id()
                arriving[id] = {}
            for alpha in coming:
                rows[alpha] = arriving[id][memories[alpha]] = (id, *coming[alpha])
            if cf is not None:
                self.seen[statement] = _new(_Seen, (cf, rows))
        for id, together in arriving.items():
            self._matcher.add([*together.items()], id)
        # Departures come last, so that a quantifier that holds throughout is never seen to fail.
        for gone in filter(None, leaving):
            self._matcher.remove(gone, self._facts.last_index)

    def _matters(self, table: int, key: Any) -> bool:
        statement = self._beliefs.program.vocabulary.statement(table, key)
        return statement in self.seen or self._beliefs.stands(table, key)

    def _net_changes(self) -> list[_NetChange]:
        """Oldest first: the told in the order of telling, then the concluded by depth and text."""
        network, program = self._beliefs.settled(), self._beliefs.program
        told_at = {location: at for at, location in enumerate(self._told)}
        orders: dict[Statement, tuple[Any, ...]] = {}
        changed = []
        for table, key in self.watch.take():
            statement = program.vocabulary.statement(table, key)
            cf, seen = network.tables[table].cf.get(key), self.seen.get(statement)
            if seen and cf is not None and abs(seen.cf - cf) < NOISE and not self._recheck:
                continue
            if seen or cf is not None:
                changed.append((table, key, statement, cf))
                if (table, key) in told_at:
                    orders[statement] = (0, told_at[table, key], "")
                else:
                    orders[statement] = (1, program.depths.get(table, 0), str(statement))
        self._told, self._recheck = {}, False
        changes: list[_NetChange] = []
        helpers = set(filter(program.is_hidden, {table for table, _, _, _ in changed}))
        for table, key, statement, cf in changed:
            order = own = orders[statement]
            if table in helpers:
                under = (
                    next(premises(network, r, [b])) for r, b, _ in support(network, table, key)
                )
                causes = [orders[each] for some in under for each, _ in some if each in orders]
                order = max(causes, default=order)
            changes.append((order, table in helpers, own, statement, cf))
        return sorted(changes, key=itemgetter(0, 1, 2))

    def _fitting(self, statement: Statement, cf: float) -> dict[Alpha, AlphaRow]:
        """The alphas that a belief fits, each with its row but for the id."""
        item, fitting = item_of(statement, cf or 0.0), {}
        for alpha in self._beliefs.program.patterns.candidates(statement, item):
            if alpha.sign and cf * alpha.sign <= least_for(
                alpha.threshold, self._beliefs.threshold
            ):
                continue
            try:
                if row := alpha.row(None, statement, item):
                    fitting[alpha] = row[ELEMENT:]
            except Exception as error:
                blame_predicate(error, alpha, str(statement))
                self._matcher.errors.append(error)
        return fitting
