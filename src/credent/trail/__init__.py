"""The writer of the audit trail."""

from credent.trail.copies import Audit
from credent.trail.session_log import SessionLog, begin, begin_at_checkpoint
from credent.trail.writer import Trail

__all__ = ["Audit", "SessionLog", "Trail", "begin", "begin_at_checkpoint"]
