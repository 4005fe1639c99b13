"""A table of a database, whose rows are read only if someone asks for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from credent.tabular.grid import Grid, Row, check_cell_count, trimmed


class StoredTable(NamedTuple):
    file: str
    label: str
    headings: Sequence[str]
    #: Each row as text, with "" for NULL.
    rows: Callable[[], Iterable[Sequence[str]]]
    #: What stands before the label in the database's own name for it.
    prefix: str = ""

    @property
    def name(self) -> str:
        return f"{self.file}[{self.prefix}{self.label}]"

    def grid(self, most: int | None = None) -> Grid:
        """Its rows are counted from 1, and its header has no number."""
        rows = []
        for number, cells in enumerate(islice(self.rows(), most) if most != 0 else (), 1):
            check_cell_count(number * len(cells), self.name)
            if any(cells := trimmed(cells)):
                rows.append(Row(number, cells))
        return Grid(self.name, self.label, Row(0, trimmed(self.headings)), rows, is_stored=True)
