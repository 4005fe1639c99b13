"""Columns that would change what the rules mean, if they were left out in silence."""

from __future__ import annotations

from credent.readers.tables.cells import DENIALS, is_mark, is_number, key_of
from credent.readers.tables.columns import Column
from credent.readers.tables.headings import Role
from credent.readers.tables.layouts import Table, only_one
from credent.readers.tables.options import option
from credent.readers.tables.subjects import Subject

_OR = frozenset({"or", "atau"})
_OPERATORS = _OR | {"and", "dan"}


def check_spare_columns(table: Table) -> None:
    for subject in table.premises[:1]:
        _check_no_rival(table, subject, "if_column")
    if table.conclusion:
        _check_no_rival(table, table.conclusion, "then_column")
    for column in filter(_qualifies_conditions, table.spare):
        raise table.error(
            f"{table.grid.column_name(column.index)} changes what the conditions mean",
            "write each rule's conditions in one cell, with AND, OR and NOT",
        )


def check_no_unread_weights(table: Table) -> None:
    for column in table.spare:
        is_unknown = column.role is Role.OTHER and not column.says_code
        if column.holds_degrees or (is_unknown and column.mostly(is_number)):
            raise table.error(
                f"no heading means a cf, but {table.grid.column_name(column.index)} holds numbers",
                f"if they are the weights, pass {option('cf_column', repr(column.title))}; "
                f"if not, {option('default_cf', '1')}",
            )


def _check_no_rival(table: Table, subject: Subject, name: str) -> None:
    key = subject.key
    for column in () if key.named else table.spare:
        is_alike = column.cells and (column.role, column.says_code) == (key.role, key.says_code)
        if is_alike and (column.title == key.title or not table.go_together(column, key)):
            only_one(table, [key, column], f"the {subject.kind.value}", name)


def _qualifies_conditions(column: Column) -> bool:
    """A column of AND and OR, or of the answer that a rule expects."""
    words = set(map(key_of, column.cells))
    if column.role in (Role.ANSWER, Role.CONDITION) and column.mostly(is_mark):
        return not words.isdisjoint(DENIALS)
    return words <= _OPERATORS and not words.isdisjoint(_OR)
