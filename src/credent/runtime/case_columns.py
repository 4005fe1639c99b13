"""What arrays cannot do for many cases: joins, computed conditions, LETs and actions.

Each such step runs the code for one case, once for each distinct combination of what it reads. Real
columns repeat themselves, so that is far less often than once for each case.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credent.compiler import ir
from credent.compiler.decisions import Decision
from credent.compiler.emit.arrays import Floats
from credent.compiler.formulas.failures import Unworkable
from credent.compiler.one_line import OneLine
from credent.compiler.rule_plans import PlannedInference, PlannedRule
from credent.compiler.straight_lines import BeyondTheLine, Joins, Trigger, leave_the_line
from credent.model.expressions import Expression, names_in
from credent.runtime.beliefs.case_tables import NEEDS_A_SESSION, NOTHING, CaseTables, Filled, Found
from credent.values.thresholds import least_for

Codes = NDArray[Any]

#: What a step can read: a table by its number, or an input or a LET by its name.
Read = int | str


class Coded(NamedTuple):
    """A column that keeps each of its values once."""

    values: Sequence[Any]
    #: For each case, the position of its value.
    codes: Codes

    def of(self, cases: Codes) -> list[Any]:
        return [*map(self.values.__getitem__, self.codes[cases].tolist())]

    def numbers(self, number_for: Callable[[Any], Any]) -> Any:
        return np.array([*map(number_for, self.values)]).take(self.codes, axis=0)


def combinations(columns: Iterable[Coded], cases: int) -> tuple[Codes, Codes]:
    """One case for each distinct combination of values, and each case's position among those."""
    keys, kinds = np.zeros(cases, np.int64), 1
    for values, codes in columns:
        if kinds > cases:
            examples, keys = _renumbered(keys, kinds)
            kinds = len(examples)
        keys, kinds = keys * len(values) + codes, kinds * len(values)
    return _renumbered(keys, kinds)


def _renumbered(keys: Any, kinds: int) -> tuple[Codes, Any]:
    if kinds > 8 * len(keys):
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    example = np.full(kinds, -1)
    example[keys] = np.arange(len(keys))
    return example[example >= 0], (np.cumsum(example >= 0) - 1).take(keys)


def coded(numbers: Floats) -> Coded:
    values, codes = np.unique(numbers, return_inverse=True)
    return Coded(values.tolist(), codes)


class CaseColumns:
    """The counterpart of `CaseTables` for many cases."""

    def __init__(
        self,
        whole: OneLine,
        slots: Sequence[Floats],
        evidence: Sequence[Any],
        columns: dict[Read, Coded],
        cases: int,
        least: float,
    ) -> None:
        """The line fills in `slots` and `evidence` as it goes."""
        self._whole, self._slots, self._evidence = whole, slots, evidence
        self._cases, self._least = cases, least
        #: Those of tables hold what is `Filled`.
        self.columns = columns
        #: What actions have asserted in a slot, and in which cases.
        self.asserted: list[tuple[int, Any, float]] = []
        #: The cases that must be worked out again, each on its own.
        self.beyond = np.zeros(cases, bool)
        #: By some names: each distinct set of their values.
        self._named: dict[frozenset[str], Coded] = {}
        #: How often a step may yet run before a case at a time would have been quicker.
        self._budget = 1000 + cases * (8 + len(whole.line.rules) // 10)

    def doubts(self, rules: Sequence[PlannedInference]) -> tuple[list[Floats], list[Floats]]:
        """For rules that conclude in one slot: what their firings for and against leave of 1."""
        sides: tuple[list[Floats], list[Floats]] = [], []
        for rule in rules:
            sides[rule.factor < 0].extend(1.0 - each for each in self._contributions(rule))
        return sides

    def graded(self, condition: Expression) -> Floats:
        """Its strength. A case in which it fails is run alone, where it may never be reached."""
        formulas = self._whole.program.formulas
        names = frozenset(map(formulas.inputs.root_of, names_in(condition)))
        if names not in self._named:
            columns = {name: self.columns[name] for name in names}
            examples, codes = combinations(columns.values(), self._cases)
            rows = zip(examples, *(each.of(examples) for each in columns.values()))
            self._named[names] = Coded([dict(zip(columns, row)) for _, *row in rows], codes)
        strength, (records, codes) = formulas.strength(condition).function, self._named[names]
        found = []
        for named in records:
            try:
                found.append(strength(named))
            except (Unworkable, *NEEDS_A_SESSION):
                found.append(np.nan)
        strengths = np.array(found, np.float64).take(codes)
        self.beyond |= (has_failed := np.isnan(strengths))
        strengths[has_failed] = 0.0
        return strengths

    def join(self, step: Joins) -> None:
        target, whole = step.target, self._whole

        def settle(tables: CaseTables) -> Filled:
            found: Found = {}
            for rule in step.rules:
                self._gather(rule, tables, found)
            if target is None:
                return leave_the_line() if found else _EMPTY
            tables.detach(target)
            tables.add(target, found)
            return tables.filled(target)

        reads = [read for rule in step.rules for read in self._reads(rule)]
        total = whole.totals.get(target)  # type: ignore[arg-type]
        is_crisp = target is None or whole.program.is_hidden(target)
        crisp = step.rules if is_crisp and not (total and total.function == "best") else ()
        reads += () if target is None else (target,)
        column = self._each(settle, reads, crisp, _EMPTY)
        if target is not None:
            self.columns[target] = column

    def act(self, trigger: Trigger) -> None:
        slots = self._whole.slots
        targets = [table for table, _, _ in trigger.asserts or () if table not in slots]

        def fire(tables: CaseTables) -> list[Filled] | None:
            found: Found = {}
            self._gather(trigger.rule, tables, found)
            if found:
                tables.act(trigger, found, {})
            return [*map(tables.filled, targets)] if found else None

        fired = self._each(fire, [*self._reads(trigger.rule), *targets], [trigger.rule], None)
        examples, _ = combinations([fired], self._cases)
        for at, table in enumerate(targets):
            before = self._column(table, ()).of(examples)
            after = [new[at] if new else old for new, old in zip(fired.values, before)]
            self.columns[table] = Coded(after, fired.codes)
        has_fired = fired.numbers(lambda found: found is not None)
        self.asserted += [(t, has_fired, cf) for t, _, cf in trigger.asserts or () if t in slots]

    def decide(self, decision: Decision) -> None:
        def value(tables: CaseTables) -> Any:
            found = [tables.known[table] for table in decision.tables]
            certainties = [each.get((), 0.0) for each in found]
            return decision.decide(tables.named, certainties, found, self._least, tables)[1]

        names = (*decision.names, *(name for name, _ in decision.choices.values()))
        reads: list[Read] = [*names, *decision.tables, *decision.helper_tables]
        self.columns[decision.output] = self._each(value, reads, decision.rows, None)

    def _contributions(self, rule: PlannedInference) -> list[Floats]:
        """The size of each case's first contribution, of its second, and so on."""
        # A sentence that the rule only needs beside the rest caps the strength, in arrays.
        parts, read = ir.conjuncts(rule.premise), self._whole.line.origins
        tables = [read.get(table, table) for table in rule.reads.values()]
        capping = {
            table: part.sign
            for part in parts
            if isinstance(part, ir.Atom) and part.sign
            if (table := rule.reads[part]) in self._whole.slots and tables.count(table) == 1
        }

        def sizes(tables: CaseTables) -> list[float]:
            found: Found = {}
            for table, sign in capping.items():
                tables.known[table] = {(): float(sign)}
            self._gather(rule, tables, found)
            return sorted(map(abs, found[()])) if found else []

        cap = np.ones(self._cases) if capping else None
        for table, sign in capping.items():
            cap = np.minimum(cap, self._slots[self._whole.slots[table]] * sign)  # type: ignore[arg-type]
        holds = True if cap is None else cap > self._least_of(rule)
        reads = [each for each in self._reads(rule) if each not in capping]
        values, codes = self._each(sizes, reads, (), [], holds)
        layers = [np.array(each).take(codes) for each in zip_longest(*values, fillvalue=0.0)]
        if cap is None:
            return layers
        return [np.minimum(each, cap * holds * abs(rule.factor)) for each in layers]

    def _each(
        self,
        work: Callable[[CaseTables], Any],
        reads: Iterable[Read],
        crisp: Sequence[PlannedRule],
        if_failed: Any,
        matters: Any = True,
    ) -> Coded:
        """`crisp` are the rules of a step for which only thresholds count, and not strengths."""
        leasts = sorted({*map(self._least_of, crisp)})
        shown = {self._whole.line.origins.get(t) for rule in crisp for t in rule.reads.values()}
        columns = {read: self._column(read, () if read in shown else leasts) for read in reads}
        examples, codes = combinations(columns.values(), self._cases)
        self._budget -= len(examples)
        if self._budget < 0:
            raise BeyondTheLine
        named = [(read, c.of(examples)) for read, c in columns.items() if isinstance(read, str)]
        filled = [(read, c.of(examples)) for read, c in columns.items() if isinstance(read, int)]
        results, failed = [], np.zeros(len(examples), bool)
        for at in range(len(examples)):
            tables = CaseTables(self._whole, _no_tables(), {name: v[at] for name, v in named})
            for table, values in filled:
                tables.fill(table, values[at])
            try:
                results.append(work(tables))
            except NEEDS_A_SESSION:
                results.append(if_failed)
                failed[at] = True
        if failed.any():
            self.beyond |= failed.take(codes) & matters
        return Coded(results, codes)

    def _column(self, read: Read, leasts: Collection[float]) -> Coded:
        """With `leasts`, one certainty stands for all that lie between the same two of them."""
        if (slot := self._whole.slots.get(read)) is None:
            return self.columns.get(read) or Coded([_EMPTY], np.zeros(self._cases, np.int8))
        cfs = self._slots[slot]
        has_evidence = (cfs != 0.0) | (self._evidence[slot] != 0)
        kinds = [] if leasts else [coded(cfs)]
        kinds += [Coded((False, True), cfs * s > least) for least in leasts for s in (1.0, -1.0)]
        examples, codes = combinations([*kinds, Coded((False, True), has_evidence)], self._cases)
        each = zip(cfs[examples].tolist(), has_evidence[examples].tolist())
        return Coded([Filled({(): cf}) if stands else _EMPTY for cf, stands in each], codes)

    def _reads(self, rule: PlannedInference) -> list[Read]:
        totals = (total.table for total in rule.totals.values())
        return [*self._whole.line.sources(rule), *totals, *rule.names]

    def _gather(self, rule: PlannedInference, tables: CaseTables, found: Found) -> None:
        for view in filter(self._whole.views.__contains__, rule.reads.values()):
            tables.show(view)
        rule.gather(tables.known, tables, self._least_of(rule), found)

    def _least_of(self, rule: PlannedRule) -> float:
        return self._least if rule.rule.threshold is None else least_for(rule.rule.threshold)


_EMPTY = Filled(NOTHING)
_no_tables: Callable[[], Any] = partial(defaultdict, lambda: NOTHING)
