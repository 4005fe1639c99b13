"""Which stages run as straight-line code, and how they meet the stages that do not.

A stage without variables needs no join and no index. Each sentence has a slot in one list, and a
run of such stages is one function, which works out all of its conclusions every time.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple, NoReturn

from credent.compiler.rule_plans import PlannedDecision, PlannedInference
from credent.compiler.schemas import Location
from credent.compiler.stratify import Stage
from credent.values.merging import SAFE_DOUBT

#: A rule that fires more often than this is left to a session, which knows the limit for users.
MOST_GATHERED = 1_000_000


class BeyondTheLine(Exception):
    """The case needs a session."""


def leave_the_line(*cause: object) -> NoReturn:
    raise BeyondTheLine


class Run(NamedTuple):
    """Rules of one sign that the pairwise formula can merge without losing digits."""

    sign: int
    rules: list[PlannedInference]
    #: The least doubt that they can leave.
    doubt: float


class Joins(NamedTuple):
    """The rules of one stage that need tables. Only the line of a whole case has any."""

    rules: Sequence[PlannedInference]
    #: None for a recursion, which only a session can settle.
    target: int | None


class Trigger(NamedTuple):
    """A branch of an action rule. Its hidden rule concludes the values of the variables."""

    rule: PlannedInference
    #: The table, the terms of the key and the cf of each. None if it does more than these do.
    asserts: Sequence[tuple[int, tuple[Any, ...], float]] | None


#: An integer is the table of a conclusion that has a slot.
Step = int | PlannedDecision | Joins | Trigger


class StraightLine:
    """Stages that follow each other, and run as one function."""

    def __init__(
        self,
        stage: int,
        stages: Sequence[Stage],
        slots: dict[int, int],
        needed: Collection[int] = (),
        triggers: Sequence[Trigger] = (),
        origins: Mapping[int, int] = {},
    ) -> None:
        """The conclusions have their slots already, side by side."""
        self.stage, self.slots = stage, slots
        #: The table that each view shows.
        self.origins = origins
        #: By the table of each conclusion.
        self.runs: dict[int, list[Run]] = {}
        self.steps: list[Step] = [*(s for each in stages for s in self._steps(each)), *triggers]
        #: The rules that are not spelled out in the line's own code.
        self.joined = [rule for s in self.steps if isinstance(s, Joins) for rule in s.rules]
        self.joined += [each.rule for each in triggers]
        self.may_give_up = any(each.recursive for each in stages) or any(
            each.asserts is None for each in triggers
        )
        self.rules = [rule for runs in self.runs.values() for run in runs for rule in run.rules]
        #: What the code for arrays takes as its parameter, in the order of `rules`.
        self.cfs = tuple([rule.factor for rule in self.rules])
        first = slots[next(iter(self.runs))] if self.runs else 0
        self.concluded = slice(first, first + len(self.runs))
        read = [table for rule in self.rules for table in rule.reads.values()]
        read += [table for rule in self.joined for table in self.sources(rule) if table in slots]
        read += [table for each in stages if each.decision for table in each.decision.tables]
        #: The tables that it reads, and those that it concludes, since they may be told too.
        self.inputs = list(dict.fromkeys((*read, *self.runs)))
        #: Its conclusions that are copied into their tables, for rules that are not in a line.
        self.exported = [table for table in self.runs if table in needed]
        #: The stages of the later lines that read its conclusions.
        self.dependants: set[int] = set()

    def conclusions(
        self, certainties: Sequence[float], evidence: Sequence[Any]
    ) -> Iterator[tuple[Location, float]]:
        """From the slots, once it has run."""
        each = zip(self.runs, certainties[self.concluded], evidence[self.concluded])
        return (((table, ()), cf or 0.0) for table, cf, has_evidence in each if has_evidence)

    def sources(self, rule: PlannedInference) -> list[int]:
        """The tables that a rule reads, itself or through a view."""
        return list(dict.fromkeys(self.origins.get(each, each) for each in rule.reads.values()))

    def _steps(self, stage: Stage) -> Iterator[Step]:
        if stage.decision:
            yield stage.decision
            return
        target = None if stage.recursive else stage.rules[0].target
        plain = [rule for rule in stage.rules if rule.is_propositional and target is not None]
        if len(plain) < len(stage.rules):
            joined = (r for r in stage.rules if not r.is_propositional or target is None)
            yield Joins([rule for rule in joined if rule.factor], target)
        if target in self.slots:
            self.runs[target] = list(_runs(plain))
            yield target


class StraightPlan:
    def __init__(
        self, stages: Sequence[Stage], propositions: Sequence[int], needed: Collection[int]
    ) -> None:
        """`propositions` are the tables without columns. Those `needed` must be tables, too."""
        straight = [stage.rules[0].target for stage in stages if stage.is_straight and stage.rules]
        #: The slot of each proposition's table.
        self.slots = {t: slot for slot, t in enumerate(dict.fromkeys((*straight, *propositions)))}
        #: By the number of the first stage.
        self.lines: dict[int, StraightLine] = {}
        number = 0
        for is_straight, group in groupby(stages, lambda stage: stage.is_straight):
            members = list(group)
            if is_straight:
                self.lines[number] = StraightLine(number, members, self.slots, needed)
            number += len(members)
        #: The slots into which telling goes directly. Any other gets a copy of its table.
        self.owned = {t: s for t, s in self.slots.items() if s < len(straight) or t not in needed}
        #: The lines that must run again when a table changes.
        self.users: dict[int, list[StraightLine]] = {}
        for line in self.lines.values():
            for table in line.inputs:
                self.users.setdefault(table, []).append(line)
        for line in self.lines.values():
            users = (user for table in line.runs for user in self.users[table])
            line.dependants = {user.stage for user in users if user is not line}


def _runs(rules: Sequence[PlannedInference]) -> Iterator[Run]:
    for sign in (1, -1):
        members: list[PlannedInference] = []
        doubt = 1.0
        for rule in (rule for rule in rules if rule.factor * sign > 0):
            left = 1.0 - abs(rule.factor)
            if members and doubt * left <= SAFE_DOUBT:
                yield Run(sign, members, doubt)
                members, doubt = [], 1.0
            members.append(rule)
            doubt *= left
        if members:
            yield Run(sign, members, doubt)
