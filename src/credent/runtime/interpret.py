"""The interpreter: how strong a premise is, and why. Tools use it, and the engine never does.

It works on bounds. A value that is known has equal bounds, so one walk serves a proof, an
interview whose facts are yet to be asked, and a check of rules that has no facts at all.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple, TypeVar

from credent.compiler import ir
from credent.compiler.emit.guards import guard_function
from credent.compiler.rule_plans import PlannedRule
from credent.errors import assert_never
from credent.model.statements import Variable
from credent.model.unify import Bindings

T = TypeVar("T")

#: Work that may pause to ask for something, so that a chain of any depth needs no call stack.
Search = Generator[Any, Any, T]

#: The value of a variable that a tool cannot compute, or not yet.
UNDECIDED: Any = object()


class Standing(NamedTuple):
    """What is known of the statement that an atom names."""

    low: float = -1.0
    high: float = 1.0
    #: Whether it has any evidence, or None if that is not decided.
    evidence: bool | None = None
    #: Whatever the tool wants to find again in the result.
    subject: Any = None


class Strength(NamedTuple):
    """The least and the most that a node can come to, and the parts that decide it."""

    node: ir.Node
    bindings: Bindings
    low: float
    high: float
    parts: Sequence[Strength] = ()
    subject: Any = None


class Interpreter:
    """Weighs the premise of one rule. A subclass says what is known of statements."""

    #: Whether an AND stops at the first part that fails.
    is_lazy = False

    def __init__(self, rule: PlannedRule, least: float) -> None:
        self.rule, self.least = rule, least

    def standing(self, atom: ir.Atom, bindings: Bindings) -> Search[Standing]:
        """Override this where the answer may have to be asked for, and else `known`."""
        yield from ()
        return self.known(atom, bindings)

    def known(self, atom: ir.Atom, bindings: Bindings) -> Standing:
        return Standing()

    def matches(self, atom: ir.Atom, bindings: Bindings) -> Iterable[Bindings]:
        """The values that each statement which fits the atom gives to its variables."""
        return ()

    def holds(self, guard: ir.Guard, bindings: Bindings) -> bool | None:
        """None while one of its variables has no value."""
        if not bindings.keys() >= set(guard.variables):
            return None
        if guard not in self.rule.guards:
            self.rule.guards[guard] = guard_function(guard, self.rule)
        values = (bindings[variable] for variable in guard.variables)
        return bool(self.rule.guards[guard](lambda error: self.fail(guard, bindings), *values))

    def fail(self, guard: ir.Guard, bindings: Bindings) -> None:
        """Hears of a guard that raised, which then counts as false."""

    def graded(self, node: ir.Graded, bindings: Bindings) -> Standing:
        """The bounds of an expression as a condition, before any NOT."""
        return Standing()

    def computed(self, bind: ir.Bind, bindings: Bindings) -> Any:
        """The value for its variable, once all that it needs is bound. It may be `UNDECIDED`."""
        return UNDECIDED

    def strength(self, node: ir.Node, bindings: Bindings) -> Strength:
        """`weigh`, for a subclass that never pauses."""
        try:
            next(self.weigh(node, bindings))
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        raise AssertionError("the search has paused")

    def weigh(self, node: ir.Node, bindings: Bindings) -> Search[Strength]:
        match node:
            case ir.Atom():
                low, high, evidence, subject = yield from self.standing(node, bindings)
                bounds = {1: (low, high), -1: (-high, -low), 0: _truth(evidence)}[node.sign]
                return Strength(node, bindings, *bounds, (), subject)
            case ir.Guard():
                return Strength(node, bindings, *_truth(self.holds(node, bindings)))
            case ir.Graded() if not bindings.keys() >= set(node.variables):
                return Strength(node, bindings, *_truth(None))
            case ir.Graded():
                low, high, _, subject = self.graded(node, bindings)
                bounds = (-high, -low) if node.negated else (low, high)
                return Strength(node, bindings, *bounds, (), subject)
            case ir.Bind():
                return Strength(node, bindings, *_truth(self._is_bound_so(node, bindings)))
            case ir.AllOf() | ir.AnyOf():
                return (yield from self._fold(node, bindings))
            case ir.Some() | ir.NoneOf() | ir.Every() if not bindings.keys() >= set(ir.free(node)):
                return Strength(node, bindings, *_truth(None))
            case ir.Some() | ir.BestOf() | ir.HasEvidence():
                best = yield from self._best(node, bindings)
                return Strength(node, bindings, best.low, best.high, [best])
            case ir.NoneOf() | ir.NoEvidence():
                best = yield from self._best(node, bindings)
                holds = None if best.low <= self.least < best.high else best.high <= self.least
                return Strength(node, bindings, *_truth(holds), [best])
            case ir.Every():
                return (yield from self._worst(node, bindings))
            case _:
                assert_never(node)

    def ways(self, node: ir.Node, bindings: Bindings) -> Iterator[Bindings]:
        """Each way to bind the node's variables, as far as there are statements to bind them."""
        is_stuck = True
        for atom in binders(node, bindings.keys()):
            for values in self.matches(atom, bindings):
                is_stuck = False
                yield from self.ways(node, {**bindings, **values})
        for bind in _next_binds(node, bindings) if is_stuck else ():
            if (value := self.computed(bind, bindings)) is not UNDECIDED:
                is_stuck = False
                yield from self.ways(node, {**bindings, bind.variable: value})
        if is_stuck:
            yield bindings

    def _is_bound_so(self, bind: ir.Bind, bindings: Bindings) -> bool | None:
        if not bindings.keys() >= set(bind.needs):
            return None
        if (value := self.computed(bind, bindings)) is UNDECIDED:
            return None
        is_usable = value is not None or (bind.is_total and bind.variable.anonymous)
        return is_usable and bool(bindings.get(bind.variable, value) == value)

    def _fold(self, node: ir.AllOf | ir.AnyOf, bindings: Bindings) -> Search[Strength]:
        pick, empty = (min, 1.0) if isinstance(node, ir.AllOf) else (max, -1.0)
        found: dict[ir.Node, Strength] = {}
        has_failed = False
        # As in the engine, what may raise sees only values from statements that can hold.
        for part in sorted(node.parts, key=ir.can_raise):
            if not (has_failed and (self.is_lazy or ir.can_raise(part))):
                found[part] = yield from self.weigh(part, bindings)
                has_failed |= isinstance(node, ir.AllOf) and found[part].high <= self.least
        parts = [found[part] for part in node.parts if part in found]
        low = pick([each.low for each in parts], default=empty)
        return Strength(node, bindings, low, pick([e.high for e in parts], default=empty), parts)

    def _best(self, node: ir.Quantifier, bindings: Bindings) -> Search[Strength]:
        each, found = ir.all_of(node.parts), []
        for way in self.ways(each, bindings) if node.own else [bindings]:
            found.append((yield from self.weigh(each, way)))
            if found[-1].low == 1.0:
                break
        return max(found, key=_high)

    def _worst(self, node: ir.Every, bindings: Bindings) -> Search[Strength]:
        each, found = ir.all_of(node.parts), []
        for way in self.ways(each, bindings):
            if (yield from self.weigh(each, way)).high > self.least:
                found.append((yield from self.weigh(node.must, way)))
        if not found:
            return Strength(node, bindings, 1.0, 1.0)
        worst = min(found, key=_high)
        return Strength(node, bindings, worst.low, worst.high, [worst])


def binders(node: ir.Node, bound: Set[Variable]) -> list[ir.Atom]:
    """Atoms with unbound variables, one of which has a match wherever the node holds."""
    if isinstance(node, ir.Atom):
        return [] if bound >= set(node.variables) else [node]
    if isinstance(node, ir.AnyOf):
        return [atom for part in node.parts for atom in binders(part, bound)]
    binding = [part for part in ir.children(node) if ir.bound_by(part) - bound]
    binding.sort(key=lambda part: -len(ir.bound_by(part) & bound))
    return next(filter(None, (binders(part, bound) for part in binding)), [])


def _next_binds(node: ir.Node, bindings: Bindings) -> list[ir.Bind]:
    """Those of the first variable that can be computed now. An OR may have several."""
    ready = [
        each
        for each in ir.computed(node)
        if isinstance(each, ir.Bind) and each.variable not in bindings
        if bindings.keys() >= set(each.needs)
    ]
    return [each for each in ready if each.variable == ready[0].variable]


def _truth(holds: bool | None) -> tuple[float, float]:
    return 1.0 if holds else -1.0, -1.0 if holds is False else 1.0


def _high(strength: Strength) -> float:
    return strength.high
