"""Keeps a session's hidden values out of its records, and notes how conditions on them come out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from credent.compiler.formulas.compiled import Named
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.program import compiled
from credent.errors import CredentError, InvalidInput
from credent.events import ActionFailed, Event, Failed, InputsSet, ValueDecided
from credent.model.expressions import Expression, spell_formula
from credent.model.rules import Ruleset
from credent.trail.chain import Record
from credent.trail.concealment import FAILED, Concealment, is_within

_OUTCOMES = {1.0: True, -1.0: False, 0.0: None}


class Hider:
    def __init__(
        self,
        ruleset: Ruleset,
        concealment: Concealment,
        hide: Callable[[Any], Any],
        keep: Callable[[str, Any], Any] = lambda name, value: value,
        spell: Callable[[Expression], str] = spell_formula,
    ) -> None:
        """`hide` gives what stands for a hidden value, and `keep` for any other."""
        self._ruleset, self.concealment = ruleset, concealment
        self._hide, self._keep, self._spell = hide, keep, spell
        self.is_needed = bool(concealment.hidden)
        #: The last recorded outcome of each condition, by its number.
        self.recorded: dict[int, Any] = {}

    def after(self, earlier: Hider) -> Hider:
        """The host may still hold a value that was private, and put it in an error."""
        self.is_needed |= earlier.is_needed
        return self

    def event(self, event: Event) -> Event:
        if isinstance(event, InputsSet):
            return InputsSet(self.shown(event.values))
        if isinstance(event, ValueDecided):
            return event._replace(value=self.shown({event.name: event.value})[event.name])
        # The engine's messages show no private value, unless they quote a line that was misspelt.
        if isinstance(event, Failed) and type(event.error) in (CredentError, InvalidInput):
            return event
        if isinstance(event, (Failed, ActionFailed)):
            return event._replace(error=without_message(event.error))
        return event

    def case(self, record: Mapping[str, Any]) -> Mapping[str, Any]:
        """A scored row with `inputs` and `outputs` also brings `named`, which is not recorded.

        That holds each value with all its digits, as the conditions saw it.
        """
        if "inputs" not in record:
            return record
        shown = {**record, **{part: self.shown(record[part]) for part in ("inputs", "outputs")}}
        named = shown.pop("named")
        if self.concealment.conditions:
            shown["conditions"] = self.listed(self.changed_outcomes(named))
        return shown

    def changed_outcomes(self, values: Named) -> dict[int, Any]:
        outcomes = (
            (n, self._outcome(each, values)) for each, n in self.concealment.conditions.items()
        )
        return {n: outcome for n, outcome in outcomes if self.recorded.get(n, ...) != outcome}

    def listed(self, outcomes: Mapping[int, Any]) -> list[Record]:
        return [
            {"number": number, "condition": self._spell(each), "outcome": outcomes[number]}
            for each, number in self.concealment.conditions.items()
            if number in outcomes
        ]

    def _outcome(self, condition: Expression, values: Named) -> Any:
        try:
            strength = compiled(self._ruleset).formulas.strength(condition).function(values)
        except Unworkable:
            return FAILED
        return _OUTCOMES.get(strength, strength)

    def shown(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Inputs or outputs by name."""

        def one(name: str, value: Any) -> Any:
            if value is None:
                return None
            if is_within(name, self.concealment.hidden):
                return self._hide(value)
            if isinstance(value, dict):
                return {path: one(f"{name}.{path}", each) for path, each in value.items()}
            if isinstance(value, list):
                return [one(name, each) for each in value]
            return self._keep(name, value)

        return {name: one(name, value) for name, value in values.items()}


def without_message(error: BaseException) -> BaseException:
    """A message may spell a value in any way, so only the name of the class is kept."""
    return type(type(error).__name__, (Exception,), {"__module__": "builtins"})()  # type: ignore[no-any-return]
