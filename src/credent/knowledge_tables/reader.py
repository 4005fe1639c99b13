"""Reads tables of knowledge as a ruleset."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from attrs import evolve

from credent.errors import CredentError, Place
from credent.files import CSV_SUFFIXES, FilePath
from credent.knowledge_tables.assembly import ListedWeights, TableRule, link, weigh
from credent.knowledge_tables.captions import read_captions
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.glossary import Glossary, read_glossary
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.mapping import Content, Table
from credent.knowledge_tables.matrices import MatrixReader, find_matrices, has_known_headings
from credent.knowledge_tables.options import TableOptions, option, read_options
from credent.knowledge_tables.rows import RowReader, RulePart, columns_read
from credent.knowledge_tables.selection import (
    check_no_past_results,
    chosen_tables,
    is_annotated_list,
    leave_out_non_rules,
    read_wanted_grids,
)
from credent.knowledge_tables.table_detection import tables_in
from credent.knowledge_tables.unused import (
    check_rules_are_told_apart,
    check_spare_columns,
    describe_unread,
    unread_parts,
)
from credent.knowledge_tables.weights import Rating, WeightReader, average, read_terms, read_trust
from credent.language.reader import unused_name
from credent.language.writing import spell_ruleset
from credent.model.conditions import Condition, patterns_in, with_leaves
from credent.model.patterns import Pattern
from credent.model.rules import Inference, Ruleset
from credent.tabular.cells import is_number, key_of
from credent.tabular.databases.stored import StoredTable
from credent.tabular.delimited import read_csv_start
from credent.tabular.files import read_grids
from credent.tabular.grid import TOP_ROWS, Grid, column_letters
from credent.values.near_misses import did_you_mean
from credent.values.terms import TERMS, fold_term

#: How many files beside a single table are searched for its weights.
_NEIGHBOURS = 50
_COULD_HOLD_RULES = (Content.RULES, Content.RECORDS, Content.OTHER)


class NoKnowledge(CredentError):
    """No table has the headings of rules."""


def read_knowledge(
    *paths: FilePath,
    grids: Sequence[Grid] = (),
    stored: Sequence[StoredTable] = (),
    encoding: str | None = None,
    terms: Mapping[str, float] | None = None,
    sources: Mapping[str, float] | None = None,
    **table_options: Any,
) -> Ruleset:
    """The rules in some CSV files, workbooks and folders, which may refer to each other.

    `grids` are those of their tables to read, if not all, and `stored` are the tables of their
    databases. `terms` and `sources` are those of the rule files loaded beside them.
    """
    options = read_options(table_options)
    if not (grids or stored):
        grids = [grid for path in paths for grid in read_grids(path, encoding=encoding)]
    grids, hidden = read_wanted_grids(paths, grids, options.rule_table)
    by_grid = [[Table(part, options) for part in tables_in(grid)] for grid in grids]
    if stored:
        from credent.knowledge_tables.databases.choice import choose_tables

        picked, passed_over = choose_tables(stored, options)
        grids += [table.grid for table in picked]
        by_grid += [[table] for table in picked]
        hidden += passed_over
    tables = [table for each in by_grid for table in each]
    _check_named_columns(tables, options)
    chosen = chosen_tables(tables, options.rule_table)
    leave_out_non_rules(tables, chosen)
    own_terms = read_terms(tables)
    scale = {**TERMS, **{fold_term(term): cf for term, cf in (terms or {}).items()}, **own_terms}
    for table in tables:
        if table.grid.fault and _is_needed(table, chosen):
            raise table.grid.fault
    try:
        reader = _PartsReader(tables, chosen, scale)
    except CredentError as error:
        # A formula without a value is the likely cause of any other error in its sheet.
        faults = {grid.name: grid.fault for grid in grids}
        raise (error.place and faults.get(error.place.file)) or error from None
    if len(grids) == 1 and not (stored or tables[0].has_weights) and options.default_cf is None:
        _check_no_weights_beside(tables[0], Path(paths[0]), encoding)
    rules = link(reader.parts, options)
    for table, read in reader.columns_read.items():
        check_rules_are_told_apart(rules, table, read)
    rules = weigh(rules, reader.weights_beside(), options)
    reader.mark_taken(rules)
    ruleset = _as_ruleset(rules, reader.glossary, tables, sources or {})
    for table in tables:
        # A matrix may look like another kind of table while its cells have no values.
        fault = table.grid.fault
        if fault and (table.taken or (not chosen and has_known_headings(table, reader.glossary))):
            raise fault
    unread = [each for grid, own in zip(grids, by_grid) for each in unread_parts(grid, own)]
    # A trail keeps the text, so the text names the tables that could have held other rules.
    plain = {table.grid.name for table in tables if table.content not in _COULD_HOLD_RULES}
    left_out = sorted(place for place, part in unread if not part and place.file not in plain)
    ruleset = evolve(ruleset, terms=tuple(own_terms.items()), name=os.fspath(paths[0]))
    notes = "".join(f"# {describe_unread(place, '')}\n" for place in left_out)
    return evolve(ruleset, text=notes + spell_ruleset(ruleset), unread=(*unread, *hidden))


class _PartsReader:
    """Reads the parts of rules from all the tables, and knows which columns it has used."""

    def __init__(
        self, tables: Sequence[Table], chosen: Sequence[Table], terms: Mapping[str, float]
    ) -> None:
        self._tables, self._chosen, self._terms = tables, chosen or tables, terms
        self.glossary = read_glossary(tables, self._chosen)
        #: For each table that holds rules or parts of rules, the columns that are read.
        self.columns_read: dict[Table, set[Column]] = {}
        self._listed_weights: list[tuple[Table, list[Column], list[Rating]]] = []
        self.parts = self._read_rows()
        self._matrices = find_matrices(self._chosen, self.glossary, terms, bool(self.parts))
        for table in self._matrices:
            matrix = MatrixReader(table, self.glossary, terms)
            self.columns_read[table] = matrix.columns_read
            self.parts += matrix.parts()
        if not any(part.premise for part in self.parts):
            raise self._no_rules()
        self._check_nothing_is_missed()
        if not chosen:
            check_no_past_results((each.source.table, each.conclusion) for each in self.parts)

    def weights_beside(self) -> ListedWeights:
        """The weights of the tables that hold no rules, for the rules that have none."""
        if all(part.ratings for part in self.parts):
            return ListedWeights({}, None)
        ratings: dict[Condition, list[Rating]] = defaultdict(list)
        holders = []
        for table in self._tables:
            is_spare = table.content in (Content.LIST, Content.OTHER, Content.RULE_PARTS)
            if table.content is Content.LIST and table.has_weights:
                self._read_listed_weights(table, ratings)
            if is_spare and table not in self._matrices and _holds_weights(table):
                holders.append(table.grid.name)
        listed = next((each[0].place.file for each in ratings.values() if each), None)
        return ListedWeights(ratings, listed or next(iter(holders), None))

    def mark_taken(self, rules: Sequence[TableRule]) -> None:
        """Notes in each table which of its columns and rows these rules came from."""
        used = {(table, row.number) for rule in rules for table, row in rule.sources}
        for table in {table for table, _ in used}:
            table.taken |= self.columns_read[table]
        for table, row in (part.source for part in self.parts):
            if (table, row.number) not in used:
                table.skipped.add(row.number)
        ratings = {id(rating) for rule in rules for rating in rule.ratings}
        for table, columns, listed in self._listed_weights:
            if not ratings.isdisjoint(map(id, listed)):
                table.taken.update(columns)

    def _read_rows(self) -> list[RulePart]:
        rules = [table for table in self._chosen if table.content is Content.RULES]
        proper = [table for table in rules if not is_annotated_list(table)]
        if proper or any(has_known_headings(table, self.glossary) for table in self._chosen):
            rules = proper
        partial_tables = [table for table in self._tables if table.content is Content.RULE_PARTS]
        readers = []
        for table in (*rules, *partial_tables):
            if table.sides or rules or len(partial_tables) > 1:
                weights = WeightReader(table, self._terms)
                self.columns_read[table] = columns_read(table, weights)
                check_spare_columns(table, self.columns_read[table])
                readers.append(RowReader(table, self.glossary, weights))
        return [part for reader in readers for part in reader.parts()]

    def _read_listed_weights(self, table: Table, ratings: dict[Condition, list[Rating]]) -> None:
        side, weights = table.sides[0], WeightReader(table, self._terms)
        if table in self._matrices and set(weights.mapping.numbers) <= set(table.value_columns()):
            return
        listed: list[Rating] = []
        self._listed_weights.append((table, [side.key, *weights.mapping.columns], listed))
        for row in table.grid.rows:
            if side.key.is_filled(row):
                text = row.cells[side.key.index]
                with table.grid.blaming(row, side.key.index):
                    statement = self.glossary.mention(side.kind, text, by_any_name=False)
                own = weights.read(row)
                ratings[statement] += own
                listed += own

    def _check_nothing_is_missed(self) -> None:
        """Refuses a table that was not understood, if it links symptoms to diseases."""
        for table in self._chosen:
            unread = table.content in (Content.OTHER, Content.LIST) and table not in self._matrices
            if unread and _holds_weights(table) and self._mentions_both_kinds(table):
                advice = f". To leave it out, choose others with {option('rule_table')}"
                raise table.unknown_layout_error(advice)

    def _mentions_both_kinds(self, table: Table) -> bool:
        columns = [c for c in table.columns if not c.mostly(str.isdigit)]
        symptoms, diseases = (
            {column for column in columns if column.mostly(partial(self.glossary.knows, kind))}
            for kind in (Topic.SYMPTOM, Topic.DISEASE)
        )
        return bool(symptoms and diseases) and len(symptoms | diseases) > 1

    def _no_rules(self) -> CredentError:
        for table in self._chosen:
            if table.content is Content.RULES or table in self._matrices:
                return table.error("there is no rule under this header")
        table = max(self._chosen, key=lambda table: (_holds_weights(table), len(table.columns)))
        if table.content is Content.RECORDS:
            hint = (
                "`credent learn` makes rules from cases. If they are rules, name the table with "
                f"{option('rule_table')}, and its columns with {option('if_column')} and "
                f"{option('then_column')}"
            )
            error = table.error("this looks like a table of cases or facts, not of rules", hint)
        else:
            error = table.unknown_layout_error()
        return error if table.has_weights else NoKnowledge(*error.args)


def _is_needed(table: Table, chosen: Sequence[Table]) -> bool:
    """Whether its headings say that rules or their weights could come from it."""
    if chosen:
        return table in chosen or (table.has_weights and table.content not in _COULD_HOLD_RULES)
    return table.content is not Content.RECORDS and (table.has_weights or len(table.sides) > 1)


def _as_ruleset(
    rules: Sequence[TableRule],
    glossary: Glossary,
    tables: Sequence[Table],
    sources: Mapping[str, float],
) -> Ruleset:
    ratings = [rating for rule in rules for rating in rule.ratings]
    measures = tables[0].options.measures if any(each.measures for each in ratings) else None
    sentences: dict[Any, Pattern] = glossary.wordings()
    concluded = {rule.conclusion for rule in rules}
    used = concluded.union(*(patterns_in(rule.premise) for rule in rules))
    glossary.check_lists_have_codes(used)
    trust = read_trust(tables, sources, ratings)
    inferences = []
    for rule, name in zip(rules, _names(rules)):
        premise = with_leaves(rule.premise, sentences.__getitem__)
        conclusion = sentences[rule.conclusion]
        for cf in list(filter(None, average(rule.ratings, trust, measures == "apart"))) or [0.0]:
            inferences.append(Inference(name, premise, conclusion, cf, place=rule.place))
    aliases = tuple(glossary.aliases(sentences, used, concluded))
    questions, advice = read_captions(
        tables, glossary, sentences, asked=used - concluded, concluded=concluded
    )
    return Ruleset(
        tuple(inferences), aliases=aliases, measures=measures, questions=questions, advice=advice
    )


def _names(rules: Sequence[TableRule]) -> Iterator[str]:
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


def _check_named_columns(tables: Sequence[Table], options: TableOptions) -> None:
    headings = [title for table in tables for title in table.grid.headings]
    known = {key_of(title): title for title in headings if title}
    unheaded = (at for table in tables for at, title in enumerate(table.grid.headings) if not title)
    letters = {key_of(column_letters(at)) for at in unheaded}
    named = [title for title, _ in options.named_columns(headings)]
    named += [title for title in options.ignored_columns(headings) if key_of(title) not in letters]
    for title in named:
        if key_of(title) not in known:
            titles = list(known.values())
            hint = did_you_mean(title, titles) or f"the headings are {', '.join(titles[:20])}"
            raise CredentError(f'no column is headed "{title}"', Place(tables[0].grid.name), hint)


def _check_no_weights_beside(table: Table, path: Path, encoding: str | None) -> None:
    """A file of rules, taken out of its folder, would get cf 1 in place of its weights."""
    codes = set(table.rule_code.cells) if table.rule_code else set()
    for other in _neighbours(path, encoding) if codes else ():
        is_rating = other.content is Content.RULE_PARTS and other.has_weights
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
                start = read_csv_start(file, encoding)
                rows = list(islice(start.rows(), TOP_ROWS))
                yield Table(evolve(start.grid, rows=rows), TableOptions())


def _holds_weights(table: Table) -> bool:
    return table.has_weights or any(column.holds_degrees for column in table.columns)
