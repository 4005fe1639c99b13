"""What a case expects of a LET: `EXPECT route = "review"`."""

from __future__ import annotations

from typing import Any

from credent.compiler.formulas.types import NULL, RECORD, Type
from credent.errors import CredentError
from credent.model.inputs import Input, Misfit
from credent.values.kinds import ANY, TEXT, alike, shown


def read_output(name: str, kind: Type, text: str) -> Any:
    """The value that the text means for a LET of this type, as it would for an input."""
    if not text.strip():
        raise CredentError(f"no value is expected of {name}", hint="write null for a missing one")
    own = (kind.item or kind).kind
    like = Input(name, ANY if own in (NULL, RECORD) else own, is_list=kind.item is not None)
    try:
        value = like.written(text)
        if value is None or own == RECORD:
            return value
        return [*map(like.one, like.items(value))] if like.is_list else like.one(value)
    except Misfit as misfit:
        raise CredentError(f"{name} {misfit.cause}", hint=misfit.hint) from None


def is_as_expected(found: Any, expected: Any, kind: Type) -> bool:
    """Numbers must be equal in all their 15 digits, and text in every letter."""
    if (kind.item or kind).kind == TEXT:
        return bool(found == expected)
    return _is_alike(found, shown(expected))


def _is_alike(found: Any, expected: Any) -> bool:
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_is_alike, found, expected))
    if isinstance(found, dict) and isinstance(expected, dict):
        return all(_is_alike(found.get(key), expected.get(key)) for key in {*found, *expected})
    return alike(found, expected)
