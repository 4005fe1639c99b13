"""What a picture of the rules is made of, and the words and colours that every format uses."""

from __future__ import annotations

from typing import Literal, NamedTuple

from credent.explanation.tree import short_figure
from credent.values.terms import term_for

#: An edge joins a sentence or a value to a rule, or the reverse, or to a sentence that it fits.
EdgeKind = Literal["if", "not", "unknown", "for", "against", "assert", "retract", "let", "fits"]

INK, FAINT, PAPER, NO_EVIDENCE = "#1f2933", "#9aa5b1", "#ffffff", "#f1f3f5"
BLUE, ORANGE, PURPLE, YELLOW = "#2166ac", "#c2500a", "#6f42a0", "#ffe066"
GREEN, GIVEN = "#1b7f5c", "#e3f4ec"

#: Blue against orange, which colour-blind people can tell apart. Dark text is clear on both.
_BELIEF, _DISBELIEF, _NEUTRAL = (96, 170, 232), (245, 150, 85), (255, 255, 255)


class Instance(NamedTuple):
    """A statement that fits a sentence, and has evidence."""

    statement: str
    #: The values of the sentence's variables.
    values: str
    cf: float
    contradicted: bool = False

    @property
    def figure(self) -> str:
        return "contradicted" if self.contradicted else short_figure(self.cf, "+")

    @property
    def verdict(self) -> str:
        return self.figure if self.contradicted else f"{self.figure} {term_for(self.cf)}"

    @property
    def colour(self) -> str:
        return YELLOW if self.contradicted else colour_for(self.cf)


class SentenceNode(NamedTuple):
    text: str
    #: A rule concludes or asserts it.
    concluded: bool
    #: The strongest few statements that fit it. None where there are no facts.
    instances: tuple[Instance, ...] | None = None
    #: How many more there are.
    more: int = 0

    @property
    def colour(self) -> str:
        return INK if self.concluded else FAINT


class ValueNode(NamedTuple):
    """An input or a LET."""

    name: str
    type: str
    is_input: bool
    #: What it is in the case that is drawn, if there is one: `= 7000`, or `missing`.
    value: str | None = None

    @property
    def colour(self) -> str:
        return FAINT if self.is_input else GREEN

    @property
    def fill(self) -> str:
        return NO_EVIDENCE if self.value == "missing" else GIVEN


class RuleNode(NamedTuple):
    name: str
    #: The whole rule.
    text: str
    #: None for an action, and for a rule that gives a value.
    cf: float | None
    #: How its conditions are joined, its comparisons and its calls.
    notes: tuple[str, ...] = ()
    #: None where there are no facts, or no record of the actions.
    fired: bool | None = None
    gives_value: bool = False
    #: It fired, and an action then took away what it rested on.
    withdrawn: bool = False

    @property
    def remarks(self) -> tuple[str, ...]:
        return (*self.notes, *["fired, then withdrawn"] * self.withdrawn)

    @property
    def factor(self) -> str:
        return "" if self.cf is None else f" × {self.cf:g}"

    @property
    def colour(self) -> str:
        if self.fired is False:
            return FAINT
        if self.gives_value:
            return GREEN
        return PURPLE if self.cf is None else ORANGE if self.cf < 0 else BLUE


GraphNode = SentenceNode | ValueNode | RuleNode


class Edge(NamedTuple):
    """Its ends are positions among the graph's nodes."""

    source: int
    target: int
    link: EdgeKind


class Stroke(NamedTuple):
    colour: str
    dashed: bool = False
    label: str = ""


STROKES: dict[EdgeKind, Stroke] = {
    "if": Stroke("#616e7c"),
    "not": Stroke(ORANGE, True, "NOT"),
    "unknown": Stroke("#616e7c", True, "UNKNOWN"),
    "for": Stroke(BLUE),
    "against": Stroke(ORANGE),
    "assert": Stroke(PURPLE, False, "ASSERT"),
    "retract": Stroke(PURPLE, True, "RETRACT"),
    "let": Stroke(GREEN, False, "LET"),
    "fits": Stroke(FAINT, True, "fits"),
}


def colour_for(cf: float) -> str:
    shades = zip(_NEUTRAL, _BELIEF if cf > 0 else _DISBELIEF)
    return "#" + "".join(f"{round(pale + (full - pale) * abs(cf)):02x}" for pale, full in shades)


def visible(text: str) -> str:
    """Text with an escape for each character that shows nothing, or that XML cannot hold."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in text)
