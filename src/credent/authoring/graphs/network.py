"""The rules as a network of sentences and rules, with what some facts make of each."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import field, frozen

from credent.authoring.graphs.evidence import Evidence
from credent.authoring.graphs.notations import as_dot, as_mermaid
from credent.authoring.graphs.parts import Edge, Link, RuleNode, SentenceNode, Vertex
from credent.authoring.graphs.svg import as_svg
from credent.compiler.graph_algorithms import overlaps
from credent.compiler.ir import (
    AllOf,
    AnyOf,
    Atom,
    BestOf,
    Every,
    Guard,
    HasEvidence,
    Node,
    NoEvidence,
    NoneOf,
    Some,
    children,
    walk,
)
from credent.compiler.normalise import premise_of
from credent.compiler.program import Program, compiled
from credent.errors import CredentError, Place, assert_never
from credent.explanation.goals import Goal
from credent.explanation.subjects import Subject, session_in
from credent.files import FilePath
from credent.language.writing import spell_condition, spell_rule
from credent.model.conditions import Pattern
from credent.model.rules import Action, Assert, Call, Halt, Inference, Retract, Ruleset
from credent.output import written_whole
from credent.runtime import Session

FORMATS = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}


@frozen
class Graph:
    name: str
    nodes: tuple[Vertex, ...] = field(repr=False)
    edges: tuple[Edge, ...] = field(repr=False)

    def svg(self) -> str:
        return as_svg(self.name, self.nodes, self.edges)

    def dot(self) -> str:
        return as_dot(self.nodes, self.edges)

    def mermaid(self) -> str:
        return as_mermaid(self.nodes, self.edges)

    def written_as(self, format: str) -> str:
        writers = {"svg": self.svg, "dot": self.dot, "mermaid": self.mermaid}
        if format not in writers:
            raise CredentError(f'"{format}" is not a format', hint=f"give {', '.join(writers)}")
        return writers[format]()

    def save(
        self, path: FilePath, format: str | None = None, *, inputs: Iterable[FilePath] = ()
    ) -> None:
        """Write it in the format that is given, or else in the one that the suffix names.

        None of `inputs` is ever overwritten.
        """
        format = format or FORMATS.get(os.path.splitext(path)[1].lower())
        if format is None:
            hint = "end it with .svg, .dot or .mmd; a browser or rsvg-convert makes a PNG of an SVG"
            raise CredentError("the name says no format of a graph", Place(os.fspath(path)), hint)
        content = self.written_as(format).encode()
        with written_whole(path, inputs) as scratch, open(scratch, "wb") as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        return self.svg()


def graph(subject: Ruleset | Subject, goal: Any = None) -> Graph:
    """The network of a ruleset or, with its certainties, that of a result or an engine.

    With a goal, it holds only what bears on that statement.
    """
    session = Session(compiled(subject)) if isinstance(subject, Ruleset) else session_in(subject)
    evidence = None if isinstance(subject, Ruleset) else Evidence(session)
    wiring = _Wiring(session.program)
    kept: Sequence[int] = range(len(wiring.members))
    if goal is not None:
        kept = wiring.beneath(Goal.at(session.read_known(goal)[:2], session.program.vocabulary))
    renumbered = {old: new for new, old in enumerate(kept)}
    edges = [
        Edge(renumbered[source], renumbered[target], link)
        for source, target, link in wiring.edges
        if source in renumbered and target in renumbered
    ]
    nodes = [wiring.node(at, evidence) for at in kept]
    return Graph(os.path.basename(session.program.ruleset.name), tuple(nodes), tuple(edges))


class _Wiring:
    """Which sentence each rule reads and writes. Sentences that differ only in names are one."""

    def __init__(self, program: Program) -> None:
        self._vocabulary = program.vocabulary
        self.members: list[Goal | Inference | Action] = []
        self.edges: dict[Edge, None] = {}
        self._positions: dict[Goal, int] = {}
        self._read: dict[Goal, None] = {}
        self._written: dict[Goal, None] = {}
        for rule in program.ruleset.rules:
            self._add(rule)
        self._link_overlaps()
        self._concluded = {target for _, target, link in self.edges if link != "retract"}

    def node(self, at: int, evidence: Evidence | None) -> Vertex:
        member = self.members[at]
        if isinstance(member, Goal):
            found = evidence.instances(member) if evidence else (None, 0)
            return SentenceNode(str(member), at in self._concluded, *found)
        cf = member.cf if isinstance(member, Inference) else None
        fired = evidence.has_fired(member) if evidence else None
        return RuleNode(member.name, spell_rule(member), cf, _notes(member), fired)

    def beneath(self, goal: Goal) -> list[int]:
        """The sentences that a statement fits, and all that leads to them."""
        sources: dict[int, list[int]] = {}
        for edge in self.edges:
            sources.setdefault(edge.target, []).append(edge.source)
        frontier = [at for each, at in self._positions.items() if each.covers(goal)]
        reached = set(frontier)
        for at in frontier:
            fresh = set(sources.get(at, ())) - reached
            reached |= fresh
            frontier += fresh
        return sorted(reached)

    def _add(self, rule: Inference | Action) -> None:
        reads = [(self._sentence(p, self._read), link) for p, link in _reads(rule)]
        at = len(self.members)
        self.members.append(rule)
        self.edges.update((Edge(source, at, link), None) for source, link in reads)
        for pattern, link in _writes(rule):
            self.edges[Edge(at, self._sentence(pattern, self._written), link)] = None

    def _sentence(self, pattern: Pattern, side: dict[Goal, None]) -> int:
        goal = Goal.of(pattern, {}, self._vocabulary)
        if goal not in self._positions:
            self._positions[goal] = len(self.members)
            self.members.append(goal)
        side[goal] = None
        return self._positions[goal]

    def _link_overlaps(self) -> None:
        """`Mike is guilty`, once concluded, is read as `?who is guilty` too."""
        families: dict[Any, tuple[list[Goal], list[Goal]]] = {}
        for side, goals in enumerate((self._written, self._read)):
            for goal in goals:
                families.setdefault((goal.table, goal.kind), ([], []))[side].append(goal)
        for written, read in families.values():
            literals = ([goal.literals() for goal in side] for side in (written, read))
            for writers, readers in overlaps(*literals):
                for source in (self._positions[written[at]] for at in writers):
                    targets = (self._positions[read[at]] for at in readers)
                    self.edges.update(
                        (Edge(source, t, "fits"), None) for t in targets if t != source
                    )


def _reads(rule: Inference | Action) -> Iterator[tuple[Pattern, Link]]:
    def within(node: Node, link: Link) -> Iterator[tuple[Pattern, Link]]:
        match node:
            case Atom():
                yield node.pattern, "not" if node.sign < 0 else link
            case NoneOf() | NoEvidence():
                link = "not" if isinstance(node, NoneOf) else "unknown"
            case Guard() | AllOf() | AnyOf() | Some() | BestOf() | Every() | HasEvidence():
                pass
            case _:
                assert_never(node)
        for child in children(node):
            yield from within(child, link)

    return within(premise_of(rule), "if")


def _writes(rule: Inference | Action) -> Iterator[tuple[Pattern, Link]]:
    if isinstance(rule, Inference):
        yield rule.conclusion, "against" if rule.cf < 0 else "for"
        return
    for effect in rule.effects:
        if isinstance(effect, (Assert, Retract)):
            yield effect.pattern, "assert" if isinstance(effect, Assert) else "retract"


def _notes(rule: Inference | Action) -> tuple[str, ...]:
    """What the edges do not show."""
    nodes = list(walk(premise_of(rule)))
    joins = {AllOf: "AND", AnyOf: "OR"}
    used = dict.fromkeys(joins[type(n)] for n in nodes if type(n) in joins and children(n))
    notes = [" of ".join(used) + "s" * (len(used) > 1)] if used else []
    for node in nodes:
        if isinstance(node, Guard):
            notes.append("NOT " * node.negated + spell_condition(node.test))
    for effect in rule.effects if isinstance(rule, Action) else ():
        if isinstance(effect, (Call, Halt)):
            notes.append(f"CALL {effect.function}" if isinstance(effect, Call) else "HALT")
    return tuple(notes)
