"""Schemas. Each kind of statement has a table of its own, in which a statement is only a key."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from itertools import count, repeat
from operator import itemgetter
from typing import Any

from credent.compiler.graph_algorithms import components
from credent.model.patterns import Pattern
from credent.model.statements import (
    FieldName,
    Statement,
    Variable,
    as_token,
    field_path,
    fold,
    in_field_order,
)
from credent.model.unify import overlaps
from credent.model.value_flow import Shape, shape_of

Tokens = Sequence[Any]

#: Where a statement is kept: the number of its table, and its key there.
Location = tuple[int, Any]

#: The table of the statements that fit no pattern of any rule.
UNMENTIONED = 0

_DATA = Variable("#data")
_new = tuple.__new__


class _Missing(Enum):
    FIELD = "a field that the statement lacks"


_ABSENT = _Missing.FIELD


class Schema:
    """A key holds one value for each column: a single value bare, and any other number as a tuple.

    This base is the schema of `UNMENTIONED`, whose one column is the whole statement.
    """

    #: Its statements are present or absent, as plain facts are, and have no certainty.
    is_crisp = False
    #: The compiler adds it for its own use, and users never see its statements.
    is_hidden = False
    width = 1

    def __init__(self, number: int) -> None:
        self.number = number

    def statement(self, key: Any) -> Statement:
        return key  # type: ignore[no-any-return]

    def statements(self, keys: Collection[Any]) -> Iterator[Statement]:
        return map(self.statement, keys)

    def key_terms(self, pattern: Pattern) -> tuple[Any, ...]:
        """For one of its patterns that names a whole statement, the term for each column."""
        raise NotImplementedError

    def is_read_whole(self, pattern: Pattern) -> bool:
        """Whether each statement fits the pattern, and its key is the values of the variables."""
        raise NotImplementedError


class SentenceSchema(Schema):
    """Sentences that unify. The words that they share are stored once, and the data is the key."""

    def __init__(self, number: int, sentences: Sequence[Tokens]) -> None:
        self.number = number
        self.words = tuple(
            [
                _DATA if Variable in map(type, each) else as_token(each[0])
                for each in zip(*sentences)
            ]
        )
        #: The positions that hold data.
        self.places = tuple([at for at, word in enumerate(self.words) if word is _DATA])
        self.key, self.width = picker(self.places), len(self.places)
        #: For some of the places: the words that rules spell out there, by their folded form.
        self.spellings: dict[int, dict[str, str]] = {}
        #: The data that its sentences spell out, by where they do, unless one spells out none.
        self._spelled: dict[tuple[int, ...], set[Any]] = {}
        for sentence in sentences if self.places else ():
            spelled = tuple(at for at in self.places if not isinstance(sentence[at], Variable))
            self._spelled.setdefault(spelled, set()).add(tuple(sentence[at] for at in spelled))
        if () in self._spelled:
            self._spelled.clear()

    @cached_property
    def _tokens(self) -> Callable[[Tokens], Any]:
        """From the key and the words to the tokens. A slice keeps a lone token in a tuple."""
        in_key = {at: column for column, at in enumerate(self.places)}
        order = [in_key.get(at, len(in_key) + at) for at in range(len(self.words))]
        return itemgetter(*order) if len(order) > 1 else itemgetter(slice(1))

    @property
    def admits_any(self) -> bool:
        return not self._spelled

    def admits(self, tokens: Tokens) -> bool:
        """Whether tokens that have the shared words fit one of its sentences, too."""
        return not self._spelled or any(
            tuple(tokens[at] for at in places) in data for places, data in self._spelled.items()
        )

    def as_spelled(self, tokens: Tokens) -> Tokens:
        """Typed tokens, with the rules' spelling of any that a rule has as a word of its own."""
        tokens = list(tokens)
        for at, spellings in self.spellings.items():
            if type(tokens[at]) is str:
                tokens[at] = spellings.get(fold(tokens[at]), tokens[at])
        return tokens

    def respelled(self, sentence: Tokens) -> tuple[Any, ...]:
        """One of its sentences, with the shared words in the one spelling that results use."""
        if not self.places:
            return self.words
        return tuple(as_token(t) if w is _DATA else w for w, t in zip(self.words, sentence))

    def statement(self, key: Any) -> Statement:
        row = (key, *self.words) if self.width == 1 else key + self.words
        return _new(Statement, (self._tokens(row), None, ()))

    def statements(self, keys: Collection[Any]) -> Iterator[Statement]:
        if not self.places:
            return repeat(self.statement(()), len(keys))
        data = (map(itemgetter(at), keys) if self.width > 1 else keys for at in count())
        rows = zip(*[next(data) if word is _DATA else repeat(word) for word in self.words])
        return map(_new, repeat(Statement), zip(rows, repeat(None), repeat(())))

    def key_terms(self, pattern: Pattern) -> tuple[Any, ...]:
        return self.places and tuple([as_token(pattern.terms[at]) for at in self.places])

    def is_read_whole(self, pattern: Pattern) -> bool:
        return not (pattern.checks or pattern.certainty) and len(pattern.variables) == self.width


class ClassSchema(Schema):
    """A class of facts. It has a column for each field that a rule names, and one for the rest."""

    def __init__(self, number: int, patterns: Sequence[Pattern], is_hidden: bool = False) -> None:
        self.number, self.kind = number, patterns[0].kind
        self.is_crisp, self.is_hidden = patterns[0].plain, is_hidden
        named = [{field_path(field)[0] for field in each.fields} for each in patterns]
        self.fields = in_field_order(set().union(*named))
        self.width = len(self.fields) + 1
        #: A statement that lacks one of these fits no pattern.
        self._required = set.intersection(*named)

    def key(self, statement: Statement) -> Any:
        """None for a statement that lacks a field which every pattern needs."""
        values, _, fields = statement
        if fields == self.fields:
            return (*values, ()) if values else ()
        if not self._required.issubset(fields):
            return None
        rest = dict(zip(fields, values))
        named = [rest.pop(field, _ABSENT) for field in self.fields]
        return (*named, tuple(rest.items())) if named else tuple(rest.items())

    def statement(self, key: Any) -> Statement:
        named, rest = (key[:-1], key[-1]) if self.fields else ((), key)
        if not rest and len(self._required) == len(named):
            return _new(Statement, (named, self.kind, self.fields))
        given = {f: value for f, value in (*zip(self.fields, named), *rest) if value is not _ABSENT}
        fields = in_field_order(given)
        return Statement(tuple(given[field] for field in fields), self.kind, fields)

    def key_terms(self, pattern: Pattern) -> tuple[Any, ...]:
        terms = dict(zip(pattern.fields, pattern.terms))
        return (*(terms.get(field, _ABSENT) for field in self.fields), ())

    def is_read_whole(self, pattern: Pattern) -> bool:
        is_tested = pattern.checks or pattern.certainty or pattern.tokens
        has_all = pattern.fields == self.fields and len(self._required) == len(self.fields)
        return has_all and not is_tested and len(pattern.variables) == len(self.fields)


def picker(positions: Sequence[FieldName | Variable]) -> Callable[[Any], Any]:
    """Takes a key out of a row: one value bare, and any other number as a tuple."""
    return itemgetter(*positions) if positions else _no_key


def values_in(key: Any, width: int) -> Sequence[Any]:
    """The opposite of `picker`."""
    return (key,) if width == 1 else key


def unifying_groups(sentences: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    """Each group, and the sentences in it, are in the order in which they come."""
    by_length: dict[int, dict[Shape, list[tuple[Any, ...]]]] = {}
    order = {sentence: at for at, sentence in enumerate(sentences)}
    for sentence in order:
        by_length.setdefault(len(sentence), {}).setdefault(shape_of(sentence), []).append(sentence)
    for by_shape in by_length.values():
        alike = list(by_shape.values())
        if not any(0 < column.count(...) < len(column) for column in zip(*by_shape)):
            # With their variables in the same places, they unify only if they have the same words.
            yield from alike
            continue
        words = [{at: w for at, w in enumerate(shape) if w is not ...} for shape in by_shape]
        links: dict[int, list[int]] = {position: [] for position in range(len(alike))}
        for left, right in overlaps(words, words):
            for position in left + right:
                links[position].append(left[0])
                links[left[0]].append(position)
        for group in components(links):
            yield sorted((each for at in group for each in alike[at]), key=order.__getitem__)


def _no_key(row: Any) -> tuple[()]:
    return ()
