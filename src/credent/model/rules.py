"""Rules, told facts and the ruleset that holds them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from attrs import evolve, field, fields, frozen

from credent.errors import CredentError, Place
from credent.model.conditions import ALWAYS, Condition, expressions_in, patterns_in
from credent.model.expressions import Expression, Name, aggregates_in
from credent.model.inputs import Input
from credent.model.patterns import Pattern

if TYPE_CHECKING:
    from credent.model.probabilities import Attribute, Conditional, Prior

_Kept = TypeVar("_Kept")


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
    reason: str | None = None
    #: `fit` leaves its cf alone. It makes no difference to a run, so a trail does not store it.
    fixed: bool = field(default=False, eq=False)


@frozen
class Assignment:
    """A rule that gives a name its value: `LET`. With the premise `ALWAYS`, it is the default."""

    name: str
    premise: Condition
    #: The name that gets the value.
    output: str
    expression: Expression
    salience: int = 0
    threshold: float | None = None
    place: Place | None = None
    reason: str | None = None

    @property
    def is_default(self) -> bool:
        return self.premise == ALWAYS

    def beside(self, other: ModelRule) -> CredentError:
        """The error for a second default."""
        cause = f"{self.output} has a default already, at {other.place}"
        return CredentError(cause, self.place, "keep one, or give this one an IF")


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
    #: Tokens, variables, and the names of inputs and values.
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


ModelRule = Inference | Assignment | Action


def patterns_of(rule: ModelRule) -> list[Pattern]:
    return patterns_read_by(rule) + outcomes_of(rule)


def patterns_read_by(rule: ModelRule) -> list[Pattern]:
    if isinstance(rule, Assignment):
        return patterns_in(rule.premise) + [each.pattern for each in aggregates_in(rule.expression)]
    return patterns_in(rule.premise)


def expressions_of(rule: ModelRule) -> list[Expression]:
    """Those of its premise, its value, and the names that it passes to a function."""
    found = expressions_in(rule.premise)
    if isinstance(rule, Action):
        calls = (each for each in rule.effects if isinstance(each, Call))
        found += [each for call in calls for each in call.arguments if isinstance(each, Name)]
    return [*found, rule.expression] if isinstance(rule, Assignment) else found


def outcomes_of(rule: ModelRule) -> list[Pattern]:
    """What a rule concludes, asserts or retracts."""
    if isinstance(rule, Assignment):
        return []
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


class Caption(NamedTuple):
    """The text of a QUESTION or an ADVICE."""

    #: A sentence or the name of an input, as it was written.
    subject: str
    text: str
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
    inputs: tuple[Input, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    #: Rule language that reads as this ruleset, for the trail.
    text: str = field(default="", repr=False)
    #: The file's name.
    name: str = "<rules>"
    #: The names of rules that their author wrote. The others were only numbered.
    labels: tuple[str, ...] = field(default=(), eq=False, repr=False)
    #: The file and the part of it, for each part of a table from which nothing was taken.
    unread: tuple[tuple[Place, str], ...] = field(default=(), eq=False, repr=False)
    questions: tuple[Caption, ...] = ()
    advice: tuple[Caption, ...] = ()
    #: What other layers have worked out from this ruleset, so that they do so once.
    derived: dict[Any, Any] = field(factory=dict, init=False, eq=False, repr=False)

    @property
    def rules(self) -> tuple[ModelRule, ...]:
        return (*self.inferences, *self.assignments, *self.actions)

    @property
    def has_data(self) -> bool:
        """Whether it has an INPUT or a LET."""
        return bool(self.inputs or self.assignments)

    @property
    def captions(self) -> tuple[Caption, ...]:
        return (*self.questions, *self.advice)

    @property
    def is_bayesian(self) -> bool:
        """Whether it holds probabilities, and not certainties."""
        return bool(self.priors or self.conditionals or self.attributes)

    def kept(self, key: object, make: Callable[..., _Kept], *arguments: Any) -> _Kept:
        """What `make` gave for this key, the first time. Threads that race get the same one."""
        if key not in self.derived:
            self.derived.setdefault(key, make(*arguments))
        return self.derived[key]  # type: ignore[no-any-return]

    def with_rules(self, rules: Iterable[ModelRule]) -> Ruleset:
        """The same settings and facts, with these rules instead of its own."""
        rules = list(rules)
        return evolve(
            self,
            inferences=tuple(each for each in rules if isinstance(each, Inference)),
            assignments=tuple(each for each in rules if isinstance(each, Assignment)),
            actions=tuple(each for each in rules if isinstance(each, Action)),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Ruleset, tuple(getattr(self, each.name) for each in fields(Ruleset) if each.init)
