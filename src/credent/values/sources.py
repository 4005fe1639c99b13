"""The sources that have a weight. Any other weighs 1, so a typo in a name would lose the weight."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from credent.errors import CredentError
from credent.values.near_misses import NearMisses


class Sources:
    def __init__(self, weights: Mapping[Any, float]) -> None:
        self._weights = weights

    def weight(self, source: str | None) -> float:
        return self._weights.get(source, 1.0)

    def check(self, source: object) -> None:
        """Refuse what is no name, and a name that nearly matches one with a weight."""
        if source is None:
            return
        if not isinstance(source, str):
            raise CredentError(f"a source is a name, not {source!r}")
        if self._weights and source not in self._weights and (meant := self._near.meant_by(source)):
            hint = f'did you mean "{meant}"? If not, add the line: SOURCE {source} = 1'
            raise CredentError(f'no SOURCE line names "{source}"', hint=hint)

    @cached_property
    def _near(self) -> NearMisses:
        return NearMisses(self._weights)
