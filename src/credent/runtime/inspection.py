"""Queries about a session, which return data and change nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Set
from typing import Any

from credent.compiler.decisions import Alternative
from credent.compiler.derivations import Derivation
from credent.compiler.formulas.compiled import Named
from credent.compiler.formulas.computations import ComputedValue, Total, TotalledValue
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.inputs import Given
from credent.compiler.ir import Atom, Bind, Graded
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange
from credent.events import ActionFired, Contradiction
from credent.model.expressions import Aggregate
from credent.model.rules import Assignment, Inference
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
        self.left_open = session.beliefs.left_open
        if self._beliefs.unsettled and session.recorder is not None:
            # Settling would write to the trail, so a copy is settled.
            self._beliefs = Beliefs(self.program, self.threshold, None)
            for change in session.beliefs.all_told():
                self._beliefs.tell(*change)
            self._beliefs.give(session.beliefs.given())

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
        """By source. What an input says of the sentence of a choice counts as told."""
        if location[0] in self.program.tables.chosen:
            self._beliefs.settle()
        return self._beliefs.said(*location)

    def input_behind(self, location: Location) -> str | None:
        """The `one of` whose value, or default, tells this sentence."""
        table, key = location
        is_chosen = table in self.program.tables.chosen
        is_implied = is_chosen and location in self._beliefs.settled().implied
        return self.program.tables.chosen[table][key] if is_implied else None

    def given(self) -> Given:
        """The inputs that were given, without any defaults."""
        return self._beliefs.given()

    def named(self) -> Named:
        """The value of each input and LET, with all its digits."""
        return self._beliefs.settled().tables.named

    def outputs(self) -> dict[str, Any]:
        return self._beliefs.outputs()

    def lacking(self) -> Set[str]:
        """The required inputs that are not given."""
        return self._beliefs.settled().lacking

    def is_waiting(self, output: str) -> bool:
        """Whether a LET has no value because its rules may not be tried yet."""
        return self._beliefs.settled().is_waiting(self.program.decisions[output])

    def winner(self, output: str) -> Alternative | None:
        """The rule that gave a LET its value."""
        return self._beliefs.settled().winners[output]

    def firings(self, rule: Any) -> Mapping[Any, float]:
        """The contribution of each binding that fires. `rule.values` spells out a binding."""
        return self._beliefs.whole_network().fired[rule]

    def computed(self, rule: PlannedRule, bind: Bind, bindings: Bindings) -> Any:
        """The value for a computed variable. It may raise `Unworkable`."""
        tables, values = self._beliefs.settled().tables, [bindings[each] for each in bind.needs]
        if not isinstance(bind.expression, Aggregate):
            return ComputedValue(bind, self.program.formulas, rule.rule).now(tables, *values)
        total = self.total_of(rule, bind)
        return TotalledValue(bind, total, rule.rule).now(tables, *values)

    def total_of(self, rule: PlannedRule, bind: Bind) -> Total:
        """`program.members` has the hidden rule whose firings are its members."""
        assert isinstance(bind.expression, Aggregate)
        own = rule.totals.get(bind) if isinstance(rule, Derivation) else None
        return own or self.program.totals[rule.rule.name, bind.expression]

    def all_told(self) -> Iterator[FactChange]:
        return self._beliefs.all_told()

    def author(self, location: Location, source: str | None = None) -> str | None:
        """The action rule, if it was one, that last told or withdrew it for this source."""
        return self._authors.get((*location, source))

    def acted_on(self) -> list[Location]:
        """The statements that an action rule was the last to tell or withdraw, for some source."""
        return [*dict.fromkeys((table, key) for table, key, _ in self._authors)]

    def support(self, location: Location) -> list[Support]:
        return provenance.support(self._beliefs.whole_network(), *location)

    def fired(self) -> list[Inference | Assignment]:
        """The inference rules that contribute to something, and those that give a LET its value."""
        network, is_hidden = self._beliefs.whole_network(), self.program.is_hidden
        firing = (
            each for each, found in network.fired.items() if found and not is_hidden(each.target)
        )
        winners = [each.rule for each in network.winners.values() if each]
        return [*(each.rule for each in firing), *winners]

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

    def graded(self, node: Graded, bindings: Bindings) -> Standing:
        function = self._inspector.program.formulas.strength(node.expression).function
        try:
            strength = function(self._inspector.named(), *map(bindings.__getitem__, node.variables))
        except Unworkable:
            # The engine never reached it, or else it would have raised.
            return Standing(0.0, 0.0, False)
        return Standing(strength, strength, True)

    def computed(self, bind: Bind, bindings: Bindings) -> Any:
        try:
            return self._inspector.computed(self.rule, bind, bindings)
        except Unworkable:
            return None
