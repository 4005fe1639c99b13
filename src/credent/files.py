"""Reads files as text, with a clear message for each kind of failure."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, BinaryIO

from credent.errors import CredentError, Place
from credent.values.near_misses import nearest

FilePath = str | os.PathLike[str]

#: About six million facts.
MAX_FILE_BYTES = 256 * 2**20

CSV_SUFFIXES = frozenset({".csv", ".tsv", ".tab"})
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
SQLITE_SUFFIXES = frozenset({".sqlite", ".sqlite3", ".db", ".db3", ".s3db"})
DATABASE_SUFFIXES = SQLITE_SUFFIXES | {".sql", ".json"}

#: The line that Markdown puts around text that is copied from a page.
FENCE = re.compile(r"```\w*")

_SHEET = re.compile(r"\[[^\[\]]*\]$")
_CHUNK_BYTES = 2**20
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x10-\x19]")
_UTF_16_START = re.compile(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){2}|(?:\0[^\0]){2}")


class WrongEncoding(CredentError):
    """Text that does not decode. Its hint names the option `--encoding`."""


def is_table_name(name: str) -> bool:
    """Whether the file of a place is a table: `plants.csv`, or `plants.xlsx[rules]`."""
    suffix = suffix_of(_SHEET.sub("", name))
    return suffix in CSV_SUFFIXES or suffix in WORKBOOK_SUFFIXES or suffix in DATABASE_SUFFIXES


def suffix_of(path: FilePath) -> str:
    return os.path.splitext(path)[1].lower()


def read_text(path: FilePath, encoding: str | None = None) -> str:
    """The text of a file: UTF-8 with or without a byte-order mark, unless an encoding is named."""
    name = os.fspath(path)
    with reading(name), open(name, "rb") as file:
        _check_size(os.fstat(file.fileno()).st_size, name)
        return read_stream(file, name, encoding)


def read_stream(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """The text of an open file, such as standard input."""
    content = bytearray()
    while chunk := stream.read(_CHUNK_BYTES):
        content += chunk
        _check_size(len(content), name)
    return _decode(content, name, encoding)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    for key, value in pairs if len(members) < len(pairs) else ():
        if members[key] is not value and members[key] != value:
            raise CredentError(f'one object gives "{key}" two values', hint="keep one")
    return members


@cache
def _decoder(as_object: Callable[[list[tuple[str, Any]]], Any]) -> json.JSONDecoder:
    return json.JSONDecoder(object_pairs_hook=as_object)


def parse_json(
    text: str, name: str, as_object: Callable[[list[tuple[str, Any]]], Any] = _members
) -> Any:
    """`as_object` gets all the members of each object, so a key that is given twice is not lost."""
    try:
        return _decoder(as_object).decode(text)
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {error.msg}, at column {error.colno}"
        raise CredentError(cause, Place(name, error.lineno)) from None
    except (RecursionError, ValueError):
        cause = "this JSON is nested too deeply, or has a huge number"
        raise CredentError(cause, Place(name)) from None


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Turns the system's refusal to read this file into a `CredentError`."""
    name = os.fspath(path)
    if "\0" in name:
        raise CredentError(f"{name!r} is not the name of a file")
    try:
        yield
    except FileNotFoundError:
        raise CredentError("there is no such file", Place(name), _nearest_file(name)) from None
    except OSError as error:
        # Windows reports a folder as a lack of permission.
        if os.path.isdir(name):
            raise CredentError("this is a folder, not a file", Place(name)) from None
        raise CredentError(f"cannot be read: {error.strerror or error}", Place(name)) from None


def _nearest_file(name: str) -> str | None:
    folder, missing = os.path.split(name)
    try:
        match = nearest(missing, sorted(os.listdir(folder or os.curdir)))
    except OSError:
        return f'there is no folder "{folder}"'
    return None if match is None else f'did you mean "{os.path.join(folder, match)}"?'


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        cause = f"the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB"
        raise CredentError(cause, Place(name), "split it into several files")


def _decode(content: bytearray, name: str, encoding: str | None) -> str:
    try:
        text = content.decode(codec_for(encoding))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise not_text(content, Place(name, line), encoding) from None
    except UnicodeError:
        raise not_text(content, Place(name), encoding) from None
    if "\0" in text:
        raise not_text(content, Place(name, text.count("\n", 0, text.index("\0")) + 1), encoding)
    return text.removeprefix("\ufeff")


def codec_for(encoding: str | None) -> str:
    codec = encoding or "utf-8-sig"
    try:
        "a".encode(codec)
    except (LookupError, ValueError):
        hint = "some common ones are utf-8, utf-16, cp1252, cp1256 and gb18030"
        raise WrongEncoding(f'"{encoding}" is not a text encoding', hint=hint) from None
    return codec


def not_text(content: bytes | bytearray, place: Place, encoding: str | None) -> CredentError:
    """The error for content that does not decode, or that holds a NUL."""
    is_utf_16 = _UTF_16_START.match(content)
    if not is_utf_16 and _CONTROL_BYTE.search(content):
        hint = "export a table as .csv or .xlsx, and save rules as plain text"
        return CredentError("this is not a text file: it is binary, or damaged", place, hint)
    other = "utf-16" if is_utf_16 else "cp1252"
    hint = f"save it as UTF-8, or name its encoding: --encoding {other} (encoding={other!r})"
    return WrongEncoding(f"this is not {encoding or 'UTF-8'} text", place, hint)
