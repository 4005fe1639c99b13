"""Finds a column that a user names."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from credent.errors import CredentError, Place
from credent.values.near_misses import did_you_mean

#: How many headings a message lists.
_LISTED = 30


def find_column(
    name: str, headings: Sequence[str], place: Place, key: Callable[[str], Hashable] = str
) -> int:
    """The position of the one column with this name. Names are compared by their `key`."""
    wanted = key(name)
    found = [at for at, each in enumerate(headings) if key(each) == wanted]
    if len(found) > 1:
        cause = f'{len(found)} columns are headed "{name}"'
        raise CredentError(cause, place, "keep one, or rename the others")
    if not found:
        listed = f"the columns are: {', '.join(headings[:_LISTED])}"
        hint = did_you_mean(name, headings) or listed
        raise CredentError(f'there is no column "{name}"', place, hint)
    return found[0]
