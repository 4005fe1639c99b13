"""The records and cases that `credent audit show` and `list` print."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from credent import review
from credent.cli.terminal import as_json_text, pad, paint, printable_tree, safe, width
from credent.errors import CredentError
from credent.review.cases.tables import CaseTable, cell_text
from credent.trail.chain import render
from credent.values.terms import figure

_WIDEST = 40


def _short_figure(cell: Any) -> str:
    return figure(cell) if type(cell) is float and abs(cell) < 1 else cell_text(cell)


def _short_time(cell: Any) -> str:
    text = cell_text(cell)
    return f"{text[:10]} {text[11:19]}" if text[10:11] + text[26:] == "TZ" else text


_SHORTENED = {"certainty": _short_figure, "probability": _short_figure, "time": _short_time}


def case_lines(story: review.Story, with_reasons: bool) -> Iterator[str]:
    gap: list[str] = []
    for case in story.cases or ():
        account, gap_before, gap = case.account, gap, [""]
        yield from (*gap_before, paint(safe(case.name), bold=True))
        about = f"session {case.session}, {case.time[:10]} (UTC)", account.note
        yield safe("; ".join(filter(None, about)))
        yield from map(_entry_line, story.entries_of(case))
        if with_reasons and (reasons := printable_tree(account.reasons())):
            yield from ("", *reasons)
    if not gap:
        yield "no case matches"


def table_lines(table: CaseTable) -> Iterator[str]:
    """Without the columns that are empty in every row, and with figures and times cut short."""
    if not table.size:
        yield "no case matches"
        return
    shortened = [_SHORTENED.get(heading, cell_text) for heading in table.headings]

    def texts() -> Iterator[list[str]]:
        return (
            [safe(short(c)) if c is not None else "" for short, c in zip(shortened, row)]
            for row in table.rows()
        )

    widths = [0] * len(shortened)
    for row in texts():
        widths = [*map(max, widths, map(width, row))]
    headings = [*map(safe, table.headings)]
    kept = [
        (at, max(min(most, _WIDEST), width(headings[at]))) for at, most in enumerate(widths) if most
    ]
    for row in chain([headings], texts()):
        yield "  ".join([pad(row[at], columns) for at, columns in kept]).rstrip()


def table_as_json(table: CaseTable) -> Iterator[str]:
    return (as_json_text(dict(zip(table.headings, row))) for row in table.rows())


def _entry_line(entry: review.Entry) -> str:
    """A rebuilt step has no line and no time."""
    stamp = entry.record.get("timestamp")
    return safe(
        f"{entry.line:>6}  {stamp[11:19]}  {entry}" if stamp else f"{'rebuilt':>16}  {entry}"
    )


def story_lines(entries: Iterable[review.Entry]) -> Iterator[str]:
    heading = None
    for entry in entries:
        session, stamp = entry.record["session"], entry.record["timestamp"]
        if heading != (session, stamp[:10]):
            gap, heading = "\n" if heading else "", (session, stamp[:10])
            yield gap + paint(safe(f"session {session}, {stamp[:10]} (UTC)"), bold=True)
        yield _entry_line(entry)
    if heading is None:
        yield "no record matches"


def as_line(entry: review.Entry) -> str:
    try:
        return render(entry.record).decode()
    except (TypeError, RecursionError):  # orjson reads deeper than it writes.
        raise CredentError(f"line {entry.line} is nested more deeply than any record") from None
