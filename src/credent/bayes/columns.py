"""The columns of a table of cases, as evidence."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from attrs import frozen

from credent.bayes.cells import NO_NUMBER, cell_text, words_of
from credent.bayes.weighing import read_presence
from credent.compiler.evidence import Key, Observation, Question, key_of
from credent.compiler.hypotheses import BayesModel
from credent.errors import UnknownStatement, is_typo, nearest
from credent.model.statements import spell


@frozen
class ColumnReader:
    """Turns a cell into an observation, or into None where it is unknown."""

    read: Callable[[str], Observation | None]
    #: The questions that its cells can answer.
    questions: frozenset[Question]

    def __call__(self, cell: object) -> Observation | None:
        text = cell_text(cell)
        return self.read(text) if text else None


def column_reader(model: BayesModel, heading: str) -> ColumnReader | None:
    """For a heading that is a sentence of evidence, or the subject of some. None for any other."""
    if not heading.strip():
        return None
    subject = key_of(words_of(heading))
    if values := model.subjects.get(subject):
        questions = frozenset(each.question for each in values.values())
        return ColumnReader(partial(_read_value, model, heading, subject), questions)
    if model.alternatives.read(heading):
        return None
    with suppress(UnknownStatement):
        questions = frozenset({model.read(heading).question})
        return ColumnReader(partial(_read_answer, model, heading), questions)
    _refuse_near_miss(model, heading)
    return None


def _read_answer(model: BayesModel, sentence: str, cell: str) -> Observation | None:
    present = read_presence(cell)
    return None if present is None else model.read(sentence, present)


def _read_value(model: BayesModel, heading: str, subject: Key, cell: str) -> Observation | None:
    if observation := model.observation((*subject, "is", *key_of(words_of(cell))), True):
        return observation
    return None if cell.casefold() in NO_NUMBER else model.read(f"{heading} is {cell}")


def _refuse_near_miss(model: BayesModel, heading: str) -> None:
    match = nearest(heading, [*map(str, model.evidence.values()), *map(spell, model.subjects)])
    if match and is_typo(heading, match):
        raise UnknownStatement(f'no rule mentions "{heading}"', hint=f'did you mean "{match}"?')
