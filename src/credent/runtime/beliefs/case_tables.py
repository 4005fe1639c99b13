"""The tables of a case that runs as one line. Each is filled once, and nothing is withdrawn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from credent.compiler.formulas.compiled import Named
from credent.compiler.one_line import OneLine
from credent.compiler.schemas import Location, picker, values_in
from credent.compiler.straight_lines import BeyondTheLine, Trigger, leave_the_line
from credent.errors import CredentError
from credent.model.unify import filled
from credent.runtime.beliefs.group_totals import GroupTotals
from credent.runtime.beliefs.relation import Relation
from credent.values.merging import Contradicted

#: It stands for each table that has no statements, and is never written to.
NOTHING: dict[Any, float] = {}

#: The contributions to some statements of one table, by key.
Found = dict[Any, list[float]]

#: A session either says what is wrong with such a case, or knows how to go on.
NEEDS_A_SESSION = (BeyondTheLine, CredentError, ArithmeticError, KeyError, TypeError, ValueError)


class Filled(NamedTuple):
    """One table of one case."""

    certainties: dict[Any, float]
    concluded: Found = NOTHING  # type: ignore[assignment]
    totals: Relation | None = None


class CaseTables(dict[int, Relation]):
    """As `Relations`, but a table becomes a relation only if a rule needs its index or total."""

    __slots__ = ("_concluded", "_whole", "has_acted", "known", "named", "plans")

    #: A failure and a told choice both take a session.
    failures: Mapping[int, Exception] = {}
    told_choices = ()

    def __init__(self, whole: OneLine, known: list[dict[Any, float]], named: Named) -> None:
        #: The certainties in each table, by its number.
        self.known, self.named = known, named
        self._whole, self.has_acted = whole, False
        self._concluded: dict[int, Found] = {}
        self.plans: dict[Any, Any] = {}

    def __missing__(self, table: int) -> Relation:
        if total := self._whole.totals.get(table):
            return self.setdefault(table, GroupTotals(total))
        if self.known[table] is NOTHING:
            self.known[table] = {}
        relation = self[table] = Relation()
        relation.cf = self.known[table]
        return relation

    def add(self, table: int, found: Found) -> None:
        """Merge the contributions of one stage with what was told and concluded before."""
        whole, certainties = self._whole, self.known[table]
        if table in whole.totals:
            return self._total(self[table], found)
        if certainties is NOTHING:
            certainties = self.known[table] = {}
        if certainties:
            earlier = self._concluded.setdefault(table, {})
            for key in filter(certainties.__contains__, found):
                found[key] += earlier.get(key) or [certainties[key]]
            earlier.update(found)
        else:
            self._concluded[table] = found
        merge = whole.program.convention.merge
        for key, evidence in found.items():
            if len(evidence) == 1:
                certainties[key] = evidence[0]
            else:
                # Sorted, so that not even the last digit depends on the order of the facts.
                evidence.sort()
                certainties[key] = merge(evidence)
        if table in self:
            self[table].reindex({key: certainties[key] for key in found})

    def show(self, table: int) -> None:
        """Fill a view. All that can show in it is known by the time that a rule reads it."""
        if self.known[table] is NOTHING:
            view = self._whole.views[table]
            number, certainties = view.schema.number, self.known[view.schema.number]
            keys = self[number].keys_with(view.literals, view.schema.width) if certainties else ()
            self.known[table] = view.shown(keys, certainties)

    def act(self, trigger: Trigger, found: Found, slots: Any) -> None:
        """Fire an action rule for each of its matches."""
        if trigger.asserts is None:
            leave_the_line()
        self.has_acted = True
        for table, terms, cf in trigger.asserts:
            if not terms:
                slots[self._whole.slots[table]] = cf
                continue
            pick, variables = picker(range(len(terms))), trigger.rule.key_terms
            matches = (dict(zip(variables, values_in(key, len(variables)))) for key in found)
            keys = (pick(filled(terms, values)) for values in matches)
            self.known[table] = self.known[table] | dict.fromkeys(keys, cf)

    def filled(self, table: int) -> Filled:
        totals = self[table] if table in self._whole.totals else None
        return Filled(self.known[table], self._concluded.get(table, {}), totals)

    def fill(self, table: int, filled: Filled) -> None:
        """Share a table with other cases."""
        self.known[table], self._concluded[table], totals = filled
        if totals is not None:
            self[table] = totals

    def detach(self, table: int) -> None:
        """Make a shared table this case's own, so that it can be added to."""
        self.pop(table, None)
        self.known[table] = self.known[table].copy()
        self._concluded[table] = self._concluded[table].copy()

    def conclusions(self) -> Iterator[tuple[Location, float]]:
        for table in self._shown():
            certainties = self.known[table]
            yield from (((table, key), certainties[key] or 0.0) for key in self._concluded[table])

    def count_conclusions(self) -> int:
        return sum(len(self._concluded[table]) for table in self._shown())

    def is_contradicted(self) -> bool:
        return any(Contradicted in map(type, self.known[t].values()) for t in self._concluded)

    def _shown(self) -> Sequence[int]:
        return [table for table in self._concluded if not self._whole.program.is_hidden(table)]

    def _total(self, totals: Relation, found: Found) -> None:
        members = [key for key, strengths in found.items() for _ in strengths]
        totals.contribute(members, [each for strengths in found.values() for each in strengths])
        totals.commit(self._whole.program.convention)
        totals.drop_withdrawn()
