"""The rows of a table that hold no data: units, totals and remarks."""

from __future__ import annotations

import re

from credent.tabular.cells import is_number
from credent.tabular.grid import Row
from credent.values.cells import is_blank

_TOTAL = re.compile(r"(?:(?:grand |sub)?total|jumlah):?", re.IGNORECASE)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(?:sum|average|rata-rata):?", re.IGNORECASE)
_UNIT = re.compile(r"%|°[CF]?|℃|\(.+\)|\[.+\]")
_REMARK = re.compile(
    r"#|\*|(?:source|sumber|notes?|catatan|keterangan|ket|nb)\s*:|(?:generated|exported) ",
    re.IGNORECASE,
)


def is_summary(text: str) -> bool:
    return _SUMMARY.fullmatch(text) is not None


def is_units(row: Row) -> bool:
    """Whether a row names no case, and holds only units such as `°C` or `(kg)`, and dashes."""
    filled = (cell for cell in row.cells if not is_blank(cell))
    return is_blank(row.cells[0]) and all(
        _UNIT.fullmatch(cell) and not is_number(cell[1:-1]) for cell in filled
    )


def is_total_or_remark(row: Row) -> bool:
    first, *others = filter(None, row.cells)
    if is_summary(first):
        return all(map(is_number, others))
    return not others and _REMARK.match(first) is not None


def is_footer(row: Row) -> bool:
    """Whether a last row is surely not a case. `average` and `#12` could be the ids of cases."""
    first = next(filter(None, row.cells))
    return is_total_or_remark(row) and bool(_TOTAL.fullmatch(first) or " " in first)
