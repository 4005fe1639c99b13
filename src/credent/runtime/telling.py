"""From what a caller says to certainties that are told, withdrawn or read.

Each change is checked first, then recorded, and only then made. So one that fails changes nothing.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from credent.compiler.bulk import Batch, split_facts
from credent.compiler.program import Program
from credent.compiler.schemas import LOOSE
from credent.compiler.told import Entry, entries_of
from credent.compiler.vocabulary import Reading
from credent.errors import CredentError
from credent.events import Event, FactAsserted, FactRetracted, Listener
from credent.experta_compat.facts import Belief, check_fact, statement_of
from credent.experta_compat.stock import experta
from credent.model.rules import Told
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.options import Options, threshold_in_force
from credent.runtime.own_texts import OwnTexts
from credent.values.terms import read_certainty

Facts = Mapping[Any, Any] | Iterable[Told]

#: Explanations name the action behind this many retractions. A long-lived engine must not grow.
_RETRACTIONS_KEPT = 10_000

_new = tuple.__new__


class Telling:
    #: Set where the facts will change no more, and conclusions are handed out as text.
    own_texts: OwnTexts | None = None

    def __init__(self, program: Program, options: Options, listener: Listener | None) -> None:
        self.program, self.options, self.listener = program, options, listener
        self.threshold = threshold_in_force(program.ruleset, options.threshold)
        self.beliefs = Beliefs(program, self.threshold, listener)
        #: Each hears the shape and key of what is told, and whether it stands.
        self.observers: list[Callable[[int, Any, bool], None]] = []
        #: The name of the action rule that is firing.
        self.acting: str | None = None
        #: The action, if it was one, that last changed what a source told of a statement.
        self.authors: dict[tuple[int, Any, str | None], str] = {}
        self._retracted: deque[tuple[int, Any, str | None]] = deque()

    def read(self, what: Any, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where the statement of a sentence or of a `Belief` is kept."""
        if isinstance(what, str):
            if self.own_texts is not None and (location := self.own_texts.locate(what)):
                return (*location, 1.0)
            return self.program.vocabulary.read(what, parameters)
        if not isinstance(what, Belief) or parameters:
            raise CredentError(f"a sentence or a Belief is needed, not {what!r}")
        check_fact(what)
        return (*self.program.vocabulary.locate(statement_of(what), typed=True), 1.0)

    def certainty(self, what: Any, parameters: Mapping[str, Any] | None = None) -> float:
        is_text = type(what) is str and self.own_texts is None
        shape, key, sign = (self.program.vocabulary.read if is_text else self.read)(
            what, parameters
        )
        if shape == LOOSE and not key.kind and not self.beliefs.is_told(shape, key):
            raise self.program.vocabulary.stray(key)
        return self.beliefs.certainty(shape, key) * sign or 0.0

    def entry(
        self, what: Any, cf: Any, source: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> Entry:
        """A certainty to be told, checked."""
        read = self.program.vocabulary.read if type(what) is str else self.read
        shape, key, sign = read(what, parameters)
        if shape == LOOSE:
            self._check_stray(key)
        if source is not None:
            self.program.sources.check(source)
        if type(cf) is float and -1.0 <= cf <= 1.0:
            return shape, key, cf * sign or 0.0, source
        try:
            return shape, key, read_certainty(cf, self.program.terms) * sign or 0.0, source
        except CredentError as error:
            statement = self.program.vocabulary.statement(shape, key)
            raise CredentError(f'"{statement}": {error.cause}', hint=error.hint) from None

    def tell(self, what: Any, cf: Any, source: Any, parameters: Mapping[str, Any]) -> None:
        entry = self.entry(what, cf, source, parameters)
        if self._is_followed():
            self.apply((entry,))
        else:
            self.beliefs.tell(*entry)

    def tell_all(self, facts: Facts, source: str | None = None) -> None:
        if isinstance(facts, (str, bytes)) or not isinstance(facts, Iterable):
            raise CredentError(f"facts are a mapping of sentences to certainties, not {facts!r}")
        if isinstance(facts, experta.Fact):
            raise CredentError(f"{facts!r} has no certainty to tell", hint="declare it instead")
        if not isinstance(facts, Mapping):
            entries = entries_of(self.program, facts, self.options.strict)
            if source is not None:
                self.program.sources.check(source)
                entries = [(shape, key, cf, own or source) for shape, key, cf, own in entries]
            self.apply(entries)
        elif self._is_followed() or source is not None:
            self.apply([self.entry(what, cf, source) for what, cf in facts.items()])
        else:
            self.beliefs.tell_all(self._by_shape(facts))

    def forget(
        self, what: Any, source: str | None = None, parameters: Mapping[str, Any] | None = None
    ) -> None:
        shape, key, _ = self.read(what, parameters)
        if shape == LOOSE:
            self._check_stray(key)
        if not (withdrawals := self.withdrawals(shape, key, source)):
            self.program.sources.check(source)
        self.apply(withdrawals)

    def withdrawals(self, shape: int, key: Any, source: str | None) -> list[Any]:
        """Entries that withdraw what a source told or, without one, what any did."""
        if source is None:
            return [(shape, key, None, each) for each in self.beliefs.told(shape, key)]
        return (
            [] if self.beliefs.told_by(shape, key, source) is None else [(shape, key, None, source)]
        )

    def apply(self, entries: Sequence[Entry], cause: Event | None = None) -> None:
        """Tell checked certainties. None withdraws one. `cause` is recorded with them."""
        if self.listener is not None:
            events = self._events_for(entries)
            self.beliefs.record(events if cause is None else [cause, *events])
        self._apply_recorded(entries)

    def _is_followed(self) -> bool:
        """Whether `apply` has more to do than to pass each certainty on."""
        return self.listener is not None or bool(self.observers or self.authors or self.acting)

    def _by_shape(self, facts: Mapping[Any, Any]) -> Batch:
        """The same as an `entry` for each."""
        batch, others = split_facts(self.program.vocabulary, facts)
        for shape, told in self._in_order(others).items():
            if batch.setdefault(shape, told) is not told:
                if not batch[shape].keys().isdisjoint(told):
                    # One statement in two spellings: the later of the two must win.
                    return self._in_order(facts.items())
                batch[shape].update(told)
        return batch

    def _in_order(self, facts: Iterable[tuple[Any, Any]]) -> Batch:
        batch: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
        for what, cf in facts:
            shape, key, cf, _ = self.entry(what, cf)
            batch[shape][key] = cf
        return batch

    def _check_stray(self, statement: Any) -> None:
        if self.options.strict and not (statement.kind or self.beliefs.is_told(LOOSE, statement)):
            raise self.program.vocabulary.stray(statement)

    def _events_for(self, entries: Sequence[Entry]) -> list[Event]:
        events: list[Event] = []
        statement_at, told = self.program.vocabulary.statement, self.beliefs.told_by
        any_told = self.beliefs.holds_any()
        in_batch: dict[tuple[int, Any, str | None], float | None] = {}
        for shape, key, cf, source in entries:
            word = shape, key, source
            old = in_batch.get(word, told(shape, key, source) if any_told else None)
            in_batch[word] = cf
            if cf is None:
                events.append(FactRetracted(statement_at(shape, key), old, source, self.acting))
            else:
                event = statement_at(shape, key), cf, source, old, self.acting
                events.append(_new(FactAsserted, event))
        return events

    def _apply_recorded(self, entries: Sequence[Entry]) -> None:
        for shape, key, cf, source in entries:
            self.beliefs.tell(shape, key, cf, source)
            for observer in self.observers:
                observer(shape, key, cf is not None)
            if self.acting is not None:
                self._credit(self.acting, (shape, key, source), cf)
            elif self.authors:
                self.authors.pop((shape, key, source), None)

    def _credit(self, action: str, word: tuple[int, Any, str | None], cf: float | None) -> None:
        self.authors[word] = action
        if cf is None:
            self._retracted.append(word)
        if len(self._retracted) > _RETRACTIONS_KEPT:
            shape, key, source = oldest = self._retracted.popleft()
            if self.beliefs.told_by(shape, key, source) is None:
                self.authors.pop(oldest, None)
