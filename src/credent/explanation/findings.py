"""What each condition of a rule finds in a settled network, and which one stops the rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from credent.compiler.emit.guards import can_fail
from credent.compiler.ir import AllOf, AnyOf, Atom, Guard, Node, Quantifier, all_of, atoms, free
from credent.compiler.schemas import Location
from credent.explanation.goals import Goal, Known, as_written, binders
from credent.explanation.probes import probe
from credent.explanation.proofs import Finding, Obstacle, Reason
from credent.explanation.rule_index import Deed
from credent.language.writing import spell_condition
from credent.model.conditions import Arithmetic, Comparison
from credent.model.statements import Variable
from credent.runtime.beliefs.network import Network
from credent.runtime.beliefs.provenance import matches


def bindings(network: Network, rule: Any, node: Node, known: Known) -> Iterator[Known]:
    """Each way to bind the node's variables, as far as there are statements to bind them."""
    stuck = True
    for atom in binders(node, known.keys()):
        for values, _ in matches(network, rule, atom, known):
            stuck = False
            yield from bindings(network, rule, node, {**known, **values})
    if stuck:
        yield known


class Examiner:
    """Examines a `Derivation` or a `Deed`. `standing` says how a statement stands."""

    def __init__(
        self, network: Network, rule: Any, standing: Callable[[Location], Finding]
    ) -> None:
        self._network, self._rule, self._standing = network, rule, standing
        self.least = network.least(rule)

    def examine(self, node: Node, known: Known) -> Finding:
        if isinstance(node, Atom):
            return self._atom(node, known)
        if isinstance(node, AllOf):
            return self._all(node, known)
        if isinstance(node, AnyOf):
            parts = tuple(self.examine(part, known) for part in node.parts)
            return Finding("or", max((part.strength for part in parts), default=-1.0), "", parts)
        if not known.keys() >= set(free(node)):
            return self._unbound(node, known)
        network = self._network
        strength, _ = probe(network.program, self._rule, node, known, network.tables, self.least)
        if isinstance(node, Guard):
            return Finding("test", strength or -1.0, _test_text(node, known))
        return self._quantifier(node, known, strength or -1.0)

    def obstacles(self, finding: Finding) -> Iterator[Obstacle]:
        """What keeps a condition from holding: the weakest of an AND, and all of an OR."""
        if finding.kind == "and":
            yield from self.obstacles(min(finding.parts, key=lambda part: part.strength))
        elif finding.kind == "or" or (finding.kind == "some" and finding.parts):
            for part in finding.parts:
                yield from self.obstacles(part)
        else:
            yield Obstacle(_reason(finding), finding)

    def _all(self, node: AllOf, known: Known) -> Finding:
        found, strength = {}, 1.0
        # As in the engine, what may raise sees only values from statements that hold.
        for part in sorted(node.parts, key=can_fail):
            if strength > self.least or not can_fail(part):
                found[part] = self.examine(part, known)
                strength = min(strength, found[part].strength)
        return Finding("and", strength, "", tuple(found[p] for p in node.parts if p in found))

    def _atom(self, atom: Atom, known: Known) -> Finding:
        statement = self._statement(atom, known)
        if atom.pattern.plain or statement.basis == "untried":
            return statement
        if atom.sign == 0:
            return Finding("known", -1.0 if statement.basis == "nothing" else 1.0, "", (statement,))
        if atom.sign < 0:
            return Finding("not", -statement.strength or 0.0, "", (statement,))
        return statement

    def _statement(self, atom: Atom, known: Known) -> Finding:
        match = next(matches(self._network, self._rule, atom, known), None)
        if match is not None and known.keys() >= match[0].keys():
            return self._standing(match[1])
        vocabulary = self._network.program.vocabulary
        goal = self._goal(atom, known)
        if match is not None:
            return Finding("statement", 1.0, str(goal), basis="untried")
        if atom.pattern.plain:
            return Finding("statement", -1.0, str(goal), basis="absent")
        if goal.is_ground and not (atom.pattern.checks or atom.pattern.certainty):
            standing = self._standing(goal.location(vocabulary))
            if standing.basis == "nothing":
                return standing
        return Finding("statement", 0.0, str(goal), basis="nothing")

    def _unbound(self, node: Guard | Quantifier, known: Known) -> Finding:
        if isinstance(node, Quantifier) and node.binds:
            return self._best(all_of(node.parts), known)
        return Finding("test", 1.0, self._text(node, known), basis="untried")

    def _quantifier(self, node: Quantifier, known: Known, strength: float) -> Finding:
        each = all_of(node.parts)
        if node.must is not None:
            ways = bindings(self._network, self._rule, each, known)
            held = (way for way in ways if self.examine(each, way).strength > self.least)
            musts = [self.examine(node.must, way) for way in held]
            weakest = sorted(musts, key=lambda must: must.strength)[:1]
            return Finding("every", strength, self._text(node, known), tuple(weakest))
        best = self._best(each, known)
        if node.open and best.kind == "known":
            return best._replace(kind="unknown", strength=strength) if node.kind == "none" else best
        if node.kind == "some" and (node.binds or not node.own):
            return best
        decided = (best,) if node.kind == "some" or strength < 0 else ()
        return Finding(node.kind, strength, self._text(node, known), decided)

    def _best(self, node: Node, known: Known) -> Finding:
        best = None
        for way in bindings(self._network, self._rule, node, known):
            finding = self.examine(node, way)
            if best is None or finding.strength > best.strength:
                best = finding
            if best.strength == 1.0:
                break
        assert best is not None
        return best

    def _text(self, node: Guard | Quantifier, known: Known) -> str:
        if isinstance(node, Guard):
            return _test_text(node, known)
        return " AND ".join(str(self._goal(atom, known)) for atom in atoms(AllOf(node.parts)))

    def _goal(self, atom: Atom, known: Known) -> Goal:
        pattern = self._rule.written[atom.pattern] if isinstance(self._rule, Deed) else atom.pattern
        return Goal.of(pattern, known, self._network.program.vocabulary)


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


def _test_text(guard: Guard, known: Known) -> str:
    text = spell_condition(_filled(guard.test, known))
    return f"NOT {text}" if guard.negated else text


def _filled(operand: Any, known: Known) -> Any:
    if isinstance(operand, (Arithmetic, Comparison)):
        sides = _filled(operand.left, known), _filled(operand.right, known)
        return type(operand)(operand.operator, *sides)
    return known.get(operand, as_written(operand)) if isinstance(operand, Variable) else operand
