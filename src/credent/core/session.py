"""One engine's life from a reset: every change to its facts passes through here.

Each change is checked first, then recorded, and only then made. So one that fails changes nothing.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from credent.compiler.program import Program
from credent.compiler.shapes import LOOSE, PLAIN, Location
from credent.compiler.told import Entry, entries_of, own_entries
from credent.compiler.vocabulary import Reading
from credent.core import agenda
from credent.core.beliefs import Beliefs
from credent.core.fact_list import FactList
from credent.core.feed import Feed
from credent.core.matcher import Matcher
from credent.core.memory import WorkingMemory
from credent.core.options import Options, threshold_in_force
from credent.errors import CredentError, MissingFact
from credent.events import ActionFired, Event, FactAsserted, FactRetracted, Listener, RulesChanged
from credent.model.rules import Told
from credent.patterns.facts import Belief, InitialFact, check_fact, modified, statement_of
from credent.terms import read_certainty

Facts = Mapping[Any, Any] | Iterable[Told]

_DEFAULTS = Options()

#: Explanations name the action behind this many retractions. A long-lived engine must not grow.
_RETRACTIONS_KEPT = 10_000


class Session:
    def __init__(
        self, program: Program, options: Options = _DEFAULTS, listener: Listener | None = None
    ) -> None:
        self.program, self.options, self.listener = program, options, listener
        self.threshold = threshold_in_force(program.ruleset, options.threshold)
        self.beliefs = Beliefs(program, self.threshold, listener)
        #: The name of the action rule that is firing.
        self.acting: str | None = None
        #: The action, if it was one, that last changed what a source told of a statement.
        self.authors: dict[tuple[int, Any, str | None], str] = {}
        self._retracted: deque[tuple[int, Any, str | None]] = deque()
        #: Where a list is put here, the actions that fire are added to it.
        self.actions: list[ActionFired] | None = None
        #: Where the next match comes from, while the program keeps the agenda in its own hands.
        self.detour: Callable[[], agenda.Entry | None] | None = None
        self._observers: list[Feed | FactList] = []
        self.feed = self._new_feed()

    @cached_property
    def facts(self) -> FactList:
        self._observers.append(facts := FactList(self))
        return facts

    @cached_property
    def memory(self) -> WorkingMemory:
        return WorkingMemory(self.facts, Matcher(self.program), self.beliefs)

    def start(self) -> None:
        """Begin as `reset` does: with the initial fact, and the facts beside the rules."""
        if self.program.branches:
            self.declare(InitialFact())
        self.tell_own_facts()

    def tell_own_facts(self) -> None:
        if self.program.ruleset.facts:
            self.apply(own_entries(self.program, self.options.strict))

    # Beliefs

    def read(self, what: Any, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where the statement of a sentence or of a `Belief` is kept."""
        if isinstance(what, str):
            return self.program.vocabulary.read(what, parameters)
        if not isinstance(what, Belief) or parameters:
            raise CredentError(f"a sentence or a Belief is needed, not {what!r}")
        check_fact(what)
        return (*self.program.vocabulary.locate(statement_of(what)), 1.0)

    def certainty(self, what: Any, parameters: Mapping[str, Any] | None = None) -> float:
        shape, key, sign = self.read(what, parameters)
        if shape == LOOSE and not key.kind and not self.beliefs.told(shape, key):
            raise self.program.vocabulary.stray(key)
        return self.beliefs.certainty(shape, key) * sign or 0.0

    def entry(
        self, what: Any, cf: Any, source: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> Entry:
        """A certainty to be told, checked."""
        shape, key, sign = self.read(what, parameters)
        if shape == LOOSE:
            self._check_stray(key)
        if source is not None and not isinstance(source, str):
            raise CredentError(f"a source is a name, not {source!r}")
        try:
            return shape, key, read_certainty(cf, self.program.terms) * sign or 0.0, source
        except CredentError as error:
            statement = self.program.vocabulary.statement(shape, key)
            raise CredentError(f'"{statement}": {error.cause}', hint=error.hint) from None

    def tell_all(self, facts: Facts, source: str | None = None) -> None:
        if isinstance(facts, (str, bytes)) or not isinstance(facts, Iterable):
            raise CredentError(f"facts are a mapping of sentences to certainties, not {facts!r}")
        if not isinstance(facts, Mapping):
            self.apply(entries_of(self.program, facts, self.options.strict))
        elif self.listener or self._observers or self.authors or self.acting or source is not None:
            self.apply([self.entry(what, cf, source) for what, cf in facts.items()])
        else:
            self.beliefs.tell_all(self._by_shape(facts), None)

    def forget(
        self, what: Any, source: str | None = None, parameters: Mapping[str, Any] | None = None
    ) -> None:
        shape, key, _ = self.read(what, parameters)
        if shape == LOOSE:
            self._check_stray(key)
        self.apply(self.withdrawals(shape, key, source))

    def withdrawals(self, shape: int, key: Any, source: str | None) -> list[Any]:
        """Entries that withdraw what a source told or, without one, what any did."""
        told = self.beliefs.told(shape, key)
        return [(shape, key, None, each) for each in told if source is None or each == source]

    def apply(self, entries: Sequence[Entry]) -> None:
        """Tell checked certainties. One that is None is withdrawn."""
        if self.listener is not None:
            self.beliefs.record(self._events_for(entries))
        self._apply_recorded(entries)

    # Facts as objects

    def declare(self, fact: Any) -> Any:
        memory = self.memory
        layout = memory.layout(fact)
        if layout.belief or self.listener is not None:
            return self.declare_all((fact,))
        admission = memory.admit(fact, layout, memory.facts.last_index)
        if admission is None:
            return None
        memory.insert(admission)
        return fact

    def declare_all(self, facts: Sequence[Any]) -> Any:
        """Gives the last, or None if that is a plain fact that was present already."""
        beliefs = [fact for fact in facts if isinstance(fact, Belief)]
        entries = [self.entry(each, each.cf, each.get("source")) for each in beliefs]
        admissions = self.memory.admit_all([f for f in facts if not isinstance(f, Belief)])
        new = [admission for admission in admissions if admission]
        if self.listener is not None:
            plain = (a[1] for a in new if a[0] or not isinstance(a[1], InitialFact))
            self.beliefs.record(
                [*(FactAsserted(f, action=self.acting) for f in plain), *self._events_for(entries)]
            )
        for admission in new:
            self.memory.insert(admission)
        self._apply_recorded(entries)
        for belief, (shape, key, _, _) in zip(beliefs, entries):
            self.facts.numbered(self.program.vocabulary.statement(shape, key), belief)
        return facts[-1] if facts and (isinstance(facts[-1], Belief) or admissions[-1]) else None

    def retract(self, fact: Any) -> None:
        if isinstance(fact, int) and fact not in self.memory.admitted:
            self.facts.refresh()
            fact = self.facts.get(fact, fact)
        if isinstance(fact, Belief):
            shape, key, told = self._told_of(fact)
            self.apply([(shape, key, None, source) for source in told])
            return
        admission = self.memory.find(fact)
        if self.listener is not None:
            self.beliefs.record([FactRetracted(admission[1], action=self.acting)])
        self.memory.remove(admission)

    def modify(self, fact: Any, changes: Mapping[str, Any]) -> Any:
        if isinstance(fact, Belief):
            return self._modify_belief(fact, changes)
        memory = self.memory
        old = memory.find(fact)
        new = modified(old[1], changes)
        admission = memory.admit(new, memory.layout(new), memory.facts.last_index, but=old)
        if self.listener is not None:
            update = FactAsserted(new, replaces=old[1], action=self.acting)
            self.beliefs.record(
                [update if admission else FactRetracted(old[1], action=self.acting)]
            )
        memory.remove(old)
        if admission is None:
            return None
        memory.insert(admission)
        return new

    # Rules

    def change_rules(self, program: Program) -> None:
        """Go on with other rules. Activations of those that stay are kept, fired or not."""
        vocabulary = self.program.vocabulary

        def moved(shape: int, key: Any) -> Location:
            return program.vocabulary.locate(vocabulary.statement(shape, key))

        told = [
            (*moved(shape, key), cf, source)
            for shape, key, cf, source in self.beliefs.all_told()
            if shape != PLAIN
        ]
        threshold = threshold_in_force(program.ruleset, self.options.threshold)
        beliefs = Beliefs(program, threshold, self.listener)
        memory = WorkingMemory(self.facts, Matcher(program), beliefs)
        admissions = memory.readmit(self.memory)
        self.beliefs.record([RulesChanged(program.ruleset)])
        kept = set(self.program.branches).intersection(program.branches)
        waiting = [match for match in self.memory.matcher.drain() if match[3] in kept]
        earlier_feed, self._observers = self.feed, [self.facts]
        self.program, self.threshold, self.beliefs, self.memory = (
            program,
            threshold,
            beliefs,
            memory,
        )
        self.feed = self._new_feed()
        self.facts.forget_beliefs()
        acting, self.acting = self.acting, None
        authors = {(*moved(shape, key), by): a for (shape, key, by), a in self.authors.items()}
        self._apply_recorded(told)
        self.acting, self.authors = acting, authors
        inherited = self.feed.inherit(earlier_feed) if self.feed and earlier_feed else []
        memory.restore(admissions, inherited)
        fresh = [match for match in memory.matcher.drain() if match[3] not in kept]
        for match in reversed(fresh + waiting):
            memory.matcher.agenda.push(match[3].salience, match)

    def _new_feed(self) -> Feed | None:
        if not self.program.matched_shapes:
            return None
        self._observers.append(feed := Feed(self.beliefs, self.memory.matcher, self.facts.take_id))
        return feed

    def _by_shape(self, facts: Mapping[Any, Any]) -> dict[int, dict[Any, float]]:
        """The same as an `entry` for each, with the commonest case written out for speed."""
        batch: defaultdict[int, dict[Any, Any]] = defaultdict(dict)
        by_predicate = self.program.vocabulary.by_predicate
        for what, cf in facts.items():
            if type(what) is str and type(cf) is float and -1.0 <= cf <= 1.0:
                subject, _, predicate = what.partition(" ")
                if predicate in by_predicate and subject.isidentifier() and subject.isascii():
                    batch[by_predicate[predicate]][subject] = cf
                    continue
            shape, key, cf, _ = self.entry(what, cf)
            batch[shape][key] = cf
        return batch

    def _check_stray(self, statement: Any) -> None:
        if self.options.strict and not statement.kind and not self.beliefs.told(LOOSE, statement):
            raise self.program.vocabulary.stray(statement)

    def _events_for(self, entries: Sequence[Entry]) -> list[Event]:
        events: list[Event] = []
        statement_at, told = self.program.vocabulary.statement, self.beliefs.told
        in_batch: dict[tuple[int, Any, str | None], float | None] = {}
        for shape, key, cf, source in entries:
            old = in_batch.get((shape, key, source), told(shape, key).get(source))
            in_batch[shape, key, source] = cf
            if cf is None:
                events.append(FactRetracted(statement_at(shape, key), old, source, self.acting))
            else:
                events.append(FactAsserted(statement_at(shape, key), cf, source, old, self.acting))
        return events

    def _apply_recorded(self, entries: Sequence[Entry]) -> None:
        for shape, key, cf, source in entries:
            self.beliefs.tell(shape, key, cf, source)
            for observer in self._observers:
                observer.note_told(shape, key, cf is not None)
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
            if source not in self.beliefs.told(shape, key):
                self.authors.pop(oldest, None)

    def _told_of(self, belief: Any) -> tuple[int, Any, dict[str | None, float]]:
        shape, key = self.program.vocabulary.locate(statement := statement_of(belief))
        told = self.beliefs.told(shape, key)
        if (source := belief.get("source")) is not None:
            told = {source: told[source]} if source in told else {}
        if not told:
            hint = "a conclusion goes only when its grounds do"
            raise MissingFact(f'"{statement}" was not told, so it cannot be changed', hint=hint)
        return shape, key, told

    def _modify_belief(self, belief: Any, changes: Mapping[str, Any]) -> Any:
        shape, key, told = self._told_of(belief)
        named = changes.get("source")
        if len(told) > 1 and named not in told:
            sources = ", ".join(map(str, told))
            hint = "name one with source="
            raise CredentError(f"several sources told {belief!r}: {sources}", hint=hint)
        source = named if len(told) > 1 else next(iter(told))
        kept = {"cf": told[source]} | ({} if source is None else {"source": source})
        new = modified(belief, {**kept, **changes})
        entry = self.entry(new, new.cf, new.get("source"))
        moved = (entry[0], entry[1], entry[3]) != (shape, key, source)
        self.apply([(shape, key, None, source), entry] if moved else [entry])
        return self.facts.numbered(self.program.vocabulary.statement(*entry[:2]), new)
