"""`credent score`: a file of cases, to a file of their conclusions."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import click

from credent.cli import options
from credent.cli.terminal import Exit, print_error, print_lines, progress_bar, safe
from credent.errors import CredentError


@click.command("score", short_help="Draw the conclusions for each row of a table of cases.")
@options.rules_argument
@click.argument("cases", type=options.PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="OUT",
    help="A .csv, .tsv, .xlsx, .parquet or .jsonl file.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help="Rank each case's N most certain conclusions, instead of a column for each.",
)
@click.option(
    "--id",
    "ids",
    multiple=True,
    metavar="COLUMN",
    help="Pass this column through, though it looks like a sentence.",
)
@click.option(
    "--contradictions", is_flag=True, help="Add a column that names what is contradicted."
)
@options.sheet_option
@options.encoding_option
@options.threshold_option
@options.strict_option
@click.option("--skip-calls", is_flag=True, help="Make none of the CALLs of action rules.")
@click.option("--audit", metavar="LOG", help="Append each row's inputs and outcome to this trail.")
@click.option("--scheduler", metavar="ADDRESS", help="Score on the Dask cluster at this address.")
def command(
    inputs: options.Inputs,
    cases: str,
    output: str,
    sheet: str | None,
    audit: str | None,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Give the outputs and conclusions of RULES for each row of CASES.

    CASES is CSV, a workbook, Parquet or JSON Lines. A column is headed by an INPUT, or by a
    sentence whose cells are numbers, terms, or empty for unknown. Other columns pass through. OUT
    is written whole or not at all. The exit status is 3 if a statement is contradicted in any row.
    Every kind of file needs the extra credent[frames].

    \b
    Examples:
      credent score rulesets/courtroom.rules cases.csv -o verdicts.csv
      credent score rulesets/claims.rules claims.jsonl -o routes.jsonl
      credent score plants.xlsx cases.parquet -o ranked.parquet --top 3
    """
    from credent.batch import require

    require("frames", "credent score")
    from credent.batch.scores import ScoreOptions
    from credent.batch.streaming import score_file
    from credent.tabular.arrow.case_files import is_text, open_cases

    ruleset, _ = options.load_inputs(inputs, beside_csv=is_text(cases))
    with _unwinding_if_terminated(), progress_bar("Scoring") as progress:
        count, contradictions = score_file(
            ruleset,
            open_cases(cases, inputs.encoding, sheet),
            output,
            ScoreOptions(**settings),
            inputs=[*options.files_read(inputs, cases), *filter(None, [audit])],
            audit=audit,
            scheduler=scheduler,
            progress=progress,
        )
    print_lines([f"Scored {count:,} {'case' if count == 1 else 'cases'} into {safe(output)}"])
    if contradictions.cases:
        hint = "--contradictions names them all, in a column"
        cause = str(contradictions)
        print_error(CredentError(cause, hint=None if settings["contradictions"] else hint))
        raise click.exceptions.Exit(Exit.CONTRADICTION)


@contextmanager
def _unwinding_if_terminated() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave the half-written file."""

    def leave(*_: object) -> None:
        raise SystemExit(Exit.TERMINATED)

    with ExitStack() as undo:
        # Only the main thread may set a handler.
        with suppress(ValueError):
            undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, leave))
        yield
