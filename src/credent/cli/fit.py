"""`credent fit`: the rules again, with cfs that are fitted to cases."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import credent
from credent.batch import require
from credent.cli import options
from credent.cli.labelled import labelled_options, run_on, table_lines
from credent.cli.rule_files import output_option, write_rules
from credent.cli.terminal import print_json, safe

if TYPE_CHECKING:
    from credent.fitting.fitter import Fitted


@click.command("fit", short_help="Fit the rules' certainties to cases with known answers.")
@labelled_options
@output_option
def command(
    inputs: options.Inputs, cases: str, output: str | None, as_json: bool, **settings: Any
) -> None:
    """Write RULES again, with the cfs that best explain the labels of CASES.

    Only numbers change. No cf changes its sign, and a rule that is {fixed}, or has a cf of 1 or -1,
    is left alone. The figures after fitting are cross-validated. It needs the extra credent[fit].

    \b
    Example:
      credent fit plants.rules plants.csv --label disease -o fitted.rules
    """
    require("fit", "credent fit")
    fit = run_on(credent.fit, "Fitting", inputs, cases, settings)
    if output is not None or not as_json:
        write_rules(fit.text, output, options.files_read(inputs, cases))
    if as_json:
        return print_json(fit.as_data())
    wrote = [] if output is None else ["", f"Wrote {safe(output)}."]
    # If the rules go to standard output, the report goes to standard error.
    click.echo("\n".join([*_report(fit), *wrote]).lstrip("\n"), err=output is None)


def _report(fit: Fitted) -> list[str]:
    changes = [(rule, said, f"{old:g}", f"{new:g}") for rule, said, old, new in fit.changes]
    sides = {"before": fit.before, "after, cross-validated": fit.after}
    rows = [
        (name, each.accuracy, "-" if each.auc is None else f"{each.auc:.3f}")
        for name, each in sides.items()
    ]
    rows.append(("the commonest class", fit.before.baseline, ""))
    return [
        *table_lines("Changes", ["rule", "concludes", "before", "after"], changes),
        *table_lines(f"On {fit.before.cases:,} cases", ["", "accuracy", "AUC"], rows),
        *([""] if fit.notes else []),
        *map(safe, fit.notes),
    ]
