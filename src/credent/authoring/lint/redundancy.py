"""Rules that count the same evidence twice: one has the premise of another, or a narrower one."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice

from attrs import define, field

from credent.authoring.lint.claims import Claim, Claims, Outlines, outline
from credent.authoring.lint.clauses import Clause
from credent.authoring.lint.findings import LintFinding, LintKind, cite, finding
from credent.model.rules import Inference, Ruleset
from credent.model.unify import Bindings, unify
from credent.values.merging import APART, convention_for

#: How many likely rules one is compared with, and how many ways to pair the variables are tried.
MAX_CANDIDATES = 100
MAX_PAIRINGS = 1000


def redundancies(clauses: Sequence[Clause], ruleset: Ruleset) -> Iterator[LintFinding]:
    """At most one finding for each rule, so ten copies of a rule make nine and not forty-five."""
    alike: dict[Hashable, list[Clause]] = {}
    distinct = []
    for clause in clauses:
        if not (clause.branches and clause.factor):
            continue
        outlines = frozenset(frozenset(map(outline, branch)) for branch in clause.branches)
        # Under MEASURES apart, a belief and a disbelief rightly share their premise.
        side = convention_for(ruleset.measures) is APART and clause.factor > 0
        earlier = alike.setdefault((outline(clause.outcome), outlines, side), [])
        twins = (c for c in earlier[:MAX_CANDIDATES] if _implies(c, clause) and _implies(clause, c))
        if twin := next(twins, None):
            yield _repeated(clause, twin)
        else:
            earlier.append(clause)
            distinct.append(clause)
    yield from _subsumed([each for each in distinct if isinstance(each.rule, Inference)])


def _subsumed(clauses: Sequence[Clause]) -> Iterator[LintFinding]:
    """A narrower rule of the other sign is an exception to the wider one, and is left alone."""
    for positive in (True, False):
        side = [clause for clause in clauses if (clause.factor > 0) == positive]
        index = _BranchIndex(side)
        for narrow in side:
            for wide in index.candidates(narrow):
                if wide.threshold <= narrow.threshold and _implies(narrow, wide):
                    rule, other = narrow.rule, wide.rule
                    message = (
                        f"{rule.name} is subsumed by {cite(other, rule)}, which fires whenever it"
                        " does, so the evidence that they share counts twice"
                    )
                    hint = f"remove one, or keep {other.name} from firing where {rule.name} does"
                    yield finding(LintKind.SUBSUMED, message, hint, rule, other)
                    break


def _repeated(clause: Clause, first: Clause) -> LintFinding:
    rule, other = clause.rule, first.rule
    if clause.factor == first.factor:
        twice = "its evidence counts" if isinstance(rule, Inference) else "its action is taken"
        message = f"{rule.name} is a duplicate of {cite(other, rule)}, so {twice} twice"
        return finding(LintKind.DUPLICATE, message, "remove one", rule, other)
    assert isinstance(rule, Inference) and isinstance(other, Inference)
    message = (
        f"{rule.name} has the same premise and conclusion as {cite(other, rule)},"
        f" with cf {rule.cf:g} against {other.cf:g}"
    )
    hint = "keep one or, if they are two experts' opinions, name a source for each"
    return finding(LintKind.SAME_PREMISE, message, hint, rule, other)


def _implies(narrow: Clause, wide: Clause) -> bool:
    """Whether `wide` does the same, for the same source, wherever `narrow` applies."""
    sources = {getattr(clause.rule, "source", None) for clause in (narrow, wide)}
    if len(sources - {None}) > 1:
        return False
    return all(
        any(_fits((wide.outcome, *way), (narrow.outcome, *branch)) for way in wide.branches)
        for branch in narrow.branches
    )


def _fits(wide: Claims, narrow: Claims) -> bool:
    """Whether some values for the variables of `wide` make each of its claims one of `narrow`."""
    offered: dict[Hashable, list[Claim]] = {}
    for claim in narrow:
        offered.setdefault(claim.topic, []).append(claim)
    pending: list[tuple[int, Bindings]] = [(0, {})]
    for _ in range(len(wide) + MAX_PAIRINGS):
        if not pending:
            break
        at, values = pending.pop()
        if at == len(wide):
            return True
        for claim in reversed(offered.get(wide[at].topic, ())):
            if (paired := unify(zip(wide[at].terms, claim.terms), values)) is not None:
                pending.append((at + 1, paired))
    return False


@define
class _Trie:
    clauses: list[Clause] = field(factory=list)
    children: dict[int, _Trie] = field(factory=dict)


class _BranchIndex:
    """A trie of each branch's outlines, which finds the subsets of a branch without a scan."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        branches = [(c, (c.outcome, *branch)) for c in clauses for branch in c.branches]
        self._outlines = Outlines(claim for _, branch in branches for claim in branch)
        # Outcomes get the lowest numbers, so that the trie splits by conclusion first.
        claims = [c.outcome for c, _ in branches] + [claim for _, b in branches for claim in b]
        self._numbers = {each: n for n, each in enumerate(dict.fromkeys(map(outline, claims)))}
        self._root = _Trie()
        for clause, branch in branches:
            node = self._root
            for number in sorted({self._numbers[outline(claim)] for claim in branch}):
                node = node.children.get(number) or node.children.setdefault(number, _Trie())
            node.clauses.append(clause)

    def candidates(self, clause: Clause) -> list[Clause]:
        """The other rules that may fire whenever this one does, in the order of the file."""
        each = (
            set(islice(self._within((clause.outcome, *branch)), MAX_CANDIDATES))
            for branch in clause.branches
        )
        return sorted(min(each, key=len) - {clause}, key=lambda other: other.position)

    def _within(self, branch: Claims) -> Iterator[Clause]:
        held = {self._numbers[each] for claim in branch for each in self._outlines.covering(claim)}
        nodes = [self._root]
        for node in nodes:
            yield from node.clauses
            nodes += [node.children[number] for number in sorted(node.children.keys() & held)]
