"""JSON in a cell or on a line, and columns that hold JSON as text."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from math import isfinite
from typing import Any

import pyarrow as pa

from credent.errors import CredentError
from credent.files import parse_json
from credent.values.numbers import plain_number

#: The most lists and objects inside each other.
DEEPEST_JSON = 100


def read_json(text: str) -> Any:
    """An error has no place, and shows no value, since that may be private."""
    try:
        value = parse_json(text, "")
        if text.count("{") + text.count("[") > DEEPEST_JSON:
            _check_depth(value)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeError:
        raise CredentError("this JSON escapes half of a character, as in \\ud800") from None
    except CredentError as error:
        raise CredentError(error.cause, hint=error.hint) from None
    return value


def _check_depth(value: Any) -> None:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(DEEPEST_JSON):
        inner = (part.values() if type(part) is dict else part for part in level)
        level = [each for part in inner for each in part if type(each) in (dict, list)]
    if level:
        raise CredentError(f"this JSON is nested more than {DEEPEST_JSON} deep, which is the limit")


def spell_json(value: Any) -> str:
    """Dates are ISO text, and a number that JSON lacks is null or text."""
    return json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [*map(_plain, value)]
    if isinstance(value, (float, Decimal)):
        value = plain_number(value)
    if isinstance(value, float) and not isfinite(value):
        return str(value) if value == value else None
    if value is None or isinstance(value, (str, int, float)):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def unquoted(cells: Iterable[str | None]) -> pa.Array:
    """A column of JSON as a CSV file would hold it: text without its quotes."""
    return pa.array((json.loads(e) if e and e[0] == '"' else e for e in cells), pa.string())
