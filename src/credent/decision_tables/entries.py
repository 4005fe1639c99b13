"""The condition that an IF cell stands for, and the expression of a LET cell."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any, NamedTuple

from attrs import evolve

from credent.decision_tables.cells import CellTest, IfCell, Numerals, as_written
from credent.errors import CredentError, Place
from credent.language.declarations import Declared
from credent.language.expression_lexer import lex_expression
from credent.language.expressions import as_condition, read_expression
from credent.language.grammar import Misplaced, structure
from credent.language.lines import Span, read_line
from credent.language.reader import parse_text
from credent.language.strict import check_expression
from credent.model.conditions import And, Condition, Not, Or
from credent.model.expressions import Apply, Comparison, Constant, Expression
from credent.model.inputs import NAME, ONE_OF, Input, Misfit
from credent.model.rules import Halt
from credent.model.statements import tidy
from credent.values.kinds import NUMBER, TEXT, TIME
from credent.values.near_misses import typo_of
from credent.values.operations import FUNCTIONS

_SPACED_OPERATOR = re.compile(r"\s(?:[-+*/^−–×÷<>=≠≤≥]|[<>=!]=|<>)\s")
#: Labels such as `Zone-2`, `age 18+` and `Fee/day` have none of these.
_ARITHMETIC = re.compile(r"[*^×÷]|[^\W\d](?: ?[+/] ?[\d(]| [-+/](?: |$))")
_WORD = re.compile(rf"(?<!\w){NAME}")
_VARIABLE = re.compile(r"\?\w")
_NOWHERE = Place("")


class Requirement(NamedTuple):
    """What one IF cell asks of its row."""

    conditions: tuple[Condition, ...] = ()
    threshold: float | None = None


class EntryReader:
    """Reads the cells of one table. Its errors have no place: the caller knows the cell."""

    def __init__(self, declared: Declared, numerals: Numerals) -> None:
        self._declared, self._numerals = declared, numerals

    def expression(self, text: str) -> Expression:
        span = _whole_line(self._numerals.plain(text))
        check_expression(span, [])
        return read_expression(span, self._declared)

    def tests(self, cell: IfCell, subject: Expression, tested: Input) -> Requirement:
        """`tested` has the type in which the cell's values are read."""
        tested = evolve(tested, low=None, high=None, private=False)
        options = [
            [Comparison(each.sign or "==", subject, self._operand(each, tested)) for each in option]
            for option in cell.options
        ]
        for option in options:
            _check_range(option)
        _check_list([option[0] for option in options if not option[1:]])
        first = [option[0] for option in options]
        if first[1:] and all(each.operator == "==" for each in first):
            among = Apply("in", (subject, *(each.right for each in first)))
            parts = [as_condition(among, self._declared)]
        else:
            parts = [all_of([as_condition(each, self._declared) for each in o]) for o in options]
        either = Or(tuple(parts)) if parts[1:] else parts[0]
        return _requirement(Not(either) if cell.is_negated else either)

    def whole_condition(self, cell: str) -> Requirement:
        """As it would stand between IF and THEN."""
        text = _whole_line(self._numerals.plain(cell)).text
        rule, *others = parse_text(f"IF {text} THEN HALT", declared=self._declared).rules
        if others or getattr(rule, "effects", ()) != (Halt(),) or rule.salience:
            raise CredentError(f'"{cell}" is more than a condition')
        return _requirement(rule.premise, rule.threshold)

    def output(self, cell: str) -> Expression:
        text = tidy(cell)
        if not text:
            return Constant(None)
        value = self._numerals.value(text)
        # In a spreadsheet, people start a formula with an equals sign.
        formula = text.removeprefix("=")
        if value != text or not (self._is_formula(formula) or self._is_slip(formula)):
            return Constant(value)
        try:
            return self.expression(formula)
        except CredentError as error:
            hint = error.hint or ""
            if "quotes" not in hint:
                hint = f"{hint}\n  if the cell is text, put it in quotes".strip()
            raise CredentError(error.cause, hint=hint) from None

    def _is_slip(self, text: str) -> bool:
        """Arithmetic on names but for a typo, as in `amout*2` and `amount * 2)`."""
        if not _ARITHMETIC.search(text) and text.count("(") == text.count(")"):
            return False
        words = [word for word in _WORD.findall(text) if word.lower() not in FUNCTIONS]
        known = [typo_of(word, self._declared.names.values()) for word in words]
        return any(known) and (all(known) or " " not in text)

    def _is_formula(self, text: str) -> bool:
        try:
            span = _whole_line(_with_any_numbers(text))
            lexemes = lex_expression(span, self._declared)
            structure(tuple(each.kind for each in lexemes), "expression")
        except (CredentError, Misplaced):
            return False
        calls = [each.span.text for each in lexemes if each.kind == "FUNCTION"]
        # `declined (age)` is no call, and `rond(fee)` is a slip.
        if not all(name.lower() in FUNCTIONS or f"{name}(" in span.bare for name in calls):
            return False
        words = (each.span.text for each in lexemes if each.kind == "VALUE")
        has_name = any(word in self._declared or _VARIABLE.match(word) for word in words)
        return bool(has_name or calls or _SPACED_OPERATOR.search(span.bare))

    def _operand(self, test: CellTest, tested: Input) -> Expression:
        """Without a sign, a word is text or a choice, even if it is a name too."""
        text, is_word = test.operand, tested.kind in (TEXT, ONE_OF)
        if test.names_a_field(self._declared) and text not in tested.choices:
            return self.expression(text)
        value = self._numerals.value(text)
        is_written_out = value != text or (text[0].isdigit() and text.isalnum())
        if not test.sign and (is_word or is_written_out or not self._is_formula(text)):
            return Constant(_typed(text, value, tested))
        is_by_size = tested.kind == ONE_OF and test.sign not in ("==", "!=")
        if is_by_size and is_written_out:
            return Constant(value)
        if is_written_out or text in tested.choices:
            return Constant(_typed(text, value, tested))
        return self.expression(text)


def all_of(conditions: list[Condition]) -> Condition:
    return And(tuple(conditions)) if conditions[1:] else conditions[0]


def _requirement(condition: Condition, threshold: float | None = None) -> Requirement:
    return Requirement(condition.parts if isinstance(condition, And) else (condition,), threshold)


def _whole_line(text: str) -> Span:
    span = read_line(text, _NOWHERE)
    if span.text != text.strip():
        raise CredentError("a # would start a comment", hint="put its word in quotes")
    return span


def _with_any_numbers(text: str) -> str:
    """Whether a cell is an expression does not depend on how its numbers are written."""
    return re.sub(r"(?<=\d)(?:,(?=\d)| ?%)", "", " ".join(text.splitlines()))


def _typed(text: str, value: Any, tested: Input) -> Any:
    """A cell's value in its column's type, in which `007` may be text or seven."""
    if tested.kind == TIME and type(value) is date:
        # A workbook gives a time at midnight as its date.
        return datetime.combine(value, time())
    is_number = type(value) in (int, float) and (tested.kind == NUMBER or value in tested.choices)
    try:
        if tested.is_list:
            hint = f"under the heading IF, write a condition such as: 5 in {tested.name}"
            raise Misfit("is a list, which no cell can equal", hint=hint)
        written = as_written(text)
        typed = value if is_number and text not in tested.choices else tested.typed(written)
        return tested.one(written if typed is None else typed)
    except Misfit as misfit:
        raise CredentError(f"{tested.name} {misfit.cause}", hint=misfit.hint) from None


def _check_range(tests: list[Comparison]) -> None:
    ends = [each.right.value for each in tests if isinstance(each.right, Constant)]
    try:
        is_backwards = len(ends) == 2 and ends[0] > ends[1]
    except TypeError:
        raise CredentError("the ends of this range cannot be compared") from None
    if is_backwards:
        raise CredentError("nothing is in this range", hint="put its lower end first")


def _check_list(tests: list[Comparison]) -> None:
    """`>= 18, < 65` and `!= 1, != 2` were meant to hold together."""
    ends = [(each.operator[0], each.right.value) for each in tests if type(each.right) is Constant]
    lows, highs, others = ({end for sign, end in ends if sign == each} for each in "><!")
    with suppress(TypeError):
        if len(others) > 1 or (lows and highs and min(lows) < max(highs)):
            cause = "a comma means or, so this list fits every value"
            hint = "write a range as in [18..65), not(1, 2) for neither, or - for any value"
            raise CredentError(cause, hint=hint)
