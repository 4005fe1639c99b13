"""Facts from a table: a row for each, or one row under a header of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike

from attrs import evolve

from credent.errors import CredentError
from credent.model.rules import Told
from credent.readers.tables.cells import is_blank, is_value
from credent.readers.tables.columns import Column, read_columns
from credent.readers.tables.files import read_grid
from credent.readers.tables.grid import Grid, Row
from credent.readers.tables.headings import Role, read_heading
from credent.readers.tables.options import TableOptions
from credent.readers.tables.tidying import tidied
from credent.readers.tables.weights import read_weight
from credent.terms import fold_term

#: The headings for each part of a fact, from the likeliest down.
SENTENCE_ROLES = (Role.FACT, Role.SYMPTOM, Role.QUESTION, Role.CONDITION, Role.NAME, Role.CODE)
CERTAINTY_ROLES = (Role.ANSWER, Role.CF, Role.VALUE, Role.TERM)

_HOW = 'head the columns "statement" and "cf", or put sentences over one row of certainties'


def read_table_facts(
    path: str | PathLike[str], terms: Mapping[str, float], encoding: str | None
) -> list[Told]:
    grid = _with_header(read_grid(path, encoding=encoding), terms)
    columns = read_columns(grid, TableOptions())
    if len(grid.rows) == 1 and _is_one_case(columns, terms):
        return list(_across(grid, columns, terms))
    return list(_down(grid, columns, terms)) if grid.rows else []


def _with_header(grid: Grid, terms: Mapping[str, float]) -> Grid:
    """The grid under its true header, or under an empty one if its first row is a fact."""
    rows = [*grid.titles, grid.header, *grid.rows]
    width = len(grid.headings)
    for at, row in enumerate(rows[: len(grid.titles) + 2]):
        if _is_header(row) and (row.filled > 1 or width == 1 or at == len(grid.titles) - 1):
            return tidied(evolve(grid, header=row.fitted(width), rows=rows[at + 1 :], titles=()))
    cells = list(filter(None, grid.headings))
    is_list = len(cells) == 1 and not any(_is_certainty(row.cells[-1], terms) for row in grid.rows)
    if is_list or any(_is_certainty(cell, terms) for cell in cells[1:] if cell.casefold() != "no"):
        # What looked like titles may be facts without a certainty, so they stay.
        return evolve(grid, header=Row(0, ("",) * width), rows=[r.fitted(width) for r in rows])
    if len(cells) == 2 and cells[1].casefold() == "no":
        return evolve(grid, header=Row(0, ("",) * width), rows=[r.fitted(width) for r in rows])
    return tidied(grid)


def _is_header(row: Row) -> bool:
    headings = [read_heading(cell) for cell in row.cells if cell]
    known = all(
        heading.roles and not heading.foreign and not heading.numbered for heading in headings
    )
    return (
        known
        and any(h.role in (*SENTENCE_ROLES, *CERTAINTY_ROLES) for h in headings)
        and (row.cells[-1].casefold() != "no")
    )


def _is_certainty(cell: str, terms: Mapping[str, float]) -> bool:
    return is_value(cell) or fold_term(cell) in terms


def _is_one_case(columns: list[Column], terms: Mapping[str, float]) -> bool:
    if any(c.role in CERTAINTY_ROLES and not c.heading.foreign for c in columns):
        return False
    told = [column for column in columns if not _is_about_the_case(column)]
    sentences = [c for c in told if c.role in SENTENCE_ROLES and not c.heading.foreign]
    return all(column.title for column in told) and not any(
        not column.mostly(lambda cell: _is_certainty(cell, terms)) for column in sentences
    )


def _is_about_the_case(column: Column) -> bool:
    roles = (Role.CASE, Role.CODE, Role.NUMBER, Role.NAME, Role.NOTE, Role.DESCRIPTION)
    return column.role in roles and not column.heading.foreign


def _across(grid: Grid, columns: list[Column], terms: Mapping[str, float]) -> Iterator[Told]:
    [row] = grid.rows
    for column in columns:
        if column.cells and not _is_about_the_case(column):
            with grid.blaming(row, column.index):
                yield Told(
                    column.title, read_weight(column.cells[0], "", terms), None, grid.place(row)
                )


def _down(grid: Grid, columns: list[Column], terms: Mapping[str, float]) -> Iterator[Told]:
    sentence, certainty, source = _parts(grid, columns, terms)
    for row in grid.rows:
        text = row.cells[sentence.index]
        cell = row.cells[certainty.index] if certainty else "1"
        if is_blank(cell) and certainty and not certainty.title and text:
            raise grid.error(row, certainty.index, f'"{text}" has no certainty', _HOW)
        if is_blank(cell):
            continue
        if not text:
            raise grid.error(row, sentence.index, "the fact has no sentence")
        with grid.blaming(row, (certainty or sentence).index):
            cf = read_weight(cell, certainty.title if certainty else "", terms)
        yield Told(text, cf, row.cells[source.index] or None if source else None, grid.place(row))


def _parts(
    grid: Grid, columns: list[Column], terms: Mapping[str, float]
) -> tuple[Column, Column | None, Column | None]:
    """The columns of the sentences, their certainties and their sources."""
    sentence = _best(grid, columns, SENTENCE_ROLES)
    certainty = _best(grid, columns, CERTAINTY_ROLES)
    source = _best(grid, columns, (Role.EXPERT,))
    spare = [
        c for c in columns if c not in (sentence, certainty, source) and not _is_about_the_case(c)
    ]
    if sentence is None and spare and not spare[0].mostly(is_value):
        sentence = spare.pop(0)
    values = [
        c for c in spare if c.mostly(lambda cell: _is_certainty(cell, terms)) and not c.says_code
    ]
    if certainty is None and len(spare) == 1 and (values or not spare[0].title):
        certainty = values[0] if values else spare[0]
    elif sentence is None or (certainty is None and values):
        hint = f"{_HOW}. For a row for each case, use `credent score`"
        raise CredentError("these are not the facts of one case", grid.place(grid.rows[0]), hint)
    if sentence is None:
        raise CredentError("no column holds sentences", grid.place(grid.rows[0]), _HOW)
    return sentence, certainty, source


def _best(grid: Grid, columns: list[Column], roles: tuple[Role, ...]) -> Column | None:
    """The column of the first role that has one. A code is surer than a name, but `id` is not."""
    for role in roles:
        found = [column for column in columns if column.role is role]
        if role in CERTAINTY_ROLES:
            found = [c for c in found if not c.says_code and c.cells and not _names_a_user(c)] or [
                c for c in found if role is not Role.ANSWER and not c.says_code
            ]
            if len(found) > 1:
                titles = " and ".join(f'"{column.title}"' for column in found[:2])
                raise CredentError(
                    f"both {titles} could hold the certainty", grid.place(grid.header)
                )
        if found:
            return max(found, key=lambda column: (column.says_code, -column.heading.foreign))
    return None


def _names_a_user(column: Column) -> bool:
    return column.heading.roles <= {Role.ANSWER, Role.NAME} and "user" in column.title.casefold()
