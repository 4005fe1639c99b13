"""The straight-line function for NumPy arrays, which hold one number for each case.

A statement is gated once for each threshold: 0 where it does not exceed it. The minimum or maximum
of gated statements is then a premise's strength where the rule fires, and 0 where it does not. A
run of rules is kept as the doubt that it leaves, the product of (1 - contribution).
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credent.compiler import ir
from credent.compiler.emit.straight import Dialect
from credent.compiler.rule_plans import PlannedDecision, PlannedInference
from credent.compiler.source import row_of
from credent.compiler.straight_lines import Joins, Run, StraightLine, Trigger
from credent.values.merging import ALMOST_ONE, TEXTBOOK, Convention

Floats = NDArray[np.float64]

#: What stands behind a conclusion, for each case. Without any evidence it is 0.
EvidenceCodes = NDArray[np.int8]
SUPPORTED, BOTH_CERTAIN = 1, 2

#: A weaker rule could fire and still leave a doubt that rounds to 1, as if it had not.
_WEAKEST_RULE = 1e-6

#: A doubt is 0 or at least 1e-16, so a product of this many does not underflow.
_DOUBTS_AT_ONCE = 16


def suits_arrays(line: StraightLine) -> bool:
    return all(abs(rule.factor) >= _WEAKEST_RULE for rule in (*line.rules, *line.joined))


class ArrayDialect(Dialect):
    """Many cases at a time. Each conclusion's array is overwritten with its certainties.

    It is read first only if its table is among `told`. What arrays cannot do is left to `tables`.
    The cfs may be others than the line's own, if they have the same signs and are not 1 or -1.
    """

    parameters = "certainties, evidence, least, cfs, tables"

    def __init__(self, line: StraightLine, convention: Convention, told: Collection[int]) -> None:
        super().__init__(line, convention)
        self._told, self._gates = told, set[str]()
        self.places_of_rules = {rule: at for at, rule in enumerate(line.rules)}
        self.source.given(gate=_gate, all_of=_all_of, any_of=_any_of, doubt=_doubt)
        self.source.given(believe=_believe, disbelieve=_disbelieve, oppose=_oppose)
        self.source.given(merge=_merge if convention is TEXTBOOK else _merge_apart)

    def fire(self, run: str, first: bool, rule: PlannedInference, least: str) -> None:
        doubt = f"doubt({self.strength(rule.premise, rule, least)}, {self.size(rule)})"
        self.source.line(f"{run} = {doubt}" if first else f"{run} *= {doubt}")

    def graded(self, node: ir.Graded, rule: PlannedInference) -> str:
        return f"tables.graded({self.source.constant('test', node.expression, node.expression)})"

    def size(self, rule: PlannedInference) -> str:
        return "-" * (rule.factor < 0) + f"cfs[{self.places_of_rules[rule]}]"

    def conclude(self, table: int, runs: Sequence[Run], is_joined: bool) -> None:
        told = table in self._told
        if not (told or is_joined) and len(runs) == 1 and runs[0].doubt > 0.0:
            call = f"{'believe' if runs[0].sign > 0 else 'disbelieve'}(s{table}, run0)"
        elif not (told or is_joined) and self.are_safely_opposed(runs):
            call = f"oppose(s{table}, run0, run1)"
        else:
            sides = [[f"run{n}" for n, r in enumerate(runs) if r.sign == sign] for sign in (1, -1)]
            for at, side in enumerate(sides if is_joined else ()):
                side.append(f"*found[{at}]")
            call = f"merge(s{table}, {', '.join(map(row_of, sides))}, told={told})"
        self.source.line(f"evidence[{self.line.slots[table]}] = {call}")

    def join(self, step: Joins) -> None:
        if step.target in self.line.slots:
            self.source.line(f"found = tables.doubts({self.source.constant('rules', step.rules)})")
        else:
            self.source.line(f"tables.join({self.source.constant('step', step)})")

    def act(self, trigger: Trigger) -> None:
        self.source.line(f"tables.act({self.source.constant('trigger', trigger)})")

    def decide(self, decision: PlannedDecision) -> None:
        self.source.line(f"tables.decide({self.source.constant('decision', decision)})")

    def leaf(self, strength: str, least: str) -> str:
        name = self.source.name("g", (strength, least))
        if name not in self._gates:
            self._gates.add(name)
            self.source.line(f"{name} = {self.gated(strength, least)}")
        return name

    def gated(self, strength: str, least: str) -> str:
        return f"gate({strength}, {least})"

    def has_evidence(self, table: int, from_rules: str, negated: bool) -> str:
        return f"1.0 * {'~' * negated}((s{table} != 0.0) | ({from_rules} != 0))"

    def fold(self, parts: Sequence[str], weakest: bool) -> str:
        return f"{'all_of' if weakest else 'any_of'}({', '.join(parts)})"


def _gate(strength: Floats, least: float) -> Floats:
    gated = (strength > least).astype(np.float64)
    gated *= strength
    return gated


def _fold(operator: np.ufunc, first: Floats, second: Floats, *others: Floats) -> Any:
    so_far = operator(first, second)
    for other in others:
        operator(so_far, other, out=so_far)
    return so_far


_all_of, _any_of = partial(_fold, np.minimum), partial(_fold, np.maximum)


def _doubt(strength: Floats, factor: float) -> Floats:
    doubt = strength * -factor
    doubt += 1.0
    return doubt


def _believe(certainty: Floats, doubt: Floats) -> EvidenceCodes:
    np.subtract(1.0, doubt, out=certainty)
    return (doubt < 1.0).view(np.int8)


def _disbelieve(certainty: Floats, hope: Floats) -> EvidenceCodes:
    np.subtract(hope, 1.0, out=certainty)
    return (hope < 1.0).view(np.int8)


def _oppose(certainty: Floats, doubt: Floats, hope: Floats) -> EvidenceCodes:
    evidence = (np.minimum(doubt, hope) < 1.0).view(np.int8)
    larger = np.maximum(doubt, hope)
    hope -= doubt
    np.divide(hope, larger, out=certainty)
    return evidence


def _merge(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> EvidenceCodes:
    """Any number of runs, however certain. A weight is infinite only if a contribution is 1."""
    belief, disbelief, evidence = _weigh(certainty, doubts, hopes, told)
    with np.errstate(invalid="ignore"):
        np.subtract(belief, disbelief, out=belief)
    belief[evidence == BOTH_CERTAIN] = 0.0
    np.copysign(_strength_of(np.abs(belief)), belief, out=certainty)
    return evidence


def _merge_apart(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> EvidenceCodes:
    belief, disbelief, evidence = _weigh(certainty, doubts, hopes, told)
    np.subtract(_strength_of(belief), _strength_of(disbelief), out=certainty)
    return evidence


def _weigh(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> tuple[Floats, Floats, EvidenceCodes]:
    """The weight of the evidence for and of that against, and what the rules gave."""
    belief, disbelief = _weight(doubts, len(certainty)), _weight(hopes, len(certainty))
    evidence = (np.maximum(belief, disbelief) > 0.0).view(np.int8)
    if told:
        with np.errstate(divide="ignore"):
            weight = -np.log1p(-np.abs(certainty))
        belief += np.where(certainty > 0.0, weight, 0.0)
        disbelief += np.where(certainty < 0.0, weight, 0.0)
    evidence[np.minimum(belief, disbelief) == np.inf] = BOTH_CERTAIN
    return belief, disbelief, evidence


def _weight(doubts: Sequence[Floats], cases: int) -> Floats:
    # Sum logarithms, because a product of 2,000 doubts underflows to zero.
    weight = np.zeros(cases)
    for start in range(0, len(doubts), _DOUBTS_AT_ONCE):
        product, *others = doubts[start : start + _DOUBTS_AT_ONCE]
        for other in others:
            product *= other
        with np.errstate(divide="ignore"):
            weight -= np.log(product)
    return weight


def _strength_of(weight: Floats) -> Floats:
    strength: Floats = np.minimum(-np.expm1(-weight), ALMOST_ONE)
    strength[weight == np.inf] = 1.0
    return strength
