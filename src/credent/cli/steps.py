"""The steps of a run, as `credent run --trace` shows them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from credent.cli.terminal import can_print, paint, print_lines, safe
from credent.compiler.program import compiled
from credent.events import (
    ActionFired,
    Event,
    FactAsserted,
    FactRetracted,
    Firing,
    InputsSet,
    ValueDecided,
)
from credent.model.conditions import expressions_in
from credent.model.expressions import spell_formula
from credent.model.rules import Ruleset
from credent.model.statements import spell_token
from credent.outcome import action_as_data
from credent.values.kinds import shown
from credent.values.merging import MergeStep
from credent.values.terms import figure, with_figures
from credent.values.totals import Totals

_ONLY_IN_TRAILS = ("source", "replaces", "values")


class PrintedTrace:
    """A listener that prints each step as it happens, so a run that fails shows how far it got."""

    def __init__(self, ruleset: Ruleset) -> None:
        #: The contributions so far. A certainty alone does not give its MB and MD.
        self._totals = Totals(ruleset.sources, ruleset.measures)
        self._ruleset = ruleset
        self._times = " × " if can_print("×") else " * "

    def record(self, events: Iterable[Event]) -> None:
        print_lines(
            line for event in _in_order(events, self._ruleset) for line in self._lines(event)
        )

    def _lines(self, event: Event) -> Iterator[str]:
        if isinstance(event, Firing):
            yield from self._firing(event)
        elif isinstance(event, InputsSet):
            for name, value in event.values.items():
                yield _heading("INPUT", compiled(self._ruleset).formulas.describe(name, value))
        elif isinstance(event, ValueDecided):
            value = compiled(self._ruleset).formulas.describe(event.name, event.value)
            name = event.rule.name if event.rule else "no rule"
            yield _heading(name.removesuffix(f" {event.name}"), value)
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
            tests = map(spell_formula, expressions_in(firing.rule.premise))
            grounds = filter(None, (with_figures(firing.premises), *tests))
            yield _heading(firing.rule.name, ", ".join(grounds))
            yield f"    contributes {self._product(firing)}"
            outcome = self._merge(firing)
        yield f"    {safe(firing.conclusion)}: {outcome}"

    def _product(self, firing: Firing) -> str:
        cf, source = firing.rule.cf, firing.rule.source
        weight = self._totals.weighed(1.0, source)
        factors = [figure(firing.contribution / cf / weight), figure(cf)]
        if weight != 1.0:
            factors.append(f"{figure(weight)} ({safe(source)})")
        return f"{self._times.join(factors)} = {figure(firing.contribution)}"

    def _merge(self, firing: Firing) -> str:
        earlier = self._totals.contributions(firing.conclusion)
        step = MergeStep(earlier, firing.before, firing.contribution, firing.after)
        return self._totals.convention.describe(step, figure).replace(" × ", self._times)

    def _count(self, event: Event) -> None:
        if isinstance(event, Firing):
            count = self._totals.remove if event.withdrawn else self._totals.add
            count(event.conclusion, event.contribution)
        elif isinstance(event, (FactAsserted, FactRetracted)) and event.cf is not None:
            cf = event.cf if isinstance(event, FactAsserted) else None
            self._totals.tell(event.fact, event.source, cf)


class CollectedTrace:
    """A listener that keeps the same steps as the records that a trail would have."""

    def __init__(self, ruleset: Ruleset) -> None:
        from credent.trail.records import RecordMaker

        self.steps: list[dict[str, Any]] = []
        self._maker = RecordMaker()
        self._ruleset = ruleset

    def record(self, events: Iterable[Event]) -> None:
        for event in _in_order(events, self._ruleset):
            if isinstance(event, ActionFired):
                self.steps.append({"event": "action.fired", **action_as_data(event)})
            elif isinstance(event, InputsSet):
                values = {name: self._shown(name, value) for name, value in event.values.items()}
                self.steps.append({"event": "inputs.set", "inputs": values})
            elif isinstance(event, ValueDecided):
                decided = {"name": event.name, "value": self._shown(event.name, event.value)}
                rule = event.rule and event.rule.name
                self.steps.append({"event": "value.decided", **decided, "rule": rule})
            elif isinstance(event, Firing) or getattr(event, "action", None) is not None:
                (record,) = self._maker.records([event])
                for part in (record, *record.get("premises", ())):
                    for name in _ONLY_IN_TRAILS:
                        part.pop(name, None)
                self.steps.append(record)

    def _shown(self, name: str, value: Any) -> Any:
        is_private = compiled(self._ruleset).formulas.is_private(name)
        return "private" if is_private and value is not None else shown(value)


def _in_order(events: Iterable[Event], ruleset: Ruleset) -> Iterator[Event]:
    """A listener hears of values after all the firings. Each is moved before those that read it."""
    if not ruleset.assignments:
        yield from events
        return
    program = compiled(ruleset)
    stages = {id(each.rule): each.stage for each in program.derivations}

    def stage(step: Any) -> int:
        is_firing = isinstance(step, Firing)
        return stages[id(step.rule)] if is_firing else program.decisions[step.name].stage

    for are_steps, run in groupby(events, lambda event: isinstance(event, (Firing, ValueDecided))):
        yield from sorted(run, key=stage if are_steps else lambda _: 0)


def spell_bindings(bindings: Mapping[str, Any]) -> str:
    pairs = ", ".join(f"?{name} = {spell_token(value)}" for name, value in bindings.items())
    return f"for {pairs}" if pairs else ""


def _heading(rule: str, text: str) -> str:
    return f"{paint(safe(rule), bold=True)}  {safe(text)}"


def _change(event: FactAsserted | FactRetracted) -> str:
    cf = figure(event.cf or 0.0)
    if isinstance(event, FactRetracted):
        return f"retracts {event.fact} ({cf})"
    if event.replaces is None:
        return f"asserts {event.fact} ({cf})"
    return f"updates {event.fact} from {figure(event.replaces)} to {cf}"
