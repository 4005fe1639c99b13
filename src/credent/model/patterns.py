"""A pattern: what a statement or a fact must look like."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from attrs import field, frozen

from credent.model.statements import FieldName, Variable, spell, spell_call


@frozen(cache_hash=True)
class Pattern:
    """A sentence or, with a `kind`, a pattern over the fields of that class of facts."""

    #: Tokens and variables.
    terms: tuple[Any, ...]
    kind: type | None = None
    #: The field that each term stands for. A sentence has none: its terms are in order.
    fields: tuple[FieldName, ...] = ()
    #: `s {cf ?c}`: the pattern only tests that a statement has evidence, and binds its certainty.
    certainty: Variable | None = None
    #: Python predicates, each on the value of one of the pattern's variables.
    checks: tuple[tuple[Variable, Callable[[Any], object]], ...] = ()
    #: The name under which an action gets the matched fact.
    alias: str | None = None
    #: It matches plain facts, which are present or absent, and not beliefs.
    plain: bool = False
    #: Its variables that stand in a sentence too, where a Decimal is the float with its digits.
    tokens: tuple[Variable, ...] = ()
    #: Its variables in order, each once.
    variables: tuple[Variable, ...] = field(init=False, eq=False, repr=False)

    @variables.default
    def _variables(self) -> tuple[Variable, ...]:
        found = [term for term in (*self.terms, self.certainty) if isinstance(term, Variable)]
        return tuple(dict.fromkeys(found) if len(found) > 1 else found)

    @property
    def places(self) -> Sequence[FieldName]:
        """The field of each term or, in a sentence, its position."""
        return self.fields if self.kind else range(len(self.terms))

    def __str__(self) -> str:
        if self.kind is None:
            return spell(self.terms)
        return spell_call(self.kind.__name__, zip(self.fields, self.terms))
