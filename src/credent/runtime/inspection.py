"""Queries about a session, which return data and change nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from credent.compiler.ir import Atom
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange
from credent.events import ActionFired, Contradiction
from credent.model.rules import Inference
from credent.model.unify import Bindings
from credent.runtime.beliefs import provenance
from credent.runtime.beliefs.provenance import Support
from credent.runtime.beliefs.store import Beliefs
from credent.runtime.interpret import Interpreter, Standing
from credent.runtime.session import Session
from credent.values.thresholds import least_for


class Inspector:
    """It reads the session as it stands now. After a change, make a new one."""

    def __init__(self, session: Session) -> None:
        self.program, self.threshold = session.program, session.threshold
        #: The action rules that fired, or None where the session does not keep them.
        self.actions: list[ActionFired] | None = session.actions
        self._authors, self._beliefs = session.authors, session.beliefs
        if self._beliefs.unsettled and session.recorder is not None:
            # Settling would write to the trail, so a copy is settled.
            self._beliefs = Beliefs(self.program, self.threshold, None)
            for change in session.beliefs.all_told():
                self._beliefs.tell(*change)

    def certainty(self, location: Location) -> float:
        return self._beliefs.certainty(*location)

    def evidence(self, location: Location) -> float | None:
        """The certainty, which may be `Contradicted`, or None if there is no evidence."""
        table, key = location
        return self._beliefs.whole_network().tables[table].cf.get(key)

    def keys(self, table: int, columns: Mapping[int, Any]) -> Collection[Any]:
        """Those of the statements that have evidence, and these values in these columns."""
        width = self.program.vocabulary.schemas[table].width
        return self._beliefs.whole_network().tables[table].keys_with(columns, width)

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        return self._beliefs.conclusions()

    def contradictions(self) -> list[Contradiction]:
        return self._beliefs.contradictions()

    def told(self, location: Location) -> dict[str | None, float]:
        return self._beliefs.told(*location)

    def all_told(self) -> Iterator[FactChange]:
        return self._beliefs.all_told()

    def author(self, location: Location, source: str | None = None) -> str | None:
        """The action rule, if it was one, that last told or withdrew it for this source."""
        return self._authors.get((*location, source))

    def support(self, location: Location) -> list[Support]:
        return provenance.support(self._beliefs.whole_network(), *location)

    def fired(self) -> list[Inference]:
        """The inference rules that contribute to something."""
        return [each.rule for each, found in self._beliefs.whole_network().fired.items() if found]

    def matches(
        self, rule: PlannedRule, atom: Atom, bindings: Bindings
    ) -> Iterator[tuple[Bindings, Location]]:
        """The statements with evidence that fit an atom, and the values that they bind."""
        return provenance.matches(self._beliefs.whole_network(), rule, atom, bindings)

    def interpreter(self, rule: PlannedRule) -> Interpreter:
        """The subject that it gives for an atom is the location of its statement, if known."""
        return _OnFacts(self, rule)


class _OnFacts(Interpreter):
    def __init__(self, inspector: Inspector, rule: PlannedRule) -> None:
        super().__init__(rule, least_for(rule.rule.threshold, inspector.threshold))
        self._inspector = inspector

    def known(self, atom: Atom, bindings: Bindings) -> Standing:
        for values, location in self._inspector.matches(self.rule, atom, bindings):
            if not bindings.keys() >= values.keys():
                return Standing()
            cf = self._inspector.certainty(location)
            return Standing(cf, cf, True, location)
        return Standing(0.0, 0.0, False)

    def matches(self, atom: Atom, bindings: Bindings) -> Iterator[Bindings]:
        return (values for values, _ in self._inspector.matches(self.rule, atom, bindings))
