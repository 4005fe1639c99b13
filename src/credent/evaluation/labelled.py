"""A table of cases in memory, with the right answer for each."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from credent.batch.frames import as_batch
from credent.batch.headings import sentence_column
from credent.batch.scores import ScoreOptions, as_headings
from credent.batch.scoring import Scoring
from credent.compiler.program import compiled, not_a_ruleset
from credent.errors import CredentError
from credent.evaluation.targets import Target, target_for
from credent.model.rules import Ruleset
from credent.tabular.arrow.batches import CaseBatch, TableOrigin
from credent.tabular.arrow.case_files import CaseFile, RowChoice, open_cases
from credent.tabular.cells import key_of
from credent.tabular.grid import find_column

Positions = NDArray[np.intp]


class Labelled(NamedTuple):
    #: The rows that have a label.
    batch: CaseBatch
    target: Target
    #: For each of them, the position of its label among the target's classes.
    labels: Positions
    #: How many rows have none.
    unlabelled: int
    #: The columns that are headed by one of the answers, and so are kept from the rules.
    withheld: tuple[str, ...]
    #: A way to score these rows by any rules that read the same columns.
    scoring: Callable[[Ruleset], Scoring]


def read_labelled(
    rules: Ruleset,
    cases: Any,
    label: str,
    goal: str | None,
    cutoff: float | None,
    options: Mapping[str, Any],
    encoding: str | None,
    sheet: str | None,
) -> Labelled:
    if not isinstance(rules, Ruleset):
        raise not_a_ruleset(rules)
    chosen = {**options, "ids": as_headings(options["ids"])}
    settings = ScoreOptions(**chosen, skip_calls=True).checked()
    if isinstance(cases, (str, os.PathLike)):
        file = open_cases(os.fspath(cases), encoding, sheet)
        headings, origin, contents = file.schema.names, file.origin, cache(file.contents)
        rows: Callable[[RowChoice], list[CaseBatch]] = cache(lambda choice: [_whole(file, choice)])
    else:
        headings, frame = as_batch(rules, cases)
        origin, contents, rows = frame.origin, cache(frame.distinct), lambda _: [frame]
    label, *fields = _path_to(str(label), headings, origin)
    # The rules must not see the answer, even under the heading of one of their own sentences.
    unread = {*[label] * (not fields), *settings.ids, *(rule.output for rule in rules.assignments)}
    read = [heading for heading in headings if heading not in unread]
    for heading in settings.ids:
        find_column(heading, headings, origin.place())
    settings = settings._replace(ids=())
    scoring = Scoring(rules, read, origin, settings, contents, rows)
    [batch] = rows(scoring.row_choice._replace(keep_empty=False))
    target = target_for(rules, scoring, goal, cutoff)
    label, column = _label_column(batch, label, fields)
    labels = column.answers(label, target.read_label).numbers(float, -1).astype(np.intp)
    if not len(kept := np.flatnonzero(labels >= 0)):
        raise origin.error(None, label, CredentError("no case has a label"))
    unlabelled, labels = len(batch) - len(kept), target.narrowed(labels[kept])
    batch = batch.take(kept) if unlabelled else batch
    withheld = () if rules.is_bayesian else _telling(target, rules, read, origin)
    read = [heading for heading in read if heading not in withheld]

    def scoring_by(other: Ruleset) -> Scoring:
        if other is rules and not withheld:
            return scoring
        return Scoring(other, read, origin, settings, contents, lambda _: [batch])

    return Labelled(batch, target, labels, unlabelled, withheld, scoring_by)


def _path_to(label: str, headings: Sequence[str], origin: TableOrigin) -> list[str]:
    """The label's heading and, if that is a column of records, the fields that lead to it."""
    if label in headings or (path := label.split("."))[0] not in headings:
        key = str if label in headings else key_of
        return [headings[find_column(label, headings, origin.place(), key)]]
    return path


def _label_column(batch: CaseBatch, heading: str, fields: Sequence[str]) -> tuple[str, CaseBatch]:
    if not fields:
        return heading, batch
    cells = batch.cells(heading)
    for name in fields:
        cells = [cell.get(name) if isinstance(cell, Mapping) else None for cell in cells]
    heading = ".".join([heading, *fields])
    texts = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    return heading, CaseBatch(
        pa.table({heading: texts}), TableOrigin(*batch.origin[:3]), batch.numbers
    )


def _telling(
    target: Target, rules: Ruleset, headings: Sequence[str], origin: TableOrigin
) -> tuple[str, ...]:
    program = compiled(rules)
    answers = {program.vocabulary.read(text)[:2] for text in target.statements}
    columns = filter(None, (sentence_column(program, each, origin) for each in headings))
    return tuple(column.heading for column in columns if column.location in answers)


def _whole(file: CaseFile, choice: RowChoice) -> CaseBatch:
    batches = [batch for batch, _ in file.batches(choice)]
    if not batches:
        raise CredentError("there is no case in it", file.origin.place())
    table = pa.concat_tables([each.frame for each in batches], promote_options="permissive")
    return CaseBatch(table, file.origin, np.concatenate([each.numbers for each in batches]))
