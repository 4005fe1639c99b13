"""How each node looks in SVG: rows of text, in a box that is wide enough for them."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import bidirectional, category, east_asian_width

from credent.authoring.graphs.parts import (
    FAINT,
    INK,
    NO_EVIDENCE,
    PAPER,
    RuleNode,
    SentenceNode,
    Vertex,
    visible,
)

ROW_HEIGHT, PADDING = 17.0, 4.0
FONT_SIZE, SMALL_FONT_SIZE = 13, 11

_MUTED = "#52606d"
_LINE_LENGTH, _MOST_LINES = 32, 4


class Row(NamedTuple):
    text: str
    small: bool = False
    colour: str = INK
    #: A band behind it.
    fill: str | None = None


class Box(NamedTuple):
    rows: list[Row]
    #: All that the box stands for, which a viewer shows under the pointer.
    title: str
    outline: str
    fill: str = PAPER
    radius: float = 3.0
    weight: float = 1.0

    @property
    def size(self) -> tuple[float, float]:
        widths = (text_width(row.text, row.small) for row in self.rows)
        return round(max(widths)) + 5 * PADDING, ROW_HEIGHT * len(self.rows) + 2 * PADDING


def box_for(node: Vertex) -> Box:
    return _rule(node) if isinstance(node, RuleNode) else _sentence(node)


def text_width(text: str, small: bool = False) -> float:
    """An estimate that errs on the wide side, because the viewer chooses the font."""
    return sum(map(_ems, text)) * (SMALL_FONT_SIZE if small else FONT_SIZE)


def _ems(character: str) -> float:
    if category(character) in ("Mn", "Cf"):
        return 0.0
    if east_asian_width(character) in "WF" or character in "MW@%":
        return 1.0
    if character in " iljtfrI.,:;'!|()-":
        return 0.35
    return 0.85 if character in "mw" else 0.72 if character.isupper() else 0.6


def _wrapped(text: str, most: int = _MOST_LINES) -> list[str]:
    shown = visible(text[: _LINE_LENGTH * (most + 1)])
    lines = textwrap.wrap(shown, _LINE_LENGTH, break_on_hyphens=False) or [""]
    return lines if len(lines) <= most else [*lines[: most - 1], f"{lines[most - 1]}…"]


def _isolated(text: str) -> str:
    """Arabic or Hebrew runs from the right, and must not draw in the figures beside it."""
    first = next((way for way in map(bidirectional, text) if way in ("L", "R", "AL")), "L")
    return text if first == "L" else f"\u2067{text}\u2069"


def _rule(node: RuleNode) -> Box:
    ink, muted = ("#7b8794",) * 2 if node.fired is False else (INK, _MUTED)
    *lines, last = map(_isolated, _wrapped(node.name))
    rows = [Row(line, True, ink) for line in (*lines, last + node.factor)]
    notes = _wrapped(", ".join(node.notes)) if node.notes else []
    rows += [Row(line, True, muted) for line in notes]
    title = node.text + " (did not fire)" * (node.fired is False)
    return Box(rows, title, node.colour, radius=12.0, weight=1.0 if node.fired is False else 1.5)


def _sentence(node: SentenceNode) -> Box:
    rows = [*(Row(_isolated(line)) for line in _wrapped(node.text)), *_certainties(node)]
    found = node.instances or ()
    title = "; ".join(f"{each.statement}: {each.verdict}" for each in found) or node.text
    fill = NO_EVIDENCE if node.instances == () else PAPER
    if found and not found[0].values:
        fill = found[0].colour
    outline, weight = (INK, 1.5) if node.concluded else (FAINT, 1.0)
    return Box(rows, title, outline, fill, weight=weight)


def _certainties(node: SentenceNode) -> Iterator[Row]:
    for each in node.instances or ():
        if each.values:
            values = _isolated(_wrapped(each.values, 1)[0])
            yield Row(f"{values}: {each.verdict}", True, fill=each.colour)
        else:
            yield Row(each.verdict, True)
    if node.more:
        yield Row(f"and {node.more:,} more", True, _MUTED)
