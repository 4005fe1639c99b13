"""Fires action rules, one at a time, each on settled beliefs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from inspect import iscoroutine
from math import ceil, inf
from typing import Any, Protocol

from credent.compiler.guards import blame
from credent.compiler.productions import Branch
from credent.compiler.shapes import Location
from credent.core.agenda import Entry
from credent.core.orbit import Orbit
from credent.core.session import Session
from credent.errors import ASYNC_HINT, CredentError, did_you_mean
from credent.events import ActionFailed, ActionFired
from credent.model.conditions import Pattern
from credent.model.rules import Action, Assert, Call, Halt, Retract
from credent.model.statements import Variable, as_token
from credent.patterns.facts import belief_of

#: How many firings before the limit are counted, to name the rules in the loop.
_LAST_FIRINGS = 1000

_NO_LIMIT = 2**60


class Host(Protocol):
    """What an action gets as `self`. It halts a run by clearing `running`."""

    running: bool


class _Limit:
    """Stops a run at the firing limit, or sooner where it is seen to go round for ever."""

    def __init__(self, session: Session, steps: float) -> None:
        self._session, self._most = session, int(min(session.options.firing_limit, _NO_LIMIT))
        self._counted_from = self._most - _LAST_FIRINGS
        self._suspects: Counter[str] = Counter()
        self._orbit = Orbit(session) if steps > self._most else None
        #: No firing before this one needs a look.
        self.next_check = min(self._counted_from, Orbit.FIRST_LOOK)

    def check(self, count: int, match: Entry) -> None:
        orbit, action = self._orbit, match[3].action
        if count >= self._counted_from:
            self._suspects[action.name] += 1
        if loop := self._suspects if count >= self._most else orbit and orbit.closed(match):
            _put_back(self._session, match)
            names = ", ".join(name for name, _ in loop.most_common(10))
            raise CredentError(
                f"the run does not end within its limit of {self._most:,} firings,"
                f" in a loop of {names}",
                action.place,
                "raise firing_limit= if it is meant to be that long",
            )
        if count < self._counted_from and not (orbit and orbit.is_looking):
            self.next_check = min(self._counted_from, 4 * count)


def run(session: Session, host: Host, steps: float = inf) -> None:
    limit, beliefs, outer = _Limit(session, steps), session.beliefs, session.acting
    direct = session.memory.matcher.next if session.program.branches and not session.feed else None
    for count in range(ceil(min(steps, _NO_LIMIT))):
        if not host.running:
            break
        # Most Experta programs have nothing to bring up to date between two actions.
        if direct and session.beliefs is beliefs and not (beliefs.unsettled or session.detour):
            match = direct()
        else:
            match = next_match(session)
        if match is None:
            break
        _, _, _, branch, values = match
        if count >= limit.next_check:
            limit.check(count, match)
        if branch.beliefs:
            values = arguments(session, branch, values)
        if session.listener is not None or session.actions is not None:
            _announce(session, match, values)
        session.acting = branch.action.name
        try:
            if (call := branch.call) is None:
                _perform(session, host, branch.action, branch.bindings(values))
            else:
                call(host, values)
        except Exception as error:
            blame(error, "the action", branch.action.name, bindings := branch.bindings(values))
            session.beliefs.record([ActionFailed(branch.action, bindings, error)])
            raise
        finally:
            session.acting = outer
    session.beliefs.settle()


def next_match(session: Session) -> Entry | None:
    if session.feed is not None:
        session.feed.sync()
    elif session.beliefs.unsettled:
        session.beliefs.settle()
    if session.detour is not None:
        return session.detour()
    return session.memory.matcher.next() if session.program.branches else None


def arguments(session: Session, branch: Branch, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A match's values, with an object for each belief that the rule names."""
    filled = list(values)
    for at in branch.beliefs:
        cf = session.beliefs.certainty(*session.program.vocabulary.locate(values[at]))
        filled[at] = session.facts.numbered(values[at], belief_of(values[at], cf))
    return tuple(filled)


def _announce(session: Session, match: Entry, values: tuple[Any, ...]) -> None:
    event = ActionFired(match[3].action, match[3].bindings(values))
    if session.listener is not None:
        try:
            session.beliefs.record([event])
        except BaseException:
            _put_back(session, match)
            raise
    if session.actions is not None:
        session.actions.append(event)


def _put_back(session: Session, match: Entry) -> None:
    session.memory.matcher.agenda.push(match[3].salience, match)


def _perform(session: Session, host: Host, action: Action, bindings: Mapping[str, Any]) -> None:
    def value(term: Any) -> Any:
        return bindings[term.name] if isinstance(term, Variable) else as_token(term)

    def location(sentence: Pattern) -> Location:
        shape = session.program.vocabulary.shape_of(sentence)
        return shape.number, shape.key([value(term) for term in sentence.terms])

    # Looked up first, so that a missing function leaves no action half done.
    calls = [effect.function for effect in action.effects if isinstance(effect, Call)]
    functions = {name: _function(session, action, name) for name in calls}
    for effect in action.effects:
        if isinstance(effect, Assert):
            session.apply([(*location(effect.pattern), effect.cf, effect.source)])
        elif isinstance(effect, Retract):
            session.apply(session.withdrawals(*location(effect.pattern), effect.source))
        elif isinstance(effect, Call):
            outcome = functions[effect.function](*map(value, effect.arguments))
            if iscoroutine(outcome):
                outcome.close()
                cause = (
                    f'{action.name} calls "{effect.function}", which is async and would never run'
                )
                raise CredentError(cause, action.place, ASYNC_HINT)
        elif isinstance(effect, Halt):
            host.running = False


def _function(session: Session, action: Action, name: str) -> Callable[..., object]:
    functions = session.options.functions
    try:
        return ({} if functions is None else functions)[name]
    except KeyError:
        hint = did_you_mean(name, functions or ())
        hint = hint or "pass it in functions=, or run the command with --skip-calls"
        cause = f'{action.name} calls "{name}", and no such function was given'
        raise CredentError(cause, action.place, hint) from None
