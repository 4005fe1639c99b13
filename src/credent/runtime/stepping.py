"""Takes a session through recorded steps, one at a time and without running any action."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange
from credent.events import ActionFired
from credent.model.statements import Statement
from credent.runtime.actions import next_match
from credent.runtime.session import Session


class Stepper:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def is_settled(self) -> bool:
        return not self._session.beliefs.unsettled

    def propagate(self) -> Callable[[Location], float | None]:
        """Settle what can be, even beside a loop. The function gives what is believed then."""
        tables = self._session.beliefs.propagate().tables

        def evidence(location: Location) -> float | None:
            table, key = location
            return tables[table].cf.get(key)

        return evidence

    def give(self, inputs: Given) -> None:
        """Unlike `set_inputs`, this withdraws no sentence: that has records of its own."""
        self._session.beliefs.give(inputs)

    def leave_open(self, outputs: Iterable[str]) -> None:
        self._session.beliefs.leave_open(frozenset(outputs))

    def given(self) -> Given:
        return self._session.beliefs.given()

    def plain_facts(self) -> Iterable[Any]:
        return self._session.memory.admitted.values()

    def run_tests(self) -> None:
        """Match the rules that have a TEST, as the engine does after the host declares a fact."""
        self._session.memory.matcher.catch_up()

    def update_agenda(self) -> None:
        if self._session.belief_sync is not None:
            self._session.belief_sync.sync()

    def take_activation(self, is_wanted: Callable[[ActionFired], bool]) -> ActionFired | None:
        """Take the first that is wanted off the agenda. Those before it go on waiting."""
        passed = []
        try:
            while match := next_match(self._session):
                _, _, _, branch, values = match
                if is_wanted(fired := ActionFired(branch.action, branch.bindings(values))):
                    return fired
                passed.append(match)
            return None
        finally:
            self._session.memory.matcher.put_back(passed)

    def apply_as(self, action: str | None, changes: Sequence[FactChange]) -> None:
        """Make changes in the name of an action rule, or of the host."""
        self._session.acting = action
        try:
            self._session.apply(changes)
        finally:
            self._session.acting = None

    def give_id(self, statement: Statement) -> None:
        """Number a belief as `declare` does. Ids keep the beliefs of several classes in order."""
        session = self._session
        session.belief_facts.numbered(*session.program.vocabulary.locate(statement), {})
