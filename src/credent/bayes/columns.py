"""The columns of a table of cases, as evidence."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from credent.bayes.evidence import EvidenceGroup, Observation, key_of, read_bin, value_key, words_of
from credent.bayes.hypotheses import BayesModel
from credent.bayes.weighing import read_presence
from credent.errors import UnknownStatement
from credent.model.statements import spell
from credent.values.cells import is_blank, is_no_number, usual_width
from credent.values.near_misses import typo_of
from credent.values.notation import Notation


class ColumnReader(NamedTuple):
    """Turns a cell into an observation, or into None where it is unknown."""

    read: Callable[[str], Observation | None]
    #: The groups of evidence that its cells speak of.
    questions: frozenset[EvidenceGroup]
    #: How it writes its numbers, if they must be sorted into bins.
    notation: Notation | None = None


def column_reader(model: BayesModel, heading: str) -> ColumnReader | None:
    """For a heading that is a sentence of evidence, or the subject of some. None for any other."""
    if not heading.strip():
        return None
    if key_of(words_of(heading)) in model.subjects:
        return _value_reader(model, heading)
    if model.alternatives.read(heading):
        return None
    with suppress(UnknownStatement):
        return _answer_reader(model, heading)
    known = [*map(str, model.evidence.values()), *map(spell, model.subjects)]
    if match := typo_of(heading, known):
        raise UnknownStatement(f'no rule mentions "{heading}"', hint=f'did you mean "{match}"?')
    return None


def _answer_reader(model: BayesModel, sentence: str) -> ColumnReader:
    def read(cell: str) -> Observation | None:
        present = None if is_blank(cell) else read_presence(usual_width(cell))
        return None if present is None else model.read(sentence, present)

    return ColumnReader(read, frozenset({model.read(sentence).question}))


def _value_reader(model: BayesModel, heading: str) -> ColumnReader:
    subject = key_of(words_of(heading))
    values = model.subjects[subject]
    by_key = {value_key(spell(value)): value for value in values}
    has_bins = any(each.low != each.high for each in filter(None, map(read_bin, values)))
    notation = Notation() if has_bins else None

    def read(cell: str) -> Observation | None:
        cell = notation.plain(cell) if notation else cell
        if observation := model.observation((*subject, "is", *key_of(words_of(cell))), True):
            return observation
        if value := by_key.get(value_key(cell)):
            return model.observation((*subject, "is", *value), True)
        return None if is_no_number(cell) else model.read(f"{heading} is {cell}")

    return ColumnReader(read, frozenset(each.question for each in values.values()), notation)
