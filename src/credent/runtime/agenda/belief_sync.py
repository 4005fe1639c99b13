"""Tells the matcher the net changes among beliefs, just before an action is chosen."""

from __future__ import annotations

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from credent.compiler.pattern_index import item_of
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import Location
from credent.events import AgendaUpdated
from credent.experta_compat.fact_list import FactList
from credent.model.statements import Statement
from credent.runtime.agenda.alpha_memory import ELEMENT, AlphaMemory, AlphaRow, Rows
from credent.runtime.agenda.fact_layout import blame_predicate
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.beliefs.provenance import premises, support
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.beliefs.watch import Watch
from credent.values.thresholds import NOISE, least_for

RowsById = list[tuple[int, Rows]]

#: A belief or the values of a helper, its certainty, and its id under each pattern that it fitted.
Recollection = tuple[Any, float, dict[Alpha, int]]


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
        #: The rules have changed, so a belief that has not may still fit other patterns now.
        self.is_stale = False

    def note_told(self, table: int, key: Any, stands: bool) -> None:
        if table in self._beliefs.program.matched_tables:
            self._told.pop((table, key), None)
            if stands:
                self._told[table, key] = None

    def told(self) -> list[Statement]:
        """Since the last `sync`, the newest last."""
        return [self._beliefs.program.vocabulary.statement(*each) for each in self._told]

    def recall(
        self, seen: Iterable[Recollection], told: Iterable[Statement], is_stale: bool
    ) -> RowsById:
        """Know what another had seen, and had yet to see. Gives the rows for the matcher."""
        vocabulary, by_id = self._beliefs.program.vocabulary, dict[int, Rows]()
        for statement, cf, ids in seen:
            if not isinstance(statement, Statement):
                pattern, *_ = (alpha.pattern for alpha in ids)
                statement = Statement(tuple(statement), pattern.kind, pattern.fields)
            table, key = vocabulary.locate(statement)
            if table not in self._beliefs.program.matched_tables:
                continue
            statement, rows = vocabulary.statement(table, key), {}
            item = item_of(statement, cf or 0.0)
            for alpha, id in ids.items():
                if row := self._row(alpha, id, statement, item):
                    rows[alpha] = row
                    by_id.setdefault(id, []).append((self._matcher.memories[alpha], row))
            self.seen[statement] = _Seen(cf, rows)
            self.watch.note(table, (key,))
        self._told, self.is_stale = dict.fromkeys(map(vocabulary.locate, told)), is_stale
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
            if seen and cf is not None and abs(seen.cf - cf) < NOISE:
                if not self.is_stale:
                    continue
                cf = seen.cf
            if seen or cf is not None:
                changed.append((table, key, statement, cf))
                if (table, key) in told_at:
                    orders[statement] = (0, told_at[table, key], "")
                else:
                    orders[statement] = (1, program.depths.get(table, 0), str(statement))
        self._told, self.is_stale = {}, False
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
            if row := self._row(alpha, None, statement, item):
                fitting[alpha] = row[ELEMENT:]
        return fitting

    def _row(self, alpha: Alpha, id: int | None, statement: Statement, item: Any) -> Any:
        try:
            return alpha.row(id, statement, item)
        except Exception as error:
            blame_predicate(error, alpha, str(statement))
            self._matcher.errors.append(error)
            return None
