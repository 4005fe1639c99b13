"""The goals of an interview."""

from __future__ import annotations

from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import Tokens
from credent.compiler.vocabulary import sentences_of
from credent.errors import CredentError
from credent.explanation.goals import AnyGoal, Goal, ValueGoal
from credent.explanation.rule_index import RuleIndex
from credent.explanation.subjects import is_output, locate_goal
from credent.model.statements import Statement, Variable, fold, tokenize
from credent.runtime import Session


def read_targets(session: Session, sentence: str | None) -> list[AnyGoal]:
    """The goals of a LET, or of a sentence that may have variables. Else all that is final."""
    program = session.program
    if sentence is None:
        return final_goals(program)
    if not isinstance(sentence, str):
        raise CredentError(f"a goal is a sentence, not {sentence!r}")
    if is_output(session, sentence):
        return [ValueGoal(sentence)]
    tokens = tokenize(sentence)
    if Variable not in map(type, tokens):
        return [Goal.at(locate_goal(session, sentence), program.vocabulary)]
    goals: dict[AnyGoal, None] = {}
    for _, pattern in sentences_of(program.ruleset):
        if len(pattern.terms) != len(tokens):
            continue
        typed = program.vocabulary.sentence_schema(pattern).as_spelled(tokens)
        if (known := _fit(typed, pattern.terms)) is not None:
            goals[Goal.of(pattern, known, program.vocabulary)] = None
    if not goals:
        raise program.vocabulary.stray(Statement(tokens))
    return list(goals)


def final_goals(program: Program) -> list[AnyGoal]:
    """The LETs, and the conclusions that no rule of another stage reads.

    They are in the order of the file, but a LET that others read waits until those need it.
    """
    index = RuleIndex.of(program)
    rules = [rule for rule in program.derivations if not program.is_hidden(rule.target)]
    read = {(goal, rule.stage) for rule in rules for goal in index.read_by(rule, {})}
    for each in program.decisions.values():
        read.update((goal, each.stage) for row in each.rows for goal in index.read_by(row, {}))
    statements = ((goal, stage) for goal, stage in read if isinstance(goal, Goal))
    used = {r.stage for goal, at in statements for r, _ in index.concluding(goal) if r.stage != at}
    goals: list[AnyGoal] = [*map(ValueGoal, program.decisions)]
    goals += (
        Goal.of(r.rule.conclusion, {}, program.vocabulary) for r in rules if r.stage not in used
    )
    goals.sort(key={goal for goal, _ in read if isinstance(goal, ValueGoal)}.__contains__)
    if not goals:
        raise CredentError("no inference rule concludes anything", hint="name a goal with --goal")
    return list(dict.fromkeys(goals))


def _fit(typed: Tokens, terms: Tokens) -> dict[Variable, Any] | None:
    """The values that a typed sentence gives to the variables of a rule's, if the two can agree."""
    known: dict[Variable, Any] = {}
    # A variable that is typed twice stands for whatever the rule has at its first place.
    first: dict[Variable, Any] = {}

    def value(term: Any) -> Any:
        while isinstance(term, Variable) and term in known:
            term = known[term]
        return term

    for token, term in zip(typed, terms):
        one = value(first.setdefault(token, term) if isinstance(token, Variable) else token)
        other = value(term)
        if isinstance(other, Variable) and other != one:
            known[other] = one
        elif isinstance(one, Variable) and other != one:
            known[one] = other
        elif fold(one) != fold(other):
            return None
    return {variable: value(variable) for variable in known}
