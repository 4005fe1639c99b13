"""The statements that a ruleset can speak of: from what users write to where it is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve

from credent.compiler.shapes import (
    FIRST_SHAPE,
    LOOSE,
    Location,
    Shape,
    Tokens,
    picker,
    unifying_groups,
)
from credent.errors import CredentError, Place, UnknownStatement, nearest
from credent.model.conditions import Pattern, patterns_in
from credent.model.rules import Action, Assert, Inference, Retract, Ruleset
from credent.model.statements import (
    Statement,
    Variable,
    as_token,
    fold,
    is_literal,
    spell,
    tokenize,
    without_not,
)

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

    def read(self, text: str, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where a sentence's statement is kept. One that fits no rule is LOOSE."""
        if not parameters:
            if text in self.slots:
                return self.slots[text], (), 1.0
            subject, _, predicate = text.partition(" ")
            shape = self.by_predicate.get(predicate)
            if shape and subject.isidentifier() and subject.isascii():
                return shape, subject, 1.0
        tokens: Tokens = text.split()
        plain = tokens and text.isascii() and all(map(str.isidentifier, tokens))
        if not plain:
            tokens = tokenize(text)
        turned = without_not(tokens) if "not" in text.lower() and not is_literal(text) else None
        if parameters or not plain:
            tokens = _filled(tokens, parameters or {})
            turned = turned and _filled(turned, parameters or {})
        location = self._fit(tokens)
        if turned and not (location and without_not(self.shapes[location[0]].words)):
            # No rule holds this `is not` literally, so it denies.
            if alias := self._aliased(tokens):
                return (*alias, 1.0)
            if denied := self._fit(turned):
                return (*denied, -1.0)
        if location := location or self._aliased(tokens):
            return (*location, 1.0)
        return LOOSE, Statement(tuple(turned or tokens)), -1.0 if turned else 1.0

    def locate(self, statement: Statement) -> Location:
        fit = None if statement.kind else self._fit(statement.values)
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
        hint = None if match is None else f'did you mean "{match}"?'
        if match is not None and (rule := rules[match]):
            hint = f"{hint} ({describe(rule.name, rule.place)})"
        return UnknownStatement(f'no rule mentions "{statement}"', hint=hint)

    def _learn(self, shape: Shape, sentences: Iterable[tuple[Any, ...]]) -> None:
        self.shapes[shape.number] = shape
        self._shape_of.update(dict.fromkeys(sentences, shape))
        words = shape.words
        fixed = tuple(at for at in range(len(words)) if at not in shape.places)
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

    def _fit(self, tokens: Tokens) -> Location | None:
        spelling = tokens
        for _ in ("as typed", "folded"):
            for pick, shapes in self._layouts.get(len(tokens), {}).values():
                for shape in shapes.get(pick(spelling), ()):
                    if shape.admits(tokens):
                        return shape.number, shape.key(tokens)
            spelling = tuple(map(fold, tokens))
        return None

    def _aliased(self, tokens: Tokens) -> Location | None:
        meanings = list(self._aliases.get(tuple(map(fold, tokens)), ()))
        if len(meanings) > 1:
            choices = " or ".join(f'"{self.statement(*meaning)}"' for meaning in meanings)
            raise CredentError(f'"{spell(tokens)}" could mean {choices}', hint="tell it by code")
        return meanings[0] if meanings else None


def sentences_of(ruleset: Ruleset) -> Iterator[tuple[Inference | Action | None, Pattern]]:
    for rule in ruleset.rules:
        patterns = list(patterns_in(rule.premise))
        if isinstance(rule, Inference):
            patterns.append(rule.conclusion)
        else:
            patterns += [
                each.pattern for each in rule.effects if isinstance(each, (Assert, Retract))
            ]
        yield from ((rule, pattern) for pattern in patterns if pattern.kind is None)
    yield from ((None, sentence) for _, sentence in ruleset.aliases)


def describe(rule: str, place: Place | None) -> str:
    return rule if place is None else f"{place}, {rule}"


def _filled(tokens: Tokens, parameters: Mapping[str, Any]) -> tuple[Any, ...]:
    names = [token.name for token in tokens if isinstance(token, Variable)]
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
    return tuple([as_token(parameters[t.name] if isinstance(t, Variable) else t) for t in tokens])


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
