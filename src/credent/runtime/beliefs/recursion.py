"""Settles rules that recur, and finds statements that feed themselves.

New statements spread in waves, and cannot close a loop. A statement whose evidence is touched a
second time waits in a backlog, which is worked off in the order of dependence between statements.
So each is weighed a few times at most, and a loop shows as an order that cannot be made.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from credent.compiler.derivations import Derivation
from credent.compiler.ir import conjuncts
from credent.compiler.schemas import Location
from credent.errors import CredentError
from credent.runtime.beliefs.network import Network

_SHOWN = 12
_WAY_OUT = "a statement may not be evidence for itself: withdraw a fact under the loop"


def settle(network: Network, stage: int) -> None:
    network.recurring = stage
    looped_before = network.faults.pop(stage, None)
    # Evidence against can remove a path. Start again, so that the order of events cannot matter.
    afresh = looped_before or not network.program.stages[stage].monotone
    if afresh or _spread(network, stage):
        # The loop may use firings that were about to be withdrawn, so derive it all again.
        network.restart(stage)
        if error := _spread(network, stage):
            network.restart(stage)
            network.faults[stage] = {None: error}
    network.recurring = None


def _spread(network: Network, stage: int) -> CredentError | None:
    """Run the stage to its end, or until it meets a loop."""
    _waves(network, stage)
    earlier: set[frozenset[Location]] = set()
    while network.backlog or network.suspects:
        waiting: dict[Location, list[Location]] = {}
        for location in network.backlog:
            waiting.setdefault(network.views.origin(location), []).append(location)
        if frozenset(waiting) in earlier:
            return _oscillation_error(network, stage, waiting)
        earlier.add(frozenset(waiting))
        order, links = _dependence(network, stage, waiting)
        try:
            order.prepare()
        except CycleError as error:
            return _loop_error(network, error.args[1], links)
        while layer := order.get_ready():
            for table, key in (each for one in layer for each in _shown_at(network, one, waiting)):
                if network.backlog.pop((table, key), False) is None:
                    for rule, atom in network.wiring.readers[table]:
                        if rule.stage == stage:
                            network.wake(rule, atom, (key,))
            _waves(network, stage)
            order.done(*layer)
    return None


def _shown_at(
    network: Network, statement: Location, waiting: Mapping[Location, list[Location]]
) -> Iterable[Location]:
    """A statement's keys in all tables, with those that it has lost in this settling."""
    return dict.fromkeys((statement, *network.views.images(statement), *waiting.get(statement, ())))


def _waves(network: Network, stage: int) -> None:
    while network.fire(stage):
        pass


def _dependence(
    network: Network, stage: int, waiting: Mapping[Location, list[Location]]
) -> tuple[TopologicalSorter[Location], dict[tuple[Location, Location], Derivation]]:
    """All statements that rest on the backlog or on a suspect, and the rule behind each link."""
    order: TopologicalSorter[Location] = TopologicalSorter()
    links: dict[tuple[Location, Location], Derivation] = {}
    reached = list(dict.fromkeys((*waiting, *network.suspects)))
    network.suspects.clear()
    seen = set(reached)
    for premise in reached:
        order.add(premise)
        for location in _shown_at(network, premise, waiting):
            for rule, conclusion in _dependants(network, stage, location):
                order.add(conclusion, premise)
                links[premise, conclusion] = rule
                if conclusion not in seen:
                    seen.add(conclusion)
                    reached.append(conclusion)
    return order, links


def _dependants(
    network: Network, stage: int, premise: Location
) -> Iterator[tuple[Derivation, Location]]:
    table, key = premise
    for rule, atom in network.wiring.readers.get(table, ()):
        if rule.stage != stage:
            continue
        optional = atom.sign and atom not in conjuncts(rule.premise)
        if optional and network.tables[table].cf.get(key, 0.0) <= network.least(rule):
            continue
        fired = filter(
            network.fired[rule].__contains__, rule.bindings(atom, (key,), network.tables)
        )
        for conclusion in rule.conclusions(list(fired)):
            yield rule, (rule.target, conclusion)


def _loop_error(
    network: Network, loop: list[Location], links: dict[tuple[Location, Location], Derivation]
) -> CredentError:
    steps = [(_text(network, a), links[a, b].rule, _text(network, b)) for a, b in pairwise(loop)]
    premises = [given for given, _, _ in steps]
    start = premises.index(min(premises))
    (_, first, _), *_ = steps = steps[start:] + steps[:start]
    shown = [f"{rule.name} concludes {then} from {given}" for given, rule, then in steps[:_SHOWN]]
    if len(steps) > _SHOWN:
        shown.append(f"so on for {len(steps) - _SHOWN} more steps")
    cause = f"these firings form a loop: {', and '.join(shown)}"
    return CredentError(cause, first.place, _WAY_OUT)


def _oscillation_error(
    network: Network, stage: int, statements: Iterable[Location]
) -> CredentError:
    """The same keys were queued twice, so the rules oscillate."""
    rules = [each.rule for each in network.program.stages[stage].rules]
    names = ", ".join(dict.fromkeys(rule.name for rule in rules))
    texts = ", ".join(sorted(_text(network, each) for each in statements)[:_SHOWN])
    cause = f"firings of {names} form a loop, in which {texts} cancels its own evidence"
    return CredentError(cause, rules[0].place, _WAY_OUT)


def _text(network: Network, location: Location) -> str:
    return f'"{network.program.vocabulary.statement(*location)}"'
