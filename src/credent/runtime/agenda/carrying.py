"""Carries an agenda over to other rules, a copy or a checkpoint, so that nothing fires twice.

What has fired is whatever matches and does not wait. Patterns and matches go by the names of their
rules, so the rules may be compiled afresh.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from credent.compiler.productions import Branch
from credent.compiler.program import Program
from credent.compiler.rule_plans import Alpha
from credent.events import AgendaState, SeenBelief, WaitingMatch
from credent.runtime.agenda.alpha_memory import ELEMENT, ID
from credent.runtime.agenda.belief_sync import BeliefSync, Recollection
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.order import AgendaEntry, branch_of
from credent.runtime.agenda.working_memory import Admission, WorkingMemory


def agenda_state(
    matcher: Matcher, sync: BeliefSync | None, listed: Sequence[AgendaEntry] = ()
) -> AgendaState:
    """`listed` matches have left the matcher's agenda and still wait, the next to fire last."""
    program, waiting = matcher.program, matcher.drain()
    matcher.put_back(waiting)
    numbers = {b: at for each in _branches(program).values() for at, b in enumerate(each)}
    matches = [
        WaitingMatch(branch.action.name, numbers[branch], ids)
        for _, _, ids, branch, _ in (*waiting, *reversed(listed))
    ]
    if sync is None:
        return AgendaState([], [], [], False, matches)
    users: dict[Alpha, list[tuple[str, int]]] = {}
    for name, alphas in _alphas(program).items():
        for at, alpha in enumerate(alphas):
            users.setdefault(alpha, []).append((name, at))
    used: dict[Alpha, int] = {}
    seen = []
    for statement, (cf, rows) in sync.seen.items():
        ids = {used.setdefault(alpha, len(used)): row[ID] for alpha, row in rows.items()}
        is_helper = statement.kind and program.vocabulary.classes[statement.kind].is_hidden
        seen.append(SeenBelief(statement.values if is_helper else statement, cf or 0.0, ids))
    return AgendaState([users[alpha] for alpha in used], seen, sync.told(), sync.is_stale, matches)


def restore_agenda(
    state: AgendaState,
    memory: WorkingMemory,
    sync: BeliefSync | None,
    kept: Mapping[str, str],
    admissions: Sequence[Admission] = (),
) -> None:
    """`kept` has the present name of each rule that goes on. Any other meets all its matches.

    The plain facts are in the memory already, or else they are the `admissions`.
    """
    matcher, program = memory.matcher, memory.matcher.program
    seen = _recollections(state, program, kept)
    memory.restore(admissions, sync.recall(seen, state.told, state.is_stale) if sync else [])
    matcher.replan(memory.facts.last_index)
    branches, going_on = _branches(program), set(kept.values())
    if branches.keys() <= going_on:
        matcher.clear()
    fresh = [match for match in matcher.drain() if branch_of(match).action.name not in going_on]
    waiting = (
        _match(matcher, branches[kept[rule]][branch], ids)
        for rule, branch, ids in state.waiting
        if rule in kept
    )
    matcher.put_back([*fresh, *filter(None, waiting)])


def _recollections(
    state: AgendaState, program: Program, kept: Mapping[str, str]
) -> Iterator[Recollection]:
    of_rule = _alphas(program)
    alphas = [
        {of_rule[kept[rule]][at]: None for rule, at in users if rule in kept}
        for users in state.patterns
    ]
    for belief, cf, by_pattern in state.seen:
        ids = {alpha: id for pattern, id in by_pattern.items() for alpha in alphas[pattern]}
        if ids or not by_pattern:
            yield belief, cf, ids


def _match(matcher: Matcher, branch: Branch, ids: tuple[int, ...]) -> AgendaEntry | None:
    """None if one of its facts no longer fits."""
    values: dict[Any, Any] = {}
    for atom, rows, id in zip(branch.atoms, matcher.partners[branch], ids, strict=True):
        if (row := rows.get(id)) is None:
            return None
        values = dict(zip(atom.names, (*row[ELEMENT + 1 :], row[ELEMENT]))) | values
    return branch.recency(ids), branch.rank, ids, branch, tuple(map(values.get, branch.variables))


def _branches(program: Program) -> dict[str, list[Branch]]:
    by_rule: dict[str, list[Branch]] = {}
    for branch in program.branches:
        by_rule.setdefault(branch.action.name, []).append(branch)
    return by_rule


def _alphas(program: Program) -> dict[str, list[Alpha]]:
    """For each rule, one for each of its patterns in each branch. Trails hold these positions."""
    by_rule = _branches(program).items()
    return {name: [a for b in each for a in b.alphas.values()] for name, each in by_rule}
