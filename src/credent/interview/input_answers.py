"""Reads the answer to a question about an input."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from attrs import evolve

from credent.compiler.inputs import InputSchema
from credent.errors import InvalidInput
from credent.model.inputs import NAME, Input, Misfit
from credent.model.statements import QUOTED
from credent.values.kinds import TEXT

_QUOTED = rf"(?<![^\s;,=])(?:{QUOTED})"
_ITEM = re.compile(rf"(?:{_QUOTED}|[^;])+")
_CELL = re.compile(rf"(?:^|,)((?:{_QUOTED}|[^,])*)")
_UNCLEAR = re.compile(rf"{_QUOTED}|(?P<comma>\d,\d)")
_NAMED = re.compile(rf"\s*({NAME})\s*=(.*)", re.DOTALL)


def read_input(schema: InputSchema, name: str, answer: Any) -> Any:
    """The checked value, or None for one that is skipped. Text is read as a person types it."""
    is_private = any(each.private for each in schema.layout_of(name))
    wanted = evolve(schema.top[name], private=is_private)
    try:
        if isinstance(answer, str) and wanted.is_list:
            answer = _typed_list(wanted, fields_of(schema, name), answer.strip())
        elif isinstance(answer, str) and wanted.kind != TEXT:
            answer = wanted.typed(answer)
    except Misfit as misfit:
        raise InvalidInput(f"{name} {misfit.cause}", hint=misfit.hint) from None
    value = schema.read({name: answer})[name]
    if value is None and wanted.is_required:
        raise InvalidInput(f"{name} is required, so it cannot be skipped")
    return value


def fields_of(schema: InputSchema, name: str) -> tuple[Input, ...]:
    """Those of the items of a list, each by its path within an item."""
    fields = (schema.declared[each] for each in schema.fields.get(name, ()))
    return tuple(evolve(each, name=each.name.removeprefix(f"{name}.")) for each in fields)


def _typed_list(wanted: Input, fields: Sequence[Input], text: str) -> Any:
    """JSON, `none`, or items between semicolons. Commas part the fields, or else the items too."""
    if not text or text.startswith("["):
        return wanted.typed(text)
    if text.lower() == "none":
        return []
    if any(found["comma"] for found in _UNCLEAR.finditer(text)):
        hint = "write numbers with a point and no separators, and put a space after each comma"
        raise wanted.misfit("has a comma that can be read in more than one way", text, hint)
    items = [[cell[1] for cell in _CELL.finditer(item[0])] for item in _ITEM.finditer(text)]
    if len(fields) > 1:
        return [_record(wanted, fields, cells) for cells in items if "".join(cells).strip()]
    cells = [cell for item in items for cell in item if cell.strip()]
    if fields:
        return [_record(wanted, fields, [cell]) for cell in cells]
    return [*map(evolve(wanted, is_list=False).written, cells)]


def _record(wanted: Input, fields: Sequence[Input], cells: Sequence[str]) -> dict[str, Any]:
    """Each cell is `field=value`, or else the field in its place."""
    by_name, record = {each.name: each for each in fields}, dict[str, Any]()
    for at, cell in enumerate(cells):
        named = _NAMED.fullmatch(cell)
        name, text = named.group(1, 2) if named else (fields[at].name if fields[at:] else "", cell)
        if name not in by_name or name in record:
            listed = ", ".join(by_name)
            hint = "put a semicolon between items"
            raise wanted.misfit(f"takes {listed}, once for each item", ",".join(cells), hint)
        record[name] = by_name[name].written(text)
    return record
