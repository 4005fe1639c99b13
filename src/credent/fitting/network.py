"""The rules that can move a goal, as rules about plain sentences.

Each rule with variables becomes one for each of their values. A part of a premise that no fitted cf
can change, such as a comparison or a ramp, is scored once, and is a told sentence from then on.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from math import copysign
from typing import Any

import numpy as np
from attrs import evolve

from credent.batch.certainties import CertaintyScorer
from credent.compiler.program import compiled
from credent.compiler.schemas import Location
from credent.errors import CredentError, Place
from credent.evaluation.labelled import Labelled
from credent.evaluation.trials import Progress, in_parts
from credent.evaluation.witnesses import Witnesses
from credent.fitting.scope import FittingScope, blocked_by, check_count, is_free
from credent.model.conditions import (
    And,
    Computed,
    Condition,
    Not,
    Or,
    Unknown,
    patterns_in,
    with_leaves,
)
from credent.model.expressions import Comparison, as_expression, substituted
from credent.model.patterns import Pattern
from credent.model.rules import Inference, Ruleset
from credent.model.statements import Statement
from credent.model.unify import Bindings, filled
from credent.runtime.gradients import Gradients, Loss
from credent.runtime.vectors import Floats
from credent.values.thresholds import threshold_in_force

#: The cf for which the code is written. It keeps each product of doubts short, whatever the cfs.
_NOMINAL = 0.3


class SentenceNetwork:
    def __init__(self, rules: Ruleset, labelled: Labelled, progress: Progress = None) -> None:
        self._program = program = compiled(rules)
        scoring, statements = labelled.scoring(rules), labelled.target.statements
        scorer = scoring.scorer
        assert isinstance(scorer, CertaintyScorer)
        self._threshold = threshold_in_force(scoring.settings.threshold, rules.threshold)
        locations = dict(zip(scorer.conclusions, scorer.locations))
        goals = [locations[each] for each in statements]
        self.scope = scope = FittingScope(program, (table for table, _ in goals))
        self._moving = {at: None for at in scorer.locations if at[0] in scope.moving}
        self._witnesses, self._sentences = Witnesses(rules), dict[Hashable, Pattern]()
        self._told: dict[Hashable, int] = {}
        #: The position in `rules.inferences` of each rule that is fitted.
        self.free: list[int] = []
        # Each rule of the network, with its real factor and the position in `free` of its cf.
        own: list[tuple[Inference, float, int]] = []
        for at, rule in enumerate(rules.inferences):
            weight = program.sources.weight(rule.source)
            if scope.result_of(rule) in scope.moving and rule.cf * weight:
                place = len(self.free) if is_free(rule) else -1
                self.free += [at] * is_free(rule)
                copies = self._copies(rule, scorer.bindings(rule))
                own += [(each, rule.cf * weight, place) for each in copies]
        check_count(len(own), rules)
        if not any(place >= 0 for _, _, place in own):
            cause = "no rule that leads to the goal has a cf that may be changed"
            hint = "a rule that is {fixed}, or has a cf of 1 or -1, is left alone"
            raise CredentError(cause, Place(rules.name), hint)
        #: A row for each told sentence, and a column for each case.
        self.told, given = self._scored(
            labelled, [*dict.fromkeys([*self._moving, *goals])], progress
        )
        own += [(rule, rule.cf, -1) for rule in given]
        self._factors, self._places = (np.array([each[at] for each in own]) for at in (1, 2))
        #: The size of the expert's cf, for each rule that is fitted.
        self.sizes = np.array([abs(rules.inferences[at].cf) for at in self.free])
        self._by_size = np.abs(self._factors) / np.append(self.sizes, 1.0)[self._places]
        self.has_thresholds = any(
            rule.threshold and any(p.terms[0] == "concluded" for p in patterns_in(rule.premise))
            for rule, _, _ in own
        )
        nominal = (evolve(r, cf=f if abs(f) == 1 else copysign(_NOMINAL, f)) for r, f, _ in own)
        # A goal of which nothing is concluded or told needs a slot too.
        idle = (Inference("", self._sentence(at), Pattern(("idle",)), 0.0) for at in goals)
        network = Ruleset((*nominal, *idle), measures=rules.measures)
        told = [Pattern(("told", number)) for number in range(len(self.told))]
        self._gradients = Gradients(compiled(network), told, [*map(self._sentence, goals)])

    def gradient(
        self, sizes: Floats, told: Floats, loss: Loss, softness: float = 0.0, squared: bool = False
    ) -> Floats:
        """As `Gradients.of`, by the sizes of the fitted cfs."""
        cfs = np.copysign(np.append(sizes, 1.0)[self._places] * self._by_size, self._factors)
        found = self._gradients.of(cfs, told, loss, softness, squared) * self._by_size ** (
            1 + squared
        )
        return np.bincount(self._places + 1, found, len(sizes) + 1)[1:].astype(float)

    def _copies(self, rule: Inference, bindings: Iterable[Bindings]) -> Iterator[Inference]:
        threshold = threshold_in_force(rule.threshold, self._threshold)
        for values in bindings:
            if (location := self._located(_with_values(rule.conclusion, values))) in self._moving:
                premise = with_leaves(rule.premise, partial(_with_values, values=values))
                plain = self._plain(rule, premise, ())
                yield Inference(rule.name, plain, self._sentence(location), threshold=threshold)

    def _plain(
        self, rule: Inference, condition: Condition, beside: Sequence[Condition]
    ) -> Condition:
        """`beside` is what must hold with it and does not move, which may bind its variables."""
        if not self._moves(condition):
            whole = And((*beside, condition)) if beside else condition
            if (key := (whole, rule.threshold)) not in self._told:
                self._told[key] = self._witnesses.add(rule, whole)
            return Pattern(("told", self._told[key]))
        inner = condition.part if isinstance(condition, (Not, Unknown)) else condition
        if isinstance(inner, Pattern) and not inner.variables:
            sentence = self._sentence(self._located(inner))
            return (
                evolve(condition, part=sentence)
                if isinstance(condition, (Not, Unknown))
                else sentence
            )
        if isinstance(condition, Not) and isinstance(inner, Unknown):
            return Not(self._plain(rule, inner, beside))
        if isinstance(condition, Not) and isinstance(inner, (And, Or, Not)):
            return self._plain(rule, _opposite(inner), beside)
        if not isinstance(condition, (And, Or)):
            raise blocked_by(rule)
        still = tuple(part for part in condition.parts if not self._moves(part))
        parts = [self._plain(rule, evolve(condition, parts=still), beside)] if still else []
        beside = (*beside, *still) if isinstance(condition, And) else beside
        parts += [self._plain(rule, part, beside) for part in filter(self._moves, condition.parts)]
        return evolve(condition, parts=tuple(parts))

    def _moves(self, condition: Condition) -> bool:
        return any(
            self._located(each) in self._moving
            or (each.variables and self._located(each)[0] in self.scope.moving)
            for each in patterns_in(condition)
        )

    def _located(self, sentence: Pattern) -> Location:
        """A variable is taken for one more value."""
        return self._program.vocabulary.locate(Statement(sentence.terms))

    def _sentence(self, location: Location) -> Pattern:
        return self._sentences.setdefault(location, Pattern(("concluded", len(self._sentences))))

    def _scored(
        self, labelled: Labelled, statements: Sequence[Location], progress: Progress
    ) -> tuple[Floats, list[Inference]]:
        """The told sentences, and rules that bring in what the cases tell of the statements."""
        rules, scope = self._program.ruleset, self.scope
        muted = [
            evolve(r, cf=0.0) if scope.result_of(r) in scope.moving else r for r in rules.inferences
        ]
        scoring = labelled.scoring(self._witnesses.beside(muted))
        shown = {number: row for row, number, _ in self._witnesses.rows_in(scoring)}
        rows = {text: row for row, text in enumerate(scoring.scorer.conclusions)}
        wanted = [shown[number] for number in range(len(shown))]
        wanted += [rows[self._program.vocabulary.text(*at)] for at in statements]
        found = np.empty((len(wanted), len(labelled.labels)))
        for part, scores in in_parts(scoring, labelled.batch, progress):
            found[:, part] = scores.values[wanted]
        told, given = [*found[: len(shown)]], []
        for at, certainties in zip(statements, found[len(shown) :]):
            for sign in (each for each in (1.0, -1.0) if (certainties * each > 0.0).any()):
                given.append(Inference("", Pattern(("told", len(told))), self._sentence(at), sign))
                told.append(np.maximum(certainties * sign, 0.0))
        return (np.array(told) if given else found[: len(shown)]), given


def _opposite(condition: And | Or | Not) -> Condition:
    if isinstance(condition, Not):
        return condition.part
    return (Or if isinstance(condition, And) else And)(tuple(map(Not, condition.parts)))


def _with_values(leaf: Any, values: Bindings) -> Any:
    def replace(operand: Any) -> Any:
        return as_expression(filled([operand], values)[0])

    if isinstance(leaf, Pattern):
        return evolve(leaf, terms=filled(leaf.terms, values))
    if isinstance(leaf, Computed):
        return Computed(substituted(leaf.expression, replace))
    return substituted(leaf, replace) if isinstance(leaf, Comparison) else leaf
