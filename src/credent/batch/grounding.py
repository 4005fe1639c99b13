"""The statements that could be concluded from a table, found before any row is scored.

They are the columns of the scores, which a header and a lazy frame need before the first row.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from credent.batch.scores import Contents
from credent.batch.value_columns import ValueColumn, ValueReader
from credent.compiler import ir
from credent.compiler.normalise import premise_of
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.errors import CredentError, assert_never
from credent.model.patterns import Pattern
from credent.model.rules import Assert, Assignment, Inference
from credent.model.statements import Statement, Variable
from credent.model.unify import Bindings, filled, unify

#: The most statements that one rule may conclude, and the most matches to try for one sentence.
MAX_CONCLUSIONS = 20_000
MAX_MATCHES = 5_000_000

FEWER_CONCLUSIONS = "conclude a sentence without the variable, or call consult for each case"

#: The tokens of a statement. A `ValueColumn` among them stands for any cell of that column.
_Terms = tuple[Any, ...]
_Binding = frozenset[tuple[Variable, Any]]

#: Stands for any value that a rule computes.
_COMPUTED = ValueColumn("", ())


class Possibilities(NamedTuple):
    #: In the order of the rules.
    conclusions: list[Location]
    #: Whether there may be more, which hold computed values.
    is_open: bool
    #: The values that a rule's variables may take, but for cells and what is computed.
    bindings: Callable[[Inference], Iterable[Bindings]]


def possible_conclusions(
    program: Program,
    told: Iterable[Location],
    readers: Mapping[ValueColumn, ValueReader],
    contents: Contents,
) -> Possibilities:
    """A column is read only if a conclusion may repeat its cells."""
    vocabulary = program.vocabulary
    known = [vocabulary.statement(*location).values for location in told]
    unread = {column for column in readers if column.is_open}
    spelled = {column.before for column in readers if not column.is_open}
    known += [s for s in vocabulary.mentions if any(s[: len(each)] == each for each in spelled)]
    while True:
        cells = [(*column.before, column, *column.after) for column in unread]
        grounding = _Grounding(program, known + cells)
        found = grounding.conclusions()
        wanted = {token for tokens in found for token in tokens if isinstance(token, ValueColumn)}
        if wanted <= {_COMPUTED}:
            whole = (Statement(tokens) for tokens in found if _COMPUTED not in tokens)
            locations = list(dict.fromkeys(map(vocabulary.locate, whole)))
            return Possibilities(locations, bool(wanted), grounding.bindings)
        unread -= wanted
        for column in wanted - {_COMPUTED}:
            possible = readers[column].possible(contents(column.heading))
            known += [vocabulary.statement(*location).values for location in possible]


class _Grounding:
    """Fires each rule as if every test passed and every certainty were high enough."""

    def __init__(self, program: Program, told: Iterable[_Terms]) -> None:
        self._program, self._vocabulary = program, program.vocabulary
        self._known: dict[int, set[_Terms]] = {}
        for tokens in told:
            table, _ = self._vocabulary.locate(Statement(tokens))
            self._note(table, tokens)

    def conclusions(self) -> list[_Terms]:
        rules = self._program.ruleset.kept(_Grounding, lambda: [*self._rules()])
        found: list[set[_Terms]] = [set() for _ in rules]
        left, before = list(zip(rules, found)), None
        while before != (count := sum(map(len, found))):
            before = count
            for (premise, conclusion, table), concluded in left:
                for tokens in self._fire(premise, conclusion) if premise else [conclusion.terms]:
                    concluded.add(tokens)
                    self._note(table, tokens)
                check_count(len(concluded), MAX_CONCLUSIONS)
            left = [(rule, concluded) for rule, concluded in left if rule[0]]
        ordered = (sorted(each, key=str) if len(each) > 1 else each for each in found)
        return list(dict.fromkeys(chain.from_iterable(ordered)))

    def bindings(self, rule: Inference) -> list[Bindings]:
        found = self._bind(premise_of(rule), {frozenset()})
        spelled = {frozenset(p for p in b if not isinstance(p[1], ValueColumn)) for b in found}
        return [dict(each) for each in sorted(spelled, key=lambda each: sorted(map(str, each)))]

    def _rules(self) -> Iterator[tuple[ir.Node | None, Pattern, int]]:
        """The premise, if the conclusion has variables; the conclusion; and its table."""
        for rule in (
            each for each in self._program.ruleset.rules if not isinstance(each, Assignment)
        ):
            if isinstance(rule, Inference):
                patterns = [rule.conclusion]
            else:
                patterns = [each.pattern for each in rule.effects if isinstance(each, Assert)]
            for pattern in (each for each in patterns if each.kind is None):
                premise = premise_of(rule) if pattern.variables else None
                table = self._vocabulary.schema_of(pattern).number
                yield premise, self._vocabulary.respelled(pattern), table

    def _fire(self, premise: ir.Node, conclusion: Pattern) -> list[_Terms]:
        bindings = map(dict, self._bind(premise, {frozenset()}))
        found = (filled(conclusion.terms, values) for values in bindings)
        return [tokens for tokens in found if not any(isinstance(t, Variable) for t in tokens)]

    def _bind(self, node: ir.Node, bindings: set[_Binding]) -> set[_Binding]:
        match node:
            case ir.Atom() if node.pattern.variables and node.pattern.kind is None:
                return self._match(node.pattern, bindings)
            case ir.AnyOf():
                return set().union(*(self._bind(part, bindings) for part in node.parts))
            case ir.AllOf() | ir.BestOf():
                for part in node.parts:
                    bindings = self._bind(part, bindings)
                return bindings
            case ir.Bind():
                return {frozenset({node.variable: _COMPUTED, **dict(b)}.items()) for b in bindings}
            case ir.Atom() | ir.Guard() | ir.Graded():
                return bindings
            case ir.Some() | ir.NoneOf() | ir.Every() | ir.NoEvidence() | ir.HasEvidence():
                return bindings
            case _:
                assert_never(node)

    def _match(self, pattern: Pattern, bindings: set[_Binding]) -> set[_Binding]:
        terms = self._vocabulary.respelled(pattern).terms
        statements = self._known.get(self._vocabulary.schema_of(pattern).number, ())
        check_count(len(bindings) * len(statements), MAX_MATCHES)
        matches = (_unify(terms, tokens, binding) for binding in bindings for tokens in statements)
        return {match for match in matches if match is not None}

    def _note(self, table: int, tokens: _Terms) -> None:
        schema = self._vocabulary.sentences[table]
        self._known.setdefault(table, set()).add(schema.respelled(tokens))


def _unify(terms: _Terms, tokens: _Terms, binding: _Binding) -> _Binding | None:
    """Any cell fits any value, and a variable that stands for one takes the first real value."""
    pairs = [(term, t) for term, t in zip(terms, tokens) if not isinstance(t, ValueColumn)]
    found = unify(pairs, {v: value for v, value in binding if not isinstance(value, ValueColumn)})
    cells = {term: token for term, token in zip(terms, tokens) if isinstance(term, Variable)}
    return None if found is None else frozenset({**dict(binding), **cells, **found}.items())


def check_count(count: int, limit: int) -> None:
    if count > limit:
        cause = "the rules could conclude too many different statements to give each a column"
        raise CredentError(f"{cause}: the limit is {limit:,}", hint=FEWER_CONCLUSIONS)
