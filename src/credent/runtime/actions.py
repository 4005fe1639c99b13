"""Fires action rules, one at a time, each on settled beliefs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import iscoroutine
from itertools import takewhile
from math import ceil, inf
from types import SimpleNamespace
from typing import Any, Protocol

from credent.compiler.emit.guards import blame
from credent.compiler.productions import Branch
from credent.compiler.told import FactChange
from credent.errors import ASYNC_HINT, CredentError, assert_never
from credent.events import ActionFailed, ActionFired
from credent.experta_compat.facts import belief_of
from credent.model.expressions import Name
from credent.model.rules import Action, Assert, Call, Effect, Halt, Method, Retract
from credent.model.statements import Variable, as_token
from credent.runtime.agenda.order import AgendaEntry, branch_of
from credent.runtime.loop_detection import LoopDetector
from credent.runtime.session import Session
from credent.runtime.telling import Facts
from credent.values.kinds import shown
from credent.values.near_misses import did_you_mean

#: How many firings before the limit are counted, to name the rules in the loop.
_LAST_FIRINGS = 1000

_NO_LIMIT = 2**60


class Host(Protocol):
    """What an action gets as `self`. It halts a run by clearing `running`."""

    running: bool


class _FiringLimit:
    """Stops a run at the firing limit, or sooner if it finds an endless loop."""

    def __init__(self, session: Session, steps: float) -> None:
        self._session, self._most = session, int(min(session.options.firing_limit, _NO_LIMIT))
        self._counted_from = self._most - _LAST_FIRINGS
        self._suspects: Counter[str] = Counter()
        self._detector = LoopDetector(session) if steps > self._most else None

    def check(self, count: int, match: AgendaEntry) -> int:
        """Gives the count at which to check again."""
        detector, action = self._detector, branch_of(match).action
        if count >= self._counted_from:
            self._suspects[action.name] += 1
        if loop := self._suspects if count >= self._most else detector and detector.loop_at(match):
            self._session.memory.matcher.put_back([match])
            names = ", ".join(name for name, _ in loop.most_common(10))
            raise CredentError(
                f"the run does not end within its limit of {self._most:,} firings,"
                f" in a loop of {names}",
                action.place,
                "raise firing_limit= if it is meant to be that long",
            )
        if count < self._counted_from and not (detector and detector.is_looking):
            return min(self._counted_from, 4 * count)
        return count


def run(session: Session, host: Host, steps: float = inf) -> None:
    # Most runs are short, and need no limit made for them.
    limit, beliefs, outer = None, session.beliefs, session.acting
    next_check = min(session.options.firing_limit - _LAST_FIRINGS, LoopDetector.FIRST_LOOK)
    is_direct = session.program.branches and not session.belief_sync
    direct = session.memory.matcher.next if is_direct else None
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
            if count >= next_check:
                limit = limit or _FiringLimit(session, steps)
                next_check = limit.check(count, match)
            if branch.belief_places:
                values = arguments(session, branch, values)
            session.acting = branch.action.name
            if session.recorder is not None:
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
        if session.recorder is not None:
            session.recorder.fail(error)
        raise


def run_case(
    session: Session, facts: Facts, own_facts: bool = True, data: Any = None, whole: bool = True
) -> Session:
    """One case in a new session: what an engine does in `reset`, `set_inputs`, `tell` and `run`.

    Unless it need not be `whole`, a case that lacks a required input is refused.
    """
    session.actions = []
    session.start()
    program = session.program
    if own_facts:
        session.tell_own_facts(is_one_case=True)
    if program.inputs.top or data is not None:
        own = program.inputs.own if own_facts else {}
        is_listed = isinstance(facts, Iterable) and not isinstance(facts, (Mapping, str, bytes))
        facts = list(facts) if is_listed else facts
        session.set_inputs(session.inputs_of_case(data, facts, own, whole))
        if is_listed:
            facts = [each for each in facts if not program.inputs.given_by(each)]
    session.tell_all(facts)
    run(session, SimpleNamespace(running=True))
    return session


def next_match(session: Session) -> AgendaEntry | None:
    if session.belief_sync is not None:
        session.belief_sync.sync()
    elif session.beliefs.unsettled:
        session.beliefs.settle()
    if session.detour is not None:
        return session.detour()
    return session.memory.matcher.next() if session.program.branches else None


def arguments(session: Session, branch: Branch, values: tuple[Any, ...]) -> tuple[Any, ...]:
    """A match's values, with an object for each belief that the rule names."""
    filled = list(values)
    for at in branch.belief_places:
        location = session.program.vocabulary.locate(values[at])
        belief = belief_of(values[at], session.beliefs.certainty(*location))
        filled[at] = session.belief_facts.numbered(*location, belief)
    return tuple(filled)


def changes_of(
    session: Session,
    effect: Assert | Retract,
    bindings: Mapping[str, Any],
    earlier: Sequence[FactChange] = (),
) -> list[FactChange]:
    """What an effect tells or withdraws, after `earlier` changes that are still to be made."""
    schema = session.program.vocabulary.sentence_schema(effect.pattern)
    at = schema.number, schema.key(_filled(effect.pattern.terms, bindings))
    if isinstance(effect, Assert):
        return [FactChange(*at, effect.cf, effect.source)]
    stands = {each.source: True for each in session.withdrawals(*at, effect.source)}
    stands |= {each.source: each.cf is not None for each in earlier if each.location == at}
    return [
        FactChange(*at, None, by) for by in stands if stands[by] and effect.source in (None, by)
    ]


def _filled(terms: Sequence[Any], bindings: Mapping[str, Any]) -> list[Any]:
    return [bindings[term.name] if isinstance(term, Variable) else as_token(term) for term in terms]


def _arguments(session: Session, terms: Sequence[Any], bindings: Mapping[str, Any]) -> list[Any]:
    def value_of(name: Name) -> Any:
        named = session.beliefs.settled().tables.named
        return shown(session.program.formulas.value(name).function(named))

    return [value_of(each) if isinstance(each, Name) else each for each in _filled(terms, bindings)]


def _act_on_record(
    session: Session, host: Host, match: AgendaEntry, values: tuple[Any, ...]
) -> None:
    """The firing, and its changes before any of the host's code, are recorded all or none."""
    branch = branch_of(match)
    action, bindings = fired = ActionFired(branch.action, branch.bindings(values))
    opening = _opening(session, action)
    changes: list[FactChange] = []
    for effect in opening:
        changes += changes_of(session, effect, bindings, changes)
    with session.whole():
        try:
            session.apply(changes, fired)
        except BaseException:
            session.memory.matcher.put_back([match])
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
        functions_of(session, action)
    except CredentError:
        return []
    return list(takewhile(lambda effect: isinstance(effect, (Assert, Retract)), action.effects))


def _perform(
    session: Session,
    host: Host,
    action: Action,
    effects: Sequence[Effect],
    bindings: Mapping[str, Any],
) -> None:
    # Looked up first, so that a missing function leaves no action half done.
    functions = functions_of(session, action)
    for effect in effects:
        match effect:
            case Assert() | Retract():
                session.apply(changes_of(session, effect, bindings))
            case Call(name, terms):
                if iscoroutine(outcome := functions[name](*_arguments(session, terms, bindings))):
                    outcome.close()
                    cause = f'{action.name} calls "{name}", which is async and would never run'
                    raise CredentError(cause, action.place, ASYNC_HINT)
            case Halt():
                host.running = False
            case Method():
                raise AssertionError("a method is called by its branch's own code")
            case _:
                assert_never(effect)


def functions_of(session: Session, action: Action) -> dict[str, Callable[..., object]]:
    """Those that it calls. It raises if one was not given."""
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
