"""An INPUT: what a ruleset asks of a record, and the check of one value against that."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime, time
from enum import Enum
from math import inf
from typing import Any

from attrs import evolve, field, frozen

from credent.errors import CredentError, Place, shortened
from credent.model.patterns import Pattern
from credent.model.statements import QUOTED, as_token, fold, read_word, spell_token, tidy, unquote
from credent.values.arithmetic import LARGEST
from credent.values.cells import read_number
from credent.values.dates import as_date, as_time
from credent.values.kinds import ANY, DATE, LIST, NUMBER, TEXT, TIME, TRUTHS, YES_NO, as_text
from credent.values.near_misses import did_you_mean
from credent.values.notation import UNCLEAR_COMMA
from credent.values.numbers import as_number, read_literal
from credent.values.operations import LONGEST_TEXT
from credent.values.regexes import regex

ONE_OF = "one of"

#: The most items in one list.
LONGEST_LIST = 1_000_000

#: The most parts in a dotted name, and so the deepest that a record is read.
DEEPEST_NAME = 32

#: A name: parts that start with a letter, joined by dots.
NAME = r"[^\W\d_]\w*(?:\.[^\W\d_]\w*)*"

TYPED_TRUTHS = {**TRUTHS, "y": True, "n": False, "1": True, "0": False, "ya": True, "tidak": False}
_WANTED = {
    NUMBER: "a number",
    TEXT: "text",
    YES_NO: "yes or no",
    DATE: "a date, such as 2026-01-31",
    TIME: "a time, such as 2026-01-31T09:30",
    ANY: "a number, text, a truth value, a date or a time",
}
_QUOTED = regex(QUOTED)


class Misfit(CredentError):
    """A value that an input does not take. Its cause goes after the input's name."""


@frozen
class Input:
    name: str
    #: One of the kinds of value, or `ONE_OF`. For a list, that of its items, which may be `ANY`.
    kind: str
    is_list: bool = False
    choices: tuple[Any, ...] = ()
    optional: bool = False
    default: Any = None
    #: The least and the most that it may be.
    low: Any = None
    high: Any = None
    private: bool = False
    place: Place | None = field(default=None, eq=False)

    @property
    def is_required(self) -> bool:
        return not self.optional and self.default is None

    @property
    def unless_given(self) -> Any:
        """Its default as a value, or None."""
        return [] if self.default == () else self.default

    @property
    def type(self) -> str:
        """As it is declared."""
        kind = self.kind
        if kind == ONE_OF:
            kind = f"{ONE_OF} {', '.join(map(spell_token, self.choices))}"
        return kind if not self.is_list else LIST if kind == ANY else f"{LIST} of {kind}"

    def as_private(self) -> Input:
        if self.kind in (YES_NO, ONE_OF):
            cause = f"{self.name} cannot be private, since the trail shows how its tests came out"
            raise CredentError(cause, self.place, "that would give away a yes/no or a one of")
        return evolve(self, private=True)

    def sentence(self, choice: Any) -> Pattern:
        return Pattern((self.name, "is", choice))

    def one(self, value: Any) -> Any:
        """A value, or an item of a list, in the one form that rules see. None if it is missing."""
        if is_missing(value):
            return None
        given = value.value if isinstance(value, Enum) else _from_numpy(value)
        plain = self._chosen(given) if self.kind == ONE_OF else _PLAIN[self.kind](given)
        if plain is None:
            raise self.misfit(f"must be {_WANTED[self.kind]}", value)
        if self.low is not None or self.high is not None:
            self._check_range(plain)
        return plain

    def items(self, value: Any) -> Collection[Any]:
        """The items of what is given for a list, still unchecked."""
        if isinstance(value, Misfit):
            raise value
        is_list = isinstance(value, Collection) and not isinstance(value, (str, bytes, Mapping))
        if not is_list or hasattr(value, "columns") or getattr(value, "ndim", 1) == 0:
            raise Misfit(f"must be a list; got a value of the type {type(value).__name__}")
        if len(value) > LONGEST_LIST:
            raise Misfit(f"has more items than the limit of {LONGEST_LIST:,}")
        return value  # type: ignore[no-any-return]

    def typed(self, text: str) -> Any:
        """What a person means by some text, in a cell or an answer. It still needs its check.

        Empty text is missing. A list is JSON, or else plain items between commas.
        """
        if not self.is_list:
            return self.typed_item(text)
        if not text.lstrip().startswith("["):
            return (
                [*map(self.typed_item, map(str.strip, text.split(",")))] if text.strip() else None
            )
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            # The text is not shown, since its items may have private fields.
            raise Misfit('must be a list in JSON, such as [1, 2] or ["a"]') from None

    def written(self, text: str) -> Any:
        """As `typed`, where text may stand in quotes: in a rule file or on the command line."""
        text = text.strip()
        if not self.is_list and _QUOTED.fullmatch(text):
            return str(unquote(text))
        return None if text == "null" else self.typed(text)

    def misfit(self, wanted: str, value: Any, hint: str | None = None) -> Misfit:
        """A reader may leave a `Misfit` in a value's place, to be reported with the others."""
        if isinstance(value, Misfit):
            return value
        if self.private:
            return Misfit(wanted)
        huge = isinstance(value, (int, float)) and LARGEST <= abs(value) < inf
        given = "a number past the limit of 1e308" if huge else _described(value)
        return Misfit(f"{wanted}; got {given}", hint=hint)

    def typed_item(self, text: str) -> Any:
        word = text.strip()
        if not word or self.kind == TEXT:
            return text if word else None
        if self.kind == YES_NO:
            return TYPED_TRUTHS.get(word.lower(), text)
        if self.kind == ONE_OF:
            meant = (fold(as_token(word)), read_literal(word))
            return next((each for each in self.choices if fold(each) in meant), text)
        if self.kind == NUMBER and UNCLEAR_COMMA.fullmatch(word):
            raise self.misfit("has a comma that could mark decimals or thousands", text)
        if self.kind == NUMBER and read_literal(word) is None:
            return text if (number := read_number(word)) is None else number
        return read_word(word) if self.kind == ANY and word[0] != "?" else word

    def _chosen(self, value: Any) -> Any:
        if isinstance(value, (str, int, float)) and not isinstance(value, bool):
            for token in (as_token(value), as_number(value), as_text(value)):
                if token in self.choices:
                    return self.choices[self.choices.index(token)]
        hint = did_you_mean(value, map(str, self.choices)) if isinstance(value, str) else None
        raise self.misfit(f"must be {self.type.removeprefix('list of ')}", value, hint)

    def _check_range(self, value: Any) -> None:
        low, high = self.low, self.high
        try:
            if (low is None or value >= low) and (high is None or value <= high):
                return
        except TypeError:
            raise self.misfit("and its range must both have a zone, or neither", value) from None
        ends = (
            f"{word} {as_text(end)}" for word, end in zip(_ENDS, (low, high)) if end is not None
        )
        raise self.misfit(f"must be {' and '.join(ends)}", value)


_ENDS = "at least", "at most"


def name_key(heading: str) -> str:
    """A heading names an input or a LET in any letter case, with a space for an underscore."""
    return "_".join(tidy(heading).casefold().split())


def is_missing(value: Any) -> bool:
    """None, NaN, and what pandas, NumPy and `decimal` have for them."""
    if value is None or isinstance(value, (float, datetime)):
        return value is None or bool(value != value)
    name = type(value).__name__
    if name == "Decimal":
        return bool(value.is_nan())
    return name == "NAType" or (name in _WITH_NAN and bool(value != value))


_WITH_NAN = frozenset({"float16", "float32", "longdouble", "datetime64"})


def _from_numpy(value: Any) -> Any:
    if type(value).__module__ != "numpy" or value.ndim or value.dtype.kind not in "bMm":
        return value
    # In nanoseconds, `item` would give an integer.
    is_fine = value.dtype.kind != "b" and isinstance(value.item(), int)
    return (value.astype(f"{value.dtype.kind}8[us]") if is_fine else value).item()


def _number(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) >= LARGEST):
        return None
    number = as_number(value.strip() if isinstance(value, str) else value)
    return number if number is not None and abs(number) < LARGEST else None


def _text(value: Any) -> Any:
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        raise Misfit(f"is longer than the limit of {LONGEST_TEXT:,} characters")
    return as_token(value) if isinstance(value, str) else None


def _date(value: Any) -> Any:
    """Frames and workbooks hold a date as its midnight."""
    if (day := as_date(value)) is None and (moment := as_time(value)) is not None:
        return moment.date() if moment.timetz() == time() else None
    return day


def _any(value: Any) -> Any:
    if isinstance(value, date):
        return as_date(value) or as_time(value)
    return (
        value
        if isinstance(value, bool)
        else _text(value)
        if isinstance(value, str)
        else _number(value)
    )


_PLAIN: dict[str, Callable[[Any], Any]] = {
    NUMBER: _number,
    TEXT: _text,
    YES_NO: lambda value: value if isinstance(value, bool) else None,
    DATE: _date,
    TIME: as_time,
    ANY: _any,
}


def _described(value: Any) -> str:
    """A record or a list is named by its type, since it may hold fields that are not declared."""
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, str) and as_number(_from_numpy(value)) is None:
        return f"a value of the type {type(value).__name__}"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
    return shortened(text)


def not_a_choice(word: Any, name: str, choices: Collection[Any]) -> CredentError:
    hint = did_you_mean(str(word), map(str, choices))
    hint = hint or f"the choices are: {', '.join(map(spell_token, choices))}"
    return CredentError(f'"{word}" is not among the choices of {name}', hint=hint)
