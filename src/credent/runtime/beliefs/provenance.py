"""Reads a settled network: which firings support a statement, and what each firing rests on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.derivations import Derivation
from credent.compiler.rule_plans import PlannedRule
from credent.compiler.schemas import Location, picker, values_in
from credent.errors import assert_never
from credent.model.statements import Statement, Variable, in_field_order
from credent.model.unify import Bindings, filled, unify
from credent.runtime.beliefs.network import Network

Grounds = Sequence[tuple[Statement, float]]


class Support(NamedTuple):
    rule: Derivation
    binding: Any
    contribution: float


def support(network: Network, table: int, key: Any) -> list[Support]:
    """The firings that contribute to a statement, in the rules' order of firing."""
    found = []
    for rule in network.program.concluded.get(table, ()):
        fired = network.fired[rule]
        if fired:
            bindings = dict.fromkeys(
                filter(fired.__contains__, rule.bindings_for(key, network.tables))
            )
            for binding, conclusion in zip(bindings, rule.conclusions(bindings)):
                if conclusion == key:
                    found.append(Support(rule, binding, fired[binding]))
    return found


def matches(
    network: Network, rule: PlannedRule, atom: ir.Atom, known: Bindings
) -> Iterator[tuple[Bindings, Location]]:
    """The statements with evidence that fit one of the rule's atoms, and the values they bind."""
    table, pattern, terms = rule.reads.get(atom), atom.pattern, atom.variables
    if table is None:
        # An action rule has no views, so its sentence is looked up in the table of its schema.
        schema = network.program.vocabulary.schema_of(pattern)
        table, terms = schema.number, schema.key_terms(pattern)
    relation, wanted = network.tables[table], enumerate(filled(terms, known))
    columns = {at: value for at, value in wanted if not isinstance(value, Variable)}
    for key in relation.keys_with(columns, len(terms)):
        pairs = [*zip(terms, values_in(key, len(terms)))]
        if pattern.certainty and atom not in rule.reads:
            cf = relation.cf[key] or 0.0
            pairs += [(pattern.certainty, cf), (known.get(pattern.certainty, cf), cf)]
        if (values := unify(pairs)) is not None:
            yield values, network.views.origin((table, key))


def premises(network: Network, rule: Derivation, bindings: Collection[Any]) -> Iterator[Grounds]:
    """For each binding, the statements that the premise names. One without evidence has 0."""
    named = list(_named(rule.premise))
    # Not for classes: a trail names a withdrawn fact only by the fields that its pattern has.
    bound, sentences = set(rule.variables), network.program.vocabulary.sentences
    if named and all(rule.reads[a] in sentences and bound.issuperset(a.variables) for a in named):
        return zip(*(_column(network, rule, atom, bindings) for atom in named))
    return (_searched(network, rule, named, rule.values(binding)) for binding in bindings)


def _column(
    network: Network, rule: Derivation, atom: ir.Atom, bindings: Collection[Any]
) -> Iterator[tuple[Statement, float]]:
    """Where a binding spells out the statement of an atom, there is nothing to search for."""
    table, keys = rule.reads[atom], bindings
    if atom.variables != rule.variables:
        keys = [*map(picker([rule.variables.index(v) for v in atom.variables]), bindings)]
    relation = network.tables[table]
    certainties = map(relation.cf.get, keys, repeat(0.0))
    if relation.contradicted:
        certainties = map(float, certainties)
    return zip(network.program.vocabulary.schemas[table].statements(keys), certainties)


def _searched(network: Network, rule: Derivation, named: list[ir.Atom], known: Bindings) -> Grounds:
    found = {}
    for atom in named:
        located = [location for _, location in matches(network, rule, atom, known)]
        for table, key in located:
            statement = network.program.vocabulary.statement(table, key)
            found[statement] = network.tables[table].cf[key] or 0.0
        if not located:
            found[_statement_of(network, atom, known)] = 0.0
    return tuple(found.items())


def _named(node: ir.Node) -> Iterator[ir.Atom]:
    """The atoms that stand for single statements, and not for all that a quantifier looks at."""
    match node:
        case ir.Atom():
            yield node
        case ir.AllOf() | ir.AnyOf() | ir.BestOf() | ir.NoEvidence() | ir.HasEvidence():
            for part in node.parts:
                yield from _named(part)
        case ir.Guard() | ir.Graded() | ir.Bind() | ir.Some() | ir.NoneOf() | ir.Every():
            pass
        case _:
            assert_never(node)


def _statement_of(network: Network, atom: ir.Atom, known: Bindings) -> Statement:
    pattern = network.program.vocabulary.respelled(atom.pattern)
    terms = filled(pattern.terms, known)
    if pattern.kind is None:
        return Statement(terms)
    fields = {f: t for f, t in zip(pattern.fields, terms) if not isinstance(t, Variable)}
    names = in_field_order(fields)
    return Statement(tuple(fields[name] for name in names), pattern.kind, names)
