"""What one table holds: rules, parts of rules, a list of names, a scale, or something else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto

from credent.knowledge_tables.columns import WEIGHT_ROLES, Column, HeadedGrid
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.subjects import find_subjects, find_topic
from credent.tabular.cells import is_in_range, is_number, is_rule_code, is_value
from credent.tabular.grid import Grid


class Layout(Enum):
    #: Premises and conclusions.
    RULES = auto()
    #: A rule's code with its premise, its conclusion or its weights.
    RULE_PARTS = auto()
    #: Statements of one kind, perhaps with weights or as the rows of a matrix.
    LIST = auto()
    EXPERTS = auto()
    #: Words for certainties.
    SCALE = auto()
    #: Cases or facts.
    RECORDS = auto()
    OTHER = auto()


class Table(HeadedGrid):
    """A grid, with what its rows say."""

    def __init__(self, grid: Grid, options: TableOptions) -> None:
        super().__init__(grid, options)
        self.topic = find_topic(self)
        self.premises, self.conclusion = find_subjects(self, self.topic)
        self.subjects = [*self.premises, self.conclusion] if self.conclusion else self.premises
        taken = {column for subject in self.subjects for column in subject.columns}
        #: The columns that name no statement.
        self.spare = [column for column in self.columns if column not in taken]
        self.rule_code = self._find_rule_code()
        self.layout = self._find_layout()

    def _find_rule_code(self) -> Column | None:
        spare = set(self.spare)
        own = [column for column in self.having(Role.RULE) if column in spare]
        own = [column for column in own if not column.mostly(_is_sentence)]
        if own:
            return max(own, key=lambda column: (column.says_code, not column.mostly(is_number)))
        plain = [column for column in self.having(Role.CODE, Role.NUMBER) if column in spare]
        for column in plain:
            is_id = column.role is Role.CODE and len(self.subjects) > 1
            numbers_rules = is_id or (Role.RULE in self.label and bool(self.subjects))
            if column.mostly(is_rule_code) or (numbers_rules and column.is_unique):
                return column
        return None

    def _find_layout(self) -> Layout:
        chosen = any(column.named for column in self.columns)
        about_cases = any(not column.heading.foreign for column in self.having(Role.CASE))
        if about_cases and not chosen:
            return Layout.RECORDS
        if self.premises and self.conclusion:
            return Layout.RULES
        if self.label & {Role.FACT, Role.CASE} and not self.topic and not chosen:
            return Layout.RECORDS
        keyed = self.rule_code and self.rule_code.role is not Role.NUMBER
        if self.rule_code and self.rule_code.role is Role.CODE:
            # An `id` also numbers the rows of a matrix.
            keyed = keyed and sum(c.mostly(is_in_range) for c in self.value_columns()) < 2
        if keyed and (self.subjects or self.has_weights):
            return Layout.RULE_PARTS
        if self.subjects:
            return Layout.LIST
        if self.having(Role.EXPERT) or (Role.EXPERT in self.label and self.having(Role.NAME)):
            return Layout.EXPERTS
        if self.having(Role.FACT):
            return Layout.RECORDS
        return Layout.SCALE if self.scale_columns() else Layout.OTHER

    def scale_columns(self) -> tuple[Column, Column] | None:
        """The words and their certainties, if this is a scale such as `sangat yakin, 1`."""
        columns = [c for c in self.columns if c.cells and not c.says_code and c.role in _IN_A_SCALE]
        numbers = [column for column in columns if column.mostly(is_number)]
        words = [c for c in columns if c not in numbers and not c.holds_codes and c.is_unique]
        named = self.label | {column.role for column in words}
        if len(numbers) == 1 and words and named & _NAMES_A_SCALE:
            return words[0], numbers[0]
        return None

    def value_columns(self) -> list[Column]:
        """The columns that could be those of a matrix, with a statement for a heading."""
        return [
            column
            for column in self.spare
            if Role.CODE not in column.heading.roles
            and (column.role is Role.OTHER or (column.role in WEIGHT_ROLES and _is_name(column)))
            and (column.mostly(is_value) or not column.cells)
        ]


_NAMES_A_SCALE = {Role.TERM, Role.ANSWER, Role.CONDITION, Role.CF}
_IN_A_SCALE = {*_NAMES_A_SCALE, Role.VALUE, Role.NAME, Role.DESCRIPTION}


def _is_sentence(cell: str) -> bool:
    return cell.count(" ") > 2


def _is_name(column: Column) -> bool:
    """`weight loss` may be a symptom, but `weight` and `cf_awal` are weights."""
    technical = re.search(r"(?<![a-z])(?:cf|bobot|nilai)", column.title, re.IGNORECASE)
    return bool(column.heading.foreign) and not technical and not column.named


def only_one(table: Table, columns: Sequence[Column], what: str, name: str) -> Column | None:
    """The column for something that a rule has one of."""
    if len(columns) > 1:
        titles = " and ".join(f'"{column.title}"' for column in columns[:2])
        raise table.error(f"both {titles} could hold {what}", f"choose with {option(name)}")
    return columns[0] if columns else None
