"""Reads a settled network: which firings support a statement, and what each firing rests on."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.ir import Atom, Node, Quantifier, children
from credent.compiler.schemas import Location, picker
from credent.model.statements import Statement, Variable, in_field_order
from credent.runtime.beliefs.network import Network

Grounds = Sequence[tuple[Statement, float]]


class Support(NamedTuple):
    rule: Derivation
    binding: Any
    contribution: float


def support(network: Network, shape: int, key: Any) -> list[Support]:
    """The firings that contribute to a statement, in the rules' order of firing."""
    found = []
    for rule in network.program.concluded.get(shape, ()):
        fired = network.fired[rule]
        if fired and (rule.conclusion.kind is None or rule.conclusion.kind is key.kind):
            bindings = dict.fromkeys(
                filter(fired.__contains__, rule.bindings_for(key, network.tables))
            )
            for binding, conclusion in zip(bindings, rule.conclusions(bindings)):
                if conclusion == key:
                    found.append(Support(rule, binding, fired[binding]))
    return found


def matches(
    network: Network, rule: Derivation, atom: Atom, known: Mapping[Variable, Any]
) -> Iterator[tuple[dict[Variable, Any], Location]]:
    """The statements with evidence that fit one of the rule's atoms, and the values they bind."""
    table, variables = rule.reads[atom], atom.variables
    relation = network.tables[table]
    columns = tuple(at for at, variable in enumerate(variables) if variable in known)
    part = picker([variables[at] for at in columns])(known)
    if len(columns) == len(variables):
        keys: Any = [part] if part in relation.cf else []
    else:
        keys = relation.index(columns).get(part, ()) if columns else relation.cf
    for key in keys:
        values = dict(zip(variables, (key,) if len(variables) == 1 else key))
        yield values, network.views.origin((table, key))


def premises(network: Network, rule: Derivation, bindings: Collection[Any]) -> Iterator[Grounds]:
    """For each binding, the statements that the premise names. One without evidence has 0."""
    named = list(_named(rule.premise))
    bound, first_view = set(rule.variables), network.program.tables.first_view
    if named and all(rule.reads[a] < first_view and bound.issuperset(a.variables) for a in named):
        return zip(*(_column(network, rule, atom, bindings) for atom in named))
    return (_searched(network, rule, named, rule.values(binding)) for binding in bindings)


def _column(
    network: Network, rule: Derivation, atom: Atom, bindings: Collection[Any]
) -> Iterator[tuple[Statement, float]]:
    """Where a binding spells out the statement of an atom, there is nothing to search for."""
    shape, keys = rule.reads[atom], bindings
    if atom.variables != rule.variables:
        keys = [*map(picker([rule.variables.index(v) for v in atom.variables]), bindings)]
    certainties = map(network.tables[shape].cf.get, keys, repeat(0.0))
    return zip(network.program.vocabulary.statements(shape, keys), certainties)


def _searched(
    network: Network, rule: Derivation, named: list[Atom], known: Mapping[Variable, Any]
) -> Grounds:
    found = {}
    for atom in named:
        located = [location for _, location in matches(network, rule, atom, known)]
        for shape, key in located:
            statement = network.program.vocabulary.statement(shape, key)
            found[statement] = network.tables[shape].cf[key] or 0.0
        if not located:
            found[_filled(network, atom, known)] = 0.0
    return tuple(found.items())


def _named(node: Node) -> Iterator[Atom]:
    if isinstance(node, Atom):
        yield node
    elif not isinstance(node, Quantifier) or node.open or node.binds:
        for child in children(node):
            yield from _named(child)


def _filled(network: Network, atom: Atom, known: Mapping[Variable, Any]) -> Statement:
    pattern = network.program.vocabulary.respelled(atom.pattern)
    terms = [known.get(t, t) if isinstance(t, Variable) else t for t in pattern.terms]
    if pattern.kind is None:
        return Statement(tuple(terms))
    fields = {f: t for f, t in zip(pattern.fields, terms) if not isinstance(t, Variable)}
    names = in_field_order(fields)
    return Statement(tuple(fields[name] for name in names), pattern.kind, names)
