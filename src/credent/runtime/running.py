"""Fires action rules, one at a time, each on settled beliefs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import iscoroutine
from itertools import takewhile
from math import ceil, inf
from typing import Any, Protocol

from credent.compiler.emit.guards import blame
from credent.compiler.productions import Branch
from credent.compiler.told import Entry as Change
from credent.errors import ASYNC_HINT, CredentError
from credent.events import ActionFailed, ActionFired, Failed, Whole
from credent.experta_compat.facts import belief_of
from credent.model.rules import Action, Assert, Call, Effect, Halt, Retract
from credent.model.statements import Variable, as_token
from credent.runtime.agenda.order import Entry
from credent.runtime.loop_detection import Orbit
from credent.runtime.session import Session
from credent.values.near_misses import did_you_mean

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
    try:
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
            session.acting = branch.action.name
            if session.listener is not None:
                _act_on_record(session, host, match, values)
                session.acting = outer
                continue
            if session.actions is not None:
                session.actions.append(ActionFired(branch.action, branch.bindings(values)))
            try:
                if (call := branch.call) is None:
                    action = branch.action
                    _perform(session, host, action, action.effects, branch.bindings(values))
                else:
                    call(host, values)
            except Exception as error:
                blame(error, "the action", branch.action.name, branch.bindings(values))
                raise
            session.acting = outer
        session.beliefs.settle()
    except BaseException as error:
        session.acting = outer
        if session.listener is not None:
            session.listener.record([Failed(error)])
        raise


@contextmanager
def whole(session: Session) -> Iterator[None]:
    """Once the first change in the block is recorded, a listener that fails stops no other."""
    if (listener := session.listener) is not None:
        listener.record([Whole(begins=True)])
    try:
        yield
    finally:
        if listener is not None:
            listener.record([Whole(begins=False)])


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


def changes_of(
    session: Session,
    effect: Assert | Retract,
    bindings: Mapping[str, Any],
    earlier: Sequence[Change] = (),
) -> list[Change]:
    """What an effect tells or withdraws, after `earlier` changes that are still to be made."""
    shape = session.program.vocabulary.shape_of(effect.pattern)
    at = shape.number, shape.key(_filled(effect.pattern.terms, bindings))
    if isinstance(effect, Assert):
        return [(*at, effect.cf, effect.source)]
    withdrawals = session.withdrawals(*at, effect.source)
    if not earlier:
        return withdrawals
    told = {each[3]: True for each in withdrawals}
    told |= {each[3]: each[2] is not None for each in earlier if each[:2] == at}
    return [
        (*at, None, by) for by, stands in told.items() if stands and effect.source in (None, by)
    ]


def _filled(terms: Sequence[Any], bindings: Mapping[str, Any]) -> list[Any]:
    return [bindings[term.name] if isinstance(term, Variable) else as_token(term) for term in terms]


def _act_on_record(session: Session, host: Host, match: Entry, values: tuple[Any, ...]) -> None:
    """The firing, and its changes before any of the host's code, are recorded all or none."""
    branch = match[3]
    action, bindings = fired = ActionFired(branch.action, branch.bindings(values))
    opening = _opening(session, action)
    changes: list[Change] = []
    for effect in opening:
        changes += changes_of(session, effect, bindings, changes)
    with whole(session):
        try:
            session.apply(changes, fired)
        except BaseException:
            _put_back(session, match)
            raise
        if session.actions is not None:
            session.actions.append(fired)
        try:
            if branch.call is None:
                _perform(session, host, action, action.effects[len(opening) :], bindings)
            else:
                branch.call(host, values)
        except Exception as error:
            blame(error, "the action", action.name, bindings)
            session.beliefs.record([ActionFailed(action, bindings, error)])
            raise


def _opening(session: Session, action: Action) -> list[Any]:
    """The ASSERTs and RETRACTs that come first. None is made if a function is missing."""
    try:
        _functions(session, action)
    except CredentError:
        return []
    return list(takewhile(lambda effect: isinstance(effect, (Assert, Retract)), action.effects))


def _put_back(session: Session, match: Entry) -> None:
    session.memory.matcher.agenda.push(match[3].salience, match)


def _perform(
    session: Session,
    host: Host,
    action: Action,
    effects: Sequence[Effect],
    bindings: Mapping[str, Any],
) -> None:
    # Looked up first, so that a missing function leaves no action half done.
    functions = _functions(session, action)
    for effect in effects:
        if isinstance(effect, (Assert, Retract)):
            session.apply(changes_of(session, effect, bindings))
        elif isinstance(effect, Call):
            outcome = functions[effect.function](*_filled(effect.arguments, bindings))
            if iscoroutine(outcome):
                outcome.close()
                cause = (
                    f'{action.name} calls "{effect.function}", which is async and would never run'
                )
                raise CredentError(cause, action.place, ASYNC_HINT)
        elif isinstance(effect, Halt):
            host.running = False


def _functions(session: Session, action: Action) -> dict[str, Callable[..., object]]:
    return {
        effect.function: _function(session, action, effect.function)
        for effect in action.effects
        if isinstance(effect, Call)
    }


def _function(session: Session, action: Action, name: str) -> Callable[..., object]:
    functions = session.options.functions
    try:
        return ({} if functions is None else functions)[name]
    except KeyError:
        hint = did_you_mean(name, functions or ())
        hint = hint or "pass it in functions=, or run the command with --skip-calls"
        cause = f'{action.name} calls "{name}", and no such function was given'
        raise CredentError(cause, action.place, hint) from None
