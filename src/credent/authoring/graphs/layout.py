"""Sugiyama's layered layout, from left to right. It knows boxes and edges, and nothing of rules.

Edges that leave one box for distant columns share one lane, which keeps large networks legible.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from attrs import define, field

from credent.compiler.graph_algorithms import components
from credent.errors import CredentError

Point = tuple[float, float]
Size = tuple[float, float]

#: The most times that edges may cross a column. Far fewer already make a picture unreadable.
MAX_LANES = 200_000

_COLUMN_GAP, _WIDEST_GAP, _BOX_GAP, _LANE_GAP, _PART_GAP = 44.0, 260.0, 12.0, 6.0, 36.0
_SWEEPS = 8
#: Parts stand in one stack up to this height.
_SCREEN = 900.0


class Layout(NamedTuple):
    width: float
    height: float
    #: The centre of each box.
    centres: list[Point]
    #: For each edge, where it enters and leaves each column, from its left end to its right end.
    routes: list[list[Point]]


@define(eq=False)
class _LayoutNode:
    """A box, or an edge's lane through a column."""

    column: int
    width: float = 0.0
    height: float = 0.0
    y: float = 0.0
    #: The edges of its column.
    left: float = 0.0
    right: float = 0.0
    before: list[_LayoutNode] = field(factory=list)
    after: list[_LayoutNode] = field(factory=list)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def reach(self) -> float:
        """Half of the height that it needs, with the gap to its neighbours."""
        return (self.height + (_BOX_GAP if self.height else _LANE_GAP)) / 2


def lay_out(sizes: Sequence[Size], edges: Sequence[tuple[int, int]], odd: Sequence[bool]) -> Layout:
    """Boxes that are `odd` stand in odd columns, and the others in even ones."""
    boxes = [_LayoutNode(column, *size) for column, size in zip(_columns(edges, odd), sizes)]
    paths = _connect(boxes, edges)
    parts = list(_parts(boxes))
    size = _pack(parts, [_arrange(part) for part in parts])
    return Layout(*size, [(box.x, box.y) for box in boxes], [_route(path) for path in paths])


def _columns(edges: Sequence[tuple[int, int]], odd: Sequence[bool]) -> list[int]:
    """Each box stands right of those that lead to it, except where an edge closes a loop."""
    onward: dict[int, list[int]] = {at: [] for at in range(len(odd))}
    for source, target in edges:
        onward[source].append(target)
    order = [at for loop in reversed(components(onward)) for at in loop]
    turn = {at: number for number, at in enumerate(order)}
    later: list[list[int]] = [[] for _ in odd]
    for ends in edges:
        first, second = sorted(ends, key=turn.__getitem__)
        later[first].append(second)
    columns = list(map(int, odd))
    for at in order:
        for other in later[at]:
            columns[other] = max(columns[other], columns[at] + 1 + (odd[at] == odd[other]))
    # Then each moves up to what it leads to, so that a fact stands beside its first rule.
    for at in reversed(order):
        limits = (columns[other] - 1 - (odd[at] == odd[other]) for other in later[at])
        columns[at] = min(limits, default=columns[at])
    return columns


def _connect(
    boxes: Sequence[_LayoutNode], edges: Sequence[tuple[int, int]]
) -> list[list[_LayoutNode]]:
    """For each edge, the nodes that it passes from left to right."""
    lanes: dict[tuple[int, bool], list[_LayoutNode]] = {}
    paths, crossings = [], 0
    for source, target in edges:
        backward = boxes[source].column > boxes[target].column
        left, right = (target, source) if backward else (source, target)
        lane = lanes.setdefault((left, backward), [boxes[left]])
        length = boxes[right].column - boxes[left].column
        if (crossings := crossings + length - 1) > MAX_LANES:
            hint = "draw a part with --goal, or write DOT with -o rules.dot"
            raise CredentError("the network is too tangled to be drawn as SVG", hint=hint)
        while len(lane) < length:
            lane.append(_joined(lane[-1], _LayoutNode(lane[-1].column + 1)))
        paths.append([*lane[:length], _joined(lane[length - 1], boxes[right])])
    return paths


def _joined(left: _LayoutNode, right: _LayoutNode) -> _LayoutNode:
    left.after.append(right)
    right.before.append(left)
    return right


def _parts(boxes: Sequence[_LayoutNode]) -> Iterator[list[list[_LayoutNode]]]:
    """The columns of each connected part, filled depth first from its conclusions."""
    seen: set[_LayoutNode] = set()
    for start in boxes:
        columns: dict[int, list[_LayoutNode]] = {}
        pending = [] if start.after else [start]
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                columns.setdefault(node.column, []).append(node)
                pending += reversed(node.before + node.after)
        if columns:
            yield [columns[number] for number in sorted(columns)]


def _arrange(columns: list[list[_LayoutNode]]) -> Size:
    """Moves each node towards its neighbours, back and forth, and then spaces the columns."""
    for column in columns:
        _stack(column, [0.0] * len(column))
    for _ in range(_SWEEPS):
        for column in reversed(columns):
            _follow(column, [node.after or node.before for node in column])
        for column in columns:
            _follow(column, [node.before or node.after for node in column])
    for column in reversed(columns):
        _follow(column, [node.before + node.after for node in column])
    top = min(column[0].y - column[0].height / 2 for column in columns)
    left = right = 0.0
    for column in columns:
        right = left + max(node.width for node in column)
        climb = max((abs(to.y - node.y) for node in column for to in node.after), default=0.0)
        for node in column:
            node.left, node.right = left, right
        left = right + min(max(_COLUMN_GAP, climb / 4), _WIDEST_GAP)
    _move(columns, 0.0, -top)
    return right, max(column[-1].y + column[-1].height / 2 for column in columns)


def _follow(column: list[_LayoutNode], neighbours: Sequence[Sequence[_LayoutNode]]) -> None:
    wanted = {s: fmean([each.y for each in near or [s]]) for s, near in zip(column, neighbours)}
    column.sort(key=lambda node: round(wanted[node], 3))
    _stack(column, [wanted[node] for node in column])


def _stack(column: Sequence[_LayoutNode], wanted: Sequence[float]) -> None:
    """The least squares fit to the wanted heights, in order and without overlap.

    It is an isotonic regression: neighbours that would collide move as one block.
    """
    offsets = list(accumulate((a.reach + b.reach for a, b in pairwise(column)), initial=0.0))
    totals: list[float] = []
    counts: list[int] = []
    for y, offset in zip(wanted, offsets):
        total, count = y - offset, 1
        while totals and totals[-1] / counts[-1] > total / count:
            total, count = total + totals.pop(), count + counts.pop()
        totals.append(total)
        counts.append(count)
    levels = (total / count for total, count in zip(totals, counts) for _ in range(count))
    for node, level, offset in zip(column, levels, offsets):
        node.y = level + offset


def _pack(parts: Sequence[list[list[_LayoutNode]]], sizes: Sequence[Size]) -> Size:
    """Stacks the parts, in as many stacks as make the whole about square."""
    area = sum((width + _PART_GAP) * (height + _PART_GAP) for width, height in sizes)
    tallest = max(_SCREEN, sqrt(area), *(height for _, height in sizes))
    left = top = right = bottom = 0.0
    for part, (width, height) in zip(parts, sizes):
        if top + height > tallest:
            left, top = right + 2 * _PART_GAP, 0.0
        _move(part, left, top)
        right, bottom = max(right, left + width), max(bottom, top + height)
        top += height + _PART_GAP
    return right, bottom


def _move(columns: Sequence[Sequence[_LayoutNode]], across: float, down: float) -> None:
    for column in columns:
        for node in column:
            node.left, node.right, node.y = node.left + across, node.right + across, node.y + down


def _route(path: Sequence[_LayoutNode]) -> list[Point]:
    points = [(x, node.y) for node in path for x in (node.left, node.right)]
    first, last = path[0], path[-1]
    start, end = (first.x + first.width / 2, first.y), (last.x - last.width / 2, last.y)
    return [start, *points[1:-1], end]
