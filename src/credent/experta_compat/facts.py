"""Facts and beliefs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

from credent.errors import InvalidFact
from credent.experta_compat.elements import Operable
from credent.experta_compat.stock import experta
from credent.model.statements import FieldName, Statement, as_token, in_field_order

freeze = experta.utils.freeze

#: A value of this class makes a fact a pattern.
Constraint = experta.conditionalelement.ConditionalElement

#: Values that are frozen already, and are no patterns.
ATOMIC = frozenset({str, int, float, bool, type(None), bytes})

#: How many forms of fact any cache keeps, since a program may use ever new field names.
MOST_FORMS = 1024

#: The classes that override how fields are set.
_guarded: set[type] = set()

_fill = dict.update
_put = dict.__setitem__
_blank = dict.__new__


class Fact(Operable, experta.Fact):
    """Experta's fact, made several times as fast. It is either present or absent."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.update is not Fact.update or cls.__setitem__ is not Fact.__setitem__:
            _guarded.add(cls)

    def __init__(self, /, *values: Any, **fields: Any) -> None:
        if type(self) in _guarded:
            self.update(dict(enumerate(values)) | fields)
            return
        if values:
            _fill(self, enumerate(values))
            for value in values:
                if type(value) not in ATOMIC:
                    _fill(self, enumerate(map(freeze, values)))
                    break
        if fields:
            _fill(self, fields)
            for name in fields:
                if type(fields[name]) not in ATOMIC:
                    _put(self, name, freeze(fields[name]))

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


class Form:
    """What is the same for all facts of one class that give the same fields in the same order."""

    def __init__(self, kind: Any, *given: FieldName) -> None:
        self.kind, self.is_belief = _OURS.get(kind, kind), issubclass(kind, Belief)
        skipped = ("cf", "source") if self.is_belief else ()
        self.names = tuple([n for n in given if n not in skipped and not Fact.is_special(n)])
        #: It is `Belief` itself with a row of tokens, as the rule language's statements are.
        self.is_sentence = kind is Belief and set(self.names) == set(range(len(self.names) or 1))
        self.defaulted = [n for n in defaulted_fields(kind) if n not in (*given, *skipped)]
        #: The fields of its statement.
        self.fields = in_field_order((*self.names, *self.defaulted))
        self.is_nested = any("__" in name.strip("_") for name in given if isinstance(name, str))
        self.is_validated = bool(kind.__fields__) or kind.validate is not Fact.validate
        #: Where its fields ask only for plain types: values of just these types are valid.
        self.types = _plain_types(kind, given) if self.is_validated else None
        #: A copy can be made without calling any method that a subclass may have overridden.
        self.is_ordinary = all(
            getattr(kind, method) is getattr(Fact, method)
            for method in (
                "__new__",
                "__init__",
                "__setitem__",
                "__ior__",
                "update",
                "copy",
                "popitem",
            )
        )


def _plain_types(kind: Any, given: tuple[FieldName, ...]) -> list[tuple[FieldName, type]] | None:
    types = []
    for name, field in kind.__fields__.items():
        if type(field) is not experta.Field or (field.mandatory and name not in given):
            return None
        if name in given:
            wanted = getattr(field.validator, "_schema", None)
            if not isinstance(wanted, type) or not _is_validated_as_it_is(wanted):
                return None
            types.append((name, wanted))
    return types if kind.validate is Fact.validate else None


def _is_validated_as_it_is(kind: type) -> bool:
    thawing = experta.utils.unfreeze.dispatch
    return thawing(kind) is thawing(object) and not issubclass(kind, Constraint)


_forms: Callable[..., Form] = lru_cache(maxsize=MOST_FORMS)(Form)


def form_of(fact: Any) -> Form:
    return _forms(type(fact), *fact)


def field_names(fact: Any) -> tuple[FieldName, ...]:
    return form_of(fact).names


def defaulted_fields(kind: Any) -> Mapping[FieldName, Any]:
    """The fields that a fact of this class has a value for even if it was given none."""
    unset = experta.Field.NODEFAULT
    return {n: f for n, f in kind.__fields__.items() if getattr(f, "default", unset) is not unset}


def is_sentence(fact: Any) -> bool:
    return form_of(fact).is_sentence


def statement_of(fact: Any) -> Statement:
    form = _forms(type(fact), *fact)
    values = map(fact.__getitem__, form.fields)
    if form.is_sentence:
        return Statement(tuple(map(as_token, values)))
    frozen = map(freeze, values) if form.defaulted else values
    return Statement(tuple(frozen), form.kind, form.fields)


def belief_of(statement: Statement, cf: float) -> Any:
    """The statement as an object. The class's `__init__` already ran, when it was told."""
    belief: Any = _blank(statement.kind or Belief)
    _fill(belief, zip(statement.fields or range(len(statement.values)), statement.values))
    _put(belief, "cf", cf)
    return belief


def check_fact(fact: Any) -> None:
    """Refuse what cannot be declared: a pattern, or a fact that breaks its class's fields."""
    if not isinstance(fact, experta.Fact):
        raise InvalidFact(f"{fact!r} is not a Fact, so it cannot be declared")
    if not ATOMIC.issuperset(map(type, fact.values())) and fact.has_field_constraints():
        raise InvalidFact(f"{fact!r} is a pattern, so it cannot be declared")
    form = _forms(type(fact), *fact)
    if form.is_nested:
        raise InvalidFact(f"{fact!r} has a double underscore in a name, as only patterns may")
    if not form.is_validated:
        return
    if form.types is not None and all(type(fact[name]) is each for name, each in form.types):
        return
    try:
        fact.validate()
    except ValueError as error:
        if type(fact).validate is not Fact.validate:
            raise
        raise InvalidFact(str(error)) from error.__context__


def field_named(name: str) -> FieldName:
    """In a modification, `_0` names the first positional field."""
    return int(name[1:]) if name[:1] == "_" and name[1:].isdecimal() else name


def modified(fact: Any, changes: Mapping[str, Any], form: Form | None = None) -> Any:
    """A copy with other values."""
    new: Any
    if (form or form_of(fact)).is_ordinary:
        new, put = _blank(type(fact)), _put
        _fill(new, fact)
        new.pop("__factid__", None)
        new.pop("__bind__", None)
    else:
        new, put = fact.copy(), type(fact).__setitem__
    for name, value in changes.items():
        put(new, field_named(name), value if type(value) in ATOMIC else freeze(value))
    return new
