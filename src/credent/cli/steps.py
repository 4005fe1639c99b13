"""The steps of a run, as `credent run --trace` shows them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from credent.cli.terminal import can_print, paint, print_lines, safe
from credent.events import ActionFired, Event, FactAsserted, FactRetracted, Firing
from credent.model.rules import Ruleset
from credent.model.statements import Statement, spell_token
from credent.values.merging import MergeStep, convention_for
from credent.values.terms import figure


class PrintedTrace:
    """A listener that prints each step as it happens, so a run that fails shows how far it got."""

    def __init__(self, ruleset: Ruleset) -> None:
        self._weights: dict[str | None, float] = dict(ruleset.sources)
        self._convention = convention_for(ruleset.measures)
        #: The contributions to each statement. Its certainty alone does not give its MB and MD.
        self._evidence: defaultdict[Statement, Counter[float]] = defaultdict(Counter)
        self._times = " × " if can_print("×") else " * "

    def record(self, events: Iterable[Event]) -> None:
        print_lines(line for event in events for line in self._lines(event))

    def _lines(self, event: Event) -> Iterator[str]:
        if isinstance(event, Firing):
            yield from self._firing(event)
        elif isinstance(event, ActionFired):
            yield _heading(event.rule.name, f"acts {spell_bindings(event.bindings)}".rstrip())
        elif isinstance(event, (FactAsserted, FactRetracted)) and event.action is not None:
            yield f"    {safe(_change(event))}"
        self._count(event)

    def _firing(self, firing: Firing) -> Iterator[str]:
        if firing.withdrawn:
            yield _heading(firing.rule.name, f"withdraws {figure(firing.contribution)}")
            outcome = f"from {figure(firing.before)} to {figure(firing.after)}"
        else:
            premises = ", ".join(f"{statement} ({figure(cf)})" for statement, cf in firing.premises)
            yield _heading(firing.rule.name, premises)
            yield f"    contributes {self._product(firing)}"
            outcome = self._merge(firing)
        yield f"    {safe(firing.conclusion)}: {outcome}"

    def _product(self, firing: Firing) -> str:
        cf, source = firing.rule.cf, firing.rule.source
        weight = self._weights.get(source, 1.0)
        factors = [figure(firing.contribution / cf / weight), figure(cf)]
        if weight != 1.0:
            factors.append(f"{figure(weight)} ({safe(source)})")
        return f"{self._times.join(factors)} = {figure(firing.contribution)}"

    def _merge(self, firing: Firing) -> str:
        earlier = self._evidence[firing.conclusion].elements()
        step = MergeStep(earlier, firing.before, firing.contribution, firing.after)
        return self._convention.describe(step, figure).replace(" × ", self._times)

    def _count(self, event: Event) -> None:
        if isinstance(event, Firing):
            self._evidence[event.conclusion][event.contribution] += -1 if event.withdrawn else 1
        elif isinstance(event, (FactAsserted, FactRetracted)) and event.cf is not None:
            evidence, weight = self._evidence[event.fact], self._weights.get(event.source, 1.0)
            evidence[event.cf * weight] += 1 if isinstance(event, FactAsserted) else -1
            if isinstance(event, FactAsserted) and event.replaces is not None:
                evidence[event.replaces * weight] -= 1


class CollectedTrace:
    """A listener that keeps the same steps as data, under the names that the trail gives them."""

    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []

    def record(self, events: Iterable[Event]) -> None:
        self.steps += filter(None, map(_as_data, events))


def spell_bindings(bindings: Mapping[str, Any]) -> str:
    pairs = ", ".join(f"?{name} = {spell_token(value)}" for name, value in bindings.items())
    return f"for {pairs}" if pairs else ""


def action_as_data(action: ActionFired) -> dict[str, Any]:
    return {"rule": action.rule.name, "bindings": dict(action.bindings)}


def _heading(rule: str, text: str) -> str:
    return f"{paint(safe(rule), bold=True)}  {safe(text)}"


def _change(event: FactAsserted | FactRetracted) -> str:
    cf = figure(event.cf or 0.0)
    if isinstance(event, FactRetracted):
        return f"retracts {event.fact} ({cf})"
    if event.replaces is None:
        return f"asserts {event.fact} ({cf})"
    return f"updates {event.fact} from {figure(event.replaces)} to {cf}"


def _as_data(event: Event) -> dict[str, Any] | None:
    if isinstance(event, Firing):
        return {
            "event": "rule.withdrawn" if event.withdrawn else "rule.fired",
            "rule": event.rule.name,
            "premises": [{"statement": str(each), "cf": cf} for each, cf in event.premises],
            "conclusion": str(event.conclusion),
            "contribution": event.contribution,
            "before": event.before,
            "after": event.after,
        }
    if isinstance(event, ActionFired):
        return {"event": "action.fired", **action_as_data(event)}
    if isinstance(event, (FactAsserted, FactRetracted)) and event.action is not None:
        kind = "fact.asserted" if isinstance(event, FactAsserted) else "fact.retracted"
        return {"event": kind, "statement": str(event.fact), "cf": event.cf, "action": event.action}
    return None
