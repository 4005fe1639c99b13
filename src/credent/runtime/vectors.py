"""Many cases at once, as one straight line of arrays. It needs NumPy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from credent.compiler.emit.arrays import BOTH_CERTAIN as BOTH_CERTAIN
from credent.compiler.emit.arrays import SUPPORTED as SUPPORTED
from credent.compiler.emit.arrays import ArrayDialect, suits_arrays
from credent.compiler.emit.arrays import EvidenceCodes as EvidenceCodes
from credent.compiler.emit.arrays import Floats as Floats
from credent.compiler.one_line import one_line
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.compiler.straight_lines import BeyondTheLine
from credent.runtime.beliefs.case_tables import Filled
from credent.runtime.case_columns import CaseColumns, Read, coded, combinations
from credent.runtime.case_columns import Coded as Coded
from credent.values.merging import Contradicted
from credent.values.thresholds import least_for

#: The cases in one pass: enough to hide the cost of a call to NumPy, and few enough for a rule's
#: arrays to stay in the processor's cache.
_CHUNK = 8192

#: Large rulesets take fewer cases at a time, so that no more numbers than this are alive at once.
_CHUNK_NUMBERS = 2**23


class ToldColumns(NamedTuple):
    """What many cases tell and give."""

    #: A NaN tells nothing.
    certainties: Mapping[Location, Floats]
    #: Each makes one statement certain, or with None none. It replaces what else is told of that.
    answers: Sequence[Coded]
    #: The value of each input.
    inputs: Mapping[str, Coded]


def can_settle_vectors(program: Program) -> bool:
    return (whole := one_line(program)) is not None and suits_arrays(whole.line)


class Vectors:
    """The certainties of some statements, and the outputs, for many cases."""

    def __init__(
        self,
        program: Program,
        rows: Mapping[Location, int],
        certainties: Floats,
        evidence: EvidenceCodes,
    ) -> None:
        """The arrays are zeros, with a row for each statement and a column for each case."""
        whole = one_line(program)
        assert whole is not None
        self._whole, self._rows = whole, rows
        self._certainties, self._evidence = certainties, evidence
        cases = certainties.shape[1]
        #: The cases whose figures are not to be used, since they take a run of their own.
        self.beyond = np.ones(cases, bool)
        self.outputs = {name: Coded([None], np.zeros(cases, np.intp)) for name in program.decisions}

    def settle(self, told: ToldColumns, threshold: float | None) -> None:
        whole, program = self._whole, self._whole.program
        in_slots = {table: each for (table, _), each in told.certainties.items()}
        in_slots = {table: each for table, each in in_slots.items() if table in whole.slots}
        for answers in told.answers:
            for at in (each for each in {*answers.values} if each and each[0] in whole.slots):
                is_given = answers.numbers(lambda each, at=at: each == at)  # type: ignore[misc]
                in_slots[at[0]] = np.where(is_given, 1.0, in_slots.get(at[0], np.nan))
        also_told = frozenset(whole.line.runs) & {*in_slots}
        settle = program.ruleset.kept(
            (ArrayDialect, also_told),
            lambda: ArrayDialect(whole.line, program.convention, also_told).function(),
        )
        least = least_for(threshold, program.ruleset.threshold)
        step = max(min(_CHUNK, _CHUNK_NUMBERS // settle.__code__.co_nlocals), 64)
        for start in range(0, len(self.beyond), step):
            chunk = slice(start, start + step)
            size, codes = len(self.beyond[chunk]), [0] * len(whole.slots)
            slots = self._slots(in_slots, chunk, size)
            columns = CaseColumns(
                whole, slots, codes, self._columns(told, chunk, size), size, least
            )
            try:
                settle(slots, codes, least, whole.line.cfs, columns)
            except BeyondTheLine:
                self._certainties[:, start:] = 0.0
                return
            self._keep(columns, slots, codes, chunk)

    def _slots(self, told: Mapping[int, Floats], chunk: slice, size: int) -> list[Floats]:
        whole, zeros = self._whole, np.zeros(size)
        slots = [zeros] * len(whole.slots)
        for table in whole.line.runs:
            row = self._rows.get((table, ()))
            slots[whole.slots[table]] = (
                zeros.copy() if row is None else self._certainties[row, chunk]
            )
        for table, given in told.items():
            out = slots[whole.slots[table]] if table in whole.line.runs else None
            slots[whole.slots[table]] = _zero_where_empty(given[chunk], zeros, out)
        return slots

    def _columns(self, told: ToldColumns, chunk: slice, size: int) -> dict[Read, Coded]:
        pieces: dict[int, list[Coded]] = {}
        for (table, key), certainties in told.certainties.items():
            if table not in self._whole.slots:
                cfs, codes = coded(np.nan_to_num(certainties[chunk]))
                pieces.setdefault(table, []).append(Coded([cf and (key, cf) for cf in cfs], codes))
        for locations, codes in told.answers:
            for table in {at[0] for at in locations if at} - self._whole.slots.keys():
                pairs = [at and at[0] == table and (at[1], 1.0) for at in locations]
                pieces.setdefault(table, []).append(Coded(pairs, codes[chunk]))
        columns: dict[Read, Coded] = {n: Coded(v, c[chunk]) for n, (v, c) in told.inputs.items()}
        for table, parts in pieces.items():
            examples, codes = combinations(parts, size)
            each = zip(*(part.of(examples) for part in parts))
            columns[table] = Coded([Filled(dict(filter(None, pairs))) for pairs in each], codes)
        return columns

    def _keep(
        self, columns: CaseColumns, slots: Sequence[Floats], codes: Sequence[Any], chunk: slice
    ) -> None:
        whole, certainties, evidence = self._whole, self._certainties, self._evidence
        tables = set()
        for (table, _), row in self._rows.items():
            if table in whole.line.runs:
                evidence[row, chunk] = codes[whole.slots[table]]
            elif table in whole.slots:
                certainties[row, chunk] = slots[whole.slots[table]]
            else:
                tables.add(table)
        for table, has_fired, cf in columns.asserted:
            if (table, ()) in self._rows:
                certainties[self._rows[table, ()], chunk][has_fired] = cf
        for table in sorted({*tables, *whole.program.concluded}):
            if table in columns.columns and not whole.program.is_hidden(table):
                self._keep_table(table, columns, chunk)
        for name, (values, at) in self.outputs.items():
            at[chunk] = columns.columns[name].codes + len(values)
            values += columns.columns[name].values  # type: ignore[operator]
        self.beyond[chunk] = columns.beyond

    def _keep_table(self, table: int, columns: CaseColumns, chunk: slice) -> None:
        values, codes = columns.columns[table]
        found: dict[int, tuple[Floats, EvidenceCodes]] = {}
        is_beyond = np.zeros(len(values), bool)
        for at, key, cf, is_concluded in _statements(values):
            row = self._rows.get((table, key))
            if type(cf) is Contradicted or (row is None and is_concluded):
                is_beyond[at] = True
            elif row is not None:
                if row not in found:
                    found[row] = np.zeros(len(values)), np.zeros(len(values), np.int8)
                found[row][0][at], found[row][1][at] = cf or 0.0, is_concluded * SUPPORTED
        for row, (cfs, evidence) in found.items():
            self._certainties[row, chunk] = cfs.take(codes)
            self._evidence[row, chunk] = evidence.take(codes)
        columns.beyond |= is_beyond.take(codes)


def _statements(tables: Sequence[Filled]) -> Iterator[tuple[int, Any, float, bool]]:
    for at, (certainties, concluded, _) in enumerate(tables):
        yield from ((at, key, cf, key in concluded) for key, cf in certainties.items())


def _zero_where_empty(certainties: Floats, zeros: Floats, out: Floats | None) -> Floats:
    # Several times as fast as `where`, which branches on each number.
    positive: Floats = np.fmax(certainties, zeros, out=out)
    positive += np.fmin(certainties, zeros)
    return positive
