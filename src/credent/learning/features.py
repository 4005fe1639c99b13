"""What each column of a table is: the target, categories, numbers to bin, or nothing to learn."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from random import Random
from typing import Any, NamedTuple

from credent.bayes.evidence import key_of, value_key, words_of
from credent.errors import CredentError
from credent.learning import binning
from credent.model.statements import as_token, spell
from credent.tabular.columns import NEARLY_ALL, CodedColumn, CodedTable
from credent.tabular.grid import find_column
from credent.values.cells import is_no_number, may_mean_unknown, usual_width
from credent.values.notation import Notation, unclear_mark

MAX_VALUES = 10_000
MAX_CLASSES = 1_000
MAX_TEXT = 1_000

#: Whole numbers that recur, such as grades or months, each keep a rule if they are this few.
MAX_LEVELS = 12

#: With fewer rows than this, a column whose cells all differ may still not be ids.
_ROWS_TO_TELL_IDS = 8

_SAMPLE_ROWS = 50_000
_ID_HEADING = re.compile(
    r"(?i:r?id|uuid|key|no\.?|nr\.?|nomor|#|row|index|unnamed: 0|id[ _].*|.*[ _]id)|.*[a-z]I[Dd]"
)
_AMOUNT = re.compile(r"(?:[$€£¥₹]|Rp\.?) ?[\d.,]+|[\d.,]+ ?[$€]|[\d.,]+ [^\W\d]{1,3}")


class Feature(NamedTuple):
    """A column whose rows each have one of a few values, or none."""

    subject: tuple[Any, ...]
    #: The words of each value.
    values: list[tuple[Any, ...]]
    #: For each of the column's texts, its value's position. One past the last is unknown.
    positions: Sequence[int]
    codes: Sequence[int]
    #: Where the bins meet, if the values are bins.
    edges: Sequence[float] = ()


class _Useless(Exception):
    """A column has nothing to learn from. The message says why."""


class FeatureSelection:
    """The target and the features of a table, with a note on each decision about them."""

    def __init__(
        self,
        examples: CodedTable,
        target: str,
        bins: int,
        ignore: Collection[str],
        categories: Collection[str],
    ) -> None:
        self._examples, self._bins = examples, bins
        self.notes: list[str] = []
        target_at = self._find(target)
        skipped = {target_at, *self._find_all(ignore)}
        self._categories = self._find_all(categories)
        columns = self._labelled(examples.columns, examples.columns[target_at])
        self.target = self._target(target_at, columns[target_at])
        self.features: list[Feature] = []
        for at, column in enumerate(columns):
            if at not in skipped and (column.heading or any(column.texts)):
                try:
                    self.features.append(self._feature(at, column))
                except _Useless as reason:
                    self.notes.append(f"Left out {examples.grid.column_name(at)}: {reason}.")
        self._check_features()

    def _find(self, name: object) -> int:
        headings = self._examples.grid.headings
        named = list(filter(None, headings))
        return headings.index(named[find_column(str(name), named, self._examples.place, value_key)])

    def _find_all(self, names: Collection[str]) -> set[int]:
        return set(map(self._find, [names] if isinstance(names, str) else names))

    def _labelled(self, columns: list[CodedColumn], target: CodedColumn) -> list[CodedColumn]:
        """The columns without the rows whose target is unknown."""
        if all(target.texts):
            return columns
        labelled = [bool(target.texts[code]) for code in target.codes]
        others = (row for row, keep in enumerate(labelled) if not keep)
        if lost := sum(any(each.texts[each.codes[row]] for each in columns) for row in others):
            self.notes.append(f"Left out {lost:,} of the rows: their {target.heading} is empty.")
        return [column.only(labelled) for column in columns]

    def _target(self, at: int, column: CodedColumn) -> Feature:
        name, distinct = self._examples.grid.column_name(at), len(set(column.texts))
        rarely_repeat = distinct > max(MAX_LEVELS, len(column.codes) // 2)
        if distinct > MAX_CLASSES or (rarely_repeat and at not in self._categories):
            cause = f"{name} has {distinct:,} values in {len(column.codes):,} rows"
            raise self._error(cause, "the target is a column of a few classes, such as yes and no")
        target = self._as_words(column)
        if len(target.values) < 2:
            cause = f"{name} has {'only one value' if target.values else 'no values'}"
            raise self._error(cause, "learning needs examples of two classes or more")
        return target

    def _feature(self, at: int, column: CodedColumn) -> Feature:
        if not column.heading:
            raise _Useless("it has no heading")
        if not any(column.texts):
            raise _Useless("it is empty")
        if at not in self._categories:
            rows = len(column.codes)
            all_differ = len(column.texts) >= NEARLY_ALL * rows
            if all_differ and (_ID_HEADING.fullmatch(column.heading) or _counts_rows(column)):
                raise _Useless("it holds row ids")
            if (numbers := self._numbers(at, column)) is not None:
                return self._as_numbers(column, numbers)
            if all_differ and rows >= _ROWS_TO_TELL_IDS:
                example = next(filter(None, column.texts))
                if _AMOUNT.fullmatch(example):
                    raise _Useless(f'its numbers have a unit, as in "{example}"; save them bare')
                raise _Useless("it differs in nearly every row, as ids do")
        if len(column.texts) > MAX_VALUES:
            raise _Useless(f"it has more than {MAX_VALUES:,} values")
        if max(map(len, column.texts)) > MAX_TEXT:
            raise _Useless(f"it has a text of more than {MAX_TEXT:,} characters")
        return self._as_words(column)

    def _as_words(self, column: CodedColumn) -> Feature:
        for mark in sorted({text for text in column.texts if text and may_mean_unknown(text)}):
            advice = "If it means unknown, empty its cells"
            self.notes.append(f'Took "{mark}" for a value of {column.heading}. {advice}.')
        return _as_categories(column)

    def _numbers(self, at: int, column: CodedColumn) -> list[float | None] | None:
        """None for a column of categories, though some may be numbers: 2, 4 or more."""
        texts, notation = column.texts, Notation()
        if not binning.holds_numbers(texts):
            return None
        unclear = notation.note(texts, self._first_cells)
        numbers = notation.numbers(texts)
        unread = [text for text, number in zip(texts, numbers) if number is None]
        words = [text for text in unread if not is_no_number(text)]
        way_out = "or name the column with --category (categories=)"
        if words and len(numbers) - len(unread) > max(MAX_LEVELS, NEARLY_ALL * len(numbers) - 1):
            cause = f'"{words[0]}" is not a number, as the others are'
            raise self._examples.error(at, words[0], cause, f"correct or empty the cell, {way_out}")
        if words:
            return None
        if unclear:
            error = unclear_mark(unclear)
            raise self._examples.error(at, unclear, error.cause, f"{error.hint}, {way_out}")
        if marks := sorted(set(filter(None, unread))):
            self.notes.append(f"Read {', '.join(marks)} as unknown in {column.heading}.")
        return numbers

    def _first_cells(self) -> list[str]:
        return [text for each in self._examples.columns for text in each.texts[: binning.GLANCE]]

    def _as_numbers(self, column: CodedColumn, numbers: list[float | None]) -> Feature:
        distinct = {number for number in numbers if number is not None}
        subject, most = words_of(column.heading), min(MAX_LEVELS, len(column.codes) // 2)
        are_levels = len(distinct) <= most and all(number.is_integer() for number in distinct)
        if are_levels or len(distinct) <= self._bins:
            levels = {number: at for at, number in enumerate(sorted(distinct))}
            positions = [len(levels) if each is None else levels[each] for each in numbers]
            return Feature(subject, [(as_token(each),) for each in levels], positions, column.codes)
        edges = binning.edges_of(_sample(column, numbers), self._bins) or [min(distinct)]
        names = binning.names_of(edges)
        self.notes.append(f"Binned {column.heading}: {', '.join(names)}.")
        positions = [len(names) if each is None else bisect_left(edges, each) for each in numbers]
        return Feature(subject, [(name,) for name in names], positions, column.codes, edges)

    def _check_features(self) -> None:
        if not self.features:
            raise self._error("there is no column to learn from", " ".join(self.notes) or None)
        subjects = set()
        for feature in self.features:
            if (subject := key_of(feature.subject)) in subjects:
                cause = f'two columns are headed "{spell(feature.subject)}"'
                raise self._error(cause, "rename one")
            subjects.add(subject)

    def _error(self, cause: str, hint: str | None) -> CredentError:
        return CredentError(cause, self._examples.place, hint)


def _as_categories(column: CodedColumn) -> Feature:
    """Texts that differ only in letter case or width, such as `High` and `high`, are one value."""
    words = {text: words_of(text) for text in column.texts if text}
    key_for = {text: value_key(text) for text in words}
    usual_first = sorted(words, key=lambda text: text != usual_width(text))
    spellings = {key_for[text]: words[text] for text in reversed(usual_first)}
    keys = sorted(spellings, key=spell)
    position = {key: at for at, key in enumerate(keys)}
    positions = [position[key_for[text]] if text else len(keys) for text in column.texts]
    values = [spellings[key] for key in keys]
    return Feature(words_of(column.heading), values, positions, column.codes)


def _counts_rows(column: CodedColumn) -> bool:
    """Whether its first rows count upward by one."""
    first = column.texts[:_SAMPLE_ROWS]
    if len(first) < _ROWS_TO_TELL_IDS or not (first[0].isdecimal() and len(first[0]) < 20):
        return False
    return all(text == str(number) for number, text in enumerate(first, int(first[0])))


def _sample(column: CodedColumn, numbers: list[float | None]) -> list[float]:
    """The numbers of all the rows or of many, sorted."""
    codes = column.codes
    if len(codes) > _SAMPLE_ROWS:
        codes = Random(0).choices(codes, k=_SAMPLE_ROWS)
    known = [number for code in codes if (number := numbers[code]) is not None]
    return sorted(known or [number for number in numbers if number is not None])
