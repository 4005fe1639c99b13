"""`credent evaluate`: how often the rules give the right answer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import credent
from credent.batch import require
from credent.cli import options
from credent.cli.labelled import labelled_options, run_on, table_lines
from credent.cli.terminal import print_json, print_lines, printable_tree, safe, section
from credent.errors import CredentError, Place
from credent.output import written_whole


@click.command("evaluate", short_help="Say how good the rules are, on cases with known answers.")
@labelled_options
@click.option("-o", "--output", metavar="PAGE", help="Also draw the figures in this .html file.")
def command(
    inputs: options.Inputs, cases: str, output: str | None, as_json: bool, **settings: Any
) -> None:
    """Compare what RULES conclude for each row of CASES with its label.

    CASES is what `credent score` reads. Without a goal, a label names the conclusion that should
    lead. No CALL is made. It needs the extra credent[frames].

    \b
    Examples:
      credent evaluate plants.rules plants.csv --label disease -o page.html
      credent evaluate claims.rules claims.jsonl --label fraud --goal "the claim is suspicious"
    """
    require("frames", "credent evaluate")
    from credent.evaluation import report

    if output is not None and not output.lower().endswith((".html", ".htm")):
        raise CredentError("the output is a page", Place(output), "name it like evaluation.html")
    found = run_on(credent.evaluate, "Scoring", inputs, cases, settings)
    if output is not None:
        with written_whole(output, options.files_read(inputs, cases)) as scratch:
            Path(scratch).write_text(found.as_html(), "utf-8", "backslashreplace")
    if as_json:
        return print_json(found.as_data())
    lines = [*map(safe, report.headline(found))]
    for table in report.tables(found):
        lines += table_lines(table.title, table.headings, table.rows)
    misses = []
    for miss in found.misses:
        misses.append(report.spell_miss(miss))
        misses += (f"  {line}" for proof in miss.proofs for line in printable_tree(proof.lines()))
    print_lines([*lines, *section("The worst misses", misses)])
