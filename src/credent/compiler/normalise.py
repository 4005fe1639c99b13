"""From a premise as it was written to its normal form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, count, product
from math import prod
from typing import Any

from attrs import evolve, frozen

from credent.compiler import ir
from credent.compiler.bindings import with_bindings
from credent.errors import CredentError, assert_never
from credent.model.conditions import (
    And,
    Computed,
    Condition,
    Exists,
    ForAll,
    Not,
    Or,
    Predicate,
    Unknown,
    conditions_in,
    patterns_in,
    with_leaves,
)
from credent.model.expressions import Comparison, substituted, variables_in
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, ModelRule, patterns_of
from credent.model.statements import Variable
from credent.model.unify import filled
from credent.values.signatures import signature_of

#: The most branches that ORs may multiply out to, where they must be multiplied out.
MAX_BRANCHES = 4096


def premise_of(rule: ModelRule) -> ir.Node:
    """The premise without NOT. Its variables still need `scoped`."""
    node, value = _normal(rule.premise), rule.expression if isinstance(rule, Assignment) else None
    if ir.is_simple(node) and not (value and variables_in(value)):
        return node
    patterns = patterns_of(rule)
    shared = {variable for each in patterns if each.kind is None for variable in each.variables}

    def with_tokens(leaf: Any) -> Any:
        if isinstance(leaf, Pattern) and leaf.kind:
            return evolve(leaf, tokens=tuple(filter(shared.__contains__, leaf.variables)))
        if isinstance(leaf, Computed) and any(each.kind for each in patterns_in(leaf)):
            # Only COUNT and its like have a class, and they are `?n = aggregate`.
            test: Any = leaf.expression
            total = evolve(test.right, pattern=with_tokens(test.right.pattern))
            return Computed(evolve(test, right=total))
        return leaf

    if shared and any(pattern.kind for pattern in patterns):
        node = _normal(with_leaves(rule.premise, with_tokens))
    return with_bindings(node, set(_matched([node])), value)


def branches(
    node: ir.Node, whole: Callable[[ir.AnyOf], bool] = lambda node: False
) -> list[tuple[ir.Node, ...]]:
    """The conjunctions that the ORs multiply out to, but for those that are to stay `whole`."""
    if isinstance(node, ir.AnyOf) and not whole(node):
        return [branch for part in node.parts for branch in branches(part, whole)]
    if not isinstance(node, ir.AllOf):
        return [(node,)]
    choices = [branches(part, whole) for part in node.parts]
    check_branches(prod(map(len, choices)))
    return [tuple(chain.from_iterable(choice)) for choice in product(*choices)]


def check_branches(number: int) -> None:
    if number > MAX_BRANCHES:
        cause = f"its ORs multiply out to more than {MAX_BRANCHES:,} branches"
        raise CredentError(cause, hint="conclude some of the ORs in rules of their own")


def check_bound(node: ir.Node, used: Iterable[Any]) -> None:
    """Refuse a premise that can hold without a value for a variable that the rule names."""
    bound = ir.bound_by(node)
    for term in (*ir.free(node), *used):
        if isinstance(term, Variable) and term not in bound and not term.anonymous:
            hint = "a sentence or an = must bind it in each branch of an OR; UNKNOWN does not"
            raise CredentError(f"the variable {term} is unbound", hint=hint)


def check_unknowns(node: ir.Node, outside: Set[Variable] = frozenset()) -> None:
    """Refuse a variable that only UNKNOWN holds, however deep that stands."""
    if isinstance(node, (ir.NoEvidence, ir.HasEvidence)):
        check_bound(ir.AllOf(()), [each for each in ir.free(node) if each not in outside])
    elif isinstance(node, (ir.AllOf, ir.Quantifier)):
        outside = outside | ir.bound_by(ir.AllOf(node.parts))
    for child in ir.children(node):
        check_unknowns(child, outside)


def scoped(node: ir.Node) -> ir.Node:
    """Experta's scoping: a quantifier or a TEST sees only the variables bound before it."""
    return _Scope({}, {v: v for v in _matched(ir.conjuncts(node))}, count(1)).visit(node)


def renamed(pattern: Pattern, names: Mapping[Variable, Variable]) -> Pattern:
    if all(names.get(v, v) == v for v in pattern.variables) and not pattern.alias:
        return pattern
    alias = pattern.alias and Variable(pattern.alias)
    return evolve(
        pattern,
        terms=filled(pattern.terms, names),
        certainty=pattern.certainty and names.get(pattern.certainty, pattern.certainty),
        checks=tuple((names.get(v, v), check) for v, check in pattern.checks),
        tokens=filled(pattern.tokens, names),
        alias=names.get(alias, alias).name if alias else None,
    )


def _normal(condition: Condition, negated: bool = False) -> ir.Node:
    match condition:
        case Pattern():
            if not (condition.plain or condition.certainty):
                return ir.Atom(condition, -1 if negated else 1)
            return ir.NoneOf((ir.Atom(condition, 0),)) if negated else ir.Atom(condition, 0)
        case And() | Or():
            if negated and _is_crisp(condition):
                return _none_of(condition)
            parts = [_normal(part, negated) for part in condition.parts]
            return ir.all_of(parts) if isinstance(condition, And) != negated else ir.any_of(parts)
        case Comparison() | Predicate():
            return ir.Guard(condition, negated)
        case Computed():
            return ir.Graded(condition.expression, negated)
        case Unknown():
            return (ir.HasEvidence if negated else ir.NoEvidence)((ir.Atom(condition.part, 0),))
        case _ if negated and _is_crisp(condition):
            return _none_of(condition)
        case Not():
            return _normal(condition.part, not negated)
        case Exists():
            return _not_exists(condition.part) if negated else _some(_normal(condition.part))
        case ForAll():
            each, must = _normal(condition.each), _normal(condition.must, negated)
            return _some(ir.all_of([each, must])) if negated else _every(each, must)
        case _:
            assert_never(condition)


def _is_crisp(condition: Condition) -> bool:
    """Whether it is made of Experta's plain facts or TESTs, so that NOT means that it fails."""
    if patterns := patterns_in(condition):
        return all(pattern.plain for pattern in patterns)
    return any(isinstance(each, Predicate) for each in conditions_in(condition))


def _none_of(condition: Condition) -> ir.Node:
    return ir.all_of(map(ir.NoneOf, branches(_normal(condition))))


def _some(node: ir.Node) -> ir.Node:
    """One condition, however many of its branches hold."""
    each = [ir.Some(branch) for branch in branches(node)]
    return each[0] if len(each) == 1 else ir.Some((ir.any_of(each),))


def _every(each: ir.Node, must: ir.Node) -> ir.Node:
    return ir.all_of(ir.Every(branch, must=_some(must)) for branch in branches(each))


def _not_exists(condition: Condition) -> ir.Node:
    """Minus the best match: there is a match, and the evidence is against each one."""
    against = _normal(condition, negated=True)
    matches = ir.rewritten(
        _normal(condition), lambda node: evolve(node, sign=0) if isinstance(node, ir.Atom) else node
    )
    return ir.all_of([_some(matches), _every(matches, against)])


@frozen
class _Scope:
    #: The name of each variable that is bound before this point, and of each that ever will be.
    so_far: dict[Variable, Variable]
    eventually: dict[Variable, Variable]
    serial: Iterator[int]

    def visit(self, node: ir.Node) -> ir.Node:
        match node:
            case ir.Atom():
                self.so_far.update((v, self.eventually.get(v, v)) for v in _matched([node]))
                rest = node.rest and self.eventually[node.rest]
                return ir.Atom(renamed(node.pattern, self.eventually), node.sign, rest)
            case ir.Guard():
                return self._guard(node)
            case ir.Graded() | ir.Bind():
                # These never stand inside a quantifier, so their variables keep their names.
                self.so_far.update((v, v) for v in _matched([node]))
                return node
            case ir.AllOf():
                return ir.all_of([self.visit(part) for part in node.parts])
            case ir.AnyOf():
                return ir.any_of([self.visit(part) for part in node.parts])
            case ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
                return self._quantifier(node, _matched(node.parts))
            case ir.NoEvidence() | ir.HasEvidence():
                return self._quantifier(node, (v for v in _matched(node.parts) if v.anonymous))
            case _:
                assert_never(node)

    def _quantifier(self, node: ir.Quantified, inner: Iterable[Variable]) -> ir.Node:
        own = {v: Variable(f"{v.name}#{next(self.serial)}") for v in inner if v not in self.so_far}
        inside = _Scope(dict(self.so_far), self.eventually | own, self.serial)
        parts = ir.conjuncts(inside.visit(ir.AllOf(node.parts)))
        node = evolve(node, parts=parts, own=frozenset(own.values()))
        return evolve(node, must=inside.visit(node.must)) if isinstance(node, ir.Every) else node

    def _guard(self, node: ir.Guard) -> ir.Node:
        test = node.test
        if isinstance(test, Predicate):
            return evolve(node, arguments=tuple(self._arguments(test.function).items()))
        from_field = any(variable.anonymous for variable in test.variables)
        seen = self.so_far if test.operator == "!=" else self.eventually
        if from_field and not seen.keys() >= set(test.variables):
            # `~MATCH.x` excludes nothing until a pattern has bound x.
            return ir.AllOf(())
        return evolve(node, test=substituted(test, lambda leaf: filled([leaf], self.eventually)[0]))

    def _arguments(self, function: Callable[..., object]) -> dict[str, Variable | None]:
        named = {v.name: new for v, new in self.so_far.items() if not v.anonymous}
        arguments: dict[str, Variable | None] = {}
        for name, parameter in signature_of(function).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments.update(named)
            elif parameter.kind is not parameter.VAR_POSITIONAL and (
                name in named or parameter.default is parameter.empty
            ):
                arguments[name] = named.get(name)
        return arguments


def _matched(parts: Sequence[ir.Node]) -> Iterator[Variable]:
    """The variables and aliases of the atoms and bindings that stand outside any quantifier."""
    for part in parts:
        match part:
            case ir.Atom():
                yield from part.names
            case ir.AllOf() | ir.AnyOf():
                yield from _matched(part.parts)
            case ir.Bind():
                yield part.variable
            case ir.Guard() | ir.Graded() | ir.Quantifier():
                pass
            case _:
                assert_never(part)
