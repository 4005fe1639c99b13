"""Replays the records that hold both a question and its answer: rows and observations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from credent.bayes import Updater, bayes_model
from credent.compiler.inputs import Given
from credent.compiler.program import compiled
from credent.consultation import Result, consult
from credent.events import Listener, ValueDecided
from credent.model.rules import Ruleset
from credent.review.playback.concealed import as_inputs
from credent.review.playback.values import Outputs, inputs_in
from credent.runtime import Inspector, Options, no_calls
from credent.trail.chain import Record
from credent.values.totals import close

Answer = Mapping[str, float]

CASE_EVENTS = ("case.scored", "case.weighed", "evidence.observed")


class CaseReplay:
    """Answers one session's cases again, with the given rules."""

    def __init__(self, ruleset: Ruleset, options: Options) -> None:
        self._ruleset, self._options = ruleset, options

    def answer(self, record: Record) -> Answer:
        if record["event"] == "case.scored":
            return self.score(record)
        # A row starts from the priors. An observation adds to the earlier ones.
        is_row = record["event"] == "case.weighed"
        updater = Updater(bayes_model(self._ruleset)) if is_row else self._updater
        for each in record["evidence"] if is_row else [record]:
            updater.observe(updater.model.read(each["statement"], each["present"]))
        return dict(zip(updater.model.hypotheses, updater.posteriors()))

    @cached_property
    def _updater(self) -> Updater:
        return Updater(bayes_model(self._ruleset))

    def score(
        self, row: Record, listener: Listener | None = None, given: Given | None = None
    ) -> Result:
        """With the row's own inputs, unless others are given. No CALL is made."""
        if given is None and "inputs" in row:
            given = inputs_in(row, compiled(self._ruleset)) | as_inputs(row.get("conditions", ()))
        return consult(
            self._ruleset,
            {fact["statement"]: fact["cf"] for fact in row["facts"]},
            data=given,
            threshold=self._options.threshold,
            strict=False,
            functions=no_calls(),
            listener=listener,
        )


def wrong_outputs(row: Record, result: Result, unknown: set[str]) -> Iterator[str]:
    """A row need not say which rules gave its values."""
    winner, outputs = Inspector(result.session).winner, Outputs(may_be_masked=False)
    rules = {name: found.rule for name in result.outputs if (found := winner(name))}
    outputs.unknown = unknown
    outputs.derive(ValueDecided(n, value, rules.get(n)) for n, value in result.outputs.items())
    yield from outputs.check({"decided_by": {n: rule.name for n, rule in rules.items()}} | row)
    yield from (f"the value of {n} is missing" for n in result.outputs if n not in row["outputs"])


def recorded_answer(record: Record) -> Answer:
    if record["event"] == "case.scored":
        return {each["statement"]: each["cf"] for each in record["conclusions"]}
    return {each["statement"]: each["p"] for each in record["posteriors"]}


def disagreements(one: Answer, other: Answer) -> list[tuple[str, float, float]]:
    pairs = ((s, one.get(s, 0.0), other.get(s, 0.0)) for s in dict.fromkeys((*one, *other)))
    return [(statement, a, b) for statement, a, b in pairs if not close(a, b)]
