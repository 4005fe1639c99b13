"""What other rules make of the inputs of a recorded case."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from attrs import evolve

from credent.compiler.inputs import Given
from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.expressions import Expression, names_in, spell_formula, variables_in
from credent.model.rules import Ruleset
from credent.review.playback.concealed import as_inputs, pseudonyms_in, without_hidden_values
from credent.review.playback.values import is_same_value, plain_value
from credent.runtime import Inspector
from credent.trail.chain import Record
from credent.trail.concealment import Concealment, is_within
from credent.trail.pseudonyms import is_pseudonym


class Undecidable(CredentError):
    """The trail lacks what the new rules would need."""


class ValueTrial:
    """`case` has the `inputs`, `conditions`, `outputs` and `decided_by` of a row or a session."""

    def __init__(self, old: Ruleset, new: Ruleset, case: Record, unmask: Callable[[Any], Any]):
        self._old, self._case, self._unmask = old, case, unmask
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
        known = compiled(self._old).inputs.declared if self._old.text else self._old_inputs
        return [name for name in self._declared if name not in known]

    def inputs(self) -> Given:
        """Without those that stood beside the old rules."""
        old, inputs = self._old, compiled(self.ruleset).inputs
        own = compiled(old).inputs.among(old.facts) if old.facts else {}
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
            elif is_pseudonym(before) and after is not None and before != after:
                before = self._unmask(before)
                self.doubted += [name] if is_pseudonym(before) else []
                yield from (
                    [] if is_pseudonym(before) or before == after else [(name, before, after)]
                )
            elif not is_same_value(after, before):
                yield name, plain_value(before), after

    def _outcomes(self) -> Given:
        for tests in self._concealment.unchecked.values():
            raise Undecidable(f"the trail hides a value that {tests[0]} reads")
        recorded = {each["number"]: each["outcome"] for each in self._case.get("conditions", ())}
        numbers, outcomes = Concealment.of(self._old).conditions, []
        for condition, number in self._concealment.conditions.items():
            if numbers.get(condition) not in recorded:
                raise _unknown(condition)
            outcomes.append({"number": number, "outcome": recorded[numbers[condition]]})
        return as_inputs(outcomes)

    def _is_unchanged(self, expression: Expression, new: Inspector) -> bool:
        names = names_in(expression)
        return not variables_in(expression) and all(self._has_its_value(n, new) for n in names)

    def _has_its_value(self, name: str, new: Inspector) -> bool:
        """Whether an input or a LET is surely what it was under the old rules."""
        if name in self._declared:
            old = self._old_inputs.get(name)
            return name not in self.unrecorded() and self._declared[name].default == (
                old and old.default
            )
        if name not in self._concealment.unknown:
            return is_same_value(new.outputs()[name], self._case["outputs"].get(name))
        winner = new.winner(name)
        was = _expression_of(self._old, name, self._case.get("decided_by", {}).get(name))
        now = _expression_of(self._new, name, winner.rule.name if winner else None)
        return was == now and (now is None or self._is_unchanged(now, new))


def _expression_of(ruleset: Ruleset, output: str, rule: str | None) -> Expression | None:
    return next(
        (r.expression for r in ruleset.assignments if (r.output, r.name) == (output, rule)), None
    )


def _with_hidden(ruleset: Ruleset, hidden: frozenset[str]) -> Ruleset:
    """The rules, with just these inputs as private."""
    declared = compiled(ruleset).inputs.declared
    if not hidden and not any(each.private for each in declared.values()):
        return ruleset
    if (key := (_with_hidden, hidden)) not in ruleset.derived:
        inputs = tuple(evolve(each, private=name in hidden) for name, each in declared.items())
        ruleset.derived[key] = evolve(ruleset, inputs=inputs)
    return ruleset.derived[key]  # type: ignore[no-any-return]


def _runnable(ruleset: Ruleset) -> Ruleset:
    if _runnable not in ruleset.derived:
        ruleset.derived[_runnable] = without_hidden_values(ruleset)
    return ruleset.derived[_runnable]  # type: ignore[no-any-return]


def _unknown(condition: Expression) -> Undecidable:
    return Undecidable(f"the trail hides a value that {spell_formula(condition)} reads")
