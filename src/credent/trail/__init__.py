"""The writer of the audit trail."""

from credent.trail.session_log import SessionLog, begin, begin_at_checkpoint
from credent.trail.writer import Trail

__all__ = ["SessionLog", "Trail", "begin", "begin_at_checkpoint"]
