"""Would it be decided so again?"""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from credent.compiler.program import compiled
from credent.model.rules import Ruleset
from credent.review.playback.findings import Findings
from credent.review.playback.new_rules import Change, Revision
from credent.review.playback.one_session import Library, Rerun
from credent.review.playback.unmasking import Unmasking
from credent.review.reader import Finding, Progress, Reader, share
from credent.review.session_index import Archive, RecordedSession
from credent.trail.chain import Key
from credent.trail.writer import Path


@frozen
class Replay:
    """It is true if the chain is whole, nothing differs, and new rules would change nothing."""

    sessions: int
    #: How many records were gone through and not left unchecked.
    checked: int
    differences: tuple[Finding, ...]
    #: What had to be taken on trust, with the number of its records.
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
    path: Path,
    *,
    rules: Ruleset | None = None,
    session: str | None = None,
    key: Key | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Derive every certainty again. With `rules`, also list the conclusions that they change."""
    if rules is not None and not getattr(rules, "is_bayesian", False):
        compiled(rules)  # Refuses what is no ruleset before any work is done.
    reader = Reader(path, key, share(progress, 0.0, 0.1))
    with Archive(reader, progress=share(progress, 0.1, 1.0)) as archive:
        reader.require_records()
        replayer = _Replayer(archive, rules)
        for each in archive.chosen(session):
            with replayer.findings.guarding(each.lines[0]):
                replayer.replay(each)
    findings, fault = replayer.findings, reader.fault
    notices = (*reader.notices, *findings.notices)
    if fault and (reader.ends_torn or reader.lacks_key):
        notices, fault = (fault, *notices), None
    return Replay(
        sessions=len(archive.sessions) if session is None else 1,
        checked=replayer.followed.count(1) - sum(findings.unchecked.values()),
        differences=findings.differences,
        unchecked=findings.unchecked,
        changes=tuple(replayer.changes),
        fault=fault,
        notices=notices,
        undecided=replayer.undecided,
    )


class _Replayer:
    def __init__(self, archive: Archive, new_rules: Ruleset | None) -> None:
        self._library, self._new_rules = Library(archive), new_rules
        self.findings = Findings(archive.reader.path)
        self.changes: list[Change] = []
        self.undecided = 0
        self._unmasking: Unmasking | None = None
        #: A 1 for each line that has been gone through.
        self.followed = bytearray(archive.reader.lines + 1)

    def replay(self, session: RecordedSession) -> None:
        rerun = Rerun(self._library, session, self.findings)
        revision = self._revision_of(rerun)
        for entry in rerun.entries():
            self.followed[entry.line] = 1
            if revision:
                with self.findings.guarding(entry.line):
                    revision.follow(entry)
        if revision:
            self.changes += revision.changes(f"session {session.id}")
            self.undecided += len(revision.undecided)

    def _revision_of(self, rerun: Rerun) -> Revision | None:
        if self._new_rules is None:
            return None
        if self._new_rules.is_bayesian != rerun.rules.recorded.is_bayesian:
            text = "the new rules do not apply here: probabilities and certainties do not mix"
            self.findings.notice_once(rerun.line, text)
            return None
        if "masked" not in rerun.opening:
            return Revision(self._new_rules, rerun, self._library.facts, None)
        if self._unmasking is None:
            reader = self._library.archive.reader
            is_right = reader.fault is None or reader.ends_torn
            self._unmasking = Unmasking(self._new_rules, reader.key if is_right else None)
        return Revision(self._new_rules, rerun, self._library.facts, self._unmasking)
