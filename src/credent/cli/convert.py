"""`credent convert`: a table of knowledge as a rule file."""

from __future__ import annotations

import click

from credent.cli import options
from credent.cli.table_options import given_table_options, table_options
from credent.cli.terminal import print_lines, safe
from credent.errors import CredentError, Place
from credent.loading import load
from credent.output import written_whole
from credent.readers.tables import is_table


@click.command("convert", short_help="Write a table of knowledge as a rule file.")
@click.argument(
    "tables", metavar="TABLE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "-o", "--output", metavar="RULES", help="The file to write. Default: print the rules."
)
@options.encoding_option
@table_options
def command(tables: tuple[str, ...], output: str | None, encoding: str | None) -> None:
    """Write out how TABLE is read: a CSV file, a workbook, or a folder of linked tables.

    Each rule ends with the sheet and row that it came from.

    \b
    Example:
      credent convert plants.xlsx -o plants.rules
    """
    ruleset = load(*tables, encoding=encoding, **given_table_options())
    if output is None or output == "-":
        print_lines(map(safe, ruleset.text.splitlines()))
        return
    if is_table(output):
        hint = "name it like plants.rules"
        raise CredentError(
            "a rule file under this name would be taken for a table", Place(output), hint
        )
    with written_whole(output) as scratch, open(scratch, "w", encoding="utf-8") as file:
        file.write(ruleset.text)
    count = len({rule.name for rule in ruleset.rules})
    print_lines([safe(f"Wrote {count:,} rule{'' if count == 1 else 's'} to {output}.")])
