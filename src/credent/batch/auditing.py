"""The trail of a table: one session, with a record for each case."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from credent.batch.scores import Scores
from credent.batch.scoring import Scoring
from credent.errors import CredentError
from credent.tabular.arrow.batches import CaseBatch

#: How many cases' records are in memory at once.
_RECORDS_AT_ONCE = 500


@contextmanager
def recording(audit: Any, scoring: Scoring) -> Iterator[Callable[[CaseBatch, Scores], None]]:
    """A function that records the cases of a batch. They are on disk when the block ends."""
    if audit is None:
        yield lambda batch, scores: None
        return
    from credent.trail import begin

    settings = scoring.settings
    if settings.functions:
        cause = (
            "a case is recorded once it is scored, and a CALL must be recorded before it is made"
        )
        raise CredentError(cause, hint="call consult(..., audit=, functions=) for each case")
    options = {"threshold": settings.threshold, "strict": settings.strict}
    options |= {"skip_calls": True} if settings.skip_calls else {}
    log = begin(audit, scoring.ruleset, {**options, "cases": scoring.origin.name})

    def record(batch: CaseBatch, scores: Scores) -> None:
        for number, part in enumerate(batch.slices(_RECORDS_AT_ONCE)):
            cases = slice(number * _RECORDS_AT_ONCE, (number + 1) * _RECORDS_AT_ONCE)
            own = Scores(scores.values[:, cases], scores.evidence[:, cases], {})
            log.write(_records(scoring, part, own))

    with log:
        yield record


def _records(scoring: Scoring, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
    ids = [batch.column(heading).to_list() for heading in scoring.ids]
    for record, row, *cells in zip(
        scoring.scorer.records(batch, scores), batch.numbers.tolist(), *ids
    ):
        context = dict(zip(scoring.ids, cells))
        yield {"event": record["event"], "row": row, "context": context} | record
