"""What other rules make of the inputs of a recorded case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from credent.compiler.inputs import Given
from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.expressions import (
    Apply,
    Constant,
    Expression,
    names_in,
    spell_formula,
    substituted,
    variables_in,
)
from credent.model.rules import Ruleset
from credent.review.playback.concealed import as_inputs, pseudonyms_in, without_hidden_values
from credent.review.playback.unmasking import Unmasking
from credent.review.playback.values import is_same_value, plain_value
from credent.runtime import Inspector
from credent.trail.chain import Record
from credent.trail.concealment import MASKED, Concealment, is_within
from credent.trail.pseudonyms import is_pseudonym


class Undecidable(CredentError):
    """The trail lacks what the new rules would need."""


class ValueTrial:
    """`case` has the `inputs`, `conditions`, `outputs` and `decided_by` of a row or a session."""

    def __init__(self, old: Ruleset, new: Ruleset, case: Record, unmasking: Unmasking | None):
        self._old, self._case, self._unmasking = old, case, unmasking
        self._old_inputs = {each.name: each for each in old.inputs}
        self._declared = compiled(new).inputs.declared
        hidden = {*Concealment.of(old).hidden, *pseudonyms_in(case["inputs"])}
        self._new = _with_hidden(new, frozenset(n for n in self._declared if is_within(n, hidden)))
        self._concealment = Concealment.of(self._new)
        #: The new rules, as they can be run.
        self.ruleset = self._new if self._new is new else _runnable(self._new)
        #: The outputs that may have changed, though that cannot be known.
        self.doubted: list[str] = []

    def unrecorded(self) -> list[str]:
        """The inputs that only the new rules declare."""
        known = (
            compiled(self._old).inputs.declared
            if self._old.text and self._old.inputs
            else self._old_inputs
        )
        return [name for name in self._declared if name not in known]

    def inputs(self) -> Given:
        """Without those that stood beside the old rules."""
        old, inputs = self._old, compiled(self.ruleset).inputs
        own = compiled(old).inputs.own if old.facts and old.inputs else {}
        recorded = {name: plain_value(value) for name, value in self._case["inputs"].items()}
        given = {
            name: self._unmask(value) if inputs.top[name].choices else value
            for name, value in recorded.items()
            if name in inputs.top and value is not None and value != own.get(name)
        }
        return inputs.read(given | self._outcomes())

    def changes(self, new: Inspector) -> Iterator[tuple[str, Any, Any]]:
        """Each output that differs, with its old value and its new one."""
        required = {name for name, each in self._old_inputs.items() if each.is_required}
        if lacking := sorted(new.lacking() - required):
            raise Undecidable(f"they need {', '.join(lacking)}, which the trail does not have")
        for condition in self._concealment.conditions:
            if not self._is_unchanged(condition, new):
                raise _unknown(condition)
        old, outputs = self._case["outputs"], new.outputs()
        for name in outputs | old:
            before, after = old.get(name), outputs.get(name)
            if name in self._concealment.unknown:
                self.doubted += [] if self._has_its_value(name, new) else [name]
            elif self._is_recorded_as(after, before):
                continue
            elif is_pseudonym(before := self._unmask(before)) and after is not None:
                self.doubted.append(name)
            else:
                yield name, plain_value(before), after

    def _unmask(self, value: Any) -> Any:
        return self._unmasking.value(value) if self._unmasking else value

    def _mask(self, value: Any) -> Any:
        return self._unmasking.pseudonym(value) if self._unmasking else value

    def _is_recorded_as(self, value: Any, recorded: Any) -> bool:
        return is_same_value(value, recorded) or is_same_value(self._mask(value), recorded)

    def _spellings(self, expression: Expression) -> list[Expression]:
        """How the old rules may hold it: as it is, or with its constants masked."""

        def masked(leaf: Any) -> Any:
            return Constant(self._mask(leaf.value)) if isinstance(leaf, Constant) else leaf

        hidden = substituted(expression, masked)
        return [expression, hidden, Apply(MASKED, (hidden,))]

    def _outcomes(self) -> Given:
        for tests in self._concealment.unchecked.values():
            raise Undecidable(f"the trail hides a value that {tests[0]} reads")
        recorded = {each["number"]: each["outcome"] for each in self._case.get("conditions", ())}
        numbers, outcomes = Concealment.of(self._old).conditions, []
        for condition, number in self._concealment.conditions.items():
            old = next(filter(None, map(numbers.get, self._spellings(condition))), None)
            if old not in recorded:
                raise _unknown(condition)
            outcomes.append({"number": number, "outcome": recorded[old]})
        return as_inputs(outcomes)

    def _is_unchanged(self, expression: Expression, new: Inspector) -> bool:
        names = names_in(expression)
        return not variables_in(expression) and all(self._has_its_value(n, new) for n in names)

    def _has_its_value(self, name: str, new: Inspector) -> bool:
        """Whether an input or a LET is surely what it was under the old rules."""
        if name in self._declared:
            default, old = self._declared[name].default, self._old_inputs.get(name)
            is_alike = (old and old.default) in (default, self._mask(default))
            return is_alike and name not in self.unrecorded()
        if name not in self._concealment.unknown:
            return self._is_recorded_as(new.outputs()[name], self._case["outputs"].get(name))
        winner = new.winner(name)
        was = _expression_of(self._old, name, self._case.get("decided_by", {}).get(name))
        now = _expression_of(self._new, name, winner.rule.name if winner else None)
        if now is None:
            return was is None
        return was in self._spellings(now) and self._is_unchanged(now, new)


def _expression_of(ruleset: Ruleset, output: str, rule: str | None) -> Expression | None:
    return next(
        (r.expression for r in ruleset.assignments if (r.output, r.name) == (output, rule)), None
    )


def _with_hidden(ruleset: Ruleset, hidden: frozenset[str]) -> Ruleset:
    """The rules, with just these inputs as private."""
    declared = compiled(ruleset).inputs.declared
    if not hidden and not any(each.private for each in declared.values()):
        return ruleset
    inputs = (evolve(each, private=name in hidden) for name, each in declared.items())
    return ruleset.kept((_with_hidden, hidden), lambda: evolve(ruleset, inputs=tuple(inputs)))


def _runnable(ruleset: Ruleset) -> Ruleset:
    return ruleset.kept(_runnable, without_hidden_values, ruleset)


def _unknown(condition: Expression) -> Undecidable:
    return Undecidable(f"the trail hides a value that {spell_formula(condition)} reads")
