"""`credent run`: the conclusions that rules draw from facts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

import click

import credent
from credent.cli import options, terminal
from credent.cli.steps import CollectedTrace, PrintedTrace, spell_bindings
from credent.cli.terminal import Exit, exit_if, print_json, print_lines, section
from credent.compiler.captions import advice_for
from credent.compiler.program import compiled
from credent.model.expressions import spell_value
from credent.model.rules import Call, Ruleset
from credent.model.statements import spell_token
from credent.outcome import result_as_data
from credent.runtime import FIRING_LIMIT
from credent.values.terms import term_for

_TERM_COLUMN = len("almost certainly not")


class SkippedCall(NamedTuple):
    function: str
    arguments: tuple[Any, ...]

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(spell_token, self.arguments))})"


@click.command("run", short_help="Draw the conclusions that rules give for some facts.")
@options.input_options
@options.threshold_option
@options.strict_option
@click.option("--trace", is_flag=True, help="Show the arithmetic of each step.")
@click.option("--skip-calls", is_flag=True, help="List the CALLs of action rules; make none.")
@click.option(
    "--firing-limit",
    type=click.IntRange(min=1),
    default=FIRING_LIMIT,
    metavar="N",
    help=f"Stop with an error after this many actions. Default: {FIRING_LIMIT:,}.",
)
@options.audit_option
@options.json_option
def command(
    inputs: options.Inputs, trace: bool, skip_calls: bool, as_json: bool, **settings: Any
) -> None:
    """Draw the conclusions that RULES give for FACTS, most certain first.

    A file named - is standard input. The exit status is 3 if a statement is contradicted.

    \b
    Examples:
      credent run rulesets/courtroom.rules rulesets/courtroom.facts --trace
      credent run rulesets/football.rules --fact "rain is forecast=0.85" --json
      credent run rulesets/claims.rules --data rulesets/claim.json --set claim.amount=900
    """
    ruleset, given = options.load_inputs(inputs)
    settings["data"] = options.load_data(inputs, ruleset, given)
    calls: list[SkippedCall] = []
    functions = _stand_ins(ruleset, calls) if skip_calls else None
    listener = (CollectedTrace if as_json else PrintedTrace)(ruleset) if trace else None
    result = credent.consult(ruleset, given, functions=functions, listener=listener, **settings)
    if as_json:
        extras = {
            "calls": [call._asdict() for call in calls] if skip_calls else None,
            "trace": listener.steps if isinstance(listener, CollectedTrace) else None,
        }
        data = result_as_data(ruleset, result)
        print_json(data | {name: value for name, value in extras.items() if value is not None})
    else:
        print_lines([""] if trace else [])
        print_lines(_report(ruleset, result, calls))
    exit_if(result.contradictions, Exit.CONTRADICTION)


def _stand_ins(ruleset: Ruleset, calls: list[SkippedCall]) -> dict[str, Callable[..., None]]:
    """For each function that the rules call, one that only notes the call."""

    def note(function: str, *arguments: Any) -> None:
        calls.append(SkippedCall(function, arguments))

    effects = (effect for action in ruleset.actions for effect in action.effects)
    return {e.function: partial(note, e.function) for e in effects if isinstance(e, Call)}


def _report(ruleset: Ruleset, result: credent.Result, calls: list[SkippedCall]) -> Iterator[str]:
    if result.outputs:
        yield from output_lines(result.outputs, result)
        yield from ["", *_table(ruleset, result)] if result else ()
    else:
        yield from _table(ruleset, result) if result else ["No rule reached a conclusion."]
    actions = (f"{each.rule.name} {spell_bindings(each.bindings)}" for each in result.actions)
    yield from section("Actions", actions)
    yield from section("Calls skipped", calls)
    yield from section("Contradictions", result.contradictions)
    if result.measures is not None:
        yield from ("", f'MB and MD were combined by the "{result.measures}" convention.')


def output_lines(outputs: Mapping[str, Any], result: credent.Result) -> Iterator[str]:
    for name, value in outputs.items():
        yield terminal.safe(f"{name} = {spell_value(value)}")
        yield from (f"  - {terminal.safe(reason)}" for reason in result.reasons(name))


def advice_lines(ruleset: Ruleset, conclusion: str, cf: float) -> list[str]:
    advice = advice_for(compiled(ruleset), conclusion, cf) or ""
    return [f"  {terminal.safe(line)}" for line in advice.split("\n") if line]


def _table(ruleset: Ruleset, result: credent.Result) -> Iterator[str]:
    @cache
    def verdict(cf: float) -> str:
        colour = "green" if cf > 0.2 else "red" if cf < -0.2 else None
        drawn = terminal.paint(terminal.signed_bar(cf).rstrip(), colour)
        return f"{cf or 0.0:9.6f}  {term_for(cf):<{_TERM_COLUMN}}  {drawn}"

    for cell, (statement, cf) in zip(terminal.column(result), result.items()):
        yield f"{cell}  {verdict(cf)}"
        if ruleset.advice:
            yield from advice_lines(ruleset, statement, cf)
