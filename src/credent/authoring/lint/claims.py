"""Claims: the single conditions of a rule, in a form that compares whatever their spelling."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from math import inf
from typing import Any, NamedTuple

from credent.model.statements import Variable


class Role(Enum):
    FOR = "evidence for"
    AGAINST = "evidence against"
    KNOWN = "any evidence"
    UNKNOWN = "no evidence"
    COMPARISON = "a comparison"
    OUTCOME = "what the rule does"
    #: Only an identical claim says anything about it.
    OPAQUE = "a condition that is not looked into"


class Claim(NamedTuple):
    role: Role
    #: What it is about: a table's number, a class with its fields, or an operator with its sides.
    subject: Any
    #: The data and the variables.
    terms: tuple[Any, ...]

    def filled(self, values: Mapping[Any, Any]) -> Claim:
        terms = [values.get(t, t) if isinstance(t, Variable) else t for t in self.terms]
        return Claim(self.role, self.subject, tuple(terms))


#: Claims that must all hold: one way in which a premise can.
Claims = Sequence[Claim]

#: The subject's side for an operand without arithmetic.
SINGLE = None

_BLANK = Variable("#blank")
_EXCLUDED = {
    Role.FOR: (Role.AGAINST, Role.UNKNOWN),
    Role.AGAINST: (Role.FOR, Role.UNKNOWN),
    Role.KNOWN: (Role.UNKNOWN,),
    Role.UNKNOWN: (Role.FOR, Role.AGAINST, Role.KNOWN),
}
#: For `a < b` and the rest, the operators that cannot hold between b and a, and between a and b.
_EXCLUDED_OPERATORS = {
    "<": (("<", "<=", "=="), ("==",)),
    "<=": (("<",), ()),
    "==": (("!=", "<"), ("!=", "<")),
    "!=": (("==",), ("==",)),
}


def outline(claim: Claim) -> Claim:
    """The claim without the names of its variables."""
    return claim.filled(dict.fromkeys(claim.terms, _BLANK)) if claim.terms else claim


def overlap(one: Claim, other: Claim) -> bool:
    """Whether some statement fits both outlines."""
    pairs = zip(one.terms, other.terms)
    return one.subject == other.subject and all(a == b or _BLANK in (a, b) for a, b in pairs)


class Outlines:
    """A set of outlines, which finds those that a claim is an instance of without a scan."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._known = set(map(outline, claims))
        self._layouts: dict[Hashable, dict[tuple[bool, ...], None]] = {}
        for role, subject, terms in self._known:
            layouts = self._layouts.setdefault((role, subject), {})
            layouts[tuple(term is _BLANK for term in terms)] = None

    def covering(self, claim: Claim) -> Iterator[Claim]:
        for layout in self._layouts.get(claim[:2], ()):
            terms = [_BLANK if blank else term for blank, term in zip(layout, claim.terms)]
            if (wider := Claim(claim.role, claim.subject, tuple(terms))) in self._known:
                yield wider


def opposites(claim: Claim) -> list[Claim]:
    """The claims that cannot hold beside this one."""
    if claim.role is Role.COMPARISON and claim.subject[1:] == (SINGLE, SINGLE):
        operator = claim.subject[0]
        turned, straight = _EXCLUDED_OPERATORS[operator]
        return [
            Claim(claim.role, (other, SINGLE, SINGLE), terms)
            for others, terms in ((turned, claim.terms[::-1]), (straight, claim.terms))
            for other in others
        ]
    return [claim._replace(role=role) for role in _EXCLUDED.get(claim.role, ())]


def conflict(branch: Claims) -> tuple[Claim, Claim] | None:
    """Two of its claims that cannot both hold."""
    present = set(branch)
    for claim in branch:
        for opposite in opposites(claim):
            if opposite in present:
                return claim, opposite
    return _empty_range(branch)


def _empty_range(branch: Claims) -> tuple[Claim, Claim] | None:
    """Two comparisons that leave a variable no value."""
    floors: dict[Variable, tuple[tuple[Any, int], Claim]] = {}
    ceilings: dict[Variable, tuple[tuple[Any, int], Claim]] = {}
    values: dict[Variable, tuple[Any, Claim]] = {}
    for claim in branch:
        for variable, operator, value in _limits(claim):
            if operator == "==" and values.setdefault(variable, (value, claim))[0] != value:
                return values[variable][1], claim
            if not isinstance(value, (int, float)):
                continue
            # A strict limit lies just inside its number.
            limit = (value, {">": 1, "<": -1}.get(operator, 0))
            if operator in (">", ">=", "==") and limit > floors.get(variable, [(-inf, 0)])[0]:
                floors[variable] = limit, claim
            if operator in ("<", "<=", "==") and limit < ceilings.get(variable, [(inf, 0)])[0]:
                ceilings[variable] = limit, claim
    for variable, (floor, claim) in floors.items():
        if variable in ceilings and floor > ceilings[variable][0]:
            return claim, ceilings[variable][1]
    return None


def _limits(claim: Claim) -> Iterator[tuple[Variable, str, Any]]:
    """A comparison between a variable and a constant, with the variable on the left."""
    if claim.role is Role.COMPARISON and claim.subject[1:] == (SINGLE, SINGLE):
        operator, (left, right) = claim.subject[0], claim.terms
        if isinstance(left, Variable) and not isinstance(right, Variable):
            yield left, operator, right
        elif isinstance(right, Variable) and not isinstance(left, Variable):
            yield right, operator.replace("<", ">"), left
