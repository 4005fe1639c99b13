"""Code for the strength of a premise, a statement at a time. A subclass says where things are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager

from credent.compiler import ir
from credent.compiler.source import Source
from credent.errors import assert_never
from credent.model.expressions import Expression
from credent.model.statements import Variable


class StrengthWriter(ABC):
    def __init__(self, source: Source, least: str = "least") -> None:
        self.source, self.least = source, least

    @abstractmethod
    def certainty(self, atom: ir.Atom) -> str: ...

    @abstractmethod
    def has_evidence(self, atom: ir.Atom) -> str: ...

    @abstractmethod
    def graded(self, node: ir.Graded) -> str: ...

    def holds(self, node: ir.Guard | ir.Bind, known: Set[Variable]) -> str:
        raise AssertionError("a rule with this condition has variables")

    def best_match(self, node: ir.Quantifier) -> str | None:
        """The strength of its best match, where that is maintained and needs no loop."""
        return None

    def matches(self, node: ir.Quantifier, known: Set[Variable]) -> str:
        """What follows `for`, in a loop over the values of its own variables."""
        return "_ in (None,)"

    def weigh(self, node: ir.Node, into: str, known: Set[Variable]) -> None:
        """Write code that leaves the node's strength in `into`, exactly if it exceeds `least`."""
        line, least = self.source.line, self.least
        match node:
            case ir.Atom() if node.sign:
                line(f"{into} = {'-' * (node.sign < 0)}{self.certainty(node)}")
            case ir.Atom():
                line(f"{into} = 1.0 if {self.has_evidence(node)} else -1.0")
            case ir.Guard() | ir.Bind():
                line(f"{into} = 1.0 if {self.holds(node, known)} else -1.0")
            case ir.Graded():
                line(f"{into} = {self.graded(node)}")
            case ir.AllOf() | ir.AnyOf():
                self._fold(node, into, known)
            case ir.Some() if best := self.best_match(node):
                line(f"{into} = {best}")
            case ir.Some() | ir.BestOf() | ir.HasEvidence():
                line(f"{into} = -1.0")
                with self._each_match(node, into, known) as match:
                    line(f"if {match} > {into}:\n    {into} = {match}")
                    line(f"if {into} == 1.0:\n    break")
            case ir.NoneOf() | ir.NoEvidence():
                line(f"{into} = 1.0")
                with self._each_match(node, into, known) as match:
                    line(f"if {match} > {least}:\n    {into} = -1.0\n    break")
            case ir.Every():
                line(f"{into} = 1.0")
                with self._each_match(node, into, known) as match:
                    with self.source.block(f"if {match} > {least}"):
                        self.weigh(node.must, match, known | node.own)
                        line(f"if {match} < {into}:\n    {into} = {match}")
                    line(f"if {into} <= {least}:\n    break")
            case _:
                assert_never(node)

    def _fold(self, node: ir.AllOf | ir.AnyOf, into: str, known: Set[Variable]) -> None:
        both = isinstance(node, ir.AllOf)
        if not node.parts:
            self.source.line(f"{into} = {1.0 if both else -1.0}")
            return
        # What may raise comes last, so that it only ever sees values from statements that hold.
        first, *others = sorted(node.parts, key=ir.can_raise)
        self.weigh(first, into, known)
        part = self.source.name("part", into)
        for other in others:
            with self.source.block(f"if {into} > {self.least}" if both else f"if {into} < 1.0"):
                self.weigh(other, part, known)
                self.source.line(f"if {part} {'<' if both else '>'} {into}:\n    {into} = {part}")

    @contextmanager
    def _each_match(self, node: ir.Quantifier, into: str, known: Set[Variable]) -> Iterator[str]:
        """Write a loop, and give the name that holds the strength of each match."""
        match = self.source.name("part", into)
        with self.source.block(f"for {self.matches(node, known)}"):
            self._fold(ir.AllOf(node.parts), match, known | node.own)
            yield match


class PropositionWriter(StrengthWriter):
    """For a premise without variables. A computed condition that fails raises its error."""

    def __init__(
        self,
        source: Source,
        least: str,
        condition: Callable[[Expression], str],
        reads: Mapping[ir.Atom, int],
        places: Callable[[int], tuple[str, str]],
    ) -> None:
        """`places` spells, for a table, its certainty and whether rules gave it evidence."""
        super().__init__(source, least)
        self._condition, self._reads, self._places = condition, reads, places

    def certainty(self, atom: ir.Atom) -> str:
        certainty, _ = self._places(self._reads[atom])
        return certainty

    def has_evidence(self, atom: ir.Atom) -> str:
        return " or ".join(self._places(self._reads[atom]))

    def graded(self, node: ir.Graded) -> str:
        return f"{'-' * node.negated}({self._condition(node.expression)})"
