"""Keyed pseudonyms, and the values that have been given one."""

from __future__ import annotations

import hmac
import os
import re
from collections.abc import Iterable
from datetime import date, time, timedelta
from functools import partial
from numbers import Number
from typing import Any
from uuid import UUID

from credent.errors import CredentError
from credent.model.statements import as_token
from credent.trail.chain import hasher, render
from credent.trail.memo import MOST_KEPT
from credent.trail.values import encode

# Thai, Lao, Japanese, Chinese and Korean put no space around a name, so each sign is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")

_PSEUDONYM = re.compile("anon_[0-9a-f]{20}")

#: The values that can be recognised elsewhere, by equality or by their text.
SCALARS = (str, int, Number, date, time, timedelta, UUID)


class Pseudonyms:
    """Without a key, the same value has the same pseudonym only within this object."""

    def __init__(self, names: str | Iterable[str], key: bytes | None) -> None:
        given = [names] if isinstance(names, str) else list(names)
        if not all(isinstance(name, str) for name in given):
            raise CredentError("mask takes the names of variables or fields, as text")
        self.names = frozenset(name.removeprefix("?") for name in given)
        folded = frozenset(map(as_path, self.names))
        #: Whether a variable or a field, or a field that it lies within, has a masked name.
        self.is_masked = partial(_is_masked, folded, [f"__{n}__" for n in folded if "__" in n])
        # A key of their own, so that no pseudonym can ever serve as a link of the chain.
        self._sign = hasher(hmac.digest(key or os.urandom(32), b"pseudonyms", "sha256"))
        #: The pseudonym of each value that is hidden wherever it turns up.
        self.learned: dict[Any, str] = {}
        self._phrases: set[tuple[str, ...]] = set()
        self._phrase_lengths: set[int] = set()
        #: Texts that mention no hidden value, and all their words.
        self._uncovered: tuple[set[str], set[str]] = set(), set()

    def of(self, value: Any) -> str:
        canonical = render({"value": encode(as_token(value))})
        return "anon_" + self._sign(b"", canonical)[:20].decode()

    def learn(self, value: Any) -> str:
        """The pseudonym for a value that is to be hidden wherever it turns up from now on."""
        if not isinstance(value, SCALARS) or isinstance(value, bool):
            return self.of(value)
        if value not in self.learned:
            if words := _words(value):
                self._phrases.add(words)
                self._phrase_lengths.add(len(words))
            _, readable = self._uncovered
            if readable.issuperset(words):
                self._uncovered = set(), set()
            self.learned[value] = self.of(value)
        return self.learned[value]

    def covers(self, value: Any) -> bool:
        """Whether this is a hidden value, or text that mentions one."""
        if isinstance(value, bool):
            return False
        if value in self.learned:
            return True
        uncovered, readable = self._uncovered
        if value in uncovered:
            return False
        words = _words(value)
        if not isinstance(value, str):
            return words in self._phrases
        if len(uncovered) + len(readable) > MOST_KEPT:
            self._uncovered = set(), set()
        # Before the search, so that a thread which learns one of them meanwhile drops the answer.
        readable.update(words)
        if any(
            words[at : at + length] in self._phrases
            for length in tuple(self._phrase_lengths)  # Another thread may be adding one.
            for at in range(len(words))
        ):
            return True
        uncovered.add(value)
        return False


def _is_masked(names: frozenset[str], paths: list[str], name: object) -> bool:
    folded = as_path(str(name))
    if paths and any(path in f"__{folded}__" for path in paths):
        return True
    return not names.isdisjoint(folded.split("__"))


def as_path(name: str) -> str:
    """A dot parts the name of an input, as two underscores part that of a field."""
    return name.casefold().replace(".", "__")


def is_pseudonym(value: Any) -> bool:
    return isinstance(value, str) and _PSEUDONYM.fullmatch(value) is not None


def _words(value: Any) -> tuple[str, ...]:
    try:
        return tuple(_WORD.findall(str(as_token(value)).casefold()))
    except ValueError:  # An integer of thousands of digits does not print.
        return ()
