"""What each column of a table of cases is, going by its heading."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from credent.batch.cells import Batch, Origin
from credent.batch.slips import Slips, names_the_case, near_miss, plain_words, with_way_out
from credent.compiler.logic import atoms, normalize
from credent.compiler.program import Program
from credent.compiler.shapes import LOOSE, Location
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError
from credent.model.statements import (
    Statement,
    Variable,
    as_token,
    fold,
    read_word,
    spell,
    tidy,
    tokenize,
)
from credent.terms import read_number
from credent.values.cells import is_blank

#: Words that join a subject to its value.
_LINKS = frozenset({"is", "are", "was", "equals", "=", "of", "adalah"})

#: How many rows are looked at to tell ids from certainties.
_SAMPLE = 1000

_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


class Sentence(NamedTuple):
    """A column of certainties for one statement."""

    heading: str
    location: Location
    #: -1.0 under `x is not y`.
    sign: float


class Blank(NamedTuple):
    """A column whose cells complete a sentence, as `38.5` does `temperature is ?t`."""

    heading: str
    before: tuple[Any, ...]
    after: tuple[Any, ...] = ()
    #: Whether a variable stands there. If none does, the rules spell out each value.
    is_open: bool = False

    def locate(self, vocabulary: Vocabulary, strict: bool, cell: str) -> Location | None:
        """The statement that a cell makes certain."""
        if self.is_open and is_blank(cell):
            return None
        statement = Statement((*self.before, read_value(cell), *self.after))
        location = vocabulary.locate(statement)
        if location[0] == LOOSE:
            words = map(read_word, tidy(cell).split())
            location = vocabulary.locate(Statement((*self.before, *words, *self.after)))
        if location[0] == LOOSE and strict:
            ways = "--no-strict (strict=False) lets such values in, and --id (ids=) the column"
            raise with_way_out(vocabulary.stray(statement), ways)
        return None if location[0] == LOOSE else location


class Columns:
    def __init__(
        self, program: Program, headings: Sequence[str], origin: Origin, strict: bool
    ) -> None:
        self._reader = reader = _Reader(program)
        told: dict[Location, Sentence] = {}
        filled: dict[tuple[Any, ...], Blank] = {}
        #: Those that no rule reads, each with the sentence that it is like, if there is one.
        self.others: dict[str, str | None] = {}
        unread = []
        for heading in headings:
            with origin.blaming(heading):
                if sentence := reader.sentence(heading):
                    _refuse_second(told.setdefault(sentence.location, sentence), sentence)
                else:
                    unread.append(heading)
        for heading in unread:
            with origin.blaming(heading):
                if blank := reader.blank(heading, told):
                    _refuse_second(filled.setdefault(blank[1:], blank), blank)
                else:
                    self.others[heading] = reader.lookalike(heading) if strict else None
        self.sentences, self.blanks = list(told.values()), list(filled.values())

    def check_lookalikes(self, batch: Batch) -> None:
        """`fever` is an id beside `the child has a fever`, unless it holds certainties."""
        for heading, sentence in self.others.items():
            if sentence is not None:
                is_certainty = partial(self._reader.slips.is_certainty, heading)
                cells = next(batch.slices(_SAMPLE), batch).answers(heading, is_certainty).meanings
                if True in cells and False not in cells:
                    raise batch.origin.error(None, heading, near_miss(sentence))


def _refuse_second(first: Sentence | Blank, column: Sentence | Blank) -> None:
    if first is not column:
        cause = f'it speaks of the same sentence as "{first.heading}"'
        raise CredentError(cause, hint="keep one of the two")


def read_value(cell: str) -> Any:
    """A cell as one token: a number, or else text."""
    if _THOUSANDS.fullmatch(cell):
        either = f"{cell.replace(',', '')} or {cell.replace(',', '.')}"
        raise CredentError(f'"{cell}" could be {either}', hint="write the one that is meant")
    word = read_word(cell)
    if isinstance(word, (int, float)):
        return word
    is_code = cell[0] == "0" and cell.isdigit()
    number = None if is_code or cell.endswith("%") else read_number(cell)
    return as_token(tidy(cell) if number is None else number)


class _Reader:
    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary

    def sentence(self, heading: str) -> Sentence | None:
        if not plain_words(heading) or _variables_in(tokenize(heading)):
            return None
        shape, key, sign = self._vocabulary.read(heading)
        return None if shape == LOOSE else Sentence(heading, (shape, key), sign)

    def blank(self, heading: str, told: dict[Location, Sentence]) -> Blank | None:
        found = self._blanks.get(plain_words(heading), {})
        if opened := [blank for blank in found if blank.is_open]:
            if len(opened) > 1:
                choices = " or ".join(f'"{spell(found[blank][0])}"' for blank in opened)
                raise CredentError(f"it could fill {choices}", hint="head it with that sentence")
            return opened[0]._replace(heading=heading)
        if plain_words(heading) and _variables_in(tokenize(heading)):
            hint = 'name the subject, as in "Mike has an alibi", with a column for each'
            raise CredentError("a sentence over a column cannot hold this variable", hint=hint)
        # `plant` beside `plant is wilted`, or with `plant is dying` concluded, names the case.
        values = [self._vocabulary.locate(Statement(s)) for each in found.values() for s in each]
        if not found or any(at in told or at[0] in self._program.concluded for at in values):
            return None
        return None if names_the_case(heading) else next(iter(found))._replace(heading=heading)

    def lookalike(self, heading: str) -> str | None:
        return self.slips.check(heading, is_subject=plain_words(heading) in self._blanks)

    @cached_property
    def slips(self) -> Slips:
        subjects = (b.heading for each in self._blanks.values() for b in each if b.is_open)
        return Slips(self._program, subjects)

    @cached_property
    def _blanks(self) -> dict[str, dict[Blank, list[tuple[Any, ...]]]]:
        """By the plain words of a heading: what it could fill, and in which sentences."""
        blanks: dict[str, dict[Blank, list[tuple[Any, ...]]]] = {}
        rules = self._program.ruleset.rules
        read = {atom.pattern.terms for rule in rules for atom in atoms(normalize(rule.premise))}
        seen: dict[tuple[Any, ...], Blank] = {}
        for sentence in self._vocabulary.mentions:
            if sentence in read or not _variables_in(sentence):
                for heading, blank in _blanks_in(sentence):
                    gap = (*map(fold, blank.before), None, *map(fold, blank.after), blank.is_open)
                    blank = seen.setdefault(gap, blank)
                    blanks.setdefault(plain_words(heading), {}).setdefault(blank, []).append(
                        sentence
                    )
        return blanks


def _blanks_in(sentence: tuple[Any, ...]) -> Iterator[tuple[str, Blank]]:
    """The headings of the columns that could complete a sentence."""
    variables = _variables_in(sentence)
    if len(variables) == 1 and (at := variables[0]) > 0:
        subject = (
            sentence[: at - 1] if at > 1 and fold(sentence[at - 1]) in _LINKS else sentence[:at]
        )
        blank = Blank(spell(subject), sentence[:at], sentence[at + 1 :], is_open=True)
        for heading in (spell(subject), spell(sentence[:at]), spell(sentence), sentence[at].name):
            yield heading, blank
    elif not variables:
        for at in range(1, len(sentence) - 1):
            if fold(sentence[at]) in _LINKS:
                yield spell(sentence[:at]), Blank(spell(sentence[:at]), sentence[: at + 1])


def _variables_in(tokens: Sequence[Any]) -> list[int]:
    return [at for at, token in enumerate(tokens) if isinstance(token, Variable)]
