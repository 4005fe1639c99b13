"""Compiles inference rules and LETs, with the hidden rules that they need.

An aggregate over statements is a table of totals, and a hidden rule concludes its members. So a
change under it costs what any change costs. The best match of an EXISTS is kept in the same way.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from credent.compiler import ir
from credent.compiler.bindings import binders_of
from credent.compiler.decisions import Alternative
from credent.compiler.derivations import Derivation, is_propositional, names_read, prepared
from credent.compiler.formulas.computations import Total, as_bound
from credent.compiler.normalise import premise_of
from credent.compiler.tables import Tables
from credent.model.conditions import And, Computed, Condition
from credent.model.expressions import Aggregate, Comparison, names_in, needed_by, variables_in
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, Inference, ModelRule
from credent.model.statements import Variable
from credent.values.kinds import shown
from credent.values.numbers import plain_number

_VALUE = Variable("#value")


class RuleCompiler:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._vocabulary = tables, tables.vocabulary
        self.derivations: list[Derivation] = []
        #: Each table of totals, with the hidden rule that concludes its members.
        self.members: dict[Total, Derivation] = {}
        #: The total behind each aggregate, by the name of its rule.
        self.totals: dict[tuple[str, Aggregate], Total] = {}
        self._shared: dict[tuple[Any, ...], Total] = {}

    def derive(
        self, rule: Inference, premise: ir.Node, factor: float = 1.0, target: int | None = None
    ) -> Derivation:
        derivation = Derivation(rule, prepared(premise), factor, self._tables, target)
        self.derivations.append(derivation)
        for node in derivation.computed:
            if isinstance(node, ir.Bind) and isinstance(node.expression, Aggregate):
                total = derivation.totals[node] = self._total(rule, node, node.expression, premise)
                derivation.names = {*derivation.names, *total.needs}
                self.totals.setdefault((rule.name, node.expression), total)
        return derivation

    def alternative(self, rule: Assignment) -> Alternative:
        premise, tables = premise_of(rule), self._tables
        variables = variables_in(rule.expression)
        names = set(map(tables.formulas.inputs.root_of, names_in(rule.expression, False)))
        reads = {atom: tables.table_of(atom.pattern, rule.name) for atom in ir.atoms(premise)}
        if not variables and (rule.is_default or is_propositional(premise, reads, tables)):
            names |= names_read(ir.computed(premise), tables)
            return Alternative(rule, premise, reads, names, None)
        helper = self.derive(
            hidden_rule(rule, rule.premise, variables), premise, 1.0, self._number()
        )
        return Alternative(rule, helper.premise, helper.reads, names, helper)

    def best_matches(self, rule: Derivation) -> Iterator[Derivation]:
        """The hidden rules for a rule's EXISTS, in the order in which they must run before it."""
        for node in _maintainable(rule.premise, set(rule.variables)):
            hidden = hidden_rule(rule.rule, rule.rule.premise, (*ir.free(node), None, None))
            member = Derivation(hidden, ir.all_of(node.parts), 1.0, self._tables, self._number())
            total = rule.totals[node] = Total(member.target, "best")
            self.members[total] = member
            yield from self.best_matches(member)
            yield member

    def _total(self, rule: Inference, bind: ir.Bind, of: Aggregate, premise: ir.Node) -> Total:
        # A hidden variable keeps all its digits, and a variable of a sentence holds a token.
        finish = None if bind.variable.anonymous else shown if of.pattern.kind else as_bound
        is_copy = bool(finish) and of.function in ("min", "max") and isinstance(of.value, Variable)
        finish = plain_number if is_copy else finish
        key = of, bind.needs, rule.threshold, finish
        if key in self._shared:
            return self._shared[key]
        parts: list[Condition] = [of.pattern]
        outer = [each for each in bind.needs if each not in of.pattern.variables]
        if outer:
            parts.append(self._domain(rule, bind, outer, premise))
        parts += [Computed(of.test)] if of.test else []
        value = of.value
        if value is not None and not isinstance(value, Variable):
            parts.append(Computed(Comparison("==", _VALUE, value)))
            value = _VALUE
        hidden = hidden_rule(rule, And(tuple(parts)), (*bind.needs, value or True, None))
        member = self.derive(hidden, premise_of(hidden), 1.0, self._number())
        needs = (self._tables.formulas.inputs.root_of(each.name) for each in needed_by(of))
        total = Total(member.target, of.function, finish, tuple(needs), is_copy)
        self.members[total] = member
        return total if outer else self._shared.setdefault(key, total)

    def _domain(
        self, rule: Inference, bind: ir.Bind, outer: Sequence[Variable], premise: ir.Node
    ) -> Pattern:
        """The groups that the rule has, where the counted pattern does not bind all of a group."""
        given = binders_of(bind.needs, [_apart_from(bind, part) for part in ir.conjuncts(premise)])
        hidden = hidden_rule(rule, rule.premise, bind.needs)
        self._vocabulary.add_class([hidden.conclusion], is_hidden=True)
        self.derive(hidden, ir.all_of(given)).defers_faults = True
        return hidden.conclusion

    def _number(self) -> int:
        return next(self._vocabulary.numbers)


def hidden_rule(rule: ModelRule, premise: Condition, terms: Sequence[Any]) -> Inference:
    conclusion = Pattern(tuple(terms), type("Hidden", (), {}), tuple(range(len(terms))))
    return Inference(rule.name, premise, conclusion, threshold=rule.threshold, place=rule.place)


def _apart_from(bind: ir.Bind, part: ir.Node) -> ir.Node:
    """Only what binds in it, without the aggregate and whatever is computed from that."""
    lost = {bind.variable}
    binds = [each for each in ir.computed(part) if isinstance(each, ir.Bind)]
    for _ in binds:
        lost.update(each.variable for each in binds if lost.intersection(each.needs))

    def kept(node: ir.Node) -> ir.Node:
        is_test = isinstance(node, (ir.Guard, ir.Graded, ir.NoEvidence, ir.HasEvidence))
        return (
            ir.AllOf(())
            if is_test or (isinstance(node, ir.Bind) and node.variable in lost)
            else node
        )

    return ir.rewritten(part, kept)


def _maintainable(node: ir.Node, bound: set[Variable]) -> Iterator[ir.Some]:
    """The outermost EXISTS that range over something, and whose patterns bind their whole group."""
    if isinstance(node, ir.Some) and node.own:
        grouping = bound & ir.bound_by(ir.AllOf(node.parts))
        if grouping.issuperset(ir.free(node)):
            yield node
            return
    for child in ir.children(node):
        yield from _maintainable(child, bound)
