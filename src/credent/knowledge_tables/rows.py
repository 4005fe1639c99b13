"""Reads a long table, or a table with a rule in each row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from credent.errors import Place
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.glossary import Glossary, listed_codes
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.mapping import IF_THEN, Side, Table
from credent.knowledge_tables.premises import PremiseReader, collected, joined
from credent.knowledge_tables.weights import Rating, WeightReader
from credent.model.conditions import And, Condition
from credent.model.patterns import Pattern
from credent.tabular.cells import DENIALS, TICKS, key_of
from credent.tabular.grid import Row

#: What says no in a column such as `active`, as people type it and as databases store it.
OFF = frozenset({"0", "00", "\0", "f", *DENIALS})
INACTIVE = frozenset({"inactive", "disabled", "nonaktif", "tidak aktif"})
_ACTIVE = frozenset({*TICKS, "1", "active", "enabled", "aktif"})
_EMPTY_COLLECTIONS = frozenset({"[]", "{}", "()", "set()", "frozenset()"})
_THEN = re.compile(r"\A(?:THEN|MAKA)\s+")


class TableRow(NamedTuple):
    """The row that a rule, or a part of one, was read from."""

    table: Table
    row: Row

    @property
    def place(self) -> Place:
        return self.table.grid.place(self.row)


class RulePart(NamedTuple):
    """A rule, or the part of one that a row gives. Its statements are placeholders."""

    source: TableRow
    code: str
    premise: Condition | None
    conclusion: Pattern | None
    ratings: tuple[Rating, ...]
    #: The column in which its weight is missing, if its table has weights.
    weight_column: str | None = None


class RowReader:
    """Reads a table's conclusions at once, so that any table's premises may then use them."""

    def __init__(self, table: Table, glossary: Glossary, weights: WeightReader) -> None:
        self._table, self._grid = table, table.grid
        self._glossary, self._weights = glossary, weights
        #: One cell holds both the premise and the conclusion.
        self._is_whole = len({side.key for side in table.sides}) < len(table.sides)
        self._rows = list(self._rows_with_rules())
        self._conclusions = [self._read_conclusions(row) for row in self._rows]

    def parts(self) -> Iterator[RulePart]:
        listing = self._table.options.conditions is not None
        readers = [
            PremiseReader(self._glossary, side.kind, side.key, listing)
            for side in self._table.premises
        ]
        columns, rule_code = self._weights.mapping.numbers, self._table.rule_code
        weight_column = self._grid.column_name(columns[0].index) if columns else None
        for row, conclusions in zip(self._rows, self._conclusions):
            code = row.cells[rule_code.index] if rule_code else ""
            premise, ratings = self._read_premise(row, readers), tuple(self._weights.read(row))
            for conclusion in conclusions:
                yield RulePart(
                    TableRow(self._table, row), code, premise, conclusion, ratings, weight_column
                )

    def _rows_with_rules(self) -> Iterator[Row]:
        """The rows that are switched on, with the cells filled in that mean "as above"."""
        table = self._table
        groups = [side.columns for side in table.sides] if len(table.premises) < 2 else []
        rows = self._grid.rows
        groups.append([table.rule_code] if table.rule_code else [])
        for columns in () if self._grid.is_stored else groups:
            rows = _filled_down(rows, columns)
        end = table.conclusion
        uses = Counter(key_of(row.cells[end.key.index]) for row in rows) if end else Counter()
        for row, typed, below in zip(rows, self._grid.rows, [*self._grid.rows[1:], None]):
            if is_switched_off(row, table.switches):
                table.skipped.add(row.number)
            elif self._is_rule(row, typed, below, uses):
                yield row

    def _is_rule(self, row: Row, typed: Row, below: Row | None, uses: Counter[str]) -> bool:
        """Whether a row is meant for a rule. `uses` counts the rows of each conclusion."""
        table = self._table
        named = [side for side in table.sides if self._cell(typed, side)]
        if len(table.sides) < 2 or len(named) > 1 or self._weights.read(typed):
            return True
        if not named:
            table.skipped.add(row.number)
            return False
        [only] = named
        gives_a_name = len(only.columns) == 2 and all(typed.cells[c.index] for c in only.columns)
        if gives_a_name and self._weights.mapping.numbers:
            return False
        if any(self._cell(row, each) for each in table.sides if each.key.index < only.key.index):
            return True
        if below is not None and not self._cell(below, only):
            return False  # It is a heading for the rows below it.
        # A conclusion such as "healthy" has no conditions. If it has other rules, this is an error.
        if only is table.conclusion and uses[key_of(row.cells[only.key.index])] == 1:
            table.skipped.add(row.number)
            return False
        return True

    def _read_conclusions(self, row: Row) -> Sequence[Pattern | None]:
        side = self._table.conclusion
        if side is None:
            return [None]
        column, text = self._needed(row, side, "conclusion")
        whole = IF_THEN.fullmatch(text)
        text = whole["conclusion"] if whole and self._is_whole else _THEN.sub("", text)
        # A disease with a symptom's name is not that symptom, unless a question leads to it.
        by_any_name = any(each.kind is Topic.QUESTION for each in self._table.premises)
        with self._grid.blaming(row, column.index):
            is_one = self._glossary.knows(side.kind, text)
            texts = [text] if is_one else collected(text) or listed_codes(text)
            return [self._glossary.mention(side.kind, t, by_any_name=by_any_name) for t in texts]

    def _read_premise(self, row: Row, readers: list[PremiseReader]) -> Condition | None:
        sides = self._table.premises
        given = [(side, reader) for side, reader in zip(sides, readers) if self._cell(row, side)]
        parts = []
        for side, reader in given or zip(sides[:1], readers):
            column, text = self._needed(row, side, "condition")
            if self._is_whole:
                whole = IF_THEN.fullmatch(text)
                if whole is None:
                    raise self._grid.error(row, column.index, f'"{text}" is not IF ... THEN ...')
                text = f"IF {whole['premise']}"
            with self._grid.blaming(row, column.index):
                parts.append(reader.read(text))
        return joined(And, parts) if parts else None

    def _needed(self, row: Row, side: Side, what: str) -> tuple[Column, str]:
        cell = self._cell(row, side)
        if cell is None:
            raise self._grid.error(row, side.key.index, f"the rule has no {what}")
        return cell

    def _cell(self, row: Row, side: Side) -> tuple[Column, str] | None:
        """The code in a row or, without one, the name. A list may define NA as a code."""
        for column in side.columns:
            text = row.cells[column.index]
            is_listed = text == "NA" and self._glossary.knows(side.kind, text)
            if (is_listed or column.is_filled(row)) and text not in _EMPTY_COLLECTIONS:
                return column, text
        return None


def is_switched_off(row: Row, switches: Sequence[Column]) -> bool:
    return any(_is_off(switch, row.cells[switch.index]) for switch in switches)


def is_understood(switch: Column) -> bool:
    return all(cell.casefold() in _ACTIVE or _is_off(switch, cell) for cell in set(switch.cells))


def _is_off(switch: Column, cell: str) -> bool:
    """A status of 0 may mean anything, but 0 under `active` does not."""
    is_no = cell.casefold() in OFF and key_of(switch.title) != "status"
    return is_no or cell.casefold() in INACTIVE


def columns_read(table: Table, weights: WeightReader) -> set[Column]:
    return {
        *(column for side in table.sides for column in side.columns),
        *filter(None, [table.rule_code]),
        *weights.mapping.columns,
        *filter(is_understood, table.switches),
    }


def _filled_down(rows: Sequence[Row], columns: Sequence[Column]) -> Sequence[Row]:
    """Fills blank cells from above, if these columns name each thing only on its first row."""
    values = [tuple(row.cells[column.index] for column in columns) for row in rows]
    given = [tuple(map(key_of, value)) for value in values if any(value)]
    blanks = len(rows) - len(given)
    # A cell that was just forgotten must not take its neighbour's value.
    is_pattern = blanks > 1 and 3 * blanks >= len(rows) and all(map(tuple.__ne__, given, given[1:]))
    if not is_pattern or not any(values[0]):
        return rows
    filled = []
    for row, value in zip(rows, values):
        if any(value):
            above = dict(zip((column.index for column in columns), value))
        filled.append(Row(row.number, tuple(above.get(at, c) for at, c in enumerate(row.cells))))
    return filled
