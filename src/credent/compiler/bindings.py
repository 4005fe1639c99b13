"""Which equalities of a premise bind a variable, and the group of each aggregate."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set

from credent.compiler import ir
from credent.model.expressions import (
    Aggregate,
    Comparison,
    Expression,
    aggregates_in,
    subexpressions,
    variables_in,
)
from credent.model.statements import Variable


def with_bindings(premise: ir.Node, matched: Set[Variable], value: Expression | None) -> ir.Node:
    """An `=` binds a variable that the patterns around it do not. Patterns name those `matched`.

    An aggregate that stands inside a larger expression, or in the `value` of a LET, is bound to its
    own hidden variable. That holds exactly once for each group, so it can stand outside any OR.
    """
    tests = [test for node in ir.walk(premise) if (test := _expression_of(node))]
    tests += [value] if value else []
    outer = {*matched, *(variable for test in tests for variable in variables_in(test))}
    if outer <= matched and (not tests or outer <= ir.bound_by(premise)):
        return premise
    aliases = {Variable(atom.pattern.alias) for atom in ir.atoms(premise) if atom.pattern.alias}
    binder = _Binder(aliases, outer)
    premise = binder.bound(premise, frozenset())
    larger = [
        node for node in ir.walk(premise) if not (isinstance(node, ir.Bind) and node.is_total)
    ]
    inside = filter(None, [*map(_expression_of, larger), value])
    totals = (each for test in inside for each in aggregates_in(test, into_aggregates=False))
    hidden = [ir.Bind(each.variable, each, binder.group_of(each)) for each in dict.fromkeys(totals)]
    return ir.all_of(_in_order([*hidden, *ir.conjuncts(premise)]))


def binders_of(wanted: Iterable[Variable], parts: Sequence[ir.Node]) -> list[ir.Node]:
    """The parts that bind these variables, with those that they need in turn."""
    chosen: set[ir.Node] = set()
    lacking = set(wanted)
    while more := [p for p in parts if p not in chosen and ir.bound_by(p) & lacking]:
        chosen.update(more)
        binds = (each for part in more for each in ir.walk(part) if isinstance(each, ir.Bind))
        lacking = {variable for each in binds for variable in each.needs}
    return [part for part in parts if part in chosen]


class _Binder:
    def __init__(self, aliases: Set[Variable], outer: Set[Variable]) -> None:
        self._aliases, self._outer = aliases, outer

    def group_of(self, aggregate: Aggregate) -> tuple[Variable, ...]:
        """Its variables that also stand outside it. The others range."""
        inside = [v for each in aggregates_in(aggregate) for v in each.pattern.variables]
        inside += [each for each in subexpressions(aggregate) if isinstance(each, Variable)]
        return tuple(variable for variable in dict.fromkeys(inside) if variable in self._outer)

    def bound(self, node: ir.Node, known: Set[Variable]) -> ir.Node:
        if isinstance(node, ir.AnyOf):
            return ir.any_of(self.bound(part, known) for part in node.parts)
        parts, before = list(ir.conjuncts(node)), None
        known = {*known, *ir.bound_by(node)}
        while before != (before := len(known)):
            for at, part in enumerate(parts):
                if bind := self._as_bind(part, known):
                    parts[at] = bind
                    known.add(bind.variable)
            for at, part in enumerate(parts) if len(known) == before else ():
                if isinstance(part, ir.AnyOf):
                    parts[at] = self.bound(part, known)
                    known |= ir.bound_by(parts[at])
        return ir.all_of(_in_order(parts))

    def _as_bind(self, node: ir.Node, known: Set[Variable]) -> ir.Bind | None:
        test = _expression_of(node) if isinstance(node, (ir.Guard, ir.Graded)) else None
        if not isinstance(test, Comparison) or test.operator != "==" or node.negated:  # type: ignore[union-attr]
            return None
        for variable, value in ((test.left, test.right), (test.right, test.left)):
            if not isinstance(variable, Variable) or variable in known or variable in self._aliases:
                continue
            groups = {each.variable: self.group_of(each) for each in aggregates_in(value, False)}
            needs = variables_in(value)
            if all(known >= set(groups.get(each, (each,))) for each in needs):
                own = groups[value.variable] if isinstance(value, Aggregate) else needs
                return ir.Bind(variable, value, own)
        return None


def _expression_of(node: ir.Node) -> Expression | None:
    if isinstance(node, (ir.Graded, ir.Bind)):
        return node.expression
    return node.test if isinstance(node, ir.Guard) and isinstance(node.test, Comparison) else None


def _in_order(parts: Sequence[ir.Node]) -> list[ir.Node]:
    """As written, but a variable is computed before it is used, since computing it may fail."""
    binds = ((part, each) for part in reversed(parts) for each in ir.computed(part))
    makers = {each.variable: part for part, each in binds if isinstance(each, ir.Bind)}
    placed: dict[ir.Node, None] = {}
    seen: set[ir.Node] = set()
    waiting = list(reversed(parts))
    while waiting:
        part = waiting.pop()
        needed = [] if part in seen else [makers[v] for v in ir.free(part) if v in makers]
        seen.add(part)
        if first := [each for each in needed if each not in seen]:
            waiting += [part, *first]
        else:
            placed[part] = None
    return list(placed)
