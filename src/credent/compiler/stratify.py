"""The order in which inference rules settle, and the loops that no order can settle."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.graphs import components, overlaps, shortest_path
from credent.compiler.ir import Atom, Node, Quantifier, children
from credent.compiler.pattern_index import kind_of, literals_of, path
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError
from credent.model.conditions import Pattern

#: Nodes are conclusions (0, n), tables (1, n) and the hubs (2, n) that link those which overlap.
_Node = tuple[int, int]
_CONCLUSION, _TABLE, _HUB = range(3)


class Stage(NamedTuple):
    """Rules that settle together: those of one conclusion, or of conclusions that recur."""

    rules: tuple[Derivation, ...]
    recursive: bool
    #: More evidence can only ever add to what it concludes from itself.
    monotone: bool


def stages(rules: Sequence[Derivation], vocabulary: Vocabulary) -> list[Stage]:
    """The stages in order. It also gives each rule its stage, depth and order of firing."""
    graph = _Graph(rules, vocabulary)
    depths: dict[_Node, int] = {}
    found: list[tuple[int, Stage]] = []
    for component in components(graph.edges):
        members = [rule for node in component for rule in graph.rules_at(node)]
        below = [depths.get(each, 0) for node in component for each in graph.edges.get(node, ())]
        depth = max(below, default=0) + bool(members)
        depths.update(dict.fromkeys(component, depth))
        if members:
            recursive = len(component) > 1
            monotone = not recursive or graph.check_recursion(set(component), members)
            found.append((depth, Stage(tuple(members), recursive, monotone)))
    found.sort(key=lambda each: each[0])
    for number, (depth, stage) in enumerate(found):
        for rule in stage.rules:
            rule.stage, rule.depth = number, depth
    by_precedence = sorted(rules, key=lambda each: (each.depth, -each.rule.salience, -each.rule.cf))
    for order, rule in enumerate(by_precedence):
        rule.order = order
    return [
        stage._replace(rules=tuple(sorted(stage.rules, key=lambda rule: rule.order)))
        for _, stage in found
    ]


class _Graph:
    """Edges run from a conclusion to the tables that its rules read, and on to their sources."""

    def __init__(self, rules: Sequence[Derivation], vocabulary: Vocabulary) -> None:
        groups: dict[Hashable, list[Derivation]] = {}
        self._patterns: dict[int, Pattern] = {}
        for rule in rules:
            literals = tuple(literals_of(rule.conclusion, but={}).items())
            groups.setdefault(
                (kind_of(rule.conclusion), rule.conclusion.fields, literals), []
            ).append(rule)
            for atom, table in rule.reads.items():
                if table not in self._patterns:
                    self._patterns[table] = vocabulary.respelled(atom.pattern)
        self._groups = list(groups.values())
        self.edges: dict[_Node, list[_Node]] = {
            (_CONCLUSION, number): [(_TABLE, t) for rule in group for t in rule.reads.values()]
            for number, group in enumerate(self._groups)
        }
        self._link_overlaps()

    def rules_at(self, node: _Node) -> Sequence[Derivation]:
        return self._groups[node[1]] if node[0] == _CONCLUSION else ()

    def check_recursion(self, component: set[_Node], members: Sequence[Derivation]) -> bool:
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
                for atom, negated in _polarities(rule.premise):
                    table = (_TABLE, rule.reads[atom])
                    if table in component and negated:
                        cause = "these rules form a loop through NOT, UNKNOWN or FORALL"
                        raise self._loop_error(cause, inner, node, table)
                    if table in component and (rule.factor < 0 or atom.sign == 0):
                        monotone = False
        return monotone

    def _link_overlaps(self) -> None:
        families: dict[Hashable, tuple[list[int], list[int]]] = {}
        for table, pattern in self._patterns.items():
            families.setdefault(kind_of(pattern), ([], []))[0].append(table)
        for number, group in enumerate(self._groups):
            families.setdefault(kind_of(group[0].conclusion), ([], []))[1].append(number)
        for tables, groups in families.values():
            read = [self._patterns[table] for table in tables]
            written = [self._groups[number][0].conclusion for number in groups]
            wanted = {path(field)[0]: False for pattern in read for field in pattern.fields}
            left = [_fixed(pattern, {}) for pattern in read]
            for readers, writers in overlaps(left, [_fixed(each, wanted) for each in written]):
                hub = (_HUB, len(self.edges))
                self.edges[hub] = [(_CONCLUSION, groups[at]) for at in writers]
                for at in readers:
                    self.edges.setdefault((_TABLE, tables[at]), []).append(hub)

    def _is_ground(self, node: _Node) -> bool:
        if node[0] == _HUB:
            return True
        rules = self.rules_at(node)
        pattern = rules[0].conclusion if rules else self._patterns[node[1]]
        return all(variable is pattern.certainty for variable in pattern.variables)

    def _loop_error(
        self, cause: str, edges: Mapping[_Node, list[_Node]], start: _Node, table: _Node
    ) -> CredentError:
        loop = [start, *shortest_path(edges, table, start)]
        steps = [
            (next(rule for rule in self.rules_at(node) if read[1] in rule.reads.values()), read[1])
            for node, read in pairwise(loop)
            if node[0] == _CONCLUSION
        ]
        told = (
            f'{r.rule.name} concludes "{r.conclusion}" from "{self._patterns[t]}"' for r, t in steps
        )
        hint = "a statement may not be evidence for itself"
        return CredentError(f"{cause}: {', and '.join(told)}", steps[0][0].rule.place, hint)


def _fixed(pattern: Pattern, lacking: Mapping[Any, bool]) -> dict[Any, Any]:
    """Its literals, and which fields it has: a pattern cannot match what lacks one of its own."""
    fields = {**lacking, **{path(field)[0]: True for field in pattern.fields}}
    return {**literals_of(pattern, but={}), **{(name,): has for name, has in fields.items()}}


def _polarities(node: Node, negated: bool = False) -> Iterator[tuple[Atom, bool]]:
    if isinstance(node, Atom):
        yield node, negated or node.sign < 0
    negated = negated or (isinstance(node, Quantifier) and (node.kind != "some" or node.open))
    for child in children(node):
        yield from _polarities(child, negated)
