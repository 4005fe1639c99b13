"""Which rules can be fitted, and which of them can move a goal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from credent.compiler.program import Program, compiled
from credent.errors import CredentError, Place
from credent.model.expressions import names_in
from credent.model.rules import Assignment, Inference, Ruleset, expressions_of, patterns_read_by

#: Their code is one function, which takes much memory to compile.
MAX_RULES = 5_000

#: A table by its number, or a LET by its name.
Derived = int | str


def check_kind(rules: Ruleset) -> None:
    if isinstance(rules, Ruleset) and rules.is_bayesian:
        cause = "these rules hold probabilities, and only certainties can be fitted"
        raise CredentError(cause, Place(rules.name), "`credent learn` counts probabilities")
    program = compiled(rules)
    check_count(len(rules.inferences), rules)
    for action in rules.actions:
        cause = f"{action.name} is an action rule, and rules with actions cannot be fitted"
        hint = "keep the actions in a file of their own, and load that beside the fitted rules"
        raise CredentError(cause, action.place, hint)
    for rule in (stage.rules[0].rule for stage in program.stages if stage.recursive):
        cause = f"{rule.name} rests on its own conclusion, and a recursion cannot be fitted"
        raise CredentError(cause, rule.place)


def check_count(count: int, rules: Ruleset) -> None:
    if count > MAX_RULES:
        cause = f"there are {count:,} rules to fit, and the limit is {MAX_RULES:,}"
        raise CredentError(cause, Place(rules.name))


def is_free(rule: Inference) -> bool:
    return not rule.fixed and 0.0 < abs(rule.cf) < 1.0


class FittingScope:
    def __init__(self, program: Program, goals: Iterable[int]) -> None:
        self._vocabulary, ruleset = program.vocabulary, program.ruleset
        above, below = (
            defaultdict[Derived, set[Derived]](set),
            defaultdict[Derived, set[Derived]](set),
        )
        rules: list[Inference | Assignment] = [*ruleset.inferences, *ruleset.assignments]
        for rule in rules:
            for read in self._reads(rule):
                above[read].add(self.result_of(rule))
                below[self.result_of(rule)].add(read)
        free = (self.result_of(rule) for rule in ruleset.inferences if is_free(rule))
        #: What a fitted cf can change, on the way to a goal.
        self.moving = _reached(free, above) & _reached(goals, below)
        #: The rules beyond the goals that read any of that.
        self.affected = [
            rule.name
            for rule in rules
            if self.result_of(rule) not in self.moving and self.moving & self._reads(rule)
        ]
        for let in (each for each in ruleset.assignments if each.output in self.moving):
            if not self.moving.isdisjoint(self._reads(let)):
                raise blocked_by(let)

    def result_of(self, rule: Inference | Assignment) -> Derived:
        if isinstance(rule, Assignment):
            return rule.output
        return self._vocabulary.schema_of(rule.conclusion).number

    def _reads(self, rule: Inference | Assignment) -> set[Derived]:
        names = (name.partition(".")[0] for each in expressions_of(rule) for name in names_in(each))
        return {*names, *(self._vocabulary.schema_of(p).number for p in patterns_read_by(rule))}


def blocked_by(rule: Inference | Assignment) -> CredentError:
    cause = (
        f"{rule.name} cannot be fitted through: it counts, names or computes with a conclusion"
        " that fitting would change"
    )
    hint = "mark the rules for that conclusion {fixed}, or make it the goal"
    return CredentError(cause, rule.place, hint)


def _reached(starts: Iterable[Derived], links: Mapping[Derived, set[Derived]]) -> set[Derived]:
    found = set(waiting := list(starts))
    while waiting:
        waiting += (new := links[waiting.pop()] - found)
        found |= new
    return found
