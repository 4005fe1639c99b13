"""Reads `@Rule` and `Infer`, with Experta's patterns inside them, into the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from inspect import iscoroutinefunction
from itertools import count, product
from numbers import Real
from typing import Any, NamedTuple

from attrs import evolve

from credent.errors import ASYNC_HINT, CredentError, InvalidRule, Place
from credent.experta_compat.elements import UNKNOWN, Aggregation
from credent.experta_compat.facts import (
    Belief,
    class_of,
    field_names,
    freeze,
    is_sentence,
    statement_of,
)
from credent.experta_compat.rules import Infer, rebound
from credent.experta_compat.stock import experta
from credent.model.conditions import (
    And,
    Computed,
    Condition,
    Exists,
    ForAll,
    Not,
    Or,
    Predicate,
    Unknown,
    patterns_in,
)
from credent.model.expressions import Aggregate, Apply, Comparison
from credent.model.patterns import Pattern
from credent.model.rules import Action, Inference, Method
from credent.model.statements import FieldName, Variable, as_token, tokenize, without_not

_fc = experta.fieldconstraint
_Check = Callable[[Any], object]


class EarlyNegation(InvalidRule, RuntimeError):
    """`~MATCH.x` in a rule's first pattern, before x is bound. A RuntimeError, as in Experta."""


def read_rule(name: str, rule: Any) -> list[Inference | Action]:
    """The model of one attribute of an engine's class."""
    code = getattr(getattr(rule, "_wrapped", None), "__code__", None)
    place = Place(code.co_filename, code.co_firstlineno) if code else getattr(rule, "place", None)
    try:
        _check_salience(rule.salience)
        if isinstance(rule, Infer):
            return list(_inferences(name, rule))
        premise = _refusing_early_negation(_Reader().all_of(rule), name, place)
        if rule._wrapped is None:
            return []
        if iscoroutinefunction(rule._wrapped):
            raise CredentError("an async action would never run", hint=ASYNC_HINT)
        effect = Method(rebound(rule, None))
        threshold = getattr(rule, "threshold", None)
        return [Action(name, premise, (effect,), rule.salience, threshold, place)]
    except CredentError as error:
        raise InvalidRule(f"{name}: {error.cause}", place, error.hint) from None


def _check_salience(salience: object) -> None:
    if not isinstance(salience, Real):
        raise CredentError(f"salience= takes a number, not {salience!r}")


def _refusing_early_negation(premise: Condition, rule: str, place: Place | None) -> Condition:
    """Working programs hold such rules, so the error waits for a fact that fits the pattern."""
    if not isinstance(premise, And) or len(premise.parts) < 2:
        return premise
    first, *others = premise.parts
    if not isinstance(first, And) or not first.parts or not isinstance(first.parts[0], Pattern):
        return premise
    pattern, tests = first.parts[0], first.parts[1:]
    later = {variable for other in others for p in patterns_in(other) for variable in p.variables}
    later.difference_update(pattern.variables)
    for test in tests:
        if isinstance(test, Comparison) and test.operator == "!=" and test.right in later:
            field, excluded = test.variables
            cause = f"{rule}: ~MATCH.{excluded.name} stands before the pattern that binds it"
            check = field, partial(_refuse, cause, place)
            refusing = evolve(pattern, checks=(*pattern.checks, check))
            return And((refusing, *tests, *others))
    return premise


def _refuse(cause: str, place: Place | None, value: Any) -> None:
    raise EarlyNegation(cause, place, "swap the two patterns")


def _inferences(name: str, rule: Infer) -> Iterator[Inference]:
    if not isinstance(rule.source, (str, type(None))):
        raise CredentError(f"a source is a name, not {rule.source!r}")
    if not isinstance(rule.reason, (str, type(None))):
        raise CredentError(f"a reason is text, not {rule.reason!r}")
    premise = _Reader().all_of(rule.conditions)
    if any(pattern.alias for pattern in patterns_in(premise)):
        raise CredentError("AS names a fact for an action, and Infer has none")
    for then in rule.then if type(rule.then) in (list, tuple) else [rule.then]:
        conclusion, sign = _conclusion(then)
        cf = rule.cf * sign
        options = rule.salience, rule.threshold, rule.place, rule.reason
        yield Inference(name, premise, conclusion, cf, rule.source, *options)


def _conclusion(then: Any) -> tuple[Pattern, int]:
    if isinstance(then, str):
        return _sentence(then)
    if not isinstance(then, Belief):
        raise CredentError(f"then= takes a Belief or a sentence, not {then!r}")
    if "cf" in then or "source" in then:
        raise CredentError("a conclusion has no cf or source of its own", hint="give them to Infer")
    statement = statement_of(then)
    for value in statement.values:
        if isinstance(value, _fc.FieldConstraint) and not _is_variable(value):
            raise CredentError(f"a conclusion holds values and MATCH variables, not {value!r}")
    terms = tuple(Variable(v.__bind__) if _is_variable(v) else v for v in statement.values)
    return Pattern(terms, statement.kind, statement.fields), 1


def _sentence(text: str) -> tuple[Pattern, int]:
    tokens = tokenize(text)
    turned = without_not(tokens)
    return Pattern(turned or tokens), -1 if turned else 1


class _Demands(NamedTuple):
    """One way for a field to satisfy its constraint."""

    literals: tuple[Any, ...] = ()
    names: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    checks: tuple[_Check, ...] = ()


class _Reader:
    def __init__(self) -> None:
        self._serial = count(1)
        #: The patterns that AS names in the enclosing conjunctions, the first for each name.
        self._named: dict[str, Any] = {}

    def all_of(self, elements: Sequence[Any]) -> Condition:
        outer = self._named
        facts = (each for each in reversed(elements) if isinstance(each, experta.Fact))
        self._named = {fact.__bind__: fact for fact in facts if fact.__bind__} | outer
        parts = tuple(map(self.condition, elements))
        self._named = outer
        return parts[0] if len(parts) == 1 else And(parts)

    def condition(self, element: Any) -> Condition:
        if isinstance(element, experta.Fact):
            return self._fact(element)
        if isinstance(element, str):
            pattern, sign = _sentence(element)
            return pattern if sign > 0 else Not(pattern)
        if isinstance(element, Aggregation):
            return self._aggregate(element.function, *element)
        if isinstance(element, (experta.NOT, experta.EXISTS, experta.FORALL)) and _counts(element):
            cause = f"an aggregate cannot stand inside {type(element).__name__}"
            raise CredentError(cause, hint="put it beside that, and TEST its result")
        if isinstance(element, (experta.AND, experta.Rule)):
            return self.all_of(element)
        if isinstance(element, experta.OR):
            return Or(tuple(map(self.condition, element)))
        if isinstance(element, experta.NOT):
            return Not(self.all_of(element))
        if isinstance(element, experta.EXISTS):
            return Exists(self.all_of(element))
        if isinstance(element, experta.FORALL) and element:
            return ForAll(self.condition(element[0]), self.all_of(element[1:]))
        if isinstance(element, experta.TEST) and element and callable(element[0]):
            return Predicate(element[0])
        if isinstance(element, UNKNOWN) and isinstance(inside := self.all_of(element), Pattern):
            return Unknown(inside)
        hint = "@Rule needs parentheses: @Rule()" if callable(element) else None
        raise CredentError(f"{element!r} is not a pattern or a condition", hint=hint)

    def _aggregate(self, function: str, counted: Any, of: Any, into: Any) -> Condition:
        name, inside = function.upper(), self.condition(counted)
        pattern, *tests = inside.parts if isinstance(inside, And) and inside.parts else (inside,)
        if not isinstance(pattern, Pattern) or not all(isinstance(t, Comparison) for t in tests):
            hint = "conclude what is to be counted with an Infer rule of its own"
            raise CredentError(f"{name} takes one pattern, and {counted!r} is not one", hint=hint)
        if pattern.alias:
            raise CredentError(f"AS names one fact, and {name} looks at many")
        if not isinstance(into, str) or not into.isidentifier():
            raise CredentError(f'into= takes the name of a variable, as in into="n"; got {into!r}')
        names = [each.name for each in pattern.variables if not each.anonymous]
        if of not in names and (of is not None or function != "count"):
            hint = f"its pattern binds: {', '.join(names) or 'nothing'}"
            raise CredentError(f"of= must name a variable of {name}; got {of!r}", hint=hint)
        test: Any = Apply("and", tuple(tests)) if tests else None  # type: ignore[arg-type]
        total = Aggregate(function, pattern, of and Variable(of), test)
        return Computed(Comparison("==", Variable(into), total))

    def _fact(self, fact: Any) -> Condition:
        names = field_names(fact)
        if isinstance(fact, Belief) and "source" in fact:
            raise CredentError("a pattern matches a belief whoever told it, so it has no source")
        if is_sentence(fact):
            names = tuple(sorted(names))
        if isinstance(fact, Belief) and "cf" in fact:
            names = (*names, "cf")
        choices = product(*(_ways(fact[name]) for name in names))
        ways = [self._pattern(fact, dict(zip(names, choice))) for choice in choices]
        return ways[0] if len(ways) == 1 else Or(tuple(ways))

    def _pattern(self, fact: Any, demands: dict[FieldName, _Demands]) -> Condition:
        belief, sentence = isinstance(fact, Belief), is_sentence(fact)
        pairs: list[tuple[FieldName, Any]] = []
        checks: list[tuple[Variable, _Check]] = []
        tests: list[Condition] = []
        certainty = None
        for field, demand in demands.items():
            demand = demand._replace(names=self._apart(demand.names, tests))
            terms = [*demand.literals, *map(Variable, demand.names)]
            is_cf = belief and field == "cf"
            if not demand.names and (demand.checks or demand.excluded or is_cf or not terms):
                terms.append(Variable(f"#{next(self._serial)}"))
            value = terms[-1]
            checks += [(value, check) for check in demand.checks]
            tests += [Comparison("!=", value, Variable(name)) for name in demand.excluded]
            if is_cf or sentence:
                checks += [(value, _equals(each)) for each in demand.literals if each is not value]
                tests += [Comparison("==", value, Variable(name)) for name in demand.names[:-1]]
                terms = [value if isinstance(value, Variable) else as_token(value)]
            if is_cf:
                certainty = value
            else:
                pairs += [(field, term) for term in terms]
        alias = fact.__bind__
        if self._named.get(alias, fact) is not fact:
            (alias,) = self._apart((alias,), tests)
        pattern = Pattern(
            terms=tuple(term for _, term in pairs),
            kind=None if sentence else class_of(fact),
            fields=() if sentence else tuple(field for field, _ in pairs),
            certainty=certainty,
            checks=tuple(checks),
            alias=alias,
            plain=not belief,
        )
        return And((pattern, *tests)) if tests else pattern

    def _apart(self, names: tuple[str, ...], tests: list[Condition]) -> tuple[str, ...]:
        """Replace each name that AS binds by a fresh one, and test the two for equality.

        An index would miss them: a fact inside another equals the fact, but hashes differently.
        """
        fresh = {name: f"#{next(self._serial)}" for name in names if name in self._named}
        tests += [Comparison("==", Variable(new), Variable(name)) for name, new in fresh.items()]
        return tuple(fresh.get(name, name) for name in names)


def _counts(element: Any) -> bool:
    is_group = isinstance(element, experta.conditionalelement.ConditionalElement)
    return isinstance(element, Aggregation) or (is_group and any(map(_counts, element)))


def _ways(constraint: Any, negated: bool = False) -> list[_Demands]:
    """The ways for a field to satisfy a constraint. No value satisfies two of them."""
    if not isinstance(constraint, _fc.FieldConstraint):
        constraint = _fc.L(constraint)
    if isinstance(constraint, _fc.NOTFC):
        return _ways(constraint[0], not negated)
    if isinstance(constraint, (_fc.ANDFC, _fc.ORFC)):
        parts = [_ways(part, negated) for part in constraint]
        if isinstance(constraint, _fc.ANDFC) != negated:
            return _together(parts)
        return _either(parts, [_ways(part, not negated) for part in constraint])
    names = (constraint.__bind__,) if constraint.__bind__ else ()
    if isinstance(constraint, _fc.W):
        if not negated:
            return [_Demands(names=names)]
        return [_Demands(excluded=names) if names else _Demands(checks=(lambda value: False,))]
    if isinstance(constraint, _fc.L) and not negated:
        return [_Demands((freeze(constraint.value),), names)]
    check = _equals(freeze(constraint.value)) if isinstance(constraint, _fc.L) else constraint.match
    return [_Demands(names=names, checks=((lambda value: not check(value)) if negated else check,))]


def _together(parts: Iterable[list[_Demands]]) -> list[_Demands]:
    return [_Demands(*(sum(each, ()) for each in zip(*choice))) for choice in product(*parts)]


def _either(parts: list[list[_Demands]], opposites: list[list[_Demands]]) -> list[_Demands]:
    ways = [way for part in parts for way in part]
    if len({way.names for way in ways}) == 1 and not any(way.excluded for way in ways):
        return [_Demands(names=ways[0].names, checks=(_any_of(ways),))]
    # An alternative counts only where those before it failed, and then they bind nothing.
    failed = [[_unbinding(way) for way in opposite] for opposite in opposites]
    return [way for at, part in enumerate(parts) for way in _together([*failed[:at], part])]


def _unbinding(way: _Demands) -> _Demands:
    return way._replace(names=()) if way.literals or way.checks else way


def _any_of(ways: list[_Demands]) -> _Check:
    if all(len(way.literals) == 1 and not way.checks for way in ways):
        return tuple(way.literals[0] for way in ways).__contains__
    return lambda value: any(
        all(value == literal for literal in way.literals) and all(c(value) for c in way.checks)
        for way in ways
    )


def _equals(literal: Any) -> _Check:
    return lambda value: literal == value


def _is_variable(value: Any) -> bool:
    return isinstance(value, _fc.W) and value.__bind__ is not None
