"""Scoring by certainty factors: in vectors where the rules allow, and else row by row."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from credent.batch.grounding import FEWER_CONCLUSIONS, possible_conclusions
from credent.batch.heading_typos import names_the_case
from credent.batch.headings import AmbiguousColumn, Columns
from credent.batch.scores import Contents, ScoreOptions, Scores
from credent.batch.value_columns import ValueColumn, ValueReader
from credent.compiler.program import Program, compiled
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.told import own_changes
from credent.errors import CredentError
from credent.model.conditions import comparisons_in
from credent.model.expressions import constants_in
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.runtime import FactChange, Inspector, Session, run_case, vectors
from credent.runtime.vectors import BOTH_CERTAIN, SUPPORTED, Floats
from credent.tabular.arrow.batches import CaseBatch, TableOrigin
from credent.values.cells import is_blank


class CertaintyScorer:
    def __init__(
        self,
        ruleset: Ruleset,
        headings: Sequence[str],
        origin: TableOrigin,
        settings: ScoreOptions,
        contents: Contents,
    ) -> None:
        self._program = program = compiled(ruleset)
        self._options = settings.options
        own = own_changes(program, settings.strict)
        self._own = [each for each in own if each.table != UNMENTIONED]
        self._columns = columns = Columns(program, headings, origin, settings.strict)
        told = [each.location for each in columns.sentences] + [each.location for each in self._own]
        spelled = _spelled_values(program, told) if columns.values else ()
        self._readers = {
            column: ValueReader(column, program.vocabulary, spelled, settings.strict)
            for column in columns.values
        }
        self._locations = possible_conclusions(program, told, self._readers, contents)
        self.conclusions = [self._text(location) for location in self._locations]
        doubtful: list[ValueColumn | AmbiguousColumn] = [*columns.values, *columns.ambiguous]
        self.inputs = set(headings) - columns.others.keys() or {
            each.heading
            for each in doubtful
            if any(str(cell).lower() in each.signs for cell in contents(each.heading))
        }
        naming = [each.heading for each in columns.values if names_the_case(each.heading)]
        self.ids = list(dict.fromkeys([*columns.others, *naming]))
        sourced = any(each.source is not None for each in self._own)
        self.is_vectorised = vectors.can_settle_vectors(program) and not sourced

    def score(self, batch: CaseBatch) -> Scores:
        self._columns.check_lookalikes(batch)
        self._columns.check_ambiguous(batch)
        scores = Scores.blank(len(self.conclusions), len(batch))
        (self._in_vectors if self.is_vectorised else self._row_by_row)(batch, scores)
        return scores

    def records(self, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
        text_of = cache(self._text)
        for case, concluded in zip(self._cases(batch), scores.rows(self.conclusions)):
            yield {
                "event": "case.scored",
                "facts": [{"statement": text_of(location), "cf": cf} for location, cf in case],
                "conclusions": [{"statement": text, "cf": cf} for text, cf in concluded],
            }

    def _in_vectors(self, batch: CaseBatch, scores: Scores) -> None:
        rows = {table: row for row, (table, _) in enumerate(self._locations)}
        certainties = {table: scores.values[row] for table, row in rows.items()}
        evidence = {table: scores.evidence[row] for table, row in rows.items()}
        told = self._told_by_table(batch)
        vectors.settle_vectors(self._program, self._options.threshold, told, certainties, evidence)
        for row in np.flatnonzero(scores.evidence.max(axis=1, initial=0) == BOTH_CERTAIN).tolist():
            for case in np.flatnonzero(scores.evidence[row] == BOTH_CERTAIN).tolist():
                insort(scores.contradicted.setdefault(case, []), self.conclusions[row])

    def _told_by_table(self, batch: CaseBatch) -> dict[int, Floats]:
        """A cell replaces a fact that stands beside the rules, and an empty cell leaves it."""
        told = {table: certainties for (table, _), certainties in self._sentences(batch)}
        for answers in (reader.answers(batch) for reader in self._readers.values()):
            for table, key in filter(None, set(answers.meanings)):
                told[table] = answers.numbers(partial(_certain_if, (table, key)))
        for table, cf in {table: cf or 0.0 for table, _, cf, _ in self._own}.items():
            own = np.broadcast_to(cf, len(batch))
            told[table] = (
                np.where(np.isnan(told[table]), own, told[table]) if table in told else own
            )
        return told

    def _row_by_row(self, batch: CaseBatch, scores: Scores) -> None:
        row_of = {location: row for row, location in enumerate(self._locations)}
        for column, case in enumerate(self._cases(batch)):
            with batch.blaming(column):
                changes = [FactChange(*location, cf) for location, cf in case]
                facts = Inspector(run_case(Session(self._program, self._options), changes))
                scores.values[:, column] = [*map(facts.certainty, self._locations)]
                for location, _ in facts.conclusions():
                    if location not in row_of:
                        cause = f'"{self._text(location)}" cannot be given a column'
                        raise CredentError(cause, hint=FEWER_CONCLUSIONS)
                    scores.evidence[row_of[location], column] = SUPPORTED
                if found := facts.contradictions():
                    scores.contradicted[column] = sorted(str(each.statement) for each in found)

    def _cases(self, batch: CaseBatch) -> Iterator[list[tuple[Location, float]]]:
        """The facts of each row."""
        sentences = list(self._sentences(batch))
        values = [iter(reader.answers(batch)) for reader in self._readers.values()]
        locations = [location for location, _ in sentences]
        table = np.array([cfs for _, cfs in sentences]).reshape(len(sentences), len(batch))
        for row in table.T:
            case = [(at, cf or 0.0) for at, cf in zip(locations, row.tolist()) if cf == cf]
            yield case + [(at, 1.0) for at in map(next, values) if at is not None]

    def _sentences(self, batch: CaseBatch) -> Iterator[tuple[Location, Floats]]:
        for heading, location, sign in self._columns.sentences:
            certainties = batch.certainties(heading, self._program.terms)
            yield location, certainties if sign > 0 else -certainties

    def _text(self, location: Location) -> str:
        return str(self._program.vocabulary.statement(*location))


def _spelled_values(program: Program, told: Iterable[Location]) -> set[Any]:
    """The tokens that rules, facts and headings put where some sentence has a variable."""
    vocabulary = program.vocabulary
    mentioned = (vocabulary.locate(Statement(sentence)) for sentence in vocabulary.mentions)
    keys = (key for table, key in (*mentioned, *told) if table != UNMENTIONED)
    tokens = {token for key in keys for token in (key if isinstance(key, tuple) else (key,))}
    tests = (each for rule in program.ruleset.rules for each in comparisons_in(rule.premise))
    sides = (side for each in tests if each.operator == "==" for side in constants_in(each))
    # If a rule tests for "NA", then "NA" is a value and not a blank cell.
    return tokens | {side for side in sides if isinstance(side, str) and is_blank(side)}


def _certain_if(wanted: Location, given: Location) -> float:
    return 1.0 if given == wanted else np.nan
