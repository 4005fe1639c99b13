"""Warns of contradicted statements, which score 0 just like those without evidence."""

from __future__ import annotations

from credent.batch.scores import Scores
from credent.tabular.arrow.batches import CaseBatch

#: How many cases a message names.
_NAMED = 5


class ContradictionWarning(UserWarning):
    """In some cases +1 met -1."""


class Contradictions:
    """The number of contradicted cases, and the first few."""

    def __init__(self) -> None:
        self.cases = 0
        self._first: list[str] = []

    def __str__(self) -> str:
        cases = "1 case has" if self.cases == 1 else f"{self.cases:,} cases have"
        opening = f"{cases} a statement that is both certain and impossible, which counts as 0"
        return "\n  ".join([opening, *self._first, *["..."] * (self.cases > _NAMED)])

    def note(self, batch: CaseBatch, scores: Scores) -> None:
        self.cases += len(scores.contradicted)
        for case in sorted(scores.contradicted)[: _NAMED - len(self._first)]:
            statements = ", ".join(f'"{text}"' for text in scores.contradicted[case])
            self._first.append(f"{batch.place(case)}: {statements}")
