"""Which columns of a table hold the premise, and which the conclusion."""

from __future__ import annotations

import re
from typing import NamedTuple

from credent.knowledge_tables.columns import Column, HeadedGrid
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.remarks import is_prose
from credent.tabular.cells import is_in_range, is_number, is_rule_code

#: The kinds of statement, each of which is evidence for the next.
KINDS = (Role.QUESTION, Role.SYMPTOM, Role.DISEASE)

#: A whole rule in one cell.
IF_THEN = re.compile(r"(?:IF|JIKA)\s(.+?)\s(?:THEN|MAKA)\s(.+)", re.IGNORECASE | re.DOTALL)

_LIST_OF_CONDITIONS = re.compile(r";|\b(?:AND|OR|DAN|ATAU)\b|\d\s*[,&+|]\s*\w*\d")


class Subject(NamedTuple):
    """The columns in which a row names a statement."""

    kind: Role
    code: Column | None
    name: Column | None

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.code, self.name) if column]

    @property
    def key(self) -> Column:
        return self.columns[0]


def find_topic(table: HeadedGrid) -> Role | None:
    """The kind of statement that a table is named after.

    A matrix has none: `symptoms.csv` may have its symptoms down the side or across the top.
    """
    kinds = [kind for kind in KINDS if kind in table.label]
    is_matrix = sum(column.mostly(is_in_range) for column in table.having(Role.OTHER)) > 1
    return kinds[0] if len(kinds) == 1 and Role.RULE not in table.label and not is_matrix else None


def find_subjects(table: HeadedGrid, topic: Role | None) -> tuple[list[Subject], Subject | None]:
    """The premise's parts and the conclusion. A list of names has only one or the other."""
    questions, symptoms = _about(table, topic, Role.QUESTION), _about(table, topic, Role.SYMPTOM)
    ifs, conditions = table.having(Role.IF), table.having(Role.CONDITION)
    ends = _about(table, topic, Role.DISEASE, Role.THEN)
    whole = next((column for column in table.columns if column.mostly(IF_THEN.fullmatch)), None)
    if whole and not ((ifs or symptoms) and ends and table.has_weights):
        return [Subject(Role.SYMPTOM, None, whole)], Subject(Role.DISEASE, None, whole)
    if ends:
        symptoms = ifs or symptoms or conditions
    elif symptoms and (asked := ifs or _first_tier(table, topic, questions, symptoms)):
        return _series(table, Role.QUESTION, asked), _subject(table, Role.SYMPTOM, symptoms)
    elif conditions and (symptoms or Role.CONDITION in table.label or conditions[0].says_code):
        ends = conditions
    else:
        symptoms = ifs or symptoms
    premises = _series(table, Role.SYMPTOM, symptoms) or _series(table, Role.QUESTION, questions)
    return premises, _subject(table, Role.DISEASE, ends) if ends else None


def _about(table: HeadedGrid, topic: Role | None, kind: Role, *others: Role) -> list[Column]:
    """The columns of a kind. `id` and `name` are among them in the table named after it."""
    own = table.having(kind, *others)
    if topic is not kind or any(column.named for column in own):
        return own
    code = [] if any(column.says_code for column in own) else table.having(Role.CODE)[:1]
    names = sorted(table.having(Role.NAME), key=is_prose)
    name = [] if any(not column.says_code for column in own) else names[:1]
    if code and _counts_rules(table, code[0], kind, [*own, *name]):
        code = []
    return [*own, *code, *name]


def _counts_rules(table: HeadedGrid, code: Column, kind: Role, names: list[Column]) -> bool:
    """Whether the `id` in a table of rules called `diagnosis` is the row's, not a disease's."""
    others = (Role.SYMPTOM, Role.IF) if kind is Role.DISEASE else (Role.DISEASE, Role.THEN)
    names = names or table.having(Role.CONDITION)
    is_serial = code.is_unique and (code.mostly(is_number) or code.mostly(is_rule_code))
    return bool(is_serial and table.having(*others) and names and not names[0].is_unique)


def _first_tier(
    table: HeadedGrid, topic: Role | None, questions: list[Column], symptoms: list[Column]
) -> list[Column]:
    """The questions that are evidence for symptoms, and not just the way to ask about them."""
    conditions = table.having(Role.CONDITION)
    if conditions and any(map(_LIST_OF_CONDITIONS.search, conditions[0].cells)):
        return conditions
    weighted = table.has_weights and len(symptoms) == 1 and topic is not Role.SYMPTOM
    coded = any(column.says_code or column.holds_codes for column in questions)
    return questions if coded or weighted or not symptoms[0].is_unique else []


def _series(table: HeadedGrid, kind: Role, columns: list[Column]) -> list[Subject]:
    """One subject, or one for each of `symptom 1`, `symptom 2` or the columns of an option."""
    if len(columns) > 1 and columns[0].named:
        return [_subject(table, kind, [column]) for column in columns]
    if len(columns) > 1 and all(column.heading.numbered for column in columns[1:]):
        codes = [Subject(kind, column, None) for column in columns if column.says_code]
        return codes or [Subject(kind, None, column) for column in columns]
    return [_subject(table, kind, columns)] if columns else []


def _subject(table: HeadedGrid, kind: Role, columns: list[Column]) -> Subject:
    codes = dict.fromkeys(column for column in columns if column.says_code) or dict.fromkeys(
        column for column in columns if column.holds_codes and Role.NAME not in column.heading.roles
    )
    name = next((column for column in columns if column not in codes), None)
    code = min(codes, key=lambda column: column.mostly(is_number), default=None)
    if code is None and name is not None:
        code = _code_beside(table, name)
    elif code is not None and code.named:
        names = (column for column in table.having(Role.OTHER) if Role.NAME in column.heading.roles)
        name = next((column for column in names if table.go_together(code, column)), None)
    return Subject(kind, code, name)


def _code_beside(table: HeadedGrid, name: Column) -> Column | None:
    """A column headed only `code`, if it stands next to these names and matches them."""
    if any(map(_LIST_OF_CONDITIONS.search, name.cells)):
        return None
    for column in table.having(Role.CODE):
        counts_rows = column.is_unique and column.mostly(is_number)
        is_for_rules = counts_rows or column.mostly(is_rule_code)
        is_next = abs(column.index - name.index) == 1
        if is_next and not is_for_rules and table.go_together(column, name):
            return column
    return None
