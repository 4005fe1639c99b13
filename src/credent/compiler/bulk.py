"""Reads a mapping of many facts, for the sentences that can be parsed by splitting at spaces.

Most facts are a name and a predicate, or two names with a relation between them. The names are
checked afterwards, all at once.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from credent.compiler.vocabulary import Vocabulary

#: Certainties by table and key.
Certainties = dict[int, dict[Any, float]]


def split_facts(
    vocabulary: Vocabulary, facts: Mapping[Any, Any]
) -> tuple[Certainties, list[tuple[Any, Any]]]:
    """The facts that were read, and those that need the full parser."""
    by_predicate, by_relation = vocabulary.by_predicate, vocabulary.by_relation
    predicates: dict[str, dict[Any, Any]] = {}
    relations: dict[str, dict[Any, Any]] = {}
    # One object for each name saves memory, and lets every later look-up compare by identity.
    names: dict[str, str] = {}
    once, others = names.setdefault, []
    try:
        for sentence, cf in facts.items():
            subject, _, predicate = sentence.partition(" ")
            if not -1.0 <= cf <= 1.0:
                raise TypeError
            if predicate in predicates:
                predicates[predicate][once(subject, subject)] = cf
            elif predicate in by_predicate:
                predicates[predicate] = {once(subject, subject): cf}
            else:
                relation, _, other = predicate.rpartition(" ")
                if relation in relations:
                    relations[relation][once(subject, subject), once(other, other)] = cf
                elif relation in by_relation:
                    relations[relation] = {(once(subject, subject), once(other, other)): cf}
                else:
                    others.append((sentence, cf))
    except (AttributeError, TypeError, ValueError, ArithmeticError):
        return {}, list(facts.items())
    batch = {by_predicate[predicate]: told for predicate, told in predicates.items()}
    batch.update((by_relation[relation], told) for relation, told in relations.items())
    as_typed = _are_words(names) and not vocabulary.respells_any(names)
    if batch and not (as_typed and _made_floats(batch, facts.values())):
        return {}, list(facts.items())
    return batch, others


def _are_words(names: Collection[str]) -> bool:
    return "".join(names).isascii() and all(map(str.isidentifier, names))


def _made_floats(batch: Certainties, certainties: Collection[Any]) -> bool:
    """False unless all are plain numbers."""
    kinds = set(map(type, certainties))
    if not kinds <= {float, int}:
        return False
    if int in kinds:
        for told in batch.values():
            told.update(zip(told, [*map(float, told.values())]))
    return True
