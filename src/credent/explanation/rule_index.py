"""The rules by their outcomes: which of them can conclude, assert or retract a goal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from credent.compiler.derivations import Derivation
from credent.compiler.ir import atoms, computed
from credent.compiler.normalise import premise_of, scoped
from credent.compiler.program import Program
from credent.compiler.rule_plans import PlannedRule
from credent.explanation.goals import AnyGoal, Goal, ValueGoal
from credent.model.conditions import compared_by_size
from credent.model.expressions import Expression, aggregates_in, names_in
from credent.model.patterns import Pattern
from credent.model.rules import Assert, Assignment, Halt, Retract
from credent.model.statements import Variable
from credent.model.unify import Bindings


class RuleIndex:
    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        #: The action rules that assert, retract or halt.
        self._actions: list[PlannedRule] = []
        #: By table, each ASSERT and RETRACT: its rule, its pattern, and whether it asserts.
        self._effects: dict[int, list[tuple[PlannedRule, Pattern, bool]]] = {}
        #: The action rules that can keep any other from firing.
        self.halting: list[tuple[PlannedRule, Bindings]] = []
        for action in program.ruleset.actions:
            if effects := [e for e in action.effects if isinstance(e, (Assert, Retract, Halt))]:
                self._add(PlannedRule(action, scoped(premise_of(action))), effects)

    @classmethod
    def of(cls, program: Program) -> RuleIndex:
        return program.ruleset.kept(cls, cls, program)

    def concluding(self, goal: Goal) -> list[tuple[Derivation, Bindings]]:
        """The inference rules, in their order of firing, and the values that the goal gives."""
        rules = self._program.concluded.get(goal.table, ())
        met = ((rule, goal.meet(rule.conclusion)) for rule in rules)
        return [(rule, known) for rule, known in met if known is not None]

    def changing(
        self, goal: Goal, only_asserting: bool = False
    ) -> list[tuple[PlannedRule, Bindings]]:
        """The action rules that ASSERT or RETRACT it."""
        effects = self._effects.get(goal.table, ())
        met = ((a, goal.meet(p)) for a, p, asserts in effects if asserts or not only_asserting)
        return [(action, known) for action, known in met if known is not None]

    def wanted(self, rule: PlannedRule, known: Bindings) -> Iterator[Goal]:
        """A goal for each sentence of a rule's premise."""
        return (Goal.of(atom.pattern, known, self._vocabulary) for atom in atoms(rule.premise))

    def read_by(self, rule: PlannedRule, known: Bindings) -> Iterator[AnyGoal]:
        """As `wanted`, with all that the rule's expressions read."""
        yield from self.wanted(rule, known)
        for node in computed(rule.premise):
            yield from self.read_in(node.expression, known)
        if isinstance(rule.rule, Assignment):
            yield from self.read_in(rule.rule.expression, known)

    def read_in(self, expression: Expression, known: Bindings) -> Iterator[AnyGoal]:
        """The statements that it counts, and its inputs and LETs."""
        for each in aggregates_in(expression):
            yield Goal.of(each.pattern, known, self._vocabulary)
        yield from (ValueGoal(self._program.inputs.root_of(n)) for n in names_in(expression))

    def choices(self, name: str) -> list[Goal]:
        """The sentences of a `one of`. Any other name has none."""
        sentences = self._program.tables.choices.get(name, {}).values()
        return [Goal.at(location, self._vocabulary) for location in sentences]

    def choosing(self, goal: Goal) -> list[ValueGoal]:
        """Each `one of` that tells a statement which fits the goal."""
        names = dict.fromkeys(self._program.tables.chosen.get(goal.table, {}).values())
        return [ValueGoal(name) for name in names if any(map(goal.covers, self.choices(name)))]

    def is_about_a_choice(self, goal: Goal) -> bool:
        """Whether it asks what a `one of` is."""
        names = set(self._program.tables.chosen.get(goal.table, {}).values())
        return any(self.choices(name)[0].terms[:2] == goal.terms[:2] for name in names)

    def is_quantity(self, goal: Goal) -> bool:
        """Whether a rule compares the size of each value that the goal leaves open."""
        wanted = {at for at, term in enumerate(goal.terms) if isinstance(term, Variable)}
        sentences = self._quantities.get(goal.table, ())
        return bool(wanted) and any(wanted <= at and each.covers(goal) for each, at in sentences)

    @cached_property
    def _quantities(self) -> dict[int, list[tuple[Goal, set[int]]]]:
        """By table, the sentences of premises, and the places whose values are compared."""
        found: dict[int, list[tuple[Goal, set[int]]]] = {}
        for rule in [*self._program.derivations, *self._actions]:
            sized, goals = compared_by_size(rule.rule.premise), list(self.wanted(rule, {}))
            for goal in goals if sized else ():
                # A rule that reads a sentence twice expects it to have several values.
                if goals.count(goal) == 1:
                    places = {at for at, term in enumerate(goal.wording) if term in sized}
                    found.setdefault(goal.table, []).append((goal, places))
        return found

    def _add(self, action: PlannedRule, effects: Sequence[Assert | Retract | Halt]) -> None:
        self._actions.append(action)
        for effect in effects:
            if isinstance(effect, Halt):
                self.halting.append((action, {}))
            else:
                entry = action, self._vocabulary.respelled(effect.pattern), type(effect) is Assert
                table = self._vocabulary.schema_of(effect.pattern).number
                self._effects.setdefault(table, []).append(entry)
