"""The text of a cell, taken apart: the tests in an IF cell, and the values that are written out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from credent.errors import CredentError
from credent.language.declarations import Declared
from credent.language.expressions import SPELLINGS
from credent.model.statements import QUOTED, tidy, unquote
from credent.tabular.grid import Grid
from credent.values.cells import read_number, usual_width
from credent.values.dates import as_date, as_time
from credent.values.kinds import TRUTHS
from credent.values.notation import UNCLEAR_COMMA, unclear_mark
from credent.values.numbers import plain_number, read_literal

#: What an IF cell holds that fits any value.
ANYTHING = frozenset({"", "-", "–", "—", "−"})

_QUOTED = re.compile(rf"(?<!\w)(?:{QUOTED})")
_NOT = re.compile(r"not\s*\(", re.IGNORECASE)
_IN = re.compile(r"(?:not\s+)?in\s*[(\[{]", re.IGNORECASE)
_SIGN = re.compile(r"[<>=!]=|<>|[<>=≠≤≥]")
_RANGE = re.compile(r"(?P<opens>[\[\](])(?P<low>.*?)(?<!\.)\.\.(?!\.)(?P<high>.*)(?P<ends>[\[\])])")
_NO_VALUE = re.compile(r"[\[\]({]|\*$|.*(?:\d\s*(?:\.\.|…)|[<>=≠≤≥])")
#: Digits with the marks between them. Two points are those of a range.
_NUMERAL = r"(?<!\w)(?<!\w\.)\d+(?:[.,]\d+)*"
_MARKS = re.compile(rf"(?P<numeral>{_NUMERAL})(?P<percent> ?%)?|(?P<call>(?<=\w) ?\()|[(),]")
_NUMBER = re.compile(rf"[-+−–]? ?{_NUMERAL} ?%?")
_CODE = re.compile(r"0\d+")
_UNCLEAR_POINT = re.compile(UNCLEAR_COMMA.pattern.replace("},", r"}\."))


class CellTest(NamedTuple):
    """One comparison of a column's value."""

    #: Empty where the cell has only the value.
    sign: str
    operand: str

    def names_a_field(self, declared: Declared) -> bool:
        """A word may be text although it is a name too, but `billing.town` is not."""
        return "." in self.operand and " " not in self.operand and self.operand in declared


class IfCell(NamedTuple):
    #: The items of its list. A range has two tests, which must both hold.
    options: list[list[CellTest]]
    is_negated: bool


def read_if_cell(cell: str) -> IfCell:
    text = _on_one_line(cell)
    negation = _NOT.match(text) if text.endswith(")") else None
    items = _items(text[negation.end() : -1] if negation else text)
    return IfCell([[*_tests(item)] for item in items], negation is not None)


def _on_one_line(cell: str) -> str:
    return " ".join(tidy(cell).splitlines())


def _marks(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """The numerals and commas outside quotes, each with whether it is inside a call."""
    depth = 0
    for mark in _MARKS.finditer(_bare(text)):
        if mark["call"] or (depth and mark[0] in "()"):
            depth += -1 if mark[0] == ")" else 1
        elif mark[0] not in "()":
            yield mark, depth > 0


def _bare(text: str) -> str:
    return _QUOTED.sub(lambda quoted: '"' * len(quoted[0]), text)


def _items(text: str) -> list[str]:
    commas = [mark.start() for mark, in_call in _marks(text) if mark[0] == "," and not in_call]
    return [text[start + 1 : end].strip() for start, end in zip([-1, *commas], [*commas, None])]


def _tests(item: str) -> Iterator[CellTest]:
    bare = _bare(item)
    if item in ANYTHING or _NOT.match(bare):
        hint = "not(...) and - stand for a whole cell, and a list reads: low, medium"
        raise CredentError(f'"{item}" cannot be an item of a list', hint=hint)
    if _IN.match(bare):
        hint = "write a list as in low, medium or not(low, medium), and text in quotes"
        raise CredentError('a cell takes no "in" before a list', hint=hint)
    if (ends := _RANGE.fullmatch(bare)) and (ends["low"] + ends["high"]).strip():
        signs = (">=" if ends["opens"] == "[" else ">", "<=" if ends["ends"] == "]" else "<")
        operands = (item[slice(*ends.span(end))].strip() for end in ("low", "high"))
        yield from (CellTest(*each) for each in zip(signs, operands) if each[1])
    elif sign := _SIGN.match(bare):
        if not item[sign.end() :]:
            raise CredentError(f"a value must follow {item}")
        yield CellTest(SPELLINGS.get(sign[0], sign[0]), item[sign.end() :].strip())
    elif _NO_VALUE.match(bare):
        hint = "write >= 18, a range as in [18..65), - for any value, or text in quotes"
        raise CredentError(f'cannot read "{item}"', hint=hint)
    else:
        yield CellTest("", item)


def as_written(text: str) -> str:
    """Text, without the quotes that may stand around it."""
    return str(unquote(text)) if _QUOTED.fullmatch(text) else text


class Numerals:
    """Reads numbers as one table writes them."""

    def __init__(self, grid: Grid, texts: list[str]) -> None:
        """A spreadsheet puts `;` between cells where its numbers have a decimal comma."""
        self._may_have_commas = grid.separator == ";"
        self._has_points = self._has_commas = False
        if grid.separator not in ("", ","):
            numerals = {m["numeral"] or "" for text in texts for m, _ in _marks(text)}
            self._may_have_commas |= any(each.startswith("0,") for each in numerals)
            self._has_points = any(_is_decimal(each, ".", _UNCLEAR_POINT) for each in numerals)
            self._has_commas = any(_is_decimal(each, ",", UNCLEAR_COMMA) for each in numerals)

    def value(self, text: str) -> Any:
        """The number, truth value, date or time that is written out, or else the text."""
        plain = usual_width(text)
        if _NUMBER.fullmatch(plain):
            plain = self.plain(plain)
        number = read_literal(plain)
        if number is None and not _CODE.match(plain) and "," not in plain:
            number = plain_number(read_number(plain))
        if number is not None and abs(number) != float("inf"):
            return number
        return TRUTHS.get(plain.lower(), as_date(plain) or as_time(plain) or as_written(text))

    def plain(self, text: str) -> str:
        """An expression, with its numbers as a rule file writes them."""
        pieces, done = [], 0
        for mark, in_call in _marks(text := _on_one_line(text)):
            if numeral := mark["numeral"]:
                if "," not in numeral or not in_call:
                    numeral = self._with_point(numeral)
                elif self._may_have_commas and not self._has_points:
                    numeral = self._in_call(numeral, text)
                pieces += [text[done : mark.start()], numeral, "e-2" if mark["percent"] else ""]
                done = mark.end()
        return "".join(pieces) + text[done:]

    def _in_call(self, numeral: str, text: str) -> str:
        if ", " not in text:
            hint = "put a space after each comma between arguments, or use a decimal point"
            raise CredentError(f'"{numeral}" could be one number or two', hint=hint)
        return self._with_point(numeral)

    def _with_point(self, numeral: str) -> str:
        if "," not in numeral:
            if self._may_have_commas and not self._has_points and _UNCLEAR_POINT.fullmatch(numeral):
                raise unclear_mark(numeral)
            return numeral
        if UNCLEAR_COMMA.fullmatch(numeral) and not self._has_commas:
            raise unclear_mark(numeral)
        whole, _, fraction = numeral.partition(",")
        if self._may_have_commas and not self._has_points and (whole + fraction).isdigit():
            return f"{whole}.{fraction}"
        hint = "write a number as in 1.5 or 1500, a list as in 1, 5, and text in quotes"
        raise CredentError(f'the comma in "{numeral}" could mean several things', hint=hint)


def _is_decimal(numeral: str, mark: str, unclear: re.Pattern[str]) -> bool:
    whole, _, fraction = numeral.partition(mark)
    return whole.isdigit() and fraction.isdigit() and not unclear.fullmatch(numeral)
