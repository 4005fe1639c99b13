"""All that a session holds, as data, and a new session that holds the same."""

from __future__ import annotations

from collections.abc import Sequence

from credent.compiler.told import FactChange
from credent.events import FactAsserted, Snapshot
from credent.runtime.agenda.carrying import agenda_state, restore_agenda
from credent.runtime.agenda.order import AgendaEntry
from credent.runtime.beliefs.told import OWN
from credent.runtime.session import Session
from credent.runtime.telling import lifetime_fields


def snapshot_of(session: Session, listed: Sequence[AgendaEntry]) -> Snapshot:
    """It settles nothing. `listed` matches have left the agenda, and still wait."""
    program, beliefs, memory = session.program, session.beliefs, session.memory
    told = []
    for table, key, cf, source in beliefs.all_told():
        if table not in program.crisp_tables:
            statement, word = program.vocabulary.statement(table, key), (table, key, source)
            rest = session.authors.get(word), *lifetime_fields(beliefs.lifetimes.get(word))
            told.append(FactAsserted(statement, cf, source, None, *rest))
    return Snapshot(
        now=session.clock.now,
        inputs=beliefs.given(),
        facts=dict(memory.admitted),
        told=told,
        ids=session.belief_facts.ids(),
        next_id=session.facts.last_index,
        order=program.action_order,
        agenda=agenda_state(memory.matcher, session.belief_sync, listed),
    )


def restore(session: Session, snapshot: Snapshot) -> None:
    """For a new session on the same rules. It records nothing."""
    locate, memory = session.program.vocabulary.locate, session.memory
    words = {(*locate(each.fact), each.source): each for each in snapshot.told}
    if snapshot.now is not None:
        session.clock.set(snapshot.now)
    session.facts.last_index = snapshot.next_id
    session.belief_facts.take_ids(snapshot.ids)
    session.beliefs.give(dict(snapshot.inputs))
    session.retell(
        [FactChange(table, key, each.cf, by) for (table, key, by), each in words.items()],
        {
            w: OWN if e.own else e.expires
            for w, e in words.items()
            if e.own or e.expires is not None
        },
        {word: each.action for word, each in words.items() if each.action},
    )
    kept, admissions = {name: name for name in snapshot.order}, memory.readmit(snapshot.facts)
    restore_agenda(snapshot.agenda, memory, session.belief_sync, kept, admissions)
