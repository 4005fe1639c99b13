"""One ruleset's answers to some labelled cases, and how each of its rules fared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from credent.batch.certainties import CertaintyScorer
from credent.batch.scores import Scores
from credent.batch.scoring import Scoring
from credent.compiler.program import compiled
from credent.evaluation.labelled import Labelled, Positions
from credent.evaluation.witnesses import Witnesses
from credent.explanation.proving import Proof, explain
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.model.unify import filled

Progress = Callable[[float], None] | None


class Trial:
    def __init__(
        self,
        rules: Ruleset,
        labelled: Labelled,
        cases: Positions | None = None,
        progress: Progress = None,
    ) -> None:
        self._rules, self._labelled, target = rules, labelled, labelled.target
        self.cases = np.arange(len(labelled.labels)) if cases is None else cases
        self.labels = labelled.labels[self.cases]
        #: A row for each statement of the target.
        self.certainties = np.empty((len(target.statements), len(self.cases)))
        self.answers = np.empty(len(self.cases), np.intp)
        #: These two are by a rule's position in `rules.rules`.
        self.fired: Counter[int] = Counter()
        self.right: Counter[int] = Counter()
        #: Each row of the scores that shows a rule, with that rule and the class that it concludes.
        self._shown: list[tuple[int, int, int | None]] = []
        self._lets: set[str] = set()
        scoring = self._scoring if rules.is_bayesian else self._with_witnesses()
        rows = {text: row for row, text in enumerate(scoring.scorer.conclusions)}
        batch = labelled.batch if cases is None else labelled.batch.take(cases)
        for part, scores in in_parts(scoring, batch, progress):
            certainties = scores.values[[rows[each] for each in target.statements]] * target.sign
            self.certainties[:, part] = certainties
            self.answers[part] = target.answers(certainties, scores.outputs)
            self._count_firings(scores, self.labels[part], self.answers[part])

    def proofs(self, at: int) -> tuple[Proof, ...]:
        """For the case at this position: of its answer, and of the one that was right."""
        target, scorer = self._labelled.target, self._scoring.scorer
        if not isinstance(scorer, CertaintyScorer):
            return ()
        [result] = scorer.results(self._labelled.batch.take(self.cases[at : at + 1]))
        classes = filter(None, (self.answers[at], self.labels[at])) if target.statements else ()
        goals = [target.statements[each - 1] for each in classes] or [target.goal]
        return tuple(explain(result, goal) for goal in goals)

    @cached_property
    def _scoring(self) -> Scoring:
        """Building it may score every row, to find the columns."""
        return self._labelled.scoring(self._rules)

    def _with_witnesses(self) -> Scoring:
        rules, witnesses = self._rules, Witnesses(self._rules)
        vocabulary, statements = compiled(rules).vocabulary, self._labelled.target.statements
        for rule in rules.inferences:
            witnesses.add(rule, rule.premise, rule.conclusion.variables)
        for at, let in enumerate(rules.assignments, len(rules.inferences)):
            self._lets.add(witnesses.add_let(let, at))
        scoring = self._labelled.scoring(witnesses.beside(rules.inferences))
        classes = {text: at for at, text in enumerate(statements, 1)}
        for row, number, values in witnesses.rows_in(scoring):
            if (rule := rules.inferences[number]).cf:
                terms = filled(rule.conclusion.terms, dict(zip(rule.conclusion.variables, values)))
                text = vocabulary.text(*vocabulary.locate(Statement(terms)))
                self._shown.append((row, number, classes.get(text)))
        # What a rule concludes of another subject says nothing about the label.
        aimed = {number for _, number, concluded in self._shown if concluded}
        self._shown = [each for each in self._shown if each[2] or each[1] not in aimed]
        return scoring

    def _count_firings(self, scores: Scores, labels: Any, answers: Any) -> None:
        is_right, sign = answers == labels, self._labelled.target.sign
        for row, number, concluded in self._shown:
            has_fired, agrees = scores.evidence[row] != 0, is_right
            if concluded:
                agrees = (labels == concluded) == (self._rules.inferences[number].cf * sign > 0)
            self.fired[number] += int(np.count_nonzero(has_fired))
            self.right[number] += int(np.count_nonzero(has_fired & agrees))
        for output in self._lets:
            winners = scores.outputs[output].fill_null(-1).to_numpy().astype(np.intp)
            self.fired.update(winners.tolist())
            self.right.update(winners[is_right].tolist())


def in_parts(scoring: Scoring, batch: Any, progress: Progress) -> Iterator[tuple[slice, Scores]]:
    """The scores of a few cases at a time, with their positions."""
    for at, part in enumerate(batch.slices(size := scoring.batch_size)):
        if progress and at:
            progress(at * size / len(batch))
        yield slice(at * size, (at + 1) * size), scoring.score(part)
