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
    return _totalled(_shift(each) for each in changes if type(each) is not OutputChange)


def _shift(change: Change) -> tuple[str, str | None, str]:
    """A probability goes to `higher` or `lower`, from None."""
    if type(change) is ProbabilityChange:
        return change.statement, None, "higher" if change.new > change.old else "lower"
    return change.statement, term_for(change.old), term_for(change.new)


def _totalled(moves: Iterable[tuple[Any, ...]]) -> list[CaseMove]:
    counts, first = Counter[tuple[str, ...]](), dict[tuple[str, ...], tuple[Any, ...]]()
    for move in moves:
        counts[key := tuple(map(spell_value, move))] += 1
        first.setdefault(key, move)
    return [CaseMove._make((*first[key], cases)) for key, cases in counts.most_common()]
