"""Backward chaining: a consultation that asks for its facts."""
