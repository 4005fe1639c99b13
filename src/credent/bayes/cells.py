"""Headings and cells as the words of a sentence, alike for learning and for scoring."""

from __future__ import annotations

from typing import Any

from credent.bayes.evidence import Key, key_of
from credent.model.statements import Quoted, Variable, as_token, tidy, tokenize
from credent.values.cells import usual_width


def cell_text(cell: object) -> str:
    """A frame's cell as a CSV file would hold it. A missing value is empty."""
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    return str(cell).lower() if isinstance(cell, bool) else tidy(str(as_token(cell))).strip()


def words_of(text: str) -> tuple[Any, ...]:
    """The tokens that this text has when it is typed in a sentence. None of them is a variable."""
    tokens = tokenize(f"is {text}")[1:] or (Quoted(tidy(text)),)
    return tuple([Quoted(token) if isinstance(token, Variable) else token for token in tokens])


def value_key(text: str) -> Key:
    """What headings and values are compared by: neither letter case nor width counts."""
    return key_of(words_of(usual_width(text)))
