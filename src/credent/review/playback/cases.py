"""The kinds of record that hold both a question and its answer: scored rows and observations.

A further such kind needs only an entry in `KINDS`, and one in `wording`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from credent.bayes import Updater, bayes_model
from credent.consultation import Result, consult
from credent.events import Listener
from credent.model.rules import Ruleset
from credent.review.playback.arithmetic import close
from credent.runtime.options import Options, no_calls
from credent.trail.chain import Record

Answer = Mapping[str, float]


class Cases:
    """Answers one session's cases again, by some rules."""

    def __init__(self, ruleset: Ruleset, options: Options) -> None:
        self._ruleset, self._options = ruleset, options

    def answer(self, record: Record) -> Answer:
        return KINDS[record["event"]].answer(self, record)

    def score(self, row: Record, listener: Listener | None = None) -> Result:
        """A CALL reaches nothing."""
        return consult(
            self._ruleset,
            {fact["statement"]: fact["cf"] for fact in row["facts"]},
            threshold=self._options.threshold,
            strict=False,
            functions=no_calls(),
            listener=listener,
        )

    def weigh(self, row: Record) -> Answer:
        return _after(Updater(bayes_model(self._ruleset)), row["evidence"])

    def observe(self, observation: Record) -> Answer:
        return _after(self._updater, [observation])

    @cached_property
    def _updater(self) -> Updater:
        return Updater(bayes_model(self._ruleset))


class Kind(NamedTuple):
    answer: Callable[[Cases, Record], Answer]
    #: The field that lists the recorded answer, and the field of each item that has its figure.
    listed_in: str
    figure: str


KINDS = {
    "case.scored": Kind(Cases.score, "conclusions", "cf"),
    "case.weighed": Kind(Cases.weigh, "posteriors", "p"),
    "evidence.observed": Kind(Cases.observe, "posteriors", "p"),
}


def recorded_answer(record: Record) -> Answer:
    _, listed_in, figure = KINDS[record["event"]]
    return {each["statement"]: each[figure] for each in record[listed_in]}


def disagreements(one: Answer, other: Answer) -> list[tuple[str, float, float]]:
    pairs = ((s, one.get(s, 0.0), other.get(s, 0.0)) for s in dict.fromkeys((*one, *other)))
    return [(statement, a, b) for statement, a, b in pairs if not close(a, b)]


def _after(updater: Updater, evidence: Iterable[Record]) -> Answer:
    for each in evidence:
        updater.observe(updater.model.read(each["statement"], each["present"]))
    return dict(zip(updater.model.hypotheses, updater.posteriors()))
