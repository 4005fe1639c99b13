"""The rows of a long table, or of one with a rule for each row, as entries."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from credent.errors import Place
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.doubts import check_spare_columns
from credent.knowledge_tables.glossary import Glossary
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.layouts import Table
from credent.knowledge_tables.options import TableOptions
from credent.knowledge_tables.premises import PremiseReader, collected, joined, listed_codes
from credent.knowledge_tables.subjects import IF_THEN, Subject
from credent.knowledge_tables.weights import Rating, WeightReader
from credent.model.conditions import And, Condition, Pattern
from credent.tabular.cells import DENIALS, TICKS, key_of
from credent.tabular.grid import Row

_INACTIVE = frozenset({"inactive", "disabled", "nonaktif", "tidak aktif"})
_ACTIVE = frozenset({*TICKS, "1", "active", "enabled", "aktif"})
_EMPTY_COLLECTIONS = frozenset({"[]", "{}", "()", "set()", "frozenset()"})
_THEN = re.compile(r"\A(?:THEN|MAKA)\s+")


class Source(NamedTuple):
    """The row that a rule, or a part of one, was read from."""

    table: Table
    row: Row

    @property
    def place(self) -> Place:
        return self.table.grid.place(self.row)


class Entry(NamedTuple):
    """A rule, or as much of one as a row gives. Its statements are the glossary's stand-ins."""

    source: Source
    code: str
    premise: Condition | None
    conclusion: Pattern | None
    ratings: tuple[Rating, ...]
    #: The column in which its weight is missing, if its table has weights.
    weight_column: str | None = None


class EntryReader:
    """Reads a table's conclusions at once, so that any table's premises may then use them."""

    def __init__(
        self, table: Table, glossary: Glossary, weights: WeightReader, options: TableOptions
    ) -> None:
        self._table, self._grid, self._glossary = table, table.grid, glossary
        self._weights, self._options = weights, options
        self._switches = switches_of(table)
        #: The columns that are read.
        self.columns = {
            *(column for subject in table.subjects for column in subject.columns),
            *filter(None, [table.rule_code]),
            *weights.all_columns,
            *(switch for switch in self._switches if is_understood(switch)),
        }
        check_spare_columns(table, self.columns, options)
        #: One cell holds both the premise and the conclusion.
        self._is_whole = len({subject.key for subject in table.subjects}) < len(table.subjects)
        self._rows = list(self._rows_with_rules())
        self._conclusions = [self._read_conclusions(row) for row in self._rows]

    def entries(self) -> Iterator[Entry]:
        listing = self._options.conditions is not None
        readers = [
            PremiseReader(self._glossary, subject.kind, subject.key, listing)
            for subject in self._table.premises
        ]
        columns, rule_code = self._weights.columns, self._table.rule_code
        weight_column = self._grid.column_name(columns[0].index) if columns else None
        for row, conclusions in zip(self._rows, self._conclusions):
            code = row.cells[rule_code.index] if rule_code else ""
            premise, ratings = self._read_premise(row, readers), tuple(self._weights.read(row))
            for conclusion in conclusions:
                source = Source(self._table, row)
                yield Entry(source, code, premise, conclusion, ratings, weight_column)

    def _rows_with_rules(self) -> Iterator[Row]:
        """The rows that are switched on, with the cells filled in that mean "as above"."""
        table = self._table
        groups = [subject.columns for subject in table.subjects] if len(table.premises) < 2 else []
        rows = self._grid.rows
        for columns in (*groups, [table.rule_code] if table.rule_code else []):
            rows = _filled_down(rows, columns)
        end = table.conclusion
        uses = Counter(key_of(row.cells[end.key.index]) for row in rows) if end else Counter()
        for row, typed, below in zip(rows, self._grid.rows, [*self._grid.rows[1:], None]):
            if is_switched_off(row, self._switches):
                table.skipped.add(row.number)
            elif self._is_rule(row, typed, below, uses):
                yield row

    def _is_rule(self, row: Row, typed: Row, below: Row | None, uses: Counter[str]) -> bool:
        """Whether a row is meant for a rule. `uses` counts the rows of each conclusion."""
        table = self._table
        named = [subject for subject in table.subjects if self._cell(typed, subject)]
        if len(table.subjects) < 2 or len(named) > 1 or self._weights.read(typed):
            return True
        if not named:
            table.skipped.add(row.number)
            return False
        [only] = named
        gives_a_name = len(only.columns) == 2 and all(typed.cells[c.index] for c in only.columns)
        if gives_a_name and self._weights.columns:
            return False
        if any(self._cell(row, each) for each in table.subjects if each.key.index < only.key.index):
            return True
        if below is not None and not self._cell(below, only):
            return False  # It heads the rows below it.
        # A conclusion such as "healthy" has no conditions. Among others of its name, one is lost.
        if only is table.conclusion and uses[key_of(row.cells[only.key.index])] == 1:
            table.skipped.add(row.number)
            return False
        return True

    def _read_conclusions(self, row: Row) -> Sequence[Pattern | None]:
        subject = self._table.conclusion
        if subject is None:
            return [None]
        column, text = self._needed(row, subject, "conclusion")
        whole = IF_THEN.fullmatch(text)
        text = whole[2] if whole and self._is_whole else _THEN.sub("", text)
        # A disease may share a symptom's name, but what a question leads to may be that symptom.
        by_any_name = any(each.kind is Role.QUESTION for each in self._table.premises)
        with self._grid.blaming(row, column.index):
            is_one = self._glossary.knows(subject.kind, text)
            texts = [text] if is_one else collected(text) or listed_codes(text)
            return [self._glossary.mention(subject.kind, t, by_any_name=by_any_name) for t in texts]

    def _read_premise(self, row: Row, readers: list[PremiseReader]) -> Condition | None:
        subjects = self._table.premises
        given = [
            (subject, reader)
            for subject, reader in zip(subjects, readers)
            if self._cell(row, subject)
        ]
        parts = []
        for subject, reader in given or zip(subjects[:1], readers):
            column, text = self._needed(row, subject, "condition")
            if self._is_whole:
                whole = IF_THEN.fullmatch(text)
                if whole is None:
                    raise self._grid.error(row, column.index, f'"{text}" is not IF ... THEN ...')
                text = f"IF {whole[1]}"
            with self._grid.blaming(row, column.index):
                parts.append(reader.read(text))
        return joined(And, parts) if parts else None

    def _needed(self, row: Row, subject: Subject, what: str) -> tuple[Column, str]:
        cell = self._cell(row, subject)
        if cell is None:
            raise self._grid.error(row, subject.key.index, f"the rule has no {what}")
        return cell

    def _cell(self, row: Row, subject: Subject) -> tuple[Column, str] | None:
        """The code in a row or, without one, the name. A list may define NA as a code."""
        for column in subject.columns:
            text = row.cells[column.index]
            is_listed = text == "NA" and self._glossary.knows(subject.kind, text)
            if (is_listed or column.is_filled(row)) and text not in _EMPTY_COLLECTIONS:
                return column, text
        return None


def switches_of(table: Table) -> list[Column]:
    """The columns that say whether a row is in use."""
    return [column for column in table.having(Role.ACTIVE) if not column.heading.foreign]


def is_switched_off(row: Row, switches: Sequence[Column]) -> bool:
    return any(_is_off(switch, row.cells[switch.index]) for switch in switches)


def is_understood(switch: Column) -> bool:
    return all(cell.casefold() in _ACTIVE or _is_off(switch, cell) for cell in set(switch.cells))


def _is_off(switch: Column, cell: str) -> bool:
    """A status of 0 may mean anything, but 0 under `active` does not."""
    is_no = cell.casefold() in {*DENIALS, "0"} and key_of(switch.title) != "status"
    return is_no or cell.casefold() in _INACTIVE


def _filled_down(rows: Sequence[Row], columns: Sequence[Column]) -> Sequence[Row]:
    """Fills blank cells from above, if these columns name each thing only on its first row."""
    values = [tuple(row.cells[column.index] for column in columns) for row in rows]
    given = [tuple(map(key_of, value)) for value in values if any(value)]
    blanks = len(rows) - len(given)
    # A cell that was just forgotten must not take its neighbour's value.
    is_habit = blanks > 1 and 3 * blanks >= len(rows) and all(map(tuple.__ne__, given, given[1:]))
    if not is_habit or not any(values[0]):
        return rows
    filled = []
    for row, value in zip(rows, values):
        if any(value):
            above = dict(zip((column.index for column in columns), value))
        filled.append(Row(row.number, tuple(above.get(at, c) for at, c in enumerate(row.cells))))
    return filled
