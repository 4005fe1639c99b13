"""The rules of one LET, of which the first that holds gives the value."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

from credent.compiler import ir
from credent.compiler.emit.guards import naming
from credent.compiler.emit.strength import PropositionWriter
from credent.compiler.formulas.compiled import Formulas, Named
from credent.compiler.formulas.computations import check_computed
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.formulas.types import NULL, Type, common_type
from credent.compiler.inputs import prefixes
from credent.compiler.row_index import RowIndex
from credent.compiler.rule_plans import PlannedAlternative, PlannedDecision, PlannedInference
from credent.compiler.schemas import values_in
from credent.compiler.source import Function, Source
from credent.errors import CredentError
from credent.model.expressions import Expression, spell_constant
from credent.model.rules import Assignment
from credent.values.kinds import shown
from credent.values.thresholds import least_for


class Alternative(PlannedAlternative):
    decision: Decision

    def __init__(
        self,
        rule: Assignment,
        premise: ir.Node,
        reads: dict[ir.Atom, int],
        names: Set[str],
        helper: PlannedInference | None,
    ) -> None:
        super().__init__(rule, premise)
        self.reads, self.names, self.helper = reads, names, helper

    @cached_property
    def value(self) -> Function:
        return self.decision.formulas.value(self.rule.expression).function

    @cached_property
    def holds(self) -> Function:
        """`holds(named, certainties, evidence, least)`, for one without a helper."""
        source, own = Source("holds", "named, certainties, evidence, least"), self.rule.threshold
        least = "least" if own is None else source.constant("least", least_for(own))

        def condition(expression: Expression) -> str:
            function = self.decision.formulas.strength(expression).function
            return f"{source.constant('condition', function)}(named)"

        writer = PropositionWriter(source, least, condition, self.reads, self._places)
        writer.weigh(self.premise, "premise", set())
        source.line(f"return premise > {least}")
        return source.function()

    def _places(self, table: int) -> tuple[str, str]:
        at = self.decision.tables[table]
        return f"certainties[{at}]", f"evidence[{at}]"


class Decision(PlannedDecision):
    rows: Sequence[Alternative]

    def __init__(self, output: str, rows: Sequence[Alternative], formulas: Formulas) -> None:
        self.output, self.formulas = output, formulas
        self.rows = sorted(rows, key=lambda row: (row.rule.is_default, -row.rule.salience))
        defaults = [row.rule for row in self.rows if row.rule.is_default]
        if len(defaults) > 1:
            raise defaults[1].beside(defaults[0])
        if any(name in formulas.inputs.declared for name in (output, *prefixes(output))):
            cause = f"{output} is an input or a part of one, so no LET can give it a value"
            raise CredentError(
                cause, rows[0].rule.place, "use another name, or give it a {default}"
            )
        for row in rows:
            row.decision = self
        self._all_rows = [(row, row.rule.is_default and not row.helper) for row in self.rows]
        #: The name and the choice, for each sentence of a `one of` that no rule concludes.
        self.choices: Mapping[int, tuple[str, Any]] = {}
        read = dict.fromkeys(
            table for row in rows if not row.helper for table in row.reads.values()
        )
        self.tables = {table: at for at, table in enumerate(read)}
        self.helper_tables = [row.helper.target for row in rows if row.helper]
        self.names = {name for row in rows for name in row.names}

    def check_types(self) -> None:
        """Once those of all the LETs that it reads are known."""
        common, first = Type(NULL), self.rows[0].rule
        for row in self.rows:
            with naming(row.rule):
                for node in () if row.helper else ir.computed(row.premise):
                    check_computed(node, self.formulas)
                own = self.formulas.value(row.rule.expression).type
                first = row.rule if common.kind == NULL else first
                if (both := common_type(common, own)) is None:
                    cause = f"{self.output} is a {own} here, and a {common} at {first.place}"
                    raise CredentError(cause, hint="all the rules of a value give one type")
                common = both
        self.formulas.types[self.output] = common

    @cached_property
    def _index(self) -> RowIndex | None:
        return RowIndex(self.rows, self.formulas, self.choices) if self.is_long else None

    def decide(
        self,
        named: Named,
        certainties: Sequence[float],
        evidence: Sequence[Any],
        least: float,
        tables: Any = None,
    ) -> tuple[Alternative | None, Any]:
        """The rule that gives the value, and the value. No later rule is worked out."""
        rows: Any
        index, rows = self._index, self._all_rows
        if index is not None and not (self.choices and tables is not None and tables.told_choices):
            rows = index.remembered.get(index.classes(named))
            if rows is None:
                rows = index.candidates(named, certainties, evidence, least)
            if type(rows) is tuple:
                return rows
        try:
            for row, is_known_to_hold in rows:
                if is_known_to_hold:
                    return row, row.value(named)
                if row.helper is None:
                    if row.holds(named, certainties, evidence, least):
                        return row, row.value(named)
                elif error := tables.failures.get(row.helper.target):
                    raise error
                elif keys := tables[row.helper.target].cf:
                    return row, self._only_value(row, named, keys)
        except Unworkable as failure:
            raise failure.in_rule(row.rule) from None
        return None, None

    def _only_value(self, row: Alternative, named: Named, keys: Collection[Any]) -> Any:
        assert row.helper is not None
        width = len(row.helper.key_terms)
        values = [row.value(named, *values_in(key, width)) for key in keys]
        if all(shown(each) == shown(values[0]) for each in values):
            # They may still differ past the fifteenth digit, and the order must not decide.
            return (
                min(values)
                if len(values) > 1 and type(shown(values[0])) in (int, float)
                else values[0]
            )
        one, other, *_ = sorted({spell_constant(shown(each)) for each in values})
        both = "" if self.formulas.is_private(self.output) else f": {one} and {other}"
        hint = "narrow its premise, or use an aggregate such as max"
        raise CredentError(
            f"{row.rule.name} gives {self.output} two values{both}", row.rule.place, hint
        )
