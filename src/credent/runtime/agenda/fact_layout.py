"""What working memory keeps for the facts that have one class and the same fields."""

from __future__ import annotations

from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.program import Program
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import picker
from credent.compiler.source import Function, Template
from credent.experta_compat.facts import ATOMIC, MOST_FORMS, check_fact, form_of
from credent.model.statements import in_field_order
from credent.runtime.agenda.alpha_memory import Rows
from credent.runtime.agenda.matcher import Matcher

#: Up to this many patterns are tried in turn. More are looked up by their literals.
_FEW_PATTERNS = 12


class LayoutPlan:
    """What is the same for a layout in every session of a program."""

    def __init__(self, fact: Any, program: Program) -> None:
        check_fact(fact)
        self.form = form = form_of(fact)
        self.kind, self.given = type(fact), tuple(fact)
        #: The same for layouts that differ only in order.
        self.sort = form.kind, frozenset(form.names)
        self.pick = picker([self.given.index(name) for name in in_field_order(form.names)])
        self.lookups = program.patterns.lookups(form.kind, form.names)
        #: The patterns that its facts may fit, if they are few.
        self.alphas: list[Alpha] | None = None
        if sum(len(by_literal) for _, by_literal in self.lookups) <= _FEW_PATTERNS:
            self.alphas = [a for _, by in self.lookups for some in by.values() for a in some]
        #: Inference rules read facts of this class.
        schema = program.vocabulary.classes.get(form.kind)
        self.inferred = schema is not None and schema.number in program.crisp_tables
        #: For each kind of change: how often it was made in steps, and then the code for it.
        self.uses = {"declare": 0, "retract": 0, "modify": 0}
        self.code: dict[str, Template | None] = {}


def plan_for(fact: Any, program: Program) -> LayoutPlan:
    plans = program.layout_plans
    key = (type(fact), *fact) if isinstance(fact, dict) else ()
    if (plan := plans.get(key)) is None:
        if len(plans) >= MOST_FORMS:
            plans.clear()
        plan = plans[key] = LayoutPlan(fact, program)
    return plan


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
        return self.plan.pick(values)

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
