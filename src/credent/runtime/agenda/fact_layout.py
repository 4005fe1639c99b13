"""What working memory keeps for the facts that have one class and the same fields."""

from __future__ import annotations

from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.layouts import LayoutPlan
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function
from credent.experta_compat.facts import ATOMIC, check_fact
from credent.runtime.agenda.alpha_memory import Rows
from credent.runtime.agenda.matcher import Matcher


class FactLayout:
    def __init__(self, plan: LayoutPlan, counts: dict[Any, int], matcher: Matcher) -> None:
        self.plan, self.form, self.matcher = plan, plan.form, matcher
        #: How many facts have each content. Layouts that differ only in order share it.
        self.counts = counts
        #: The content of each of its facts, by id.
        self.contents: dict[int, Any] = {}
        #: The rows of each, where the patterns are too many to look in all their memories.
        self._rows: dict[int, Rows] = {}
        #: Code that does all of a change at once, when that change has become frequent.
        self.declare: Function | None = None
        self.retract: Function | None = None
        self.modify: Function | None = None

    def content(self, fact: Any) -> Any:
        """Check a fact, and give what makes it equal to another."""
        values = [*fact.values()]
        if self.form.is_validated or not ATOMIC.issuperset(map(type, values)):
            check_fact(fact)
        return self.plan.content(values)

    def rows(self, fact: Any, id: int) -> Rows:
        rows = []
        for pick, alphas in self.plan.lookups:
            for alpha in alphas.get(pick(fact), ()):
                try:
                    row = alpha.row(id, fact, fact)
                except Exception as error:
                    blame_predicate(error, alpha, fact)
                    raise
                if row is not None:
                    rows.append((self.matcher.memories[alpha], row))
        return rows

    def enter(self, rows: Rows, id: int) -> None:
        if rows:
            if self.plan.alphas is None:
                self._rows[id] = rows
            self.matcher.add(rows, id)

    def leave(self, id: int, next_id: int) -> None:
        if (alphas := self.plan.alphas) is None:
            rows = self._rows.pop(id, None)
        else:
            memories = map(self.matcher.memories.get, alphas)
            rows = [(each, each.rows[id]) for each in memories if each and id in each.rows]
        if rows:
            self.matcher.remove(rows, next_id)


def blame_predicate(error: Exception, alpha: Alpha, fact: Any) -> None:
    blame(error, "a predicate", alpha.rule, {"fact": fact})
