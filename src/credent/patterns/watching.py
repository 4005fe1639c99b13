"""Experta's watchers, which log to standard error."""

from __future__ import annotations

import logging

from credent.patterns.stock import experta

unwatch = experta.watchers.unwatch


def watch(*what: str, level: int = logging.DEBUG) -> None:
    """Turn on some of RULES, FACTS, ACTIVATIONS and AGENDA, or all of them."""
    experta.watchers.watch(*what, level=level)
    watchers = logging.getLogger(experta.watchers.__name__)
    if not watchers.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        watchers.addHandler(handler)
