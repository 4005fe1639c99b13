"""A case, and what it takes for a certainty to be the one that it expects."""

from __future__ import annotations

import re
from typing import NamedTuple

from credent.certainty import TOLERANCE
from credent.compiler.program import Program
from credent.compiler.shapes import LOOSE
from credent.errors import Place
from credent.model.rules import Told
from credent.terms import fold_term, read_certainty, term_for

CONTRADICTED = "contradicted"

_DIGITS = re.compile(r"\D*?\d*(?:[.,](?P<decimals>\d*))?(?:e(?P<power>[-+]?\d+))? ?(?P<percent>%)?")


class Expectation(NamedTuple):
    statement: str
    #: A number, a term or `contradicted`, as the case writes it.
    expected: str
    cf: float
    #: How far off a number may be. A term has no margin.
    margin: float | None
    place: Place | None = None

    def is_met_by(self, cf: float, program: Program) -> bool:
        if self.margin is not None:
            return abs(cf - self.cf) <= self.margin + TOLERANCE
        scale = dict(program.ruleset.terms)
        if fold_term(self.expected) not in scale:
            return term_for(cf) == term_for(self.cf)
        # A file's own terms have no bands, so each stands for the certainties nearest to it.
        rivals = (*scale.values(), -1.0, 0.0, 1.0)
        return abs(cf - self.cf) <= min(abs(cf - each) for each in rivals) + TOLERANCE


class Case(NamedTuple):
    name: str
    facts: tuple[Told, ...]
    expectations: tuple[Expectation, ...]
    threshold: float | None = None
    place: Place | None = None


def expectation(statement: str, expected: str, place: Place, program: Program) -> Expectation:
    shape, key, _ = program.vocabulary.read(statement)
    if shape == LOOSE:
        raise program.vocabulary.stray(key)
    written = fold_term(expected).replace("٫", ".")
    if written == CONTRADICTED:
        return Expectation(statement, CONTRADICTED, 0.0, 0.0, place)
    cf = read_certainty(written, program.terms)
    margin = None if written in program.terms else _margin(written)
    return Expectation(statement, expected, cf, margin, place)


def _margin(number: str) -> float:
    """Half of the last digit. A bare 0, 1 or -1 is exact, or half of all certainties would pass."""
    digits = _DIGITS.fullmatch(number.replace("−", "-").replace("–", "-"))
    assert digits is not None
    places = len(digits["decimals"] or "") - int(digits["power"] or 0) + 2 * bool(digits["percent"])
    return 0.5 * 10.0**-places if places > 0 else 0.0
