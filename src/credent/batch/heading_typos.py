"""Tells a column of ids from one whose heading is a mistyped sentence."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError, InvalidInput
from credent.knowledge_tables.headings import Topic, read_heading
from credent.model.statements import Statement, Variable, fold, spell, tidy, tokenize
from credent.tabular.cells import is_code
from credent.values.cells import is_blank
from credent.values.near_misses import typo_of
from credent.values.terms import read_certainty

_PASS_IT_THROUGH = "to pass the column through, name it with --id (ids=)"

_ID_TOPICS = frozenset({Topic.CASE, Topic.CODE, Topic.NUMBER, Topic.NAME})
_ARTICLES = frozenset({"the", "a", "an"})
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")


class HeadingTypos:
    def __init__(self, program: Program, subjects: Iterable[str]) -> None:
        """`subjects` are the headings that would fill a variable."""
        self._program, self._subjects = program, subjects

    def check(self, heading: str, is_subject: bool) -> str | None:
        """Refuses a typo. If only the cells can decide, returns the similar sentence."""
        plain = plain_words(heading)
        if plain in self._known:
            raise near_miss(self._known[plain])
        if names_the_case(heading) or not plain:
            return None
        if not is_subject:
            self._refuse_typo(heading, plain)
        sentences = (self._known | self._predicates).items()
        alike = (t for k, t in sentences if _overlap(plain, k) or (is_code(plain) and is_code(k)))
        return next(alike, None)

    def is_certainty(self, heading: str, cell: str) -> bool | None:
        """Under `buys`, `yes` is a value and not a certainty if `buys is yes` is a sentence."""
        with suppress(CredentError):
            read_certainty(cell, self._program.terms)
            table, _, _ = self._program.vocabulary.read(f"{heading} is {cell}")
            return table == UNMENTIONED
        return None if is_blank(cell) else False

    def _refuse_typo(self, heading: str, plain: str) -> None:
        series = self._series.get(_DIGITS.sub("0", plain))
        if match := typo_of(plain, self._known) or series:
            raise near_miss(self._known[match])
        words = plain.split()
        for at in range(len(words) if len(words) > 2 else 0):
            if typo_of(" ".join(words[:at] + words[at + 1 :]), self._predicates):
                raise with_way_out(self._program.vocabulary.stray(Statement(tokenize(heading))))

    @cached_property
    def _known(self) -> dict[str, str]:
        """Each heading that would be understood, by its plain words."""
        texts = [spell(sentence) for sentence in self._program.vocabulary.mentions]
        texts += [*(text for text, _ in self._program.ruleset.aliases), *self._subjects]
        return {plain: text for text in texts if (plain := plain_words(text))}

    @cached_property
    def _series(self) -> dict[str, str]:
        """Known headings by their text without its numbers, so that `G99` finds `G01`."""
        return {_DIGITS.sub("0", plain): plain for plain in self._known}

    @cached_property
    def _predicates(self) -> dict[str, str]:
        """The sentences with variables, by their other words."""
        predicates = {}
        for sentence in self._program.vocabulary.mentions:
            words = [term for term in sentence if not isinstance(term, Variable)]
            if len(words) < len(sentence) and (plain := plain_words(spell(words))):
                predicates[plain] = spell(sentence)
        return predicates


def plain_words(text: str) -> str:
    """Text without its letter case, punctuation, underscores and opening article."""
    words = _WORD.findall(fold(tidy(text)))
    return " ".join(words[1:] if len(words) > 1 and words[0] in _ARTICLES else words)


def names_the_case(heading: str) -> bool:
    """Whether a heading is one of the usual words for an id, such as `patient` or `no`."""
    reading = read_heading(heading)
    return bool(reading.topics) and reading.topics <= _ID_TOPICS and not reading.foreign


def near_miss(match: str) -> CredentError:
    return with_way_out(CredentError("no rule mentions this", hint=f'did you mean "{match}"?'))


def with_way_out(error: CredentError, way: str = _PASS_IT_THROUGH) -> CredentError:
    """The error, with one more line in its hint."""
    kind = InvalidInput if isinstance(error, InvalidInput) else CredentError
    return kind(error.cause, hint="\n  ".join(filter(None, (error.hint, way))))


def _overlap(one: str, other: str) -> bool:
    """Whether one has all the words of the other."""
    words, others = set(one.split()), set(other.split())
    return words <= others or others <= words
