"""What each column holds, guessed from its heading, its cells and the user's options."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from attrs import frozen

from credent.knowledge_tables.headings import Heading, Topic, read_heading, words_of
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

WEIGHT_TOPICS = (Topic.CF, Topic.VALUE, Topic.MB, Topic.MD)

_LETTER_CODE = re.compile("[A-Z]{2,4}")

#: More headings of notes. They give no topic, because a matrix may have a symptom of that name.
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
#: These have the topic of notes, but they sort rules into groups, or count something.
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
    topic: Topic
    #: Its cells from the top down, without the blank ones.
    cells: tuple[str, ...]
    #: An option gave it its topic.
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
        return bool(self.heading.topics & {Topic.CODE, Topic.NUMBER})

    @property
    def holds_codes(self) -> bool:
        return bool(self.cells) and all(map(is_code, self.cells))

    @property
    def holds_degrees(self) -> bool:
        return self.mostly(is_value) and any(map(is_degree, set(self.cells)))

    @property
    def is_unique(self) -> bool:
        return len(set(map(key_of, self.cells))) == len(self.cells)


def read_columns(
    grid: Grid, options: TableOptions, glosses: Mapping[int, str | None] = {}
) -> list[Column]:
    """Every column that has a heading or holds anything, and that no option ignores."""
    named = {key_of(title): topic for title, topic in options.named_columns(grid.headings)}
    ignored = set(map(key_of, options.ignored_columns(grid.headings)))
    columns = []
    for index, title in enumerate(grid.headings):
        cells = _filled([row.cells[index] for row in grid.rows])
        chosen = named.get(key_of(title))
        meant = glosses.get(index, title)
        is_ignored = key_of(title or column_letters(index)) in ignored or (
            meant is None and not chosen
        )
        if (title or cells) and not is_ignored:
            heading = read_heading(meant or title)
            topic = chosen or _topic(title, heading, cells, len(grid.rows))
            columns.append(Column(index, title, heading, topic, cells, chosen is not None))
    return columns


def _filled(cells: Sequence[str]) -> tuple[str, ...]:
    """Among codes such as EU and FE, NA is one more."""
    blanks = set(filter(is_blank, distinct := set(cells)))
    if "NA" in blanks and any(map(_LETTER_CODE.fullmatch, distinct - blanks)):
        blanks.remove("NA")
    return tuple([cell for cell in cells if cell not in blanks])


def _topic(title: str, heading: Heading, cells: tuple[str, ...], rows: int) -> Topic:
    """The heading's topic, unless the cells show that it means something else."""
    topic = heading.topic
    if not title:
        return Topic.NUMBER if _counts_up(cells) else Topic.OTHER
    is_key = Topic.CODE in heading.topics or Topic.NUMBER in heading.topics
    if topic in WEIGHT_TOPICS or (is_key and topic is not Topic.OTHER):
        return topic
    # A column of ticks has gaps, and one of things called X and Y has none.
    letters = len(cells) == rows and all(len(cell) == 1 and cell.isalpha() for cell in cells)
    if not cells or (_mostly(cells, is_in_range) and not letters):
        if topic is Topic.EXPERT and any(map(is_degree, cells)):
            return Topic.CF
        # In a matrix, `problem breathing`, `Gejala 2` and `damage` are names.
        if heading.foreign or (heading.numbered and cells and topic is not Topic.NUMBER):
            return Topic.OTHER
        if topic in (Topic.SYMPTOM, Topic.DISEASE, Topic.CASE) and any(map(is_degree, cells)):
            return Topic.OTHER
    return topic


def _mostly(cells: tuple[str, ...], test: Callable[[str], object]) -> bool:
    """Whether at least half of the cells pass, so that one bad cell changes no column's topic."""
    passes = {cell: bool(test(cell)) for cell in set(cells)}
    return bool(cells) and 2 * sum(map(passes.__getitem__, cells)) >= len(cells)


def _counts_up(cells: tuple[str, ...]) -> bool:
    if len(cells) < 2 or not all(map(is_number, cells)):
        return False
    return any(cells == tuple(map(str, range(first, first + len(cells)))) for first in (0, 1))


def is_remark(column: Column) -> bool:
    """Whether it cannot change a rule: notes, advice, ids, dates and file names."""
    if not column.mostly(is_number):
        holds_files = column.mostly(_FILE.fullmatch)
        return holds_files or is_id(column) or is_date(column) or _is_note(column)
    if any(map(is_degree, set(column.cells))):
        return False
    # `created by` holds users' numbers, but `days of treatment` and `years` hold amounts.
    words = words_of(column.title) - {"by"}
    is_plain_note = len(words) == 1 and not words & {"year", "tahun"} and _is_note(column)
    return is_plain_note or is_id(column) or is_date(column)


def is_id(column: Column) -> bool:
    if Topic.CODE in column.heading.topics or words_of(column.title) & _ID_WORDS:
        return True
    # pandas saves its index like this, with gaps where rows were dropped.
    is_index = column.index == 0 and column.title in ("", "Unnamed: 0")
    if is_index and all(map(str.isdigit, column.cells)):
        return True
    if column.says_code or column.topic is Topic.NUMBER:
        # `row no` numbers the rows, and `number of days` does not.
        return column.topic is not Topic.OTHER or _counts_up(column.cells)
    if column.mostly(is_number):
        return column.topic is Topic.RULE
    serials = tuple(_SERIAL.sub("", cell) for cell in column.cells)
    is_plain = not column.heading.foreign
    is_named = column.topic is Topic.RULE or (
        is_plain and column.topic in (Topic.NAME, Topic.EXPERT)
    )
    return is_named or _counts_up(serials) or column.mostly(_UUID.fullmatch)


def is_date(column: Column) -> bool:
    has_date_word = bool(words_of(column.title) & _DATE_WORDS)
    if column.mostly(is_number):
        return has_date_word and column.mostly(_YEAR_OR_STAMP.fullmatch)
    return has_date_word or column.mostly(_DATE.fullmatch)


def is_prose(column: Column) -> bool:
    return column.mostly(lambda cell: cell.count(" ") > 2 or (" " in cell and cell.endswith(".")))


def _is_note(column: Column) -> bool:
    words = words_of(column.title)
    if words & _NO_NOTE_WORDS:
        return False
    if words & _NOTE_WORDS or column.heading.topics & {Topic.NOTE, Topic.DESCRIPTION}:
        return True
    return is_prose(column) or not (column.title or column.mostly(is_number))
