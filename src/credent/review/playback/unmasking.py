"""What new rules can and cannot decide about a masked session.

With the key, a pseudonym is turned back into its value if the new rules mention that value. Any
other pseudonym can take the place of its value, except in a comparison.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import attrs

from credent.model.conditions import comparisons_in, patterns_in
from credent.model.expressions import Comparison, Constant, constants_in, operands_of
from credent.model.patterns import Pattern
from credent.model.rules import ModelRule, Ruleset, expressions_of, outcomes_of, patterns_of
from credent.model.statements import Statement, Variable, tokenize
from credent.model.value_flow import Places, RuleVariable, Shape, Slot, shape_of
from credent.trail.masked_names import variables_of
from credent.trail.pseudonyms import Pseudonyms, is_pseudonym

_ANY = Variable("#masked")


class Decidable(NamedTuple):
    """The rules that depend on no rule in doubt, and the sentences that the others conclude."""

    ruleset: Ruleset
    undecided: set[Shape]


class Unmasking:
    def __init__(self, rules: Ruleset, key: bytes | None) -> None:
        self._rules, self._places = rules, Places.of(rules)
        self._pseudonyms = None if key is None else Pseudonyms((), key)
        self._values: dict[str, Any] = {}
        self._own = [tokenize(fact.sentence) for fact in rules.facts]
        self._reach = cache(self._reach_of)
        self.without = cache(self._without)
        words = {*_literals(rules), *(token for fact in self._own for token in fact)}
        self.learn(spelling for word in words for spelling in spellings_of(word))
        self.learn(words)

    @property
    def reason(self) -> str:
        """Why a rule can be in doubt."""
        if self._pseudonyms is None:
            return "which may rest on a masked value, and there is no key to match it by"
        return "which may rest on a comparison with a masked value"

    def learn(self, values: Iterable[Any]) -> None:
        """Remember the pseudonyms of these values, so that they can be turned back."""
        if (pseudonyms := self._pseudonyms) is not None:
            self._values.update((pseudonyms.of(v), v) for v in values if not is_pseudonym(v))

    def pseudonym(self, value: Any) -> Any:
        """Without the key, the value stays as it is, and so matches no pseudonym."""
        return value if self._pseudonyms is None or value is None else self._pseudonyms.of(value)

    def value(self, token: Any) -> Any:
        return self._values.get(token, token) if isinstance(token, str) else token

    def statement(self, statement: Statement) -> Statement:
        return statement._replace(values=tuple(map(self.value, statement.values)))

    def sentence(self, text: str) -> str:
        return str(self.statement(Statement(tokenize(text))))

    def in_doubt(
        self, told: Collection[Statement], concluded: Iterable[Statement], sources: Iterable[Any]
    ) -> frozenset[str]:
        """The rules whose results might differ if they had the real values."""
        has_key, rules = self._pseudonyms is not None, self._rules
        if not has_key and rules.sources and any(map(is_pseudonym, sources)):
            return frozenset(rule.name for rule in rules.rules)
        # A word of the old rules is masked too, if it ever was a masked value.
        sentences = [each.values for each in (*told, *(() if has_key else concluded))]
        seeds = frozenset(slot for each in sentences for slot in self._slots(each, masked=True))
        reached, doubted = self._reach(seeds)
        if reached and not has_key:
            # A value that is in the clear may be the same as one that is not.
            clear = (self._slots(each.values, masked=False) for each in told)
            doubted |= self._reading(reached.intersection(slot for s in clear for slot in s))
        return doubted

    def is_doubted(self, statement: Statement, doubted: frozenset[str]) -> bool:
        """Whether one of these rules could conclude it."""
        return not self.without(doubted).undecided.isdisjoint(self._fitting(statement.values))

    def _without(self, doubted: frozenset[str]) -> Decidable:
        rules = self._rules
        outcomes: set[Shape] = set()
        dropped, fresh = set(doubted), doubted
        while fresh:
            patterns = (p for rule in rules.rules if rule.name in fresh for p in outcomes_of(rule))
            outcomes.update(shape_of(pattern.terms) for pattern in patterns)
            fresh = frozenset(r.name for r in rules.rules if self._reads(r, outcomes)) - dropped
            dropped |= fresh
        inferences = tuple(rule for rule in rules.inferences if rule.name not in dropped)
        actions = tuple(rule for rule in rules.actions if rule.name not in dropped)
        return Decidable(attrs.evolve(rules, inferences=inferences, actions=actions), outcomes)

    def _reads(self, rule: ModelRule, shapes: set[Shape]) -> bool:
        patterns = patterns_in(rule.premise)
        return any(not shapes.isdisjoint(self._fitting(each.terms)) for each in patterns)

    def _reach_of(self, seeds: frozenset[Slot]) -> tuple[set[Hashable], frozenset[str]]:
        """Where the values in these slots can go, and the rules that need to know them there."""
        reached, has_key = self._places.spread(seeds), self._pseudonyms is not None
        doubted = frozenset(
            rule.name
            for rule in self._rules.rules
            for test in comparisons_in(rule.premise)
            if any(RuleVariable(rule.name, each.name) in reached for each in test.variables)
            and not (has_key and _is_text_equality(test))
        )
        doubted |= {
            rule.name
            for rule in self._rules.rules
            for each in expressions_of(rule)
            if not reached.isdisjoint(variables_of(rule, each))
        }
        if not has_key:
            slots = [each for each in reached if isinstance(each, Slot)]
            worded = [slot for slot in slots if _holds_a_word(slot)]
            own = (slot for fact in self._own for slot in self._slots(fact, masked=False))
            doubted |= self._reading({*worded, *reached.intersection(own)})
        return reached, doubted

    def _reading(self, slots: Collection[Any]) -> frozenset[str]:
        shapes = {slot.owner for slot in slots}
        return frozenset(
            rule.name
            for rule in (self._rules.rules if shapes else ())
            if any(shape_of(pattern.terms) in shapes for pattern in patterns_of(rule))
        )

    def _slots(self, tokens: Sequence[Any], masked: bool) -> Iterator[Slot]:
        """The places in the rules' sentences for the pseudonyms among tokens, or for the rest."""
        positions = [at for at, token in enumerate(tokens) if is_pseudonym(token) == masked]
        for shape in self._fitting(tokens) if positions else ():
            yield from (Slot(shape, at) for at in positions)

    def _fitting(self, tokens: Sequence[Any]) -> list[Shape]:
        if self._pseudonyms is None:
            tokens = [_ANY if is_pseudonym(token) else token for token in tokens]
        return self._places.shapes_fitting(tokens)


def _holds_a_word(slot: Slot) -> bool:
    return isinstance(slot.owner, tuple) and slot.owner[int(slot.field)] is not ...


def _is_text_equality(test: Comparison) -> bool:
    """Equal texts have one pseudonym. Equal numbers of two types need not."""
    has_arithmetic = any(map(operands_of, operands_of(test)))
    are_words = all(isinstance(value, str) for value in constants_in(test))
    return test.is_equality and are_words and not has_arithmetic


def _literals(node: Any) -> Iterator[Any]:
    """The words and numbers in a ruleset's sentences, comparisons and sources."""
    if isinstance(node, Ruleset):
        yield from (name for name, _ in node.sources)
        yield from (fact.source for fact in node.facts if fact.source)
        yield from _literals((node.rules, node.priors, node.conditionals, node.attributes))
        yield from (choice for each in node.inputs for choice in each.choices)
    elif isinstance(node, (Pattern, Constant)):
        terms = node.terms if isinstance(node, Pattern) else [node.value]
        yield from (term for term in terms if isinstance(term, (str, int, float)))
    elif type(node) is tuple or attrs.has(type(node)):
        for part in node if type(node) is tuple else attrs.astuple(node, recurse=False):
            yield from _literals(part)


def spellings_of(word: Any) -> set[Any]:
    """A rule's own word matches in any letter case."""
    return {word.lower(), word.upper(), word.capitalize()} if isinstance(word, str) else set()
