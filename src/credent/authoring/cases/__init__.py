"""Test cases for rules: facts, with the certainties that an expert expects from them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from credent.authoring.cases.judges import Judge, judge_for
from credent.authoring.cases.reading import load_cases, parse_cases
from credent.authoring.cases.records import CaseOutcome, CasesReport, ExpertCase, Failure
from credent.errors import CredentError
from credent.files import FilePath
from credent.model.rules import Ruleset
from credent.runtime import Options

__all__ = ["load_cases", "parse_cases", "run_cases"]


def run_cases(
    rules: Ruleset,
    cases: FilePath | Iterable[ExpertCase],
    *,
    threshold: float | None = None,
) -> CasesReport:
    """Runs some cases, or a file of them, against the rules. No CALL is made.

    A case's own THRESHOLD comes before `threshold`.
    """
    judge, threshold = judge_for(rules), Options(threshold).checked().threshold
    if isinstance(cases, (str, os.PathLike)):
        cases = load_cases(cases, rules)
    outcomes = tuple(CaseOutcome(case, tuple(_failures(judge, case, threshold))) for case in cases)
    return CasesReport(outcomes, tuple(dict.fromkeys(judge.never_fired())))


def _failures(judge: Judge, case: ExpertCase, threshold: float | None) -> Iterator[Failure]:
    try:
        yield from judge.failures(case, threshold if case.threshold is None else case.threshold)
    except CredentError as error:
        yield Failure(f"the run stopped: {error}", case.place)
