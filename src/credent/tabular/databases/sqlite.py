"""The tables of a SQLite file, which is never written to."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from credent.errors import CredentError, Place
from credent.files import reading
from credent.tabular.databases.stored import StoredTable

# Views, virtual tables and generated columns would run the file's own SQL, and are left out.
_COLUMNS = """
SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
WHERE t.type = 'table' AND t.rootpage > 0 AND t.name NOT GLOB 'sqlite_*' ORDER BY t.rowid, c.cid
"""


def read_sqlite(path: str) -> list[StoredTable]:
    with reading(path), open(path, "rb"):
        tables: dict[str, list[str]] = {}
    for table, column in _query(path, _COLUMNS):
        tables.setdefault(table, []).append(column)
    return [StoredTable(path, *each, partial(_rows, path, *each)) for each in tables.items()]


def _rows(path: str, table: str, columns: list[str]) -> Iterator[list[str]]:
    for row in _query(path, f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)}"):
        yield ["" if cell is None or isinstance(cell, bytes) else str(cell) for cell in row]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _query(path: str, query: str) -> Iterator[Any]:
    # Even a reader leaves files beside a database in WAL mode, unless it is called immutable.
    real = Path(path).resolve()
    is_in_use = any(os.path.exists(f"{real}{suffix}") for suffix in ("-wal", "-journal"))
    # SQLite takes a Windows share only as part of the path, after an empty host.
    address = re.sub("^file://(?!/)", "file:////", real.as_uri())
    uri = f"{address}?mode=ro&immutable={int(not is_in_use)}"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.text_factory = bytes.decode
            yield from connection.execute(query)
    except sqlite3.Error as error:
        raise CredentError(f"cannot be read as SQLite: {error}", Place(path)) from None
    except UnicodeDecodeError:
        raise CredentError("a cell is not UTF-8 text", Place(path)) from None
