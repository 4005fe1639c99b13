"""From the headings of a table to the columns of its scores, and to its trail."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from credent.batch.certainties import CertaintyScorer, Survey
from credent.batch.probabilities import ProbabilityScorer
from credent.batch.scores import Contents, ScoreOptions, Scores
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.tabular.arrow.batches import CaseBatch, Cell, TableOrigin
from credent.tabular.arrow.case_files import RowChoice
from credent.tabular.grid import find_column
from credent.values.terms import RANKED_PLACES

CONTRADICTIONS = "contradictions"

#: The most numbers in a batch that is scored and written at once.
_BATCH_NUMBERS = 2**21
#: Row by row, smaller batches keep the progress bar moving and a cluster's workers busy.
_SLOW_BATCH = 2000
#: How many cases have their records in memory at once.
_RECORDS_AT_ONCE = 500


class Scoring:
    def __init__(
        self,
        ruleset: Ruleset,
        headings: Sequence[str],
        origin: TableOrigin,
        settings: ScoreOptions,
        contents: Contents,
        rows: Callable[[RowChoice], Iterable[CaseBatch]] | Survey,
    ) -> None:
        """`rows` gives the whole table. A worker is given what was found in it instead."""
        self.ruleset, self.origin, self.settings = ruleset, origin, settings
        self._headings = list(headings)
        self._contents: dict[str, list[Cell]] = {}

        def remembered(heading: str) -> list[Cell]:
            return self._contents.setdefault(heading, list(contents(heading)))

        repeated = [heading for heading, count in Counter(headings).items() if count > 1]
        for heading in (*repeated, *settings.ids):
            find_column(heading, headings, origin.place())
        self.scorer: ProbabilityScorer | CertaintyScorer
        if isinstance(ruleset, Ruleset) and ruleset.is_bayesian:
            readable = [heading for heading in headings if heading not in settings.ids]
            self.scorer = ProbabilityScorer(ruleset, readable, origin, settings)
        else:
            self.scorer = CertaintyScorer(ruleset, headings, origin, settings, remembered)
        passed = {*settings.ids, *self.scorer.ids}
        self.ids = [heading for heading in headings if heading in passed]
        # Without ids a case is known only by its position, so an empty row keeps its place.
        self.row_choice = RowChoice(keep_empty=not self.ids)
        self._survey, outputs = Survey((), {}), {}
        if isinstance(self.scorer, CertaintyScorer):
            self.row_choice = self.row_choice._replace(is_case=self.scorer.input_columns.is_case)
            self._survey = (
                rows if isinstance(rows, Survey) else self.scorer.survey(self._parts(rows))
            )
            self.scorer.adopt(self._survey)
            outputs = {name: pa.array([], kind) for name, kind in self.scorer.outputs.types.items()}
        self.no_scores = Scores.blank(len(self.scorer.conclusions), 0)._replace(outputs=outputs)
        self._check_columns()

    def __reduce__(self) -> tuple[Any, ...]:
        """Generated code cannot be pickled, so each worker compiles the rules once."""
        return _rebuilt, (self._recipe,)

    @property
    def batch_size(self) -> int:
        size = max(_BATCH_NUMBERS // (len(self._headings) + len(self.scorer.conclusions)), 1)
        return size if self.scorer.is_vectorised else min(size, _SLOW_BATCH)

    def score(self, batch: CaseBatch) -> Scores:
        """A cluster is sent this method, because the scorer itself cannot be pickled."""
        return self.scorer.score(batch)

    def columns(self, scores: Scores) -> dict[str, Any]:
        """The columns that scoring adds to a batch."""
        each = zip(self.scorer.conclusions, scores.values) if self.settings.top is None else ()
        return scores.outputs | dict(each) | self.summaries(scores)

    def summaries(self, scores: Scores) -> dict[str, pa.Array]:
        """The columns for the ranks and the contradictions, if they were asked for."""
        columns = {} if self.settings.top is None else self._ranked(scores, self.settings.top)
        if self.settings.contradictions:
            named = map(scores.contradicted.get, range(scores.values.shape[1]))
            columns[CONTRADICTIONS] = pa.array((e and "; ".join(e) for e in named), pa.string())
        return columns

    @contextmanager
    def recording(self, audit: Any) -> Iterator[Callable[[CaseBatch, Scores], None]]:
        """A function that records the cases of a batch. They are on disk when the block ends."""
        if audit is None:
            yield lambda batch, scores: None
            return
        from credent.trail import begin

        if self.settings.functions:
            raise CredentError(
                "a case is recorded once it is scored,"
                " and a CALL must be recorded before it is made",
                hint="call consult(..., audit=, functions=) for each case",
            )
        options = {"threshold": self.settings.threshold, "strict": self.settings.strict}
        options |= {"skip_calls": True} if self.settings.skip_calls else {}

        def record(batch: CaseBatch, scores: Scores) -> None:
            for number, part in enumerate(batch.slices(_RECORDS_AT_ONCE)):
                cases = slice(number * _RECORDS_AT_ONCE, (number + 1) * _RECORDS_AT_ONCE)
                own = Scores(scores.values[:, cases], scores.evidence[:, cases], {}, {})
                log.write(self._records(part, own))

        with begin(audit, self.ruleset, {**options, "cases": self.origin.name}) as log:
            yield record

    def _records(self, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
        ids = {heading: batch.column(heading).to_list() for heading in self.ids}
        if self.ruleset.inputs and isinstance(self.scorer, CertaintyScorer):
            ids = self.scorer.input_columns.for_the_trail(ids)
        records = self.scorer.records(batch, scores)
        for record, row, *cells in zip(records, batch.numbers.tolist(), *ids.values()):
            context = dict(zip(ids, cells))
            yield {"event": record["event"], "row": row, "context": context} | record

    def _ranked(self, scores: Scores, top: int) -> dict[str, pa.Array]:
        """In the order of a `Result`: only what has evidence, the most certain first."""
        texts = self.scorer.conclusions
        by_text = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.intp)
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

    def _parts(self, rows: Callable[[RowChoice], Iterable[CaseBatch]]) -> Iterator[CaseBatch]:
        for batch in rows(self.row_choice):
            yield from batch.slices(_SLOW_BATCH)

    def _check_columns(self) -> None:
        outputs = self.no_scores.outputs
        if not self.scorer.conclusions and not outputs:
            hint = 'head columns with whole statements, such as "Mike has an alibi"'
            cause = "the rules can conclude nothing from these columns"
            raise CredentError(cause, self.origin.place(), hint)
        if not self.scorer.inputs:
            hint = "a row is a case, and a column is headed by a sentence of the rules"
            raise CredentError("no column is one that the rules read", self.origin.place(), hint)
        added = self.columns(self.no_scores)
        for name in (each for each in outputs if added[each] is not outputs[each]):
            cause = f'the output {name} and another column would both be headed "{name}"'
            raise CredentError(cause, hint="rename the LET")
        for heading in (each for each in self.ids if each in added):
            clash = CredentError("the scores have a column of this name", hint="rename it")
            raise self.origin.error(None, heading, clash)

    @cached_property
    def _recipe(self) -> bytes:
        import cloudpickle  # type: ignore[import-untyped]

        parts = self.ruleset, self._headings, self.origin, self.settings, self._contents
        return cloudpickle.dumps((*parts, self._survey))  # type: ignore[no-any-return]


@lru_cache(maxsize=4)
def _rebuilt(recipe: bytes) -> Scoring:
    ruleset, headings, origin, settings, contents, survey = pickle.loads(recipe)
    return Scoring(ruleset, headings, origin, settings, contents.__getitem__, survey)
