"""A sentence of a rule, as a pattern."""

from __future__ import annotations

import re
from typing import NamedTuple

from credent.errors import CredentError
from credent.model.conditions import Pattern
from credent.model.statements import is_literal, tokenize, trim, without_not
from credent.readers.text.lines import Span

USE_BRACKETS = "put the sentence in [square brackets] to keep it as it is"

_STRAY_CF = re.compile(
    r"(?<!\S)(?:(?ai:cf)\s*[=:]\s*[-+−–]?[.,]?\d"
    r"|(?ai:cf|with (?:a )?certainty(?: factor)?(?: of)?)\s+[-+−–]?[01]?[.,]\d)\S*$"
)
_BRACKETED_CF = re.compile(r"\s\[(?ai:cf)[\s=:][^\]\"]*\d\]\.?$")
_BROKEN_VARIABLE = re.compile(r"\(*[?？؟]\w")
# `?a - ?b` may well be a score or a route.
_ARITHMETIC = re.compile(r"(?<!\S)(?:\?\w+ (?:[-−+*×/÷] |\+)[\d.]+|(?:\?\w+|[\d.]+) [+*×] \?\w+)$")


class Sentence(NamedTuple):
    pattern: Pattern
    #: It was written `x is not y`, and the pattern is `x is y`.
    denied: bool


def read_sentence(span: Span) -> Sentence:
    check_no_stray_cf(span)
    try:
        tokens = tokenize(span.text)
    except CredentError as error:
        raise error.at(span.place) from None
    for token in tokens:
        if type(token) is str and _BROKEN_VARIABLE.match(token):
            hint = 'a variable is "?" and a name of letters, digits or _, with space on both sides'
            raise span.error(f'"{token}" is not a variable', hint)
    affirmed = None if is_literal(trim(span.text)) else without_not(tokens)
    return Sentence(Pattern(affirmed or tokens), affirmed is not None)


def ends_in_arithmetic(text: str) -> bool:
    """`count is ?n + 1`, which would pass for a sentence of five words."""
    return _ARITHMETIC.search(trim(text)[-80:]) is not None


def ends_in_cf(text: str) -> bool:
    return _STRAY_CF.search(text[-40:]) is not None


def check_no_stray_cf(span: Span) -> None:
    """`it rains CF = 0.8` would pass for a longer sentence, with a certainty of 1."""
    if ends_in_cf(span.bare) or _BRACKETED_CF.search(span.text[-40:]):
        hint = f"write it as in {{cf 0.8}}, or {USE_BRACKETS}"
        raise span.error(f"the certainty in {span} needs braces", hint)
