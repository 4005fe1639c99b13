"""`credent test`: whether rules give the certainties and values that their cases expect."""

from __future__ import annotations

import click

import credent
from credent.cli import options
from credent.cli.terminal import Exit, exit_if, paint, print_json, print_lines, printable_tree, safe
from credent.errors import CredentError


@click.command("test", short_help="Run cases of facts and expected results.")
@options.rules_argument
@click.argument("cases", nargs=-1, required=True, type=options.PATH)
@options.encoding_option
@options.threshold_option
@options.json_option
def command(
    inputs: options.Inputs, cases: tuple[str, ...], threshold: float | None, as_json: bool
) -> None:
    """Run the CASES against RULES. A failure prints its proof, and the exit status is 1.

    \b
    A file of cases reads:
      CASE a motive alone
        the accused has a motive {cf 0.5}
        EXPECT the accused is guilty {cf 0.30}
      CASE a large claim
        claim.amount = 12000
        EXPECT route = "review"

    \b
    Example:
      credent test rulesets/courtroom.rules rulesets/courtroom.cases
    """
    more_rules = [path for path in cases if options.is_rule_file(path)]
    files = [path for path in cases if path not in more_rules]
    beside_csv = any(map(options.is_csv, files))
    ruleset, _ = options.load_inputs(inputs._replace(facts=more_rules), beside_csv=beside_csv)
    if not files:
        raise CredentError("there are only rules here", hint="name a file of cases after them")
    loaded = [case for path in files for case in credent.load_cases(path, ruleset, inputs.encoding)]
    report = credent.run_cases(ruleset, loaded, threshold=threshold)
    if as_json:
        print_json(report.as_data())
    else:
        for outcome in report.outcomes:
            for failure in outcome.failures:
                heading = f"{paint('FAILED', 'red', bold=True)} {safe(outcome.case.name)}"
                message = map(safe, f"{failure.place}: {failure.message}".split("\n"))
                proof = printable_tree(failure.proof.lines() if failure.proof else ())
                print_lines([heading, *message, *(f"  {line}" for line in proof), ""])
        print_lines(map(safe, report.summary()))
    exit_if(not report.passed, Exit.CHECK_FAILED)
