"""Proofs as `proofs.js` reads them: a list of nodes, which refer to each other by position."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.explanation import tree
from credent.explanation.proofs import Step, ValueStep
from credent.values.terms import figure, term_for


class ProofNodes:
    """The statements and LETs that have proofs, numbered as they are met."""

    def __init__(self, steps: Mapping[str, Step], values: Mapping[str, ValueStep]) -> None:
        self._steps, self._values = steps, values
        self._met: list[Any] = []
        self._numbers: dict[object, int] = {}

    def number(self, node: Any) -> int:
        """Text is the name of a LET."""
        node = node.output if isinstance(node, ValueStep) else node
        if (key := node if isinstance(node, str) else id(node)) not in self._numbers:
            self._numbers[key] = len(self._met)
            self._met.append(node)
        return self._numbers[key]

    def listed(self) -> list[Any]:
        """Each may lead to more, which join the list."""
        return [*map(self._as_data, self._met)]

    def _as_data(self, node: Any) -> list[Any]:
        if isinstance(node, Step):
            return statement_node(node.statement, self._explained(node), node.cf)
        step = self._values[node]
        return [f"{node} = {step.text}", self._explained(step), None, ""]

    def _explained(self, step: Step | ValueStep) -> list[Any]:
        return [
            (text, [*map(self.number, below)], rule if is_evidence else False)
            for text, rule, is_evidence, below in tree.rows(step, self._steps, self._values)
        ]


def statement_node(statement: str, rows: list[Any], cf: float) -> list[Any]:
    return [statement, rows, short(cf), term_for(cf)]


def short(cf: float) -> float:
    return float(figure(cf))
