"""The public engine: Experta's methods and Credent's, over one session at a time.

Programs put attributes of their own on an engine, under any name. So it keeps all its state in
`_credent`, and none of its methods relies on a name that Experta's engine does not have.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from credent.engine.rulebook import Rulebook, as_rulesets, original, rules_of
from credent.engine.state import EngineMatcher, FactsSlot, MatcherSlot, OutputsSlot, State
from credent.errors import CredentError
from credent.events import Listener
from credent.experta_compat.bases import (
    BaseAgenda,
    BaseDefFacts,
    BaseEngine,
    BaseRule,
    BaseStrategy,
    watchers,
)
from credent.experta_compat.facts import Belief, InitialFact, check_fact, modified
from credent.experta_compat.rules import DefFacts, members, rebound
from credent.model.rules import Ruleset
from credent.model.statements import Variable, tokenize
from credent.runtime.actions import run
from credent.runtime.inspection import Inspector
from credent.runtime.options import FIRING_LIMIT, Options
from credent.runtime.queries import find, reasons
from credent.runtime.session import Session
from credent.runtime.telling import Facts
from credent.values.signatures import names_taken

if TYPE_CHECKING:
    from credent.trail import Audit

Engine = TypeVar("Engine", bound="KnowledgeEngine")

_UNSAID: Any = object()
_names_taken = lru_cache(maxsize=256)(names_taken)


class KnowledgeEngine(BaseEngine):
    """Experta's engine, with certainties. Its rules are a ruleset's and those of its class."""

    __matcher__ = EngineMatcher

    facts, outputs = FactsSlot(), OutputsSlot()
    matcher: Any = MatcherSlot()

    def __init__(
        self,
        rules: Ruleset | None = None,
        *,
        threshold: float | None = None,
        strict: bool = True,
        audit: Audit = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        context: Mapping[str, Any] | None = None,
        listener: Listener | None = None,
        firing_limit: int = FIRING_LIMIT,
    ) -> None:
        if self.__matcher__ not in (EngineMatcher, BaseEngine.__matcher__):
            raise TypeError("__matcher__ cannot be replaced: certainties need Credent's own")
        if not _is_subclass(self.__strategy__, BaseStrategy):
            raise TypeError("__strategy__ must be a subclass of Strategy")
        options = Options(threshold, strict, functions, firing_limit).checked()
        earlier = self.__dict__.pop("_credent", None)
        if earlier is not None:
            earlier.end()
        self.__dict__.pop("facts", None)
        rulebook = Rulebook.of(type(self), rules, rules_of(self))
        self.running = False
        self.matcher, self.strategy = EngineMatcher(self), self.__strategy__()
        self._credent = State(self, rulebook, options, audit, listener, context)

    # Certainties

    def tell(
        self,
        what: str | Belief | Facts,
        /,
        cf: float | str = _UNSAID,
        *,
        source: Any = None,
        expires: float | datetime | None = _UNSAID,
        **parameters: Any,
    ) -> None:
        """Tell a sentence or a `Belief` with its certainty, or a mapping of many.

        A source's word replaces its earlier one, and its deadline. `parameters` fill the
        sentence's variables.
        """
        session = self._credent.session
        if isinstance(what, str):
            cf = 1.0 if cf is _UNSAID else cf
            if source is not None and _has_variable(what, "source"):
                parameters["source"], source = source, None
            if expires is not _UNSAID and _has_variable(what, "expires"):
                parameters["expires"], expires = expires, None
        elif isinstance(what, Belief):
            cf, source = what.cf if cf is _UNSAID else cf, source or what.get("source")
        elif cf is not _UNSAID or parameters:
            raise CredentError(f"tell takes a sentence or a Belief with a certainty, not {what!r}")
        elif expires is _UNSAID or expires is None:
            return session.tell_all(what, source)
        else:
            return session.tell_all_until(what, source, expires)
        if expires is _UNSAID or expires is None:
            session.tell(what, cf, source, parameters)
        else:
            session.tell_until((session.change(what, cf, source, parameters),), expires)

    def forget(self, what: str | Belief, /, *, source: Any = None, **parameters: Any) -> None:
        """Withdraw what a source told of a statement or, without one, what any source did.

        A parameter or a field that is `...` stands for any value.
        """
        session, values = self._credent.session, [*parameters.values()]
        if isinstance(what, Belief):
            source, values = source or what.get("source"), [*what.values()]
        elif isinstance(what, str) and source is not None and _has_variable(what, "source"):
            parameters["source"], source, values = source, None, [*values, source]
        if any(each is ... for each in values):
            session.told_index.forget(what, source, parameters)
        else:
            session.forget(what, source, parameters)

    def advance(self, now: float | datetime, /) -> None:
        """Give the time, and withdraw each fact that has expired by then. It cannot go back."""
        self._credent.session.advance(now)

    def certainty(self, what: str | Belief, /, **parameters: Any) -> float:
        """The statement's certainty now, from all that was told and concluded."""
        return self._credent.session.certainty(what, parameters)

    def set_inputs(self, record: Any, /) -> None:
        """Give the inputs that a record has, and keep the others. None withdraws one."""
        session = self._credent.session
        session.set_inputs(session.program.inputs.read(record))

    def reasons(self, goal: str | Belief, /, **parameters: Any) -> list[str]:
        """The `{reason}` texts behind a LET, or on the side of a statement's certainty."""
        return reasons(self._credent.session, goal, parameters)

    def find(self, sentence: str, /, **parameters: Any) -> list[tuple[dict[str, Any], float]]:
        """The values of its variables for each statement that fits, the most certain first."""
        return find(Inspector(self._credent.session), sentence, parameters)

    def add_rules(self, *rules: Ruleset | str, **named: Any) -> None:
        """Add rulesets or rule text, and by name any `Rule` or `Infer`, to this engine alone."""
        python = {name: original(rule) for name, rule in named.items()}
        self._credent.add_rules(as_rulesets(rules, self._credent.text), python)

    def remove_rules(self, *names: str) -> None:
        """Remove rules by name, and with them their conclusions and activations."""
        self._credent.change_rules(self._credent.rulebook.minus(names))

    def replace_rules(self, rules: Ruleset | str, /) -> None:
        """Swap the ruleset, with its settings and its own facts. On an error, nothing changes.

        Told facts and rules in Python stay, and an unchanged action rule does not fire again.
        """
        from credent.loading import parse

        self._credent.replace_rules(parse(rules) if isinstance(rules, str) else rules)

    def checkpoint(self, audit: Audit = None) -> None:
        """End the session, and begin one that can be resumed alone: in `audit`, if it is given."""
        self._credent.checkpoint(audit)

    def close(self) -> None:
        """End the session in the trail."""
        self._credent.end()

    def __enter__(self: Engine) -> Engine:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and self._credent.recorder is not None:
            self._credent.recorder.fail(error)
        self._credent.end()

    def __copy__(self: Engine) -> Engine:
        """It goes on alone, as a deep copy does, and shares only the program's own attributes."""
        engine = object.__new__(type(self))
        engine.__dict__.update(vars(self))
        if state := engine.__dict__.pop("_credent", None):
            engine.matcher = EngineMatcher(engine)
            engine._credent = state.copy_for(engine, lambda each: each)
        return engine

    # Experta's methods

    def reset(self, **kwargs: Any) -> None:
        """Begin a session with the ruleset's facts and the DefFacts, which get the arguments."""
        state = self._credent
        state.renew()
        state.was_reset = True
        self.__dict__.pop("facts", None)
        if state.recorder:
            state.recorder.begin()
        deffacts = self.get_deffacts()
        if len(deffacts) == 1 and deffacts[0]._wrapped is _INITIAL_FACT:
            state.session.start()
        else:
            sources = [each(**_accepted(each, kwargs)) for each in deffacts]
            state.session.declare_all([fact for source in sources for fact in source])
        state.session.tell_own_facts()
        self.running = False
        if state.session.program.branches:
            state.agenda.keep_up()

    def declare(self, *facts: Any) -> Any:
        """Declare facts and tell beliefs. Gives the last, or None if it was present already."""
        state = self._credent
        session = state.session
        if self.running and len(facts) == 1:
            return session.declare(facts[0])
        if not state.was_reset and not session.facts:
            watchers.ENGINE.warning("Declaring fact before reset()")
        last = session.declare(facts[0]) if len(facts) == 1 else session.declare_all(facts)
        if not self.running:
            if session.program.branches:
                session.memory.matcher.catch_up()
            if session.detour is not None:
                state.agenda.keep_up()
        return last

    def retract(self, idx_or_declared_fact: Any) -> None:
        session = self._credent.session
        session.retract(idx_or_declared_fact)
        if session.detour is not None and not self.running:
            self._credent.agenda.keep_up()

    def modify(self, declared_fact: Any, **modifiers: Any) -> Any:
        """Replace a fact by a changed copy. If the copy is refused, the fact stays."""
        own, session = type(self), self._credent.session
        hooked = own.declare is not _DECLARE or own.retract is not _RETRACT
        if hooked and not isinstance(declared_fact, Belief):
            # A subclass that overrides these two sees a modification through them, as in Experta.
            check_fact(new := modified(declared_fact, modifiers))
            with session.whole():
                self.retract(declared_fact)
                return self.declare(new)
        new = session.modify(declared_fact, modifiers)
        if not self.running:
            session.memory.matcher.catch_up()
            if session.detour is not None:
                self._credent.agenda.keep_up()
        return new

    def duplicate(self, template_fact: Any, **modifiers: Any) -> Any:
        return self.declare(modified(template_fact, modifiers))

    def run(self, steps: float | None = inf) -> None:
        """Settle the beliefs, and fire action rules until none is left, one halts, or `steps`."""
        state = self._credent
        if state.session.program.branches:
            state.agenda.prepare_run()
        self.running = True
        try:
            run(state.session, self, inf if steps is None else steps)
        finally:
            self.running = False
            if state.recorder is not None:
                state.recorder.sync()

    @property
    def agenda(self) -> Any:
        return self._credent.agenda

    @agenda.setter
    def agenda(self, agenda: Any) -> None:
        if "_credent" in vars(self) and isinstance(agenda, BaseAgenda):
            self._credent.agenda.activations = agenda.activations

    def get_activations(self) -> tuple[list[Any], list[Any]]:
        return EngineMatcher.changes(self.__dict__["matcher"])

    def get_rules(self) -> list[Any]:
        """The `@Rule` methods, by name."""
        state = vars(self).get("_credent")
        rules = state.rulebook.python if state else members(self, BaseRule)
        return [_bound(rules[n], self) for n in sorted(rules) if isinstance(rules[n], BaseRule)]

    def get_deffacts(self) -> list[Any]:
        found = members(self, BaseDefFacts)
        return sorted((_bound(found[name], self) for name in sorted(found)), key=lambda d: d.order)

    @DefFacts(order=-1)
    def _declare_initial_fact(self) -> Iterator[Any]:
        yield InitialFact()


_DECLARE, _RETRACT = KnowledgeEngine.declare, KnowledgeEngine.retract
_INITIAL_FACT = KnowledgeEngine._declare_initial_fact._wrapped


def session_of(engine: KnowledgeEngine) -> Session:
    return engine._credent.session


def _has_variable(sentence: str, name: str) -> bool:
    return f"?{name}" in sentence and Variable(name) in tokenize(sentence)


def _bound(method: Any, engine: KnowledgeEngine) -> Any:
    bound = rebound(method, engine)
    bound.ke = engine
    return bound


def _accepted(deffacts: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    names = _names_taken(deffacts._wrapped) if arguments else None
    return arguments if names is None else {n: v for n, v in arguments.items() if n in names}


def _is_subclass(candidate: Any, base: type) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, base)
