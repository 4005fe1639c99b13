"""Recorded facts as objects of the host's own classes, found among those that it has loaded."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Any

from credent.errors import CredentError
from credent.experta_compat.bases import BaseFact
from credent.model.conditions import patterns_in
from credent.model.rules import Ruleset
from credent.review.playback.stand_ins import FactDecoder, StandIn
from credent.runtime import Inspector, Session, Stepper
from credent.trail.chain import Record
from credent.trail.records import as_statement, text_of
from credent.trail.values import Opaque, class_name, opaque_in


class HostFactDecoder(FactDecoder):
    def __init__(self, ruleset: Ruleset) -> None:
        super().__init__()
        patterns = [pattern for rule in ruleset.rules for pattern in patterns_in(rule.premise)]
        patterns += (rule.conclusion for rule in ruleset.inferences)
        self._in_rules = {pattern.kind for pattern in patterns if pattern.kind}
        self._members: dict[tuple[str, str], Enum | None] = {}

    def class_named(self, name: str, plain: bool) -> type:
        if name not in self._classes:
            found = _best(name, [*self._in_rules]) or _best(name, _loaded(BaseFact))
            if found is not None:
                self._classes[name] = found
        return super().class_named(name, plain)

    def opaque(self, encoded: Mapping[str, Any]) -> Any:
        """A member of an enumeration is found by its repr. Other values stay opaque."""
        kind, text = known_as = str(encoded["$opaque"]), str(encoded["repr"])
        if known_as not in self._members:
            members: Any = _best(kind, _loaded(Enum)) or ()
            self._members[known_as] = next((m for m in members if repr(m) == text), None)
        member = self._members[known_as]
        self.met_opaque |= member is None
        return Opaque(kind, text) if member is None else member

    def plain_fact(self, record: Record) -> Any:
        fact = super().plain_fact(record)
        defaulted = record.get("defaulted", ())
        vars(fact)["_Fact__defaults"] = {name: dict.pop(fact, name) for name in defaulted}
        return fact

    def check_needs(self, session: Session) -> None:
        """Refuse a session with a fact that cannot be restored completely."""
        statement_at = session.program.vocabulary.statement
        for change in Inspector(session).all_told():
            self._check_whole(statement_at(*change.location))
        for fact in Stepper(session).plain_facts():
            self._check_whole(as_statement(fact))

    def _check_whole(self, statement: Any) -> None:
        if statement.kind and issubclass(statement.kind, StandIn):
            cause = f"the class {class_name(statement.kind)} is needed, and is not loaded"
            raise CredentError(cause, hint="import its module first")
        for value in opaque_in(statement.values) if self.met_opaque else ():
            cause = f"{text_of(statement)} holds a {value.kind}, which the trail has only as opaque"
            raise CredentError(cause, hint="facts that must survive hold plain values, such as ids")


def _loaded(base: type) -> list[type]:
    found: list[type] = base.__subclasses__()
    for kind in found:
        found += type.__subclasses__(kind)
    return [kind for kind in found if not issubclass(kind, StandIn)]


def _best(name: str, classes: list[type]) -> type | None:
    """The latest class with this full name, or else the only one of that name in any module."""
    exact = [kind for kind in classes if class_name(kind) == name]
    alike = {kind for kind in classes if kind.__name__ == name.rpartition(".")[2]}
    return exact[-1] if exact else alike.pop() if len(alike) == 1 else None
