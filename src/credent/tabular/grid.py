"""A table as rows of text under a header, each row with its place."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import field, frozen

from credent.errors import CredentError, Place
from credent.values.cells import read_number
from credent.values.near_misses import did_you_mean

#: How many rows at the top of a table are looked at to find its header.
TOP_ROWS = 50

#: The most cells, empty ones included, in a table that is read whole.
MAX_CELLS = 20_000_000

#: What is stripped from the ends of a cell, along with spaces.
INVISIBLE = "\ufeff\u200b\u2060"

#: How many headings a message lists.
_LISTED = 30


class Row(NamedTuple):
    #: The row of the sheet, or the line of the file, counted from 1.
    number: int
    #: From column A, without surrounding spaces. An empty cell is "".
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    def fitted(self, width: int) -> Row:
        missing = width - len(self.cells)
        return Row(self.number, self.cells[:width] + ("",) * missing) if missing else self


@frozen
class Grid:
    """A CSV file or a sheet. Its rows are as wide as its header, and none is empty."""

    #: `plants.csv`, or `plants.xlsx[rules]`.
    name: str
    #: What its author calls it: the sheet's name, or the file's without its suffix.
    label: str
    header: Row
    rows: Sequence[Row] = ()
    #: The rows above the header.
    titles: Sequence[Row] = ()
    #: The error to raise if it is used: a formula was saved without its value.
    fault: CredentError | None = None
    #: What stands between the cells of a CSV file.
    separator: str = ""
    #: For each line of a CSV file that was filled up with empty cells, how many it had.
    short_rows: dict[int, int] = field(factory=dict, eq=False)
    #: It is a table of a database, and so has no titles, totals or cells that mean "as above".
    is_stored: bool = False

    @property
    def headings(self) -> tuple[str, ...]:
        return self.header.cells

    def place(self, row: Row | int) -> Place:
        return Place(self.name, (row if isinstance(row, int) else row.number) or None)

    def column_name(self, column: int) -> str:
        heading = self.headings[column] if column < len(self.headings) else ""
        return f"column {column_letters(column)}" + (f' ("{heading}")' if heading else "")

    def error(
        self, row: Row | int, column: int, cause: str, hint: str | None = None
    ) -> CredentError:
        """An error that names a cell by sheet, row and column."""
        return CredentError(f"{self.column_name(column)}: {cause}", self.place(row), hint)

    @contextmanager
    def blaming(self, row: Row | int, column: int) -> Iterator[None]:
        """Names this cell in any error that is raised meanwhile."""
        try:
            yield
        except CredentError as error:
            raise self.error(row, column, error.cause, error.hint) from None


def column_letters(column: int) -> str:
    """A for the column numbered 0, AA for 26."""
    before, letter = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def trimmed(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple([cell.strip().strip(INVISIBLE).strip() for cell in cells])


def check_cell_count(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise CredentError(
            f"the table spans more than {MAX_CELLS:,} cells, which is the limit",
            Place(name),
            "delete any stray cells far from the table, or split it",
        )


def find_column(
    name: str, headings: Sequence[str], place: Place, key: Callable[[str], Hashable] = str
) -> int:
    """The position of the one column with this name. Names are compared by their `key`."""
    wanted = key(name)
    found = [at for at, each in enumerate(headings) if key(each) == wanted]
    if len(found) > 1:
        cause = f'{len(found)} columns are headed "{name}"'
        raise CredentError(cause, place, "keep one, or rename the others")
    if not found:
        listed = f"the columns are: {', '.join(headings[:_LISTED])}"
        hint = did_you_mean(name, headings) or listed
        raise CredentError(f'there is no column "{name}"', place, hint)
    return found[0]


def find_header(rows: Sequence[Row]) -> int:
    """Which of these rows, none of them empty, is the header: the first that is not a title."""
    top = rows[:TOP_ROWS]
    return next(at for at, row in enumerate(top) if not _is_title(row, top[at + 1 :]))


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    wide = [each for each in below if each.filled > 1]
    if not wide:
        return False
    if row.filled == 1:
        return not _heads_one_column(row, wide, below) and not _heads_numbers(row, below[0])
    usual_extent = sorted(each.extent for each in wide)[(len(wide) - 1) // 2]
    if row.extent >= usual_extent and row.filled * 2 > wide[0].filled:
        return False
    # Rows that overrun a header hold numbers, and a header under a title holds none.
    fuller = next((each for each in wide if each.filled > row.filled), None)
    return fuller is not None and all(read_number(cell) is None for cell in fuller.cells)


def _heads_numbers(row: Row, below: Row) -> bool:
    """Whether a lone cell heads the last column, as pandas writes one column beside its index."""
    return row.extent == below.extent and read_number(below.cells[row.extent - 1]) is not None


def _heads_one_column(row: Row, wide: Sequence[Row], below: Sequence[Row]) -> bool:
    """Whether the table has one column, and its one wider row is a mistake."""
    return len(wide) == 1 and len(below) > 2 and below[0].extent == row.extent == 1
