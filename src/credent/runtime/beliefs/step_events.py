"""Turns the net changes of a settling into steps, in the textbook's order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from credent.compiler.derivations import Derivation
from credent.events import Event, Firing
from credent.runtime.beliefs.network import Journal, Network
from credent.runtime.beliefs.provenance import premises

#: A rule's changed firings: the old contribution of each binding, and the keys that they conclude.
_Changed = tuple[Derivation, dict[Any, float | None], Any]

_new = tuple.__new__


class StepEvents:
    """The steps of one settling, and then `closing`. It is true only until the next change.

    The steps are made as they are read, so that a large settling is never held as events.
    """

    def __init__(self, network: Network, closing: Sequence[Event]) -> None:
        assert network.journal is not None
        journal, network.journal = network.journal, []
        self._network, self.closing = network, closing
        self._batches = list(_net_changes(network, journal))

    def __bool__(self) -> bool:
        return bool(self._batches or self.closing)

    def __iter__(self) -> Iterator[Event]:
        return chain(_steps(self._network, self._batches), self.closing)


def _steps(network: Network, batches: list[_Changed]) -> Iterator[Firing]:
    evidence, merge = _evidence_before(network, batches), network.program.convention.merge

    def merged(so_far: Any) -> float:
        if type(so_far) is not list:
            return so_far.certainty() or 0.0
        return so_far[0] if len(so_far) == 1 else merge(so_far) or 0.0

    for rule, olds, keys in batches:
        fired, tallies, model = network.fired[rule], evidence[rule.target], rule.rule
        conclusions = network.program.vocabulary.schemas[rule.target].statements(keys)
        steps = zip(olds.items(), keys, premises(network, rule, olds), conclusions)
        for (binding, old), key, grounds, conclusion in steps:
            so_far = tallies[key]
            before = merged(so_far) if so_far else 0.0
            if old is not None:
                so_far.remove(old)
                after = merged(so_far)
                yield Firing(True, model, grounds, conclusion, old, before, after)
                before = after
            if (new := fired.get(binding)) is not None:
                so_far.append(new)
                after = new if type(so_far) is list and len(so_far) == 1 else merged(so_far)
                yield _new(Firing, (False, model, grounds, conclusion, new, before, after))


def _net_changes(network: Network, journal: Journal) -> Iterator[_Changed]:
    """Rules that recur stay in the order in which they fired, each binding at its last change."""
    stages = network.program.stages
    oldest: defaultdict[Derivation, dict[Any, float | None]] = defaultdict(dict)
    for rule, olds in reversed(journal):
        oldest[rule].update(olds)
    batches = []
    for rule, olds in reversed(journal):
        fired, left = network.fired[rule], oldest[rule]
        net = {b: old for b in olds if b in left and (old := left.pop(b)) != fired.get(b)}
        if net and not network.program.is_hidden(rule.target):
            stage = stages[rule.stage]
            batches.append((stage.rules[0].order if stage.recursive else rule.order, rule, net))
    batches.reverse()
    for _, rule, net in sorted(batches, key=_order):
        yield rule, net, rule.conclusions(net)


def _evidence_before(network: Network, batches: list[_Changed]) -> dict[int, dict[Any, Any]]:
    """The contributions that each conclusion had, found by undoing the steps."""
    evidence: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
    for rule, olds, keys in batches:
        fired, tallies = network.fired[rule], evidence[rule.target]
        evidence_now = network.tables[rule.target].evidence
        for (binding, old), key in zip(olds.items(), keys):
            if key not in tallies:
                tallies[key] = evidence_now(key)
            if binding in fired:
                tallies[key].remove(fired[binding])
            if old is not None:
                tallies[key].append(old)
    return evidence


def _order(batch: tuple[int, Derivation, Any]) -> int:
    order, _, _ = batch
    return order
