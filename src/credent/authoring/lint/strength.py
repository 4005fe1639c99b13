"""How strong each premise can ever be, and the rules for which that is not enough.

Any certainty may be told, but a statement that rules conclude is assumed to come only from them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from credent.authoring.lint.claims import Claim, Outlines, Role
from credent.authoring.lint.clauses import Clause, about, claim_of
from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.compiler.ir import AllOf, AnyOf, Atom, Guard
from credent.compiler.program import Program
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.told import own_changes
from credent.model.rules import Assert, Inference
from credent.model.statements import Variable
from credent.model.unify import Bindings
from credent.runtime import Interpreter, Standing, Strength
from credent.values.merging import ALMOST_ONE, Tally
from credent.values.thresholds import least_for


class _AtBest(Interpreter):
    """There are no facts, so any test may hold."""

    def __init__(self, rule: PlannedRule, most: Callable[[Atom], Standing]) -> None:
        super().__init__(rule, 0.0)
        self._most = most

    def known(self, atom: Atom, bindings: Bindings) -> Standing:
        return self._most(atom)

    def holds(self, guard: Guard, bindings: Bindings) -> None:
        return None


class Strengths:
    def __init__(self, program: Program, clauses: Sequence[Clause]) -> None:
        self._clauses, self._vocabulary = clauses, program.vocabulary
        self._concluded = Outlines(_only_concluded(program, clauses))
        self._evidence: defaultdict[tuple[Any, Role], Tally] = defaultdict(Tally)
        #: For each clause, the part of its premise that limits it, at its strongest.
        self._best: dict[Clause, Strength] = {}
        clause_of = {id(clause.rule): clause for clause in clauses}
        for stage in program.stages:
            members = [clause_of[id(r.rule)] for r in stage.rules if id(r.rule) in clause_of]
            for clause in members if stage.recursive else ():
                # Recursion has to start from statements that are told.
                for role in (Role.FOR, Role.AGAINST):
                    self._evidence[clause.outcome.subject, role].append(1.0)
            for clause in members:
                self._weigh(clause)
        self._best.update((c, self._at_best(c)) for c in clauses if c not in self._best)

    def is_decisive(self, clause: Clause) -> bool:
        """Whether it can contribute exactly +1 or -1 to a conclusion."""
        most = self._best[clause].high * abs(clause.factor)
        return isinstance(clause.rule, Inference) and most == 1.0

    def findings(self) -> Iterator[LintFinding]:
        for clause in self._clauses:
            if not clause.branches:
                yield _impossible(clause)
            elif not clause.factor:
                yield _weightless(clause)
            elif not self._can_fire(clause) and self._best[clause].subject:
                yield self._too_weak(clause)

    def _can_fire(self, clause: Clause) -> bool:
        return self._best[clause].high > least_for(clause.threshold)

    def _weigh(self, clause: Clause) -> None:
        best = self._best[clause] = self._at_best(clause)
        role = Role.FOR if clause.factor > 0 else Role.AGAINST
        evidence = self._evidence[clause.outcome.subject, role]
        if clause.factor and self._can_fire(clause):
            most = best.high * abs(clause.factor)
            evidence.append(max(most, ALMOST_ONE) if _fires_repeatedly(clause) else most)

    def _at_best(self, clause: Clause) -> Strength:
        interpreter = _AtBest(PlannedRule(clause.rule, clause.premise), self._most)
        found = interpreter.strength(clause.premise, {})
        while found.parts and isinstance(found.node, (AllOf, AnyOf)):
            found = next(part for part in found.parts if part.high == found.high)
        return found

    def _most(self, atom: Atom) -> Standing:
        """The bounds of a statement that only rules conclude. Its subject is the atom's claim."""
        claim = claim_of(atom, self._vocabulary)
        if not atom.sign or not any(self._concluded.covering(claim._replace(role=Role.OUTCOME))):
            return Standing()
        evidence = self._evidence.get((claim.subject, claim.role))
        most = evidence.certainty() if evidence else 0.0
        return Standing(-most, most, None, claim)

    def _too_weak(self, clause: Clause) -> LintFinding:
        rule, strength, claim = clause.rule, self._best[clause].high, self._best[clause].subject
        needs = f"it needs {clause.spell(claim)}"
        if strength:
            message = (
                f"{rule.name} can never pass its threshold of {clause.threshold:g}:"
                f" {needs}, which the rules take to {strength:.6g} at most"
            )
            hint = "lower the threshold, or strengthen the rules that conclude it"
            return finding(LintKind.BELOW_THRESHOLD, message, hint, rule)
        if (claim.subject, claim.role) in self._evidence:
            cause, hint = f"the rules that give {claim.role.value} it never fire", "mend them first"
        else:
            cause, hint = f"no rule gives {claim.role.value} it", "add a rule with a positive cf"
            if claim.role is Role.AGAINST:
                hint = "NOT needs evidence against; UNKNOWN tests for the lack of any"
        message = f"{rule.name} can never fire: {needs}, and {cause}"
        return finding(LintKind.NEVER_FIRES, message, hint, rule)


def _only_concluded(program: Program, clauses: Sequence[Clause]) -> Iterator[Claim]:
    """The conclusions that no fact beside the rules, no input and no action tells as well."""
    told = {change.table for change in own_changes(program, strict=False)}
    told.update(program.tables.chosen)
    for action in program.ruleset.actions:
        asserted = (effect.pattern for effect in action.effects if isinstance(effect, Assert))
        told.update(about(each, Role.OUTCOME, program.vocabulary).subject for each in asserted)
    for clause in clauses:
        rule, outcome = clause.rule, clause.outcome
        if isinstance(rule, Inference) and not rule.conclusion.kind and outcome.subject not in told:
            variables = [term for term in outcome.terms if isinstance(term, Variable)]
            if len(variables) == len(set(variables)):
                yield outcome


def _fires_repeatedly(clause: Clause) -> bool:
    """Whether several bindings can contribute to one statement."""
    terms = (term for branch in clause.branches for claim in branch for term in claim.terms)
    return any(isinstance(term, Variable) and term not in clause.outcome.terms for term in terms)


def _impossible(clause: Clause) -> LintFinding:
    cause = "its premise cannot hold"
    if clause.conflict:
        cause = f"{' and '.join(map(clause.spell, clause.conflict))} cannot both hold"
    message = f"{clause.rule.name} can never fire: {cause}"
    hint = "drop one of them, or join them with OR"
    return finding(LintKind.NEVER_FIRES, message, hint, clause.rule)


def _weightless(clause: Clause) -> LintFinding:
    rule = clause.rule
    assert isinstance(rule, Inference)
    cause = f'the weight of the source "{rule.source}" is 0' if rule.cf else "its cf is 0"
    message = f'{rule.name} can never fire for "{rule.conclusion}": {cause}'
    hint = "0 is no evidence; a negative cf is against"
    return finding(LintKind.NEVER_FIRES, message, hint, rule)
