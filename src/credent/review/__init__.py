"""The tools that read a trail: verify, show, list, summary, replay, resume and report."""

from credent.review.cases.recorded import RecordedCase
from credent.review.cases.selection import CaseList, list_cases
from credent.review.cases.summaries import Summary, summary
from credent.review.entries import Entry
from credent.review.html_report.page import Report, report
from credent.review.playback.changes import CaseMove, Change, OutputChange
from credent.review.playback.whole_trail import Replay, replay
from credent.review.reader import Finding
from credent.review.recovery.engine import resume
from credent.review.story import Story, show
from credent.review.verification import Verification, verify

__all__ = [
    "CaseList",
    "CaseMove",
    "Change",
    "Entry",
    "Finding",
    "OutputChange",
    "RecordedCase",
    "Replay",
    "Report",
    "Story",
    "Summary",
    "Verification",
    "list_cases",
    "replay",
    "report",
    "resume",
    "show",
    "summary",
    "verify",
]
