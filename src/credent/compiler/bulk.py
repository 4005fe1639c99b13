"""Reads a mapping of many facts, a table at a time.

It splits sentences as `Splitter` does, but reads each name, predicate and term only once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from credent.compiler.program import Program
from credent.compiler.splitting import split_quoted
from credent.compiler.told import FactChange
from credent.errors import CredentError
from credent.model.statements import FULL_STOPS
from credent.values.terms import read_certainty

#: Certainties by table and key.
Certainties = dict[int, dict[Any, float]]


def by_table(
    program: Program, facts: Mapping[Any, Any], change: Callable[[Any, Any], FactChange]
) -> Certainties:
    """The same as a `change` for each fact. That is called for those that cannot be split."""
    splitter, batch = program.vocabulary.splitter, Certainties()
    by_predicate, by_relation = splitter.by_predicate, splitter.by_relation
    read_token = splitter.read_token
    propositions, split_words = splitter.propositions, splitter.split_words
    predicates: dict[str, dict[Any, float]] = {}
    # One object for each name saves memory, and lets every later look-up compare by identity.
    names: dict[str, Any] = {}
    terms: dict[tuple[type, Any], float] = {}

    def read(word: str) -> Any:
        if (name := names.get(word)) is None:
            name = names[word] = read_token(word)
        return name

    for sentence, cf in facts.items():
        try:
            subject, _, predicate = sentence.partition(" ")
            if type(cf) is not float or not (cf >= -1.0 and cf <= 1.0):
                if isinstance(cf, float):
                    number = float(cf)
                    cf = number if number >= -1.0 and number <= 1.0 else read_certainty(cf)
                elif (given := (type(cf), cf)) in terms:
                    cf = terms[given]
                else:
                    cf = terms[given] = read_certainty(cf, program.terms)
            if (name := names.get(subject)) is None:
                if subject[0] == '"':
                    subject, predicate = split_quoted(sentence)
                if (name := names.get(subject)) is None:
                    name = names[subject] = read_token(subject)
        except (AttributeError, IndexError, TypeError, CredentError):
            reading = None
        else:
            if name is not None:
                if (told := predicates.get(predicate)) is not None:
                    told[name] = cf or 0.0
                    continue
                if table := by_predicate.get(predicate):
                    told = predicates[predicate] = batch.setdefault(table, {})
                    told[name] = cf or 0.0
                    continue
                relation, _, last = predicate.rpartition(" ")
                table = by_relation.get(relation)
                if table and last[-1:] not in FULL_STOPS and (other := read(last)) is not None:
                    batch.setdefault(table, {})[name, other] = cf or 0.0
                    continue
            reading = propositions.get(sentence) or split_words(sentence, read)
        if reading:
            table, key, _ = reading
        else:
            table, key, cf, _ = change(sentence, cf)
        batch.setdefault(table, {})[key] = cf or 0.0
    return batch
