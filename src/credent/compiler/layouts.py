"""What is known in advance of the plain facts that have one class and the same fields."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from credent.compiler.pattern_index import PatternIndex
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import picker
from credent.compiler.source import Template
from credent.experta_compat.facts import Form
from credent.model.statements import FieldName, in_field_order

#: Up to this many patterns are tried in turn. More are looked up by their literals.
_FEW_PATTERNS = 12


class LayoutPlan:
    """All the sessions of a program share it."""

    def __init__(
        self, patterns: PatternIndex[Alpha], inferred: Collection[Any], kind: Any, *given: FieldName
    ) -> None:
        self.form = form = Form(kind, *given)
        self.kind, self.given = kind, given
        #: Takes from a fact's values those that make it equal to another.
        self.content = picker([given.index(name) for name in in_field_order(form.names)])
        self.lookups = patterns.lookups(form.kind, form.names)
        #: The patterns that its facts may fit, if they are few.
        self.alphas: list[Alpha] | None = None
        if sum(len(by_literal) for _, by_literal in self.lookups) <= _FEW_PATTERNS:
            self.alphas = [a for _, by in self.lookups for some in by.values() for a in some]
        #: Inference rules read facts of this class.
        self.inferred = form.kind in inferred
        #: For each kind of change: how often it was made in steps, and then the code for it.
        self.uses = {"declare": 0, "retract": 0, "modify": 0}
        self.code: dict[str, Template | None] = {}
