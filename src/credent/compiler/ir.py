"""Premises in the one normal form that planning and code generation work on.

NOT is pushed down to the sentences, and a variable that belongs to a quantifier gets a name of its
own, so a name means the same thing throughout a rule.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, product
from math import prod
from typing import Any, Literal

from attrs import evolve, frozen

from credent.errors import CredentError
from credent.model import conditions as model
from credent.model.conditions import Arithmetic, Comparison, Condition, Pattern, Predicate
from credent.model.rules import Action, Inference, patterns_of
from credent.model.statements import Variable

#: The most branches that ORs may multiply out to, where they must be multiplied out.
MAX_BRANCHES = 4096


@frozen(eq=False)
class Atom:
    """A pattern that wants evidence for (1), against (-1), or of any sign (0)."""

    pattern: Pattern
    sign: int = 1
    #: Stands for the fields that a keyword pattern leaves unnamed.
    rest: Variable | None = None

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.pattern.variables, self.rest) if self.rest else self.pattern.variables


@frozen(eq=False)
class Guard:
    test: Comparison | Predicate
    negated: bool = False
    #: A predicate's parameters, each with its variable or, if nothing binds it, None.
    arguments: tuple[tuple[str, Variable | None], ...] = ()

    @property
    def variables(self) -> tuple[Variable, ...]:
        if isinstance(self.test, Comparison):
            return self.test.variables
        return tuple(variable for _, variable in self.arguments if variable)


@frozen(eq=False)
class AllOf:
    parts: tuple[Node, ...]


@frozen(eq=False)
class AnyOf:
    parts: tuple[Node, ...]


@frozen(eq=False)
class Quantifier:
    """Over the matches of a conjunction: the best, that there is none, or the worst of `must`."""

    kind: Literal["some", "none", "every"]
    parts: tuple[Node, ...]
    must: Node | None = None
    #: The variables that exist only inside it.
    own: frozenset[Variable] = frozenset()
    #: It is UNKNOWN, whose named variables are the rule's wherever they are bound.
    open: bool = False
    #: It only hides a branch's unnamed fields, and binds the branch's other variables.
    binds: bool = False


Node = Atom | Guard | AllOf | AnyOf | Quantifier


def premise_of(rule: Inference | Action) -> Node:
    """The normal form, with a note on each class's pattern of the values that sentences share."""
    premise, patterns = normalize(rule.premise), patterns_of(rule)
    if not any(pattern.kind for pattern in patterns):
        return premise
    shared = {variable for each in patterns if each.kind is None for variable in each.variables}
    noted = {
        id(each): evolve(each, tokens=tokens)
        for each in patterns
        if each.kind and (tokens := tuple(filter(shared.__contains__, each.variables)))
    }

    def note(node: Node) -> Node:
        if isinstance(node, Atom) and id(node.pattern) in noted:
            return evolve(node, pattern=noted[id(node.pattern)])
        return node

    return rewritten(premise, note) if noted else premise


def normalize(condition: Condition, negated: bool = False) -> Node:
    """The condition without NOT. Its variables still need `scoped`."""
    if isinstance(condition, (Comparison, Predicate)):
        return Guard(condition, negated)
    if isinstance(condition, Pattern):
        if condition.plain or condition.certainty:
            return Quantifier("none", (Atom(condition, 0),)) if negated else Atom(condition, 0)
        return Atom(condition, -1 if negated else 1)
    if isinstance(condition, model.Unknown):
        return Quantifier("some" if negated else "none", (Atom(condition.part, 0),), open=True)
    if negated and _is_two_valued(condition):
        return none(normalize(condition))
    if isinstance(condition, model.Not):
        return normalize(condition.part, not negated)
    if isinstance(condition, model.Exists):
        return _not_exists(condition.part) if negated else some(normalize(condition.part))
    if isinstance(condition, model.ForAll):
        each, must = normalize(condition.each), normalize(condition.must, negated)
        return some(all_of([each, must])) if negated else _every(each, must)
    parts = [normalize(part, negated) for part in condition.parts]
    return all_of(parts) if isinstance(condition, model.And) != negated else any_of(parts)


def all_of(parts: Iterable[Node]) -> Node:
    flat = tuple(chain.from_iterable(map(conjuncts, parts)))
    return flat[0] if len(flat) == 1 else AllOf(flat)


def any_of(parts: Iterable[Node]) -> Node:
    flat = tuple(chain.from_iterable(p.parts if isinstance(p, AnyOf) else (p,) for p in parts))
    return flat[0] if len(flat) == 1 else AnyOf(flat)


def some(node: Node) -> Node:
    """One condition, however many of its branches hold."""
    each = [Quantifier("some", branch) for branch in branches(node)]
    return each[0] if len(each) == 1 else Quantifier("some", (any_of(each),))


def none(node: Node) -> Node:
    return all_of(Quantifier("none", branch) for branch in branches(node))


def conjuncts(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, AllOf) else (node,)


def branches(
    node: Node, whole: Callable[[AnyOf], bool] = lambda node: False
) -> list[tuple[Node, ...]]:
    """The conjunctions that the ORs multiply out to, but for those that are to stay `whole`."""
    if isinstance(node, AnyOf) and not whole(node):
        return [branch for part in node.parts for branch in branches(part, whole)]
    if not isinstance(node, AllOf):
        return [(node,)]
    choices = [branches(part, whole) for part in node.parts]
    check_branches(prod(map(len, choices)))
    return [tuple(chain.from_iterable(choice)) for choice in product(*choices)]


def check_branches(number: int) -> None:
    if number > MAX_BRANCHES:
        cause = f"its ORs multiply out to more than {MAX_BRANCHES:,} branches"
        raise CredentError(cause, hint="conclude some of the ORs in rules of their own")


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, (Atom, Guard)):
        return ()
    return (*node.parts, node.must) if isinstance(node, Quantifier) and node.must else node.parts


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def atoms(node: Node) -> list[Atom]:
    return [each for each in walk(node) if isinstance(each, Atom)]


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to every node, from the leaves up."""
    if isinstance(node, (AllOf, AnyOf, Quantifier)):
        node = evolve(node, parts=tuple(rewritten(part, change) for part in node.parts))
    if isinstance(node, Quantifier) and node.must:
        node = evolve(node, must=rewritten(node.must, change))
    return change(node)


def free(node: Node) -> list[Variable]:
    """The variables that it shares with what is around it, in order."""
    if isinstance(node, (Atom, Guard)):
        return list(node.variables)
    inside = dict.fromkeys(chain.from_iterable(map(free, children(node))))
    return [v for v in inside if not (isinstance(node, Quantifier) and v in node.own)]


def bound_by(node: Node) -> set[Variable]:
    """The variables that have a value in each way that it can hold."""
    if isinstance(node, Atom):
        return set(node.variables)
    if isinstance(node, Guard) or (isinstance(node, Quantifier) and not node.binds):
        return set()
    each = [bound_by(part) for part in node.parts]
    if isinstance(node, AnyOf):
        return set.intersection(*each) if each else set()
    bound: set[Variable] = set().union(*each)
    return bound - node.own if isinstance(node, Quantifier) else bound


def check_bound(node: Node, used: Iterable[Any]) -> None:
    """Refuse a premise that can hold without a value for a variable that the rule names."""
    bound = bound_by(node)
    for term in (*free(node), *used):
        if isinstance(term, Variable) and term not in bound and not term.anonymous:
            hint = "a sentence must bind it in each branch of an OR; UNKNOWN and comparisons do not"
            raise CredentError(f"the variable {term} is unbound", hint=hint)


def scoped(node: Node) -> Node:
    """Experta's scoping: a quantifier or a TEST sees only the variables bound before it."""
    return _Scope({}, {v: v for v in _matched(conjuncts(node))}, count(1)).visit(node)


@frozen
class _Scope:
    so_far: dict[Variable, Variable]
    eventually: dict[Variable, Variable]
    serial: Iterator[int]

    def visit(self, node: Node) -> Node:
        if isinstance(node, Atom):
            self.so_far.update((v, self.eventually.get(v, v)) for v in _matched([node]))
            rest = node.rest and self.eventually[node.rest]
            return Atom(renamed(node.pattern, self.eventually), node.sign, rest)
        if isinstance(node, Guard):
            return self._guard(node)
        if isinstance(node, Quantifier):
            return self._quantifier(node)
        parts = [self.visit(part) for part in node.parts]
        return all_of(parts) if isinstance(node, AllOf) else any_of(parts)

    def _quantifier(self, node: Quantifier) -> Node:
        own = {
            v: Variable(f"{v.name}#{next(self.serial)}")
            for v in _matched(node.parts)
            if v not in self.so_far and (v.anonymous or not node.open)
        }
        inside = _Scope(dict(self.so_far), self.eventually | own, self.serial)
        parts = conjuncts(inside.visit(AllOf(node.parts)))
        must = node.must and inside.visit(node.must)
        return evolve(node, parts=parts, must=must, own=frozenset(own.values()))

    def _guard(self, node: Guard) -> Node:
        test = node.test
        if isinstance(test, Predicate):
            return evolve(node, arguments=tuple(self._arguments(test.function).items()))
        from_field = any(variable.anonymous for variable in test.variables)
        seen = self.so_far if test.operator == "!=" else self.eventually
        if from_field and not seen.keys() >= set(test.variables):
            # `~MATCH.x` excludes nothing until a pattern has bound x.
            return AllOf(())
        return evolve(node, test=_renamed_operands(test, self.eventually))

    def _arguments(self, function: Callable[..., object]) -> dict[str, Variable | None]:
        named = {v.name: new for v, new in self.so_far.items() if not v.anonymous}
        arguments: dict[str, Variable | None] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments.update(named)
            elif parameter.kind is not parameter.VAR_POSITIONAL and (
                name in named or parameter.default is parameter.empty
            ):
                arguments[name] = named.get(name)
        return arguments


def renamed(pattern: Pattern, names: Mapping[Variable, Variable]) -> Pattern:
    if all(names.get(v, v) == v for v in pattern.variables) and not pattern.alias:
        return pattern
    alias = pattern.alias and Variable(pattern.alias)
    return evolve(
        pattern,
        terms=tuple(names.get(t, t) if isinstance(t, Variable) else t for t in pattern.terms),
        certainty=pattern.certainty and names.get(pattern.certainty, pattern.certainty),
        checks=tuple((names.get(v, v), check) for v, check in pattern.checks),
        tokens=tuple(names.get(v, v) for v in pattern.tokens),
        alias=names.get(alias, alias).name if alias else None,
    )


def _renamed_operands(operand: Any, names: Mapping[Variable, Variable]) -> Any:
    if isinstance(operand, (Arithmetic, Comparison)):
        left, right = (_renamed_operands(side, names) for side in (operand.left, operand.right))
        return evolve(operand, left=left, right=right)
    return names.get(operand, operand) if isinstance(operand, Variable) else operand


def _matched(parts: Sequence[Node]) -> Iterator[Variable]:
    """The variables and aliases of the atoms that stand outside any quantifier."""
    for part in parts:
        if isinstance(part, Atom):
            yield from part.variables
            if part.pattern.alias:
                yield Variable(part.pattern.alias)
        elif isinstance(part, (AllOf, AnyOf)):
            yield from _matched(part.parts)


def _is_two_valued(condition: Condition) -> bool:
    """Whether it is made of Experta's plain facts or TESTs, so that NOT means that it fails."""
    if patterns := list(model.patterns_in(condition)):
        return all(pattern.plain for pattern in patterns)
    return isinstance(condition, Predicate) or any(map(_is_two_valued, model.parts_of(condition)))


def _every(each: Node, must: Node) -> Node:
    return all_of(Quantifier("every", branch, some(must)) for branch in branches(each))


def _not_exists(condition: Condition) -> Node:
    """Minus the best match: there is a match, and the evidence is against each one."""
    against = normalize(condition, negated=True)
    matches = rewritten(
        normalize(condition), lambda node: evolve(node, sign=0) if isinstance(node, Atom) else node
    )
    return all_of([some(matches), _every(matches, against)])
