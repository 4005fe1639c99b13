"""The audit trail: hash-chained JSON Lines, written through structlog."""
