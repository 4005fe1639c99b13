"""Finds probable faults in a ruleset that loads. It needs no facts."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from credent.authoring.lint.clashes import clashes
from credent.authoring.lint.clauses import Clause
from credent.authoring.lint.decisions import decision_findings
from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.authoring.lint.names import DeclaredNames
from credent.authoring.lint.near_misses import near_misses
from credent.authoring.lint.plain_sentences import plain_sentences
from credent.authoring.lint.redundancy import redundancies
from credent.authoring.lint.regions import Space
from credent.authoring.lint.strength import Strengths
from credent.compiler.program import Program, compiled
from credent.compiler.told import own_changes
from credent.errors import CredentError, Place
from credent.model.conditions import comparisons_in
from credent.model.rules import Assignment, Ruleset, expressions_of
from credent.runtime import Options
from credent.values.near_misses import did_you_mean
from credent.values.thresholds import threshold_in_force


def check(
    rules: Ruleset, *, threshold: float | None = None, ignore: Iterable[str] = ()
) -> list[LintFinding]:
    """What is probably wrong with the rules, in the order of their lines.

    `ignore` names the kinds of finding to leave out.
    """
    ignored = {_kind(name) for name in ([ignore] if isinstance(ignore, str) else ignore)}
    if isinstance(rules, Ruleset) and rules.is_bayesian:
        # Probabilities that do not fit together are refused when they load.
        return []
    program = compiled(rules)
    threshold = threshold_in_force(Options(threshold).checked().threshold, rules.threshold)
    by_rule = _clauses(program, threshold)
    clauses = list(dict.fromkeys(by_rule.values()))
    strengths, names = Strengths(program, clauses), DeclaredNames(program)
    computes = rules.has_data or any(map(expressions_of, rules.rules))
    space = Space(program, names, clauses) if computes else None
    decisive = [clause for clause in clauses if strengths.is_decisive(clause)]
    idle = [*names.impossible_values(), *strengths.findings()]
    if space:
        explained = {(each.place, each.rules[0]) for each in idle}
        idle += (e for e in space.impossible() if (e.place, e.rules[0]) not in explained)
    found = [
        *near_misses(program),
        *plain_sentences(program, names),
        *idle,
        *redundancies([c for c in clauses if not isinstance(c.rule, Assignment)], rules),
        *clashes(decisive, space.can_meet if space else None),
        *(decision_findings(program, space, by_rule, threshold) if space else ()),
        *names.unused_inputs(),
        *_impossible_comparisons(rules),
        *_stray_facts(program),
        *(
            LintFinding(LintKind.UNREAD, f"nothing was taken from {part or 'it'}", place, ())
            for place, part in rules.unread
        ),
    ]
    return sorted((each for each in dict.fromkeys(found) if each.kind not in ignored), key=_line)


def _clauses(program: Program, threshold: float) -> dict[int, Clause]:
    """By the id of each rule. The LETs of one rule, or of one row of a table, share theirs."""
    clauses: dict[int, Clause] = {}
    rows: dict[Hashable, Clause] = {}
    for at, rule in enumerate(program.ruleset.rules):
        if isinstance(rule, Assignment):
            row = rule.name, rule.place, rule.premise, rule.threshold
            clauses[id(rule)] = rows.get(row) or rows.setdefault(
                row, Clause(rule, at, program, threshold)
            )
        else:
            clauses[id(rule)] = Clause(rule, at, program, threshold)
    return clauses


def _kind(name: str) -> LintKind:
    try:
        return LintKind(name)
    except ValueError:
        kinds = [kind.value for kind in LintKind]
        hint = did_you_mean(str(name), kinds) or f"the kinds are {', '.join(kinds)}"
        raise CredentError(f'"{name}" is not a kind of finding', hint=hint) from None


def _impossible_comparisons(rules: Ruleset) -> Iterator[LintFinding]:
    for rule in rules.rules:
        for test in comparisons_in(rule.premise):
            for word in test.misplaced_words:
                message = f'{rule.name} can never compare {test}, as "{word}" is not a number'
                yield finding(LintKind.NEVER_FIRES, message, "a variable starts with ?", rule)


def _stray_facts(program: Program) -> Iterator[LintFinding]:
    """The fact beside the rules at which every strict run would stop."""
    try:
        own_changes(program, strict=True)
    except CredentError as error:
        yield LintFinding(LintKind.STRAY_FACT, error.cause, error.place, (), error.hint)


def _line(finding: LintFinding) -> tuple[str, int]:
    place = finding.place or Place("")
    return place.file, place.line or 0
