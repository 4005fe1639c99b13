"""Code for comparisons and TESTs, and the errors that they give."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from typing import Any

from credent.compiler.emit.source import Function, Source
from credent.compiler.ir import Atom, Guard, Node, atoms, walk
from credent.errors import CredentError, add_note
from credent.model.conditions import Arithmetic, Comparison, Pattern
from credent.model.rules import Action, Inference
from credent.model.statements import Variable, as_token, spell_token
from credent.values.numbers import as_number

_NUMBERS = frozenset({int, float})
_EQUALITIES = {"==": "==", "!=": "!="}
_OPERATORS = _EQUALITIES | {sign: sign for sign in ("<", "<=", ">", ">=", "+", "-", "*", "/")}


def can_fail(node: Node) -> bool:
    """Whether it may raise, and so must wait for the conditions that stand before it."""
    return any(isinstance(each, Guard) and not _is_equality(each) for each in walk(node))


def guard_code(
    source: Source, guard: Guard, known: Set[Variable], rule: Inference | Action, premise: Node
) -> str:
    """An expression for the guard. One that raises counts as false, and calls `fail(error)`."""
    about = [atom for atom in atoms(premise) if not set(guard.variables).isdisjoint(atom.variables)]
    if isinstance(guard.test, Comparison) and _is_equality(guard):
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
    sides = (_operand(source, side) for side in (guard.test.left, guard.test.right))
    compared = f" {_OPERATORS[guard.test.operator]} ".join(sides)
    return f"({'not ' * guard.negated}{compared} if {plain or True} else {call})"


def spell_bindings(bindings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in bindings.items())


def blame(error: BaseException, where: str, rule: str, bindings: Mapping[str, Any]) -> None:
    values = f", with {spell_bindings(bindings)}" if bindings else ""
    add_note(error, f"in {where} of the rule {rule}{values}")


@contextmanager
def naming(rule: Inference | Action) -> Iterator[None]:
    """Give an error in compiling a rule its name and place."""
    try:
        yield
    except CredentError as error:
        raise CredentError(f"{rule.name}: {error.cause}", rule.place, error.hint) from None


def _is_between_numbers(test: Comparison) -> bool:
    return all(type(side) in (Variable, int, float) for side in (test.left, test.right))


def _is_equality(guard: Guard) -> bool:
    test = guard.test
    if not isinstance(test, Comparison) or test.operator not in _EQUALITIES:
        return False
    return not isinstance(test.left, Arithmetic) and not isinstance(test.right, Arithmetic)


def _guarded(
    guard: Guard, shown: Sequence[Variable], rule: Inference | Action, about: Sequence[Atom]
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
        return _comparison(source, guard.test)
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


def _operand(source: Source, operand: Any) -> str:
    if isinstance(operand, Variable):
        return source.name("v", operand)
    return source.constant("literal", as_token(operand))


def _equality(source: Source, test: Comparison, in_python: bool) -> str:
    left, right = (_operand(source, side) for side in (test.left, test.right))
    literals = [side for side in (test.left, test.right) if not isinstance(side, Variable)]
    if in_python or None in map(as_number, literals):
        return f"{left} == {right}"
    source.given(equal=_equal)
    return f"({left} == {right} or type({left}) is not type({right}) and equal({left}, {right}))"


def _comparison(source: Source, test: Comparison) -> str:
    """An order, or an equality with arithmetic."""
    sides = test.left, test.right
    if test.operator not in _EQUALITIES:
        return f" {_OPERATORS[test.operator]} ".join(_number(source, side) for side in sides)
    source.given(equal=_equal)
    code = ((_number if isinstance(side, Arithmetic) else _operand)(source, side) for side in sides)
    return f"{'not ' * (test.operator == '!=')}equal({', '.join(code)})"


def _number(source: Source, operand: Any) -> str:
    if isinstance(operand, Arithmetic):
        source.given(tidy=_tidy)
        left, right = _number(source, operand.left), _number(source, operand.right)
        return f"tidy({left} {_OPERATORS[operand.operator]} {right})"
    name = _operand(source, operand)
    if type(operand) in _NUMBERS:
        return name
    source.given(numbers=_NUMBERS, number=_as_operand)
    return f"({name} if type({name}) in numbers else number({name}))"


def _equal(left: Any, right: Any) -> bool:
    """A number equals its digits, as text or as a Decimal."""
    return bool(left == right) or (as_number(left) == as_number(right) is not None)


def _as_operand(value: Any) -> Any:
    """What is neither text nor a number, such as a date, has its own order and arithmetic."""
    number = as_number(value)
    if number is None and isinstance(value, str):
        raise TypeError(f"{spell_token(value)} is not a number")
    return value if number is None else number


def _tidy(number: Any) -> Any:
    """Drop binary rounding, so that 0.1 + 0.2 is 0.3 as the rule's author means it."""
    return float(f"{number:.15g}") if type(number) is float else number


def _impossible(
    test: Comparison,
    known: Mapping[Variable, Any],
    error: Exception,
    rule: Inference | Action,
    about: Sequence[Atom],
) -> CredentError:
    culprits = {v for v in test.variables if as_number(known[v]) is None} or set(known)
    facts = [
        f'"{Pattern(tuple(known.get(t, t) for t in p.terms), p.kind, p.fields)}"'
        for p in (atom.pattern for atom in about)
        if culprits.intersection(p.variables)
    ]
    cause = f"{rule.name} cannot compare {test} for {' and '.join(dict.fromkeys(facts))}: {error}"
    return CredentError(cause, rule.place)
