"""Columns that would change what the rules mean, if they were left out in silence."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from credent.errors import CredentError
from credent.knowledge_tables.columns import WEIGHT_ROLES, Column
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.layouts import Layout, Table, only_one
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.remarks import is_id, is_remark
from credent.knowledge_tables.subjects import Subject
from credent.tabular.cells import DENIALS, is_in_range, is_mark, is_number, is_value, key_of
from credent.tabular.non_data import is_summary

if TYPE_CHECKING:
    from credent.knowledge_tables.linking import Rule

_OR = frozenset({"or", "atau"})
_OPERATORS = _OR | {"and", "dan"}


def check_spare_columns(table: Table, read: Collection[Column], options: TableOptions) -> None:
    """For a table whose rows are rules, or parts of rules."""
    for subject in table.premises[:1]:
        _check_no_rival(table, subject, "if_column")
    if table.conclusion:
        _check_no_rival(table, table.conclusion, "then_column")
    for column in filter(_qualifies_conditions, table.spare):
        raise _doubt(
            table,
            column,
            "changes what the conditions mean",
            "write each rule's conditions in one cell, with AND, OR and NOT",
        )
    for column in _unexplained(table, read, options) if table.subjects else ():
        is_weight = column.holds_degrees and not table.has_weights
        if is_weight or column.mostly(lambda cell: is_number(cell.lstrip("<>=≤≥ "))):
            naming = f"pass {option('cf_column', repr(column.title))}"
            remedy = f"if they are the weights, {naming if column.title else 'head them cf'}"
            raise _doubt(table, column, "holds numbers that no rule would use", remedy)


def check_matrix_columns(table: Table, read: Collection[Column]) -> None:
    """Any column of a matrix could hold rules, whatever its heading."""
    for column in table.columns:
        if column in read or not column.cells or is_summary(column.title):
            continue
        if is_remark(column):
            could_hold_rules = column.mostly(is_in_range) and not is_id(column)
        else:
            is_unknown = column.role is Role.OTHER and Role.NAME not in column.heading.roles
            could_hold_rules = is_unknown or column.mostly(is_value)
        if could_hold_rules:
            remedy = (
                "if it does, write a weight or a tick in each cell, and reword a heading "
                'that has another meaning here, as "body weight" for "weight"'
            )
            raise _doubt(table, column, "could hold rules of this matrix, but is not read", remedy)


def check_rules_are_told_apart(
    rules: Sequence[Rule], columns_read: Mapping[Table, Collection[Column]], options: TableOptions
) -> None:
    """A column in which rules with the same conditions differ may be one more condition."""
    for table, read in columns_read.items():
        for column in _unexplained(table, read, options) if table.subjects else ():
            # In a matrix, values have been judged already, and a name is that of its row.
            is_settled = table.layout is Layout.LIST and (
                column.mostly(is_value) or Role.NAME in column.heading.roles
            )
            if not is_settled and not _only_describes(table, column, read):
                _check_agrees(rules, table, column)


def _check_agrees(rules: Sequence[Rule], table: Table, column: Column) -> None:
    seen: dict[object, tuple[set[str], int]] = {}
    for rule in rules:
        if rows := [row for source, row in rule.sources if source is table]:
            values = {key_of(row.cells[column.index]) for row in rows} - {""}
            others, first = seen.setdefault(frozenset(rule.conditions), (values, rows[0].number))
            if values != others:
                titles = [subject.key.title for subject in table.premises]
                both = option("if_column", repr(",".join([column.title, *titles])))
                remedy = (
                    f"if it is a condition, pass {both}; if it says who gave each weight, "
                    f"{option('expert_column', repr(column.title))}"
                )
                raise _doubt(
                    table,
                    column,
                    f"tells apart rules with the same conditions (rows {first} and "
                    f"{rows[0].number}), but is not read",
                    remedy if titles and table.conclusion else "if it is a condition, make it one",
                )


def _unexplained(table: Table, read: Collection[Column], options: TableOptions) -> Iterator[Column]:
    """The columns that are not read, although nothing says that they may be left out."""
    # To name one of two rivals is to pass over the other.
    chosen = {column.heading.role for column in table.columns if column.named} - {Role.OTHER}
    if options.measures or any(column.named and column.role is Role.CF for column in read):
        chosen.update(WEIGHT_ROLES if options.cf_column else [Role.CF])
    for column in table.columns:
        is_left = column.cells and column not in read and column.heading.role not in chosen
        if is_left and not (is_remark(column) or _is_no_rival(table, column)):
            yield column


def _is_no_rival(table: Table, column: Column) -> bool:
    """A user's own certainty, or the vote of one of several experts beside their joint cf."""
    if column.role is Role.ANSWER:
        return bool(column.heading.roles & {Role.CF, Role.VALUE})
    experts = [c for c in table.columns if Role.EXPERT in c.heading.roles and not c.says_code]
    votes = [each for each in experts if each.heading.numbered]
    has_joint_cf = any(each.role is Role.CF and each not in votes for each in experts)
    return has_joint_cf and len(votes) > 1 and column in votes


def _only_describes(table: Table, column: Column, read: Collection[Column]) -> bool:
    """Whether heading and cells agree that it is about the conclusion, or words the weight."""
    if column.role in (Role.TERM, *WEIGHT_ROLES):
        return any(table.follows(column, each) for each in read if each.role in WEIGHT_ROLES)
    end = table.conclusion
    if end is None:
        return False
    return end.kind in column.heading.roles and table.follows(column, end.key)


def _doubt(table: Table, column: Column, cause: str, remedy: str) -> CredentError:
    passing = option("ignore_column", repr(table.grid.headings[column.index] or column.letters))
    return table.error(
        f"{table.grid.column_name(column.index)} {cause}",
        f"{remedy}. To pass it over: {passing}",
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
