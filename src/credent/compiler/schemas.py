"""Shapes: the groups of sentences that unify. Each has one dictionary, keyed by its data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from credent.compiler.graphs import components, overlaps
from credent.model.statements import Statement, Variable, as_token, fold

Tokens = Sequence[Any]

#: Where a statement is kept: its shape's number, and its key there.
Location = tuple[int, Any]

#: Shapes whose keys are whole statements: beliefs that no sentence describes, the plain facts that
#: inference rules read, and the helpers that stand for an OR in an action rule.
LOOSE, PLAIN, HIDDEN = range(3)
FIRST_SHAPE = 3

_DATA = Variable("#data")
_new = tuple.__new__


class Shape:
    """The words that a group of sentences shares, and the places that hold data."""

    __slots__ = ("_narrow", "_tokens", "key", "number", "places", "spellings", "words")

    def __init__(self, number: int, sentences: Sequence[Tokens]) -> None:
        self.number = number
        self.words = tuple(
            _DATA if any(isinstance(term, Variable) for term in column) else as_token(column[0])
            for column in zip(*sentences)
        )
        self.places = tuple(at for at, word in enumerate(self.words) if word is _DATA)
        self.key = picker(self.places)
        #: For some of the places: the words that rules spell out there, by their folded form.
        self.spellings: dict[int, dict[str, str]] = {}
        in_key = {at: column for column, at in enumerate(self.places)}
        order = [in_key.get(at, len(in_key) + at) for at in range(len(self.words))]
        # From the key and the words to the tokens. A slice keeps a lone token in a tuple.
        self._tokens = itemgetter(*order) if len(order) > 1 else itemgetter(slice(1))
        self._narrow: dict[tuple[int, ...], set[Any]] = {}
        for sentence in sentences if self.places else ():
            spelled = tuple(at for at in self.places if not isinstance(sentence[at], Variable))
            self._narrow.setdefault(spelled, set()).add(tuple(sentence[at] for at in spelled))
        if () in self._narrow:
            self._narrow.clear()

    @property
    def admits_any(self) -> bool:
        return not self._narrow

    def admits(self, tokens: Tokens) -> bool:
        """Whether tokens that have this shape's words fit one of its sentences, too."""
        return not self._narrow or any(
            tuple(tokens[at] for at in spelled) in data for spelled, data in self._narrow.items()
        )

    def as_spelled(self, tokens: Tokens) -> Tokens:
        """Typed tokens, with the rules' spelling of any that a rule has as a word of its own."""
        tokens = list(tokens)
        for at, spellings in self.spellings.items():
            if type(tokens[at]) is str:
                tokens[at] = spellings.get(fold(tokens[at]), tokens[at])
        return tokens

    def statement(self, key: Any) -> Statement:
        row = (key, *self.words) if len(self.places) == 1 else key + self.words
        return _new(Statement, (self._tokens(row), None, ()))

    def respelled(self, sentence: Tokens) -> tuple[Any, ...]:
        """One of its sentences, with the shared words in the one spelling that results use."""
        return tuple(as_token(t) if w is _DATA else w for w, t in zip(self.words, sentence))


def picker(positions: Sequence[Any]) -> Callable[[Any], Any]:
    """Takes a key out of a row: one value bare, and any other number as a tuple."""
    return itemgetter(*positions) if positions else _no_key


def unifying_groups(sentences: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    by_length: dict[int, list[tuple[Any, ...]]] = {}
    for sentence in sentences:
        by_length.setdefault(len(sentence), []).append(sentence)
    for alike in by_length.values():
        words = [
            {at: fold(term) for at, term in enumerate(sentence) if not isinstance(term, Variable)}
            for sentence in alike
        ]
        links: dict[int, list[int]] = {position: [] for position in range(len(alike))}
        for left, right in overlaps(words, words):
            for position in left + right:
                links[position].append(left[0])
                links[left[0]].append(position)
        for group in components(links):
            yield [alike[position] for position in sorted(group)]


def _no_key(row: Any) -> tuple[()]:
    return ()
