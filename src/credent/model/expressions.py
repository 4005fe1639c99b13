"""Expressions: what a comparison, a computed condition and a LET are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from attrs import evolve, field, frozen

from credent.errors import assert_never
from credent.model.patterns import Pattern
from credent.model.statements import Quoted, Variable, quote, spell, spell_token
from credent.values.dates import as_date, as_time
from credent.values.kinds import as_text, shown
from credent.values.numbers import read_literal

_PRECEDENCE = {"or": -3, "and": -2, "not": -1, "+": 1, "-": 1, "*": 2, "/": 2, "^": 3}
_LOOSEST = -3


@frozen
class Constant:
    """A token, a truth value, a date or a time. None is the missing value."""

    value: Any = field(eq=lambda value: (value, isinstance(value, bool)))


@frozen
class Name:
    """An input or a LET. The field of a list, as in `items.price`, is the list of those fields."""

    name: str


@frozen
class Item:
    """The `i` of `for i in items`, or one of its fields."""

    name: str
    path: str = ""


def as_expression(operand: Any) -> Expression:
    return operand if isinstance(operand, Expression) else Constant(operand)


class _Contents(NamedTuple):
    variables: tuple[Variable, ...]
    names: tuple[str, ...]
    aggregates: tuple[Aggregate, ...]


@frozen
class _Composite:
    """It is walked and spelled once, however many rules share it, as the rows of a table do."""

    @cached_property
    def contents(self) -> _Contents:
        return _collect(self)  # type: ignore[arg-type]

    @cached_property
    def spellings(self) -> dict[int, str]:
        """As a formula, by the level at which it stands."""
        return {}


@frozen(cache_hash=True)
class Arithmetic(_Composite):
    """`+`, `-`, `*`, `/` or `^`."""

    operator: str
    left: Expression = field(converter=as_expression)
    right: Expression = field(converter=as_expression)


@frozen(cache_hash=True)
class Comparison(_Composite):
    """`<`, `<=`, `>`, `>=`, `==` or `!=`."""

    operator: str
    left: Expression = field(converter=as_expression)
    right: Expression = field(converter=as_expression)

    @property
    def is_equality(self) -> bool:
        """Whether it is `==` or `!=`. The others compare by size."""
        return self.operator in ("==", "!=")

    @property
    def variables(self) -> tuple[Variable, ...]:
        return variables_in(self)

    @property
    def misplaced_words(self) -> list[str]:
        """Its words that stand where only a number or a date can: it can never be worked out."""
        sides = (each for each in operands_of(self) if not self.is_equality or operands_of(each))
        words = (each for side in sides for each in constants_in(side) if isinstance(each, str))
        return [w for w in words if read_literal(w) is None and not (as_date(w) or as_time(w))]

    def __str__(self) -> str:
        return spell_expression(self)


@frozen
class StepwiseComparison(Comparison):
    """One in a trail of Credent 0.1.0, which cut each step of arithmetic to 15 digits."""


@frozen(cache_hash=True)
class Apply(_Composite):
    """A function, `and`, `or`, `not`; or `in`, which looks for its first argument in the rest."""

    function: str
    arguments: tuple[Expression, ...]


@frozen(cache_hash=True)
class Each(_Composite):
    """An aggregate over a list: `function(value for item in source if test)`."""

    function: str
    value: Expression
    item: str
    source: Expression
    test: Expression | None = None


@frozen
class Aggregate(_Composite):
    """An aggregate over statements: `function(value for [pattern] if test)`."""

    function: str
    pattern: Pattern
    value: Expression | None = None
    test: Expression | None = None

    @property
    def variable(self) -> Variable:
        """Holds its result, inside a larger expression."""
        return Variable(f"#{self!r}")


Leaf = Variable | Constant | Name | Item
Expression = Variable | Constant | Name | Item | Arithmetic | Comparison | Apply | Each | Aggregate


def operands_of(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Variable() | Constant() | Name() | Item():
            return ()
        case Arithmetic() | Comparison():
            return expression.left, expression.right
        case Apply():
            return expression.arguments
        case Each():
            return tuple(filter(None, (expression.value, expression.source, expression.test)))
        case Aggregate():
            return tuple(filter(None, (expression.value, expression.test)))
        case _:
            assert_never(expression)


def subexpressions(expression: Expression, into_aggregates: bool = True) -> Iterator[Expression]:
    """The expression and all that lie inside it, each before its operands."""
    yield expression
    if into_aggregates or not isinstance(expression, Aggregate):
        for operand in operands_of(expression):
            yield from subexpressions(operand, into_aggregates)


def leaves(expression: Expression) -> Iterator[Leaf]:
    return (each for each in subexpressions(expression) if isinstance(each, Leaf))


def constants_in(expression: Expression) -> list[Any]:
    return [each.value for each in leaves(expression) if isinstance(each, Constant)]


def names_in(expression: Expression, into_aggregates: bool = True) -> tuple[str, ...]:
    _, names, aggregates = _contents(expression)
    return _collect(expression, True).names if into_aggregates and aggregates else names


def variables_in(expression: Expression) -> tuple[Variable, ...]:
    """What it needs from a rule. An aggregate over statements counts as its one variable."""
    return _contents(expression).variables


def aggregates_in(expression: Expression, into_aggregates: bool = True) -> tuple[Aggregate, ...]:
    outermost = _contents(expression).aggregates
    return _collect(expression, True).aggregates if into_aggregates and outermost else outermost


def _contents(expression: Expression) -> _Contents:
    return expression.contents if isinstance(expression, _Composite) else _collect(expression)


def _collect(expression: Expression, into_aggregates: bool = False) -> _Contents:
    variables, names, aggregates = dict[Variable, None](), dict[str, None](), []
    for each in subexpressions(expression, into_aggregates):
        if isinstance(each, Name):
            names[each.name] = None
        elif isinstance(each, Variable):
            variables[each] = None
        elif isinstance(each, Aggregate):
            variables[each.variable] = None
            aggregates.append(each)
    return _Contents(tuple(variables), tuple(names), tuple(aggregates))


def needed_by(aggregate: Each | Aggregate) -> list[Name | Item]:
    """What it reads from outside. If one is missing, so is the aggregate, and not just each item.

    What it tests with `known`, or reads only in a branch of `if`, is not needed.
    """
    inside = list(subexpressions(aggregate))
    own = {each.item for each in inside if isinstance(each, Each)}
    calls = (each for each in inside if isinstance(each, Apply) and each.function == "known")
    tested = {leaf for call in calls for leaf in leaves(call)}

    def needed(part: Expression) -> Iterator[Name | Item]:
        if isinstance(part, Name) or (isinstance(part, Item) and part.name not in own):
            yield part
        is_conditional = isinstance(part, Apply) and part.function == "if"
        for operand in operands_of(part)[: 1 if is_conditional else None]:
            yield from needed(operand)

    parts = filter(None, (aggregate.value, aggregate.test))
    return [e for e in dict.fromkeys(n for part in parts for n in needed(part)) if e not in tested]


def substituted(expression: Expression, replace: Callable[[Leaf], Expression]) -> Any:
    """The same kind of expression, with each leaf replaced. Patterns stay as they are."""

    def inner(part: Expression | None) -> Any:
        return part and substituted(part, replace)

    match expression:
        case Variable() | Constant() | Name() | Item():
            return replace(expression)
        case Arithmetic() | Comparison():
            return evolve(expression, left=inner(expression.left), right=inner(expression.right))
        case Apply():
            return evolve(expression, arguments=tuple(map(inner, expression.arguments)))
        case Each(function, value, item, source, test):
            return Each(function, inner(value), item, inner(source), inner(test))
        case Aggregate(function, pattern, value, test):
            return Aggregate(function, pattern, inner(value), inner(test))
        case _:
            assert_never(expression)


def spell_constant(value: Any) -> str:
    """As an expression reads it back. Text is in quotes, so that it cannot be taken for a name."""
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, (bool, date)):
        return as_text(value)
    return "null" if value is None else spell_token(value)


def spell_value(value: Any) -> str:
    """What an input or a LET holds, which may be a list, of records too."""
    if isinstance(value, list):
        return f"[{', '.join(map(spell_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {spell_value(each)}' for key, each in value.items())}}}"
    return spell_constant(shown(value))


def spell_expression(
    expression: Expression, constant: Callable[[Any], str] = spell_token, level: int | None = None
) -> str:
    """Arithmetic stands in parentheses: all of it, or else what binds less than `level`."""

    def part(operand: Expression, binding: int = _LOOSEST) -> str:
        return spell_expression(operand, constant, None if level is None else binding)

    def grouped(text: str, own: int) -> str:
        return f"({text})" if (own != 0 if level is None else own < level) else text

    match expression:
        case Variable():
            return str(expression)
        case Constant():
            text = constant(expression.value)
            return f"({text})" if text[0] == "-" and (level or 0) > _PRECEDENCE["^"] else text
        case Name():
            return expression.name
        case Item(name, path):
            return f"{name}.{path}" if path else name
        case Arithmetic(operator, left, right) | Comparison(operator, left, right):
            own = _PRECEDENCE.get(operator, 0)
            before = part(left, own + (operator == "^" or not own))
            after = part(right, own + (operator != "^"))
            # A comparison of tokens keeps `==`, since the text of rules is hashed in trails.
            sign = "=" if operator == "==" and constant is spell_constant else operator
            return grouped(f"{before} {sign} {after}", own)
        case Apply("and" | "or" as word, arguments):
            own = _PRECEDENCE[word]
            return grouped(f" {word} ".join(part(each, own + 1) for each in arguments), own)
        case Apply("not", (operand,)):
            return grouped(f"not {part(operand, 1)}", _PRECEDENCE["not"])
        case Apply("in", (wanted, *options)):
            listed = ", ".join(map(part, options))
            is_list = len(options) == 1 and isinstance(options[0], (Name, Item))
            return grouped(f"{part(wanted, 1)} in {listed if is_list else f'({listed})'}", 0)
        case Apply(function, arguments):
            return f"{function}({', '.join(map(part, arguments))})"
        case Each(function, value, item, source, test):
            only = f" if {part(test)}" if test else ""
            return f"{function}({part(value)} for {item} in {part(source)}{only})"
        case Aggregate(function, pattern, value, test):
            each, only = f"{part(value)} for " if value else "", f" if {part(test)}" if test else ""
            words = (quote(t) if type(t) is Quoted else spell([t]) for t in pattern.terms)
            sentence = pattern if pattern.kind else " ".join(words)
            return f"{function}({each}[{sentence}]{only})"
        case _:
            assert_never(expression)


def spell_formula(expression: Expression, level: int = _LOOSEST) -> str:
    """As it stands after `LET name =` or, at level 0, in a premise."""
    known = expression.spellings if isinstance(expression, _Composite) else {}
    if level not in known:
        known[level] = spell_expression(expression, spell_constant, level)
    return known[level]
