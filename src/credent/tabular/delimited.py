"""CSV and TSV files: the separator, the header, and the rows as a stream."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TextIO

from attrs import evolve, frozen

from credent.errors import CredentError, Place
from credent.files import FENCE, FilePath, codec_for, not_text, read_text, reading
from credent.tabular.grid import TOP_ROWS, Grid, Row, check_cell_count, find_header, trimmed

#: The most characters in one line.
MAX_LINE = 4_000_000

#: In order of preference: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_EXCEL_DIRECTIVE = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+,\d+ ?%?")
_SPLIT_DECIMAL = re.compile(r"(?<![^,])[-+−]?0,(?=(\d+)(?:,|$))")
_END = "\ufffe"
#: A cell in quotes, whichever separator stands around it. The sample may end inside one.
_QUOTED_CELL = re.compile(r'(?<![^\t;|,\r\n]) *"[^"]*(?:""[^"]*)*(?:" *(?![^\t;|,\r\n])|\Z)')
#: The characters that are searched for the separator: enough for the longest cell.
_SAMPLE_SIZE = 2**18


@frozen
class CsvStart:
    """What the start of a file says about the rest of it."""

    path: Path
    #: As the user named it.
    encoding: str | None
    separator: str
    #: The file's name, titles and header, without any rows.
    grid: Grid
    #: The number of lines up to the end of the header.
    skip_lines: int

    def open(self, newline: str | None = "") -> TextIO:
        return self.path.open(encoding=codec_for(self.encoding), newline=newline)

    def rows(self, *, keep_empty: bool = False) -> Iterator[Row]:
        """The rows under the header, in bounded memory. `keep_empty` keeps those like `,,,`."""
        width = len(self.grid.headings)
        return (row.fitted(width) for row in self.rows_as_written(keep_empty))

    def rows_as_written(self, keep_empty: bool = False) -> Iterator[Row]:
        width = len(self.grid.headings)
        usual = None
        with opened_text(self.path, self.encoding) as file:
            for row, _ in _records(lines_of(file, self.grid.name), self.separator, self.grid.name):
                if row.number > self.skip_lines and (keep_empty or any(row.cells)):
                    usual = usual or len(row.cells)
                    if len(row.cells) > width:
                        self._check_overrun(row, is_usual=len(row.cells) == usual)
                    yield row

    def _check_overrun(self, row: Row, is_usual: bool) -> None:
        """A row may end in empty cells, unless a decimal comma was taken for a separator."""
        width = len(self.grid.headings)
        decimals = set(_SPLIT_DECIMAL.findall(",".join(row.cells)) if self.separator == "," else ())
        if row.extent > width or (decimals - {"0", "1"} if is_usual else decimals):
            raise CredentError(
                f"this row has {len(row.cells)} cells, and the header has {width}",
                self.grid.place(row),
                f"put quotes around any text or number that holds {self.separator!r}",
            )


def read_csv_start(path: FilePath, encoding: str | None = None) -> CsvStart:
    """Finds a file's separator and header from its first lines."""
    file_path, name = Path(path), str(path)
    with opened_text(file_path, encoding) as file:
        sample = _sample(lines_of(file, name))
        directive = _EXCEL_DIRECTIVE.fullmatch(sample[0]) if sample else None
        separator = directive[1] if directive else _find_separator(_unquoted(sample))
        if separator not in _SEPARATORS:
            raise CredentError(f"{separator!r} cannot separate cells", Place(name, 1))
        file.seek(0)
        records = _records(lines_of(file, name), separator, name)
        filled = ((row, last_line) for row, last_line in records if any(row.cells))
        last_lines = dict(islice(filled, 1 if directive else 0, TOP_ROWS))
    if not last_lines:
        raise CredentError("it is empty", Place(name))
    rows = list(last_lines)
    at = find_header(rows)
    grid = Grid(name, file_path.stem, rows[at], titles=rows[:at], separator=separator)
    return CsvStart(file_path, encoding, separator, grid, skip_lines=last_lines[grid.header])


def read_csv(path: FilePath, encoding: str | None) -> Grid:
    read_text(path, encoding)  # Refuses too large a file, and finds the line of a bad byte.
    start = read_csv_start(path, encoding)
    rows: list[Row] = []
    width, short_rows = len(start.grid.headings), {}
    for row in start.rows_as_written():
        rows.append(row.fitted(width))
        if len(row.cells) < width:
            short_rows[row.number] = len(row.cells)
        check_cell_count(len(rows) * width, start.grid.name)
    return evolve(start.grid, rows=rows, short_rows=short_rows)


def _sample(lines: Iterator[str]) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in filter(str.strip, lines):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_SIZE and len(sample) > TOP_ROWS:
            break
    return sample


def _unquoted(lines: list[str]) -> list[str]:
    """The first rows, without what stands in quotes, which says nothing about the separator."""
    bare = _QUOTED_CELL.sub("_", "".join(lines))
    return re.findall(r"[^\r\n]+", bare)[: 2 * TOP_ROWS]


def _find_separator(sample: list[str]) -> str:
    """The separator that splits the longest run of rows, and splits them most evenly."""
    if len(sample) > 1 and "," not in sample[0] and not any(map(_has_two_cells, sample[1:])):
        return ";"
    scores = {separator: _evenness(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] >= min(2, len(sample)) else ","


def _has_two_cells(line: str) -> bool:
    """False for a line of a single column, even one that holds a decimal comma."""
    return not _DECIMAL_COMMA.fullmatch(line.strip()) and any(each in line for each in _SEPARATORS)


def _evenness(sample: list[str], separator: str) -> tuple[int, int, int]:
    widths = [line.count(separator) + 1 for line in sample]
    runs = [len(list(run)) for split, run in groupby(widths, lambda width: width > 1) if split]
    if not runs:
        return 0, 0, 0
    [(width, rows)] = Counter(width for width in widths if width > 1).most_common(1)
    return max(runs), min(rows, max(runs)), width


def _records(lines: Iterable[str], separator: str, name: str) -> Iterator[tuple[Row, int]]:
    """Each row, with the number of its last line."""
    # If a quote is still open at the end of the file, the end mark becomes part of its cell.
    # The reader is not strict, which would refuse a stray space after a closing quote.
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    first = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                if reader.line_num == first and next(reader, None) is None:
                    return
                raise CredentError("a quote opens here and never closes", Place(name, first))
            row = Row(first, trimmed(cells))
            first = reader.line_num + 1
            if cells and not (len(cells) == 1 and FENCE.fullmatch(row.cells[0])):
                yield row, reader.line_num
    except csv.Error as error:
        hint = "look for a quote that never closes"
        raise CredentError(f"this row cannot be read: {error}", Place(name, first), hint) from None


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            cause = f"this line has more than {MAX_LINE:,} characters, which is the limit"
            raise CredentError(cause, Place(name, number))
        if "\0" in line:
            raise not_text(line.encode(errors="replace"), Place(name, number), None)
        yield line.removeprefix("\ufeff")


@contextmanager
def opened_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    with reading(path), path.open(encoding=codec_for(encoding), newline="") as file:
        try:
            yield file
        except UnicodeError:
            with path.open("rb") as raw:
                raise not_text(raw.read(_SAMPLE_SIZE), Place(str(path)), encoding) from None
