"""The order in which inference rules and LETs settle."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from credent.compiler.dependencies import Dependencies, Vertex
from credent.compiler.graph_algorithms import components
from credent.compiler.rule_plans import PlannedDecision, PlannedInference
from credent.compiler.vocabulary import Vocabulary

_ORDER = attrgetter("order")


class Stage(NamedTuple):
    """A stratum: the rules of one conclusion, or of conclusions that depend on each other."""

    rules: tuple[Any, ...]
    recursive: bool
    #: More evidence can only ever add to what it concludes from itself.
    monotone: bool
    #: It may run as straight-line code.
    is_straight: bool
    #: A stage that gives a LET its value has this, and no rules.
    decision: Any = None


def stratify(
    rules: Sequence[PlannedInference], decisions: Sequence[PlannedDecision], vocabulary: Vocabulary
) -> list[Stage]:
    """The stages in order. It also gives each rule its depth and order of firing.

    Straight stages stand together as far as they can: the even phases are theirs.
    """
    graph = Dependencies(rules, decisions, vocabulary)
    #: The phase and the depth of each vertex.
    levels: dict[Vertex, tuple[int, int]] = {}
    found: dict[tuple[int, int], list[Stage]] = {}
    for component in components(graph.edges):
        members: list[PlannedInference] = []
        below: list[Vertex] = []
        for node in component:
            members += graph.rules_at(node)
            below += graph.edges.get(node, ())
        phase = depth = 0
        for each in below:
            if level := levels.get(each):
                phase = level[0] if level[0] > phase else phase
                depth = level[1] if level[1] > depth else depth
        depth += bool(members)
        if decisions and (decision := graph.decision_in(component, below)):
            phase += phase % 2 == 0
            found.setdefault((phase, depth), []).append(Stage((), False, True, False, decision))
        elif members:
            recursive = len(component) > 1
            monotone = not recursive or graph.check_recursion(set(component), members)
            is_straight = not recursive
            for rule in members:
                rule.depth = depth
                is_straight &= rule.is_propositional and not rule.needs_values
            phase += phase % 2 == is_straight
            stage = Stage(tuple(members), recursive, monotone, is_straight)
            found.setdefault((phase, depth), []).append(stage)
        for node in component:
            levels[node] = phase, depth
    by_precedence = sorted(rules, key=lambda each: (each.depth, -each.rule.salience, -each.rule.cf))
    for order, rule in enumerate(by_precedence):
        rule.order = order
    stages = (stage for place in sorted(found) for stage in found[place])
    return [Stage(tuple(sorted(each.rules, key=_ORDER)), *each[1:]) for each in stages]
