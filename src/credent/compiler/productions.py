"""Action rules, ready to match: one branch for each way through their ORs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any

from credent.compiler import ir
from credent.compiler.bindings import binders_of
from credent.compiler.emit import actions as code
from credent.compiler.emit.patterns import row_maker
from credent.compiler.normalise import branches, check_bound, premise_of, scoped
from credent.compiler.pattern_index import canonical
from credent.compiler.plan import Fanout, Guess
from credent.compiler.rule_plans import Alpha, PlannedBranch
from credent.compiler.source import Function, Template
from credent.compiler.vocabulary import Vocabulary
from credent.experta_compat.facts import InitialFact
from credent.model.conditions import Predicate
from credent.model.patterns import Pattern
from credent.model.rules import Action, Assert, Call, Inference, Method, Retract
from credent.model.statements import Variable

_position = count()
_START = Pattern((), InitialFact, plain=True)


class Alphas:
    def __init__(self, known: Iterable[Alpha]) -> None:
        self._known = {(each.pattern, each.sign, each.threshold): each for each in known}

    def of(self, atom: ir.Atom, action: Action, vocabulary: Vocabulary) -> Alpha:
        pattern = canonical(vocabulary.respelled(atom.pattern))
        key = pattern, atom.sign, action.threshold if atom.sign else None
        alpha = self._known.get(key)
        if alpha is None:
            alpha = self._known[key] = Alpha(*key, action.name, row_maker(pattern))
        return alpha


class Branch(PlannedBranch):
    """A branch with its code, which is written when it is first needed."""

    def __init__(
        self, action: Action, parts: Sequence[ir.Node], alphas: dict[ir.Atom, Alpha]
    ) -> None:
        super().__init__(action, parts, alphas, -next(_position))
        #: A TEST may read the program's own state, so it runs when Experta would run it.
        self.eager = any(_is_predicate(each) for part in parts for each in ir.walk(part))
        #: A match of it can be undone only by the loss of one of its facts.
        self.positive = all(isinstance(part, (ir.Atom, ir.Guard)) for part in parts)
        #: The places of the values that are beliefs, which the matcher holds as statements.
        self.belief_places = [
            self.variables.index(Variable(atom.pattern.alias))
            for atom in self.atoms
            if atom.pattern.alias and not atom.pattern.plain
        ]
        self._guessed: dict[ir.Atom, tuple[code.Join, bool]] = {}
        self._joins: dict[tuple[ir.Atom, tuple[ir.Atom, ...]], code.Join] = {}

    @cached_property
    def holds(self) -> Template:
        """`holds(ids, values)`: its facts live, and its quantifiers hold."""
        return code.holds(self, with_guards=False)

    @cached_property
    def admits(self) -> Template:
        """As `holds`, and it tests the guards too. It is for a match that was blocked."""
        return code.holds(self, with_guards=True)

    @cached_property
    def call(self) -> Function | None:
        """`call(engine, values)` runs a `@Rule` method."""
        effect = self.action.effects[0] if self.action.effects else None
        return code.caller(self, effect) if isinstance(effect, Method) else None

    def join(self, atom: ir.Atom, fanout: Fanout | None) -> tuple[code.Join, bool]:
        """How to join from an atom, and whether that depends on how the facts are spread."""
        if atom not in self._guessed:
            join = code.Join(self, atom, guess := Guess())
            self._guessed[atom] = self._joins.setdefault((atom, join.loops), join), guess.asked
        join, depends = self._guessed[atom]
        if depends and fanout is not None:
            join = code.Join(self, atom, fanout)
        return self._joins.setdefault((atom, join.loops), join), depends


class Production:
    """An action rule's branches, and the inference rules that stand for what the matcher lacks."""

    def __init__(self, action: Action, alphas: Alphas, vocabulary: Vocabulary) -> None:
        self.action = action
        self.helpers: list[tuple[Inference, ir.Node]] = []
        self.branches: list[Branch] = []
        self.spelling = spelling(action, vocabulary)
        self._python = any(isinstance(effect, Method) for effect in action.effects)
        for parts in branches(premise_of(action), whole=_is_one_branch):
            helped: tuple[ir.Node, ...]
            if not self._python and ir.computed(ir.AllOf(parts)):
                # A hidden rule takes the whole premise, since a condition may guard a later one.
                whole = self._helper(ir.all_of(parts))
                helped = (*(part for part in parts if isinstance(part, ir.Atom)), whole)
            else:
                helped = tuple(self._helped(part, parts) for part in parts)
            premise = scoped(ir.AllOf(helped))
            if not self._python:
                check_bound(premise, _terms_used(action))
            parts = self._started(ir.conjuncts(premise))
            found = {a: alphas.of(a, action, vocabulary) for a in ir.atoms(ir.AllOf(parts))}
            self.branches.append(Branch(action, parts, found))

    def _helped(self, part: ir.Node, parts: Sequence[ir.Node]) -> ir.Node:
        """An OR over beliefs, or an aggregate, becomes a statement that holds while it does."""
        if computed := ir.computed(part):
            needs = (
                each.needs if isinstance(each, ir.Bind) else each.variables for each in computed
            )
            given = binders_of(chain.from_iterable(needs), parts)
            return self._helper(ir.all_of(p for p in parts if p is part or p in given))
        if not isinstance(part, ir.AnyOf) or not any(map(_has_atom, part.parts)):
            return part
        in_place = ir.conjuncts(scoped(ir.AllOf(tuple(parts[: parts.index(part) + 1]))))[-1]
        lacking = set(ir.free(in_place))
        if not any(isinstance(each, (ir.Quantifier, ir.Guard)) for each in ir.walk(part)):
            lacking -= ir.bound_by(part)
        given = binders_of(lacking, parts)
        return self._helper(ir.all_of(p for p in parts if p is part or p in given))

    def _helper(self, premise: ir.Node) -> ir.Atom:
        variables = tuple(
            v for v in ir.free(premise) if v in ir.bound_by(premise) and not v.anonymous
        )
        pattern = Pattern(variables, type("Either", (), {}), tuple(range(len(variables))))
        name, threshold, place = self.action.name, self.action.threshold, self.action.place
        helper = Inference(name, self.action.premise, pattern, threshold=threshold, place=place)
        self.helpers.append((helper, premise))
        return ir.Atom(pattern, 0)

    def _started(self, parts: tuple[ir.Node, ...]) -> tuple[ir.Node, ...]:
        """Add the initial fact where Experta does, since it counts in the agenda's order."""
        first = next((part for part in parts if not isinstance(part, ir.Guard)), None)
        inside = (each for part in parts for each in ir.walk(part))
        like_experta = self._python and (
            not isinstance(first, ir.Atom)
            or any(isinstance(each, (ir.Some, ir.Every, ir.HasEvidence)) for each in inside)
        )
        if like_experta or not any(isinstance(part, ir.Atom) for part in parts):
            return (ir.Atom(_START, 0), *parts)
        return parts


def spelling(action: Action, vocabulary: Vocabulary) -> list[Pattern]:
    """Its sentences as this vocabulary spells them, on which its memories depend."""
    patterns = (atom.pattern for atom in ir.atoms(premise_of(action)))
    return [vocabulary.respelled(pattern) for pattern in patterns if pattern.kind is None]


def _is_one_branch(node: ir.AnyOf) -> bool:
    patterns = [atom.pattern for atom in ir.atoms(node)]
    if not patterns:
        return not any(map(_is_predicate, ir.walk(node)))
    return not any(pattern.plain or pattern.alias for pattern in patterns)


def _is_predicate(node: ir.Node) -> bool:
    return isinstance(node, ir.Guard) and isinstance(node.test, Predicate)


def _has_atom(node: ir.Node) -> bool:
    if isinstance(node, (ir.AllOf, ir.AnyOf)):
        return any(map(_has_atom, node.parts))
    return isinstance(node, ir.Atom)


def _terms_used(action: Action) -> Iterator[Any]:
    for effect in action.effects:
        if isinstance(effect, (Assert, Retract)):
            yield from effect.pattern.terms
        elif isinstance(effect, Call):
            yield from effect.arguments
