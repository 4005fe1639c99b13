"""The `credent` command, which finds its subcommands and gives each failure its exit status."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from credent.cli.options import TableOption
from credent.cli.terminal import Exit, print_error
from credent.errors import CredentError
from credent.values.near_misses import did_you_mean

#: Each is a module of this package that defines `command`, in the order that --help lists them.
COMMANDS = (
    *("run", "explain", "ask", "serve"),
    *("check", "test", "graph", "audit"),
    *("bayes", "learn", "score", "evaluate", "fit", "convert", "examples"),
)


class Commands(click.Group):
    """Imports only the command that is used, so that start-up is fast."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"credent.cli.{cmd_name}").command
        command.params.sort(key=lambda parameter: isinstance(parameter, TableOption))
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            hint = did_you_mean(args[0], COMMANDS) or "to run a rule file: credent run RULES FACTS"
            raise CredentError(f'there is no command "{args[0]}"', hint=hint)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # Collect garbage less often: most objects made by imports or for a large file stay in use.
        gc.set_threshold(100_000)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Print escapes, and do not fail, for characters that the console's encoding lacks.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except CredentError as error:
            print_error(error)
            ctx.exit(Exit.BAD_INPUT)
        except MemoryError:
            print_error(CredentError("there is not enough memory for this input"))
            ctx.exit(Exit.BAD_INPUT)
        except KeyboardInterrupt:
            click.echo(err=True)
            ctx.exit(Exit.INTERRUPTED)
        except BrokenPipeError:
            _abandon_output()
            ctx.exit(Exit.BROKEN_PIPE)
        except OSError as error:
            print_error(CredentError(str(error)))
            _abandon_output()
            ctx.exit(Exit.BAD_INPUT)


def _abandon_output() -> None:
    """Python flushes once more as it exits, and would report the same failure again."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group("credent", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="credent", message="credent %(version)s")
def main() -> None:
    """A rule engine that reasons under uncertainty and shows its work.

    \b
    Example:
      credent run rulesets/courtroom.rules rulesets/courtroom.facts --trace

    Exit status: 0 done, 1 a check failed, 2 bad input or usage, 3 a contradiction.
    """
