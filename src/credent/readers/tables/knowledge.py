"""Tables of knowledge, as a ruleset."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

from attrs import evolve

from credent.errors import CredentError, Place, did_you_mean
from credent.model.conditions import And, Condition, Not, Or, Pattern, patterns_in
from credent.model.rules import Inference, Ruleset
from credent.readers.tables.cells import is_number, key_of
from credent.readers.tables.columns import NAMED_ROLES
from credent.readers.tables.delimited import read_csv_start
from credent.readers.tables.files import CSV_SUFFIXES, read_grids
from credent.readers.tables.grid import TOP_ROWS
from credent.readers.tables.layouts import Layout, Table
from credent.readers.tables.linking import Rule, link
from credent.readers.tables.options import TableOptions, option
from credent.readers.tables.scales import read_terms, read_trust
from credent.readers.tables.survey import Survey
from credent.readers.tables.tidying import tables_in
from credent.readers.tables.weights import average
from credent.readers.text.reader import unused_name
from credent.readers.text.writing import short_name, spell_ruleset
from credent.terms import TERMS, fold_term

#: How many files beside a lone table are looked at for its weights.
_NEIGHBOURS = 50


def read_tables(
    paths: Sequence[str | PathLike[str]],
    encoding: str | None,
    terms: Mapping[str, float],
    sources: Mapping[str, float],
    options: TableOptions,
) -> Ruleset:
    grids = [grid for path in paths for grid in read_grids(path, encoding=encoding)]
    tables = [Table(part, options) for grid in grids for part in tables_in(grid)]
    _check_named_columns(tables, options)
    own_terms = read_terms(tables)
    scale = {**TERMS, **{fold_term(term): cf for term, cf in terms.items()}, **own_terms}
    survey = Survey(tables, options, scale)
    if len(grids) == 1 and not tables[0].has_weights and options.default_cf is None:
        _check_no_weights_beside(tables[0], Path(paths[0]), encoding)
    rules = link(survey.entries, survey.weights_beside(), options)
    from_measures = any(rating.measures for rule in rules for rating in rule.ratings)
    measures = options.measures if from_measures else None
    sentences = survey.glossary.wordings()
    concluded = {rule.conclusion for rule in rules}
    used = concluded.union(*(patterns_in(rule.premise) for rule in rules))
    trust = read_trust(tables, sources)
    ruleset = Ruleset(
        tuple(_inferences(rules, sentences, trust, apart=measures == "apart")),
        terms=tuple(own_terms.items()),
        aliases=tuple(survey.glossary.aliases(sentences, used, concluded)),
        measures=measures,
        name=os.fspath(paths[0]),
    )
    notes = (f"# Nothing was taken from {short_name(each)}\n" for each in survey.left_out(rules))
    return evolve(ruleset, text="".join(notes) + spell_ruleset(ruleset))


def _inferences(
    rules: Sequence[Rule],
    sentences: Mapping[Pattern, Pattern],
    trust: Mapping[str, float],
    apart: bool,
) -> Iterator[Inference]:
    for rule, name in zip(rules, _names(rules)):
        premise, conclusion = _worded(rule.premise, sentences), sentences[rule.conclusion]
        for cf in list(filter(None, average(rule.ratings, trust, apart))) or [0.0]:
            yield Inference(name, premise, conclusion, cf, place=rule.place)


def _names(rules: Sequence[Rule]) -> Iterator[str]:
    """Each rule's code, as R1.1 and R1.2 where rules share one; or else R and its position."""
    codes = [" ".join(rule.code.split()) for rule in rules]
    codes = [f"R{code}" if is_number(code) else code for code in codes]
    uses, seen = Counter(codes), Counter[str]()
    taken: dict[str, object] = dict.fromkeys(code for code in codes if uses[code] == 1)
    for position, code in enumerate(codes, 1):
        seen[code] += 1
        if not code or uses[code] > 1:
            code = unused_name(f"{code}.{seen[code]}" if code else f"R{position}", taken)
            taken[code] = None
        yield code


def _worded(condition: Condition, sentences: Mapping[Pattern, Pattern]) -> Condition:
    match condition:
        case And(parts) | Or(parts):
            return type(condition)(tuple(_worded(part, sentences) for part in parts))
        case Not(part):
            return Not(_worded(part, sentences))
    assert isinstance(condition, Pattern)
    return sentences[condition]


def _check_named_columns(tables: Sequence[Table], options: TableOptions) -> None:
    titles = {key_of(column.title): column.title for table in tables for column in table.columns}
    for name in NAMED_ROLES:
        if (title := getattr(options, name)) and key_of(title) not in titles:
            known = list(filter(None, titles.values()))
            hint = did_you_mean(title, known) or f"the headings are {', '.join(known[:20])}"
            raise CredentError(f'no column is headed "{title}"', Place(tables[0].grid.name), hint)


def _check_no_weights_beside(table: Table, path: Path, encoding: str | None) -> None:
    """A file of rules, taken out of its folder, would get cf 1 in place of its weights."""
    codes = set(table.rule_code.cells) if table.rule_code else set()
    for other in _neighbours(path, encoding) if codes else ():
        is_rating = other.layout is Layout.RULE_PARTS and other.has_weights
        if is_rating and other.rule_code and not codes.isdisjoint(other.rule_code.cells):
            raise table.error(
                f"these rules have no weights, but {other.grid.name} holds weights for them",
                f"load the whole folder, or pass {option('default_cf', '1')}",
            )


def _neighbours(path: Path, encoding: str | None) -> Iterator[Table]:
    """The top of each CSV file in the same folder, as far as it can be read."""
    with suppress(OSError):
        files = (each for each in path.parent.iterdir() if each.suffix.lower() in CSV_SUFFIXES)
        for file in islice(filter(Path.is_file, files), _NEIGHBOURS):
            with suppress(CredentError):
                if start := read_csv_start(file, encoding=encoding):
                    rows = list(islice(start.rows(), TOP_ROWS))
                    yield Table(evolve(start.grid, rows=rows), TableOptions())
