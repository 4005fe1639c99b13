"""What `check` reports."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from credent.errors import Place
from credent.model.rules import ModelRule


class LintKind(str, Enum):
    NEAR_MISS = "near-miss"
    NEVER_FIRES = "never-fires"
    BELOW_THRESHOLD = "below-threshold"
    DUPLICATE = "duplicate"
    SAME_PREMISE = "same-premise"
    SUBSUMED = "subsumed"
    CONTRADICTION = "contradiction"
    NEVER_WINS = "never-wins"
    NO_RULE_FITS = "no-rule-fits"
    NO_SUCH_VALUE = "no-such-value"
    PLAIN_SENTENCE = "plain-sentence"
    UNUSED_INPUT = "unused-input"
    STRAY_FACT = "stray-fact"
    UNREAD = "unread"
    UNFINISHED = "unfinished"

    def __str__(self) -> str:
        return self.value


class LintFinding(NamedTuple):
    kind: LintKind
    message: str
    place: Place | None
    #: The name of the rule at that place, and then of any other that is involved.
    rules: tuple[str, ...]
    hint: str | None = None

    def lines(self) -> list[str]:
        where = "" if self.place is None else f"{self.place}: "
        return [f"{where}{self.kind}: {self.message}", *([f"  {self.hint}"] if self.hint else [])]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def as_data(self) -> dict[str, Any]:
        file, line = self.place or (None, None)
        return {
            "kind": self.kind.value,
            "file": file,
            "line": line,
            "rules": list(self.rules),
            "message": self.message,
            "hint": self.hint,
        }


def finding(kind: LintKind, message: str, hint: str, *rules: ModelRule) -> LintFinding:
    """It is reported at the first of the rules."""
    return LintFinding(kind, message, rules[0].place, tuple(rule.name for rule in rules), hint)


def cite(rule: ModelRule, beside: ModelRule) -> str:
    """A rule's name and place, for a message that is reported at another rule."""
    if rule.place is None:
        return rule.name
    if beside.place and beside.place.file == rule.place.file and rule.place.line:
        return f"{rule.name} (line {rule.place.line})"
    return f"{rule.name} ({rule.place})"
