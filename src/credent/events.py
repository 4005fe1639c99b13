"""What the engine tells a listener, in the order in which it happens.

A `fact` is a `Statement` where it is a belief, and an Experta `Fact` where it is a plain one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from credent.model.rules import Action, Assignment, Inference, Ruleset
from credent.model.statements import Statement


class FactAsserted(NamedTuple):
    fact: Any
    #: None for a plain fact.
    cf: float | None = None
    source: str | None = None
    #: In an update, the certainty that this source told before, or the plain fact modified.
    replaces: Any = None
    #: The name of the action rule that did it, unless the host did.
    action: str | None = None
    #: The time at which it is to be withdrawn.
    expires: float | datetime | None = None
    #: It stands beside the rules. This is said only at a change of rules and at a checkpoint.
    own: bool = False


class FactRetracted(NamedTuple):
    fact: Any
    cf: float | None = None
    source: str | None = None
    action: str | None = None
    #: `EXPIRED`, or `REPLACED` for a fact that stood beside rules which have gone.
    cause: str | None = None


EXPIRED, REPLACED = "expired", "rules replaced"


class TimeAdvanced(NamedTuple):
    """The facts that expire by then follow, in the same batch."""

    now: float | datetime


class InputsSet(NamedTuple):
    #: The checked value of each input that was given, and None for each that was withdrawn.
    values: Mapping[str, Any]


class OutputsLeftOpen(NamedTuple):
    """An interview ends. Its answers decide each LET but these, whatever inputs are lacking."""

    names: frozenset[str]


class ValueDecided(NamedTuple):
    """A LET has its first value, a new one, or the same from another rule. None is missing."""

    name: str
    value: Any
    rule: Assignment | None


class ValuesSettled(NamedTuple):
    """Each input and LET with all its digits, before a settling's steps. Only for the trail."""

    values: Mapping[str, Any]


class Firing(NamedTuple):
    """One contribution that a rule made or withdrew."""

    withdrawn: bool
    rule: Inference
    #: Each statement that the premise names, with its certainty now.
    premises: Sequence[tuple[Statement, float]]
    conclusion: Statement
    contribution: float
    #: The conclusion's certainty on either side of this step.
    before: float
    after: float


class ActionFired(NamedTuple):
    rule: Action
    #: The values of the rule's named variables, and the facts that it names with AS.
    bindings: Mapping[str, Any]


class ActionFailed(NamedTuple):
    rule: Action
    bindings: Mapping[str, Any]
    error: BaseException


class Contradiction(NamedTuple):
    """A statement that is certainly true and certainly false. Each side names rules, or `told`."""

    statement: Statement
    supporting: tuple[str, ...]
    opposing: tuple[str, ...]

    def __str__(self) -> str:
        return (
            f'"{self.statement}" is contradicted:'
            f" +1 from {', '.join(self.supporting)}, -1 from {', '.join(self.opposing)}"
        )


class AgendaUpdated(NamedTuple):
    """The agenda has taken in the net changes among beliefs since the last such event."""


class RulesChanged(NamedTuple):
    """Rules were added to a live engine, removed or replaced. These are the rules from now on."""

    ruleset: Ruleset
    #: Only where they were replaced: the new name of each action rule that stays, by its old one.
    kept: Mapping[str, str] | None = None
    #: How many events about facts and inputs come next, as part of this change.
    changes: int = 0


class SeenBelief(NamedTuple):
    """A belief as the agenda last took it in."""

    #: Only its values, for one that the compiler made up to stand for a part of a premise.
    belief: Statement | tuple[Any, ...]
    cf: float
    #: By the number of each pattern that it fitted, the id that says how recent it is there.
    ids: dict[int, int]


class WaitingMatch(NamedTuple):
    rule: str
    #: Which of the ways through the rule's ORs.
    branch: int
    ids: tuple[int, ...]


class AgendaState(NamedTuple):
    #: For each pattern, the rules that have it, and its position in each.
    patterns: Sequence[Sequence[tuple[str, int]]]
    seen: Sequence[SeenBelief]
    #: What was told since the agenda took in the beliefs, the newest last.
    told: Sequence[Statement]
    #: The rules have changed since then.
    is_stale: bool
    #: The next to fire first.
    waiting: Sequence[WaitingMatch]


class Snapshot(NamedTuple):
    """All that a session holds, for a copy or a checkpoint. No listener gets it."""

    now: Any
    inputs: Mapping[str, Any]
    #: The plain facts, by id.
    facts: Mapping[int, Any]
    told: Sequence[FactAsserted]
    #: The ids of those beliefs that have one.
    ids: Mapping[Statement, int]
    next_id: int
    #: The names of the action rules, in the order that breaks their ties.
    order: Sequence[str]
    agenda: AgendaState


class Failed(NamedTuple):
    """A run or a consultation raised this error. Only the trail hears of it."""

    error: BaseException


Event = (
    FactAsserted
    | FactRetracted
    | TimeAdvanced
    | InputsSet
    | OutputsLeftOpen
    | ValueDecided
    | ValuesSettled
    | Firing
    | ActionFired
    | ActionFailed
    | Contradiction
    | AgendaUpdated
    | RulesChanged
    | Failed
)


class Listener(Protocol):
    def record(self, events: Iterable[Event]) -> None:
        """Keep all of these events before returning, or keep none and raise.

        This is called before the change, which is not made if this raises. An action that
        has begun is finished first, and its events are offered again before any later ones. The
        events can be read any number of times during the call, but not after it.
        """
