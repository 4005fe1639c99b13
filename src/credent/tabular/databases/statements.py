"""Cuts a dump into statements, so that those about patients and accounts are never parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from credent.errors import CredentError, Place

# Each is looked for only where a program writes it, since a row may hold the same words.
_POSTGRES = re.compile(
    r"(?im)^(?:-- PostgreSQL|SET standard_conforming_strings|COPY .* FROM stdin"
    r"|(?:CREATE TABLE|INSERT INTO) (?:IF NOT EXISTS )?(?:public\.|\"))"
    r"|^[ \t]*\w+ (?:(?:BIG)?SERIAL|UUID)\b"
)
_SQLITE = re.compile(r"(?im)^PRAGMA |^[ \t]*\S+ INTEGER (?:NOT NULL )?PRIMARY KEY AUTOINCREMENT\b")
_MYSQL = re.compile(r"(?im)^(?:/\*!\d{5} |\) *ENGINE ?=)")

_ESCAPED = r"'[^'\\]*(?:\\.[^'\\]*)*'"
_REMARK = r"--[^\n]*|/\*.*?\*/"
_PARTS = {
    "mysql": rf"""{_ESCAPED}|"[^"\\]*(?:\\.[^"\\]*)*"|`[^`]*`|{_REMARK}|#[^\n]*""",
    "postgres": rf"""\b[Ee]{_ESCAPED}|'[^']*'|"[^"]*"|`[^`]*`|{_REMARK}|(\$\w*\$).*?\1""",
    "sqlite": rf"""'[^']*'|"[^"]*"|`[^`]*`|{_REMARK}""",
}
_MARKS = {
    dialect: re.compile(rf"""{parts}|(?P<end>;)|(?P<open>['"`]|/\*|\$\w*\$)""", re.DOTALL)
    for dialect, parts in _PARTS.items()
}
#: Space, a comment, a command of psql, or the routines that MySQL puts between DELIMITER lines.
_BETWEEN = re.compile(
    rf"[\s;]+|{_REMARK}|[#\\][^\n]*|DELIMITER[ \t]+(?!;\s).*?(?:^DELIMITER[ \t]+;(?!;)|\Z)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_COPY = re.compile(r"COPY\s.*\sFROM\s+stdin\b", re.DOTALL | re.IGNORECASE)
_END_OF_COPY = re.compile(r"^\\\.[ \t\r]*$", re.MULTILINE)


class DumpStatement(NamedTuple):
    place: Place
    text: str
    #: The lines that follow a COPY.
    data: str = ""


def dialect_of(text: str) -> str:
    """They differ in what a backslash means, and in the quotes around a name."""
    marks = {"mysql": _MYSQL, "sqlite": _SQLITE, "postgres": _POSTGRES}
    return next((dialect for dialect, mark in marks.items() if mark.search(text)), "mysql")


def statements_in(text: str, file: str, dialect: str) -> Iterator[DumpStatement]:
    at, counted, line = 0, 0, 1
    while at < len(text):
        if between := _BETWEEN.match(text, at):
            at = between.end()
            continue
        line, counted = line + text.count("\n", counted, at), at
        place = Place(file, line)
        mark = next((m for m in _MARKS[dialect].finditer(text, at) if m["end"] or m["open"]), None)
        if mark and mark["open"]:
            raise _cut_short(f"the {mark[0]} that this statement opens is never closed", place)
        statement, at = (text[at : mark.start()], mark.end()) if mark else (text[at:], len(text))
        if not _COPY.match(statement):
            yield DumpStatement(place, statement)
        elif end := _END_OF_COPY.search(text, at):
            yield DumpStatement(place, statement, text[at : end.start()].partition("\n")[2])
            at = end.end()
        else:
            raise _cut_short("the rows of this COPY have no end", place)


def _cut_short(cause: str, place: Place) -> CredentError:
    return CredentError(cause, place, "the dump may have been cut short: export it again")
