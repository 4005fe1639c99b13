"""IF cells that would be read as text and then fit no case, since they were meant as tests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from credent.decision_tables.column_types import TestedColumn
from credent.values.kinds import TRUTHS
from credent.values.near_misses import typo_of

_CATCH_ALLS = frozenset({"any", "anything", "any value", "else", "otherwise"})
#: With a leading zero it is a code, as in `2026-01`.
_AMOUNT = r"[$€£]?(?!0\d)\d[\d.]* ?[%k]?"
_BAND = re.compile(
    rf"{_AMOUNT}(?: ?(?:[-–—]|to) ?{_AMOUNT}|\+| (?:and|or) (?:over|under|up|above|more|less))"
    rf"|(?:over|under|above|below|up to|at least|at most|(?:more|less) than) {_AMOUNT}"
    rf"|between {_AMOUNT} and {_AMOUNT}"
)
_WORD_OPERATOR = re.compile(r"^(?:not |except |!)| or ")
_LIST_MARK = re.compile(r" ?[/;|] ?")


def check_text(name: str, columns: Sequence[TestedColumn], is_inferred: bool) -> None:
    """For the columns of one subject, whose type is text. `is_inferred` if only they say so."""
    found = [(column, *each) for column in columns for each in column.operands()]
    values = {value.casefold() if isinstance(value, str) else value for *_, value in found}
    words = {
        test.operand.casefold(): (column, row, test.operand)
        for column, row, test, value in reversed(found)
        if value == test.operand and not test.sign
    }
    slips = {word: "write - for any value" for word in words if word in _CATCH_ALLS}
    ways_out = "put it in quotes"
    if is_inferred and not slips:
        slips = dict(_slips([*words], values))
        ways_out += f", or declare in a rule file: INPUT {name}: text"
    for word in sorted(slips, key=lambda word: words[word][1].number):
        column, row, text = words[word]
        cause = f'"{text}" would fit only that very text'
        raise column.grid.error(row, column.at, cause, f"{slips[word]}. If it is text, {ways_out}")


def _slips(words: list[str], values: set[object]) -> Iterator[tuple[str, str]]:
    """Each with its hint. One odd word among many is a code or a label like the others."""
    bands = [*filter(_BAND.fullmatch, words)]
    if len(bands) * 2 >= len(words):
        yield from ((each, "write a range as in [18..65), or >= 65") for each in bands)
    if any(isinstance(each, bool) for each in values) and all(map(_is_nearly_truth, words)):
        yield from ((each, "write yes or no, as other cells do") for each in words)
    for word in words:
        joined, listed = _WORD_OPERATOR.split(word), _LIST_MARK.split(word)
        if (joined[1:] and values.intersection(joined)) or (listed[1:] and values >= {*listed}):
            yield word, "write a list as in low, medium, and its opposite as in not(high)"


def _is_nearly_truth(word: str) -> bool:
    is_jumbled = any(sorted(word) == sorted(each) for each in TRUTHS)
    return is_jumbled or word in ("y", "n") or typo_of(word, TRUTHS) is not None
