"""Reads decision tables as rules: a row is a LET rule for each of its LET columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from credent.decision_tables.cells import ANYTHING, Numerals
from credent.decision_tables.column_types import TestedColumn, inferred_input
from credent.decision_tables.entries import EntryReader, Requirement, all_of
from credent.decision_tables.layout import IF, LET, REASON, RULE, DecisionTable, TableColumn
from credent.decision_tables.stray_text import check_text
from credent.errors import CredentError
from credent.language.declarations import Declared
from credent.language.reader import unused_name
from credent.model.conditions import Computed
from credent.model.expressions import Constant, Expression
from credent.model.inputs import Input
from credent.model.rules import Assignment, Ruleset
from credent.model.statements import tidy
from credent.values.kinds import TEXT, kind_of_value

_Read = TypeVar("_Read")

#: The premise of a row of dashes. It is no default, since it hides the rows below it.
_ANY_CASE = Computed(Constant(True))


class DecisionTables:
    """The decision tables that are loaded together, beside rule files that declare some names."""

    def __init__(self, tables: Sequence[DecisionTable], beside: Declared) -> None:
        self._numerals = {table: _numerals_of(table) for table in tables}
        self._tested = {
            (table, column): TestedColumn(table, column, self._numerals[table])
            for table in tables
            for column in table.having(IF)
            if column.subject
        }
        outputs = frozenset(column.subject for table in tables for column in table.having(LET))
        declared = beside | Declared(outputs=outputs)
        names = dict(declared.names)
        named = {each.subject for each in self._tested.values() if each.find_name(names)}
        by_subject = defaultdict(list)
        for each in self._tested.values():
            by_subject[each.subject].append(each)
        self._types = {
            subject: declared.inputs.get(subject) or inferred_input(subject, columns, declared)
            for subject, columns in by_subject.items()
        }
        self._inputs = {n: t for n, t in self._types.items() if n in named and n not in declared}
        for subject in (each for each, tested in self._types.items() if tested.type == TEXT):
            check_text(subject, by_subject[subject], subject in self._inputs)
        #: The inputs that only a column of dashes declares. They are taken for numbers.
        self.untested = {n for n in self._inputs if not any(c.cells for c in by_subject[n])}
        #: The names of the tables and of the files beside them.
        self.declared = declared | Declared(self._inputs)
        self._taken: dict[str, object] = {}

    def read(self, table: DecisionTable) -> Ruleset:
        """One of the tables, with the inputs that it is the first to test. It has no text yet."""
        grid, reader = table.grid, EntryReader(self.declared, self._numerals[table])
        tests = [(each.at, self._entries(table, each, reader)) for each in table.having(IF)]
        values = [(each, _outputs(table, each, reader)) for each in table.having(LET)]
        rules = []
        for row, name, reason in zip(grid.rows, self._names(table), _texts(table, REASON)):
            entries = [read[row.cells[at]] for at, read in tests]
            premise = all_of([part for each in entries for part in each.conditions] or [_ANY_CASE])
            threshold, *others = {each.threshold for each in entries} - {None} or {None}
            if others:
                raise CredentError("a row has one threshold, and this has more", grid.place(row))
            rest = (0, threshold, grid.place(row), reason or None)
            for column, read in values:
                value = read[row.cells[column.at]]
                rules.append(Assignment(name, premise, column.subject, value, *rest))
        return Ruleset(inputs=self._own_inputs(table), assignments=tuple(rules), name=grid.name)

    def _own_inputs(self, table: DecisionTable) -> tuple[Input, ...]:
        header = table.grid.place(table.grid.header)
        return tuple(each for each in self._inputs.values() if each.place == header)

    def _entries(
        self, table: DecisionTable, column: TableColumn, reader: EntryReader
    ) -> dict[str, Requirement]:
        read: Callable[[str], Requirement] = reader.whole_condition
        if tested := self._tested.get((table, column)):
            with table.grid.blaming(table.grid.header, column.at):
                subject = reader.expression(tested.subject)

            def read(cell: str) -> Requirement:
                return reader.tests(tested.cells[cell][1], subject, self._types[tested.subject])

        return _each_once(
            table, column, lambda cell: Requirement() if cell in ANYTHING else read(cell)
        )

    def _names(self, table: DecisionTable) -> Iterator[str]:
        """What the column `rule` calls each row or else, for the third of `fees.csv`, `fees.3`."""
        grid, label = table.grid, " ".join(tidy(table.grid.label).split())
        label = unused_name(label, self._taken)
        self._taken[label] = None
        given = [f"{label}.{each}" if each.isdigit() else each for each in _texts(table, RULE)]
        first = dict(zip(reversed(given), reversed(grid.rows)))
        for position, (row, name) in enumerate(zip(grid.rows, given), 1):
            if name and first[name] is not row:
                cause = f"row {first[name].number} has this name too"
                hint = "the trail could not tell duplicate names apart: rename one"
                raise grid.error(row, table.having(RULE)[0].at, cause, hint)
            yield name or unused_name(f"{label}.{position}", first)


def _numerals_of(table: DecisionTable) -> Numerals:
    columns = table.having(IF, LET)
    return Numerals(table.grid, [text for column in columns for text in table.distinct(column)])


def _texts(table: DecisionTable, role: str) -> list[str]:
    for column in table.having(role):
        return [" ".join(tidy(row.cells[column.at]).split()) for row in table.grid.rows]
    return [""] * len(table.grid.rows)


def _each_once(
    table: DecisionTable, column: TableColumn, read: Callable[[str], _Read]
) -> dict[str, _Read]:
    found = {}
    for text, row in table.distinct(column).items():
        with table.grid.blaming(row, column.at):
            found[text] = read(text)
    return found


def _outputs(
    table: DecisionTable, column: TableColumn, reader: EntryReader
) -> dict[str, Expression]:
    """The compiler checks the types of expressions. A stray value is refused here, in its cell."""
    outputs = _each_once(table, column, reader.output)
    values = {text: each.value for text, each in outputs.items() if isinstance(each, Constant)}
    kinds = {text: kind_of_value(value) for text, value in values.items() if text}
    counts = Counter(kinds.values())
    usual = max(counts, key=lambda kind: (counts[kind], kind != TEXT), default=None)
    for text in (text for text, kind in kinds.items() if kind != usual):
        cause = f'"{text}" is {_a(kinds[text])}, and other cells of the column are not'
        hint = "a column has one type: quotes make text, and an empty cell gives no value"
        raise table.grid.error(table.distinct(column)[text], column.at, cause, hint)
    return outputs


def _a(kind: str) -> str:
    return kind if kind == TEXT else f"a {kind}"
