"""A batch of rows from a table of cases, whose cells are read a column at a time."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve, frozen
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray

from credent.errors import CredentError, InvalidInput, Place
from credent.model.statements import Quoted
from credent.tabular.arrow.json_cells import spell_json, unquoted
from credent.tabular.grid import Grid
from credent.values.cells import is_blank
from credent.values.notation import Notation, unclear_mark
from credent.values.numbers import read_literal
from credent.values.terms import read_certainty

Meaning = TypeVar("Meaning")

#: From a typed column, a number or `Quoted` text. CSV has no types, and gives plain text.
Cell = str | int | float

#: How many rows are looked at to see how a table writes its numbers.
_GLANCE = 1000
#: Beyond these places, a certainty's digits are within the tolerance of every comparison.
_PLACES = 10
#: Before version 20, PyArrow gives a map only as a list of pairs, which is refused as a record.
_MAPS = {"maps_as_pydicts": "strict"} if int(pa.__version__.partition(".")[0]) >= 20 else {}


class TableOrigin(NamedTuple):
    """Where a table comes from, so that errors can point into it."""

    name: str
    #: The header of a CSV file or a sheet, whose rows are numbered and columns lettered.
    grid: Grid | None = None
    #: Whether a row is a line of a file that has no header.
    has_lines: bool = False
    #: The columns that hold JSON as text, because their values are nested or of several types.
    encoded: frozenset[str] = frozenset()

    @property
    def is_sheet(self) -> bool:
        return self.grid is not None and self.name.endswith(f"[{self.grid.label}]")

    def place(self, row: int | None = None) -> Place:
        """A row, or else the header."""
        if self.grid is not None:
            return self.grid.place(self.grid.header if row is None else row)
        if self.has_lines:
            return Place(self.name, row)
        return Place(self.name if row is None else f"{self.name}, row {row}")

    def error(self, row: int | None, heading: str, error: CredentError) -> CredentError:
        column = f'column "{heading}"'
        if self.grid is not None and heading in self.grid.headings:
            column = self.grid.column_name(self.grid.headings.index(heading))
        return _like(error)(f"{column}: {error.cause}", self.place(row), error.hint)

    @contextmanager
    def blaming(self, heading: str) -> Iterator[None]:
        """Names this heading in any error that is raised meanwhile."""
        try:
            yield
        except CredentError as error:
            raise self.error(None, heading, error) from None


@frozen
class Answers(Generic[Meaning]):
    """A column, of which each distinct cell was read once."""

    #: None stands for an empty cell.
    meanings: Sequence[Meaning | None]
    #: For each row, the position of its meaning.
    codes: NDArray[np.integer[Any]]

    def __iter__(self) -> Iterator[Meaning | None]:
        return map(self.meanings.__getitem__, self.codes.tolist())

    def at(self, case: int) -> Meaning | None:
        return self.meanings[int(self.codes[case])]

    def numbers(
        self, number_for: Callable[[Meaning], Any], empty: Any = np.nan
    ) -> NDArray[np.float64]:
        numbers = [empty if each is None else number_for(each) for each in self.meanings]
        return np.array(numbers, np.float64).take(self.codes, axis=0)


@frozen
class CaseBatch:
    #: A frame of any kind that narwhals knows. Its headings are text, and each is there once.
    frame: Any
    origin: TableOrigin
    #: What each row is called in errors and in the trail.
    numbers: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def _wrapped(self) -> nw.DataFrame[Any]:
        return nw.from_native(self.frame, eager_only=True)  # type: ignore[no-any-return]

    def slices(self, rows: int) -> Iterator[CaseBatch]:
        return (self.take(slice(start, start + rows)) for start in range(0, len(self), rows))

    def take(self, cases: Any) -> CaseBatch:
        """A slice of the cases, or those at some positions."""
        return evolve(self, frame=self._wrapped[cases].to_native(), numbers=self.numbers[cases])

    def column(self, heading: str) -> nw.Series[Any]:
        column = self._wrapped.get_column(heading)
        if heading in self.origin.encoded:
            column = nw.from_native(
                pa.chunked_array([unquoted(column.to_list())]), series_only=True
            )
        return column

    def cells(self, heading: str) -> list[Any]:
        """As Python's own values, with lists and dictionaries for what is nested."""
        column = self._wrapped.get_column(heading)
        if heading in self.origin.encoded:
            return [cell and json.loads(cell) for cell in column.to_list()]
        if is_pandas_dataframe(self.frame):
            if str((own := self.frame[heading]).dtype).startswith(("object", "float16", "Sparse")):
                return list(own.to_numpy())
        elif column.dtype == nw.Object:
            return column.to_list()
        try:
            cells = given = column.to_arrow()
            for wider in (pa.string(), pa.float64()):
                # By its digits, since the float32 that prints as 0.2 is 0.20000000298 as a float.
                cells = cells.cast(_widened(given.type, wider))
            return cells.to_pylist(**_MAPS)  # type: ignore[no-any-return]
        except (pa.ArrowException, ValueError, OverflowError, KeyError):
            cause = f"its values cannot be read: their type is {column.dtype}"
            raise self.origin.error(None, heading, CredentError(cause)) from None

    def certainties(self, heading: str, terms: Mapping[str, float]) -> NDArray[np.float64]:
        """NaN stands for an empty cell. The array may be the frame's own."""
        numbers = _as_numbers(self.column(heading))
        if numbers is not None and _are_certainties(numbers):
            return numbers
        return self.answers(heading, lambda cell: read_certainty(cell, terms)).numbers(float)

    def answers(
        self, heading: str, read: Callable[[str], Meaning | None], notation: Notation | None = None
    ) -> Answers[Meaning]:
        """The result of `read` for each cell that is not empty.

        For a column of values, `notation` looks at these cells first.
        """
        encoded = pc.dictionary_encode(text_column(self.column(heading)), null_encoding="encode")
        codes = encoded.indices.to_numpy()
        cells = [cell.strip() if cell else "" for cell in encoded.dictionary.to_pylist()]

        def blame(cell: str, error: CredentError) -> CredentError:
            if cell not in cells:
                return self.origin.error(None, heading, error)
            row = int(self.numbers[np.argmax(codes == cells.index(cell))])
            return self.origin.error(row, heading, error)

        is_written = not self.column(heading).dtype.is_numeric()
        if notation and is_written and (unclear := notation.note(cells, self.first_cells)):
            raise blame(unclear, unclear_mark(unclear))
        meanings = []
        for cell in cells:
            try:
                meanings.append(read(cell) if cell else None)
            except CredentError as error:
                if not is_blank(cell):
                    raise blame(cell, error) from None
                meanings.append(None)
        return Answers(meanings, codes)

    def typing(self, heading: str) -> Callable[[str], Cell]:
        """From a cell's text to its value, as far as the column's type tells."""
        column = self.column(heading)
        if column.dtype.is_numeric():
            return lambda cell: cell if (number := read_literal(cell)) is None else number
        is_typed = self.origin.grid is None and column.dtype != nw.Object
        is_typed = is_typed and heading not in self.origin.encoded
        first = column.drop_nulls().head(1).to_list() if is_typed else ()
        return Quoted if first and isinstance(first[0], str) else str

    def distinct(self, heading: str) -> list[Cell]:
        cells = filter(None, text_column(self.column(heading)).unique().to_pylist())
        return list(map(self.typing(heading), filter(None, map(str.strip, cells))))

    def first_among(self, heading: str, texts: Collection[str]) -> int | None:
        """The first case whose cell, in lower case, is one of these."""
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(text_column(self.column(heading))))
        case = pc.index(pc.is_in(cells, pa.array(texts, cells.type)), True).as_py()
        return None if case < 0 else case

    def holds(self, heading: str, pattern: str) -> bool:
        """Whether some cell is all of this regular expression, in any letter case."""
        cells = pc.utf8_trim_whitespace(text_column(self.column(heading)))
        found = pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True)
        return bool(pc.any(found).as_py())

    def first_cells(self) -> list[str]:
        top = self._wrapped.head(_GLANCE)
        flat = (each for each in top.iter_columns() if not each.dtype.is_nested())
        texts = (text_column(each) for each in flat if not each.dtype.is_numeric())
        return [cell for each in texts for cell in each.drop_null().unique().to_pylist()]

    @contextmanager
    def blaming(self, case: int) -> Iterator[None]:
        """Names this case's row in any error that is raised meanwhile."""
        try:
            yield
        except CredentError as error:
            cause = error.cause if error.place is None else f"{error.place}: {error.cause}"
            raise _like(error)(cause, self.place(case), error.hint) from None

    def place(self, case: int) -> Place:
        return self.origin.place(int(self.numbers[case]))


def _like(error: CredentError) -> type[CredentError]:
    """A host catches a wrong input by its class, from `score` as from `consult`."""
    return InvalidInput if isinstance(error, InvalidInput) else CredentError


def _widened(kind: pa.DataType, wider: pa.DataType) -> pa.DataType:
    """With this type in the place of each float32, at any depth."""
    if pa.types.is_struct(kind):
        return pa.struct([each.with_type(_widened(each.type, wider)) for each in kind])
    if _is_list(kind) and (item := _widened(kind.value_type, wider)) != kind.value_type:
        return pa.large_list(item)
    return wider if pa.types.is_float32(kind) else kind


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, (pa.ListType, pa.LargeListType, pa.FixedSizeListType))


def text_column(cells: Any) -> pa.Array:
    """A column of any kind, as a CSV file would hold it."""
    whole = pa.chunked_array([cells]) if isinstance(cells, pa.Array) else cells
    column = nw.from_native(whole, series_only=True)
    with suppress(pa.ArrowException, OverflowError):
        if column.dtype != nw.Object:
            text = column.to_arrow().cast(pa.large_string())
            return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return pa.array(map(_cell_as_text, column.to_list()), pa.large_string())


def _cell_as_text(cell: object) -> str | None:
    if isinstance(cell, (list, dict)):
        cell = spell_json(cell)
    if isinstance(cell, (bool, np.bool_)):
        return "true" if cell else "false"
    return None if cell is None else str(cell).encode(errors="backslashreplace").decode()


def _as_numbers(column: nw.Series[Any]) -> NDArray[np.float64] | None:
    """The fast path, for a column that holds only plain numbers. None for any other."""
    kind = column.dtype
    with suppress(pa.ArrowInvalid):
        if kind.is_float() and kind != nw.Float64:
            narrow = column.to_numpy()
            return _by_digits(narrow if narrow.dtype == np.float16 else narrow.astype(np.float32))
        if kind.is_float() or kind.is_integer():
            exact = column if kind == nw.Float64 else column.cast(nw.Float64)
            return np.asarray(exact.to_numpy(), np.float64)
        text = text_column(column)
        # A cast is slow to fail, and the top of a column of words shows that it will.
        text[:8].cast(pa.float64())
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]
    return None


def _by_digits(narrow: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """The float32 that prints as 0.2 is 0.2, and does not exceed a threshold of 0.2."""
    numbers = narrow.astype(np.float64)
    left: Any = slice(None)
    for places in range(np.finfo(narrow.dtype).precision, _PLACES):
        exact = numbers[left]
        rounded = exact.round(places)
        is_off = (rounded.astype(narrow.dtype) != exact) & (exact == exact)
        np.copyto(rounded, exact, where=is_off)
        numbers[left] = rounded
        left = np.flatnonzero(is_off) if isinstance(left, slice) else left[is_off]
    return numbers


def _are_certainties(numbers: NDArray[np.float64]) -> bool:
    return bool(
        np.fmin.reduce(numbers, initial=0) >= -1 and np.fmax.reduce(numbers, initial=0) <= 1
    )
