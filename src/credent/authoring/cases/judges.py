"""What a case means to each kind of ruleset: one of certainties, and one of probabilities."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from credent.authoring.cases.records import CONTRADICTED, Expectation, ExpertCase, Failure
from credent.bayes import posterior
from credent.bayes.evidence import SentenceKey, key_of
from credent.bayes.hypotheses import bayes_model
from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.compiler.told import changes_for
from credent.consultation import consult
from credent.errors import CredentError, Place
from credent.events import ActionFired, Event, Firing
from credent.explanation.proving import explain
from credent.model.conditions import patterns_in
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
        entries = changes_for(self._program, facts, strict=True)
        return [(table, key, source) for table, key, _, source in entries]

    def expectation(self, statement: str, expected: str, place: Place) -> Expectation:
        table, key, _ = self._program.vocabulary.read(statement)
        if table == UNMENTIONED:
            raise self._program.vocabulary.stray(key)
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
        fired = (event.rule for event in events if isinstance(event, (Firing, ActionFired)))
        self._fired.update((rule.name, rule.place) for rule in fired)

    def never_fired(self) -> Iterator[str]:
        return (r.name for r in self._rules.rules if (r.name, r.place) not in self._fired)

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

    def failures(self, case: ExpertCase, threshold: float | None) -> Iterator[Failure]:
        observations = [(fact.sentence, fact.cf > 0) for fact in case.facts if fact.cf]
        result = posterior(self._rules, observations)
        for observation in observations:
            answers = self._model.read(*observation).question.answers
            self._observed.update(key_of(answer.terms) for answer in answers)
        for wanted in case.expectations:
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
