"""How good the rules are, on cases whose right answers are known.

`labelled` reads the cases, and `targets` says what their labels mean. `trials` scores them, with
the `witnesses` that show which rules fired. `figures` sums that up, and `page` draws it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from credent.batch import require
from credent.model.rules import Ruleset

if TYPE_CHECKING:
    from credent.evaluation.page import Evaluated

__all__ = ["evaluate"]


def evaluate(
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
) -> Evaluated:
    """How often the rules give the answer that stands in the column `label`.

    `cases` is a frame, or the path of a file that `credent score` reads. With a statement as the
    `goal`, the label is yes or no, and a certainty above `cutoff` is yes. With a sentence that has
    a variable, or a LET, the label is its value. Without a goal, the label names the conclusion
    that should lead. No CALL is made. `progress` is called with the fraction that is done.
    """
    require("frames", "credent.evaluate")
    from credent.evaluation.figures import summed_up
    from credent.evaluation.labelled import read_labelled
    from credent.evaluation.trials import Trial

    options = {"threshold": threshold, "ids": ids, "strict": strict}
    labelled = read_labelled(rules, cases, label, goal, cutoff, options, encoding, sheet)
    return summed_up(rules, labelled, [Trial(rules, labelled, progress=progress)])
