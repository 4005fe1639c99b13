"""Columns that cannot change a rule: notes, advice, ids, dates and file names."""

from __future__ import annotations

import re

from credent.knowledge_tables.columns import Column, counts_up
from credent.knowledge_tables.headings import Role, words_of
from credent.tabular.cells import is_degree, is_number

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
        return column.role is not Role.OTHER or counts_up(column.cells)
    if column.mostly(is_number):
        return column.role is Role.RULE
    serials = tuple(_SERIAL.sub("", cell) for cell in column.cells)
    is_plain = not column.heading.foreign
    is_named = column.role is Role.RULE or (is_plain and column.role in (Role.NAME, Role.EXPERT))
    return is_named or counts_up(serials) or column.mostly(_UUID.fullmatch)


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
