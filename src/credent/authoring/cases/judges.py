"""What a case means to each kind of ruleset: one of certainties, and one of probabilities."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from credent.authoring.cases.outputs import is_as_expected, read_output
from credent.authoring.cases.records import (
    CONTRADICTED,
    Expectation,
    ExpectedOutput,
    ExpertCase,
    Failure,
)
from credent.bayes import posterior
from credent.bayes.evidence import SentenceKey, key_of
from credent.bayes.hypotheses import bayes_model
from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.compiler.told import changes_for
from credent.consultation import Result, consult
from credent.errors import CredentError, Place
from credent.events import ActionFired, Event, Firing, ValueDecided
from credent.explanation.proving import explain
from credent.model.conditions import patterns_in
from credent.model.expressions import spell_value
from credent.model.rules import Ruleset, Told
from credent.runtime import no_calls
from credent.values.cells import margin_of, read_number
from credent.values.near_misses import did_you_mean
from credent.values.terms import TERMS, fold_term, read_certainty, term_for
from credent.values.thresholds import TOLERANCE


class CertaintyJudge:
    def __init__(self, rules: Ruleset) -> None:
        self._rules, self._program = rules, compiled(rules)
        self.terms = self._program.terms
        self._fired: set[tuple[str, Place | None]] = set()

    def subjects(self, facts: Sequence[Told]) -> list[Hashable]:
        """Checks the facts against the rules and each other, and gives a key for each."""
        inputs = self._program.inputs
        inputs.among(facts)
        changes = changes_for(self._program, facts, strict=True)
        told = ((table, key, source) for table, key, _, source in changes)
        return [line[0] if (line := inputs.given_by(fact)) else next(told) for fact in facts]

    def output(self, name: str, expected: str, place: Place) -> ExpectedOutput:
        outputs = self._program.decisions
        if name not in outputs:
            hint = did_you_mean(name, outputs) or f"the outputs are: {', '.join(outputs) or 'none'}"
            raise CredentError(f'no LET is named "{name}"', hint=hint)
        value = read_output(name, self._program.formulas.types[name], expected)
        return ExpectedOutput(name, value, place)

    def expectation(self, statement: str, expected: str, place: Place) -> Expectation:
        table, key, _ = self._program.vocabulary.read(statement)
        if table == UNMENTIONED:
            stray, outputs = self._program.vocabulary.stray(key), self._program.decisions
            hint = did_you_mean(statement, outputs)
            if (name := statement.partition(" ")[0]) in outputs:
                hint = f"for its value, write: EXPECT {name} = ..."
            raise type(stray)(stray.cause, hint=hint or stray.hint)
        if fold_term(expected) == CONTRADICTED:
            return Expectation(statement, CONTRADICTED, 0.0, None, place)
        cf = read_certainty(expected, self.terms)
        margin = None if fold_term(expected) in self.terms else margin_of(expected)
        return Expectation(statement, expected, cf, margin, place)

    def failures(self, case: ExpertCase, threshold: float | None) -> Iterator[Failure]:
        """A contradiction fails a case that does not expect it."""
        result = consult(
            self._rules, case.facts, threshold=threshold, functions=no_calls(), listener=self
        )
        vocabulary = self._program.vocabulary
        contradictions = {vocabulary.locate(each.statement): each for each in result.contradictions}
        unmentioned = dict(contradictions)
        for wanted in case.expectations:
            if isinstance(wanted, ExpectedOutput):
                yield from self._wrong_output(wanted, result)
                continue
            (table, key, _), cf = vocabulary.read(wanted.statement), result[wanted.statement]
            unmentioned.pop(location := (table, key), None)
            if not self._is_met(wanted, cf, contradicted := location in contradictions):
                found = CONTRADICTED if contradicted else f"{cf:.9g} ({term_for(cf)})"
                yield _unmet(wanted, cf, found)._replace(proof=explain(result, wanted.statement))
        for each in unmentioned.values():
            statement = str(each.statement)
            yield Failure(str(each), case.place, statement, 0.0, None, explain(result, statement))

    def record(self, events: Iterable[Event]) -> None:
        """Notes each firing as it happens, because an action may withdraw it later."""
        fired = (e.rule for e in events if isinstance(e, (Firing, ActionFired, ValueDecided)))
        self._fired.update((rule.name, rule.place) for rule in fired if rule)

    def never_fired(self) -> Iterator[str]:
        return (r.name for r in self._rules.rules if (r.name, r.place) not in self._fired)

    def _wrong_output(self, wanted: ExpectedOutput, result: Result) -> Iterator[Failure]:
        name, found = wanted.name, result.outputs[wanted.name]
        if not is_as_expected(found, wanted.value, self._program.formulas.types[name]):
            expected = spell_value(wanted.value)
            message = f"{name} is {spell_value(found)}, and {expected} was expected"
            yield Failure(message, wanted.place, name, found, expected, explain(result, name))

    def _is_met(self, wanted: Expectation, cf: float, contradicted: bool) -> bool:
        if contradicted or wanted.expected == CONTRADICTED:
            return contradicted and wanted.expected == CONTRADICTED
        if wanted.margin is not None:
            return wanted.is_near(cf)
        scale = dict(self._rules.terms)
        if fold_term(wanted.expected) not in scale:
            return term_for(cf) == term_for(wanted.value)
        # A file's own terms have no bands, so each stands for the certainties nearest to it.
        rivals = (*scale.values(), -1.0, 0.0, 1.0)
        return abs(cf - wanted.value) <= min(abs(cf - each) for each in rivals) + TOLERANCE


class ProbabilityJudge:
    """A fact is evidence that is present (1), absent (-1) or unobserved (0)."""

    terms = TERMS

    def __init__(self, rules: Ruleset) -> None:
        self._rules, self._model = rules, bayes_model(rules)
        self._observed: set[SentenceKey] = set()

    def subjects(self, facts: Sequence[Told]) -> list[Hashable]:
        return [self._subject(fact) for fact in facts]

    def expectation(self, statement: str, expected: str, place: Place) -> Expectation:
        if not self._model.alternatives.read(statement):
            hint = did_you_mean(statement, self._model.hypotheses)
            raise CredentError(f'"{statement}" is not a hypothesis', hint=hint)
        probability = read_number(expected)
        if probability is None or not 0.0 <= probability <= 1.0:
            raise CredentError(f"a probability lies between 0 and 1, and {expected} does not")
        return Expectation(statement, expected, probability, margin_of(expected), place)

    def output(self, name: str, expected: str, place: Place) -> ExpectedOutput:
        raise CredentError("rules of probability have no outputs")

    def failures(self, case: ExpertCase, threshold: float | None) -> Iterator[Failure]:
        observations = [(fact.sentence, fact.cf > 0) for fact in case.facts if fact.cf]
        result = posterior(self._rules, observations)
        for observation in observations:
            answers = self._model.read(*observation).question.answers
            self._observed.update(key_of(answer.terms) for answer in answers)
        for wanted in case.expectations:
            assert isinstance(wanted, Expectation)
            if not wanted.is_near(found := result[wanted.statement]):
                yield _unmet(wanted, found, f"{found:.9g}")

    def never_fired(self) -> Iterator[str]:
        """The likelihoods of evidence that no case observed."""
        for rule in self._rules.conditionals:
            key = key_of(patterns_in(rule.conclusion)[0].terms)
            if key in self._model.evidence and key not in self._observed:
                yield rule.name

    def _subject(self, fact: Told) -> Hashable:
        if fact.cf not in (-1.0, 0.0, 1.0):
            cause = f"evidence is present or absent, and {fact.cf:g} is neither"
            raise CredentError(cause, fact.place, "give yes, no or unknown")
        try:
            return self._model.read(fact.sentence, fact.cf >= 0).question
        except CredentError as error:
            raise error.at(fact.place) from None


Judge = CertaintyJudge | ProbabilityJudge


def judge_for(rules: Ruleset) -> Judge:
    is_bayesian = isinstance(rules, Ruleset) and rules.is_bayesian
    return ProbabilityJudge(rules) if is_bayesian else CertaintyJudge(rules)


def _unmet(wanted: Expectation, value: float, found: str) -> Failure:
    message = f'"{wanted.statement}" is {found}, and {wanted.expected} was expected'
    return Failure(message, wanted.place, wanted.statement, value, wanted.expected)
