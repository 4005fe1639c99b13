"""Statements and their tokens, to and from text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import decimal, is_normalized, normalize

from attrs import frozen

from credent.errors import CredentError
from credent.values.numbers import plain_number, read_literal
from credent.values.regexes import regex

#: The name of a field of a fact, or its position.
FieldName = str | int


@frozen(cache_hash=True)
class Variable:
    """Stands for one token. A name that starts with `#` is internal, and is never shown."""

    name: str

    @property
    def anonymous(self) -> bool:
        return self.name.startswith("#")

    def __str__(self) -> str:
        return "?" if self.anonymous else f"?{self.name}"


class Quoted(str):
    """A token that was written in quotes. It equals the bare word, but is never a keyword."""

    __slots__ = ()


class Statement(NamedTuple):
    """What can be believed: a row of tokens, or the named fields of a `Belief` class."""

    values: tuple[Any, ...]
    kind: type | None = None
    fields: tuple[FieldName, ...] = ()

    def __str__(self) -> str:
        if self.kind is None:
            return spell(self.values)
        return spell_call(self.kind.__name__, zip(self.fields, self.values))


#: A quoted token. It opens only at the start of a token, so `Tim's` is a word. No form can hold
#: its own opening mark, so a line of unclosed quotes is still read in one pass.
QUOTED = (
    r'"(?:[^"\\]|\\.)*"'
    r"|[“„][^“”„]*[”“]|«[^«»]*»|「[^「」]*」"
    r"|['‘](?:[^'‘’]|(?<=\w)['’](?=\w))*['’](?!\w)"
)

#: Text in square brackets, which may hold quoted tokens and pairs of brackets one deep.
BRACKETED = r'\[(?:(?<![^\s\[])"(?:[^"\\]|\\.)*"|(?<=[^\s\[])"|[^\[\]"]|\[[^\[\]"]*\])*\]'

#: What may end a sentence without being part of it.
FULL_STOPS = ".,。，،"

#: Marks that word processors leave behind and nobody sees. The joiners are spelling, and stay.
_UNSEEN = "\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_NO_BREAK_SPACES = "\u00a0\u2007\u202f"
_LINE_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"

_OPENING_QUOTES = "\"“„«「'‘"
_NO_NAME_STARTS = f"{_OPENING_QUOTES}?["

_OPENING_QUOTE = regex(f"[{_OPENING_QUOTES}]")
_INVISIBLE = regex(f"[{_UNSEEN}]")
_NO_BREAK_SPACE = regex(f"[{_NO_BREAK_SPACES}]")
_LITERAL = regex(BRACKETED, re.DOTALL)
_TOKEN = regex(rf"({QUOTED})|(\S+)", re.DOTALL)
# Fewer spellings than a comparison takes, since `+6281` and `2e5` may well be names.
_NUMBER = regex(r"-?(?:[0-9.]+|[1-9](?:\.[0-9]+)?e[-+][0-9]{2,3})")
_SIGNS = {"−": "-", "–": "-", "－": "-", "٫": ".", "．": "."}
_VARIABLE = regex(r"\?(\w+)")
_BARE = regex(rf"(?![{re.escape(_NO_NAME_STARTS)}])[^\s{_UNSEEN}]+")
_ESCAPE = regex(r'\\(["\\n]|u[0-9a-f]{4})')
_NEEDS_ESCAPE = regex(rf'["\\{_LINE_BREAKS}{_NO_BREAK_SPACES}{_UNSEEN}]')
_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n"}


def tidy(text: str) -> str:
    """Text in its one Unicode form, with ordinary spaces and without invisible marks."""
    if text.isascii():
        return text
    return normalize("NFC", _NO_BREAK_SPACE.sub(" ", _INVISIBLE.sub("", text)))


def may_agree(first: Sequence[Any], second: Sequence[Any]) -> bool:
    """Whether two sentences have the same words, in any case, where neither has a variable."""
    return len(first) == len(second) and all(
        Variable in map(type, pair) or fold(pair[0]) == fold(pair[1]) for pair in zip(first, second)
    )


def trim(sentence: str) -> str:
    """A sentence without the space around it and the comma or full stop that ends it."""
    return sentence.strip().rstrip(FULL_STOPS).rstrip()


def is_literal(sentence: str) -> bool:
    """Whether one pair of square brackets holds the whole of a trimmed sentence."""
    return sentence.startswith("[") and _LITERAL.fullmatch(sentence) is not None


def tokenize(text: str) -> tuple[Any, ...]:
    """The tokens of one sentence, in which no word is a keyword."""
    sentence = trim(tidy(text))
    if is_literal(sentence):
        sentence = trim(sentence[1:-1])
    if not sentence:
        raise CredentError(f"a statement needs a word, and {text!r} has none")
    if not _OPENING_QUOTE.search(sentence):
        return tuple([word if word.isalpha() else read_word(word) for word in sentence.split()])
    found = _TOKEN.findall(sentence)
    return tuple([unquote(quoted) if quoted else read_word(word) for quoted, word in found])


def read_token(word: str) -> Any:
    """The value of one word, number or "quoted name". None if it takes `tokenize` to tell."""
    if word.isprintable() and word and (word.isascii() or is_normalized("NFC", word)):
        if word[0].isalpha():
            return word
        if word[0] not in _NO_NAME_STARTS:
            return read_word(word)
        if word[0] == word[-1] == '"' and word.count('"') == 2 and "\\" not in word:
            return word[1:-1]
    return None


def read_word(word: str) -> Any:
    """The token for some text without spaces or quotes: a number, a variable or the word."""
    if word[0].isalpha():
        return word
    if word.isdecimal() and "1" <= word[0] <= "9" and len(word) < 20:
        return int(word)
    digits = word if word.isascii() else "".join([str(decimal(c, _SIGNS.get(c, c))) for c in word])
    if _NUMBER.fullmatch(digits) and (number := read_literal(digits)) is not None:
        return number
    if variable := _VARIABLE.fullmatch(word):
        return Variable(variable[1])
    return word


def unquote(quoted: str) -> Quoted:
    inside = quoted[1:-1]
    return Quoted(_ESCAPE.sub(_unescape, inside) if quoted[0] == '"' else inside)


def quote(token: str) -> str:
    """The text that `unquote` reads as this token. It stays on one line."""
    return f'"{_NEEDS_ESCAPE.sub(_escape, token)}"'


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else "\n" if code == "n" else code


def _escape(character: re.Match[str]) -> str:
    return _ESCAPES.get(character[0]) or f"\\u{ord(character[0]):04x}"


def as_token(value: Any) -> Any:
    """A caller's value in the one form that statements hold: `38.0` and `Decimal(38)` are `38`."""
    if isinstance(value, str):
        return normalize("NFC", str.__str__(value))
    return value if type(value) in (int, Variable) else plain_number(value)


def fold(token: Any) -> Any:
    """What a sentence's own word is compared by."""
    return token.casefold().replace("’", "'") if isinstance(token, str) else token


def without_not(tokens: Sequence[Any]) -> tuple[Any, ...] | None:
    """`x is y` for `x is not y`, and None for any other sentence."""
    for at in range(1, len(tokens) - 2):
        verb, adverb = tokens[at], tokens[at + 1]
        if type(verb) is type(adverb) is str and (verb.lower(), adverb.lower()) == ("is", "not"):
            return (*tokens[: at + 1], *tokens[at + 2 :])
    return None


def with_not(tokens: Sequence[Any]) -> tuple[Any, ...] | None:
    """`x is not y` for `x is y`, and None for a sentence that `not` cannot deny."""
    for at in range(1, len(tokens) - 1):
        if type(tokens[at]) is str and tokens[at].lower() == "is":
            return (*tokens[: at + 1], "not", *tokens[at + 1 :])
    return None


def spell(tokens: Iterable[Any]) -> str:
    """The text that `tokenize` reads as these tokens."""
    words = [t if type(t) is str and t.isalpha() else spell_token(t) for t in tokens]
    if words and words[-1][-1] in FULL_STOPS:
        words[-1] = quote(words[-1])
    return " ".join(words)


def spell_token(token: Any) -> str:
    if not isinstance(token, str):
        return str(token) if isinstance(token, Variable) else repr(token)
    if _BARE.fullmatch(token) and isinstance(read_word(token), str):
        return str.__str__(token)
    return quote(token)


def spell_call(name: str, fields: Iterable[tuple[FieldName, Any]]) -> str:
    """A fact or a pattern as Python spells it."""
    spelled = ((f, str(v) if isinstance(v, Variable) else repr(v)) for f, v in fields)
    return f"{name}({', '.join(v if isinstance(f, int) else f'{f}={v}' for f, v in spelled)})"


def field_path(field: FieldName) -> tuple[FieldName, ...]:
    """The steps into a nested value that `address__lines__0` stands for."""
    if isinstance(field, int) or "__" not in field or "__" in (field[:2], field[-2:]):
        return (field,)
    return tuple(int(step) if step.isdecimal() else step for step in field.split("__"))


def in_field_order(names: Iterable[FieldName]) -> tuple[FieldName, ...]:
    """Positions first, then names: the order in which a statement holds its fields."""
    return tuple(sorted(names, key=lambda name: (isinstance(name, str), name)))
