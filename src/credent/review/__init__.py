"""For those who have only a trail: verify, show, replay, resume and report."""

from credent.review.reading import Finding
from credent.review.replaying import Replay, replay
from credent.review.reporting import Report, report
from credent.review.resuming import resume
from credent.review.revising import Change
from credent.review.story import Entry, Story, show
from credent.review.verification import Verification, verify

__all__ = [
    "Change",
    "Entry",
    "Finding",
    "Replay",
    "Report",
    "Story",
    "Verification",
    "replay",
    "report",
    "resume",
    "show",
    "verify",
]
