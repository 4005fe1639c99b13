"""What the text of a cell looks like, and which rows hold units, totals or remarks."""

from __future__ import annotations

import re
from collections.abc import Mapping

from credent.model.statements import tidy, trim
from credent.tabular.grid import Row
from credent.values.cells import is_blank, read_number
from credent.values.terms import TERMS, fold_term

#: A tick in a matrix: there is a rule, and the cell gives it no weight.
TICKS = frozenset({"✓", "✔", "✔️", "√", "☑", "✅", "v", "y", "yes", "ya", "true", "*", "•", "●"})
#: These mean yes in a table without ticks, and no in a table that has ticks.
CROSSES = frozenset({"x", "×", "✗", "✘", "❌"})
DENIALS = frozenset({"n", "no", "false", "tidak"})

_CODE = re.compile(r"[A-Za-z]{0,4}[-_.]?\d+(?:\.\d+)*[A-Za-z]?")
_RULE_CODE = re.compile(r"(?:r|rule|aturan)[-_. ]?\d+", re.IGNORECASE)
_PLAIN_FORMS = str.maketrans("’０１２３４５６７８９", "'0123456789")
_WHOLE_FLOAT = re.compile(r"(\d+)\.0")
_TOTAL = re.compile(r"(?:(?:grand |sub)?total|jumlah):?", re.IGNORECASE)
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(?:sum|average|rata-rata):?", re.IGNORECASE)
_UNIT = re.compile(r"%|°[CF]?|℃|\(.+\)|\[.+\]")
_FORMULA_ERROR = re.compile(r"#(?:N/A|NAME\?|GETTING_DATA|[A-Z/0]+!)|Err:\d{3}")
_REMARK = re.compile(
    r"#|\*|(?:source|sumber|notes?|catatan|keterangan|ket|nb)\s*:|(?:generated|exported) ",
    re.IGNORECASE,
)


def key_of(text: str) -> str:
    """What codes, names and headings are compared by. `G.1` is not `G.10`, but `7.0` is `7`."""
    key = trim(fold_term(tidy(text))).translate(_PLAIN_FORMS)
    whole = _WHOLE_FLOAT.fullmatch(key)
    return whole[1] if whole else key


def is_unknown(text: str, terms: Mapping[str, float]) -> bool:
    """Whether a cell of certainties is blank. A scale may give `-` or `n/a` a value of its own."""
    return is_blank(text) and fold_term(text) not in terms


def is_code(text: str) -> bool:
    return _CODE.fullmatch(text) is not None


def is_rule_code(text: str) -> bool:
    return _RULE_CODE.fullmatch(text) is not None


def is_number(text: str) -> bool:
    return read_number(text) is not None


def is_formula_error(text: str) -> bool:
    return _FORMULA_ERROR.fullmatch(text) is not None


def is_mark(text: str) -> bool:
    folded = text.casefold()
    return folded in TICKS or folded in CROSSES or folded in DENIALS


def is_value(text: str) -> bool:
    """Whether a cell could be meant for a weight, in range or not."""
    return is_number(text) or is_mark(text) or fold_term(text) in TERMS


def is_in_range(text: str) -> bool:
    """Whether a cell could be a weight as it stands."""
    number = read_number(text)
    return is_value(text) if number is None else abs(number) <= 1


def is_degree(text: str) -> bool:
    """Whether a cell is a fraction between -1 and 1, and so is not a count or a code."""
    number = TERMS.get(fold_term(text), read_number(text))
    return number is not None and 0 < abs(number) < 1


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
