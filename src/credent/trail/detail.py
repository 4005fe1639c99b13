"""`detail="decisions"`: outcomes in the place of the steps that replay can rebuild."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from itertools import groupby

from credent.events import Event, Firing
from credent.trail.chain import Record
from credent.trail.records import Scribe

_OUTCOMES_A_RECORD = 1000


def decisions(events: Iterable[Event], scribe: Scribe, kept: Container[str]) -> Iterator[Record]:
    """The records for these events, with firings only of the `kept` rules."""
    outcomes = {}
    for is_firing, run in groupby(events, lambda event: isinstance(event, Firing)):
        if not is_firing:
            yield from scribe.records(run)
            continue
        for firing in run:
            assert isinstance(firing, Firing)
            outcomes[firing.conclusion] = firing.after
            if firing.rule.name in kept:
                yield from scribe.records([firing])
        reached = [{**scribe.fact(statement), "cf": cf} for statement, cf in outcomes.items()]
        for at in range(0, len(reached), _OUTCOMES_A_RECORD):
            some = reached[at : at + _OUTCOMES_A_RECORD]
            yield {"event": "conclusions.reached", "conclusions": some}
        outcomes.clear()
