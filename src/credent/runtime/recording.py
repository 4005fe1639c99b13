"""Joins a session's events to the trail and to the host's own listener."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from credent.events import (
    ActionFailed,
    ActionFired,
    AgendaUpdated,
    Event,
    Failed,
    Listener,
    Snapshot,
    ValuesSettled,
)
from credent.model.rules import Ruleset
from credent.runtime.options import Options

if TYPE_CHECKING:
    from credent.trail import SessionLog


class _Outbox:
    """One listener, and the events of changes that are made, which it has not yet taken."""

    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.owed: deque[list[Event]] = deque()

    def deliver(self) -> None:
        while self.owed:
            self.listener.record(self.owed[0])
            self.owed.popleft()


class Recorder:
    """The trail's session begins with the first event, unless `begin` is called sooner."""

    def __init__(
        self,
        audit: Any,
        listener: Listener | None,
        ruleset: Ruleset,
        options: Options,
        context: Mapping[str, Any] | None,
    ) -> None:
        self.audit = audit
        self._ruleset, self._context = ruleset, context
        #: What the trail is told of the session's options.
        self.options: dict[str, Any] = {"threshold": options.threshold, "strict": options.strict}
        #: The session ends before its result is given, so its records can be written together.
        self.is_one_case = False
        self.log: SessionLog | None = None
        #: The working directory in which a path in `audit` was opened.
        self._folder = ""
        self._to_host = None if listener is None else _Outbox(listener)
        self._to_trail: _Outbox | None = None
        #: How many `whole` blocks are open, and whether a change in them has been recorded.
        self._depth, self._is_under_way = 0, False
        #: What a listener raised in such a block, which is raised again when the block ends.
        self._refusal: Exception | None = None
        self._last_failure: BaseException | None = None

    @classmethod
    def wanted(cls, audit: Any, listener: Listener | None, *rest: Any) -> Recorder | None:
        """None where nobody listens, so that no events are made."""
        return None if audit is None and listener is None else cls(audit, listener, *rest)

    def begin(self, resumes: dict[str, Any] | None = None) -> None:
        if self.log is None and self.audit is not None:
            from credent.trail import begin

            try:
                given = self._ruleset, self.options, self._context
                self.log = begin(self.audit, *given, resumes, holds_back=self.is_one_case)
            except Exception as error:
                self._last_failure = error  # There is no session to note it in.
                raise
            self._note_opened(self.log)

    def begin_at(self, snapshot: Snapshot, earlier: Recorder | None, without: list[str]) -> None:
        """Begin with a checkpoint.

        `without` names the rules that the engine's class has and the engine has not.
        """
        from credent.trail import begin_at_checkpoint

        given = self.audit, self._ruleset, self.options, self._context
        self.log = begin_at_checkpoint(*given, snapshot, earlier.log if earlier else None, without)
        self._note_opened(self.log)

    def same_trail(self) -> Any:
        """`audit`, with paths that lead to the same files if the program has changed directory."""

        def anchored(audit: Any) -> Any:
            is_path = isinstance(audit, (str, os.PathLike))
            return os.path.join(self._folder, audit) if is_path else audit

        if not self._folder or self._folder == _working_directory():
            return self.audit
        return (
            [*map(anchored, self.audit)]
            if isinstance(self.audit, (list, tuple))
            else anchored(self.audit)
        )

    def take_listener(self, earlier: Recorder | None) -> None:
        """With the events that it is still owed."""
        self._to_host = earlier._to_host if earlier else None

    def record(self, events: Iterable[Event]) -> None:
        first = events[0] if isinstance(events, list) else None
        self.begin()
        if type(first) is AgendaUpdated:
            self._owe([first], self._to_trail)
        elif self._is_under_way and type(first) is not ActionFired:
            self._owe(events, self._to_trail, self._to_host)
        else:
            self._deliver()
            # The trail comes last, so that it never holds a change that the listener then refused.
            if self._to_host is not None:
                self._to_host.listener.record(list(events))
            if self.log is not None:
                self.log.record(events)
            self._is_under_way = self._depth > 0
        if type(first) is ActionFailed:
            self._last_failure = first.error

    def note_values(self, values: Mapping[str, Any]) -> None:
        """The trail works out from these how each condition on a hidden value comes out."""
        self.begin()
        if self.log is not None and self._is_under_way:
            self._owe([ValuesSettled(dict(values))], self._to_trail)
        elif self.log is not None:
            self._deliver()
            self.log.record([ValuesSettled(values)])

    def fail(self, error: BaseException) -> None:
        """Note an error in the trail, once. This raises nothing, which would hide that error."""
        if error is not self._last_failure:
            self._last_failure = error
            with suppress(Exception):
                self.begin()
                if self._to_trail is not None:
                    self._to_trail.owed.append([Failed(error)])
                    self._to_trail.deliver()

    def sync(self) -> None:
        if not self._is_under_way:
            self._deliver()
        if self.log is not None:
            self.log.sync()

    @contextmanager
    def whole(self) -> Iterator[None]:
        """Once the first change in the block is recorded, a listener that fails stops no other."""
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            if not self._depth:
                refusal, self._refusal, self._is_under_way = self._refusal, None, False
                if refusal is not None:
                    raise refusal

    def end(self, settle: Callable[[], object]) -> None:
        """The trail gets the steps of a last settling. If it lacks any record, it gets no end."""
        if self.log is not None and self.log.is_inherited:
            self._to_trail = None
            self.log.release()
        elif self.log is not None and self._to_trail is not None:
            self._is_under_way = True
            try:
                # A case that was refused has no outputs, and must not seem to have the defaults.
                if not (
                    self.is_one_case and self._last_failure is not None and self._ruleset.has_data
                ):
                    settle()
                self._to_trail.deliver()
            except BaseException:
                self.log.release()
                raise
            finally:
                self._is_under_way = False
            self.log.end()
        self._deliver()

    def end_at_checkpoint(self, settle: Callable[[], object]) -> None:
        """As `end`. The listener gets the last steps even if no trail does."""
        has_own_log = self.log is not None and not self.log.is_inherited
        self.end(settle)
        if not has_own_log:
            self.audit = self.log = None
            settle()

    def _note_opened(self, log: SessionLog) -> None:
        self._to_trail = _Outbox(log)
        self._folder = "" if self.is_one_case else _working_directory()

    def _owe(self, events: Iterable[Event], *outboxes: _Outbox | None) -> None:
        """Queue the events and try to deliver them. The change is made even if that fails."""
        for outbox in filter(None, outboxes):
            outbox.owed.append(list(events))
            if len(outbox.owed) == 1:
                try:
                    outbox.deliver()
                except Exception as error:
                    self._refusal = self._refusal or error

    def _deliver(self) -> None:
        for outbox in (self._to_trail, self._to_host):
            if outbox is not None:
                outbox.deliver()


def _working_directory() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""
