"""What each column holds, guessed from its heading, its cells and the user's options."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import frozen

from credent.knowledge_tables.headings import Heading, Role, read_heading, words_of
from credent.knowledge_tables.options import TableOptions
from credent.tabular.cells import (
    is_code,
    is_degree,
    is_in_range,
    is_number,
    is_value,
    key_of,
)
from credent.tabular.grid import Grid, Row, column_letters
from credent.values.cells import is_blank

WEIGHT_ROLES = (Role.CF, Role.VALUE, Role.MB, Role.MD)

_LETTER_CODE = re.compile("[A-Z]{2,4}")

#: More headings of notes. They give no role, because a matrix may have a symptom of that name.
_NOTE_WORDS = words_of(
    """action remedy remedies cure fix repair therapy medicine medication prescription care
    management suggestion tip hint help instruction precaution guidance explanation reason
    rationale justification cause info information memo message summary definition citation author
    latin scientific synonym alias file filename path photo picture img icon link
    tindakan terapi perawatan perbaikan penanggulangan anjuran nasihat nasehat penyebab alasan
    informasi komentar pesan ilmiah berkas"""
)
_DATE_WORDS = words_of("date year timestamp datetime created updated modified tanggal tgl tahun")
_ID_WORDS = words_of("uuid guid pk ref identifier icd")
#: These share a role with notes, but they sort rules into kinds, or count something.
_NO_NOTE_WORDS = words_of(
    """category group count total sum average priority order deleted
    kategori kelompok jumlah rata prioritas urutan"""
)
_DATE = re.compile(r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/. ])\w{1,9}\2\d{2,4})(?:[ T,].*)?")
_YEAR_OR_STAMP = re.compile(r"\d{4,}(?:\.\d+)?")
_FILE = re.compile(r".*\w\.[A-Za-z][A-Za-z\d]{1,3}|\w+://\S+")
_UUID = re.compile(r"[\da-f]{8}(?:-?[\da-f]{4}){4}[\da-f]*", re.IGNORECASE)
_SERIAL = re.compile(r"\A[^\W\d]+[-_.]?0*(?=\d)")


@frozen(eq=False)
class Column:
    index: int
    title: str
    heading: Heading
    role: Role
    #: Its cells from the top down, without the blank ones.
    cells: tuple[str, ...]
    #: An option gave it its role.
    named: bool = False

    def mostly(self, test: Callable[[str], object]) -> bool:
        return _mostly(self.cells, test)

    def is_filled(self, row: Row) -> bool:
        return row.cells[self.index] in self._distinct

    @cached_property
    def _distinct(self) -> frozenset[str]:
        return frozenset(self.cells)

    @property
    def says_code(self) -> bool:
        return bool(self.heading.roles & {Role.CODE, Role.NUMBER})

    @property
    def holds_codes(self) -> bool:
        return bool(self.cells) and all(map(is_code, self.cells))

    @property
    def holds_degrees(self) -> bool:
        return self.mostly(is_value) and any(map(is_degree, set(self.cells)))

    @property
    def is_unique(self) -> bool:
        return len(set(map(key_of, self.cells))) == len(self.cells)


def read_columns(grid: Grid, options: TableOptions) -> list[Column]:
    """Every column that has a heading or holds anything, and that no option passes over."""
    named = {key_of(title): role for title, role in options.named_columns(grid.headings)}
    ignored = set(map(key_of, options.ignored_columns(grid.headings)))
    columns = []
    for index, title in enumerate(grid.headings):
        cells = _filled([row.cells[index] for row in grid.rows])
        if (title or cells) and key_of(title or column_letters(index)) not in ignored:
            heading = read_heading(title)
            chosen = named.get(key_of(title))
            role = chosen or _role(title, heading, cells, len(grid.rows))
            columns.append(Column(index, title, heading, role, cells, chosen is not None))
    return columns


def _filled(cells: Sequence[str]) -> tuple[str, ...]:
    """Among codes such as EU and FE, NA is one more."""
    blanks = set(filter(is_blank, distinct := set(cells)))
    if "NA" in blanks and any(map(_LETTER_CODE.fullmatch, distinct - blanks)):
        blanks.remove("NA")
    return tuple([cell for cell in cells if cell not in blanks])


def _role(title: str, heading: Heading, cells: tuple[str, ...], rows: int) -> Role:
    """The heading's role, unless the cells show that its words mean something else."""
    role = heading.role
    if not title:
        return Role.NUMBER if _counts_up(cells) else Role.OTHER
    is_key = Role.CODE in heading.roles or Role.NUMBER in heading.roles
    if role in WEIGHT_ROLES or (is_key and role is not Role.OTHER):
        return role
    # A column of ticks has gaps, and one of things called X and Y has none.
    letters = len(cells) == rows and all(len(cell) == 1 and cell.isalpha() for cell in cells)
    if not cells or (_mostly(cells, is_in_range) and not letters):
        if role is Role.EXPERT and any(map(is_degree, cells)):
            return Role.CF
        # In a matrix, `problem breathing`, `Gejala 2` and `damage` are names.
        if heading.foreign or (heading.numbered and cells and role is not Role.NUMBER):
            return Role.OTHER
        if role in (Role.SYMPTOM, Role.DISEASE, Role.CASE) and any(map(is_degree, cells)):
            return Role.OTHER
    return role


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    """Whether at least half of the cells pass, so that one bad cell changes no column's role."""
    passes = {cell: bool(test(cell)) for cell in set(cells)}
    return bool(cells) and 2 * sum(map(passes.__getitem__, cells)) >= len(cells)


def _counts_up(cells: tuple[str, ...]) -> bool:
    if len(cells) < 2 or not all(map(is_number, cells)):
        return False
    return any(cells == tuple(map(str, range(first, first + len(cells)))) for first in (0, 1))


def is_remark(column: Column) -> bool:
    if not column.mostly(is_number):
        return (
            is_id(column) or is_date(column) or _is_note(column) or column.mostly(_FILE.fullmatch)
        )
    if any(map(is_degree, set(column.cells))):
        return False
    # `created by` holds users' numbers, but `days of treatment` and `years` hold amounts.
    words = words_of(column.title) - {"by"}
    is_plain_note = len(words) == 1 and not words & {"year", "tahun"} and _is_note(column)
    return is_plain_note or is_id(column) or is_date(column)


def is_id(column: Column) -> bool:
    if Role.CODE in column.heading.roles or words_of(column.title) & _ID_WORDS:
        return True
    # pandas saves its index so, with gaps where rows were dropped.
    is_index = column.index == 0 and column.title in ("", "Unnamed: 0")
    if is_index and all(map(str.isdigit, column.cells)):
        return True
    if column.says_code or column.role is Role.NUMBER:
        # `row no` numbers the rows, and `number of days` does not.
        return column.role is not Role.OTHER or _counts_up(column.cells)
    if column.mostly(is_number):
        return column.role is Role.RULE
    serials = tuple(_SERIAL.sub("", cell) for cell in column.cells)
    is_plain = not column.heading.foreign
    is_named = column.role is Role.RULE or (is_plain and column.role in (Role.NAME, Role.EXPERT))
    return is_named or _counts_up(serials) or column.mostly(_UUID.fullmatch)


def is_date(column: Column) -> bool:
    if column.mostly(is_number):
        return bool(words_of(column.title) & _DATE_WORDS) and column.mostly(
            _YEAR_OR_STAMP.fullmatch
        )
    return bool(words_of(column.title) & _DATE_WORDS) or column.mostly(_DATE.fullmatch)


def is_prose(column: Column) -> bool:
    return column.mostly(lambda cell: cell.count(" ") > 2 or (" " in cell and cell.endswith(".")))


def _is_note(column: Column) -> bool:
    words = words_of(column.title)
    if words & _NO_NOTE_WORDS:
        return False
    if words & _NOTE_WORDS or column.heading.roles & {Role.NOTE, Role.DESCRIPTION}:
        return True
    return is_prose(column) or not (column.title or column.mostly(is_number))
