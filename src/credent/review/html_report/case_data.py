"""One case as the page's script reads it. The script names the fields of each list."""

from __future__ import annotations

from typing import Any

from credent.explanation import tree
from credent.explanation.proofs import Step, ValueStep
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.timeline import CertaintyStep, StatementHistory
from credent.review.entries import Entry, pairs, spell_value
from credent.trail.chain import Record
from credent.values.terms import figure, ranked, term_for, with_figures


def case_data(case: RecordedCase) -> Record:
    """Empty lists are left out."""
    timeline, nodes = case.account.timeline, _Nodes(case)
    verdicts = [each.number for each in timeline.verdicts()]
    is_verdict, inputs = set(verdicts), timeline.inputs.items()
    posteriors = ranked(case.conclusions) if case.is_bayesian else {}
    data = {
        "about": _about(case),
        "rules": case.digest,
        "fired": sorted(case.rules or ()),
        "nodes": nodes.listed(),
        "outputs": [*nodes.outputs.values()],
        "verdicts": verdicts,
        "grounds": [each.number for each in timeline.outcomes() if each.number not in is_verdict],
        "posteriors": [(text, _short(p)) for text, p in posteriors.items()],
        "asserted": [(text, cf and _short(cf)) for text, cf in case.asserted.items()],
        "inputs": [(line, f"{n} = {spell_value(v)}") for n, (line, v) in inputs if v is not None],
        **{name: [_trimmed(*each) for each in some] for name, some in timeline.lists.items()},
    }
    return {name: part for name, part in data.items() if part}


class _Nodes:
    """The statements, by their numbers in the timeline, and then the LETs and any others."""

    def __init__(self, case: RecordedCase) -> None:
        self._timeline, self._proofs = case.account.timeline, case.account.proofs
        self._histories = histories = [*self._timeline.histories.values()]
        self._numbers = {each.text: each.number for each in histories}
        self.outputs = {name: len(histories) + at for at, name in enumerate(self._timeline.outputs)}
        #: The statements without evidence, which only a proof speaks of.
        self._others: list[Step] = []

    def listed(self) -> list[Any]:
        nodes = [*map(self._statement, self._histories), *map(self._output, self.outputs)]
        for step in self._others:  # It grows meanwhile.
            nodes.append(
                [step.statement, self._explained(step), _short(step.cf), term_for(step.cf)]
            )
        return nodes

    def _statement(self, history: StatementHistory) -> list[Any]:
        if self._proofs and history.text in self._proofs.steps:
            rows = self._explained(self._proofs.steps[history.text])
        else:
            rows = [self._as_recorded(step) for step in history.steps if step.stands]
        steps = [(s.line, s.what, _short(s.change), _short(s.after)) for s in history.steps]
        chart = [steps] if history.concluded else []
        return [history.text, rows, _short(history.cf), term_for(history.cf), *chart]

    def _output(self, name: str) -> list[Any]:
        _, value, rule = self._timeline.outputs[name]
        if self._proofs:
            rows = self._explained(self._proofs.values[name])
        else:
            read = self._timeline.behind(name)
            rows = [self._reading(f"given by {rule}", rule, read)] if rule else []
        return [f"{name} = {spell_value(value)}", rows, None, rule or "no rule"]

    def _explained(self, step: Step | ValueStep) -> list[Any]:
        assert self._proofs is not None
        return [
            (text, [*map(self._number, below)], rule if is_evidence else False)
            for text, rule, is_evidence, below in tree.rows(step, *self._proofs)
        ]

    def _as_recorded(self, step: CertaintyStep) -> tuple[Any, ...]:
        text = f"{tree.short_figure(step.change, '+')}  {step.what}"
        if step.premises is None:
            return text, [], None
        return self._reading(text, step.what, [self._histories[at] for at in step.premises])

    def _reading(self, text: str, rule: str, read: list[StatementHistory]) -> tuple[Any, ...]:
        """Only the rule's wording, which the page adds, says what it made of these."""
        grounds = with_figures((each.text, each.cf) for each in read)
        below = [each.number for each in read if each.concluded or len(each.steps) > 1]
        return text + (grounds and f", which read: {grounds}"), below, rule

    def _number(self, step: Step | ValueStep) -> int:
        if isinstance(step, ValueStep):
            return self.outputs[step.output]
        if step.statement not in self._numbers:
            first = len(self._histories) + len(self.outputs)
            self._numbers[step.statement] = first + len(self._others)
            self._others.append(step)
        return self._numbers[step.statement]


def _about(case: RecordedCase) -> list[str]:
    opening = {**case.account.timeline.naming, "context": None}
    parts = [
        f"{case.time[:19].replace('T', ' ')} UTC",
        f"session {case.session}" + ("" if case.row is None else f", row {case.row}"),
        *(f"resumed from {each}" for each in case.resumed[-1:]),
        pairs(case.recorded_context),
        str(Entry(0, opening)).removeprefix("started: ").removeprefix("changed to "),
        case.account.note,
    ]
    return [*filter(None, parts)]


def _trimmed(line: int, text: str, consequences: list[str]) -> tuple[Any, ...]:
    return (line, text, consequences) if consequences else (line, text)


def _short(cf: float) -> float:
    return float(figure(cf))
