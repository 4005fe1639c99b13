"""The parts of Experta that the rest of Credent derives from, recognises or logs to."""

import logging
from typing import TYPE_CHECKING, Any

from credent.experta_compat.stock import experta

if TYPE_CHECKING:
    # Experta has no types, and under an unknown base any misspelt method would pass.
    class BaseEngine:
        __matcher__: Any
        __strategy__: Any
        running: bool
        strategy: Any

        def halt(self) -> None: ...

else:
    BaseEngine = experta.KnowledgeEngine

BaseMatcher = experta.abstract.Matcher
BaseFact, BaseFactList = experta.Fact, experta.factlist.FactList
BaseRule, BaseDefFacts = experta.Rule, experta.DefFacts
BaseAgenda, BaseActivation = experta.agenda.Agenda, experta.activation.Activation
BaseStrategy, DepthStrategy = experta.abstract.Strategy, experta.strategies.DepthStrategy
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
