"""The totals of `credent audit summary` and `replay --rules`, for people and for programs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any

from credent.cli.terminal import bar, column, safe, section
from credent.review import CaseMove, Summary
from credent.review.entries import counted
from credent.values.kinds import as_text

#: How many values of an output, and how many moves, are printed.
_MOST_PRINTED = 10


def summary_lines(found: Summary) -> Iterator[str]:
    if not (found.first and found.last):
        yield "no case matches"
        return
    first, last = (stamp[:16].replace("T", " ") for stamp in (found.first, found.last))
    cases = f"{counted(found.cases, 'case')} in {counted(found.sessions, 'session')}"
    yield safe(f"{cases}, from {first} to {last} (UTC)")
    yield f"{found.contradictions:,} with a contradiction, {found.failures:,} failed"
    for name, counts in found.outputs.items():
        lines = []
        if amounts := found.amounts.get(name):
            figures = amounts.total, round(amounts.mean, 6), amounts.least, amounts.most
            lines.append("total {:,}, mean {:,}, from {:,} to {:,}".format(*figures))
        if not amounts or len(counts) <= _MOST_PRINTED:
            lines += _shares({_value(v): n for v, n in counts.items()}, found.cases, _MOST_PRINTED)
        yield from section(safe(name), lines)
    for name, terms in islice({**found.certainties, **found.probabilities}.items(), _MOST_PRINTED):
        yield from section(safe(name), _shares(terms, max(found.cases, sum(terms.values()))))
    if (more := len(found.certainties) + len(found.probabilities) - _MOST_PRINTED) > 0:
        yield from ("", f"and {counted(more, 'more statement')}, which --json lists")
    yield from section("Most probable", _shares(found.most_probable, found.cases))
    yield from section("Asserted by actions", _shares(found.asserted, found.cases))
    yield from section("Rules, by the cases in which they fired", _shares(found.rules, found.cases))
    if names := found.never_fired:
        more_rules = f" and {len(names) - 50:,} more" * (len(names) > 50)
        yield from ("", safe(f"Never fired: {', '.join(names[:50])}{more_rules}"))


def summary_as_data(found: Summary) -> dict[str, Any]:
    names = ("sessions", "cases", "first", "last", "contradictions", "failures")
    data = {name: getattr(found, name) for name in names}
    data["outputs"] = {}
    for name, counts in found.outputs.items():
        own = data["outputs"][name] = dict[str, int]()
        for value, cases in counts.items():
            own[_key(value)] = own.get(_key(value), 0) + cases
    data["amounts"] = {n: each._asdict() | {"mean": each.mean} for n, each in found.amounts.items()}
    names = ("certainties", "probabilities", "most_probable", "asserted", "rules", "never_fired")
    return data | {name: getattr(found, name) for name in names}


def move_lines(moves: Sequence[CaseMove], shifts: Sequence[CaseMove]) -> Iterator[str]:
    """The outputs that move in few ways come first, since a verdict is one and an amount is not."""
    by_name: dict[str, list[CaseMove]] = {}
    for move in moves:
        by_name.setdefault(move.name, []).append(move)
    for name, own in sorted(by_name.items(), key=lambda each: _are_amounts(each[1])):
        listed = [] if _are_amounts(own) and len(own) > 3 else own[:_MOST_PRINTED]
        for _, old, new, cases in listed:
            yield safe(f"{name}: {_move(cases)} from {_value(old)} to {_value(new)}")
        if rest := own[len(listed) :]:
            ways = counted(len(rest), "other way" if listed else "way")
            yield safe(f"{name}: {_move(sum(each.cases for each in rest))} in {ways}{_net(rest)}")
    for name, old, new, cases in shifts[:_MOST_PRINTED]:
        how = new if old is None else f"within {old}" if old == new else f"from {old} to {new}"
        yield safe(f"{name}: {_move(cases)} {how}")
    if (more := len(shifts) - _MOST_PRINTED) > 0:
        yield f"and {counted(more, 'more shift')} of certainties, which --json lists"


def moves_as_data(moves: Iterable[CaseMove]) -> list[dict[str, Any]]:
    return [dict(zip(("name", "from", "to", "count"), each)) for each in moves]


def _move(cases: int) -> str:
    return f"{counted(cases, 'case')} move{'s' * (cases == 1)}"


def _are_amounts(moves: Iterable[CaseMove]) -> bool:
    return all(type(value) in (int, float) for each in moves for value in (each.old, each.new))


def _net(moves: Sequence[CaseMove]) -> str:
    if not _are_amounts(moves):
        return ""
    return f", by {round(sum((m.new - m.old) * m.cases for m in moves), 6):+,} in all"


def _shares(counts: Mapping[str, int], whole: int, most: int | None = None) -> list[str]:
    listed = dict(islice(counts.items(), most))
    if not listed:
        return []
    figures = column((f"{times:,}" for times in listed.values()), str.rjust)
    lines = [
        f"{name}  {figure}  {times / whole:6.1%}  {bar(min(times / whole, 1.0))}"
        for name, figure, times in zip(column(listed), figures, listed.values())
    ]
    more = len(counts) - len(listed)
    return lines + [f"and {counted(more, 'more value')}, which --json lists"] * bool(more)


def _value(value: Any) -> str:
    return "missing" if value is None else as_text(value)


def _key(value: Any) -> str:
    return as_text(value) if isinstance(value, (str, date)) else json.dumps(value, default=str)
