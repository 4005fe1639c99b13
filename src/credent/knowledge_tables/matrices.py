"""A matrix: conditions one way, conclusions the other, and a weight where they meet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from credent.errors import CredentError
from credent.knowledge_tables.columns import WEIGHT_TOPICS, Column, is_date, is_id, is_remark
from credent.knowledge_tables.glossary import Glossary, Listed
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.mapping import Content, Side, Table
from credent.knowledge_tables.options import option
from credent.knowledge_tables.rows import RulePart, TableRow, is_switched_off, is_understood
from credent.knowledge_tables.weights import Rating, read_weight
from credent.model.patterns import Pattern
from credent.tabular.cells import (
    CROSSES,
    DENIALS,
    TICKS,
    is_in_range,
    is_number,
    is_summary,
    is_value,
    key_of,
)
from credent.tabular.grid import Row
from credent.values.cells import is_blank, read_number
from credent.values.terms import fold_term

_ACROSS = {
    Topic.QUESTION: Topic.SYMPTOM,
    Topic.SYMPTOM: Topic.DISEASE,
    Topic.DISEASE: Topic.SYMPTOM,
}
_DOWN = {"conditions": Topic.SYMPTOM, "conclusions": Topic.DISEASE}


def find_matrices(
    tables: Sequence[Table], glossary: Glossary, terms: Mapping[str, float], beside_rules: bool
) -> list[Table]:
    """A list with a column of numbers is no matrix if other tables hold the rules."""
    lists = [t for t in tables if t.content in (Content.LIST, Content.OTHER) and len(t.sides) < 2]
    possible = [table for table in lists if any(c.cells for c in _value_columns(table, terms))]
    known = [table for table in possible if has_known_headings(table, glossary)]
    return known if known or beside_rules else [each for each in possible if each.sides] or possible


def has_known_headings(table: Table, glossary: Glossary) -> bool:
    """Whether another table speaks of what this one has across its top."""
    titles = [column.title for column in table.value_columns() if not column.title.isdigit()]
    return any(glossary.knows(kind, title) for kind in _ACROSS for title in titles)


class MatrixReader:
    """Guesses the mapping of a matrix when it is made, with the help of the glossary."""

    def __init__(self, table: Table, glossary: Glossary, terms: Mapping[str, float]) -> None:
        self._table, self._glossary, self._terms = table, glossary, terms
        self._values = _value_columns(table, terms)
        #: The columns that name the rows.
        self._down = self._find_down()
        self._ticks = _ticks(self._values)
        self._columns = self._without_empty_repeats()
        #: The kind of statement in the headings.
        self._across = self._find_across()
        # Under `active`, 1 and 0 could be a symptom's cells.
        self._switches = [c for c in table.switches if is_understood(c) and not c.mostly(is_value)]
        self.columns_read = {*self._down.columns, *self._columns, *self._switches}

    def parts(self) -> Iterator[RulePart]:
        table, grid, headings = self._table, self._table.grid, self._read_headings()
        self._check_unused_columns()
        concludes_rows = self._down.kind is Topic.DISEASE or self._across is Topic.QUESTION
        for row, name in self._read_names():
            if is_switched_off(row, self._switches):
                table.skipped.add(row.number)
                continue
            source, place = TableRow(table, row), grid.place(row)
            for heading, column in headings.items():
                if not self._is_rule(cell := row.cells[column.index]):
                    continue
                ratings: tuple[Rating, ...] = ()
                if self._ticks is None:
                    with grid.blaming(row, column.index):
                        cf = read_weight(cell, "", self._terms)
                    if not cf:
                        continue
                    ratings = (Rating(cf, place, column=column.title),)
                premise, conclusion = (heading, name) if concludes_rows else (name, heading)
                yield RulePart(source, "", premise, conclusion, ratings)

    def _is_rule(self, cell: str) -> bool:
        if is_blank(cell):
            return False
        return read_number(cell) != 0 if self._ticks is None else cell.casefold() in self._ticks

    def _without_empty_repeats(self) -> list[Column]:
        """A column that holds no rule is left out if another has its heading, or if it has none."""
        with_rules = {c for c in self._values if any(map(self._is_rule, set(c.cells)))}
        seen = {"", *(key_of(column.title) for column in with_rules)}
        kept = []
        for column in self._values:
            if column in with_rules or key_of(column.title) not in seen:
                kept.append(column)
                seen.add(key_of(column.title))
        return kept

    def _find_down(self) -> Side:
        table = self._table
        down = table.sides[0] if table.sides else _unheaded(table, self._values)
        if table.options.rows:
            return down._replace(kind=_DOWN[table.options.rows])
        if table.sides:
            return down
        kinds = [kind for kind in _DOWN.values() if self._could_go_down(kind, down.key)]
        if len(kinds) != 1:
            raise table.error(
                "this looks like a matrix, but its direction is unclear: "
                f"{table.grid.column_name(down.key.index)} could hold conditions or conclusions",
                f'head that column "symptom" or "disease", or pass {option("rows")}',
            )
        return down._replace(kind=kinds[0])

    def _could_go_down(self, kind: Topic, names: Column) -> bool:
        knows = self._glossary.knows
        if any(knows(_ACROSS[kind], c.title) for c in self._values if not c.title.isdigit()):
            return True
        return kind in self._glossary.lists and all(knows(kind, cell) for cell in names.cells)

    def _find_across(self) -> Topic:
        """Usually the other of symptom and disease, but a matrix may join questions to either."""
        down, knows = self._down.kind, self._glossary.knows
        for kind in (_ACROSS[down], *_ACROSS):
            if kind is not down and all(knows(kind, column.title) for column in self._columns):
                return kind
        return _ACROSS[down]

    def _read_headings(self) -> dict[Pattern, Column]:
        grid = self._table.grid
        for column in self._table.spare:
            if column.heading.topics & {Topic.MB, Topic.MD} and column.heading.is_qualified:
                cause = "a matrix holds one cf for each rule"
                hint = "give each rule a row, with a column for MB and one for MD"
                raise grid.error(grid.header, column.index, cause, hint)
        headings: dict[Pattern, Column] = {}
        for column in self._columns:
            with grid.blaming(grid.header, column.index):
                if not column.title:
                    raise CredentError("these weights have no heading")
                heading = self._glossary.mention(self._across, column.title, by_any_name=False)
                if (first := headings.setdefault(heading, column)) is not column:
                    raise CredentError(f"this repeats {grid.column_name(first.index)}")
        return headings

    def _read_names(self) -> Iterator[tuple[Row, Pattern]]:
        grid, down, glossary = self._table.grid, self._down, self._glossary
        seen: dict[Pattern, Row] = {}
        for row in grid.rows:
            texts = [row.cells[column.index] for column in down.columns if row.cells[column.index]]
            has_rules = any(self._is_rule(row.cells[column.index]) for column in self._columns)
            if not (has_rules or texts):
                self._table.skipped.add(row.number)
                continue
            with grid.blaming(row, down.key.index):
                if not texts:
                    raise CredentError("these weights have no name")
                key, text = texts[0], texts[-1]
                if len(texts) == 2:
                    glossary.define(Listed(down.kind, key, text, grid.place(row), down.name))
                name = glossary.mention(down.kind, key, by_any_name=False)
                if has_rules and seen.setdefault(name, row) is not row:
                    raise CredentError(
                        f'"{text}" is also in row {seen[name].number}, and a matrix has it once',
                        hint="if the rows are cases, `credent learn` makes rules from them, "
                        f"and {option('rule_table')} leaves them out",
                    )
            yield row, name

    def _check_unused_columns(self) -> None:
        """Any column of a matrix could hold rules, whatever its heading."""
        used = {*self.columns_read, *self._values}
        # Ticks may have their weights in a column beside them, which is read as in a list.
        weights = [column for column in self._table.columns if column.topic in WEIGHT_TOPICS]
        if self._ticks and any(column.named or column.holds_degrees for column in weights):
            used.update(weights)
        for column in self._table.columns:
            if column not in used and _could_hold_rules(column):
                raise self._table.unused_column_error(
                    column,
                    "could hold rules of this matrix, but is not read",
                    "if it does, write a weight or a tick in each cell, and reword a heading "
                    'that has another meaning here, as "body weight" for "weight"',
                )


def _could_hold_rules(column: Column) -> bool:
    if not column.cells or is_summary(column.title):
        return False
    if is_remark(column):
        return column.mostly(is_in_range) and not is_id(column)
    is_unknown = column.topic is Topic.OTHER and Topic.NAME not in column.heading.topics
    return is_unknown or column.mostly(is_value)


def _value_columns(table: Table, terms: Mapping[str, float]) -> list[Column]:
    """The columns of weights, even those in which every cell is bad."""
    plain = set(table.value_columns())
    unknown = {column for column in table.spare if column.topic is Topic.OTHER}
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


def _unheaded(table: Table, values: Sequence[Column]) -> Side:
    before = [c for c in table.columns if c.index < values[0].index and c.cells]
    codes = [
        c for c in before if c.topic is Topic.CODE or (c.holds_codes and not c.mostly(is_number))
    ]
    names = [c for c in before if c not in codes and not c.mostly(is_number)]
    if len(names) > 1 or not (codes or names):
        raise table.unknown_layout_error()
    return Side(Topic.OTHER, next(iter(codes), None), next(iter(names), None))


def _ticks(columns: Sequence[Column]) -> set[str] | None:
    """The marks that stand for a rule, or None if the matrix holds weights."""
    marks = {cell.casefold() for column in columns for cell in set(column.cells)}
    numbers = {mark: read_number(mark) for mark in marks - TICKS - CROSSES - DENIALS}
    if not set(numbers.values()) <= {0.0, 1.0}:
        return None
    ticks = (marks & TICKS) | {mark for mark, number in numbers.items() if number}
    return ticks or marks & CROSSES
