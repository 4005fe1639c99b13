"""`credent explain`: how, why not and what if."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from credent.cli import options
from credent.cli.run import contradictions_as_data
from credent.cli.terminal import (
    WIDEST_COLUMN,
    Exit,
    can_print,
    pad,
    paint,
    print_json,
    print_lines,
    safe,
    width,
)
from credent.errors import CredentError, Place
from credent.model.rules import Ruleset
from credent.values.terms import TERMS, read_certainty, term_for

if TYPE_CHECKING:
    from credent.consultation import Result
    from credent.explanation.proofs import Proof
    from credent.explanation.scenarios import Move
    from credent.explanation.sensitivity import Lever

_IN_ASCII = {"├": "|", "└": "`", "│": "|", "─": "-", "×": "x", "→": "->"}


@click.command("explain", short_help="Show how a conclusion was reached, and what would change it.")
@options.input_options
@click.option("--goal", metavar="SENTENCE", help="The statement to explain.")
@click.option("--why-not", is_flag=True, help="Follow every rule that did not fire to its facts.")
@click.option(
    "--what-if",
    "supposed",
    multiple=True,
    metavar="SENTENCE=CF",
    help="Suppose that a fact were otherwise, and show what changes.",
)
@click.option("--influence", "rank", is_flag=True, help="Rank the facts by their effect on it.")
@click.option("--reach", "target", metavar="CF", help="List single changes that take it there.")
@options.threshold_option
@options.strict_option
@options.json_option
def command(
    rules: str,
    facts: tuple[str, ...],
    told: tuple[str, ...],
    encoding: str | None,
    goal: str | None,
    why_not: bool,
    supposed: tuple[str, ...],
    rank: bool,
    target: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show how RULES and FACTS give a goal its certainty, and why other rules did not fire.

    CALLs are never made. The exit status is 3 if a statement is contradicted.

    \b
    Examples:
      credent explain rulesets/car_theft.rules rulesets/car_theft.facts --goal "John is guilty"
      credent explain rulesets/car_theft.rules rulesets/car_theft.facts \\
          --goal "Mike is guilty" --what-if "Mike has an alibi=0.2" --influence --reach 0.8
    """
    from credent.consultation import consult
    from credent.explanation.scenarios import what_if
    from credent.runtime import no_calls

    ruleset, given = options.load_inputs(rules, facts, told, encoding)
    changed = [options.read_fact(fact, ruleset, "--what-if") for fact in supposed]
    wanted = None if target is None else _read_target(target, ruleset)
    result = actual = consult(ruleset, given, functions=no_calls(), **settings)
    if goal is None and (why_not or rank or target is not None or not changed):
        example = next(iter(result), "SENTENCE")
        raise CredentError("there is no goal to explain", hint=f'name one: --goal "{example}"')
    report = _Sections()
    if changed:
        result = what_if(actual, changed)
        report.add_changes(result.changes)
    if goal is not None:
        report.add_goal(result, goal, why_not, rank, wanted)
    report.add_contradictions(result)
    if as_json:
        print_json(report.data)
    else:
        print_lines(report.lines[1:])
    if result.contradictions:
        raise click.exceptions.Exit(Exit.CONTRADICTION)


def print_proof(proof: Proof, indent: str = "") -> None:
    print_lines(indent + line for line in _drawn(proof))


def _drawn(proof: Proof) -> Iterator[str]:
    lines = map(safe, proof.lines())
    if can_print("".join(_IN_ASCII)):
        return lines
    table = str.maketrans(_IN_ASCII)
    return (line.translate(table) for line in lines)


def _read_target(given: str, ruleset: Ruleset) -> float:
    try:
        return read_certainty(given, {**TERMS, **dict(ruleset.terms)})
    except CredentError as error:
        raise error.at(Place("--reach")) from None


class _Sections:
    """The same sections for programs and for people. Each section opens with an empty line."""

    def __init__(self) -> None:
        self.data: dict[str, Any] = {}
        self.lines: list[str] = []

    def add_changes(self, changes: Sequence[Move]) -> None:
        self.data["what_if"] = [change._asdict() for change in changes]
        rows = [
            (each.statement, *_figures(each.before, each.after), _terms(each.before, each.after))
            for each in changes
        ]
        self._add_table(("What changes", "now", "then", ""), rows, "No conclusion would change.")

    def add_goal(
        self, result: Result, goal: str, why_not: bool, rank: bool, target: float | None
    ) -> None:
        from credent.explanation.proving import explain
        from credent.explanation.sensitivity import influence, reach
        from credent.explanation.subjects import slip_in

        try:
            proof = explain(result, goal, why_not=why_not)
        except CredentError as error:
            raise error.at(Place("--goal")) from None
        self.data = proof.as_data() | self.data
        self.lines += ["", *_drawn(proof)]
        if slip := slip_in(result.session, goal):
            self.lines += ["", safe('No fact mentions "{}". Did you mean "{}"?'.format(*slip))]
        if rank:
            self._add_influence(influence(result, goal))
        if target is not None:
            self._add_reach(reach(result, goal, target), proof.cf, target)

    def add_contradictions(self, result: Result) -> None:
        self.data["contradictions"] = contradictions_as_data(result)
        if found := result.contradictions:
            self.lines += ["", paint("Contradictions", bold=True), *(f"  {safe(c)}" for c in found)]

    def _add_influence(self, levers: Sequence[Lever]) -> None:
        self.data["influence"] = [lever._asdict() for lever in levers]
        rows = [
            (_named(each), _told(each), *_figures(each.after), f"{each.after - each.before:+.6f}")
            for each in levers
        ]
        headings = ("Without this fact", "told", "the goal", "moves by")
        self._add_table(headings, rows, "No told fact bears on the goal.")

    def _add_reach(self, levers: Sequence[Lever], cf: float, target: float) -> None:
        self.data["reach"] = [lever._asdict() for lever in levers]
        rows = [(_named(e), _told(e), f"{e.instead:g}", *_figures(e.after)) for e in levers]
        verb = "rise" if target > cf else "fall"
        otherwise = f"No change of a single fact makes the goal {verb} to {target:g}."
        if round(cf - target, 9) == 0:
            otherwise = f"The goal is at {target:g} already."
        self._add_table(
            (f"To {verb} to {target:g}", "told", "instead", "the goal"), rows, otherwise
        )

    def _add_table(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], otherwise: str
    ) -> None:
        """The first column is text. The others are figures, unless they have no heading."""
        table = [headings, *([safe(cell) for cell in row] for row in rows)]
        widths = [min(max(map(width, column)), WIDEST_COLUMN) for column in zip(*table)]
        heading, *body = (
            "  ".join(
                cell.rjust(columns) if at and headings[at] else pad(cell, columns)
                for at, (cell, columns) in enumerate(zip(row, widths))
            ).rstrip()
            for row in table
        )
        self.lines += ["", paint(heading, bold=True), *body] if rows else ["", otherwise]


def _figures(*certainties: float) -> list[str]:
    return [f"{round(cf, 6) or 0.0:.6f}" for cf in certainties]


def _terms(before: float, after: float) -> str:
    was, becomes = term_for(before), term_for(after)
    return f"still {was}" if was == becomes else f"from {was} to {becomes}"


def _named(lever: Lever) -> str:
    return lever.statement if lever.source is None else f"{lever.statement} ({lever.source})"


def _told(lever: Lever) -> str:
    return "never" if lever.told is None else f"{lever.told:g}"
