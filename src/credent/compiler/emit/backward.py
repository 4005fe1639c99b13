"""The function for arrays, with a backward pass after it: how a loss changes with each rule's cf.

`slope<n>` is, for each case, the derivative of the loss by the certainty `s<n>`. Conclusions are
visited from the last to the first, so all that read one have added to its slope by then.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from credent.compiler import ir
from credent.compiler.emit.arrays import BOTH_CERTAIN, ArrayDialect, EvidenceCodes, Floats
from credent.compiler.rule_plans import PlannedInference
from credent.compiler.source import row_of
from credent.compiler.straight_lines import StraightLine
from credent.values.merging import ALMOST_ONE, TEXTBOOK, Convention


class BackwardDialect(ArrayDialect):
    """For a line of sentences alone, whose inputs are 0 wherever they miss their threshold.

    `loss()` gives the slopes of the goals by their slots, once those are filled in. `tally` gets a
    rule's place and two arrays, whose product is the derivative by the size of its cf in each case.
    With a `softness` up to 1, a threshold is a ramp around it, so that the slope sees it.
    """

    parameters = "certainties, evidence, least, cfs, loss, tally, softness"

    def __init__(self, line: StraightLine, convention: Convention) -> None:
        super().__init__(line, convention, ())
        self._concluded = {f"{sign}s{table}" for table in line.runs for sign in ("", "-")}
        self.source.given(soft_gate=_soft_gate, steepness=_steepness)
        self.source.given(sides=_sides if convention is TEXTBOOK else _sides_apart)

    def leaf(self, strength: str, least: str) -> str:
        is_input = strength.startswith("s") and strength not in self._concluded
        return strength if is_input else super().leaf(strength, least)

    def gated(self, strength: str, least: str) -> str:
        if strength in self._concluded:
            return f"soft_gate({strength}, {least}, softness)"
        return super().gated(strength, least)

    def finish(self) -> None:
        source, slots = self.source, self.line.slots
        source.line("\ngoals = loss()")
        for table in self.line.runs:
            source.line(f"slope{table} = goals.get({slots[table]}, 0.0)")
        for table in reversed(self.line.runs):
            source.line()
            self._back_from(table, [rule for run in self.line.runs[table] for rule in run.rules])

    def _back_from(self, table: int, rules: Sequence[PlannedInference]) -> None:
        source, doubts = self.source, ([], [])  # type: ignore[var-annotated]
        for at, rule in enumerate(rules):
            # A doubt is divided by, so it must not be 0.
            size = repr(ALMOST_ONE) if abs(rule.factor) == 1 else self.size(rule)
            source.line(f"premise{at} = {self.strength(rule.premise, rule, self.least(rule))}")
            source.line(f"doubt{at} = doubt(premise{at}, {size})")
            doubts[rule.factor < 0].append(f"doubt{at}")
        standing = ", ".join([*self.places(table), *map(row_of, doubts)])
        source.line(f"belief, disbelief = sides(slope{table}, {standing})")
        for at, rule in enumerate(rules):
            source.line(f"pull = {'dis' * (rule.factor < 0)}belief / doubt{at}")
            source.line(f"tally({self.places_of_rules[rule]}, pull, premise{at})")
            self._back_through(rule, f"premise{at}")

    def _back_through(self, rule: PlannedInference, premise: str) -> None:
        """An AND or an OR passes its slope to the part that gave it its strength."""
        line, least = self.source.line, self.least(rule)
        read = {(rule.reads[atom], atom.sign): None for atom in ir.atoms(rule.premise) if atom.sign}
        if concluded := [(table, sign) for table, sign in read if table in self.line.runs]:
            line(f"pull *= {self.size(rule)}")
        for table, sign in concluded:
            strength = f"{'-' * (sign < 0)}s{table}"
            decides = f"{self.leaf(strength, least)} == {premise}"
            passed = f"steepness({strength}, {least}, softness, {decides})"
            line(f"slope{table} {'-' if sign < 0 else '+'}= pull * {passed}")


def _soft_gate(strength: Floats, least: float, softness: float) -> Any:
    return strength * _openness(strength, least, softness)


def _openness(strength: Floats, least: float, softness: float) -> Any:
    """The ramp is no wider than twice the threshold, so it never lets 0 through."""
    if not softness:
        return strength > least
    return np.clip((strength - least) / (2 * softness * least) + 0.5, 0.0, 1.0)


def _steepness(strength: Floats, least: float, softness: float, decides: Any) -> Any:
    """The derivative of the gate, in the cases that it decides."""
    openness = _openness(strength, least, softness)
    if not softness:
        return openness & decides
    is_on_ramp = (openness > 0.0) & (openness < 1.0)
    return (openness + is_on_ramp * strength / (2 * softness * least)) * decides


def _sides(
    slope: Any, certainty: Floats, evidence: EvidenceCodes, *doubts: Sequence[Floats]
) -> tuple[Any, Any]:
    """The slopes by the weight of the evidence for, and by that of the evidence against."""
    belief = (1.0 - np.abs(certainty)) * slope * (evidence != BOTH_CERTAIN)
    return belief, -belief


def _sides_apart(
    slope: Any,
    certainty: Floats,
    evidence: EvidenceCodes,
    doubts: Sequence[Floats],
    hopes: Sequence[Floats],
) -> tuple[Any, Any]:
    return slope * prod(doubts), -slope * prod(hopes)
