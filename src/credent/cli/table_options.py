"""The options that say how to read a table of knowledge."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

from credent.readers.tables.options import CHOICES

Command = TypeVar("Command", bound=Callable[..., Any])

_GIVEN = "credent.table_options"

_HELP = {
    "if_column": "the column of conditions (symptoms).",
    "then_column": "the column of conclusions (diseases).",
    "cf_column": "the column of certainty factors.",
    "mb_column": "the column of MBs.",
    "md_column": "the column of MDs.",
    "rule_column": "the column of the rules' codes.",
    "expert_column": "the column that says who gave each weight.",
    "rule_table": "take rules only from these sheets or files, with commas between them.",
    "rows": "what the rows of a matrix stand for.",
    "conditions": "whether a rule needs its listed conditions together, or each is a rule.",
    "measures": "how MB and MD make a certainty.",
    "default_cf": "the cf of a rule that has no weight.",
}


def table_options(command: Command) -> Command:
    """Adds the options. The command gets no parameters for them: see `given_table_options`."""
    for name, text in reversed(_HELP.items()):
        choices = CHOICES.get(name)
        command = click.option(
            f"--{name.replace('_', '-')}",
            type=choices and click.Choice(choices, case_sensitive=False),
            metavar=None if choices else "CF" if name == "default_cf" else "NAME",
            expose_value=False,
            callback=_keep,
            help=f"Tables: {text}",
        )(command)
    return command


def given_table_options() -> dict[str, str]:
    """What the running command was given, as keywords for `load`."""
    context = click.get_current_context(silent=True)
    return {} if context is None else dict(context.meta.get(_GIVEN, {}))


def _keep(context: click.Context, option: click.Parameter, given: str | None) -> None:
    if given is not None:
        context.meta.setdefault(_GIVEN, {})[option.name] = given
