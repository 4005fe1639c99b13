"""`credent audit`: verify, show, replay and report a trail."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import click

from credent import review
from credent.cli.audit_printing import print_replay, print_verification, story_lines
from credent.cli.options import encoding_option, json_option
from credent.cli.progress import progress_bar
from credent.cli.table_options import given_table_options, table_options
from credent.cli.terminal import Exit, print_lines, safe
from credent.errors import CredentError, Place
from credent.files import reading
from credent.loading import load

_KEY_LIMIT = 2**16


def _read_key(context: click.Context, option: click.Parameter, path: str | None) -> bytes | None:
    if path is None:
        return None
    with reading(path), open(path, "rb") as file:
        key = file.read(_KEY_LIMIT + 1)
    if not key.strip() or len(key) > _KEY_LIMIT:
        raise CredentError(f"a key file holds from 1 to {_KEY_LIMIT} bytes", Place(path))
    return key


log_argument = click.argument("log", type=click.Path(readable=False))
key_option = click.option(
    "--key-file", "key", metavar="FILE", callback=_read_key, help="The key of a keyed chain."
)
head_option = click.option(
    "--head", metavar="HASH", help="A head that was kept elsewhere, which the trail must hold."
)
session_option = click.option(
    "--session", metavar="ID", help="Only this session. The start of its id will do."
)


@click.group("audit")
def command() -> None:
    """Verify, read, replay and report a trail.

    \b
    Example:
      credent audit verify trail.jsonl
    """


@command.command()
@log_argument
@click.argument("later", nargs=-1, type=click.Path(readable=False))
@key_option
@head_option
@json_option
def verify(
    log: str, later: Sequence[str], key: bytes | None, head: str | None, as_json: bool
) -> None:
    """Check the chain, and print its head or the first bad line.

    LATER files are those that a rotated trail went on in, oldest first.

    \b
    Example:
      credent audit verify trail.jsonl --key-file trail.key
    """
    with progress_bar("Verifying") as progress:
        found = review.verify(log, *later, key=key, head=head, progress=progress)
    print_verification(found, as_json)
    _finish(found.ok)


@command.command()
@log_argument
@session_option
@click.option("--rule", metavar="NAME", help="Only what this rule did.")
@click.option("--statement", metavar="WORDS", help="Only statements that hold these words.")
@click.option("--since", metavar="TIME", help="From this date or time, in UTC unless it says.")
@click.option("--until", metavar="TIME", help="Up to this time, or to the end of this date.")
@key_option
@click.option("--json", "as_json", is_flag=True, help="Print the records, one JSON object a line.")
def show(log: str, as_json: bool, **wanted: Any) -> None:
    """Tell the sessions as a story.

    \b
    Example:
      credent audit show trail.jsonl --statement "Mike is guilty" --since 2025-03-31
    """
    # On a terminal, the output shows the progress, and a bar would be mixed into it.
    with progress_bar("Reading", wanted=not sys.stdout.isatty()) as progress:
        entries = review.show(log, progress=progress, **wanted)
        print_lines(story_lines(entries, as_json))
    if entries.fault:
        click.echo(safe(f"not verified: {entries.fault}"), err=True)


@command.command()
@log_argument
@click.option(
    "--rules",
    "new_rules",
    metavar="NEW",
    multiple=True,
    help="List the conclusions that these rules would change.",
)
@encoding_option
@table_options
@session_option
@key_option
@json_option
def replay(
    log: str,
    new_rules: Sequence[str],
    encoding: str | None,
    session: str | None,
    key: bytes | None,
    as_json: bool,
) -> None:
    """Derive every certainty again, and exit 1 on any difference.

    \b
    Example:
      credent audit replay trail.jsonl --rules revised.rules
    """
    rules = load(*new_rules, encoding=encoding, **given_table_options()) if new_rules else None
    with progress_bar("Replaying") as progress:
        found = review.replay(log, rules=rules, session=session, key=key, progress=progress)
    print_replay(found, rules is not None, as_json)
    _finish(found.ok)


@command.command()
@log_argument
@click.option("-o", "--output", metavar="PAGE", required=True, help="The HTML file to write.")
@session_option
@key_option
@head_option
def report(log: str, output: str, **wanted: Any) -> None:
    """Write one self-contained page, and exit 1 if it says that the chain is broken.

    \b
    Example:
      credent audit report trail.jsonl -o report.html
    """
    with progress_bar("Reading") as progress:
        page = review.report(log, output, progress=progress, **wanted)
    print_verification(page.verification, as_json=False)
    print_lines([safe(f"wrote {output}")])
    _finish(page.verification.ok)


def _finish(passed: bool) -> None:
    if not passed:
        click.get_current_context().exit(Exit.CHECK_FAILED)
