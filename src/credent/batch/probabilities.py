"""Scoring by Bayes' rule: each row's evidence gives the probability of each hypothesis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from credent.batch.heading_typos import with_way_out
from credent.batch.scores import ScoreOptions, Scores
from credent.bayes import Updater, bayes_model
from credent.bayes.columns import ColumnReader, column_reader
from credent.bayes.evidence import Observation, logarithms
from credent.errors import CredentError, UnknownStatement
from credent.model.rules import Ruleset
from credent.runtime.vectors import SUPPORTED, Floats
from credent.tabular.arrow.batches import Answers, CaseBatch, TableOrigin


class ProbabilityScorer:
    def __init__(
        self, ruleset: Ruleset, headings: Sequence[str], origin: TableOrigin, settings: ScoreOptions
    ) -> None:
        if settings.threshold is not None:
            raise CredentError("probability rules have no threshold", hint="leave it out")
        self._model = bayes_model(ruleset)
        self.conclusions = list(self._model.hypotheses)
        readers = {heading: self._reader(heading, origin, settings.strict) for heading in headings}
        self._readers = {heading: reader for heading, reader in readers.items() if reader}
        self.inputs = set(self._readers)
        # A column that is headed by a hypothesis holds the right answer, and is not evidence.
        self.ids = [heading for heading in headings if heading not in self.inputs]
        questions = [question for reader in self._readers.values() for question in reader.questions]
        #: Columns of one evidence group are not independent, so their weights do not add up.
        self.is_vectorised = len(questions) == len(set(questions))

    def score(self, batch: CaseBatch) -> Scores:
        columns, scores = self._observations(batch), Scores.blank(len(self.conclusions), len(batch))
        scores.evidence[:] = SUPPORTED
        # A case that rules out every hypothesis also goes to the updater, whose error says why.
        every = range(len(batch))
        cases = self._in_vectors(columns, scores.values) if self.is_vectorised else every
        for case in cases:
            updater = Updater(self._model)
            with batch.blaming(case):
                for observation in filter(None, (column.at(case) for column in columns)):
                    updater.observe(observation)
            scores.values[:, case] = updater.posteriors()
        return scores

    def records(self, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
        for posteriors, *observed in zip(scores.rows(self.conclusions), *self._observations(batch)):
            yield {
                "event": "case.weighed",
                "evidence": [
                    {"statement": each.statement, "present": each.present}
                    for each in filter(None, observed)
                ],
                "posteriors": [{"statement": text, "p": p} for text, p in posteriors],
            }

    def _in_vectors(self, columns: Sequence[Answers[Observation]], weights: Floats) -> list[int]:
        """Fills in the posteriors, and returns the cases that have none."""
        weights.T[:] = self._model.log_priors
        nothing = [0.0] * len(weights)
        for column in (each for each in columns if each.meanings):
            weights += column.numbers(lambda each: logarithms(each.likelihoods), nothing).T
        heaviest = weights.max(axis=0)
        with np.errstate(invalid="ignore"):
            weights -= heaviest
        np.exp(weights, out=weights)
        weights /= weights.sum(axis=0)
        return np.flatnonzero(heaviest == -np.inf).tolist()

    def _observations(self, batch: CaseBatch) -> list[Answers[Observation]]:
        return [batch.answers(at, each.read, each.notation) for at, each in self._readers.items()]

    def _reader(self, heading: str, origin: TableOrigin, strict: bool) -> ColumnReader | None:
        try:
            return column_reader(self._model, heading)
        except UnknownStatement as error:
            if not strict:
                return None
            raise origin.error(None, heading, with_way_out(error)) from None
