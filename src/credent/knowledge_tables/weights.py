"""Reads weights: those in a row, a scale of terms, and the weight of each expert."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from operator import mul
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.headings import Topic, read_heading
from credent.knowledge_tables.mapping import Content, Table, find_weight_columns
from credent.knowledge_tables.options import option
from credent.tabular.cells import is_number, key_of
from credent.tabular.grid import Row
from credent.values.cells import is_blank, read_number
from credent.values.merging import from_measures
from credent.values.sources import Sources
from credent.values.terms import TERMS, fold_term, read_certainty

#: A cf that was worked out from MB and MD is often cut to two places.
_ROUNDING = 0.01 - 1e-9


class Rating(NamedTuple):
    """One weight for one rule."""

    cf: float
    place: Place
    expert: str = ""
    #: MB and MD, where the cf comes from them.
    measures: tuple[float, float] | None = None
    #: The heading of its column, in a matrix.
    column: str = ""


class WeightReader:
    """Reads the weights of one table."""

    def __init__(self, table: Table, terms: Mapping[str, float]) -> None:
        self._grid, self._options, self._terms = table.grid, table.options, terms
        self.mapping = find_weight_columns(table)
        self._cfs, self._mb, self._md, self._expert = self.mapping

    def read(self, row: Row) -> list[Rating]:
        """The ratings in a row. There are none if its weights are blank."""
        place = self._grid.place(row)
        expert = row.cells[self._expert.index] if self._expert else ""
        given = [(column, cf) for column in self._cfs if (cf := self._cf(row, column)) is not None]
        if len(self._cfs) > 1:
            return [Rating(cf, place, column.title) for column, cf in given]
        measures = self._measures(row)
        if given:
            [(column, cf)] = given
            if measures:
                self._check_agreement(row, column, cf, *measures)
            return [Rating(cf, place, expert)]
        if measures:
            return [Rating(self._from_measures(place, *measures), place, expert, measures)]
        return []

    def _measures(self, row: Row) -> tuple[float, float] | None:
        mb, md = self._measure(row, self._mb), self._measure(row, self._md)
        if mb is None and md is None:
            return None
        if self._mb and mb is None and self._usually_has_both():
            raise self._grid.error(row, self._mb.index, "the MB is missing", "write 0 if it is 0")
        return mb or 0.0, md or 0.0

    def _usually_has_both(self) -> bool:
        given = sum(len(column.cells) for column in (self._mb, self._md) if column)
        return 2 * given >= 3 * len(self._grid.rows)

    def _cf(self, row: Row, column: Column) -> float | None:
        cell = row.cells[column.index]
        if is_blank(cell):
            return None
        with self._grid.blaming(row, column.index):
            return read_weight(cell, column.title, self._terms)

    def _measure(self, row: Row, column: Column | None) -> float | None:
        measure = None if column is None else self._cf(row, column)
        if column and measure is not None and measure < 0:
            cause = f"MB and MD lie between 0 and 1, and {row.cells[column.index]} does not"
            raise self._grid.error(row, column.index, cause)
        return measure

    def _from_measures(self, place: Place, mb: float, md: float) -> float:
        convention = self._options.measures
        if convention is None and md:
            raise CredentError(
                "MB and MD make a certainty in three ways, whose answers differ",
                place,
                f"choose with {option('measures')}: (MB - MD) / (1 - min(MB, MD)), MB - MD for "
                "each row, or the MBs and the MDs merged apart and then subtracted",
            )
        if convention == "textbook" and mb == md == 1:
            raise CredentError("MB and MD are both 1, which is a contradiction", place)
        return _plain(from_measures(mb, md) if convention == "textbook" else mb - md)

    def _check_agreement(self, row: Row, column: Column, cf: float, mb: float, md: float) -> None:
        difference, textbook = mb - md, from_measures(mb, md)
        if min(abs(cf - difference), abs(cf - textbook)) > _ROUNDING:
            raise self._grid.error(
                row,
                column.index,
                f"the cf {cf:g} disagrees with MB {mb:g} and MD {md:g}, which give "
                f"{difference:.6g}, or {textbook:.6g} by the textbook's formula",
                f"correct it, or trust the cf with {option('cf_column', repr(column.title))}, "
                f"or MB and MD with {option('measures')}",
            )


def read_weight(cell: str, title: str, terms: Mapping[str, float]) -> float:
    """A cell as a certainty. Under a heading with `%` in it, 80 is 80%."""
    in_percent = "%" in title and "%" not in cell and read_number(cell) is not None
    return read_certainty(f"{cell}%" if in_percent else cell, terms)


def average(ratings: Sequence[Rating], sources: Mapping[str, float], apart: bool) -> list[float]:
    """The cf of a rule or, where they are merged `apart`, its MB and its negated MD."""
    by_expert: dict[str, Rating] = {}
    for rating in ratings:
        first = by_expert.setdefault(key_of(rating.expert), rating)
        if abs(first.cf - rating.cf) > 1e-9 or (apart and _mb_and_md(first) != _mb_and_md(rating)):
            rule = f'the rule under "{rating.column}"' if rating.column else "this rule"
            raise CredentError(
                f"{rule} has the weight {rating.cf:g} here, but {first.cf:g} at {first.place}",
                rating.place,
                f"keep one, say who gave each with {option('expert_column')}, "
                f"or choose one table with {option('rule_table')}",
            )
    trust = [sources.get(expert, 1.0) for expert in by_expert]
    values = [_mb_and_md(rating) if apart else (rating.cf,) for rating in by_expert.values()]
    return [_mean(side, trust) for side in zip(*values)]


def _mean(values: Sequence[float], trust: Sequence[float]) -> float:
    if not any(trust):
        return 0.0
    return _plain(fsum(map(mul, values, trust)) / fsum(trust)) if len(values) > 1 else values[0]


def _plain(cf: float) -> float:
    """Removes rounding error, so that 0.8 - 0.2 is written as 0.6."""
    return float(f"{cf:.13g}") if 1e-13 < abs(cf) < 1 - 1e-12 else float(round(cf))


def _mb_and_md(rating: Rating) -> tuple[float, ...]:
    mb, md = rating.measures or (max(rating.cf, 0.0), max(-rating.cf, 0.0))
    return mb, -md


def read_terms(tables: Sequence[Table]) -> dict[str, float]:
    terms: dict[str, float] = {}
    for table in tables:
        if table.content is not Content.SCALE or not (columns := table.scale_columns()):
            continue
        words, numbers = columns
        table.taken.update(columns)
        for row in table.grid.rows:
            word, number = row.cells[words.index], row.cells[numbers.index]
            # A scale of ranges, such as `0.4 to 0.6`, is for reading results.
            if not key_of(word) or is_number(word) or not is_number(number):
                table.skipped.add(row.number)
                continue
            with table.grid.blaming(row, numbers.index):
                cf = read_weight(number, numbers.title, TERMS)
                if terms.setdefault(fold_term(word), cf) != cf:
                    raise CredentError(f'"{word}" already stands for {terms[fold_term(word)]}')
    return terms


def read_trust(
    tables: Sequence[Table], sources: Mapping[str, float], ratings: Iterable[Rating]
) -> dict[str, float]:
    """The weight of each expert who gave a rating, from SOURCE lines or else from a table."""
    trust = _listed_trust(tables, sources)
    weighted = Sources(dict.fromkeys([*sources, *sorted(trust.keys() - map(key_of, sources))], 1.0))
    for expert, place in {each.expert: each.place for each in ratings if each.expert}.items():
        if key_of(expert) not in trust:
            name = _expert_name(expert)
            if key_of(name) not in trust:
                try:
                    weighted.check(expert)
                    weighted.check(name)
                except CredentError as error:
                    raise error.at(place) from None
            trust[key_of(expert)] = trust.get(key_of(name), 1.0)
    return trust


def _expert_name(heading: str) -> str:
    """`Ann` for the heading `expert Ann`."""
    words = heading.replace("_", " ").split()
    name = " ".join(each for each in words if Topic.EXPERT not in read_heading(each).topics)
    return name or heading


def _listed_trust(tables: Sequence[Table], sources: Mapping[str, float]) -> dict[str, float]:
    """The weights of experts, by code and by name. A SOURCE line wins over a table."""
    given = {key_of(name): weight for name, weight in sources.items()}
    trust = dict(given)
    for table in (each for each in tables if each.content is Content.EXPERTS):
        naming = [c for c in table.columns if c.topic in (Topic.EXPERT, Topic.CODE, Topic.NAME)]
        weights = table.having(Topic.CF, Topic.VALUE)[:1]
        table.taken.update(naming + weights)
        for row in table.grid.rows:
            listed = _expert_weight(table, row, weights[0]) if weights else 1.0
            names = list(filter(None, (key_of(row.cells[column.index]) for column in naming)))
            weight = next((given[name] for name in names if name in given), listed)
            trust.update(dict.fromkeys(names, weight))
    return trust


def _expert_weight(table: Table, row: Row, column: Column) -> float:
    cell = row.cells[column.index]
    with table.grid.blaming(row, column.index):
        weight = 1.0 if is_blank(cell) else read_weight(cell, column.title, TERMS)
        if weight < 0:
            raise CredentError(f"an expert's weight is at least 0, and {cell} is not")
    return weight
