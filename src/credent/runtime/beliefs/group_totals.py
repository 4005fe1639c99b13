"""A figure for each group of statements, kept up as members come and go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import Any

from credent.compiler.formulas.computations import Total
from credent.compiler.formulas.failures import Unusable
from credent.model.statements import spell_token
from credent.runtime.beliefs.relation import Committed, Relation
from credent.values.arithmetic import LARGEST, TOO_LARGE
from credent.values.kinds import DATE, NUMBER, TAKEN_AS, TIME, YES_NO
from credent.values.merging import Convention

#: The result for a group without members.
_EMPTY = {"count": 0, "sum": 0, "any": False, "all": True, "best": -1.0}


class _Group:
    """Counts its members. A subclass also keeps what it needs of their values."""

    __slots__ = ("size", "unusable")
    kinds: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.size = 0
        self.unusable: Counter[str] | None = None

    def change(self, value: Any, times: int) -> None:
        for rank, kind in enumerate(self.kinds):
            taken = TAKEN_AS[kind](value)
            if taken is not None and (kind != NUMBER or abs(taken) < LARGEST):
                self.note(rank, taken, value, times)
                return
        self.unusable, text = self.unusable or Counter(), spell_token(value)
        self.unusable[text] += times
        if not self.unusable[text]:
            del self.unusable[text]

    def result(self, total: Total) -> Any:
        if self.unusable:
            return Unusable(f"{min(self.unusable)} is not a {' or a '.join(self.kinds)}")
        return self.figure(total)

    def note(self, rank: int, value: Any, token: Any, times: int) -> None:
        raise NotImplementedError

    def figure(self, total: Total) -> Any:
        raise NotImplementedError


class _Sum(_Group):
    """It adds the decimals that the numbers spell, exactly, so a withdrawal leaves no residue."""

    __slots__ = ("_total",)
    kinds = (NUMBER,)

    def __init__(self) -> None:
        super().__init__()
        self._total: int | Fraction = 0

    def note(self, rank: int, value: Any, token: Any, times: int) -> None:
        self._total += times * (Fraction(repr(value)) if isinstance(value, float) else value)

    def figure(self, total: Total) -> Any:
        exact: Any = self._total if total.function == "sum" else Fraction(self._total, self.size)
        if abs(exact) >= LARGEST:
            return Unusable(TOO_LARGE)
        return int(exact) if exact.denominator == 1 else float(exact)


class _Truths(_Group):
    __slots__ = ("_true",)
    kinds = (YES_NO,)

    def __init__(self) -> None:
        super().__init__()
        self._true = 0

    def note(self, rank: int, value: Any, token: Any, times: int) -> None:
        self._true += times * value

    def figure(self, total: Total) -> Any:
        return self._true > 0 if total.function == "any" else self._true == self.size


class _Ordered(_Group):
    __slots__ = ("_tokens", "_values")
    kinds = (NUMBER, DATE, TIME)

    def __init__(self) -> None:
        from sortedcontainers import SortedList

        super().__init__()
        #: Each distinct value once. And for each, how often it is there and how it was told.
        self._values, self._tokens = SortedList(), dict[Any, tuple[int, Any]]()

    def note(self, rank: int, value: Any, token: Any, times: int) -> None:
        # Values that cannot be compared differ in the first place. The last breaks ties.
        has_zone = self.kinds[rank] == TIME and value.tzinfo is not None
        is_plain = type(token) in (int, float)
        entry = rank + has_zone, value, "" if is_plain else repr(token)
        copies, _ = self._tokens.pop(entry, (0, None))
        if copies + times:
            self._tokens[entry] = copies + times, token
        if not (copies and copies + times):
            (self._values.add if times > 0 else self._values.remove)(entry)

    def figure(self, total: Total) -> Any:
        least, most = self._values[0], self._values[-1]
        if least[0] != most[0]:
            return Unusable(f"{least[1]} and {most[1]} cannot be compared")
        entry = least if total.function == "min" else most
        return self._tokens[entry][1] if total.gives_tokens else entry[1]


_KEEPERS = {"count": _Group, "sum": _Sum, "mean": _Sum, "any": _Truths, "all": _Truths}


class GroupTotals(Relation):
    """A member's key is its group, its value and a filler. A changed key is a group.

    `withdrawn` has the results from before this settling.
    """

    __slots__ = ("_empty", "_failures", "_groups", "_results", "_total", "_touched")

    def __init__(self, total: Total) -> None:
        super().__init__()
        self._total = total
        self._empty = self._finished(_EMPTY.get(total.function))
        self._groups: dict[tuple[Any, ...], _Group] = {}
        self._results: dict[tuple[Any, ...], Any] = {}
        self._touched: dict[tuple[Any, ...], None] = {}
        self._failures: dict[tuple[Any, ...], Unusable] = {}

    def result(self, group: tuple[Any, ...]) -> Any:
        return self._results.get(group, self._empty)

    def results(self, group: tuple[Any, ...]) -> tuple[Any, ...]:
        now = self._results.get(group, self._empty)
        return (now, self.withdrawn[group]) if group in self.withdrawn else (now,)

    def contribute(self, keys: Collection[Any], contributions: Collection[float]) -> None:
        self._change(keys, contributions, 1)

    def withdraw(self, keys: Iterable[Any], contributions: Iterable[float]) -> None:
        self._change(keys, contributions, -1)

    def note_failures(self, failures: Iterable[tuple[Any, Exception]]) -> None:
        """All the members whose condition or value cannot be worked out now."""
        earlier, self._failures = self._failures, {}
        for member, error in sorted(failures, key=lambda pair: str(pair[1]), reverse=True):
            self._failures[member[:-2]] = Unusable(str(error), error)
        self._touched.update(dict.fromkeys((*earlier, *self._failures)))

    def commit(self, convention: Convention) -> Committed:
        touched, self._touched, moved = self._touched, {}, list[Any]()
        groups, results, total, empty = self._groups, self._results, self._total, self._empty
        for key in touched:
            old, new = results.get(key, empty), empty
            if (group := groups.get(key)) is None or not group.size:
                groups.pop(key, None)
            else:
                new = (
                    group.size if total.function == "count" else self._finished(group.result(total))
                )
            # A certain match settles an EXISTS, whatever the others would do.
            if key in self._failures and (total.function, new) != ("best", 1.0):
                new = self._failures[key]
            if new is empty:
                results.pop(key, None)
            else:
                results[key] = new
            if new != old:
                self.withdrawn[key] = old
                moved.append(key[0] if len(key) == 1 else key)
        return {}, (), moved

    def drop_withdrawn(self) -> None:
        self.withdrawn = {}

    def _change(self, keys: Iterable[Any], contributions: Iterable[float], times: int) -> None:
        groups, function = self._groups, self._total.function
        for member, strength in zip(keys, contributions):
            value = strength if function == "best" else member[-2]
            if value is not None:
                if (group := groups.get(key := member[:-2])) is None:
                    group = groups[key] = _KEEPERS.get(function, _Ordered)()
                group.size += times
                if group.kinds:
                    group.change(value, times)
                self._touched[key] = None

    def _finished(self, result: Any) -> Any:
        finish = self._total.finish
        return finish(result) if finish and type(result) is not Unusable else result
