"""`replay`: derives every certainty in a trail again."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from credent.compiler.program import compiled
from credent.files import FilePath
from credent.model.rules import Ruleset
from credent.review.playback.changes import CaseMove, Change, moves_of, shifts_of
from credent.review.playback.findings import Findings
from credent.review.playback.new_rules import NewRules
from credent.review.playback.one_session import SessionReplay, TrailRules
from credent.review.reader import Finding, Progress, TrailReader
from credent.review.session_index import RecordedSession, SessionIndex
from credent.trail.chain import TrailKey


@frozen
class Replay:
    """It is true if the chain is whole, nothing differs, and new rules would change nothing."""

    sessions: int
    #: How many records were checked.
    checked: int
    differences: tuple[Finding, ...]
    #: Each reason why records could not be checked, with the number of those records.
    unchecked: Mapping[str, int]
    changes: tuple[Change, ...]
    #: The first break in the chain.
    fault: Finding | None
    notices: tuple[Finding, ...]
    #: In how many sessions and rows the new rules may change more. The notices say why.
    undecided: int = 0

    @property
    def moves(self) -> list[CaseMove]:
        """How many cases go from each value of an output to each other, the commonest first."""
        return moves_of(self.changes)

    @property
    def shifts(self) -> list[CaseMove]:
        """The same for each statement, by the terms of its certainty."""
        return shifts_of(self.changes)

    @property
    def ok(self) -> bool:
        return not (self.fault or self.differences or self.changes or self.undecided)

    def __bool__(self) -> bool:
        return self.ok


def replay(
    path: FilePath,
    *,
    rules: Ruleset | None = None,
    session: str | None = None,
    key: TrailKey | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Derive every certainty again. With `rules`, also list the conclusions that they change."""
    if rules is not None and not getattr(rules, "is_bayesian", False):
        compiled(rules)  # Refuses what is no ruleset before any work is done.
    reader = TrailReader(path, key, progress)
    index, findings = SessionIndex(reader), Findings(reader.path)
    rulesets, new_rules = TrailRules(index), None if rules is None else NewRules(rules, reader)
    changes: list[Change] = []
    records = undecided = 0
    # How many records of each resumed session are counted. Two others may share them.
    shared: dict[RecordedSession, int] = {}
    for each in index.chosen(session):
        with findings.guarding(each.first_line):
            replayed = SessionReplay(rulesets, each, findings)
            trial = new_rules and new_rules.trial_for(replayed)
            for entry in replayed.entries():
                if trial:
                    with findings.guarding(entry.line):
                        trial.follow(entry)
            for part, count in each.lineage():
                records += max(count - shared.get(part, 0), 0)
                if part.id in index.pending:
                    shared[part] = max(count, shared.get(part, 0))
            if trial:
                changes += trial.changes(each.id)
                undecided += len(trial.undecided)
    reader.require_records()
    fault = reader.fault
    notices = (*reader.notices, *findings.notices)
    if fault and (reader.ends_torn or reader.lacks_key):
        notices, fault = (fault, *notices), None
    return Replay(
        sessions=index.sessions if session is None else 1,
        checked=records - sum(findings.unchecked.values()),
        differences=findings.differences,
        unchecked=findings.unchecked,
        changes=tuple(changes),
        fault=fault,
        notices=notices,
        undecided=undecided,
    )
