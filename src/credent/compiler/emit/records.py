"""Code that reads a whole record as it usually comes: complete, and with nothing wrong.

A value that plainly has its input's type is taken at once, and any other goes to the input's own
check. At the first fault it gives up, and the reader in `compiler/inputs.py` names them all.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import date
from functools import cache, partial
from typing import Any

from credent.compiler.inputs import (
    InputSchema,
    fields_of,
    is_record,
    plain_item,
    respelled_in,
    tree_of,
)
from credent.compiler.source import Function, Source
from credent.model.inputs import LONGEST_LIST, ONE_OF, Input, Misfit, is_missing
from credent.values.dates import ISO_DATE_LENGTH, read_date
from credent.values.kinds import DATE, NUMBER, TEXT, YES_NO
from credent.values.operations import LONGEST_TEXT

#: An integer, since most numbers are, and those compare fastest with their like.
_FAR = 10**18


def case_reader(inputs: InputSchema, is_nested: bool = True) -> Function:
    """`read(record)` gives every input, with None for one that is not given.

    It raises `Misfit` or `KeyError`. A record with keys such as `claim.amount` has its own reader.
    """
    source = Source("read", "record")
    flat = cache(partial(case_reader, inputs, False)) if is_nested else None
    source.line(f"return {_RecordWriter(source, inputs, '').record(flat)}")
    return source.function()


def _list_reader(inputs: InputSchema, wanted: Input) -> Function:
    source = Source("read_list", "items")
    source.given(listed=wanted.items, is_missing=is_missing)
    source.line(f"if type(items) is not list or len(items) > {LONGEST_LIST}:")
    source.line("    if is_missing(items):\n        return None\n    items = listed(items)")
    source.line("found = []")
    with source.block("for record in items"):
        if wanted.name in inputs.fields:
            source.line("if type(record) is not dict and is_missing(record):\n    continue")
            source.line(f"found.append({_RecordWriter(source, inputs, wanted.name).record()})")
        else:
            source.given(plain=partial(plain_item, wanted))
            is_plain = _is_plain(source, "record", wanted) or "False"
            source.line(f"if {is_plain} or (record := plain(record)) is not None:")
            source.line("    found.append(record)")
    source.line("return found")
    return source.function()


class _RecordWriter:
    """Writes the lines that read `record`: the case itself, or an item of the list `owner`."""

    def __init__(self, source: Source, inputs: InputSchema, owner: str) -> None:
        self._source, self._inputs, self._owner = source, inputs, owner
        self._fields = inputs.paths_in(owner)
        self._dotted = frozenset(path for path in self._fields if "." in path)

    def record(self, flat_reader: Callable[[], Function] | None = None) -> str:
        """Gives the code for the dictionary of all that was read."""
        source, tree = self._source, tree_of(self._fields)
        self._as_dictionary("record", (*tree, *self._dotted))
        if self._dotted:
            is_flat = f"not {source.constant('dotted', self._dotted)}.isdisjoint(record)"
            if flat_reader is None:
                source.line(f"is_flat = {is_flat}")
            else:
                source.given(flat_reader=flat_reader)
                source.line(f"if {is_flat}:\n    return flat_reader()(record)")
                self._dotted = frozenset()
        self._level(tree, "record")
        pairs = (f"{self._key(path)}: {source.name('x', path)}" for path in self._fields)
        return f"{{{', '.join(pairs)}}}"

    def _level(self, tree: Mapping[str, Any], record: str) -> None:
        if optional := frozenset(key for key, below in tree.items() if self._may_lack(below)):
            keys = self._source.constant("keys", optional)
            check = self._source.constant("check", partial(_check_spelling, tuple(tree)))
            self._source.line(f"if not {record}.keys() >= {keys}:\n    {check}({record})")
        for key, below in tree.items():
            is_needed = not self._dotted and not self._may_lack(below)
            found = (f"{record}[{{}}]" if is_needed else f"{record}.get({{}})").format(
                self._key(key)
            )
            if isinstance(below, str):
                if below in self._dotted:
                    whole = self._key(below)
                    found = f"record[{whole}] if is_flat and {whole} in record else {found}"
                self._value(self._source.name("x", below), found, self._fields[below])
            else:
                inner = self._source.name("record", id(below))
                self._source.line(f"{inner} = {found}")
                self._as_dictionary(inner, tuple(below))
                self._level(below, inner)

    def _may_lack(self, below: Any) -> bool:
        if isinstance(below, str):
            return not self._fields[below].is_required
        return all(map(self._may_lack, below.values()))

    def _value(self, name: str, found: str, wanted: Input) -> None:
        source, lacking = self._source, wanted.unless_given if self._owner else None
        source.line(f"{name} = {found}")
        read = _list_reader(self._inputs, wanted) if wanted.is_list else wanted.one
        take = source.constant("take", partial(_taken, read, wanted.is_required, lacking))
        if wanted.is_list:
            listed = f"{source.constant('read_list', read)}({name})"
            source.line(f"{name} = {listed} if type({name}) is list else {take}({name})")
        elif wanted.kind == DATE and wanted.low is wanted.high is None:
            source.given(read_date=read_date, date=date)
            source.line(f"if type({name}) is str and len({name}) == {ISO_DATE_LENGTH}:")
            source.line(f"    {name} = read_date({name}) or {take}({name})")
            source.line(f"elif type({name}) is not date:\n    {name} = {take}({name})")
        else:
            is_plain = _is_plain(source, name, wanted) or "False"
            source.line(f"if not ({is_plain}):\n    {name} = {take}({name})")

    def _as_dictionary(self, record: str, keys: tuple[str, ...]) -> None:
        fields = self._source.constant("fields", partial(_as_dictionary, keys))
        self._source.line(f"if type({record}) is not dict:\n    {record} = {fields}({record})")

    def _key(self, key: str) -> str:
        return self._source.constant("key", key, (key,))


def _is_plain(source: Source, name: str, wanted: Input) -> str | None:
    """A test that is true only of values which the input's check would leave as they are."""
    if wanted.kind == NUMBER:
        low = source.constant("end", -_FAR if wanted.low is None else wanted.low)
        high = source.constant("end", _FAR if wanted.high is None else wanted.high)
        is_number = f"type({name}) is int or type({name}) is float and {name} % 1"
        return f"({is_number}) and {low} <= {name} <= {high}"
    if wanted.kind == ONE_OF:
        choices = source.constant("choices", frozenset(wanted.choices))
        return f"type({name}) is str and {name} in {choices}"
    if wanted.kind == TEXT:
        return f"type({name}) is str and {name}.isascii() and len({name}) <= {LONGEST_TEXT}"
    return f"type({name}) is bool" if wanted.kind == YES_NO else None


def _taken(read: Function, is_required: bool, lacking: Any, value: Any) -> Any:
    found = None if value is None else read(value)
    if found is None and is_required:
        raise Misfit("is missing")
    return lacking if found is None else found


def _check_spelling(keys: tuple[str, ...], record: Any) -> None:
    if respelled_in(record, keys):
        raise Misfit("is spelled otherwise")


def _as_dictionary(keys: tuple[str, ...], record: Any) -> dict[str, Any]:
    if record is not None and is_record(record):
        _check_spelling(keys, record)
        return fields_of(record, keys)
    if record is None or is_missing(record):
        return {}
    raise Misfit("is no record")
