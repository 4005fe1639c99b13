"""Lines of text, with their comments cut off and their quoted parts hidden from the syntax."""

from __future__ import annotations

from typing import Any, NamedTuple

from credent.errors import CredentError, Place
from credent.files import FENCE
from credent.model.statements import BRACKETED, QUOTED, tidy, tokenize
from credent.values.regexes import regex

MAX_LINE_LENGTH = 1_000_000

#: Stands for each character inside quotes or square brackets.
HIDDEN = "\0"

#: Punctuation as Chinese and Arabic keyboards type it, and what it is read as.
PUNCTUATION = {
    "（": "(",
    "）": ")",
    "｛": "{",
    "｝": "}",
    "：": ":",
    "；": ";",
    "؛": ";",
    "，": ",",
}

#: What a word processor puts before each item of a list.
BULLETS = "•◦▪\uf0b7"

_new = tuple.__new__

_BULLET = regex(rf"^\s*[{BULLETS}]\s+")
_AS_ASCII = str.maketrans(PUNCTUATION)
_MARK = regex(r"""[#\["“„«「'‘]""")
_SHIELD, _SHIELD_AFTER_PLUS = (
    regex(
        rf"(?<![^\s(\[{{;,:=<>≠（；，：{more}])(?:(?P<hidden>{QUOTED})|(?P<unclosed>[\"“„«「]))"
        rf"|(?P<literal>{BRACKETED})|(?P<comment>#)"
    )
    for more in ("", "+")
)
#: Text is joined, as in `name = first+" "+last`. Elsewhere `5+"` may be inches.
_JOINS_TEXT = regex(r'(?<!\d)\+"[^"]*"(?=\s*(?:[-+,;)=!<>{#]|$|(?i:then|and|or)\b))')


class Span(NamedTuple):
    """Some of a line. Syntax is looked for in `bare`, and meaning is read from `text`."""

    text: str
    #: As long as the text, with ASCII punctuation, and `HIDDEN` for whatever is quoted.
    bare: str
    place: Place

    def cut(self, start: int, end: int | None = None) -> Span:
        """A part of it, without the space around that."""
        text, bare, place = self
        part = text[start:end]
        text = part.strip()
        start += part.find(text) if text else len(part)
        return _new(Span, (text, bare[start : start + len(text)], place))

    def tokens(self) -> tuple[Any, ...]:
        try:
            return tokenize(self.text)
        except CredentError as error:
            raise error.at(self.place) from None

    def error(self, cause: str, hint: str | None = None) -> CredentError:
        return CredentError(cause, self.place, hint)

    def __str__(self) -> str:
        """As a message quotes it."""
        return f'"{self.text}"' if len(self.text) <= 80 else f'"{self.text[:77]}..."'


class Lexeme(NamedTuple):
    #: A terminal of a grammar.
    kind: str
    span: Span


def joined(lines: list[Span]) -> Span:
    """Several lines as one, at the place of the first."""
    texts, bares, places = zip(*lines)
    return Span(" ".join(texts), " ".join(bares), places[0])


def split_lines(text: str, name: str) -> list[str]:
    lines = tidy(text).replace("\f", " ").splitlines()
    if any(bullet in text for bullet in BULLETS):
        lines = [_BULLET.sub("", line) for line in lines]
    if "```" in text:
        lines = ["" if FENCE.fullmatch(line.strip()) else line for line in lines]
    if max(map(len, lines), default=0) > MAX_LINE_LENGTH:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > MAX_LINE_LENGTH)
        cause = f"the line is longer than the limit of {MAX_LINE_LENGTH:,} characters"
        raise CredentError(cause, Place(name, number), "a rule may go on over several lines")
    return lines


def read_line(line: str, place: Place) -> Span:
    if line.isascii() and not _MARK.search(line):
        text = line.strip()
        return _new(Span, (text, text.replace(HIDDEN, "_"), place))
    bare = line.replace(HIDDEN, "_")
    if _MARK.search(bare):
        bare = _hide_quoted(bare, place)
    if not bare.isascii():
        bare = bare.translate(_AS_ASCII)
    return Span(line, bare, place).cut(0, len(bare))


def keyword(words: str) -> str:
    """The regular expression for keywords that stand apart: not those in `and/or` or `iffy`."""
    return rf"(?<![^\s(){{}};:,{HIDDEN}])(?:{words})(?![^\s(){{;:,{HIDDEN}])"


def _hide_quoted(line: str, place: Place) -> str:
    """The line up to its comment."""
    pieces, done = [], 0
    shield = _SHIELD_AFTER_PLUS if _JOINS_TEXT.search(line) else _SHIELD
    for found in shield.finditer(line):
        pieces.append(line[done : found.start()])
        done = found.end()
        if found.lastgroup == "unclosed":
            raise CredentError(f"the quote {found[0]} is never closed", place)
        if found.lastgroup == "comment":
            return "".join(pieces)
        pieces.append(HIDDEN * len(found[0]))
    return "".join(pieces) + line[done:]
