"""Near misses: the known name that a typed one was probably meant for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import nlargest

from credent.values.regexes import regex

_SERIAL = regex(r"\d+|(?<=[ _-])[A-Z]$")
_NEAR_MISS = 0.8

#: The most names that are indexed under one run of letters. A common run does not help.
_MOST_NAMES = 32

#: How many of the likeliest names are compared letter by letter.
_COMPARED = 8

#: With one letter changed, a word of this length is as likely to be a name.
_SHORT_WORD = 3

_DENIALS = frozenset({"no", "not", "never", "tidak", "bukan"})
_PREFIXES = frozenset({"ab", "dis", "im", "in", "non", "non-", "un"})


def nearest(wanted: str, known: Iterable[str]) -> str | None:
    """The most similar known text, in any letter case. It is good enough only for a hint."""
    import difflib

    folded = {text.casefold(): text for text in known}
    matches = difflib.get_close_matches(wanted.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def is_typo(name: str, known: str) -> bool:
    """Whether two names nearly match. `lab 1` and `lab 2`, or `lab A` and `lab B`, do not."""
    from difflib import SequenceMatcher

    if _SERIAL.sub("", name) == _SERIAL.sub("", known):
        return False
    return SequenceMatcher(None, name.casefold(), known.casefold()).ratio() >= _NEAR_MISS


def typo_of(name: str, known: Iterable[str]) -> str | None:
    """The nearest known name, if it is near enough to refuse `name` as a typo of it."""
    match = nearest(name, known)
    return match if match and (match == name or is_typo(name, match)) else None


def typo_patterns(value: str) -> Iterator[str]:
    """Regular expressions for a value, and for it with one typo after its first letter."""
    yield re.escape(value) + r"\.?"
    for at in range(1, len(value) if not any(map(str.isdigit, value)) else 0):
        head, letter, tail = map(re.escape, (value[:at], value[at], value[at + 1 :]))
        yield head + re.escape(value[at + 1 : at + 2]) + letter + re.escape(value[at + 2 :])
        yield head + letter + letter + tail
        if len(value) > _SHORT_WORD:
            yield rf"{head}\D?{tail}"


def did_you_mean(wanted: str, known: Iterable[str]) -> str | None:
    match = nearest(wanted, known)
    return None if match is None else f'did you mean "{match}"?'


class NearMisses:
    """An index of known names, so that the search costs the same however many there are."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_letters: dict[str, str] = {}
        self._by_piece: dict[str, list[str]] = {}
        for name in known:
            self._by_letters.setdefault(_letters(name), name)
            for piece in _pieces(name):
                names = self._by_piece.setdefault(piece, [])
                if len(names) < _MOST_NAMES:
                    names.append(name)

    def meant_by(self, name: str) -> str | None:
        """For a name that is not known: the known one of which it looks like a typo."""
        if _letters(name) in self._by_letters:
            return self._by_letters[_letters(name)]
        likeness: defaultdict[str, float] = defaultdict(float)
        for names in filter(None, map(self._by_piece.get, _pieces(name))):
            for known in names:
                likeness[known] += 1 / len(names)
        likeliest = nlargest(_COMPARED, likeness, key=likeness.__getitem__)
        return next((known for known in likeliest if is_typo(name, known)), None)


def says_otherwise(typed: str, known: str) -> bool:
    """Whether a sentence differs from a known one by a value or a denial, not by a typo."""
    one, other = typed.casefold().split(), known.casefold().split()
    if _DENIALS.intersection(set(one).symmetric_difference(other)):
        return True
    if one[:-1] != other[:-1] or len(one) < 2:
        return False
    short, long = sorted((one[-1], other[-1]), key=len)
    return long.removesuffix(short) in _PREFIXES or not nearest(short, [long])


def _letters(name: str) -> str:
    return "".join(name.casefold().split())


def _pieces(name: str) -> Iterable[str]:
    padded = f"  {name.casefold()}  "
    return dict.fromkeys(padded[at : at + n] for n in (3, 6) for at in range(len(padded) - n + 1))
