"""Two graph problems that the compiler meets: which patterns overlap, and which depend on which."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from credent.model.overlaps import Literals

Node = TypeVar("Node", bound=Hashable)


def overlaps(
    left: Sequence[Literals], right: Sequence[Literals]
) -> Iterator[tuple[list[int], list[int]]]:
    """Groups of positions, left and right, whose literals agree wherever both sides have one.

    Patterns that fix the same fields are hashed together, so 100,000 of them are not compared
    in pairs.
    """
    right_layouts = _by_layout(right)
    for left_fields, lefts in _by_layout(left).items():
        for rights in right_layouts.values():
            shared = [field for field in left_fields if field in right[rights[0]]]
            groups: dict[tuple[Any, ...], tuple[list[int], list[int]]] = {}
            for side, (patterns, positions) in enumerate(((left, lefts), (right, rights))):
                for position in positions:
                    values = tuple([patterns[position][field] for field in shared])
                    groups.setdefault(values, ([], []))[side].append(position)
            yield from (group for group in groups.values() if all(group))


def components(edges: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """Strongly connected components, each after all that it has edges to (Tarjan's algorithm)."""
    found: list[list[Node]] = []
    lowest: dict[Node, float] = {}
    unplaced: list[Node] = []
    path: list[tuple[Node, int, Iterator[Node]]] = []

    def enter(node: Node) -> None:
        lowest[node] = len(unplaced)
        path.append((node, len(unplaced), iter(edges.get(node, ()))))
        unplaced.append(node)

    for root in edges:
        if root not in lowest:
            enter(root)
        while path:
            node, height, successors = path[-1]
            for successor in successors:
                if successor not in lowest:
                    enter(successor)
                    break
                lowest[node] = min(lowest[node], lowest[successor])
            else:
                path.pop()
                if lowest[node] == height:
                    found.append(unplaced[height:])
                    lowest.update(dict.fromkeys(found[-1], float("inf")))
                    del unplaced[height:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return found


def shortest_path(edges: Mapping[Node, Iterable[Node]], start: Node, goal: Node) -> list[Node]:
    """From `start` to `goal`, which it must reach, both included."""
    came_from = {start: start}
    frontier = [start]
    for node in frontier:
        fresh = [each for each in edges.get(node, ()) if each not in came_from]
        came_from.update(dict.fromkeys(fresh, node))
        frontier += fresh
    path = [goal]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]


def _by_layout(patterns: Sequence[Literals]) -> dict[tuple[Any, ...], list[int]]:
    layouts: dict[tuple[Any, ...], list[int]] = {}
    for position, literals in enumerate(patterns):
        layouts.setdefault(tuple(literals), []).append(position)
    return layouts
