"""Goals: what reasoning backwards looks for, and how it meets the patterns of rules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from typing import Any

from attrs import field, frozen

from credent.compiler.ir import AnyOf, Atom, Node, bound_by, children
from credent.compiler.schemas import LOOSE, PLAIN, Location
from credent.compiler.vocabulary import Vocabulary
from credent.model.conditions import Pattern
from credent.model.statements import FieldName, Statement, Variable, in_field_order

#: The values that some of a rule's variables have.
Known = Mapping[Variable, Any]


@frozen(cache_hash=True)
class Goal:
    """A statement or, with variables, all the statements that fit it."""

    shape: int
    #: Its variables are numbered, so that goals which differ only in their names are equal.
    terms: tuple[Any, ...]
    kind: type | None = None
    fields: tuple[FieldName, ...] = ()
    #: The terms as the rule that wants it spells them.
    wording: tuple[Any, ...] = field(default=(), eq=False)

    @classmethod
    def of(cls, pattern: Pattern, known: Known, vocabulary: Vocabulary) -> Goal:
        """A rule's pattern, with the values that are known filled in."""
        shape, terms = PLAIN if pattern.plain else LOOSE, pattern.terms
        if pattern.kind is None:
            found = vocabulary.shape_of(pattern)
            shape, terms = found.number, found.respelled(terms)
        wording = tuple([known.get(t, t) if isinstance(t, Variable) else t for t in terms])
        return cls(shape, _numbered(wording), pattern.kind, pattern.fields, wording)

    @classmethod
    def at(cls, location: Location, vocabulary: Vocabulary) -> Goal:
        values, kind, fields = vocabulary.statement(*location)
        return cls(location[0], values, kind, fields, values)

    @property
    def is_ground(self) -> bool:
        return Variable not in map(type, self.terms)

    def location(self, vocabulary: Vocabulary) -> Location:
        """Where the statement of a goal without variables is kept."""
        if self.shape in vocabulary.shapes:
            return self.shape, vocabulary.shapes[self.shape].key(self.terms)
        values, names = dict(_by_field(self)), in_field_order(self.fields)
        terms = tuple(values[name] for name in names) if self.kind else self.terms
        return self.shape, Statement(terms, self.kind, names)

    def literals(self) -> dict[FieldName, Any]:
        return {at: term for at, term in _by_field(self) if not isinstance(term, Variable)}

    def meet(self, pattern: Pattern) -> dict[Variable, Any] | None:
        """The values that a respelled pattern of this shape needs to fit, if it can."""
        if pattern.kind is not self.kind:
            return None
        literals, known = self.literals(), dict[Variable, Any]()
        for at, term in _by_field(pattern):
            if at in literals:
                value = known.setdefault(term, literals[at]) if isinstance(term, Variable) else term
                if value != literals[at]:
                    return None
        return known

    def covers(self, other: Goal) -> bool:
        """Whether every sentence that fits the other fits this one."""
        values: dict[Variable, Any] = {}
        return self.shape == other.shape and all(
            (values.setdefault(mine, theirs) if isinstance(mine, Variable) else mine) == theirs
            for mine, theirs in zip(self.terms, other.terms)
        )

    def __str__(self) -> str:
        return str(Pattern(tuple(map(as_written, self.wording)), self.kind, self.fields))


def as_written(term: Any) -> Any:
    """A term without the number that scoping gave to a variable."""
    if isinstance(term, Variable) and not term.anonymous:
        return Variable(term.name.partition("#")[0])
    return term


def binders(node: Node, known: Set[Variable]) -> list[Atom]:
    """Atoms with unbound variables, one of which has a match wherever the node holds."""
    if isinstance(node, Atom):
        return [] if known >= set(node.variables) else [node]
    if isinstance(node, AnyOf):
        return [atom for part in node.parts for atom in binders(part, known)]
    binding = [part for part in children(node) if bound_by(part) - known]
    if not binding:
        return []
    return binders(max(binding, key=lambda part: len(bound_by(part) & known)), known)


def _by_field(what: Goal | Pattern) -> Iterator[tuple[FieldName, Any]]:
    return zip(what.fields or range(len(what.terms)), what.terms)


def _numbered(terms: tuple[Any, ...]) -> tuple[Any, ...]:
    if Variable not in map(type, terms):
        return terms
    first = terms.index
    return tuple([Variable(f"#{first(t)}") if isinstance(t, Variable) else t for t in terms])
