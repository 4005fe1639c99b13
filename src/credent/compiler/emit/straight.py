"""A ruleset without variables or actions, as one straight-line function.

The generator walks the rules once. A dialect says how each step is spelled: for floats here, and
for arrays where many cases are scored at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from credent.compiler.derivations import Derivation
from credent.compiler.emit.source import Function, Source, row_of
from credent.compiler.ir import AllOf, AnyOf, Atom, Guard, Node, Quantifier, walk
from credent.values.merging import SAFE_DOUBT, TOLERANCE

if TYPE_CHECKING:
    from credent.compiler.program import Program


class Run(NamedTuple):
    """Rules of one sign that the pairwise formula can merge without losing digits."""

    sign: int
    rules: list[Derivation]
    #: The least doubt that they can leave.
    doubt: float


class Dialect(Protocol):
    """Spells the steps. `s<n>` holds what was told about shape n, and later its certainty."""

    source: Source

    def fire(self, run: str, first: bool, rule: Derivation, least: str) -> None:
        """Merge the size of the rule's contribution, if it fires, into the variable `run`."""

    def conclude(self, shape: int, runs: Sequence[tuple[str, Run]]) -> None:
        """Merge the runs into `s<shape>`. Set `e<shape>`, which is true if any has evidence."""


def is_straight(program: Program) -> bool:
    """Whether a case is nothing but one certainty for each sentence."""
    if program.ruleset.actions or program.tables.views:
        return False
    return not any(shape.places for shape in program.vocabulary.shapes.values()) and not any(
        rule.conclusion.kind or any(map(_needs_the_engine, walk(rule.premise)))
        for rule in program.derivations
    )


def straight_line(program: Program, dialect: Callable[[Source, Program], Dialect]) -> Function:
    """`settle(told, least)`: the certainty of each shape, and the evidence for each conclusion.

    `told` and the certainties are indexed by shape, and the evidence runs along `concluded`.
    """
    source = Source("settle", "told, least")
    speller = dialect(source, program)
    shapes = [f"s{shape}" for shape in range(program.tables.first_view)]
    source.line(f"{', '.join(shapes)} = told")
    for shape, rules in program.concluded.items():
        source.line()
        runs = [(f"run{number}", run) for number, run in enumerate(_runs(rules))]
        for name, run in runs:
            for rule in run.rules:
                own = rule.rule.threshold
                least = "least" if own is None else repr(own + TOLERANCE)
                speller.fire(name, rule is run.rules[0], rule, least)
        speller.conclude(shape, runs)
    source.line(f"\nreturn {row_of(shapes)}, {row_of(f'e{shape}' for shape in program.concluded)}")
    return source.function()


class Floats:
    """One case at a time."""

    def __init__(self, source: Source, program: Program) -> None:
        self.source, self._program = source, program
        self._asked = asked_unknown(program)
        source.given(merge=program.merge)

    def fire(self, run: str, first: bool, rule: Derivation, least: str) -> None:
        if first:
            self.source.line(f"{run} = 0.0")
        with self._if_holds(rule, least):
            size = f"{self._strength(rule.premise, rule, 0)} * {abs(rule.factor)!r}"
            self.source.line(f"{run} = {size}" if first else f"{run} += {size} * (1.0 - {run})")

    def conclude(self, shape: int, runs: Sequence[tuple[str, Run]]) -> None:
        line, names = self.source.line, [name for name, _ in runs]
        signed = [name if run.sign > 0 else f"-{name}" for name, run in runs]
        line(f"e{shape} = {' or '.join(names) or '0.0'}")
        if shape in self._asked:
            line(f"k{shape} = s{shape} or e{shape}")
        merged = f"merge({row_of([f's{shape}', *signed])})"
        if len(runs) == 1:
            merged += f" if s{shape} else {signed[0]}"
        elif are_safely_opposed(self._program, runs):
            merged += f" if s{shape} else (run0 - run1) / (1.0 - (run0 if run0 < run1 else run1))"
        line(f"s{shape} = {merged}")

    def _if_holds(self, rule: Derivation, least: str) -> AbstractContextManager[None]:
        def holds(node: Node) -> str:
            if isinstance(node, (AllOf, AnyOf)):
                parts = (f"({holds(p)})" if isinstance(p, AnyOf) else holds(p) for p in node.parts)
                return (" and " if isinstance(node, AllOf) else " or ").join(parts)
            return f"{self._strength(node, rule, 0)} > {least}"

        return self.source.block(f"if {holds(rule.premise)}")

    def _strength(self, node: Node, rule: Derivation, level: int) -> str:
        if isinstance(node, Atom):
            return f"{'-' * (node.sign < 0)}s{rule.reads[node]}"
        if isinstance(node, Quantifier):
            shape = rule.reads[node.parts[0]]  # type: ignore[index]
            known = f"k{shape}" if shape in self._program.concluded else f"s{shape}"
            return f"(1.0 if {'not ' * (node.kind == 'none')}{known} else -1.0)"
        assert isinstance(node, (AllOf, AnyOf))
        best, beats = f"x{level}", "<" if isinstance(node, AllOf) else ">"
        so_far = self._strength(node.parts[0], rule, level)
        for part in node.parts[1:]:
            other = self._strength(part, rule, level + 1)
            self.source.line(f"{best} = {other} if {other} {beats} {so_far} else {so_far}")
            so_far = best
        return so_far


def asked_unknown(program: Program) -> set[int]:
    """The shapes of which some rule asks whether they have evidence."""
    return {t for rule in program.derivations for atom, t in rule.reads.items() if not atom.sign}


def are_safely_opposed(program: Program, runs: Sequence[tuple[str, Run]]) -> bool:
    """Whether there is one run for and one against, which the textbook's formula can merge."""
    return (
        [run.sign for _, run in runs] == [1, -1]
        and all(run.doubt > SAFE_DOUBT for _, run in runs)
        and program.ruleset.measures != "apart"
    )


def _runs(rules: Sequence[Derivation]) -> Iterator[Run]:
    for sign in (1, -1):
        members: list[Derivation] = []
        doubt = 1.0
        for rule in (rule for rule in rules if rule.factor * sign > 0):
            left = 1.0 - abs(rule.factor)
            if members and doubt * left <= SAFE_DOUBT:
                yield Run(sign, members, doubt)
                members, doubt = [], 1.0
            members.append(rule)
            doubt *= left
        if members:
            yield Run(sign, members, doubt)


def _needs_the_engine(node: Node) -> bool:
    if isinstance(node, Quantifier):
        return not node.open
    return isinstance(node, Guard) or (isinstance(node, (AllOf, AnyOf)) and not node.parts)
