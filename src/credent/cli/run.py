"""`credent run`: the conclusions that rules draw from facts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from credent.cli import options
from credent.cli.steps import CollectedTrace, PrintedTrace, action_as_data, spell_bindings
from credent.cli.terminal import (
    WIDEST_COLUMN,
    Exit,
    colour_for,
    pad,
    paint,
    print_json,
    print_lines,
    safe,
    signed_bar,
    width,
)
from credent.model.rules import Call, Ruleset
from credent.model.statements import spell_token
from credent.runtime import FIRING_LIMIT
from credent.values.terms import term_for

if TYPE_CHECKING:
    from credent.consultation import Result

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
    rules: str,
    facts: tuple[str, ...],
    told: tuple[str, ...],
    encoding: str | None,
    trace: bool,
    skip_calls: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Draw the conclusions that RULES give for FACTS, most certain first.

    A file named - is standard input. The exit status is 3 if a statement is contradicted.

    \b
    Examples:
      credent run rulesets/courtroom.rules rulesets/courtroom.facts --trace
      credent run rulesets/football.rules --fact "rain is forecast=0.85" --json
    """
    from credent.consultation import consult

    ruleset, given = options.load_inputs(rules, facts, told, encoding)
    calls: list[SkippedCall] = []
    functions = _stand_ins(ruleset, calls) if skip_calls else None
    listener = None if not trace else CollectedTrace() if as_json else PrintedTrace(ruleset)
    result = consult(ruleset, given, functions=functions, listener=listener, **settings)
    if as_json:
        extras = {
            "calls": [call._asdict() for call in calls] if skip_calls else None,
            "trace": listener.steps if isinstance(listener, CollectedTrace) else None,
            "measures": ruleset.measures,
        }
        print_json(_as_data(result) | {k: v for k, v in extras.items() if v is not None})
    else:
        print_lines([""] if trace else [])
        print_lines(_report(result, calls, ruleset))
    if result.contradictions:
        raise click.exceptions.Exit(Exit.CONTRADICTION)


def _stand_ins(ruleset: Ruleset, calls: list[SkippedCall]) -> dict[str, Callable[..., None]]:
    """For each function that the rules call, one that only notes the call."""

    def note(function: str, *arguments: Any) -> None:
        calls.append(SkippedCall(function, arguments))

    effects = (effect for action in ruleset.actions for effect in action.effects)
    return {e.function: partial(note, e.function) for e in effects if isinstance(e, Call)}


def conclusions_as_data(conclusions: Mapping[str, float]) -> list[dict[str, Any]]:
    return [{"statement": text, "cf": cf, "term": term_for(cf)} for text, cf in conclusions.items()]


def contradictions_as_data(result: Result) -> list[dict[str, Any]]:
    return [{**each._asdict(), "statement": str(each.statement)} for each in result.contradictions]


def _as_data(result: Result) -> dict[str, Any]:
    return {
        "conclusions": conclusions_as_data(result),
        "contradictions": contradictions_as_data(result),
        "actions": [action_as_data(action) for action in result.actions],
    }


def _report(result: Result, calls: list[SkippedCall], ruleset: Ruleset) -> Iterator[str]:
    yield from _table(result) if result else ["No rule reached a conclusion."]
    actions = [f"{each.rule.name} {spell_bindings(each.bindings)}" for each in result.actions]
    for heading, entries in (
        ("Actions", actions),
        ("Calls skipped", calls),
        ("Contradictions", result.contradictions),
    ):
        if entries:
            yield from ("", paint(heading, bold=True))
            yield from (f"  {safe(entry).rstrip()}" for entry in entries)
    if ruleset.measures is not None:
        yield from ("", f'MB and MD were combined by the "{ruleset.measures}" convention.')


def _table(result: Result) -> Iterator[str]:
    @cache
    def verdict(cf: float) -> str:
        drawn = paint(signed_bar(cf).rstrip(), colour_for(cf))
        return f"{cf or 0.0:9.6f}  {term_for(cf):<{_TERM_COLUMN}}  {drawn}"

    rows = [(safe(statement), cf) for statement, cf in result.items()]
    columns = min(max(width(statement) for statement, _ in rows), WIDEST_COLUMN)
    return (f"{pad(statement, columns)}  {verdict(cf)}" for statement, cf in rows)
