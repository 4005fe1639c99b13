"""Chooses the tables of a database that hold its rules, with the lists that those refer to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from credent.errors import CredentError, Place
from credent.knowledge_tables.databases.names import kind_of, topics_of
from credent.knowledge_tables.databases.privacy import is_authorship, private_among
from credent.knowledge_tables.databases.references import Keys, Reference, references_of
from credent.knowledge_tables.databases.scales import as_scale
from credent.knowledge_tables.headings import Topic, read_heading, words_of
from credent.knowledge_tables.mapping import KINDS, Content, Gloss, Table
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.selection import table_keys
from credent.knowledge_tables.wordings import is_advice
from credent.tabular.cells import DENIALS, key_of
from credent.tabular.databases.stored import StoredTable
from credent.tabular.grid import Grid, Row

PRIVATE_TABLES = "the tables of accounts, people and past results"

_DELETED = re.compile(r"(?i)(?:is_?)?deleted(?:_?at)?")
_OF_RULES = {Topic.RULE, Topic.MB, Topic.CF, Topic.IF, Topic.SYMPTOM, Topic.DISEASE}


def choose_tables(
    stored: Sequence[StoredTable], options: TableOptions
) -> tuple[list[Table], list[tuple[Place, str]]]:
    """The tables to read, and the places of the others. A private one is not even named."""
    named = table_keys(options.rule_table or "", {key_of(each.label) for each in stored})
    private = private_among(stored) - {each.name for each in stored if key_of(each.label) in named}
    scales = {each.name: found for each in stored if (found := as_scale(each))}
    public = [each for each in stored if each.name not in private and each.name not in scales]
    whole = {grid.name: grid for grid in _grids(public) if grid.rows}
    database = _Database([_without_deleted(grid) for grid in whole.values()], options)
    tables = database.choose(named)
    for table in tables:
        kept = {row.number for row in table.grid.rows}
        table.skipped.update(r.number for r in whole[table.grid.name].rows if r.number not in kept)
    # Two scales that give one word two values belong to different forms.
    tables += [Table(grid, options, gloss) for grid, gloss in scales.values()][:1]
    used = {table.grid.name for table in tables}
    unread = [(Place(name), "") for name in (*whole, *scales) if name not in used | private]
    files = dict.fromkeys(each.file for each in stored if each.name in private - used)
    if not whole:
        hint = f"{PRIVATE_TABLES} are passed over, unless {option('rule_table')} names one"
        raise CredentError("no table in it holds rules", Place(stored[0].file), hint)
    return tables, [*unread, *((Place(file), PRIVATE_TABLES) for file in files)]


def _grids(tables: Sequence[StoredTable]) -> Iterator[Grid]:
    """A table that cannot be read is an error only if it could hold knowledge."""
    for table in tables:
        try:
            yield table.grid()
        except CredentError:
            if any(topics_of(each) & _OF_RULES for each in (table.label, *table.headings)):
                raise


def _without_deleted(grid: Grid) -> Grid:
    marks = [at for at, each in enumerate(grid.headings) if _DELETED.fullmatch(each)]
    no = {"", "0", "f", "0000-00-00 00:00:00", *DENIALS}
    return evolve(
        grid, rows=[r for r in grid.rows if all(r.cells[at].lower() in no for at in marks)]
    )


class _Database:
    def __init__(self, grids: Sequence[Grid], options: TableOptions) -> None:
        self._options, self._keys = options, {grid.name: Keys(grid) for grid in grids}
        keys = [*self._keys.values()]
        found = {grid.name: [*references_of(grid, keys)] for grid in grids}
        #: The kind of statement in each list that is referred to, and the column of its codes.
        self._lists: dict[str, tuple[Topic, int]] = {}
        for grid in grids:
            for each in found[grid.name]:
                if kind := self._kind(grid, each):
                    code = self._keys[each.target.name].code(otherwise=each.key)
                    self._lists.setdefault(each.target.name, (kind, code))
        self._references = found
        self._grids = grids

    def choose(self, named: Collection[str]) -> list[Table]:
        tables = [self._table(grid, ()) for grid in self._grids]
        rules = [each for each in tables if key_of(each.grid.label) in named] or self._rules(tables)
        if not rules:
            return tables
        referred = {
            each.target.name for table in rules for each in self._references[table.grid.name]
        }
        parts = [t for t in tables if t not in rules and self._completes(t, rules, referred)]
        referred |= {
            each.target.name for table in parts for each in self._references[table.grid.name]
        }
        lists = (referred | {table.grid.name for table in rules}) & self._lists.keys()
        lacking = set(KINDS).difference(self._lists[name][0] for name in lists)
        chosen = [
            self._keys[table.grid.name].grid
            for table in tables
            if table in (*rules, *parts)
            or table.grid.name in lists
            or (table.grid.name in referred and table.content is Content.EXPERTS)
            or self._gives_words(table, lists)
            or (
                table.content is Content.LIST
                and table.topic in lacking
                and not self._links(table.grid)
            )
        ]
        clashing = self._clashing(lists)
        return [self._table(grid, clashing) for grid in chosen]

    def _rules(self, tables: Sequence[Table]) -> list[Table]:
        """Of rivals for one list of diseases, the one with weights, and then the one named so."""
        found = [each for each in tables if each.content is Content.RULES]
        found = [each for each in found if each.has_weights] or found
        for table in [*found]:
            rivals = [each for each in found if self._sides(each) == self._sides(table)]
            preferred = [each for each in rivals if Topic.RULE in topics_of(each.grid.label)]
            if len(preferred or rivals) > 1 and self._sides(table):
                labels = " and ".join(each.grid.label for each in preferred or rivals)
                hint = f"name the one to read, or all, with {option('rule_table')}"
                raise table.error(f"{labels} could each hold the rules", hint)
            if preferred and table not in preferred:
                found.remove(table)
        return found

    def _sides(self, table: Table) -> set[str]:
        return {each.target.name for each in self._links(table.grid)}

    def _completes(self, table: Table, rules: Sequence[Table], referred: Collection[str]) -> bool:
        """Whether it holds more parts of these rules, under their codes."""
        names = {each.grid.name for each in rules}
        is_linked = any(each.target.name in names for each in self._references[table.grid.name])
        is_part = table.content is Content.RULE_PARTS and table.grid.name not in self._lists
        return is_part and (is_linked or table.grid.name in referred)

    def _gives_words(self, table: Table, lists: Collection[str]) -> bool:
        label = table.grid.label
        is_worded = is_advice(label) or kind_of(label) is Topic.QUESTION
        sides = self._sides(table)
        return is_worded and len(table.sides) == 1 and bool(sides) and sides <= set(lists)

    def _kind(self, grid: Grid, reference: Reference) -> Topic | None:
        heading, label = grid.headings[reference.column], reference.target.label
        for title, topic in self._options.named_columns(grid.headings):
            if key_of(title) == key_of(heading):
                return {Topic.IF: Topic.SYMPTOM, Topic.THEN: Topic.DISEASE}.get(topic)
        is_other = topics_of(label) & {Topic.NOTE, Topic.RULE}
        return None if is_other else kind_of(label)

    def _links(self, grid: Grid) -> list[Reference]:
        return [each for each in self._references[grid.name] if each.target.name in self._lists]

    def _clashing(self, lists: Collection[str]) -> set[str]:
        """The lists that share a code with another of their kind, as pests and diseases may."""
        codes = {
            name: {(kind, code) for code in self._keys[name].columns[column]}
            for name, (kind, column) in self._lists.items()
            if name in lists
        }
        uses = Counter(code for each in codes.values() for code in each)
        return {name for name, each in codes.items() if any(uses[code] > 1 for code in each)}

    def _table(self, grid: Grid, clashing: Collection[str]) -> Table:
        """With a code in the place of each key, and without the rules for what was deleted."""
        links, gloss = self._links(grid), self._gloss(grid)
        if grid.name in self._lists:
            links.append(Reference(code := self._lists[grid.name][1], grid, code))
        codes = {each.column: self._codes(each, each.target.name in clashing) for each in links}
        rows, whole = [], []
        for row in grid.rows:
            cells = [*row.cells]
            for at, known in codes.items():
                cells[at] = known.get(key_of(cells[at]), cells[at])
            rows.append(Row(row.number, tuple(cells)))
            if not any(_is_lost(row.cells[at], known) for at, known in codes.items()):
                whole.append(rows[-1])
        table = Table(evolve(grid, rows=rows), self._options, gloss)
        is_separate = table.has_weights and self._options.conditions != "together"
        if len(whole) < len(rows) and is_separate and not _shares_codes(table):
            return Table(evolve(grid, rows=whole), self._options, gloss)
        return table

    def _codes(self, reference: Reference, is_clashing: bool) -> dict[str, str]:
        _, target, key = reference
        prefix, code = f"{target.label} " * is_clashing, self._lists[target.name][1]
        return {key_of(row.cells[key]): prefix + row.cells[code] for row in target.rows}

    def _gloss(self, grid: Grid) -> Gloss:
        keys, label = self._keys[grid.name], grid.label
        headings: dict[int, str | None] = {
            at: None
            for at, each in enumerate(grid.headings)
            if is_authorship(each) or _DELETED.fullmatch(each)
        }
        if grid.name in self._lists:
            kind, code = self._lists[grid.name]
            label = kind.value
            for at, each in enumerate(grid.headings):
                if (words := words_of(each)) & keys.stem and at not in headings:
                    # `nama_hama` names a disease, and `det_hama` does not.
                    rest = " ".join(sorted(words - keys.stem))
                    is_name = not rest or read_heading(rest).topic is Topic.NAME
                    headings[at] = f"{rest} {label}" if is_name else rest
            headings |= dict.fromkeys(keys.own) | {code: f"{label} code"}
        elif links := self._links(grid):
            # `diagnosa` may be the name of the rules, and `kd_diagnosa` their number.
            own = [at for at in keys.columns if at not in {each.column for each in links}]
            headings |= {at: "rule id" for at in own if kind_of(grid.headings[at])}
            label = "rule" if len(links) > 1 else label
            if kind_of(label) is Topic.QUESTION:
                headings |= dict.fromkeys(own)
        for column, target, _ in self._links(grid):
            number = re.sub(r"\D", "", grid.headings[column])
            headings[column] = f"{self._lists[target.name][0].value} code {number}"
        return Gloss(label, headings)


def _is_lost(cell: str, known: Collection[str]) -> bool:
    """Whether it is one key, whose row has gone. A cell may also list several."""
    return key_of(cell) not in known and re.fullmatch(r"[\w.-]*", cell) is not None


def _shares_codes(table: Table) -> bool:
    return table.rule_code is not None and not table.rule_code.is_unique
