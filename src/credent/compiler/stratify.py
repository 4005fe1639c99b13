"""The order in which inference rules settle, and the loops that no order can settle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.graph_algorithms import components, shortest_path
from credent.compiler.pattern_index import kind_of, literals_of
from credent.compiler.rule_plans import PlannedInference
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError, assert_never
from credent.model.conditions import Pattern
from credent.model.statements import field_path
from credent.model.unify import overlaps


class _Vertex(NamedTuple):
    """A group of rules with one conclusion, a table, or a hub that links those which overlap."""

    role: int
    number: int


_CONCLUSION, _TABLE, _HUB = range(3)


class Stage(NamedTuple):
    """A stratum: the rules of one conclusion, or of conclusions that depend on each other."""

    rules: tuple[Any, ...]
    recursive: bool
    #: More evidence can only ever add to what it concludes from itself.
    monotone: bool
    #: It may run as straight-line code.
    is_straight: bool


def stratify(rules: Sequence[PlannedInference], vocabulary: Vocabulary) -> list[Stage]:
    """The stages in order. It also gives each rule its stage, depth and order of firing.

    Straight stages stand together as far as they can: the even phases are theirs.
    """
    graph = _Dependencies(rules, vocabulary)
    depths: dict[_Vertex, int] = {}
    phases: dict[_Vertex, int] = {}
    found: dict[tuple[int, int], list[Stage]] = {}
    for component in components(graph.edges):
        members = [rule for node in component for rule in graph.rules_at(node)]
        below = [each for node in component for each in graph.edges.get(node, ())]
        depth = max([depths.get(each, 0) for each in below], default=0) + bool(members)
        phase = max([phases.get(each, 0) for each in below], default=0)
        if members:
            recursive = len(component) > 1
            monotone = not recursive or graph.check_recursion(set(component), members)
            is_straight = not recursive and all(rule.is_propositional for rule in members)
            phase += phase % 2 == is_straight
            stage = Stage(tuple(members), recursive, monotone, is_straight)
            found.setdefault((phase, depth), []).append(stage)
            for rule in members:
                rule.depth = depth
        depths.update(dict.fromkeys(component, depth))
        phases.update(dict.fromkeys(component, phase))
    by_precedence = sorted(rules, key=lambda each: (each.depth, -each.rule.salience, -each.rule.cf))
    for order, rule in enumerate(by_precedence):
        rule.order = order
    stages = [stage for place in sorted(found) for stage in found[place]]
    for number, stage in enumerate(stages):
        for rule in stage.rules:
            rule.stage = number
    return [each._replace(rules=tuple(sorted(each.rules, key=_order))) for each in stages]


def _order(rule: PlannedInference) -> int:
    return rule.order


class _Dependencies:
    """Edges run from a conclusion to the tables that its rules read, and on to their sources."""

    def __init__(self, rules: Sequence[PlannedInference], vocabulary: Vocabulary) -> None:
        groups: dict[Hashable, list[PlannedInference]] = {}
        self._patterns: dict[int, Pattern] = {}
        for rule in rules:
            literals = tuple(literals_of(rule.conclusion).items())
            conclusion = kind_of(rule.conclusion), rule.conclusion.fields, literals
            groups.setdefault(conclusion, []).append(rule)
            for atom, table in rule.reads.items():
                if table not in self._patterns:
                    self._patterns[table] = vocabulary.respelled(atom.pattern)
        self._groups = list(groups.values())
        self.edges: dict[_Vertex, list[_Vertex]] = {
            _Vertex(_CONCLUSION, number): [
                _Vertex(_TABLE, t) for rule in group for t in rule.reads.values()
            ]
            for number, group in enumerate(self._groups)
        }
        self._link_overlaps()

    def rules_at(self, node: _Vertex) -> Sequence[PlannedInference]:
        return self._groups[node.number] if node.role == _CONCLUSION else ()

    def check_recursion(self, component: set[_Vertex], members: Sequence[PlannedInference]) -> bool:
        """Refuse what cannot recur, and say whether the rest is monotone."""
        inner = {
            n: [each for each in self.edges[n] if each in component] for n in sorted(component)
        }
        ground = {node: edges for node, edges in inner.items() if self._is_ground(node)}
        for loop in components(ground):
            if len(loop) > 1:
                start = min(loop)
                through = next(node for node in ground[start] if node in loop)
                raise self._loop_error("these rules form a loop", ground, start, through)
        monotone = True
        for node in inner:
            for rule in self.rules_at(node):
                for atom, negated in _negations(rule.premise):
                    table = _Vertex(_TABLE, rule.reads[atom])
                    if table in component and negated:
                        cause = "these rules form a loop through NOT, UNKNOWN or FORALL"
                        raise self._loop_error(cause, inner, node, table)
                    if table in component and (rule.factor < 0 or atom.sign == 0):
                        monotone = False
        return monotone

    def _link_overlaps(self) -> None:
        reading: dict[Hashable, list[int]] = defaultdict(list)
        writing: dict[Hashable, list[int]] = defaultdict(list)
        for table, pattern in self._patterns.items():
            reading[kind_of(pattern)].append(table)
        for number, group in enumerate(self._groups):
            writing[kind_of(group[0].conclusion)].append(number)
        for kind, tables in reading.items():
            groups = writing[kind]
            read = [self._patterns[table] for table in tables]
            written = [self._groups[number][0].conclusion for number in groups]
            wanted = {field_path(field)[0]: False for pattern in read for field in pattern.fields}
            left = [_fixed(pattern, {}) for pattern in read]
            for readers, writers in overlaps(left, [_fixed(each, wanted) for each in written]):
                hub = _Vertex(_HUB, len(self.edges))
                self.edges[hub] = [_Vertex(_CONCLUSION, groups[at]) for at in writers]
                for at in readers:
                    self.edges.setdefault(_Vertex(_TABLE, tables[at]), []).append(hub)

    def _is_ground(self, node: _Vertex) -> bool:
        if node.role == _HUB:
            return True
        rules = self.rules_at(node)
        pattern = rules[0].conclusion if rules else self._patterns[node.number]
        return all(variable is pattern.certainty for variable in pattern.variables)

    def _loop_error(
        self, cause: str, edges: Mapping[_Vertex, list[_Vertex]], start: _Vertex, table: _Vertex
    ) -> CredentError:
        loop = [start, *shortest_path(edges, table, start)]
        steps = [
            (next(rule for rule in self.rules_at(node) if read in rule.reads.values()), read)
            for node, (_, read) in pairwise(loop)
            if node.role == _CONCLUSION
        ]
        told = (
            f'{r.rule.name} concludes "{r.conclusion}" from "{self._patterns[t]}"' for r, t in steps
        )
        hint = "a statement may not be evidence for itself"
        (first, _), *_ = steps
        return CredentError(f"{cause}: {', and '.join(told)}", first.rule.place, hint)


def _fixed(pattern: Pattern, lacking: Mapping[Any, bool]) -> dict[Any, Any]:
    """Its literals, and which fields it has: a pattern cannot match what lacks one of its own."""
    fields = {**lacking, **{field_path(field)[0]: True for field in pattern.fields}}
    return {**literals_of(pattern), **{(name,): has for name, has in fields.items()}}


def _negations(node: ir.Node, negated: bool = False) -> Iterator[tuple[ir.Atom, bool]]:
    """Each atom, and whether its table must be complete before the node can be judged."""
    match node:
        case ir.Atom():
            yield node, negated or node.sign < 0
        case ir.NoneOf() | ir.Every() | ir.NoEvidence() | ir.HasEvidence():
            negated = True
        case ir.Guard() | ir.AllOf() | ir.AnyOf() | ir.Some() | ir.BestOf():
            pass
        case _:
            assert_never(node)
    for child in ir.children(node):
        yield from _negations(child, negated)
