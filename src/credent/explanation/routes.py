"""The rules seen from their far end: which of them can conclude, tell or retract a goal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from attrs import field, frozen

from credent.compiler.derivations import Derivation
from credent.compiler.logic import Atom, Node, atoms, normalize, scoped
from credent.compiler.program import Program
from credent.explanation.goals import Goal, Known
from credent.model.conditions import Pattern
from credent.model.rules import Action, Assert, Halt, Retract


@frozen(eq=False)
class Deed:
    """An action rule, in the form in which a `Derivation` holds an inference rule."""

    rule: Action
    premise: Node
    reads: Mapping[Atom, int] = field(factory=dict)


class _Effect(NamedTuple):
    deed: Deed
    pattern: Pattern
    asserts: bool


class Routes:
    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._effects: dict[int, list[_Effect]] = {}
        self._halts: list[Deed] = []
        for action in program.ruleset.actions:
            if any(isinstance(effect, (Assert, Retract, Halt)) for effect in action.effects):
                self._learn(Deed(action, scoped(normalize(action.premise))))

    @classmethod
    def of(cls, program: Program) -> Routes:
        derived = program.ruleset.derived
        routes: Routes = derived.get(cls) or derived.setdefault(cls, cls(program))
        return routes

    def concluding(self, goal: Goal) -> list[tuple[Derivation, Known]]:
        """The inference rules, in their order of firing, and the values that the goal gives."""
        rules = self._program.concluded.get(goal.shape, ())
        met = ((rule, goal.meet(rule.conclusion)) for rule in rules)
        return [(rule, known) for rule, known in met if known is not None]

    def changing(self, goal: Goal, only_asserting: bool = False) -> list[tuple[Deed, Known]]:
        """The action rules that ASSERT or RETRACT it."""
        effects = self._effects.get(goal.shape, ())
        met = ((e.deed, goal.meet(e.pattern)) for e in effects if e.asserts or not only_asserting)
        return [(deed, known) for deed, known in met if known is not None]

    def halting(self) -> list[tuple[Deed, Known]]:
        """The action rules that can keep any other from firing."""
        return [(deed, {}) for deed in self._halts]

    def wanted(self, rule: Derivation | Deed, known: Known) -> Iterator[Goal]:
        """A goal for each sentence of a rule's premise."""
        return (Goal.of(atom.pattern, known, self._vocabulary) for atom in atoms(rule.premise))

    def _learn(self, deed: Deed) -> None:
        for effect in deed.rule.effects:
            if isinstance(effect, Halt):
                self._halts.append(deed)
            elif isinstance(effect, (Assert, Retract)):
                shape = self._vocabulary.shape_of(effect.pattern).number
                pattern = self._vocabulary.respelled(effect.pattern)
                asserts = isinstance(effect, Assert)
                self._effects.setdefault(shape, []).append(_Effect(deed, pattern, asserts))
