"""What stands in braces after a sentence: `{cf 0.7, source Ann}`, `{probably}` or `(CF = 0,8)`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import Any

from credent.errors import CredentError
from credent.language.lines import Span
from credent.language.settings import Settings, read_name
from credent.model.statements import FULL_STOPS, Variable, read_word
from credent.values.cells import read_number
from credent.values.merging import from_measures
from credent.values.near_misses import did_you_mean
from credent.values.regexes import regex
from credent.values.terms import TERMS, fold_term, read_certainty, read_threshold

#: The value of each key that a note gives.
Note = dict[str, Any]

#: The keys that say how certain something is, and who says so.
EVIDENCE = ("cf", "mb", "md", "source")

BRACES = r"\{[^{}]*\}"

#: A certainty in parentheses, as textbooks print it after a conclusion.
PARENTHESES = (
    r"(?:\(\s*(?ai:cf)(?![^\W\d])[^()]*\)"
    rf"|\(\s*(?:[-+−–]\s?)?[.,]?\d[\d.,٫]*(?:\s?%)?\s*\)(?=\s*(?:$|[;{{({FULL_STOPS}])))"
)

#: The usual note. Its number needs no check.
FRACTION = r"\{cf\ (?P<fraction>-?0?\.[0-9]+)\}"

_FRACTION = regex(FRACTION)
# A comma between two digits is a decimal one.
_ITEM = regex(r"(?:[^,;،]|(?<=\d),(?=\d))+")
_KEY = regex(r"(?ai:with\s+)?([A-Za-z]+)(?![^\W\d])\s*[=:]?")
_SALIENCE = regex(r"[-+]?\d{1,18}")


def _read_note(note: Span, settings: Settings) -> Note:
    if usual := _FRACTION.fullmatch(note.text):
        return {"cf": float(usual["fraction"]) or 0.0}
    values: Note = {}
    try:
        for key, text, _ in items_in(note, settings):
            value = _KEYS[key](text, settings)
            key = CF_VARIABLE if isinstance(value, Variable) else key
            if key in values:
                raise CredentError(f"{key} is given twice in {note}")
            values[key] = value
        if not values:
            raise CredentError("the braces are empty", hint="write a certainty, as in {cf 0.8}")
        return values
    except CredentError as error:
        raise error.at(note.place) from None


def read_notes(notes: list[Span], settings: Settings, keys: Collection[str], owner: str) -> Note:
    """All the notes after one sentence, whose `owner` takes only these keys."""
    values: Note = {}
    for note in notes:
        for key, value in _read_note(note, settings).items():
            if key not in keys:
                raise note.error(f"{owner} takes no {key}", _WHERE_IT_GOES.get(key))
            if key in values:
                raise note.error(f"{key} is given twice")
            values[key] = value
        if "cf" in values and ("mb" in values or "md" in values):
            raise note.error("a cf stands beside MB or MD", "give one or the other")
        if len(values) > 1 and ("prior" in values or "probability" in values):
            cause = f"a probability stands alone, but here are {' and '.join(values)}"
            raise note.error(cause, "a file holds certainties or probabilities, never both")
        if values.get("mb") == values.get("md") == 1.0 and settings.convention != "difference":
            raise note.error("MB and MD are both 1, which is a contradiction")
    return values


def certainties(note: Note, settings: Settings) -> tuple[float, ...]:
    """The cf that a note gives. Where the file keeps MB and MD apart, they make one each."""
    if "mb" not in note and "md" not in note:
        return (note.get("cf", 1.0),)
    mb, md = note.get("mb", 0.0), note.get("md", 0.0)
    convention = settings.use_convention()
    if convention == "apart" and mb and md:
        return mb, -md
    return (mb - md if convention == "difference" else from_measures(mb, md),)


def items_in(note: Span, settings: Settings) -> Iterator[tuple[str, str, int]]:
    """Each key, the text of its value, and where that ends. A value alone is a certainty."""
    for found in _ITEM.finditer(note.bare, 1, len(note.bare) - 1):
        item = note.cut(*found.span())
        end = note.text.index(item.text, found.start()) + len(item.text)
        key = _KEY.match(item.bare)
        if key is None or fold_term(item.text) in settings.scale:
            if item.text:
                yield "cf", item.text, end
        elif (name := key[1].lower()) in _KEYS:
            if bool(value := item.cut(key.end()).text) == (name == "fixed"):
                raise CredentError(f"{key[1]} {'takes no' if value else 'needs a'} value")
            yield name, value, end
        elif any(character.isdigit() for character in item.text):
            hint = did_you_mean(key[1], _KEYS) or f"braces may hold {', '.join(_KEYS)}"
            raise CredentError(f'"{key[1]}" means nothing in braces', hint=hint)
        else:
            yield "cf", item.text, end


def _read_cf(text: str, settings: Settings) -> float | Variable:
    if text.startswith("?") and isinstance(variable := read_word(text), Variable):
        return variable
    return read_certainty(text, settings.scale)


def _read_measure(text: str, settings: Settings) -> float:
    measure = settings.scale.get(fold_term(text), read_number(text))
    if measure is None or not 0.0 <= measure <= 1.0:
        raise CredentError(f"MB and MD lie between 0 and 1, and {text} does not")
    return measure


def _read_probability(text: str, settings: Settings) -> float:
    """A number, a fraction like 2/9, or a word from a TERM line. `probably` is a certainty."""
    term = fold_term(text)
    above, slash, below = term.partition("/")
    number, divisor = read_number(above), read_number(below) if slash else 1.0
    if term in settings.scale and term not in TERMS:
        number, divisor = settings.scale[term], 1.0
    if number is None or not divisor:
        raise CredentError(f'"{text}" is not a probability', hint="write 0.25, 25% or 1/4")
    if not 0.0 <= number / divisor <= 1.0:
        raise CredentError(f"a probability lies between 0 and 1, and {text} does not")
    return number / divisor or 0.0


def _read_salience(text: str, settings: Settings) -> int:
    digits = text.replace("−", "-").replace("–", "-")
    if not _SALIENCE.fullmatch(digits):
        raise CredentError(f"salience must be a whole number; got {text}")
    return int(digits)


#: The key of `{cf ?c}`, which names a certainty where `{cf 0.8}` gives one.
CF_VARIABLE = "variable for its cf"

_KEYS: dict[str, Callable[[str, Settings], Any]] = {
    "cf": _read_cf,
    "mb": _read_measure,
    "md": _read_measure,
    "prior": _read_probability,
    "probability": _read_probability,
    "source": lambda text, settings: settings.source_named(text),
    "reason": lambda text, settings: read_name(text),
    "salience": _read_salience,
    "threshold": lambda text, settings: read_threshold(text),
    "fixed": lambda text, settings: True,
}

_WHERE_IT_GOES = {
    "cf": "a cf follows a fact, a conclusion or ASSERT. To test one, write: s {cf ?c} AND ?c > 0.5",
    CF_VARIABLE: "only a sentence in a premise can name its certainty",
    "prior": "a prior follows a hypothesis on a line of its own: Joko is angry {prior 0.2}",
    "probability": "a probability follows a conclusion, and a hypothesis has a prior: {prior 0.2}",
    "fixed": "it belongs to a whole rule: put it beside the cf of its conclusion",
    "reason": "a reason follows a conclusion or a LET",
    "salience": "it belongs to a whole rule: put it just before THEN",
    "threshold": "it belongs to a whole rule: put it just before THEN",
}
