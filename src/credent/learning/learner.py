"""Naive Bayes, or certainty factors through MB and MD, from a table of examples."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any

from attrs import field, frozen

from credent.errors import CredentError
from credent.learning.counting import Folds
from credent.learning.estimates import bayes_scores, certainty_scores
from credent.learning.features import FeatureSelection
from credent.learning.writing import certainty_rules, probability_rules
from credent.loading import parse
from credent.model.rules import Ruleset
from credent.model.statements import quote
from credent.tabular.columns import read_coded_table

MAX_RULES = 500_000
MAX_BINS = MAX_FOLDS = 100
MAX_SMOOTHING = 1_000_000

#: For each method, the title of its file and the function that writes its rules.
_METHODS = {
    "bayes": ("Naive Bayes", probability_rules),
    "cf": ("Certainty factors", certainty_rules),
}


@frozen(slots=False)
class Learned:
    #: The rule file.
    text: str = field(repr=False)
    #: Cross-validated, for "bayes" and, if it was asked for, for "cf".
    accuracy: dict[str, float]
    #: The accuracy of always answering with the commonest class.
    baseline: float
    rows: int
    folds: int
    #: What was binned, and what was left out.
    notes: list[str]

    @cached_property
    def rules(self) -> Ruleset:
        return parse(self.text, "<learned>")


def learn(
    table: Any,
    target: str,
    *,
    method: str = "bayes",
    smoothing: float = 1.0,
    bins: int = 5,
    folds: int = 5,
    ignore: Collection[str] = (),
    categories: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Learned:
    """Rules that tell the `target` column from the others, in a CSV file, a workbook or a frame.

    `smoothing` is added to every count. The columns in `categories` are neither binned nor taken
    for ids.
    """
    if method not in _METHODS:
        raise CredentError(f'the method is "bayes" or "cf", and not {method!r}')
    _check_range("smoothing", smoothing, Real, 0, MAX_SMOOTHING)
    _check_range("bins", bins, Integral, 2, MAX_BINS)
    _check_range("folds", folds, Integral, 2, MAX_FOLDS)
    examples = read_coded_table(table, encoding, sheet)
    selection = FeatureSelection(examples, target, bins, ignore, categories)
    size = len(selection.target.values) * sum(len(each.values) for each in selection.features)
    if size > MAX_RULES:
        cause = f"this would make {size:,} rules, and the limit is {MAX_RULES:,}"
        raise CredentError(cause, examples.place, "leave columns out with --ignore (ignore=)")
    split, smoothing = Folds(selection.target, selection.features, folds), float(smoothing)
    accuracy = {"bayes": split.accuracy(partial(bayes_scores, smoothing=smoothing))}
    if method == "cf":
        accuracy["cf"] = split.accuracy(partial(certainty_scores, smoothing=smoothing))
    counts, (title, write) = split.counts(), _METHODS[method]
    origin = f"{split.rows:,} rows of {quote(examples.grid.label)}"
    comment = f"# {title} from {origin}, with a smoothing of {smoothing:g}."
    rules = write(selection.target, selection.features, counts, smoothing)
    text = "\n".join([comment, "", *rules]) + "\n"
    return Learned(
        text, accuracy, max(counts.priors), split.rows, len(split.parts), selection.notes
    )


def _check_range(name: str, given: Any, kind: type, least: int, most: int) -> None:
    if not (isinstance(given, kind) and least <= given <= most):  # type: ignore[operator]
        number = "a whole number" if kind is Integral else "a number"
        raise CredentError(f"{name} is {number} from {least} to {most:,}, and {given!r} is not")
