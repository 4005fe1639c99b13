"""Statements and their tokens, to and from text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from attrs import frozen

from credent.errors import CredentError

#: The name of a field of a fact, or its position.
FieldName = str | int


@frozen(cache_hash=True)
class Variable:
    """Stands for one token. A name that starts with `#` was made up, and is shown to nobody."""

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


#: A quoted token. It opens only at the start of a token, so `Tim's` is a word.
QUOTED = (
    r'"(?:[^"\\]|\\.)*"'
    r"|[“„][^“”]*[”“]"
    r"|['‘](?:[^'’]|['’](?=\w))*['’](?!\w)"
)

_TOKEN = re.compile(rf"\s*(?:({QUOTED})|(\S+))", re.DOTALL)
_NUMBER = re.compile(
    r"[-−]?(?:(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?|(\.[0-9]+)|([1-9](?:\.[0-9]+)?e[-+][0-9]{2}))"
)
_VARIABLE = re.compile(r"\?(\w+)")
_BARE = re.compile(r"""[^\s"“„'‘?](?:\S*[^\s.,。，،])?(?<![.,。，،])""")
_ESCAPE = re.compile(r'\\(["\\n])')
_FULL_STOPS = ".,。，،"


def tokenize(text: str) -> tuple[Any, ...]:
    """The tokens of one sentence, in which no word is a keyword."""
    sentence = normalize("NFC", text).strip().rstrip(_FULL_STOPS).rstrip()
    if sentence.startswith("[") and sentence.endswith("]"):
        sentence = sentence[1:-1].rstrip().rstrip(_FULL_STOPS).rstrip()
    tokens = tuple(
        unquote(quoted) if quoted else read_word(word) for quoted, word in _TOKEN.findall(sentence)
    )
    if not tokens:
        raise CredentError(f"a statement needs a word, and {text!r} has none")
    return tokens


def read_word(word: str) -> Any:
    """The token for some text without spaces or quotes: a number, a variable or the word."""
    if word[0].isalpha():
        return word
    if number := _NUMBER.fullmatch(word):
        digits = word.replace("−", "-")
        return as_token(float(digits)) if number.lastindex else int(digits)
    if variable := _VARIABLE.fullmatch(word):
        return Variable(variable[1])
    return word


def unquote(quoted: str) -> Quoted:
    inside = quoted[1:-1]
    if quoted[0] == '"':
        inside = _ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else escape[1], inside)
    return Quoted(inside)


def as_token(value: Any) -> Any:
    """A caller's value in the one form that statements hold: `38.0` is `38`."""
    if isinstance(value, str):
        return normalize("NFC", str.__str__(value))
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e16 else float(value)
    return value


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


def spell(tokens: Iterable[Any]) -> str:
    """The text that `tokenize` reads as these tokens."""
    return " ".join([t if type(t) is str and t.isalpha() else spell_token(t) for t in tokens])


def spell_token(token: Any) -> str:
    if not isinstance(token, str):
        return str(token) if isinstance(token, Variable) else repr(token)
    if _BARE.fullmatch(token) and token[0] != "[" and isinstance(read_word(token), str):
        return str.__str__(token)
    escaped = token.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


def spell_call(name: str, fields: Iterable[tuple[FieldName, Any]]) -> str:
    """A fact or a pattern as Python spells it."""
    spelled = ((f, str(v) if isinstance(v, Variable) else repr(v)) for f, v in fields)
    return f"{name}({', '.join(v if isinstance(f, int) else f'{f}={v}' for f, v in spelled)})"


def in_field_order(names: Iterable[FieldName]) -> tuple[FieldName, ...]:
    """Positions first, then names: the order in which a statement holds its fields."""
    return tuple(sorted(names, key=lambda name: (isinstance(name, str), name)))
