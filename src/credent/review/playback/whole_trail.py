"""`replay`: derives every certainty in a trail again."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from credent.compiler.program import compiled
from credent.files import FilePath
from credent.model.rules import Ruleset
from credent.review.playback.findings import Findings
from credent.review.playback.new_rules import Change, NewRules
from credent.review.playback.one_session import SessionReplay, TrailRules
from credent.review.reader import Finding, Progress, TrailReader, share
from credent.review.session_index import SessionIndex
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
    reader = TrailReader(path, key, share(progress, 0.0, 0.1))
    changes: list[Change] = []
    undecided = 0
    with SessionIndex(reader, progress=share(progress, 0.1, 1.0)) as index:
        reader.require_records()
        rulesets, findings = TrailRules(index), Findings(reader.path)
        new_rules = None if rules is None else NewRules(rules, reader)
        # A 1 for each line that was replayed. Two sessions may share a line.
        seen = bytearray(reader.lines + 1)
        for each in index.chosen(session):
            with findings.guarding(each.lines[0]):
                replayed = SessionReplay(rulesets, each, findings)
                trial = new_rules and new_rules.trial_for(replayed)
                for entry in replayed.entries():
                    seen[entry.line] = 1
                    if trial:
                        with findings.guarding(entry.line):
                            trial.follow(entry)
                if trial:
                    changes += trial.changes(f"session {each.id}")
                    undecided += len(trial.undecided)
    fault = reader.fault
    notices = (*reader.notices, *findings.notices)
    if fault and (reader.ends_torn or reader.lacks_key):
        notices, fault = (fault, *notices), None
    return Replay(
        sessions=len(index.sessions) if session is None else 1,
        checked=seen.count(1) - sum(findings.unchecked.values()),
        differences=findings.differences,
        unchecked=findings.unchecked,
        changes=tuple(changes),
        fault=fault,
        notices=notices,
        undecided=undecided,
    )
