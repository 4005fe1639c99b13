"""Columns of numbers: reading them, and cutting them into bins of about equal counts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from itertools import count, pairwise
from math import isfinite

from credent.bayes.cells import NO_NUMBER
from credent.compiler.evidence import GROUPED
from credent.model.statements import as_token
from credent.terms import read_number

#: How many distinct texts are looked at to tell numbers from words.
_GLANCE = 1000

#: How far an edge may move, as a part of the rows, for the sake of a rounder number.
_SLACK = 0.002

_CODE = re.compile(r"0\d+|\d{16,}")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([,.\s'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_HUNDREDS = re.compile(r"[-+−]?[1-9]\d\d")

#: So many numbers that all have three decimals are no accident.
_ENOUGH_POINTS = 3


def ungrouped(texts: Sequence[str]) -> Sequence[str]:
    """Without the marks between thousands, if a text such as 1,234.5 or 1.234.567 shows them."""
    grouped = filter(None, map(_THOUSANDS.fullmatch, texts[:_GLANCE]))
    marks = {found[1] for found in grouped if not _could_be_decimal(found[0])}
    if not marks:
        return texts
    pairs = zip(texts, map(_THOUSANDS.fullmatch, texts))
    return [t.replace(found[1], "") if found and found[1] in marks else t for t, found in pairs]


def read_numbers(texts: Sequence[str]) -> list[float | None] | None:
    """The number in each text that holds one. None for a column of words, or of codes like 007."""
    first = [text for text in texts[:_GLANCE] if not is_missing(text)]
    numbers = sum(_read(text) is not None for text in first)
    if numbers * 2 <= len(first) or any(map(_CODE.fullmatch, first)):
        return None
    return list(map(_read, texts))


def is_missing(text: str) -> bool:
    return not text or text.casefold() in NO_NUMBER


def ambiguous_number(texts: Sequence[str]) -> str | None:
    """A text whose one mark could be decimal or stand between thousands."""
    return _unclear_comma(texts) or _unclear_point(texts[:_GLANCE])


def edges_of(sample: Sequence[float], bins: int) -> list[float]:
    """Where to cut a sorted sample. A number on an edge belongs to the bin below."""
    edges: dict[int, float] = {}
    below_top = bisect_left(sample, sample[-1]) - 1
    for part in range(1, bins if below_top >= 0 else 0):
        last = min((part * len(sample) - 1) // bins, below_top)
        farthest = sample[min(last + int(_SLACK * len(sample)), below_top)]
        edge = _roundest(sample[last], sample[bisect_right(sample, farthest)])
        edges.setdefault(bisect_right(sample, edge), edge)
    return sorted(edges.values())


def names_of(edges: Sequence[float]) -> list[str]:
    spelled = [as_token(edge) for edge in edges]
    return [f"<={spelled[0]}", *(f"{a}..{b}" for a, b in pairwise(spelled)), f">{spelled[-1]}"]


def _could_be_decimal(text: str) -> bool:
    return bool(GROUPED.fullmatch(text.replace(".", ",")))


def _unclear_point(texts: Sequence[str]) -> str | None:
    """1.250 beside 950, where every point has three digits after it."""
    with_point = [text for text in texts if "." in text.strip(".")]
    alike = len(with_point) >= _ENOUGH_POINTS and all(map(_could_be_decimal, with_point))
    return with_point[0] if alike and any(map(_HUNDREDS.fullmatch, texts)) else None


def _unclear_comma(texts: Sequence[str]) -> str | None:
    """1,234, unless others show that commas are decimal and points are not."""
    with_comma = [text for text in texts if "," in text]
    if all(map(GROUPED.fullmatch, with_comma)) or any("." in text.strip(".") for text in texts):
        return next(iter(with_comma), None)
    return None


def _roundest(least: float, limit: float) -> float:
    """The number with the fewest digits from `least` to just short of `limit`."""
    if least <= 0.0 < limit:
        return 0.0
    rounded = (Context(digits, ROUND_CEILING).create_decimal(repr(least)) for digits in count(1))
    return next(edge for edge in map(float, rounded) if edge < limit)


def _read(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = read_number(text)  # type: ignore[assignment]
    # Python reads the code 1_2 as twelve.
    return number if number is not None and isfinite(number) and "_" not in text else None
