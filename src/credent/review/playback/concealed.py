"""Rules that replay can run without the values that the trail hides.

The recorded outcome of each condition on such a value comes in as an input of its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve

from credent.compiler.inputs import Given, prefixes
from credent.model.conditions import And, Computed, with_leaves
from credent.model.expressions import (
    Aggregate,
    Apply,
    Arithmetic,
    Comparison,
    Constant,
    Expression,
    Name,
    aggregates_in,
    names_in,
    subexpressions,
    variables_in,
)
from credent.model.inputs import Input
from credent.model.rules import Action, Assignment, Call, ModelRule, Ruleset, expressions_of
from credent.trail.concealment import FAILED, Concealment, is_within
from credent.trail.pseudonyms import is_pseudonym
from credent.values.kinds import NUMBER, TEXT
from credent.values.operations import OPERATIONS


def without_hidden_values(ruleset: Ruleset) -> Ruleset:
    concealment = Concealment.of(ruleset)
    hidden = concealment.hidden
    outer = [e for e in ruleset.inputs if not any(p in hidden for p in prefixes(e.name))]
    inputs = [_as_pseudonym(each) if each.private else each for each in outer]
    for number in concealment.conditions.values():
        inputs += [Input(name, NUMBER, optional=True) for name in _names_for(number)]
    whole = evolve(ruleset, inputs=tuple(inputs))

    def condition(leaf: Any) -> Any:
        if not (isinstance(leaf, Computed) and concealment.covers(leaf.expression)):
            return leaf
        reading = Computed(only_reading(leaf.expression, whole))
        if (number := concealment.conditions.get(leaf.expression)) is None:
            return reading  # Its rule is unchecked.
        sign, degree = map(Name, _names_for(number))
        # Dividing by the sign makes the stand-in fail, where the condition failed.
        holds = Comparison(">", Arithmetic("/", Constant(1), sign), Constant(0))
        strength = Apply("ramp", (degree, Constant(0), Constant(1)))
        return And((Computed(holds), Computed(strength), reading))

    def effect(each: Any) -> Any:
        if not isinstance(each, Call):
            return each
        arguments = (_root(a.name, whole) if isinstance(a, Name) else a for a in each.arguments)
        return evolve(each, arguments=tuple(arguments))

    def rule(each: ModelRule) -> ModelRule:
        each = evolve(each, premise=with_leaves(each.premise, condition))
        if isinstance(each, Assignment) and each.output in concealment.unknown:
            return evolve(each, expression=only_reading(each.expression, whole))
        if isinstance(each, Action):
            return evolve(each, effects=tuple(map(effect, each.effects)))
        return each

    return whole.with_rules(map(rule, ruleset.rules))


def only_reading(expression: Expression, ruleset: Ruleset) -> Expression:
    """It is always true, and waits for the same inputs and sentences as the expression."""
    read: list[Expression] = [_root(name, ruleset) for name in names_in(expression)]
    patterns = (each.pattern for each in aggregates_in(expression))
    read += [Aggregate("count", pattern) for pattern in patterns if pattern.kind is None]
    return Apply("or", (Constant(True), *(Apply("known", (each,)) for each in read)))


def as_inputs(conditions: Iterable[Mapping[str, Any]]) -> Given:
    """For the recorded `number` and `outcome` of each condition."""
    given: Given = {}
    for each in conditions:
        (sign, degree), outcome = _names_for(each["number"]), each["outcome"]
        is_ramp = isinstance(outcome, float)
        given[sign], given[degree] = (1, outcome) if is_ramp else (_SIGNS[outcome], 1)
    return given


def pseudonyms_in(values: Mapping[str, Any], path: str = "") -> Iterator[str]:
    """The name of each input, or field of one, whose value is a pseudonym."""
    for name, value in values.items():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                yield from pseudonyms_in(each, f"{path}{name}.")
            elif is_pseudonym(each):
                yield path + name


def holds_masked_text(values: Mapping[str, Any], hidden: set[str]) -> bool:
    """Whether an input that is not masked was replaced, because it mentions what is."""
    return not all(is_within(name, hidden) for name in pseudonyms_in(values))


def reads_masked_text(ruleset: Ruleset) -> bool:
    """Whether the rules look inside a word of a fact, or have a text, that may be replaced."""
    inside = (p for r in ruleset.rules for each in expressions_of(r) for p in subexpressions(each))
    return any(
        is_pseudonym(part.value)
        if isinstance(part, Constant)
        else isinstance(part, Apply) and part.function in _ON_TEXT and bool(variables_in(part))
        for part in inside
    )


_ON_TEXT = {name for name, ways in OPERATIONS.items() if any(TEXT in w.operands for w in ways)}
_SIGNS = {True: 1, False: -1, None: None, FAILED: 0}


def _names_for(number: int) -> tuple[str, str]:
    return f"#sign {number}", f"#degree {number}"


def _as_pseudonym(declared: Input) -> Input:
    """A masked `one of` keeps its choices, which are pseudonyms, for the sake of its sentences."""
    if declared.choices and not declared.is_list:
        return evolve(declared, private=False)
    return Input(declared.name, TEXT, optional=not declared.is_required, place=declared.place)


def _root(name: str, ruleset: Ruleset) -> Name:
    inputs = {each.name for each in ruleset.inputs}
    return Name(next((each for each in [*prefixes(name)][::-1] if each in inputs), name))
