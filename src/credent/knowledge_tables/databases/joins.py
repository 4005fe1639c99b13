"""A database's tables as the reader takes them, with a code in the place of each key."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from credent.knowledge_tables.captions import is_advice
from credent.knowledge_tables.databases.names import is_key, kind_of, stem_of, topics_of
from credent.knowledge_tables.databases.privacy import is_authorship
from credent.knowledge_tables.databases.references import KEY_BREAK, Keys, Reference, references_of
from credent.knowledge_tables.databases.scales import AnswerScale
from credent.knowledge_tables.databases.switches import is_switch, without_unused_rows
from credent.knowledge_tables.headings import Topic, read_heading, words_of
from credent.knowledge_tables.mapping import KINDS, Gloss, Table
from credent.knowledge_tables.options import TableOptions
from credent.tabular.cells import is_code, key_of
from credent.tabular.grid import Grid, Row
from credent.values.cells import read_number

_SIDES = {Topic.IF: Topic.SYMPTOM, Topic.THEN: Topic.DISEASE}


class ReferredList(NamedTuple):
    #: The kind of statement that it lists, NOTE for advice, or CF for a scale.
    kind: Topic
    #: The column whose cell stands for a row.
    code: int


class JoinedTables:
    def __init__(
        self, grids: Sequence[Grid], scales: Sequence[AnswerScale], options: TableOptions
    ) -> None:
        self._options, self._whole = options, {grid.name: grid for grid in grids}
        self._keys = {grid.name: Keys(without_unused_rows(grid)) for grid in grids}
        keys = [*self._keys.values(), *(Keys(each.grid) for each in scales)]
        #: These and `lists` are by the name of a table.
        self.references = {name: [*references_of(own, keys)] for name, own in self._keys.items()}
        for name, references in self.references.items():
            # A weight such as 1 may also be an id in the scale.
            titles = self._whole[name].headings
            references[:] = [
                e for e in references if e.target.name in self._keys or is_key(titles[e.column])
            ]
        self.lists = {each.grid.name: ReferredList(Topic.CF, each.numbers) for each in scales}
        for name, references in self.references.items():
            for each in (each for each in references if each.target.name in self._keys):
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
        has_names = any(
            kind_of(e) and Topic.NAME in topics_of(e) for e in reference.target.headings
        )
        if has_names and kind_of(label):
            return kind_of(label)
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
            if name in names and kind in KINDS
        }
        uses = Counter(code for each in codes.values() for code in each)
        return {name for name, each in codes.items() if any(uses[code] > 1 for code in each)}

    def _table(self, name: str, clashing: Collection[str]) -> Table:
        """A weighted row for a symptom or a disease that has been deleted is left out."""
        grid, links, gloss = self._keys[name].grid, self.links(name), self._gloss(name)
        if name in clashing:
            links.append(Reference(self.lists[name].code, grid, self.lists[name].code))
        rows, lost = [[*row.cells] for row in grid.rows], set()
        conclusions = [e.column for e in links if self.lists[e.target.name].kind is Topic.DISEASE]
        for link in links:
            codes = self._codes(link, {cells[link.column] for cells in rows}, clashing)
            for row, cells in zip(grid.rows, rows):
                cell = codes[cells[link.column]]
                # A rule may conclude either a pest or a disease, each in a column of its own.
                is_other = link.column in conclusions and any(row.cells[at] for at in conclusions)
                if cell is None or not (
                    cell or is_other or self.lists[link.target.name].kind not in KINDS
                ):
                    lost.add(row.number)
                else:
                    cells[link.column] = cell
        if conclusions[1:] and all(sum(bool(r[at]) for at in conclusions) < 2 for r in rows):
            for cells in rows:
                cells[conclusions[0]] = "".join(cells[at] for at in conclusions)
            gloss = gloss._replace(headings={**gloss.headings, **dict.fromkeys(conclusions[1:])})
        orphans = self._under_unused_rows(name)
        joined = [
            Row(row.number, tuple(cells))
            for row, cells in zip(grid.rows, rows)
            if row.number not in orphans
        ]
        table = Table(evolve(grid, rows=joined), self._options, gloss)
        if lost and _has_a_rule_in_each_row(table):
            joined = [row for row in joined if row.number not in lost]
            table = Table(evolve(grid, rows=joined), self._options, gloss)
        table.skipped = {row.number for row in self._whole[name].rows} - {r.number for r in joined}
        return table

    def _codes(
        self, link: Reference, cells: Collection[str], clashing: Collection[str]
    ) -> dict[str, str | None]:
        """What to put for each cell, or None for a key whose row has gone."""
        (_, target, key), (kind, code) = link, self.lists[link.target.name]
        prefix = f"{target.label} " * (target.name in clashing)
        codes = {key_of(row.cells[key]): prefix + row.cells[code] for row in target.rows}
        lengths, names = set(map(len, codes)), {cell for row in target.rows for cell in row.cells}

        def code_for(cell: str) -> str | None:
            parts = [codes.get(key_of(part)) for part in KEY_BREAK.split(cell)]
            if all(parts):
                return ", ".join(map(str, parts))
            looks_like_a_key = is_code(cell) or (len(cell) in lengths and cell not in names)
            if kind in KINDS:
                return None if looks_like_a_key and not parts[1:] else cell
            return ""

        return {cell: code_for(cell) for cell in cells}

    def _under_unused_rows(self, name: str) -> set[int]:
        """The rows that are details of a rule which is deleted or switched off."""
        found = set[int]()
        for column, target, key in self.references[name]:
            if target.name not in self.lists:
                gone = {row.cells[key] for row in {*self._whole[target.name].rows} - {*target.rows}}
                found.update(r.number for r in self._whole[name].rows if r.cells[column] in gone)
        return found

    def _gloss(self, name: str) -> Gloss:
        keys, links = self._keys[name], self.links(name)
        label, titles = keys.grid.label, keys.grid.headings
        headings: dict[int, str | None] = {}
        if name in self.lists and self.lists[name].kind in KINDS:
            label = self.lists[name].kind.value
            headings = dict(_in_a_list(titles, keys.stem, label))
            headings |= dict.fromkeys(keys.own) | {self.lists[name].code: f"{label} code"}
        elif len(links) > 1:
            # `diagnosa` may be the name of the rules, and `kd_diagnosa` their number.
            label = "rule"
            for at in keys.own:
                if kind_of(titles[at]) or not topics_of(titles[at]):
                    headings[at] = "rule id"
        elif links and kind_of(label) is Topic.QUESTION:
            headings = dict.fromkeys(keys.own)
        elif [self.lists[e.target.name].kind for e in links] == [Topic.DISEASE] and kind_of(
            label
        ) is Topic.SYMPTOM:
            # Each row is a symptom of one disease, so its number is a rule's and not the symptom's.
            headings = {
                at: "rule id" for at, ids in keys.columns.items() if all(map(str.isdigit, ids))
            }
        # A list's names may be copied beside its keys.
        copied = {each.target.name: stem_of(titles[each.column]) for each in links}.values()
        for at, title in enumerate(titles):
            is_copy = not is_key(title) and stem_of(title) - {"name", "nama"} in copied
            if is_authorship(title) or is_switch(title) or is_copy:
                headings[at] = None
        headings |= dict.fromkeys(_unused_measures(keys.grid))
        is_weighted = any(
            topics_of(e) & {Topic.CF, Topic.MB, Topic.VALUE} for e in titles if not is_key(e)
        )
        for column, target, _ in links:
            kind, number = self.lists[target.name].kind, re.sub(r"\D", "", titles[column])
            if kind in KINDS:
                headings[column] = f"{kind.value} code {number}"
            else:
                headings[column] = "advice" if kind is Topic.NOTE else None if is_weighted else "cf"
        return Gloss(label, headings)


def _in_a_list(titles: Sequence[str], stem: frozenset[str], kind: str) -> Iterator[tuple[int, str]]:
    """In the table `hama`, `nama_hama` names a disease, and `det_hama` does not."""
    for at, title in enumerate(titles):
        if words_of(title) & stem:
            rest = " ".join(sorted(words_of(title) - stem))
            is_name = not rest or read_heading(rest).topic is Topic.NAME
            yield at, f"{rest} {kind}" if is_name else rest


def _unused_measures(grid: Grid) -> list[int]:
    """Beside a cf, a database fills the MB and MD that its program never used with 0."""
    topics = [topics_of(title) for title in grid.headings]
    measures = [at for at, each in enumerate(topics) if each & {Topic.MB, Topic.MD}]
    has_cf = any(Topic.CF in each for at, each in enumerate(topics) if at not in measures)
    is_used = any(read_number(row.cells[at]) for row in grid.rows for at in measures)
    return measures if has_cf and not is_used else []


def _could_be_side(reference: Reference, lists: Collection[str]) -> bool:
    is_other = topics_of(reference.target.label) & {Topic.NOTE, Topic.RULE, Topic.EXPERT}
    return not is_other and reference.target.name not in lists


def _has_a_rule_in_each_row(table: Table) -> bool:
    shares_codes = table.rule_code is not None and not table.rule_code.is_unique
    is_joined = shares_codes or table.options.conditions == "together" or len(table.premises) > 1
    return table.has_weights and not is_joined
