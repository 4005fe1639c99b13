"""Finds a sentence's statement without parsing it, if its words are spelled as a rule has them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from credent.compiler.schemas import SentenceSchema, picker
from credent.model.statements import FULL_STOPS, fold, read_token, spell, spell_token, without_not

#: A table, a key, and a sign that is -1.0 where the text said `is not`. One is made for each fact
#: that is told, so it is a plain tuple.
Reading = tuple[int, Any, float]

#: Picks out the words at some positions, and has the schemas that are known by those words.
#: With each is whether some data would not fit it, or would spell `is not`.
_Layout = tuple[Callable[[Any], Any], dict[Any, tuple[SentenceSchema, bool]]]

_WORD = re.compile(r'"[^"]*"(?![^ ])|[^ ]+')


class Splitter:
    """Cuts text at its spaces, looks up the rule's own words, and reads the others as data."""

    def __init__(self, schemas: Iterable[SentenceSchema], spelled: Mapping[str, Any]) -> None:
        """`spelled` has the folded forms of the data that is read as a rule spells it."""
        #: The token for a word where any data may stand, or None if that takes the whole sentence.
        self.read_token = partial(_unless_respelled, spelled) if spelled else read_token
        #: The sentences without data.
        self.propositions: dict[str, Reading] = {}
        #: The tables whose only data is the first token, by the text that follows it.
        self.by_predicate: dict[str, int] = {}
        #: The rest, by the number of words and the places of the data.
        self._layouts: dict[int, dict[tuple[int, ...], _Layout]] = {}
        #: Those of the rest that take any first and last token, by the text between.
        self.by_relation: dict[str, int] = {}
        for schema in schemas:
            self._add(schema)

    def split(self, text: str) -> Reading | None:
        """What `Vocabulary.read` gives, or None if the text must be parsed."""
        if text in self.propositions:
            return self.propositions[text]
        subject, _, predicate = text.partition(" ")
        if (table := self.by_predicate.get(predicate)) is None and text[:1] == '"':
            subject, predicate = split_quoted(text)
            table = self.by_predicate.get(predicate)
        if table and (name := self.read_token(subject)) is not None:
            return table, name, 1.0
        return self.split_words(text, self.read_token)

    def split_words(self, text: str, read: Callable[[str], Any]) -> Reading | None:
        """For a sentence with data in any places. `read` gives what `read_token` does."""
        words = _WORD.findall(text) if '"' in text else text.split(" ")
        if (layouts := self._layouts.get(len(words))) is None or words[-1][-1:] in FULL_STOPS:
            return None
        for pick, schemas in layouts.values():
            if found := schemas.get(pick(words)):
                schema, is_choosy = found
                for at in schema.places:
                    words[at] = token = read(words[at])
                    if token is None:
                        return None
                if is_choosy and (without_not(words) or not schema.admits(words)):
                    return None
                return schema.number, schema.key(words), 1.0
        return None

    def _add(self, schema: SentenceSchema) -> None:
        words, places = schema.words, schema.places
        if not places:
            self.propositions[spell(words)] = schema.number, (), 1.0
        elif places == (0,) and len(words) > 1 and schema.admits_any and not without_not(words):
            self.by_predicate[spell(words[1:])] = schema.number
        else:
            fixed = [at for at in range(len(words)) if at not in places]
            layouts = self._layouts.setdefault(len(words), {})
            pick, schemas = layouts.setdefault(places, (picker(fixed), {}))
            is_choosy = not schema.admits_any or any(
                (at in places or fold(words[at]) == "is")
                and (at + 1 in places or fold(words[at + 1]) == "not")
                for at in range(1, len(words) - 2)
            )
            schemas[pick([*map(spell_token, words)])] = schema, is_choosy
            if places == (0, len(words) - 1) and fixed and not is_choosy:
                self.by_relation[spell(words[1:-1])] = schema.number


def split_quoted(sentence: str) -> tuple[str, str]:
    """The name in quotes with which a sentence opens, and the rest."""
    name, _, rest = sentence.partition('" ')
    return f'{name}"', rest


def _unless_respelled(spelled: Mapping[str, Any], word: str) -> Any:
    name = read_token(word)
    return name if spelled.get(fold(name), name) == name else None
