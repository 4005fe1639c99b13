"""Which inputs, LETs, variables and places in facts a mask reaches, as values pass among them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from attrs import evolve

from credent.compiler.program import compiled
from credent.model.conditions import Computed, with_leaves
from credent.model.expressions import (
    Apply,
    Comparison,
    Expression,
    Item,
    Name,
    leaves,
    names_in,
    operands_of,
    subexpressions,
)
from credent.model.rules import Assignment, ModelRule, Ruleset, expressions_of
from credent.model.statements import Variable
from credent.model.value_flow import Places, RuleVariable, Slot, comparing, shape_of
from credent.trail.concealment import MASKED, is_within, reads
from credent.trail.pseudonyms import Pseudonyms
from credent.values.kinds import YES_NO


class MaskedNames:
    def __init__(self, ruleset: Ruleset, mask: Pseudonyms, earlier: Iterable[Hashable]) -> None:
        """`earlier` are the places and the names that were hidden under the rules before these."""
        self._ruleset, places = ruleset, Places.of(ruleset)
        self._inputs = compiled(ruleset).inputs.declared if ruleset.inputs else {}
        #: Of all the inputs, their fields and the LETs.
        self.declared = {*self._inputs, *(rule.output for rule in ruleset.assignments)}
        named = [*places.named(mask.is_masked), *filter(mask.is_masked, self.declared)]
        private = [name for name, each in self._inputs.items() if each.private]
        kinds = {name: each.kind for name, each in self._inputs.items()}
        if ruleset.assignments:
            kinds |= {name: each.kind for name, each in compiled(ruleset).formulas.types.items()}
        #: The outcome of a condition on one of these would be its value.
        self._truths = {name for name in kinds if kinds[name] == YES_NO and mask.is_masked(name)}
        #: Slots, variables of rules, and names.
        self.hidden = places.spread([*named, *private, *earlier])
        while fresh := set(self._reached()) - self.hidden:
            self.hidden |= places.spread(fresh)

    def marked(self) -> Ruleset:
        """The rules, in which a hidden input is private and a hidden value is marked so."""
        inputs = (
            evolve(each, private=is_within(name, self._names))
            for name, each in self._inputs.items()
        )
        whole = self._ruleset.with_rules(map(self._marked, self._ruleset.rules))
        return evolve(whole, inputs=tuple(inputs))

    @property
    def _names(self) -> set[str]:
        return {each for each in self.hidden if isinstance(each, str)}

    def _reached(self) -> Iterator[Hashable]:
        names = self._names
        for each in self._inputs.values():
            sentences = () if each.is_list else map(each.sentence, each.choices)
            joined = {each.name, *(Slot(shape_of(sentence.terms), 2) for sentence in sentences)}
            yield from joined if is_within(each.name, names) or joined & self.hidden else ()
        for rule in self._ruleset.rules if self.declared else ():
            for test in comparing(rule):
                if isinstance(test, Apply) or test.is_equality:
                    yield from self._across(rule, test, names)
            if isinstance(rule, Assignment):
                value = rule.expression
                if reads(value, names) or self._holds_hidden(rule, value):
                    yield rule.output
                if rule.output in names and isinstance(value, (Name, Variable)):
                    yield from (*names_in(value), *variables_of(rule, value))

    def _across(self, rule: ModelRule, test: Expression, names: set[str]) -> Iterator[Hashable]:
        """What an equality passes a hidden value to."""
        # What an item stands for is known only in the whole expression.
        has_item = any(isinstance(each, Item) for each in leaves(test))
        wholes = [
            each for each in expressions_of(rule) if has_item and test in subexpressions(each)
        ]
        if any(reads(each, names) for each in wholes or [test]):
            yield from variables_of(rule, test)
        if self._holds_hidden(rule, test):
            yield from (name for each in wholes for name in names_in(each))
            for side in operands_of(test):
                yield from () if variables_of(rule, side) else names_in(side)

    def _holds_hidden(self, rule: ModelRule, expression: Expression) -> bool:
        return not self.hidden.isdisjoint(variables_of(rule, expression))

    def _marked(self, rule: ModelRule) -> ModelRule:
        def marked(leaf: Any) -> Any:
            is_plain = isinstance(leaf, Comparison) and isinstance(rule, Assignment)
            test = leaf.expression if isinstance(leaf, Computed) else leaf if is_plain else None
            is_hidden = test and (self._holds_hidden(rule, test) or reads(test, self._truths))
            return Computed(Apply(MASKED, (test,))) if test and is_hidden else leaf

        rule = evolve(rule, premise=with_leaves(rule.premise, marked))
        if isinstance(rule, Assignment) and rule.output in self.hidden:
            return evolve(rule, expression=Apply(MASKED, (rule.expression,)))
        return rule


def variables_of(rule: ModelRule, expression: Expression) -> list[RuleVariable]:
    inside = (each for each in leaves(expression) if isinstance(each, Variable))
    return [RuleVariable(rule.name, each.name) for each in inside]
