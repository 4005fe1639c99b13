"""Cuts a column of numbers into bins of about equal counts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from itertools import count, pairwise

from credent.model.statements import as_token
from credent.values.cells import is_no_number
from credent.values.notation import Notation

#: How many distinct texts are looked at to tell numbers from words.
GLANCE = 1000

#: The fraction of the rows that an edge may move past, to reach a rounder number.
_SLACK = 0.002

_CODE = re.compile(r"0\d+|\d{16,}")


def holds_numbers(texts: Sequence[str]) -> bool:
    """False for a column of words, or of codes like 007."""
    first = [text for text in texts[:GLANCE] if not is_no_number(text)]
    numbers = sum(number is not None for number in Notation().numbers(first))
    return numbers * 2 > len(first) and not any(map(_CODE.fullmatch, first))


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


def _roundest(least: float, limit: float) -> float:
    """The number with the fewest digits that is at least `least` and below `limit`."""
    if least <= 0.0 < limit:
        return 0.0
    rounded = (Context(digits, ROUND_CEILING).create_decimal(repr(least)) for digits in count(1))
    return next(edge for edge in map(float, rounded) if edge < limit)
