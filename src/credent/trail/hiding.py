"""Keeps a session's hidden values out of its records, and notes how conditions on them come out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from credent.compiler.formulas.compiled import Named
from credent.compiler.formulas.failures import Unworkable
from credent.errors import CredentError, InvalidInput
from credent.events import ActionFailed, Event, Failed, InputsSet, ValueDecided
from credent.trail.chain import Record
from credent.trail.concealment import FAILED, Concealment

_OUTCOMES = {1.0: True, -1.0: False, 0.0: None}


class Hider:
    def __init__(
        self,
        concealment: Concealment,
        hide: Callable[[Any], Any],
        keep: Callable[[str, str], Any] | None = None,
        spellings: Callable[[], Sequence[str]] | None = None,
    ) -> None:
        """`hide` gives what stands for a hidden value, and `keep` for any other text."""
        self.concealment, self._hide, self._keep = concealment, hide, keep
        self._spellings = spellings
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
        outcomes: dict[int, Any] = {}
        outcome: Any
        for number, strength_of in self.concealment.tests:
            try:
                outcome = _OUTCOMES.get(strength := strength_of(values), strength)
            except Unworkable:
                outcome = FAILED
            if self.recorded.get(number, ...) != outcome:
                outcomes[number] = outcome
        return outcomes

    def listed(self, outcomes: Mapping[int, Any]) -> list[Record]:
        spelled = self._spellings() if self._spellings else self.concealment.spellings
        return [
            {"number": number, "condition": spelled[number - 1], "outcome": outcome}
            for number, outcome in outcomes.items()
        ]

    def shown(self, values: Mapping[str, Any], within: str = "") -> dict[str, Any]:
        """Inputs or outputs by name, or the fields `within` one."""
        shown, touches, keep = dict(values), self.concealment.touches, self._keep
        for name, value in values.items():
            if touches(within + name) or (keep and isinstance(value, (str, list, dict))):
                shown[name] = self._one(within + name, value)
        return shown

    def _one(self, name: str, value: Any) -> Any:
        if value is None:
            return None
        if self.concealment.hides(name):
            return self._hide(value)
        if isinstance(value, str):
            return self._keep(name, value) if self._keep else value
        if isinstance(value, dict):
            return self.shown(value, f"{name}.")
        if isinstance(value, list):
            return [self._one(name, each) for each in value]
        return value


def without_message(error: BaseException) -> BaseException:
    """A message may spell a value in any way, so only the name of the class is kept."""
    return type(type(error).__name__, (Exception,), {"__module__": "builtins"})()  # type: ignore[no-any-return]
