"""Takes a session to other rules. All that can fail is done before anything is changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange, changes_for, own_changes
from credent.errors import CredentError, InvalidInput
from credent.events import REPLACED, AgendaState, InputsSet, RulesChanged
from credent.model.rules import Told
from credent.model.statements import Statement
from credent.runtime.actions import functions_of
from credent.runtime.agenda.carrying import agenda_state, restore_agenda
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.order import AgendaEntry
from credent.runtime.agenda.working_memory import WorkingMemory
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.beliefs.told import OWN, ToldKey
from credent.runtime.session import Session
from credent.values.thresholds import threshold_in_force


class RuleChange:
    """An action rule that goes on keeps its activations, and does not fire again."""

    def __init__(
        self, session: Session, program: Program, kept: Mapping[str, str] | None = None
    ) -> None:
        """Where the rules are replaced, `kept` has the new name of each action rule that stays."""
        self._session, self._program, self._kept = session, program, kept
        self.is_replacement = kept is not None
        self._threshold = threshold_in_force(session.options.threshold, program.ruleset.threshold)
        self._before = _in_order(session)
        self._told = [FactChange(*self._moved(t, key), cf, by) for t, key, cf, by in self._before]
        self._lifetimes = self._all_moved(session.beliefs.lifetimes)
        # A list was read by the fields that it had then. If those change, it must be read again.
        old, new = session.program.inputs, program.inputs
        self._held = {n: v for n, v in session.beliefs.given().items() if n in new.top}
        self._stale = {name for name in self._held if old.layout_of(name) != new.layout_of(name)}
        #: What is told, withdrawn and given together with the new rules.
        self._changes: list[FactChange] = []
        self._given: Given = {}

    def respellings(self) -> list[tuple[Statement, Statement, FactChange]]:
        """Each told fact that the new rules spell otherwise, or that such a one now equals."""
        old, new = self._session.program.vocabulary.statement, self._program.vocabulary.statement
        pairs = [(old(*b.location), new(*a.location), a) for b, a in zip(self._before, self._told)]
        targets = {after for before, after, _ in pairs if before != after}
        return [each for each in pairs if each[1] in targets]

    def add_facts(self, facts: Sequence[Told]) -> None:
        """Those that stand beside added rules."""
        program, told = self._program, {_word(each) for each in self._told}
        changes = changes_for(program, facts, self._session.options.strict)
        self._given = program.inputs.among(facts)
        chosen = (
            at for name in self._given for at in program.tables.choices.get(name, {}).values()
        )
        self._changes = [FactChange(*at, None) for at in chosen if (*at, None) in told] + changes

    def replace_facts(self) -> None:
        """A fact beside both rulesets is left as it now is, and so is all that the host told."""
        session, lifetimes = self._session, self._lifetimes
        old = self._all_moved({_word(c): c.cf for c in own_changes(session.program, False)})
        new = {_word(c): c for c in own_changes(self._program, session.options.strict)}
        hosts = {word for word in map(_word, self._told) if lifetimes.get(word) is not OWN}
        gone = (word for word, each in lifetimes.items() if each is OWN and word not in new)
        self._changes = [FactChange(table, key, None, source) for table, key, source in gone]
        self._replace_inputs()
        # A `one of` that the host gave speaks for all its sentences.
        given = (n for n, v in self._held.items() if v != session.program.inputs.own.get(n))
        choices = self._program.tables.choices
        hosts.update((*at, None) for name in given for at in choices.get(name, {}).values())
        self._changes += (c for w, c in new.items() if w not in hosts and c.cf != old.get(w))

    def try_out(self) -> None:
        """Refuse rules that would fail on the facts that stand, or that lack a function."""
        session, kept = self._session, set((self._kept or {}).values())
        added = [action for action in self._program.ruleset.actions if action.name not in kept]
        for action in added:
            functions_of(session, action)
        self._refuse_merging()
        trial = Session(self._program, session.options)
        trial.beliefs.give(self._held | self._given)
        plain = (c for t in session.program.crisp_tables for c in session.beliefs.all_told(t))
        for table, key, cf, _ in plain:
            trial.beliefs.tell(*self._moved(table, key), cf)
        trial.apply([*self._told, *self._changes])
        trial.settle()
        if added and trial.belief_sync is not None:
            trial.belief_sync.sync()
            trial.memory.matcher.drain()
            for error in trial.memory.matcher.errors:
                # What a TEST raises is for the program that wrote it, when it runs.
                if isinstance(error, CredentError):
                    raise error

    def make(self, listed: Sequence[AgendaEntry] = ()) -> None:
        """`listed` matches have left the agenda and still wait, and go with the old rules."""
        session, program, earlier = self._session, self._program, self._session.program
        beliefs = Beliefs(program, self._threshold, session.recorder)
        beliefs.give({name: v for name, v in self._held.items() if name not in self._stale})
        memory = WorkingMemory(session.facts, Matcher(program), beliefs)
        admissions = memory.readmit(session.memory.admitted)
        authors = self._all_moved(session.authors)
        agenda = agenda_state(session.memory.matcher, session.belief_sync, listed)
        if self.is_replacement:
            agenda = self._respelled(agenda)
        count = len(self._changes) + bool(self._given)
        session.beliefs.record([RulesChanged(program.ruleset, self._kept, count)])
        session.go_on_with(program, beliefs, memory)
        session.retell(self._told, self._lifetimes, authors)
        kept = program.actions_kept_from(earlier) if self._kept is None else self._kept
        told = session.belief_sync.told() if session.belief_sync else []
        # What the agenda had yet to see is the newest, and its order is known exactly.
        newest = set(agenda.told)
        told = [*(each for each in told if each not in newest), *agenda.told]
        agenda = agenda._replace(told=told, is_stale=True)
        restore_agenda(agenda, memory, session.belief_sync, kept, admissions)
        if count:
            cause = InputsSet(self._given) if self._given else None
            lapse = REPLACED if self.is_replacement else None
            session.apply(self._changes, cause, lifetime=OWN, lapse=lapse)
            beliefs.give(self._given)

    def _refuse_merging(self) -> None:
        firsts: dict[ToldKey, Statement] = {}
        for before, _, change in self.respellings():
            if (first := firsts.setdefault(_word(change), before)) != before:
                cause = f'under the new rules, "{first}" and "{before}" would be one fact'
                raise CredentError(cause, hint="forget one of them first")

    def _respelled(self, agenda: AgendaState) -> AgendaState:
        """What has fired for `ann` has fired for `Ann`, if the new rules spell her so."""
        pairs = (zip(before.values, after.values) for before, after, _ in self.respellings())
        words = {old: new for each in pairs for old, new in each if old != new}
        old, new = self._session.program.vocabulary, self._program.vocabulary

        def respelled(belief: Any) -> Any:
            if isinstance(belief, Statement):
                return belief if belief.kind else new.statement(*self._moved(*old.locate(belief)))
            return tuple(words.get(value, value) for value in belief)

        seen = [each._replace(belief=respelled(each.belief)) for each in agenda.seen]
        return agenda._replace(seen=seen, told=[*map(respelled, agenda.told)])

    def _replace_inputs(self) -> None:
        earlier, program, held = self._session.program, self._program, self._held
        old, new = (each.inputs.own for each in (earlier, program))
        for name in (n for n in program.inputs.top if old.get(n) != new.get(n)):
            if held.get(name) in (None, old.get(name)) and held.get(name) != new.get(name):
                self._given[name] = new.get(name)
        again = {n: v for n, v in held.items() if n in self._stale and n not in self._given}
        hint = "withdraw it with set_inputs, and give it again under the new rules"
        for name in again:
            if _private_in(earlier, name) & _declared_in(program, name) - _private_in(
                program, name
            ):
                raise CredentError(
                    f"{name} was given as private, and would now be shown", hint=hint
                )
        for name in again:
            defaults = {each.name: each.default for each in earlier.inputs.layout_of(name)[1:]}
            for each in program.inputs.layout_of(name):
                if defaults.get(each.name) not in (None, each.default):
                    cause = f"{name} holds the old default of {each.name}, which has changed"
                    raise CredentError(cause, hint=hint)
        try:
            self._given |= program.inputs.read(again)
        except InvalidInput as error:
            raise InvalidInput(f"under the new rules, {error.cause}", hint=hint) from None

    def _moved(self, table: int, key: Any) -> Location:
        vocabulary = self._session.program.vocabulary
        statement = vocabulary.statement(table, key)
        # A word that was quoted, to keep it apart from a rule's own, stays apart.
        is_unquoted = vocabulary.locate(statement, typed=True) == (table, key)
        return self._program.vocabulary.locate(statement, typed=is_unquoted)

    def _all_moved(self, words: Mapping[ToldKey, Any]) -> dict[ToldKey, Any]:
        return {(*self._moved(table, key), by): each for (table, key, by), each in words.items()}


def _in_order(session: Session) -> list[FactChange]:
    """Without plain facts. The beliefs of classes are in the order of their declaration."""
    crisp, sentences = session.program.crisp_tables, session.program.vocabulary.sentences
    told = [change for change in session.beliefs.all_told() if change.table not in crisp]
    others = [change for change in told if change.table not in sentences]
    others.sort(key=lambda change: session.belief_facts.rank(change.location))
    in_order = iter(others)
    return [change if change.table in sentences else next(in_order) for change in told]


def _word(change: FactChange) -> ToldKey:
    return change.table, change.key, change.source


def _declared_in(program: Program, name: str) -> set[str]:
    return {each.name for each in program.inputs.layout_of(name)}


def _private_in(program: Program, name: str) -> set[str]:
    return {each.name for each in program.inputs.layout_of(name) if each.private}
