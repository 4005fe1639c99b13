"""Clauses: each rule as the claims that it needs, in each way that its premise can hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import prod
from typing import Any

from credent.authoring.lint.claims import SINGLE, Claim, Claims, Role, conflict
from credent.compiler import ir
from credent.compiler.normalise import branches, premise_of
from credent.compiler.program import Program
from credent.compiler.vocabulary import Vocabulary
from credent.errors import assert_never
from credent.language.writing import spell_condition
from credent.model.conditions import Condition, Not, Unknown
from credent.model.expressions import (
    Comparison,
    Constant,
    aggregates_in,
    leaves,
    operands_of,
    substituted,
)
from credent.model.patterns import Pattern
from credent.model.rules import Action, Assert, Call, Effect, Inference, ModelRule, Retract
from credent.values.thresholds import threshold_in_force

#: ORs that would multiply out to more branches than this are each compared whole.
MAX_BRANCHES = 64

_ROLES = {1: Role.FOR, -1: Role.AGAINST, 0: Role.KNOWN}
NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Clause:
    def __init__(self, rule: ModelRule, at: int, program: Program, threshold: float) -> None:
        self.rule, self._vocabulary = rule, program.vocabulary
        #: The rule's place among all the rules.
        self.position = at
        self.threshold = threshold_in_force(rule.threshold, threshold)
        self._conditions: dict[Claim, Condition] = {}
        #: All of the premise.
        self.whole = premise_of(rule)
        #: Whether its ORs are too many to multiply out.
        self.is_tangled = _count_branches(self.whole) > MAX_BRANCHES
        conjunctions = map(ir.AllOf, branches(self.whole, lambda _: self.is_tangled))
        ways = {node: self._branch(node.parts) for node in conjunctions}
        conflicts = {node: conflict(way) for node, way in ways.items()}
        possible = tuple(node for node in ways if conflicts[node] is None)
        #: The ways in which the premise can hold. Those that conflict with themselves are left out.
        self.branches = [ways[node] for node in possible]
        #: The same, as a premise for the interpreter.
        self.premise = ir.AnyOf(possible)
        #: Two claims that cannot both hold, from the first branch that was left out.
        self.conflict = next(filter(None, conflicts.values()), None)
        # The outcome is what the rule concludes or does, whatever the cf.
        if isinstance(rule, Inference):
            self.outcome = about(rule.conclusion, Role.OUTCOME, program.vocabulary)
            self.factor = rule.cf * program.sources.weight(rule.source)
        else:
            effects = rule.effects if isinstance(rule, Action) else ()
            self.outcome, self.factor = _effects(effects, program.vocabulary), 1.0

    def spell(self, claim: Claim) -> str:
        """The claim as this rule words it."""
        return f'"{spell_condition(self._conditions[claim])}"'

    def _branch(self, nodes: tuple[ir.Node, ...]) -> Claims:
        return tuple(dict.fromkeys(claim for node in nodes for claim in self._claims(node)))

    def _claims(self, node: ir.Node) -> Iterator[Claim]:
        match node:
            case ir.Atom():
                claim = claim_of(node, self._vocabulary)
                yield self._noted(claim, Not(node.pattern) if node.sign < 0 else node.pattern)
                if node.pattern.certainty:
                    yield Claim(Role.OPAQUE, claim.subject, (*claim.terms, node.pattern.certainty))
            case ir.Guard(Comparison() as test, negated):
                yield self._noted(_comparison(test, negated), Not(test) if negated else test)
            case ir.NoEvidence() | ir.HasEvidence():
                pattern, unknown = ir.atoms(node)[0].pattern, isinstance(node, ir.NoEvidence)
                claim = about(pattern, Role.UNKNOWN if unknown else Role.KNOWN, self._vocabulary)
                yield self._noted(claim, Unknown(pattern) if unknown else Not(Unknown(pattern)))
            case ir.AllOf() | ir.AnyOf():
                variables = sorted(ir.free(node), key=lambda variable: variable.name)
                parts = frozenset(self._branch(node.parts))
                yield Claim(Role.OPAQUE, (type(node), parts), tuple(variables))
            case ir.Graded() | ir.Bind():
                # What an aggregate counts depends on the threshold.
                counts = self.threshold if aggregates_in(node.expression) else None
                sense = node.negated if isinstance(node, ir.Graded) else node.variable
                yield Claim(Role.OPAQUE, (node.expression, sense, counts), node.variables)
            case ir.Guard() | ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
                yield Claim(Role.OPAQUE, node, ())
            case _:
                assert_never(node)

    def _noted(self, claim: Claim, condition: Condition) -> Claim:
        self._conditions.setdefault(claim, condition)
        return claim


def about(pattern: Pattern, role: Role, vocabulary: Vocabulary) -> Claim:
    if pattern.kind is not None:
        return Claim(role, (pattern.kind, pattern.fields, pattern.checks), pattern.terms)
    schema = vocabulary.sentence_schema(pattern)
    return Claim(role, schema.number, tuple([pattern.terms[at] for at in schema.places]))


def claim_of(atom: ir.Atom, vocabulary: Vocabulary) -> Claim:
    return about(atom.pattern, _ROLES[atom.sign], vocabulary)


def _count_branches(node: ir.Node) -> int:
    if isinstance(node, (ir.AllOf, ir.AnyOf)):
        counts = map(_count_branches, node.parts)
        return prod(counts) if isinstance(node, ir.AllOf) else sum(counts)
    return 1


def _comparison(test: Comparison, negated: bool) -> Claim:
    """Every order is turned into `<` or `<=`, so `?t > 38` and `38 < ?t` are one claim."""
    operator = NEGATED[test.operator] if negated else test.operator
    sides = (test.right, test.left) if ">" in operator else (test.left, test.right)
    # The form of a side is its arithmetic, without its variables and constants.
    forms = (substituted(s, lambda _: Constant(None)) if operands_of(s) else SINGLE for s in sides)
    found = (leaf for side in sides for leaf in leaves(side))
    terms = tuple(leaf.value if isinstance(leaf, Constant) else leaf for leaf in found)
    return Claim(Role.COMPARISON, (operator.replace(">", "<"), *forms), terms)


def _effects(effects: tuple[Effect, ...], vocabulary: Vocabulary) -> Claim:
    subjects: list[Hashable] = []
    terms: list[Any] = []
    for effect in effects:
        if isinstance(effect, (Assert, Retract)):
            claim = about(effect.pattern, Role.OUTCOME, vocabulary)
            subjects.append((claim.subject, getattr(effect, "cf", None), effect.source))
            terms += claim.terms
        elif isinstance(effect, Call):
            subjects.append((effect.function, len(effect.arguments)))
            terms += effect.arguments
        else:
            subjects.append(effect)
    return Claim(Role.OUTCOME, tuple(subjects), tuple(terms))
