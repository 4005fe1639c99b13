"""What a replay has found so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from credent.errors import CredentError, Place
from credent.review.reader import Finding
from credent.trail.chain import BAD_RECORD


class Findings:
    """A line is replayed twice if two sessions resumed the same one. It counts once."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._differences: dict[int, Finding] = {}
        self._unchecked: dict[int, str] = {}
        self._said: set[str] = set()
        self.notices: dict[Finding, None] = {}

    @property
    def differences(self) -> tuple[Finding, ...]:
        return tuple(self._differences[line] for line in sorted(self._differences))

    @property
    def unchecked(self) -> dict[str, int]:
        return dict(Counter(self._unchecked.values()))

    def differ(self, line: int, text: str) -> None:
        self._differences.setdefault(line, Finding(Place(self._path, line), text))

    def leave_unchecked(self, line: int, what: str) -> None:
        self._unchecked[line] = what

    def notice(self, line: int, text: str) -> None:
        self.notices[Finding(Place(self._path, line), text)] = None

    def notice_once(self, line: int, text: str) -> None:
        """Note this only for the first line that it applies to."""
        if text not in self._said:
            self._said.add(text)
            self.notice(line, text)

    @contextmanager
    def guarding(self, line: int) -> Iterator[None]:
        """A record that cannot be replayed counts as a difference, and the replay continues."""
        try:
            yield
        except BAD_RECORD as error:
            self.refuse(line, error)

    def refuse(self, line: int, error: Exception) -> None:
        cause = error.cause if isinstance(error, CredentError) else f"it is malformed ({error!r})"
        self.differ(line, f"this record cannot be replayed: {cause}")
