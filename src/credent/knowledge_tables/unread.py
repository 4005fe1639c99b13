"""The parts of its files from which a ruleset took nothing, for `convert` and `check` to name."""

from __future__ import annotations

from typing import NamedTuple

from credent.errors import Place
from credent.model.rules import Ruleset


class Unread(NamedTuple):
    #: The file or sheet.
    place: Place
    #: Such as `column D ("notes")` or `rows 2, 7-9`. Empty for all of it.
    part: str = ""

    def __str__(self) -> str:
        from credent.language.writing import short_name

        return ", ".join(filter(None, (short_name(self.place.file), " ".join(self.part.split()))))

    @property
    def sentence(self) -> str:
        return f"Nothing was taken from {self}"


def unread_parts(ruleset: Ruleset) -> tuple[Unread, ...]:
    return tuple(map(Unread._make, ruleset.unread))
