"""The network as DOT and as Mermaid, for programs that lay it out themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from credent.authoring.graphs.parts import (
    FAINT,
    INK,
    NO_EVIDENCE,
    PAPER,
    STROKES,
    Edge,
    RuleNode,
    Vertex,
    visible,
)

# Mermaid reads HTML, Markdown, icons and formulas in a label, so only what is harmless stays bare.
_MERMAID_SYNTAX = re.compile(r"[^\w ?,×.+-]|_|^[-+](?= )|(?<=\d)\.(?= )|(?<=direction) ")


def as_dot(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> str:
    lines = [
        "digraph rules {",
        "  rankdir=LR;",
        f'  node [fontname="Helvetica", fontsize=12, fontcolor="{INK}", shape=box];',
        '  edge [fontname="Helvetica", fontsize=9];',
    ]
    for at, node in enumerate(nodes):
        label = r"\n".join(map(_dot_text, _label(node)))
        fill, outline = _colours(node)
        style = "filled,rounded" if isinstance(node, RuleNode) else "filled"
        colours = f'fillcolor="{fill}", color="{outline}"'
        lines.append(f'  n{at} [label="{label}", style="{style}", {colours}];')
    for source, target, link in edges:
        colour, dashed, label = STROKES[link]
        extras = ", style=dashed" * dashed + f', label="{label}"' * bool(label)
        lines.append(f'  n{source} -> n{target} [color="{colour}"{extras}];')
    return "\n".join([*lines, "}", ""])


def as_mermaid(nodes: Sequence[Vertex], edges: Sequence[Edge]) -> str:
    lines = ["flowchart LR"]
    for at, node in enumerate(nodes):
        label = "<br>".join(map(_mermaid_text, _label(node)))
        fill, outline = _colours(node)
        lines.append(
            f'  n{at}(["{label}"])' if isinstance(node, RuleNode) else f'  n{at}["{label}"]'
        )
        lines.append(f"  style n{at} fill:{fill},stroke:{outline},color:{INK}")
    for source, target, link in edges:
        _, dashed, label = STROKES[link]
        arrow = ("-.->" if dashed else "-->") + f"|{label}|" * bool(label)
        lines.append(f"  n{source} {arrow} n{target}")
    return "\n".join([*lines, ""])


def _label(node: Vertex) -> Iterator[str]:
    if isinstance(node, RuleNode):
        yield from (node.name + node.factor, *node.notes)
        return
    yield node.text
    for each in node.instances or ():
        yield f"{each.statement} {each.figure}" if each.values else each.verdict
    if node.more:
        yield f"and {node.more:,} more"


def _colours(node: Vertex) -> tuple[str, str]:
    """The fill and the outline. A sentence has one fill, which is that of its first statement."""
    if isinstance(node, RuleNode):
        return PAPER, node.colour
    empty = PAPER if node.instances is None else NO_EVIDENCE
    return node.instances[0].colour if node.instances else empty, INK if node.concluded else FAINT


def _dot_text(text: str) -> str:
    """Graphviz reads HTML's entities and its own backslash codes in a label."""
    return visible(text).replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;")


def _mermaid_text(text: str) -> str:
    return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", visible(text))
