"""Where a command puts the rules that it has made."""

from __future__ import annotations

from collections.abc import Iterable

import click

from credent.cli.terminal import print_utf8, safe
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
        return print_utf8(map(safe, text.splitlines()))
    with written_whole(output, inputs) as scratch, open(scratch, "wb") as file:
        file.write(text.encode())
