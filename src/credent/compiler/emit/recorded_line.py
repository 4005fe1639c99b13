"""Code for a straight line whose outcomes go to a trail. They are a session's, to the digit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from credent.compiler.emit.straight import FloatDialect
from credent.compiler.rule_plans import PlannedInference, PlannedRule
from credent.compiler.straight_lines import Run, leave_the_line
from credent.values.merging import MOST_UNTALLIED, Convention, Tally

#: The order and contribution of each rule that fired for a conclusion, and its certainty then.
Outcome = tuple[list[tuple[int, float]], float]


class RecordedDialect(FloatDialect):
    """It keeps the contributions apart, and leaves an `Outcome` in a conclusion's `evidence`.

    After the slots, `evidence` gets the name of each LET that a rule decides, with that rule's.
    """

    no_contributions = "()"

    def contribute(self, run: str, first: bool, rule: PlannedInference, size: str) -> None:
        self.source.line(f"{run} += ({rule.order}, {'-' * (rule.factor < 0)}{size}),")

    def credit(self, output: str, rule: PlannedRule | None) -> str:
        name = self.source.constant("rule", rule.rule.name) if rule else "row and row.rule.name"
        return f"; evidence.append(({output}, {name}))"

    def gather(self, rule: PlannedInference) -> None:
        """The steps of a rule with variables are a session's to put in order."""
        self.source.given(leave=leave_the_line)
        self.source.line("leave()")

    def conclude(self, table: int, runs: Sequence[Run], is_joined: bool) -> None:
        self.source.given(merged=partial(_merged, self.convention))
        slot, names = self.line.slots[table], (f"*run{n}," for n, _ in enumerate(runs))
        with self.source.block(f"if fired := [{' '.join(names)}]"):
            self.source.line(f"s{table}, evidence[{slot}] = merged(s{table}, fired)")
            self.source.line(f"certainties[{slot}] = s{table}")


def _merged(
    convention: Convention, told: float, fired: list[tuple[int, float]]
) -> tuple[float, Outcome]:
    """A table merges contributions in the order of size, and the steps in the order of firing."""
    fired.sort()
    contributions = [told] if told else []
    for _, contribution in fired:
        contributions.append(contribution)
    if len(contributions) == 1:
        certainty = last_step = contributions[0]
    elif len(contributions) > MOST_UNTALLIED and convention.tallies:
        certainty = last_step = Tally(contributions).certainty()
    else:
        last_step = convention.merge(contributions)
        certainty = convention.merge(sorted(contributions))
    return certainty, (fired, last_step or 0.0)
