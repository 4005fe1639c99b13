"""The agenda as Experta shows it, for programs that list it, edit it or order it themselves.

Looking at it turns the waiting matches into `Activation` objects, which the engine's strategy puts
in order. While any of those is left, the run takes its matches from this list.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from logging import DEBUG, INFO
from typing import Any

from credent.engine.listed_matches import Identity, ListedMatches
from credent.experta_compat.bases import BaseActivation, BaseAgenda, DepthStrategy, watchers
from credent.experta_compat.facts import belief_of
from credent.model.rules import Method
from credent.runtime.actions import arguments
from credent.runtime.agenda.alpha_memory import ELEMENT
from credent.runtime.agenda.order import AgendaEntry
from credent.runtime.session import Session


class TextRule:
    """Stands for a rule from a file where Experta has the decorated method."""

    def __init__(self, name: str, salience: int) -> None:
        self.__name__, self.salience = name, salience

    def __repr__(self) -> str:
        return f"<rule {self.__name__}>"


class Activation(BaseActivation):
    """A match as an object. Of two with one key, the rule that was defined first is the greater."""

    def __init__(self, session: Session, match: AgendaEntry) -> None:
        recency, rank, ids, branch, values = match
        effect, name = branch.action.effects[0], branch.action.name
        rule = effect.rule if isinstance(effect, Method) else TextRule(name, branch.salience)
        rows = zip(session.memory.matcher.partners[branch], ids)
        facts = [_as_fact(session, by_id[id][ELEMENT], id) for by_id, id in rows]
        super().__init__(rule, facts, branch.bindings(arguments(session, branch, values)))
        self.key: Any = branch.salience, recency
        self.match, self.identity = match, (rank, ids)

    def __lt__(self, other: Activation) -> bool:
        return (self.key, self.identity) < (other.key, other.identity)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


class Activations(BaseAgenda):
    def __init__(self, session: Session, strategy: Callable[[], Any]) -> None:
        self._session, self._strategy = session, strategy
        self._listed: list[Activation] = []
        #: The activation that stands for each match, until the strategy hears that it has gone.
        self._current: dict[Identity, Activation] = {}
        self._matches = ListedMatches()
        #: Those that `changes` gave to a program, for it to pass on to the strategy.
        self._handed_out: list[Activation] = []
        self._updating = False
        self._firings = 0

    @property
    def activations(self) -> list[Activation]:
        """All that wait, the next to fire last."""
        if not self._updating:
            self._list(*self._changes(thorough=True))
        return self._listed

    @activations.setter
    def activations(self, activations: list[Activation]) -> None:
        if not self._updating:
            self._list(*self._changes(thorough=False))
        self._listed, self._handed_out = activations, []

    def get_next(self) -> Activation | None:
        self._list_the_forgotten()
        hears = self._hears_removals()
        self._list(*self._changes(thorough=hears))
        matcher = self._session.memory.matcher
        if matcher.errors:
            raise matcher.errors.pop(0)
        while self._listed:
            activation = self._listed.pop()
            if self._current.get(activation.identity) is activation:
                if not hears:
                    self._drop(activation.identity)
                _, _, ids, branch, values = activation.match
                if matcher.holds[branch](ids, values):
                    return activation
        return None

    def changes(self) -> tuple[list[Activation], list[Activation]]:
        """The activations that came and went, which a hand-written loop gives to the strategy."""
        self._list_the_forgotten()
        self._handed_out, removed = self._changes(thorough=True)
        return [*self._handed_out], removed

    def keep_up(self) -> None:
        """Tell a strategy or a watcher of a change between runs at once, as Experta does."""
        if self._is_steered():
            self._list(*self._changes(self._hears_removals(), beliefs=False))

    def listed(self) -> list[AgendaEntry]:
        """The matches that wait here and not in the matcher. Changed beliefs go on waiting."""
        if self._session.detour is None:
            return []
        self._list(*self._changes(thorough=True, beliefs=False))
        return [each.match for each in self._listed if self._current.get(each.identity) is each]

    def prepare_run(self) -> None:
        self._firings = 0
        if self._is_steered():
            self._session.detour = self._next_match

    def _next_match(self) -> AgendaEntry | None:
        if watchers.worth("AGENDA", "DEBUG"):
            for at, each in enumerate(self.activations):
                watchers.AGENDA.debug("%d: %r %r", at, each.rule.__name__, _facts(each))
        activation = self.get_next()
        if not self._listed and not self._is_steered():
            self._session.detour = None
        if activation is None:
            return None
        self._firings += 1
        if watchers.worth("RULES", "INFO"):
            name = activation.rule.__name__
            watchers.RULES.info("FIRE %s %s: %s", self._firings, name, _facts(activation))
        return activation.match

    def _is_steered(self) -> bool:
        return (
            type(self._strategy()) is not DepthStrategy
            or 0 < watchers.RULES.level <= INFO
            or 0 < watchers.ACTIVATIONS.level <= INFO
            or 0 < watchers.AGENDA.level <= DEBUG
        )

    def _hears_removals(self) -> bool:
        """A strategy that only supplies keys does not need the search for blocked activations."""
        kind = type(self._strategy())
        own = (kind.update_agenda, kind._update_agenda)
        watched = 0 < watchers.ACTIVATIONS.level <= INFO
        return watched or own != (DepthStrategy.update_agenda, DepthStrategy._update_agenda)

    def _changes(
        self, thorough: bool, beliefs: bool = True
    ) -> tuple[list[Activation], list[Activation]]:
        session, current = self._session, self._current
        session.detour = self._next_match
        if beliefs and session.belief_sync is not None:
            session.belief_sync.sync()
        matcher = session.memory.matcher
        added = [Activation(session, match) for match in sorted(matcher.drain())]
        removed = [self._drop(each.identity) for each in added if each.identity in current]
        for each in added:
            current[each.identity] = each
            self._matches.add(each.match)
        if current:
            removed += map(self._drop, self._matches.failed(matcher, quantifiers=thorough))
        return added, removed

    def _drop(self, identity: Identity) -> Activation:
        self._matches.remove(identity)
        return self._current.pop(identity)

    def _list(self, added: list[Activation], removed: list[Activation]) -> None:
        if added or removed:
            self._updating = True
            try:
                self._strategy().update_agenda(self, added, removed)
            finally:
                self._updating = False

    def _list_the_forgotten(self) -> None:
        """A program that only looks at `get_activations()` loses none of them."""
        handed_out, self._handed_out = self._handed_out, []
        if handed_out and not self._hears_removals():
            self._list([each for each in handed_out if not self._is_listed(each)], [])

    def _is_listed(self, activation: Activation) -> bool:
        activation.key = self._strategy().get_key(activation)
        at = bisect_right(self._listed, activation)
        return at > 0 and self._listed[at - 1] is activation


def _as_fact(session: Session, element: Any, id: int) -> Any:
    """The matcher holds a plain fact as itself, and a belief as its statement."""
    if isinstance(element, dict):
        return element
    cf = session.beliefs.certainty(*session.program.vocabulary.locate(element))
    shown = element.kind if element.kind and issubclass(element.kind, dict) else None
    belief = belief_of(element._replace(kind=shown), cf)
    belief.__factid__ = id
    return belief


def _facts(activation: Activation) -> str:
    return ", ".join(map(str, sorted(activation.facts, key=lambda fact: fact.__factid__)))
