"""One engine's life from a reset: its certainties, its facts as objects, and its rules.

Each change is checked first, then recorded, and only then made. So one that fails changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import PLAIN, Location
from credent.compiler.told import own_entries
from credent.errors import CredentError, MissingFact
from credent.events import ActionFired, FactAsserted, FactRetracted, Listener, RulesChanged
from credent.experta_compat.facts import Belief, InitialFact, modified, statement_of
from credent.runtime.agenda import order as agenda
from credent.runtime.agenda.belief_sync import Feed
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.working_memory import WorkingMemory
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.fact_list import FactList
from credent.runtime.options import Options, threshold_in_force
from credent.runtime.telling import Telling

_DEFAULTS = Options()


class Session(Telling):
    def __init__(
        self, program: Program, options: Options = _DEFAULTS, listener: Listener | None = None
    ) -> None:
        super().__init__(program, options, listener)
        #: Where a list is put here, the actions that fire are added to it.
        self.actions: list[ActionFired] | None = None
        #: Where the next match comes from, while the program keeps the agenda in its own hands.
        self.detour: Callable[[], agenda.Entry | None] | None = None
        self._initial_fact_is_due = False
        self.feed = self._new_feed()

    @cached_property
    def memory(self) -> WorkingMemory:
        """Made on first use, since many sessions hold nothing but certainties."""
        memory = WorkingMemory(FactList(self), Matcher(self.program), self.beliefs)
        if self._initial_fact_is_due:
            [admission] = memory.admit_all([InitialFact()])
            memory.insert(admission)  # type: ignore[arg-type]
        return memory

    @property
    def facts(self) -> FactList:
        return self.memory.facts  # type: ignore[no-any-return]

    def start(self) -> None:
        """Begin as `reset` does: with the initial fact, and the facts beside the rules."""
        if self.program.branches or PLAIN in self.program.tables.viewed or "memory" in vars(self):
            self.declare_all([InitialFact()])
        else:
            self._initial_fact_is_due = True
        self.tell_own_facts()

    def tell_own_facts(self) -> None:
        if self.program.ruleset.facts:
            self.apply(own_entries(self.program, self.options.strict))

    def declare(self, fact: Any) -> Any:
        memory = self.memory
        layout = memory.layout(fact)
        if layout.belief:
            shape, key, _, _ = entry = self.entry(fact, fact.get("cf", 1.0), fact.get("source"))
            self.apply((entry,))
            return memory.facts.numbered(self.program.vocabulary.statement(shape, key), fact)
        if self.listener is not None:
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

    def change_rules(self, program: Program) -> None:
        """Go on with other rules. Activations of those that stay are kept, fired or not."""
        vocabulary = self.program.vocabulary

        def moved(shape: int, key: Any) -> Location:
            statement = vocabulary.statement(shape, key)
            # A word that was quoted, to keep it apart from a rule's own, stays apart.
            unquoted = vocabulary.locate(statement, typed=True) == (shape, key)
            return program.vocabulary.locate(statement, typed=unquoted)

        told = [
            (*moved(shape, key), cf, source)
            for shape, key, cf, source in self.beliefs.all_told()
            if shape != PLAIN
        ]
        threshold = threshold_in_force(program.ruleset, self.options.threshold)
        beliefs = Beliefs(program, threshold, self.listener)
        memory = WorkingMemory(self.facts, Matcher(program), beliefs)
        admissions = memory.readmit(self.memory.admitted)
        self.beliefs.record([RulesChanged(program.ruleset)])
        kept = set(self.program.branches).intersection(program.branches)
        waiting = [match for match in self.memory.matcher.drain() if match[3] in kept]
        earlier_feed, self.observers = self.feed, []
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
        inherited = self.feed.inherit(earlier_feed.seen) if self.feed and earlier_feed else []
        memory.restore(admissions, inherited)
        fresh = [match for match in memory.matcher.drain() if match[3] not in kept]
        memory.matcher.put_back(fresh + waiting)

    def become_copy_of(
        self, original: Session, listed: list[agenda.Entry], copy: Callable[[Any], Any]
    ) -> None:
        """For a new session on the same rules. `listed` matches left the agenda, and still wait."""
        matcher = original.memory.matcher
        waiting = matcher.drain()
        matcher.put_back(waiting)
        self.facts.copy_numbering(original.facts, copy)
        told = copy([entry for entry in original.beliefs.all_told() if entry[0] != PLAIN])
        self._apply_recorded(told)
        self.authors = copy(original.authors)
        inherited = self.feed.copy_from(original.feed, copy) if self.feed and original.feed else []
        self.memory.restore(self.memory.readmit(copy(original.memory.admitted)), inherited)
        # Its own matches include those that the original has fired.
        self.memory.matcher.drain()
        self.memory.matcher.errors[:] = matcher.errors
        self.memory.matcher.put_back([(*m[:4], copy(m[4])) for m in waiting + listed[::-1]])

    def _new_feed(self) -> Feed | None:
        if not self.program.matched_shapes:
            return None
        feed = Feed(self.beliefs, self.memory.matcher, self.facts.take_id)
        self.observers.append(feed.note_told)
        return feed

    def _told_of(self, belief: Any) -> tuple[int, Any, dict[str | None, float]]:
        shape, key = self.program.vocabulary.locate(statement := statement_of(belief))
        if not self.beliefs.is_told(shape, key):
            shape, key = self.program.vocabulary.locate(statement, typed=True)
        if (source := belief.get("source")) is None:
            told = self.beliefs.told(shape, key)
        else:
            cf = self.beliefs.told_by(shape, key, source)
            told = {} if cf is None else {source: cf}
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
