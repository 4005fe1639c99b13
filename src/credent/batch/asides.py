"""The rows of a table of cases that are no cases: units at the top, and footers at the end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from credent.batch.csv_blocks import Block
from credent.knowledge_tables.tidying import is_footer, is_units
from credent.tabular.grid import Row
from credent.values.cells import is_blank

#: How far from the end footers are looked for.
_FOOTER_ROWS = 10


def without_asides(blocks: Iterable[Block], keep_empty: bool) -> Iterator[Block]:
    """With `keep_empty`, a first row of nothing but dashes is a case of which nothing is known."""
    footers = None
    for block in (each for each in blocks if len(each.table)):
        if footers is None:
            first = _row(block, 0)
            if is_units(first) and not (keep_empty and all(map(is_blank, first.cells))):
                block = _part(block, slice(1, None))
        elif len(footers.table):
            # They were not the end after all.
            block = _joined(footers, block)
        end = _end_of_cases(block)
        yield _part(block, slice(end))
        footers = _part(block, slice(end, None))


def _end_of_cases(block: Block) -> int:
    end = len(block.table)
    for at in reversed(range(end)[-_FOOTER_ROWS:]):
        if (row := _row(block, at)).filled:
            if not is_footer(row):
                break
            end = at
    return end


def _row(block: Block, at: int) -> Row:
    cells = (column[at].as_py() or "" for column in block.table.columns)
    return Row(int(block.numbers[at]), tuple(cells))


def _part(block: Block, rows: slice) -> Block:
    return Block(block.table[rows], block.numbers[rows], block.done)


def _joined(upper: Block, lower: Block) -> Block:
    table = pa.concat_tables([upper.table.rename_columns(lower.table.column_names), lower.table])
    return Block(table, np.concatenate([upper.numbers, lower.numbers]), lower.done)
