"""Rules that are added to a ruleset so that `score` also says how strongly some premises held."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from credent.batch.certainties import CertaintyScorer
from credent.batch.scoring import Scoring
from credent.compiler.program import compiled
from credent.model.conditions import Condition
from credent.model.expressions import Constant
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, Inference, Ruleset


class Witnesses:
    """Each concludes, with a cf of 1, a sentence that is too long to fit any of the ruleset's."""

    def __init__(self, ruleset: Ruleset) -> None:
        self._ruleset = ruleset
        self._length = 1 + max(map(len, compiled(ruleset).vocabulary.mentions), default=0)
        self._rules: list[Inference] = []
        self._lets: list[Assignment] = []

    def add(self, rule: Inference, premise: Condition, shown: Sequence[Any] = ()) -> int:
        """Its number. It has a conclusion for each set of values of the variables `shown`."""
        number = len(self._rules)
        sentence = Pattern((*[f"#{number}"] * self._length, *shown))
        self._rules.append(evolve(rule, premise=premise, conclusion=sentence, cf=1.0, source=None))
        return number

    def add_let(self, rule: Assignment, number: int) -> str:
        """The name of an output that is this number wherever the rule gives its LET the value."""
        self._lets.append(evolve(rule, output=f"#{rule.output}", expression=Constant(number)))
        return self._lets[-1].output

    def beside(self, inferences: Sequence[Inference]) -> Ruleset:
        """The ruleset with them, and with these inferences in the place of its own."""
        assignments = (*self._ruleset.assignments, *self._lets)
        return evolve(
            self._ruleset, inferences=(*inferences, *self._rules), assignments=assignments
        )

    def rows_in(self, scoring: Scoring) -> Iterator[tuple[int, int, Sequence[Any]]]:
        """Each row of the scores that is a witness's, with its number and the values shown."""
        assert isinstance(scoring.scorer, CertaintyScorer)
        for row, location in enumerate(scoring.scorer.locations):
            tokens = compiled(scoring.ruleset).vocabulary.statement(*location).values
            if len(tokens) >= self._length:
                yield row, int(tokens[0][1:]), tokens[self._length :]
