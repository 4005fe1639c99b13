"""A fit from end to end: the folds, the figures before and after, and the text of the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, field, frozen

from credent.errors import CredentError, Place
from credent.evaluation.figures import merits, summed_up
from credent.evaluation.labelled import Labelled, Positions
from credent.evaluation.page import Evaluated
from credent.evaluation.targets import YesOrNo
from credent.evaluation.trials import Progress, Trial
from credent.fitting.network import SentenceNetwork
from credent.fitting.objective import Objective, Sample
from credent.fitting.search import CfSearch
from credent.language.combining import with_text
from credent.language.renumbering import renumbered
from credent.loading import parse
from credent.model.rules import Ruleset
from credent.runtime.vectors import Floats
from credent.values.thresholds import TOLERANCE

FOLDS = 5
FEWEST_CASES = 2 * FOLDS

#: The most cases in a sample, and the most numbers.
_SAMPLE_CASES, _SAMPLE_NUMBERS = 8192, 2**22
#: A gain in accuracy and AUC together that is smaller than this is no help.
_LEAST_HELP = 0.005
#: The gain in accuracy for which another cutoff is suggested.
_WORTH_A_CUTOFF = 0.03


class CfChange(NamedTuple):
    rule: str
    conclusion: str
    before: float
    after: float


@frozen
class Fitted:
    rules: Ruleset = field(repr=False)
    changes: tuple[CfChange, ...]
    #: The expert's rules, on all the cases.
    before: Evaluated
    #: Each case was answered by rules that were fitted without it.
    after: Evaluated
    #: The rules that the cases would turn to the other sign.
    contradicted: tuple[str, ...]
    helped: bool
    #: What else the user should know, in sentences.
    notes: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.rules.text

    def as_data(self) -> dict[str, Any]:
        """Lists, dictionaries, text and numbers, ready for `json.dumps`."""
        return {
            "text": self.text,
            "changes": [each._asdict() for each in self.changes],
            "before": self.before.as_data(),
            "after": self.after.as_data(),
            "contradicted": self.contradicted,
            "helped": self.helped,
            "notes": self.notes,
        }


def fitted(rules: Ruleset, labelled: Labelled, progress: Progress) -> Fitted:
    _check_cases(labelled)
    bar = _Stages(progress, FOLDS + 3)
    trial = Trial(rules, labelled, progress=bar.next())
    network = SentenceNetwork(rules, labelled, bar.next())
    shuffled, folds = _folds(labelled.labels)
    every = _samples(network, labelled, shuffled)
    _check_network(network, labelled, every, trial.certainties[:, shuffled], shuffled)
    search, found, trials = CfSearch(network, labelled.target, bar.tick), [], []
    for fold in range(FOLDS):
        bar.next()
        found.append(search.best(_samples(network, labelled, shuffled[folds != fold])))
        own = _with_sizes(rules, network, search.sizes(found[-1]))
        trials.append(Trial(own, labelled, np.sort(shuffled[folds == fold])))
    bar.next()
    best = search.refined(found, every)
    new = _with_sizes(rules, network, search.sizes(best))
    text = renumbered(rules, [rule.cf for rule in new.inferences])
    new = parse(with_text(new).text if text is None else text, rules.name)
    changes = tuple(
        CfChange(old.name, str(old.conclusion), old.cf, cf)
        for old, cf in zip(rules.inferences, (round(rule.cf, 8) for rule in new.inferences))
        if abs(cf - old.cf) > 1e-6
    )
    against = (rules.inferences[network.free[at]].name for at in search.contradicted(best, every))
    before, after = summed_up(rules, labelled, [trial]), summed_up(new, labelled, trials)
    accuracies, areas = _gains(trial, trials)
    if before.auc is not None and not np.isnan(areas).all():
        # Each fold's certainties have a scale of their own, so they cannot be ranked together.
        after = evolve(after, auc=float(np.clip(before.auc + np.nanmean(areas), 0.0, 1.0)))
    gains = accuracies + np.nan_to_num(areas)
    helped = bool(gains.mean() > _LEAST_HELP and any(map(_is_beyond_chance, (gains, accuracies))))
    result = Fitted(new, changes, before, after, tuple(dict.fromkeys(against)), helped, ())
    notes = [*_findings(result, network.scope.affected)]
    if isinstance(labelled.target, YesOrNo):
        [certainties] = search.certainties(best, every)
        notes += _better_cutoff(certainties, labelled.labels[shuffled], labelled.target.cutoff)
    if text is None:
        notes.append("The numbers could not be changed in place, so the rules are written anew.")
    return evolve(result, notes=tuple(notes))


def _check_cases(labelled: Labelled) -> None:
    labels, target, place = labelled.labels, labelled.target, Place(labelled.batch.origin.name)
    if not target.statements:
        cause = f"{target.goal} is a LET, which has a value and no certainty to fit"
        raise CredentError(cause, hint="make the statement that it rests on the goal")
    if len(labels) < FEWEST_CASES:
        cause = f"too few rows to fit: {len(labels)} have a label, and it takes {FEWEST_CASES}"
        raise CredentError(cause, place)
    if (labels == labels[0]).all():
        cause = f'there is only one class: every label is "{target.classes[labels[0]]}"'
        raise CredentError(cause, place, "fitting needs cases of two classes or more")


def _folds(labels: Positions) -> tuple[Positions, Positions]:
    """The cases in a random order, and the fold of each. A class goes to the folds in turn."""
    shuffled, folds = np.random.RandomState(0).permutation(len(labels)), np.empty_like(labels)
    folds[np.argsort(labels[shuffled], kind="stable")] = np.arange(len(labels)) % FOLDS
    return shuffled, folds


def _samples(network: SentenceNetwork, labelled: Labelled, cases: Positions) -> list[Sample]:
    size = max(min(_SAMPLE_CASES, _SAMPLE_NUMBERS // len(network.told)), 256)
    parts = np.array_split(cases, -(-len(cases) // size))
    return [Sample(network.told.take(each, axis=1), labelled.labels[each]) for each in parts]


def _check_network(
    network: SentenceNetwork,
    labelled: Labelled,
    samples: Sequence[Sample],
    scored: Floats,
    cases: Positions,
) -> None:
    """With the expert's cfs, the network must give what `score` gave."""
    objective = Objective(network, labelled.target.sign, 0.0)
    found = np.hstack(objective.of_cases(objective.prior, samples).certainties)
    for goal, at in np.argwhere(np.abs(found - scored) > 1e-6)[:1]:
        cause = (
            f'the rules for "{labelled.target.statements[goal]}" cannot be fitted on this row:'
            " one fires more than once, for values that no heading names"
        )
        raise CredentError(cause, labelled.batch.place(cases[at]))


def _with_sizes(rules: Ruleset, network: SentenceNetwork, sizes: Floats) -> Ruleset:
    inferences = list(rules.inferences)
    for at, size in zip(network.free, sizes.tolist()):
        inferences[at] = evolve(inferences[at], cf=size if inferences[at].cf > 0 else -size)
    return evolve(rules, inferences=tuple(inferences))


def _gains(before: Trial, folds: Sequence[Trial]) -> Floats:
    """In each fold, what the accuracy has gained, and what the AUC has, or NaN if it has none."""
    gains = [
        merits(fold.certainties, fold.answers, fold.labels)
        - merits(before.certainties[:, fold.cases], before.answers[fold.cases], fold.labels)
        for fold in folds
    ]
    return np.array(gains).T


def _is_beyond_chance(gains: Floats) -> bool:
    return bool(gains.mean() > 2 * gains.std(ddof=1) / len(gains) ** 0.5)


def _findings(fit: Fitted, affected: Sequence[str]) -> Iterator[str]:
    if not fit.helped:
        yield "Fitting does not help on cases that it has not seen, or no more than chance might."
    if fit.after.accuracy <= fit.after.baseline:
        yield f'The fitted rules are no more accurate than always saying "{fit.after.commonest}".'
    for name in fit.contradicted:
        yield f"The cases contradict {name}: they would turn its sign, which fitting never does."
    if affected and fit.changes:
        names = ", ".join(dict.fromkeys(affected))
        yield f"Other rules read what has moved, and may now decide otherwise: {names}."


def _better_cutoff(certainties: Floats, labels: Positions, own: float) -> Iterator[str]:
    def accuracy(cutoff: float) -> float:
        return float(np.mean((certainties > cutoff + TOLERANCE) == labels))

    best = max(sorted(np.arange(-99, 100) / 100, key=lambda each: abs(each - own)), key=accuracy)
    if accuracy(best) > max(accuracy(own), labels.mean(), 1.0 - labels.mean()) + _WORTH_A_CUTOFF:
        yield f"With a cutoff of {best:g}, {accuracy(best):.1%} of these cases would be right."


class _Stages:
    """Progress through stages of about the same length. A search cannot know its own."""

    def __init__(self, progress: Progress, stages: int) -> None:
        self._progress, self._stages = progress, stages
        self._stage, self._done = -1, 0.0

    def next(self) -> Progress:
        self._stage, self._done = self._stage + 1, 0.0
        return self._show

    def tick(self) -> None:
        self._show(self._done + (1.0 - self._done) / 50)

    def _show(self, fraction: float) -> None:
        self._done = fraction
        if self._progress:
            self._progress((self._stage + fraction) / self._stages)
