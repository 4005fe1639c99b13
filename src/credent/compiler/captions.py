"""Finds the question to ask for a fact or an input, and the advice under a conclusion."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED
from credent.errors import CredentError
from credent.model.rules import Caption, outcomes_of
from credent.model.statements import Statement, Variable, fold, may_agree, tokenize
from credent.model.unify import unify
from credent.values.regexes import regex

_VARIABLE = regex(r"\?(\w+)")


class Captions:
    """Words for one statement are preferred to those for a sentence with variables."""

    def __init__(self, program: Program, captions: Iterable[Caption]) -> None:
        self._exact: dict[str, list[str]] = {}
        self._open: list[tuple[tuple[Any, ...], str]] = []
        for subject, text, _ in captions:
            if Variable in map(type, tokens := tokenize(subject)):
                self._open.append((tuple(map(fold, tokens)), text))
            else:
                # An engine may since have lost the rules that these words were written for.
                with suppress(CredentError):
                    self._exact.setdefault(_spelled(program, subject), []).append(text)

    def get(self, subject: str) -> str | None:
        """Several texts for one subject are its paragraphs."""
        texts = self._exact.get(subject) or (self._fitting(subject) if self._open else ())
        return "\n\n".join(dict.fromkeys(texts)) or None

    def _fitting(self, subject: str) -> list[str]:
        tokens, texts = tokenize(subject), []
        for terms, text in self._open:
            pairs = ((t, v if isinstance(t, Variable) else fold(v)) for t, v in zip(terms, tokens))
            if len(terms) == len(tokens) and (values := unify(pairs)) is not None:
                texts.append(_filled(text, values))
        return texts


def questions_of(program: Program) -> Captions:
    return _kept(program, "questions")


def advice_for(program: Program, conclusion: str, cf: float) -> str | None:
    """Only a conclusion that the evidence is for has advice."""
    return _kept(program, "advice").get(conclusion) if cf > 0 and program.ruleset.advice else None


def check_captions(program: Program) -> None:
    """Refuses words that would never be shown, and two questions for one thing."""
    rules, asked = program.ruleset, dict[object, Caption]()
    for caption in rules.questions:
        first = asked.setdefault(_checked(program, caption), caption)
        if first.text != caption.text:
            cause = f'"{caption.subject}" has another question at {first.place}'
            raise CredentError(cause, caption.place, "keep one")
    outcomes = (each for rule in rules.rules if rules.advice for each in outcomes_of(rule))
    concluded = {program.vocabulary.schema_of(each).number for each in outcomes}
    for caption in rules.advice:
        _checked(program, caption)
        if concluded.isdisjoint(_tables(program, caption.subject)):
            cause = f'advice stands under a conclusion, and no rule concludes "{caption.subject}"'
            raise CredentError(cause, caption.place)


def _kept(program: Program, kind: str) -> Captions:
    return program.ruleset.kept((Captions, kind), Captions, program, getattr(program.ruleset, kind))


def _checked(program: Program, caption: Caption) -> object:
    """What the words are for, however it was spelled."""
    try:
        if caption.subject in program.decisions:
            hint = 'give its rules a {reason "..."}'
            raise CredentError(f"{caption.subject} is a LET, which takes no such words", hint=hint)
        if Variable not in map(type, tokens := tokenize(caption.subject)):
            return _spelled(program, caption.subject)
        if not any(_tables(program, caption.subject)):
            raise program.vocabulary.stray(Statement(tokens))
        return tuple(None if isinstance(each, Variable) else fold(each) for each in tokens)
    except CredentError as error:
        raise error.at(caption.place) from None


def _spelled(program: Program, subject: str) -> str:
    """The name of an input, or the statement as results spell it."""
    if subject in program.inputs.declared:
        return subject
    table, key, sign = program.vocabulary.read(subject)
    if table == UNMENTIONED:
        raise program.vocabulary.stray(key)
    statement = str(program.vocabulary.statement(table, key))
    if sign < 0:
        raise CredentError(f'"{subject}" is a denial', hint=f'write the words for "{statement}"')
    return statement


def _tables(program: Program, subject: str) -> Iterator[int]:
    """Those that could hold a statement of this sentence."""
    tokens, vocabulary = tokenize(subject), program.vocabulary
    if Variable not in map(type, tokens):
        yield vocabulary.read(subject)[0]
    else:
        yield from (n for n, each in vocabulary.sentences.items() if may_agree(tokens, each.words))


def _filled(text: str, values: Any) -> str:
    return _VARIABLE.sub(lambda found: str(values.get(Variable(found[1]), found[0])), text)
