"""Fills the glossary from the tables that give codes their names."""

from __future__ import annotations

from collections.abc import Sequence

from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.glossary import Glossary, Item
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.premises import listed_codes
from credent.knowledge_tables.remarks import is_prose, is_remark
from credent.knowledge_tables.subjects import Subject
from credent.tabular.cells import is_number

#: Where a list has no column of names, what serves as one.
_STAND_INS = (Role.NAME, Role.QUESTION, Role.FACT, Role.DESCRIPTION, Role.OTHER)


def read_glossary(tables: Sequence[Table], chosen: Sequence[Table]) -> Glossary:
    """Lists come first, and among them those that are named after what they list."""
    glossary = Glossary()
    tables = [table for table in tables if table in chosen or not _reuses_codes(table)]
    lists = [table for table in tables if table.layout is Layout.LIST and len(table.subjects) == 1]
    for table in sorted(lists, key=lambda table: (not table.topic, not table.subjects[0].name)):
        _read_list(table, glossary, is_chosen=table in chosen)
    beside_rules = [each for each in tables if each.layout in (Layout.RULES, Layout.RULE_PARTS)]
    for table in sorted(beside_rules, key=lambda table: not table.topic):
        for subject in table.subjects:
            if subject.code and subject.name:
                _define_rows(table, subject, glossary, is_chosen=table in chosen)
                if table.topic is subject.kind and subject.code.is_unique:
                    glossary.lists.setdefault(subject.kind, table.grid.name)
    return glossary


def _reuses_codes(table: Table) -> bool:
    """Whether what look like its names are something else, such as the answers of past users."""
    named = [(each.name, each.code) for each in table.subjects if each.code and each.name]
    is_list = table.layout is Layout.LIST and table.topic and len(table.label) == 1
    return not is_list and not all(table.follows(name, code) for name, code in named)


def _read_list(table: Table, glossary: Glossary, is_chosen: bool) -> None:
    kind, code, name = subject = table.subjects[0]
    is_named_for_it = table.topic is kind
    if name is None and (is_named_for_it or (kind not in glossary.lists and subject.key.is_unique)):
        name = _stand_in(table, subject.key)
    if name is None or not (code or is_named_for_it or table.having(Role.CODE)):
        return
    keys = table.having(Role.CODE, Role.NUMBER)
    if code is None and keys and (is_named_for_it or keys[0].role is Role.CODE):
        code = keys[0] if keys[0].is_unique else None
    subject = Subject(kind, code, name)
    _define_rows(table, subject, glossary, is_chosen)
    if code:
        glossary.lists.setdefault(kind, table.grid.name)
    else:
        glossary.lists_without_codes.setdefault(kind, table.grid.name)


def _stand_in(table: Table, code: Column) -> Column | None:
    columns = [column for role in _STAND_INS for column in table.having(role)]
    texts = [c for c in columns if c is not code and c.cells and not c.mostly(is_number)]
    if not texts or texts[0].role is Role.NAME:
        return next(iter(texts), None)
    unknown = [column for column in texts if column.role is Role.OTHER and not is_remark(column)]
    names = [column for column in unknown if Role.NAME in column.heading.roles]
    if texts[0].role is Role.DESCRIPTION and is_prose(texts[0]):
        names += [c for c in unknown if c.index < texts[0].index and c.is_unique]
    return (names or texts)[0]


def _other_codes(table: Table, subject: Subject) -> list[Column]:
    """A database's `id` beside `kode_gejala`: other tables may refer to either."""
    roles = (subject.kind, Role.CODE) if table.topic is subject.kind else (subject.kind,)
    return [c for c in table.columns if c.role in roles and c.says_code and c is not subject.code]


def _define_rows(table: Table, subject: Subject, glossary: Glossary, is_chosen: bool) -> None:
    grid, others = table.grid, _other_codes(table, subject)
    is_name = subject.name is not None and subject.name.role not in _STAND_INS[1:]
    # A table that an option left out may add to a list, but its word does not count against one.
    names_column = (
        subject.name if is_name and (is_chosen or subject.kind not in glossary.lists) else None
    )
    for row in grid.rows:
        code, name = (
            row.cells[column.index] if column and column.is_filled(row) else ""
            for column in (subject.code, subject.name)
        )
        codes = listed_codes(code)
        names = [name] if len(codes) == 1 else name.split(";" if ";" in name else ",")
        if not name or (subject.code and not code) or len(codes) != len(names):
            if table.layout is Layout.LIST:
                table.skipped.add(row.number)
            continue
        with grid.blaming(row, subject.key.index):
            for each_code, each_name in zip(codes, names):
                item = Item(
                    subject.kind, each_code, each_name.strip(), grid.place(row), names_column
                )
                if glossary.define(item, [row.cells[column.index] for column in others]):
                    table.taken.update(subject.columns + others)
