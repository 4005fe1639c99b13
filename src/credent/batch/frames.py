"""Scoring a data frame, to a frame of the same kind."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
from narwhals.dependencies import is_dask_dataframe, is_pandas_dataframe

from credent.batch.contradictions import Contradictions, ContradictionWarning
from credent.batch.input_names import InputNames
from credent.batch.scores import ScoreOptions, Scores
from credent.batch.scoring import Scoring
from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.tabular.arrow.batches import CaseBatch, Cell, TableOrigin
from credent.tabular.arrow.parquet import range_indexes, with_indexes

_FRAME = TableOrigin("the frame")


def score_frame(ruleset: Ruleset, frame: Any, settings: ScoreOptions, audit: Any) -> Any:
    if isinstance(frame, (nw.DataFrame, nw.LazyFrame)):
        return nw.from_native(score_frame(ruleset, frame.to_native(), settings, audit))
    if is_dask_dataframe(frame) or is_pandas_dataframe(frame):
        frame = _with_indexed_inputs(ruleset, frame)
    if is_dask_dataframe(frame):
        return _score_lazily(ruleset, frame, settings, audit)
    if isinstance(frame, pa.Table):
        frame = with_indexes(frame, range_indexes(frame.schema, len(frame)))
    contents = partial(_contents, frame)
    scoring = Scoring(
        ruleset, _headings(frame), _FRAME, settings, contents, lambda _: [_whole(frame, _FRAME)]
    )
    # The warning points at the line that called `score`.
    return _scored(scoring, frame, _FRAME, audit, partial(warnings.warn, stacklevel=4))


def as_batch(ruleset: Ruleset, frame: Any) -> tuple[list[str], CaseBatch]:
    """The headings of a frame, and all its rows in memory."""
    frame = frame.to_native() if isinstance(frame, (nw.DataFrame, nw.LazyFrame)) else frame
    frame = frame.compute() if is_dask_dataframe(frame) else frame  # type: ignore[no-untyped-call]
    frame = _with_indexed_inputs(ruleset, frame) if is_pandas_dataframe(frame) else frame
    return _headings(frame), _whole(frame, _FRAME)


def _with_indexed_inputs(ruleset: Ruleset, frame: Any) -> Any:
    """An input that was made the index is read as a column."""
    if not isinstance(ruleset, Ruleset) or not ruleset.inputs:
        return frame
    inputs, is_lazy = compiled(ruleset).inputs, is_dask_dataframe(frame)
    named, index = InputNames(inputs).named, (frame._meta if is_lazy else frame).index
    lacking = inputs.top.keys() - {named(str(each)) for each in frame.columns}
    levels = [each for each in index.names if isinstance(each, str) and named(each) in lacking]

    def widened(part: Any) -> Any:
        return part.assign(**{each: part.index.get_level_values(each) for each in levels})

    if not levels:
        return frame
    return frame.map_partitions(widened, meta=widened(frame._meta)) if is_lazy else widened(frame)


def _score_lazily(ruleset: Ruleset, frame: Any, settings: ScoreOptions, audit: Any) -> Any:
    if audit is not None:
        cause = "a Dask frame may be computed many times and in many places, so it has no one trail"
        raise CredentError(cause, hint="use credent score --scheduler ADDRESS --audit LOG")
    headings = _headings(frame._meta)

    def contents(heading: str) -> Iterable[Cell]:
        column = frame[[frame.columns[headings.index(heading)]]]
        return _contents(column.drop_duplicates().compute(), heading)

    def rows(_: object) -> Iterator[CaseBatch]:
        for number, partition in enumerate(frame.partitions):
            yield _whole(partition.compute(), TableOrigin(f"partition {number}"))

    scoring = Scoring(ruleset, headings, _FRAME, settings, contents, rows)
    meta = _score_partition(frame._meta, scoring)
    return frame.map_partitions(_score_partition, scoring, meta=meta)


def _score_partition(frame: Any, scoring: Scoring, partition_info: Any = None) -> Any:
    origin = TableOrigin(f"partition {partition_info['number']}") if partition_info else _FRAME
    return _scored(scoring, frame, origin, None, _warn_the_client)


def _warn_the_client(warning: Warning) -> None:
    """On a cluster, a plain warning would stay in the worker's log."""
    try:
        from distributed import warn
    except ImportError:
        warnings.warn(warning, stacklevel=1)
    else:
        warn(str(warning), type(warning))


def _scored(
    scoring: Scoring, frame: Any, origin: TableOrigin, audit: Any, warn: Callable[[Warning], None]
) -> Any:
    batch = _whole(frame, origin)
    with scoring.recording(audit) as record:
        record(batch, scores := scoring.score(batch))
    if scores.contradicted and not scoring.settings.contradictions:
        found = Contradictions()
        found.note(batch, scores)
        warn(ContradictionWarning(f"{found}\n  contradictions=True names them all, in a column"))
    return (_as_pandas if is_pandas_dataframe(frame) else _as_given)(scoring, frame, scores)


def _as_pandas(scoring: Scoring, frame: Any, scores: Scores) -> Any:
    """pandas uses the array of scores without a copy. narwhals would copy each column."""
    import pandas

    summaries = scoring.summaries(scores)
    parts = [pa.table(summaries).to_pandas()] if summaries else []
    if scoring.settings.top is None:
        columns = scoring.scorer.conclusions
        parts.insert(0, pandas.DataFrame(scores.values.T, columns=columns, copy=False))
    if scores.outputs:
        parts.insert(0, pa.table(scores.outputs).to_pandas(types_mapper=_pandas_type))
    ids = frame.iloc[:, [at for at, name in enumerate(frame.columns) if str(name) in scoring.ids]]
    joined = pandas.concat([ids.reset_index(drop=True), *parts], axis=1)
    joined.index = frame.index
    return joined


def _pandas_type(kind: pa.DataType) -> Any:
    """Left to itself, pandas would hold these as objects, or by whether any is missing."""
    import pandas

    if pa.types.is_boolean(kind):
        return pandas.BooleanDtype()
    return pandas.ArrowDtype(kind) if pa.types.is_date(kind) or pa.types.is_list(kind) else None


def _as_given(scoring: Scoring, frame: Any, scores: Scores) -> Any:
    given = nw.from_native(frame, eager_only=True)
    added = nw.from_arrow(pa.table(scoring.columns(scores)), backend=given.implementation)
    parts = [given[:, scoring.ids], added] if scoring.ids else [added]
    return nw.concat(parts, how="horizontal").to_native()


def _headings(frame: Any) -> list[str]:
    if is_pandas_dataframe(frame):
        return list(map(str, frame.columns))
    if isinstance(frame, pa.Table):
        return list(frame.column_names)
    try:
        return list(nw.from_native(frame, eager_only=True).columns)
    except TypeError:
        kind = type(frame).__name__
        hint = "call collect() on a lazy frame; for one case, call consult"
        cause = f"a pandas, Polars or Dask frame or a PyArrow table is needed, not {kind}"
        raise CredentError(cause, hint=hint) from None


def _contents(frame: Any, heading: str) -> Iterable[Cell]:
    return _whole(frame, _FRAME).distinct(heading)


def _whole(frame: Any, origin: TableOrigin) -> CaseBatch:
    # A pandas column may be headed by a number, such as the code of a symptom.
    if is_pandas_dataframe(frame) and list(frame.columns) != _headings(frame):
        frame = frame.set_axis(_headings(frame), axis=1)
    return CaseBatch(frame, origin, np.arange(len(frame)))
