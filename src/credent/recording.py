"""Joins a session's events to the trail and to the host's own listener."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from credent.core.options import Options
from credent.core.session import Session
from credent.events import AgendaUpdated, Event, Listener
from credent.model.rules import Ruleset

if TYPE_CHECKING:
    from credent.trail import SessionLog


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
        self.audit, self._listener = audit, listener
        self._ruleset, self._context = ruleset, context
        #: What the trail is told of the session's options.
        self.options: dict[str, Any] = {"threshold": options.threshold, "strict": options.strict}
        self.log: SessionLog | None = None

    @classmethod
    def wanted(cls, audit: Any, listener: Listener | None, *rest: Any) -> Recorder | None:
        """None where nobody listens, so that no events are made."""
        return None if audit is None and listener is None else cls(audit, listener, *rest)

    def begin(self) -> None:
        if self.log is None and self.audit is not None:
            from credent.trail import begin

            self.log = begin(self.audit, self._ruleset, self.options, self._context)

    def record(self, events: Iterable[Event]) -> None:
        self.begin()
        if isinstance(events, list) and type(events[0]) is AgendaUpdated:
            if self.log is not None:
                self.log.note_agenda_update()
            return
        # The trail comes last, so that it never holds a deed that the listener then refused.
        if self._listener is not None:
            self._listener.record(list(events))
        if self.log is not None:
            self.log.record(events)

    def sync(self) -> None:
        if self.log is not None:
            self.log.sync()

    def end(self, session: Session) -> None:
        """The trail gets the consequences of the last changes, even if nobody asked for them."""
        if self.log is not None:
            try:
                if session.beliefs.unsettled:
                    session.beliefs.propagate()
            finally:
                self.log.end()
