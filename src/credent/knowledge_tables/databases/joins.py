"""A database's tables as the reader takes them, with a code in the place of each key."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from credent.knowledge_tables.captions import is_advice
from credent.knowledge_tables.databases.names import kind_of, topics_of
from credent.knowledge_tables.databases.privacy import is_authorship
from credent.knowledge_tables.databases.references import Keys, Reference, references_of
from credent.knowledge_tables.headings import Topic, read_heading, words_of
from credent.knowledge_tables.mapping import Gloss, Table
from credent.knowledge_tables.options import TableOptions
from credent.tabular.cells import DENIALS, key_of
from credent.tabular.grid import Grid, Row

_DELETED = re.compile(r"(?i)(?:is_?)?deleted(?:_?at)?")
_NOT_DELETED = frozenset({"", "0", "f", "0000-00-00 00:00:00", *DENIALS})
_SIDES = {Topic.IF: Topic.SYMPTOM, Topic.THEN: Topic.DISEASE}


class ReferredList(NamedTuple):
    #: The kind of statement that it lists, or NOTE for advice.
    kind: Topic
    #: The column whose cell stands for a row.
    code: int


class JoinedTables:
    def __init__(self, grids: Sequence[Grid], options: TableOptions) -> None:
        self._options, self._whole = options, {grid.name: grid for grid in grids}
        self._keys = {grid.name: Keys(_without_deleted(grid)) for grid in grids}
        keys = [*self._keys.values()]
        #: These and `lists` are by the name of a table.
        self.references = {each.grid.name: [*references_of(each, keys)] for each in keys}
        self.lists: dict[str, ReferredList] = {}
        for name, references in self.references.items():
            for each in references:
                self._add_list(each, self._kind(self._whole[name], each))

    def tables(self, names: Collection[str]) -> list[Table]:
        clashing = self._clashing(names)
        return [self._table(name, clashing) for name in self._keys if name in names]

    def links(self, name: str) -> list[Reference]:
        """The references of a table to lists."""
        return [each for each in self.references[name] if each.target.name in self.lists]

    def name_other_sides(self) -> None:
        """Beside weights and symptoms, the one other list holds the conclusions, by any name."""
        for name, references in self.references.items():
            headings = self._whole[name].headings
            unknown = [each for each in references if _could_be_side(each, self.lists)]
            if not any(topics_of(each) & {Topic.CF, Topic.MB} for each in headings):
                continue
            kinds = {self.lists[each.target.name].kind for each in self.links(name)}
            lacking = {*_SIDES.values()} - kinds - {*map(kind_of, headings)}
            advised = [each for each in unknown if any(map(is_advice, each.target.headings))]
            if len(unknown) == len(lacking) == 2 and len(advised) == 1:
                for each in unknown:
                    self._add_list(each, Topic.DISEASE if each in advised else Topic.SYMPTOM)
            elif len(unknown) == len(lacking) == 1:
                self._add_list(unknown[0], lacking.pop())

    def _kind(self, grid: Grid, reference: Reference) -> Topic | None:
        heading, label = grid.headings[reference.column], reference.target.label
        for title, topic in self._options.named_columns(grid.headings):
            if key_of(title) == key_of(heading):
                return _SIDES.get(topic)
        if is_advice(label):
            return Topic.NOTE
        return None if topics_of(label) & {Topic.NOTE, Topic.RULE} else kind_of(label)

    def _add_list(self, reference: Reference, kind: Topic | None) -> None:
        keys = self._keys[reference.target.name]
        code = keys.longest_text() if kind is Topic.NOTE else keys.code(otherwise=reference.key)
        if kind is not None:
            self.lists.setdefault(keys.grid.name, ReferredList(kind, code))

    def _clashing(self, names: Collection[str]) -> set[str]:
        """The lists that share a code with another of their kind, as pests and diseases may."""
        codes = {
            name: {(kind, code) for code in self._keys[name].columns[column]}
            for name, (kind, column) in self.lists.items()
            if name in names and kind is not Topic.NOTE
        }
        uses = Counter(code for each in codes.values() for code in each)
        return {name for name, each in codes.items() if any(uses[code] > 1 for code in each)}

    def _table(self, name: str, clashing: Collection[str]) -> Table:
        """A weighted row for a symptom or a disease that has been deleted is left out."""
        grid, links, gloss = self._keys[name].grid, self.links(name), self._gloss(name)
        if name in clashing:
            links.append(Reference(self.lists[name].code, grid, self.lists[name].code))
        rows, lost = [[*row.cells] for row in grid.rows], set()
        for column, target, key in links:
            kind, code = self.lists[target.name]
            prefix = f"{target.label} " * (target.name in clashing)
            codes = {key_of(row.cells[key]): prefix + row.cells[code] for row in target.rows}
            found = {cell: codes.get(key_of(cell)) for cell in {cells[column] for cells in rows}}
            for row, cells in zip(grid.rows, rows):
                if (known := found[cells[column]]) is not None or kind is Topic.NOTE:
                    cells[column] = known or ""
                elif re.fullmatch(r"[\w.-]*", cells[column]):
                    lost.add(row.number)
        joined = [Row(row.number, tuple(cells)) for row, cells in zip(grid.rows, rows)]
        table = Table(evolve(grid, rows=joined), self._options, gloss)
        if lost and _has_a_rule_in_each_row(table):
            joined = [row for row in joined if row.number not in lost]
            table = Table(evolve(grid, rows=joined), self._options, gloss)
        table.skipped = {row.number for row in self._whole[name].rows} - {r.number for r in joined}
        return table

    def _gloss(self, name: str) -> Gloss:
        keys, links = self._keys[name], self.links(name)
        label, titles = keys.grid.label, keys.grid.headings
        headings: dict[int, str | None] = {}
        if name in self.lists and self.lists[name].kind is not Topic.NOTE:
            label = self.lists[name].kind.value
            headings = dict(_in_a_list(titles, keys.stem, label))
            headings |= dict.fromkeys(keys.own) | {self.lists[name].code: f"{label} code"}
        elif len(links) > 1:
            # `diagnosa` may be the name of the rules, and `kd_diagnosa` their number.
            label, headings = "rule", {at: "rule id" for at in keys.own if kind_of(titles[at])}
        elif links and kind_of(label) is Topic.QUESTION:
            headings = dict.fromkeys(keys.own)
        for at, title in enumerate(titles):
            if is_authorship(title) or _DELETED.fullmatch(title):
                headings[at] = None
        for column, target, _ in links:
            kind, number = self.lists[target.name].kind, re.sub(r"\D", "", titles[column])
            headings[column] = "advice" if kind is Topic.NOTE else f"{kind.value} code {number}"
        return Gloss(label, headings)


def _in_a_list(titles: Sequence[str], stem: frozenset[str], kind: str) -> Iterator[tuple[int, str]]:
    """In the table `hama`, `nama_hama` names a disease, and `det_hama` does not."""
    for at, title in enumerate(titles):
        if words_of(title) & stem:
            rest = " ".join(sorted(words_of(title) - stem))
            is_name = not rest or read_heading(rest).topic is Topic.NAME
            yield at, f"{rest} {kind}" if is_name else rest


def _could_be_side(reference: Reference, lists: Collection[str]) -> bool:
    is_other = topics_of(reference.target.label) & {Topic.NOTE, Topic.RULE, Topic.EXPERT}
    return not is_other and reference.target.name not in lists


def _has_a_rule_in_each_row(table: Table) -> bool:
    shares_codes = table.rule_code is not None and not table.rule_code.is_unique
    is_joined = shares_codes or table.options.conditions == "together" or len(table.premises) > 1
    return table.has_weights and not is_joined


def _without_deleted(grid: Grid) -> Grid:
    marks = [at for at, each in enumerate(grid.headings) if _DELETED.fullmatch(each)]
    rows = [row for row in grid.rows if all(row.cells[at].lower() in _NOT_DELETED for at in marks)]
    return evolve(grid, rows=rows)
