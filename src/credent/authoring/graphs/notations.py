"""The network as DOT and as Mermaid, for programs that lay it out themselves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from credent.authoring.graphs import parts
from credent.authoring.graphs.parts import (
    INK,
    STROKES,
    Edge,
    GraphNode,
    RuleNode,
    ValueNode,
    visible,
)

# Mermaid reads HTML, Markdown, icons and formulas in a label, so all but plain text is escaped.
_MERMAID_SYNTAX = re.compile(r"[^\w ?,×.+-]|_|^[-+](?= )|(?<=\d)\.(?= )|(?<=direction) ")


def as_dot(nodes: Sequence[GraphNode], edges: Sequence[Edge]) -> str:
    lines = [
        "digraph rules {",
        "  rankdir=LR;",
        f'  node [fontname="Helvetica", fontsize=12, fontcolor="{INK}", shape=box];',
        '  edge [fontname="Helvetica", fontsize=9];',
    ]
    for at, node in enumerate(nodes):
        label = r"\n".join(map(_dot_text, _label(node)))
        style = "filled,rounded" if isinstance(node, RuleNode) else "filled"
        colours = f'fillcolor="{_fill(node)}", color="{node.colour}"'
        lines.append(f'  n{at} [label="{label}", style="{style}", {colours}];')
    for source, target, link in edges:
        colour, dashed, label = STROKES[link]
        extras = ", style=dashed" * dashed + f', label="{label}"' * bool(label)
        lines.append(f'  n{source} -> n{target} [color="{colour}"{extras}];')
    return "\n".join([*lines, "}", ""])


def as_mermaid(nodes: Sequence[GraphNode], edges: Sequence[Edge]) -> str:
    lines = ["flowchart LR"]
    for at, node in enumerate(nodes):
        label = "<br>".join(map(_mermaid_text, _label(node)))
        shape = f'(["{label}"])' if isinstance(node, RuleNode) else f'["{label}"]'
        lines.append(f"  n{at}{shape}")
        lines.append(f"  style n{at} fill:{_fill(node)},stroke:{node.colour},color:{INK}")
    for source, target, link in edges:
        _, dashed, label = STROKES[link]
        arrow = ("-.->" if dashed else "-->") + f"|{label}|" * bool(label)
        lines.append(f"  n{source} {arrow} n{target}")
    return "\n".join([*lines, ""])


def _label(node: GraphNode) -> Iterator[str]:
    if isinstance(node, RuleNode):
        yield from (node.name + node.factor, *node.remarks)
        return
    if isinstance(node, ValueNode):
        yield from (node.name, node.value or node.type)
        return
    yield node.text
    for each in node.instances or ():
        yield f"{each.statement} {each.figure}" if each.values else each.verdict
    if node.more:
        yield f"and {node.more:,} more"


def _fill(node: GraphNode) -> str:
    """A sentence has the colour of its first statement."""
    if isinstance(node, ValueNode):
        return node.fill
    if isinstance(node, RuleNode) or node.instances is None:
        return parts.PAPER
    return node.instances[0].colour if node.instances else parts.NO_EVIDENCE


def _dot_text(text: str) -> str:
    """Graphviz reads HTML's entities and its own backslash codes in a label."""
    return visible(text).replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;")


def _mermaid_text(text: str) -> str:
    return _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", visible(text))
