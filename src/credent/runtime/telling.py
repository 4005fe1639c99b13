"""From what a caller says to certainties that are told, withdrawn or read.

Each change is checked first, then recorded, and only then made. So one that fails changes nothing.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from credent.compiler.bulk import by_table
from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.splitting import Reading
from credent.compiler.told import FactChange, changes_for
from credent.errors import CredentError, InvalidInput
from credent.events import (
    EXPIRED,
    Event,
    FactAsserted,
    FactRetracted,
    InputsSet,
    OutputsLeftOpen,
    TimeAdvanced,
)
from credent.experta_compat.bases import BaseFact
from credent.experta_compat.facts import Belief
from credent.model.inputs import Input
from credent.model.rules import Told
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.beliefs.told import OWN, ToldKey
from credent.runtime.clock import Clock
from credent.runtime.options import Options
from credent.runtime.own_texts import OwnTexts
from credent.runtime.recording import Recorder
from credent.values.terms import read_certainty
from credent.values.thresholds import threshold_in_force

Facts = Mapping[Any, Any] | Iterable[Told | FactChange]

#: Explanations name the action behind this many retractions. A long-lived engine must not grow.
_RETRACTIONS_KEPT = 10_000

_UNREAD: Reading = UNMENTIONED, None, 1.0

_new = tuple.__new__


class Telling:
    # These are read for each fact, and a cached property slows all that shares its dictionary.
    __slots__ = (
        "__dict__",
        "__weakref__",
        "acting",
        "authors",
        "beliefs",
        "clock",
        "observed",
        "observers",
        "own_texts",
        "program",
        "recorder",
    )

    def __init__(self, program: Program, options: Options, recorder: Recorder | None) -> None:
        self.program, self.options, self.recorder = program, options, recorder
        self.threshold = threshold_in_force(options.threshold, program.ruleset.threshold)
        self.beliefs = Beliefs(program, self.threshold, recorder)
        self.clock = Clock()
        #: Set where the facts will change no more, and conclusions are handed out as text.
        self.own_texts: OwnTexts | None = None
        #: Each hears the table and key of what is told, and whether it stands.
        self.observers: list[Callable[[int, Any, bool], None]] = []
        #: The tables in which that matters to any of them.
        self.observed: Set[int] = frozenset()
        #: This one hears only of what is withdrawn.
        self.on_withdrawal: Callable[[int, Any], None] | None = None
        #: The name of the action rule that is firing.
        self.acting: str | None = None
        #: The action, if it was one, that last changed what a source told of a statement.
        self.authors: dict[ToldKey, str] = {}
        self._retracted: deque[ToldKey] = deque()

    def observe(self, observer: Callable[[int, Any, bool], None], tables: Iterable[int]) -> None:
        self.observers.append(observer)
        self.observed = {*self.observed, *tables}

    def whole(self) -> AbstractContextManager[None]:
        """For changes that belong together: a listener that fails cannot stop them halfway."""
        return nullcontext() if self.recorder is None else self.recorder.whole()

    def read(self, what: Any, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where the statement of a sentence or of a `Belief` is kept."""
        if isinstance(what, str):
            if self.own_texts is not None and (location := self.own_texts.locate(what)):
                return (*location, 1.0)
            return self.program.vocabulary.read(what, parameters)
        if not isinstance(what, Belief) or parameters:
            raise CredentError(f"a sentence or a Belief is needed, not {what!r}")
        table, key, _, _ = self.program.tables.locate(what)
        return table, key, 1.0

    def locate(self, what: Any, parameters: Mapping[str, Any] | None = None) -> Location:
        """A sentence that was not told, and that no rule mentions, is refused."""
        table, key, _ = self.read(what, parameters)
        if table == UNMENTIONED:
            self._check_stray(key, strict=True)
        return table, key

    def certainty(self, what: Any, parameters: Mapping[str, Any] | None = None) -> float:
        is_plain = type(what) is str and not parameters and self.own_texts is None
        reading = is_plain and self.program.vocabulary.split(what)
        table, key, sign = reading or self.read(what, parameters)
        if table == UNMENTIONED:
            self._check_stray(key, strict=True)
        return self.beliefs.certainty(table, key) * sign or 0.0

    def change(
        self, what: Any, cf: Any, source: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> FactChange:
        """A certainty to be told, checked."""
        vocabulary = self.program.vocabulary
        if type(what) is not str:
            table, key, sign = self.read(what, parameters)
        else:
            reading = not parameters and vocabulary.split(what)
            table, key, sign = reading or vocabulary.read(what, parameters)
        cf = self.checked(table, key, cf, source) * sign or 0.0
        return _new(FactChange, (table, key, cf, source))

    def checked(self, table: int, key: Any, cf: Any, source: Any) -> float:
        """The certainty as a number, if this source may tell it of this statement."""
        if table == UNMENTIONED:
            self._check_stray(key, self.options.strict)
        if source is not None:
            self.program.sources.check(source)
        if type(cf) is float and -1.0 <= cf <= 1.0:
            return cf or 0.0
        try:
            return read_certainty(cf, self.program.terms)
        except CredentError as error:
            statement = self.program.vocabulary.statement(table, key)
            raise CredentError(f'"{statement}": {error.cause}', hint=error.hint) from None

    def changes(self, facts: Facts, source: str | None = None) -> list[FactChange]:
        """Many certainties to be told, checked. `source` is for those that name none."""
        if isinstance(facts, (str, bytes)) or not isinstance(facts, Iterable):
            raise CredentError(f"facts are a mapping of sentences to certainties, not {facts!r}")
        if isinstance(facts, BaseFact):
            raise CredentError(f"{facts!r} has no certainty to tell", hint="declare it instead")
        if isinstance(facts, Mapping):
            return [self.change(what, cf, source) for what, cf in facts.items()]
        changes = changes_for(self.program, facts, self.options.strict)
        self.program.sources.check(source)
        return [c._replace(source=c.source or source) for c in changes] if source else changes

    def tell(self, what: Any, cf: Any, source: Any, parameters: Mapping[str, Any]) -> None:
        """As `apply` for one `change`, which is not made where nobody follows each."""
        is_plain = type(cf) is float and cf >= -1.0 and cf <= 1.0 and type(what) is str
        is_followed = self.recorder or self.authors or self.acting
        if is_plain and source is None and not (parameters or is_followed):
            table, key, _ = self.program.vocabulary.split(what) or _UNREAD
            if table != UNMENTIONED and table not in self.observed:
                return self.beliefs.tell(table, key, cf or 0.0)
        self.apply((self.change(what, cf, source, parameters),))

    def tell_all(self, facts: Facts, source: str | None = None) -> None:
        """As `apply`. A dictionary goes in a table at a time, where nobody records each change."""
        is_followed = self.recorder or self.authors or self.acting
        if type(facts) is dict and source is None and not is_followed:
            self.beliefs.tell_all(batch := by_table(self.program, facts, self.change))
            for table, key, _ in () if self.observed.isdisjoint(batch) else map(self.read, facts):
                for observer in self.observers:
                    observer(table, key, True)
        elif self.program.inputs.top and isinstance(facts, Sequence):
            changes, given = self.changes(facts, source), self.program.inputs.among(facts)
            with self.whole():
                self.set_inputs(given)
                self.apply(changes)
        else:
            self.apply(self.changes(facts, source))

    def tell_until(self, changes: Sequence[FactChange], expires: Any) -> None:
        deadline = self.clock.read(expires, "expires=")
        if self.clock.has_passed(deadline):
            changes = [each for told in changes for each in (told, told._replace(cf=None))]
        self.apply(changes, lifetime=deadline, lapse=EXPIRED)

    def tell_all_until(self, facts: Facts, source: str | None, expires: Any) -> None:
        if isinstance(facts, Sequence) and (given := self.program.inputs.among(facts)):
            raise CredentError(f"{min(given)} is an input, and only facts expire")
        self.tell_until(self.changes(facts, source), expires)

    def advance(self, now: Any) -> None:
        """Set the time, and withdraw what has expired by then."""
        clock, lifetimes = self.clock, self.beliefs.lifetimes
        now = clock.read_next(now)
        due = [
            _new(FactChange, (t, key, None, by)) for t, key, by in clock.take_due(lifetimes, now)
        ]
        cause = TimeAdvanced(now) if self.recorder and now != clock.now else None
        try:
            if due or cause:
                self.apply(due, cause, lapse=EXPIRED)
        except BaseException:
            clock.reschedule(lifetimes)
            raise
        clock.set(now)

    def retell(
        self, told: Sequence[FactChange], lifetimes: dict[ToldKey, Any], authors: dict[ToldKey, str]
    ) -> None:
        """Fill new beliefs with what stood in others. Nothing is recorded."""
        acting, self.acting = self.acting, None
        self.apply(told, record=False)
        self.acting, self.authors, self.beliefs.lifetimes = acting, authors, lifetimes
        self.clock.reschedule(lifetimes)

    def set_inputs(self, given: Given) -> None:
        """Record and give checked inputs. A `one of` replaces what its sentences were told."""
        sentences = (self.program.tables.choices.get(name, {}).values() for name in given)
        told = (
            at for each in sentences for at in each if self.beliefs.told_by(*at, None) is not None
        )
        if given:
            self.apply([FactChange(*at, None) for at in told], InputsSet(given))
            self.beliefs.give(given)

    def leave_open(self, names: frozenset[str]) -> None:
        """Leave these LETs and inputs without a value or a default, and let no other LET wait.

        It is for an interview, which knows what the inputs that it has not asked for can change.
        """
        self.beliefs.record([OutputsLeftOpen(names)])
        self.beliefs.leave_open(names)

    def inputs_of_case(self, data: Any, facts: Facts, earlier: Given, whole: bool) -> Given:
        """All that a record and the lines among some facts give. A `whole` case may lack none."""
        inputs = self.program.inputs
        earlier = earlier | inputs.among(facts if isinstance(facts, list) else ())
        if not whole:
            return earlier | ({} if data is None else inputs.read(data))

        def is_told(chosen: Input) -> bool:
            sentences = self.program.tables.choices[chosen.name].values()
            told = {change.location for change in self.changes(facts)}
            return any(at in told or self.beliefs.is_told(*at) for at in sentences)

        try:
            return inputs.read_case(data, earlier, is_told)
        except InvalidInput as error:
            refusal = error
        # A line that misspells an input has a place and a hint, and so is the better message.
        self.changes(facts)
        raise refusal

    def forget(
        self, what: Any, source: str | None = None, parameters: Mapping[str, Any] | None = None
    ) -> None:
        table, key, _ = self.read(what, parameters)
        if table == UNMENTIONED:
            self._check_stray(key, self.options.strict)
        if not (withdrawals := self.withdrawals(table, key, source)):
            self.program.sources.check(source)
        self.apply(withdrawals)

    def withdrawals(self, table: int, key: Any, source: str | None) -> list[FactChange]:
        """The changes that withdraw what a source told or, without one, what any did."""
        return [FactChange(table, key, None, by) for by in self.beliefs.told(table, key, source)]

    def apply(
        self,
        changes: Sequence[FactChange],
        cause: Event | None = None,
        *,
        record: bool = True,
        lifetime: Any = None,
        lapse: str | None = None,
    ) -> None:
        """Record checked changes, together with their `cause`, and then make them.

        What they tell gets the `lifetime`, and `lapse` says why they withdraw anything.
        """
        beliefs = self.beliefs
        if self.recorder is not None and record:
            events = self._events_for(changes, lifetime, lapse)
            beliefs.record(events if cause is None else [cause, *events])
        for table, key, cf, source in changes:
            beliefs.tell(table, key, cf, source)
            if lifetime is not None and cf is not None:
                beliefs.lifetimes[word := (table, key, source)] = lifetime
                if lifetime is not OWN:
                    self.clock.schedule(word, lifetime, beliefs.lifetimes)
            for observer in self.observers:
                observer(table, key, cf is not None)
            if cf is None and self.on_withdrawal:
                self.on_withdrawal(table, key)
            if self.acting is not None:
                self._credit(self.acting, (table, key, source), cf)
            elif self.authors:
                self.authors.pop((table, key, source), None)

    def _check_stray(self, statement: Any, strict: bool) -> None:
        if strict and not (statement.kind or self.beliefs.is_told(UNMENTIONED, statement)):
            raise self.program.vocabulary.stray(statement)

    def _events_for(
        self, changes: Sequence[FactChange], lifetime: Any = None, lapse: str | None = None
    ) -> list[Event]:
        rest = self.acting, *lifetime_fields(lifetime)
        events: list[Event] = []
        schemas, told_by = self.program.vocabulary.schemas, self.beliefs.told_by
        any_told = self.beliefs.holds_any()
        in_batch: dict[ToldKey, float | None] = {}
        for table, key, cf, source in changes:
            telling = table, key, source
            old = in_batch.get(telling, told_by(table, key, source) if any_told else None)
            in_batch[telling] = cf
            statement = schemas[table].statement(key)
            if cf is None:
                events.append(FactRetracted(statement, old, source, self.acting, lapse))
            else:
                events.append(_new(FactAsserted, (statement, cf, source, old, *rest)))
        return events

    def _credit(self, action: str, told: ToldKey, cf: float | None) -> None:
        self.authors[told] = action
        if cf is None:
            self._retracted.append(told)
        if len(self._retracted) > _RETRACTIONS_KEPT:
            table, key, source = oldest = self._retracted.popleft()
            if self.beliefs.told_by(table, key, source) is None:
                self.authors.pop(oldest, None)


def lifetime_fields(lifetime: Any) -> tuple[Any, bool]:
    """The `expires` and the `own` of a `FactAsserted`."""
    return (None, True) if lifetime is OWN else (lifetime, False)
