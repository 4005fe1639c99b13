"""What the IF columns test, and the type of those that no INPUT declares."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from credent.decision_tables.cells import ANYTHING, CellTest, IfCell, Numerals, read_if_cell
from credent.decision_tables.layout import DecisionTable, TableColumn
from credent.errors import CredentError
from credent.language.declarations import RESERVED, Declared, check_name
from credent.model.inputs import ONE_OF, Input, name_key
from credent.tabular.grid import Row
from credent.values.kinds import DATE, NUMBER, TEXT, TIME, kind_of_value

_WORDS = re.compile(r"[\w. ]+")
#: A spreadsheet saves dates in its user's form. As text, they would fit no date that is given.
_LOCAL_DATE = re.compile(
    r"(?:\d\d?([-/.])\d\d?\1\d{4}|\d{4}([-/.])\d\d?\2\d\d?|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Z][a-z]+[- ](?:\d\d)?\d\d|[A-Z][a-z]{2} \d\d?,? \d{4})(?: \d\d?:|$)"
)


class TestedColumn:
    """An IF column that names what it tests, with each of its distinct cells taken apart."""

    def __init__(self, table: DecisionTable, column: TableColumn, numerals: Numerals) -> None:
        self.grid, self.at, self.numerals = table.grid, column.at, numerals
        #: A name or an expression.
        self.subject = column.subject
        self.cells: dict[str, tuple[Row, IfCell]] = {}
        for text, row in table.distinct(column).items():
            if text not in ANYTHING:
                with self.grid.blaming(row, self.at):
                    self.cells[text] = row, read_if_cell(text)

    def find_name(self, names: dict[str, str]) -> bool:
        """Whether its subject is a name. One that `names` has by its folded form is spelled so."""
        key = name_key(self.subject)
        if self.subject in names.values() or key in names:
            self.subject = self.subject if self.subject in names.values() else names[key]
            return True
        words = self.subject.lower().split()
        if not _WORDS.fullmatch(self.subject) or (words[1:] and RESERVED.intersection(words)):
            return False
        with self.grid.blaming(self.grid.header, self.at):
            if "is" in words[1:-1]:
                hint = "put sentences under the heading IF, or join the words of a name with _"
                raise CredentError(f'"{self.subject}" is a sentence, and no name', hint=hint)
            self.subject = names[key] = self.subject.replace(" ", "_")
            check_name(self.subject, None)
        return True

    def operands(self) -> Iterator[tuple[Row, CellTest, Any]]:
        """Each test with its value, which is text for an expression too."""
        for row, cell in self.cells.values():
            with self.grid.blaming(row, self.at):
                tests = [test for option in cell.options for test in option]
                values = [self.numerals.value(test.operand) for test in tests]
            yield from ((row, *each) for each in zip(tests, values))


def inferred_input(name: str, columns: Iterable[TestedColumn], declared: Declared) -> Input:
    """Of the one type that all the cells have, and otherwise text."""
    columns = list(columns)
    kinds: dict[str, tuple[TestedColumn, Row, str]] = {}
    is_ordered = False
    for column in columns:
        for row, test, value in column.operands():
            if isinstance(value, str) and _LOCAL_DATE.match(test.operand):
                hint = "write a date as in 2026-01-31, and text in quotes"
                raise column.grid.error(row, column.at, f'"{value}" is no ISO date', hint)
            if kind := _kind_of(test, value, declared):
                kinds.setdefault(kind, (column, row, test.operand))
                is_ordered |= kind != TEXT and test.sign not in ("", "==", "!=")
    if kinds.keys() == {DATE, TIME}:
        del kinds[DATE]
    if is_ordered and len(kinds) > 1:
        stray = TEXT if TEXT in kinds else [*kinds][1]
        column, row, operand = kinds.pop(stray)
        cause = f'"{operand}" is not a {next(iter(kinds))}, as other cells of {name} are'
        hint = "write a comparison as in >= 18, a range as in [18..65), and - for any value"
        raise column.grid.error(row, column.at, cause, hint)
    kind = TEXT if len(kinds) > 1 else next(iter(kinds), NUMBER)
    return Input(name, kind, place=columns[0].grid.place(columns[0].grid.header))


def _kind_of(test: CellTest, value: Any, declared: Declared) -> str | None:
    """None for an expression, unless it is an input's name."""
    if not (test.sign or test.names_a_field(declared)) or value != test.operand:
        return kind_of_value(value)
    other = declared.inputs.get(value)
    if other is None or other.is_list:
        return None
    return kind_of_value(other.choices[0]) if other.kind == ONE_OF else other.kind
