"""From the answers of one trial, or of several on different cases, to the figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from credent.evaluation.labelled import Labelled
from credent.evaluation.page import Evaluated
from credent.evaluation.results import HitRate, MissedCase, RuleHitRate
from credent.evaluation.targets import Target, YesOrNo
from credent.evaluation.trials import Trial
from credent.language.writing import spell_outcomes
from credent.model.rules import Assignment, Inference, Ruleset
from credent.runtime.vectors import Floats
from credent.values.terms import RANKED_PLACES, TERMS, term_for

_WORST = 5
_ROC_POINTS = 200


def summed_up(rules: Ruleset, labelled: Labelled, trials: Sequence[Trial]) -> Evaluated:
    target, names = labelled.target, labelled.target.classes
    labels, answers, certainties = (
        np.concatenate([getattr(each, part) for each in trials], axis=-1)
        for part in ("labels", "answers", "certainties")
    )
    pairs, counts = np.unique(labels * len(names) + answers, return_counts=True)
    confusion: dict[str, dict[str, int]] = {}
    for pair, count in zip(pairs.tolist(), counts.tolist()):
        confusion.setdefault(names[pair // len(names)], {})[names[pair % len(names)]] = count
    labelled_as, said, hits = (
        np.bincount(each, minlength=len(names)).tolist()
        for each in (labels, answers, labels[labels == answers])
    )
    met = [at for at in range(len(names)) if labelled_as[at] or said[at]]
    auc = mean_auc(certainties, labels)
    has_curve = isinstance(target, YesOrNo) and auc is not None
    return Evaluated(
        name=rules.name,
        goal=target.goal,
        cases=len(labels),
        unlabelled=labelled.unlabelled,
        withheld=labelled.withheld,
        accuracy=sum(hits) / len(labels),
        baseline=max(labelled_as) / len(labels),
        commonest=names[labelled_as.index(max(labelled_as))],
        confusion=confusion,
        precision={names[at]: hits[at] / said[at] if said[at] else None for at in met},
        recall={names[at]: hits[at] / labelled_as[at] if labelled_as[at] else None for at in met},
        auc=auc,
        roc=_thinned(*_roc(certainties[0], labels == 1)) if has_curve else (),
        terms={} if rules.is_bayesian else _terms(target, certainties, labels, answers),
        rules=tuple(_rules(rules, trials)),
        misses=tuple(_worst_misses(labelled, trials)),
    )


def mean_auc(certainties: Floats, labels: Any) -> float | None:
    """How often a case of a class is more certain of it than another case is. A tie is half."""
    areas = []
    for number, row in enumerate(certainties, 1):
        if 0 < np.count_nonzero(labels == number) < len(labels):
            false, true = _roc(row, labels == number)
            areas.append(float(np.diff(false) @ (true[1:] + true[:-1])) / 2)
    return sum(areas) / len(areas) if areas else None


def merits(certainties: Floats, answers: Any, labels: Any) -> Floats:
    """The accuracy, and the AUC or NaN if there is none."""
    return np.array([np.mean(answers == labels), mean_auc(certainties, labels)], float)


def _roc(certainties: Floats, is_yes: Any) -> tuple[Floats, Floats]:
    steps, at = np.unique(-certainties.round(RANKED_PLACES), return_inverse=True)
    false, true = (
        np.append(0, np.bincount(at[side], minlength=len(steps)).cumsum()) / side.sum()
        for side in (~is_yes, is_yes)
    )
    return false, true


def _thinned(false: Floats, true: Floats) -> tuple[tuple[float, float], ...]:
    _, kept = np.unique(((false + true) * _ROC_POINTS / 2).round(), return_index=True)
    kept = np.union1d(kept, [len(false) - 1])
    return tuple(zip(false[kept].tolist(), true[kept].tolist()))


def _terms(target: Target, certainties: Floats, labels: Any, answers: Any) -> dict[str, HitRate]:
    """The goal's term is right if the label is on its side, and a leader's if it is the label."""
    if not target.statements:
        return {}
    is_right = answers == labels
    if isinstance(target, YesOrNo):
        said = certainties[0]
    else:
        said, is_right = certainties.max(axis=0)[answers > 0], is_right[answers > 0]
    cfs, at = np.unique(said, return_inverse=True)
    terms = np.array([*map(term_for, cfs.tolist())], object)[at]
    rates = {}
    for term in sorted(set(terms), key=lambda each: -TERMS[each]):
        is_so = terms == term
        has_side = isinstance(target, YesOrNo) and TERMS[term]
        right = labels == (TERMS[term] > 0) if has_side else is_right
        rates[term] = HitRate(int(is_so.sum()), int(right[is_so].sum()))
    return rates


def _rules(rules: Ruleset, trials: Sequence[Trial]) -> Iterator[RuleHitRate]:
    fired = sum((each.fired for each in trials), Counter[int]())
    right = sum((each.right for each in trials), Counter[int]())
    listed: Sequence[Inference | Assignment] = (*rules.inferences, *rules.assignments)
    for at, rule in enumerate(listed):
        yield RuleHitRate(
            rule.name, "; ".join(spell_outcomes(evolve(rule, reason=None))), fired[at], right[at]
        )


def _worst_misses(labelled: Labelled, trials: Sequence[Trial]) -> Iterator[MissedCase]:
    """Those in which the answer was furthest ahead of the label; for an output, the first."""
    target, found = labelled.target, []
    for number, trial in enumerate(trials):
        wrong = np.flatnonzero(trial.answers != trial.labels)
        lag = np.zeros(len(wrong))
        if target.statements:
            rivals = np.vstack([np.full(len(wrong), target.cutoff), trial.certainties[:, wrong]])
            lag = rivals[trial.labels[wrong], np.arange(len(wrong))] - rivals.max(axis=0)
        worst = np.argsort(lag, kind="stable")[:_WORST]
        found += [(lag[at], trial.cases[wrong[at]], number, wrong[at]) for at in worst]
    for _, case, number, at in sorted(found)[:_WORST]:
        trial = trials[number]
        label, answer = target.classes[trial.labels[at]], target.classes[trial.answers[at]]
        yield MissedCase(labelled.batch.place(case), label, answer, trial.proofs(at))
