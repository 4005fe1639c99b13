"""The rules seen from their far end: which of them can conclude, tell or retract a goal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from credent.compiler.derivations import Derivation
from credent.compiler.ir import Atom, Guard, Node, atoms, premise_of, rewritten, scoped, walk
from credent.compiler.program import Program
from credent.compiler.vocabulary import Vocabulary
from credent.explanation.goals import Goal, Known
from credent.model.conditions import Comparison, Pattern
from credent.model.rules import Action, Assert, Halt, Retract
from credent.model.statements import Variable


@frozen(eq=False)
class Deed:
    """An action rule, in the form in which a `Derivation` holds an inference rule."""

    rule: Action
    premise: Node
    #: The table of each sentence that can be looked up in one.
    reads: Mapping[Atom, int] = field(factory=dict)
    #: The values of the variables that stand for its words where other sentences have data.
    literals: Known = field(factory=dict)
    #: Each sentence as the rule has it, which is how the vocabulary knows it.
    written: Mapping[Pattern, Pattern] = field(factory=dict)

    def _on_tables(self, vocabulary: Vocabulary) -> Deed:
        """The same rule, reading the tables of the shapes: only inference rules have views."""
        reads, literals = dict[Atom, int](), dict[Variable, Any]()
        written: dict[Pattern, Pattern] = {}

        def widened(node: Node) -> Node:
            if not isinstance(node, Atom) or node.pattern.kind or node.pattern.certainty:
                return node
            shape = vocabulary.shape_of(node.pattern)
            terms = list(vocabulary.respelled(node.pattern).terms)
            for at in (at for at in shape.places if not isinstance(terms[at], Variable)):
                literals[variable := Variable(f"#word{len(literals)}")] = terms[at]
                terms[at] = variable
            atom = evolve(node, pattern=evolve(node.pattern, terms=tuple(terms)))
            written[atom.pattern] = node.pattern
            if len(atom.variables) == len(shape.places) and not atom.pattern.checks:
                reads[atom] = shape.number
            return atom

        return Deed(self.rule, rewritten(self.premise, widened), reads, literals, written)


class _Effect(NamedTuple):
    deed: Deed
    pattern: Pattern
    asserts: bool


class Routes:
    def __init__(self, program: Program) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._effects: dict[int, list[_Effect]] = {}
        self._halts: list[Deed] = []
        self._examinable: dict[Deed, Deed] = {}
        for action in program.ruleset.actions:
            if any(isinstance(effect, (Assert, Retract, Halt)) for effect in action.effects):
                self._learn(Deed(action, scoped(premise_of(action))))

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

    def is_quantity(self, goal: Goal) -> bool:
        """Whether a rule compares the size of each value that the goal leaves open."""
        wanted = {at for at, term in enumerate(goal.terms) if isinstance(term, Variable)}
        sentences = self._quantities.get(goal.shape, ())
        return bool(wanted) and any(wanted <= at and each.covers(goal) for each, at in sentences)

    @cached_property
    def _quantities(self) -> dict[int, list[tuple[Goal, set[int]]]]:
        """By shape, the sentences of premises, and the places whose values are compared."""
        deeds = dict.fromkeys(each.deed for effects in self._effects.values() for each in effects)
        found: dict[int, list[tuple[Goal, set[int]]]] = {}
        rules: list[Derivation | Deed] = [*self._program.derivations, *deeds, *self._halts]
        for rule in rules:
            sized, goals = set(_compared_in_size(rule.premise)), list(self.wanted(rule, {}))
            for goal in goals if sized else ():
                # A rule that reads a sentence twice expects it to have several values.
                if goals.count(goal) == 1:
                    places = {at for at, term in enumerate(goal.wording) if term in sized}
                    found.setdefault(goal.shape, []).append((goal, places))
        return found

    def examinable(self, deed: Deed) -> Deed:
        """Kept, because code is compiled for each of its conditions."""
        if deed not in self._examinable:
            self._examinable[deed] = deed._on_tables(self._vocabulary)
        return self._examinable[deed]

    def _learn(self, deed: Deed) -> None:
        for effect in deed.rule.effects:
            if isinstance(effect, Halt):
                self._halts.append(deed)
            elif isinstance(effect, (Assert, Retract)):
                shape = self._vocabulary.shape_of(effect.pattern).number
                pattern = self._vocabulary.respelled(effect.pattern)
                asserts = isinstance(effect, Assert)
                self._effects.setdefault(shape, []).append(_Effect(deed, pattern, asserts))


def _compared_in_size(premise: Node) -> Iterator[Variable]:
    for test in (node.test for node in walk(premise) if isinstance(node, Guard)):
        if isinstance(test, Comparison) and test.operator not in ("==", "!="):
            yield from test.variables
