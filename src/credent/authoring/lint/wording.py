"""Whether two sentences look like one statement, worded twice.

A similarity ratio cannot tell: `state1 holds` is nearer to `state2 holds` than a sentence is to
itself with `of the crime` added. So each kind of small difference, or slip, has its own test.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum
from typing import Any
from unicodedata import east_asian_width, normalize

from credent.model.statements import Variable, fold

Words = tuple[str, ...]

#: Stands for any variable.
BLANK = "\0"

#: The most words that one wording may add to another.
MAX_ADDED = 4

#: Longer sentences are compared only as wholes.
_LONGEST = 200


class Slip(Enum):
    FORM = "they differ only in small words or punctuation"
    SPELLING = "they differ by one letter"
    #: As `SPELLING`, but many pairs of real words differ so: `macrocytic` and `microcytic`.
    LETTER = "one letter is replaced"
    TAIL = "one only adds words at the end"
    INSERTION = "one only adds a word"


_ARTICLES = frozenset({"the", "a", "an", "yang", "adalah", "sebuah"})
_SAME_VERB = {"had": "has", "have": "has", "are": "is", "am": "is"}
_LINKS = frozenset({"of", "in", "on", "at", "for", "to", "as", "atas", "pada", "dari", "di"})
#: Adding one of these words changes the meaning.
_CONJUNCTIONS = frozenset({"and", "or", "with", "but", "due", "dan", "atau", "dengan"})
_NEGATIONS = frozenset(
    {"not", "no", "never", "non", "without", "tidak", "tak", "bukan", "belum", "tanpa", "لا", "غير"}
)
#: Latin accents, and the vowel marks, hamza and stretching that Arabic may go without.
_ACCENT = re.compile("[\u0300-\u036f\u0640\u064b-\u065f\u0670]")
_PUNCTUATION = re.compile(r"(?<=[^\W\d])[-_,，、،]+(?=\w|$)|(?<=\w)[-_]+(?=[^\W\d])")
_LABEL = re.compile(r".*\d.*|[ivx]+|\W*\w?\W*")
_VOWELS = frozenset("aeiouy")


def words_of(terms: Sequence[Any]) -> Words:
    """The words that matter: without case, accents, punctuation, articles or agreement."""
    text = " ".join(BLANK if isinstance(term, Variable) else str(fold(term)) for term in terms)
    text = _ACCENT.sub("", normalize("NFD", text)).replace("cannot", "can not")
    text = text.replace("can't", "can not").replace("won't", "will not").replace("n't", " not")
    words = _PUNCTUATION.sub(" ", normalize("NFC", text).replace("'", "")).split()
    # The `a` of `hepatitis a`, `vitamin a is low` and `a holds` is a name.
    kept = [
        word
        for word, following in zip(words, [*words[1:], ""])
        if word not in _ARTICLES or not following or (word == "a" and _is_verb(following))
    ]
    return tuple(_SAME_VERB.get(word, word) for word in kept)


def keys_of(words: Words) -> Iterator[Hashable]:
    """Index keys. Two wordings that differ by a slip have at least one in common."""
    yield words
    letters = _letters(words)
    yield letters
    if len(letters) <= _LONGEST:
        yield from (letters[:at] + letters[at + 1 :] for at, c in enumerate(letters) if c.isalpha())
        yield from (words[:at] + words[at + 1 :] for at in range(len(words)))
        yield from (words[:-added] for added in range(2, min(MAX_ADDED + 1, len(words))))


def slip_between(one: Words, other: Words) -> Slip | None:
    if _letters(one) == _letters(other):
        return Slip.FORM
    short, long = sorted((one, other), key=len)
    if len(short) != len(long):
        return _addition(short, long)
    differing = [(a, b) for a, b in zip(one, other) if a != b]
    return _misspelling(*sorted(differing[0], key=len)) if len(differing) == 1 else None


def _is_verb(word: str) -> bool:
    return word in ("is", "was", "has", "holds")


def _letters(words: Words) -> str:
    """Without spaces, except between digits: `1 23` is not `12 3`."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def _first_difference(short: Sequence[str], long: Sequence[str]) -> int:
    """Where two words, or two rows of words, first differ."""
    return next((at for at, each in enumerate(short) if each != long[at]), len(short))


def _addition(short: Words, long: Words) -> Slip | None:
    start = _first_difference(short, long)
    end = start + len(long) - len(short)
    added = long[start:end]
    if long[end:] != short[start:] or any(w in _NEGATIONS or _LABEL.fullmatch(w) for w in added):
        return None
    if not _CONJUNCTIONS.isdisjoint(added):
        return None
    # A word or two is a name, and a longer name is another thing: `fever`, `yellow fever`.
    if start == len(short):
        is_sentence = len(short) > 2 or added[0] in _LINKS
        return Slip.TAIL if is_sentence and len(added) <= MAX_ADDED else None
    return Slip.INSERTION if len(short) > 2 and len(added) == 1 else None


def _misspelling(short: str, long: str) -> Slip | None:
    at = _first_difference(short, long)
    letters = sum(map(str.isalpha, long))
    changed = long[at] + short[at : at + 1] * (len(short) == len(long))
    # A first letter makes another word (`typical`, `atypical`), as any Chinese character does.
    if at == 0 or letters < 4 or not changed.isalpha() or east_asian_width(long[at]) == "W":
        return None
    if set(long) <= set("ivx") or long[:at][-1].isdigit():
        return None
    if long[:at] + long[at + 1 :] == short:
        is_plural = long[at:] == "s"
        return Slip.SPELLING if letters > 4 or is_plural else Slip.LETTER
    if long[:at] + long[at : at + 2][::-1] + long[at + 2 :] == short:
        return Slip.SPELLING
    if long[at + 1 :] != short[at + 1 :] or {short[:5], long[:5]} == {"macro", "micro"}:
        return None
    if set(changed) <= _VOWELS:
        return Slip.LETTER if letters >= 5 else None
    return Slip.LETTER if letters >= 6 and at < len(long) - 1 else None
