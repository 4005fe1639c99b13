"""Clauses: each rule as the claims that it needs, in each way that its premise can hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import prod
from typing import Any

from attrs import frozen

from credent.authoring.lint.claims import SINGLE, Claim, Claims, Role, conflict
from credent.authoring.lint.findings import Rule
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
    atoms,
    free,
)
from credent.compiler.normalise import branches, premise_of
from credent.compiler.program import Program
from credent.compiler.vocabulary import Vocabulary
from credent.errors import assert_never
from credent.language.writing import spell_condition
from credent.model.conditions import Condition, Not, Pattern, Unknown
from credent.model.expressions import (
    Comparison,
    Constant,
    Expression,
    leaves,
    operands_of,
    substituted,
)
from credent.model.rules import Assert, Call, Effect, Inference, Retract
from credent.values.thresholds import threshold_in_force

#: ORs that would multiply out to more branches than this are each compared whole.
MAX_BRANCHES = 64

_ROLES = {1: Role.FOR, -1: Role.AGAINST, 0: Role.KNOWN}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


@frozen(eq=False)
class Clause:
    rule: Rule
    #: The rule's place among all the rules.
    position: int
    #: The ways in which the premise can hold. Those that conflict with themselves are left out.
    branches: tuple[Claims, ...]
    #: The same, as a premise for the interpreter.
    premise: Node
    #: Two conditions that rule out one of the others.
    conflict: tuple[Claim, Claim] | None
    #: What it concludes or does, whatever the cf.
    outcome: Claim
    #: The cf times the source's weight, or 1 for an action.
    factor: float
    threshold: float
    conditions: dict[Claim, Condition]

    def spell(self, claim: Claim) -> str:
        """The claim as this rule words it."""
        return f'"{spell_condition(self.conditions[claim])}"'


def clauses_of(program: Program, threshold: float) -> list[Clause]:
    return [
        _clause(rule, position, program, threshold)
        for position, rule in enumerate(program.ruleset.rules)
    ]


def about(pattern: Pattern, role: Role, vocabulary: Vocabulary) -> Claim:
    if pattern.kind is not None:
        return Claim(role, (pattern.kind, pattern.fields, pattern.checks), pattern.terms)
    schema = vocabulary.sentence_schema(pattern)
    return Claim(role, schema.number, tuple([pattern.terms[at] for at in schema.places]))


def claim_of(atom: Atom, vocabulary: Vocabulary) -> Claim:
    return about(atom.pattern, _ROLES[atom.sign], vocabulary)


def _clause(rule: Rule, position: int, program: Program, threshold: float) -> Clause:
    reader = _ClaimReader(program.vocabulary)
    premise = premise_of(rule)
    whole = _count_branches(premise) > MAX_BRANCHES
    conjunctions = branches(premise, lambda _: whole)
    ways = [reader.branch(nodes) for nodes in conjunctions]
    conflicts = [conflict(way) for way in ways]
    if isinstance(rule, Inference):
        outcome = about(rule.conclusion, Role.OUTCOME, program.vocabulary)
        factor = rule.cf * program.sources.weight(rule.source)
    else:
        outcome, factor = _effects(rule.effects, program.vocabulary), 1.0
    return Clause(
        rule,
        position,
        tuple(way for way, found in zip(ways, conflicts) if found is None),
        AnyOf(tuple(AllOf(each) for each, found in zip(conjunctions, conflicts) if found is None)),
        next(filter(None, conflicts), None),
        outcome,
        factor,
        threshold_in_force(rule.threshold, threshold),
        reader.conditions,
    )


def _count_branches(node: Node) -> int:
    if isinstance(node, (AllOf, AnyOf)):
        counts = map(_count_branches, node.parts)
        return prod(counts) if isinstance(node, AllOf) else sum(counts)
    return 1


class _ClaimReader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.conditions: dict[Claim, Condition] = {}

    def branch(self, nodes: tuple[Node, ...]) -> Claims:
        return tuple(dict.fromkeys(claim for node in nodes for claim in self._claims(node)))

    def _claims(self, node: Node) -> Iterator[Claim]:
        match node:
            case Atom():
                claim = claim_of(node, self._vocabulary)
                yield self._noted(claim, Not(node.pattern) if node.sign < 0 else node.pattern)
                if node.pattern.certainty:
                    yield Claim(Role.OPAQUE, claim.subject, (*claim.terms, node.pattern.certainty))
            case Guard(Comparison() as test, negated):
                yield self._noted(_comparison(test, negated), Not(test) if negated else test)
            case NoEvidence() | HasEvidence():
                pattern, unknown = atoms(node)[0].pattern, isinstance(node, NoEvidence)
                claim = about(pattern, Role.UNKNOWN if unknown else Role.KNOWN, self._vocabulary)
                yield self._noted(claim, Unknown(pattern) if unknown else Not(Unknown(pattern)))
            case AllOf() | AnyOf():
                variables = sorted(free(node), key=lambda variable: variable.name)
                parts = frozenset(self.branch(node.parts))
                yield Claim(Role.OPAQUE, (type(node), parts), tuple(variables))
            case Guard() | Some() | BestOf() | NoneOf() | Every():
                yield Claim(Role.OPAQUE, node, ())
            case _:
                assert_never(node)

    def _noted(self, claim: Claim, condition: Condition) -> Claim:
        self.conditions.setdefault(claim, condition)
        return claim


def _comparison(test: Comparison, negated: bool) -> Claim:
    """Every order is turned into `<` or `<=`, so `?t > 38` and `38 < ?t` are one claim."""
    operator = _NEGATED[test.operator] if negated else test.operator
    sides = (test.right, test.left) if ">" in operator else (test.left, test.right)
    subject = (operator.replace(">", "<"), *map(_form, sides))
    found = (leaf for side in sides for leaf in leaves(side))
    terms = tuple(leaf.value if isinstance(leaf, Constant) else leaf for leaf in found)
    return Claim(Role.COMPARISON, subject, terms)


def _form(side: Expression) -> Hashable:
    """Its operators, without its variables and constants."""
    return substituted(side, lambda leaf: Constant(None)) if operands_of(side) else SINGLE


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
