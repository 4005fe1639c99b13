"""`credent check`: faults in rules that load."""

from __future__ import annotations

from typing import Any

import click
from attrs import evolve

import credent
from credent.cli import options
from credent.cli.terminal import Exit, exit_if, print_json, print_lines, safe


@click.command("check", short_help="Find near-miss wordings, dead rules, gaps and double counting.")
@options.rules_argument
@options.facts_argument
@options.encoding_option
@options.threshold_option
@click.option(
    "--ignore", multiple=True, metavar="KIND", help="Leave out a kind of finding, such as subsumed."
)
@options.json_option
def command(inputs: options.Inputs, as_json: bool, **settings: Any) -> None:
    """Find faults in RULES, and any of the FACTS that they do not mention.

    It prints nothing if there are none, and otherwise exits with 1. The kinds of finding are
    near-miss, never-fires, below-threshold, duplicate, same-premise, subsumed, contradiction,
    never-wins, no-rule-fits, no-such-value, plain-sentence, unused-input and stray-fact. The parts
    of a table that were not read are listed too, as unread, and a search that stopped at its limit
    as unfinished. These are no faults.

    \b
    Example:
      credent check rulesets/car_theft.rules --threshold 0.2
    """
    from credent.authoring.lint.findings import LintKind

    ruleset, given = options.load_inputs(inputs)
    if given:
        ruleset = evolve(ruleset, facts=(*ruleset.facts, *given))
    findings = credent.check(ruleset, **settings)
    if as_json:
        print_json({"findings": [finding.as_data() for finding in findings]})
    else:
        print_lines(safe(line) for finding in findings for line in finding.lines())
    notices = LintKind.UNREAD, LintKind.UNFINISHED
    exit_if(any(finding.kind not in notices for finding in findings), Exit.CHECK_FAILED)
