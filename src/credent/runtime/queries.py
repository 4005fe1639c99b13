"""What a result and an engine are asked beyond a certainty: the reasons, and all that fits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Protocol

from credent.compiler import ir
from credent.compiler.decisions import Alternative
from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED, Location
from credent.errors import CredentError, UnknownStatement
from credent.model.expressions import names_in
from credent.model.statements import (
    Statement,
    Variable,
)
from credent.model.unify import unify
from credent.runtime.inspection import Inspector
from credent.runtime.interpret import Strength
from credent.runtime.session import Session
from credent.values.near_misses import did_you_mean
from credent.values.thresholds import TOLERANCE

#: A LET with variables gives one value. Its reasons are taken from this many of its bindings.
_MOST_BINDINGS = 100


def reasons(session: Session, goal: Any, parameters: Mapping[str, Any]) -> list[str]:
    facts, decisions = Inspector(session), session.program.decisions
    if isinstance(goal, str) and goal in decisions:
        return list(dict.fromkeys(_behind_value(facts, goal)))
    try:
        location = session.locate(goal, parameters)
    except UnknownStatement as error:
        raise UnknownStatement(
            error.cause, hint=did_you_mean(goal, decisions) or error.hint
        ) from None
    return list(dict.fromkeys(_behind_statement(facts, location)))


class Statements(Protocol):
    """Those that have evidence, in a session or in a case that ran as one line."""

    @property
    def program(self) -> Program: ...

    def keys(self, table: int, columns: Mapping[int, Any]) -> Iterable[Any]: ...

    def certainty(self, location: Location) -> float: ...


def find(
    facts: Statements, sentence: str, parameters: Mapping[str, Any]
) -> list[tuple[dict[str, Any], float]]:
    if not isinstance(sentence, str):
        raise CredentError(f"find takes a sentence with variables, not {sentence!r}")
    vocabulary, found = facts.program.vocabulary, []
    wanted = vocabulary.open_sentence(sentence)
    for table, terms in wanted.spellings(parameters):
        places = () if table == UNMENTIONED else vocabulary.sentences[table].places
        data = enumerate(terms[at] for at in places)
        for key in facts.keys(table, {at: t for at, t in data if not isinstance(t, Variable)}):
            tokens, kind, _ = vocabulary.statement(table, key)
            is_alike = kind is None and len(tokens) == len(terms)
            if is_alike and (values := unify(zip(terms, tokens))) is not None:
                cf = facts.certainty((table, key)) * wanted.sign or 0.0
                found.append(({variable.name: value for variable, value in values.items()}, cf))
    if not (wanted.schemas or found):
        raise vocabulary.stray(Statement(wanted.tokens))
    return sorted(found, key=lambda pair: (-round(pair[1] / TOLERANCE), str(pair[0])))


def _behind_statement(facts: Inspector, location: Location) -> list[str]:
    cf, written = facts.certainty(location), facts.program.derivations
    firings = [each for each in facts.support(location) if each.contribution * cf > 0.0]
    firings = [each for each in firings if each.rule.rule.reason and abs(cf) > TOLERANCE]
    positions = {rule: at for at, rule in enumerate(written)} if len(firings) > 1 else {}
    firings.sort(key=lambda s: (-round(abs(s.contribution) / TOLERANCE), positions.get(s.rule)))
    return [str(each.rule.rule.reason) for each in firings]


def _behind_value(facts: Inspector, output: str) -> Iterator[str]:
    """Depth first, through the statements and the LETs that the winning premises rest on."""
    waiting: list[str | Location] = [output]
    seen = set()
    while waiting:
        if (goal := waiting.pop()) in seen:
            continue
        seen.add(goal)
        if not isinstance(goal, str):
            yield from _behind_statement(facts, goal)
        elif goal in facts.program.decisions and (winner := facts.winner(goal)):
            yield from filter(None, [winner.rule.reason])
            waiting += reversed(list(_grounds(facts, winner)))


def _grounds(facts: Inspector, winner: Alternative) -> Iterator[str | Location]:
    rule = winner.helper or winner
    interpreter = facts.interpreter(rule)

    def holding(strength: Strength) -> Iterator[str | Location]:
        if strength.high > interpreter.least:
            if isinstance(strength.node, (ir.Graded, ir.Bind)):
                yield from names_in(strength.node.expression)
            elif strength.subject is not None:
                yield strength.subject
            for part in strength.parts:
                yield from holding(part)

    ways: list[Any] = [{}]
    if winner.helper:
        ways = sorted(
            map(winner.helper.values, islice(facts.firings(winner.helper), _MOST_BINDINGS)), key=str
        )
    for way in ways:
        yield from holding(interpreter.strength(rule.premise, way))
