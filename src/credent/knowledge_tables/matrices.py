"""A matrix: conditions one way, conclusions the other, and a weight where they meet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from credent.errors import CredentError
from credent.knowledge_tables.columns import WEIGHT_ROLES, Column
from credent.knowledge_tables.doubts import check_matrix_columns
from credent.knowledge_tables.entries import (
    Entry,
    Source,
    is_switched_off,
    is_understood,
    switches_of,
)
from credent.knowledge_tables.glossary import Glossary, Item
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.remarks import is_date, is_id, is_remark
from credent.knowledge_tables.subjects import Subject
from credent.knowledge_tables.weights import Rating, read_weight
from credent.model.conditions import Pattern
from credent.tabular.cells import (
    CROSSES,
    DENIALS,
    TICKS,
    is_in_range,
    is_number,
    is_value,
    key_of,
)
from credent.tabular.grid import Row
from credent.values.cells import is_blank, read_number
from credent.values.terms import fold_term

_ACROSS = {Role.QUESTION: Role.SYMPTOM, Role.SYMPTOM: Role.DISEASE, Role.DISEASE: Role.SYMPTOM}
_DOWN = {"conditions": Role.SYMPTOM, "conclusions": Role.DISEASE}


def could_be_matrix(table: Table, terms: Mapping[str, float]) -> bool:
    unsorted = table.layout in (Layout.LIST, Layout.OTHER) and len(table.subjects) < 2
    return unsorted and any(column.cells for column in _value_columns(table, terms))


def has_known_headings(table: Table, glossary: Glossary) -> bool:
    """Whether another table speaks of what this one has across its top."""
    titles = [column.title for column in table.value_columns() if not column.title.isdigit()]
    return any(glossary.knows(kind, title) for kind in _ACROSS for title in titles)


def read_matrix(
    table: Table, glossary: Glossary, options: TableOptions, terms: Mapping[str, float]
) -> tuple[list[Entry], set[Column]]:
    """Its entries, and the columns that are read."""
    grid, values = table.grid, _value_columns(table, terms)
    down = _names_down(table, values, glossary, options)
    ticks = _ticks(values)
    columns = _without_idle_repeats(values, ticks)
    # Under `active`, 1 and 0 could be a symptom's cells.
    switches = [c for c in switches_of(table) if is_understood(c) and not c.mostly(is_value)]
    across = _kind_across(down.kind, columns, glossary)
    tops = _read_top(table, columns, across, glossary)
    read = {*down.columns, *columns, *switches}
    # Ticks may have their weights in a column beside them, which is read as in a list.
    weights = [column for column in table.columns if ticks and column.role in WEIGHT_ROLES]
    if not any(column.named or column.holds_degrees for column in weights):
        weights = []
    check_matrix_columns(table, {*read, *values, *weights})
    entries = []
    for row, side in _read_side(table, down, columns, ticks, glossary):
        if is_switched_off(row, switches):
            table.skipped.add(row.number)
            continue
        source, place = Source(table, row), grid.place(row)
        for column, top in zip(columns, tops):
            cell = row.cells[column.index]
            if _is_no_rule(cell, ticks):
                continue
            ratings: tuple[Rating, ...] = ()
            if ticks is None:
                with grid.blaming(row, column.index):
                    ratings = (Rating(read_weight(cell, "", terms), place, column=column.title),)
            if not ratings or ratings[0].cf:
                is_concluded = down.kind is Role.DISEASE or across is Role.QUESTION
                premise, conclusion = (top, side) if is_concluded else (side, top)
                entries.append(Entry(source, "", premise, conclusion, ratings))
    return entries, read


def _is_no_rule(cell: str, ticks: set[str] | None) -> bool:
    return is_blank(cell) or (
        read_number(cell) == 0 if ticks is None else cell.casefold() not in ticks
    )


def _without_idle_repeats(columns: Sequence[Column], ticks: set[str] | None) -> list[Column]:
    """A column that holds no rule is left out if another has its heading, or if it has none."""
    busy = {c for c in columns if not all(_is_no_rule(cell, ticks) for cell in set(c.cells))}
    seen = {"", *(key_of(column.title) for column in busy)}
    kept = []
    for column in columns:
        if column in busy or key_of(column.title) not in seen:
            kept.append(column)
            seen.add(key_of(column.title))
    return kept


def _value_columns(table: Table, terms: Mapping[str, float]) -> list[Column]:
    """The columns of weights, even those in which every cell is bad."""
    plain = set(table.value_columns())
    unknown = {column for column in table.spare if column.role is Role.OTHER}
    plain |= {column for column in unknown if column.mostly(lambda cell: fold_term(cell) in terms)}
    # Years and serial numbers are too large for weights.
    labels = {c for c in plain if (is_id(c) or is_date(c)) and not all(map(is_in_range, c.cells))}
    labels -= {column for column in labels if column.holds_degrees}
    plain, unknown = plain - labels, unknown - labels
    first = min((column.index for column in plain if column.cells), default=None)

    def holds_notes(column: Column) -> bool:
        if first is None or (column.index < first and 2 * len(column.cells) > len(table.grid.rows)):
            return True
        is_wordy = any(cell.count(" ") > 1 for cell in column.cells)
        return not any(map(is_value, column.cells)) and (is_wordy or is_remark(column))

    return [c for c in table.columns if c in plain or (c in unknown and not holds_notes(c))]


def _names_down(
    table: Table, values: Sequence[Column], glossary: Glossary, options: TableOptions
) -> Subject:
    """The columns that name the rows, and the kind of statement that they hold."""
    headed = table.subjects[0] if table.subjects else None
    subject = headed or _unheaded(table, values)
    kind = _DOWN.get(options.rows or "") or _kind_down(headed, subject.key, values, glossary)
    if kind is None:
        raise table.error(
            "this looks like a matrix, but its direction is unclear: "
            f"{table.grid.column_name(subject.key.index)} could hold conditions or conclusions",
            f'head that column "symptom" or "disease", or pass {option("rows")}',
        )
    return subject._replace(kind=kind)


def _unheaded(table: Table, values: Sequence[Column]) -> Subject:
    before = [c for c in table.columns if c.index < values[0].index and c.cells]
    codes = [
        c for c in before if c.role is Role.CODE or (c.holds_codes and not c.mostly(is_number))
    ]
    names = [c for c in before if c not in codes and not c.mostly(is_number)]
    if len(names) > 1 or not (codes or names):
        raise unknown_layout(table)
    return Subject(Role.OTHER, next(iter(codes), None), next(iter(names), None))


def unknown_layout(table: Table) -> CredentError:
    titles = ", ".join(f'"{column.title}"' for column in table.columns[:8])
    return table.error(
        f"the headings {titles} do not say where the conditions and the conclusions are",
        f"name them with {option('if_column')} and {option('then_column')}. "
        "Linked tables are loaded together, as a folder or a workbook",
    )


def _kind_down(
    headed: Subject | None, names: Column, values: Sequence[Column], glossary: Glossary
) -> Role | None:
    if headed:
        return headed.kind
    fitting = [
        kind
        for kind in _DOWN.values()
        if any(glossary.knows(_ACROSS[kind], c.title) for c in values if not c.title.isdigit())
        or (kind in glossary.lists and _all_known(names, kind, glossary))
    ]
    return fitting[0] if len(fitting) == 1 else None


def _all_known(names: Column, kind: Role, glossary: Glossary) -> bool:
    return all(glossary.knows(kind, cell) for cell in names.cells)


def _kind_across(down: Role, columns: Sequence[Column], glossary: Glossary) -> Role:
    """Usually the other of symptom and disease, but a matrix may join questions to either."""
    for kind in (_ACROSS[down], *_ACROSS):
        if kind is not down and all(glossary.knows(kind, column.title) for column in columns):
            return kind
    return _ACROSS[down]


def _read_top(
    table: Table, columns: Sequence[Column], kind: Role, glossary: Glossary
) -> list[Pattern]:
    grid = table.grid
    tops: dict[Pattern, Column] = {}
    for column in table.spare:
        if column.heading.roles & {Role.MB, Role.MD} and column.heading.is_qualified:
            hint = "give each rule a row, with a column for MB and one for MD"
            raise grid.error(grid.header, column.index, "a matrix holds one cf for each rule", hint)
    for column in columns:
        with grid.blaming(grid.header, column.index):
            if not column.title:
                raise CredentError("these weights have no heading")
            first = tops.setdefault(glossary.mention(kind, column.title, by_any_name=False), column)
            if first is not column:
                raise CredentError(f"this repeats {grid.column_name(first.index)}")
    return list(tops)


def _read_side(
    table: Table,
    down: Subject,
    columns: Sequence[Column],
    ticks: set[str] | None,
    glossary: Glossary,
) -> Iterator[tuple[Row, Pattern]]:
    grid = table.grid
    seen: dict[Pattern, Row] = {}
    for row in grid.rows:
        texts = [row.cells[column.index] for column in down.columns if row.cells[column.index]]
        is_idle = all(_is_no_rule(row.cells[column.index], ticks) for column in columns)
        if is_idle and not texts:
            table.skipped.add(row.number)
            continue
        with grid.blaming(row, down.key.index):
            if not texts:
                raise CredentError("these weights have no name")
            if len(texts) == 2:
                glossary.define(Item(down.kind, texts[0], texts[1], grid.place(row), down.name))
            side = glossary.mention(down.kind, texts[0], by_any_name=False)
            if not is_idle and seen.setdefault(side, row) is not row:
                raise CredentError(
                    f'"{texts[-1]}" is also in row {seen[side].number}, and a matrix has it once',
                    hint="if the rows are cases, `credent learn` makes rules from them, "
                    f"and {option('rule_table')} leaves them out",
                )
        yield row, side


def _ticks(columns: Sequence[Column]) -> set[str] | None:
    """The marks that stand for a rule, or None if the matrix holds weights."""
    marks = {cell.casefold() for column in columns for cell in set(column.cells)}
    numbers = {mark: read_number(mark) for mark in marks - TICKS - CROSSES - DENIALS}
    if not set(numbers.values()) <= {0.0, 1.0}:
        return None
    ticks = (marks & TICKS) | {mark for mark, number in numbers.items() if number}
    return ticks or marks & CROSSES
