"""The cfs of a ruleset, fitted to cases whose right answers are known.

`scope` finds the rules that can move the goal, and `network` makes plain sentences of them.
`objective` says how well some cfs explain the labels, `search` finds the best, and `fitter`
cross-validates that and writes the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from credent.batch import require
from credent.model.rules import Ruleset

if TYPE_CHECKING:
    from credent.fitting.fitter import Fitted

__all__ = ["fit"]


def fit(
    rules: Ruleset,
    cases: Any,
    *,
    label: str,
    goal: str | None = None,
    cutoff: float | None = None,
    threshold: float | None = None,
    ids: str | Iterable[str] = (),
    strict: bool = True,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Fitted:
    """The rules with the cfs that best explain the labels. The parameters are those of `evaluate`.

    No cf changes its sign. A rule that is `{fixed}`, or has a cf of 1 or -1, is left alone.
    """
    require("fit", "credent.fit")
    from credent.evaluation.labelled import read_labelled
    from credent.fitting.fitter import fitted
    from credent.fitting.scope import check_kind

    check_kind(rules)
    options = {"threshold": threshold, "ids": ids, "strict": strict}
    labelled = read_labelled(rules, cases, label, goal, cutoff, options, encoding, sheet)
    return fitted(rules, labelled, progress)
