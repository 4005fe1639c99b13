"""Facts and beliefs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from credent.errors import InvalidFact
from credent.model.statements import FieldName, Statement, as_token, in_field_order
from credent.patterns.elements import Operable
from credent.patterns.stock import experta

freeze = experta.utils.freeze

#: Values that are frozen already, and are no patterns.
ATOMIC = frozenset({str, int, float, bool, type(None), bytes})

_fill = dict.update
_put = dict.__setitem__


class Fact(Operable, experta.Fact):
    """Experta's fact, made several times as fast. It is either present or absent."""

    #: A subclass has its own say in how fields are set.
    __guarded: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__guarded = cls.update is not Fact.update or cls.__setitem__ is not Fact.__setitem__

    def __init__(self, /, *values: Any, **fields: Any) -> None:
        if self.__guarded:
            self.update(dict(enumerate(values)) | fields)
            return
        if values:
            _fill(self, enumerate(values))
        if fields:
            _fill(self, fields)
            values += (*fields.values(),)
        for value in values:
            if type(value) not in ATOMIC:
                for name, each in self.items():
                    _put(self, name, freeze(each))
                break

    @cached_property
    def _Fact__defaults(self) -> dict[FieldName, Any]:
        """Where Experta keeps the defaults that it has handed out."""
        return {}

    def __eq__(self, other: object) -> bool:
        return class_of(self) is class_of(other) and dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        # A fact inside another is frozen into a mapping, which must not differ from the fact.
        return not self == other if isinstance(other, experta.Fact) else dict.__ne__(self, other)

    __hash__ = experta.Fact.__hash__


class InitialFact(Fact, experta.InitialFact):
    """The fact that `reset` declares first."""


class Belief(Fact):
    """A statement with a certainty. It is its class and its fields, without `cf` and `source`."""

    @property
    def cf(self) -> Any:
        return self.get("cf", 1.0)


_OURS = {experta.Fact: Fact, experta.InitialFact: InitialFact}


def class_of(fact: Any) -> type:
    """The class that patterns go by. Experta's own two count as ours."""
    return _OURS.get(type(fact), type(fact))


def field_names(fact: Any) -> tuple[FieldName, ...]:
    skipped = ("cf", "source") if isinstance(fact, Belief) else ()
    return tuple([name for name in fact if name not in skipped and not Fact.is_special(name)])


def defaulted_fields(kind: Any) -> Mapping[FieldName, Any]:
    """The fields that a fact of this class has a value for even if it was given none."""
    unset = experta.Field.NODEFAULT
    return {n: f for n, f in kind.__fields__.items() if getattr(f, "default", unset) is not unset}


def is_sentence(fact: Any) -> bool:
    """Whether it is `Belief` itself with a row of tokens, as the rule language's statements are."""
    names = field_names(fact)
    return type(fact) is Belief and bool(names) and set(names) == set(range(len(names)))


def statement_of(fact: Any) -> Statement:
    if is_sentence(fact):
        return Statement(tuple([as_token(fact[at]) for at in sorted(field_names(fact))]))
    names = in_field_order({*field_names(fact), *defaulted_fields(type(fact))})
    if isinstance(fact, Belief):
        names = tuple([name for name in names if name not in ("cf", "source")])
    return Statement(tuple([freeze(fact[name]) for name in names]), class_of(fact), names)


def belief_of(statement: Statement, cf: float) -> Any:
    """The statement as an object. The class's own `__init__` has had its say when it was told."""
    belief: Any = dict.__new__(statement.kind or Belief)
    _fill(belief, zip(statement.fields or range(len(statement.values)), statement.values))
    _put(belief, "cf", cf)
    return belief


def check_fact(fact: Any) -> None:
    """Refuse what cannot be declared: a pattern, or a fact that breaks its class's fields."""
    if not isinstance(fact, experta.Fact):
        raise InvalidFact(f"{fact!r} is not a Fact, so it cannot be declared")
    if fact.has_field_constraints():
        raise InvalidFact(f"{fact!r} is a pattern, so it cannot be declared")
    if any("__" in name.strip("_") for name in fact if isinstance(name, str)):
        raise InvalidFact(
            f"{fact!r} has a double underscore in a field's name, as only patterns may"
        )
    try:
        fact.validate()
    except ValueError as error:
        if type(fact).validate is not Fact.validate:
            raise
        raise InvalidFact(str(error)) from error.__context__


def modified(fact: Any, changes: Mapping[str, Any]) -> Any:
    """A copy with other values, where `_0` names the first positional field."""
    named = {int(n[1:]) if n[:1] == "_" and n[1:].isdecimal() else n: v for n, v in changes.items()}
    new = fact.copy()
    new.update(named)
    return new
