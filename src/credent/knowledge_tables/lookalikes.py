"""Tables that look like knowledge and are not: past results, and a scale of answers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from credent.knowledge_tables.entries import Entry
from credent.knowledge_tables.headings import Role, words_of
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.options import option
from credent.knowledge_tables.remarks import is_date
from credent.model.conditions import Pattern
from credent.tabular.cells import is_number, key_of

_RESULT_WORDS = words_of(
    """result history log report consultation case patient visit session answer response
    hasil riwayat histori laporan konsultasi kasus pasien pemeriksaan jawaban"""
)
_PERSON_WORDS = words_of("user username patient customer client member pengguna pasien")
#: A database stamps these on every table, so they do not say that a row is an event.
_STAMP_WORDS = words_of("created updated modified deleted added revised reviewed dibuat diubah")
_CODE = re.compile(r"[\w.-]+")


def set_aside_lookalikes(tables: Sequence[Table], chosen: Sequence[Table]) -> None:
    """Corrects their layouts. Those `chosen` by name hold rules, whatever they look like."""
    for table in tables:
        if table not in chosen and _holds_past_results(table):
            table.layout = Layout.RECORDS
    for table in filter(_lists_conditions, tables):
        others = [
            each for each in tables if each.layout is not Layout.RECORDS and each is not table
        ]
        if table not in chosen and not _is_referred_to(table, others):
            table.layout = Layout.SCALE if table.scale_columns() else Layout.OTHER


def check_no_past_results(entries: Sequence[Entry]) -> None:
    """Refuses a table with one sign of past results, beside one that holds the rules for them."""
    concluded: dict[Table, set[Pattern]] = defaultdict(set)
    for entry in entries:
        if entry.conclusion:
            concluded[entry.source.table].add(entry.conclusion)
    suspects = list(filter(_could_hold_past_results, concluded))
    known = set().union(*(concluded[table] for table in concluded if table not in suspects))
    for table in suspects:
        if concluded[table] <= known:
            raise table.error(
                "these rows could be rules, or past results of the rules in another table",
                f"name the tables of rules with {option('rule_table')}",
            )


def _holds_past_results(table: Table) -> bool:
    """It is named for results, and says when or for whom each came about."""
    is_list = any(each.code and each.name and each.code.is_unique for each in table.subjects)
    weighs = table.subjects and table.has_weights and not is_list
    if _is_knowledge(table) or not (table.layout is Layout.RULES or weighs):
        return False
    return _is_named_for_results(table) and (_is_personal(table) or any(map(is_date, table.spare)))


def _could_hold_past_results(table: Table) -> bool:
    events = (c for c in table.spare if is_date(c) and not words_of(c.title) & _STAMP_WORDS)
    has_sign = _is_named_for_results(table) or _is_personal(table) or any(events)
    return has_sign and not _is_knowledge(table)


def _is_knowledge(table: Table) -> bool:
    by_experts = Role.EXPERT in table.label or table.having(Role.MB, Role.MD, Role.EXPERT)
    return Role.RULE in table.label or bool(by_experts)


def _is_named_for_results(table: Table) -> bool:
    """By its own name or its id, unless "result" is just its word for a conclusion."""
    names = (table.grid.label, *(column.title for column in table.spare if column.says_code))
    own = set().union(*(words_of(c.title) for each in table.subjects for c in each.columns))
    return any(words_of(name) & _RESULT_WORDS - own for name in names)


def _is_personal(table: Table) -> bool:
    columns = (column for column in table.spare if not column.heading.roles & {Role.CF, Role.VALUE})
    return any(words_of(c.title) & _PERSON_WORDS and not c.holds_degrees for c in columns)


def _lists_conditions(table: Table) -> bool:
    """A "condition" may be a disease, or an answer such as "probably"."""
    return table.layout is Layout.LIST and table.subjects[0].key.role is Role.CONDITION


def _is_referred_to(table: Table, others: Sequence[Table]) -> bool:
    """By a code or a name. A number proves nothing where a heading says "disease"."""
    own = {key_of(cell) for column in table.subjects[0].columns for cell in column.cells}
    if any(text in own and not is_number(text) for other in others for text in _mentions(other)):
        return True
    ends = [each.conclusion.key for each in others if each.conclusion]
    return not any(Role.DISEASE in end.heading.roles or end.role is Role.CODE for end in ends)


def _mentions(table: Table) -> Iterator[str]:
    columns = [column for each in table.subjects for column in each.columns] or table.columns[:1]
    for text in {*table.grid.headings, *(cell for column in columns for cell in column.cells)}:
        yield key_of(text)
        yield from (key_of(word) for word in _CODE.findall(text) if not word.isalpha())
