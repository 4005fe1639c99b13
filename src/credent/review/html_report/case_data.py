"""One case as the page's script reads it. The script names the fields of each list."""

from __future__ import annotations

from itertools import islice
from typing import Any

from credent.explanation import tree
from credent.explanation.proofs import Step, ValueStep
from credent.pages.proof_nodes import ProofNodes, short, statement_node
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.timeline import CertaintyStep, StatementHistory
from credent.review.entries import Entry, pairs, spell_value
from credent.trail.chain import Record
from credent.trail.values import encode
from credent.values.terms import ranked, with_figures

#: How many conclusions a case has on the page, where it comes without its proofs.
_MOST_IN_BRIEF = 5


def case_data(case: RecordedCase) -> Record:
    timeline, nodes = case.account.timeline, _Nodes(case)
    verdicts = {each.text: nodes.number(each) for each in timeline.verdicts()}
    inputs = timeline.inputs.items()
    return _without_empty_parts(
        _outline(case, case.account.note),
        fired=sorted(case.rules or ()),
        outputs=[*map(nodes.number, timeline.outputs)],
        verdicts=[*verdicts.values()],
        grounds=[nodes.number(each) for each in timeline.outcomes() if each.text not in verdicts],
        nodes=nodes.listed(),
        inputs=[(line, f"{n} = {spell_value(v)}") for n, (line, v) in inputs if v is not None],
        **{name: [_trimmed(*each) for each in some] for name, some in timeline.lists.items()},
    )


def brief_case_data(case: RecordedCase) -> Record:
    """Only its outcomes."""
    nodes: list[Any] = [
        [f"{n} = {spell_value(encode(v))}", [], None, ""] for n, v in case.outputs.items()
    ]
    figures = {} if case.is_bayesian else ranked(case.conclusions)
    best = {**dict([case.leading] if figures and case.leading else ()), **figures}
    nodes += [statement_node(text, [], cf) for text, cf in islice(best.items(), _MOST_IN_BRIEF)]
    numbers, outputs = [*range(len(nodes))], len(case.outputs)
    parts = {"outputs": numbers[:outputs], "verdicts": numbers[outputs:], "nodes": nodes}
    return _without_empty_parts(_outline(case, None), isBrief=True, **parts)


def _without_empty_parts(outline: Record, **parts: Any) -> Record:
    return {name: part for name, part in (outline | parts).items() if part}


class _Nodes(ProofNodes):
    """With the history of each statement. A `Step` stands for one that has none."""

    def __init__(self, case: RecordedCase) -> None:
        self._timeline, self._proofs = case.account.timeline, case.account.proofs
        super().__init__(*(self._proofs or ({}, {})))
        self._histories = [*self._timeline.histories.values()]
        self._by_text = {each.text: each for each in self._histories}

    def number(self, node: StatementHistory | Step | ValueStep | str) -> int:
        return super().number(
            self._by_text.get(node.statement, node) if isinstance(node, Step) else node
        )

    def _as_data(self, node: StatementHistory | Step | str) -> list[Any]:
        # A trail may break off between a conclusion and the outputs that it rests on.
        if isinstance(node, Step) or (isinstance(node, str) and node not in self._timeline.outputs):
            return super()._as_data(node)
        return self._output(node) if isinstance(node, str) else self._statement(node)

    def _statement(self, history: StatementHistory) -> list[Any]:
        if self._proofs and history.text in self._proofs.steps:
            rows = self._explained(self._proofs.steps[history.text])
        else:
            rows = [self._as_recorded(step) for step in history.steps if step.stands]
        steps = [(s.line, s.what, short(s.change), short(s.after)) for s in history.steps]
        chart = [steps] if history.concluded else []
        return statement_node(history.text, rows, history.cf) + chart

    def _output(self, name: str) -> list[Any]:
        _, value, rule = self._timeline.outputs[name]
        if self._proofs:
            rows = self._explained(self._proofs.values[name])
        else:
            read = self._timeline.behind(name)
            rows = [self._reading(f"given by {rule}", rule, read)] if rule else []
        return [f"{name} = {spell_value(value)}", rows, None, rule or "no rule"]

    def _as_recorded(self, step: CertaintyStep) -> tuple[Any, ...]:
        text = f"{tree.short_figure(step.change, '+')}  {step.what}"
        if step.premises is None:
            return text, [], None
        return self._reading(text, step.what, [self._histories[at] for at in step.premises])

    def _reading(self, text: str, rule: str, read: list[StatementHistory]) -> tuple[Any, ...]:
        """Only the rule's wording, which the page adds, says what it made of these."""
        grounds = with_figures((each.text, each.cf) for each in read)
        below = [self.number(each) for each in read if each.concluded or len(each.steps) > 1]
        return text + (grounds and f", which read: {grounds}"), below, rule


def _outline(case: RecordedCase, note: str | None) -> Record:
    rules = Entry(0, {**case.naming, "context": None})
    about = [
        f"{case.time[:19].replace('T', ' ')} UTC",
        f"session {case.session}" + ("" if case.row is None else f", row {case.row}"),
        *(f"resumed from {each}" for each in case.resumed[-1:]),
        pairs(case.recorded_context),
        str(rules).removeprefix("started: ").removeprefix("changed to "),
        note,
    ]
    posteriors = ranked(case.conclusions) if case.is_bayesian else {}
    return {
        "about": [*filter(None, about)],
        "rules": case.digest,
        "posteriors": [(text, short(p)) for text, p in posteriors.items()],
        "asserted": [(text, cf and short(cf)) for text, cf in case.asserted.items()],
    }


def _trimmed(line: int, text: str, consequences: list[str]) -> tuple[Any, ...]:
    return (line, text, consequences) if consequences else (line, text)
