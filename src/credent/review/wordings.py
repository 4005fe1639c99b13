"""The wording of the rules that compute, whose records do not show all that they rest on."""

from __future__ import annotations

from contextlib import suppress

from credent.language.writing import spell_condition
from credent.model.conditions import expressions_in
from credent.model.rules import Ruleset
from credent.review.entries import Entry
from credent.review.playback.stand_ins import FactDecoder, recorded_ruleset
from credent.trail.chain import BAD_RECORD, Record


def computed_premises(ruleset: Ruleset) -> dict[str, str]:
    """By the name of the rule."""
    computing = (rule for rule in ruleset.rules if expressions_in(rule.premise))
    return {rule.name: f"IF {spell_condition(rule.premise)}" for rule in computing}


class WordedEntry(Entry):
    premise: str

    def __str__(self) -> str:
        return f"{super().__str__()} ({self.premise})"


class Wordings:
    """Follows a trail's records in order, and knows the rules of each session that is open."""

    def __init__(self) -> None:
        self._by_ruleset: dict[str, dict[str, str]] = {}
        self._by_session: dict[str, dict[str, str]] = {}

    def follow(self, record: Record) -> None:
        if record["event"] == "session.ended":
            self._by_session.pop(record["session"], None)
        elif isinstance(digest := record.get("ruleset"), str):
            if digest not in self._by_ruleset and ("language" in record or "rules" in record):
                with suppress(*BAD_RECORD):
                    ruleset = recorded_ruleset(record, record, FactDecoder())
                    self._by_ruleset[digest] = computed_premises(ruleset)
            self._by_session[record["session"]] = self._by_ruleset.get(digest, {})

    def entry(self, line: int, record: Record) -> Entry:
        premises = self._by_session.get(record["session"])
        is_firing = premises and record["event"] in ("rule.fired", "action.fired")
        if not (premises and is_firing and str(record.get("rule")) in premises):
            return Entry(line, record)
        entry = WordedEntry(line, record)
        entry.premise = premises[str(record["rule"])]
        return entry
