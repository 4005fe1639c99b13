"""Cases in JSON Lines: an object on each line, and a column for each key that any of them has."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from credent.errors import CredentError, Place
from credent.files import FENCE, suffix_of
from credent.tabular.arrow.batches import CaseBatch, TableOrigin
from credent.tabular.arrow.json_cells import read_json
from credent.tabular.delimited import lines_of, opened_text

JSON_LINES_SUFFIXES = frozenset({".jsonl", ".ndjson"})

#: The most different keys at the top of a file's objects.
MAX_KEYS = 5_000

_BLOCK_CHARACTERS = 2**21
_ONE_ON_EACH_LINE = 'write one object on each line, such as {"age": 18}'

#: The type of a column, by those of its values. Any other column holds JSON as text.
_TYPES = {
    frozenset[type](): pa.string(),
    frozenset({str}): pa.string(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
}
#: Up to here, a float holds every whole number.
_EXACT = 2**53


def is_json_lines(path: str) -> bool:
    return suffix_of(path) in {*JSON_LINES_SUFFIXES, ".json"}


class JsonLinesTable:
    def __init__(self, path: str, encoding: str | None) -> None:
        """The file is read through once, since a key may first appear on its last line."""
        self._path, self._encoding = path, encoding
        kinds: dict[str, set[type]] = {}
        for number, _, record, _ in self._records():
            for key, value in record.items():
                is_huge = type(value) is int and abs(value) > _EXACT
                kinds.setdefault(key, set()).add(object if is_huge else type(value))
            if len(kinds) > MAX_KEYS:
                cause = f"the objects have more than {MAX_KEYS:,} keys, which is the limit"
                raise CredentError(cause, Place(path, number))
        if not kinds:
            raise CredentError("it is empty", Place(path))
        types = {key: _TYPES.get(frozenset(each - {type(None)})) for key, each in kinds.items()}
        self.schema = pa.schema((key, each or pa.string()) for key, each in types.items())
        encoded = frozenset(key for key, each in types.items() if each is None)
        self.origin = TableOrigin(path, has_lines=True, encoded=encoded)

    def batches(self, cells: int) -> Iterator[tuple[CaseBatch, float]]:
        """Each batch of at most so many cells, with the fraction of the file that is read."""
        records: dict[int, dict[str, Any]] = {}
        characters = 0
        for number, length, record, file in self._records():
            records[number] = record
            characters += length
            if characters > _BLOCK_CHARACTERS or len(records) * len(self.schema) >= cells:
                done = os.lseek(file, 0, os.SEEK_CUR) / os.fstat(file).st_size
                yield self._batch(records), done
                records, characters = {}, 0
        if records:
            yield self._batch(records), 1.0

    def _batch(self, records: dict[int, dict[str, Any]]) -> CaseBatch:
        columns = {key: [each.get(key) for each in records.values()] for key in self.schema.names}
        for key in self.origin.encoded:
            columns[key] = [
                None if each is None else json.dumps(each, ensure_ascii=False)
                for each in columns[key]
            ]
        return CaseBatch(pa.table(columns, schema=self.schema), self.origin, np.array([*records]))

    def _records(self) -> Iterator[tuple[int, int, dict[str, Any], int]]:
        """The number, the length and the object of each line, and the file's descriptor."""
        with opened_text(Path(self._path), self._encoding) as file:
            for number, line in enumerate(lines_of(file, self._path), 1):
                if not (text := line.rstrip()) or FENCE.fullmatch(text):
                    continue
                try:
                    if not text.lstrip().startswith("{"):
                        raise CredentError("this line holds no JSON object")
                    record = read_json(text)
                except CredentError as error:
                    hint = error.hint or _ONE_ON_EACH_LINE
                    raise CredentError(error.cause, Place(self._path, number), hint) from None
                yield number, len(line), record, file.fileno()
