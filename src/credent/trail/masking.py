"""A session's events and rules, with pseudonyms in the place of masked values.

A value is hidden where a masked variable or field can hold it, and from then on wherever else it
turns up. Equal values stay equal and others stay apart, so the session still replays.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Number
from typing import Any

import attrs

from credent.errors import CredentError
from credent.events import (
    ActionFailed,
    ActionFired,
    Contradiction,
    Event,
    FactAsserted,
    FactRetracted,
    Failed,
    Firing,
    InputsSet,
    OutputsLeftOpen,
    ValueDecided,
)
from credent.model.conditions import Computed, Predicate, patterns_in
from credent.model.expressions import (
    Comparison,
    Constant,
    Expression,
    Leaf,
    Name,
    aggregates_in,
    spell_formula,
    substituted,
)
from credent.model.inputs import Input
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, Call, Method, Ruleset, expressions_of
from credent.model.statements import FieldName, Statement, Variable, tokenize
from credent.model.value_flow import Places, RuleVariable, Slot
from credent.trail.codec import HostCode
from credent.trail.concealment import Concealment, reads
from credent.trail.hiding import Hider, without_message
from credent.trail.masked_names import MaskedNames, variables_of
from credent.trail.pseudonyms import SCALARS, Pseudonyms, as_path, is_pseudonym
from credent.trail.records import as_statement, is_fact, rewritten, text_of
from credent.trail.values import encode
from credent.values.kinds import TEXT
from credent.values.near_misses import did_you_mean, is_typo


class Masker:
    def __init__(self, pseudonyms: Pseudonyms, ruleset: Ruleset) -> None:
        self._pseudonyms = pseudonyms
        #: What this session has written in the clear, and must go on writing so.
        self._clear: set[Any] = set()
        #: The names of the variables and fields that have been seen.
        self._known_names: set[str] = set()
        self._hidden: set[Hashable] = set()
        self._declared: set[str] = set()
        self._has_context = False
        self.follow(ruleset)

    def follow(self, ruleset: Ruleset) -> None:
        """Take these as the rules from now on."""
        self._places = places = Places.of(ruleset)
        self._known_names |= places.names
        # A place stays masked when the rule that gave it its name is removed.
        earlier = [each for each in self._hidden if not isinstance(each, RuleVariable)]
        names = MaskedNames(ruleset, self._pseudonyms, earlier)
        self._hidden, self._ruleset = names.hidden, names.marked()
        self._declared |= names.declared
        self._known_names |= {part for name in names.declared for part in (name, *name.split("."))}
        computed = (variables_of(r, each) for r in ruleset.rules for each in expressions_of(r))
        self._compared = places.spread(v for each in (*places.comparisons, *computed) for v in each)
        chosen = [each for each in ruleset.inputs if each.choices and not each.is_list]
        # An input is recorded under its name, and its sentences must go on starting with that.
        self._clear.update(word for each in chosen for word in (each.name, "is"))
        self._chosen = {each.name: each for each in chosen}
        concealment = Concealment.of(self._ruleset)
        self.hider = Hider(ruleset, concealment, self._hide, self._unmasked, self._spelled)
        self._dry_run(self.ruleset)

    def check_names(self) -> None:
        """Refuse a mask with wrong names, which would leave the values readable."""
        known, names = {*self._known_names, "source"}, self._pseudonyms.names
        clear = sorted(name for name in known if not self._pseudonyms.is_masked(name))
        folded = set(map(str.casefold, known))
        folded |= {part for name in folded for part in name.split("__")}
        unused = [name for name in sorted(names) if not self._fits(as_path(name), folded)]
        # Classes of facts may have fields that no rule mentions.
        rules = self._ruleset.rules
        is_open = any(pattern.kind for rule in rules for pattern in patterns_in(rule.premise))
        # An engine that is still to get its rules masks every statement whole.
        is_open |= not (rules or self._ruleset.is_bayesian or self._has_context)
        for name in unused:
            hint = did_you_mean(name, [n for n in clear if not is_open or is_typo(name, n)])
            if hint or (len(unused) == len(names) and not is_open):
                cause = f'mask names "{name}", and no variable or field has that name'
                raise CredentError(cause, hint=hint or f"there are: {', '.join(clear)}")

    def _fits(self, path: str, known: set[str]) -> bool:
        """A path that starts as a part of an input's name must go on as that does."""
        declared = [f"__{as_path(name)}__" for name in self._declared]
        first, *_ = parts = path.split("__")
        if any(f"__{first}__" in each for each in declared):
            return any(f"__{path}__" in each for each in declared)
        return known.issuperset(parts)

    def events(self, events: Iterable[Event]) -> list[Event]:
        self._dry_run(lambda: [self._event(event) for event in events])
        return [self._event(event) for event in events]

    def records(self, records: Sequence[Mapping[str, Any]]) -> list[Any]:
        """Records of other kinds: each `statement` in them is masked, and each `context`."""
        rewriters: Any = {"statement": self._sentence, "context": self.context}

        def masked() -> list[Any]:
            return [self.hider.case(rewritten(record, rewriters)) for record in records]

        self._dry_run(masked)
        return masked()

    def context(self, context: Mapping[str, Any]) -> Any:
        """No step depends on the context, so it can hide a value that the steps already show."""
        self._known_names.update(_keys_in(context))
        self._has_context |= bool(context)
        return self._dry_run(lambda: self._value(self._with_goals(context)))

    def fully_masked(self, part: Any) -> Any:
        """A masked context as pseudonyms only, since a later fact may mask any part of it."""
        if isinstance(part, Mapping):
            return {self.fully_masked(name): self.fully_masked(each) for name, each in part.items()}
        if isinstance(part, (list, tuple, set, frozenset)):
            return [self.fully_masked(each) for each in part]
        return part if part is None or is_pseudonym(part) else self._pseudonyms.of(part)

    def ruleset(self) -> Ruleset:
        """The rules without their text, whose comments and facts could say anything."""
        given = self._ruleset
        return Ruleset(
            inferences=tuple(self._node(rule, rule.name) for rule in given.inferences),
            actions=tuple(self._node(rule, rule.name) for rule in given.actions),
            inputs=tuple(map(self._input, given.inputs)),
            assignments=tuple(self._node(rule, rule.name) for rule in given.assignments),
            threshold=given.threshold,
            measures=given.measures,
            priors=self._node(given.priors, ""),
            conditionals=self._node(given.conditionals, ""),
            attributes=self._node(given.attributes, ""),
            sources=tuple((self._source(name), weight) for name, weight in given.sources),
            name=self._value(given.name),
        )

    def _dry_run(self, masking: Callable[[], Any]) -> Any:
        """Mask once without writing, to learn all the values to hide before any is written."""
        clear, self._clear = self._clear, set()
        try:
            return masking()
        finally:
            self._clear = clear

    def _with_goals(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        """An interview's goals are statements. Its other fields could reveal its facts."""
        about = context.get("interview")
        if not isinstance(about, Mapping) or not isinstance(about.get("goals"), list):
            return context
        goals = [self._sentence(goal) for goal in about["goals"]]
        rest = {name: self.fully_masked(each) for name, each in about.items()}
        return {**context, "interview": rest | {"goals": goals}}

    def _event(self, event: Event) -> Event:
        if isinstance(event, Firing):
            premises = [(self._fact(statement), cf) for statement, cf in event.premises]
            return event._replace(premises=premises, conclusion=self._fact(event.conclusion))
        if isinstance(event, FactAsserted) and is_fact(event.replaces):
            event = event._replace(replaces=self._fact(event.replaces))
        if isinstance(event, (FactAsserted, FactRetracted)):
            return event._replace(fact=self._fact(event.fact), source=self._source(event.source))
        if isinstance(event, Contradiction):
            sides = (
                tuple(map(self._contributor, side)) for side in (event.supporting, event.opposing)
            )
            return Contradiction(self._fact(event.statement), *sides)
        if isinstance(event, ActionFired):
            return event._replace(bindings=self._bindings(event))
        if isinstance(event, (InputsSet, OutputsLeftOpen, ValueDecided)):
            return self.hider.event(event)
        assert isinstance(event, (ActionFailed, Failed))
        error = without_message(event.error)
        if isinstance(event, Failed):
            return Failed(error)
        return ActionFailed(event.rule, self._bindings(event), error)

    def _contributor(self, contributor: str) -> str:
        rule, told_by, source = contributor.partition("told by ")
        return contributor if rule else f"{told_by}{self._source(source)}"

    def _bindings(self, event: ActionFired | ActionFailed) -> dict[str, Any]:
        bound = event.bindings.items()
        return {name: self._bound(RuleVariable(event.rule.name, name), v) for name, v in bound}

    def _bound(self, variable: RuleVariable, value: Any) -> Any:
        if is_fact(value):
            return self._fact(value)
        if variable in self._hidden and value is not None:
            return self._hide(value)
        is_compared = isinstance(value, Number) and variable in self._compared
        return value if is_compared else self._value(value, variable.name)

    def _fact(self, fact: Any) -> Statement:
        values, kind, fields = as_statement(fact)
        return Statement(self._terms(kind, fields, values), kind, fields)

    def _terms(
        self, kind: type | None, fields: Sequence[FieldName], terms: tuple[Any, ...]
    ) -> tuple[Any, ...]:
        owners = [kind] if kind else self._places.shapes_fitting(terms)
        if not owners and not self._ruleset.is_bayesian:
            # No rule tells which tokens of this statement are data, so any of them may be.
            return tuple(map(self._pseudonyms.of, terms))
        return tuple(
            self._value(term, field, owners)
            for field, term in zip(fields or range(len(terms)), terms)
        )

    def _value(self, value: Any, field: FieldName = "", owners: Sequence[Any] = ()) -> Any:
        slots = [Slot(owner, field) for owner in owners]
        if isinstance(value, Variable) or value is None:
            return value
        if self._pseudonyms.is_masked(field) or not self._hidden.isdisjoint(slots):
            return self._hide(value)
        if isinstance(value, Mapping):
            inner = (
                (self._value(k), self._value(v, f"{field}__{k}", owners)) for k, v in value.items()
            )
            return _rebuilt(value, inner)
        if isinstance(value, (list, tuple, set, frozenset)):
            parts = enumerate(value)
            return _rebuilt(value, (self._value(v, f"{field}__{at}", owners) for at, v in parts))
        if isinstance(value, Number) and not self._compared.isdisjoint(slots):
            return value
        return self._elsewhere(value)

    def _hide(self, value: Any) -> str:
        if isinstance(value, (Mapping, list, tuple, set, frozenset)):
            for each in value.values() if isinstance(value, Mapping) else value:
                self._hide(each)
        return self._pseudonyms.learn(value)

    def _elsewhere(self, value: Any) -> Any:
        """A value that stands where nothing is masked."""
        if not isinstance(value, SCALARS):
            is_opaque = not {"$opaque", "$bytes"}.isdisjoint(encode(value))
            return self._pseudonyms.of(value) if is_opaque else value
        if value not in self._clear and self._pseudonyms.covers(value):
            return self._pseudonyms.of(value)
        self._clear.add(value)
        return value

    def _unmasked(self, name: str, value: Any) -> Any:
        """An input or an output that is not masked. Only text can mention what is."""
        if name in self._chosen:
            return self._terms(None, (), self._chosen[name].sentence(value).terms)[-1]
        return self._elsewhere(value) if isinstance(value, str) else value

    def _input(self, declared: Input) -> Input:
        def shown(value: Any) -> Any:
            if value is None:
                return None
            return self._hide(value) if declared.private else self._unmasked(declared.name, value)

        has_choices = declared.name in self._chosen or not declared.private
        choices = tuple(map(shown, declared.choices)) if has_choices else ()
        if declared.private:
            kind = declared.kind if choices or not declared.choices else TEXT
            declared = attrs.evolve(declared, kind=kind, low=None, high=None)
        default = () if declared.default == () else shown(declared.default)
        return attrs.evolve(declared, choices=choices, default=default)

    def _expression(self, expression: Expression) -> Any:
        is_hidden = reads(expression, self.hider.concealment.hidden)
        masked = substituted(expression, partial(self._leaf, is_hidden))
        return self._with_patterns(masked) if aggregates_in(masked) else masked

    def _with_patterns(self, node: Any) -> Any:
        if isinstance(node, Pattern):
            return self._node(node, "")
        if type(node) is tuple:
            return tuple(map(self._with_patterns, node))
        if isinstance(node, Leaf) or not attrs.has(type(node)):
            return node
        return type(node)(*map(self._with_patterns, attrs.astuple(node, recurse=False)))

    def _spelled(self, condition: Expression) -> str:
        return spell_formula(self._expression(condition))

    def _leaf(self, is_hidden: bool, leaf: Leaf) -> Leaf:
        if not isinstance(leaf, Constant) or leaf.value is None:
            return leaf
        if isinstance(value := leaf.value, str):
            return Constant(self._hide(value) if is_hidden else self._elsewhere(value))
        return Constant(self._pseudonyms.of(value)) if is_hidden else leaf

    def _source(self, source: str | None) -> Any:
        return self._value(source, "source")

    def _node(self, node: Any, rule: str) -> Any:
        """A part of a rule."""
        if isinstance(node, Pattern):
            return attrs.evolve(node, terms=self._terms(node.kind, node.fields, node.terms))
        if isinstance(node, Comparison):
            return self._comparison(node, rule)
        if isinstance(node, Computed):
            return Computed(self._expression(node.expression))
        if isinstance(node, Assignment):
            premise, value = self._node(node.premise, rule), self._expression(node.expression)
            reason = None if node.output in self._hidden else self._value(node.reason)
            return attrs.evolve(node, premise=premise, expression=value, reason=reason)
        if isinstance(node, Call):
            arguments = (a if isinstance(a, Name) else self._value(a) for a in node.arguments)
            return attrs.evolve(node, arguments=tuple(arguments))
        if type(node) is tuple:
            return tuple(self._node(each, rule) for each in node)
        if not attrs.has(type(node)) or isinstance(node, (Method, Predicate)):
            return node
        parts = attrs.asdict(node, recurse=False)
        parts = {name: self._node(part, rule) for name, part in parts.items()}
        if "source" in parts:
            parts["source"] = self._source(parts["source"])
        if "reason" in parts:
            parts["reason"] = self._value(parts["reason"])
        return type(node)(**parts)

    def _comparison(self, comparison: Comparison, rule: str) -> Comparison | Predicate:
        hidden = any(RuleVariable(rule, v.name) in self._hidden for v in comparison.variables)
        masked: Comparison = substituted(comparison, partial(self._leaf, hidden))
        return Predicate(HostCode(f"{masked} (masked)")) if hidden else masked

    def _sentence(self, text: str) -> str:
        return text_of(self._fact(Statement(tokenize(text))))


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from map(str, value)
        value = list(value.values())
    for each in value if isinstance(value, (list, tuple)) else ():
        yield from _keys_in(each)


def _rebuilt(container: Any, content: Any) -> Any:
    """A container of the same sort, without running the constructor of a host's subclass."""
    if type(container).__name__ in ("frozendict", "frozenlist"):
        return type(container)(content)
    sorts = (sort for sort in (list, tuple, set, frozenset) if isinstance(container, sort))
    return next(sorts, dict)(content)
