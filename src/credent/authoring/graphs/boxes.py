"""The lines of text in each box of a picture, and its size."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple
from unicodedata import bidirectional, category, east_asian_width

from credent.authoring.graphs import parts
from credent.authoring.graphs.parts import GraphNode, RuleNode, SentenceNode, ValueNode, visible

ROW_HEIGHT, PADDING = 17.0, 4.0
FONT_SIZE, SMALL_FONT_SIZE = 13, 11
_LINE_LENGTH, _MOST_LINES = 32, 4
_MUTED = "#52606d"

#: It takes a text and, perhaps, the most lines that it may have.
_Wrap = Callable[..., list[str]]


class TextLine(NamedTuple):
    text: str
    small: bool = False
    colour: str = parts.INK
    #: A band behind it.
    fill: str | None = None


class Box(NamedTuple):
    rows: list[TextLine]
    #: All that the box stands for, which a viewer shows under the pointer.
    title: str
    outline: str
    fill: str = parts.PAPER
    radius: float = 3.0
    weight: float = 1.0

    @property
    def size(self) -> tuple[float, float]:
        widths = (text_width(row.text, row.small) for row in self.rows)
        return round(max(widths)) + 5 * PADDING, ROW_HEIGHT * len(self.rows) + 2 * PADDING


def boxes_for(nodes: Sequence[GraphNode], idle: str) -> list[Box]:
    wrapped = _Wrapper(nodes).wrapped
    return [_box(node, wrapped, idle) for node in nodes]


def text_width(text: str, small: bool = False) -> float:
    """An estimate that is rather too wide than too narrow, because the viewer chooses the font."""
    return sum(map(_ems, text)) * (SMALL_FONT_SIZE if small else FONT_SIZE)


def _ems(character: str) -> float:
    if category(character) in ("Mn", "Cf"):
        return 0.0
    if east_asian_width(character) in "WF" or character in "MW@%":
        return 1.0
    if character in " iljtfrI.,:;'!|()-":
        return 0.35
    return 0.85 if character in "mw" else 0.72 if character.isupper() else 0.6


class _Wrapper:
    """Breaks text into lines and cuts it short, but never so that two names look the same."""

    def __init__(self, nodes: Sequence[GraphNode]) -> None:
        self._texts: dict[tuple[str, ...], set[str]] = {}
        for node in nodes:
            _box(node, self._noted, "")

    def wrapped(self, text: str, most: int = _MOST_LINES) -> list[str]:
        lines = _cut_short(text, most)
        alike = self._texts[tuple(lines)]
        if len(alike) == 1:
            return lines
        # From just before the place where they part, as far as it takes to tell them apart.
        in_order = sorted(alike)
        shared = [len(commonprefix(pair)) for pair in pairwise(in_order)]  # noqa: RUF071
        start, end = max(min(shared) - _LINE_LENGTH // 2, 0), max(shared) + _LINE_LENGTH // 2
        head = "" if not start else text[: min(start, _LINE_LENGTH // 2)]
        whole = head + "…" * (start > len(head)) + text[start:end] + "…" * (end < len(text))
        return _cut_short(whole, len(whole))

    def _noted(self, text: str, most: int = _MOST_LINES) -> list[str]:
        self._texts.setdefault(tuple(lines := _cut_short(text, most)), set()).add(text)
        return lines


def _cut_short(text: str, most: int) -> list[str]:
    shown = visible(text[: _LINE_LENGTH * (most + 1)])
    lines = textwrap.wrap(shown, _LINE_LENGTH, break_on_hyphens=False) or [""]
    return lines if len(lines) <= most else [*lines[: most - 1], f"{lines[most - 1]}…"]


def _isolated(text: str) -> str:
    """Arabic or Hebrew runs from the right, and must not reorder the figures beside it."""
    first = next((way for way in map(bidirectional, text) if way in ("L", "R", "AL")), "L")
    return text if first == "L" else f"\u2067{text}\u2069"


def _box(node: GraphNode, wrapped: _Wrap, idle: str) -> Box:
    if isinstance(node, ValueNode):
        return _value_box(node, wrapped)
    return (
        _rule_box(node, wrapped, idle)
        if isinstance(node, RuleNode)
        else _sentence_box(node, wrapped)
    )


def _value_box(node: ValueNode, wrapped: _Wrap) -> Box:
    rows = [TextLine(_isolated(line)) for line in wrapped(node.name)]
    ink = parts.INK if node.value else _MUTED
    rows += [TextLine(_isolated(line), True, ink) for line in wrapped(node.value or node.type, 2)]
    title = f"{node.name}: {node.type} {node.value or ''}".rstrip()
    return Box(rows, title, node.colour, node.fill, 0.0, 1.0 if node.is_input else 1.5)


def _rule_box(node: RuleNode, wrapped: _Wrap, idle: str) -> Box:
    ink, muted = ("#7b8794",) * 2 if node.fired is False else (parts.INK, _MUTED)
    *lines, last = map(_isolated, wrapped(node.name))
    rows = [TextLine(line, True, ink) for line in (*lines, last + node.factor)]
    if node.gives_value:
        notes = [line for note in node.notes for line in wrapped(note, 3)]
    else:
        notes = wrapped(", ".join(node.notes)) if node.notes else []
    notes += node.remarks[len(node.notes) :]
    rows += [TextLine(line, True, muted) for line in notes]
    title = (
        node.text
        + f" ({idle})" * (node.fired is False)
        + " (fired, then withdrawn)" * node.withdrawn
    )
    return Box(rows, title, node.colour, radius=12.0, weight=1.0 if node.fired is False else 1.5)


def _sentence_box(node: SentenceNode, wrapped: _Wrap) -> Box:
    rows = [
        *(TextLine(_isolated(line)) for line in wrapped(node.text)),
        *_certainties(node, wrapped),
    ]
    found = node.instances or ()
    title = "; ".join(f"{each.statement}: {each.verdict}" for each in found) or node.text
    fill = parts.NO_EVIDENCE if node.instances == () else parts.PAPER
    if found and not found[0].values:
        fill = found[0].colour
    return Box(rows, title, node.colour, fill, weight=1.5 if node.concluded else 1.0)


def _certainties(node: SentenceNode, wrapped: _Wrap) -> Iterator[TextLine]:
    for each in node.instances or ():
        if each.values:
            *lines, last = map(_isolated, wrapped(each.values, 1))
            for line in (*lines, f"{last}: {each.verdict}"):
                yield TextLine(line, True, fill=each.colour)
        else:
            yield TextLine(each.verdict, True)
    if node.more:
        yield TextLine(f"and {node.more:,} more", True, _MUTED)
