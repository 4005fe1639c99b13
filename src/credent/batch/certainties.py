"""Scoring by certainty factors: in vectors where the rules and the cases allow, else row by row."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from credent.batch.grounding import (
    FEWER_CONCLUSIONS,
    check_count,
    possible_conclusions,
)
from credent.batch.heading_typos import names_the_case
from credent.batch.headings import AmbiguousColumn, Columns, sentence_column
from credent.batch.input_columns import InputColumns
from credent.batch.outcomes import RowFacts, RowOutcome, outcome_of, session_for
from credent.batch.output_columns import KindsMet, OutputColumns
from credent.batch.scores import Contents, ScoreOptions, Scores
from credent.batch.value_columns import ValueColumn, ValueReader
from credent.compiler.program import Program, compiled
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.told import own_changes
from credent.consultation import Result
from credent.errors import CredentError
from credent.model.conditions import comparisons_in
from credent.model.expressions import constants_in
from credent.model.rules import Ruleset, expressions_of
from credent.model.statements import Statement
from credent.runtime import (
    Options,
    no_calls,
    vectors,
)
from credent.runtime.vectors import BOTH_CERTAIN, SUPPORTED, Coded, Floats, ToldColumns, Vectors
from credent.tabular.arrow.batches import CaseBatch, TableOrigin
from credent.values.cells import is_blank
from credent.values.kinds import shown

#: Nearly each row may add one, so the scores would grow with the square of the rows.
_MAX_COMPUTED = 5_000


class Survey(NamedTuple):
    """What only the rows can say about the columns of the scores."""

    #: Those that hold computed values.
    conclusions: Sequence[Statement]
    kinds: KindsMet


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
        self.input_columns = inputs = InputColumns(program.inputs, headings, origin, settings)
        rest = [each for each in headings if each not in {*inputs.headings, *settings.ids}]
        said = [each.location for each in self._own]
        if program.inputs.top:
            self._check_inputs(rest, said, origin)
        self._columns = columns = Columns(program, rest, origin, settings.strict)
        told = [each.location for each in columns.sentences] + said
        told += [at for sentences in program.tables.choices.values() for at in sentences.values()]
        spelled = _spelled_values(program, told) if columns.values else ()
        self._readers = {
            column: ValueReader(column, program.vocabulary, spelled, settings.strict)
            for column in columns.values
        }
        self.locations, self._computes, self.bindings = possible_conclusions(
            program, told, self._readers, contents
        )
        self.outputs = OutputColumns(program, {})
        self.conclusions = [self._text(location) for location in self.locations]
        doubtful: list[ValueColumn | AmbiguousColumn] = [*columns.values, *columns.ambiguous]
        self.inputs = {*rest, *program.inputs.top} - columns.others.keys() or {
            each.heading
            for each in doubtful
            if any(str(cell).lower() in each.signs for cell in contents(each.heading))
        }
        naming = [each.heading for each in columns.values if names_the_case(each.heading)]
        self.ids = list(dict.fromkeys([*columns.others, *naming, *inputs.labels]))
        self.is_vectorised = (
            vectors.can_settle_vectors(program)
            and inputs.are_plain
            and not program.inputs.own
            and all(each.source is None for each in self._own)
        )

    def survey(self, batches: Iterable[CaseBatch]) -> Survey:
        """Scores rows beforehand, without any CALL, only if the rules leave a column open."""
        found: set[Location] = set()
        known, options = set(self.locations), self._options._replace(functions=no_calls())
        for batch in batches if self._computes or self.outputs.needs_rows else ():
            for outcome in self._outcomes(batch, options):
                self.outputs.note(outcome.outputs)
                found.update(at for at, _ in outcome.conclusions if at not in known)
                check_count(len(found), _MAX_COMPUTED)
            if not (self._computes or self.outputs.needs_rows):
                break
        statements = (self._program.vocabulary.statement(*at) for at in found)
        return Survey(sorted(statements, key=str), self.outputs.met)

    def adopt(self, survey: Survey) -> None:
        self.locations += map(self._program.vocabulary.locate, survey.conclusions)
        self.conclusions += map(str, survey.conclusions)
        self.outputs = OutputColumns(self._program, survey.kinds)

    def score(self, batch: CaseBatch) -> Scores:
        self._columns.check_lookalikes(batch)
        self._columns.check_ambiguous(batch)
        scores = Scores.blank(len(self.conclusions), len(batch))
        if self.is_vectorised and (told := self._told(batch)):
            self._in_vectors(batch, told, scores)
        else:
            outputs = self._row_by_row(batch, scores, range(len(batch)))
            for name in self.outputs.types:
                scores.outputs[name] = self.outputs.array(
                    name, [e[name] for e in outputs], batch.place
                )
        return scores

    def records(self, batch: CaseBatch, scores: Scores) -> Iterator[dict[str, Any]]:
        """Rows with data are worked out again, so that scores need not carry their inputs."""
        text_of = cache(self._text)
        outcomes = self._outcomes(batch, self._options._replace(functions=no_calls()))
        for case, concluded in zip(self._cases(batch), scores.rows(self.conclusions)):
            yield {
                "event": "case.scored",
                "facts": [{"statement": text_of(location), "cf": cf} for location, cf in case],
                "conclusions": [{"statement": text, "cf": cf} for text, cf in concluded],
                **(next(outcomes).as_recorded() if self._program.ruleset.has_data else {}),
            }

    def results(self, batch: CaseBatch) -> Iterator[Result]:
        """Each row as `consult` gives it, to be explained."""
        for facts, record in zip(self._cases(batch), self.input_columns.records(batch)):
            yield Result(session_for(self._program, facts, record, self._options))

    def _in_vectors(self, batch: CaseBatch, told: ToldColumns, scores: Scores) -> None:
        rows = {location: row for row, location in enumerate(self.locations)}
        found = Vectors(self._program, rows, scores.values, scores.evidence)
        found.settle(told, self._options.threshold)
        rest, outputs = np.flatnonzero(found.beyond), list[dict[str, Any]]()
        if len(rest):
            scores.evidence[:, rest] = 0
            outputs = self._row_by_row(batch.take(rest), scores, rest.tolist())
        for row in np.flatnonzero(scores.evidence.max(axis=1, initial=0) == BOTH_CERTAIN).tolist():
            for case in np.flatnonzero(scores.evidence[row] == BOTH_CERTAIN).tolist():
                insort(scores.contradicted.setdefault(case, []), self.conclusions[row])
        for name, (values, codes) in found.outputs.items():
            codes[rest] = len(values) + np.arange(len(rest))
            values = [*map(shown, values), *(each[name] for each in outputs)]
            scores.outputs[name] = self.outputs.array_by_codes(name, values, codes, batch)

    def _told(self, batch: CaseBatch) -> ToldColumns | None:
        """A cell replaces a fact that stands beside the rules, and an empty cell leaves it."""
        told, chosen = dict(self._sentences(batch)), self._program.tables.chosen
        for at, cf in {each.location: each.cf or 0.0 for each in self._own}.items():
            own = np.broadcast_to(cf, len(batch))
            told[at] = np.where(np.isnan(told[at]), own, told[at]) if at in told else own
        read = [reader.answers(batch) for reader in self._readers.values()]
        said = (*told, *(at for answers in read for at in answers.meanings if at))
        inputs = self.input_columns.values(batch)
        if inputs is None or any(table in chosen for table, _ in said):
            return None
        for name, sentences in self._program.tables.choices.items():
            for choice, at in sentences.items():
                told[at] = inputs[name].numbers(partial(_certainty_of, choice))
        return ToldColumns(told, [Coded(each.meanings, each.codes) for each in read], inputs)

    def _row_by_row(
        self, batch: CaseBatch, scores: Scores, columns: Iterable[int]
    ) -> list[dict[str, Any]]:
        """Fill in these columns of the scores, one for each case, and give the outputs of each."""
        row_of = {location: row for row, location in enumerate(self.locations)}
        outputs: list[dict[str, Any]] = []
        for column, outcome in zip(columns, self._outcomes(batch, self._options)):
            scores.values[:, column] = [*map(outcome.certainty, self.locations)]
            for location, _ in outcome.conclusions:
                if location not in row_of:
                    cause = f'"{self._text(location)}" cannot be given a column'
                    raise CredentError(cause, batch.place(len(outputs)), FEWER_CONCLUSIONS)
                scores.evidence[row_of[location], column] = SUPPORTED
            if outcome.contradicted:
                scores.contradicted[column] = outcome.contradicted
            outputs.append(outcome.outputs)
        return outputs

    def _outcomes(self, batch: CaseBatch, options: Options) -> Iterator[RowOutcome]:
        rows = zip(self._cases(batch), self.input_columns.records(batch))
        for column, (facts, record) in enumerate(rows):
            with batch.blaming(column):
                outcome = outcome_of(self._program, facts, record, options)
            yield outcome

    def _check_inputs(
        self, headings: Sequence[str], own: Sequence[Location], origin: TableOrigin
    ) -> None:
        """A line in the rule file may give an input, and its sentences a `one of`."""
        program = self._program
        columns = {each: sentence_column(program, each, origin) for each in headings}
        told = {*own, *(each.location for each in columns.values() if each)}
        chosen = [n for n, each in program.tables.choices.items() if told & {*each.values()}]
        given = {*chosen, *program.inputs.own}
        self.input_columns.check([each for each in headings if not columns[each]], given)

    def _cases(self, batch: CaseBatch) -> Iterator[RowFacts]:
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
    return _tokens_in(told) | program.ruleset.kept(_spelled_values, _spelled_in_rules, program)


def _spelled_in_rules(program: Program) -> set[Any]:
    vocabulary, rules = program.vocabulary, program.ruleset.rules
    mentioned = (vocabulary.locate(Statement(sentence)) for sentence in vocabulary.mentions)
    tests = (each for rule in rules for each in comparisons_in(rule.premise))
    computed = (each for rule in rules for each in expressions_of(rule))
    equal = (each for each in tests if each.operator == "==")
    sides = (side for each in (*equal, *computed) for side in constants_in(each))
    # If a rule tests for "NA", then "NA" is a value and not a blank cell.
    blanks = {side for side in sides if isinstance(side, str) and is_blank(side)}
    return _tokens_in(mentioned) | blanks


def _tokens_in(locations: Iterable[Location]) -> set[Any]:
    keys = (key for table, key in locations if table != UNMENTIONED)
    return {token for key in keys for token in (key if isinstance(key, tuple) else (key,))}


def _certainty_of(choice: Any, given: Any) -> float:
    return np.nan if given is None else 1.0 if given == choice else -1.0
