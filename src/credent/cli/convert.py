"""`credent convert`: a table of knowledge as a rule file."""

from __future__ import annotations

import click

from credent.cli import options
from credent.cli.rule_files import output_option, write_rules
from credent.cli.table_options import given_table_options, table_options
from credent.cli.terminal import print_lines, safe
from credent.loading import load


@click.command("convert", short_help="Write a table of knowledge as a rule file.")
@click.argument(
    "tables", metavar="TABLE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@output_option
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
    write_rules(ruleset.text, output, tables)
    if output is not None:
        count = len({rule.name for rule in ruleset.rules})
        print_lines([safe(f"Wrote {count:,} rule{'' if count == 1 else 's'} to {output}.")])
