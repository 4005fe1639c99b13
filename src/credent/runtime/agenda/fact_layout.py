"""What working memory keeps for the facts that have one class and the same fields."""

from __future__ import annotations

from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import picker
from credent.compiler.source import Function
from credent.experta_compat.facts import ATOMIC, check_fact, form_of
from credent.model.statements import in_field_order
from credent.runtime.agenda.alpha_memory import Rows
from credent.runtime.agenda.matcher import Matcher

#: Up to this many patterns are tried in turn. More are looked up by their literals.
_FEW_PATTERNS = 12


class FactLayout:
    def __init__(self, fact: Any, counts: dict[Any, int], matcher: Matcher) -> None:
        form = form_of(fact)
        self.form, self.kind, self.given, self.matcher = form, type(fact), tuple(fact), matcher
        #: How many facts have each content. Layouts that differ only in order share it.
        self.counts = counts
        #: The content of each of its facts, by id.
        self.contents: dict[int, Any] = {}
        self._pick = picker([self.given.index(name) for name in in_field_order(form.names)])
        self._lookups = matcher.program.patterns.lookups(form.kind, form.names)
        #: The patterns that its facts may fit, if they are few.
        self.alphas: list[Alpha] | None = None
        if sum(len(by_literal) for _, by_literal in self._lookups) <= _FEW_PATTERNS:
            self.alphas = [a for _, by in self._lookups for some in by.values() for a in some]
        #: Otherwise, the rows of each fact.
        self._rows: dict[int, Rows] = {}
        #: Inference rules read facts of this class.
        schema = matcher.program.vocabulary.classes.get(form.kind)
        self.inferred = schema is not None and schema.number in matcher.program.crisp_tables
        #: Code that does all of a change at once, written when that change has become frequent.
        self.declare: Function | None = None
        self.retract: Function | None = None
        self.modify: Function | None = None
        self.uses: dict[str, int] = {}

    def content(self, fact: Any) -> Any:
        """Check a fact, and give what makes it equal to another."""
        values = [*fact.values()]
        if self.form.is_validated or not ATOMIC.issuperset(map(type, values)):
            check_fact(fact)
        return self._pick(values)

    def rows(self, fact: Any, id: int) -> Rows:
        rows = []
        for pick, alphas in self._lookups:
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
            if self.alphas is None:
                self._rows[id] = rows
            self.matcher.add(rows, id)

    def leave(self, id: int, next_id: int) -> None:
        if self.alphas is None:
            rows = self._rows.pop(id, None)
        else:
            memories = map(self.matcher.memories.get, self.alphas)
            rows = [(each, each.rows[id]) for each in memories if each and id in each.rows]
        if rows:
            self.matcher.remove(rows, next_id)


def blame_predicate(error: Exception, alpha: Alpha, fact: Any) -> None:
    blame(error, "a predicate", alpha.rule, {"fact": fact})
