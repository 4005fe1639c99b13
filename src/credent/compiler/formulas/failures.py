"""What cannot be worked out. It is an error only where a rule that matters comes to it."""

from __future__ import annotations

from typing import Any

from attrs import field, frozen

from credent.errors import CredentError
from credent.model.rules import ModelRule


@frozen
class Unusable:
    """The result for a group whose members cannot be totalled."""

    cause: str
    #: What a member's own condition or value raised.
    error: Exception | None = field(default=None, eq=False)


class Unworkable(Exception):
    """An expression failed. Whoever knows the rule makes the error for users."""

    def __init__(self, cause: str, error: Exception | None = None) -> None:
        super().__init__(cause)
        self._error = error

    def in_rule(self, rule: ModelRule) -> Exception:
        return self._error or CredentError(f"{rule.name} cannot work out {self}", rule.place)


def usable(total: Any) -> Any:
    if type(total) is Unusable:
        raise Unworkable(total.cause, total.error)
    return total
