"""The sources that have a weight. Any other weighs 1, so a typo in a name would lose the weight."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from credent.errors import CredentError
from credent.values.near_misses import NearMisses


class Sources:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)

    def check(self, source: object) -> None:
        """Refuse what is no name, and a name that nearly matches one with a weight."""
        if source is None:
            return
        if not isinstance(source, str):
            raise CredentError(f"a source is a name, not {source!r}")
        if self._names and source not in self._names and (meant := self._near.meant_by(source)):
            hint = f'did you mean "{meant}"? If not, add the line: SOURCE {source} = 1'
            raise CredentError(f'no SOURCE line names "{source}"', hint=hint)

    @cached_property
    def _near(self) -> NearMisses:
        return NearMisses(self._names)
