"""The agenda as Experta shows it, for programs that list it, edit it or order it themselves.

Looking at it turns the waiting matches into `Activation` objects. While any of those is left, the
run takes its matches from this list.
"""

from __future__ import annotations

from collections.abc import Callable
from logging import DEBUG, INFO
from typing import Any

from credent.core.agenda import Entry
from credent.core.running import arguments
from credent.core.session import Session
from credent.model.rules import Method
from credent.patterns.facts import belief_of
from credent.patterns.stock import experta

_watchers = experta.watchers


class DepthStrategy(experta.strategies.DepthStrategy):
    """Experta's default order, which the agenda keeps by itself."""

    def update_agenda(self, agenda: Any, added: Any, removed: Any) -> None:
        if not isinstance(agenda, Activations):
            super().update_agenda(agenda, added, removed)


class TextRule:
    """Stands for a rule from a file where Experta has the decorated method."""

    def __init__(self, name: str, salience: int) -> None:
        self.__name__, self.salience = name, salience

    def __repr__(self) -> str:
        return f"<rule {self.__name__}>"


class Activations(experta.agenda.Agenda):
    def __init__(self, session: Session, strategy: Callable[[], Any]) -> None:
        self._session, self._strategy = session, strategy
        self._listed: list[Any] = []
        #: The one activation that stands for each match; an earlier one for it is void.
        self._current: dict[tuple[int, tuple[int, ...]], Any] = {}
        self._reported: dict[int, Any] = {}
        self._updating = False
        self._firings = 0

    @property
    def activations(self) -> list[Any]:
        """All that wait, the next to fire last."""
        if not self._updating:
            self._update(thorough=True)
        return self._listed

    @activations.setter
    def activations(self, activations: list[Any]) -> None:
        if not self._updating:
            self._update(thorough=False)
        self._listed = activations

    def get_next(self) -> Any:
        self._update(thorough=False)
        while self._listed:
            activation = self._listed.pop()
            if self._stands(activation):
                match = getattr(activation, "match", None)
                self._current.pop(match and (match[1], match[2]), None)  # type: ignore[arg-type]
                return activation
        self._current.clear()
        return None

    def changes(self) -> tuple[list[Any], list[Any]]:
        """The activations that came and went since the last call."""
        before, now = self._reported, {id(each): each for each in self.activations}
        self._reported = now
        gone = [each for at, each in before.items() if at not in now and not self._holds(each)]
        return [each for at, each in now.items() if at not in before], gone

    def prepare_run(self) -> None:
        self._firings = 0
        if self._is_steered():
            self._session.detour = self._next_match

    def _next_match(self) -> Entry | None:
        if _watchers.worth("AGENDA", "DEBUG"):
            for at, each in enumerate(self.activations):
                _watchers.AGENDA.debug("%d: %r %r", at, each.rule.__name__, _facts(each))
        activation = self.get_next()
        if not self._listed and not self._is_steered():
            self._session.detour = None
        if activation is None:
            return None
        self._firings += 1
        if _watchers.worth("RULES", "INFO"):
            name = activation.rule.__name__
            _watchers.RULES.info("FIRE %s %s: %s", self._firings, name, _facts(activation))
        return activation.match  # type: ignore[no-any-return]

    def _is_steered(self) -> bool:
        levels = _watchers.RULES.level, _watchers.ACTIVATIONS.level
        watched = any(0 < level <= INFO for level in levels) or 0 < _watchers.AGENDA.level <= DEBUG
        return watched or self._is_custom()

    def _is_custom(self) -> bool:
        return type(self._strategy()) not in (DepthStrategy, experta.strategies.DepthStrategy)

    def _update(self, thorough: bool) -> None:
        session = self._session
        if session.feed is not None:
            session.feed.sync()
        matcher = session.memory.matcher
        added = [self._activation(match) for match in reversed(matcher.drain())]
        if matcher.errors and not thorough:
            self._list(added, [])
            matcher.next()
        thorough = thorough or self._is_steered()
        self._list(
            added, [each for each in self._listed if not self._stands(each)] if thorough else []
        )

    def _list(self, added: list[Any], removed: list[Any]) -> None:
        self._session.detour = self._next_match
        gone = set(map(id, removed))
        self._updating = True
        try:
            if self._is_custom():
                added.sort(key=lambda each: each.match[0])
                self._strategy().update_agenda(self, added, removed)
            elif added or removed:
                _log_changes(added, removed)
                self._listed += added
                self._listed.sort(key=lambda each: (each.match[3].salience, *each.match[:3]))
        finally:
            self._updating = False
        if gone:
            # Experta's own strategy can miss an activation that ties with others.
            self._listed[:] = [each for each in self._listed if id(each) not in gone]

    def _activation(self, match: Entry) -> Any:
        session = self._session
        recency, rank, ids, branch, values = match
        effect = branch.action.effects[0]
        rule = (
            effect.rule
            if isinstance(effect, Method)
            else TextRule(branch.action.name, branch.salience)
        )
        facts = []
        for rows, id in zip(session.memory.matcher.partners[branch], ids):
            fact = rows[id][1]
            if not isinstance(fact, dict):
                cf = session.beliefs.certainty(*session.program.vocabulary.locate(fact))
                fact = belief_of(fact._replace(kind=_shown_kind(fact.kind)), cf)
                fact.__factid__ = id
            facts.append(fact)
        context = branch.bindings(arguments(session, branch, values))
        activation = self._current[rank, ids] = experta.activation.Activation(rule, facts, context)
        activation.key, activation.match = (branch.salience, recency), match
        return activation

    def _stands(self, activation: Any) -> bool:
        _, rank, ids, _, _ = activation.match
        return self._current.get((rank, ids)) is activation and self._holds(activation)

    def _holds(self, activation: Any) -> bool:
        _, _, ids, branch, values = activation.match
        matcher = self._session.memory.matcher
        return branch in matcher.program.branches and bool(matcher.holds[branch](ids, values))


def _shown_kind(kind: type | None) -> type | None:
    return kind if kind and issubclass(kind, dict) else None


def _facts(activation: Any) -> str:
    return ", ".join(map(str, sorted(activation.facts, key=lambda fact: fact.__factid__)))


def _log_changes(added: list[Any], removed: list[Any]) -> None:
    if _watchers.worth("ACTIVATIONS", "INFO"):
        for arrow, activations in (("<==", removed), ("==>", added)):
            for each in activations:
                _watchers.ACTIVATIONS.info(" %s %r: %s", arrow, each.rule.__name__, _facts(each))
