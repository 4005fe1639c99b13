"""Where a command puts the rules that it has made."""

from __future__ import annotations

import sys
from collections.abc import Iterable

import click

from credent.cli.terminal import safe
from credent.errors import CredentError, Place
from credent.files import is_table_name
from credent.output import written_whole
from credent.tabular.files import is_table


def _file_or_none(context: click.Context, option: click.Parameter, given: str | None) -> str | None:
    if given is not None and (is_table(given) or is_table_name(given)):
        cause = "a rule file under this name would be taken for a table"
        raise CredentError(cause, Place(given), "name it like plants.rules")
    return None if given == "-" else given


output_option = click.option(
    "-o",
    "--output",
    metavar="RULES",
    callback=_file_or_none,
    help="The file to write. Default: print the rules.",
)


def write_rules(text: str, output: str | None, inputs: Iterable[str]) -> None:
    """To a file, whole or not at all, or else to standard output."""
    if output is None:
        printed = "".join(f"{safe(line)}\n" for line in text.splitlines())
        # A rule file is UTF-8, whatever the encoding of the console that it is redirected from.
        click.echo(printed if sys.stdout.isatty() else printed.encode(), nl=False)
        return
    with written_whole(output, inputs) as scratch, open(scratch, "wb") as file:
        file.write(text.encode())
