"""The evidence of a probability ruleset: from what users write to its likelihoods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import inf, log
from typing import Any, NamedTuple

from attrs import define, field

from credent.errors import CredentError, Place
from credent.model.statements import (
    Quoted,
    Variable,
    fold,
    is_literal,
    spell,
    tidy,
    tokenize,
    trim,
    with_not,
    without_not,
)
from credent.values.cells import read_number, usual_width
from credent.values.notation import UNCLEAR_COMMA

#: A sentence as it is compared: in any letter case.
SentenceKey = tuple[Any, ...]


class Proposition(NamedTuple):
    """A sentence, or its denial."""

    key: SentenceKey
    holds: bool = True

    @property
    def opposite(self) -> Proposition:
        return Proposition(self.key, not self.holds)


@define(eq=False)
class EvidenceItem:
    terms: tuple[Any, ...]
    #: The probability that it is present, under each hypothesis.
    likelihoods: tuple[float, ...]
    place: Place | None
    #: Its group. Only the values of an attribute share a group.
    question: EvidenceGroup = field(init=False, repr=False)

    def __str__(self) -> str:
        return spell(self.terms)


class EvidenceGroup:
    """Evidence of which at most one piece is present. Groups are independent of each other."""

    def __init__(self, answers: Sequence[EvidenceItem]) -> None:
        self.answers = answers
        for answer in answers:
            answer.question = self

    @cached_property
    def totals(self) -> list[float]:
        """Under each hypothesis, the probability that some answer is present."""
        return [sum(column) for column in zip(*(each.likelihoods for each in self.answers))]

    def likelihoods_without(self, absent: Iterable[EvidenceItem]) -> tuple[float, ...]:
        """The probability, under each hypothesis, that none of these answers is present."""
        if len(self.answers) == 1:
            return tuple([1.0 - p for p in self.totals])
        # Add up what remains, because a subtraction could give a rounding error instead of 0.
        gone = set(absent)
        unnamed = [1.0 - total if total < 1.0 - ROUNDING else 0.0 for total in self.totals]
        remaining = (each.likelihoods for each in self.answers if each not in gone)
        return tuple(map(sum, zip(unnamed, *remaining)))


#: Probabilities that add up to 1 within this are taken to do so exactly.
ROUNDING = 1e-9


class Observation(NamedTuple):
    evidence: EvidenceItem
    present: bool

    @property
    def statement(self) -> str:
        return str(self.evidence)

    @property
    def question(self) -> EvidenceGroup:
        return self.evidence.question

    @property
    def likelihoods(self) -> tuple[float, ...]:
        """The probability of observing this, under each hypothesis."""
        if self.present:
            return self.evidence.likelihoods
        return self.question.likelihoods_without([self.evidence])

    def __str__(self) -> str:
        return spell_proposition(self.evidence.terms, self.present)


class Bin(NamedTuple):
    """The numbers that a value such as `<=30`, `31..40` or `>40` covers."""

    low: float
    high: float
    #: The one number that `<` or `>` leaves out.
    excluded: float | None = None

    def holds(self, number: float) -> bool:
        return self.low <= number <= self.high and number != self.excluded


def read_bin(value: SentenceKey) -> Bin | None:
    """None for a value that is neither a range nor a number, or that could be two numbers."""
    text = "".join(map(str, value)).replace("≤", "<=").replace("≥", ">=")
    if UNCLEAR_COMMA.fullmatch(text):
        return None
    bound = text.lstrip("<>=")
    relation = text.removesuffix(bound)
    first, dots, last = bound.partition("..")
    low, high = read_number(first), read_number(last if dots else first)
    if low is None or high is None or (dots and relation):
        return None
    return {
        "": Bin(low, high),
        "<=": Bin(-inf, high),
        "<": Bin(-inf, high, high),
        ">=": Bin(low, inf),
        ">": Bin(low, inf, low),
    }.get(relation)


def key_of(terms: Iterable[Any]) -> SentenceKey:
    return tuple([fold(str(term) if isinstance(term, Variable) else term) for term in terms])


def splits_of(key: SentenceKey) -> Iterator[tuple[SentenceKey, SentenceKey]]:
    """Each way to read a sentence as `subject is value`, the longest subject first."""
    for at in range(len(key) - 2, 0, -1):
        if key[at] == "is":
            yield key[:at], key[at + 1 :]


def readings_of(text: str) -> Iterator[Proposition]:
    """What a text may mean: first literally, then with its `is not` or its NOT as a denial."""
    if not isinstance(text, str):
        raise CredentError(f"a sentence is text, and {text!r} is not")
    tokens = tokenize(text)
    yield Proposition(key_of(tokens))
    if is_literal(trim(tidy(text))):
        return
    if affirmed := without_not(tokens):
        yield Proposition(key_of(affirmed), False)
    if len(tokens) > 1 and fold(tokens[0]) == "not":
        yield Proposition(key_of(tokens[1:]), False)


def spell_proposition(terms: Sequence[Any], holds: bool) -> str:
    if holds:
        return spell(terms)
    return spell(with_not(terms) or ("NOT", *terms))


def logarithms(probabilities: Iterable[float]) -> tuple[float, ...]:
    return tuple([log(p) if p else -inf for p in probabilities])


def words_of(text: str) -> tuple[Any, ...]:
    """The tokens that this text has when it is typed in a sentence. None of them is a variable."""
    tokens = tokenize(f"is {text}")[1:] or (Quoted(tidy(text)),)
    return tuple([Quoted(token) if isinstance(token, Variable) else token for token in tokens])


def value_key(text: str) -> SentenceKey:
    """What headings and values are compared by: neither letter case nor width counts."""
    return key_of(words_of(usual_width(text)))
