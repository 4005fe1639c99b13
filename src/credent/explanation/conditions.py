"""Puts into words what the interpreter finds for each condition, and which one stops a rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from credent.compiler import ir
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location
from credent.errors import assert_never
from credent.explanation.goals import Goal, as_written
from credent.explanation.proofs import Evaluation, Obstacle, Reason
from credent.explanation.readings import ValueFinder
from credent.language.writing import spell_condition
from credent.model.conditions import Computed
from credent.model.expressions import Comparison, Constant, Leaf, spell_formula, substituted
from credent.model.statements import Variable, spell_token
from credent.model.unify import Bindings
from credent.runtime import Inspector, Strength


class Describer:
    """Of the conditions of one rule."""

    def __init__(
        self,
        rule: PlannedRule,
        facts: Inspector,
        values: ValueFinder,
        statement: Callable[[Location], Evaluation],
    ) -> None:
        """`statement` gives the evaluation of the statement at a location."""
        self._rule, self._values, self._statement_at = rule, values, statement
        self._vocabulary, self._formulas = facts.program.vocabulary, facts.program.formulas
        self._least = facts.interpreter(rule).least

    def evaluation(self, strength: Strength) -> Evaluation:
        node, bindings = strength.node, strength.bindings
        match node:
            case ir.Atom():
                return self._atom(node, strength)
            case ir.AllOf() | ir.AnyOf():
                written = [part for part in strength.parts if not is_hidden(part.node)]
                parts = tuple(map(self.evaluation, written))
                if len(parts) == 1 < len(strength.parts):
                    return parts[0]
                is_and = isinstance(node, ir.AllOf)
                return Evaluation("and" if is_and else "or", strength.high, "", parts)
            case ir.BestOf():
                return self.evaluation(*strength.parts)
            case _ if not bindings.keys() >= set(ir.free(node)):
                return Evaluation("test", 1.0, self._text(node, bindings), basis="untried")
            case ir.Guard():
                return Evaluation("test", strength.high, self._text(node, bindings))
            case ir.Graded():
                is_ramp = self._formulas.strength(node.expression).type.is_degree
                text, cf = self._text(node, bindings), strength.high or 0.0
                values = self._values.inside(self._rule, node.expression, bindings)
                return Evaluation("ramp" if is_ramp else "test", cf, text, values=values)
            case ir.Bind():
                return self._bind(node, strength)
            case ir.Some() | ir.NoneOf() | ir.Every() | ir.NoEvidence() | ir.HasEvidence():
                return self._quantifier(node, strength)
            case _:
                assert_never(node)

    def _bind(self, bind: ir.Bind, strength: Strength) -> Evaluation:
        bindings, text = strength.bindings, self._text(bind, strength.bindings)
        own = self._values.computed(self._rule, bind, bindings)
        if strength.high > 0.0 or bindings[bind.variable] is None:
            own = own._replace(name=str(bind.variable))
        else:
            # The goal wants one value, and the expression has another.
            text = f"{spell_token(bindings[bind.variable])} = {own.name}"
        values = (*self._values.inside(self._rule, bind.expression, bindings), own)
        return Evaluation("test", strength.high, text, values=values)

    def _atom(self, atom: ir.Atom, strength: Strength) -> Evaluation:
        statement = self._statement(atom, strength)
        if atom.pattern.plain or statement.basis == "untried" or atom.sign > 0:
            return statement
        return Evaluation("not" if atom.sign else "known", strength.high or 0.0, "", (statement,))

    def _statement(self, atom: ir.Atom, strength: Strength) -> Evaluation:
        if strength.subject is not None:
            return self._statement_at(strength.subject)
        goal = Goal.of(atom.pattern, strength.bindings, self._vocabulary)
        if strength.low != strength.high:
            return Evaluation("statement", 1.0, str(goal), basis="untried")
        if atom.pattern.plain:
            return Evaluation("statement", -1.0, str(goal), basis="absent")
        if goal.is_ground and not (atom.pattern.checks or atom.pattern.certainty):
            statement = self._statement_at(goal.location(self._vocabulary))
            if statement.basis == "nothing":
                return statement
        return Evaluation("statement", 0.0, str(goal), basis="nothing")

    def _quantifier(self, node: ir.Quantified, strength: Strength) -> Evaluation:
        text = self._text(node, strength.bindings)
        parts = tuple(map(self.evaluation, strength.parts))
        value = strength.high if strength.high > self._least else -1.0
        if isinstance(node, ir.Every):
            return Evaluation("every", value, text, parts)
        [best] = parts
        if isinstance(node, (ir.NoEvidence, ir.HasEvidence)) and best.kind == "known":
            is_negated = isinstance(node, ir.NoEvidence)
            return best._replace(kind="unknown", strength=value) if is_negated else best
        if isinstance(node, (ir.NoneOf, ir.NoEvidence)):
            return Evaluation("none", value, text, parts if value < 0 else ())
        return Evaluation("some", value, text, parts) if node.own else best

    def _text(
        self, node: ir.Guard | ir.Graded | ir.Bind | ir.Quantified, bindings: Bindings
    ) -> str:
        if isinstance(node, ir.Bind):
            return f"{node.variable} = {spell_formula(node.expression)}"
        if isinstance(node, ir.Graded):
            return "NOT " * node.negated + spell_condition(Computed(node.expression))
        if not isinstance(node, ir.Guard):
            patterns = (atom.pattern for atom in ir.atoms(ir.AllOf(node.parts)))
            return " AND ".join(str(Goal.of(each, bindings, self._vocabulary)) for each in patterns)

        def with_value(leaf: Leaf) -> Leaf:
            is_bound = isinstance(leaf, Variable) and leaf in bindings
            return Constant(bindings[leaf]) if is_bound else as_written(leaf)  # type: ignore[index]

        test = node.test
        filled = substituted(test, with_value) if isinstance(test, Comparison) else test
        return "NOT " * node.negated + spell_condition(filled)


def is_hidden(node: ir.Node) -> bool:
    """Whether the compiler added it, for an aggregate inside a larger expression."""
    return isinstance(node, ir.Bind) and node.is_total and node.variable.anonymous


def obstacles(condition: Evaluation) -> Iterator[Obstacle]:
    """What keeps a condition from holding: the weakest of an AND, and all of an OR."""
    if condition.kind == "and":
        yield from obstacles(min(condition.parts, key=lambda part: part.strength))
    elif condition.kind == "or" or (condition.kind == "some" and condition.parts):
        for part in condition.parts:
            yield from obstacles(part)
    else:
        yield Obstacle(_reason(condition), condition)


def _reason(condition: Evaluation) -> Reason:
    if condition.kind == "unknown":
        return "known"
    if condition.kind in ("test", "ramp") and condition.strength == 0.0:
        is_missing = any(each.text == "missing" for each in condition.values)
        return "missing" if is_missing or condition.kind == "test" else "false"
    if condition.kind == "ramp":
        return "threshold" if condition.strength > 0.0 else "false"
    if condition.kind not in ("statement", "not", "known") or condition.basis == "absent":
        return "false"
    basis = next(condition.statements()).basis
    if basis == "nothing":
        return "unknown"
    if basis == "contradicted":
        return "contradicted"
    return "against" if condition.strength < 0 else "threshold"
