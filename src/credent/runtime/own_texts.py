"""Finds a conclusion by the text that a result gives it, if that text cannot be parsed."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

from credent.compiler.schemas import Location
from credent.runtime.beliefs.store import Beliefs

_READ_BACK = frozenset({str, int, float})


class OwnTexts:
    """A date or an object is printed by its repr, and a quoted word without its quotes."""

    __slots__ = ("_beliefs", "_locations")

    def __init__(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self._locations: dict[str, Location] | None = None

    def locate(self, text: str) -> Location | None:
        if self._locations is None:
            self._locations = self._collect()
        return self._locations.get(text)

    def _collect(self) -> dict[str, Location]:
        program, locations = self._beliefs.program, {}
        for number in program.concluded:
            schema = program.vocabulary.sentences.get(number)
            if schema is not None and schema.width:
                keys = self._beliefs.settled().tables[number].cf
                if not self._read_back(keys if schema.width == 1 else [*chain(*keys)]):
                    locations.update({str(schema.statement(key)): (number, key) for key in keys})
        return locations

    def _read_back(self, tokens: Iterable[Any]) -> bool:
        words = (token for token in tokens if type(token) is str)
        respelled = self._beliefs.program.vocabulary.respells_any(words)
        return not respelled and _READ_BACK.issuperset(map(type, tokens))
