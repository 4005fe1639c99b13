"""What each column of a table of cases is, going by its heading."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

from credent.batch.cells import Origin, is_missing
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
from credent.readers.tables.headings import Role, read_heading
from credent.terms import read_number

PASS_IT_THROUGH = "to pass the column through, name it with --id (ids=)"

#: Words that join a subject to its value, and words that a heading may leave out before it.
_LINKS = frozenset({"is", "are", "was", "equals", "=", "of", "adalah"})
_ARTICLES = frozenset({"the", "a", "an"})

_ID_ROLES = frozenset({Role.CASE, Role.CODE, Role.NUMBER, Role.NAME})

#: How alike a heading and a sentence must be for the one to be a slip for the other.
_NEAR = 0.8

_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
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
        if self.is_open and is_missing(cell):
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


class Columns(NamedTuple):
    sentences: list[Sentence]
    blanks: list[Blank]
    #: Those that no rule reads, each with a sentence that holds all its words, if there is one.
    others: dict[str, str | None]


def read_columns(
    program: Program, headings: Sequence[str], origin: Origin, strict: bool
) -> Columns:
    reader, columns = _Reader(program), Columns([], [], {})
    told: dict[Location, Sentence] = {}
    heading = ""
    try:
        for heading in headings:
            sentence = reader.sentence(heading)
            if sentence and (first := told.setdefault(sentence.location, sentence)) != sentence:
                cause = f'it tells the same statement as "{first.heading}"'
                raise CredentError(cause, hint="keep one of the two")
        columns.sentences.extend(told.values())
        taken = {sentence.heading for sentence in columns.sentences}
        for heading in (each for each in headings if each not in taken):
            if blank := reader.blank(heading, told):
                for first_heading in (b.heading for b in columns.blanks if b[1:] == blank[1:]):
                    cause = f'it fills the same sentence as "{first_heading}"'
                    raise CredentError(cause, hint="keep one of the two")
                columns.blanks.append(blank)
            else:
                columns.others[heading] = reader.lookalike(heading) if strict else None
    except CredentError as error:
        raise origin.error(None, heading, error) from None
    return columns


def names_the_case(heading: str) -> bool:
    """Whether a heading is one of the usual words for an id, such as `patient` or `no`."""
    reading = read_heading(heading)
    return bool(reading.roles) and reading.roles <= _ID_ROLES and not reading.foreign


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


def near_miss(match: str) -> CredentError:
    slip = CredentError("no rule mentions this", hint=f'did you mean "{match}"?')
    return with_way_out(slip, PASS_IT_THROUGH)


def with_way_out(error: CredentError, way: str) -> CredentError:
    return CredentError(error.cause, hint="\n  ".join(filter(None, (error.hint, way))))


class _Reader:
    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary

    def sentence(self, heading: str) -> Sentence | None:
        if not _WORD.search(heading) or _variables_in(tokenize(heading)):
            return None
        shape, key, sign = self._vocabulary.read(heading)
        return None if shape == LOOSE else Sentence(heading, (shape, key), sign)

    def blank(self, heading: str, told: dict[Location, Sentence]) -> Blank | None:
        found = self._blanks.get(_plain(heading), {})
        if opened := [blank for blank in found if blank.is_open]:
            if len(opened) > 1:
                choices = " or ".join(f'"{spell(found[blank][0])}"' for blank in opened)
                raise CredentError(f"it could fill {choices}", hint="head it with that sentence")
            return opened[0]._replace(heading=heading)
        if _WORD.search(heading) and _variables_in(tokenize(heading)):
            hint = 'name the subject, as in "Mike has an alibi", with a column for each'
            raise CredentError("a sentence over a column cannot hold this variable", hint=hint)
        # `plant` beside `plant is wilted`, or with `plant is dying` concluded, names the case.
        values = [self._vocabulary.locate(Statement(s)) for each in found.values() for s in each]
        if not found or any(at in told or at[0] in self._program.concluded for at in values):
            return None
        return None if names_the_case(heading) else next(iter(found))._replace(heading=heading)

    def lookalike(self, heading: str) -> str | None:
        """Refuses a slip. A heading that is only part of a sentence may yet be an id."""
        plain = _plain(heading)
        if plain in self._known:
            raise near_miss(self._known[plain])
        if names_the_case(heading) or not plain:
            return None
        for match in get_close_matches(plain, self._known, 1, _NEAR):
            raise near_miss(self._known[match])
        for match in (text for known, text in self._known.items() if _in_series(plain, known)):
            raise near_miss(match)
        words = plain.split()
        for at in range(len(words) if len(words) > 2 else 0):
            rest = " ".join(words[:at] + words[at + 1 :])
            if get_close_matches(rest, self._predicates, 1, _NEAR):
                stray = self._vocabulary.stray(Statement(tokenize(heading)))
                raise with_way_out(stray, PASS_IT_THROUGH)
        sentences = (self._known | self._predicates).items()
        return next((text for known, text in sentences if _overlap(plain, known)), None)

    @cached_property
    def _known(self) -> dict[str, str]:
        """Each heading that would be understood, by its plain words."""
        texts = [spell(sentence) for sentence in self._vocabulary.mentions]
        texts += [text for text, _ in self._program.ruleset.aliases]
        texts += [b.heading for each in self._blanks.values() for b in each if b.is_open]
        return {plain: text for text in texts if (plain := _plain(text))}

    @cached_property
    def _predicates(self) -> dict[str, str]:
        """The sentences with variables, by their other words."""
        return {
            _plain(spell(term for term in sentence if not isinstance(term, Variable))): spell(
                sentence
            )
            for sentence in self._vocabulary.mentions
            if 0 < len(_variables_in(sentence)) < len(sentence)
        }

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
                    blanks.setdefault(_plain(heading), {}).setdefault(blank, []).append(sentence)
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


def _plain(text: str) -> str:
    """Text without its letter case, punctuation, underscores and opening article."""
    words = _WORD.findall(fold(tidy(text)))
    return " ".join(words[1:] if len(words) > 1 and words[0] in _ARTICLES else words)


def _in_series(one: str, other: str) -> bool:
    """Whether they differ only in their numbers, as the codes `G01` and `G99` do."""
    return not one.isdigit() and _DIGITS.sub("0", one) == _DIGITS.sub("0", other)


def _overlap(one: str, other: str) -> bool:
    """Whether one has all the words of the other."""
    words, others = set(one.split()), set(other.split())
    return words <= others or others <= words
