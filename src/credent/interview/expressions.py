"""What an expression still needs from an interview. The compiled formulas work out the rest."""

from __future__ import annotations

from credent.compiler import ir
from credent.compiler.rule_plans import PlannedAlternative, PlannedRule
from credent.explanation.goals import AnyGoal
from credent.explanation.readings import totals_of
from credent.explanation.rule_index import RuleIndex
from credent.model.expressions import (
    Aggregate,
    Apply,
    Each,
    Expression,
    Name,
    aggregates_in,
    operands_of,
    variables_in,
)
from credent.model.unify import Bindings
from credent.runtime import Inspector, Search, Strength

#: The strength of a part that decides the whole.
_DECISIVE = {"and": -1.0, "or": 1.0}


class OpenExpressions:
    """Those of one rule. A search yields each goal, and is sent its bounds."""

    def __init__(self, rule: PlannedRule, facts: Inspector) -> None:
        rule = (rule.helper or rule) if isinstance(rule, PlannedAlternative) else rule
        self._formulas, self._rules = facts.program.formulas, RuleIndex.of(facts.program)
        self._exact, self._totals = facts.interpreter(rule), totals_of(rule)

    def weigh(self, node: ir.Graded | ir.Bind, bindings: Bindings) -> Search[Strength]:
        """The subject of an undecided one is the list of the goals that it waits for."""
        goals = yield from self.undecided(node.expression, bindings)
        if not goals and self.is_bound(node.expression, bindings):
            return self._exact.strength(node, self._with_totals(node.expression, bindings))
        low, high = -1.0, 1.0
        if isinstance(node, ir.Graded) and self._formulas.strength(node.expression).type.is_degree:
            low, high = (-1.0, 0.0) if node.negated else (0.0, 1.0)
        return Strength(node, bindings, low, high, (), goals)

    def undecided(self, expression: Expression, bindings: Bindings) -> Search[list[AnyGoal]]:
        """The goals that can still change its value."""
        goals: list[AnyGoal] = []
        if isinstance(expression, (Name, Each, Aggregate)):
            for goal in self._rules.read_in(expression, bindings):
                goals += [] if (yield goal).settled else [goal]
            return goals
        word = expression.function if isinstance(expression, Apply) else None
        for at, part in enumerate(operands := operands_of(expression)):
            goals += (own := (yield from self.undecided(part, bindings)))
            is_test = word in _DECISIVE or (word == "if" and at == 0)
            if is_test and not own and self.is_bound(part, bindings):
                truth = self._exact.graded(ir.Graded(part), self._with_totals(part, bindings)).low
                if word == "if" and truth:
                    return (yield from self.undecided(operands[1 if truth > 0 else 2], bindings))
                if word == "if" or truth == _DECISIVE[str(word)]:
                    return []
        return goals

    def is_bound(self, expression: Expression, bindings: Bindings) -> bool:
        """Whether its variables, and the groups of its aggregates, have their values."""
        totals = {each.variable: self._totals[each] for each in aggregates_in(expression, False)}
        needs = (totals[v].needs if v in totals else (v,) for v in variables_in(expression))
        return all(variable in bindings for each in needs for variable in each)

    def value(self, bind: ir.Bind, bindings: Bindings) -> object:
        return self._exact.computed(bind, self._with_totals(bind.expression, bindings))

    def _with_totals(self, expression: Expression, bindings: Bindings) -> Bindings:
        totals = aggregates_in(expression, False)
        values = {
            each.variable: self._exact.computed(self._totals[each], bindings) for each in totals
        }
        return {**bindings, **values}
