"""The statements that could be concluded from a table, found before any row is scored.

They are the columns of the scores, which a file's header and a lazy frame need at the outset.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from attrs import frozen

from credent.batch.value_columns import ValueColumn as Blank
from credent.compiler.ir import AllOf, AnyOf, Atom, Node, Quantifier, normalize
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.errors import CredentError
from credent.model.conditions import Pattern
from credent.model.rules import Assert, Inference
from credent.model.statements import Statement, Variable

#: The most statements that one rule may conclude, and the most matches to try for one sentence.
MAX_CONCLUSIONS = 20_000
MAX_MATCHES = 5_000_000

Tokens = tuple[Any, ...]
Binding = frozenset[tuple[Variable, Any]]


@frozen
class _AnyCell:
    """Stands for whatever a column holds."""

    blank: Blank


def possible_conclusions(
    program: Program,
    told: Iterable[Location],
    blanks: Collection[Blank],
    contents: Callable[[Blank], Iterable[Location]],
) -> list[Location]:
    """In the order of the rules. `contents` is asked only where a conclusion may repeat a cell."""
    vocabulary = program.vocabulary
    known = [vocabulary.statement(*location).values for location in told]
    unread = {blank for blank in blanks if blank.is_open}
    spelled = {blank.before for blank in blanks if not blank.is_open}
    known += [s for s in vocabulary.mentions if any(s[: len(each)] == each for each in spelled)]
    while True:
        cells = [(*blank.before, _AnyCell(blank), *blank.after) for blank in unread]
        found = _Grounding(program, known + cells).conclusions()
        wanted = {t.blank for tokens in found for t in tokens if isinstance(t, _AnyCell)}
        if not wanted:
            return list(dict.fromkeys(vocabulary.locate(Statement(tokens)) for tokens in found))
        unread -= wanted
        known += [vocabulary.statement(*at).values for blank in wanted for at in contents(blank)]


class _Grounding:
    """Fires each rule as if every test passed and every certainty were high enough."""

    def __init__(self, program: Program, told: Iterable[Tokens]) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._known: dict[int, set[Tokens]] = {}
        for tokens in told:
            self._note(self._shape_of(tokens), tokens)

    def conclusions(self) -> list[Tokens]:
        rules = list(self._rules())
        found: list[set[Tokens]] = [set() for _ in rules]
        before = None
        while before != (count := sum(map(len, found))):
            before = count
            for (premise, conclusion), concluded in zip(rules, found):
                shape = self._vocabulary.shape_of(conclusion).number
                for tokens in self._fire(premise, conclusion):
                    concluded.add(tokens)
                    self._note(shape, tokens)
                _check_count(len(concluded), MAX_CONCLUSIONS)
        return [tokens for concluded in found for tokens in sorted(concluded, key=str)]

    def _rules(self) -> Iterator[tuple[Node, Pattern]]:
        for rule in self._program.ruleset.rules:
            if isinstance(rule, Inference):
                patterns = [rule.conclusion]
            else:
                patterns = [each.pattern for each in rule.effects if isinstance(each, Assert)]
            for pattern in (each for each in patterns if each.kind is None):
                premise = normalize(rule.premise) if pattern.variables else AllOf(())
                yield premise, self._vocabulary.respelled(pattern)

    def _fire(self, premise: Node, conclusion: Pattern) -> list[Tokens]:
        bindings = map(dict, self._bind(premise, {frozenset()}))
        filled = (tuple(values.get(term, term) for term in conclusion.terms) for values in bindings)
        return [tokens for tokens in filled if not any(isinstance(t, Variable) for t in tokens)]

    def _bind(self, node: Node, bindings: set[Binding]) -> set[Binding]:
        if isinstance(node, AnyOf):
            return set().union(*(self._bind(part, bindings) for part in node.parts))
        if isinstance(node, AllOf) or (isinstance(node, Quantifier) and node.binds):
            for part in node.parts:
                bindings = self._bind(part, bindings)
        elif isinstance(node, Atom) and node.pattern.variables and node.pattern.kind is None:
            return self._match(node.pattern, bindings)
        return bindings

    def _match(self, pattern: Pattern, bindings: set[Binding]) -> set[Binding]:
        terms = self._vocabulary.respelled(pattern).terms
        statements = self._known.get(self._vocabulary.shape_of(pattern).number, ())
        _check_count(len(bindings) * len(statements), MAX_MATCHES)
        matches = (_unify(terms, tokens, binding) for binding in bindings for tokens in statements)
        return {match for match in matches if match is not None}

    def _note(self, shape: int, tokens: Tokens) -> None:
        self._known.setdefault(shape, set()).add(self._vocabulary.shapes[shape].respelled(tokens))

    def _shape_of(self, tokens: Tokens) -> int:
        return self._vocabulary.locate(Statement(tokens))[0]


def _unify(terms: Tokens, tokens: Tokens, binding: Binding) -> Binding | None:
    values = dict(binding)
    for term, token in zip(terms, tokens):
        wanted = values.setdefault(term, token) if isinstance(term, Variable) else term
        if isinstance(wanted, _AnyCell):
            values[term] = token
        elif wanted != token and not isinstance(token, _AnyCell):
            return None
    return frozenset(values.items())


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise CredentError(
            "the rules could conclude too many different statements to give each a column",
            hint="conclude a sentence without the variable, or call consult for each case",
        )
