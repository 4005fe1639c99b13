"""A column for each LET, of one type in every batch."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from credent.compiler.formulas.types import RECORD, Type, type_of_input
from credent.compiler.program import Program
from credent.errors import CredentError, Place
from credent.tabular.arrow.batches import CaseBatch
from credent.values.kinds import ANY, DATE, NUMBER, TEXT, TIME, YES_NO, as_text, kind_of_value

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_ZONED = "time with a zone"
_TYPES = {
    NUMBER: pa.float64(),
    TEXT: pa.string(),
    YES_NO: pa.bool_(),
    DATE: pa.date32(),
    TIME: pa.timestamp("us"),
    _ZONED: pa.timestamp("us", "UTC"),
}

#: An output's name, and then the fields that lead to a value inside its records.
_Path = tuple[str, ...]

#: The kinds of value that were met where the rules leave the kind open.
KindsMet = Mapping[_Path, set[str]]


class OutputColumns:
    def __init__(self, program: Program, met: KindsMet) -> None:
        self._program, self.met = program, {path: set(kinds) for path, kinds in met.items()}
        #: The kind that the rules give each value whose column they do not decide.
        self._open: dict[_Path, str] = {}
        self.types = self._types()

    @property
    def needs_rows(self) -> bool:
        return any(map(self._is_open, self._open))

    def note(self, outputs: Mapping[str, Any]) -> None:
        for name, value in outputs.items():
            self._note((name,), value)

    def array(self, name: str, values: Iterable[Any], place: Callable[[int], Place]) -> pa.Array:
        """`place` names the row of a value, by its position."""
        kind, is_computed = self.types[name], self._program.formulas.types[name].is_computed
        cells = []
        try:
            for value in values:
                cells.append(_fitted(value, kind, is_computed))
        except CredentError as error:
            raise CredentError(f"{name} {error.cause}", place(len(cells)), error.hint) from None
        return pa.array(cells, kind)

    def array_by_codes(
        self, name: str, values: Sequence[Any], codes: Any, batch: CaseBatch
    ) -> pa.Array:
        """Each row has the value at its code."""
        used = pc.dictionary_encode(pa.array(codes))
        at = used.dictionary.to_pylist()

        def place(position: int) -> Place:
            return batch.place(pc.index(used.indices, position).as_py())

        return self.array(name, map(values.__getitem__, at), place).take(used.indices)

    def _types(self) -> dict[str, pa.DataType]:
        types = self._program.formulas.types
        return {name: self._type((name,), types[name]) for name in self._program.decisions}

    def _type(self, path: _Path, own: Type) -> pa.DataType:
        if own.item is not None:
            return pa.list_(self._type(path, own.item))
        if own.kind == RECORD:
            inputs = self._program.inputs
            fields = {name[len(own.input) + 1 :]: name for name in inputs.fields[own.input]}
            return pa.struct(
                (key, self._type((*path, key), type_of_input(inputs, name)))
                for key, name in fields.items()
            )
        if own.kind in (ANY, TIME):
            self._open[path] = own.kind
        kind, *others = self.met.get(path) or [own.kind]
        return pa.string() if others else _TYPES.get(kind, pa.string())

    def _is_open(self, path: _Path) -> bool:
        """The first time says whether its column has a zone. Other kinds take every row."""
        return path in self._open and (self._open[path] == ANY or path not in self.met)

    def _note(self, path: _Path, value: Any) -> None:
        if type(value) is list:
            for item in value:
                self._note(path, item)
        elif type(value) is dict:
            for key, field in value.items():
                self._note((*path, key), field)
        elif value is not None and self._is_open(path):
            is_zoned = isinstance(value, datetime) and value.tzinfo is not None
            self.met.setdefault(path, set()).add(_ZONED if is_zoned else kind_of_value(value))


def _fitted(value: Any, kind: pa.DataType, is_computed: bool) -> Any:
    if value is None:
        return None
    if type(value) is list:
        return [_fitted(item, kind.value_type, is_computed) for item in value]
    if kind.num_fields:
        return {each.name: _fitted(value[each.name], each.type, is_computed) for each in kind}
    if kind.id == _TYPES[TEXT].id:
        if _HALF_A_CHARACTER.search(text := value if isinstance(value, str) else as_text(value)):
            raise CredentError("holds half of a character, which no column of text can")
        return text
    if type(value) is int:
        if float(value) != value and not is_computed:
            hint = "if it is an id, declare it as text"
            raise CredentError("has more digits than a column of numbers holds", hint=hint)
        return float(value)
    if isinstance(value, datetime) and (value.tzinfo is None) != (kind.tz is None):
        hint = "give all the times a zone, or none"
        raise CredentError("would mix times with and without a zone in one column", hint=hint)
    return value
