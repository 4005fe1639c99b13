"""`credent audit`: verify, show, replay and report a trail."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from credent import review
from credent.cli.options import PATH, encoding_option, json_option, table_options
from credent.cli.terminal import Exit, exit_if, paint, print_json, print_lines, progress_bar, safe
from credent.errors import CredentError, Place
from credent.files import reading
from credent.loading import load
from credent.review.entries import counted, spell_value
from credent.trail.chain import render
from credent.trail.values import encode
from credent.values.terms import figure

_KEY_LIMIT = 2**16
_FINDINGS_SHOWN = 20


def _read_key(context: click.Context, option: click.Parameter, path: str | None) -> bytes | None:
    if path is None:
        return None
    with reading(path), open(path, "rb") as file:
        key = file.read(_KEY_LIMIT + 1)
    if not key.strip() or len(key) > _KEY_LIMIT:
        raise CredentError(f"a key file holds from 1 to {_KEY_LIMIT} bytes", Place(path))
    return key


log_argument = click.argument("log", type=PATH)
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
@click.argument("later", nargs=-1, type=PATH)
@key_option
@head_option
@json_option
def verify(log: str, later: Sequence[str], as_json: bool, **wanted: Any) -> None:
    """Check the chain, and print its head or the first bad line.

    LATER files are those that a rotated trail went on in, oldest first.

    \b
    Example:
      credent audit verify trail.jsonl --key-file trail.key
    """
    with progress_bar("Verifying") as progress:
        found = review.verify(log, *later, progress=progress, **wanted)
    _print_verification(found, as_json)
    exit_if(not found.ok, Exit.CHECK_FAILED)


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
        print_lines(map(_as_line, entries) if as_json else _story_lines(entries))
    if entries.fault:
        click.echo(safe(f"not verified: {entries.fault}"), err=True)


@command.command()
@log_argument
@click.option(
    "--rules",
    "paths",
    metavar="NEW",
    multiple=True,
    help="List the conclusions and outputs that these rules would change.",
)
@encoding_option
@table_options
@session_option
@key_option
@json_option
def replay(
    log: str,
    paths: Sequence[str],
    session: str | None,
    key: bytes | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Derive every certainty and output again, and exit 1 on any difference.

    \b
    Example:
      credent audit replay trail.jsonl --rules revised.rules
    """
    rules = load(*paths, **how) if paths else None
    with progress_bar("Replaying") as progress:
        found = review.replay(log, rules=rules, session=session, key=key, progress=progress)
    if as_json:
        print_json(_replay_as_data(found))
    else:
        print_lines(_replay_lines(found, rules is not None))
    exit_if(not found.ok, Exit.CHECK_FAILED)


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
    _print_verification(page.verification, as_json=False)
    print_lines([safe(f"wrote {output}")])
    exit_if(not page.verification.ok, Exit.CHECK_FAILED)


def _print_verification(found: review.Verification, as_json: bool) -> None:
    if as_json:
        whole = {"records": found.records, "sessions": found.sessions, "head": found.head}
        fault = found.fault and _as_json(found.fault)
        notices = list(map(_as_json, found.notices))
        print_json({"ok": found.ok, **(whole if found else {}), "fault": fault, "notices": notices})
        return
    print_lines(_findings("notice", found.notices))
    if found.fault:
        print_lines([f"{paint('failed', 'red')}: {safe(found.fault)}"])
    else:
        print_lines([f"{paint('intact', 'green')}: {found.extent}", f"head {found.head}"])


def _story_lines(entries: Iterable[review.Entry]) -> Iterator[str]:
    heading = None
    for entry in entries:
        session, stamp = entry.record["session"], entry.record["timestamp"]
        if heading != (session, stamp[:10]):
            gap, heading = "\n" if heading else "", (session, stamp[:10])
            yield gap + paint(safe(f"session {session}, {stamp[:10]} (UTC)"), bold=True)
        yield safe(f"{entry.line:>6}  {stamp[11:19]}  {entry}")
    if heading is None:
        yield "no record matches"


def _replay_as_data(found: review.Replay) -> dict[str, Any]:
    return {
        "ok": found.ok,
        "sessions": found.sessions,
        "checked": found.checked,
        "fault": found.fault and _as_json(found.fault),
        "differences": list(map(_as_json, found.differences)),
        "unchecked": dict(found.unchecked),
        "changes": [
            each._asdict() | ({"output": True} if _is_output(each) else {})
            for each in found.changes
        ],
        "undecided": found.undecided,
        "notices": list(map(_as_json, found.notices)),
    }


def _replay_lines(found: review.Replay, with_new_rules: bool) -> Iterator[str]:
    yield from _findings("notice", found.notices)
    yield from _findings("failed", [found.fault] if found.fault else [])
    yield from _findings("difference", found.differences)
    for what, times in found.unchecked.items():
        yield safe(f"unchecked: {counted(times, 'record')} of {what}")
    for change in found.changes:
        old, new = map(_as_value if _is_output(change) else figure, (change.old, change.new))
        yield safe(f"{change.case}: {change.statement}: {old} -> {new}")
    totals = [f"{counted(found.checked, 'record')} checked"]
    totals.append(counted(len(found.differences), "difference"))
    if found.unchecked:
        totals.append(f"{sum(found.unchecked.values()):,} unchecked")
    yield f"replayed {counted(found.sessions, 'session')}: {', '.join(totals)}"
    if with_new_rules and (found.changes or not found.undecided):
        outputs = sum(map(_is_output, found.changes))
        also = f" and {counted(outputs, 'output')}" if outputs else ""
        conclusions = counted(len(found.changes) - outputs, "conclusion")
        yield f"the new rules would change {conclusions}{also}"
    if found.undecided:
        cases = counted(found.undecided, "case")
        yield f"in {cases}, what the new rules would change cannot be fully known"


def _is_output(change: review.Change) -> bool:
    return isinstance(change, review.OutputChange)


def _as_value(value: Any) -> str:
    return spell_value(encode(value))


def _findings(label: str, findings: Sequence[review.Finding]) -> Iterator[str]:
    for finding in findings[:_FINDINGS_SHOWN]:
        yield safe(f"{label}: {finding}")
    if len(findings) > _FINDINGS_SHOWN:
        yield f"and {len(findings) - _FINDINGS_SHOWN:,} more, which --json lists"


def _as_line(entry: review.Entry) -> str:
    try:
        return render(entry.record).decode()
    except (TypeError, RecursionError):  # orjson reads deeper than it writes.
        raise CredentError(f"line {entry.line} is nested more deeply than any record") from None


def _as_json(finding: review.Finding) -> dict[str, Any]:
    return {"file": finding.place.file, "line": finding.place.line, "text": finding.text}
