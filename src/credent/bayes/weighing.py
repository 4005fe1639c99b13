"""One case, from observations to the probability of each hypothesis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from math import fsum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from credent.bayes.evidence import Observation
from credent.bayes.hypotheses import BayesModel, ExpertClaim, bayes_model
from credent.bayes.updating import Updater
from credent.errors import CredentError, Place, UnknownStatement
from credent.model.rules import Ruleset
from credent.values.near_misses import did_you_mean
from credent.values.terms import fold_term, ranked

if TYPE_CHECKING:
    from credent.trail import Audit

#: How far a claim may lie from Bayes' rule and still agree: experts give two decimal places.
CLAIM_TOLERANCE = 0.01

#: Fewer bits of information than this are only rounding error.
_LEAST_BITS = 1e-12

_PRESENCE: Mapping[object, bool | None] = {
    **dict.fromkeys((True, "1", "1.0", "yes", "y", "true", "present", "ya"), True),
    **dict.fromkeys((False, -1, "0", "0.0", "-1", "no", "n", "false", "absent", "tidak"), False),
    **dict.fromkeys((None, "", "unknown", "tidak tahu"), None),
}


class BayesStep(NamedTuple):
    """An observation, and the probability of each hypothesis after it."""

    statement: str
    present: bool
    posteriors: dict[str, float]


class CheckedClaim(NamedTuple):
    """What a rule from evidence to a hypothesis claims, beside what Bayes' rule gives."""

    rule: str
    evidence: tuple[str, ...]
    statement: str
    claimed: float
    posterior: float
    agrees: bool
    place: Place | None


class Suggestion(NamedTuple):
    statement: str
    #: The expected gain in information about the hypotheses.
    bits: float


class Posteriors(Mapping[str, float]):
    """The hypotheses and their probabilities, the most probable first."""

    def __init__(self, updater: Updater, steps: list[BayesStep]) -> None:
        self._updater, self._model = updater, updater.model
        self._posteriors = updater.posteriors()
        self._ranked = ranked(dict(zip(self._model.hypotheses, self._posteriors)))
        self.steps = steps
        self.priors = dict(zip(self._model.hypotheses, self._model.priors))
        #: What the reader should know about the rules, such as that their priors were scaled.
        self.notes = list(self._model.notes)
        #: Each is checked on its own evidence, whatever was observed.
        self.claims = [_checked(claim, self._model) for claim in self._model.claims]

    def __getitem__(self, statement: str) -> float:
        if statement in self._ranked:
            return self._ranked[statement]
        if numbers := self._model.alternatives.read(statement):
            return fsum(self._posteriors[number] for number in numbers)
        hint = did_you_mean(statement, self._ranked)
        raise UnknownStatement(f'"{statement}" is not a hypothesis', hint=hint)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranked)

    def __len__(self) -> int:
        return len(self._ranked)

    def __repr__(self) -> str:
        return f"Posteriors({self._ranked!r})"

    @cached_property
    def most_telling(self) -> Suggestion | None:
        """The unobserved evidence that would tell the most. None if none would tell anything."""
        options = (Suggestion(str(each), bits) for each, bits in self._updater.information())
        best = max(options, key=attrgetter("bits"), default=None)
        return best if best and best.bits > _LEAST_BITS else None


def posterior(
    rules: Ruleset,
    observations: Mapping[str, Any] | Iterable[tuple[str, Any]] | None = None,
    *,
    audit: Audit = None,
    context: Mapping[str, Any] | None = None,
) -> Posteriors:
    """The probability of each hypothesis, given sentences that are so (True) or not (False)."""
    model = bayes_model(rules)
    updater, steps = Updater(model), list[BayesStep]()
    with ExitStack() as on_exit:
        if audit is not None:
            from credent.trail import begin

            log = on_exit.enter_context(begin(audit, rules, {}, context))
            on_exit.callback(lambda: log.write(map(_as_record, steps)))
        for observation in _read(observations, model):
            updater.observe(observation)
            after = dict(zip(model.hypotheses, updater.posteriors()))
            steps.append(BayesStep(observation.statement, observation.present, after))
        return Posteriors(updater, steps)


def read_presence(given: object) -> bool | None:
    """Whether evidence is present, or None if that is unknown."""
    try:
        return _PRESENCE[fold_term(given) if isinstance(given, str) else given]
    except (KeyError, TypeError):
        cause = f"evidence is present or absent, and {given!r} is neither"
        raise CredentError(cause, hint="give True or False, or yes or no") from None


def _read(observations: Any, model: BayesModel) -> Iterator[Observation]:
    given = observations.items() if hasattr(observations, "items") else observations
    for pair in () if given is None else given if isinstance(given, Iterable) else [given]:
        if not isinstance(pair, tuple) or len(pair) != 2:
            cause = f"observations are a mapping, not {type(observations).__name__}"
            raise CredentError(cause, hint='give one such as {"it rains": True}')
        sentence, answer = pair
        present = read_presence(answer)
        observation = model.read(sentence, present is not False)
        if present is not None:
            yield observation


def _checked(claim: ExpertClaim, model: BayesModel) -> CheckedClaim:
    rule, updater = claim.rule, Updater(model)
    try:
        for observation in claim.evidence:
            updater.observe(observation)
    except CredentError as error:
        raise CredentError(f"{rule.name}: {error.cause}", rule.place, error.hint) from None
    posteriors = updater.posteriors()
    p = fsum(posteriors[number] for number in claim.hypotheses)
    evidence, agrees = tuple(map(str, claim.evidence)), abs(p - rule.probability) <= CLAIM_TOLERANCE
    return CheckedClaim(
        rule.name, evidence, claim.statement, rule.probability, p, agrees, rule.place
    )


def _as_record(step: BayesStep) -> dict[str, Any]:
    return {
        "event": "evidence.observed",
        "statement": step.statement,
        "present": step.present,
        "posteriors": [{"statement": h, "p": p} for h, p in step.posteriors.items()],
    }
