"""What an engine keeps, and the attributes of Experta's engine that are views of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.core.activations import Activations
from credent.core.options import Options
from credent.core.session import Session
from credent.events import Listener
from credent.patterns.stock import experta
from credent.recording import Recorder
from credent.rulebook import Rulebook, rules_of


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

    def renew(self) -> None:
        """End the session, and begin one without any facts."""
        self.end()
        program = self.rulebook.program
        given = program.ruleset, self.options, self.context
        self.recorder = Recorder.wanted(self.audit, self.listener, *given)
        self.session = Session(program, self.options, self.recorder)
        self.agenda = Activations(self.session, lambda: self.engine.strategy)

    def end(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder is not None:
            recorder.end(self.session)

    def change_rules(self, rulebook: Rulebook) -> None:
        self.session.change_rules(rulebook.program)
        self.rulebook = rulebook


class FactsSlot:
    """`engine.facts`, with the beliefs brought up to date. An engine's own attribute hides it."""

    def __get__(self, engine: Any, owner: type | None = None) -> Any:
        if engine is None:
            return self
        if "facts" in vars(engine):
            return vars(engine)["facts"]
        facts = engine._credent.session.facts
        facts.refresh()
        return facts

    def __set__(self, engine: Any, facts: Any) -> None:
        engine.__dict__.pop("facts", None)
        if isinstance(facts, experta.factlist.FactList) and "_credent" in vars(engine):
            engine.facts.become(facts)
        else:
            engine.__dict__["facts"] = facts


class MatcherSlot:
    """`engine.matcher`. Assigning a new one is how Experta's programs pick up new rules."""

    def __set__(self, engine: Any, matcher: Any) -> None:
        engine.__dict__["matcher"] = matcher if type(matcher) is Matcher else Matcher(engine)


class Matcher(experta.abstract.Matcher):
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
