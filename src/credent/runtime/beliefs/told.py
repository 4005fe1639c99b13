"""What each source has told, and which of that the network has yet to hear."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from credent.compiler.bulk import Certainties
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange

#: One source's word on one statement: the table, the key and the source.
ToldKey = tuple[int, Any, str | None]

#: Certainties by source, table and key.
BySource = dict[str | None, Certainties]

#: The lifetime of a fact that stands beside the rules, and goes when they are replaced.
OWN = "own"

_NOTHING: dict[Any, Any] = {}


class ToldCertainties:
    """Their order does not depend on when they were settled, since added rules fire by it."""

    def __init__(self) -> None:
        self.unsettled = True
        self._settled: BySource = {}
        self._pending: BySource = {}
        #: What was settled and has since been withdrawn.
        self._withdrawn: BySource = {}
        #: The named sources that now tell of each statement.
        self._sources: dict[Location, dict[str, None]] = {}
        #: A deadline, or `OWN`, for some of the words. It goes when its word is replaced.
        self.lifetimes: dict[ToldKey, Any] = {}

    def tell(self, table: int, key: Any, cf: float | None, source: str | None = None) -> None:
        """Replace what the source told, or with None withdraw it."""
        self.unsettled = True
        if self.lifetimes:
            self.lifetimes.pop((table, key, source), None)
        if source is not None:
            self._note_source((table, key), source, cf is not None)
        if cf is None:
            self._withdraw(table, key, source)
        elif (tables := self._pending.get(source)) is None:
            self._pending[source] = {table: {key: cf}}
        elif table not in tables:
            tables[table] = {key: cf}
        else:
            if key in (told := tables[table]):
                del told[key]
            told[key] = cf

    def tell_all(self, certainties: Certainties) -> None:
        """Certainties without a source. The dictionaries are taken over."""
        self.unsettled = True
        pending = self._pending.setdefault(None, {}) if certainties else {}
        for table, told in certainties.items():
            if self.lifetimes or pending.setdefault(table, told) is not told:
                for key, cf in told.items():
                    self.tell(table, key, cf)

    def told(self, table: int, key: Any, source: str | None = None) -> dict[str | None, float]:
        """What this source says of a statement or, without one, what each source says."""
        sources = (None, *self._sources.get((table, key), ())) if source is None else (source,)
        return {s: cf for s in sources if (cf := self.told_by(table, key, s)) is not None}

    def told_by(self, table: int, key: Any, source: str | None) -> float | None:
        for by_source in (self._pending, self._settled):
            if source in by_source and key in (told := by_source[source].get(table, ())):
                return told[key]
        return None

    def is_told(self, table: int, key: Any) -> bool:
        return self.told_by(table, key, None) is not None or (table, key) in self._sources

    def holds_any(self) -> bool:
        """False only if nothing is told."""
        return bool(self._settled or self._pending)

    def all_told(self, only: int | None = None) -> Iterator[FactChange]:
        """By source and table, and in a table the newest last. `only` chooses one table."""
        for source in dict.fromkeys((*self._settled, *self._pending)):
            settled, pending = self._settled.get(source, {}), self._pending.get(source, {})
            for table in dict.fromkeys((*settled, *pending)) if only is None else (only,):
                newer = pending.get(table, _NOTHING)
                older = (each for each in settled.get(table, {}).items() if each[0] not in newer)
                for key, cf in (*older, *newer.items()):
                    yield FactChange(table, key, cf, source)

    def _unsettle_all(self) -> None:
        """For a network that begins with nothing."""
        told, self._pending = [*self.all_told()], {}
        self._settled, self._withdrawn = {}, {}
        for table, key, cf, source in told:
            self._pending.setdefault(source, {}).setdefault(table, {})[key] = cf  # type: ignore[assignment]

    def _withdraw(self, table: int, key: Any, source: str | None) -> None:
        settled, pending = self._settled.get(source, _NOTHING), self._pending.get(source, _NOTHING)
        older, newer = settled.get(table, _NOTHING), pending.get(table, _NOTHING)
        newer.pop(key, None)
        if key in older:
            self._withdrawn.setdefault(source, {}).setdefault(table, {})[key] = older.pop(key)
        if not (older or newer):
            settled.pop(table, None)
            pending.pop(table, None)
            if not (settled or pending):
                self._settled.pop(source, None)
                self._pending.pop(source, None)

    def _note_source(self, statement: Location, source: str, tells: bool) -> None:
        sources = self._sources.setdefault(statement, {})
        if tells:
            sources[source] = None
        else:
            sources.pop(source, None)
        if not sources:
            del self._sources[statement]
