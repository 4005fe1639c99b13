"""Bayes' rule, one observation at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import exp, fsum, log, log2
from operator import mul

from credent.bayes.evidence import EvidenceGroup, EvidenceItem, Observation
from credent.bayes.hypotheses import BayesModel
from credent.errors import CredentError

_LOG_UNIT = 2.0**80

#: Stands for the logarithm of 0. No amount of other evidence adds up to half of it.
_RULED_OUT = -(2**256)


class Updater:
    """Prior times likelihoods, for each hypothesis.

    It sums logarithms, because a product of 5,000 likelihoods underflows to zero, and it sums them
    as integers, so that the result is exactly the same in any order.
    """

    def __init__(self, model: BayesModel) -> None:
        self.model = model
        self._weights = _weights_of(model.priors)
        self._present: dict[EvidenceGroup, EvidenceItem] = {}
        self._absent: dict[EvidenceGroup, frozenset[EvidenceItem]] = {}

    def observe(self, observation: Observation) -> None:
        """Evidence counts once, however often it is observed. An error changes nothing."""
        evidence, question = observation.evidence, observation.question
        self._check_against_earlier(observation)
        if question in self._present:
            return
        absent = self._absent.get(question, frozenset()) | {evidence}
        likelihoods = (
            evidence.likelihoods if observation.present else question.likelihoods_without(absent)
        )
        weights = self._replacing(question, likelihoods)
        if max(weights) < _RULED_OUT // 2:
            raise self._impossible(observation)
        self._weights = weights
        if observation.present:
            self._present[question] = evidence
        else:
            self._absent[question] = absent

    def posteriors(self) -> list[float]:
        """In the order of the model's hypotheses."""
        top = max(self._weights)
        odds = [exp((weight - top) / _LOG_UNIT) for weight in self._weights]
        total = fsum(odds)
        return [each / total for each in odds]

    def information(self) -> Iterator[tuple[EvidenceItem, float]]:
        """For each piece of unobserved evidence, the expected gain in information, in bits."""
        posteriors = self.posteriors()
        for evidence in self.model.evidence.values():
            absent = self._absent.get(evidence.question, ())
            if evidence.question not in self._present and evidence not in absent:
                chances: Sequence[float] = evidence.likelihoods
                if absent:
                    remaining = evidence.question.likelihoods_without(absent)
                    chances = [p / rest if rest else 0.0 for p, rest in zip(chances, remaining)]
                yield evidence, _mutual_information(posteriors, chances)

    def _replacing(self, question: EvidenceGroup, likelihoods: Sequence[float]) -> list[int]:
        """The weights, with these likelihoods instead of the group's earlier ones."""
        weights = [sum(pair) for pair in zip(self._weights, _weights_of(likelihoods))]
        if question not in self._absent:
            return weights
        earlier = _weights_of(question.likelihoods_without(self._absent[question]))
        return [weight - old for weight, old in zip(weights, earlier)]

    def _check_against_earlier(self, observation: Observation) -> None:
        evidence, present = observation
        answer = self._present.get(evidence.question)
        if evidence in self._absent.get(evidence.question, ()) if present else answer is evidence:
            raise CredentError(f'"{evidence}" is observed both as present and as absent')
        if present and answer not in (None, evidence):
            cause = f'"{answer}" and "{evidence}" are both observed'
            raise CredentError(cause, hint="an ATTRIBUTE has only one value")

    def _impossible(self, observation: Observation) -> CredentError:
        cause = f'"{observation}" is impossible under every hypothesis'
        if any(map(mul, self.model.priors, observation.likelihoods)):
            cause += " that the other evidence leaves"
        hint = "a probability of 0 or 1 allows no exception: give one a little short of it"
        return CredentError(cause, observation.evidence.place, hint)


def _weights_of(probabilities: Iterable[float]) -> list[int]:
    return [int(log(p) * _LOG_UNIT) if p else _RULED_OUT for p in probabilities]


def _mutual_information(posteriors: Sequence[float], chances: Sequence[float]) -> float:
    expected_noise = fsum(map(mul, posteriors, map(_entropy, chances)))
    return _entropy(fsum(map(mul, posteriors, chances))) - expected_noise


def _entropy(p: float) -> float:
    return -p * log2(p) - (1.0 - p) * log2(1.0 - p) if 0.0 < p < 1.0 else 0.0
