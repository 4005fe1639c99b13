"""Compares the recorded firings with those that replay derives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from credent.events import Firing
from credent.model.statements import Statement
from credent.review.entries import Entry
from credent.review.playback.stand_ins import FactDecoder
from credent.values.terms import with_figures
from credent.values.totals import close


class FiringStep(NamedTuple):
    """A firing or a withdrawal, whether recorded at a line or derived as an event."""

    withdrawn: bool
    rule: str
    conclusion: Statement
    contribution: float
    premises: Mapping[Statement, float]
    line: int = 0
    event: Firing | None = None

    @classmethod
    def recorded(cls, entry: Entry, facts: FactDecoder) -> FiringStep:
        line, record = entry
        premises = {facts.statement(each): float(each["cf"]) for each in record["premises"]}
        about = str(record["rule"]), facts.statement(record, "conclusion")
        withdrawn = record["event"] == "rule.withdrawn"
        return cls(withdrawn, *about, float(record["contribution"]), premises, line)

    @classmethod
    def derived(cls, event: Firing) -> FiringStep:
        about = event.rule.name, event.conclusion, event.contribution
        return cls(event.withdrawn, *about, dict(event.premises), event=event)

    @property
    def match(self) -> tuple[object, ...]:
        """The same for a firing and for its withdrawal."""
        return self.rule, self.conclusion, frozenset(self.premises)

    def agrees_with(self, other: FiringStep) -> bool:
        return close(self.contribution, other.contribution) and all(
            close(cf, other.premises[premise]) for premise, cf in self.premises.items()
        )

    def __str__(self) -> str:
        verb, to = ("withdraws", "from") if self.withdrawn else ("adds", "to")
        grounds = with_figures(self.premises.items())
        return f"{self.rule} {verb} {self.contribution:.12g} {to} {self.conclusion}, on {grounds}"


def compare(
    recorded: Iterable[FiringStep], derived: Iterable[FiringStep], reached: Container[Statement]
) -> tuple[list[tuple[FiringStep, FiringStep | None]], list[FiringStep]]:
    """The wrong steps of the trail, each with the right one if any, and then the missing steps.

    No step is missing for a conclusion in `reached`, of which only the outcome was recorded.
    """
    waiting: defaultdict[object, list[FiringStep]] = defaultdict(list)
    for step in derived:
        waiting[step.withdrawn, step.match].append(step)
    unmatched = []
    for step in recorded:
        candidates = waiting.get((step.withdrawn, step.match), [])
        at = next((at for at, each in enumerate(candidates) if step.agrees_with(each)), None)
        if at is None:
            unmatched.append(step)
        else:
            del candidates[at]
    wrong = [
        (step, others.pop(0) if (others := waiting.get((step.withdrawn, step.match))) else None)
        for step in _without_rounding(unmatched)
    ]
    left = (step for steps in waiting.values() for step in steps if step.conclusion not in reached)
    return wrong, _without_rounding(left)


def _without_rounding(steps: Iterable[FiringStep]) -> list[FiringStep]:
    """Drop each withdrawal and firing whose contributions differ only by rounding."""
    kept = dict(enumerate(steps))
    withdrawals = {step.match: at for at, step in kept.items() if step.withdrawn}
    for at, step in list(kept.items()):
        partner = None if step.withdrawn else withdrawals.pop(step.match, None)
        if partner is not None and close(kept[partner].contribution, step.contribution):
            del kept[partner], kept[at]
    return list(kept.values())
