"""A sentence of a rule, as a pattern."""

from __future__ import annotations

import re
from typing import NamedTuple

from credent.errors import CredentError
from credent.language.lines import Span
from credent.model.conditions import Pattern
from credent.model.statements import is_literal, tokenize, trim, without_not

_BROKEN_VARIABLE = re.compile(r"\(*[?？؟]\w")


class Sentence(NamedTuple):
    pattern: Pattern
    #: It was written `x is not y`, and the pattern is `x is y`.
    denied: bool


def read_sentence(span: Span) -> Sentence:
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
