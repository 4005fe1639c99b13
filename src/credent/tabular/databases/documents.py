"""The tables in a JSON file: lists of objects, and objects that are keyed by code."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from credent.errors import CredentError, Place
from credent.files import parse_json, read_text
from credent.tabular.cells import is_number
from credent.tabular.databases.stored import StoredTable
from credent.values.cells import is_blank

#: How far down tables are looked for, and fields are taken apart.
_DEEPEST = 4
_KEY = re.compile(r"(?i)(?:\b|_)(?:id|no|code|kode)(?:\b|_)")

Record = dict[str, Any]


def read_document(path: str, encoding: str | None) -> list[StoredTable]:
    try:
        document = parse_json(read_text(path, encoding), path)
    except CredentError as error:
        raise error.at(Place(path)) from None
    label, stored = os.path.splitext(os.path.basename(path))[0], []
    for name, records in _tables(label, document, _DEEPEST):
        rows = [row for record in records for row in _rows(record)]
        headings = [*dict.fromkeys(heading for row in rows for heading in row)]
        stored.append(StoredTable(path, name, headings, partial(_cells, rows, headings)))
    return stored


def _tables(name: str, value: Any, depth: int) -> Iterator[tuple[str, list[Record]]]:
    if isinstance(value, list) and any(map(_is_exported, value)):
        yield from (
            t for e in filter(_is_exported, value) for t in _tables(e["name"], e["data"], 0)
        )
    elif isinstance(value, list):
        yield name, [item if isinstance(item, dict) else {name: item} for item in value]
    elif isinstance(value, dict) and depth and not _is_keyed(value):
        yield from (table for each in value.items() for table in _tables(*each, depth - 1))
    elif isinstance(value, dict):
        yield name, [_keyed(*each) for each in value.items()]


def _is_exported(item: Any) -> bool:
    """A table as phpMyAdmin exports it."""
    is_table = isinstance(item, dict) and item.get("type") == "table" and "data" in item
    return is_table and isinstance(item.get("name"), str)


def _is_keyed(members: Record) -> bool:
    """Whether its members are alike, and so are the rows of one table."""
    values = members.values()
    if all(isinstance(each, dict) for each in values):
        keys = [key for each in values for key in each]
        is_numbered = all(key[-1:].isdigit() for key in members)
        return is_numbered or len(set(keys)) < len(keys) or all(map(_are_weights, values))
    items = (item for each in values for item in (each if isinstance(each, list) else [each]))
    return not any(isinstance(item, dict) for item in items)


def _keyed(code: str, value: Any) -> Record:
    if isinstance(value, dict):
        return {"key": code, **value}
    heading = "name" if isinstance(value, str) else "items" if isinstance(value, list) else "value"
    return {"key": code, heading: value}


def _rows(record: Record) -> list[Record]:
    """A record that holds weights, such as a disease with its symptoms, has a row for each."""
    flat = dict(_fields(record, "", _DEEPEST))
    for name, value in flat.items():
        # The same names may stand in a list beside their weights.
        names = [*value] if isinstance(value, dict) else None
        listed = next((key for key, each in flat.items() if names and each == names), name)
        if parts := _weighted_parts(listed, value):
            rest = {key: each for key, each in flat.items() if key not in (name, listed)}
            clashes = {key: f"{name} {key}" for key in rest.keys() & parts[0].keys()}
            return [rest | {clashes.get(k, k): v for k, v in part.items()} for part in parts]
    return [flat]


def _weighted_parts(name: str, value: Any) -> list[Record]:
    if _has_weights_by_name(value):
        each_one = ((key, w if isinstance(w, dict) else {"cf": w}) for key, w in value.items())
        return [{name: key, **weights} for key, weights in each_one]
    if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
        return []
    parts = [dict(_fields(each, f"{name} ", _DEEPEST)) for each in value]
    cells = (cell for part in parts for key, cell in part.items() if not _KEY.search(key))
    return parts if any(is_number(str(cell)) for cell in cells) else []


def _has_weights_by_name(value: Any) -> bool:
    """As `{"G1": 0.8}` and `{"G1": {"mb": 0.8, "md": 0.1}}` have."""
    inner = value.values() if isinstance(value, dict) else ()
    is_range = _are_weights(value) and value.keys() <= {"min", "max"}
    return not is_range and (_are_weights(value) or (bool(inner) and all(map(_are_weights, inner))))


def _fields(record: Record, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict) and depth and not _has_weights_by_name(value):
            yield from _fields(value, f"{prefix}{name} ", depth - 1)
        else:
            yield prefix + name, value


def _are_weights(value: Any) -> bool:
    """Numbers, perhaps as text, among which some may be missing."""
    cells = [_text(each) for each in value.values()] if isinstance(value, dict) else []
    given = [cell for cell in cells if not is_blank(cell)]
    return bool(given) and all(map(is_number, given))


def _cells(rows: list[Record], headings: list[str]) -> Iterator[list[str]]:
    return ([_text(row.get(heading)) for heading in headings] for row in rows)


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = [str(item) if type(item) in (int, float) else item for item in value]
    if isinstance(value, (list, dict, bool)):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
