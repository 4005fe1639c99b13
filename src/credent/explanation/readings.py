"""The values that an expression reads, as a proof shows them. A private one is only named."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

from credent.compiler import ir
from credent.compiler.formulas.failures import Unusable, Unworkable
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location
from credent.errors import shortened
from credent.explanation.proofs import Evaluation, ValueRead
from credent.model.expressions import (
    Aggregate,
    Apply,
    Each,
    Expression,
    Name,
    aggregates_in,
    names_in,
    operands_of,
    spell_formula,
    spell_value,
    variables_in,
)
from credent.model.statements import Variable, spell_token
from credent.model.unify import Bindings
from credent.runtime import Inspector
from credent.values.kinds import shown

#: How many of the statements under an aggregate are listed, and how long a value may be spelled.
_COUNTED = 3
_LONGEST = 60


def value_read(name: str, value: Any, is_private: bool = False) -> ValueRead:
    if isinstance(value, Unusable):
        return ValueRead(name, None, "not workable")
    if value is None or is_private:
        return ValueRead(name, None, "missing" if value is None else "private")
    if isinstance(value, list) and (len(value) > _LONGEST or {dict, list} & {*map(type, value)}):
        return ValueRead(name, None, f"a list of {len(value):,}")
    text = spell_value(value)
    value = tuple(shown(value)) if isinstance(value, list) else shown(value)
    return ValueRead(name, value, shortened(text, _LONGEST))


def totals_of(rule: PlannedRule) -> dict[Expression, ir.Bind]:
    """The node that works out each aggregate over statements in a rule."""
    binds = (each for each in ir.computed(rule.premise) if isinstance(each, ir.Bind))
    return {each.expression: each for each in binds if each.is_total}


class ValueFinder:
    def __init__(self, facts: Inspector, statement: Callable[[Location], Evaluation]) -> None:
        """`statement` gives the evaluation of the statement at a location."""
        self._facts, self._statement_at = facts, statement
        self._formulas, self._given = facts.program.formulas, facts.given()

    def named(self, name: str) -> ValueRead:
        """An input or a LET."""
        read = value_read(name, self._facts.named()[name], self._formulas.is_private(name))
        declared = self._formulas.inputs.top.get(name)
        if declared is None or name in self._given or read.text == "missing":
            return read
        sentences = self._facts.program.tables.choices.get(name, {}).values()
        return read._replace(is_default=all(map(self._facts.input_behind, sentences)))

    def inside(
        self, rule: PlannedRule, expression: Expression, bindings: Bindings
    ) -> tuple[ValueRead, ...]:
        """What an expression reads, and what the aggregates inside it come to."""
        totals = [totals_of(rule)[each] for each in aggregates_in(expression, False)]
        variables = [*variables_in(expression), *(v for each in totals for v in each.needs)]
        names = map(self._formulas.inputs.root_of, names_in(expression))
        return (
            *(_variable(v, bindings[v]) for v in dict.fromkeys(variables) if not v.anonymous),
            *(
                read
                for part in dict.fromkeys(self._aggregates(operands_of(expression)))
                if not isinstance(expression, (Aggregate, Each))
                for read in self._aggregate(rule, part, bindings)
            ),
            *map(self.named, dict.fromkeys(names)),
        )

    def computed(self, rule: PlannedRule, bind: ir.Bind, bindings: Bindings) -> ValueRead:
        """The value of a computed variable or of an aggregate, with some statements under that."""
        value = self._facts.interpreter(rule).computed(bind, bindings)
        read = value_read(spell_formula(bind.expression), value)
        if not bind.is_total:
            return read
        member = self._facts.program.members[self._facts.total_of(rule, bind)]
        interpreter, (atom, *_) = self._facts.interpreter(member), ir.atoms(member.premise)
        found = (
            self._statement_at(location)
            for way in interpreter.ways(member.premise, {v: bindings[v] for v in bind.needs})
            if interpreter.strength(member.premise, way).low > interpreter.least
            for _, location in self._facts.matches(member, atom, way)
        )
        counted = tuple(islice(found, _COUNTED + 1))
        return read._replace(counted=counted[:_COUNTED], more=len(counted) > _COUNTED)

    def _aggregates(self, expressions: tuple[Expression, ...]) -> Iterator[Expression]:
        """The outermost ones, over lists or over statements."""
        for each in expressions:
            if isinstance(each, (Aggregate, Each)) or self._is_over_a_list(each):
                yield each
            else:
                yield from self._aggregates(operands_of(each))

    def _is_over_a_list(self, call: Expression) -> bool:
        if not (isinstance(call, Apply) and len(call.arguments) == 1):
            return False
        [listed] = call.arguments
        return isinstance(listed, Name) and self._formulas.value(listed).type.item is not None

    def _aggregate(
        self, rule: PlannedRule, aggregate: Expression, bindings: Bindings
    ) -> Iterator[ValueRead]:
        if isinstance(aggregate, Aggregate):
            yield self.computed(rule, totals_of(rule)[aggregate], bindings)
            return
        formula = self._formulas.value(aggregate)
        # It may stand in a branch that was not taken.
        with suppress(Unworkable):
            value = formula.function(self._facts.named(), *map(bindings.get, formula.variables))
            yield value_read(spell_formula(aggregate), value, formula.type.is_private)


def _variable(variable: Variable, value: Any) -> ValueRead:
    """As a sentence spells it. A host's own object is given as its text."""
    if isinstance(value, (int, float, date)):
        return value_read(str(variable), value)
    return ValueRead(str(variable), str(value), spell_token(value))
