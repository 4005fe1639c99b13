"""The options that say how to read a table of knowledge."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_GIVEN = "credent.table_options"

# The reader checks the values, and is not imported until there is a table to read.
_OPTIONS = {
    "--if-column": ("NAME", "the column of conditions (symptoms), or several."),
    "--then-column": ("NAME", "the column of conclusions (diseases)."),
    "--cf-column": ("NAME", "the column of certainty factors."),
    "--mb-column": ("NAME", "the column of MBs."),
    "--md-column": ("NAME", "the column of MDs."),
    "--rule-column": ("NAME", "the column of the rules' codes."),
    "--expert-column": ("NAME", "the column of who gave each weight."),
    "--ignore-column": ("NAME,...", "the columns to pass over."),
    "--rule-table": ("NAME,...", "the sheets or files to take rules from."),
    "--rows": ("KIND", "a matrix's rows are conditions, or conclusions."),
    "--conditions": ("HOW", "listed conditions count together, or separate."),
    "--measures": ("HOW", "MB and MD combine by textbook, difference or apart."),
    "--default-cf": ("CF", "the cf of a rule that has no weight."),
}


class TableOption(click.Option):
    """An option that --help lists last, because most users never need it."""


def table_options(command: Command) -> Command:
    """Adds the options. The command gets no parameters for them: see `given_table_options`."""
    for flag, (metavar, text) in reversed(_OPTIONS.items()):
        described: dict[str, Any] = {"metavar": metavar, "help": f"Tables: {text}"}
        described["multiple"] = flag == "--ignore-column"
        add = click.option(flag, cls=TableOption, expose_value=False, callback=_keep, **described)
        command = add(command)
    return command


def given_table_options() -> dict[str, Any]:
    """What the running command was given, as keywords for `load`."""
    context = click.get_current_context(silent=True)
    return {} if context is None else dict(context.meta.get(_GIVEN, {}))


def _keep(context: click.Context, option: click.Parameter, given: object) -> None:
    if given not in (None, ()):
        context.meta.setdefault(_GIVEN, {})[option.name] = given
