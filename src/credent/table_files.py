"""The tables among the files that are loaded together: decision tables, and tables of knowledge."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve

from credent.decision_tables.layout import as_decision_table, find_decision_header, misheaded
from credent.decision_tables.reader import DecisionTables
from credent.errors import CredentError, Place
from credent.files import FilePath
from credent.knowledge_tables.reader import NoKnowledge, read_knowledge
from credent.knowledge_tables.selection import HIDDEN_SHEET
from credent.language.declarations import Declared
from credent.model.expressions import names_in
from credent.model.rules import Ruleset, expressions_of
from credent.tabular.databases import read_database
from credent.tabular.databases.stored import StoredTable
from credent.tabular.delimited import read_csv_start
from credent.tabular.files import databases_in, hidden_sheets, is_workbook, read_grids
from credent.tabular.grid import Grid


class TableFiles:
    def __init__(self, paths: Sequence[FilePath], encoding: str | None, beside: Declared) -> None:
        self._encoding = encoding
        grids: list[tuple[str, Grid]] = []
        self._stored: list[tuple[str, StoredTable]] = []
        for path in [os.fspath(each) for each in paths]:
            files = databases_in(path)
            stored = [table for file in files for table in read_database(file, encoding)]
            if files and not stored:
                raise CredentError("there is no table in it", Place(path))
            deciding = [each for each in stored if find_decision_header(each.grid(most=0))]
            self._stored += [(path, each) for each in stored if not deciding]
            own = (
                [each.grid() for each in deciding] if files else read_grids(path, encoding=encoding)
            )
            grids += [(path, grid) for grid in own]
        found = [(path, grid, as_decision_table(grid)) for path, grid in grids]
        self._decisions = [(path, table) for path, _, table in found if table]
        self._others = [(path, grid) for path, grid, table in found if not table]
        self._reader = DecisionTables([table for _, table in self._decisions], beside)
        self.declared = self._reader.declared

    def read(
        self, settings: Mapping[str, Any], options: Mapping[str, Any]
    ) -> dict[str, list[Ruleset]]:
        """The parts of the ruleset, by their path. Only tables of knowledge have a text."""
        parts: dict[str, list[Ruleset]] = {}
        for path, table in self._decisions:
            parts.setdefault(path, []).append(evolve(self._reader.read(table), name=path))
        others = [path for path, _ in (*self._others, *self._stored)]
        if options and not others:
            raise CredentError(f'only decision tables are loaded, so "{min(options)}" has no use')
        unread = [*self._hidden(parts.keys() - set(others))]
        if others:
            # Tables of knowledge refer to each other, so all are read at the place of the first.
            knowledge = self._read_knowledge(dict.fromkeys(others), settings, options)
            parts.setdefault(others[0], []).append(knowledge)
        first = next(iter(parts.values()))
        first[0] = evolve(first[0], unread=(*first[0].unread, *unread))
        return parts

    def without_idle_inputs(self, parts: list[Ruleset]) -> list[Ruleset]:
        """A column of dashes shows no type, so its input is asked for only if a rule reads it."""
        if not (idle := self._reader.untested):
            return parts
        used = (each for part in parts for rule in part.rules for each in expressions_of(rule))
        idle = idle.difference(*map(names_in, used))
        kept = (tuple(each for each in part.inputs if each.name not in idle) for part in parts)
        return [evolve(part, inputs=inputs) for part, inputs in zip(parts, kept)]

    def _read_knowledge(
        self, paths: Mapping[str, None], settings: Mapping[str, Any], options: Mapping[str, Any]
    ) -> Ruleset:
        grids, stored = [each for _, each in self._others], [each for _, each in self._stored]
        slip = next(filter(None, map(misheaded, grids)), None)
        # An option for tables of knowledge says that they are meant as such.
        if slip and (self._decisions or not options):
            raise slip
        how = {**settings, **options}
        try:
            return read_knowledge(
                *paths, grids=grids, stored=stored, encoding=self._encoding, **how
            )
        except CredentError as error:
            are_beside = paths.keys() <= {path for path, _ in self._decisions}
            if not (isinstance(error, NoKnowledge) and are_beside):
                raise slip or error from None
        # A workbook of decision tables may have sheets of notes or of examples.
        return Ruleset(unread=(*((Place(grid.name), "") for grid in grids), *self._hidden(paths)))

    def _hidden(self, paths: Iterable[str]) -> Iterator[tuple[Place, str]]:
        return ((Place(s.name), HIDDEN_SHEET) for p in sorted(paths) for s in hidden_sheets(p))


def holds_decision_table(path: FilePath) -> bool:
    """Whether a table holds rules, where it might hold facts. One that cannot be read does not."""
    is_one_csv = not (is_workbook(path) or os.path.isdir(path))
    # The words IF and LET are the same in every code page.
    for encoding in (None, "latin-1", "utf-16"):
        with suppress(CredentError):
            if is_one_csv:
                return find_decision_header(read_csv_start(path, encoding).grid) is not None
            return any(map(find_decision_header, read_grids(path, encoding=encoding)))
    return False
