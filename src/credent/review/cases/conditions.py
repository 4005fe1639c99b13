"""A reviewer's conditions on a case: `route=review`, `the claim is suspicious>0.6`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from datetime import date, datetime
from functools import cached_property
from typing import Any

from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.statements import QUOTED, as_token, read_word, tidy, unquote
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.sentences import TypedSentence
from credent.trail.chain import Record
from credent.trail.pseudonyms import Pseudonyms, is_pseudonym
from credent.values.cells import read_number
from credent.values.dates import as_date, as_time
from credent.values.kinds import TRUTHS
from credent.values.near_misses import did_you_mean
from credent.values.numbers import as_number
from credent.values.regexes import regex
from credent.values.terms import RANKED_PLACES, read_certainty

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_NAME = rf"(?:{QUOTED}|\([^()]*\)|\[[^\[\]]*\]|[^<>=!]|!(?!=))+?"
_CONDITION = regex(rf"(?s)(?P<name>{_NAME})\s*(?:(?P<sign>[<>!=]=|[<>=])\s*(?P<value>.*))?")
_QUOTED = regex(QUOTED)
_PLAIN = regex(r"(?a)[\w ./@:#-]+")
_MISSING = "missing", "null"
_PADDED = regex("0[0-9]+")
_GROUPED = regex(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")

_MISHAPS: dict[str, Callable[[RecordedCase], object]] = {
    "contradiction": operator.attrgetter("contradictions"),
    "failure": operator.attrgetter("failure"),
}

#: How many values are kept, to find the one that was meant.
_MOST_REMEMBERED = 200

_ABSENT: Any = object()


class WantedValue:
    """Typed text stands for whatever it spells. With the key, it stands for its pseudonyms too."""

    def __init__(self, value: Any, pseudonyms: Pseudonyms | None) -> None:
        self.text = text = as_token(str(value))
        self.number = read_number(text) if isinstance(value, str) else as_number(value)
        if isinstance(exact := read_word(text) if text.isascii() and text else None, int):
            self.number = exact
        if _PADDED.fullmatch(text):
            self.number = None
        self.truth = value if isinstance(value, bool) else TRUTHS.get(text.lower())
        self.moment = as_date(text) or as_time(text)
        spelled = value, text, self.number, self.truth, self.moment
        self.can_unmask = pseudonyms is not None or is_pseudonym(text)
        self.pseudonyms = {pseudonyms.of(v) for v in spelled if pseudonyms and v is not None}

    @property
    def is_spelled_as_typed(self) -> bool:
        """Whether a record that has this value, unmasked, has these very bytes."""
        if self.number is not None:
            return self.text == str(self.number) and len(self.text) < 16 and "e" not in self.text
        is_word = self.truth is None and not self.moment and self.text not in _MISSING
        return is_word and bool(_PLAIN.fullmatch(self.text))

    def equals(self, found: Any) -> bool | None:
        """None if the trail hides the answer."""
        if isinstance(found, str):
            if found == self.text or found in self.pseudonyms:
                return True
            return False if self.can_unmask or not is_pseudonym(found) else None
        if found is None:
            return self.text in _MISSING
        if isinstance(found, bool):
            return found is self.truth
        if isinstance(found, list):
            return _any([*map(self.equals, found)])
        if isinstance(found, date) or as_number(found) is not None:
            return self.orders(found, operator.eq) is True
        return bool(str(found) == self.text)

    def orders(self, found: Any, holds: Callable[[Any, Any], bool]) -> bool | None:
        if is_pseudonym(found):
            return None
        if isinstance(found, list):
            return _any([self.orders(each, holds) for each in found])
        if isinstance(found, str):
            found = as_date(found) or as_time(found) or found
        if isinstance(found, date):
            if isinstance(found, datetime) and isinstance(self.moment, datetime):
                is_alike = (found.tzinfo is None) == (self.moment.tzinfo is None)
                return is_alike and holds(found, self.moment)
            return self.moment is not None and holds(found.toordinal(), self.moment.toordinal())
        number = None if isinstance(found, bool) else as_number(found)
        return number is not None and self.number is not None and holds(number, self.number)


class CaseCondition:
    """Its name is an output, a key of the context, an input or a statement: the first that fits."""

    def __init__(self, text: str, pseudonyms: Pseudonyms | None) -> None:
        found = _CONDITION.fullmatch(tidy(text).strip().replace("≥", ">=").replace("≤", "<="))
        if found is None or found["value"] == "":
            hint = 'write one such as "route=review" or "the claim is suspicious>0.6"'
            raise CredentError(f'"{text}" is not a condition', hint=hint)
        self.text, self._name, self._sign = text, found["name"], found["sign"]
        value = found["value"] or "yes"
        self._value = WantedValue(unquote(value) if _QUOTED.fullmatch(value) else value, pseudonyms)
        self._is_grouped = bool(_GROUPED.fullmatch(value))
        self._hidden_name = pseudonyms and pseudonyms.of(self._name)
        self._sentence = TypedSentence(self._name, pseudonyms)
        #: For each ruleset that was met: whether it has the sentence.
        self._mentions: dict[object, bool] = {}
        self._is_known = self._sign is None and self._name in _MISHAPS
        self._names: dict[str, None] = dict.fromkeys(_MISHAPS)
        self._values: dict[str, None] = {}

    def holds(self, case: RecordedCase) -> bool | None:
        """None if the trail hides the answer."""
        if self._sign is None and self._name in _MISHAPS:
            return bool(_MISHAPS[self._name](case))
        value = self._value_in(case)
        if value is _ABSENT and (figures := [*self._figures_in(case)]):
            self._is_known = True
            return _any([None if each is None else self._weighs(each) for each in figures])
        if value is _ABSENT:
            value = None
            if not self._is_known and len(self._names) < _MOST_REMEMBERED:
                self._names |= dict.fromkeys((*case.outputs, *case.context, *case.conclusions))
        else:
            self._is_known = True
        if self._is_grouped and (self._sign in _ORDERS or type(value) in (int, float)):
            cause = f'"{self._value.text}" can be read in two ways'
            raise CredentError(cause, hint="write numbers as in 1500 and 1.5")
        if self._sign in _ORDERS:
            self._check_order()
            return self._value.orders(value, _ORDERS[self._sign])
        if isinstance(value, str) and len(self._values) < _MOST_REMEMBERED:
            self._values[value] = None
        is_equal = self._value.equals(value)
        return is_equal if is_equal is None else is_equal != (self._sign == "!=")

    def require_known(self) -> None:
        """After the last case. A slip in a name must not pass for a condition that never holds."""
        if not self._is_known:
            cause = f'no case has an output, a context, an input or a statement "{self._name}"'
            raise CredentError(cause, hint=did_you_mean(self._name, self._names))

    def near_miss(self) -> str | None:
        text = self._value.text
        return None if text in self._values else did_you_mean(text, self._values)

    def _check_order(self) -> None:
        if self._is_known and self._value.number is None and not self._value.moment:
            hint = "only numbers, and dates such as 2025-03-31, have an order"
            raise CredentError(f'"{self.text}" cannot be tested', hint=hint)

    def _value_in(self, case: RecordedCase) -> Any:
        name = self._name
        if name in case.outputs:
            return case.outputs[name]
        for key in (name, self._hidden_name):
            if key in case.context:
                return case.context[key]
        if name in case.conclusions or not case.ruleset.has_data:
            return _ABSENT
        program = compiled(case.sentences.ruleset)
        if declared := program.inputs.top.get(name):
            return declared.default if (given := case.inputs.get(name)) is None else given
        if name in program.inputs.declared:
            root = program.inputs.root_of(name)
            return _within(case.inputs.get(root), name.removeprefix(root))
        return None if name in program.decisions else _ABSENT

    def _figures_in(self, case: RecordedCase) -> Iterator[float | None]:
        """Of each statement that fits, or None if it is masked. Else 0, if the rules have it."""
        if self._name in case.conclusions:
            yield case.conclusions[self._name]
            return
        fits, sentences = self._sentence.fits, case.sentences
        found = {text: cf for text, cf in case.conclusions.items() if fits(text)}
        told = [*_told_in(case)]
        choices = (text for some in sentences.choices.values() for text in some)
        others = [*(each["statement"] for each in told), *choices, *case.asserted]
        if case.is_bayesian:
            seen = (each for each in told if fits(each["statement"]))
            found |= {each["statement"]: 1.0 if each.get("present") else -1.0 for each in seen}
        elif any(text not in found and fits(text) for text in others):
            found = {t: cf for t, cf in case.account.timeline.certainties().items() if fits(t)}
        rest = (text for text in (*case.conclusions, *others) if text not in found)
        if any(map(self._sentence.may_fit, rest)):
            yield from (*found.values(), None)
            return
        if sentences not in self._mentions:
            meets = self._sentence.meets
            self._mentions[sentences] = any(meets(each.terms) for each in sentences.mentioned)
        yield from found.values() or [0.0] * self._mentions[sentences]

    @cached_property
    def _wanted_certainty(self) -> float:
        try:
            return read_certainty(self._value.text)
        except CredentError as error:
            raise CredentError(f'in "{self.text}", {error.cause}', hint=error.hint) from None

    def _weighs(self, figure: float) -> bool:
        if self._sign is None:
            return figure > 0.0
        holds = _ORDERS.get(self._sign) or (operator.ne if self._sign == "!=" else operator.eq)
        return holds(round(figure, RANKED_PLACES), self._wanted_certainty)


def _told_in(case: RecordedCase) -> Iterator[Record]:
    """Its facts and observations."""
    for record in case.records():
        listed = record.get("facts") or record.get("evidence")
        for each in listed if isinstance(listed, list) else [record]:
            if isinstance(each, dict) and isinstance(each.get("statement"), str):
                yield each


def _any(answers: list[bool | None]) -> bool | None:
    return True if True in answers else None if None in answers else False


def _within(value: Any, path: str) -> Any:
    """The values of a field, such as `.price`, in all the items of a list."""
    if isinstance(value, list):
        return [_within(each, path) for each in value]
    if not (path and isinstance(value, dict)):
        return value
    key = next((key for key in value if f"{path}.".startswith(f".{key}.")), None)
    return None if key is None else _within(value[key], path[len(key) + 1 :])
