"""`credent audit`: verify, search, total, replay and report a trail."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import click

from credent import review
from credent.cli.audit_cases import as_line, case_lines, story_lines, table_as_json, table_lines
from credent.cli.audit_totals import move_lines, moves_as_data, summary_as_data, summary_lines
from credent.cli.options import (
    PATH,
    Command,
    encoding_option,
    json_option,
    read_context,
    table_options,
)
from credent.cli.terminal import (
    Exit,
    exit_if,
    paint,
    print_json,
    print_lines,
    print_utf8,
    progress_bar,
    safe,
)
from credent.errors import CredentError, Place
from credent.files import reading
from credent.loading import load
from credent.review.cases.tables import table_of
from credent.review.entries import counted, spell_value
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


def case_options(command: Command) -> Command:
    """The filters that choose cases."""
    options = [
        click.option(
            "--context",
            metavar="NAME=VALUE",
            multiple=True,
            callback=read_context,
            help="Only cases with this in their context.",
        ),
        click.option(
            "--where",
            metavar="CONDITION",
            multiple=True,
            help='Only cases with this outcome: "route=review", "it rains>0.6", "failure".',
        ),
        click.option("--rule", metavar="NAME", help="Only where this rule fired."),
        session_option,
        click.option(
            "--since", metavar="TIME", help="From this date or time, in UTC unless it says."
        ),
        click.option(
            "--until", metavar="TIME", help="Up to this time, or to the end of this date."
        ),
        key_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group("audit")
def command() -> None:
    """Verify, search, total, replay and report a trail.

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
@case_options
@click.option("--statement", metavar="WORDS", help="Only statements that hold these words.")
@click.option("--json", "as_json", is_flag=True, help="Print the records, one JSON object a line.")
def show(log: str, as_json: bool, **wanted: Any) -> None:
    """Tell the sessions as a story or, with --context or --where, those cases and their reasons.

    \b
    Examples:
      credent audit show trail.jsonl --context case=C-2417
      credent audit show trail.jsonl --statement "Mike is guilty" --since 2025-03-31
    """
    # On a terminal, the output shows the progress, and a bar would be mixed into it.
    is_mixed = sys.stdout.isatty() and not (wanted["context"] or wanted["where"])
    with progress_bar("Reading", wanted=not is_mixed) as progress:
        story = review.show(log, progress=progress, **wanted)
        if as_json:
            print_utf8(as_line(entry) for entry in story if "hash" in entry.record)
        elif story.cases is None:
            print_lines(story_lines(story))
        else:
            print_lines(case_lines(story, not (wanted["rule"] or wanted["statement"])))
    if story.cases is None:
        _warn(story.fault, ())
    else:
        _warn(story.cases.fault, story.cases.notices)


@command.command("list")
@log_argument
@case_options
@click.option("-o", "--output", metavar="FILE", help="Write a .csv, .tsv or .xlsx file.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each case.")
def list_cases(log: str, output: str | None, as_json: bool, **wanted: Any) -> None:
    """Print a row for each case: its context, its outputs and its leading conclusion.

    \b
    Examples:
      credent audit list trail.jsonl --where "route=review" -o review.xlsx
      credent audit list trail.jsonl --where "the claim is suspicious>0.6"
    """
    with ExitStack() as spooled:
        with progress_bar("Reading") as progress:
            cases = review.list_cases(log, progress=progress, **wanted)
            if output is not None:
                lines: Iterable[str] = [
                    safe(f"wrote {counted(cases.save(output), 'case')} to {output}")
                ]
            else:
                table = spooled.enter_context(table_of(cases))
                lines = table_as_json(table) if as_json else table_lines(table)
        print_lines(lines)
    _warn(cases.fault, cases.notices)


@command.command()
@log_argument
@case_options
@json_option
def summary(log: str, as_json: bool, **wanted: Any) -> None:
    """Total the outputs and certainties, and count the cases in which each rule fired.

    \b
    Example:
      credent audit summary trail.jsonl --since 2025-03-01 --until 2025-03-31
    """
    with progress_bar("Reading") as progress:
        found = review.summary(log, progress=progress, **wanted)
    if as_json:
        warnings = {"fault": found.fault and _as_json(found.fault), "notices": found.notices}
        print_json(summary_as_data(found) | warnings)
    else:
        print_lines(summary_lines(found))
        _warn(found.fault, found.notices)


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
@case_options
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
        verdict = "not checked" if found.lacks_key else paint("failed", "red")
        print_lines([f"{verdict}: {safe(found.fault)}"])
    else:
        print_lines([f"{paint('intact', 'green')}: {found.extent}", f"head {found.head}"])


def _warn(fault: review.Finding | None, notices: Sequence[str]) -> None:
    for each in notices:
        click.echo(safe(f"notice: {each}"), err=True)
    if fault:
        click.echo(safe(f"not verified: {fault}"), err=True)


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
        "moves": moves_as_data(found.moves),
        "shifts": moves_as_data(found.shifts),
        "undecided": found.undecided,
        "notices": list(map(_as_json, found.notices)),
    }


def _replay_lines(found: review.Replay, with_new_rules: bool) -> Iterator[str]:
    if totals := [*move_lines(found.moves, found.shifts)]:
        yield from (*totals, "")
    yield from _findings("notice", found.notices)
    yield from _findings("failed", [found.fault] if found.fault else [])
    yield from _findings("difference", found.differences)
    for what, times in found.unchecked.items():
        yield safe(f"unchecked: {counted(times, 'record')} of {what}")
    # On a terminal, thousands of lines would push the totals out of sight.
    listed = found.changes[:_FINDINGS_SHOWN] if sys.stdout.isatty() else found.changes
    for change in listed:
        old, new = map(_as_value if _is_output(change) else figure, (change.old, change.new))
        yield safe(f"{change.case}: {change.statement}: {old} -> {new}")
    if more := len(found.changes) - len(listed):
        yield f"and {more:,} more, which a file, a pipe or --json gets"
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


def _as_json(finding: review.Finding) -> dict[str, Any]:
    return {"file": finding.place.file, "line": finding.place.line, "text": finding.text}
