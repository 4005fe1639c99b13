"""Cases in Parquet: one file, or the folder of parts that Dask, Spark and PyArrow write."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from credent.errors import CredentError, Place
from credent.files import reading, suffix_of
from credent.tabular.arrow.batches import CaseBatch, TableOrigin

PARQUET_SUFFIXES = frozenset({".parquet", ".pq"})

#: What Dask calls an index without a name, which only counts the rows.
_DASK_INDEX = "__null_dask_index__"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_parquet(path: str) -> bool:
    return suffix_of(path) in PARQUET_SUFFIXES or os.path.isdir(path)


def range_indexes(schema: pa.Schema, rows: int) -> dict[str, range]:
    """The named range indexes of pandas, which it stores only as a start, a stop and a step."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", ())
    named = (each for each in indexes if isinstance(each, dict) and each["name"] is not None)
    ranges = {str(each["name"]): range(each["start"], each["stop"], each["step"]) for each in named}
    # A table that was cut after pandas wrote it still has the old description.
    return {
        name: ids for name, ids in ranges.items() if len(ids) == rows and name not in schema.names
    }


def with_indexes(table: pa.Table, indexes: dict[str, range], first: int = 0) -> pa.Table:
    """`first` is the position of the table's first row among the ids."""
    for name, ids in indexes.items():
        own = ids[first : first + len(table)]
        table = table.add_column(0, name, pa.array(np.arange(own.start, own.stop, own.step)))
    return table


class ParquetTable:
    def __init__(self, path: str) -> None:
        self._path, self._rows = path, 0
        self._parts = _parts_in(path) if os.path.isdir(path) else [path]
        schemas = []
        for part in self._parts:
            with _opened(part) as file:
                self._rows += file.metadata.num_rows
                indexes = range_indexes(file.schema_arrow, file.metadata.num_rows)
                schemas.append(self._whole(file.schema_arrow.empty_table(), part, indexes).schema)
        self.schema = schemas[0]
        if len(schemas) > 1:
            with _refusing_damage(path):
                self.schema = pa.unify_schemas(schemas, promote_options="permissive")

    def batches(self, cells: int) -> Iterator[tuple[CaseBatch, float]]:
        """Each batch of about so many cells, with the fraction of the table that is read."""
        read, rows = 0, max(cells // max(len(self.schema), 1), 1)
        for part in self._parts:
            with _opened(part) as file:
                indexes, start = range_indexes(file.schema_arrow, file.metadata.num_rows), read
                for some in file.iter_batches(rows, use_threads=False):
                    table = self._fitted(self._whole(pa.table(some), part, indexes, read - start))
                    numbers = np.arange(read, read := read + len(some)) + 1
                    yield CaseBatch(table, TableOrigin(self._path), numbers), read / self._rows

    def _whole(
        self, table: pa.Table, part: str, indexes: dict[str, range], first: int = 0
    ) -> pa.Table:
        """With the columns that are stored elsewhere, such as a folder named `ward=north`."""
        for folder in Path(part).relative_to(self._path).parent.parts:
            heading, equals, value = map(unquote, folder.partition("="))
            if equals and heading not in table.column_names:
                cell = pa.scalar(None if value == _HIVE_NULL else value, pa.string())
                table = table.append_column(heading, pa.repeat(cell, len(table)))
        if _DASK_INDEX in table.column_names:
            table = table.drop_columns(_DASK_INDEX)
        return with_indexes(table, indexes, first)

    def _fitted(self, table: pa.Table) -> pa.Table:
        """A part may lack a column, or hold it in a narrower type than the others do."""
        if table.schema.equals(self.schema):
            return table
        return pa.concat_tables([self.schema.empty_table(), table], promote_options="permissive")


def _parts_in(folder: str) -> list[str]:
    """In the order of their numbers. Names that start with `_` or `.` hold no rows."""
    with reading(folder):
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
    parts = [
        str(path)
        for path in files
        if not any(name.startswith(("_", ".")) for name in path.relative_to(folder).parts)
    ]
    if not any(map(is_parquet, parts)):
        hint = "name one file of cases, or a folder of Parquet files"
        raise CredentError("this folder holds no Parquet file", Place(folder), hint)
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda run: run[0].zfill(20), part))


@contextmanager
def _opened(path: str) -> Iterator[parquet.ParquetFile]:
    # An open file, because PyArrow would take a name such as s3://... for an address.
    with reading(path), open(path, "rb") as stream, _refusing_damage(path):
        yield parquet.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)


@contextmanager
def _refusing_damage(path: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError) as error:
        raise CredentError(f"cannot read it as Parquet: {error}", Place(path)) from None
