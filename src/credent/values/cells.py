"""The text of a cell: whether it is blank, and the number that it holds."""

from __future__ import annotations

from unicodedata import normalize

from credent.values.regexes import regex

_BLANKS = frozenset({"", "-", "–", "—", "null", "n/a"})
#: As R and pandas write them. Letter case matters here, because `Na` is sodium.
_EXACT_BLANKS = frozenset({"NA", "nan", "NaN", "<NA>", "NaT"})

#: These also mean a missing value, but only in a column of numbers.
_NO_NUMBERS = frozenset({"?", ".", "na", "nan", "#n/a", "none"})

_NUMBER = regex(
    r"(?P<sign>[-+]?)\s*(?P<digits>\d+(?:[.,]\d*)?|[.,]\d+)(?:e(?P<power>[-+]?\d{1,3}))?"
    r"\s*(?P<percent>%?)"
)
_SIGNS = str.maketrans("−–－．٫％٪E", "---..%%e")

_OTHER_WIDTH = regex("[\u3000\uff01-\uffee]+")


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or holds one of the marks for no value, such as `-` or `NA`."""
    mark = usual_width(text).strip()
    return mark in _EXACT_BLANKS or mark.casefold() in _BLANKS


def is_no_number(text: str) -> bool:
    """Whether a cell in a column of numbers says that its number is missing."""
    return is_blank(text) or usual_width(text).casefold() in _NO_NUMBERS


def may_mean_unknown(text: str) -> bool:
    """In a column of words these may also be values: `NA` is a continent, and `-` a test result."""
    return is_blank(text) or text in ("?", "#N/A")


def read_number(text: str) -> float | None:
    """A number as people type it, perhaps with a decimal comma or as a percentage."""
    parts = _number_parts(text)
    return None if parts is None else float("{}e{}".format(*parts))


def margin_of(number: str) -> float:
    """Half of the last digit. A bare 0, 1 or -1 is exact, or half of all certainties would pass."""
    mantissa, exponent = _number_parts(number) or ("", 0)
    _, _, decimals = mantissa.partition(".")
    places = len(decimals) - exponent
    return 0.5 * 10.0**-places if places > 0 else 0.0


def _number_parts(text: str) -> tuple[str, int] | None:
    """The mantissa, with a decimal point, and the power of ten."""
    match = _NUMBER.fullmatch(text.strip().translate(_SIGNS))
    if match is None:
        return None
    sign, digits, power, percent = match.groups()
    return sign + digits.replace(",", "."), int(power or 0) - (2 if percent else 0)


def usual_width(text: str) -> str:
    """East Asian keyboards type letters in two widths. NFKC alone would also make m2 of m²."""
    return text if text.isascii() else _OTHER_WIDTH.sub(lambda run: normalize("NFKC", run[0]), text)
