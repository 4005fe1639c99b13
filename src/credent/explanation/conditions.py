"""Puts into words what the interpreter finds for each condition, and which one stops a rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from credent.compiler.ir import (
    AllOf,
    AnyOf,
    Atom,
    BestOf,
    Every,
    Guard,
    HasEvidence,
    NoEvidence,
    NoneOf,
    Quantified,
    Some,
    atoms,
    free,
)
from credent.compiler.schemas import Location
from credent.compiler.vocabulary import Vocabulary
from credent.errors import assert_never
from credent.explanation.goals import Goal, as_written
from credent.explanation.proofs import Finding, Obstacle, Reason
from credent.language.writing import spell_condition
from credent.model.expressions import Comparison, Constant, Leaf, substituted
from credent.model.statements import Variable
from credent.model.unify import Bindings
from credent.runtime import Strength


class Describer:
    def __init__(
        self, vocabulary: Vocabulary, least: float, statement: Callable[[Location], Finding]
    ) -> None:
        """`statement` says how the statement at a location stands."""
        self._vocabulary, self._least, self._statement_at = vocabulary, least, statement

    def finding(self, strength: Strength) -> Finding:
        node, bindings = strength.node, strength.bindings
        match node:
            case Atom():
                return self._atom(node, strength)
            case AllOf() | AnyOf():
                parts = tuple(map(self.finding, strength.parts))
                return Finding("and" if isinstance(node, AllOf) else "or", strength.high, "", parts)
            case BestOf():
                return self.finding(*strength.parts)
            case _ if not bindings.keys() >= set(free(node)):
                return Finding("test", 1.0, self._text(node, bindings), basis="untried")
            case Guard():
                return Finding("test", strength.high, self._text(node, bindings))
            case Some() | NoneOf() | Every() | NoEvidence() | HasEvidence():
                return self._quantifier(node, strength)
            case _:
                assert_never(node)

    def _atom(self, atom: Atom, strength: Strength) -> Finding:
        statement = self._statement(atom, strength)
        if atom.pattern.plain or statement.basis == "untried" or atom.sign > 0:
            return statement
        return Finding("not" if atom.sign else "known", strength.high or 0.0, "", (statement,))

    def _statement(self, atom: Atom, strength: Strength) -> Finding:
        if strength.subject is not None:
            return self._statement_at(strength.subject)
        goal = Goal.of(atom.pattern, strength.bindings, self._vocabulary)
        if strength.low != strength.high:
            return Finding("statement", 1.0, str(goal), basis="untried")
        if atom.pattern.plain:
            return Finding("statement", -1.0, str(goal), basis="absent")
        if goal.is_ground and not (atom.pattern.checks or atom.pattern.certainty):
            statement = self._statement_at(goal.location(self._vocabulary))
            if statement.basis == "nothing":
                return statement
        return Finding("statement", 0.0, str(goal), basis="nothing")

    def _quantifier(self, node: Quantified, strength: Strength) -> Finding:
        text, parts = self._text(node, strength.bindings), tuple(map(self.finding, strength.parts))
        value = strength.high if strength.high > self._least else -1.0
        if isinstance(node, Every):
            return Finding("every", value, text, parts)
        [best] = parts
        if isinstance(node, (NoEvidence, HasEvidence)) and best.kind == "known":
            return (
                best._replace(kind="unknown", strength=value) if type(node) is NoEvidence else best
            )
        if isinstance(node, (NoneOf, NoEvidence)):
            return Finding("none", value, text, parts if value < 0 else ())
        return Finding("some", value, text, parts) if node.own else best

    def _text(self, node: Guard | Quantified, bindings: Bindings) -> str:
        if not isinstance(node, Guard):
            goals = (
                Goal.of(a.pattern, bindings, self._vocabulary) for a in atoms(AllOf(node.parts))
            )
            return " AND ".join(map(str, goals))

        def with_value(leaf: Leaf) -> Leaf:
            is_bound = isinstance(leaf, Variable) and leaf in bindings
            return Constant(bindings[leaf]) if is_bound else as_written(leaf)  # type: ignore[index]

        test = (
            substituted(node.test, with_value) if isinstance(node.test, Comparison) else node.test
        )
        return "NOT " * node.negated + spell_condition(test)


def obstacles(finding: Finding) -> Iterator[Obstacle]:
    """What keeps a condition from holding: the weakest of an AND, and all of an OR."""
    if finding.kind == "and":
        yield from obstacles(min(finding.parts, key=lambda part: part.strength))
    elif finding.kind == "or" or (finding.kind == "some" and finding.parts):
        for part in finding.parts:
            yield from obstacles(part)
    else:
        yield Obstacle(_reason(finding), finding)


def _reason(finding: Finding) -> Reason:
    if finding.kind == "unknown":
        return "known"
    if finding.kind not in ("statement", "not", "known") or finding.basis == "absent":
        return "false"
    basis = next(finding.statements()).basis
    if basis == "nothing":
        return "unknown"
    if basis == "contradicted":
        return "contradicted"
    return "against" if finding.strength < 0 else "threshold"
