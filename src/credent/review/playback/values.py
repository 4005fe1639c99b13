"""Follows the inputs and outputs that a session recorded."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import isclose
from typing import Any

from credent.compiler.inputs import Given
from credent.compiler.program import Program
from credent.events import ValueDecided
from credent.model.statements import Statement
from credent.review.entries import spell_value
from credent.runtime import implied_by
from credent.trail.chain import BAD_RECORD, Record
from credent.trail.pseudonyms import is_pseudonym
from credent.trail.values import decode, encode
from credent.values.totals import Totals

#: The source under which what a `one of` implies is added up.
_INPUT = "\0input"

_NESTED = frozenset({list, dict})


def inputs_in(record: Record, program: Program) -> Given:
    """They are checked again, so a value that the rules would have refused is an error."""
    recorded = {name: plain_value(value) for name, value in record["inputs"].items()}
    for name in recorded.keys() - program.inputs.top.keys():
        raise program.inputs.unknown(name)
    return program.inputs.read(recorded)


def plain_value(recorded: Any) -> Any:
    """An input or an output, with plain lists and dictionaries."""
    if isinstance(recorded, list):
        return [*map(plain_value, recorded)]
    if isinstance(recorded, dict) and not any(name.startswith("$") for name in recorded):
        return {name: plain_value(each) for name, each in recorded.items()}
    return decode(recorded)


def context_of(record: Record) -> dict[str, Any]:
    context = record.get("context")
    return plain_values(context) if isinstance(context, dict) else {}


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    if _NESTED.isdisjoint(map(type, values.values())):
        return values
    return {name: _plain_or_as_recorded(value) for name, value in values.items()}


def _plain_or_as_recorded(value: Any) -> Any:
    try:
        return plain_value(value)
    except BAD_RECORD:
        return value


def is_same_value(value: Any, recorded: Any) -> bool:
    """A number may rest on a certainty, whose last digits depend on the order of merging."""
    if {type(value), type(recorded)} <= {int, float} and float in (type(value), type(recorded)):
        return isclose(value, recorded, rel_tol=1e-13)
    return repr(encode(value)) == repr(recorded)


class Choices:
    """Keeps in some totals what each `one of` tells its sentences, which has no record."""

    def __init__(self, totals: Totals) -> None:
        self._totals = totals
        self._implied: dict[Statement, float] = {}

    def update(self, program: Program, given: Given) -> list[tuple[Statement, float, float]]:
        """Each sentence that changes, with what was implied of it and what is now, or 0."""
        statement, old = program.vocabulary.statement, self._implied

        def told(table: int, key: Any) -> dict[str | None, float]:
            said = self._totals.told(statement(table, key))
            return {source: cf for source, cf in said.items() if source != _INPUT}

        implied = (implied_by(program, n, given.get(n), told) for n in program.tables.choices)
        self._implied = new = {statement(*at): cf for each in implied for at, cf in each.items()}
        changed = [each for each in old | new if old.get(each) != new.get(each)]
        for each in changed:
            self._totals.tell(each, _INPUT, new.get(each))
        return [(each, old.get(each, 0.0), new.get(each, 0.0)) for each in changed]


class Outputs:
    """The value of each LET and the rule that gave it, by the trail and by replay."""

    def __init__(self, may_be_masked: bool) -> None:
        #: Any text may then be a pseudonym, if it mentions a masked value.
        self._may_be_masked = may_be_masked
        self._recorded: dict[str, tuple[Any, str | None]] = {}
        self._derived: dict[str, ValueDecided] = {}
        #: The LETs of which only the rule can be checked, and those of which not even that.
        self.unknown: set[str] = set()
        self.trusted: set[str] = set()

    def start_over(self) -> None:
        """After a change of rules, every value is recorded afresh."""
        self._recorded, self._derived = {}, {}

    def derive(self, events: Iterable[ValueDecided]) -> None:
        self._derived.update((event.name, event) for event in events)

    def check(self, record: Record) -> Iterator[str]:
        """Take in a record, and say what is wrong with it."""
        for name, value in record["outputs"].items():
            self._recorded[name] = value, record["decided_by"].get(name)
            if name not in self._derived:
                yield f"{name} is not among the values of these rules"
            elif not self.agrees(name):
                said = _worded(value, self._recorded[name][1])
                yield f"in the trail {name} is {said}, but replay finds {self._found(name)}"

    def agrees(self, name: str) -> bool:
        if name not in self._recorded:
            return False
        (said, by), (_, value, rule) = self._recorded[name], self._derived[name]
        if name in self.trusted or (name in self.unknown and said is by is None):
            return True  # Its own expression may have failed.
        is_masked = self._may_be_masked and is_pseudonym(said) and isinstance(value, str)
        is_same = name in self.unknown or is_masked or is_same_value(value, said)
        return is_same and by == (rule and rule.name)

    def _found(self, name: str) -> str:
        _, value, rule = self._derived[name]
        if rule and name in self.unknown:
            return f"that {rule.name} gives it"
        return _worded(encode(value), rule and rule.name)


def _worded(value: Any, rule: Any) -> str:
    return spell_value(value) + (f" by {rule}" if rule else "")
