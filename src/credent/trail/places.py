"""Where in facts and rules the value of a variable can turn up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from credent.model.conditions import Comparison, Condition, Pattern, parts_of, patterns_in
from credent.model.rules import Action, Assert, Inference, Retract, Ruleset
from credent.model.statements import FieldName, Variable, fold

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
        #: By length, and then by the positions that hold words.
        self._shapes: defaultdict[int, dict[tuple[int, ...], set[Shape]]] = defaultdict(dict)
        self._indexes: dict[Hashable, dict[Shape, list[Shape]]] = {}
        self.comparisons: list[list[RuleVariable]] = []
        for rule in ruleset.rules:
            self._add(rule)

    @classmethod
    def of(cls, ruleset: Ruleset) -> Places:
        if cls not in ruleset.derived:
            ruleset.derived[cls] = cls(ruleset)
        return ruleset.derived[cls]  # type: ignore[no-any-return]

    @property
    def names(self) -> set[str]:
        """Those of the variables, and of the fields that they stand for."""
        return {name for node in self._links for name in _name_of(node).split("__") if name}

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
        wanted, found = shape_of(tokens), list[Shape]()
        for worded, shapes in self._shapes.get(len(wanted), {}).items():
            shared = tuple([at for at in worded if wanted[at] is not ...])
            index = self._indexes.get((len(wanted), worded, shared))
            if index is None:
                index = self._indexes[len(wanted), worded, shared] = _indexed(shapes, shared)
            found += index.get(tuple([wanted[at] for at in shared]), ())
        return found

    def _add(self, rule: Inference | Action) -> None:
        for pattern in patterns_of(rule):
            owner = pattern.kind or shape_of(pattern.terms)
            if isinstance(owner, tuple):
                worded = tuple(at for at, term in enumerate(owner) if term is not ...)
                self._shapes[len(owner)].setdefault(worded, set()).add(owner)
            for field, term in zip(pattern.fields or range(len(pattern.terms)), pattern.terms):
                if isinstance(term, Variable):
                    self._link(Slot(owner, field), RuleVariable(rule.name, term.name))
        for comparison in comparisons_in(rule.premise):
            compared = [RuleVariable(rule.name, each.name) for each in comparison.variables]
            self.comparisons.append(compared)
            if comparison.operator in ("==", "!="):
                for variable in compared[1:]:
                    self._link(compared[0], variable)

    def _link(self, one: Hashable, other: Hashable) -> None:
        self._links[one].add(other)
        self._links[other].add(one)


def shape_of(terms: Sequence[Any]) -> Shape:
    return tuple(... if isinstance(term, Variable) else fold(term) for term in terms)


def _indexed(shapes: Iterable[Shape], positions: tuple[int, ...]) -> dict[Shape, list[Shape]]:
    index: dict[Shape, list[Shape]] = {}
    for shape in shapes:
        index.setdefault(tuple([shape[at] for at in positions]), []).append(shape)
    return index


def _name_of(node: Hashable) -> str:
    if isinstance(node, RuleVariable):
        return node.name
    assert isinstance(node, Slot)
    return node.field if isinstance(node.field, str) else ""


def patterns_of(rule: Inference | Action) -> list[Pattern]:
    return [*patterns_in(rule.premise), *outcomes_of(rule)]


def outcomes_of(rule: Inference | Action) -> list[Pattern]:
    """What a rule concludes, asserts or retracts."""
    if isinstance(rule, Inference):
        return [rule.conclusion]
    return [each.pattern for each in rule.effects if isinstance(each, (Assert, Retract))]


def comparisons_in(condition: Condition) -> Iterator[Comparison]:
    if isinstance(condition, Comparison):
        yield condition
    for part in parts_of(condition):
        yield from comparisons_in(part)
