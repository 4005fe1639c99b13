"""`credent convert`: a decision table or a table of knowledge as a rule file."""

from __future__ import annotations

from typing import Any

import click

from credent.cli import options
from credent.cli.rule_files import output_option, write_rules
from credent.cli.terminal import print_lines, safe
from credent.errors import CredentError, Place
from credent.knowledge_tables.unused import describe_unread
from credent.loading import load


@click.command("convert", short_help="Write a table of rules as a rule file.")
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True, type=options.PATH)
@output_option
@options.encoding_option
@options.table_options
def command(tables: tuple[str, ...], output: str | None, **how: Any) -> None:
    """Write out how TABLE is read: CSV, a workbook, a SQL dump, SQLite, JSON or a folder.

    Each rule ends with the sheet and row that it came from. Comments at the top name each table,
    column and row from which nothing was taken.

    \b
    Example:
      credent convert plants.xlsx -o plants.rules
    """
    ruleset = load(*tables, **how)
    if not ruleset.rules and not ruleset.is_bayesian:
        hint = "tables are read from CSV and TSV files, workbooks, databases and folders of them"
        raise CredentError("there is no rule in it", Place(tables[0]), hint)
    unread = [describe_unread(place, part) for place, part in ruleset.unread]
    comments = dict.fromkeys(f"# {sentence}\n" for sentence in unread)
    lines = (line for line in ruleset.text.splitlines(keepends=True) if line not in comments)
    write_rules("".join([*comments, *lines]), output, tables)
    if output is not None:
        count = len({rule.name for rule in ruleset.rules})
        wrote = f"Wrote {count:,} rule{'' if count == 1 else 's'} to {output}."
        print_lines(map(safe, [wrote, *unread]))
