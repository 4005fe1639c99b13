"""A column of values, whose cells each complete a sentence of the rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from credent.batch.heading_typos import with_way_out
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError
from credent.model.statements import Quoted, Statement, Variable, as_token, read_word, tidy, trim
from credent.tabular.arrow.batches import Answers, CaseBatch, Cell
from credent.values.cells import is_blank, read_number, usual_width
from credent.values.near_misses import typo_patterns
from credent.values.notation import UNCLEAR_COMMA, Notation
from credent.values.numbers import read_literal


class ValueColumn(NamedTuple):
    """A column whose cells complete a sentence, as `38.5` does `temperature is ?t`."""

    heading: str
    before: tuple[Any, ...]
    after: tuple[Any, ...] = ()
    #: Whether a variable stands there. If none does, the rules spell out each value.
    is_open: bool = False
    #: Whether a rule compares that variable by size.
    is_amount: bool = False
    #: If the column could hold ids: the cells, in lower case, that show that it holds values.
    signs: tuple[str, ...] = ()


class ValueReader:
    def __init__(
        self, column: ValueColumn, vocabulary: Vocabulary, spelled: Collection[Any], strict: bool
    ) -> None:
        """`spelled` holds the values that rules, facts and headings put in a variable's place."""
        self._column, self._vocabulary, self._spelled = column, vocabulary, spelled
        self._strict, self._notation = strict, Notation()
        self._like_signs = "|".join(each for sign in column.signs for each in typo_patterns(sign))
        self._has_values = False
        #: The error for the first cell that is not a value.
        self._stray: CredentError | None = None

    def answers(self, batch: CaseBatch) -> Answers[Location]:
        """The statement that each cell makes certain."""
        if not self._column.signs:
            return self._read(batch)
        # The column holds ids or values. It is refused once both are seen, in any batches.
        self._has_values = self._has_values or batch.holds(self._column.heading, self._like_signs)
        if self._stray is None:
            try:
                return self._read(batch)
            except CredentError as error:
                self._stray = error
        if self._has_values:
            raise self._stray
        return Answers([None], np.zeros(len(batch), np.intp))

    def _read(self, batch: CaseBatch) -> Answers[Location]:
        heading = self._column.heading
        typed, locate = batch.typing(heading), partial(self._locate, self._strict)
        notation = self._notation if self._column.is_open else None
        return batch.answers(heading, lambda cell: locate(typed(cell)), notation)

    def possible(self, cells: Iterable[Cell]) -> Iterator[Location]:
        """The statements for these cells. A bad cell is skipped: scoring reports it later."""
        cells = list(cells)
        self._notation.note(cell for cell in cells if isinstance(cell, str))
        for cell in cells:
            with suppress(CredentError):
                yield from filter(None, [self._locate(False, cell)])

    def _locate(self, strict: bool, cell: Cell) -> Location | None:
        column = self._column
        may_be_blank = column.is_open and isinstance(cell, str) and cell not in self._spelled
        if may_be_blank and is_blank(str(cell)):
            return None
        sentences = [(*column.before, *each, *column.after) for each in self._readings(cell)]
        for sentence in sentences:
            shape, key = self._vocabulary.locate(Statement(sentence), typed=True)
            if shape != UNMENTIONED:
                return shape, key
        if strict:
            ways = "--no-strict (strict=False) lets such values in, and --id (ids=) the column"
            raise with_way_out(self._vocabulary.stray(Statement(sentences[0])), ways)
        return None

    def _readings(self, cell: Cell) -> list[tuple[Any, ...]]:
        """The ways to read a cell as tokens. The first that fits a sentence is used."""
        if not isinstance(cell, str):
            return [(cell,), (str(cell),)]
        text = as_token(tidy(cell)).strip() or str(cell)
        if not self._column.is_open and UNCLEAR_COMMA.fullmatch(text):
            return [(text,)]
        plain = self._notation.plain(text, self._column.is_amount)
        words, number = _words(plain), read_literal(plain)
        if text in self._spelled:
            return [(text,), words]
        if number is None:
            bare = trim(usual_width(text))
            return [(bare,)] if bare in self._spelled else [words, (text,), _words(bare)]
        if number in self._spelled:
            return [(number,), (text,)]
        is_text = isinstance(cell, Quoted) and plain == text
        return [(text,) if is_text else words, (text,), (number,)]


def _words(text: str) -> tuple[Any, ...]:
    """A cell's tokens, as in a sentence. But a number may have any form, such as `38,5`."""
    is_word = read_literal(text) is not None or text.isdigit() or text.endswith("%")
    if not is_word and (number := read_number(text)) is not None:
        return (as_token(number),)
    words = map(read_word, text.split())
    return tuple([str(word) if isinstance(word, Variable) else word for word in words])
