"""Conditions like `?t >= 38.5`, with their arithmetic."""

from __future__ import annotations

import re
from itertools import accumulate
from typing import Any

from credent.errors import CredentError
from credent.language.grammar import MAX_NESTING, Misplaced, structure
from credent.language.lexer import Lexeme
from credent.language.lines import HIDDEN, Span
from credent.language.strict import USE_BRACKETS
from credent.model.expressions import Arithmetic, Comparison, Constant, Expression, Leaf
from credent.model.statements import Variable, read_word, trim, unquote
from credent.values.numbers import read_literal

#: Arithmetic and relational operators in one comparison.
MAX_OPERATORS = 100

_SPELLINGS = {
    **{"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="},
    **{"−": "-", "–": "-", "×": "*", "÷": "/"},
}
_RELATION = re.compile("[<>=≠≤≥]")
_VARIABLE = re.compile(r"(?<!\w)\?\w")
_NUMBER = re.compile(r"(?:\d{1,100}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?")
_LEXEME = re.compile(
    r"(?P<RELATION>[<>=!]=|<>|[<>=≠≤≥])|(?P<PLUS>\+)|(?P<MINUS>[-−–])|(?P<TIMES>[*×/÷])"
    r"|(?P<OPEN>\()|(?P<CLOSE>\))"
    rf"|(?P<VALUE>\?\w+|{HIDDEN}+|\d{{4}}-\d\d-\d\d|{_NUMBER.pattern}(?![\w.])|\d[\w.]*"
    r"|[^\W\d][^\s<>=!≠≤≥+*×/÷()?]*)|(?P<OTHER>\S)"
)


def is_comparison(span: Span) -> bool:
    return "?" in span.bare and bool(_RELATION.search(span.bare) and _VARIABLE.search(span.bare))


def read_comparison(span: Span) -> list[Comparison]:
    """One comparison or, for a chain like `36 < ?t < 38`, one for each link."""
    span = span.cut(0, len(trim(span.bare)))
    found = _LEXEME.finditer(span.bare)
    lexemes = [Lexeme(str(each.lastgroup), span.cut(*each.span())) for each in found]
    kinds = tuple(lexeme.kind for lexeme in lexemes)
    _check_size(kinds, span)
    try:
        tree = structure(kinds, "comparison")
    except Misplaced as misplaced:
        raise _unreadable(span, lexemes[misplaced.position :]) from None
    parts = [_build(child, lexemes) for child in tree.children]
    links = [Comparison(*link) for link in zip(parts[1::2], parts[::2], parts[2::2])]
    if not all(link.variables for link in links):
        raise span.error(f"each link of {span} needs a variable", "join comparisons with AND")
    return links


def _check_size(kinds: tuple[str, ...], span: Span) -> None:
    if sum(kind in ("RELATION", "PLUS", "MINUS", "TIMES") for kind in kinds) > MAX_OPERATORS:
        raise span.error(f"a comparison may hold {MAX_OPERATORS} operators, and this one has more")
    if max(accumulate((kind == "OPEN") - (kind == "CLOSE") for kind in kinds)) > MAX_NESTING:
        raise span.error(f"the comparison is nested more than {MAX_NESTING} levels deep")


def _unreadable(span: Span, rest: list[Lexeme]) -> CredentError:
    fault = f"{rest[0].span} is out of place" if rest else "its end is missing"
    if rest and rest[0].span.bare == ",":
        hint = "write a number with a decimal point, as in 38.5"
    else:
        hint = f"a comparison reads like ?t >= 38.5; if this is none, {USE_BRACKETS}"
    return span.error(f"cannot read the comparison {span}: {fault}", hint)


def _build(node: Any, lexemes: list[Lexeme]) -> Any:
    """An operand, or the sign of an operator."""
    if isinstance(node, str):
        kind, span = lexemes[node.value]  # type: ignore[attr-defined]
        return _value(span) if kind == "VALUE" else _SPELLINGS.get(span.text, span.text)
    parts = [_build(child, lexemes) for child in node.children]
    if node.data == "signed":
        return _signed(*parts)
    result = parts[0]
    for operator, operand in zip(parts[1::2], parts[2::2]):
        result = Arithmetic(operator, result, operand)
    return result


def _signed(sign: str, operand: Expression) -> Expression:
    if sign == "+":
        return operand
    if isinstance(operand, Constant) and isinstance(operand.value, (int, float)):
        return Constant(-operand.value)
    return Arithmetic("-", Constant(0), operand)


def _value(span: Span) -> Leaf:
    if span.bare.startswith(HIDDEN):
        return Constant(unquote(span.text))
    number = read_literal(span.text)
    token = read_word(span.text) if number is None else number
    return token if isinstance(token, Variable) else Constant(token)
