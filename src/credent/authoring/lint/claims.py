"""Claims: the single conditions of a rule, in a form that does not depend on their spelling."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from credent.model.statements import Variable
from credent.model.unify import Literals, OverlapIndex, filled


class Role(Enum):
    FOR = "evidence for"
    AGAINST = "evidence against"
    KNOWN = "any evidence"
    UNKNOWN = "no evidence"
    COMPARISON = "a comparison"
    OUTCOME = "what the rule does"
    #: Only an identical claim says anything about it.
    OPAQUE = "a condition that is not looked into"

    # Claims are hashed all the time, and Enum's own hash is written in Python.
    __hash__ = object.__hash__


class Claim(NamedTuple):
    role: Role
    #: What it is about: a table's number, a class with its fields, or an operator with its sides.
    subject: Any
    #: The data and the variables.
    terms: tuple[Any, ...]

    @property
    def topic(self) -> Hashable:
        return self.role, self.subject

    @property
    def literals(self) -> Literals:
        return {at: term for at, term in enumerate(self.terms) if not isinstance(term, Variable)}

    def filled(self, values: Mapping[Any, Any]) -> Claim:
        return Claim(self.role, self.subject, filled(self.terms, values))


#: Claims that must all hold: one branch of a premise.
Claims = Sequence[Claim]

#: In the subject of a comparison, this stands for a side that has no arithmetic.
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
        self._index = OverlapIndex[Claim]()
        for claim in set(map(outline, claims)):
            self._index.add(claim.topic, claim.literals, claim)

    def covering(self, claim: Claim) -> Iterator[Claim]:
        # The claim's variables are looked up as values, so only a variable covers them.
        return self._index.find(claim.topic, dict(enumerate(claim.terms)))


def opposites(claim: Claim) -> list[Claim]:
    """The claims that cannot hold beside this one."""
    if operator := _simple_operator(claim):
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
    """Two comparisons with constants that leave a variable no value."""
    # For each variable, its lower and its upper limits, each with the first claim that sets it.
    floors: defaultdict[Variable, dict[tuple[Any, int], Claim]] = defaultdict(dict)
    ceilings: defaultdict[Variable, dict[tuple[Any, int], Claim]] = defaultdict(dict)
    equalities: dict[Variable, Claim] = {}
    for claim in branch:
        if not (operator := _simple_operator(claim)) or len(claim.literals) != 1:
            continue
        variable, value = claim.terms
        if isinstance(value, Variable):
            variable, operator, value = value, operator.replace("<", ">"), variable
        if operator == "==" and value not in equalities.setdefault(variable, claim).terms:
            return equalities[variable], claim
        if isinstance(value, (int, float)):
            # A strict limit lies just inside its number.
            limit = (value, {">": 1, "<": -1}.get(operator, 0))
            if operator in (">", ">=", "=="):
                floors[variable].setdefault(limit, claim)
            if operator in ("<", "<=", "=="):
                ceilings[variable].setdefault(limit, claim)
    for variable, lower in floors.items():
        if (upper := ceilings[variable]) and max(lower) > min(upper):
            return lower[max(lower)], upper[min(upper)]
    return None


def _simple_operator(claim: Claim) -> str | None:
    """The operator, if the claim is a comparison without arithmetic."""
    operator, *sides = claim.subject if claim.role is Role.COMPARISON else [None]
    return operator if sides == [SINGLE, SINGLE] else None
