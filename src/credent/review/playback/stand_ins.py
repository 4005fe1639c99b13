"""Rebuilds facts and rules from their records. Nothing that a trail names is imported or run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import Any

import attrs

from credent.errors import CredentError, Place
from credent.experta_compat.facts import Belief, Fact, InitialFact
from credent.model.conditions import (
    And,
    Computed,
    Condition,
    Predicate,
    comparisons_in,
    patterns_in,
    with_leaves,
)
from credent.model.expressions import StepwiseComparison
from credent.model.patterns import Pattern
from credent.model.rules import Action, Call, ModelRule, Ruleset, outcomes_of
from credent.model.statements import FieldName, Statement, Variable, in_field_order, tokenize
from credent.review.playback.concealed import only_reading, without_hidden_values
from credent.trail import values
from credent.trail.chain import Record
from credent.trail.codec import as_data, from_data
from credent.trail.concealment import Concealment
from credent.trail.rulesets import digest_of, stated_rules, with_arithmetic
from credent.values.numbers import plain_number

OWN_CLASSES = {values.class_name(kind): kind for kind in (Fact, InitialFact, Belief)}

_tokens = lru_cache(maxsize=2**14)(tokenize)


class StandIn:
    """Marks a class that has only the name of one of the host's."""


class FactDecoder:
    """Reads facts, with an empty class of the same name for each of the host's."""

    def __init__(self) -> None:
        self._classes: dict[str, type] = dict(OWN_CLASSES)
        self.forget_opaque()

    def forget_opaque(self) -> None:
        self.met_opaque = False
        self._opaque_fields: set[str] = set()

    def rules_reading_opaque(self, ruleset: Ruleset) -> list[str]:
        """The inferences that look inside an opaque value or join on one, which needs its code."""
        fields = self._opaque_fields
        return [rule.name for rule in ruleset.inferences if _examines(rule.premise, fields)]

    def class_named(self, name: str, plain: bool) -> type:
        if name not in self._classes:
            module, _, bare = name.rpartition(".")
            bases = (Fact if plain else Belief, StandIn)
            self._classes[name] = type(bare, bases, {"__module__": module})
        return self._classes[name]

    def opaque(self, encoded: Mapping[str, Any]) -> Any:
        self.met_opaque = True
        return values.stand_in(encoded)

    def statement(self, record: Record, under: str = "statement") -> Statement:
        if "kind" not in record:
            if "values" not in record:
                return Statement(_tokens(record[under]))
            return Statement(tuple(map(plain_number, self._fields(record).values())))
        fields = self._fields(record)
        names = in_field_order(fields)
        kind = self.class_named(record["kind"], record.get("cf", 1) is None)
        return Statement(tuple(fields[name] for name in names), kind, names)

    def values(self, record: Record) -> Iterable[Any]:
        """The values of a fact, exactly as they were recorded."""
        return self._fields(record).values() or _tokens(record["statement"])

    def plain_fact(self, record: Record) -> Any:
        """Skips the class's `__init__`, whose changes to the fields are already in the record."""
        fact: Any = dict.__new__(self.class_named(record["kind"], True))
        dict.update(fact, self._fields(record))
        return fact

    def _fields(self, record: Record) -> dict[FieldName, Any]:
        positional = enumerate(values.decode(record.get("values", []), self.opaque))
        fields = {**dict(positional), **values.decode(record.get("fields", {}), self.opaque)}
        if self.met_opaque:
            self._opaque_fields.update(str(f) for f in fields if any(values.opaque_in(fields[f])))
        return fields


def _examines(premise: Condition, fields: Container[str]) -> bool:
    slots = [slot for each in patterns_in(premise) for slot in zip(each.fields, each.terms)]
    uses = Counter(term for _, term in slots if isinstance(term, Variable))
    return any(
        str(field).partition("__")[0] in fields
        and ("__" in str(field) or (isinstance(term, Variable) and uses[term] > 1))
        for field, term in slots
    )


def recorded_ruleset(record: Record, naming: Record, facts: FactDecoder) -> Ruleset:
    """The rules in a record, as another names them, with stand-ins for any Python code."""
    if digest_of(record) != record["ruleset"]:
        raise CredentError("the rules in this record are not those that its hash names")
    whole = stated = text_ruleset(record)
    if "rules" in record:
        whole = from_data(record["rules"], facts.class_named)
        whole = attrs.evolve(whole, facts=stated.facts, name=stated.name)
    if "arithmetic" in naming:
        return whole
    return whole.with_rules(with_arithmetic(rule, StepwiseComparison) for rule in whole.rules)


def text_ruleset(record: Record) -> Ruleset:
    stated = stated_rules(record, str(record["name"]))
    places = {name: Place(*place) for name, place in record.get("places", {}).items()}
    return stated.with_rules(
        attrs.evolve(rule, place=places.get(rule.name, rule.place)) for rule in stated.rules
    )


class _Never(Fact):
    """No fact is of this class."""


def runnable(ruleset: Ruleset) -> Ruleset:
    """Disable the rules that need Python code. They stay, so that their sentences are known."""
    unchecked, ruleset = Concealment.of(ruleset).unchecked, without_hidden_values(ruleset)

    def without_host_code(leaf: Condition) -> Condition:
        if isinstance(leaf, Computed):
            return Computed(only_reading(leaf.expression, ruleset))
        if isinstance(leaf, Pattern):
            return attrs.evolve(leaf, checks=())
        return And(()) if isinstance(leaf, Predicate) else leaf

    def disabled(rule: ModelRule) -> ModelRule:
        if rule.name not in unchecked:
            return rule
        # What is left out of the premise may have bound a variable.
        needed = tuple(_variables_needed_by(rule))
        never = Pattern(needed, _Never, tuple(range(len(needed))), plain=True)
        return attrs.evolve(
            rule, premise=And((never, with_leaves(rule.premise, without_host_code)))
        )

    return ruleset.with_rules(map(disabled, ruleset.rules))


def keeping_actions(new: Ruleset, old: Ruleset) -> Ruleset:
    """The new rules, reusing each unchanged action so that it keeps its activations."""
    known = {repr(as_data(action)): action for action in old.actions}
    return attrs.evolve(new, actions=tuple(known.get(repr(as_data(a)), a) for a in new.actions))


def _variables_needed_by(rule: ModelRule) -> Iterable[Variable]:
    calls = [e for e in rule.effects if isinstance(e, Call)] if isinstance(rule, Action) else []
    terms = [term for each in outcomes_of(rule) for term in each.terms]
    terms += [term for each in calls for term in each.arguments]
    terms += [term for each in comparisons_in(rule.premise) for term in each.variables]
    return dict.fromkeys(
        term for term in terms if isinstance(term, Variable) and not term.anonymous
    )
