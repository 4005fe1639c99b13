"""The tables in a SQL dump, a SQLite file or a JSON file."""

from __future__ import annotations

import os

from credent.files import SQLITE_SUFFIXES, FilePath, suffix_of
from credent.tabular.databases.stored import StoredTable


def read_database(path: FilePath, encoding: str | None) -> list[StoredTable]:
    name = os.fspath(path)
    if suffix_of(name) in SQLITE_SUFFIXES:
        from credent.tabular.databases.sqlite import read_sqlite

        return read_sqlite(name)
    if suffix_of(name) == ".json":
        from credent.tabular.databases.documents import read_document

        return read_document(name, encoding)
    from credent.tabular.databases.dumps import read_dump

    return read_dump(name, encoding)
