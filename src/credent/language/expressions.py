"""Reads an expression, and makes a condition of one."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from itertools import accumulate, islice
from typing import Any

from credent.errors import CredentError
from credent.language.declarations import Declared
from credent.language.expression_lexer import lex_expression
from credent.language.grammar import MAX_NESTING, Misplaced, structure
from credent.language.lexer import read_sentence
from credent.language.lines import HIDDEN, Lexeme, Span
from credent.language.strict import USE_BRACKETS
from credent.model.conditions import And, Computed, Condition, Not, Or
from credent.model.expressions import (
    Aggregate,
    Apply,
    Arithmetic,
    Comparison,
    Constant,
    Each,
    Expression,
    Item,
    Name,
    operands_of,
    subexpressions,
    substituted,
    variables_in,
)
from credent.model.inputs import not_a_choice
from credent.model.statements import Variable, read_word, trim, unquote, without_not
from credent.values.dates import as_date, as_time
from credent.values.kinds import TRUTHS
from credent.values.near_misses import did_you_mean
from credent.values.numbers import read_literal
from credent.values.operations import AGGREGATES, FUNCTIONS

#: Arithmetic and relational operators in one expression.
MAX_OPERATORS = 100

_LARGEST_MIDDLE = 500

_OPERATORS = frozenset({"RELATION", "PLUS", "MINUS", "TIMES", "POWER", "NOT"})
SPELLINGS = {
    **{"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="},
    **{"−": "-", "–": "-", "×": "*", "÷": "/"},
}


def read_expression(span: Span, declared: Declared, is_condition: bool = False) -> Expression:
    """Each word must be a declared name or a choice, unless nothing is declared."""
    span = span.cut(0, len(trim(span.bare)))
    lexemes = lex_expression(span, declared)
    kinds = tuple(lexeme.kind for lexeme in lexemes)
    _check_size(kinds, span)
    try:
        tree = structure(kinds, "expression")
    except Misplaced as misplaced:
        raise _unreadable(span, lexemes[misplaced.position :], is_condition) from None
    return _Builder(span, lexemes, declared).expression(*tree.children)


def as_condition(expression: Expression, declared: Declared) -> Condition:
    """A chain is an AND of its links, and a test of a `one of` is made of its sentences.

    So `gram = neg` is as strong as `gram is neg`, also where that was told as unsure.
    """
    if isinstance(expression, Apply) and expression.function in ("and", "not"):
        parts = tuple(as_condition(each, declared) for each in expression.arguments)
        return And(parts) if expression.function == "and" else Not(*parts)
    if sentences := _as_sentences(expression, declared):
        either = sentences[0] if len(sentences) == 1 else Or(tuple(sentences))
        return Not(either) if getattr(expression, "operator", None) == "!=" else either
    if isinstance(expression, Comparison) and _is_plain(expression):
        return substituted(expression, _as_token)  # type: ignore[no-any-return]
    return Computed(expression)


def _as_sentences(test: Expression, declared: Declared) -> list[Condition]:
    sides = operands_of(test)
    if isinstance(test, Comparison) and test.is_equality:
        sides = sides if isinstance(test.left, Name) else sides[::-1]
    elif not (isinstance(test, Apply) and test.function == "in"):
        return []
    subject, *others = sides
    chosen = declared.choice_input(subject.name) if isinstance(subject, Name) else None
    if chosen is None or not {*map(Constant, chosen.choices)}.issuperset(others):
        return []
    return [chosen.sentence(each) for each in chosen.choices if Constant(each) in others]


def _is_plain(test: Comparison) -> bool:
    """Whether it is made of variables, tokens and arithmetic alone."""
    _, *inside = subexpressions(test)
    return bool(test.variables) and all(
        isinstance(each, (Variable, Arithmetic))
        or (isinstance(each, Constant) and not isinstance(each.value, (bool, type(None))))
        for each in inside
    )


def _as_token(leaf: Expression) -> Expression:
    is_date = isinstance(leaf, Constant) and isinstance(leaf.value, date)
    return Constant(leaf.value.isoformat()) if is_date else leaf  # type: ignore[union-attr]


def _check_size(kinds: tuple[str, ...], span: Span) -> None:
    if sum(kind in _OPERATORS for kind in kinds) > MAX_OPERATORS:
        raise span.error(f"an expression may hold {MAX_OPERATORS} operators, and this one has more")
    depths = accumulate((kind == "OPEN") - (kind == "CLOSE") for kind in kinds)
    if max(depths, default=0) > MAX_NESTING:
        raise span.error(f"the expression is nested more than {MAX_NESTING} levels deep")


def _unreadable(span: Span, rest: list[Lexeme], is_condition: bool) -> CredentError:
    fault = f"{rest[0].span} is out of place" if rest else "its end is missing"
    hint = None
    if rest and rest[0].kind == "COMMA":
        hint = "write a number with a decimal point, as in 38.5"
    elif is_condition:
        hint = f"a comparison reads like ?t >= 38.5; if this is none, {USE_BRACKETS}"
    elif rest and rest[0].kind == "VALUE":
        hint = 'put text in quotes, and ";" between two outcomes'
    what = "comparison" if is_condition else "expression"
    return span.error(f"cannot read the {what} {span}: {fault}", hint)


class _Builder:
    """From the grammar's tree, in which a token's value is its position, to the model."""

    def __init__(self, span: Span, lexemes: list[Lexeme], declared: Declared) -> None:
        self._span, self._lexemes, self._declared = span, lexemes, declared
        self._has_calls = any(each.kind == "FUNCTION" for each in lexemes)
        #: The names that the enclosing `for`s give to items.
        self._items: list[str] = []

    def expression(self, node: Any) -> Expression:
        if isinstance(node, str):
            return self._literal(node) or self._word(self._text(node))
        first, *rest = parts = node.children
        match node.data:
            case "either" | "both" | "inversion":
                word = {"either": "or", "both": "and", "inversion": "not"}[node.data]
                return Apply(word, tuple(map(self.expression, parts)))
            case "comparison":
                return self._chain(parts)
            case "among" | "outside":
                among = self._membership(first, *rest)
                return among if node.data == "among" else Apply("not", (among,))
            case "signed":
                return _signed(self._sign(first), self.expression(*rest))
            case "application":
                return Apply(self._function(first), tuple(map(self.expression, rest)))
            case "each":
                return self._each(self._function(first, ranges=True), *rest)
            case "statements":
                return self._over_statements(self._function(first, ranges=True), *rest)
        result = self.expression(first)
        for operator, operand in zip(rest[::2], rest[1::2]):
            result = Arithmetic(self._sign(operator), result, self.expression(operand))
        return result

    def _chain(self, parts: Sequence[Any]) -> Expression:
        signs = [*map(self._sign, parts[1::2])]
        is_equality = {"==", "!="}.issuperset(signs)
        sides = self._alike(parts[::2]) if is_equality else [*map(self.expression, parts[::2])]
        links = [Comparison(*link) for link in zip(signs, sides, sides[1:])]
        # Each middle stands in two links, so chains inside chains would double at each level.
        if any(any(islice(subexpressions(side), _LARGEST_MIDDLE, None)) for side in sides[1:-1]):
            cause = f"the middle of the chain in {self._span} is too large"
            raise self._span.error(cause, "give it a LET of its own")
        if not (self._declared or self._has_calls or all(map(variables_in, links))):
            cause = f"each link of {self._span} needs a variable"
            raise self._span.error(cause, "join comparisons with AND")
        return links[0] if len(links) == 1 else Apply("and", tuple(links))

    def _membership(self, wanted: Any, options: Any) -> Expression:
        sides = self._alike([wanted, *getattr(options, "children", [options])])
        if isinstance(options, str) and not isinstance(sides[1], (Name, Item)):
            hint = "write it as in: x in (a, b)"
            raise self._span.error(f"{self._span} looks in something that is no list", hint)
        return Apply("in", tuple(sides))

    def _alike(self, nodes: Sequence[Any]) -> list[Expression]:
        """Operands that are tested for equality. A word may be a choice, or a token."""
        built = [self._literal(n) if isinstance(n, str) else self.expression(n) for n in nodes]
        words = {at: self._text(node) for at, node in enumerate(nodes) if built[at] is None}
        inputs = (self._declared.inputs.get(word) for word in words.values())
        chosen = next((each for each in inputs if each and each.choices), None)
        has_variable = any(isinstance(each, Variable) for each in built)
        for at, word in words.items():
            if chosen and word in chosen.choices and word != chosen.name:
                built[at] = Constant(word)
            elif named := self._named(word):
                built[at] = named
            elif chosen:
                raise not_a_choice(word, chosen.name, chosen.choices).at(self._span.place)
            elif has_variable and not ("." in word and self._declared):
                built[at] = Constant(word)
        return [each or self._word(words[at]) for at, each in enumerate(built)]

    def _each(self, function: str, value: Any, item: Any, source: Any, test: Any) -> Expression:
        name, listed = self._text(item), self.expression(source)
        if not name.isidentifier() or not isinstance(listed, (Name, Item)):
            hint = "it reads like: sum(i.price for i in claim.items)"
            raise self._span.error(f'cannot read the "for" in {self._span}', hint)
        self._items.append(name)
        each = Each(function, self.expression(value), name, listed, test and self.expression(test))
        self._items.pop()
        return each

    def _over_statements(self, function: str, value: Any, sentence: Any, test: Any) -> Expression:
        if value is None and function != "count":
            hint = f"write it as in: {function}(?a for [?user paid ?a])"
            raise self._span.error(f"{function} needs a value for each statement", hint)
        pattern = read_sentence(self._lexemes[sentence.value].span).pattern
        if without_not(pattern.terms):
            hint = 'conclude a sentence from it and count that, or quote the "not" if it is a word'
            raise self._span.error(f'brackets keep "is not" as words in {self._span}', hint)
        outer, self._items = self._items, []
        parts = [part and self.expression(part) for part in (value, test)]
        self._items = outer
        return Aggregate(function, pattern, *parts)

    def _function(self, token: Any, ranges: bool = False) -> str:
        name = self._text(token)
        if name.lower() not in FUNCTIONS:
            hint = did_you_mean(name, FUNCTIONS) or f"if this is no call, {USE_BRACKETS}"
            if name.lower() in ("today", "now"):
                hint = "pass the date in as an INPUT, so that replay is exact"
            raise self._span.error(f'there is no function "{name}"', hint)
        if ranges and name.lower() not in AGGREGATES:
            raise self._span.error(f"{name} cannot range", f"these can: {', '.join(AGGREGATES)}")
        return name.lower()

    def _literal(self, token: Any) -> Expression | None:
        """None for a word."""
        span = self._lexemes[token.value].span
        if span.bare.startswith(HIDDEN):
            return Constant(unquote(span.text))
        number = read_literal(span.text)
        value = read_word(span.text) if number is None else number
        if isinstance(value, str):
            day = as_date(value) or as_time(value)
            return None if day is None else Constant(day)
        return value if isinstance(value, Variable) else Constant(value)

    def _named(self, word: str) -> Expression | None:
        item, _, path = word.partition(".")
        if item in self._items:
            return Item(item, path)
        return Name(word) if word in self._declared else None

    def _word(self, word: str) -> Expression:
        declared = self._declared
        if named := self._named(word):
            return named
        if (declared or self._has_calls) and word.lower() in (*TRUTHS, "null"):
            return Constant(TRUTHS.get(word.lower()))
        if not declared or word in declared.choices:
            return Constant(word)
        if word[0].isdigit():
            hint = "write a number as in 10000 or 38.5, a date as in 2026-01-31, and text in quotes"
            raise self._span.error(f"{word} is neither a number nor a date", hint)
        declare = "declare it with INPUT or LET, or put it in quotes if it is text"
        meant = did_you_mean(word, declared.names.values())
        raise self._span.error(
            f'unknown name "{word}"', f"{meant} Or {declare}" if meant else declare
        )

    def _sign(self, token: Any) -> str:
        return SPELLINGS.get(self._text(token), self._text(token))

    def _text(self, token: Any) -> str:
        return self._lexemes[int(token.value)].span.text


def _signed(sign: str, operand: Expression) -> Expression:
    if sign == "+":
        return operand
    if isinstance(operand, Constant) and type(operand.value) in (int, float):
        return Constant(-operand.value)
    return Arithmetic("-", Constant(0), operand)
