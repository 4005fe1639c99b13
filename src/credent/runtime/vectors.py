"""Many cases at once, for a ruleset that is one straight line. It needs NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Set

import numpy as np

from credent.compiler.emit.arrays import BOTH_CERTAIN as BOTH_CERTAIN
from credent.compiler.emit.arrays import SUPPORTED as SUPPORTED
from credent.compiler.emit.arrays import ArrayDialect, suits_arrays
from credent.compiler.emit.arrays import EvidenceCodes as EvidenceCodes
from credent.compiler.emit.arrays import Floats as Floats
from credent.compiler.program import Program
from credent.values.thresholds import least_for

#: The cases in one pass: enough to hide the cost of a call to NumPy, and few enough for a rule's
#: arrays to stay in the processor's cache.
_CHUNK = 8192

#: Large rulesets take fewer cases at a time, so that no more numbers than this are alive at once.
_CHUNK_NUMBERS = 2**23


def can_settle_vectors(program: Program, told: Set[int], wanted: Set[int]) -> bool:
    """For the tables of all that the cases can tell, and of the certainties that are wanted."""
    whole = None if program.ruleset.has_data else program.one_line
    if whole is None or not suits_arrays(whole.line):
        return False
    # Only the line's own conclusions are filled in, so any other must come to 0.
    return told <= set(whole.tellable) and told & wanted <= whole.line.runs.keys()


def settle_vectors(
    program: Program,
    threshold: float | None,
    told: Mapping[int, Floats],
    certainties: Mapping[int, Floats],
    evidence: Mapping[int, EvidenceCodes],
) -> None:
    """Fill in both arrays for the table of each conclusion. A told NaN tells nothing."""
    assert program.one_line is not None
    plan, line, cache = program.one_line.code.plan, program.one_line.line, program.ruleset.derived
    key = ArrayDialect, frozenset(line.runs.keys() & told)
    if key not in cache:
        cache[key] = ArrayDialect(line, program.convention, line.runs.keys() & told).function()
    settle, least = cache[key], least_for(threshold, program.ruleset.threshold)
    cases = len(next(iter(certainties.values())))
    step = max(min(_CHUNK, _CHUNK_NUMBERS // settle.__code__.co_nlocals), 64)
    for start in range(0, cases, step):
        chunk, zeros = slice(start, start + step), np.zeros(min(step, cases - start))
        slots, codes = [zeros] * len(plan.slots), [0] * len(plan.slots)
        for table in line.runs:
            slots[plan.slots[table]] = certainties[table][chunk]
        for table, given in told.items():
            out = slots[plan.slots[table]] if table in line.runs else None
            slots[plan.slots[table]] = _zero_where_empty(given[chunk], zeros, out)
        settle(slots, codes, least, line.cfs)
        for table, found in zip(line.runs, codes[line.concluded]):
            evidence[table][chunk] = found


def _zero_where_empty(certainties: Floats, zeros: Floats, out: Floats | None) -> Floats:
    # Several times as fast as `where`, which branches on each number.
    positive: Floats = np.fmax(certainties, zeros, out=out)
    positive += np.fmin(certainties, zeros)
    return positive
