"""The records of a case that is over before any of it is written, in a trail of decisions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from credent.events import FactAsserted
from credent.model.rules import Ruleset
from credent.trail import records
from credent.trail.chain import Record, new_session_id
from credent.trail.concealment import Concealment
from credent.trail.hiding import Hider
from credent.trail.records import RecordMaker
from credent.trail.rulesets import naming_rules
from credent.trail.session_log import Context, opening
from credent.trail.values import encode, encode_checked
from credent.trail.writer import Trail


class WholeCase(NamedTuple):
    """What happened, in the order in which a session would have recorded it."""

    own_facts: Sequence[FactAsserted]
    inputs: Mapping[str, Any] | None
    facts: Sequence[FactAsserted]
    #: Each input and LET with all its digits.
    named: Mapping[str, Any]
    #: Each is `stated`, with its `cf`.
    conclusions: list[Record]
    outputs: Mapping[str, Any]
    decided_by: Mapping[str, str]


class CaseWriter:
    def __init__(self, ruleset: Ruleset) -> None:
        self._ruleset, self._concealment = ruleset, Concealment.of(ruleset)
        self._maker = RecordMaker()
        self.stated = self._maker.fact

    def can_write(self, trail: Trail) -> bool:
        """Not where the firings of a rule are kept, nor where a mask must see each step."""
        return trail.pseudonyms is None and not self._concealment.unchecked

    def write(
        self, trail: Trail, case: WholeCase, threshold: Any, strict: Any, context: Context | None
    ) -> str:
        """Write it as one session, all or none. Gives the id of that session."""
        own_facts, inputs, facts, named, conclusions, outputs, decided_by = case
        trail.is_idle, tested = False, None
        if self._concealment.hidden:
            hider = Hider(self._ruleset, self._concealment, trail.private_pseudonyms.of)
            inputs, outputs = hider.shown(inputs or {}), hider.shown(outputs)
            tested = hider.listed(hider.changed_outcomes(named))
        started = opening(trail, {"threshold": threshold, "strict": encode(strict)})
        started["context"] = encode(context) if context else {}
        started.update(naming_rules(self._ruleset, trail.holds_ruleset))
        batch = [started]
        if own_facts:
            batch += self._maker.records(own_facts)
        if inputs:
            batch.append(records.inputs_set(encode_checked(inputs)))
        if facts:
            batch += self._maker.records(facts)
        if tested:
            batch.append(records.conditions_tested(tested))
        batch += records.conclusions_reached(conclusions)
        if outputs:
            batch.append(records.outputs_decided(encode_checked(outputs), decided_by))
        counts: dict[str, int] = {}
        for record in batch:
            counts[record["event"]] = counts.get(record["event"], 0) + 1
        batch.append(records.session_ended(counts))
        try:
            trail.write([batch], session := new_session_id())
        finally:
            trail.sync_soon()
        return session
