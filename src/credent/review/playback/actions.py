"""Replays an action: takes it off the agenda without running it, and checks its effects."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

from credent.events import ActionFired
from credent.model.rules import Assert, Effect, Halt, Retract
from credent.runtime import FactChange, Session, Stepper, changes_of
from credent.trail.chain import Record
from credent.trail.records import bindings_of
from credent.trail.values import decode
from credent.values.numbers import plain_number
from credent.values.totals import close


def take_off_agenda(session: Session, record: Record) -> ActionFired | None:
    """The recorded activation, if it is queued. It is first, unless the host chose the order."""

    def is_recorded(fired: ActionFired) -> bool:
        is_named = fired.rule.name == record["rule"]
        return is_named and _agree(bindings_of(fired.bindings), record["bindings"])

    return Stepper(session).take_activation(is_recorded)


class PendingEffects:
    """The ASSERTs and RETRACTs of an action that have not yet been seen in the trail."""

    def __init__(self, session: Session, fired: ActionFired) -> None:
        self._session, self._bindings, self.rule = session, fired.bindings, fired.rule.name
        self._left = [effect for effect in fired.rule.effects if not isinstance(effect, Halt)]
        #: It calls none of the host's code, so it can do nothing but what its rule says.
        self.foreseeable = all(map(_is_declarative, self._left))

    def account_for(self, change: FactChange) -> bool:
        """Whether a pending effect makes this change. If so, drop the effects before it."""
        for at, effect in enumerate(self._left):
            if isinstance(effect, Assert) and self._changes(effect) == [change]:
                del self._left[: at + 1]
                return True
            if isinstance(effect, Retract) and change in self._changes(effect):
                del self._left[:at]  # It stays, since it may withdraw several sources.
                return True
        return False

    def lacks_an_assertion(self) -> bool:
        return self.foreseeable and any(isinstance(effect, Assert) for effect in self._left)

    def finish(self) -> None:
        """Finish an interrupted action. Stop at a CALL, which may or may not have run."""
        for effect in takewhile(_is_declarative, self._left):
            Stepper(self._session).apply_as(self.rule, self._changes(effect))

    def _changes(self, effect: Any) -> list[FactChange]:
        return changes_of(self._session, effect, self._bindings)


def _agree(bindings: Record, recorded: Record) -> bool:
    return bindings.keys() == recorded.keys() and all(
        _is_same(value, recorded[name]) for name, value in bindings.items()
    )


def _is_same(value: Any, recorded: Any) -> bool:
    """A variable may hold a certainty, whose last digits depend on the order of merging."""
    if isinstance(recorded, dict) and "$decimal" in recorded and not isinstance(value, dict):
        recorded = plain_number(decode(recorded))
    return value == recorded or (type(value) is type(recorded) is float and close(value, recorded))


def _is_declarative(effect: Effect) -> bool:
    return isinstance(effect, (Assert, Retract))
