"""Takes a session through recorded steps, one at a time and without running any action."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from operator import index
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange
from credent.events import ActionFired, AgendaState
from credent.model.statements import Statement
from credent.runtime.actions import next_match
from credent.runtime.agenda.carrying import restore_agenda
from credent.runtime.beliefs.told import OWN
from credent.runtime.rule_changes import RuleChange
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

    def apply_as(
        self,
        action: str | None,
        changes: Sequence[FactChange],
        expires: Any = None,
        own: bool = False,
    ) -> None:
        """Make changes in the name of an action rule, or of the host."""
        session = self._session
        deadline = None if expires is None else session.clock.read(expires, "expires")
        session.acting = action
        try:
            session.apply(changes, lifetime=OWN if own else deadline)
        finally:
            session.acting = None

    def set_time(self, now: Any) -> None:
        """Unlike `advance`, this withdraws nothing: that has records of its own."""
        self._session.clock.set(self._session.clock.read_next(now))

    def has_expired(self, change: FactChange) -> bool:
        lifetime = self._session.beliefs.lifetimes.get((*change.location, change.source))
        return lifetime not in (None, OWN) and self._session.clock.has_passed(lifetime)

    def is_any_overdue(self) -> bool:
        clock, lifetimes = self._session.clock, self._session.beliefs.lifetimes
        if is_due := clock.now is not None and bool(clock.take_due(lifetimes, clock.now)):
            clock.reschedule(lifetimes)
        return is_due

    def expire(self) -> None:
        """Withdraw what is overdue."""
        if (now := self._session.clock.now) is not None:
            self._session.advance(now)

    def change_rules(
        self, program: Program, kept: Mapping[str, str] | None
    ) -> list[tuple[Statement, Statement, FactChange]]:
        """Gives the told facts that are now spelled otherwise, each before and after."""
        change = RuleChange(self._session, program, kept)
        respellings = change.respellings()
        change.make()
        return respellings

    def number_from(self, id: int) -> None:
        """The next fact gets this id."""
        self._session.facts.last_index = index(id)

    def restore_agenda(self, state: AgendaState, next_id: int, but: Container[str]) -> None:
        session = self._session
        self.number_from(next_id)
        kept = {name: name for name in session.program.action_order if name not in but}
        restore_agenda(state, session.memory, session.belief_sync, kept)

    def give_id(self, statement: Statement) -> None:
        """Number a belief as `declare` does. Ids keep the beliefs of several classes in order."""
        session = self._session
        session.belief_facts.numbered(*session.program.vocabulary.locate(statement), {})
