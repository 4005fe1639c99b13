"""A session's events and rules, with pseudonyms in the place of masked values.

A value is hidden where a masked variable or field can hold it, and from then on wherever else it
turns up. Equal values stay equal and others stay apart, so the session still replays.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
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
from credent.model.rules import Assignment, Call, Method, Ruleset
from credent.model.statements import FieldName, Statement, Variable, tokenize
from credent.model.value_flow import RuleVariable, Slot
from credent.trail.codec import HostCode
from credent.trail.concealment import reads
from credent.trail.hiding import Hider, without_message
from credent.trail.mask_plan import MaskedRules, MaskPlan, Owners
from credent.trail.pseudonyms import SCALARS, Pseudonyms, as_path, is_pseudonym
from credent.trail.records import as_statement, is_bare_assertion, is_fact, rewritten, text_of
from credent.trail.values import encode
from credent.values.kinds import TEXT
from credent.values.near_misses import did_you_mean, is_typo


class Masker:
    def __init__(self, pseudonyms: Pseudonyms, ruleset: Ruleset) -> None:
        self._pseudonyms = pseudonyms
        #: What this session has written in the clear, and must go on writing so.
        self._written = self._clear = set[Any]()
        #: The names of the variables and fields that have been seen.
        self._known_names: set[str] = set()
        self._hidden: set[Hashable] = set()
        self._declared: set[str] = set()
        self._has_context = False
        #: Where a list is put here, each value that stands where nothing is masked is added to it.
        self._met: list[Any] | None = None
        self.follow(ruleset)
        #: Whether each word of a sentence is shown alike in every place, as `elsewhere` shows it.
        #: A firing then hides nothing new, unless its rule computes.
        self.is_word_for_word = pseudonyms.learned.keys().isdisjoint(self._clear)

    def follow(self, ruleset: Ruleset) -> None:
        """Take these as the rules from now on."""
        # The facts that stand may have values in places that only these rules mask.
        self.is_word_for_word = False
        # A place stays masked when the rule that gave it its name is removed.
        earlier = [each for each in self._hidden if not isinstance(each, RuleVariable)]
        mask = self._pseudonyms
        plan = MaskPlan(ruleset, mask, earlier) if earlier else MaskPlan.of(ruleset, mask)
        self._plan, self._hidden, self._ruleset = plan, plan.hidden, plan.ruleset
        self._known_names |= plan.names
        self._declared |= plan.declared
        # An input is recorded under its name, and its sentences must go on starting with that.
        self._clear.update(plan.chosen, ["is"] * bool(plan.chosen))
        self._masked: MaskedRules | None = None
        self.hider = Hider(plan.concealment, self._hide, self._unmasked, self._spellings)
        self._learner = Hider(plan.concealment, self._hide)
        if plan.constants is None:
            self._met = met = list[Any]()
            try:
                self._dry_run(self._masked_ruleset)
            finally:
                self._met = None
            plan.constants = list({(type(each), each): each for each in met}.values())

    def check_names(self) -> None:
        """Refuse a mask with wrong names, which would leave the values readable."""
        known, names = {*self._known_names, "source"}, self._pseudonyms.names
        if self._plan.checked_with == (known, self._has_context):
            return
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
        self._plan.checked_with = known, self._has_context

    def _fits(self, path: str, known: set[str]) -> bool:
        """A path that starts as a part of an input's name must go on as that does."""
        declared = [f"__{as_path(name)}__" for name in self._declared]
        first, *_ = parts = path.split("__")
        if any(f"__{first}__" in each for each in declared):
            return any(f"__{path}__" in each for each in declared)
        return known.issuperset(parts)

    def learn(self, events: Iterable[Event]) -> None:
        """Find all that these events hide, before any of them is written."""
        if self.is_word_for_word and not self._plan.computing:
            events = getattr(events, "closing", events)  # Those that follow a settling's firings.
        self._dry_run(partial(self._learn, events))

    def _learn(self, events: Iterable[Event]) -> None:
        """Nearly all are firings, or assertions of sentences, and those need not be masked."""
        of_sentence, computing = self._plan.of_sentence, self._plan.computing
        hidden: list[Any] = []
        for event in events:
            if type(event) is Firing:
                if self.is_word_for_word and event.rule.name not in computing:
                    continue
            elif is_bare_assertion(event):
                _, places = of_sentence(terms := event.fact.values)
                if places is not None:
                    hidden += compress(terms, places)
                    continue
            elif type(event) in (InputsSet, ValueDecided):
                self._learner.event(event)
                continue
            self.event(event)
        for _, value in dict.fromkeys(zip(map(type, hidden), hidden)):
            self._hide(value)

    def records(self, records: Sequence[Mapping[str, Any]]) -> list[Any]:
        """Records of other kinds: each `statement` in them is masked, and each `context`."""
        rewriters: Any = {"statement": self._sentence, "context": self.context}

        def masked() -> list[Any]:
            return [self.hider.case(rewritten(record, rewriters)) for record in records]

        self._dry_run(masked)
        return masked()

    def context(self, context: Mapping[str, Any]) -> Any:
        """No step depends on the context, so it can hide a value that the steps already show."""
        if not context:
            return {}
        self._known_names.update(_keys_in(context))
        self._has_context = True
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
        plan = self._plan
        shown, masked = list(map(self.elsewhere, plan.constants or ())), plan.last_masked
        if masked is None or masked.shown != shown:
            self._masked = None
            masked = MaskedRules(self._masked_ruleset(), shown, self._spellings())
            plan.last_masked = masked
        self._masked = masked
        return masked.ruleset

    def _masked_ruleset(self) -> Ruleset:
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

    def event(self, event: Event) -> Event:
        if isinstance(event, Firing):
            withdrawn, rule, premises, conclusion, *figures = event
            premises = [(self.fact(statement), cf) for statement, cf in premises]
            return Firing(withdrawn, rule, premises, self.fact(conclusion), *figures)
        if isinstance(event, FactAsserted) and is_fact(event.replaces):
            event = event._replace(replaces=self.fact(event.replaces))
        if isinstance(event, (FactAsserted, FactRetracted)):
            fact, cf, source, *rest = event
            return type(event)(self.fact(fact), cf, self._source(source), *rest)
        if isinstance(event, Contradiction):
            sides = (
                tuple(map(self._contributor, side)) for side in (event.supporting, event.opposing)
            )
            return Contradiction(self.fact(event.statement), *sides)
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
            return self.fact(value)
        if variable in self._hidden and value is not None:
            return self._hide(value)
        is_compared = isinstance(value, Number) and variable in self._plan.compared
        return value if is_compared else self._value(value, variable.name)

    def fact(self, fact: Any) -> Statement:
        values, kind, fields = as_statement(fact)
        return Statement(self._terms(kind, fields, values), kind, fields)

    def _terms(
        self, kind: type | None, fields: Sequence[FieldName], terms: tuple[Any, ...]
    ) -> tuple[Any, ...]:
        owners, places = ((kind,), None) if kind else self._plan.of_sentence(terms)
        if places is not None:
            shown = list(terms)
            for at, term in enumerate(terms):
                if places[at]:
                    shown[at] = self._hide(term)
                elif type(term) is str:
                    shown[at] = self.elsewhere(term)
                else:
                    shown[at] = self._value(term, at, owners)
            return tuple(shown)
        if not owners and not self._ruleset.is_bayesian:
            # No rule tells which tokens of this statement are data, so any of them may be.
            self.is_word_for_word = False
            return tuple(map(self._pseudonyms.of, terms))
        return tuple(
            self._value(term, field, owners)
            for field, term in zip(fields or range(len(terms)), terms)
        )

    def _value(self, value: Any, field: FieldName = "", owners: Owners = ()) -> Any:
        if isinstance(value, Variable) or value is None:
            return value
        if self._plan.is_masked(field, owners):
            return self._hide(value)
        if type(value) is str:
            return self.elsewhere(value)
        if isinstance(value, Mapping):
            inner = (
                (self._value(k), self._value(v, f"{field}__{k}", owners)) for k, v in value.items()
            )
            return _rebuilt(value, inner)
        if isinstance(value, (list, tuple, set, frozenset)):
            parts = enumerate(value)
            return _rebuilt(value, (self._value(v, f"{field}__{at}", owners) for at, v in parts))
        slots = (Slot(owner, field) for owner in owners)
        if isinstance(value, Number) and not self._plan.compared.isdisjoint(slots):
            return value
        return self.elsewhere(value)

    def _hide(self, value: Any) -> str:
        if isinstance(value, str):
            self.is_word_for_word &= value not in self._written
        elif type(value) is not int and isinstance(value, (Mapping, list, tuple, set, frozenset)):
            for each in value.values() if isinstance(value, Mapping) else value:
                self._hide(each)
        return self._pseudonyms.learn(value)

    def elsewhere(self, value: Any) -> Any:
        """A value that stands where nothing is masked."""
        if not isinstance(value, SCALARS):
            is_opaque = not {"$opaque", "$bytes"}.isdisjoint(encode(value))
            return self._pseudonyms.of(value) if is_opaque else value
        if self._met is not None:
            self._met.append(value)
        if value not in self._clear and self._pseudonyms.covers(value):
            is_learned = type(value) is str and value in self._pseudonyms.learned
            return self._pseudonyms.learned[value] if is_learned else self._pseudonyms.of(value)
        self._clear.add(value)
        return value

    def _unmasked(self, name: str, value: Any) -> Any:
        """An input or an output that is not masked. Only text can mention what is."""
        if name in self._plan.chosen:
            return self._terms(None, (), self._plan.chosen[name].sentence(value).terms)[-1]
        return self.elsewhere(value) if isinstance(value, str) else value

    def _input(self, declared: Input) -> Input:
        def shown(value: Any) -> Any:
            if value is None:
                return None
            return self._hide(value) if declared.private else self._unmasked(declared.name, value)

        has_choices = declared.name in self._plan.chosen or not declared.private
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

    def _spellings(self) -> list[str]:
        if self._masked:
            return self._masked.spellings
        return [spell_formula(self._expression(each)) for each in self._plan.concealment.conditions]

    def _leaf(self, is_hidden: bool, leaf: Leaf) -> Leaf:
        if not isinstance(leaf, Constant) or leaf.value is None:
            return leaf
        if isinstance(value := leaf.value, str):
            return Constant(self._hide(value) if is_hidden else self.elsewhere(value))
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
        return text_of(self.fact(Statement(tokenize(text))))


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
