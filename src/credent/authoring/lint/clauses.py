"""Clauses: each rule as the claims that it needs, in each way that its premise can hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import prod
from typing import Any

from attrs import frozen

from credent.authoring.lint.claims import SINGLE, Branch, Claim, Role, conflict
from credent.authoring.lint.findings import Rule
from credent.compiler import ir as logic
from credent.compiler.ir import AllOf, AnyOf, Atom, Guard, Node, Quantifier
from credent.compiler.program import Program
from credent.compiler.vocabulary import Vocabulary
from credent.language.writing import spell_condition
from credent.model.conditions import Arithmetic, Comparison, Condition, Not, Pattern, Unknown
from credent.model.rules import Assert, Call, Effect, Inference, Retract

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
    branches: tuple[Branch, ...]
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
    shape = vocabulary.shape_of(pattern)
    return Claim(role, shape.number, tuple([pattern.terms[at] for at in shape.places]))


def _clause(rule: Rule, position: int, program: Program, threshold: float) -> Clause:
    reader = _ClaimReader(program.vocabulary)
    premise = logic.normalize(rule.premise)
    whole = _count_branches(premise) > MAX_BRANCHES
    ways = [reader.branch(nodes) for nodes in logic.branches(premise, lambda _: whole)]
    conflicts = [conflict(way) for way in ways]
    if isinstance(rule, Inference):
        outcome = about(rule.conclusion, Role.OUTCOME, program.vocabulary)
        factor = rule.cf * program.weights.get(rule.source, 1.0)
    else:
        outcome, factor = _effects(rule.effects, program.vocabulary), 1.0
    return Clause(
        rule,
        position,
        tuple(way for way, found in zip(ways, conflicts) if found is None),
        next(filter(None, conflicts), None),
        outcome,
        factor,
        threshold if rule.threshold is None else rule.threshold,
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

    def branch(self, nodes: tuple[Node, ...]) -> Branch:
        return tuple(dict.fromkeys(claim for node in nodes for claim in self._claims(node)))

    def _claims(self, node: Node) -> Iterator[Claim]:
        if isinstance(node, Atom):
            claim = about(node.pattern, _ROLES[node.sign], self._vocabulary)
            yield self._noted(claim, Not(node.pattern) if node.sign < 0 else node.pattern)
            if node.pattern.certainty:
                yield Claim(Role.OPAQUE, claim.subject, (*claim.terms, node.pattern.certainty))
        elif isinstance(node, Guard) and isinstance(node.test, Comparison):
            claim = _comparison(node.test, node.negated)
            yield self._noted(claim, Not(node.test) if node.negated else node.test)
        elif isinstance(node, Quantifier) and node.open:
            pattern, unknown = logic.atoms(node)[0].pattern, node.kind == "none"
            claim = about(pattern, Role.UNKNOWN if unknown else Role.KNOWN, self._vocabulary)
            yield self._noted(claim, Unknown(pattern) if unknown else Not(Unknown(pattern)))
        elif isinstance(node, (AllOf, AnyOf)):
            variables = sorted(logic.free(node), key=lambda variable: variable.name)
            parts = frozenset(self.branch(node.parts))
            yield Claim(Role.OPAQUE, (type(node), parts), tuple(variables))
        else:
            yield Claim(Role.OPAQUE, node, ())

    def _noted(self, claim: Claim, condition: Condition) -> Claim:
        self.conditions.setdefault(claim, condition)
        return claim


def _comparison(test: Comparison, negated: bool) -> Claim:
    """Every order is turned into `<` or `<=`, so `?t > 38` and `38 < ?t` are one claim."""
    operator = _NEGATED[test.operator] if negated else test.operator
    sides = (test.right, test.left) if ">" in operator else (test.left, test.right)
    subject = (operator.replace(">", "<"), *map(_form, sides))
    return Claim(Role.COMPARISON, subject, tuple(term for side in sides for term in _terms(side)))


def _form(operand: Any) -> Hashable:
    if isinstance(operand, Arithmetic):
        return operand.operator, _form(operand.left), _form(operand.right)
    return SINGLE


def _terms(operand: Any) -> list[Any]:
    if isinstance(operand, Arithmetic):
        return _terms(operand.left) + _terms(operand.right)
    return [operand]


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
