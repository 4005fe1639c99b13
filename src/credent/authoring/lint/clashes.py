"""Rules that can give +1 and -1 to one conclusion, which is then contradicted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from credent.authoring.lint.claims import Claim, Claims, Role, conflict, opposites
from credent.authoring.lint.clauses import Clause
from credent.authoring.lint.findings import LintFinding, LintKind, cite, finding
from credent.model.rules import Inference
from credent.model.statements import Variable
from credent.model.unify import overlaps

#: How many branches of the other sign one is compared with, of those that no NOT rules out.
MAX_CANDIDATES = 20

_Meets = Callable[[Clause, Clause], bool]


class _Way(NamedTuple):
    """One branch of a rule, with variables whose names mean the same in every rule."""

    clause: Clause
    conclusion: tuple[Any, ...]
    claims: Claims


def clashes(decisive: Sequence[Clause], can_meet: _Meets | None) -> Iterator[LintFinding]:
    """One finding for each rule that can contradict an earlier one.

    `can_meet` says whether what two rules ask of data lets them hold together.
    """
    sides: dict[Any, tuple[list[Clause], list[Clause]]] = {}
    for clause in decisive:
        sides.setdefault(clause.outcome.subject, ([], []))[clause.factor < 0].append(clause)
    met: dict[Clause, Clause] = {}
    for pro, con in sides.values():
        for left, right in overlaps(*([c.outcome.literals for c in side] for side in (pro, con))):
            ours = [way for at in left for way in _ways(pro[at])]
            theirs = [way for at in right for way in _ways(con[at])]
            for later, earlier in (
                *_meetings(ours, theirs, can_meet),
                *_meetings(theirs, ours, can_meet),
            ):
                met.setdefault(later, earlier)
    return (_clash(later, earlier) for later, earlier in met.items())


def _ways(clause: Clause) -> Iterator[_Way]:
    """A variable is named for its place in the conclusion, or else in the sentence that binds it.

    So two rules that read `temperature is ?t` are taken to mean the same temperature.
    """
    for branch in clause.branches:
        names = {term: Variable(str(at)) for at, term in enumerate(clause.outcome.terms)}
        for claim in branch:
            for at, term in enumerate(claim.terms if claim.role is not Role.COMPARISON else ()):
                if isinstance(term, Variable) and term not in names:
                    known = [names.get(each) for each in claim.terms]
                    names[term] = Variable(repr((claim.subject, claim.literals, known, at)))
        yield _Way(clause, clause.outcome.filled(names).terms, [c.filled(names) for c in branch])


def _meetings(
    ways: Sequence[_Way], others: Sequence[_Way], can_meet: _Meets | None
) -> Iterator[tuple[Clause, Clause]]:
    """Each rule with an earlier one that can hold beside it.

    Sets of the others are the bits of an integer, so a decision table is not compared in pairs.
    """
    holders: defaultdict[Claim, int] = defaultdict(int)
    for at, other in enumerate(others):
        for claim in other.claims:
            holders[claim] |= 1 << at
    earlier = 0
    for way in ways:
        while earlier < len(others) and others[earlier].clause.position < way.clause.position:
            earlier += 1
        possible = (1 << earlier) - 1
        for claim in way.claims:
            for opposite in opposites(claim):
                possible &= ~holders.get(opposite, 0)
        for at in islice(_bits(possible), MAX_CANDIDATES):
            pair = way.clause, others[at].clause
            if _hold_together(way, others[at]) and (can_meet is None or can_meet(*pair)):
                yield pair
                break


def _bits(number: int) -> Iterator[int]:
    """The highest first, because ranges that overlap are mostly written next to each other."""
    while number:
        yield (highest := number.bit_length() - 1)
        number ^= 1 << highest


def _hold_together(one: _Way, other: _Way) -> bool:
    pairs = [*zip(one.conclusion, other.conclusion), *zip(other.conclusion, one.conclusion)]
    values = {term: value for term, value in pairs if not isinstance(value, Variable)}
    claims = [*one.claims, *other.claims]
    return conflict([claim.filled(values) for claim in claims] if values else claims) is None


def _clash(clause: Clause, earlier: Clause) -> LintFinding:
    rule, other = clause.rule, earlier.rule
    assert isinstance(rule, Inference)
    signs = "+1 and -1" if clause.factor > 0 else "-1 and +1"
    message = (
        f"{rule.name} and {cite(other, rule)} can meet as {signs},"
        f' which leaves "{rule.conclusion}" contradicted'
    )
    hint = "weaken the cf of one, or add a condition that keeps them apart"
    return finding(LintKind.CONTRADICTION, message, hint, rule, other)
