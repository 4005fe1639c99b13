"""Matches the headings of a table of cases with the sentences of the rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from credent.batch.heading_typos import (
    HeadingTypos,
    names_the_case,
    near_miss,
    plain_words,
    with_way_out,
)
from credent.batch.value_columns import ValueColumn
from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED, Location
from credent.errors import CredentError
from credent.model.conditions import Computed, compared_by_size, patterns_in
from credent.model.expressions import (
    Aggregate,
    Apply,
    Arithmetic,
    Comparison,
    operands_of,
    subexpressions,
)
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, ModelRule, expressions_of
from credent.model.statements import Statement, Variable, fold, spell, tokenize
from credent.tabular.arrow.batches import CaseBatch, TableOrigin

#: Words that join a subject to its value.
_LINKS = frozenset({"is", "are", "was", "equals", "=", "of", "adalah"})

_ON_AMOUNTS = frozenset(
    {"abs", "min", "max", "round", "floor", "ceil", "sqrt", "ln", "exp", "ramp"}
)

#: How many rows are looked at to tell ids from certainties.
_SAMPLE = 1000


class SentenceColumn(NamedTuple):
    """A column of certainties for one statement."""

    heading: str
    location: Location
    #: -1.0 under `x is not y`.
    sign: float


class AmbiguousColumn(NamedTuple):
    """A column that passes through, unless it holds a value that the rules read."""

    heading: str
    #: Those values, in lower case.
    signs: tuple[str, ...]
    way_to_tell: str


class Columns:
    """What each column holds: the certainties of a statement, values, or neither."""

    def __init__(
        self, program: Program, headings: Sequence[str], origin: TableOrigin, strict: bool
    ) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._sentences = program.ruleset.kept(_Sentences, _Sentences, program)
        self._told: dict[Location, SentenceColumn] = {}
        filled: dict[ValueColumn, ValueColumn] = {}
        #: The headings that no rule reads, each with a similar sentence if there is one.
        self.others: dict[str, str | None] = {}
        self.ambiguous: list[AmbiguousColumn] = []
        unread = []
        for heading in headings:
            if sentence := sentence_column(program, heading, origin):
                with origin.blaming(heading):
                    _refuse_second(self._told.setdefault(sentence.location, sentence), sentence)
            else:
                unread.append(heading)
        for heading in unread:
            with origin.blaming(heading):
                found = self._values(heading)
                if isinstance(found, ValueColumn):
                    _refuse_second(filled.setdefault(found._replace(heading=""), found), found)
                elif found and strict:
                    self.ambiguous.append(found)
                if not found or found.signs:
                    is_subject = plain_words(heading) in self._sentences.candidates
                    alike = self._typos.check(heading, is_subject) if strict else None
                    self.others[heading] = alike
        self.sentences, self.values = list(self._told.values()), list(filled.values())

    def check_ambiguous(self, batch: CaseBatch) -> None:
        for heading, signs, way_to_tell in self.ambiguous:
            if (case := batch.first_among(heading, signs)) is not None:
                cause = "the rules read this value, but the column could also be a label"
                error = with_way_out(CredentError(cause, hint=way_to_tell))
                raise batch.origin.error(int(batch.numbers[case]), heading, error)

    def check_lookalikes(self, batch: CaseBatch) -> None:
        """`fever` is an id beside `the child has a fever`, unless it holds certainties."""
        for heading, sentence in self.others.items():
            if sentence is not None:
                is_certainty = partial(self._typos.is_certainty, heading)
                cells = next(batch.slices(_SAMPLE), batch).answers(heading, is_certainty).meanings
                if True in cells and False not in cells:
                    raise batch.origin.error(None, heading, near_miss(sentence))

    def _values(self, heading: str) -> ValueColumn | AmbiguousColumn | None:
        found = self._sentences.candidates.get(plain_words(heading), {})
        if opened := [column for column in found if column.is_open]:
            if len(opened) > 1:
                choices = " or ".join(f'"{spell(found[column][0])}"' for column in opened)
                raise CredentError(f"it could fill {choices}", hint="head it with that sentence")
            is_amount = not self._sentences.amounts.isdisjoint(found[opened[0]])
            return opened[0]._replace(heading=heading, is_amount=is_amount)
        if plain_words(heading) and _variables_in(tokenize(heading)):
            hint = 'name the subject, as in "Mike has an alibi", with a column for each'
            raise CredentError("a sentence over a column cannot hold this variable", hint=hint)
        return self._spelled_values(heading, found) if found else None

    def _spelled_values(
        self, heading: str, found: Mapping[ValueColumn, Sequence[tuple[Any, ...]]]
    ) -> ValueColumn | AmbiguousColumn | None:
        """`plant` may hold `wilted`, for `plant is wilted`, or it may only name the plant."""
        column = next(iter(found))._replace(heading=heading)
        values = {
            self._vocabulary.locate(Statement(sentence)): _cell_for(sentence[len(each.before) :])
            for each, sentences in found.items()
            for sentence in sentences
        }
        beside = [self._told[at] for at in values if at in self._told]
        if fold(heading.split()[-1]) in _LINKS:
            _refuse_second(next(iter(beside), column), column)
            return column
        read = [(table, key) for table, key in values if table in self._sentences.read]
        awaited = {at: values[at] for at in read if at not in self._told}
        concluded = {(table, key) for table, key in values if table in self._program.concluded}
        if beside or (concluded and concluded >= awaited.keys()):
            way = "give each value a column" if beside else f'head it "{spell(column.before)}"'
            signs = tuple(awaited.values())
            return AmbiguousColumn(heading, signs, f"to tell its values, {way}") if signs else None
        if concluded or names_the_case(heading):
            return column._replace(signs=tuple(values.values()))
        return column

    @cached_property
    def _typos(self) -> HeadingTypos:
        subjects = (
            c.heading for each in self._sentences.candidates.values() for c in each if c.is_open
        )
        return HeadingTypos(self._program, subjects)


class _Sentences:
    """What the rules alone say about headings. It is worked out once for a ruleset."""

    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary

    @cached_property
    def premises(self) -> list[Pattern]:
        rules = self._program.ruleset.rules
        return [each for rule in rules for each in _read_by(rule) if each.kind is None]

    @cached_property
    def read(self) -> set[int]:
        return {self._vocabulary.schema_of(pattern).number for pattern in self.premises}

    @cached_property
    def amounts(self) -> set[tuple[Any, ...]]:
        """The sentences with a variable that their rule compares by size or calculates with."""
        amounts: set[tuple[Any, ...]] = set()
        for rule in self._program.ruleset.rules:
            if sized := compared_by_size(rule.premise) | _calculated_with(rule):
                amounts.update(p.terms for p in _read_by(rule) if sized & {*p.variables})
        return amounts

    @cached_property
    def candidates(self) -> dict[str, dict[ValueColumn, list[tuple[Any, ...]]]]:
        """By the plain words of a heading: what it could fill, and in which sentences."""
        candidates: dict[str, dict[ValueColumn, list[tuple[Any, ...]]]] = {}
        read = {pattern.terms for pattern in self.premises}
        seen: dict[tuple[Any, ...], ValueColumn] = {}
        for sentence in self._vocabulary.mentions:
            if sentence in read or not _variables_in(sentence):
                for heading, each in _columns_for(sentence):
                    gap = (*map(fold, each.before), None, *map(fold, each.after), each.is_open)
                    columns = candidates.setdefault(plain_words(heading), {})
                    columns.setdefault(seen.setdefault(gap, each), []).append(sentence)
        return candidates


def sentence_column(program: Program, heading: str, origin: TableOrigin) -> SentenceColumn | None:
    with origin.blaming(heading):
        if not plain_words(heading) or _variables_in(tokenize(heading)):
            return None
        table, key, sign = program.vocabulary.read(heading)
    return None if table == UNMENTIONED else SentenceColumn(heading, (table, key), sign)


def _read_by(rule: ModelRule) -> list[Pattern]:
    value = [Computed(rule.expression)] if isinstance(rule, Assignment) else []
    return [each for part in (rule.premise, *value) for each in patterns_in(part)]


def _calculated_with(rule: ModelRule) -> set[Variable]:
    operands: list[Any] = []
    for part in (each for whole in expressions_of(rule) for each in subexpressions(whole)):
        is_call = isinstance(part, Apply) and part.function in _ON_AMOUNTS
        is_order = isinstance(part, Comparison) and not part.is_equality
        if is_call or is_order or isinstance(part, (Arithmetic, Aggregate)):
            operands += operands_of(part)
    return {each for each in operands if isinstance(each, Variable)}


def _refuse_second(
    first: SentenceColumn | ValueColumn, column: SentenceColumn | ValueColumn
) -> None:
    if first is not column:
        cause = f'it speaks of the same sentence as "{first.heading}"'
        raise CredentError(cause, hint="keep one of the two")


def _columns_for(sentence: tuple[Any, ...]) -> Iterator[tuple[str, ValueColumn]]:
    """The headings of the columns that could complete a sentence."""
    variables = _variables_in(sentence)
    if len(variables) == 1 and (at := variables[0]) > 0:
        is_linked = at > 1 and fold(sentence[at - 1]) in _LINKS
        subject = sentence[: at - 1 if is_linked else at]
        column = ValueColumn(spell(subject), sentence[:at], sentence[at + 1 :], is_open=True)
        for heading in (spell(subject), spell(sentence[:at]), spell(sentence), sentence[at].name):
            yield heading, column
    elif not variables:
        for at in range(1, len(sentence) - 1):
            if fold(sentence[at]) in _LINKS:
                column = ValueColumn(spell(sentence[:at]), sentence[: at + 1])
                yield from ((column.heading, column), (spell(column.before), column))


def _cell_for(value: tuple[Any, ...]) -> str:
    return " ".join(map(str, value)).lower()


def _variables_in(tokens: Sequence[Any]) -> list[int]:
    return [at for at, token in enumerate(tokens) if isinstance(token, Variable)]
