"""Reads a mapping of many facts, a table at a time.

Most facts are a name and a predicate, or two names with a relation between them. Those are split
at spaces, and each name, predicate and term is read once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from credent.compiler.program import Program
from credent.compiler.told import FactChange
from credent.errors import CredentError
from credent.model.statements import FULL_STOPS, split_quoted
from credent.values.terms import read_certainty

#: Certainties by table and key.
Certainties = dict[int, dict[Any, float]]


def by_table(
    program: Program, facts: Mapping[Any, Any], change: Callable[[Any, Any], FactChange]
) -> Certainties:
    """The same as a `change` for each fact. That is called for those that cannot be split."""
    vocabulary, batch = program.vocabulary, Certainties()
    by_predicate, by_relation = vocabulary.by_predicate, vocabulary.by_relation
    predicates: dict[str, dict[Any, float]] = {}
    # One object for each name saves memory, and lets every later look-up compare by identity.
    names: dict[str, Any] = {}
    terms: dict[tuple[type, Any], float] = {}
    read_token = vocabulary.read_token
    for sentence, cf in facts.items():
        try:
            subject, _, predicate = sentence.partition(" ")
            if type(cf) is not float or not -1.0 <= cf <= 1.0:
                if (given := (type(cf), cf)) not in terms:
                    terms[given] = read_certainty(cf, program.terms)
                cf = terms[given]
        except (AttributeError, TypeError, CredentError):
            subject = predicate = ""
        if (name := names.get(subject)) is None:
            if subject and subject[0] == '"':
                subject, predicate = split_quoted(sentence)
            if (name := names.get(subject)) is None:
                name = names[subject] = read_token(subject)
        if name is not None:
            if (told := predicates.get(predicate)) is not None:
                told[name] = cf or 0.0
                continue
            if table := by_predicate.get(predicate):
                told = predicates[predicate] = batch.setdefault(table, {})
                told[name] = cf or 0.0
                continue
            relation, _, last = predicate.rpartition(" ")
            if (table := by_relation.get(relation)) and last[-1:] not in FULL_STOPS:
                if (other := names.get(last)) is None:
                    other = names[last] = read_token(last)
                if other is not None:
                    batch.setdefault(table, {})[name, other] = cf or 0.0
                    continue
        table, key, checked, _ = change(sentence, cf)
        batch.setdefault(table, {})[key] = checked  # type: ignore[assignment]
    return batch
