"""`credent learn`: rules from a table of examples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from attrs import asdict

import credent
from credent.cli import options
from credent.cli.rule_files import output_option, write_rules
from credent.cli.terminal import print_json, safe

if TYPE_CHECKING:
    from credent.learning import Learned

_METHODS = {"bayes": "naive Bayes", "cf": "certainty factors"}


@click.command("learn", short_help="Learn rules from a table of examples.")
@click.argument("table", type=options.PATH)
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@output_option
@click.option(
    "--as",
    "method",
    type=click.Choice(list(_METHODS), case_sensitive=False),
    default="bayes",
    help="Write probabilities (the default), or certainty factors through MB and MD.",
)
@click.option("--smoothing", default=1.0, metavar="N", help="Add this to every count. Default: 1.")
@click.option("--bins", default=5, metavar="N", help="Bins for a column of numbers. Default: 5.")
@click.option("--folds", default=5, metavar="N", help="Folds for cross-validation. Default: 5.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave this column out.")
@click.option(
    "--category",
    "categories",
    multiple=True,
    metavar="COLUMN",
    help="Take this column's values as they are: not as numbers to bin, nor as ids.",
)
@click.option("--sheet", metavar="NAME", help="The sheet, if a workbook has several.")
@options.encoding_option
@options.json_option
def command(table: str, output: str | None, as_json: bool, **settings: Any) -> None:
    """Learn to tell one column of TABLE, a CSV file or a workbook, from the others.

    The rules have sentences of the form "column is value". Their accuracy is cross-validated.

    \b
    Examples:
      credent learn rulesets/buys_computer.csv --target buys_computer -o buyers.rules
      credent learn rulesets/buys_computer.csv --target buys_computer --as cf
    """
    learned = credent.learn(table, **settings)
    if output is not None or not as_json:
        write_rules(learned.text, output, inputs=[table])
    if as_json:
        print_json(asdict(learned))
    else:
        # If the rules go to standard output, the report goes to standard error.
        click.echo("\n".join(map(safe, _report(learned, output))), err=output is None)


def _report(learned: Learned, output: str | None) -> Iterator[str]:
    yield from learned.notes
    yield f"Accuracy on {learned.rows:,} rows, cross-validated in {learned.folds} folds:"
    scores = {_METHODS[method]: accuracy for method, accuracy in learned.accuracy.items()}
    for name, accuracy in {**scores, "the commonest class": learned.baseline}.items():
        yield f"  {name:<20} {accuracy:6.1%}"
    if output is not None:
        yield f"Wrote {output}."
