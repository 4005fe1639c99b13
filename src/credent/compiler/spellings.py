"""The words that a rule spells out in a place where another sentence has a variable.

A sentence's own words match in any letter case, and `soil is ?state` must not end that for
`soil is wet`. So `Wet` is read as `wet` there. To keep joins whole, it is read so in every place to
or from which a variable carries that value.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from credent.compiler.schemas import SentenceSchema
from credent.model.expressions import Constant, operands_of
from credent.model.rules import Ruleset
from credent.model.statements import Quoted, Variable, as_token, fold
from credent.model.value_flow import Places, RuleVariable, Slot, comparing, shape_of


def share_spellings(
    ruleset: Ruleset, schemas: Mapping[tuple[Any, ...], SentenceSchema]
) -> Iterator[tuple[str, str]]:
    """Fill in the `spellings` of each sentence's schema, and give the words that are spelled twice.

    Such a word is compared as typed. So is one in quotes, where the rules spell it otherwise too.
    """
    spelled: dict[Hashable, list[str]] = {}
    for sentence, schema in schemas.items():
        for at in schema.places:
            if isinstance(sentence[at], str):
                spelled.setdefault(Slot(shape_of(sentence), at), []).append(sentence[at])
    if not spelled:
        return
    places, compared = Places(ruleset), _compared_words(ruleset)
    by_words = {shape_of(sentence): schema for sentence, schema in schemas.items()}
    while spelled:
        reached = places.spread([next(iter(spelled))])
        words = [word for node in reached for word in spelled.pop(node, ())]
        yield from _spelled_twice(words)
        slots = [node for node in reached if isinstance(node, Slot)]
        # The fields of a class are never respelled, so a join with one needs the word as typed.
        if all(slot.owner in by_words for slot in slots):
            others = [word for node in reached for word in compared.get(node, ())]
            spellings = _spelled_once(words, others)
            for slot in slots:
                by_words[slot.owner].spellings[slot.field] = spellings  # type: ignore[index]


def _spelled_once(words: list[str], others: list[str]) -> dict[str, str]:
    spellings = {fold(word): as_token(word) for word in words}
    for word in (*words, *others):
        if spellings.get(fold(word), word) != word:
            del spellings[fold(word)]
    return spellings


def _spelled_twice(words: list[str]) -> Iterator[tuple[str, str]]:
    first: dict[str, str] = {}
    for word in sorted(word for word in words if type(word) is not Quoted):
        if first.setdefault(fold(word), word) != word:
            yield first[fold(word)], word


def _compared_words(ruleset: Ruleset) -> dict[Hashable, list[str]]:
    """The words that each variable is compared with."""
    words: dict[Hashable, list[str]] = {}
    for rule in ruleset.rules:
        for sides in map(operands_of, comparing(rule)):
            constants = [side.value for side in sides if isinstance(side, Constant)]
            for variable in (side for side in sides if isinstance(side, Variable)):
                words.setdefault(RuleVariable(rule.name, variable.name), []).extend(constants)
    return words
