"""What an engine keeps, and the attributes of Experta's engine that are views of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from credent.compiler.told import changes_for
from credent.engine.activations import Activations
from credent.engine.additions import Additions
from credent.engine.rulebook import Rulebook, rules_of
from credent.events import Listener
from credent.experta_compat.bases import BaseFactList, BaseMatcher
from credent.model.rules import Ruleset
from credent.runtime.options import Options
from credent.runtime.recording import Recorder
from credent.runtime.session import Session


class State:
    """An engine's rules and options, and the session since its last reset."""

    def __init__(
        self,
        engine: Any,
        rulebook: Rulebook,
        options: Options,
        audit: Any,
        listener: Listener | None,
        context: Mapping[str, Any] | None,
    ) -> None:
        self.engine, self.rulebook, self.options = engine, rulebook, options
        self.audit, self.listener, self.context = audit, listener, context
        self.recorder: Recorder | None = None
        self.was_reset = False
        self.renew()
        if self.recorder:
            self.recorder.options["reset"] = False

    @property
    def text(self) -> Ruleset:
        return self.rulebook.text

    def renew(self) -> None:
        """End the session, and begin one without any facts."""
        self.end()
        program = self.rulebook.program
        given = program.ruleset, self.options, self.context
        self.recorder = Recorder.wanted(self.audit, self.listener, *given)
        self.session = Session(program, self.options, self.recorder)
        self.agenda = Activations(self.session, lambda: self.engine.strategy)

    def end(self) -> None:
        if self.recorder is not None:
            self.recorder = None
            self.session.end()

    def change_rules(self, rulebook: Rulebook) -> None:
        self.session.change_rules(rulebook.program)
        self.rulebook = rulebook

    def add_rules(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> None:
        if self.recorder is None and self.session.acting is None:
            additions = Additions(self.rulebook, has_facts=len(self.session.memory.admitted) > 1)
            if additions.take(texts, python):
                self.engine._credent = Waiting(self, additions)
                return
        rulebook = self.rulebook.plus(texts, python)
        facts = rulebook.text.facts[len(self.rulebook.text.facts) :]
        changes = changes_for(rulebook.program, facts, self.options.strict)
        given = rulebook.program.inputs.among(facts)
        with self.session.whole():
            self.change_rules(rulebook)
            self.session.set_inputs(given)
            self.session.apply(changes)

    def copy_for(self, engine: Any, copy: Callable[[Any], Any]) -> State:
        """The same facts and waiting activations, for a copy of the engine. It has no trail."""
        state = State(engine, self.rulebook, copy(self.options), None, copy(self.listener), None)
        state.was_reset = self.was_reset
        state.session.become_copy_of(self.session, self.agenda.listed(), copy)
        return state


class Waiting:
    """Stands for the state of an engine whose added rules wait. Any other use compiles them."""

    def __init__(self, state: State, additions: Additions) -> None:
        # Rules that wait declare nothing, so new text can be read without compiling them.
        vars(self).update(_state=state, _additions=additions, text=state.text)

    def add_rules(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> None:
        if not self._additions.take(texts, python):
            self._compiled().add_rules(texts, python)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._compiled(), name, value)

    def _compiled(self) -> State:
        state: State = self._state
        if state.engine._credent is self:
            if rulebook := self._additions.rulebook():
                state.change_rules(rulebook)
            state.engine._credent = state
        return state


class FactsSlot:
    """`engine.facts`, with the beliefs brought up to date. An engine's own attribute hides it."""

    def __get__(self, engine: Any, owner: type | None = None) -> Any:
        if engine is None:
            return self
        if "facts" in vars(engine):
            return vars(engine)["facts"]
        session = engine._credent.session
        session.belief_facts.refresh()
        return session.facts

    def __set__(self, engine: Any, facts: Any) -> None:
        engine.__dict__.pop("facts", None)
        if isinstance(facts, BaseFactList) and "_credent" in vars(engine):
            engine._credent.session.become(facts)
        else:
            engine.__dict__["facts"] = facts


class OutputsSlot:
    """`engine.outputs`: the value of each LET now. An engine's own attribute hides it."""

    def __get__(self, engine: Any, owner: type | None = None) -> Any:
        return self if engine is None else engine._credent.session.beliefs.outputs()


class MatcherSlot:
    """`engine.matcher`. Assigning a new one is how Experta's programs pick up new rules."""

    def __set__(self, engine: Any, matcher: Any) -> None:
        is_ours = type(matcher) is EngineMatcher
        engine.__dict__["matcher"] = matcher if is_ours else EngineMatcher(engine)


class EngineMatcher(BaseMatcher):
    """Experta's interface to matching, which here has happened by the time that it is asked for."""

    def __init__(self, engine: Any) -> None:
        super().__init__(engine)
        self.build_network()

    def build_network(self) -> None:
        """Read the rules afresh: Experta's programs do this after `setattr` on a live engine."""
        state = vars(self.engine).get("_credent")
        if state is not None:
            earlier = state.rulebook
            state.change_rules(Rulebook(earlier.text, rules_of(self.engine), earlier))

    def changes(self, adding: Any = None, deleting: Any = None) -> tuple[list[Any], list[Any]]:
        """What came and went during a run. Between runs the agenda has had them already."""
        return self.engine._credent.agenda.changes() if self.engine.running else ([], [])

    def reset(self) -> None:
        """`KnowledgeEngine.reset` begins with an empty memory, so nothing is left to do."""
