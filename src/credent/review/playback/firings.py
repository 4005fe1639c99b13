"""Sets the steps that a settling takes beside those that the trail has for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from credent.events import Firing
from credent.model.statements import Statement
from credent.review.playback.arithmetic import close
from credent.review.playback.stand_ins import Facts
from credent.review.story import Entry
from credent.values.terms import figure


class Step(NamedTuple):
    """A firing or a withdrawal, whether recorded at a line or derived as an event."""

    withdrawn: bool
    rule: str
    conclusion: Statement
    contribution: float
    premises: Mapping[Statement, float]
    line: int = 0
    event: Firing | None = None

    @classmethod
    def recorded(cls, entry: Entry, facts: Facts) -> Step:
        line, record = entry
        premises = {facts.statement(each): float(each["cf"]) for each in record["premises"]}
        about = str(record["rule"]), facts.statement(record, "conclusion")
        withdrawn = record["event"] == "rule.withdrawn"
        return cls(withdrawn, *about, float(record["contribution"]), premises, line)

    @classmethod
    def derived(cls, event: Firing) -> Step:
        about = event.rule.name, event.conclusion, event.contribution
        return cls(event.withdrawn, *about, dict(event.premises), event=event)

    @property
    def identity(self) -> tuple[object, ...]:
        return self.withdrawn, self.rule, self.conclusion, frozenset(self.premises)

    def agrees_with(self, other: Step) -> bool:
        return close(self.contribution, other.contribution) and all(
            close(cf, other.premises[premise]) for premise, cf in self.premises.items()
        )

    def __str__(self) -> str:
        verb, to = ("withdraws", "from") if self.withdrawn else ("adds", "to")
        grounds = ", ".join(f"{premise} ({figure(cf)})" for premise, cf in self.premises.items())
        return f"{self.rule} {verb} {self.contribution:.12g} {to} {self.conclusion}, on {grounds}"


class Outcome(NamedTuple):
    #: Recorded steps that the rules do not take, each with the one that they take instead, if any.
    wrong: list[tuple[Step, Step | None]]
    #: Steps that the rules take and the trail lacks.
    missing: list[Step]


def compare(
    recorded: Iterable[Step], derived: Iterable[Step], reached: Container[Statement]
) -> Outcome:
    """No step is missing for a conclusion in `reached`, of which only the outcome was recorded."""
    waiting: defaultdict[object, list[Step]] = defaultdict(list)
    for step in derived:
        waiting[step.identity].append(step)
    unmatched = []
    for step in recorded:
        candidates = waiting.get(step.identity, [])
        at = next((at for at, each in enumerate(candidates) if step.agrees_with(each)), None)
        if at is None:
            unmatched.append(step)
        else:
            del candidates[at]
    wrong = [
        (step, waiting[step.identity].pop(0) if waiting.get(step.identity) else None)
        for step in _without_rounding(unmatched)
    ]
    left = (step for steps in waiting.values() for step in steps if step.conclusion not in reached)
    return Outcome(wrong, _without_rounding(left))


def _without_rounding(steps: Iterable[Step]) -> list[Step]:
    """A contribution that is withdrawn, and made again all but the same, has only been rounded."""
    kept = dict(enumerate(steps))
    withdrawals = {step.identity[1:]: at for at, step in kept.items() if step.withdrawn}
    for at, step in list(kept.items()):
        partner = None if step.withdrawn else withdrawals.pop(step.identity[1:], None)
        if partner is not None and close(kept[partner].contribution, step.contribution):
            del kept[partner], kept[at]
    return list(kept.values())
