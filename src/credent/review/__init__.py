"""The tools that read a trail: verify, show, replay, resume and report."""

from credent.review.entries import Entry
from credent.review.html_report.page import Report, report
from credent.review.playback.new_rules import Change, OutputChange
from credent.review.playback.whole_trail import Replay, replay
from credent.review.reader import Finding
from credent.review.recovery.engine import resume
from credent.review.story import Story, show
from credent.review.verification import Verification, verify

__all__ = [
    "Change",
    "Entry",
    "Finding",
    "OutputChange",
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
