"""Join plans: in which order to loop over patterns, so that each loop can use an index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.normalise import check_branches
from credent.compiler.schemas import picker
from credent.errors import CredentError, assert_never
from credent.model.statements import Variable

#: How many rows an atom is expected to give for one set of values of the known variables.
Fanout = Callable[[ir.Atom, Set[Variable]], float]

#: With fewer facts than this, any order of joining will do.
FEW_FACTS = 256


class Guess:
    """A fanout for when there are no facts. It notes whether the plan depends on them."""

    asked = False

    def __call__(self, atom: ir.Atom, known: Set[Variable]) -> float:
        self.asked = True
        return 0.0


def mean_fanout(rows: Collection[Any], columns: Sequence[int]) -> float:
    return len(rows) / (len(set(map(picker(columns), rows))) or 1)


class JoinStep(NamedTuple):
    """A loop over an atom or an OR, or else a test, with the variables known by then."""

    node: ir.Node
    known: frozenset[Variable]


def ways_to_bind(
    wanted: Set[Variable], parts: Sequence[ir.Node], known: Set[Variable], fanout: Fanout
) -> list[list[JoinStep]]:
    """Joins that between them find all values of `wanted` for which the parts might hold.

    An OR is multiplied out only where it must bind a variable.
    """
    ways: list[list[JoinStep]] = []
    unfinished: list[tuple[list[JoinStep], list[ir.Node], frozenset[Variable]]]
    unfinished = [([], list(parts), frozenset(known))]
    while unfinished:
        steps, left, bound = unfinished.pop()
        if wanted <= bound:
            ways.append(steps)
            continue
        filters = [p for p in left if isinstance(p, ir.Atom) and bound.issuperset(p.variables)]
        binders = [p for p in left if ir.bound_by(p) - bound and ir.bound_by(p) & (wanted | bound)]
        if any(not isinstance(each, ir.Atom) for each in binders):
            binders = _ready(left, binders, bound)
        chosen = _most_selective(binders, bound, ir.bound_by, fanout)
        steps = steps + [JoinStep(atom, bound) for atom in filters]
        left = [part for part in left if part is not chosen and part not in filters]
        if isinstance(chosen, (ir.Atom, ir.Bind)) or _is_one_loop(chosen, binders, bound):
            unfinished.append(
                ([*steps, JoinStep(chosen, bound)], left, bound | ir.bound_by(chosen))
            )
        elif isinstance(chosen, ir.AnyOf):
            unfinished += [
                (steps, [*ir.conjuncts(p), *left], bound) for p in reversed(chosen.parts)
            ]
        else:
            unfinished.append((steps, [*ir.children(chosen), *left], bound))
        check_branches(len(ways) + len(unfinished))
    return ways


def join_order(
    parts: Sequence[ir.Node],
    known: Set[Variable],
    binds: Callable[[ir.Node], set[Variable]],
    fanout: Fanout,
) -> list[JoinStep]:
    """A loop for every atom, and each test as early as its variables and its safety allow."""
    steps: list[JoinStep] = []
    left, bound = list(parts), frozenset(known)
    needs = {part: set(ir.free(part)) for part in parts if not isinstance(part, ir.Atom)}
    may_raise = {part for part in needs if ir.can_raise(part)}
    while left:
        ready = (p for p in left if p in needs and needs[p] <= bound)
        test = next((p for p in ready if p is left[0] or p not in may_raise), None)
        chosen = test or _most_selective([p for p in left if p not in needs], bound, binds, fanout)
        steps.append(JoinStep(chosen, bound))
        left.remove(chosen)
        bound |= binds(chosen)
    return steps


def surroundings(
    node: ir.Node, around: tuple[ir.Node, ...] = ()
) -> Iterator[tuple[ir.Atom, Iterable[ir.Node]]]:
    """Each atom, with the conditions that must hold for it to matter."""
    match node:
        case ir.Atom():
            yield node, around
        case ir.Guard() | ir.Graded() | ir.Bind() | ir.AnyOf():
            for part in ir.children(node):
                yield from surroundings(part, around)
        case (
            ir.AllOf()
            | ir.Some()
            | ir.BestOf()
            | ir.NoneOf()
            | ir.Every()
            | ir.NoEvidence()
            | ir.HasEvidence()
        ):
            # A part among its own surroundings is harmless: once it is bound, it binds nothing new.
            inside = (*(part for part in node.parts if ir.bound_by(part)), *around)
            for part in ir.children(node):
                yield from surroundings(part, inside)
        case _:
            assert_never(node)


def _ready(
    left: Sequence[ir.Node], binders: Sequence[ir.Node], bound: frozenset[Variable]
) -> list[ir.Node]:
    """A binding must wait for what it needs, even if nothing else wants those variables."""
    waiting = [each for each in binders if isinstance(each, ir.Bind) and not bound >= {*each.needs}]
    needed = [each for each in left if waiting and ir.bound_by(each) - bound]
    ready = [
        each
        for each in [each for each in binders if each not in waiting] or needed
        if not isinstance(each, ir.Bind) or bound >= {*each.needs}
    ]
    if not ready:
        raise CredentError("its variables are computed from each other")
    return ready


def _is_one_loop(node: ir.Node, binders: Sequence[ir.Node], bound: frozenset[Variable]) -> bool:
    """An OR whose branches all bind the same need not multiply with the ORs that follow it."""
    more = any(
        isinstance(each, ir.AnyOf) and not ir.bound_by(each) <= bound | ir.bound_by(node)
        for each in binders
    )
    return (
        isinstance(node, ir.AnyOf)
        and more
        and bound.union(ir.bound_by(node)).issuperset(ir.free(node))
    )


def _most_selective(
    binders: Sequence[ir.Node],
    bound: Set[Variable],
    binds: Callable[[ir.Node], set[Variable]],
    fanout: Fanout,
) -> ir.Node:
    """The next part to join: one with no new variable, or else the join with the fewest rows."""

    def cost(node: ir.Node) -> tuple[bool, int, bool]:
        variables = binds(node)
        return not variables <= bound, -len(variables & bound), not isinstance(node, ir.Atom)

    best, *others = sorted(binders, key=cost)
    linked = [each for each in (best, *others) if isinstance(each, ir.Atom) and binds(each) & bound]
    if len(linked) > 1 and linked[0] is best and not binds(best) <= bound:
        return min(linked, key=lambda atom: fanout(atom, bound))
    return best
