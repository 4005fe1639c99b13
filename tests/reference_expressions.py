"""The meaning of expressions, in fractions. Python's grammar is near enough to parse them.

None is the missing value. It leaves out times, roots, logarithms and all that fails.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from fractions import Fraction
from functools import cache
from typing import Any

_AS_PYTHON = [
    (r"count\(\[", "count(1 for ["),
    (r"for \[(.*?)\]", lambda found: f"for _ in said({found[1].replace('?', '$')!r})"),
    (r"\d{4}-\d\d-\d\d", lambda found: f"day_of({found[0]!r})"),
    (r"\bif\(", "if_("),
    (r"\?", "_"),
    (" = ", " == "),
    (r"\^", "**"),
]
_WORDS = {"yes": True, "true": True, "no": False, "false": False, "null": None}


def _plus(one, other):
    return one + timedelta(int(other)) if isinstance(one, date) else one + other


def _minus(one, other):
    return Fraction((one - other).days) if isinstance(other, date) else _plus(one, -other)


def _round(number, places=0):
    scale = Fraction(10) ** int(places)
    return (1 if number > 0 else -1) * math.floor(abs(number) * scale + Fraction(1, 2)) / scale


def _years(born, on):
    if on < born:
        return -_years(on, born)
    return sum((born.year + n, born.month, born.day) <= on.timetuple()[:3] for n in range(1, 200))


_OPERATORS = {
    **{ast.Add: _plus, ast.Sub: _minus, ast.Mult: operator.mul, ast.Pow: operator.pow},
    **{ast.Div: lambda one, other: Fraction(one) / other, ast.Eq: operator.eq},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.NotEq: operator.ne, ast.In: lambda one, options: one in options},
    **{ast.NotIn: lambda one, options: one not in options},
    **{ast.USub: operator.neg, ast.Not: operator.not_},
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{"abs": abs, "round": _round, "floor": math.floor, "ceil": math.ceil},
    **{"lower": str.lower, "length": len, "contains": operator.contains},
    **{"startswith": str.startswith, "endswith": str.endswith, "day_of": date.fromisoformat},
    **{"years": _years, "weekday": date.isoweekday, "month": operator.attrgetter("month")},
    **{"count": len, "sum": sum, "any": any, "all": all},
    "mean": lambda items: Fraction(sum(items)) / len(items) if items else None,
    "min": lambda *given: min(given[0] if len(given) == 1 else given, default=None),
    "max": lambda *given: max(given[0] if len(given) == 1 else given, default=None),
    "ramp": lambda x, start, end: max(0, min(1, Fraction(x - start) / (end - start))),
}


@cache
def parsed(text: str) -> ast.expr:
    for pattern, replacement in _AS_PYTHON:
        text = re.sub(pattern, replacement, text)
    return ast.parse(text, mode="eval").body


def names_in(text: str) -> set[str]:
    """Every word, dotted or not. Some are names."""
    return set(re.findall(r"[a-z][\w.]*", re.sub(r'\[.*?\]|".*?"', "", text)))


def counted_in(text: str) -> list[str]:
    return re.findall(r"\[(.*?)\]", text)


def exactly(value: Any) -> Any:
    """A value from a record, with the fraction that each number's digits spell."""
    if isinstance(value, list):
        return [*map(exactly, value)]
    if isinstance(value, dict):
        return {name: exactly(each) for name, each in value.items()}
    return Fraction(str(value)) if type(value) in (int, float) else value


def as_word(value: Any) -> str:
    """How a sentence spells a computed value."""
    if isinstance(value, (str, date)):
        return str(value)
    return str(value.numerator) if value.denominator == 1 else f"{float(value):.15g}"


class Evaluator:
    """`named` gives a name's value, or raises KeyError. `said` gives what fits a sentence."""

    def __init__(
        self,
        named: Callable[[str], Any],
        said: Callable[[str, Mapping[str, str]], Iterable[Mapping[str, str]]],
    ) -> None:
        self._named, self._said = named, said

    def value(self, text: str, binding: Mapping[str, str]) -> Any:
        return self._value(parsed(text), binding)

    def strength(self, text: str, binding: Mapping[str, str]) -> Fraction:
        value = self.value(text, binding)
        return Fraction({True: 1, False: -1}[value] if isinstance(value, bool) else value or 0)

    def _value(self, node: ast.expr, scope: Mapping[str, Any]) -> Any:
        def strictly(function, *operands):
            values = [self._value(each, scope) for each in operands]
            return None if any(each is None for each in values) else function(*values)

        if isinstance(node, ast.Constant):
            return exactly(node.value)
        if isinstance(node, (ast.Name, ast.Attribute)):
            return self._word(ast.unparse(node), scope)
        if isinstance(node, ast.Tuple):
            return strictly(lambda *options: options, *node.elts)
        if isinstance(node, ast.BinOp):
            return strictly(_OPERATORS[type(node.op)], node.left, node.right)
        if isinstance(node, ast.UnaryOp):
            return strictly(_OPERATORS[type(node.op)], node.operand)
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            links = zip(node.ops, sides, sides[1:])
            return _kleene(False, [strictly(_OPERATORS[type(op)], a, b) for op, a, b in links])
        if isinstance(node, ast.BoolOp):
            parts = (self._value(each, scope) for each in node.values)
            return _kleene(isinstance(node.op, ast.Or), parts)
        if isinstance(node, ast.GeneratorExp):
            return self._each(node, scope)
        assert isinstance(node, ast.Call)
        name, first = ast.unparse(node.func), self._value(node.args[0], scope)
        if name == "known":
            return first is not None
        if name == "if_":
            return None if first is None else self._value(node.args[1 if first else 2], scope)
        return strictly(_FUNCTIONS[name], *node.args)

    def _each(self, node: ast.GeneratorExp, scope: Mapping[str, Any]) -> list[Any] | None:
        [loop] = node.generators
        if any(self._word(name, scope) is None for name in _needed(node)):
            return None
        if isinstance(loop.iter, ast.Call):
            scopes = self._said(ast.literal_eval(loop.iter.args[0]).replace("$", "?"), scope)
        elif (items := self._value(loop.iter, scope)) is None:
            return None
        else:
            scopes = [{**scope, ast.unparse(loop.target): item} for item in items]
        passing = (each for each in scopes if all(self._value(test, each) for test in loop.ifs))
        return [value for each in passing if (value := self._value(node.elt, each)) is not None]

    def _word(self, word: str, scope: Mapping[str, Any]) -> Any:
        head, _, field = word.partition(".")
        if word[0] == "_":
            token = scope["?" + word[1:]]
            return token if token[0].isalpha() else Fraction(token)
        if head in scope:
            return scope[head].get(field) if field else scope[head]
        try:
            return self._named(word)
        except KeyError:
            if not field:
                return _WORDS.get(word, word)
        items = self._named(head)
        return items and [each[field] for each in items if each.get(field) is not None]


def _needed(aggregate: ast.GeneratorExp) -> set[str]:
    """The names that it reads outside the branches of `if`, and does not test with `known`."""

    def words(node: ast.AST, skipped: str) -> set[str]:
        if isinstance(node, (ast.Name, ast.Attribute)):
            return {ast.unparse(node)}
        if not isinstance(node, ast.Call):
            return {word for part in ast.iter_child_nodes(node) for word in words(part, skipped)}
        parts = node.args[:1] if ast.unparse(node.func) == skipped else node.args
        return {word for part in parts for word in words(part, skipped)}

    inside = list(ast.walk(aggregate))
    own = {"_", *(ast.unparse(e.target) for e in inside if isinstance(e, ast.comprehension))}
    tests = (e for e in inside if isinstance(e, ast.Call) and ast.unparse(e.func) == "known")
    found = words(aggregate, "if_").difference(*(words(each, "") for each in tests))
    return {word for word in found if word[0] != "_" and word.partition(".")[0] not in own}


def _kleene(decisive: bool, parts: Iterable[bool | None]) -> bool | None:
    """`or` if True decides it, and `and` if False does."""
    unsure = False
    for part in parts:
        if part is decisive:
            return decisive
        unsure |= part is None
    return None if unsure else not decisive
