"""Strongly connected components, and shortest paths."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from math import inf
from typing import TypeVar

V = TypeVar("V", bound=Hashable)


def components(edges: Mapping[V, Iterable[V]]) -> list[list[V]]:
    """Strongly connected components, each after all that it has edges to (Tarjan's algorithm)."""
    found: list[list[V]] = []
    lowest: dict[V, float] = {}
    unplaced: list[V] = []
    path: list[tuple[V, int, Iterator[V]]] = []

    def enter(node: V) -> None:
        lowest[node] = len(unplaced)
        path.append((node, len(unplaced), iter(edges[node])))
        unplaced.append(node)

    for root in edges:
        if root not in lowest:
            enter(root)
        while path:
            node, height, successors = path[-1]
            for successor in successors:
                if successor not in lowest:
                    if successor in edges:
                        enter(successor)
                        break
                    found.append([successor])
                    lowest[successor] = inf
                elif lowest[successor] < lowest[node]:
                    lowest[node] = lowest[successor]
            else:
                path.pop()
                if lowest[node] == height:
                    found.append(unplaced[height:])
                    for member in found[-1]:
                        lowest[member] = inf
                    del unplaced[height:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return found


def shortest_path(edges: Mapping[V, Iterable[V]], start: V, goal: V) -> list[V]:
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
