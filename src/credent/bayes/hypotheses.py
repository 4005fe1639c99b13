"""A probability ruleset, checked, with a likelihood for all its evidence under each hypothesis."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import fsum, inf, isfinite
from typing import NamedTuple

from credent.bayes.evidence import (
    ROUNDING,
    Bin,
    EvidenceGroup,
    EvidenceItem,
    Observation,
    Proposition,
    SentenceKey,
    key_of,
    logarithms,
    read_bin,
    readings_of,
    spell_proposition,
    splits_of,
)
from credent.errors import CredentError, UnknownStatement
from credent.model.conditions import And, Condition, Not, expressions_in, patterns_in
from credent.model.expressions import spell_formula
from credent.model.patterns import Pattern
from credent.model.probabilities import Conditional, Prior
from credent.model.rules import Ruleset
from credent.model.statements import spell
from credent.values.near_misses import did_you_mean

_NEVER_BOTH = "a file holds certainties or probabilities, never both"
_NO_DATA = "state the evidence as sentences, or weigh it with certainty factors"


class Hypotheses:
    """The statements with a prior. Exactly one holds, so a single one gets its opposite added."""

    def __init__(self, priors: tuple[Prior, ...]) -> None:
        if len(priors) == 1:
            [only] = priors
            said = only.hypothesis
            complement = said.part if isinstance(said, Not) else Not(said)
            priors += (Prior(complement, 1.0 - only.probability, only.place),)  # type: ignore[arg-type]
        self.numbers: dict[Proposition, int] = {}
        texts = []
        for prior in priors:
            pattern, proposition = _single(prior.hypothesis)
            texts.append(spell_proposition(pattern.terms, proposition.holds))
            if proposition in self.numbers:
                earlier = priors[self.numbers[proposition]].place
                raise CredentError(f'"{texts[-1]}" has a prior at {earlier} already', prior.place)
            if proposition.opposite in self.numbers and len(priors) > 2:
                cause = f'"{texts[-1]}" and its opposite leave no room for a third hypothesis'
                raise CredentError(cause, prior.place, "exactly one hypothesis must hold")
            self.numbers[proposition] = len(self.numbers)
        self.texts = tuple(texts)
        self.total = fsum(prior.probability for prior in priors)
        if not self.total:
            raise CredentError("every prior is 0, so no hypothesis can hold", priors[0].place)
        self.priors = tuple([prior.probability / self.total for prior in priors])

    def meant_by(self, proposition: Proposition) -> list[int]:
        """The hypotheses under which it holds: itself, or all except the one that it denies."""
        if proposition in self.numbers:
            return [self.numbers[proposition]]
        denied = self.numbers.get(proposition.opposite)
        return [] if denied is None else [n for n in range(len(self.texts)) if n != denied]

    def read(self, text: str) -> list[int]:
        """The hypotheses that a user's sentence means. Empty if it is about something else."""
        return next(filter(None, map(self.meant_by, readings_of(text))), [])


class ExpertClaim(NamedTuple):
    """A rule from evidence to a hypothesis."""

    rule: Conditional
    evidence: list[Observation]
    statement: str
    #: The hypotheses under which the statement holds.
    hypotheses: list[int]


class BayesModel:
    def __init__(self, ruleset: Ruleset) -> None:
        _check_kind(ruleset)
        self.alternatives = Hypotheses(ruleset.priors)
        self.hypotheses, self.priors = self.alternatives.texts, self.alternatives.priors
        self.log_priors = logarithms(self.priors)
        #: What a reader of the results should know about the numbers that were given.
        self.notes: list[str] = []
        if abs(self.alternatives.total - 1.0) > ROUNDING:
            total = f"{self.alternatives.total:.10g}"
            self.notes.append(f"The priors add up to {total}, so they were scaled to add up to 1.")
        claims: list[Conditional] = []
        likelihoods: dict[SentenceKey, list[Conditional]] = {}
        for rule in ruleset.conditionals:
            proposition = _checked_conclusion(rule)
            is_claim = self.alternatives.meant_by(proposition)
            (claims if is_claim else likelihoods.setdefault(proposition.key, [])).append(rule)
        self.evidence = {key: self._evidence(rules) for key, rules in likelihoods.items()}
        self._group_evidence(ruleset)
        self.claims = [self._claim(rule) for rule in claims]

    @cached_property
    def subjects(self) -> dict[SentenceKey, dict[SentenceKey, EvidenceItem]]:
        """The evidence of the form `subject is value`, by its subject and then its value."""
        subjects: dict[SentenceKey, dict[SentenceKey, EvidenceItem]] = {}
        for key, evidence in self.evidence.items():
            for subject, value in splits_of(key):
                subjects.setdefault(subject, {})[value] = evidence
        return subjects

    def read(self, text: str, present: bool = True) -> Observation:
        """The observation that a sentence is so, or is not. A number is put in its bin."""
        for key, holds in readings_of(text):
            if observation := self.observation(key, holds == present):
                return observation
        if self.alternatives.read(text):
            raise CredentError(f'"{text}" is a hypothesis, and only evidence can be observed')
        hint = did_you_mean(text, map(str, self.evidence.values()))
        raise UnknownStatement(f'no rule gives a likelihood for "{text}"', hint=hint)

    def observation(self, key: SentenceKey, present: bool) -> Observation | None:
        # An age that is not 35 may still be in 31..40, so a denial has no bin.
        evidence = self.evidence.get(key) or (self._binned(key) if present else None)
        return None if evidence is None else Observation(evidence, present)

    def _binned(self, key: SentenceKey) -> EvidenceItem | None:
        for subject, value in splits_of(key):
            bins, point = self._bins.get(subject), read_bin(value)
            if bins and point and point.low == point.high and isfinite(point.low):
                return _covering(bins, point.low)
        return None

    @cached_property
    def _bins(self) -> dict[SentenceKey, dict[EvidenceItem, Bin]]:
        """In rising order, so that a number on the edge of two bins goes to the lower one."""
        bins = {}
        for subject, values in self.subjects.items():
            spans = {each: span for value, each in values.items() if (span := read_bin(value))}
            rising = sorted(spans, key=lambda each: (spans[each].high, spans[each].low))
            bins[subject] = {each: spans[each] for each in rising}
        return bins

    def _evidence(self, rules: list[Conditional]) -> EvidenceItem:
        pattern, _ = _single(rules[0].conclusion)
        given: dict[int, float] = {}
        given_by: dict[int, Conditional] = {}
        for rule in rules:
            present = isinstance(rule.conclusion, Pattern)
            p = rule.probability if present else 1.0 - rule.probability
            for number in self._supposed_by(rule):
                earlier, first = given.setdefault(number, p), given_by.setdefault(number, rule)
                if abs(earlier - p) > ROUNDING:
                    cause = (
                        f'if "{self.hypotheses[number]}", the probability of "{pattern}"'
                        f" is {p:g} here, but {earlier:g} at {first.place}"
                    )
                    raise _error(rule, cause, "keep one")
        for number, hypothesis in enumerate(self.hypotheses):
            if number not in given:
                cause = f'"{pattern}" has no likelihood if "{hypothesis}"'
                hint = f"add the rule: IF {hypothesis} THEN {pattern} {{probability ...}}"
                raise CredentError(cause, rules[0].place, hint)
        return EvidenceItem(pattern.terms, tuple([given[n] for n in sorted(given)]), rules[0].place)

    def _supposed_by(self, rule: Conditional) -> list[int]:
        (pattern, proposition), *others = _conjuncts(rule, rule.premise)
        if others:
            raise _error(rule, "a likelihood supposes one hypothesis, and this has an AND")
        if numbers := self.alternatives.meant_by(proposition):
            return numbers
        hint = did_you_mean(str(pattern), self.hypotheses) or "give it one, as in {prior 0.2}"
        raise _error(rule, f'"{pattern}" has no prior, so it is no hypothesis', hint)

    def _group_evidence(self, ruleset: Ruleset) -> None:
        declared = {key_of(each.subject.terms): each for each in ruleset.attributes}
        values: dict[SentenceKey, list[EvidenceItem]] = {subject: [] for subject in declared}
        for key, evidence in self.evidence.items():
            subject = next((each for each, _ in splits_of(key) if each in declared), None)
            if subject is None:
                EvidenceGroup([evidence])
            else:
                values[subject].append(evidence)
        for subject, answers in values.items():
            name = declared[subject].subject
            if not answers:
                hint = did_you_mean(str(name), map(spell, self.subjects))
                cause = f'no rule gives a likelihood for "{name} is ..."'
                raise CredentError(cause, declared[subject].place, hint)
            total, hypothesis = max(zip(EvidenceGroup(answers).totals, self.hypotheses))
            if total > 1.0 + ROUNDING:
                note = f'If "{hypothesis}", the values of {name} add up to {total:.10g}.'
                self.notes.append(note)

    def _claim(self, rule: Conditional) -> ExpertClaim:
        observations = []
        for pattern, (key, holds) in _conjuncts(rule, rule.premise):
            if self.alternatives.meant_by(Proposition(key)):
                raise _error(rule, "the rule joins two hypotheses, and only one of them can hold")
            observation = self.observation(key, holds)
            if observation is None:
                cause = (
                    f'no rule gives a likelihood for "{pattern}", so the claim cannot be checked'
                )
                hint = did_you_mean(str(pattern), map(str, self.evidence.values()))
                raise _error(rule, cause, hint or "likelihoods read: IF hypothesis THEN evidence")
            observations.append(observation)
        pattern, claimed = _single(rule.conclusion)
        statement = spell_proposition(pattern.terms, claimed.holds)
        return ExpertClaim(rule, observations, statement, self.alternatives.meant_by(claimed))


def bayes_model(ruleset: Ruleset) -> BayesModel:
    """The ruleset's model, which is built the first time that it is asked for."""
    if not isinstance(ruleset, Ruleset):
        hint = "credent.load(path), credent.parse(text) and credent.learn(...).rules give one"
        raise CredentError(f"a ruleset is needed, not {type(ruleset).__name__}", hint=hint)
    return ruleset.kept(BayesModel, BayesModel, ruleset)


def _check_kind(ruleset: Ruleset) -> None:
    if not ruleset.is_bayesian:
        hint = "certainty factors are for `credent run`, or credent.consult in Python"
        raise CredentError(f"{ruleset.name} holds no probabilities", hint=hint)
    first = (ruleset.priors or ruleset.conditionals or ruleset.attributes)[0].place
    mixed = f"but {first} deals in probabilities"
    for place in [each.place for each in ruleset.inputs or ruleset.assignments]:
        cause = f"INPUT and LET do not apply to probabilities, and {first} deals in those"
        raise CredentError(cause, place, _NO_DATA)
    for rule in ruleset.rules:
        cause = f"{rule.name} has no probability, so it deals in certainties, {mixed}"
        raise CredentError(cause, rule.place, _NEVER_BOTH)
    for fact in ruleset.facts:
        cause = f'"{fact.sentence}" is told with a certainty, {mixed}'
        raise CredentError(cause, fact.place, f"{_NEVER_BOTH}: give it a prior, or observe it")
    if ruleset.threshold is not None or ruleset.sources or ruleset.aliases or ruleset.measures:
        cause = "THRESHOLD, SOURCE, ALIAS and MEASURES do not apply to probabilities"
        raise CredentError(cause, first, _NEVER_BOTH)
    for caption in ruleset.captions:
        raise CredentError("QUESTION and ADVICE do not apply to probabilities", caption.place)
    if not ruleset.priors:
        hint = "a hypothesis stands on a line of its own: Joko is angry {prior 0.2}"
        raise CredentError("no statement has a prior, so there is no hypothesis", first, hint)


def _checked_conclusion(rule: Conditional) -> Proposition:
    for test in expressions_in(rule.premise):
        cause = f"a rule with a probability cannot hold the expression {spell_formula(test)}"
        raise _error(rule, cause, _NO_DATA)
    for pattern in (*patterns_in(rule.premise), *patterns_in(rule.conclusion)):
        for variable in pattern.variables:
            raise _error(rule, f"a rule with a probability cannot hold the variable {variable}")
    _, proposition = _single(rule.conclusion)
    return proposition


def _single(said: Condition) -> tuple[Pattern, Proposition]:
    """A sentence under any number of NOTs."""
    if isinstance(said, Not):
        pattern, proposition = _single(said.part)
        return pattern, proposition.opposite
    if not isinstance(said, Pattern):
        raise CredentError("a rule with a probability takes only sentences, AND and NOT")
    return said, Proposition(key_of(said.terms))


def _conjuncts(rule: Conditional, premise: Condition) -> Iterator[tuple[Pattern, Proposition]]:
    if isinstance(premise, And):
        for part in premise.parts:
            yield from _conjuncts(rule, part)
        return
    try:
        yield _single(premise)
    except CredentError as error:
        raise _error(rule, error.cause) from None


def _covering(bins: dict[EvidenceItem, Bin], number: float) -> EvidenceItem | None:
    """The bin that holds a number or, where an attribute's values are numbers, the nearest."""
    for evidence, span in bins.items():
        if span.holds(number):
            return evidence
    distances = {each: abs(b.low - number) for each, b in bins.items() if b.low == b.high != inf}
    if len(distances) == len(next(iter(bins)).question.answers) > 1:
        return min(distances, key=distances.__getitem__)
    return None


def _error(rule: Conditional, cause: str, hint: str | None = None) -> CredentError:
    return CredentError(f"{rule.name}: {cause}", rule.place, hint)
