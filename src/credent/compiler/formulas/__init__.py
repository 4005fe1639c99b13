"""Expressions as code: their `types`, their `code`, and the `compiled` functions."""
