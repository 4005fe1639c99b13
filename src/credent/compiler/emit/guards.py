"""Code for comparisons and TESTs, and the errors that they give."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from credent.compiler.formulas.code import ExpressionWriter
from credent.compiler.formulas.stepwise import StepwiseWriter
from credent.compiler.ir import Atom, Guard, Node, atoms
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.source import Function, Source, row_of
from credent.errors import CredentError, add_note
from credent.model.expressions import (
    Comparison,
    Expression,
    StepwiseComparison,
    constants_in,
    operands_of,
)
from credent.model.patterns import Pattern
from credent.model.rules import ModelRule
from credent.model.statements import Variable, spell_token
from credent.model.unify import filled
from credent.values.kinds import alike, is_plain_word
from credent.values.numbers import as_number

_NUMBERS = frozenset({int, float})
#: Only these reach the code, whatever a trail may give as an operator.
_OPERATORS = {sign: sign for sign in ("==", "!=", "<", "<=", ">", ">=")}


def guard_code(
    source: Source, guard: Guard, known: Set[Variable], rule: ModelRule, premise: Node
) -> str:
    """An expression for the guard. One that raises counts as false, and calls `fail(error)`."""
    about = [atom for atom in atoms(premise) if not set(guard.variables).isdisjoint(atom.variables)]
    if isinstance(guard.test, Comparison) and not guard.can_raise:
        # The fields of a class compare as in Python, where "200" is not 200.
        in_python = any(atom.pattern.kind for atom in about)
        negated = guard.negated != (guard.test.operator == "!=")
        return f"{'not ' * negated}{_equality(source, guard.test, in_python)}"
    beside = (variable for atom in about for variable in atom.variables if variable in known)
    shown = tuple(dict.fromkeys((*guard.variables, *beside)))
    test = source.constant("test", _guarded(guard, shown, rule, about), (guard, shown))
    call = f"{test}({', '.join(['fail', *(source.name('v', v) for v in shown)])})"
    if not isinstance(guard.test, Comparison) or not _is_between_numbers(guard.test):
        return call
    # Two plain numbers always compare, so they need no call.
    source.given(numbers=_NUMBERS)
    plain = " and ".join(f"type({source.name('v', v)}) in numbers" for v in guard.variables)
    sides = (_expression(source, side) for side in operands_of(guard.test))
    compared = f" {_OPERATORS[guard.test.operator]} ".join(sides)
    return f"({'not ' * guard.negated}{compared} if {plain or True} else {call})"


def guard_function(guard: Guard, rule: PlannedRule) -> Function:
    """`holds(fail, *values)` for one guard alone, with the values of its variables."""
    source = Source("holds", "fail, *values")
    source.line(f"{row_of(source.name('v', each) for each in guard.variables)} = values")
    test = guard_code(source, guard, set(guard.variables), rule.rule, rule.premise)
    source.line(f"return {test}")
    return source.function()


def spell_bindings(bindings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in bindings.items())


def blame(error: BaseException, where: str, rule: str, bindings: Mapping[str, Any]) -> None:
    values = f", with {spell_bindings(bindings)}" if bindings else ""
    add_note(error, f"in {where} of the rule {rule}{values}")


class naming:
    """Gives an error in compiling a rule its name and place."""

    def __init__(self, rule: ModelRule) -> None:
        self._rule = rule

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, CredentError):
            rule = self._rule
            raise CredentError(f"{rule.name}: {error.cause}", rule.place, error.hint) from None


def _is_between_numbers(test: Comparison) -> bool:
    has_arithmetic = any(map(operands_of, operands_of(test)))
    return not has_arithmetic and _NUMBERS.issuperset(map(type, constants_in(test)))


def _guarded(
    guard: Guard, shown: Sequence[Variable], rule: ModelRule, about: Sequence[Atom]
) -> Function:
    def failure(error: Exception, *values: Any) -> Exception:
        known = dict(zip(shown, values))
        if isinstance(guard.test, Comparison):
            return _impossible(guard.test, known, error, rule, about)
        bindings = {v.name.partition("#")[0]: known[v] for v in shown if not v.anonymous}
        blame(error, "a TEST", rule.name, bindings)
        return error

    names = [f"v{at}" for at in range(len(shown))]
    source = Source("test", ", ".join(["fail", *names]))
    source.given(failure=failure)
    for variable in shown:
        source.name("v", variable)
    with source.block("try"):
        source.line(f"return {'not ' if guard.negated else ''}{_test(source, guard)}")
    with source.block("except Exception as error"):
        source.line(f"fail(failure({', '.join(['error', *names])}))\nreturn False")
    return source.function()


def _test(source: Source, guard: Guard) -> str:
    if isinstance(guard.test, Comparison):
        return _expression(source, guard.test)
    function = guard.test.function
    values = [source.name("v", v) if v else "None" for _, v in guard.arguments]
    names = [name for name, _ in guard.arguments]
    source.given(predicate=function)
    if takes_in_order(function, names):
        return f"bool(predicate({', '.join(values)}))"
    pairs = (f"{source.constant('name', name)}: {value}" for name, value in zip(names, values))
    return f"bool(predicate(**{{{', '.join(pairs)}}}))"


def takes_in_order(function: Callable[..., object], names: Iterable[str], skip: int = 0) -> bool:
    """Whether these are the function's first parameters, so that it needs no keywords."""
    if type(function) is not type(takes_in_order):
        return False
    wanted, code = tuple(names), function.__code__
    return code.co_varnames[: code.co_argcount][skip : skip + len(wanted)] == wanted


def _equality(source: Source, test: Comparison, in_python: bool) -> str:
    left, right = (_expression(source, side) for side in operands_of(test))
    if in_python or any(map(is_plain_word, constants_in(test))):
        return f"{left} == {right}"
    if isinstance(test, StepwiseComparison):
        return _expression(source, StepwiseComparison("==", test.left, test.right))
    source.given(alike=alike)
    return f"({left} == {right} or type({left}) is not type({right}) and alike({left}, {right}))"


def _expression(source: Source, expression: Expression) -> str:
    writer = StepwiseWriter if isinstance(expression, StepwiseComparison) else ExpressionWriter
    return writer(source).code(expression).whole


def _impossible(
    test: Comparison,
    known: Mapping[Variable, Any],
    error: Exception,
    rule: ModelRule,
    about: Sequence[Atom],
) -> CredentError:
    culprits = {v for v in test.variables if as_number(known[v]) is None} or set(known)
    facts = [
        f'"{Pattern(filled(p.terms, known), p.kind, p.fields)}"'
        for p in (atom.pattern for atom in about)
        if culprits.intersection(p.variables)
    ]
    facts = facts or [f"{v} = {spell_token(known[v])}" for v in test.variables]
    cause = f"{rule.name} cannot compare {test} for {' and '.join(dict.fromkeys(facts))}: {error}"
    return CredentError(cause, rule.place)
