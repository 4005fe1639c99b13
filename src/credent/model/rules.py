"""Rules, told facts and the ruleset that holds them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import field, fields, frozen

from credent.errors import Place
from credent.model.conditions import Condition, Pattern, patterns_in

if TYPE_CHECKING:
    from credent.model.probabilities import Attribute, Conditional, Prior


@frozen
class Inference:
    """A rule that concludes a statement. A rule with several conclusions is one for each."""

    name: str
    premise: Condition
    conclusion: Pattern
    cf: float = 1.0
    source: str | None = None
    salience: int = 0
    threshold: float | None = None
    place: Place | None = None


@frozen
class Assert:
    pattern: Pattern
    cf: float = 1.0
    source: str | None = None


@frozen
class Retract:
    """Withdraws what `source` told or, without one, what every source told."""

    pattern: Pattern
    source: str | None = None


@frozen
class Call:
    function: str
    #: Tokens and variables.
    arguments: tuple[Any, ...] = ()


@frozen
class Halt:
    pass


@frozen
class Method:
    """The body of a `@Rule`, which the decorator wraps."""

    rule: Callable[..., object] = field(eq=id)


Effect = Assert | Retract | Call | Halt | Method


@frozen
class Action:
    """A rule that changes the world."""

    name: str
    premise: Condition
    effects: tuple[Effect, ...]
    salience: int = 0
    threshold: float | None = None
    place: Place | None = None


def patterns_of(rule: Inference | Action) -> list[Pattern]:
    return [*patterns_in(rule.premise), *outcomes_of(rule)]


def outcomes_of(rule: Inference | Action) -> list[Pattern]:
    """What a rule concludes, asserts or retracts."""
    if isinstance(rule, Inference):
        return [rule.conclusion]
    return [each.pattern for each in rule.effects if isinstance(each, (Assert, Retract))]


class Told(NamedTuple):
    """A fact as a file gives it. `x is not y` is still spelled so: the vocabulary turns it."""

    #: One sentence, as `tokenize` reads it.
    sentence: str
    cf: float = 1.0
    source: str | None = None
    place: Place | None = None


@frozen
class Ruleset:
    """Rules, with the facts and settings that stand beside them. Immutable and picklable."""

    inferences: tuple[Inference, ...] = ()
    actions: tuple[Action, ...] = ()
    facts: tuple[Told, ...] = ()
    threshold: float | None = None
    #: The words that TERM lines add to the standard scale.
    terms: tuple[tuple[str, float], ...] = ()
    #: The weights that SOURCE lines give.
    sources: tuple[tuple[str, float], ...] = ()
    #: Other texts by which a statement may be told, such as its code in a table.
    aliases: tuple[tuple[str, Pattern], ...] = ()
    #: How MB and MD make a certainty, where there are any: "textbook", "difference" or "apart".
    measures: str | None = None
    #: A ruleset that loads has either these three or rules and facts.
    priors: tuple[Prior, ...] = ()
    conditionals: tuple[Conditional, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    #: Rule language that reads as this ruleset, for the trail.
    text: str = field(default="", repr=False)
    #: The file's name.
    name: str = "<rules>"
    #: The names of rules that their author wrote. The others were only numbered.
    labels: tuple[str, ...] = field(default=(), eq=False, repr=False)
    #: The file and the part of it, for each part of a table from which nothing was taken.
    unread: tuple[tuple[Place, str], ...] = field(default=(), eq=False, repr=False)
    #: What other layers have worked out from this ruleset, so that they do so once.
    derived: dict[Any, Any] = field(factory=dict, init=False, eq=False, repr=False)

    @property
    def rules(self) -> tuple[Inference | Action, ...]:
        return (*self.inferences, *self.actions)

    @property
    def is_bayesian(self) -> bool:
        """Whether it holds probabilities, and not certainties."""
        return bool(self.priors or self.conditionals or self.attributes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ruleset, tuple(getattr(self, each.name) for each in fields(Ruleset) if each.init)
