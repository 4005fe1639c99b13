"""Faults in a ruleset that loading lets through, found without any facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from credent.authoring.lint.clashes import clashes
from credent.authoring.lint.clauses import clauses_of
from credent.authoring.lint.findings import Finding, Kind, finding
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

__all__ = ["Finding", "Kind", "check"]


def check(
    rules: Ruleset, *, threshold: float | None = None, ignore: Iterable[str] = ()
) -> list[Finding]:
    """What is probably wrong with the rules, in the order of their lines.

    `ignore` names the kinds of finding to leave out.
    """
    ignored = {_kind(name) for name in ([ignore] if isinstance(ignore, str) else ignore)}
    if isinstance(rules, Ruleset) and rules.is_bayesian:
        # Probabilities that do not fit together are refused when they load.
        return []
    program = compiled(rules)
    threshold = threshold_in_force(Options(threshold).checked().threshold, rules.threshold)
    clauses = clauses_of(program, threshold)
    strengths = Strengths(program, clauses)
    found = [
        *near_misses(program),
        *strengths.findings(),
        *redundancies(clauses, rules),
        *clashes([clause for clause in clauses if strengths.is_decisive(clause)]),
        *_impossible_comparisons(rules),
        *_stray_facts(program),
        *(
            Finding(Kind.UNREAD, f"nothing was taken from {part or 'it'}", place, ())
            for place, part in rules.unread
        ),
    ]
    return sorted((each for each in dict.fromkeys(found) if each.kind not in ignored), key=_line)


def _kind(name: str) -> Kind:
    try:
        return Kind(name)
    except ValueError:
        kinds = [kind.value for kind in Kind]
        hint = did_you_mean(str(name), kinds) or f"the kinds are {', '.join(kinds)}"
        raise CredentError(f'"{name}" is not a kind of finding', hint=hint) from None


def _impossible_comparisons(rules: Ruleset) -> Iterator[Finding]:
    for rule in rules.rules:
        for test in comparisons_in(rule.premise):
            for word in test.misplaced_words:
                message = f'{rule.name} can never compare {test}, as "{word}" is not a number'
                yield finding(Kind.NEVER_FIRES, message, "a variable starts with ?", rule)


def _stray_facts(program: Program) -> Iterator[Finding]:
    """The fact beside the rules at which every strict run would stop."""
    try:
        own_changes(program, strict=True)
    except CredentError as error:
        yield Finding(Kind.STRAY_FACT, error.cause, error.place, (), error.hint)


def _line(finding: Finding) -> tuple[str, int]:
    place = finding.place or Place("")
    return place.file, place.line or 0
