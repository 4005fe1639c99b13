"""The network as SVG, with no script and no outside font. ElementTree escapes all text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from credent.authoring.graphs import parts
from credent.authoring.graphs.boxes import (
    FONT_SIZE,
    PADDING,
    ROW_HEIGHT,
    SMALL_FONT_SIZE,
    Box,
    TextLine,
    boxes_for,
    text_width,
)
from credent.authoring.graphs.layout import Point, lay_out
from credent.authoring.graphs.parts import (
    Edge,
    GraphNode,
    RuleNode,
    SentenceNode,
    Stroke,
    ValueNode,
    visible,
)

#: With more rules than this, a sentence that is only told is repeated beside each conclusion.
MAX_RULES_SHARING_FACTS = 30

_MARGIN, _ARROW, _SWATCH = 16.0, 7.0, 22.0
_IDLE = "#c3cad2"

#: The entries of a legend: for each meaning, its fill or its stroke.
_Legend = dict[str, str | Stroke]


def as_svg(name: str, nodes: Sequence[GraphNode], edges: Sequence[Edge], idle: str) -> str:
    """`idle` is what is said of a rule that has no firing."""
    drawn, edges = _untangled(nodes, edges)
    boxes = boxes_for(drawn, idle)
    odd = [isinstance(node, RuleNode) for node in drawn]
    layout = lay_out([box.size for box in boxes], [(e.source, e.target) for e in edges], odd)
    legend = _legend(drawn, edges, idle)
    note = "A fact is repeated beside each conclusion that it bears on." * (len(drawn) > len(nodes))
    header = 2 * ROW_HEIGHT * bool(legend or note)
    width = max(layout.width, sum(map(_key_width, legend)) + text_width(note, True))
    svg = _canvas(name, width + 2 * _MARGIN, layout.height + header + 2 * _MARGIN)
    _draw_legend(svg, legend, note)
    picture = _add(svg, "g", transform=f"translate({_MARGIN:g} {_MARGIN + header:g})")
    lines = _add(picture, "g", fill="none", stroke_width=1.3)
    # Idle edges go underneath, where they share a lane with others.
    strokes = [_stroke(edge, drawn) for edge in edges]
    for at in sorted(range(len(edges)), key=lambda at: strokes[at].colour != _IDLE):
        backward = layout.centres[edges[at].source] > layout.centres[edges[at].target]
        _draw_edge(lines, layout.routes[at], strokes[at], backward)
    for box, centre in zip(boxes, layout.centres):
        _draw_box(picture, box, centre)
    indent(svg, " ")
    return tostring(svg, encoding="unicode") + "\n"


def _untangled(
    nodes: Sequence[GraphNode], edges: Sequence[Edge]
) -> tuple[list[GraphNode], list[Edge]]:
    """Repeats what is told or given beside each conclusion, so that its edges do not cross."""
    drawn = list(nodes)
    if sum(isinstance(node, RuleNode) for node in nodes) <= MAX_RULES_SHARING_FACTS:
        return drawn, list(edges)
    written, outcome = {edge.target for edge in edges}, {edge.source: edge.target for edge in edges}
    copies: dict[int, dict[int, int]] = {}
    rewired = []
    for source, target, link in edges:
        if not isinstance(nodes[source], RuleNode) and source not in written:
            beside, conclusion = copies.setdefault(source, {}), outcome.get(target, target)
            if conclusion not in beside:
                beside[conclusion] = len(drawn) if beside else source
                drawn += [nodes[source]] * (len(beside) > 1)
            source = beside[conclusion]
        rewired.append(Edge(source, target, link))
    return drawn, rewired


def _stroke(edge: Edge, nodes: Sequence[GraphNode]) -> Stroke:
    ends = nodes[edge.source], nodes[edge.target]
    idle = any(isinstance(node, RuleNode) and node.fired is False for node in ends)
    return parts.STROKES[edge.link]._replace(colour=_IDLE) if idle else parts.STROKES[edge.link]


def _canvas(name: str, width: float, height: float) -> Element:
    width, height = round(width), round(height)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    _set(svg, width=width, height=height, font_size=FONT_SIZE, text_anchor="middle")
    _set(svg, font_family="Helvetica, Arial, sans-serif")
    _add(svg, "title").text = visible(f"The inference network of {name}")
    _add(svg, "rect", width=width, height=height, fill=parts.PAPER)
    return svg


def _draw_edge(parent: Element, route: Sequence[Point], stroke: Stroke, backward: bool) -> None:
    """It runs level through each column, and bends between them."""
    # An edge that closes a loop runs a little lower, beside the edge that goes the other way.
    points = [(x, y + _ARROW) for x, y in reversed(route)] if backward else list(route)
    (before_tip, _), (tip, level) = points[-2:]
    back = _ARROW if backward else -_ARROW
    if abs(before_tip - tip) < _ARROW:
        points[-2] = (tip + back, level)
    points[-1] = (tip + back, level)
    start, (first_bend, _) = points[:2]
    steps = [f"M{_pair(start)}H{_number(first_bend)}"]
    for (x0, y0), (x1, y1), (x2, _) in zip(points[1::2], points[2::2], points[3::2]):
        bends = _pair(((x0 + x1) / 2, y0)), _pair(((x0 + x1) / 2, y1)), _pair((x1, y1))
        steps.append(f"C{' '.join(bends)}H{_number(x2)}")
    _draw_line(parent, "".join(steps), stroke)
    head = f"M{_pair((tip, level))}l{back:g} {_ARROW / 2:g}v{-_ARROW:g}z"
    _add(parent, "path", d=head, fill=stroke.colour)


def _draw_line(parent: Element, path: str, stroke: Stroke) -> None:
    line = _add(parent, "path", d=path, stroke=stroke.colour)
    if stroke.dashed:
        line.set("stroke-dasharray", "5 3")


def _draw_box(parent: Element, box: Box, centre: Point) -> None:
    (x, middle), (width, height), group = centre, box.size, _add(parent, "g")
    left, top = x - width / 2, middle - height / 2
    _add(group, "title").text = visible(box.title)
    frame = _add(group, "rect", x=left, y=top, width=width, height=height, rx=box.radius)
    _set(frame, fill=box.fill, stroke=box.outline, stroke_width=box.weight)
    for number, row in enumerate(box.rows):
        y = top + PADDING + number * ROW_HEIGHT
        if row.fill:
            band = _add(group, "rect", x=left + PADDING, y=y + 0.5, fill=row.fill)
            _set(band, width=width - 2 * PADDING, height=ROW_HEIGHT - 1, rx=2)
        _draw_text(group, row, x, y)


def _draw_text(parent: Element, row: TextLine, x: float, top: float) -> None:
    text = _add(parent, "text", x=x, y=top + ROW_HEIGHT - 4.5, fill=row.colour)
    text.text = row.text
    if row.small:
        _set(text, font_size=SMALL_FONT_SIZE)


def _legend(nodes: Sequence[GraphNode], edges: Sequence[Edge], idle: str) -> _Legend:
    """Only what the picture uses, and what does not explain itself."""
    keys: _Legend = {}
    if any(isinstance(node, SentenceNode) and node.instances for node in nodes):
        keys |= {"believed": parts.colour_for(1.0), "disbelieved": parts.colour_for(-1.0)}
    if any(isinstance(node, SentenceNode) and node.instances == () for node in nodes):
        keys["no evidence"] = parts.NO_EVIDENCE
    if any(isinstance(node, ValueNode) for node in nodes):
        keys["input or value"] = parts.GIVEN
    used = {edge.link for edge in edges} - {"if"}
    keys |= {stroke.label or link: stroke for link, stroke in parts.STROKES.items() if link in used}
    if any(isinstance(node, RuleNode) and node.fired is False for node in nodes):
        keys[idle] = Stroke(_IDLE)
    return keys


def _key_width(meaning: str) -> float:
    return _SWATCH + text_width(meaning, small=True) + 5 * PADDING


def _draw_legend(svg: Element, keys: _Legend, note: str) -> None:
    legend, x = _add(svg, "g", text_anchor="start"), _MARGIN
    for meaning, sample in keys.items():
        if isinstance(sample, Stroke):
            _draw_line(legend, f"M{_pair((x, _MARGIN + ROW_HEIGHT / 2))}h{_SWATCH:g}", sample)
        else:
            swatch = _add(legend, "rect", x=x, y=_MARGIN + 2, width=_SWATCH, height=ROW_HEIGHT - 4)
            _set(swatch, fill=sample, stroke=parts.FAINT)
        _draw_text(legend, TextLine(meaning, small=True), x + _SWATCH + PADDING, _MARGIN)
        x += _key_width(meaning)
    if note:
        _draw_text(legend, TextLine(note, small=True), x, _MARGIN)


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    return _set(SubElement(parent, tag), **attributes)


def _set(element: Element, **attributes: Any) -> Element:
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value if isinstance(value, str) else _number(value))
    return element


def _pair(point: Point) -> str:
    return " ".join(map(_number, point))


def _number(value: float) -> str:
    """Rounded twice, so that the last bits of a sum never decide a tie."""
    return f"{round(round(value, 4), 1) + 0.0:.1f}".removesuffix(".0")
