"""Goals: what backward chaining looks for, and how a goal unifies with the patterns of rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from attrs import field, frozen

from credent.compiler.schemas import Location
from credent.compiler.vocabulary import Vocabulary
from credent.model.patterns import Pattern
from credent.model.statements import FieldName, Statement, Variable, field_path, in_field_order
from credent.model.unify import Bindings, OverlapIndex, filled, unify


@frozen(cache_hash=True)
class Goal:
    """A statement or, with variables, all the statements that fit it."""

    table: int
    #: Its variables are numbered, so that goals which differ only in their names are equal.
    terms: tuple[Any, ...]
    kind: type | None = None
    fields: tuple[FieldName, ...] = ()
    #: The terms as the rule that wants it spells them.
    wording: tuple[Any, ...] = field(default=(), eq=False)

    @classmethod
    def of(cls, pattern: Pattern, known: Bindings, vocabulary: Vocabulary) -> Goal:
        """A rule's pattern, with the values that are known filled in."""
        wording = filled(vocabulary.respelled(pattern).terms, known)
        table = vocabulary.schema_of(pattern).number
        return cls(table, _numbered(wording), pattern.kind, pattern.fields, wording)

    @classmethod
    def at(cls, location: Location, vocabulary: Vocabulary) -> Goal:
        (table, _), (values, kind, fields) = location, vocabulary.statement(*location)
        return cls(table, values, kind, fields, values)

    @property
    def is_ground(self) -> bool:
        return Variable not in map(type, self.terms)

    def location(self, vocabulary: Vocabulary) -> Location:
        """Where the statement of a goal without variables is kept."""
        if self.table in vocabulary.sentences:
            return self.table, vocabulary.sentences[self.table].key(self.terms)
        values, names = dict(_by_field(self)), in_field_order(self.fields)
        terms = tuple(values[name] for name in names) if self.kind else self.terms
        return vocabulary.locate(Statement(terms, self.kind, names))

    def literals(self) -> dict[FieldName, Any]:
        return {at: term for at, term in _by_field(self) if not isinstance(term, Variable)}

    def meet(self, pattern: Pattern) -> Bindings | None:
        """The values that a respelled pattern of this table needs to fit, if it can."""
        literals = self.literals()
        return unify((term, literals[at]) for at, term in _by_field(pattern) if at in literals)

    def covers(self, other: Goal) -> bool:
        """Whether every sentence that fits the other fits this one."""
        return self.table == other.table and unify(zip(self.terms, other.terms)) is not None

    def __str__(self) -> str:
        return str(Pattern(tuple(map(as_written, self.wording)), self.kind, self.fields))


@frozen
class ValueGoal:
    """An input or a LET."""

    name: str
    is_ground = True

    def __str__(self) -> str:
        return self.name


AnyGoal = Goal | ValueGoal


class StatementIndex:
    """Finds the statements that fit a goal without a search. Each is a goal without variables."""

    def __init__(self, statements: Iterable[Goal] = ()) -> None:
        self._known: set[Goal] = set()
        self._index = OverlapIndex[Goal]()
        for statement in statements:
            self.add(statement)

    def add(self, statement: Goal) -> None:
        if statement not in self._known:
            self._known.add(statement)
            self._index.add(statement.table, statement.literals(), statement)

    def fitting(self, goal: Goal) -> list[Goal]:
        """Those with the goal's fields and literals. Paths into a field's value are not tried."""
        needed = {field for field in goal.fields if len(field_path(field)) == 1}
        found = self._index.find(goal.table, goal.literals())
        return [statement for statement in found if needed.issubset(statement.fields)]


def as_written(term: Any) -> Any:
    """A term without the number that scoping gave to a variable."""
    if isinstance(term, Variable) and not term.anonymous:
        return Variable(term.name.partition("#")[0])
    return term


def _by_field(what: Goal | Pattern) -> Iterator[tuple[FieldName, Any]]:
    return zip(what.fields or range(len(what.terms)), what.terms)


def _numbered(terms: tuple[Any, ...]) -> tuple[Any, ...]:
    if Variable not in map(type, terms):
        return terms
    places = reversed([*enumerate(terms)])
    return filled(terms, {t: Variable(f"#{at}") for at, t in places if isinstance(t, Variable)})
