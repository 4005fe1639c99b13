"""Where in facts and rules the value of a variable can turn up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from credent.model.conditions import comparisons_in
from credent.model.expressions import Apply, Comparison, leaves, subexpressions
from credent.model.rules import ModelRule, Ruleset, expressions_of, patterns_of
from credent.model.statements import FieldName, Variable, fold
from credent.model.unify import OverlapIndex

#: A sentence's folded words, with `...` for each variable.
Shape = tuple[Any, ...]


class Slot(NamedTuple):
    """A position in a sentence, or a field of a class of facts."""

    owner: Shape | type
    field: FieldName


class RuleVariable(NamedTuple):
    rule: str
    name: str


class Places:
    """The slots and variables of a ruleset, joined wherever a value passes from one to another."""

    def __init__(self, ruleset: Ruleset) -> None:
        self._links: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        self._shapes: set[Shape] = set()
        self._overlaps = OverlapIndex[Shape]()
        self.comparisons: list[list[RuleVariable]] = []
        for rule in ruleset.rules:
            self._add(rule)
        for each in ruleset.inputs:
            for choice in () if each.is_list else each.choices:
                self._add_shape(shape_of(each.sentence(choice).terms))

    @classmethod
    def of(cls, ruleset: Ruleset) -> Places:
        return ruleset.kept(cls, cls, ruleset)

    @property
    def names(self) -> set[str]:
        """Those of the variables, and of the fields that they stand for."""
        return {name for node in self._links for name in _name_of(node).split("__") if name}

    @property
    def words(self) -> set[Any]:
        """Those of the sentences, folded."""
        return {word for shape in self._shapes for word in _words_of(shape).values()}

    def named(self, is_wanted: Callable[[str], bool]) -> list[Hashable]:
        """The variables and the fields whose names are wanted."""
        return [node for node in self._links if is_wanted(_name_of(node))]

    def spread(self, seeds: Iterable[Hashable]) -> set[Hashable]:
        """All that may come to hold a value which one of these holds."""
        reached, waiting = set(), list(seeds)
        while waiting:
            node = waiting.pop()
            if node not in reached:
                reached.add(node)
                waiting.extend(self._links.get(node, ()))
                if isinstance(node, Slot) and isinstance(node.owner, tuple):
                    waiting.extend(Slot(s, node.field) for s in self.shapes_fitting(node.owner))
        return reached

    def shapes_fitting(self, tokens: Sequence[Any]) -> list[Shape]:
        """The sentences that have the same word wherever both they and these tokens have one."""
        return list(self._overlaps.find(len(tokens), _words_of(shape_of(tokens))))

    def _add(self, rule: ModelRule) -> None:
        for pattern in patterns_of(rule):
            owner = pattern.kind or shape_of(pattern.terms)
            if isinstance(owner, tuple):
                self._add_shape(owner)
            for field, term in zip(pattern.fields or range(len(pattern.terms)), pattern.terms):
                if isinstance(term, Variable):
                    self._link(Slot(owner, field), RuleVariable(rule.name, term.name))
        for test in comparing(rule):
            inside = dict.fromkeys(each for each in leaves(test) if isinstance(each, Variable))
            compared = [RuleVariable(rule.name, each.name) for each in inside]
            self.comparisons.append(compared)
            if isinstance(test, Apply) or test.is_equality:
                for variable in compared[1:]:
                    self._link(compared[0], variable)

    def _add_shape(self, shape: Shape) -> None:
        if shape not in self._shapes:
            self._shapes.add(shape)
            self._overlaps.add(len(shape), _words_of(shape), shape)

    def _link(self, one: Hashable, other: Hashable) -> None:
        self._links[one].add(other)
        self._links[other].add(one)


def comparing(rule: ModelRule) -> list[Comparison | Apply]:
    """Each comparison and each `in` of a rule, however deep it stands."""
    inner = (each for whole in expressions_of(rule) for each in subexpressions(whole))
    return [
        each
        for each in (*comparisons_in(rule.premise), *inner)
        if isinstance(each, Comparison) or (isinstance(each, Apply) and each.function == "in")
    ]


def shape_of(terms: Sequence[Any]) -> Shape:
    return tuple([... if isinstance(term, Variable) else fold(term) for term in terms])


def _words_of(shape: Shape) -> dict[int, Any]:
    return {at: word for at, word in enumerate(shape) if word is not ...}


def _name_of(node: Hashable) -> str:
    if isinstance(node, RuleVariable):
        return node.name
    assert isinstance(node, Slot)
    return node.field if isinstance(node.field, str) else ""
