"""The text of a cell: whether it is blank, and its letters at their usual width."""

from __future__ import annotations

import re
from unicodedata import normalize

_BLANKS = frozenset({"", "-", "–", "—", "null", "n/a"})
#: As R and pandas write them. In another letter case these are words: Na is sodium.
_EXACT_BLANKS = frozenset({"NA", "nan", "NaN", "<NA>", "NaT"})

#: What else stands for a missing number in data sets. Elsewhere these may mean something.
_NO_NUMBERS = frozenset({"?", ".", "na", "nan", "#n/a", "none"})

_OTHER_WIDTH = re.compile("[\u3000\uff01-\uffee]+")


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or holds one of the marks for no value, such as `-` or `NA`."""
    mark = usual_width(text).strip()
    return mark in _EXACT_BLANKS or mark.casefold() in _BLANKS


def is_no_number(text: str) -> bool:
    """Whether a cell in a column of numbers says that its number is missing."""
    return is_blank(text) or usual_width(text).casefold() in _NO_NUMBERS


def usual_width(text: str) -> str:
    """East Asian keyboards type letters in two widths. NFKC alone would also make m2 of m²."""
    return text if text.isascii() else _OTHER_WIDTH.sub(lambda run: normalize("NFKC", run[0]), text)
