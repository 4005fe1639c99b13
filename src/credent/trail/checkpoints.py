"""A checkpoint as records: the ordinary ones for what stands, and then the agenda."""

from __future__ import annotations

from collections.abc import Iterator

from credent.errors import CredentError
from credent.events import FactAsserted, InputsSet, SeenBelief, Snapshot, TimeAdvanced
from credent.experta_compat.facts import InitialFact
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.trail.chain import Record
from credent.trail.concealment import Concealment
from credent.trail.hiding import Hider
from credent.trail.records import RecordMaker
from credent.trail.values import encode

#: The last record of a checkpoint. Without it, the checkpoint was cut short and does not count.
MADE = "checkpoint.made"

_ITEMS_A_RECORD = 1000


def starts_as_reset(snapshot: Snapshot) -> bool:
    """If so, its first fact needs no record."""
    return type(snapshot.facts.get(0)) is InitialFact


def refuse_private(ruleset: Ruleset, snapshot: Snapshot) -> None:
    shown = Hider(Concealment.of(ruleset), lambda value: None).shown(snapshot.inputs)
    if private := [name for name, value in snapshot.inputs.items() if shown[name] != value]:
        cause = "a checkpoint could not be resumed: the trail would have only pseudonyms for"
        hint = "withdraw them first, and give them again afterwards"
        raise CredentError(f"{cause} the private inputs: {', '.join(private)}", hint=hint)


def records_of(snapshot: Snapshot, maker: RecordMaker) -> Iterator[Record]:
    if snapshot.now is not None:
        yield from maker.records([TimeAdvanced(snapshot.now)])
    if snapshot.inputs:
        yield from maker.records([InputsSet(snapshot.inputs)])
    plain = {id: f for id, f in snapshot.facts.items() if id or not starts_as_reset(snapshot)}
    ids = [*plain, *(snapshot.ids.get(each.fact) for each in snapshot.told)]
    for id, record in zip(ids, maker.records([*map(FactAsserted, plain.values()), *snapshot.told])):
        yield record if id is None else record | {"id": id}
    patterns, seen, told, is_stale, waiting = snapshot.agenda
    parts = {
        "seen": [_seen(each, maker) for each in seen],
        "told": [*map(maker.fact, told)],
        "waiting": [each._asdict() for each in waiting],
    }
    for name, items in parts.items():
        for at in range(0, len(items), _ITEMS_A_RECORD):
            yield {"event": "agenda.held", name: items[at : at + _ITEMS_A_RECORD]}
    yield {"event": MADE, "patterns": patterns, "stale": is_stale, "next_id": snapshot.next_id}


def _seen(seen: SeenBelief, maker: RecordMaker) -> Record:
    belief, cf, ids = seen
    named = maker.fact(belief) if isinstance(belief, Statement) else {"helper": encode([*belief])}
    return named | {"cf": cf, "ids": [*ids.items()]}
