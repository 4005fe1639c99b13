"""Facts from a table: a row for each, or one row of certainties under a header of sentences."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from attrs import evolve

from credent.errors import CredentError
from credent.files import FilePath
from credent.knowledge_tables.columns import Column, read_columns
from credent.knowledge_tables.headings import Topic, read_heading
from credent.knowledge_tables.options import TableOptions
from credent.knowledge_tables.table_detection import tidied
from credent.knowledge_tables.weights import read_weight
from credent.model.inputs import name_key
from credent.model.rules import Told
from credent.model.statements import fold
from credent.tabular.cells import is_unknown, is_value
from credent.tabular.files import read_grid
from credent.tabular.grid import Grid, Row
from credent.values.cells import is_blank
from credent.values.terms import fold_term

#: The headings for each part of a fact, from the likeliest down.
_SENTENCES = (Topic.FACT, Topic.SYMPTOM, Topic.QUESTION, Topic.CONDITION)
_CERTAINTIES = (Topic.ANSWER, Topic.CF, Topic.VALUE, Topic.TERM)
_ABOUT_THE_CASE = (Topic.CASE, Topic.CODE, Topic.NUMBER, Topic.NAME, Topic.NOTE, Topic.DESCRIPTION)

_HOW = 'head the columns "statement" and "cf", or put sentences over one row of certainties'


def read_table_facts(
    path: FilePath, terms: Mapping[str, float], encoding: str | None, inputs: Collection[str]
) -> list[Told]:
    grid = read_grid(path, encoding=encoding, how_to_choose="hide the sheets that hold no facts")
    _refuse_data(grid, inputs)
    return list(_FactTable(grid, terms).read())


def _refuse_data(grid: Grid, inputs: Collection[str]) -> None:
    """The cell beside or under an input's name is a value, and must not be read as a certainty."""
    if not inputs:
        return
    names = {fold(name): name for name in inputs}
    headings = (
        cell for cell in grid.headings if read_heading(cell).topic not in _SENTENCES + _CERTAINTIES
    )
    cells = [(grid.header, cell) for cell in headings] + [(r, r.cells[0]) for r in grid.rows]
    for row, cell in cells:
        if name := names.get(name_key(cell)):
            hint = f'write "{name} = ..." in one cell, or use --data, --set or `credent score`'
            raise CredentError(
                f"{name} is an input, and facts were expected", grid.place(row), hint
            )


class _FactTable:
    def __init__(self, grid: Grid, terms: Mapping[str, float]) -> None:
        self._grid, self._terms = grid, terms

    def read(self) -> Iterator[Told]:
        grid = self._grid
        rows = [row.fitted(len(grid.headings)) for row in (*grid.titles, grid.header, *grid.rows)]
        for at, row in reversed(list(enumerate(rows[: len(grid.titles) + 2]))):
            if self._names_the_parts(row):
                return self._headed(
                    tidied(evolve(grid, header=row, rows=rows[at + 1 :], titles=()))
                )
        if self._is_a_fact(grid.header):
            # What looked like a title may be a fact that lacks its certainty.
            return self._unheaded(
                evolve(grid, header=Row(0, ("",) * len(grid.headings)), rows=rows)
            )
        return self._across(tidied(grid))

    def _is_certainty(self, cell: str) -> bool:
        return is_value(cell) or fold_term(cell) in self._terms or (bool(cell) and is_blank(cell))

    def _names_the_parts(self, row: Row) -> bool:
        """Whether a row is a header such as `statement, cf`."""
        headings = [read_heading(cell) for cell in row.cells]
        topics = {each.topic for each in headings if not each.is_qualified}
        is_title = row.filled < self._grid.header.filled
        return (
            not is_title
            and not self._has_certainty(row)
            and bool(topics & {*_SENTENCES, *_CERTAINTIES})
        )

    def _has_certainty(self, row: Row) -> bool:
        return any(map(self._is_certainty, list(filter(None, row.cells))[1:]))

    def _is_a_fact(self, first: Row) -> bool:
        if first.filled > 1:
            return self._has_certainty(first)
        return not any(self._is_certainty(row.cells[first.extent - 1]) for row in self._grid.rows)

    def _across(self, grid: Grid) -> Iterator[Told]:
        if len(grid.rows) != 1:
            hint = f"{_HOW}. For a row for each case, use `credent score`"
            raise CredentError("these are not the facts of one case", grid.place(grid.header), hint)
        [row] = grid.rows
        for column in read_columns(grid, TableOptions()):
            if column.cells and not _is_about_the_case(column):
                if not column.title:
                    raise grid.error(row, column.index, "this value has no heading", _HOW)
                with grid.blaming(row, column.index):
                    cf = read_weight(column.cells[0], "", self._terms)
                yield Told(column.title, cf, None, grid.place(row))

    def _unheaded(self, grid: Grid) -> Iterator[Told]:
        columns = read_columns(grid, TableOptions())
        if len(columns) == 1:
            return self._down(grid, columns[0], None, None)
        if len(columns) != 2:
            raise CredentError("these columns need a header", grid.place(grid.rows[0]), _HOW)
        sentence, certainty = columns
        for row in grid.rows:
            if not row.cells[certainty.index]:
                raise grid.error(row, certainty.index, "the fact has no certainty", _HOW)
        return self._down(grid, sentence, certainty, None)

    def _headed(self, grid: Grid) -> Iterator[Told]:
        columns = read_columns(grid, TableOptions())
        certainty = self._certainty_column(grid, columns)
        sentence = _first(
            columns, (*_SENTENCES, Topic.NAME, Topic.OTHER, Topic.CODE), but=certainty
        )
        # A column that is not understood may hold certainties, which must not become 1.
        certainty = certainty or _first(columns, (Topic.OTHER,), but=sentence)
        if sentence is None:
            raise CredentError("no column holds sentences", grid.place(grid.header), _HOW)
        return self._down(grid, sentence, certainty, _first(columns, (Topic.EXPERT,)))

    def _certainty_column(self, grid: Grid, columns: Sequence[Column]) -> Column | None:
        """A user's cf comes before an expert's, and both before numbers under another heading."""
        columns = [column for column in columns if not column.says_code]
        valued = [column for column in columns if column.mostly(self._is_certainty)]
        for topics in (*zip(_CERTAINTIES), (Topic.ACTIVE, Topic.CONDITION, Topic.OTHER)):
            pool = columns if topics[0] in (Topic.CF, Topic.VALUE) else valued
            found = [column for column in pool if column.topic in topics]
            if len(found) > 1:
                cause = f'both "{found[0].title}" and "{found[1].title}" could hold the certainty'
                raise CredentError(cause, grid.place(grid.header), _HOW)
            if found:
                return found[0]
        return _first(columns, _CERTAINTIES)

    def _down(
        self, grid: Grid, sentence: Column, certainty: Column | None, source: Column | None
    ) -> Iterator[Told]:
        """A blank certainty is unknown, and a table without any tells each fact as certain."""
        for row in grid.rows:
            text, cf = row.cells[sentence.index], 1.0
            if certainty:
                if is_unknown(cell := row.cells[certainty.index], self._terms):
                    continue
                with grid.blaming(row, certainty.index):
                    cf = read_weight(cell, certainty.title, self._terms)
            if not text:
                raise grid.error(row, sentence.index, "the fact has no sentence")
            teller = row.cells[source.index] if source else ""
            yield Told(text, cf, teller or None, grid.place(row))


def _is_about_the_case(column: Column) -> bool:
    return column.topic in _ABOUT_THE_CASE and not column.heading.foreign


def _first(
    columns: Sequence[Column], topics: Sequence[Topic], but: Column | None = None
) -> Column | None:
    """The column of the first topic that has one. Two things may share a name, but not a code."""
    for topic in topics:
        if found := [column for column in columns if column.topic is topic and column is not but]:
            return max(
                found, key=lambda c: (c.says_code and not c.mostly(str.isdigit), not c.says_code)
            )
    return None
