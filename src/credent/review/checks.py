"""How each further kind of record is replayed: one function a kind."""

from __future__ import annotations

from collections.abc import Callable

from credent.review.ledger import close
from credent.review.rerunning import Rerun, consult_case
from credent.review.story import Entry


def check(entry: Entry, rerun: Rerun) -> None:
    kind = entry.record["event"]
    if kind not in _CHECKS:
        what = f"the kind {kind}, which this release cannot replay"
        rerun.findings.leave_unchecked(entry.line, what)
    elif "masked" in rerun.opening:
        what = f"the kind {kind}, which needs the text of the rules that masking left out"
        rerun.findings.leave_unchecked(entry.line, what)
    else:
        with rerun.findings.guarding(entry.line):
            _CHECKS[kind](entry, rerun)


def _check_case(entry: Entry, rerun: Rerun) -> None:
    line, case = entry
    result = consult_case(rerun.rules.runnable, case, rerun.options)
    recorded = {each["statement"]: each["cf"] for each in case["conclusions"]}
    for statement in dict.fromkeys((*recorded, *result)):
        if not close(cf := result[statement], said := recorded.get(statement, 0.0)):
            rerun.findings.differ(line, f"{statement} is {cf:.12g}, and not {said:.12g}")


_CHECKS: dict[str, Callable[[Entry, Rerun], None]] = {"case.scored": _check_case}
