"""The compiler's own code for one condition of a rule, so that it can be weighed alone."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from credent.compiler.emit.inference import evaluator
from credent.compiler.ir import Guard, Node, Quantifier, free
from credent.compiler.program import Program
from credent.compiler.schemas import picker
from credent.explanation.goals import Known


def probe(
    program: Program, rule: Any, node: Guard | Quantifier, known: Known, tables: Any, least: float
) -> tuple[float | None, Exception | None]:
    """The strength of a rule's condition if it exceeds `least`, and the error that it met."""
    variables = tuple(free(node))
    probes: dict[Node, Any] = program.ruleset.derived.setdefault(probe, {})
    if node not in probes:
        alone: Any = SimpleNamespace(
            rule=rule.rule, reads=rule.reads, premise=node, variables=variables, factor=1.0
        )
        probes[node] = evaluator(alone)
    binding, faults = picker(variables)(known), dict[Any, Exception]()
    found, _ = probes[node]((binding,), tables, least, {}, faults)
    return found.get(binding), faults.get(binding)
