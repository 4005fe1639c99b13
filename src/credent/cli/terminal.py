"""Printing for people and for programs. Users' text stays text, whatever it holds."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from functools import cache
from itertools import islice
from typing import Any
from unicodedata import combining, east_asian_width

import click

from credent.errors import CredentError
from credent.values.kinds import as_json_value
from credent.values.regexes import regex


class Exit(IntEnum):
    CHECK_FAILED = 1
    BAD_INPUT = 2
    CONTRADICTION = 3
    # As a shell reports a program that the signal ended.
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    TERMINATED = 143


def exit_if(condition: object, status: Exit) -> None:
    if condition:
        raise click.exceptions.Exit(status)


#: Control characters, the marks that change the direction of text, and surrogates.
_UNSAFE = regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_LINES_AT_ONCE = 2000
_LONGEST_ERROR = 2000
_STEPS = 1000

#: A longer statement does not widen its column. Only its own row is out of line.
_WIDEST_COLUMN = 60

_IN_ASCII = {"├": "|", "└": "`", "│": "|", "─": "-", "×": "x", "→": "->"}


def safe(text: object) -> str:
    """Text for one line of a terminal, with control characters shown as escapes."""
    text = str(text)
    return text if text.isprintable() else _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def width(text: str) -> int:
    """How many columns text takes: two for a Chinese character, none for an accent."""
    if text.isascii():
        return len(text)
    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def column(cells: Iterable[str], align: Callable[[str, int], str] = pad) -> list[str]:
    """The cells, made `safe` and padded to one width."""
    texts = list(map(safe, cells))
    columns = min(max(map(width, texts)), _WIDEST_COLUMN)
    return [align(text, columns) for text in texts]


def paint(text: str, colour: str | None = None, **style: Any) -> str:
    """Text that is already `safe`, in colour if this is a terminal and NO_COLOR allows it."""
    allowed = sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
    return click.style(text, fg=colour, **style) if (colour or style) and allowed else text


def section(heading: str, entries: Iterable[object]) -> list[str]:
    """An empty line, the heading and the indented entries. Nothing if there are no entries."""
    lines = [f"  {safe(entry).rstrip()}" for entry in entries]
    return ["", paint(heading, bold=True), *lines] if lines else []


def printable_tree(lines: Iterable[str]) -> list[str]:
    """The lines of a proof, made `safe`, and drawn in ASCII if the console needs that."""
    table = str.maketrans({} if can_print("".join(_IN_ASCII)) else _IN_ASCII)
    return [safe(line).translate(table) for line in lines]


def can_print(characters: str) -> bool:
    try:
        characters.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return False
    return True


def bar(fraction: float, columns: int = 20) -> str:
    """A bar for a number from 0 to 1, padded to its full width."""
    return (_blocks(sys.stdout.encoding)[0] * round(fraction * columns)).ljust(columns)


def signed_bar(cf: float, columns: int = 10) -> str:
    """A bar that grows from an axis: to the left for disbelief, and to the right for belief."""
    axis = _blocks(sys.stdout.encoding)[1]
    return bar(max(-cf, 0.0), columns)[::-1] + axis + bar(max(cf, 0.0), columns)


@cache
def _blocks(encoding: str | None) -> str:
    return "█│" if can_print("█│") else "#|"


def print_lines(lines: Iterable[str]) -> None:
    """Prints lines that are already `safe`, many to a write."""
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_AT_ONCE)):
        click.echo("\n".join(batch))


def print_utf8(lines: Iterable[str]) -> None:
    """For a file or a program, whatever the encoding of the console that it is redirected from."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print_lines(lines)


def print_json(data: object) -> None:
    """One JSON document, in ASCII so that it works in any encoding, and indented for a terminal."""
    click.echo(as_json_text(data, 2 if sys.stdout.isatty() else None))


def as_json_text(data: object, indent: int | None = None) -> str:
    return json.dumps(data, indent=indent, default=as_json_value)


def print_error(error: CredentError) -> None:
    lines = (safe(_shortened(line)) for line in str(error).split("\n"))
    click.echo("\n".join(lines), err=True)


def _shortened(line: str) -> str:
    """A message may quote its input, which may be a whole file on one line."""
    half = _LONGEST_ERROR // 2
    return line if len(line) <= _LONGEST_ERROR else f"{line[:half]} ... {line[-half:]}"


@contextmanager
def progress_bar(label: str, wanted: bool = True) -> Iterator[Callable[[float], None] | None]:
    """A function that takes the fraction done, or None if standard error is not a terminal.

    The bar appears with the first call, so a short job shows none.
    """

    @cache
    def started() -> Any:
        return shown.enter_context(click.progressbar(length=_STEPS, label=label, file=sys.stderr))

    def advance(fraction: float) -> None:
        started().update(round(fraction * _STEPS) - started().pos)

    with ExitStack() as shown:
        yield advance if wanted and sys.stderr.isatty() else None
        if started.cache_info().currsize:
            advance(1.0)
