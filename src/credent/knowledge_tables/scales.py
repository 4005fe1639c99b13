"""The small tables beside the rules: words for certainties, and how far each expert is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from credent.errors import CredentError
from credent.knowledge_tables.headings import Role, read_heading
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.weights import Rating, read_weight
from credent.tabular.cells import is_number, key_of
from credent.values.cells import is_blank
from credent.values.sources import Sources
from credent.values.terms import TERMS, fold_term


def read_terms(tables: Sequence[Table]) -> dict[str, float]:
    terms: dict[str, float] = {}
    for table in tables:
        columns = table.scale_columns() if table.layout is Layout.SCALE else None
        table.taken.update(columns or ())
        for row in table.grid.rows if columns else ():
            word, number = (row.cells[column.index] for column in columns or ())
            # A scale of ranges, such as `0.4 to 0.6`, is for reading results.
            if columns and key_of(word) and not is_number(word) and is_number(number):
                with table.grid.blaming(row, columns[1].index):
                    cf = read_weight(number, columns[1].title, TERMS)
                    if terms.setdefault(fold_term(word), cf) != cf:
                        raise CredentError(f'"{word}" already stands for {terms[fold_term(word)]}')
            else:
                table.skipped.add(row.number)
    return terms


def read_trust(
    tables: Sequence[Table], sources: Mapping[str, float], ratings: Iterable[Rating]
) -> dict[str, float]:
    """The weight of each expert who gave a rating, from SOURCE lines or else from a table."""
    trust = _listed_trust(tables, sources)
    weighted = Sources([*sources, *sorted(trust.keys() - map(key_of, sources))])
    for expert, place in {each.expert: each.place for each in ratings if each.expert}.items():
        if key_of(expert) not in trust:
            name = _without_role(expert)
            if key_of(name) not in trust:
                try:
                    weighted.check(expert)
                    weighted.check(name)
                except CredentError as error:
                    raise error.at(place) from None
            trust[key_of(expert)] = trust.get(key_of(name), 1.0)
    return trust


def _without_role(heading: str) -> str:
    """`expert Ann` heads the ratings of Ann."""
    words = heading.replace("_", " ").split()
    return (
        " ".join(each for each in words if Role.EXPERT not in read_heading(each).roles) or heading
    )


def _listed_trust(tables: Sequence[Table], sources: Mapping[str, float]) -> dict[str, float]:
    """By code and by name."""
    given = {key_of(name): weight for name, weight in sources.items()}
    trust = dict(given)
    for table in tables:
        if table.layout is Layout.EXPERTS:
            for names, listed in _experts(table):
                weight = next((given[name] for name in names if name in given), listed)
                trust.update(dict.fromkeys(names, weight))
    return trust


def _experts(table: Table) -> Iterator[tuple[list[str], float]]:
    names = [c for c in table.columns if c.role in (Role.EXPERT, Role.CODE, Role.NAME)]
    weights = table.having(Role.CF, Role.VALUE)[:1]
    table.taken.update(names + weights)
    for row in table.grid.rows:
        weight = 1.0
        for column in weights:
            if not is_blank(cell := row.cells[column.index]):
                with table.grid.blaming(row, column.index):
                    weight = read_weight(cell, column.title, TERMS)
                    if weight < 0:
                        raise CredentError(f"an expert's weight is at least 0, and {cell} is not")
        yield list(filter(None, (key_of(row.cells[column.index]) for column in names))), weight
