"""Reads an answer: a certainty or, for a sentence with variables, their values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from credent.compiler.program import Program
from credent.errors import CredentError
from credent.explanation.goals import Goal
from credent.model.statements import QUOTED, Quoted, Variable, as_token, read_word, tokenize
from credent.model.unify import filled
from credent.values.terms import fold_term, read_certainty

_SHORT = {"y": "yes", "n": "no"}
_NO_VALUES = frozenset({"unknown", "none", "nobody"})
#: Chinese and Arabic punctuation, and the ASCII marks that mean the same.
_MARKS = dict(zip("；؛、，،＝", ";;;,,="))
_MARK = re.compile(rf"(?<![^\s;,{''.join(_MARKS)}])(?:{QUOTED})|[{''.join(_MARKS)}]")
_ITEM = re.compile(rf"(?:(?<![^\s;,])(?:{QUOTED})|[^;,]|,(?=\d))+")
_CERTAINTY = re.compile(r"""=([^="”»」'’]*)$""")
_DECIMAL_COMMA = re.compile(r"[-−–]?\d+,\d{1,2}")


def read_answer(goal: Goal, answer: Any, program: Program) -> dict[Goal, float]:
    """The statements that an answer tells, with their certainties. It may tell none."""
    terms = program.terms
    if goal.is_ground:
        return {goal: _certainty(answer, terms)}
    told: dict[Goal, float] = {}
    for values, given in _listed(answer, terms):
        _check(goal, values)
        statement = _with_values(goal, _as_spelled(goal, values, program))
        cf = _certainty(given, terms)
        if told.setdefault(statement, cf) != cf:
            raise CredentError(f'"{statement}" is given with two certainties')
    return told


def without_values(goal: Goal) -> Goal:
    """A statement that stands for the question, and is told as 0 so that a trail shows it.

    Each variable gets a mark of its own, so that no two questions have the same statement.
    """
    return _with_values(goal, tuple("?" * n for n, _ in enumerate(variables_of(goal), 1)))


def variables_of(goal: Goal) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(term for term in goal.wording if isinstance(term, Variable)))


def _certainty(given: Any, terms: Mapping[str, float]) -> float:
    if isinstance(given, str) and fold_term(given) not in terms:
        given = _SHORT.get(fold_term(given), given.strip())
    return 0.0 if given is None else read_certainty(given, terms)


def _listed(answer: Any, terms: Mapping[str, float]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(answer, Mapping):
        for values, cf in answer.items():
            yield values if isinstance(values, tuple) else (values,), cf
    elif isinstance(answer, str):
        yield from _typed(answer, terms)
    elif answer is not None:
        yield answer if isinstance(answer, tuple) else (answer,), 1.0


def _typed(text: str, terms: Mapping[str, float]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if fold_term(text) in _NO_VALUES or terms.get(fold_term(text)) == 0.0:
        return
    text = _MARK.sub(lambda found: _MARKS.get(found[0], found[0]), text)
    items = [item for item in _ITEM.findall(text) if item.strip()]
    if not items or fold_term(text) in (*_SHORT, *terms):
        hint = "give one, or `unknown`; if that word is the value, put it in quotes"
        raise CredentError(f'a value is needed, not "{text.strip()}"', hint=hint)
    for item in items:
        values, *cf = _CERTAINTY.split(item)
        yield tuple(map(_value, tokenize(values))), cf[0] if cf else 1.0


def _value(token: Any) -> Any:
    if type(token) is Quoted or not isinstance(token, str) or "," not in token:
        return token
    if not _DECIMAL_COMMA.fullmatch(token):
        hint = "write a number without separators, and put a space after a comma between values"
        raise CredentError(f'"{token}" can be read in more than one way', hint=hint)
    return read_word(token.replace(",", "."))


def _check(goal: Goal, values: tuple[Any, ...]) -> None:
    variables = variables_of(goal)
    if len(values) != len(variables):
        wanted = " and ".join(f"one value for {variable}" for variable in variables)
        hint = 'quote a value of several words, and add a certainty with "=", as in 39=0.8'
        raise CredentError(f'"{goal}" takes {wanted}', hint=hint)
    for value in values:
        if isinstance(value, (Variable, bool)) or type(value).__hash__ is None or value != value:
            raise CredentError(f"{value} cannot be a value", hint="give a word or a number")


def _as_spelled(goal: Goal, values: tuple[Any, ...], program: Program) -> tuple[Any, ...]:
    """A value that some rule has as a word of its own is read as that word, as in a told fact."""
    if (schema := program.vocabulary.sentences.get(goal.table)) is None:
        return values
    known = dict(zip(variables_of(goal), values))
    tokens = schema.as_spelled(filled(goal.wording, known))
    return tuple(tokens[goal.wording.index(variable)] for variable in known)


def _with_values(goal: Goal, values: tuple[Any, ...]) -> Goal:
    known = dict(zip(variables_of(goal), map(as_token, values)))
    terms = filled(goal.wording, known)
    return Goal(goal.table, terms, wording=terms)
