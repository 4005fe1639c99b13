"""Which inputs and values a trail hides, and the conditions whose outcomes it keeps instead."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, partial
from itertools import filterfalse

from credent.compiler.inputs import prefixes
from credent.compiler.program import compiled
from credent.model.conditions import Condition, Predicate, conditions_in, expressions_in
from credent.model.expressions import (
    Apply,
    Each,
    Expression,
    Item,
    Name,
    operands_of,
    spell_formula,
    variables_in,
)
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, ModelRule, Ruleset
from credent.trail.codec import name_of
from credent.trail.memo import Memo

#: In the rules of a masked session, this function stands around what has a masked value.
MASKED = "masked"
_MASKED_NAME = "masked()"

#: The outcome of a condition that could not be worked out.
FAILED = "failed"


class Concealment:
    """The writer and replay both work this out, from nothing but the recorded rules."""

    def __init__(self, ruleset: Ruleset, as_run: Ruleset | None = None) -> None:
        """`as_run` are the session's own rules, if a mask has marked these."""
        self._assignments = ruleset.assignments
        #: The inputs, fields of lists and LETs whose values are pseudonyms.
        self.hidden = {each.name for each in ruleset.inputs if each.private}
        self._grow(self.hidden, lambda rule: False)
        #: With those, the LETs that replay cannot work out.
        self.unknown = set(self.hidden)
        self._grow(self.unknown, self._lacked_by)
        tested = (each for rule in ruleset.rules for each in expressions_in(rule.premise))
        kept = (each for each in tested if self.covers(each) and _can_be_kept(each))
        #: The rules that cannot be matched from the trail, each with the tests that it lacks.
        self.unchecked = {r.name: tests for r in ruleset.rules if (tests := self._lacked_by(r))}
        #: The conditions whose outcomes are recorded, numbered from 1.
        self.conditions = {each: at for at, each in enumerate(dict.fromkeys(kept), 1)}
        #: Whether the value of a name is hidden, and whether it or a part of it is.
        self.hides = Memo(partial(is_within, names=self.hidden)).__getitem__
        self.touches = Memo(partial(_touches, self.hidden)).__getitem__
        self._as_run = as_run or ruleset

    @classmethod
    def of(cls, ruleset: Ruleset) -> Concealment:
        return ruleset.kept(cls, cls, ruleset)

    @cached_property
    def tests(self) -> list[tuple[int, Callable[..., float]]]:
        """The number of each of the `conditions`, and the function that gives its strength."""
        strength = compiled(self._as_run).formulas.strength
        return [(number, strength(each).function) for each, number in self.conditions.items()]

    @cached_property
    def spellings(self) -> list[str]:
        return list(map(spell_formula, self.conditions))

    def covers(self, expression: Expression) -> bool:
        """Whether replay lacks a value that it reads."""
        return reads(expression, self.unknown)

    def _lacked_by(self, rule: ModelRule) -> list[str]:
        lost = filterfalse(_can_be_kept, expressions_in(rule.premise))
        return [*_host_code_in(rule.premise), *map(spell_formula, filter(self.covers, lost))]

    def _grow(self, names: set[str], is_seed: Callable[[Assignment], object]) -> None:
        while found := {
            rule.output
            for rule in self._assignments
            if rule.output not in names and (reads(rule.expression, names) or is_seed(rule))
        }:
            names |= found


def is_within(name: str, names: Collection[str]) -> bool:
    """Whether it is one of these, or a field of one."""
    return name in names or any(each in names for each in prefixes(name))


def _touches(names: Collection[str], name: str) -> bool:
    return is_within(name, names) or any(each.startswith(f"{name}.") for each in names)


def reads(expression: Expression, names: Collection[str]) -> bool:
    """Whether its value may depend on that of one of these, or on a masked one."""
    return any(
        name == _MASKED_NAME
        or is_within(name, names)
        or (is_whole and any(each.startswith(f"{name}.") for each in names))
        for name, is_whole in _uses(expression, {}, True)
    )


def _can_be_kept(condition: Expression) -> bool:
    """Whether it has one outcome for the whole session, which the trail may show."""
    is_masked = isinstance(condition, Apply) and condition.function == MASKED
    return not (is_masked or variables_in(condition))


def _uses(part: Expression, items: Mapping[str, str], is_whole: bool) -> Iterator[tuple[str, bool]]:
    """Each name that is read. A list that is only counted or walked is not read whole."""
    if isinstance(part, Name):
        yield part.name, is_whole
    elif isinstance(part, Item):
        yield ".".join(filter(None, (items[part.name], part.path))), is_whole
    elif isinstance(part, Each):
        is_named = isinstance(part.source, (Name, Item))
        yield from (sources := list(_uses(part.source, items, not is_named)))
        inner = {**items, part.item: sources[0][0] if is_named else ""}
        yield from _uses(part.value, inner, part.function != "count")
        yield from _uses(part.test, inner, True) if part.test else ()
    else:
        function = part.function if isinstance(part, Apply) else ""
        yield from [(_MASKED_NAME, False)] * (function == MASKED)
        for operand in operands_of(part):
            yield from _uses(operand, items, function not in ("count", "known"))


def _host_code_in(premise: Condition) -> Iterator[str]:
    for condition in conditions_in(premise):
        if isinstance(condition, Predicate):
            yield name_of(condition.function)
        elif isinstance(condition, Pattern):
            yield from (name_of(check) for _, check in condition.checks)
