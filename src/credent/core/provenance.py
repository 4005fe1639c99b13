"""Reads a settled network: which firings support a statement, and what each firing rests on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.logic import Atom, Node, Quantifier, children
from credent.compiler.shapes import HIDDEN, Location, picker
from credent.core.network import Network
from credent.events import Firing
from credent.model.statements import Statement, Variable, in_field_order


class Support(NamedTuple):
    rule: Derivation
    binding: Any
    contribution: float


def support(network: Network, shape: int, key: Any) -> list[Support]:
    """The firings that contribute to a statement, in the rules' order of firing."""
    found = []
    for rule in network.program.concluded.get(shape, ()):
        fired = network.fired.get(rule)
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
        yield values, network.origins.get((table, key), (table, key))


def premises(network: Network, rule: Derivation, binding: Any) -> list[tuple[Statement, float]]:
    """Each statement that the premise names, with its certainty. One without evidence has 0."""
    known, found = rule.values(binding), {}
    for atom in _named(rule.premise):
        located = [location for _, location in matches(network, rule, atom, known)]
        for shape, key in located:
            statement = network.program.vocabulary.statement(shape, key)
            found[statement] = network.tables[shape].cf[key] or 0.0
        if not located:
            found[_filled(network, atom, known)] = 0.0
    return list(found.items())


def narrate(network: Network) -> list[Firing]:
    """The net changes of a settling, as steps in the textbook's order. It empties the journal."""
    assert network.journal is not None
    journal, network.journal = network.journal, {}
    program, steps = network.program, []
    evidence: dict[Location, Any] = {}
    for (rule, binding), old in journal.items():
        new = network.fired[rule].get(binding)
        if new != old and rule.target != HIDDEN:
            (key,) = rule.conclusions((binding,))
            before = evidence.get((rule.target, key))
            if before is None:
                before = evidence[rule.target, key] = network.tables[rule.target].evidence(key)
            if new is not None:
                before.remove(new)
            if old is not None:
                before.append(old)
            stage = program.stages[rule.stage]
            order = stage.rules[0].order if stage.recursive else rule.order
            steps.append((order, rule, binding, key, old, new, before))
    steps.sort(key=lambda step: step[0])

    def merged(contributions: Any) -> float:
        many = type(contributions) is not list
        return (contributions.certainty() if many else program.merge(contributions)) or 0.0

    firings = []
    for _, rule, binding, key, old, new, so_far in steps:
        named = {v.name: value for v, value in rule.values(binding).items() if not v.anonymous}
        about = premises(network, rule, binding), program.vocabulary.statement(rule.target, key)
        for withdrawn, contribution in ((True, old), (False, new)):
            if contribution is not None:
                before = merged(so_far)
                (so_far.remove if withdrawn else so_far.append)(contribution)
                firings.append(
                    Firing(
                        withdrawn, rule.rule, named, *about, contribution, before, merged(so_far)
                    )
                )
    return firings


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
