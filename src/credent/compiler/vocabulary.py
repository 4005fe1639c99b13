"""The statements that a ruleset can speak of: from what users write to where it is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve

from credent.compiler.schemas import (
    FIRST_SHAPE,
    LOOSE,
    Location,
    Shape,
    Tokens,
    picker,
    unifying_groups,
)
from credent.compiler.spellings import share_spellings
from credent.errors import CredentError, Place, UnknownStatement
from credent.model.conditions import Pattern
from credent.model.rules import Action, Inference, Ruleset, patterns_of
from credent.model.statements import (
    Quoted,
    Statement,
    Variable,
    as_token,
    fold,
    is_literal,
    spell,
    tokenize,
    without_not,
)
from credent.values.near_misses import nearest, says_otherwise

#: A location, and -1.0 where the text said `is not`, else 1.0.
Reading = tuple[int, Any, float]


class Vocabulary:
    """Three tables answer for most texts at once. They are public for the loops that read many.

    `slots` has the sentences without variables. `by_predicate` has the shapes whose first token
    is their only data, by the text that follows it, and `by_relation` those whose data are their
    first and last tokens, by the text between.
    """

    def __init__(self, ruleset: Ruleset) -> None:
        self.mentions: dict[tuple[Any, ...], Inference | Action | None] = {}
        for rule, sentence in sentences_of(ruleset):
            self.mentions.setdefault(sentence.terms, rule)
        self.shapes: dict[int, Shape] = {}
        self.slots: dict[str, int] = {}
        self.slot_texts: dict[int, str] = {}
        self.by_predicate: dict[str, int] = {}
        self.by_relation: dict[str, int] = {}
        self._shape_of: dict[tuple[Any, ...], Shape] = {}
        self._layouts: dict[int, dict[tuple[int, ...], tuple[Callable[..., Any], Any]]] = {}
        for number, group in enumerate(unifying_groups(self.mentions), FIRST_SHAPE):
            self._learn(Shape(number, group), group)
        #: Pairs of words that rules spell out in one place, and that differ only in letter case.
        self.clashes = list(share_spellings(ruleset, self._shape_of))
        by_place = {id(each): each for s in self.shapes.values() for each in s.spellings.values()}
        #: The folded forms of all the words that are read as a rule spells them.
        self._spelled: dict[str, str | None] = {}
        for folded, word in (pair for each in by_place.values() for pair in each.items()):
            self._spelled[folded] = word if self._spelled.get(folded, word) == word else None
        self._aliases: dict[tuple[Any, ...], dict[Location, str]] = {}
        for text, sentence in ruleset.aliases:
            shape = self.shape_of(sentence)
            meanings = self._aliases.setdefault(tuple(map(fold, tokenize(text))), {})
            meanings[shape.number, shape.key(shape.respelled(sentence.terms))] = text

    def shape_of(self, sentence: Pattern) -> Shape:
        return self._shape_of[sentence.terms]

    def respelled(self, pattern: Pattern) -> Pattern:
        if pattern.kind is not None:
            return pattern
        return evolve(pattern, terms=self.shape_of(pattern).respelled(pattern.terms))

    def statement(self, shape: int, key: Any) -> Statement:
        return key if shape < FIRST_SHAPE else self.shapes[shape].statement(key)

    def statements(self, shape: int, keys: Iterable[Any]) -> Iterable[Statement]:
        return keys if shape < FIRST_SHAPE else map(self.shapes[shape].statement, keys)

    def respells_any(self, words: Iterable[str]) -> bool:
        """False if each of these is read as it is typed, in whatever place it stands."""
        return bool(self._spelled) and any(self._spelled.get(fold(w), w) != w for w in words)

    def read(self, text: str, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where a sentence's statement is kept. One that fits no rule is LOOSE."""
        if not parameters:
            if text in self.slots:
                return self.slots[text], (), 1.0
            subject, _, predicate = text.partition(" ")
            shape = self.by_predicate.get(predicate)
            is_plain = shape and subject.isidentifier() and subject.isascii()
            if is_plain and not (self._spelled and self.respells_any([subject])):
                return shape, subject, 1.0  # type: ignore[return-value]
        tokens: Tokens = text.split()
        plain = tokens and text.isascii() and all(map(str.isidentifier, tokens))
        if not plain:
            tokens = tokenize(text)
        turned = without_not(tokens) if "not" in text.lower() and not is_literal(text) else None
        if parameters or not plain:
            tokens = _filled(tokens, parameters or {})
            turned = turned and _filled(turned, parameters or {})
        location = self._fit(tokens, typed=True)
        if turned and not (location and without_not(self.shapes[location[0]].words)):
            # No rule holds this `is not` literally, so it denies.
            if alias := self._aliased(tokens):
                return (*alias, 1.0)
            if denied := self._fit(turned, typed=True):
                return (*denied, -1.0)
        if location := location or self._aliased(tokens):
            return (*location, 1.0)
        return LOOSE, Statement(tuple(map(as_token, turned or tokens))), -1.0 if turned else 1.0

    def locate(self, statement: Statement, typed: bool = False) -> Location:
        """One that a user `typed` may have a rule's word in another letter case."""
        fit = None if statement.kind else self._fit(statement.values, typed)
        return fit or (LOOSE, statement)

    def stray(self, statement: Statement) -> UnknownStatement:
        """The error for a statement that fits no sentence, with the nearest that would."""
        rules = {
            spell(filled): rule
            for sentence, rule in self.mentions.items()
            for filled in _filled_from(sentence, statement.values)
        }
        for meanings in self._aliases.values():
            rules.update(dict.fromkeys(meanings.values()))
        match = nearest(str(statement), rules)
        cause = f'no rule mentions "{statement}"'
        if match is None:
            return UnknownStatement(cause)
        where = f" ({describe(rule.name, rule.place)})" if (rule := rules[match]) else ""
        if says_otherwise(str(statement), match):
            hint = f'the nearest is "{match}"{where}; to deny that, give it a certainty of -1'
            return UnknownStatement(cause, hint=hint)
        return UnknownStatement(cause, hint=f'did you mean "{match}"?{where}')

    def _learn(self, shape: Shape, sentences: Iterable[tuple[Any, ...]]) -> None:
        self.shapes[shape.number] = shape
        self._shape_of.update(dict.fromkeys(sentences, shape))
        words = shape.words
        fixed = tuple(at for at, word in enumerate(words) if not isinstance(word, Variable))
        layouts = self._layouts.setdefault(len(words), {})
        pick, shapes = layouts.setdefault(fixed, (picker(fixed), {}))
        shapes.setdefault(pick(tuple(map(fold, words))), []).append(shape)
        if not shape.places:
            text = self.slot_texts[shape.number] = spell(words)
            self.slots[text] = shape.number
        elif shape.admits_any and without_not(words) is None:
            if shape.places == (0,) and len(words) > 1:
                self.by_predicate[spell(words[1:])] = shape.number
            elif shape.places == (0, len(words) - 1) and len(words) > 2:
                self.by_relation[spell(words[1:-1])] = shape.number

    def _fit(self, tokens: Tokens, typed: bool) -> Location | None:
        words = tokens
        for _ in ("as typed", "folded"):
            for pick, shapes in self._layouts.get(len(tokens), {}).values():
                for shape in shapes.get(pick(words), ()):
                    data = shape.as_spelled(tokens) if typed and shape.spellings else tokens
                    if shape.admits(data):
                        if Quoted in map(type, data):
                            data = [*map(as_token, data)]
                        return shape.number, shape.key(data)
            words = tuple(map(fold, tokens))
        return None

    def _aliased(self, tokens: Tokens) -> Location | None:
        meanings = list(self._aliases.get(tuple(map(fold, tokens)), ()))
        if len(meanings) > 1:
            choices = " or ".join(f'"{self.statement(*meaning)}"' for meaning in meanings)
            raise CredentError(f'"{spell(tokens)}" could mean {choices}', hint="tell it by code")
        return meanings[0] if meanings else None


def sentences_of(ruleset: Ruleset) -> Iterator[tuple[Inference | Action | None, Pattern]]:
    for rule in ruleset.rules:
        yield from ((rule, pattern) for pattern in patterns_of(rule) if pattern.kind is None)
    yield from ((None, sentence) for _, sentence in ruleset.aliases)


def describe(rule: str, place: Place | None) -> str:
    return rule if place is None else f"{place}, {rule}"


def _filled(tokens: Tokens, parameters: Mapping[str, Any]) -> tuple[Any, ...]:
    names = dict.fromkeys(token.name for token in tokens if isinstance(token, Variable))
    for name in names:
        if name not in parameters:
            raise CredentError(f'"{spell(tokens)}" needs a value for ?{name}')
    for name, value in parameters.items():
        if name not in names:
            raise CredentError(f'"{spell(tokens)}" has no variable ?{name}')
        if not _is_token(value):
            raise CredentError(
                f"{value!r} cannot stand for ?{name}", hint="give a word or a number"
            )
    return tuple([as_token(parameters[t.name]) if isinstance(t, Variable) else t for t in tokens])


def _is_token(value: Any) -> bool:
    try:
        return value in {value: None} and bool(value == value)
    except TypeError:
        return False


def _filled_from(sentence: Tokens, typed: Tokens) -> Iterator[list[Any]]:
    """The sentence with the data that was typed, counted from the left and from the right."""
    for shift in dict.fromkeys((0, len(typed) - len(sentence))):
        yield [
            typed[at] if isinstance(term, Variable) and 0 <= at < len(typed) else term
            for at, term in enumerate(sentence, shift)
        ]
