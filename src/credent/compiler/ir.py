"""Premises in the normal form that planning, code generation and the interpreter work on.

NOT is pushed down to the sentences, and a variable that belongs to a quantifier has a name of its
own. So a name means the same thing throughout a rule. Nodes are equal only to themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from attrs import evolve, field, frozen

from credent.errors import assert_never
from credent.model.conditions import Predicate
from credent.model.expressions import Aggregate, Comparison, Expression, operands_of, variables_in
from credent.model.patterns import Pattern
from credent.model.statements import Variable


@frozen(eq=False)
class Atom:
    """A pattern that wants evidence for (1), against (-1), or of any sign (0)."""

    pattern: Pattern
    sign: int = 1
    #: Stands for the fields that a pattern of a class leaves unnamed.
    rest: Variable | None = None

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.pattern.variables, self.rest) if self.rest else self.pattern.variables

    @property
    def names(self) -> tuple[Variable, ...]:
        """Its variables, and the name that AS gives to its fact."""
        alias = self.pattern.alias
        return (*self.variables, Variable(alias)) if alias else self.variables


@frozen(eq=False)
class Guard:
    """A comparison or a TEST: +1 if it holds, else -1."""

    test: Comparison | Predicate
    negated: bool = False
    #: A predicate's parameters, each with its variable or, if nothing binds it, None.
    arguments: tuple[tuple[str, Variable | None], ...] = ()

    @property
    def variables(self) -> tuple[Variable, ...]:
        if isinstance(self.test, Comparison):
            return self.test.variables
        return tuple(variable for _, variable in self.arguments if variable)

    @property
    def can_raise(self) -> bool:
        test = self.test
        is_equality = isinstance(test, Comparison) and test.is_equality
        return not is_equality or any(map(operands_of, operands_of(test)))  # type: ignore[arg-type]


@frozen(eq=False)
class Graded:
    """An expression over inputs, values and variables: +1, -1, 0 if it is missing, or a ramp."""

    expression: Expression
    negated: bool = False

    @property
    def variables(self) -> tuple[Variable, ...]:
        return variables_in(self.expression)


@frozen(eq=False)
class Bind:
    """`?x = expression`: +1 for the one value that the expression has, if it has one."""

    variable: Variable
    expression: Expression
    #: The variables that must be bound first. For an aggregate, they are its group.
    needs: tuple[Variable, ...]

    @property
    def is_total(self) -> bool:
        return isinstance(self.expression, Aggregate)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.needs, self.variable)


@frozen(eq=False)
class AllOf:
    """The weakest of its parts, or +1 if it has none."""

    parts: tuple[Node, ...]


@frozen(eq=False)
class AnyOf:
    """The strongest of its parts, or -1 if it has none."""

    parts: tuple[Node, ...]


@frozen(eq=False)
class Quantifier:
    """Looks at all the matches of a conjunction."""

    parts: tuple[Node, ...]
    #: The variables that exist only inside it.
    own: frozenset[Variable] = frozenset()


@frozen(eq=False)
class Some(Quantifier):
    """EXISTS: the best match."""


@frozen(eq=False)
class BestOf(Quantifier):
    """A branch of an OR, at its best. It hides only unnamed fields, and binds the variables."""


@frozen(eq=False)
class NoneOf(Quantifier):
    """Experta's NOT: +1 if no match passes the threshold, else -1."""


@frozen(eq=False)
class Every(Quantifier):
    """FORALL: the worst `must` among the matches that pass the threshold."""

    must: Node = field(kw_only=True)


@frozen(eq=False)
class NoEvidence(Quantifier):
    """UNKNOWN, over one atom. Its named variables are the rule's, wherever those are bound."""


@frozen(eq=False)
class HasEvidence(Quantifier):
    """NOT UNKNOWN."""


Quantified = Some | BestOf | NoneOf | Every | NoEvidence | HasEvidence
Node = Atom | Guard | Graded | Bind | AllOf | AnyOf | Quantified

_LEAVES = frozenset({Atom, Guard, Graded, Bind})


def all_of(parts: Iterable[Node]) -> Node:
    return _flat(AllOf, parts)


def any_of(parts: Iterable[Node]) -> Node:
    return _flat(AnyOf, parts)


def _flat(kind: type[AllOf | AnyOf], parts: Iterable[Node]) -> Node:
    flat: list[Node] = []
    for part in parts:
        flat += part.parts if type(part) is kind else (part,)
    return flat[0] if len(flat) == 1 else kind(tuple(flat))


def conjuncts(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, AllOf) else (node,)


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case AllOf() | AnyOf():
            return node.parts
        case Atom() | Guard() | Graded() | Bind():
            return ()
        case Some() | BestOf() | NoneOf() | NoEvidence() | HasEvidence():
            return node.parts
        case Every():
            return (*node.parts, node.must)
        case _:
            assert_never(node)


def walk(node: Node) -> list[Node]:
    """The node and all that lie under it, each before its children."""
    found = [node]
    for child in children(node):
        found += (child,) if type(child) in _LEAVES else walk(child)
    return found


def atoms(node: Node) -> list[Atom]:
    if type(node) is Atom:
        return [node]
    found: list[Atom] = []
    for child in children(node):
        found += (child,) if type(child) is Atom else atoms(child)
    return found


def is_simple(node: Node) -> bool:
    """Whether it is only ANDs and ORs of sentences, and of expressions that have no variables.

    Such a premise binds nothing by `=`, and has no scopes.
    """
    for part in node.parts if type(node) is AllOf or type(node) is AnyOf else (node,):
        if type(part) is Atom:
            if part.pattern.kind:
                return False
            for variable in part.pattern.variables:
                if variable.anonymous:
                    return False
        elif type(part) is Graded:
            if part.variables:
                return False
        elif type(part) not in (AllOf, AnyOf) or not is_simple(part):
            return False
    return True


def rewritten(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to every node, from the leaves up."""
    match node:
        case Atom() | Guard() | Graded() | Bind():
            return change(node)
        case AllOf() | AnyOf() | Some() | BestOf() | NoneOf() | NoEvidence() | HasEvidence():
            return change(evolve(node, parts=tuple(rewritten(p, change) for p in node.parts)))
        case Every():
            *parts, must = (rewritten(child, change) for child in children(node))
            return change(evolve(node, parts=tuple(parts), must=must))
        case _:
            assert_never(node)


def free(node: Node) -> list[Variable]:
    """The variables that it shares with what is around it, in order."""
    match node:
        case Atom() | Guard() | Graded() | Bind():
            return list(node.variables)
        case AllOf() | AnyOf() | Quantifier():
            inside = dict.fromkeys(chain.from_iterable(map(free, children(node))))
            return [v for v in inside if not (isinstance(node, Quantifier) and v in node.own)]
        case _:
            assert_never(node)


def bound_by(node: Node) -> set[Variable]:
    """The variables that have a value in each way that it can hold."""
    match node:
        case Atom():
            return set(node.variables)
        case AllOf():
            return {variable for part in node.parts for variable in bound_by(part)}
        case AnyOf():
            return set.intersection(*map(bound_by, node.parts)) if node.parts else set()
        case BestOf():
            return bound_by(AllOf(node.parts)) - node.own
        case Bind():
            return {node.variable}
        case Guard() | Graded() | Some() | NoneOf() | Every() | NoEvidence() | HasEvidence():
            return set()
        case _:
            assert_never(node)


def can_raise(node: Node) -> bool:
    """Whether a part of it can raise. Such a node is tested after the others have held."""
    return any(
        e.can_raise if isinstance(e, Guard) else isinstance(e, (Graded, Bind)) for e in walk(node)
    )


def computed(node: Node) -> list[Graded | Bind]:
    found: list[Graded | Bind] = [node] if type(node) is Graded or type(node) is Bind else []
    for child in children(node):
        if type(child) is not Atom:
            found += computed(child)
    return found


def polarities(node: Node, helps: bool = True) -> Iterator[tuple[Atom, bool]]:
    """Each atom, with True if a new match can make the node hold, and False if a lost one can."""
    match node:
        case Atom():
            yield node, helps
        case Guard() | Graded() | Bind() | AllOf() | AnyOf() | Some() | BestOf() | HasEvidence():
            for child in children(node):
                yield from polarities(child, helps)
        case NoneOf() | NoEvidence() | Every():
            for child in children(node):
                yield from polarities(child, helps == (child not in node.parts))
        case _:
            assert_never(node)
