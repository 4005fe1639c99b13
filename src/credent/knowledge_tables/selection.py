"""Guesses which tables to leave out: past results, scales of answers and hidden sheets."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from credent.errors import CredentError, Place
from credent.files import FilePath
from credent.knowledge_tables.columns import is_date
from credent.knowledge_tables.headings import Topic, words_of
from credent.knowledge_tables.mapping import Content, Table
from credent.knowledge_tables.options import option
from credent.model.patterns import Pattern
from credent.tabular.cells import is_number, key_of
from credent.tabular.files import hidden_sheets, read_grids
from credent.tabular.grid import Grid
from credent.values.near_misses import did_you_mean

HIDDEN_SHEET = "a hidden sheet"

_RESULT_WORDS = words_of(
    """result history log report consultation case patient visit session answer response
    hasil riwayat histori laporan konsultasi kasus pasien pemeriksaan jawaban"""
)
_PERSON_WORDS = words_of("user username patient customer client member pengguna pasien")
#: A database adds these to every table, so they do not say that a row is an event.
_STAMP_WORDS = words_of("created updated modified deleted added revised reviewed dibuat diubah")
_TIME_WORDS = words_of("date time timestamp datetime tanggal tgl waktu")
#: Words that add nothing to the heading of a case's date or person, as in `date of diagnosis`.
_NEUTRAL_WORDS = words_of("id code name of diagnosis kode nama diagnosa")
_CODE = re.compile(r"[\w.-]+")


def leave_out_non_rules(tables: Sequence[Table], chosen: Sequence[Table]) -> None:
    """Marks past results and scales of answers. A table `chosen` by name is never marked."""
    for table in tables:
        if table not in chosen and _looks_like_past_results(table):
            could_be_rules = table.content in (Content.RULES, Content.RULE_PARTS)
            if could_be_rules and len(tables) > 1 and not (chosen or _records_cases(table)):
                raise _rules_or_results(table)
            table.content = Content.RECORDS
    for table in filter(_lists_conditions, tables):
        others = [
            each for each in tables if each.content is not Content.RECORDS and each is not table
        ]
        if table not in chosen and not _is_referred_to(table, others):
            table.content = Content.SCALE if table.scale_columns() else Content.OTHER


def check_no_past_results(conclusions: Iterable[tuple[Table, Pattern | None]]) -> None:
    """Refuses a table with one sign of past results, beside one that holds the rules for them."""
    concluded: dict[Table, set[Pattern]] = defaultdict(set)
    for table, conclusion in conclusions:
        if conclusion:
            concluded[table].add(conclusion)
    suspects = list(filter(_could_hold_past_results, concluded))
    known = set().union(*(concluded[table] for table in concluded if table not in suspects))
    for table in suspects:
        if concluded[table] <= known:
            raise _rules_or_results(table)


def _rules_or_results(table: Table) -> CredentError:
    cause = "these rows could be rules, or past results of the rules in another table"
    return table.error(cause, f"name the tables of rules with {option('rule_table')}")


def _looks_like_past_results(table: Table) -> bool:
    """It is named for results, and has some column about dates or people."""
    is_list = any(each.code and each.name and each.code.is_unique for each in table.sides)
    weighs = table.sides and table.has_weights and not is_list
    if _is_knowledge(table) or not (table.content is Content.RULES or weighs):
        return False
    return _is_named_for_results(table) and (_is_personal(table) or any(map(is_date, table.spare)))


def _records_cases(table: Table) -> bool:
    """Whether a column gives the date or the person of a case. `updated_at` gives neither."""
    has_result_ids = any(c.says_code and words_of(c.title) & _RESULT_WORDS for c in table.spare)
    for column in table.spare:
        words = words_of(column.title) - _NEUTRAL_WORDS
        if words and words <= _PERSON_WORDS:
            return True
        is_creation = has_result_ids and "created" in words
        if is_date(column) and (is_creation or words <= _TIME_WORDS | _RESULT_WORDS):
            return True
    return False


def _could_hold_past_results(table: Table) -> bool:
    events = (c for c in table.spare if is_date(c) and not words_of(c.title) & _STAMP_WORDS)
    has_sign = _is_named_for_results(table) or _is_personal(table) or any(events)
    return has_sign and not _is_knowledge(table)


def _is_knowledge(table: Table) -> bool:
    by_experts = Topic.EXPERT in table.label or table.having(Topic.MB, Topic.MD, Topic.EXPERT)
    return Topic.RULE in table.label or bool(by_experts)


def _is_named_for_results(table: Table) -> bool:
    """In its name or the heading of its id, unless its conclusions are headed "result" too."""
    names = (table.grid.label, *(column.title for column in table.spare if column.says_code))
    own = set().union(*(words_of(c.title) for each in table.sides for c in each.columns))
    return any(words_of(name) & _RESULT_WORDS - own for name in names)


def _is_personal(table: Table) -> bool:
    columns = (
        column for column in table.spare if not column.heading.topics & {Topic.CF, Topic.VALUE}
    )
    return any(words_of(c.title) & _PERSON_WORDS and not c.holds_degrees for c in columns)


def _lists_conditions(table: Table) -> bool:
    """A "condition" may be a disease, or an answer such as "probably"."""
    return table.content is Content.LIST and table.sides[0].key.topic is Topic.CONDITION


def _is_referred_to(table: Table, others: Sequence[Table]) -> bool:
    """By a code or a name. A number is not enough if a heading says "disease"."""
    own = {key_of(cell) for column in table.sides[0].columns for cell in column.cells}
    if any(text in own and not is_number(text) for other in others for text in _mentions(other)):
        return True
    ends = [each.conclusion.key for each in others if each.conclusion]
    return not any(Topic.DISEASE in end.heading.topics or end.topic is Topic.CODE for end in ends)


def _mentions(table: Table) -> Iterator[str]:
    columns = [column for each in table.sides for column in each.columns] or table.columns[:1]
    for text in {*table.grid.headings, *(cell for column in columns for cell in column.cells)}:
        yield key_of(text)
        yield from (key_of(word) for word in _CODE.findall(text) if not word.isalpha())


def chosen_tables(tables: Sequence[Table], names: str | None) -> Sequence[Table]:
    """The tables that an option names."""
    if not names:
        return []
    labels = {key_of(table.grid.label): table.grid.label for table in tables}
    keys = table_keys(names, labels)
    for missing in sorted(keys - labels.keys()):
        hint = did_you_mean(missing, labels.values()) or f"there are {', '.join(labels.values())}"
        raise CredentError(f'there is no table "{missing}"', hint=hint)
    return [table for table in tables if key_of(table.grid.label) in keys]


def table_keys(names: str, labels: Collection[str]) -> set[str]:
    """The keys of the tables in an option's text, where a file may have its suffix."""
    wanted = [key_of(names)] if key_of(names) in labels else map(key_of, names.split(","))
    return {key if key in labels else key.rpartition(".")[0] or key for key in wanted}


def read_wanted_grids(
    paths: Sequence[FilePath], shown: Sequence[Grid], rule_table: str | None
) -> tuple[list[Grid], list[tuple[Place, str]]]:
    """The grids, with any hidden sheet that the option names; and the other hidden sheets."""
    grids = list(shown)
    sheets = [sheet for path in paths for sheet in hidden_sheets(path)]
    visible = {key_of(grid.label) for grid in grids}
    wanted = table_keys(rule_table or "", visible | {key_of(sheet.label) for sheet in sheets})
    unread = []
    for sheet in sheets:
        if key_of(sheet.label) in wanted - visible:
            grids += read_grids(sheet.workbook, sheet=sheet.label)
        else:
            unread.append((Place(sheet.name), HIDDEN_SHEET))
    return grids, unread


def is_annotated_list(table: Table) -> bool:
    """A list of diseases that also describes their symptoms, or the reverse."""
    listed = [side for side in table.sides if side.kind is table.topic]
    in_prose = not any(each.code for each in table.sides if each not in listed)
    is_list = any(side.code and side.name and side.code.is_unique for side in listed)
    return is_list and in_prose and not table.has_weights and table.topic is not Topic.QUESTION
