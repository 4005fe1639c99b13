"""An engine's state since its last reset: its certainties, its facts as objects, and its rules.

Each change is checked first, then recorded, and only then made. So one that fails changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED
from credent.compiler.told import FactChange, own_changes
from credent.errors import CredentError, MissingFact
from credent.events import ActionFired, FactAsserted, FactRetracted
from credent.experta_compat.fact_list import FactList
from credent.experta_compat.facts import Belief, InitialFact, modified, statement_of
from credent.runtime.agenda.belief_sync import BeliefSync
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.order import AgendaEntry
from credent.runtime.agenda.working_memory import WorkingMemory
from credent.runtime.belief_facts import BeliefFacts
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.beliefs.told import OWN
from credent.runtime.beliefs.watch import Watch
from credent.runtime.options import Options
from credent.runtime.recording import Recorder
from credent.runtime.telling import Telling, lifetime_fields
from credent.runtime.wildcards import ToldIndex

_DEFAULTS = Options()
_new = tuple.__new__


class Session(Telling):
    __slots__ = ("actions", "detour")

    def __init__(
        self, program: Program, options: Options = _DEFAULTS, recorder: Recorder | None = None
    ) -> None:
        super().__init__(program, options, recorder)
        #: Where a list is put here, the actions that fire are added to it.
        self.actions: list[ActionFired] | None = None
        #: Where the next match comes from, while the host program manages the agenda itself.
        self.detour: Callable[[], AgendaEntry | None] | None = None
        self._initial_fact_is_due = False
        self.belief_sync = self._new_belief_sync()

    @cached_property
    def memory(self) -> WorkingMemory:
        """Made on first use, since many sessions hold nothing but certainties."""
        memory = WorkingMemory(FactList(self), Matcher(self.program), self.beliefs)
        if self._initial_fact_is_due:
            memory.insert(*memory.admit_all([InitialFact()]))
        return memory

    @property
    def facts(self) -> FactList:
        return self.memory.facts  # type: ignore[no-any-return]

    @cached_property
    def belief_facts(self) -> BeliefFacts:
        return BeliefFacts(self, self.facts)

    @cached_property
    def told_index(self) -> ToldIndex:
        return ToldIndex(self)

    def settle(self) -> None:
        self.beliefs.settle()

    def record_to(self, recorder: Recorder) -> None:
        self.recorder = self.beliefs.recorder = recorder

    def watch(self, watch: Watch) -> None:
        self.beliefs.watch(watch)

    def start(self) -> None:
        """Begin as `reset` does, with the initial fact."""
        if self.program.branches or self.program.crisp_tables or "memory" in vars(self):
            self.declare_all([InitialFact()])
        else:
            self._initial_fact_is_due = True

    def end(self) -> None:
        if self.recorder is not None:
            self.recorder.end(self._settle_at_the_end)

    def hand_over(self, new: Recorder) -> None:
        """Go on after a checkpoint. Only the new trail hears again of the steps that stand."""
        earlier = self.recorder
        try:
            if earlier is not None:
                earlier.end_at_checkpoint(self._settle_at_the_end)
        finally:
            self.recorder = new
            try:
                self.beliefs.record_afresh(new)
            finally:
                new.take_listener(earlier)

    def tell_own_facts(self, is_one_case: bool = False) -> None:
        """Tell the facts that are written in the rule files. One case reads their inputs itself."""
        if self.program.ruleset.facts:
            changes = own_changes(self.program, self.options.strict)
            if not is_one_case:
                self.set_inputs(self.program.inputs.own)
            self.apply(changes)
            if not is_one_case:
                self.beliefs.lifetimes.update(((t, key, by), OWN) for t, key, _, by in changes)

    def declare(self, fact: Any) -> Any:
        locate = self.program.tables.locators.get(type(fact))
        if locate is None or (found := locate(fact)) is None:
            memory = self.memory
            layout = memory.layout(fact)
            if not layout.form.is_belief:
                record = self._record if self.recorder else None
                if (declare := layout.declare) is not None:
                    return declare(fact, record)
                return memory.declare(fact, layout, record)
            found = self.program.tables.locate(fact)
        table, key, cf, source = found
        is_usual = type(cf) is float and cf and -1.0 <= cf <= 1.0
        if not is_usual or source is not None or table == UNMENTIONED:
            cf = self.checked(table, key, cf, source)
        if self.recorder or table in self.observed or self.authors or self.acting is not None:
            self.apply((_new(FactChange, (table, key, cf, source)),))
        else:
            self.beliefs.tell(table, key, cf, source)
        return self.belief_facts.numbered(table, key, fact)

    def declare_all(self, facts: Sequence[Any]) -> Any:
        """Gives the last, or None if that is a plain fact that was present already."""
        beliefs = [fact for fact in facts if isinstance(fact, Belief)]
        changes = [self.change(each, each.cf, each.get("source")) for each in beliefs]
        admissions = self.memory.admit_all([f for f in facts if not isinstance(f, Belief)])
        new = {id: fact for id, fact, _, _, _ in admissions}
        if self.recorder is not None:
            plain = (fact for id, fact in new.items() if id or not isinstance(fact, InitialFact))
            asserted = (FactAsserted(fact, action=self.acting) for fact in plain)
            self.beliefs.record([*asserted, *self._events_for(changes)])
        for admission in admissions:
            self.memory.insert(admission)
        self.apply(changes, record=False)
        for belief, change in zip(beliefs, changes):
            self.belief_facts.numbered(change.table, change.key, belief)
        last = facts[-1] if facts else None
        is_repeated = sum(fact is last for fact in facts) > sum(f is last for f in new.values())
        return None if is_repeated and not isinstance(last, Belief) else last

    def retract(self, fact: Any) -> None:
        memory, record = self.memory, self._record if self.recorder else None
        id: Any = fact.get("__factid__") if isinstance(fact, dict) else None
        if type(id) is not int or memory.admitted.get(id) is not fact:
            if isinstance(fact, int) and fact not in memory.admitted:
                self.belief_facts.refresh()
                fact = self.facts.get(fact, fact)
            if isinstance(fact, Belief):
                table, key, told = self._told_of(fact)
                self.apply([FactChange(table, key, None, source) for source in told])
                return
            fact = memory.admitted[id := memory.find(fact)]
        if (retract := memory.layout_of[id].retract) is not None:
            retract(fact, id, record)
        else:
            memory.retract(id, record)

    def modify(self, fact: Any, changes: Mapping[str, Any]) -> Any:
        memory, record = self.memory, self._record if self.recorder else None
        id: Any = fact.get("__factid__") if isinstance(fact, dict) else None
        if type(id) is not int or memory.admitted.get(id) is not fact:
            if isinstance(fact, Belief):
                return self._modify_belief(fact, changes)
            fact = memory.admitted[id := memory.find(fact)]
        modify = memory.layout_of[id].modify
        if modify is not None and (new := modify(fact, id, changes, record)) is not None:
            return new
        return memory.modify(id, changes, record)

    def go_on_with(self, program: Program, beliefs: Beliefs, memory: WorkingMemory) -> None:
        """For `RuleChange`, which then fills the beliefs and the memory."""
        ids = self.belief_facts.ids()
        self.observers, self.observed = [], frozenset()
        vars(self).pop("told_index", None)
        self.program, self.threshold = program, beliefs.threshold
        self.beliefs, self.memory = beliefs, memory
        self.belief_sync = self._new_belief_sync()
        self.belief_facts.start_over(ids)

    def become(self, other: Any) -> None:
        """Hold the facts of another list, which a program has assigned to `engine.facts`."""
        if other is not self.facts:
            for id in list(self.memory.admitted):
                self.retract(id)
            self.facts.duplication = other.duplication
            self.declare_all([fact.copy() for fact in other.values()])

    def _record(self, new: Any, old: Any) -> None:
        if new is None:
            self.beliefs.record([FactRetracted(old, action=self.acting)])
        elif self.facts.last_index or not isinstance(new, InitialFact):
            self.beliefs.record([FactAsserted(new, replaces=old, action=self.acting)])

    def _settle_at_the_end(self) -> None:
        if self.beliefs.unsettled and self.beliefs.propagate().faults:
            # This notes the fault in the trail. Nobody has asked for a result, so it is not raised.
            with suppress(Exception):
                self.beliefs.settle()

    def _new_belief_sync(self) -> BeliefSync | None:
        if not self.program.matched_tables:
            return None
        sync = BeliefSync(self.beliefs, self.memory.matcher, self.facts)
        self.observe(sync.note_told, self.program.matched_tables)
        return sync

    def _told_of(self, belief: Any) -> tuple[int, Any, dict[str | None, float]]:
        table, key = self.program.vocabulary.locate(statement := statement_of(belief))
        if not self.beliefs.is_told(table, key):
            table, key = self.program.vocabulary.locate(statement, typed=True)
        if not (told := self.beliefs.told(table, key, belief.get("source"))):
            hint = "if a rule concluded it, retract the facts that support it"
            raise MissingFact(f'"{statement}" was not told, so it cannot be changed', hint=hint)
        return table, key, told

    def _modify_belief(self, belief: Any, fields: Mapping[str, Any]) -> Any:
        table, key, told = self._told_of(belief)
        named = fields.get("source")
        if len(told) > 1 and named not in told:
            sources = ", ".join(map(str, told))
            hint = "name one with source="
            raise CredentError(f"several sources told {belief!r}: {sources}", hint=hint)
        source = named if len(told) > 1 else next(iter(told))
        kept = {"cf": told[source]} | ({} if source is None else {"source": source})
        new = modified(belief, {**kept, **fields})
        change = self.change(new, new.cf, new.get("source"))
        has_moved = (change.location, change.source) != ((table, key), source)
        changes = [FactChange(table, key, None, source), change] if has_moved else [change]
        deadline, _ = lifetime_fields(self.beliefs.lifetimes.get((table, key, source)))
        self.apply(changes, lifetime=deadline)
        return self.belief_facts.numbered(change.table, change.key, new)
