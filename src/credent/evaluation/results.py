"""What an evaluation finds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import asdict, frozen

from credent.errors import Place
from credent.explanation.proving import Proof


class HitRate(NamedTuple):
    """How often something was said, and how often it was right."""

    times: int
    right: int


class RuleHitRate(NamedTuple):
    rule: str
    #: Its conclusion with its cf, or its LET.
    outcome: str
    fired: int
    right: int


class MissedCase(NamedTuple):
    place: Place
    label: str
    answer: str
    #: Of the answer and of the label, where a statement stands for them; else of the goal.
    proofs: tuple[Proof, ...]


@frozen(repr=False)
class Figures:
    """How a ruleset did on labelled cases. A class is a label, or an answer of the rules."""

    #: The ruleset's name.
    name: str
    goal: str | None
    cases: int
    #: The rows that have no label, and are left out.
    unlabelled: int
    #: The columns that are headed by one of the answers, which the rules were not shown.
    withheld: tuple[str, ...]
    accuracy: float
    #: The accuracy of always saying the commonest class.
    baseline: float
    commonest: str
    #: For each label, how often each answer was given.
    confusion: Mapping[str, Mapping[str, int]]
    #: These two are by class, with None for one that was never said, or never a label.
    precision: Mapping[str, float | None]
    recall: Mapping[str, float | None]
    #: The mean over the classes, each against the rest. None for an output, or a single class.
    auc: float | None
    #: For yes and no: the rates of false and of true positives, as the cutoff falls.
    roc: tuple[tuple[float, float], ...]
    terms: Mapping[str, HitRate]
    rules: tuple[RuleHitRate, ...]
    #: The worst first.
    misses: tuple[MissedCase, ...]

    def as_data(self) -> dict[str, Any]:
        """Lists, dictionaries, text and numbers, ready for `json.dumps`."""
        return asdict(self, recurse=False) | {
            "terms": {term: each._asdict() for term, each in self.terms.items()},
            "rules": [each._asdict() for each in self.rules],
            "misses": [
                each._asdict()
                | {"place": str(each.place), "proofs": [*map(Proof.as_data, each.proofs)]}
                for each in self.misses
            ],
        }

    def __repr__(self) -> str:
        auc = "" if self.auc is None else f", auc={self.auc:.3f}"
        figures = f"accuracy={self.accuracy:.3f}, baseline={self.baseline:.3f}{auc}"
        return f"Evaluated(cases={self.cases}, {figures})"
