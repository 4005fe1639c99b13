"""Join plans: in which order to loop over patterns, so that each loop can use an index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from credent.compiler.ir import (
    AllOf,
    AnyOf,
    Atom,
    BestOf,
    Every,
    Guard,
    HasEvidence,
    Node,
    NoEvidence,
    NoneOf,
    Some,
    bound_by,
    can_raise,
    children,
    conjuncts,
    free,
)
from credent.compiler.normalise import check_branches
from credent.compiler.schemas import picker
from credent.errors import assert_never
from credent.model.statements import Variable

#: How many rows an atom is expected to give for one set of values of the known variables.
Fanout = Callable[[Atom, Set[Variable]], float]

#: With fewer facts than this, any order of joining will do.
FEW_FACTS = 256


class Guess:
    """A fanout that knows nothing, and notes whether knowing would have made a difference."""

    asked = False

    def __call__(self, atom: Atom, known: Set[Variable]) -> float:
        self.asked = True
        return 0.0


def mean_fanout(rows: Collection[Any], columns: Sequence[int]) -> float:
    return len(rows) / (len(set(map(picker(columns), rows))) or 1)


class JoinStep(NamedTuple):
    """A loop over an atom or an OR, or else a test, with the variables known by then."""

    node: Node
    known: frozenset[Variable]


def ways_to_bind(
    wanted: Set[Variable], parts: Sequence[Node], known: Set[Variable], fanout: Fanout
) -> list[list[JoinStep]]:
    """Joins that between them find all values of `wanted` for which the parts might hold.

    An OR is multiplied out only where it must bind a variable.
    """
    ways: list[list[JoinStep]] = []
    unfinished: list[tuple[list[JoinStep], list[Node], frozenset[Variable]]]
    unfinished = [([], list(parts), frozenset(known))]
    while unfinished:
        steps, left, bound = unfinished.pop()
        if wanted <= bound:
            ways.append(steps)
            continue
        filters = [p for p in left if isinstance(p, Atom) and bound.issuperset(p.variables)]
        binders = [p for p in left if bound_by(p) - bound and bound_by(p) & (wanted | bound)]
        chosen = _most_selective(binders, bound, bound_by, fanout)
        steps = steps + [JoinStep(atom, bound) for atom in filters]
        left = [part for part in left if part is not chosen and part not in filters]
        if isinstance(chosen, Atom) or _is_one_loop(chosen, binders, bound):
            unfinished.append(([*steps, JoinStep(chosen, bound)], left, bound | bound_by(chosen)))
        elif isinstance(chosen, AnyOf):
            unfinished += [(steps, [*conjuncts(p), *left], bound) for p in reversed(chosen.parts)]
        else:
            unfinished.append((steps, [*children(chosen), *left], bound))
        check_branches(len(ways) + len(unfinished))
    return ways


def join_order(
    parts: Sequence[Node],
    known: Set[Variable],
    binds: Callable[[Node], set[Variable]],
    fanout: Fanout,
) -> list[JoinStep]:
    """A loop for every atom, and each test as early as its variables and its safety allow."""
    steps: list[JoinStep] = []
    left, bound = list(parts), frozenset(known)
    needs = {part: set(free(part)) for part in parts if not isinstance(part, Atom)}
    patient = {part for part in needs if can_raise(part)}
    while left:
        ready = (p for p in left if p in needs and needs[p] <= bound)
        test = next((p for p in ready if p is left[0] or p not in patient), None)
        chosen = test or _most_selective([p for p in left if p not in needs], bound, binds, fanout)
        steps.append(JoinStep(chosen, bound))
        left.remove(chosen)
        bound |= binds(chosen)
    return steps


def surroundings(
    node: Node, around: tuple[Node, ...] = ()
) -> Iterator[tuple[Atom, Iterable[Node]]]:
    """Each atom, with the conditions that must hold for it to matter."""
    match node:
        case Atom():
            yield node, around
        case Guard() | AnyOf():
            for part in children(node):
                yield from surroundings(part, around)
        case AllOf() | Some() | BestOf() | NoneOf() | Every() | NoEvidence() | HasEvidence():
            # A part among its own surroundings is harmless: once it is bound, it binds nothing new.
            inside = (*(part for part in node.parts if bound_by(part)), *around)
            for part in children(node):
                yield from surroundings(part, inside)
        case _:
            assert_never(node)


def _is_one_loop(node: Node, binders: Sequence[Node], bound: frozenset[Variable]) -> bool:
    """An OR whose branches all bind the same need not multiply with the ORs that follow it."""
    more = any(
        isinstance(each, AnyOf) and not bound_by(each) <= bound | bound_by(node) for each in binders
    )
    return isinstance(node, AnyOf) and more and bound.union(bound_by(node)).issuperset(free(node))


def _most_selective(
    binders: Sequence[Node],
    bound: Set[Variable],
    binds: Callable[[Node], set[Variable]],
    fanout: Fanout,
) -> Node:
    """One that only checks; else the narrowest of those that join on a variable; else the first."""

    def cost(node: Node) -> tuple[bool, int, bool]:
        variables = binds(node)
        return not variables <= bound, -len(variables & bound), not isinstance(node, Atom)

    best, *others = sorted(binders, key=cost)
    linked = [each for each in (best, *others) if isinstance(each, Atom) and binds(each) & bound]
    if len(linked) > 1 and linked[0] is best and not binds(best) <= bound:
        return min(linked, key=lambda atom: fanout(atom, bound))
    return best
