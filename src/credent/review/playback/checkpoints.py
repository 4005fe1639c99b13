"""Gives a session the agenda that a checkpoint recorded."""

from __future__ import annotations

from collections.abc import Container

from credent.events import AgendaState, SeenBelief, WaitingMatch
from credent.model.statements import Statement
from credent.review.playback.stand_ins import FactDecoder
from credent.runtime import Stepper
from credent.trail.chain import Record
from credent.trail.values import decode
from credent.values.terms import read_certainty


class CheckpointReader:
    def __init__(self, stepper: Stepper, facts: FactDecoder) -> None:
        self._stepper, self._facts = stepper, facts
        self._seen: list[SeenBelief] = []
        self._told: list[Statement] = []
        self._waiting: list[WaitingMatch] = []

    def add(self, record: Record) -> None:
        self._seen += map(self._belief, record.get("seen", ()))
        self._told += map(self._facts.statement, record.get("told", ()))
        for each in record.get("waiting", ()):
            self._waiting.append(WaitingMatch(each["rule"], each["branch"], tuple(each["ids"])))

    def finish(self, record: Record, unchecked: Container[str]) -> None:
        """The `unchecked` rules are not compiled as they were, and are never matched."""
        parts = record["patterns"], self._seen, self._told, record["stale"], self._waiting
        self._stepper.restore_agenda(AgendaState(*parts), record["next_id"], unchecked)

    def _belief(self, seen: Record) -> SeenBelief:
        facts, cf, ids = self._facts, read_certainty(seen["cf"]), dict(seen["ids"])
        if "helper" in seen:
            return SeenBelief(tuple(decode(seen["helper"], facts.opaque)), cf, ids)
        return SeenBelief(facts.statement(seen), cf, ids)
