"""What goes faster with the frames extra: reading a large CSV file, and passes over its rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

if TYPE_CHECKING:
    from credent.learning.estimates import Scores
    from credent.tabular.delimited import CsvStart

#: What PyArrow reads otherwise than the careful reader: a quote after a space, or one left open.
_IRREGULAR = r'^\s+"|[\r\n\x00]'


def read_columns(start: CsvStart) -> list[tuple[list[str], Any]] | None:
    """Each column's distinct texts and its codes. None for a file that needs a closer look."""
    names = [str(at) for at in range(len(start.grid.headings))]
    try:
        table = csv.read_csv(
            start.path,
            csv.ReadOptions(skip_rows=start.skip_lines, column_names=names),
            csv.ParseOptions(delimiter=start.separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except (pa.ArrowException, OSError):
        return None
    columns = [column.combine_chunks().dictionary_encode() for column in table.columns]
    for column in columns:
        if compute.any(compute.match_substring_regex(column.dictionary, _IRREGULAR)).as_py():
            return None
    return [(column.dictionary.to_pylist(), np.from_dlpack(column.indices)) for column in columns]


class ArrayPasses:
    """`counting.Passes` with NumPy."""

    def order(self, values: Sequence[int]) -> Any:
        return np.argsort(values, kind="stable")

    def take(self, items: Sequence[int], positions: Sequence[int]) -> Any:
        return np.asarray(items)[positions]

    def count(self, values: Sequence[int], size: int) -> list[int]:
        return list(map(int, np.bincount(values, minlength=size)[:size]))

    def hits(self, scores: Scores, columns: Sequence[Sequence[int]], truth: int) -> int:
        totals = np.repeat([scores.start], len(columns[0]), axis=0)
        with np.errstate(invalid="ignore"):
            for table, column in zip(scores.tables, columns):
                totals += np.transpose(table).take(column, axis=0)
        totals[np.isnan(totals)] = 0.0
        return int(np.sum((totals.argmax(axis=1) == truth) & (totals[:, truth] > -np.inf)))
