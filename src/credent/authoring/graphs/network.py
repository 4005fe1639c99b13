"""The rules as a network of sentences, values and rules, with what one case makes of them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from itertools import product
from types import SimpleNamespace
from typing import Any

from attrs import field, frozen

from credent.authoring.graphs import parts
from credent.authoring.graphs.notations import as_dot, as_mermaid
from credent.authoring.graphs.parts import Edge, EdgeKind, GraphNode, Instance
from credent.authoring.graphs.svg import as_svg
from credent.authoring.graphs.values import LetRules, let_rules, value_node
from credent.compiler import ir
from credent.compiler.normalise import premise_of
from credent.compiler.program import Program, compiled
from credent.compiler.schemas import Location, SentenceSchema
from credent.consultation import Result
from credent.errors import CredentError, Place, UnknownStatement, assert_never
from credent.events import Event, Firing, ValueDecided
from credent.experta_compat.facts import Belief
from credent.explanation.goals import Goal
from credent.explanation.scenarios import Scenario
from credent.explanation.subjects import Subject, session_in
from credent.files import FilePath, suffix_of
from credent.language.writing import spell_condition, spell_rule
from credent.model.conditions import expressions_in, patterns_in
from credent.model.expressions import aggregates_in, names_in
from credent.model.patterns import Pattern
from credent.model.rules import (
    Action,
    Assert,
    Assignment,
    Call,
    Halt,
    Inference,
    ModelRule,
    Retract,
    Ruleset,
    expressions_of,
    outcomes_of,
)
from credent.model.statements import Statement, Variable, spell_token
from credent.model.unify import overlaps, unify
from credent.output import written_whole
from credent.runtime import Inspector, Session
from credent.values.merging import Contradicted
from credent.values.near_misses import did_you_mean

FORMATS = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}

#: How many statements a sentence with variables shows.
MAX_INSTANCES = 5


@frozen
class RuleGraph:
    name: str
    nodes: tuple[GraphNode, ...] = field(repr=False)
    edges: tuple[Edge, ...] = field(repr=False)
    #: It shows an engine, which keeps no history: a rule that does not fire may have fired.
    is_present: bool = field(default=False, repr=False)

    def svg(self) -> str:
        return as_svg(
            self.name,
            self.nodes,
            self.edges,
            "does not fire now" if self.is_present else "did not fire",
        )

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
        format = format or FORMATS.get(suffix_of(path))
        if format is None:
            hint = "end it with .svg, .dot or .mmd; a browser or rsvg-convert makes a PNG of an SVG"
            raise CredentError("the name says no format of a graph", Place(os.fspath(path)), hint)
        content = self.written_as(format).encode()
        with written_whole(path, inputs) as scratch, open(scratch, "wb") as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        return self.svg()


def graph(subject: Ruleset | Subject, goal: str | Belief | None = None) -> RuleGraph:
    """The network of a ruleset or, with its certainties, that of a result or an engine.

    With a goal, it holds only what affects that statement, or the LET of that name.
    """
    session = Session(compiled(subject)) if isinstance(subject, Ruleset) else session_in(subject)
    evidence = None if isinstance(subject, Ruleset) else _Evidence(session, _ever_fired(subject))
    builder = _GraphBuilder(session.program)
    kept: Sequence[int] = range(len(builder.members))
    if isinstance(goal, str) and goal in builder.names:
        kept = builder.beneath([builder.names[goal]])
    elif goal is not None:
        try:
            location = session.locate(goal)
        except UnknownStatement as error:
            hint = did_you_mean(str(goal), builder.names) or error.hint
            raise UnknownStatement(error.cause, hint=hint) from None
        wanted = Goal.at(location, session.program.vocabulary)
        kept = builder.beneath(builder.covering(wanted) if evidence else builder.naming(wanted))
        if evidence:
            evidence.focus_on(location)
    renumbered = {old: new for new, old in enumerate(kept)}
    edges = [
        Edge(renumbered[source], renumbered[target], link)
        for source, target, link in builder.edges
        if source in renumbered and target in renumbered
    ]
    nodes = [builder.node(at, evidence) for at in kept]
    name, is_engine = (
        os.path.basename(session.program.ruleset.name),
        not isinstance(subject, (Ruleset, Result)),
    )
    return RuleGraph(name, tuple(nodes), tuple(edges), is_engine)


def _ever_fired(subject: Subject) -> set[int]:
    """The ids of the rules. A result keeps only the firings that stand, so its case runs again."""
    fired: set[int] = set()

    def record(events: Iterable[Event]) -> None:
        fired.update(id(e.rule) for e in events if isinstance(e, (Firing, ValueDecided)))

    if isinstance(subject, Result) and subject.actions:
        Scenario.of(subject).run(listener=SimpleNamespace(record=record))
    return fired


class _GraphBuilder:
    """What each rule reads and writes. Sentences that differ only in names are one."""

    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        #: Sentences, the names of inputs and LETs, and rules.
        self.members: list[Goal | str | Inference | Action | LetRules] = []
        self.edges: dict[Edge, None] = {}
        self.names: dict[str, int] = {}
        self._positions: dict[Goal, int] = {}
        self._read: dict[Goal, None] = {}
        self._written: dict[Goal, None] = {}
        self._choices = _plain_choices(program)
        for rules in (program.ruleset.inferences, let_rules(program), program.ruleset.actions):
            for rule in rules:
                self._add(rule)
        for name in program.inputs.top:
            self._name(name)
        self._link_overlaps()
        self._link_choices()
        self._concluded = {target for _, target, link in self.edges if link != "retract"}

    def node(self, at: int, evidence: _Evidence | None) -> GraphNode:
        member, facts = self.members[at], evidence.facts if evidence else None
        if isinstance(member, Goal):
            found = evidence.instances(member) if evidence else (None, 0)
            return parts.SentenceNode(str(member), at in self._concluded, *found)
        if isinstance(member, str):
            return value_node(member, self._program, facts)
        if isinstance(member, LetRules):
            node, rules = member.node(facts), list[ModelRule](member.rules)
        else:
            cf, rules = member.cf if isinstance(member, Inference) else None, [member]
            fired = evidence.has_fired(member) if evidence else None
            node = parts.RuleNode(member.name, spell_rule(member), cf, self._notes(member), fired)
        if evidence and not node.fired and not evidence.ever_fired.isdisjoint(map(id, rules)):
            return node._replace(fired=True, withdrawn=True)
        return node

    def covering(self, goal: Goal) -> list[int]:
        """The sentences that a statement fits, or the input that it is a choice of."""
        found = [at for each, at in self._positions.items() if each.covers(goal)]
        return [*found, self.names[self._choices[goal]]] if goal in self._choices else found

    def naming(self, goal: Goal) -> list[int]:
        """As `covering`. Without facts to show it by, the statement gets a box of its own."""
        found = self.covering(goal)
        if not found or goal in self._positions or goal in self._choices:
            return found
        self.edges.update((Edge(at, len(self.members), "fits"), None) for at in found)
        self.members.append(goal)
        return [len(self.members) - 1]

    def beneath(self, frontier: list[int]) -> list[int]:
        """These members, and all that leads to them."""
        sources: dict[int, list[int]] = {}
        for edge in self.edges:
            sources.setdefault(edge.target, []).append(edge.source)
        reached = set(frontier)
        for at in frontier:
            fresh = set(sources.get(at, ())) - reached
            reached |= fresh
            frontier += fresh
        return sorted(reached)

    def _add(self, member: Inference | Action | LetRules) -> None:
        rules = member.rules if isinstance(member, LetRules) else [member]
        reads = [each for rule in rules for each in self._sources(rule)]
        at = len(self.members)
        self.members.append(member)
        self.edges.update((Edge(source, at, link), None) for source, link in reads)
        for rule in rules:
            if isinstance(rule, Assignment):
                self.edges[Edge(at, self._name(rule.output), "let")] = None
            for pattern, link in _writes(rule):
                self.edges[Edge(at, self._sentence(pattern, self._written), link)] = None

    def _sources(self, rule: ModelRule) -> Iterator[tuple[int, EdgeKind]]:
        for pattern, link in _reads(premise_of(rule)):
            name = self._chosen(pattern)
            yield (self._name(name), "if") if name else (self._sentence(pattern, self._read), link)
        for name in (name for each in expressions_of(rule) for name in names_in(each)):
            yield self._name(self._program.inputs.root_of(name)), "if"

    def _chosen(self, pattern: Pattern) -> str | None:
        return self._choices.get(Goal.of(pattern, {}, self._vocabulary)) if self._choices else None

    def _name(self, name: str) -> int:
        if name not in self.names:
            self.names[name] = len(self.members)
            self.members.append(name)
        return self.names[name]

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
                for writer, reader in product(writers, readers):
                    source, target = self._positions[written[writer]], self._positions[read[reader]]
                    if source != target:
                        self.edges[Edge(source, target, "fits")] = None

    def _link_choices(self) -> None:
        """A `one of` tells the sentences that its choices fit."""
        for name, locations in self._program.tables.choices.items():
            choices = [Goal.at(each, self._vocabulary) for each in locations.values()]
            for goal, at in self._positions.items():
                if any(map(goal.covers, choices)):
                    self.edges[Edge(self.names[name], at, "fits")] = None

    def _notes(self, rule: Inference | Action) -> tuple[str, ...]:
        """What the edges do not show."""
        nodes = ir.walk(premise_of(rule))
        joins = {ir.AllOf: "AND", ir.AnyOf: "OR"}
        used = dict.fromkeys(joins[type(n)] for n in nodes if type(n) in joins and ir.children(n))
        notes = [" of ".join(used) + "s" * (len(used) > 1)] if used else []
        for node in nodes:
            if isinstance(node, ir.Guard):
                notes.append("NOT " * node.negated + spell_condition(node.test))
        if expressions_in(rule.premise) or any(map(self._chosen, patterns_in(rule.premise))):
            notes = [spell_condition(rule.premise)]
        for effect in rule.effects if isinstance(rule, Action) else ():
            if isinstance(effect, (Call, Halt)):
                notes.append(f"CALL {effect.function}" if isinstance(effect, Call) else "HALT")
        return tuple(notes)


def _plain_choices(program: Program) -> dict[Goal, str]:
    """The input of each choice that no rule concludes. Rules are joined straight to that."""
    vocabulary, rules = program.vocabulary, program.ruleset.rules if program.inputs.chosen else ()
    written = {Goal.of(each, {}, vocabulary) for rule in rules for each in outcomes_of(rule)}
    choices = program.tables.choices.items()
    goals = {Goal.at(at, vocabulary): name for name, each in choices for at in each.values()}
    return {goal: name for goal, name in goals.items() if not any(w.covers(goal) for w in written)}


def _reads(node: ir.Node, link: EdgeKind = "if") -> Iterator[tuple[Pattern, EdgeKind]]:
    match node:
        case ir.Atom():
            yield node.pattern, "not" if node.sign < 0 else link
        case ir.NoneOf() | ir.NoEvidence():
            link = "not" if isinstance(node, ir.NoneOf) else "unknown"
        case ir.AllOf() | ir.AnyOf() | ir.Some() | ir.BestOf() | ir.Every() | ir.HasEvidence():
            pass
        case ir.Graded() | ir.Bind():
            yield from ((each.pattern, "if") for each in aggregates_in(node.expression))
        case ir.Guard():
            return
        case _:
            assert_never(node)
    for child in ir.children(node):
        yield from _reads(child, link)


def _writes(rule: ModelRule) -> Iterator[tuple[Pattern, EdgeKind]]:
    if isinstance(rule, Inference):
        yield rule.conclusion, "against" if rule.cf < 0 else "for"
        return
    for effect in rule.effects if isinstance(rule, Action) else ():
        if isinstance(effect, (Assert, Retract)):
            yield effect.pattern, "assert" if isinstance(effect, Assert) else "retract"


class _Evidence:
    """What a session believes of each sentence, and which rules fired."""

    def __init__(self, session: Session, ever_fired: set[int]) -> None:
        self._vocabulary, self.ever_fired = session.program.vocabulary, ever_fired
        #: The goal, and its values.
        self._focus: Location | None = None
        self._in_focus: list[Any] = []
        self.facts = facts = Inspector(session)
        self._knows_actions = facts.actions is not None
        self._fired = {*map(id, facts.fired()), *(id(each.rule) for each in facts.actions or ())}

    def focus_on(self, goal: Location) -> None:
        schema, values = self._vocabulary.schemas[goal[0]], self._vocabulary.statement(*goal).values
        places = schema.places if isinstance(schema, SentenceSchema) else range(len(values))
        self._focus, self._in_focus = goal, [values[at] for at in places]

    def has_fired(self, rule: Inference | Action) -> bool | None:
        known = isinstance(rule, Inference) or self._knows_actions
        return id(rule) in self._fired if known else None

    def instances(self, goal: Goal) -> tuple[tuple[Instance, ...], int]:
        """Those about the goal, the contradicted and the most certain, and how many more fit."""
        keys, statement_at = self._keys(goal), partial(self._vocabulary.statement, goal.table)
        if self._focus and self._in_focus and self._focus[0] == goal.table:
            _, own = self._focus
            if own not in keys and _fits(statement_at(own), goal):
                keys = [own, *keys]
        certainties = {key: self.facts.evidence((goal.table, key)) for key in keys}

        def precedence(key: Any) -> tuple[Any, ...]:
            cf, values = certainties[key], statement_at(key).values if self._in_focus else ()
            nearness = (goal.table, key) == self._focus, sum(v in values for v in self._in_focus)
            return (
                *(-each for each in nearness),
                not isinstance(cf, Contradicted),
                -(cf or 0.0),
                str(key),
            )

        shown = []
        for key in nsmallest(MAX_INSTANCES, keys, key=precedence):
            statement, cf = statement_at(key), certainties[key]
            values = _values(goal, statement)
            shown.append(Instance(str(statement), values, cf or 0.0, isinstance(cf, Contradicted)))
        return tuple(shown), len(keys) - len(shown)

    def _keys(self, goal: Goal) -> Collection[Any]:
        schema, literals = self._vocabulary.sentences.get(goal.table), goal.literals()
        places = enumerate(schema.places if schema else ())
        keys = self.facts.keys(goal.table, {n: literals[at] for n, at in places if at in literals})
        variables = [term for term in goal.terms if isinstance(term, Variable)]
        if schema and len(variables) == len(set(variables)):
            return keys
        return [key for key in keys if _fits(self._vocabulary.statement(goal.table, key), goal)]


def _fits(statement: Statement, goal: Goal) -> bool:
    if goal.kind is None:
        return unify(zip(goal.terms, statement.values)) is not None
    pattern = Pattern(statement.values, statement.kind, statement.fields)
    return set(goal.fields) <= set(statement.fields) and goal.meet(pattern) is not None


def _values(goal: Goal, statement: Statement) -> str:
    literals = goal.literals()
    names = statement.fields or range(len(statement.values))
    data = (value for name, value in zip(names, statement.values) if name not in literals)
    return ", ".join(map(spell_token, data))
