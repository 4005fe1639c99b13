"""From a file of cases to a file of scores, in memory that does not grow with either."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from credent.batch.cluster import connected
from credent.batch.contradictions import Contradictions
from credent.batch.scores import ScoreOptions, Scores
from credent.batch.scoring import Scoring
from credent.files import FilePath
from credent.model.rules import Ruleset
from credent.output import sync, written_whole
from credent.tabular.arrow.batches import CaseBatch
from credent.tabular.arrow.case_files import CaseFile
from credent.tabular.arrow.writers import ScoreLayout, writer_for


class ScoreSummary(NamedTuple):
    cases: int
    contradictions: Contradictions


def score_file(
    ruleset: Ruleset,
    cases: CaseFile,
    output: str,
    settings: ScoreOptions,
    *,
    inputs: Iterable[FilePath] = (),
    audit: Any = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> ScoreSummary:
    writer = writer_for(output)
    scoring = Scoring(
        ruleset,
        cases.schema.names,
        cases.origin,
        settings,
        cases.contents,
        lambda choice: (batch for batch, _ in cases.batches(choice)),
    )
    schema = _table(scoring, cases.schema.empty_table(), scoring.no_scores).schema
    outputs = range(len(scoring.ids), len(scoring.ids) + len(scoring.no_scores.outputs))
    layout = ScoreLayout(schema, outputs, cases.origin.encoded.intersection(scoring.ids))
    count, contradictions = 0, Contradictions()
    # The trail is closed first, so that no scores are in place without their records.
    with (
        _new_file(output, inputs) as file,
        connected(scheduler) as score_all,
        writer(file, layout) as write,
        scoring.recording(audit) as record,
    ):
        for batch, scores in score_all(scoring, _batches(cases, scoring, progress)):
            record(batch, scores)
            write(_table(scoring, batch.frame, scores))
            contradictions.note(batch, scores)
            count += len(batch)
    return ScoreSummary(count, contradictions)


def _batches(
    cases: CaseFile, scoring: Scoring, progress: Callable[[float], None] | None
) -> Iterator[CaseBatch]:
    before = 0.0
    for batch, done in cases.batches(scoring.row_choice):
        parts = list(batch.slices(scoring.batch_size))
        for part, fraction in zip(parts, np.linspace(before, done, len(parts), endpoint=False)):
            if progress and fraction:
                progress(float(fraction))
            yield part
        before = done


def _table(scoring: Scoring, given: pa.Table, scores: Scores) -> pa.Table:
    return pa.table({heading: given[heading] for heading in scoring.ids} | scoring.columns(scores))


@contextmanager
def _new_file(path: str, inputs: Iterable[FilePath]) -> Iterator[BinaryIO]:
    with written_whole(path, inputs) as scratch, open(scratch, "wb") as file:
        yield file
        file.flush()
        if os.path.isfile(scratch):
            sync(file.fileno())
