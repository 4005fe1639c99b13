"""Tables of knowledge, as a ruleset."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from os import PathLike
from pathlib import Path

from attrs import evolve

from credent.errors import CredentError, Place
from credent.knowledge_tables.columns import NAMED_ROLES, titles_in
from credent.knowledge_tables.doubts import check_rules_are_told_apart
from credent.knowledge_tables.layouts import Layout, Table
from credent.knowledge_tables.leftovers import leftovers
from credent.knowledge_tables.linking import Rule, link
from credent.knowledge_tables.lookalikes import set_aside_lookalikes
from credent.knowledge_tables.matrices import has_known_headings
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.scales import read_terms, read_trust
from credent.knowledge_tables.survey import Survey, chosen_tables, table_keys
from credent.knowledge_tables.tidying import tables_in
from credent.knowledge_tables.unread import Unread
from credent.knowledge_tables.weighing import weigh
from credent.knowledge_tables.weights import average
from credent.language.reader import unused_name
from credent.language.writing import spell_ruleset
from credent.model.conditions import And, Condition, Not, Or, Pattern, patterns_in
from credent.model.rules import Inference, Ruleset
from credent.tabular.cells import is_number, key_of
from credent.tabular.delimited import read_csv_start
from credent.tabular.files import CSV_SUFFIXES, hidden_sheets, read_grids
from credent.tabular.grid import TOP_ROWS, Grid, column_letters
from credent.values.near_misses import did_you_mean
from credent.values.terms import TERMS, fold_term

#: How many files beside a lone table are looked at for its weights.
_NEIGHBOURS = 50
_COULD_HOLD_RULES = (Layout.RULES, Layout.RECORDS, Layout.OTHER)


def read_tables(
    paths: Sequence[str | PathLike[str]],
    encoding: str | None,
    terms: Mapping[str, float],
    sources: Mapping[str, float],
    options: TableOptions,
) -> Ruleset:
    grids, hidden = _read_grids(paths, encoding, options.rule_table)
    parts = [[Table(part, options) for part in tables_in(grid)] for grid in grids]
    tables = [table for each in parts for table in each]
    _check_named_columns(tables, options)
    chosen = chosen_tables(tables, options.rule_table)
    set_aside_lookalikes(tables, chosen)
    own_terms = read_terms(tables)
    scale = {**TERMS, **{fold_term(term): cf for term, cf in terms.items()}, **own_terms}
    faults = {table: grid.fault for grid, own in zip(grids, parts) for table in own if grid.fault}
    for table in (each for each in faults if _is_needed(each, chosen)):
        raise faults[table]
    with _blaming_formulas(grids):
        survey = Survey(tables, chosen, options, scale)
    if len(grids) == 1 and not tables[0].has_weights and options.default_cf is None:
        _check_no_weights_beside(tables[0], Path(paths[0]), encoding)
    rules = link(survey.entries, options)
    check_rules_are_told_apart(rules, survey.columns_read, options)
    rules = weigh(rules, survey.weights_beside(), options)
    from_measures = any(rating.measures for rule in rules for rating in rule.ratings)
    measures = options.measures if from_measures else None
    sentences = survey.glossary.wordings()
    concluded = {rule.conclusion for rule in rules}
    used = concluded.union(*(patterns_in(rule.premise) for rule in rules))
    survey.glossary.check_lists_are_reached(used)
    trust = read_trust(tables, sources, (each for rule in rules for each in rule.ratings))
    ruleset = Ruleset(
        tuple(_inferences(rules, sentences, trust, apart=measures == "apart")),
        terms=tuple(own_terms.items()),
        aliases=tuple(survey.glossary.aliases(sentences, used, concluded)),
        measures=measures,
        name=os.fspath(paths[0]),
    )
    survey.mark_taken(rules)
    for table, fault in faults.items():
        # A matrix may pass for something else while its cells have no values.
        if table.taken or (not chosen and has_known_headings(table, survey.glossary)):
            raise fault
    unread = [each for grid, own in zip(grids, parts) for each in leftovers(grid, own)]
    # The text is what a trail keeps, and it names the tables that could have held other rules.
    plain = {table.grid.name for table in tables if table.layout not in _COULD_HOLD_RULES}
    notes = sorted(each for each in unread if not each.part and each.place.file not in plain)
    text = "".join(f"# {each.sentence}\n" for each in notes) + spell_ruleset(ruleset)
    return evolve(ruleset, text=text, unread=(*unread, *hidden))


def _read_grids(
    paths: Sequence[str | PathLike[str]], encoding: str | None, rule_table: str | None
) -> tuple[list[Grid], list[Unread]]:
    """With the hidden sheets that the option names. The others are left unread."""
    grids = [grid for path in paths for grid in read_grids(path, encoding=encoding)]
    sheets = [sheet for path in paths for sheet in hidden_sheets(path)]
    visible = {key_of(grid.label) for grid in grids}
    wanted = table_keys(rule_table or "", visible | {key_of(sheet.label) for sheet in sheets})
    unread = []
    for sheet in sheets:
        if key_of(sheet.label) in wanted - visible:
            grids += read_grids(sheet.workbook, sheet=sheet.label)
        else:
            unread.append(Unread(Place(sheet.name), "a hidden sheet"))
    return grids, unread


def _is_needed(table: Table, chosen: Sequence[Table]) -> bool:
    """Whether its headings say that rules or their weights could come from it."""
    if chosen:
        return table in chosen or (table.has_weights and table.layout not in _COULD_HOLD_RULES)
    return table.layout is not Layout.RECORDS and (table.has_weights or len(table.subjects) > 1)


@contextmanager
def _blaming_formulas(grids: Sequence[Grid]) -> Iterator[None]:
    """Whatever seems wrong with a sheet that lacks some values, that lack comes first."""
    try:
        yield
    except CredentError as error:
        faults = {grid.name: grid.fault for grid in grids}
        raise (error.place and faults.get(error.place.file)) or error from None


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
    headings = [title for table in tables for title in table.grid.headings]
    known = {key_of(title): title for title in headings if title}
    unheaded = {
        key_of(column_letters(at))
        for table in tables
        for at, title in enumerate(table.grid.headings)
        if not title
    }
    wanted = [
        title
        for name in NAMED_ROLES
        for title in titles_in(getattr(options, name), headings, several=name == "if_column")
    ]
    ignored = (title for each in options.ignore_column for title in titles_in(each, headings))
    for title in (*wanted, *(title for title in ignored if key_of(title) not in unheaded)):
        if key_of(title) not in known:
            titles = list(known.values())
            hint = did_you_mean(title, titles) or f"the headings are {', '.join(titles[:20])}"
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
