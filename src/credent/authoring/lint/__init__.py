"""Finds probable faults in a ruleset that loads. It needs no facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from credent.authoring.lint.clashes import clashes
from credent.authoring.lint.clauses import Clause
from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.authoring.lint.near_misses import near_misses
from credent.authoring.lint.redundancy import redundancies
from credent.authoring.lint.strength import Strengths
from credent.compiler.program import Program, compiled
from credent.compiler.told import own_changes
from credent.errors import CredentError, Place
from credent.model.conditions import comparisons_in
from credent.model.rules import Ruleset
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
    clauses = [Clause(r, at, program, threshold) for at, r in enumerate(program.ruleset.rules)]
    strengths = Strengths(program, clauses)
    found = [
        *near_misses(program),
        *strengths.findings(),
        *redundancies(clauses, rules),
        *clashes([clause for clause in clauses if strengths.is_decisive(clause)]),
        *_impossible_comparisons(rules),
        *_stray_facts(program),
        *(
            LintFinding(LintKind.UNREAD, f"nothing was taken from {part or 'it'}", place, ())
            for place, part in rules.unread
        ),
    ]
    return sorted((each for each in dict.fromkeys(found) if each.kind not in ignored), key=_line)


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
