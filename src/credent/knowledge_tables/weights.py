"""The weights in a row: a cf, an MB and an MD, or a cf from each of several experts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import fsum
from operator import mul
from typing import NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.headings import Heading, Role
from credent.knowledge_tables.layouts import Table, only_one
from credent.knowledge_tables.options import TableOptions, option
from credent.tabular.cells import is_number, is_value, key_of
from credent.tabular.grid import Row
from credent.values.cells import is_blank, read_number
from credent.values.merging import from_measures
from credent.values.terms import read_certainty

#: A cf that was worked out from MB and MD is often cut to two places.
_ROUNDING = 0.01 - 1e-9


class Rating(NamedTuple):
    """One weight for one rule."""

    cf: float
    place: Place
    expert: str = ""
    #: MB and MD, where the cf comes from them.
    measures: tuple[float, float] | None = None
    #: The heading above it, where its row holds many rules.
    column: str = ""


class WeightReader:
    """Reads the weights of one table."""

    def __init__(self, table: Table, options: TableOptions, terms: Mapping[str, float]) -> None:
        self._grid, self._options, self._terms = table.grid, options, terms
        self._mb = only_one(table, table.having(Role.MB), "the MB", "mb_column")
        self._md = only_one(table, table.having(Role.MD), "the MD", "md_column")
        has_measures = any(column.cells for column in (self._mb, self._md) if column)
        self._cfs = _cf_columns(table, has_measures)
        if any(column.named for column in self._cfs):
            self._mb = self._md = None
        elif options.measures and has_measures:
            self._cfs = []
        experts = table.having(Role.EXPERT)
        self._expert = max(experts, key=lambda column: column.says_code, default=None)
        self.columns = [*self._cfs, *filter(None, (self._mb, self._md))]
        #: With the column that says who gave each weight.
        self.all_columns = [*self.columns, *filter(None, [self._expert] if self.columns else [])]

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
            return [Rating(self._from_measures(row, *measures), place, expert, measures)]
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

    def _from_measures(self, row: Row, mb: float, md: float) -> float:
        convention = self._options.measures
        if convention is None and md:
            raise CredentError(
                "MB and MD make a certainty in three ways, whose answers differ",
                self._grid.place(row),
                f"choose with {option('measures')}: (MB - MD) / (1 - min(MB, MD)), MB - MD for "
                "each row, or the MBs and the MDs merged apart and then subtracted",
            )
        if convention == "textbook" and mb == md == 1:
            raise CredentError(
                "MB and MD are both 1, which is a contradiction", self._grid.place(row)
            )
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
        if abs(first.cf - rating.cf) > 1e-9 or (apart and _sides(first) != _sides(rating)):
            rule = f'the rule under "{rating.column}"' if rating.column else "this rule"
            raise CredentError(
                f"{rule} has the weight {rating.cf:g} here, but {first.cf:g} at {first.place}",
                rating.place,
                f"keep one, say who gave each with {option('expert_column')}, "
                f"or choose one table with {option('rule_table')}",
            )
    trust = [sources.get(expert, 1.0) for expert in by_expert]
    values = [_sides(rating) if apart else (rating.cf,) for rating in by_expert.values()]
    return [_mean(side, trust) for side in zip(*values)]


def _mean(values: Sequence[float], trust: Sequence[float]) -> float:
    if not any(trust):
        return 0.0
    return _plain(fsum(map(mul, values, trust)) / fsum(trust)) if len(values) > 1 else values[0]


def _plain(cf: float) -> float:
    """0.6 for 0.8 - 0.2, so that it is written out as people would."""
    return float(f"{cf:.13g}") if 1e-13 < abs(cf) < 1 - 1e-12 else float(round(cf))


def _sides(rating: Rating) -> tuple[float, ...]:
    mb, md = rating.measures or (max(rating.cf, 0.0), max(-rating.cf, 0.0))
    return mb, -md


#: Of several columns that could hold the cf, what marks the right one, strongest mark first.
_PREFERENCES: Sequence[Callable[[Column], object]] = (
    lambda column: column.cells,
    lambda column: not column.says_code,
    lambda column: column.role is Role.CF,
    lambda column: column.mostly(is_value),
    lambda column: column.mostly(is_number),
    lambda column: Role.THEN not in column.heading.roles,
    lambda column: Role.EXPERT in column.heading.roles,
    lambda column: not column.heading.numbered,
)


def _cf_columns(table: Table, has_measures: bool) -> list[Column]:
    """The one column of certainty factors, or one for each expert."""
    columns = [column for column in table.spare if column.role in (Role.CF, Role.VALUE)]
    if named := [column for column in columns if column.named]:
        columns = named
    elif has_measures:
        columns = [c for c in columns if c.role is Role.CF and not c.says_code]
    for preferred in _PREFERENCES:
        columns = list(filter(preferred, columns)) or columns
    if all(Role.EXPERT in c.heading.roles and _names_one_expert(c.heading) for c in columns):
        return columns
    column = only_one(table, columns, "the cf", "cf_column")
    return [column] if column else []


def _names_one_expert(heading: Heading) -> bool:
    """`pakar 2` and `expert Ann` do, but `cf_pakar_baru` may be a revision."""
    return heading.numbered or (bool(heading.foreign) and heading.roles == {Role.EXPERT})
