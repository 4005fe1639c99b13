"""The network as SVG, with no script and no outside font. ElementTree escapes all text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from credent.authoring.graphs.boxes import (
    FONT_SIZE,
    PADDING,
    ROW_HEIGHT,
    SMALL_FONT_SIZE,
    Box,
    Row,
    box_for,
    text_width,
)
from credent.authoring.graphs.layout import Point, lay_out
from credent.authoring.graphs.parts import (
    FAINT,
    NO_EVIDENCE,
    PAPER,
    STROKES,
    Edge,
    RuleNode,
    SentenceNode,
    Stroke,
    Vertex,
    colour_for,
    visible,
)

#: With more rules than this, a sentence that is only told is repeated beside each conclusion.
MAX_RULES_SHARING_FACTS = 30

_MARGIN, _ARROW, _SWATCH = 16.0, 7.0, 22.0
_IDLE = "#c3cad2"

#: An entry of the legend: a fill or a stroke, and what it means.
_Key = tuple[str | Stroke, str]


def as_svg(name: str, nodes: Sequence[Vertex], edges: Sequence[Edge]) -> str:
    drawn, edges = _untangled(nodes, edges)
    boxes = [box_for(node) for node in drawn]
    odd = [isinstance(node, RuleNode) for node in drawn]
    layout = lay_out([box.size for box in boxes], [edge[:2] for edge in edges], odd)
    legend = _legend(drawn, edges)
    note = "A fact is repeated beside each conclusion that it bears on." * (len(drawn) > len(nodes))
    header = 2 * ROW_HEIGHT * bool(legend or note)
    width = max(layout.size[0], sum(map(_key_width, legend)) + text_width(note, True))
    svg = _canvas(name, width + 2 * _MARGIN, layout.size[1] + header + 2 * _MARGIN)
    _draw_legend(svg, legend, note)
    picture = _add(svg, "g", transform=f"translate({_MARGIN:g} {_MARGIN + header:g})")
    lines = _add(picture, "g", fill="none", stroke_width=1.3)
    # Idle edges go underneath, where they share a lane with others.
    strokes = [_stroke(edge, drawn) for edge in edges]
    for at in sorted(range(len(edges)), key=lambda at: strokes[at].colour != _IDLE):
        backward = layout.centres[edges[at].source] > layout.centres[edges[at].target]
        _draw_edge(lines, layout.rules[at], strokes[at], backward)
    for box, centre in zip(boxes, layout.centres):
        _draw_box(picture, box, centre)
    indent(svg, " ")
    return tostring(svg, encoding="unicode") + "\n"


def _untangled(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> tuple[list[Vertex], list[Edge]]:
    """A table of symptoms and diseases is then a tree for each disease, and no edges cross."""
    drawn = list(nodes)
    if sum(isinstance(node, RuleNode) for node in nodes) <= MAX_RULES_SHARING_FACTS:
        return drawn, list(edges)
    written, outcome = {edge.target for edge in edges}, {edge.source: edge.target for edge in edges}
    copies: dict[int, dict[int, int]] = {}
    rewired = []
    for source, target, link in edges:
        if isinstance(nodes[source], SentenceNode) and source not in written:
            beside, conclusion = copies.setdefault(source, {}), outcome.get(target, target)
            if conclusion not in beside:
                beside[conclusion] = len(drawn) if beside else source
                drawn += [nodes[source]] * (len(beside) > 1)
            source = beside[conclusion]
        rewired.append(Edge(source, target, link))
    return drawn, rewired


def _stroke(edge: Edge, nodes: Sequence[Vertex]) -> Stroke:
    ends = nodes[edge.source], nodes[edge.target]
    idle = any(isinstance(node, RuleNode) and node.fired is False for node in ends)
    return STROKES[edge.link]._replace(colour=_IDLE) if idle else STROKES[edge.link]


def _canvas(name: str, width: float, height: float) -> Element:
    width, height = round(width), round(height)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    _set(svg, width=width, height=height, font_size=FONT_SIZE, text_anchor="middle")
    _set(svg, font_family="Helvetica, Arial, sans-serif")
    _add(svg, "title").text = visible(f"The inference network of {name}")
    _add(svg, "rect", width=width, height=height, fill=PAPER)
    return svg


def _draw_edge(parent: Element, route: Sequence[Point], stroke: Stroke, backward: bool) -> None:
    """It runs level through each column, and bends between them."""
    # An edge that closes a loop runs a little lower, beside the one that it answers.
    points = [(x, y + _ARROW) for x, y in reversed(route)] if backward else list(route)
    (tip, level), back = points[-1], _ARROW if backward else -_ARROW
    if abs(points[-2][0] - tip) < _ARROW:
        points[-2] = (tip + back, level)
    points[-1] = (tip + back, level)
    steps = [f"M{_pair(points[0])}H{_number(points[1][0])}"]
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
    (width, height), group = box.size, _add(parent, "g")
    left, top = centre[0] - width / 2, centre[1] - height / 2
    _add(group, "title").text = visible(box.title)
    frame = _add(group, "rect", x=left, y=top, width=width, height=height, rx=box.radius)
    _set(frame, fill=box.fill, stroke=box.outline, stroke_width=box.weight)
    for number, row in enumerate(box.rows):
        y = top + PADDING + number * ROW_HEIGHT
        if row.fill:
            band = _add(group, "rect", x=left + PADDING, y=y + 0.5, fill=row.fill)
            _set(band, width=width - 2 * PADDING, height=ROW_HEIGHT - 1, rx=2)
        _draw_text(group, row, centre[0], y)


def _draw_text(parent: Element, row: Row, x: float, top: float) -> Element:
    text = _add(parent, "text", x=x, y=top + ROW_HEIGHT - 4.5, fill=row.colour)
    text.text = row.text
    return _set(text, font_size=SMALL_FONT_SIZE) if row.small else text


def _legend(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> list[_Key]:
    """Only what the picture uses, and what does not explain itself."""
    keys: list[_Key] = []
    if any(isinstance(node, SentenceNode) and node.instances for node in nodes):
        keys += [(colour_for(1.0), "believed"), (colour_for(-1.0), "disbelieved")]
    if any(isinstance(node, SentenceNode) and node.instances == () for node in nodes):
        keys.append((NO_EVIDENCE, "no evidence"))
    used = {edge.link for edge in edges} - {"if"}
    keys += [(stroke, stroke.label or link) for link, stroke in STROKES.items() if link in used]
    if any(isinstance(node, RuleNode) and node.fired is False for node in nodes):
        keys.append((Stroke(_IDLE), "did not fire"))
    return keys


def _key_width(key: _Key) -> float:
    return _SWATCH + text_width(key[1], small=True) + 5 * PADDING


def _draw_legend(svg: Element, keys: Sequence[_Key], note: str) -> None:
    legend, x = _add(svg, "g", text_anchor="start"), _MARGIN
    for key in keys:
        sample, meaning = key
        if isinstance(sample, Stroke):
            _draw_line(legend, f"M{_pair((x, _MARGIN + ROW_HEIGHT / 2))}h{_SWATCH:g}", sample)
        else:
            swatch = _add(legend, "rect", x=x, y=_MARGIN + 2, width=_SWATCH, height=ROW_HEIGHT - 4)
            _set(swatch, fill=sample, stroke=FAINT)
        _draw_text(legend, Row(meaning, small=True), x + _SWATCH + PADDING, _MARGIN)
        x += _key_width(key)
    if note:
        _draw_text(legend, Row(note, small=True), x, _MARGIN)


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
