"""What `evaluate` and `fit` share: the options for a table of labelled cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import click

from credent.cli import options
from credent.cli.terminal import column, pad, progress_bar, section, width
from credent.values.terms import read_certainty


def _cutoff(context: click.Context, option: click.Parameter, given: str | None) -> float | None:
    with options.errors_at("--cutoff"):
        return None if given is None else read_certainty(given)


_OPTIONS = (
    options.rules_argument,
    click.argument("cases", type=options.PATH),
    click.option("--label", required=True, metavar="COLUMN", help="The column of right answers."),
    click.option(
        "--goal",
        metavar="GOAL",
        help="A statement, for labels of yes and no; a sentence with a variable; or a LET.",
    ),
    click.option(
        "--cutoff", metavar="CF", callback=_cutoff, help="A certainty above it is yes. Default: 0."
    ),
    click.option("--id", "ids", multiple=True, metavar="COLUMN", help="Leave this column out."),
    options.sheet_option,
    options.encoding_option,
    options.threshold_option,
    options.strict_option,
    options.json_option,
)


def labelled_options(command: options.Command) -> options.Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def run_on(
    job: Callable[..., Any], label: str, inputs: options.Inputs, cases: str, settings: Any
) -> Any:
    from credent.tabular.arrow.case_files import is_text

    ruleset, _ = options.load_inputs(inputs, beside_csv=is_text(cases))
    with progress_bar(label) as progress:
        return job(ruleset, cases, encoding=inputs.encoding, progress=progress, **settings)


def table_lines(title: str, headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """Text stands to the left of its column, and figures to the right."""
    from credent.evaluation.report import spell_cell

    def right(text: str, columns: int) -> str:
        return " " * (columns - width(text)) + text

    columns = [
        column([heading, *map(spell_cell, cells)], pad if isinstance(cells[0], str) else right)
        for heading, cells in zip(headings, zip(*rows))
    ]
    return section(title, map("  ".join, zip(*columns)))
