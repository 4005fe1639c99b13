"""Experta's watchers, which log to standard error."""

from __future__ import annotations

import logging

from credent.experta_compat.stock import experta

watchers = experta.watchers
unwatch = watchers.unwatch


def watch(*what: str, level: int = logging.DEBUG) -> None:
    """Turn on some of RULES, FACTS, ACTIVATIONS and AGENDA, or all of them."""
    watchers.watch(*what, level=level)
    logger = logging.getLogger(watchers.__name__)
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
        logger.addHandler(handler)
