"""A large CSV file at PyArrow's speed, for as long as it is regular enough for PyArrow.

`tabular.delimited` defines what a file means. It takes over at the first block that PyArrow would
refuse or might read otherwise: a short row, a stray quote, a byte that does not decode.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from credent.tabular.delimited import MAX_LINE, CsvStart
from credent.tabular.grid import INVISIBLE

_BLOCK_CHARACTERS = 2**21

_QUOTE, _LINE_FEED, _RETURN = b'"\n\r'
#: Without quotes, no cell holds a line break.
_NEVER_TRIMMED = bytes(range(ord("#"), 127)) + b"!\n\r"


class TextBlock(NamedTuple):
    #: Text, with null for an empty cell.
    table: pa.Table
    #: The line that each row starts on.
    numbers: NDArray[np.int64]
    #: How much of the file has been read.
    done: float

    def part(self, rows: slice) -> TextBlock:
        return TextBlock(self.table[rows], self.numbers[rows], self.done)


def blocks(start: CsvStart, *, trim: bool = True) -> Iterator[TextBlock]:
    """The lines under the header, except the blank ones. `trim` strips the ends of each cell.

    The first irregular block raises a ValueError, as PyArrow and the decoder do.
    """
    line, size = start.skip_lines + 1, max(start.path.stat().st_size, 1)
    with start.open() as file:
        for _ in range(start.skip_lines):
            file.readline()
        while content := _whole_rows(file):
            table, offsets = _parsed(content, start)
            if trim and content.translate(None, _NEVER_TRIMMED + start.separator.encode()):
                table = pa.table(list(map(_trimmed, table.columns)), table.column_names)
            yield TextBlock(table, line + offsets, os.lseek(file.fileno(), 0, os.SEEK_CUR) / size)
            line += content.count(b"\n")


def coded_columns(start: CsvStart) -> list[tuple[list[str], Any]]:
    """Each column's distinct texts, untrimmed, and its codes. Empty for an irregular file."""
    try:
        table = pa.concat_tables(block.table for block in blocks(start, trim=False))
    except (ValueError, pa.ArrowException, OSError):
        return []
    whole = (column.cast(pa.large_string()).combine_chunks() for column in table.columns)
    coded = (column.dictionary_encode(null_encoding="encode") for column in whole)
    # `to_numpy` would import pandas, which is slow.
    return [
        ([text or "" for text in each.dictionary.to_pylist()], np.from_dlpack(each.indices))
        for each in coded
    ]


def _whole_rows(file: TextIO) -> bytes:
    parts = [file.read(_BLOCK_CHARACTERS), file.readline(MAX_LINE)]
    quotes, left = sum(part.count('"') for part in parts), MAX_LINE - len(parts[1])
    while quotes % 2 and parts[-1] and left:
        parts.append(file.readline(left))
        quotes, left = quotes + parts[-1].count('"'), left - len(parts[-1])
    text = "".join(parts)
    if quotes % 2 or not left or "\0" in text or ("`" in text and "```" in text):
        raise ValueError("no row ends here")
    return (text + "\n" if text and not text.endswith("\n") else text).encode()


def _parsed(content: bytes, start: CsvStart) -> tuple[pa.Table, NDArray[np.int64]]:
    offsets = _first_lines(content, start.separator)
    names = [str(at) for at in range(len(start.grid.headings))]
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
        csv.ParseOptions(delimiter=start.separator, newlines_in_values=True),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    if len(table) != len(offsets):
        raise ValueError("the rows cannot be numbered")
    return table, offsets


def _first_lines(content: bytes, separator: str) -> NDArray[np.int64]:
    """For each row that is not a blank line, how many lines come before it."""
    data = np.frombuffer(content, np.uint8)
    feeds, quotes = np.flatnonzero(data == _LINE_FEED), np.flatnonzero(data == _QUOTE)
    # The last byte is a line feed, so it serves as the one before the first too.
    beside = np.concatenate([data[quotes[0::2] - 1], data[quotes[1::2] + 1]])
    if not np.isin(beside, [ord(separator), _QUOTE, _LINE_FEED, _RETURN]).all():
        raise ValueError("a quote stands inside a cell")
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        raise ValueError("a line ends in a bare return")
    last_lines = np.flatnonzero(np.searchsorted(quotes, feeds) % 2 == 0)
    first_lines = np.concatenate([[0], last_lines[:-1] + 1])
    first_bytes = data[np.concatenate([[0], feeds[last_lines[:-1]] + 1])]
    return first_lines[(first_bytes != _LINE_FEED) & (first_bytes != _RETURN)]  # type: ignore[no-any-return]


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    bare = pc.utf8_trim_whitespace(pc.utf8_trim(pc.utf8_trim_whitespace(column), INVISIBLE))
    is_empty = pc.equal(bare, "")
    return pc.if_else(is_empty, None, bare) if pc.any(is_empty).as_py() else bare
