"""From the headings of a table to the columns of its scores, for frames and files alike."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from credent.batch.certainties import CertaintyScorer
from credent.batch.probabilities import ProbabilityScorer
from credent.batch.scores import Contents, Scores
from credent.batch.settings import ScoreOptions
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.runtime.vectors import Floats
from credent.tabular.arrow.batches import CaseBatch, Cell, Origin
from credent.tabular.headings import find_column
from credent.values.terms import RANKED_PLACES

CONTRADICTIONS = "contradictions"

#: The most numbers in a batch that is scored and written at once.
_BATCH_NUMBERS = 2**21
#: Row by row, smaller batches keep the progress bar moving and a cluster's workers busy.
_SLOW_BATCH = 2000


class AddedColumns(NamedTuple):
    """The columns that scoring adds to a batch."""

    #: A row for each conclusion, unless they are ranked.
    block: Floats | None
    others: dict[str, pa.Array]


class Scoring:
    def __init__(
        self,
        ruleset: Ruleset,
        headings: Sequence[str],
        origin: Origin,
        settings: ScoreOptions,
        contents: Contents,
    ) -> None:
        self.ruleset, self.origin, self.settings = ruleset, origin, settings
        self._headings = list(headings)
        self._contents: dict[str, list[Cell]] = {}

        def remembered(heading: str) -> list[Cell]:
            return self._contents.setdefault(heading, list(contents(heading)))

        repeated = [heading for heading, count in Counter(headings).items() if count > 1]
        for heading in (*repeated, *settings.ids):
            find_column(heading, headings, origin.place())
        readable = [heading for heading in headings if heading not in settings.ids]
        self.scorer: ProbabilityScorer | CertaintyScorer
        if isinstance(ruleset, Ruleset) and ruleset.is_bayesian:
            self.scorer = ProbabilityScorer(ruleset, readable, origin, settings)
        else:
            self.scorer = CertaintyScorer(ruleset, readable, origin, settings, remembered)
        passed = {*settings.ids, *self.scorer.ids}
        self.ids = [heading for heading in headings if heading in passed]
        self._check_columns()

    def __reduce__(self) -> tuple[Any, ...]:
        """Generated code cannot be pickled, so each worker compiles the rules once."""
        return _rebuilt, (self._recipe,)

    @property
    def batch_size(self) -> int:
        size = max(_BATCH_NUMBERS // (len(self._headings) + len(self.scorer.conclusions)), 1)
        return size if self.scorer.is_vectorised else min(size, _SLOW_BATCH)

    def score(self, batch: CaseBatch) -> Scores:
        return self.scorer.score(batch)

    def added_columns(self, scores: Scores) -> AddedColumns:
        top, cases = self.settings.top, scores.values.shape[1]
        others = {} if top is None else self._ranked(scores, top)
        if self.settings.contradictions:
            named = (scores.contradicted.get(case) for case in range(cases))
            others[CONTRADICTIONS] = pa.array((e and "; ".join(e) for e in named), pa.string())
        return AddedColumns(scores.values if top is None else None, others)

    def columns(self, scores: Scores) -> dict[str, Any]:
        block, others = self.added_columns(scores)
        return ({} if block is None else dict(zip(self.scorer.conclusions, block))) | others

    def _ranked(self, scores: Scores, top: int) -> dict[str, pa.Array]:
        """In the order of a `Result`: only what has evidence, the most certain first."""
        texts = self.scorer.conclusions
        by_text = np.array(sorted(range(len(texts)), key=texts.__getitem__))
        cases = np.arange(scores.values.shape[1])
        best = np.empty((len(cases), min(top, len(texts))), np.intp)
        for start in range(0, len(cases), self.batch_size):
            part = slice(start, start + self.batch_size)
            order = -scores.values[by_text, part].T.round(RANKED_PLACES)
            order[scores.evidence[by_text, part].T == 0] = np.inf
            best[part] = by_text[np.argsort(order, kind="stable")[:, :top]]
        ranked = {}
        for rank, rows in enumerate(best.T, 1):
            missing = scores.evidence[rows, cases] == 0
            ranked[f"top {rank}"] = pa.array(texts).take(pa.array(rows, mask=missing))
            ranked[f"top {rank} score"] = pa.array(scores.values[rows, cases], mask=missing)
        return ranked

    def _check_columns(self) -> None:
        if not self.scorer.conclusions:
            hint = 'head columns with whole statements, such as "Mike has an alibi"'
            cause = "the rules can conclude nothing from these columns"
            raise CredentError(cause, self.origin.place(), hint)
        if not self.scorer.inputs:
            hint = "a row is a case, and a column is headed by a sentence of the rules"
            raise CredentError("no column is one that the rules read", self.origin.place(), hint)
        added = self.columns(Scores.blank(len(self.scorer.conclusions), 0))
        for heading in (each for each in self.ids if each in added):
            clash = CredentError("the scores have a column of this name", hint="rename it")
            raise self.origin.error(None, heading, clash)

    @cached_property
    def _recipe(self) -> bytes:
        import cloudpickle  # type: ignore[import-untyped]

        parts = self.ruleset, self._headings, self.origin, self.settings, self._contents
        return cloudpickle.dumps(parts)  # type: ignore[no-any-return]


@lru_cache(maxsize=4)
def _rebuilt(recipe: bytes) -> Scoring:
    ruleset, headings, origin, settings, contents = pickle.loads(recipe)
    return Scoring(ruleset, headings, origin, settings, contents.__getitem__)
