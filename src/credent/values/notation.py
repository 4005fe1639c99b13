"""Which mark in a column of numbers is the decimal one, and which stands between thousands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from math import isfinite

from credent.errors import CredentError
from credent.values.cells import read_number
from credent.values.regexes import regex

_LEAD = r"[-+−]?[1-9]\d{0,2}"
#: A number whose comma could mark decimals or thousands.
UNCLEAR_COMMA = regex(rf"{_LEAD},\d{{3}}")
_UNCLEAR = regex(rf"{_LEAD}([,.])\d{{3}}")
_GROUPED = regex(rf"{_LEAD}([,.\s'])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d+)?")

#: If this many numbers have three digits after a point, the point may mark thousands.
_ENOUGH_POINTS = 3


def _cells_like(pattern: str) -> re.Pattern[str]:
    """Finds whole cells in text that `_joined` made, so that no cell needs a call of its own."""
    return regex(rf"\0({pattern})(?=\0)")


def _joined(cells: Iterable[str]) -> str:
    return "\0".join(["", *cells, ""])


_OTHER = {".": ",", ",": "."}
_COULD_BE_EITHER = {mark: _cells_like(rf"{_LEAD}[{mark}]\d{{3}}") for mark in _OTHER}
_SHOWS_DECIMAL = {
    mark: _cells_like(rf"(?!{_LEAD}[{mark}]\d{{3}}\0)[-+−]?(?:\d+[{other} '])*\d*[{mark}]\d+ ?%?")
    for mark, other in _OTHER.items()
}
_SHOWS_THOUSANDS = {
    mark: _cells_like(rf"{_LEAD}(?:[{mark}]\d{{3}})+(?:[{mark}]\d{{3}}|[{other}]\d+)")
    for mark, other in _OTHER.items()
}
_HUNDREDS = _cells_like(r"[-+−]?[1-9]\d\d")


class Notation:
    """What the cells of one column show about a number such as 12.000. They may come in parts."""

    def __init__(self) -> None:
        self._decimal: set[str] = set()
        self._thousands: set[str] = set()
        self._has_hundreds = False
        #: For each mark, the first few cells in which it could be either.
        self._unclear: dict[str, list[str]] = {mark: [] for mark in _OTHER}
        #: For each mark, whether those cells have been read as thousands.
        self._taken: dict[str, bool] = {}

    def note(self, cells: Iterable[str], beside: Callable[[], Iterable[str]] = tuple) -> str | None:
        """Looks at more cells. Returns one that could be read in two ways, if there is one.

        `beside` gives cells of the table's other columns, for when this one shows nothing.
        """
        text = _joined(cells)
        self._has_hundreds = self._has_hundreds or bool(_HUNDREDS.search(text))
        for mark in (each for each in _OTHER if each in text):
            if mark not in self._decimal and _SHOWS_DECIMAL[mark].search(text):
                self._decimal.add(mark)
            if _SHOWS_THOUSANDS[mark].search(text):
                self._thousands.add(mark)
            found = islice(_COULD_BE_EITHER[mark].finditer(text), _ENOUGH_POINTS)
            distinct = dict.fromkeys([*self._unclear[mark], *(each[1] for each in found)])
            self._unclear[mark] = list(distinct)[:_ENOUGH_POINTS]
        for mark, unclear in self._unclear.items():
            if unclear:
                meaning = self._marks_thousands(mark, beside)
                if meaning is None or meaning != self._taken.setdefault(mark, meaning):
                    return unclear[0]
        return None

    def plain(self, cell: str, is_amount: bool = True) -> str:
        """A cell that was noted, without its marks between thousands.

        Unless the column is known to hold amounts, `192.168.100.200` may be a name, and stays.
        """
        if unclear := _UNCLEAR.fullmatch(cell):
            return cell.replace(unclear[1], "" if self._taken.get(unclear[1]) else ".")
        grouped = _GROUPED.fullmatch(cell) if is_amount else None
        return cell.replace(grouped[1], "") if grouped else cell

    def numbers(self, cells: Sequence[str]) -> list[float | None]:
        """The number in each cell that holds one."""
        if self._thousands:
            return [_finite_number(self.plain(cell)) for cell in cells]
        numbers = zip(cells, map(_finite_number, cells))
        return [_finite_number(self.plain(cell)) if n is None else n for cell, n in numbers]

    def _marks_thousands(self, mark: str, beside: Callable[[], Iterable[str]]) -> bool | None:
        if mark in self._thousands:
            return None if mark in self._decimal else True
        if _OTHER[mark] in self._decimal:
            return None
        if mark in self._decimal:
            return False
        # A point is decimal, unless it stands among whole hundreds or near decimal commas.
        among_hundreds = self._has_hundreds and len(self._unclear[mark]) >= _ENOUGH_POINTS
        if mark == "," or among_hundreds or _SHOWS_DECIMAL[","].search(_joined(beside())):
            return None
        return False


def _finite_number(cell: str) -> float | None:
    """`read_number`, with a short cut for the plain numbers that fill most columns."""
    try:
        number: float | None = float(cell.replace(",", "."))
    except ValueError:
        number = read_number(cell)
    # Python reads the code 1_2 as twelve.
    return number if number is not None and isfinite(number) and "_" not in cell else None


def unclear_mark(cell: str) -> CredentError:
    whole, decimal = re.sub("[,.]", "", cell), cell.replace(",", ".")
    return CredentError(
        f'the mark in "{cell}" could mark decimals or thousands: it could be {whole} or {decimal}',
        hint=f"write the column without marks between thousands, as in {whole} or {decimal}0",
    )
