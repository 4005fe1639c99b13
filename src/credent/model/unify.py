"""A pattern against a statement, or against another pattern."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from credent.model.statements import Variable

#: The values that some of a rule's variables have.
Bindings = Mapping[Variable, Any]


def unify(pairs: Iterable[tuple[Any, Any]], bindings: Bindings | None = None) -> Bindings | None:
    """The bindings under which each term of a pattern equals the value that it is paired with.

    None if there are none. A value is taken as it is, even if it is a variable.
    """
    found = dict(bindings or {})
    for term, value in pairs:
        wanted = found.setdefault(term, value) if isinstance(term, Variable) else term
        if wanted is not value and wanted != value:
            return None
    return found


def filled(terms: Iterable[Any], bindings: Bindings) -> tuple[Any, ...]:
    """The terms, with a value in the place of each variable that has one."""
    return tuple([bindings.get(t, t) if isinstance(t, Variable) else t for t in terms])
