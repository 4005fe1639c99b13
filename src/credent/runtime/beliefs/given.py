"""The inputs that a session was given, and the values and sentences that they make."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.runtime.beliefs.network import Network

#: What each source says of a statement.
Tellings = Callable[[int, Any], Mapping[str | None, float]]


def implied_by(program: Program, name: str, value: Any, told: Tellings) -> dict[Location, float]:
    """What a `one of` tells its sentences: +1 for its value, and -1 for the other choices.

    A sentence that was told without a source keeps that. The default counts only while no value is
    given and no sentence is told.
    """
    sentences = program.tables.choices[name]
    if value is None and not any(told(*location) for location in sentences.values()):
        value = program.inputs.top[name].default
    return {
        location: 1.0 if choice == value else -1.0
        for choice, location in sentences.items()
        if value is not None and None not in told(*location)
    }


class GivenInputs:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.values: Given = {}
        #: The inputs that the network has yet to see as they now are.
        self._stale = dict.fromkeys(program.inputs.top)

    def give(self, values: Given) -> None:
        for name, value in values.items():
            if value is None:
                self.values.pop(name, None)
            else:
                self.values[name] = value
        self._stale.update(dict.fromkeys(values))

    def note_told(self, table: int, keys: Iterable[Any]) -> None:
        names = self._program.tables.chosen[table]
        self._stale.update((names[key], None) for key in keys if key in names)

    def start_over(self) -> None:
        self._stale = dict.fromkeys(self._program.inputs.top)

    def pass_on(self, network: Network, told: Tellings) -> list[int]:
        """Bring the network up to date. Gives the tables that must now be published."""
        program, touched = self._program, list[int]()
        for name in self._stale:
            declared, value = program.inputs.top[name], self.values.get(name)
            is_given = value is not None
            if sentences := program.tables.choices.get(name):
                implied = implied_by(program, name, value, told)
                touched += _imply(network, sentences.values(), implied)
                said = {c: [*told(*at).values(), implied.get(at)] for c, at in sentences.items()}
                network.tables.told_choices.discard(name)
                if any(len(each) > 1 for each in said.values()):
                    network.tables.told_choices.add(name)
                    is_given = True
                # An unsure value is no value: only its sentences say how sure it is.
                sure = [choice for choice, each in said.items() if 1.0 in each and -1.0 not in each]
                value = sure[0] if len(sure) == 1 else None
            elif not is_given and name not in (network.left_open or ()):
                value = declared.unless_given
            network.set_input(name, value, is_lacking=declared.is_required and not is_given)
        self._stale = {}
        return touched


def _imply(
    network: Network, sentences: Iterable[Location], implied: Mapping[Location, float]
) -> list[int]:
    touched = []
    for table, key in sentences:
        old, new = network.implied.pop((table, key), None), implied.get((table, key))
        if old != new:
            touched.append(table)
            if old is not None:
                network.tables[table].withdraw([key], [old])
            if new is not None:
                network.tables[table].contribute([key], [new])
    network.implied.update(implied)
    return touched
