"""Rules and starting facts in a Python class."""

from __future__ import annotations

import sys
from functools import update_wrapper
from itertools import compress, count, repeat
from typing import Any

from credent.errors import Place
from credent.experta_compat.stock import experta
from credent.values.signatures import names_taken
from credent.values.terms import read_certainty, read_threshold

_serial = count()


class Rule(experta.Rule):
    """Experta's decorator, with a `threshold` that the beliefs in its premise must exceed."""

    _wrapped: Any

    def __new__(cls, *conditions: Any, salience: int = 0, threshold: float | None = None) -> Rule:
        rule: Rule = super().__new__(cls, *conditions, salience=salience)
        rule.threshold = None if threshold is None else read_threshold(threshold)
        rule._serial = next(_serial)
        return rule

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._wrapped is not None or not arguments:
            return super().__call__(*arguments, **named)
        # Experta would evaluate the method's annotations, which fails from Python 3.14.
        self._wrapped = method = arguments[0]
        self._wrapped_args = set(names_taken(method) or ())
        return update_wrapper(self, method)

    def new_conditions(self, *conditions: Any) -> Any:
        return rebound(self, None, conditions)

    def __get__(self, engine: object, owner: type | None = None) -> Any:
        return self if engine is None else rebound(self, engine)


class DefFacts(experta.DefFacts):
    """Experta's decorator for a generator of the facts that `reset` declares."""

    def __get__(self, engine: object, owner: type | None = None) -> Any:
        return self if engine is None else rebound(self, engine)


class Infer:
    """An inference rule: while its conditions hold, they are evidence for `then`.

    A condition or a conclusion is a `Belief` pattern, or a sentence of the rule language.
    """

    def __init__(
        self,
        *conditions: Any,
        then: Any,
        cf: float | str = 1.0,
        source: str | None = None,
        salience: int = 0,
        threshold: float | None = None,
        reason: str | None = None,
    ) -> None:
        self.conditions, self.then, self.cf = conditions, then, read_certainty(cf)
        self.source, self.salience, self.reason = source, salience, reason
        self.threshold = None if threshold is None else read_threshold(threshold)
        self._serial = next(_serial)
        caller = sys._getframe(1)
        self.place = Place(caller.f_code.co_filename, caller.f_lineno)


def rebound(method: Any, engine: object, conditions: tuple[Any, ...] | None = None) -> Any:
    """A copy of a rule or of a DefFacts for one engine. Experta's are shared between all."""
    bound: Any
    if isinstance(method, tuple):
        bound = tuple.__new__(type(method), method if conditions is None else conditions)
    else:
        bound = object.__new__(type(method))
    vars(bound).update(vars(method))
    bound._wrapped_self = engine
    bound._original = vars(method).get("_original", method) if conditions is None else bound
    return bound


def members(engine: object, kinds: Any) -> dict[str, Any]:
    """An engine's attributes of some kind, its bases' first. No property is run to find them."""
    found: dict[str, Any] = {}
    for owner in (*reversed(type(engine).__mro__[:-1]), engine):
        found.update(vars(owner))
    return dict(compress(found.items(), map(isinstance, found.values(), repeat(kinds))))
