"""Keyed pseudonyms, and the values that have been given one."""

from __future__ import annotations

import hmac
import os
import re
from collections.abc import Iterable
from numbers import Number
from typing import Any

from credent.errors import CredentError
from credent.model.statements import as_token
from credent.trail.chain import render
from credent.trail.values import encode

_WORD = re.compile(r"[^\W_]+")


class Pseudonyms:
    """Without a key, they hold only for as long as this object lives."""

    def __init__(self, names: str | Iterable[str], key: bytes | None) -> None:
        given = [names] if isinstance(names, str) else list(names)
        if not all(isinstance(name, str) for name in given):
            raise CredentError("mask takes the names of variables or fields, as text")
        self.names = frozenset(name.removeprefix("?") for name in given)
        # A key of their own, so that no pseudonym can ever serve as a link of the chain.
        self._key = hmac.digest(key or os.urandom(32), b"pseudonyms", "sha256")
        self._given: dict[Any, str] = {}
        self._phrases: set[tuple[str, ...]] = set()
        self._phrase_lengths: frozenset[int] = frozenset()

    def of(self, value: Any) -> str:
        canonical = render({"value": encode(as_token(value))})
        return "anon_" + hmac.digest(self._key, canonical, "sha256")[:10].hex()

    def learn(self, value: Any) -> str:
        """The pseudonym for a value that is to be hidden wherever it turns up from now on."""
        if not isinstance(value, (str, Number)) or isinstance(value, bool):
            return self.of(value)
        if value not in self._given:
            if words := _words(value) if isinstance(value, str) else ():
                self._phrases.add(words)
                self._phrase_lengths |= {len(words)}
            self._given[value] = self.of(value)
        return self._given[value]

    def covers(self, value: Any) -> bool:
        """Whether this is a hidden value, or text that mentions one."""
        if not isinstance(value, str):
            return type(value) is not bool and value in self._given
        words = _words(value)
        return value in self._given or any(
            words[at : at + length] in self._phrases
            for length in self._phrase_lengths
            for at in range(len(words))
        )


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(as_token(text).casefold()))
