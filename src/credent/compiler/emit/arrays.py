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

from credent.compiler.derivations import Derivation
from credent.compiler.emit.source import Function, Source, row_of
from credent.compiler.emit.straight import (
    Run,
    are_safely_opposed,
    asked_unknown,
    is_straight,
    straight_line,
)
from credent.compiler.ir import AllOf, AnyOf, Atom, Node, Quantifier
from credent.compiler.program import MAX_STRAIGHT_RULES, Program
from credent.values.merging import ALMOST_ONE

Floats = NDArray[np.float64]

#: What stands behind a conclusion, for each case. Without any evidence it is 0.
Evidence = NDArray[np.int8]
SUPPORTED, CONTRADICTED = 1, 2

#: A weaker rule could fire and still leave a doubt that rounds to 1, as if it had not.
_WEAKEST_RULE = 1e-6

#: A doubt is 0 or at least 1e-16, so a product of this many does not underflow.
_DOUBTS_AT_ONCE = 16


def can_be_vectorised(program: Program) -> bool:
    rules = program.derivations
    faint = any(0.0 < abs(rule.factor) < _WEAKEST_RULE for rule in rules)
    return len(rules) <= MAX_STRAIGHT_RULES and not faint and is_straight(program)


def vectorised(program: Program, told: Collection[int]) -> Function:
    """`settle` for arrays. Each conclusion's array is overwritten with its certainties.

    It is read first only if its shape is among `told`.
    """
    key = (Arrays, frozenset(program.concluded.keys() & told))
    if key not in program.ruleset.derived:
        program.ruleset.derived[key] = straight_line(program, partial(Arrays, told=key[1]))
    return program.ruleset.derived[key]  # type: ignore[no-any-return]


class Arrays:
    """Many cases at a time."""

    def __init__(self, source: Source, program: Program, told: Collection[int]) -> None:
        self.source, self._program, self._told = source, program, told
        self._asked = asked_unknown(program)
        self._gates: set[str] = set()
        merge = _merge_apart if program.ruleset.measures == "apart" else _merge
        source.given(gate=_gate, all_of=_all_of, any_of=_any_of, doubt=_doubt, merge=merge)
        source.given(believe=_believe, disbelieve=_disbelieve, oppose=_oppose)

    def fire(self, run: str, first: bool, rule: Derivation, least: str) -> None:
        doubt = f"doubt({self._strength(rule.premise, rule, least)}, {abs(rule.factor)!r})"
        self.source.line(f"{run} = {doubt}" if first else f"{run} *= {doubt}")

    def conclude(self, shape: int, runs: Sequence[tuple[str, Run]]) -> None:
        line, told = self.source.line, shape in self._told
        if told and shape in self._asked:
            line(f"k{shape} = s{shape} != 0.0")
        if not told and len(runs) == 1 and runs[0][1].doubt > 0.0:
            line(f"e{shape} = {'believe' if runs[0][1].sign > 0 else 'disbelieve'}(s{shape}, run0)")
        elif not told and are_safely_opposed(self._program, runs):
            line(f"e{shape} = oppose(s{shape}, run0, run1)")
        else:
            sides = (row_of(name for name, run in runs if run.sign == sign) for sign in (1, -1))
            line(f"e{shape} = merge(s{shape}, {', '.join(sides)}, told={told})")
        if shape in self._asked:
            line(f"k{shape} {'|=' if told else '='} e{shape} != 0")

    def _strength(self, node: Node, rule: Derivation, least: str) -> str:
        if isinstance(node, Atom):
            return self._gated(f"{'-' * (node.sign < 0)}s{rule.reads[node]}", least)
        if isinstance(node, Quantifier):
            shape = rule.reads[node.parts[0]]  # type: ignore[index]
            known = f"k{shape}" if shape in self._program.concluded else f"(s{shape} != 0.0)"
            return self._gated(f"1.0 * {'~' * (node.kind == 'none')}{known}", least)
        assert isinstance(node, (AllOf, AnyOf))
        parts = ", ".join([self._strength(part, rule, least) for part in node.parts])
        return f"{'all_of' if isinstance(node, AllOf) else 'any_of'}({parts})"

    def _gated(self, strength: str, least: str) -> str:
        name = self.source.name("g", (strength, least))
        if name not in self._gates:
            self._gates.add(name)
            self.source.line(f"{name} = gate({strength}, {least})")
        return name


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


def _believe(certainty: Floats, doubt: Floats) -> Evidence:
    np.subtract(1.0, doubt, out=certainty)
    return (doubt < 1.0).view(np.int8)


def _disbelieve(certainty: Floats, hope: Floats) -> Evidence:
    np.subtract(hope, 1.0, out=certainty)
    return (hope < 1.0).view(np.int8)


def _oppose(certainty: Floats, doubt: Floats, hope: Floats) -> Evidence:
    evidence = (np.minimum(doubt, hope) < 1.0).view(np.int8)
    larger = np.maximum(doubt, hope)
    hope -= doubt
    np.divide(hope, larger, out=certainty)
    return evidence


def _merge(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> Evidence:
    """Any number of runs, however certain. A weight is infinite only if a contribution is 1."""
    belief, disbelief, evidence = _weigh(certainty, doubts, hopes, told)
    with np.errstate(invalid="ignore"):
        np.subtract(belief, disbelief, out=belief)
    belief[evidence == CONTRADICTED] = 0.0
    np.copysign(_strength_of(np.abs(belief)), belief, out=certainty)
    return evidence


def _merge_apart(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> Evidence:
    belief, disbelief, evidence = _weigh(certainty, doubts, hopes, told)
    np.subtract(_strength_of(belief), _strength_of(disbelief), out=certainty)
    return evidence


def _weigh(
    certainty: Floats, doubts: Sequence[Floats], hopes: Sequence[Floats], told: bool
) -> tuple[Floats, Floats, Evidence]:
    """The weight of the evidence for and of that against, and what the rules gave."""
    belief, disbelief = _weight(doubts, len(certainty)), _weight(hopes, len(certainty))
    evidence = (np.maximum(belief, disbelief) > 0.0).view(np.int8)
    if told:
        with np.errstate(divide="ignore"):
            weight = -np.log1p(-np.abs(certainty))
        belief += np.where(certainty > 0.0, weight, 0.0)
        disbelief += np.where(certainty < 0.0, weight, 0.0)
    evidence[np.minimum(belief, disbelief) == np.inf] = CONTRADICTED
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
