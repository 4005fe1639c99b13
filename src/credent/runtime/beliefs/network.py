"""Truth maintenance: carries changes through the inference rules, a set at a time.

Loading 100,000 facts and revising one are the same code with a different set of changed keys.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import chain, filterfalse, islice
from typing import Any, Protocol

from credent.compiler.decisions import Alternative, Decision
from credent.compiler.derivations import Derivation
from credent.compiler.ir import Atom
from credent.compiler.program import Program, Wiring
from credent.compiler.schemas import Location
from credent.errors import CredentError
from credent.runtime.beliefs.firings import Firings, Found
from credent.runtime.beliefs.group_totals import GroupTotals
from credent.runtime.beliefs.relation import Relations
from credent.runtime.beliefs.views import Views
from credent.runtime.beliefs.watch import Watch
from credent.values.thresholds import least_for

#: The most contributions that one rule may make at a time.
MAX_FIRINGS = 10_000_000

_CHUNK = 1_000_000

#: The keys that changed under each atom of a rule. New statements come with their certainties.
ChangedKeys = dict[Atom | None, list[Collection[Any]]]


#: Each change to a rule's firings in turn, with what their contributions were before it.
Journal = list[tuple[Derivation, Mapping[Any, float | None]]]


#: A rule's new and changed firings, and the old contributions of those that changed or went.
_Revision = tuple[Derivation, Found, dict[Any, float]]
_NONE: Found = (), (), ()


class Listening(Protocol):
    def note(self, table: int, keys: Iterable[Any]) -> None:
        """These statements have changed."""


class Network:
    def __init__(
        self, program: Program, wiring: Wiring, threshold: float, watches: list[Listening]
    ) -> None:
        self.program, self.wiring = program, wiring
        self.threshold, self._least, self.watches = threshold, least_for(threshold), watches
        self.tables = Relations()
        #: The contribution of each binding that fires.
        self.fired = Firings()
        #: It is kept only where the steps are recorded.
        self.journal: Journal | None = None
        #: Errors that last while their cause does: by rule, view or stage, then by binding or key.
        self.faults: dict[Any, dict[Any, Exception]] = {}
        #: Those of hidden rules. They count only if a rule reads what they spoil.
        self._deferred: dict[Any, dict[Any, Exception]] = {}
        #: The tables that may hold a contradiction.
        self.contested: dict[int, None] = {}
        #: While there is a journal: the statements whose contradiction has begun or ended.
        self.contests: list[Location] = []
        self.views = Views(program, self.tables, self.faults)
        #: The recursive stage that is settling, and the keys that it must revisit in order.
        self.recurring: int | None = None
        self.backlog: dict[Location, None] = {}
        #: The conclusions of its firings that stayed as they were, but may have closed a loop.
        self.suspects: list[Location] = []
        self._work: dict[int, dict[Derivation, ChangedKeys]] = {}
        self._queue: list[int] = []
        self._started: set[Derivation] = set()
        #: The tables in which statements have lost all their evidence in this settling.
        self._with_losses: list[int] = []
        for rule in wiring.unprompted:
            self.wake(rule, None, ())
        #: The required inputs that are not given.
        self.lacking: set[str] = set()
        #: See `Session.leave_open`.
        self.left_open: frozenset[str] | None = None
        #: What the inputs tell the sentences of their choices.
        self.implied: dict[Location, float] = {}
        #: The rule that gave each LET its value.
        self.winners: dict[str, Alternative | None] = {}
        #: While there is a journal: the LETs whose value or rule has changed.
        self.decided: dict[str, None] = {}
        for total in program.members:
            self.tables[total.table] = GroupTotals(total)
        for decision in program.decisions.values():
            self.schedule(decision.stage)

    def schedule(self, stage: int) -> dict[Derivation, ChangedKeys]:
        """Have a stage run in this settling. Gives the changes that wait for its rules."""
        work = self._work.get(stage)
        if work is None:
            work = self._work[stage] = {}
            heappush(self._queue, stage)
        return work

    def due_stages(self) -> Iterator[int]:
        """The stages that must run, in order. Running one may make later ones due."""
        while self._queue:
            yield (number := heappop(self._queue))
            self._work.pop(number, None)
        while self._with_losses:
            self.views.drop_withdrawn(table := self._with_losses.pop())
            self.tables[table].drop_withdrawn()

    def fire(self, stage: int) -> bool:
        """Run once each rule of the stage whose inputs changed. False if there was none."""
        work = self._work.get(stage)
        if not work:
            return False
        self._work[stage] = {}
        # Every rule looks before any writes, so that a round sees one state.
        outcomes = []
        for rule, changes in work.items():
            is_simple = rule.seeds and not self._with_losses
            outcomes.append(
                (is_simple and self._derive(rule, changes)) or self._evaluate(rule, changes)
            )
        self._started.update(work)
        targets: dict[int, None] = {}
        for rule, (bindings, contributions, keys), old in outcomes:
            if bindings or old or rule.defers_faults:
                self._revise(rule, (bindings, contributions, keys), old)
                targets[rule.target] = None
        for target in targets:
            self.publish(target)
        return True

    def set_input(self, name: str, value: Any, is_lacking: bool) -> None:
        if is_lacking != (name in self.lacking):
            self.lacking ^= {name}
            self._schedule_deciders(name)
        self._set_value(name, value)

    def leave_open(self, names: frozenset[str] | None) -> None:
        decisions = self.program.decisions.values()
        were_waiting, self.left_open = [*map(self.is_waiting, decisions)], names
        for decision, was_waiting in zip(decisions, were_waiting):
            if self.is_waiting(decision) != was_waiting:
                self.schedule(decision.stage)

    def is_waiting(self, decision: Decision) -> bool:
        if self.left_open is not None:
            return decision.output in self.left_open
        return not self.lacking.isdisjoint(decision.required)

    def decide(self, decision: Decision) -> None:
        """Give a LET its value. It has none while its rule fails, or an input is lacking."""
        tables, winner, value = self.tables, None, None
        self.faults.pop(decision, None)
        if not self.is_waiting(decision):
            found = [tables[table].cf for table in decision.tables]
            certainties = [each.get((), 0.0) for each in found]
            try:
                winner, value = decision.decide(
                    tables.named, certainties, found, self.least(), tables
                )
            except CredentError as error:
                self.faults[decision] = {None: error}
        has_changed = self._set_value(decision.output, value)
        if self.journal is not None and (
            has_changed or winner is not self.winners[decision.output]
        ):
            self.decided[decision.output] = None
        self.winners[decision.output] = winner

    def restart(self, stage: int) -> None:
        """Withdraw all that a stage concluded, and have its rules look at everything again."""
        rules = self.program.stages[stage].rules
        for rule in rules:
            self._revise(rule, _NONE, dict(self.fired[rule]))
            self.faults.pop(rule, None)
        for target in dict.fromkeys([rule.target for rule in rules]):
            self.publish(target)
        self.backlog.clear()
        self.suspects.clear()
        self._started.difference_update(rules)
        self._work[stage] = {rule: {} for rule in rules if rule.factor}

    def publish(self, table: int) -> None:
        """Merge a table's new evidence, and pass the changes to all that read it."""
        relation = self.tables[table]
        new_keys, revised, moved = relation.commit(self.program.convention)
        if relation.withdrawn:
            self._with_losses.append(table)
        for rule, atom in self.wiring.readers.get(table, ()):
            recurs = rule.stage == self.recurring
            if recurs and atom.pattern.certainty:
                # Here each new certainty makes a new key, though the statement is an old one.
                self.backlog.update(dict.fromkeys([(table, key) for key in new_keys]))
            elif new_keys:
                self.wake(rule, atom, new_keys)
            if recurs:
                self.backlog.update(dict.fromkeys([(table, key) for key in revised]))
            elif moved:
                self.wake(rule, atom, moved)
        if table in self.program.deciders:
            self._schedule_deciders(table)
        if table in self.program.vocabulary.schemas:
            if relation.contests:
                self.contested[table] = None
                if self.journal is not None:
                    self.contests += [(table, key) for key in relation.contests]
            for watch in self.watches:
                watch.note(table, chain(new_keys, moved))
            if table in self.program.tables.viewed:
                for view in self.views.show(table, chain(new_keys, revised)):
                    self.publish(view)

    def wake(self, rule: Derivation, atom: Atom | None, keys: Collection[Any]) -> None:
        work = self.schedule(rule.stage)
        if rule not in work:
            work[rule] = {atom: [keys]}
        else:
            work[rule].setdefault(atom, []).append(keys)

    def report_all(self, watch: Watch) -> None:
        for table, relation in self.tables.items():
            if table in self.program.vocabulary.schemas:
                watch.note(table, relation.keys())

    def least(self, rule: Derivation | None = None) -> float:
        own = rule.rule.threshold if rule else None
        return self._least if own is None else least_for(own)

    def _set_value(self, name: str, value: Any) -> bool:
        """False if it had that value already."""
        named = self.tables.named
        # By its repr, since one moment in two zones is equal but may fall on two days.
        if name in named and named[name] == value and repr(named[name]) == repr(value):
            return False
        named[name] = value
        for rule in self.program.value_readers.get(name, ()):
            self.wake(rule, None, ())
        self._schedule_deciders(name)
        return True

    def _schedule_deciders(self, read: str | int) -> None:
        for stage in self.program.deciders.get(read, ()):
            self.schedule(stage)

    def _derive(self, rule: Derivation, changes: ChangedKeys) -> _Revision | None:
        """The fast path for a conjunction with new statements under one atom only. Else None."""
        tables = self.tables
        if rule not in self._started:
            seed, new_keys = rule.seeds[0], tables[rule.required[0]].cf
            for atom, table in zip(rule.seeds, rule.required):
                if len(tables[table].cf) < len(new_keys):
                    seed, new_keys = atom, tables[table].cf
            if not new_keys:
                return rule, _NONE, {}
        else:
            (changed, batches), *others = changes.items()
            if others or changed is None or len(batches) > 1 or not hasattr(batches[0], "items"):
                return None
            seed, new_keys = changed, batches[0]  # type: ignore[assignment]
        derive = rule.deriver(seed, tables)
        try:
            return rule, derive(new_keys, tables, self.least(rule), _give_up, MAX_FIRINGS), {}
        except _GivenUp:
            return None

    def _evaluate(self, rule: Derivation, changes: ChangedKeys) -> _Revision:
        tables = self.tables
        if rule in self._started:
            searches = []
            for atom, batches in changes.items():
                for keys in batches:
                    searches.append(rule.bindings(atom, keys, tables))
            bindings = chain(*searches)
        elif all(tables[table].cf for table in rule.required):
            bindings = chain(rule.bindings(None, (), tables))
        else:
            return rule, _NONE, {}
        standing = self._deferred if rule.defers_faults else self.faults
        fired, faults = self.fired[rule], standing.pop(rule, {})
        had_faults = bool(faults)
        if rule.has_binds and (faults or None in changes):
            # No search finds a binding whose computed value rests on an earlier input or total.
            earlier = [*fired] if rule.names and None in changes else []
            bindings = chain([*faults], earlier, bindings)
        given = tables, self.least(rule), fired, faults
        found, lost = rule.evaluate(islice(bindings, _CHUNK), *given)
        for first in bindings:
            more_found, more_lost = rule.evaluate(chain((first,), islice(bindings, _CHUNK)), *given)
            found.update(more_found)
            lost += more_lost
            _check_size(rule, len(found))
        if faults:
            standing[rule] = faults
        if rule.defers_faults and (faults or had_faults):
            self._pass_on_faults(rule, faults)
        old = {binding: fired[binding] for binding in lost} if lost else {}
        if not found:
            return rule, _NONE, old
        for binding in [*filter(fired.__contains__, found)] if fired else ():
            if fired[binding] != found[binding]:
                old[binding] = fired[binding]
                continue
            del found[binding]
            if self.recurring is not None:
                self.suspects += [(rule.target, key) for key in rule.conclusions((binding,))]
        return rule, (found, found.values(), rule.conclusions(found)), old

    def _pass_on_faults(self, rule: Derivation, faults: dict[Any, Exception]) -> None:
        if isinstance(totals := self.tables[rule.target], GroupTotals):
            totals.note_failures(zip(rule.conclusions(faults), faults.values()))
        else:
            self.tables.failures[rule.target] = min(faults.values(), key=str, default=None)

    def _revise(self, rule: Derivation, found: Found, old: dict[Any, float]) -> None:
        relation, (bindings, contributions, keys) = self.tables[rule.target], found
        if self.recurring is not None and type(bindings) is dict:
            # Later rounds change this dictionary, before later stages have read it.
            keys, contributions = list(keys), list(contributions)
        if self.journal is not None:
            self.journal.append((rule, dict.fromkeys(bindings) | old))
        if old:
            relation.withdraw(rule.conclusions(old), old.values())
            fired = self.fired[rule]
            for binding in filterfalse(bindings.__contains__, old):
                del fired[binding]
        if bindings:
            _check_size(rule, self.fired.add(rule, bindings, contributions))
            relation.contribute(keys, contributions)


class _GivenUp(Exception):
    """A guard raised, and the error must be kept with its binding."""


def _give_up(error: Exception) -> None:
    raise _GivenUp


def _check_size(rule: Derivation, firings: int) -> None:
    if firings > MAX_FIRINGS:
        cause = f"{rule.rule.name} fires more than {MAX_FIRINGS:,} times"
        raise CredentError(cause, rule.rule.place, "do its sentences share a variable?")
