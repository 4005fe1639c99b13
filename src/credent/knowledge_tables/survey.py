"""Finds, among all the tables given, those that hold rules and those that hold weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from credent.errors import CredentError
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.definitions import read_glossary
from credent.knowledge_tables.entries import Entry, EntryReader
from credent.knowledge_tables.headings import Role
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.linking import Rule
from credent.knowledge_tables.lookalikes import check_no_past_results
from credent.knowledge_tables.matrices import (
    could_be_matrix,
    has_known_headings,
    read_matrix,
    unknown_layout,
)
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.weighing import Beside
from credent.knowledge_tables.weights import Rating, WeightReader
from credent.model.conditions import Condition
from credent.tabular.cells import key_of
from credent.values.near_misses import did_you_mean


class Survey:
    def __init__(
        self,
        tables: Sequence[Table],
        chosen: Sequence[Table],
        options: TableOptions,
        terms: Mapping[str, float],
    ) -> None:
        self._tables, self._options, self._terms = tables, options, terms
        self._chosen = chosen or tables
        self.glossary = read_glossary(_naming(tables, self._chosen), self._chosen)
        self._matrices: list[Table] = []
        #: For each table that holds rules or parts of rules, the columns that are read.
        self.columns_read: dict[Table, set[Column]] = {}
        self._listed_weights: list[tuple[Table, list[Column], list[Rating]]] = []
        self.entries = self._read_rows()
        self.entries += self._read_matrices()
        if not any(entry.premise for entry in self.entries):
            raise self._no_rules()
        self._check_nothing_is_missed()
        if not chosen:
            check_no_past_results(self.entries)

    def weights_beside(self) -> Beside:
        """The weights of the tables that hold no rules, for the rules that have none."""
        if all(entry.ratings for entry in self.entries):
            return Beside({}, None)
        ratings: dict[Condition, list[Rating]] = defaultdict(list)
        holders = []
        for table in self._tables:
            is_spare = table.layout in (Layout.LIST, Layout.OTHER, Layout.RULE_PARTS)
            if table.layout is Layout.LIST and table.has_weights:
                self._read_listed_weights(table, ratings)
            if is_spare and table not in self._matrices and _holds_weights(table):
                holders.append(table.grid.name)
        listed = next((each[0].place.file for each in ratings.values() if each), None)
        return Beside(ratings, listed or next(iter(holders), None))

    def mark_taken(self, rules: Sequence[Rule]) -> None:
        """Notes in each table which of its columns and rows these rules came from."""
        used = {(table, row.number) for rule in rules for table, row in rule.sources}
        for table in {table for table, _ in used}:
            table.taken |= self.columns_read[table]
        for table, row in (entry.source for entry in self.entries):
            if (table, row.number) not in used:
                table.skipped.add(row.number)
        ratings = {id(rating) for rule in rules for rating in rule.ratings}
        for table, columns, listed in self._listed_weights:
            if not ratings.isdisjoint(map(id, listed)):
                table.taken.update(columns)

    def _read_rows(self) -> list[Entry]:
        rules = [table for table in self._chosen if table.layout is Layout.RULES]
        proper = [table for table in rules if not _is_annotated_list(table)]
        if proper or any(has_known_headings(table, self.glossary) for table in self._chosen):
            rules = proper
        parts = [table for table in self._tables if table.layout is Layout.RULE_PARTS]
        readers = {
            table: EntryReader(table, self.glossary, self._weights(table), self._options)
            for table in (*rules, *parts)
            if table.subjects or rules or len(parts) > 1
        }
        self.columns_read.update((table, reader.columns) for table, reader in readers.items())
        return [entry for reader in readers.values() for entry in reader.entries()]

    def _read_matrices(self) -> list[Entry]:
        """A list with a column of numbers is no matrix, where other tables hold the rules."""
        possible = [table for table in self._chosen if could_be_matrix(table, self._terms)]
        known = [table for table in possible if has_known_headings(table, self.glossary)]
        headed = [table for table in possible if table.subjects]
        self._matrices = known if known or self.entries else headed or possible
        entries: list[Entry] = []
        for table in self._matrices:
            own, self.columns_read[table] = read_matrix(
                table, self.glossary, self._options, self._terms
            )
            entries += own
        return entries

    def _read_listed_weights(self, table: Table, ratings: dict[Condition, list[Rating]]) -> None:
        subject, weights = table.subjects[0], self._weights(table)
        if self._are_matrix_columns(table, weights):
            return
        listed: list[Rating] = []
        self._listed_weights.append((table, [subject.key, *weights.all_columns], listed))
        for row in table.grid.rows:
            if subject.key.is_filled(row):
                text = row.cells[subject.key.index]
                with table.grid.blaming(row, subject.key.index):
                    statement = self.glossary.mention(subject.kind, text, by_any_name=False)
                own = weights.read(row)
                ratings[statement] += own
                listed += own

    def _are_matrix_columns(self, table: Table, weights: WeightReader) -> bool:
        return table in self._matrices and set(weights.columns) <= set(table.value_columns())

    def _weights(self, table: Table) -> WeightReader:
        return WeightReader(table, self._options, self._terms)

    def _check_nothing_is_missed(self) -> None:
        """A table that was not understood, but joins symptoms to diseases, holds rules."""
        for table in self._chosen:
            unread = table.layout in (Layout.OTHER, Layout.LIST) and table not in self._matrices
            if unread and _holds_weights(table) and self._mentions_both_sides(table):
                error = unknown_layout(table)
                hint = f"{error.hint}. To leave it out, choose others with {option('rule_table')}"
                raise CredentError(error.cause, error.place, hint)

    def _mentions_both_sides(self, table: Table) -> bool:
        columns = [c for c in table.columns if not c.mostly(str.isdigit)]
        symptoms, diseases = (
            {column for column in columns if column.mostly(partial(self.glossary.knows, kind))}
            for kind in (Role.SYMPTOM, Role.DISEASE)
        )
        return bool(symptoms and diseases) and len(symptoms | diseases) > 1

    def _no_rules(self) -> CredentError:
        for table in self._chosen:
            if table.layout is Layout.RULES or table in self._matrices:
                return table.error("there is no rule under this header")
        table = max(self._chosen, key=lambda table: (_holds_weights(table), len(table.columns)))
        if table.layout is Layout.RECORDS:
            hint = (
                "`credent learn` makes rules from cases. If they are rules, name the table with "
                f"{option('rule_table')}, and its columns with {option('if_column')} and "
                f"{option('then_column')}"
            )
            return table.error("this looks like a table of cases or facts, not of rules", hint)
        return unknown_layout(table)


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


def _naming(tables: Sequence[Table], chosen: Sequence[Table]) -> Sequence[Table]:
    """The tables that give names. Chosen rules that name their own codes need no others."""
    subjects = [subject for table in chosen for subject in table.subjects]
    is_whole = all(table.layout is Layout.RULES for table in chosen)
    return chosen if is_whole and all(each.code and each.name for each in subjects) else tables


def _is_annotated_list(table: Table) -> bool:
    """A list of diseases that describes their symptoms in passing, or the reverse."""
    listed = [subject for subject in table.subjects if subject.kind is table.topic]
    in_prose = not any(each.code for each in table.subjects if each not in listed)
    is_list = any(subject.code and subject.name and subject.code.is_unique for subject in listed)
    return is_list and in_prose and not table.has_weights and table.topic is not Role.QUESTION


def _holds_weights(table: Table) -> bool:
    return table.has_weights or any(column.holds_degrees for column in table.columns)
