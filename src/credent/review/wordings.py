"""The wording of the rules whose records do not show their logic, such as a NOT or a comparison."""

from __future__ import annotations

from contextlib import suppress

from credent.language.writing import spell_condition
from credent.model.conditions import And, Condition, conditions_in
from credent.model.patterns import Pattern
from credent.model.rules import Ruleset
from credent.review.entries import Entry
from credent.review.playback.stand_ins import FactDecoder, recorded_ruleset
from credent.trail.chain import BAD_RECORD, Record


def premises_in_words(ruleset: Ruleset) -> dict[str, str]:
    """By name, for each rule that does more than join sentences with AND."""
    return ruleset.kept(premises_in_words, _worded, ruleset)


def _worded(ruleset: Ruleset) -> dict[str, str]:
    others = (rule for rule in ruleset.rules if not _only_joins(rule.premise))
    return {rule.name: f"IF {spell_condition(rule.premise)}" for rule in others}


def _only_joins(condition: Condition) -> bool:
    leaves = (each for each in conditions_in(condition) if not isinstance(each, And))
    return all(isinstance(each, Pattern) and not each.certainty for each in leaves)


class WordedEntry(Entry):
    premise: str

    def __str__(self) -> str:
        step, _, grounds = super().__str__().partition(", because ")
        return f"{step} ({self.premise})" + (grounds and f"; it read: {grounds}")


def worded(entry: Entry, premises: dict[str, str] | None) -> Entry:
    line, record = entry
    is_firing = premises and record["event"] in ("rule.fired", "action.fired")
    if not (premises and is_firing and str(record.get("rule")) in premises):
        return entry
    found = WordedEntry(line, record)
    found.premise = premises[str(record["rule"])]
    return found


class Wordings:
    """Follows a trail's records in order, and knows the rules of each session that is open."""

    def __init__(self) -> None:
        self._by_ruleset: dict[str, dict[str, str]] = {}
        self._by_session: dict[str, dict[str, str]] = {}

    def follow(self, record: Record) -> None:
        if record["event"] == "session.ended":
            self._by_session.pop(record["session"], None)
        elif isinstance(digest := record.get("ruleset"), str):
            if digest not in self._by_ruleset and ("text" in record or "rules" in record):
                with suppress(*BAD_RECORD):
                    ruleset = recorded_ruleset(record, record, FactDecoder())
                    self._by_ruleset[digest] = premises_in_words(ruleset)
            self._by_session[record["session"]] = self._by_ruleset.get(digest, {})

    def entry(self, line: int, record: Record) -> Entry:
        return worded(Entry(line, record), self._by_session.get(record["session"]))
