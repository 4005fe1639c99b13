"""What an engine keeps, and the attributes of Experta's engine that are views of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from credent.engine.activations import Activations
from credent.engine.additions import Additions
from credent.engine.rulebook import Rulebook, original, rules_of
from credent.errors import CredentError
from credent.events import Listener, Snapshot
from credent.experta_compat.bases import BaseFactList, BaseMatcher, BaseRule
from credent.experta_compat.rules import Infer, members
from credent.model.rules import Ruleset
from credent.runtime.options import Options
from credent.runtime.recording import Recorder
from credent.runtime.rule_changes import RuleChange
from credent.runtime.session import Session
from credent.runtime.snapshots import restore, snapshot_of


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

    def change_rules(self, rulebook: Rulebook, change: RuleChange | None = None) -> None:
        """The rulebook follows the session even if a listener fails when the change is over."""
        session = self.session
        change = change or RuleChange(session, rulebook.program)
        with session.whole():
            change.make(self.agenda.listed() if change.is_replacement else ())
            self.rulebook = rulebook

    def add_rules(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> None:
        if self.recorder is None and self.session.acting is None:
            additions = Additions(self.rulebook, has_facts=len(self.session.memory.admitted) > 1)
            if additions.take(texts, python):
                self.engine._credent = Waiting(self, additions)
                return
        rulebook = self.rulebook.plus(texts, python)
        change = RuleChange(self.session, rulebook.program)
        change.add_facts(rulebook.text.facts[len(self.rulebook.text.facts) :])
        self.change_rules(rulebook, change)

    def replace_rules(self, text: Ruleset) -> None:
        from credent.trail.rulesets import unchanged_actions

        self._refuse_in_action("replace_rules")
        rulebook = self.rulebook.instead(text)
        kept = unchanged_actions(self.session.program.ruleset, rulebook.program.ruleset)
        change = RuleChange(self.session, rulebook.program, kept)
        change.replace_facts()
        change.try_out()
        self.change_rules(rulebook, change)

    def checkpoint(self, audit: Any) -> None:
        """The new session is on the disk before the old one ends."""
        self._refuse_in_action("checkpoint")
        session, earlier = self.session, self.recorder
        if audit is None:
            audit = earlier.same_trail() if earlier and earlier.log else self.audit
        if audit is not None:
            recorder = Recorder(audit, None, session.program.ruleset, self.options, self.context)
            without = sorted(rules_of(self.engine).keys() - self.rulebook.python.keys())
            recorder.begin_at(snapshot_of(session, self.agenda.listed()), session.recorder, without)
            self.audit, self.recorder = audit, recorder
            try:
                recorder.sync()
            finally:
                # The trail has the checkpoint now, so the old session must get nothing more.
                session.hand_over(recorder)

    def copy_for(self, engine: Any, copy: Callable[[Any], Any]) -> State:
        """The same facts and waiting activations, for a copy of the engine. It has no trail."""
        state = _restored(engine, self.rulebook, copy(self._holdings()))
        state.session.authors = copy(self.session.authors).copy()
        state.session.memory.matcher.errors[:] = self.session.memory.matcher.errors
        return state

    def __deepcopy__(self, memo: dict[int, Any]) -> State:
        copy = partial(deepcopy, memo=memo)
        return self.copy_for(copy(self.engine), copy)

    def __reduce__(self) -> tuple[Any, ...]:
        """Rules in Python go by name, as their class does."""
        in_class = _rules_in_class(self.engine)
        for name, rule in self.rulebook.python.items():
            if in_class.get(name) is not rule:
                cause = f"an engine cannot be pickled with the rule {name}, which its class lacks"
                raise CredentError(cause, hint="put the rule in the class, or write it as text")
        return _unpickled, (self.engine, self.text, [*self.rulebook.python], self._holdings())

    def _holdings(self) -> _Holdings:
        snapshot, facts = snapshot_of(self.session, self.agenda.listed()), self.session.facts
        return _Holdings(snapshot, self.options, self.listener, self.was_reset, facts.duplication)

    def _refuse_in_action(self, method: str) -> None:
        if (action := self.session.acting) is not None:
            cause = f"{method} cannot be called while the rule {action} is firing"
            raise CredentError(cause, hint="halt the run, and call it afterwards")


class _Holdings(NamedTuple):
    snapshot: Snapshot
    options: Options
    listener: Listener | None
    was_reset: bool
    allows_duplicates: bool


def _restored(engine: Any, rulebook: Rulebook, holdings: _Holdings) -> State:
    state = State(engine, rulebook, holdings.options, None, None, None)
    session, state.was_reset = state.session, holdings.was_reset
    session.facts.duplication = holdings.allows_duplicates
    restore(session, holdings.snapshot)
    if holdings.listener is not None:
        # It has heard of these facts, and is not to hear of their conclusions again.
        state.listener, given = holdings.listener, (rulebook.program.ruleset, state.options, None)
        session.hand_over(Recorder(None, None, *given))
        session.record_to(recorder := Recorder(None, state.listener, *given))
        state.recorder = recorder
    return state


def _unpickled(engine: Any, text: Ruleset, names: list[str], holdings: _Holdings) -> State:
    in_class = _rules_in_class(engine)
    if lacking := [name for name in names if name not in in_class]:
        raise CredentError(f"this engine was pickled with rules that its class lacks: {lacking}")
    python = {name: in_class[name] for name in names}
    return _restored(engine, Rulebook(text, python, order=holdings.snapshot.order), holdings)


def _rules_in_class(engine: Any) -> dict[str, Any]:
    found = members(object.__new__(type(engine)), (BaseRule, Infer))
    return {name: original(rule) for name, rule in found.items()}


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

    def __reduce__(self) -> tuple[Any, ...]:
        return self._compiled().__reduce__()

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

    def __get__(self, engine: Any, owner: type | None = None) -> dict[str, Any]:
        return self if engine is None else engine._credent.session.beliefs.outputs()  # type: ignore[return-value]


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
