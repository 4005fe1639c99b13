"""The columns of a table of cases, as evidence."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from attrs import frozen

from credent.bayes.evidence import (
    EvidenceGroup,
    Observation,
    SentenceKey,
    key_of,
    read_bin,
    value_key,
    words_of,
)
from credent.bayes.hypotheses import BayesModel
from credent.bayes.weighing import read_presence
from credent.errors import UnknownStatement
from credent.model.statements import spell
from credent.values.cells import is_blank, is_no_number, usual_width
from credent.values.near_misses import typo_of


@frozen
class ColumnReader:
    """Turns a cell into an observation, or into None where it is unknown."""

    read: Callable[[str], Observation | None]
    #: The groups of evidence that its cells speak of.
    questions: frozenset[EvidenceGroup]
    #: Whether its cells are numbers that must be sorted into bins.
    has_bins: bool = False


def column_reader(model: BayesModel, heading: str) -> ColumnReader | None:
    """For a heading that is a sentence of evidence, or the subject of some. None for any other."""
    if not heading.strip():
        return None
    subject = key_of(words_of(heading))
    if values := model.subjects.get(subject):
        questions = frozenset(each.question for each in values.values())
        by_key = {value_key(spell(value)): value for value in values}
        has_bins = any(each.low != each.high for each in filter(None, map(read_bin, values)))
        read = partial(_read_value, model, heading, subject, by_key)
        return ColumnReader(read, questions, has_bins)
    if model.alternatives.read(heading):
        return None
    with suppress(UnknownStatement):
        questions = frozenset({model.read(heading).question})
        return ColumnReader(partial(_read_answer, model, heading), questions)
    known = [*map(str, model.evidence.values()), *map(spell, model.subjects)]
    if match := typo_of(heading, known):
        raise UnknownStatement(f'no rule mentions "{heading}"', hint=f'did you mean "{match}"?')
    return None


def _read_answer(model: BayesModel, sentence: str, cell: str) -> Observation | None:
    present = None if is_blank(cell) else read_presence(usual_width(cell))
    return None if present is None else model.read(sentence, present)


def _read_value(
    model: BayesModel,
    heading: str,
    subject: SentenceKey,
    values: Mapping[SentenceKey, SentenceKey],
    cell: str,
) -> Observation | None:
    if observation := model.observation((*subject, "is", *key_of(words_of(cell))), True):
        return observation
    if value := values.get(value_key(cell)):
        return model.observation((*subject, "is", *value), True)
    return None if is_no_number(cell) else model.read(f"{heading} is {cell}")
