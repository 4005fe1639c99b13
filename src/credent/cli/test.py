"""`credent test`: whether rules give the certainties that their cases expect."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from credent.cli import options
from credent.cli.terminal import Exit, paint, print_json, print_lines, safe
from credent.errors import CredentError

if TYPE_CHECKING:
    from credent.authoring.cases.records import CaseOutcome


@click.command("test", short_help="Run cases of facts and expected certainties.")
@options.rules_argument
@click.argument("cases", nargs=-1, required=True, type=click.Path(readable=False))
@options.encoding_option
@options.threshold_option
@options.json_option
def command(
    rules: str, cases: tuple[str, ...], encoding: str | None, threshold: float | None, as_json: bool
) -> None:
    """Run the CASES against RULES. A failure prints its proof, and the exit status is 1.

    \b
    A file of cases reads:
      CASE a motive alone
        the accused has a motive {cf 0.5}
        EXPECT the accused is guilty {cf 0.30}

    \b
    Example:
      credent test rulesets/courtroom.rules rulesets/courtroom.cases
    """
    from credent.authoring.cases import load_cases, run_cases

    more_rules = [path for path in cases if options.is_rule_file(path)]
    beside_csv = any(map(options.is_csv, cases))
    ruleset, _ = options.load_inputs(rules, more_rules, (), encoding, beside_csv=beside_csv)
    files = [path for path in cases if path not in more_rules]
    if not files:
        raise CredentError("there are only rules here", hint="name a file of cases after them")
    loaded = [case for path in files for case in load_cases(path, ruleset, encoding)]
    report = run_cases(ruleset, loaded, threshold=threshold)
    if as_json:
        print_json(report.as_data())
    else:
        for outcome in report.outcomes:
            _print_failures(outcome)
        print_lines(map(safe, report.summary()))
    if not report.passed:
        raise click.exceptions.Exit(Exit.CHECK_FAILED)


def _print_failures(outcome: CaseOutcome) -> None:
    from credent.cli.explain import print_proof

    for failure in outcome.failures:
        heading = f"{paint('FAILED', 'red', bold=True)} {safe(outcome.case.name)}"
        print_lines([heading, *map(safe, f"{failure.place}: {failure.message}".split("\n"))])
        if failure.proof is not None:
            print_proof(failure.proof, indent="  ")
        print_lines([""])
