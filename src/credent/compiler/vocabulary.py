"""The statements that a ruleset can speak of: from what users write to where it is kept."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import count
from typing import Any

from attrs import evolve

from credent.compiler.open_sentences import OpenSentence, require_values, with_values
from credent.compiler.schemas import (
    UNMENTIONED,
    ClassSchema,
    Location,
    Schema,
    SentenceSchema,
    Tokens,
    picker,
    unifying_groups,
)
from credent.compiler.spellings import share_spellings
from credent.compiler.splitting import Reading, Splitter
from credent.errors import CredentError, Place, UnknownStatement
from credent.model.inputs import Input
from credent.model.patterns import Pattern
from credent.model.rules import ModelRule, Ruleset, patterns_of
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
from credent.model.unify import Bindings, filled
from credent.values.near_misses import nearest, says_otherwise

#: How many sentences with variables are kept parsed.
_MOST_OPEN = 1024


class Vocabulary:
    """Finds where a sentence is kept."""

    def __init__(self, ruleset: Ruleset, chosen: Sequence[Input] = ()) -> None:
        """`chosen` are the inputs whose choices have sentences."""
        #: Each sentence, with the first rule that has it.
        self.mentions: dict[tuple[Any, ...], ModelRule | None] = {}
        classes: dict[type, list[Pattern]] = {}
        self._inputs = [each.name for each in ruleset.inputs]
        for rule, pattern in _patterns_of(ruleset):
            if pattern.kind is None:
                self.mentions.setdefault(pattern.terms, rule)
            else:
                classes.setdefault(pattern.kind, []).append(pattern)
        # The declaration's spelling comes first, so that results use it.
        choices = {each.sentence(c).terms: None for each in chosen for c in each.choices}
        self.mentions = choices | self.mentions if choices else self.mentions
        #: The numbers that no table has yet.
        self.numbers = count(UNMENTIONED + 1)
        self.schemas: dict[int, Schema] = {UNMENTIONED: Schema(UNMENTIONED)}
        self.sentences: dict[int, SentenceSchema] = {}
        self.classes: dict[type | None, ClassSchema] = {}
        self._by_sentence: dict[tuple[Any, ...], SentenceSchema] = {}
        for group in unifying_groups(self.mentions):
            self._add_sentences(group)
        for patterns in classes.values():
            self.add_class(patterns)
        #: Pairs of words that rules spell out in one place, and that differ only in letter case.
        self.clashes = list(share_spellings(ruleset, self._by_sentence))
        by_place = {
            id(each): each for s in self.sentences.values() for each in s.spellings.values()
        }
        #: The folded forms of all the words that are read as a rule spells them.
        self._spelled: dict[str, str | None] = {}
        for folded, word in (pair for each in by_place.values() for pair in each.items()):
            self._spelled[folded] = word if self._spelled.get(folded, word) == word else None
        self.splitter = Splitter(self.sentences.values(), self._spelled)
        #: Reads, without parsing it, a sentence in the spelling of a rule. None for any other.
        self.split = self.splitter.split
        self.propositions = self.splitter.propositions
        self.proposition_texts = {table: text for text, (table, _, _) in self.propositions.items()}
        self._texts: dict[int, str] = {}
        self._aliases: dict[tuple[Any, ...], dict[Location, str]] = {}
        for text, sentence in ruleset.aliases:
            meanings = self._aliases.setdefault(tuple(map(fold, tokenize(text))), {})
            meanings[self.location_of(sentence, {})] = text

    def add_class(self, patterns: Sequence[Pattern], is_hidden: bool = False) -> None:
        schema = ClassSchema(next(self.numbers), patterns, is_hidden)
        self.schemas[schema.number] = self.classes[schema.kind] = schema

    def schema_of(self, pattern: Pattern) -> SentenceSchema | ClassSchema:
        """For a pattern of one of the rules."""
        return self.classes[pattern.kind] if pattern.kind else self.sentence_schema(pattern)

    def sentence_schema(self, sentence: Pattern) -> SentenceSchema:
        if (schema := self._by_sentence.get(sentence.terms)) is None:
            # `scoped` has renamed a variable that nothing binds before its NOT.
            own = next(each.name for each in sentence.variables if "#" in each.name)
            cause = f"the variable ?{own.partition('#')[0]} is unbound"
            raise CredentError(cause, hint="bind it in a sentence before the NOT")
        return schema

    def location_of(self, pattern: Pattern, bindings: Bindings) -> Location:
        """For a pattern of one of the rules, with a value for each variable."""
        schema = self.schema_of(pattern)
        key = filled(schema.key_terms(pattern), bindings)
        return schema.number, key[0] if len(key) == 1 else key

    def respelled(self, pattern: Pattern) -> Pattern:
        if pattern.kind is not None:
            return pattern
        terms = self.sentence_schema(pattern).respelled(pattern.terms)
        is_same = terms == pattern.terms and [*map(type, terms)] == [*map(type, pattern.terms)]
        return pattern if is_same else evolve(pattern, terms=terms)

    def statement(self, table: int, key: Any) -> Statement:
        return self.schemas[table].statement(key)

    def text(self, table: int, key: Any) -> str:
        """As results spell a statement. One that is the same in every case is spelled once."""
        if key != ():
            return str(self.statement(table, key))
        if table not in self._texts:
            self._texts[table] = str(self.statement(table, key))
        return self._texts[table]

    def respells_any(self, words: Iterable[str]) -> bool:
        """False if each of these is read as it is typed, in whatever place it stands."""
        return bool(self._spelled) and any(self._spelled.get(fold(w), w) != w for w in words)

    def read(self, text: str, parameters: Mapping[str, Any] | None = None) -> Reading:
        """Where a sentence's statement is kept. One that fits no rule is in `UNMENTIONED`."""
        if reading := self.open_sentence(text).read(parameters) if parameters else self.split(text):
            return reading
        tokens = tokenize(text)
        turned = without_not(tokens) if "not" in text.lower() and not is_literal(text) else None
        if parameters or Variable in map(type, tokens):
            require_values(tokens, parameters or {})
            tokens = with_values(tokens, parameters or {})
            turned = turned and with_values(turned, parameters or {})
        location = self._fit(tokens, typed=True)
        table, _ = location or (UNMENTIONED, None)
        if turned and not (location and without_not(self.sentences[table].words)):
            # No rule has `is not` as its own words here, so it negates the statement.
            if alias := self._aliased(tokens):
                return (*alias, 1.0)
            if denied := self._fit(turned, typed=True):
                return (*denied, -1.0)
        if location := location or self._aliased(tokens):
            return (*location, 1.0)
        stray = Statement(tuple(map(as_token, turned or tokens)))
        return (UNMENTIONED, stray, -1.0 if turned else 1.0)

    def locate(self, statement: Statement, typed: bool = False) -> Location:
        """One that a user `typed` may have a rule's word in another letter case."""
        if statement.kind is None:
            return self._fit(statement.values, typed) or (UNMENTIONED, statement)
        schema = self.classes.get(statement.kind)
        if schema is None or (key := schema.key(statement)) is None:
            return UNMENTIONED, statement
        return schema.number, key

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
        if hint := self._about_inputs(statement):
            return UnknownStatement(cause, hint=hint)
        if match is None:
            return UnknownStatement(cause)
        where = f" ({describe(rule.name, rule.place)})" if (rule := rules[match]) else ""
        if says_otherwise(str(statement), match):
            hint = f'the nearest is "{match}"{where}; to deny that, give it a certainty of -1'
            return UnknownStatement(cause, hint=hint)
        return UnknownStatement(cause, hint=f'did you mean "{match}"?{where}')

    def _about_inputs(self, statement: Statement) -> str | None:
        """For `age = 20` or `age is 20`, where the rules were meant to compare an input."""
        name = re.split(r"[\s=]", str(statement))[0]
        if "=" in str(statement) and (meant := nearest(name, self._inputs)) not in (None, name):
            return f'did you mean the input "{meant}"?'
        if name in self._inputs and not any(each[0] == name for each in self.mentions):
            return f"{name} is an input: give it in data=, or in a file as {name} = ..."
        compares = re.compile(rf"{re.escape(name)} ?(?:[<>≠≤≥]|[=!]=?)")
        if not self._inputs and any(compares.match(spell(each)) for each in self.mentions):
            return f"to compare a value, declare it: INPUT {name}: number"
        return None

    def _add_sentences(self, sentences: Sequence[tuple[Any, ...]]) -> None:
        schema = SentenceSchema(next(self.numbers), sentences)
        self.schemas[schema.number] = self.sentences[schema.number] = schema
        self._by_sentence.update(dict.fromkeys(sentences, schema))

    @cached_property
    def open_sentence(self) -> Callable[[str], OpenSentence]:
        return lru_cache(_MOST_OPEN)(partial(OpenSentence, schemas=self.sentences.values()))

    @cached_property
    def _layouts(self) -> dict[int, dict[tuple[int, ...], tuple[Callable[..., Any], Any]]]:
        """By length and the places of the words: a way to pick those, and the schemas by them."""
        by_length: dict[int, Any] = {}
        for schema in self.sentences.values():
            words = schema.words
            fixed = tuple(at for at, word in enumerate(words) if not isinstance(word, Variable))
            layouts = by_length.setdefault(len(words), {})
            pick, schemas = layouts.setdefault(fixed, (picker(fixed), {}))
            schemas.setdefault(pick(tuple(map(fold, words))), []).append(schema)
        return by_length

    def _fit(self, tokens: Tokens, typed: bool) -> Location | None:
        words = tokens
        for _ in ("as typed", "folded"):
            for pick, schemas in self._layouts.get(len(tokens), {}).values():
                for schema in schemas.get(pick(words), ()):
                    data = schema.as_spelled(tokens) if typed and schema.spellings else tokens
                    if schema.admits(data):
                        if Quoted in map(type, data):
                            data = [*map(as_token, data)]
                        return schema.number, schema.key(data)
            words = tuple(map(fold, tokens))
        return None

    def _aliased(self, tokens: Tokens) -> Location | None:
        meanings = list(self._aliases.get(tuple(map(fold, tokens)), ()))
        if len(meanings) > 1:
            choices = " or ".join(f'"{self.statement(*meaning)}"' for meaning in meanings)
            raise CredentError(f'"{spell(tokens)}" could mean {choices}', hint="tell it by code")
        return meanings[0] if meanings else None


def sentences_of(ruleset: Ruleset) -> Iterator[tuple[ModelRule | None, Pattern]]:
    """Each sentence with its rule, which is None for an alias."""
    return ((rule, pattern) for rule, pattern in _patterns_of(ruleset) if pattern.kind is None)


def _patterns_of(ruleset: Ruleset) -> list[tuple[ModelRule | None, Pattern]]:
    aliases = [(None, sentence) for _, sentence in ruleset.aliases]
    return [*[(rule, each) for rule in ruleset.rules for each in patterns_of(rule)], *aliases]


def describe(rule: str, place: Place | None) -> str:
    return rule if place is None else f"{place}, {rule}"


def _filled_from(sentence: Tokens, typed: Tokens) -> Iterator[list[Any]]:
    """The sentence with the data that was typed, counted from the left and from the right."""
    for shift in dict.fromkeys((0, len(typed) - len(sentence))):
        yield [
            typed[at] if isinstance(term, Variable) and 0 <= at < len(typed) else term
            for at, term in enumerate(sentence, shift)
        ]
