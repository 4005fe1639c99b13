"""The statements that could be concluded from a table, found before any row is scored.

They are the columns of the scores, which a file's header and a lazy frame need at the outset.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from attrs import frozen

from credent.batch.value_columns import ValueColumn as Blank
from credent.compiler.ir import (
    AllOf,
    AnyOf,
    Atom,
    BestOf,
    Every,
    Guard,
    HasEvidence,
    Node,
    NoEvidence,
    NoneOf,
    Some,
)
from credent.compiler.normalise import premise_of
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.errors import CredentError, assert_never
from credent.model.conditions import Pattern
from credent.model.rules import Assert, Inference
from credent.model.statements import Statement, Variable
from credent.model.unify import filled, unify

#: The most statements that one rule may conclude, and the most matches to try for one sentence.
MAX_CONCLUSIONS = 20_000
MAX_MATCHES = 5_000_000

_Sentence = tuple[Any, ...]
_Binding = frozenset[tuple[Variable, Any]]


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

    def __init__(self, program: Program, told: Iterable[_Sentence]) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._known: dict[int, set[_Sentence]] = {}
        for tokens in told:
            self._note(self._table_of(tokens), tokens)

    def conclusions(self) -> list[_Sentence]:
        rules = list(self._rules())
        found: list[set[_Sentence]] = [set() for _ in rules]
        before = None
        while before != (count := sum(map(len, found))):
            before = count
            for (premise, conclusion), concluded in zip(rules, found):
                table = self._vocabulary.schema_of(conclusion).number
                for tokens in self._fire(premise, conclusion):
                    concluded.add(tokens)
                    self._note(table, tokens)
                _check_count(len(concluded), MAX_CONCLUSIONS)
        return [tokens for concluded in found for tokens in sorted(concluded, key=str)]

    def _rules(self) -> Iterator[tuple[Node, Pattern]]:
        for rule in self._program.ruleset.rules:
            if isinstance(rule, Inference):
                patterns = [rule.conclusion]
            else:
                patterns = [each.pattern for each in rule.effects if isinstance(each, Assert)]
            for pattern in (each for each in patterns if each.kind is None):
                premise = premise_of(rule) if pattern.variables else AllOf(())
                yield premise, self._vocabulary.respelled(pattern)

    def _fire(self, premise: Node, conclusion: Pattern) -> list[_Sentence]:
        bindings = map(dict, self._bind(premise, {frozenset()}))
        found = (filled(conclusion.terms, values) for values in bindings)
        return [tokens for tokens in found if not any(isinstance(t, Variable) for t in tokens)]

    def _bind(self, node: Node, bindings: set[_Binding]) -> set[_Binding]:
        match node:
            case Atom() if node.pattern.variables and node.pattern.kind is None:
                return self._match(node.pattern, bindings)
            case AnyOf():
                return set().union(*(self._bind(part, bindings) for part in node.parts))
            case AllOf() | BestOf():
                for part in node.parts:
                    bindings = self._bind(part, bindings)
                return bindings
            case Atom() | Guard() | Some() | NoneOf() | Every() | NoEvidence() | HasEvidence():
                return bindings
            case _:
                assert_never(node)

    def _match(self, pattern: Pattern, bindings: set[_Binding]) -> set[_Binding]:
        terms = self._vocabulary.respelled(pattern).terms
        statements = self._known.get(self._vocabulary.schema_of(pattern).number, ())
        _check_count(len(bindings) * len(statements), MAX_MATCHES)
        matches = (_unify(terms, tokens, binding) for binding in bindings for tokens in statements)
        return {match for match in matches if match is not None}

    def _note(self, table: int, tokens: _Sentence) -> None:
        self._known.setdefault(table, set()).add(
            self._vocabulary.sentences[table].respelled(tokens)
        )

    def _table_of(self, tokens: _Sentence) -> int:
        table, _ = self._vocabulary.locate(Statement(tokens))
        return table


def _unify(terms: _Sentence, tokens: _Sentence, binding: _Binding) -> _Binding | None:
    """Any cell fits any value, and a variable that stands for one takes the first real value."""
    pairs = [(term, token) for term, token in zip(terms, tokens) if not isinstance(token, _AnyCell)]
    found = unify(pairs, {v: value for v, value in binding if not isinstance(value, _AnyCell)})
    cells = {term: token for term, token in zip(terms, tokens) if isinstance(term, Variable)}
    return None if found is None else frozenset({**dict(binding), **cells, **found}.items())


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise CredentError(
            "the rules could conclude too many different statements to give each a column",
            hint="conclude a sentence without the variable, or call consult for each case",
        )
