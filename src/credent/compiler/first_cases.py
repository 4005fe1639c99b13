"""The first cases of a long straight line, worked out without compiling it.

Compiling a line costs as much as walking it about fifty times, and many programs answer one case
and end. The walk does the arithmetic of `FloatDialect` in the same order, so no digit differs.
"""

from __future__ import annotations

from typing import Any

from credent.compiler import ir
from credent.compiler.emit.straight import FloatDialect
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.rule_plans import PlannedDecision, PlannedInference
from credent.compiler.source import Function
from credent.compiler.straight_lines import StraightLine
from credent.errors import assert_never
from credent.values.merging import Convention
from credent.values.thresholds import least_for

#: A line with fewer rules is compiled at once.
FEWEST_WALKED_RULES = 50
WALKED_CASES = 8


def line_function(line: StraightLine, convention: Convention) -> Function:
    """As `FloatDialect.function`, but a long line is compiled only after its first few cases."""
    can_walk = all(isinstance(step, (int, PlannedDecision)) for step in line.steps)
    if len(line.rules) < FEWEST_WALKED_RULES or not can_walk:
        return FloatDialect(line, convention).function()
    compiled: Function | None = None
    cases = 0

    def settle_lazily(*arguments: Any) -> None:
        nonlocal compiled, cases
        if compiled is None:
            cases += 1
            dialect = FloatDialect(line, convention)
            if cases <= WALKED_CASES:
                return _Walk(dialect, *arguments).settle()
            compiled = dialect.function()
        compiled(*arguments)

    return settle_lazily


class _Walk:
    def __init__(
        self,
        dialect: FloatDialect,
        certainties: list[float],
        evidence: list[int],
        least: float,
        named: Any = None,
        tables: Any = None,
    ) -> None:
        self._dialect, self._slots = dialect, dialect.line.slots
        self._certainties, self._evidence = certainties, evidence
        self._least, self._named, self._tables = least, named, tables

    def settle(self) -> None:
        for step in self._dialect.line.steps:
            if isinstance(step, PlannedDecision):
                slots = [self._slots[table] for table in step.tables]
                read = [self._certainties[s] for s in slots], [self._evidence[s] for s in slots]
                _, value = step.decide(self._named, *read, self._least, self._tables)
                self._named[step.output] = value
            elif isinstance(step, int):
                self._conclude(step)

    def _conclude(self, table: int) -> None:
        runs, signed = self._dialect.line.runs[table], []
        for run in runs:
            size = 0.0
            for rule in run.rules:
                own = rule.rule.threshold
                least = self._least if own is None else least_for(own)
                if (strength := self._strength(rule.premise, rule, least)) > least:
                    size += strength * abs(rule.factor) * (1.0 - size)
            signed.append(size * run.sign)
        if any(signed):
            told = self._certainties[slot := self._slots[table]]
            if not told and len(runs) == 1:
                merged = signed[0]
            elif not told and self._dialect.are_safely_opposed(runs):
                merged = (signed[0] + signed[1]) / (1.0 - min(signed[0], -signed[1]))
            else:
                merged = self._dialect.convention.merge((told, *signed))
            self._certainties[slot], self._evidence[slot] = merged, 1

    def _strength(self, node: ir.Node, rule: PlannedInference, least: float) -> float:
        """Exact if it exceeds `least`. What may fail is worked out only where the code does so."""
        match node:
            case ir.Atom():
                return self._certainties[self._slots[rule.reads[node]]] * node.sign
            case ir.AllOf() | ir.AnyOf():
                is_and = isinstance(node, ir.AllOf)
                best: float = 1.0 if is_and else -1.0
                for part in (
                    sorted(node.parts, key=ir.can_raise) if rule.needs_values else node.parts
                ):
                    strength = self._strength(part, rule, least)
                    if strength < best if is_and else strength > best:
                        best = strength
                    if best <= least if is_and else best >= 1.0:
                        break
                return best
            case ir.Graded():
                try:
                    strength = rule.formulas.strength(node.expression).function(self._named)
                except Unworkable as failure:
                    raise failure.in_rule(rule.rule) from None
                return float(-strength if node.negated else strength)
            case ir.NoEvidence() | ir.HasEvidence():
                slot = self._slots[rule.reads[ir.atoms(node)[0]]]
                is_known = bool(self._certainties[slot] or self._evidence[slot])
                return 1.0 if is_known == isinstance(node, ir.HasEvidence) else -1.0
            case ir.Guard() | ir.Bind() | ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
                raise AssertionError("a rule with this condition has variables")
            case _:
                assert_never(node)
