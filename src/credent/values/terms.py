"""Words for certainties, and the reading of a certainty that a user gives."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from numbers import Number

from credent.errors import CredentError
from credent.values.cells import read_number
from credent.values.near_misses import did_you_mean
from credent.values.numbers import plain_number

#: Certainties that agree to this many places rank as equal, so that rounding never orders them.
RANKED_PLACES = 12

_DEGREES = {"definitely": 1.0, "almost certainly": 0.8, "probably": 0.6, "maybe": 0.4}
_ASCENDING, _BOUNDS = [*_DEGREES][::-1], sorted(_DEGREES.values())[1:]

TERMS: Mapping[str, float] = {
    **_DEGREES,
    **{f"{term} not": -cf for term, cf in _DEGREES.items()},
    "unknown": 0.0,
    "yes": 1.0,
    "true": 1.0,
    "no": -1.0,
    "false": -1.0,
}


def term_for(cf: float) -> str:
    """The word that is printed for a certainty."""
    strength = round(abs(cf), 9)
    if strength <= 0.2:
        return "unknown"
    term = _ASCENDING[bisect_right(_BOUNDS, strength)]
    return term if cf > 0 else f"{term} not"


def figure(cf: float) -> str:
    """Six decimal places, as in the textbook. Only an exact 1 is printed as 1."""
    text = f"{cf or 0.0:.6g}" if abs(cf) < 1e-4 else f"{round(cf, 6):g}"
    return text if abs(cf) == 1 or text.lstrip("-") != "1" else repr(cf)


def with_figures(beliefs: Iterable[tuple[object, float]]) -> str:
    """`it rains (0.9), it is cold (-0.2)`."""
    return ", ".join([f"{statement} ({figure(cf)})" for statement, cf in beliefs])


def ranked(conclusions: Mapping[str, float]) -> dict[str, float]:
    """The most certain first, and then by text."""
    by_text = sorted(conclusions.items())
    return dict(sorted(by_text, key=lambda item: -round(item[1], RANKED_PLACES)))


def fold_term(text: str) -> str:
    """A term in lower case, with single spaces."""
    return " ".join(text.casefold().split())


def read_certainty(given: object, terms: Mapping[str, float] = TERMS) -> float:
    """The certainty that a number, a term or a truth value stands for."""
    if isinstance(given, float):
        cf = float(given)
    elif isinstance(given, str):
        cf = _read_text(given, terms)
    elif isinstance(given, bool) or getattr(given, "dtype", None) == "bool":
        cf = 1.0 if given else -1.0
    elif isinstance(given, int) and abs(given) > 100:
        raise CredentError("a certainty lies between -1 and 1, and this one is past 100")
    elif _is_real(given):
        cf = float(plain_number(given))
    else:
        raise CredentError(f"{given!r} is not a certainty", hint="give a number from -1 to 1")
    if not -1.0 <= cf <= 1.0:
        hint = f"did you mean {cf / 100:g}, or {cf:g}%?" if abs(cf) <= 100 else None
        raise CredentError(f"a certainty lies between -1 and 1, and {given} does not", hint=hint)
    return cf or 0.0


def read_threshold(given: object) -> float:
    number = read_number(given) if isinstance(given, str) else given
    if _is_real(number) and number == number and 0 <= number < 1:  # type: ignore[operator]
        return float(plain_number(number))
    raise CredentError(f"a threshold is at least 0 and below 1, and {given} is not")


def _is_real(value: object) -> bool:
    """A Decimal counts, though it is not registered as Real."""
    return isinstance(value, Number) and not isinstance(value, complex)


def _read_text(text: str, terms: Mapping[str, float]) -> float:
    cf = terms.get(fold_term(text))
    if cf is None:
        cf = read_number(text)
    if cf is None:
        hint = did_you_mean(text, terms) or 'give a number from -1 to 1, or a term like "probably"'
        raise CredentError(f'"{text}" is not a certainty', hint=hint)
    return cf
