"""The records of a case that is over before any of it is written, in a trail of decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

from credent.compiler.program import compiled
from credent.events import Event, FactAsserted, Firing, InputsSet, ValueDecided, ValuesSettled
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.trail import records
from credent.trail.chain import Record, new_session_id, render_open
from credent.trail.concealment import Concealment
from credent.trail.hiding import Hider
from credent.trail.mask_plan import MaskPlan
from credent.trail.memo import Memo
from credent.trail.records import RecordMaker
from credent.trail.rulesets import describe, naming_rules
from credent.trail.session_log import Context, begin, opening
from credent.trail.values import encode, encode_checked
from credent.trail.writer import Trail

_kind = itemgetter("event")


class WholeCase(NamedTuple):
    """What happened, in the order in which a session would have recorded it."""

    own_facts: Sequence[FactAsserted]
    inputs: Mapping[str, Any] | None
    facts: Sequence[FactAsserted]
    #: Each input and LET with all its digits.
    named: Mapping[str, Any]
    #: The order and contribution of each rule that fired for it, its certainty, and its statement.
    conclusions: Sequence[tuple[tuple[list[tuple[int, float]], float], Statement]]
    outputs: Mapping[str, Any]
    decided_by: Mapping[str, str]


class CaseWriter:
    def __init__(self, ruleset: Ruleset) -> None:
        self._ruleset, self._concealment = ruleset, Concealment.of(ruleset)
        self._maker, self._rules = RecordMaker(), describe(ruleset)
        self._stated = Memo(self._maker.fact)
        self._opening = lru_cache(16)(partial(_opening, naming_rules(ruleset, lambda _: True)))
        self._in_order = {each.order: each.rule for each in compiled(ruleset).derivations}
        self._lets = {rule.name: rule for rule in ruleset.assignments}

    def can_write(self, trail: Trail, strict: Any, context: Any) -> bool:
        """Not where the firings of a rule are kept, nor with options that only a session checks."""
        mask = trail.pseudonyms
        hides = self._concealment if mask is None else MaskPlan.of(self._ruleset, mask).concealment
        is_mapping = context is None or isinstance(context, (dict, Mapping))
        return type(strict) is bool and is_mapping and not hides.unchecked

    def write(
        self, trail: Trail, case: WholeCase, threshold: Any, strict: bool, context: Context | None
    ) -> str:
        """Write it as one session, all or none. Gives the id of that session."""
        own_facts, inputs, facts, named, reached, outputs, decided_by = case
        trail.is_idle, tested = False, None
        if self._concealment.hidden:
            hider = Hider(self._concealment, trail.private_pseudonyms.of)
            inputs, outputs = hider.shown(inputs or {}), hider.shown(outputs)
            tested = hider.listed(hider.changed_outcomes(named))
        started = self._opening(trail.key is not None, threshold, strict)
        if context:
            started = {**started, "context": encode(context)}
        if not trail.holds_ruleset(self._rules.digest):
            started = started | self._rules.content
        batch = [started]
        if own_facts:
            batch += self._maker.records(own_facts)
        if inputs:
            batch.append(records.inputs_set(encode_checked(inputs)))
        if facts:
            batch += self._maker.records(facts)
        if tested:
            batch.append(records.conditions_tested(tested))
        if reached:
            stated, rules, conclusions, fired = self._stated, self._in_order, [], set()
            for (firings, cf), statement in reached:
                conclusions.append({**stated[statement], "cf": cf})
                for order, _ in firings:
                    fired.add(rules[order].name)
            batch += records.conclusions_reached(conclusions, sorted(fired))
        if outputs:
            batch.append(records.outputs_decided(encode_checked(outputs), decided_by))
        lines = render_open(batch)
        lines.append(_ending(tuple(map(_kind, batch))))
        try:
            trail.append(lines, session := new_session_id())
        finally:
            trail.sync_soon()
        return session

    def write_masked(
        self, trail: Trail, case: WholeCase, threshold: Any, strict: bool, context: Context | None
    ) -> str:
        """What a mask hides depends on the order of events, so it is given those of a session."""
        own_facts, inputs, facts, named, reached, outputs, decided_by = case
        # Only the rule and the outcome of each firing are written.
        steps: list[Event] = [
            Firing(False, self._in_order[order], (), statement, cf, 0.0, cf)
            for (firings, cf), statement in reached
            for order, _ in firings
        ]
        for name, value in outputs.items():
            steps.append(ValueDecided(name, value, self._lets.get(decided_by.get(name, ""))))
        options = {"threshold": threshold, "strict": strict}
        with begin(trail, self._ruleset, options, context, holds_back=True) as log:
            log.record(own_facts)
            log.record([InputsSet(inputs)] if inputs else ())
            log.record(facts)
            log.record([ValuesSettled(named)])
            log.record(steps)
        return log.id


def _opening(rules: Record, is_keyed: bool, threshold: float | None, strict: bool) -> Record:
    started = opening(is_keyed, "decisions", {"threshold": threshold, "strict": strict})
    return {**started, "context": {}, **rules}


@lru_cache(64)
def _ending(kinds: tuple[str, ...]) -> bytes:
    return render_open([records.session_ended(Counter(kinds))])[0]
