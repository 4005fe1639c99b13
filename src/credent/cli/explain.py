"""`credent explain`: how, why not and what if."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import credent
from credent.cli import options, terminal
from credent.cli.terminal import Exit, column, exit_if, paint, print_json, print_lines, safe
from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.expressions import spell_value
from credent.model.rules import Ruleset, Told
from credent.outcome import contradictions_as_data
from credent.runtime import no_calls
from credent.values.near_misses import typo_of
from credent.values.terms import TERMS, read_certainty, term_for

if TYPE_CHECKING:
    from credent.explanation.scenarios import Move, OutputMove
    from credent.explanation.sensitivity import Lever


@click.command("explain", short_help="Show how a conclusion was reached, and what would change it.")
@options.input_options
@click.option(
    "--goal", metavar="SENTENCE", help="The statement or LET to explain. Default: every LET."
)
@click.option("--why-not", is_flag=True, help="Follow every rule that did not fire to its facts.")
@click.option(
    "--what-if",
    "supposed",
    multiple=True,
    metavar="SENTENCE=CF",
    help="Suppose another fact, or an input as NAME=VALUE, and show what changes.",
)
@click.option("--influence", "rank", is_flag=True, help="Rank the facts by their effect on it.")
@click.option("--reach", "target", metavar="CF", help="List single changes that take it there.")
@options.threshold_option
@options.strict_option
@options.json_option
def command(
    inputs: options.Inputs,
    goal: str | None,
    why_not: bool,
    supposed: tuple[str, ...],
    rank: bool,
    target: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show how RULES and FACTS give a goal its certainty or value, and why rules did not fire.

    CALLs are never made. The exit status is 3 if a statement is contradicted.

    \b
    Examples:
      credent explain rulesets/car_theft.rules rulesets/car_theft.facts --goal "John is guilty"
      credent explain rulesets/car_theft.rules rulesets/car_theft.facts \\
          --goal "Mike is guilty" --what-if "Mike has an alibi=0.2" --influence --reach 0.8
      credent explain rulesets/claims.rules --data rulesets/claim.json --goal route
    """
    from credent.explanation.subjects import misspelling_in

    ruleset, given = options.load_inputs(inputs)
    changed = [_read_supposed(each, ruleset) for each in supposed]
    with options.errors_at("--reach"):
        terms = {**TERMS, **dict(ruleset.terms)}
        wanted = None if target is None else read_certainty(target, terms)
    record = options.load_data(inputs, ruleset, given)
    result = credent.consult(ruleset, given, data=record, functions=no_calls(), **settings)
    wants_proof = goal is not None or why_not or not changed
    if goal is None and (rank or target is not None or (wants_proof and not result.outputs)):
        example = next(iter(result), "SENTENCE")
        raise CredentError("there is no goal to explain", hint=f'name one: --goal "{example}"')
    # The same sections for programs and for people. Each section opens with an empty line.
    data: dict[str, Any] = {}
    lines: list[str] = []
    if changed:
        result = credent.what_if(result, changed)
        data["what_if"] = [move._asdict() for move in result.changes]
        if result.outputs:
            data["what_if_outputs"] = [move._asdict() for move in result.output_changes]
            lines += _outputs_table(result.output_changes)
        lines += _changes_table(result.changes)
    if wants_proof:
        with options.errors_at("--goal"):
            proof = credent.explain(result, goal, why_not=why_not)
        data = proof.as_data() | data
        lines += ["", *terminal.printable_tree(proof.lines())]
    if goal is not None:
        if typo := misspelling_in(result.session, goal):
            lines += ["", safe('No fact mentions "{}". Did you mean "{}"?'.format(*typo))]
        if rank:
            with options.errors_at("--influence"):
                levers = credent.influence(result, goal)
            data["influence"] = [lever._asdict() for lever in levers]
            lines += _influence_table(levers)
        if wanted is not None:
            with options.errors_at("--reach"):
                levers = credent.reach(result, goal, wanted)
            data["reach"] = [lever._asdict() for lever in levers]
            lines += _reach_table(levers, proof.cf, wanted)
    if as_json:
        print_json(data | {"contradictions": contradictions_as_data(result)})
    else:
        print_lines([*lines[1:], *terminal.section("Contradictions", result.contradictions)])
    exit_if(result.contradictions, Exit.CONTRADICTION)


def _read_supposed(given: str, ruleset: Ruleset) -> Told:
    """A fact or an input. A slip in the name of an input is not blamed on its value."""
    program, name = compiled(ruleset), given.partition("=")[0].strip()
    with options.errors_at("--what-if"):
        if name in program.decisions:
            raise CredentError(f"{name} is a LET", hint="suppose the inputs or facts under it")
        is_slip = typo_of(name, program.inputs.top) and name not in program.vocabulary.propositions
        if is_slip and " " not in name and name not in program.inputs.top:
            raise program.inputs.unknown(name)
    return options.read_fact(given, ruleset, "--what-if")


def _outputs_table(moves: Sequence[OutputMove]) -> list[str]:
    rows = [(name, spell_value(now), spell_value(then)) for name, now, then in moves]
    return _table(("Output", "now", "then"), rows, "No output would change.")


def _changes_table(moves: Sequence[Move]) -> list[str]:
    rows = [(text, *_figures(now, then), _terms(now, then)) for text, now, then in moves]
    return _table(("What changes", "now", "then", ""), rows, "No conclusion would change.")


def _influence_table(levers: Sequence[Lever]) -> list[str]:
    rows = [(*_fact(e), *_figures(e.after), f"{e.after - e.before:+.6f}") for e in levers]
    headings = ("Without this fact", "told", "the goal", "moves by")
    return _table(headings, rows, "No told fact bears on the goal.")


def _reach_table(levers: Sequence[Lever], cf: float, target: float) -> list[str]:
    rows = [(*_fact(each), f"{each.instead:g}", *_figures(each.after)) for each in levers]
    verb = "rise" if target > cf else "fall"
    otherwise = f"No change of a single fact makes the goal {verb} to {target:g}."
    if round(cf - target, 9) == 0:
        otherwise = f"The goal is at {target:g} already."
    return _table((f"To {verb} to {target:g}", "told", "instead", "the goal"), rows, otherwise)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], otherwise: str) -> list[str]:
    """The first column is text. The others are figures, unless they have no heading."""
    columns = (
        column(cells, str.rjust) if at and headings[at] else column(cells)
        for at, cells in enumerate(zip(headings, *rows))
    )
    heading, *body = ("  ".join(row).rstrip() for row in zip(*columns))
    return ["", paint(heading, bold=True), *body] if rows else ["", otherwise]


def _figures(*certainties: float) -> list[str]:
    return [f"{round(cf, 6) or 0.0:.6f}" for cf in certainties]


def _terms(before: float, after: float) -> str:
    was, becomes = term_for(before), term_for(after)
    return f"still {was}" if was == becomes else f"from {was} to {becomes}"


def _fact(lever: Lever) -> tuple[str, str]:
    """The cells for its statement and for what is told."""
    named = lever.statement if lever.source is None else f"{lever.statement} ({lever.source})"
    return named, "never" if lever.told is None else f"{lever.told:g}"
