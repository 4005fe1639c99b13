"""What new rules would change: case by case, and in totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from credent.model.expressions import spell_value
from credent.values.terms import term_for


class Change(NamedTuple):
    #: Its ids from the context. Without any, its session, and the row if that scored many.
    case: str
    statement: str
    old: Any
    new: Any


class OutputChange(Change):
    """Its `statement` is the name of a LET, and `old` and `new` are values. None is missing."""


class ProbabilityChange(Change):
    """Its `old` and `new` are the posteriors of a hypothesis."""


class CaseMove(NamedTuple):
    name: str
    old: Any
    new: Any
    cases: int


def moves_of(changes: Iterable[Change]) -> list[CaseMove]:
    return _totalled(each[1:] for each in changes if type(each) is OutputChange)


def shifts_of(changes: Iterable[Change]) -> list[CaseMove]:
    """A probability goes to `higher` or `lower`, from None."""
    return _totalled(
        (name, term_for(old), term_for(new))
        if kind is Change
        else (name, None, "higher" if new > old else "lower")
        for kind, (_, name, old, new) in ((type(each), each) for each in changes)
        if kind is not OutputChange
    )


def _totalled(moves: Iterable[tuple[Any, ...]]) -> list[CaseMove]:
    counts, first = Counter[tuple[str, ...]](), dict[tuple[str, ...], tuple[Any, ...]]()
    for move in moves:
        counts[key := tuple(map(spell_value, move))] += 1
        first.setdefault(key, move)
    return [CaseMove._make((*first[key], cases)) for key, cases in counts.most_common()]
