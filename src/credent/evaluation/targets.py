"""What the labels are compared with: a statement's side, the leading conclusion, or an output."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from credent.batch.heading_typos import plain_words
from credent.batch.scoring import Scoring
from credent.compiler.program import compiled
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError
from credent.explanation.goals import Goal
from credent.interview.goals import final_goals
from credent.model.expressions import Constant
from credent.model.inputs import TYPED_TRUTHS
from credent.model.rules import Ruleset
from credent.model.statements import Variable, fold, spell, tokenize
from credent.runtime.vectors import Floats
from credent.values.cells import read_number
from credent.values.dates import as_date, as_time
from credent.values.kinds import YES_NO, as_text
from credent.values.near_misses import did_you_mean
from credent.values.terms import RANKED_PLACES
from credent.values.thresholds import TOLERANCE

#: The class of a case in which nothing leads, or an output has no value.
NOTHING = "(nothing)"

_LISTED = 8
_NUMBERED_TRUTHS: Mapping[float | None, bool] = {1: True, 0: False, -1: False}


class Target(ABC):
    """Each answer is a class, and the first class is for a case in which nothing is concluded."""

    #: The conclusion that speaks for each class after the first.
    statements: Sequence[str] = ()
    #: -1 for a goal that says `is not`.
    sign = 1.0

    def __init__(self, goal: str | None, cutoff: float, classes: Iterable[str]) -> None:
        self.goal, self.cutoff, self.classes = goal, cutoff, list(classes)

    @abstractmethod
    def read_label(self, cell: str) -> int: ...

    def narrowed(self, labels: Any) -> Any:
        """Called once with all the labels. It may drop classes, and so numbers them anew."""
        return labels

    def answers(self, certainties: Floats, outputs: Mapping[str, Any]) -> Any:
        """The class of each case. Of two that tie, the first leads."""
        floor = np.full((1, certainties.shape[1]), self.cutoff + TOLERANCE)
        return np.vstack([floor, certainties.round(RANKED_PLACES)]).argmax(axis=0)


class YesOrNo(Target):
    def __init__(self, goal: str, cutoff: float, statement: str, sign: float) -> None:
        super().__init__(goal, cutoff, ("no", "yes"))
        self.statements, self.sign = [statement], sign

    def read_label(self, cell: str) -> int:
        truth = TYPED_TRUTHS.get(cell.lower(), _NUMBERED_TRUTHS.get(read_number(cell)))
        if truth is None:
            hint = "if the labels name conclusions, leave the goal out or give it a variable"
            raise CredentError(f'the goal is a statement, and "{cell}" is not yes or no', hint=hint)
        return truth


class Leader(Target):
    def __init__(
        self, goal: str | None, cutoff: float, names: Mapping[str, str], rules: Ruleset
    ) -> None:
        """`names` has the class for each conclusion that may lead."""
        self.statements = sorted(names)
        super().__init__(goal, cutoff, [NOTHING, *map(names.__getitem__, self.statements)])
        self._rules = rules
        numbers = {text: at for at, text in enumerate(self.statements, 1)}
        whole = [*numbers.items(), *((names[text], at) for text, at in numbers.items())]
        whole += [(code, numbers[str(p)]) for code, p in rules.aliases if str(p) in numbers]
        endings = [(end, at) for text, at in numbers.items() for end in _endings(text)]
        ways = [(whole, _value_key), (whole, plain_words), (endings, _value_key)]
        self._readings = [(key, _grouped(pairs, key)) for pairs, key in ways]

    def read_label(self, cell: str) -> int:
        if cell.lower() == NOTHING:
            return 0
        spellings = cell, as_text(TYPED_TRUTHS.get(cell.lower(), cell))
        meanings = (by.get(key(each)) for each in spellings for key, by in self._readings)
        found = next(filter(None, meanings), set())
        if len(found) == 1:
            return min(found)
        if found:
            meant = " or ".join(f'"{self.statements[at - 1]}"' for at in sorted(found)[:_LISTED])
            raise CredentError(f'the label "{cell}" could name {meant}', hint="write it in full")
        error = _no_such(cell, "conclusion", self.classes[1:])
        if cell.lower() in TYPED_TRUTHS and self.goal is None:
            error = CredentError(error.cause, hint="for labels of yes and no, name the goal")
        raise error

    def narrowed(self, labels: Any) -> Any:
        """A step on the way to other conclusions does not compete, unless a label names it."""
        if self._rules.is_bayesian:
            return labels
        program = compiled(self._rules)
        final = {goal.table for goal in final_goals(program) if isinstance(goal, Goal)}
        tables = (program.vocabulary.read(text)[0] for text in self.statements)
        kept = np.union1d(labels, [0, *(at for at, t in enumerate(tables, 1) if t in final)])
        self.classes = [self.classes[at] for at in kept]
        self.statements = [self.statements[at - 1] for at in kept[1:]]
        return np.searchsorted(kept, labels)


class OutputValue(Target):
    def __init__(self, goal: str, rules: Ruleset) -> None:
        super().__init__(goal, 0.0, [NOTHING])
        self._numbers: dict[Hashable, int] = {}
        values = [rule.expression for rule in rules.assignments if rule.output == goal]
        constants = [each.value for each in values if isinstance(each, Constant)]
        self._is_closed = len(constants) == len(values)
        self._is_truth = compiled(rules).formulas.types[goal].kind == YES_NO
        for value in constants:
            self._number(value)

    def read_label(self, cell: str) -> int:
        if cell.lower() == NOTHING:
            return 0
        value = TYPED_TRUTHS.get(cell.lower(), cell) if self._is_truth else cell
        if self._is_closed and _value_key(as_text(value)) not in self._numbers:
            raise _no_such(cell, f"value of {self.goal}", self.classes[1:])
        return self._number(value)

    def answers(self, certainties: Floats, outputs: Mapping[str, Any]) -> Any:
        values = outputs[str(self.goal)].dictionary_encode(null_encoding="encode")
        numbers = [*map(self._number, values.dictionary.to_pylist())]
        return np.array(numbers, np.intp).take(values.indices.to_numpy())

    def _number(self, value: Any) -> int:
        if value is None:
            return 0
        number = self._numbers.setdefault(_value_key(as_text(value)), len(self.classes))
        if number == len(self.classes):
            self.classes.append(as_text(value))
        return number


def target_for(rules: Ruleset, scoring: Scoring, goal: str | None, cutoff: object) -> Target:
    conclusions, outputs = scoring.scorer.conclusions, scoring.no_scores.outputs
    if cutoff is not None and not (isinstance(cutoff, Real) and -1 <= float(cutoff) < 1):
        raise CredentError(f"a cutoff is at least -1 and below 1, and {cutoff!r} is not")
    if goal is None and not conclusions and len(outputs) == 1:
        [goal] = outputs
    least = float(cutoff or 0.0)
    if goal is None and conclusions:
        return Leader(None, least, dict(zip(conclusions, conclusions)), rules)
    if not isinstance(goal, str) or not goal.strip():
        raise CredentError("a goal is needed", hint=_one_of([*outputs, *conclusions]))
    if goal in outputs:
        if cutoff is not None:
            raise CredentError(f"{goal} has a value and no certainty, so a cutoff has no use")
        if compiled(rules).formulas.is_private(goal):
            cause = f"{goal} is worked out from a private input, and the figures would show it"
            raise CredentError(cause, hint="make the goal a LET that only tests that input")
        if pa.types.is_nested(outputs[goal].type):
            raise CredentError(f"{goal} is a list or a record, which no label can name")
        return OutputValue(goal, rules)
    tokens = tokenize(goal)
    if Variable in map(type, tokens):
        if names := _values_of(tokens, conclusions):
            return Leader(goal, least, names, rules)
    elif rules.is_bayesian:
        for text in (each for each in conclusions if _folded(tokenize(each)) == _folded(tokens)):
            return YesOrNo(goal, 0.5 if cutoff is None else least, text, 1.0)
    else:
        vocabulary = compiled(rules).vocabulary
        table, key, sign = vocabulary.read(goal)
        if table != UNMENTIONED and (text := vocabulary.text(table, key)) in conclusions:
            return YesOrNo(goal, least, text, sign)
    known = [*outputs, *conclusions]
    cause = f'the rules cannot conclude "{goal}" from these columns'
    raise CredentError(cause, hint=did_you_mean(goal, known) or _one_of(known))


def _values_of(goal: Sequence[Any], conclusions: Iterable[str]) -> dict[str, str]:
    """The words that stand for the goal's variable, in each conclusion that fits."""
    at, *others = (at for at, token in enumerate(goal) if isinstance(token, Variable))
    if others:
        raise CredentError(f'a label is one value, and "{spell(goal)}" has several variables')
    before, after, values = _folded(goal[:at]), _folded(goal[at + 1 :]), {}
    for text in conclusions:
        tokens = tokenize(text)
        end = len(tokens) - len(after)
        if end > at and (_folded(tokens[:at]), _folded(tokens[end:])) == (before, after):
            values[text] = " ".join(map(as_text, tokens[at:end]))
    return values


def _folded(tokens: Iterable[Any]) -> list[Any]:
    return [*map(fold, tokens)]


def _endings(statement: str) -> list[str]:
    words = [*map(as_text, tokenize(statement))]
    return [" ".join(words[at:]) for at in range(1, len(words))]


def _value_key(text: str) -> Hashable:
    """The same for each way to write one value."""
    if (number := read_number(text)) is not None:
        return number
    return as_date(text) or as_time(text) or fold(" ".join(text.replace("_", " ").split()))


def _grouped(
    names: Iterable[tuple[str, int]], key: Callable[[str], Hashable]
) -> dict[Hashable, set[int]]:
    groups = defaultdict(set)
    for name, number in names:
        groups[key(name)].add(number)
    return groups


def _no_such(label: str, kind: str, known: Sequence[str]) -> CredentError:
    hint = did_you_mean(label, known) or _one_of(known)
    return CredentError(f'the label "{label}" names no {kind}', hint=hint)


def _one_of(known: Sequence[str]) -> str:
    listed = ", ".join(f'"{each}"' for each in known[:_LISTED])
    return f"the rules give {listed}{', and more' * (len(known) > _LISTED)}"
