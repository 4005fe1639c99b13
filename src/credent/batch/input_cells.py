"""Reads a cell, and whatever is nested in it, by the type of its input."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Number
from typing import Any

from credent.batch.input_names import InputNames, slip_for
from credent.compiler.inputs import InputSchema
from credent.errors import CredentError, InvalidInput
from credent.model.inputs import ONE_OF, Input, Misfit, is_missing
from credent.tabular.arrow.json_cells import read_json
from credent.values.cells import is_blank, read_number
from credent.values.kinds import ANY, NUMBER, TEXT
from credent.values.notation import Notation

#: The kinds for which `NA`, `null` and `-` are words like any other.
WORDS = frozenset({TEXT, ONE_OF})

_AS_JSON = (
    "in text, write a list or a record as JSON, with double quotes. Dask turns them into"
    ' Python\'s text unless its option "dataframe.convert-string" is off'
)


class CellReader:
    """It checks nothing: what it cannot read, it leaves for `InputSchema` to refuse."""

    def __init__(self, inputs: InputSchema, names: InputNames, strict: bool) -> None:
        self._inputs, self._names, self._strict = inputs, names, strict
        self._layout = lru_cache(maxsize=1024)(self._checked_layout)

    def put(self, record: dict[str, Any], name: str, cell: Any, owner: str = "") -> None:
        """Give a record, under dotted keys, the inputs that the cell for a name holds."""
        path = name[len(owner) + 1 :] if owner else name
        if name in self._inputs.declared:
            value = self.value(self._inputs.declared[name], cell)
        elif isinstance(value := _opened(cell), Mapping):
            for inner, key in self._layout(name, tuple(value)):
                self.put(record, inner, value[key], owner)
            return
        elif "." in path and not is_missing(value):
            # `InputSchema` looks for a record only under the first part of its name.
            path, *inner_keys = path.split(".")
            for key in reversed(inner_keys):
                value = {key: value}
        if is_missing(value):
            return
        if path in record and name in self._inputs.declared and record[path] != value:
            value = Misfit("is given twice, with different values")
        record[path] = value

    def value(self, wanted: Input, cell: Any) -> Any:
        try:
            return self._list(wanted, cell) if wanted.is_list else _one(wanted, cell)
        except Misfit as misfit:
            return misfit

    def _list(self, wanted: Input, cell: Any) -> Any:
        has_fields = wanted.name in self._inputs.fields
        if isinstance(cell, str):
            if not cell.strip() or (wanted.kind not in WORDS and is_blank(cell)):
                return None
            if not has_fields and not cell.lstrip().startswith(("[", "{")):
                return _between_commas(wanted, cell)
            cell = _decoded(cell)
        if is_missing(cell) or isinstance(cell, Misfit):
            return cell
        if isinstance(cell, (str, Number)):
            # The value is not shown, since it may be meant for a private field.
            raise Misfit("must be a list; got a single value")
        items = wanted.items(cell)
        if has_fields:
            return [self._item(wanted.name, each) for each in items]
        return [_one(wanted, each) for each in items]

    def _item(self, owner: str, item: Any) -> Any:
        if not isinstance(item, Mapping):
            return item
        record: dict[str, Any] = {}
        for name, key in self._layout(owner, tuple(item)):
            self.put(record, name, item[key], owner)
        return record

    def _checked_layout(self, record: str, keys: tuple[Any, ...]) -> list[tuple[str, Any]]:
        """A slip in a key must not leave an input to its default."""
        found = self._names.among(record, keys)
        others = [str(key) for key in keys if key not in found.values()]
        for name in self._names.lacking(record, found) if self._strict else ():
            if slip := slip_for(field := name[len(record) + 1 :], others):
                hint = f'did you mean "{field}"? If not, use --no-strict (strict=False)'
                raise InvalidInput(f'{record} has "{slip}", which is no input', hint=hint)
        return list(found.items())


def spells_record(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith("{")


def _opened(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return _decoded(cell) if spells_record(cell) else None if is_blank(cell) else cell


def _decoded(text: str) -> Any:
    try:
        return read_json(text)
    except CredentError as error:
        return Misfit(f"cannot be read: {error.cause}", hint=error.hint or _AS_JSON)


def _one(wanted: Input, cell: Any) -> Any:
    if not isinstance(cell, str) or wanted.kind in (TEXT, ANY) or cell in wanted.choices:
        return cell
    if wanted.kind not in WORDS and is_blank(cell):
        return None
    with suppress(Misfit):
        return wanted.typed_item(cell)
    return cell


def _between_commas(wanted: Input, cell: str) -> Any:
    pieces = (piece.strip(",") for piece in cell.split()) if wanted.kind in (NUMBER, ANY) else ()
    if any("," in each and read_number(Notation().plain(each)) is not None for each in pieces):
        hint = "put a space after each comma of a list, and write numbers as in 1500.5"
        raise wanted.misfit("has a comma that could be part of a number", cell, hint)
    return [_one(wanted, each) for each in wanted.typed(cell)]
