"""Scoring on a Dask cluster. Only the client opens files, so the workers need no shared disk."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve

from credent.batch import require
from credent.batch.scores import Scores
from credent.batch.scoring import Scoring
from credent.errors import CredentError, Place
from credent.tabular.arrow.batches import CaseBatch

ScoreAll = Callable[[Scoring, Iterable[CaseBatch]], Iterator[tuple[CaseBatch, Scores]]]

#: Seconds to wait for the scheduler, and for a worker when there is none.
_CONNECTION_TIMEOUT = 10
_WORKER_TIMEOUT = 300

#: The batches on the cluster at once. It bounds the memory that is needed here.
_MOST_IN_FLIGHT = 64


@contextmanager
def connected(address: str | None) -> Iterator[ScoreAll]:
    """A function that scores batches in order: on the cluster, or locally without an address."""
    if address is None:
        yield lambda scoring, batches: ((batch, scoring.score(batch)) for batch in batches)
        return
    require("dask", "--scheduler")
    from distributed import Client

    place = Place(f"--scheduler {address}")
    hint = "give the address of a running scheduler, such as tcp://127.0.0.1:8786"
    if not address.strip():
        raise CredentError("the address is empty", place, hint)
    try:
        client: Any = Client(address, timeout=_CONNECTION_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise CredentError(f"cannot connect: {error}", place, hint) from None
    with client:
        yield partial(_scored, client, place)


def _scored(
    client: Any, place: Place, scoring: Scoring, batches: Iterable[CaseBatch]
) -> Iterator[tuple[CaseBatch, Scores]]:
    waiting: deque[tuple[CaseBatch, Any]] = deque()
    for batch in batches:
        # A slice would be pickled with its whole parent table. The batch is part of its task,
        # and not scattered, so that the scheduler can hand it out again when a worker is lost.
        own = evolve(batch, frame=batch.frame.take(np.arange(len(batch))))
        with _blaming(place):
            waiting.append((batch, client.submit(partial(scoring.score, own), pure=False)))
            in_flight = min(2 * max(sum(client.nthreads().values()), 1), _MOST_IN_FLIGHT)
        while len(waiting) > in_flight:
            yield _finished(client, place, *waiting.popleft())
    while waiting:
        yield _finished(client, place, *waiting.popleft())


def _finished(client: Any, place: Place, batch: CaseBatch, future: Any) -> tuple[CaseBatch, Scores]:
    from distributed import TimeoutError as NotYet

    with _blaming(place):
        while True:
            try:
                return batch, future.result(timeout=_CONNECTION_TIMEOUT)
            except NotYet:
                client.wait_for_workers(1, timeout=_WORKER_TIMEOUT)


@contextmanager
def _blaming(place: Place) -> Iterator[None]:
    """A failure on another machine can arrive as an exception of any class."""
    try:
        yield
    except CredentError:
        raise
    except Exception as error:
        hint = "the scheduler and each worker need this version of credent[dask]"
        cause = f"the cluster failed: {type(error).__name__}: {error}"
        raise CredentError(cause, place, hint) from None
